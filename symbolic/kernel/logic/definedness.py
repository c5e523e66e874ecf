"""The conditions under which every term of a statement has a value."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import or_
from typing import NamedTuple

from ..memo import kept
from .substitution import entry, fresh_indices, meaning, renamed, substitute
from .terms import FALSE, FOLDS, TRUE, ZERO, Sign, Term, equal, implies, make, universal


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
    weakest = zip(_needs(node), _needs(node, whole_exponents=True), strict=True)
    found += (Condition(need, node, FALSE if weaker is need else weaker) for need, weaker in weakest)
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


def _needs(node: Term, whole_exponents: bool = False) -> Iterator[Term]:
    if node.shape and node.op in ("div", "log", "sqrt", "pow"):
        indices = fresh_indices(len(node.shape), node)
        for need in _needs(entry(node, *indices), whole_exponents):
            for index, size in zip(indices, node.shape, strict=True):
                need = universal(index, need, size) if index.data in need.free else need
            yield need
        return
    args = node.args
    match node.op:
        case "div" if args[1].sign != Sign.POSITIVE:
            yield make("ne", args[1], ZERO)
        case "log" if args[0].sign != Sign.POSITIVE:
            yield args[0] > 0
        case "sqrt" if not args[0].sign:
            yield args[0] >= 0
        case "pow" if args[0].sign != Sign.POSITIVE:
            base, exponent = args
            # The kernel knows a power of a negative number only where the exponent is an integer by its form.
            also = [(base < 0) & equal(make("floor", exponent), exponent)] if whole_exponents else []
            if exponent.integer:
                if not exponent.sign:
                    yield make("ne", base, ZERO) | (exponent >= 0)
            elif exponent.sign == Sign.POSITIVE:
                if not base.sign:
                    yield reduce(or_, also, base >= 0)
            else:
                yield reduce(or_, also, (base > 0) | (equal(base, 0) & (exponent >= 0)))
        case "var" | "at":
            limits = node.data.ranges if node.op == "var" else (None, *args[0].shape)
            yield from (_in_range(index, limit) for index, limit in zip(args, limits, strict=True) if limit is not None)
        case "member":
            yield _in_range(*args[1:])
        case "maximum" | "argmax" if args[0].sign != Sign.POSITIVE:
            yield args[0] >= 1
        case "iterate" if not args[0].sign:
            yield args[0] >= 0


def _in_range(index: Term, limit: Term) -> Term:
    if index.integer and index.sign == Sign.POSITIVE:
        return index <= limit
    return (index >= 1) & (index <= limit) & equal(make("floor", index), index)
