"""The conditions under which every term of a statement has a value."""

from collections.abc import Iterator
from typing import NamedTuple

from .substitution import entry, fresh_indices, unfold
from .terms import FOLDS, TRUE, ZERO, Sign, Term, equal, implies, make, universal


class Condition(NamedTuple):
    formula: Term
    subject: Term


def conditions(root: Term) -> list[Condition]:
    """Inner terms first. A condition inside a sum, quantifier or implication is asked only where that applies."""
    node = unfold(root)
    if "conditions" not in node.cache:
        found: list[Condition] = []
        for place, arg in enumerate(node.args):
            found += (Condition(_within(node, place, inner.formula), inner.subject) for inner in conditions(arg))
        found += (Condition(need, node) for need in _needs(node))
        node.cache["conditions"] = list(dict.fromkeys(found))
    known: list[Condition] = node.cache["conditions"]
    return known


def _within(node: Term, place: int, formula: Term) -> Term:
    if node.op == "implies" and place == 1:
        return implies(node.args[0], formula)
    if node.op == "and":  # read from left to right, so that `x > 0 and log(x) > 1` is defined
        return implies(make("and", *node.args[:place]) if place else TRUE, formula)
    limits: tuple[Term | None, ...] = (None,) * len(node.bound)
    if node.op in FOLDS or node.op == "array":
        limits = node.shape if node.op == "array" else node.args[:1]
    elif node.op == "iterate":
        limits = (node.args[0] - 1, *limits[1:])
    for bound, limit in reversed(list(zip(node.bound, limits, strict=True))):
        if bound.data in formula.free:
            formula = universal(bound, formula, limit)
    return formula


def _needs(node: Term) -> Iterator[Term]:
    if node.shape and node.op in ("div", "log", "sqrt", "pow"):
        indices = fresh_indices(len(node.shape), node)
        for need in _needs(entry(node, *indices)):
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
            if exponent.integer:
                if not exponent.sign:
                    yield make("ne", base, ZERO) | (exponent >= 0)
            elif exponent.sign == Sign.POSITIVE:
                if not base.sign:
                    yield base >= 0
            else:
                yield (base > 0) | (equal(base, 0) & (exponent >= 0))
        case "var" | "at":
            limits = node.data.ranges if node.op == "var" else (None, *args[0].shape)
            for index, limit in zip(args, limits, strict=True):
                if limit is not None:
                    yield index <= limit if index.integer and index.sign == Sign.POSITIVE else _in_range(index, limit)
        case "maximum" | "argmax" if args[0].sign != Sign.POSITIVE:
            yield args[0] >= 1
        case "iterate" if not args[0].sign:
            yield args[0] >= 0


def _in_range(index: Term, limit: Term) -> Term:
    return (index >= 1) & (index <= limit) & equal(make("floor", index), index)
