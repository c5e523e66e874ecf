"""Failures in the author's terms: the relation that a witness breaks, and terms without their dead parts."""

from typing import Any

from flint import fmpq

from .kernel.balls import Undecided
from .kernel.evaluate import Evaluator, Point, index_limit, precision
from .kernel.substitution import with_args
from .kernel.terms import RELATIONS, Sign, Term, add, div, fill, is_zero, mul
from .records import Witness


def explain(claim: Term, point: Point, completed: Point) -> Witness:
    """`completed` is the point with the network's output and sizes."""
    with precision(256):
        found = _failing(claim, Evaluator(completed), {})
    return Witness(point) if found is None else Witness(point, *found)


def _failing(formula: Term, at: Evaluator, where: dict[str, int]) -> tuple[Term, Any, Any, dict[str, int]] | None:
    if at.truth(formula) is not False:
        return None
    if formula.op in RELATIONS:
        try:
            return formula, at.value(formula.args[0]), at.value(formula.args[1]), where
        except Undecided:
            return None
    if formula.op in ("and", "implies"):
        parts = formula.args if formula.op == "and" else formula.args[1:]
        return next((found for part in parts if (found := _failing(part, at, where))), None)
    if formula.op != "forall":
        return None
    (bound,), limit = formula.bound, index_limit(formula)
    if limit is None:
        return _failing(formula.args[0], at, where)
    for value in range(1 if bound.sign == Sign.POSITIVE else 0, at.count(limit) + 1):
        if found := _failing(formula.args[0], at.bind((bound,), (fmpq(value),)), where | {bound.data.name: value}):
            return found
    return None


def tidy(node: Term) -> Term:
    """Without the terms that a closed gate made zero. For display only."""
    if not node.args or node.op in ("named", "var", "iterate", "fill"):
        return node
    args = list(map(tidy, node.args))
    vanishing = {"mul": args, "matmul": args, "div": args[:1], "neg": args, "relu": args, "sum": args[1:]}
    if any(map(is_zero, vanishing.get(node.op, ()))):
        return fill(0, node.shape)
    builders = {"add": add, "mul": mul, "div": div, "neg": Term.__neg__}
    return builders[node.op](*args) if node.op in builders else with_args(node, *args)  # type: ignore[operator,no-any-return]
