"""The conditions under which every term of a statement has a value."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ..memo import kept
from .operators import COORDINATEWISE, FOLDS, OPERATORS, Operator, Sign
from .substitution import entry, fresh_indices, meaning, renamed, substitute
from .terms import FALSE, TRUE, ZERO, Term, applied, equal, implies, make, universal


class Condition(NamedTuple):
    """The subject has a value where `formula` holds, and none where both it and `weakest` fail."""

    formula: Term
    subject: Term
    weakest: Term = FALSE

    def under(self, scope: Callable[[Term], Term]) -> Condition:
        return Condition(scope(self.formula), self.subject, FALSE if self.weakest is FALSE else scope(self.weakest))


@kept
def conditions(node: Term) -> tuple[Condition, ...]:
    """Inner terms first. A condition inside a sum, quantifier or implication is asked only where that applies."""
    while node.op == "named":
        node = meaning(node)
    found = [need for size in node.shape for need in conditions(size)] if node.op in ("var", "fill", "array") else []
    found += (need for bound in node.bound for need in conditions(bound))
    for place, arg in enumerate(node.args):
        found += (inner.under(partial(_within, node, place)) for inner in conditions(arg))
    found += _own(node)
    return tuple(dict.fromkeys(found))


def _within(node: Term, place: int, formula: Term) -> Term:
    if node.op == "implies" and place == 1:
        return implies(node.args[0], formula)
    if node.op == "and":  # read from left to right, so that `x > 0 and log(x) > 1` is defined
        return implies(make("and", *node.args[:place]) if place else TRUE, formula)
    if node.op == "iterate":
        counter, *states = node.bound
        if place <= len(states):  # the count, or a start
            return formula
        turn = renamed(counter, node.free | formula.free | {counter.data})
        reached = {
            s.data: make("iterate", turn, *node.args[1:], data=i, bound=node.bound) for i, s in enumerate(states)
        }
        return _for_each(turn, substitute(formula, {counter.data: turn, **reached}), node.args[0] - 1)
    if node.op in FOLDS:
        return _for_each(node.bound[0], formula, node.args[0]) if place else formula
    limits = node.shape if node.op == "array" else (None,) * len(node.bound)
    for bound, limit in reversed(list(zip(node.bound, limits, strict=True))):
        formula = universal(bound, formula, limit) if bound.data in formula.free else formula
    return formula


def _for_each(index: Term, formula: Term, last: Term) -> Term:
    if index.data in formula.free:
        return universal(index, formula, last)
    return formula if last.sign >= index.sign else implies(last >= int(index.sign == Sign.POSITIVE), formula)


def _own(node: Term) -> Iterator[Condition]:
    if node.shape and node.op in COORDINATEWISE and OPERATORS[node.op].needs is not Operator.needs:
        indices = fresh_indices(len(node.shape), node)
        for need in _own(entry(node, *indices)):
            for index, size in zip(indices, node.shape, strict=True):
                need = need.under(partial(_each_coordinate, index, size))
            yield need._replace(subject=node)
        return
    for formula in OPERATORS[node.op].needs(node, applied):
        # A negative number has whole powers, also where the exponent is not whole by its form.
        base, exponent = node.args if node.op == "pow" else (ZERO, ZERO)
        weakest = FALSE if exponent.integer else formula | ((base < 0) & equal(make("floor", exponent), exponent))
        yield Condition(formula, node, weakest)


def _each_coordinate(index: Term, size: Term, formula: Term) -> Term:
    return universal(index, formula, size) if index.data in formula.free else formula
