"""Whether a formula follows from hypotheses, and which of two bounds is the smaller."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from ..kernel import rules
from ..kernel.balls import Undecided
from ..kernel.clock import work_limit
from ..kernel.errors import RuleError
from ..kernel.evaluate import Point
from ..kernel.logic.normal import same
from ..kernel.logic.substitution import Bindings
from ..kernel.logic.terms import FALSE, Term
from ..kernel.verdicts import Problem
from ..prover.strategies import EFFORTS
from ..sampling.explorer import LARGE_SIZES, SMALL_SIZES, Explorer
from ..tactics.context import Context

SECONDS = 10.0


class Relation(StrEnum):
    EQUAL = "equal"
    TIGHTER = "tighter"
    LOOSER = "looser"
    INCOMPARABLE = "incomparable"
    UNDECIDED = "undecided"


class Outcome(NamedTuple):
    """Whether one formula follows: proved, or refuted at `witness`, or neither."""

    proved: bool
    witness: Point | None = None


def follows(goal: Term, hypotheses: Sequence[Term], instances: Sequence[Bindings], seconds: float = SECONDS) -> Outcome:
    if any(same(goal, hypothesis) for hypothesis in hypotheses):
        return Outcome(True)
    facts, problem = list(map(rules.assume, hypotheses)), Problem(tuple(hypotheses), goal)
    explorer = Explorer(hypotheses, [goal], instances)
    for efforts, patterns in ((EFFORTS[:1], SMALL_SIZES[:4]), (EFFORTS[1:4], (*SMALL_SIZES[4:], *LARGE_SIZES))):
        with work_limit(seconds):
            if Context(facts, efforts=efforts).prove(goal) is not None:
                return Outcome(True)
        with work_limit(seconds), suppress(Undecided):
            if (point := explorer.counterexample(goal, problem.is_refuted_by, patterns=patterns, steps=48)) is not None:
                return Outcome(False, point)
    return Outcome(False)


def contradicts(hypotheses: Sequence[Term]) -> bool:
    """Whether a quick proof shows that no point meets these hypotheses on numbers."""
    with work_limit(SECONDS), suppress(RuleError):
        return rules.arithmetic(FALSE, list(map(rules.assume, hypotheses)), "cad", 0.05) is not None
    return False


def relation(no_worse: Outcome, no_better: Outcome) -> tuple[Relation, Point | None]:
    if no_worse.proved:
        return Relation.EQUAL if no_better.proved else Relation.TIGHTER, None
    if no_worse.witness is None:
        return Relation.UNDECIDED, None
    return Relation.LOOSER if no_better.witness is None else Relation.INCOMPARABLE, no_worse.witness or None


def compare_bounds(old: Term, new: Term, holds: Callable[[Term], Outcome]) -> tuple[Relation, Point | None]:
    """The witness is a point where the new bound is the larger."""
    return (Relation.EQUAL, None) if same(old, new) else relation(holds(new <= old), holds(old <= new))
