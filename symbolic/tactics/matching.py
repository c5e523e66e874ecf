"""Whether two formulas have one normal form. Forms are dear under quantifiers, so most pairs are told apart first."""

from ..kernel.logic.normal import canonical, coordinatewise
from ..kernel.logic.operators import RELATIONS
from ..kernel.logic.terms import Symbol, Term


def are_alike(a: Term, b: Term) -> bool:
    return a is b or (may_be_alike(a, b) and canonical(a) is canonical(b))


def may_be_alike(a: Term, b: Term) -> bool:
    """By their connectives alone."""
    if (a.op == "forall") != (b.op == "forall"):
        a, b = (coordinatewise(side) if side.op == "eq" and side.args[0].shape else side for side in (a, b))
    if a.op in RELATIONS or b.op in RELATIONS:  # a relation may come out true or false
        return "forall" not in (a.op, b.op) and "implies" not in (a.op, b.op)
    return a.op == b.op and len(a.args) == len(b.args) and all(map(may_be_alike, a.args, b.args))


def required(formula: Term) -> frozenset[Symbol]:
    """Symbols that any formula with this normal form mentions."""
    if formula.op in RELATIONS:
        return frozenset() if formula.args[0].shape else canonical(formula).free
    return frozenset[Symbol]().union(*map(required, formula.args)) - {bound.data for bound in formula.bound}
