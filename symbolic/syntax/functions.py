"""The functions that act on each coordinate, outside the kernel: their values in floats, and how they are written."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..kernel.logic.terms import Operand, Term, applied


class Forms(NamedTuple):
    """Without a `source`, it is written with a sign of its own, which each printer has a method for."""

    floats: Callable[..., Any]  # of one argument, or of two at a time
    sympy: Callable[..., Any]  # of the module `sympy`, and the arguments
    source: str = ""  # its name in stored text
    text: str = ""  # in the terminal, where that is not the same
    latex: str = ""  # a command, where it is set as `\\exp(x)` is


def _in_sympy(name: str, **options: Any) -> Callable[..., Any]:
    return lambda sympy, *args: getattr(sympy, name)(*args, **options)


FORMS: Mapping[str, Forms] = {
    "add": Forms(np.add, _in_sympy("Add")),
    "neg": Forms(np.negative, lambda _, x: -x),
    "mul": Forms(np.multiply, _in_sympy("Mul")),
    "div": Forms(lambda a, b: np.where(b == 0, np.nan, a / b), lambda _, a, b: a / b),
    "pow": Forms(np.power, _in_sympy("Pow")),
    "sqrt": Forms(np.sqrt, _in_sympy("sqrt"), "sqrt"),
    "exp": Forms(np.exp, _in_sympy("exp"), "exp", latex=r"\exp"),
    "log": Forms(lambda x: np.where(x > 0, np.log(x), np.nan), _in_sympy("log"), "log", latex=r"\log"),
    "sin": Forms(np.sin, _in_sympy("sin"), "sin", latex=r"\sin"),
    "cos": Forms(np.cos, _in_sympy("cos"), "cos", latex=r"\cos"),
    "tanh": Forms(np.tanh, _in_sympy("tanh"), "tanh", latex=r"\tanh"),
    "abs": Forms(np.abs, _in_sympy("Abs"), "Abs", "|%s|"),
    "relu": Forms(lambda x: np.maximum(x, 0), lambda sympy, x: sympy.Max(x, 0, evaluate=False), "relu"),
    "max": Forms(np.maximum, _in_sympy("Max", evaluate=False), "Max", "max(%s)"),
    "min": Forms(np.minimum, _in_sympy("Min", evaluate=False), "Min", "min(%s)"),
    "floor": Forms(np.floor, _in_sympy("floor"), "floor"),
    "ceil": Forms(np.ceil, _in_sympy("ceiling"), "ceiling", "ceil(%s)"),
}
# Those that are known by their names, and are not algebraic.
ELEMENTARY = frozenset(op for op, forms in FORMS.items() if forms.latex)


def _unary(op: str) -> Callable[[Operand], Term]:
    return lambda value: applied(op, value)


sqrt, exp, log, sin, cos, tanh = map(_unary, ("sqrt", "exp", "log", "sin", "cos", "tanh"))
relu, floor, ceil = map(_unary, ("relu", "floor", "ceil"))
