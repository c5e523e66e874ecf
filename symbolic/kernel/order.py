"""What proves or refutes "small << large": one constant C > 0 gives small <= C * large on the whole region."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType

from .errors import InternalError
from .logic.definedness import conditions
from .logic.operators import Sign
from .logic.substitution import substitute
from .logic.terms import ONE, ZERO, Domain, Symbol, Term, conjunction, make, mul, variable
from .rules import Proof
from .verdicts import Evidence, Problem, Verdict, judge

t = variable("t", Domain.POSITIVE_INTEGER, role="path")
# Each of these tends to infinity with t.
GROWTHS: Mapping[str, Term] = MappingProxyType({
    "t": t,
    "sqrt": make("sqrt", t),
    "log": make("log", t),
    "sqrtlog": make("sqrt", make("log", t)),
    "loglog": make("log", make("log", t)),
})  # fmt: skip


@dataclass(frozen=True)
class Path:
    """Values in t, from `start` on, along which small/large is at least `scale` times the growth."""

    values: Mapping[Symbol, Term]
    start: int
    growth: str
    scale: Fraction

    @property
    def rate(self) -> Term:
        return self.scale * GROWTHS[self.growth]

    @property
    def condition(self) -> Term:
        return t >= self.start


@dataclass(frozen=True)
class OrderProblem:
    """C may depend on the `constants`. Any fixed power of 1 + |log v|, for v in `logs`, is free too."""

    hypotheses: tuple[Term, ...]
    small: Term
    large: Term
    constants: frozenset[Symbol] = frozenset()
    logs: tuple[Term, ...] = ()

    def hidden(self, power: Term) -> Term:
        factors = (1 + abs(make("log", value)) for value in self.logs)
        return ONE if power is ZERO else mul(*(factor if power is ONE else factor**power for factor in factors))

    def inequality(self, constant: Term, power: int) -> Problem:
        return Problem(self.hypotheses, self.small <= mul(constant, self.large, self.hidden(ZERO + power)))

    def divergence(self, path: Path) -> Term | None:
        """What must hold from the path's start on; None if the path is of the wrong form."""
        plain = self.inequality(ONE, 1)
        symbols = frozenset[Symbol]().union(*(part.free for part in (*self.hypotheses, plain.claim)))
        if path.scale <= 0 or t.data in path.values or not symbols <= path.values.keys():
            return None
        inside: list[Term] = []
        for symbol, value in path.values.items():
            if not value.free <= (set() if symbol in self.constants else {t.data}) or (
                symbol.domain.integer and not value.integer
            ):
                return None
            inside += (need.formula for need in conditions(value))
            inside += [value > 0 if symbol.domain.sign == Sign.POSITIVE else value >= 0] if symbol.domain.sign else []
        defined = (need.formula for part in (*self.hypotheses, plain.claim) for need in conditions(part))
        # The hidden factor is at least 1, so a power of it that grows without bound passes every fixed one.
        escapes = mul(path.rate, self.large, self.hidden(make("log", make("log", t)))) <= self.small
        along = conjunction((*defined, *self.hypotheses, self.small > 0, escapes))
        return conjunction((*inside, substitute(along, path.values)))


@dataclass
class OrderEvidence(Evidence):
    constant: Term = ONE
    power: int = 0
    path: Path | None = None


def judge_order(problem: OrderProblem, evidence: OrderEvidence) -> Verdict:
    plain = Evidence(evidence.proofs, example=evidence.example, undefined=evidence.undefined)
    if judge(problem.inequality(ONE, 1), plain)[0] == Verdict.ILL_POSED:
        return Verdict.ILL_POSED
    allowed = (
        evidence.constant.free <= problem.constants and evidence.constant.sign == Sign.POSITIVE and evidence.power >= 0
    )
    proved = allowed and judge(problem.inequality(evidence.constant, evidence.power), plain)[0] == Verdict.PROVED
    if evidence.path is not None and any(_shows(proof, problem, evidence.path) for proof in evidence.proofs):
        if proved:
            raise InternalError(f"{problem.small!r} << {problem.large!r} is both proved and refuted")
        return Verdict.REFUTED
    return Verdict.PROVED if proved else Verdict.UNKNOWN


def _shows(proof: Proof, problem: OrderProblem, path: Path) -> bool:
    return proof.statement is problem.divergence(path) and proof.hypotheses <= {path.condition} and not proof.premises
