"""Symbols that the search makes up. Each is a new object, and prints like no other symbol of a point."""

import itertools
from collections.abc import Iterable, Mapping

from ..kernel.evaluate import index_limit
from ..kernel.logic.substitution import substitute, with_args
from ..kernel.logic.terms import Lambda, Shape, Symbol, Term, add, fresh, use
from ..syntax.printing import plain_name


class Names:
    """Hands out names that are not yet taken."""

    def __init__(self, symbols: Iterable[Symbol]) -> None:
        self._taken = {_spelling(symbol.name) for symbol in symbols}

    def like(self, name: str) -> str:
        options = itertools.chain([name], (f"{name}{number}" for number in itertools.count(1)))
        free = next(option for option in options if _spelling(option) not in self._taken)
        self._taken.add(_spelling(free))
        return free


def _spelling(name: str) -> str:
    """`g_1` and `g1` are typeset alike."""
    return plain_name(Symbol(name)).replace("_", "")


def affine_instance(call: Term, names: Names) -> Lambda:
    """A stand-in for a function of which no instance is given."""
    name = call.data.name
    parameters = tuple(fresh(names.like(f"z{n}"), shape=arg.shape, role="argument") for n, arg in enumerate(call.args))
    parts = []
    for place, z in enumerate(parameters, 1):
        if z.shape == call.shape:
            parts.append(fresh(names.like(f"{name}_{place}")) * z)
        elif not call.shape and len(z.shape) == 1:
            parts.append(fresh(names.like(f"{name}_{place}"), shape=z.shape) @ z)
    return Lambda(parameters, add(fresh(names.like(f"{name}_0"), shape=call.shape), *parts))


def instantiated(claim: Term, names: Names) -> Term:
    """The claim with a symbol in place of each unbounded "for all" that it asserts.

    The symbol's origin is the bound variable, which tells the kernel where to try its value.
    """
    instances: dict[tuple[Symbol, Shape], Term] = {}

    def visit(formula: Term, values: Mapping[Symbol, Term], ranging: frozenset[Symbol]) -> Term:
        """Values go in at the leaves: on the way down they would rename the binders whose shapes they change."""
        if formula.op in ("and", "or"):
            return with_args(formula, *(visit(part, values, ranging) for part in formula.args))
        if formula.op == "implies":
            return with_args(formula, substitute(formula.args[0], values), visit(formula.args[1], values, ranging))
        if formula.op != "forall" or any(size.free & ranging for size in formula.bound[0].shape):
            return substitute(formula, values)
        (bound,), body = formula.bound, formula.args[0]
        outer = {symbol: value for symbol, value in values.items() if symbol in formula.free}
        if index_limit(formula) is not None:
            return with_args(formula, visit(body, outer, ranging | {bound.data}))
        shape = tuple(substitute(size, values) for size in bound.shape)
        if (bound.data, shape) not in instances:
            name = names.like(bound.data.name.rstrip("'"))
            instances[bound.data, shape] = use(Symbol(name, bound.data.domain, shape, origin=bound.data))
        return visit(body, {**outer, bound.data: instances[bound.data, shape]}, ranging)

    return visit(claim, {}, frozenset())
