"""Terms as SymPy expressions, for users to work with. SymPy decides nothing in this toolkit."""

from typing import Any

import sympy

from .kernel.substitution import entry, unfold
from .kernel.terms import Term
from .printing import plain_name

_FUNCTIONS = {
    "add": sympy.Add, "mul": sympy.Mul, "pow": sympy.Pow, "neg": lambda x: -x, "div": lambda a, b: a / b,
    "sqrt": sympy.sqrt, "exp": sympy.exp, "log": sympy.log, "sin": sympy.sin, "cos": sympy.cos, "abs": sympy.Abs,
    "floor": sympy.floor, "ceil": sympy.ceiling, "pi": lambda: sympy.pi,
    "max": lambda *args: sympy.Max(*args, evaluate=False), "min": lambda *args: sympy.Min(*args, evaluate=False),
    "relu": lambda x: sympy.Max(x, 0, evaluate=False),
}  # fmt: skip


def to_sympy(written: Term) -> Any:
    """Symbols carry no assumptions, so `expression.subs({"Bx": 1})` finds them by name."""
    node = unfold(written)
    if node.op == "num":
        return sympy.Rational(node.data.numerator, node.data.denominator)
    if node.op == "matmul" and not node.shape:
        return to_sympy(entry(node))
    args = list(map(to_sympy, node.args))
    if node.op == "var":
        return sympy.Function(plain_name(node.data))(*args) if args else sympy.Symbol(plain_name(node.data))
    if node.op in _FUNCTIONS:
        return _FUNCTIONS[node.op](*args)
    if node.op == "sum":
        return sympy.Sum(args[1], (to_sympy(node.bound[0]), 1, args[0]))
    return sympy.Function(node.op)(*map(to_sympy, node.bound), *args)
