"""The only place where evidence becomes a verdict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, lru_cache, partial
from typing import Any

from .balls import Undecided
from .errors import InputError, InternalError
from .evaluate import Evaluator, Point, holds, precision
from .logic.chance import is_random
from .logic.definedness import Condition, conditions
from .logic.substitution import substitute
from .logic.terms import FALSE, Symbol, Term, conjunction, implies, universal
from .memo import kept
from .networks import concrete
from .networks.blocks import Family, length
from .networks.layout import POSITION, cell_symbol
from .networks.measures import SIZES, measures
from .networks.network import Loop, Network, Part, layers_of, weight_terms
from .networks.outline import Stage, during, obligations
from .provided import misuse
from .rules import Premise, Proof


class Verdict(StrEnum):
    """From best to worst."""

    PROVED = "proved"
    CONDITIONAL = "conditional"
    TESTED = "tested"
    UNKNOWN = "unknown"
    ILL_POSED = "ill-posed"
    REFUTED = "refuted"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)


def is_output(symbol: Symbol) -> bool:
    return symbol.role.startswith("output:")


def is_size(symbol: Symbol) -> bool:
    return symbol.role == "size"


def speaks_of_network(formula: Term) -> bool:
    return any(is_output(symbol) or is_size(symbol) for symbol in formula.free)


@dataclass(frozen=True)
class Problem:
    """Wherever the hypotheses hold, so does the claim. The claim may speak of the network's output and sizes."""

    hypotheses: tuple[Term, ...]
    claim: Term
    network: Network | None = None

    def __post_init__(self) -> None:
        parts = self.hypotheses if self.network else (*self.hypotheses, self.claim)
        if any(map(speaks_of_network, parts)):
            raise InputError("only the claims about a network can speak of its output or sizes")

    @property
    def about_output(self) -> bool:
        return any(map(is_output, self.claim.free))

    @property
    def about_sizes(self) -> bool:
        return any(map(is_size, self.claim.free))

    @cached_property
    def conditions(self) -> list[Condition]:
        """What the claim and the weights need in order to be defined."""
        return list(dict.fromkeys((*conditions(self.claim), *(_needs_of(self.network) if self.network else ()))))

    def speaks_of(self, symbols: frozenset[Symbol]) -> bool:
        parts = [self.claim, *self.hypotheses]
        if self.network and symbols:
            parts += (*weight_terms(self.network.parts), *(content.body for content in self.network.start.values()))
            parts += (self.network.layout.tokens, self.network.layout.dimension)
        return any(part.free & symbols for part in parts)

    def with_sizes(self, formula: Term) -> Term:
        """A formula that gives this one for the network's true sizes."""
        if self.network is None or not any(map(is_size, formula.free)):
            return formula
        derived = {SIZES[name]: measure for name, measure in measures(self.network).items()}
        bounds = [size <= value for size, (value, exact) in derived.items() if not exact and size.data in formula.free]
        exact_values = {size.data: value for size, (value, exact) in derived.items() if exact}
        return implies(conjunction(bounds), substitute(formula, exact_values))

    def goals(self, outline: Sequence[Stage]) -> list[Term]:
        """Formulas that together give the claim; the last is the claim itself on the outline's final state."""
        if self.network is None or not self.about_output:
            return [self.with_sizes(self.claim)]
        steps, final = obligations(self.network, outline)
        output = {cell_symbol(kind, slot, "output"): content for (kind, slot), content in final.items()}
        return [*(step.formula for step in steps), self.with_sizes(substitute(self.claim, output))]

    def admits(self, point: Point) -> bool:
        return _holds_there(conjunction(self.hypotheses), tuple(point.items()))

    def completed(self, point: Point) -> Point:
        """The point with the values that the network takes there."""
        if self.network is None:
            return point
        output = concrete.output(self.network, point) if self.about_output else {}
        with precision(512):
            at = Evaluator(point)
            return {**point, **output, **(concrete.sizes(self.network, at) if self.about_sizes else {})}

    def is_refuted_by(self, point: Point) -> bool:
        try:
            assumed = (need for hypothesis in self.hypotheses for need in conditions(hypothesis))
            needs = conjunction(need.formula for need in (*self.conditions, *assumed))
            full = self.completed(point) if self.admits(point) else None
            return full is not None and holds(self.claim, full) is False and holds(needs, full) is not False
        except Undecided:
            return False


@lru_cache(maxsize=64)
def _holds_there(formula: Term, values: tuple[tuple[Symbol, Any], ...]) -> bool:
    """One example serves all the claims of a result."""
    return holds(formula, dict(values)) is True


@kept
def _needs_of(network: Network) -> tuple[Condition, ...]:
    return (*_input_conditions(network), *_network_conditions(network, network.parts))


def _input_conditions(network: Network) -> Iterator[Condition]:
    for (kind, _), content in network.start.items():
        each_token = partial(universal, content.parameters[0], count=kind.size)
        yield from (need.under(each_token) for need in conditions(content.body))


