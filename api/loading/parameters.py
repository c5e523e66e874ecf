"""Values for a result's symbols, from Python or from `--at`. Every number is exact."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from attnproof.numeric.forward.arrays import to_fraction
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.comparison.bounds import contradicts
from attnproof.symbolic.kernel.balls import Undecided
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.evaluate import Evaluator, holds
from attnproof.symbolic.kernel.logic.definedness import conditions
from attnproof.symbolic.kernel.logic.normal import canonical
from attnproof.symbolic.kernel.logic.substitution import apply, substitute
from attnproof.symbolic.kernel.logic.terms import Lambda, Symbol, Term, conjunction, term, use
from attnproof.symbolic.sampling.limits import conjuncts
from attnproof.symbolic.syntax.language import parameter_names
from attnproof.symbolic.syntax.parser import Parser
from attnproof.symbolic.syntax.printing import plain_name, text

from .modules import authors_code


def read_assignments(parts: Sequence[str]) -> dict[str, Any]:
    """From texts such as `d=2, eps=1e-6, c=[2, -1/2]`."""
    written, values = " ".join(parts), dict[str, Any]()
    before, *pairs = re.split(r"([^\s,;=\[\]]+)\s*=", written)
    if before.strip(" ,;"):
        raise InputError(f"--at takes pairs such as d=2,eps=1e-6; '{before.strip()}' is not one")
    for name, value in zip(pairs[::2], pairs[1::2], strict=True):
        if name in values:
            raise InputError(f"--at gives {name} twice")
        values[name] = _nested(name, value.strip(" ,;"))
    return values


def read_range(written: str) -> tuple[str, str, str]:
    if not (found := re.fullmatch(r"\s*(\w+)\s*=(.+?)(?:\.\.|:)(.+)", written)):
        raise InputError(f"a range is written as eps=1e-8..1e-2, not '{written}'")
    return found[1], found[2], found[3]


def _nested(name: str, written: str) -> Any:
    stack: list[list[Any]] = [[]]
    for piece in filter(str.strip, re.split(r"([\[\],])", written)):
        if piece == "[" and len(stack) < 5:
            stack.append([])
        elif piece == "]" and len(stack) > 1:
            stack[-2].append(stack.pop())
        elif piece != ",":
            stack[-1].append(piece.strip())
    if len(stack) > 1 or len(stack[0]) != 1:
        raise InputError(f"cannot read {name}={written}: write a number such as 3, 0.1, 1e-6 or 1/3, or a list in [ ]")
    return stack[0][0]


def exact_number(name: str, value: Any) -> Any:
    """A float stands for the decimal that Python prints for it, so 0.1 is 1/10."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return tuple(exact_number(name, item) for item in value)
    if isinstance(value, str):
        try:
            found = Parser({}).term(value)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if not found.free and Evaluator({}).truth(found - found <= 1) and canonical(found).op == "num":
            return canonical(found).data
    elif isinstance(value, float | Decimal) and math.isfinite(value):
        return Fraction(str(value))
    elif (isinstance(value, int | Fraction) and not isinstance(value, bool)) or (
        hasattr(value, "_mpf_") and math.isfinite(value)
    ):
        return to_fraction(value)
    raise InputError(f"{name} must be a finite rational number such as 3, 0.1, 1e-6 or 1/3, not {value!r}")


def _function(result: Result, name: str, value: Any) -> Any:
    """From a Python function, or from text in one variable, such as `1/(1 + exp(-s))`."""
    if isinstance(value, str):
        body = Parser({}).term(value)
        if len(body.free) > 1 or len(result.symbol(name).ranges) > 1:
            raise InputError(f"{name}: text can give only a function of one variable; use a Python function")
        return result.at(**{name: lambda s: apply(Lambda(tuple(map(use, body.free)) or (s,), body), s)}).bindings[
            result.symbol(name)
        ]
    return result.at(**{name: value}).bindings[result.symbol(name)]


def _defaults(result: Result, point: Mapping[Symbol, Any]) -> dict[Symbol, Any]:
    """What the result works out for itself from the values that are given."""
    needed = list(map(result.symbol, parameter_names(result.defaults))) if result.defaults else []
    if result.defaults is None or not all(s in point and Evaluator({s: point[s]}).is_valid() for s in needed):
        return {}
    with authors_code(result.location):
        found = result.defaults(*(int(point[s]) if s.domain.integer else point[s] for s in needed))
    return {result.symbol(name): exact_number(name, value) for name, value in found.items()}


def point_from(result: Result, values: Mapping[str, Any]) -> dict[Symbol, Any]:
    """Checked against the domains, the shapes, and the hypotheses."""
    point: dict[Symbol, Any] = {}
    for name, value in values.items():
        if (symbol := result.symbol(name)) in point:
            raise InputError(f"{name} is given twice")
        point[symbol] = _function(result, name, value) if None in symbol.ranges else exact_number(name, value)
    point = _defaults(result, point) | point
    numbers = ((symbol, value) for symbol, value in point.items() if None not in symbol.ranges)
    for symbol, value in sorted(numbers, key=lambda item: type(item[1]) is tuple):
        name, sizes = plain_name(symbol), [size for size in (*symbol.ranges, *symbol.shape) if size is not None]
        if not sizes and (type(value) is tuple or not Evaluator({symbol: value}).is_valid()):
            kind = symbol.domain.replace("_", " ") + " number" * (not symbol.domain.integer)
            given = "a list" if type(value) is tuple else values.get(name, value)
            raise InputError(f"{name} must be {'an' if kind[0] == 'i' else 'a'} {kind}, not {given}")
        try:
            wanted = tuple(map(Evaluator(point).count, sizes))
        except Undecided:
            raise InputError(f"{name} has the size {', '.join(map(text, sizes))}, so give that too") from None
        if np.array(value, object).shape != wanted or any(type(item) is tuple for item in np.array(value, object).flat):
            raise InputError(f"{name} must be a list of shape {wanted}")
    _require_hypotheses(result, point)
    return point


def known_terms(point: Mapping[Symbol, Any]) -> dict[Symbol, Term | Lambda]:
    """The numbers and functions of a point, for substitution."""
    return {
        s: value if isinstance(value, Lambda) else term(value) for s, value in point.items() if type(value) is not tuple
    }


def is_about_numbers(formula: Term) -> bool:
    return not formula.height and not any(symbol.shape or symbol.ranges for symbol in formula.free)


def _require_hypotheses(result: Result, point: Mapping[Symbol, Any]) -> None:
    """Those that the values decide must hold, and the numbers that are not given must be able to meet the others."""
    parts = conjuncts([hypothesis.formula for hypothesis in result.hypotheses])
    for part in parts:
        if part.free <= point.keys() and holds(part, point) is False:
            raise InputError(f"{result.id} needs {text(part)}, which these parameters break")
        for need in (need for need in conditions(part) if need.formula.free <= point.keys()):
            if holds(need.formula | need.weakest, point) is False:
                raise InputError(f"{result.id} needs {text(part)}, which has no value at these parameters")
    left = [part for part in parts if is_about_numbers(part) and not part.free <= point.keys()]
    if any(part.free & point.keys() for part in left) and contradicts(
        [substitute(p, known_terms(point)) for p in left]
    ):
        raise InputError(f"{result.id} needs {text(conjunction(left))}, which cannot hold with these parameters")
