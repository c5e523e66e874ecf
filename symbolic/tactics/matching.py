"""Whether two formulas have one normal form. Forms are dear under quantifiers, so most pairs are told apart first."""

from collections.abc import Hashable

from ..kernel.logic.normal import canonical, coordinatewise
from ..kernel.logic.operators import RELATIONS
from ..kernel.logic.terms import Symbol, Term
from ..run import remembered
from ..syntax.naming import is_local


def are_alike(a: Term, b: Term) -> bool:
    return a is b or (may_be_alike(a, b) and canonical(a) is canonical(b))


def may_be_alike(a: Term, b: Term) -> bool:
    return a is b or (_fit(a, b, closely=False) and _fit(a, b, closely=True))


def _fit(a: Term, b: Term, closely: bool) -> bool:
    """In their connectives; and `closely`, in their relations too."""
    if (a.op == "forall") != (b.op == "forall"):
        a, b = (coordinatewise(side) if side.op == "eq" and side.args[0].shape else side for side in (a, b))
    if a.op in RELATIONS and b.op in RELATIONS:
        return not closely or bool(a.args[0].shape or b.args[0].shape) or _signature(a) == _signature(b)
    if a.op in RELATIONS or b.op in RELATIONS:
        return "forall" not in (a.op, b.op) and "implies" not in (a.op, b.op)
    return (
        a.op == b.op
        and len(a.args) == len(b.args)
        and all(_fit(x, y, closely) for x, y in zip(a.args, b.args, strict=True))
    )


@remembered
def _signature(relation: Term) -> Hashable:
    """What no renaming of bound variables changes."""
    form = canonical(relation)
    return form.op, form.height, frozenset(symbol for symbol in form.free if not is_local(symbol))


def required(formula: Term) -> frozenset[Symbol]:
    """Symbols that any formula with this normal form mentions."""
    if formula.op in RELATIONS:
        return frozenset() if formula.args[0].shape else canonical(formula).free
    return frozenset[Symbol]().union(*map(required, formula.args)) - {bound.data for bound in formula.bound}