def _network_conditions(network: Network, parts: Sequence[Part]) -> Iterator[Condition]:
    for part in parts:
        if isinstance(part, Loop):
            yield from (*conditions(part.times), Condition(part.times >= 0, part.times))
            for need in _network_conditions(network, part.body):
                yield need.under(partial(during, part)) if part.counter.data in need.formula.free else need
            continue
        positions = Family(POSITION, network.layout.tokens)
        needs = [((positions, *families), need) for families, weight in part.terms() for need in conditions(weight)]
        for head in part.heads:  # Q and K are D by D
            needs.append(
                (head.families, Condition(length(head.Q.rows) <= network.layout.dimension, length(head.Q.rows)))
            )
            needs += (((), Condition(family.size >= 0, family.size)) for family in head.families)
        for families, need in needs:
            for index, size in reversed(families):
                need = need.under(partial(universal, index, count=size)) if index.data in need.formula.free else need
            yield need


@dataclass
class Evidence:
    """Whatever the search found. None of it is believed until `judge` has checked it."""

    proofs: list[Proof] = field(default_factory=list)  # of the goals and of the conditions, in any order
    outline: Sequence[Stage] = ()
    example: Point | None = None
    witness: Point | None = None
    undefined: tuple[Condition, Point] | None = None
    draws: int = 0  # admissible points at which numerics saw no violation


def usable_hypotheses(hypotheses: Sequence[Term], proofs: Sequence[Proof]) -> frozenset[Term]:
    """Those shown to be defined, each from the ones before it in some order; none may vouch for itself."""
    usable = frozenset[Term]()
    while True:
        shown = {proof.statement for proof in proofs if proof.hypotheses <= usable and not proof.premises}
        wider = frozenset(h for h in hypotheses if all(need.formula in shown for need in conditions(h)))
        if wider == usable:
            return usable
        usable = wider


def judge(problem: Problem, evidence: Evidence) -> tuple[Verdict, frozenset[Premise]]:
    usable = usable_hypotheses(problem.hypotheses, evidence.proofs)
    valid = sorted((p for p in evidence.proofs if p.hypotheses <= usable), key=lambda p: -len(p.premises))
    shown = {proof.statement: proof for proof in valid}
    if FALSE in shown and not shown[FALSE].premises:
        return Verdict.ILL_POSED, frozenset()
    if evidence.undefined:
        own = [*problem.conditions, *(need for hypothesis in problem.hypotheses for need in conditions(hypothesis))]
        need, point = evidence.undefined
        if speaks_of_network(need.formula):
            with suppress(Undecided):  # without the network's values, only the rest of the condition can fail
                point = replace(problem, claim=need.formula).completed(point)
        if need in own and is_undefined_at(problem.hypotheses, usable, need, point):
            return Verdict.ILL_POSED, frozenset()

    needed = [problem.with_sizes(need.formula) for need in problem.conditions]
    well_posed = usable == frozenset(problem.hypotheses) and all(formula in shown for formula in needed)
    has_outline = evidence.outline or not problem.about_output
    needed += problem.goals(evidence.outline) if has_outline else [FALSE]
    proved = well_posed and all(formula in shown for formula in needed)
    premises = frozenset[Premise]().union(*(shown[formula].premises for formula in needed if proved))
    proved = proved and misuse(problem.hypotheses, premises) is None

    if evidence.witness is not None and problem.is_refuted_by(evidence.witness):
        if proved and not premises:
            raise InternalError(f"{problem.claim!r} is both proved and refuted")
        return Verdict.REFUTED, frozenset()
    # No point can show that assumptions on a law are consistent, so they never support more than `conditional`.
    used = {h for formula in needed if proved and not premises for h in shown[formula].hypotheses}
    checkable = replace(problem, hypotheses=tuple(h for h in problem.hypotheses if h in used or not is_random(h)))
    if not well_posed or evidence.example is None or not checkable.admits(evidence.example):
        return Verdict.UNKNOWN, frozenset()
    layers = layers_of(problem.network.parts) if problem.network and problem.about_output else ()
    if proved and all(each.is_provable for layer in layers for each in layer.sublayers):
        return Verdict.CONDITIONAL if premises else Verdict.PROVED, premises
    return Verdict.TESTED if evidence.draws else Verdict.UNKNOWN, frozenset()


def is_undefined_at(hypotheses: Sequence[Term], usable: frozenset[Term], need: Condition, point: Point) -> bool:
    """The point must meet every hypothesis that has a value there, and all those known to have one."""
    if holds(need.formula | need.weakest, point) is not False:
        return False
    truths = ((hypothesis, holds(hypothesis, point)) for hypothesis in hypotheses)
    return all(truth is True if hypothesis in usable else truth is not False for hypothesis, truth in truths)
