"""Hypotheses that bound or fix one symbol. A sampler meets these directly, and so lands on their boundaries."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..kernel.errors import InputError, RuleError
from ..kernel.evaluate import index_limit
from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import substitute, unfold
from ..kernel.logic.terms import ZERO, Symbol, Term, add, free_symbols, make, mul, number, use


class Limit(NamedTuple):
    """ "radius" bounds the length of each member of a family, and "sphere" fixes it.

    "minimiser" has the objective as its bound, and "affine" has equations. `member` is the index in the bound, where a
    whole family is fixed.
    """

    kind: Literal["lower", "upper", "equal", "radius", "sphere", "minimiser", "symmetric", "affine"]
    symbol: Symbol
    bound: Term
    strict: bool = False
    member: Term | None = None


def conjuncts(formulas: Sequence[Term]) -> list[Term]:
    return [piece for formula in formulas for piece in (conjuncts(formula.args) if formula.op == "and" else [formula])]


def isolate(side: Term, other: Term, x: Term) -> Term | None:
    """A solution for x of side = other, where x appears once. It is a guess: a root takes its positive branch."""
    node = unfold(side)
    places = [place for place, arg in enumerate(node.args) if x.data in arg.free]
    if node is x or len(places) != 1 or x.data in other.free or node.shape:
        return other if node is x and x.data not in other.free else None
    inner, rest = node.args[places[0]], [arg for arg in node.args if x.data not in arg.free]
    undone = {
        "add": lambda: other - add(*rest),
        "mul": lambda: other / mul(*rest),
        "neg": lambda: -other,
        "div": lambda: other * rest[0] if places == [0] else rest[0] / other,
        "pow": lambda: other ** (1 / rest[0]) if places == [0] else make("log", other) / make("log", rest[0]),
        "sqrt": lambda: other**2,
        "exp": lambda: make("log", other),
        "log": lambda: make("exp", other),
        "abs": lambda: other,
    }.get(node.op)
    return None if undone is None else isolate(inner, undone(), x)


def solve_for(relation: Term, x: Term) -> Limit | None:
    """The bound on a scalar `x`, where the relation is linear in it with a slope of known sign, or an equation."""
    found = _solve_linear(relation, x)
    if found is None and relation.op == "eq" and not x.integer:
        values = (isolate(a, b, x) for a, b in (relation.args, reversed(relation.args)))
        return next((Limit("equal", x.data, value) for value in values if value is not None), None)
    return found


def _solve_linear(relation: Term, x: Term) -> Limit | None:
    if relation.op not in ("le", "lt", "ge", "gt", "eq") or relation.args[0].shape:
        return None
    strict = relation.op in ("lt", "gt")
    small, large = relation.args if relation.op not in ("ge", "gt") else reversed(relation.args)
    for side, other, kind in ((small, large, "upper"), (large, small, "lower")):
        if side is x and x.data not in other.free:
            return Limit(
                "equal" if relation.op == "eq" else "upper" if kind == "upper" else "lower", x.data, other, strict
            )
    try:
        gap = canonical(small <= large)
        polynomial = normal(gap.args[1]) if gap.op == "le" else {}
    except RuleError:
        return None
    rest = {m: c for m, c in polynomial.items() if not any(x.data in node.free for node, _ in m)}
    slope = P.divide_monomial(P.minus(polynomial, rest), ((x, 1),))
    if not slope or x.data in P.to_term(slope).free:
        return None
    for direction in (1, -1):
        if (divisor := P.to_term(P.scale(slope, direction))).sign == Sign.POSITIVE:
            bound = P.to_term(P.scale(rest, -direction)) / divisor
            return Limit(
                "equal" if relation.op == "eq" else "lower" if direction > 0 else "upper", x.data, bound, strict
            )
    return None


def limits(hypotheses: Sequence[Term], fixed: frozenset[Symbol]) -> list[Limit]:
    """At most one for each hypothesis, ordered so that a bound is mostly settled before it is used."""
    found: list[Limit] = []
    parts = conjuncts(hypotheses)
    solved = {limit.symbol for part in parts if (limit := _minimiser(part))}
    for part in parts:
        options = [limit for limit in _options(part, solved) if limit.symbol not in fixed]
        taken = {limit.symbol for limit in found if limit.kind == "equal"}
        found += [limit for limit in options if limit.symbol not in taken][:1]
    ordered: list[Limit] = []
    while found:
        waiting = {limit.symbol for limit in found}
        ready = [limit for limit in found if not (limit.bound.free - {limit.symbol}) & waiting] or found[:1]
        ordered += ready
        found = [limit for limit in found if limit not in ready]
    return ordered


def _options(formula: Term, solved: set[Symbol]) -> Iterator[Limit]:
    if limit := _minimiser(formula):
        yield limit
        return
    indices = []
    while formula.op == "forall" and index_limit(formula) is not None:
        indices.append(formula.bound[0])
        formula = formula.args[0].args[1]
    if formula.op not in ("le", "lt", "ge", "gt", "eq"):
        return
    small, large = map(unfold, formula.args if formula.op not in ("ge", "gt") else reversed(formula.args))
    if formula.op == "eq" and any(
        a.op == "var" and len(a.shape) == 2 and b is a.T for a, b in ((small, large), (large, small))
    ):
        yield Limit("symmetric", (small if small.op == "var" else large).data, ZERO)
    elif formula.op != "eq" and small.op in ("norm", "abs") and (member := small.args[0]).op == "var":
        own = {member.data, *(index.data for index in indices)}
        if list(member.args) == indices and member.data not in solved and not large.free & own:
            yield Limit("radius", member.data, large, formula.op in ("lt", "gt"))
    for side, other in ((small, large), (large, small)) if formula.op == "eq" else ():
        if (length := _length_in(side, other)) is not None and list(length[0].args) == indices:
            yield Limit("sphere", length[0].data, length[1])
        elif len(indices) == 1 and side.op == "var" and list(side.args) == indices and side.data not in other.free:
            yield Limit("equal", side.data, other, member=indices[0])
    if indices:
        return
    if formula.op == "eq" and small.shape and small.is_variable and small.data not in large.free:
        yield Limit("equal", small.data, large)
    scalars = [use(s) for s in free_symbols(formula) if not s.shape and not s.ranges]
    bare = [side for side in formula.args if side in scalars]
    for x in (*bare, *sorted(scalars, key=lambda x: x.integer)):
        if limit := solve_for(formula, x):
            yield limit


def _length_in(side: Term, other: Term) -> tuple[Term, Term] | None:
    """The vector and its length, where `side` is that length or its square."""
    squared = side.op == "matmul" or (side.op == "pow" and side.args[1] is number(2))
    inner = unfold(side.args[0]) if side.op == "pow" and squared else side
    vector = inner.args[0] if inner.op == "norm" or (inner.op == "matmul" and len(set(inner.args)) == 1) else None
    if (
        vector is None
        or vector.op != "var"
        or len(vector.shape) != 1
        or vector.free & other.free - vector.shape[0].free
    ):
        return None
    return vector, make("sqrt", other) if squared else other


def _minimiser(formula: Term) -> Limit | None:
    if formula.op != "forall" or formula.args[0].op != "le" or not formula.bound[0].shape:
        return None
    best, other = formula.args[0].args
    for symbol in free_symbols(best):
        if not symbol.ranges and symbol.shape == formula.bound[0].shape and symbol not in other.free:
            try:
                if canonical(substitute(other, {formula.bound[0].data: use(symbol)})) is canonical(best):
                    return Limit("minimiser", symbol, best)
            except (InputError, RuleError):
                continue
    return None
