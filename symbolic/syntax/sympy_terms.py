"""Terms as SymPy expressions, for users to work with. SymPy decides nothing in this toolkit."""

from collections.abc import Iterable, Mapping
from typing import Any

import sympy

from ..kernel.logic.substitution import entry, unfold
from ..kernel.logic.terms import Symbol, Term, free_symbols
from .functions import FORMS
from .naming import is_local
from .printing import plain_name


def to_sympy(written: Term) -> Any:
    """Symbols carry no assumptions, so `expression.subs({"Bx": 1})` finds them by name."""
    return _converted(written, _with_symbols({}, sorted(free_symbols(written), key=is_local)))


def _with_symbols(known: Mapping[Symbol, Any], new: Iterable[Symbol]) -> dict[Symbol, Any]:
    """SymPy goes by names, so one whose name is taken gains a prime."""
    found = dict(known)
    for symbol in new:
        name = plain_name(symbol)
        while name in {other.name for other in found.values()}:
            name += "'"
        found[symbol] = (sympy.Function if symbol.ranges else sympy.Symbol)(name)
    return found


def _converted(written: Term, symbols: Mapping[Symbol, Any]) -> Any:
    node = unfold(written)
    if node.op == "num":
        return sympy.Rational(node.data.numerator, node.data.denominator)
    if node.op == "matmul" and not node.shape:
        return _converted(entry(node), symbols)
    inner = _with_symbols(symbols, (each.data for each in node.bound))
    bound, args = tuple(inner[each.data] for each in node.bound), [_converted(arg, inner) for arg in node.args]
    if node.op == "var":
        return symbols[node.data](*args) if args else symbols[node.data]
    if node.op in FORMS or node.op == "pi":
        return FORMS[node.op].sympy(sympy, *args) if args else sympy.pi
    if node.op == "sum":
        return sympy.Sum(args[1], (*bound, 1, args[0]))
    if bound:  # the last arguments are the bodies: one, or a step for each state of a sequence
        bodies = len(bound) - 1 if node.op == "iterate" else 1
        args[-bodies:] = (sympy.Lambda(bound, body) for body in args[-bodies:])
    sizes = [_converted(size, symbols) for size in node.shape if node.op in ("array", "fill")]
    return sympy.Function(node.op)(*args, *sizes, *[node.data] * (node.op == "iterate"))
