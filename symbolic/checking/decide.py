"""Decides one claim in scalars within a time limit: is it well posed, is it false, is it true?"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

import numpy as np

from ..kernel import rules
from ..kernel.clock import remaining, time_limit, work_limit
from ..kernel.errors import RuleError
from ..kernel.evaluate import Point
from ..kernel.logic.definedness import Condition
from ..kernel.logic.terms import FALSE, ONE, Term, conjunction, free_symbols, make, use
from ..kernel.order import OrderEvidence, OrderProblem, Path, judge_order
from ..kernel.rules import NotShown, Proof
from ..kernel.verdicts import Evidence, Problem, Verdict, judge
from ..prover import constants, paths
from ..prover.algebra import ORDERS, sides
from ..prover.budget import budget
from ..prover.countermodel import read_values
from ..prover.hints import Guided, Hint
from ..prover.inference import by_arithmetic
from ..prover.knowledge import Setting
from ..prover.simplify import simplified
from ..prover.strategies import EFFORTS, Effort, search
from ..sampling import exact
from ..sampling.explorer import Explorer
from ..sampling.floats import Cloud, to_float
from ..sampling.limits import limits
from ..syntax.printing import text
from .explain import explain
from .records import Witness
from .wellposed import show_hypotheses_defined, undefined_point


@dataclass
class Decision:
    verdict: Verdict
    claim: Term  # for an order claim, the inequality with its constant
    hypotheses: tuple[Term, ...]
    proof: Proof | None = None
    witness: Witness | None = None
    constant: Term | None = None
    log_power: int = 0
    path: Path | None = None
    remaining: Term | None = None
    notes: list[str] = field(default_factory=list)


class _Decider:
    def __init__(self, problem: Problem, hints: Sequence[Hint]) -> None:
        self.problem, self.guided = problem, Guided(hints)
        self.evidence = OrderEvidence()
        self.symbols = free_symbols(problem.claim, *problem.hypotheses)
        self.setting = Setting(map(rules.assume, problem.hypotheses), self.symbols)
        self.explorer = self._explorer(problem.hypotheses)
        self.limits = limits(problem.hypotheses, frozenset())
        self.remaining: Term = problem.claim
        self.notes: list[str] = []
        self.proof: Proof | None = None

    def _explorer(self, hypotheses: Sequence[Term], seed: int = 0) -> Explorer:
        return Explorer(hypotheses, [use(symbol) for symbol in self.symbols], seed=seed)

    def well_posed(self) -> bool:
        """Whether there is anything left to decide."""
        for efforts in (EFFORTS[:2], EFFORTS[2:4]):
            usable, needs = self._show_defined(efforts)
            if not needs:
                break
            self.evidence.undefined = undefined_point(
                self.problem.hypotheses, usable, needs, self._explorer
            ) or self._undefined_by_solver(usable, needs)
            need = self.evidence.undefined[0] if self.evidence.undefined else needs[0]
            self.remaining, self.notes = (
                need.formula,
                [f"{text(need.subject)} is defined only where {text(need.formula)}"],
            )
            if self.evidence.undefined:
                return False
        if not needs:
            self.remaining, self.notes = self.problem.claim, []
        self.evidence.example = self.explorer.example
        for effort in EFFORTS[:4] if self.evidence.example is None else ():
            self.evidence.example = next(
                (p for p in self._models(FALSE, usable, effort) if self.problem.admits(p)), None
            )
            if self.evidence.example is None and (proof := self._contradiction(usable, effort)):
                self.evidence.proofs.append(proof)
                self.remaining, self.notes = conjunction(usable), ["no point meets the hypotheses"]
                return False
            self.evidence.example = (
                self.evidence.example or self._explorer(self.problem.hypotheses, effort.rounds + effort.depth).example
            )
            if self.evidence.example is not None:
                break
        if self.evidence.example is None:
            self.remaining, self.notes = (
                conjunction(self.problem.hypotheses),
                ["no point that meets the hypotheses was found"],
            )
        return self.evidence.example is not None

    def _contradiction(self, hypotheses: Sequence[Term], effort: Effort) -> Proof | None:
        """The strategies are led by a goal, so each hypothesis in turn is denied from the others."""
        facts = list(map(rules.assume, hypotheses))
        if proof := search(Setting(facts, self.symbols), FALSE, [effort]):
            return proof
        for fact in facts:
            others = Setting((other for other in facts if other is not fact), self.symbols)
            if denial := search(others, _denial(fact.statement), [effort]):
                return by_arithmetic(FALSE, [fact, denial])
        return None

    def _show_defined(self, efforts: tuple[Effort, ...]) -> tuple[list[Term], list[Condition]]:
        def prove(goal: Term, facts: Sequence[Proof]) -> Proof | None:
            complete = len(facts) == len(set(self.problem.hypotheses))
            return search(self.setting if complete else Setting(facts, self.symbols), goal, efforts)

        proofs, usable, needs = show_hypotheses_defined(self.problem.hypotheses, prove)
        for need in self.problem.conditions:
            proof = prove(need.formula, list(map(rules.assume, usable)))
            (needs.append(need) if proof is None else proofs.append(proof))
        self.evidence.proofs += proofs
        return usable, needs

    def _undefined_by_solver(
        self, usable: Sequence[Term], needs: Sequence[Condition]
    ) -> tuple[Condition, Point] | None:
        found = ((need, point) for need in needs[:4] for point in self._models(need.formula, usable, EFFORTS[0]))
        return next(
            (
                pair
                for pair in found
                if judge(self.problem, Evidence(self.evidence.proofs, undefined=pair))[0] == Verdict.ILL_POSED
            ),
            None,
        )

    def _models(self, goal: Term, hypotheses: Sequence[Term], effort: Effort) -> Iterator[Point]:
        """Where z3 thinks that the goal fails. With exp and log it is often wrong, so these are only candidates."""
        facts = list(map(rules.assume, hypotheses))
        for _ in range(6):
            try:
                rules.arithmetic(goal, facts, "cad", 2 * effort.seconds)
                return
            except NotShown as failure:
                values = read_values(failure)
            except RuleError:
                return
            point = {symbol: values.get(use(symbol), Fraction(1)) for symbol in self.symbols}
            cloud = {symbol: np.clip([to_float(value)], -1e300, 1e300) for symbol, value in point.items()}
            roundings = (exact.rounded(cloud, 0, grid) for grid in exact.GRIDS)
            yield from (p for r in (*roundings, point) if (p := exact.settled(r, self.limits, 10**4)) is not None)
            yield {symbol: _as_root(value) for symbol, value in point.items()}
            split = [
                rules.fact("whole_number", n - math.floor(v))
                for n, v in values.items()
                if n.integer and v.denominator > 1
            ]
            if not split:
                return
            facts += split

    def refute(self, round_: int) -> bool:
        claim, refutes = self.problem.claim, self.problem.is_refuted_by
        if not self.symbols:
            point: Point | None = {} if refutes({}) else None
        elif round_ == 0:
            point = self.explorer.counterexample(claim, refutes, patterns=[(1, 1)])
        else:
            point = next(filter(refutes, self._models(claim, self.problem.hypotheses, EFFORTS[2 * (round_ > 1)])), None)
            point = point and exact.simplified(point, self.limits, refutes, frozenset(), 60)
            explorer = self._explorer(self.problem.hypotheses, round_)
            point = point or explorer.counterexample(claim, refutes, patterns=[(1, 1)], steps=80 * round_)
            point = point or (self._far_away() if round_ == 2 else None)
        self.evidence.witness = point
        return point is not None

    def _far_away(self) -> Point | None:
        if self.problem.claim.op not in ORDERS or self.evidence.example is None:
            return None
        order = OrderProblem(self.problem.hypotheses, *sides(self.problem.claim))
        found = paths.divergent(order, self.evidence.example, None, 1)
        return next((p for values, _ in found for p in paths.far_points(values) if self.problem.is_refuted_by(p)), None)

    def inequality(self) -> None:
        for round_, efforts in enumerate((EFFORTS[:2], EFFORTS[2:3], EFFORTS[3:4], EFFORTS[4:])):
            if self.refute(round_):
                return
            self.proof = self.guided.prove(self.setting, self.problem.claim, partial(search, efforts=efforts))
            if self.proof is not None:
                self.evidence.proofs.append(self.proof)
                return
            with suppress(RuleError):
                left = self.guided.remaining
                self.remaining = (
                    left
                    if left is not None and left is not self.problem.claim
                    else simplified(self.setting, self.problem.claim)[0]
                )

    def order(self, problem: OrderProblem) -> None:
        guess = constants.guess(problem, self.setting)
        worst, suspicious = guess and guess.worst, guess is None or guess.growing
        for round_, effort in enumerate((EFFORTS[1]._replace(queries=80, links=0, depth=0), *EFFORTS[1:])):
            if (
                round_ < 2 and self._diverges(problem, worst, 2 if round_ or suspicious else 1, EFFORTS[1 + 2 * round_])
            ) or guess is None:
                return
            for constant, power in constants.candidates(problem, guess, self.setting):
                self.remaining = problem.inequality(constant, power).claim
                if self._bounded(problem, constant, power, effort):
                    self._tighten(problem, guess)
                    return

    def _bounded(self, problem: OrderProblem, constant: Term, power: int, effort: Effort) -> bool:
        inequality = problem.inequality(constant, power)

        proof = self.guided.prove(self.setting, inequality.claim, partial(constants.prove_bound, effort=effort))
        defined = (
            [search(self.setting, need.formula, EFFORTS[:2]) for need in inequality.conditions] if proof else [None]
        )
        if proof is None or None in defined:
            return False
        self.evidence.proofs += (proof, *filter(None, defined))
        self.proof, self.evidence.constant, self.evidence.power = proof, constant, power
        return True

    def _tighten(self, problem: OrderProblem, guess: constants.Guess) -> None:
        """A constant near the best one reads better, where it is as easy to prove."""
        with time_limit(remaining() - 0.05), work_limit(2), budget(60):
            power = next(
                (p for p in range(guess.power) if self._bounded(problem, self.evidence.constant, p, EFFORTS[0])),
                guess.power,
            )
            for slack in (1, 4, 30):
                if self._bounded(problem, guess.constant(slack), power, EFFORTS[0]):
                    return

    def _diverges(self, problem: OrderProblem, worst: Cloud | None, widest: int, effort: Effort) -> bool:
        assert self.evidence.example is not None
        found = paths.divergent(problem, self.evidence.example, worst, widest)
        for _, (values, ratios) in zip(range(4), found, strict=False):
            if (certified := paths.certify(problem, values, ratios, effort)) is not None:
                self.evidence.path, self.proof = certified
                self.evidence.proofs.append(self.proof)
                return True
        return False


def _denial(formula: Term) -> Term:
    opposite = {"le": "gt", "lt": "ge", "ge": "lt", "gt": "le", "eq": "ne", "ne": "eq"}.get(formula.op)
    return make(opposite, *formula.args) if opposite else ~formula


def _as_root(value: Fraction) -> Fraction | Term:
    square = (value**2).limit_denominator(1000)
    return (
        make("sqrt", ONE * square) * (1 if value > 0 else -1)
        if abs(square - value**2) < 1e-30 < abs(value - value.limit_denominator(1000))
        else value
    )


def decide(problem: Problem | OrderProblem, seconds: float, hints: Sequence[Hint] = ()) -> Decision:
    plain = problem if isinstance(problem, Problem) else problem.inequality(ONE, 1)
    decider, finished = None, False
    with time_limit(seconds), suppress(RuleError, RecursionError, ArithmeticError), np.errstate(all="ignore"):
        decider = _Decider(plain, hints)
        if decider.well_posed():
            decider.inequality() if isinstance(problem, Problem) else decider.order(problem)
        finished = True
    if decider is None:
        return Decision(
            Verdict.UNKNOWN, plain.claim, plain.hypotheses, remaining=plain.claim, notes=["the claim is too large"]
        )
    evidence, notes = decider.evidence, [*decider.notes, *decider.guided.notes.values()]
    verdict = judge(problem, evidence)[0] if isinstance(problem, Problem) else judge_order(problem, evidence)
    decision = Decision(verdict, plain.claim, plain.hypotheses, notes=notes)
    if verdict == Verdict.UNKNOWN:
        decision.remaining = decider.remaining
        decision.notes += [] if finished else [f"the time limit of {seconds:g} s or a size limit was reached"]
    elif verdict == Verdict.ILL_POSED:
        decision.witness = evidence.undefined and Witness(evidence.undefined[1])
    elif isinstance(problem, OrderProblem):
        decision.proof, decision.path = decider.proof, evidence.path
        if verdict == Verdict.PROVED:
            decision.constant, decision.log_power = evidence.constant, evidence.power
            decision.claim = problem.inequality(evidence.constant, evidence.power).claim
    elif evidence.witness is not None:
        decision.witness = explain(plain.claim, evidence.witness, evidence.witness)
    else:
        decision.proof = decider.proof
    return decision
