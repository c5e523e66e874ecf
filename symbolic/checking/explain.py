"""The relations of a claim at a point: which one fails, and how close the others come."""

import math
from collections.abc import Iterator
from contextlib import suppress

from flint import fmpq

from ..kernel.balls import Undecided
from ..kernel.evaluate import Evaluator, Point, index_limit, precision
from ..kernel.logic.operators import RELATIONS, Sign
from ..kernel.logic.terms import Term
from .records import Witness


def explain(claim: Term, point: Point, completed: Point) -> Witness:
    """`completed` is the point with the network's output and sizes."""
    with precision(256), suppress(Undecided):
        for relation, at, where in _relations(claim, Evaluator(completed), {}):
            if at.truth(relation) is False:
                return Witness(point, relation, at.value(relation.args[0]), at.value(relation.args[1]), where)
    return Witness(point)


def closest_sides(claim: Term, at: Evaluator) -> tuple[float, float] | None:
    """The two sides of the relation in a claim that uses up most of its bound."""
    with suppress(Undecided):
        sides = (
            map(inner.value, relation.args)
            for relation, inner, _ in _relations(claim, at, {})
            if relation.op in ("le", "lt")
        )
        pairs = ((float(left), float(right)) for left, right in sides)
        return max((pair for pair in pairs if 0 < pair[1] < math.inf), key=lambda pair: pair[0] / pair[1], default=None)
    return None


def _relations(formula: Term, at: Evaluator, where: dict[str, int]) -> Iterator[tuple[Term, Evaluator, dict[str, int]]]:
    """The relations that a claim asserts at a point, index by index."""
    if formula.op in RELATIONS:
        yield formula, at, where
    elif formula.op == "and" or (formula.op == "implies" and at.truth(formula.args[0])):
        yield from (found for part in formula.args[formula.op == "implies" :] for found in _relations(part, at, where))
    elif formula.op == "forall":
        (bound,), limit = formula.bound, index_limit(formula)
        if limit is None:
            yield from _relations(formula.args[0], at.instance(bound) or at, where)
        for value in range(1 if bound.sign == Sign.POSITIVE else 0, at.count(limit) + 1) if limit is not None else ():
            yield from _relations(formula.args[0], at.bind((bound,), (fmpq(value),)), where | {bound.data.name: value})
