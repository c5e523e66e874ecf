"""The values of a point, as text."""

import operator
import unicodedata
from contextlib import suppress
from fractions import Fraction
from typing import Any

from flint import arb, fmpq

from attnproof.symbolic.kernel.balls import rational
from attnproof.symbolic.kernel.evaluate import Point, each, leaves, precision
from attnproof.symbolic.kernel.logic.terms import Lambda, Symbol, Term
from attnproof.symbolic.syntax.naming import any_use, is_local, with_local_parameters
from attnproof.symbolic.syntax.printing import Text, plain_name, source


def printable(written: str) -> str:
    """An author's text without the control characters that a terminal would obey."""
    return "".join(c if c == "\n" or unicodedata.category(c) not in ("Cc", "Cs") else " " for c in written)


def exact_value(value: Any) -> Any:
    """Strings that `Fraction` or the parser reads back; nested lists for arrays."""
    if type(value) is tuple:
        return list(map(exact_value, value))
    if isinstance(value, Lambda):
        return f"({', '.join(map(source, value.parameters))}) -> {source(value.body)}"
    if isinstance(value, Fraction):
        value = fmpq(value.numerator, value.denominator)
    return (
        source(value)
        if isinstance(value, Term)
        else value.str(15, radius=False)
        if isinstance(value, arb)
        else str(value)
    )


def point_json(point: Point) -> dict[str, Any]:
    """A witness may also give the variable of a quantifier, which gains a prime if a parameter has its name."""
    names: dict[Symbol, str] = {}
    for symbol in sorted(point, key=is_local):
        name = plain_name(symbol)
        while name in names.values():
            name += "'"
        names[symbol] = name
    return {names[symbol]: exact_value(value) for symbol, value in point.items()}


def short_value(value: Any, text: Text | None = None) -> str:
    if type(value) is tuple:
        shown = [*(short_value(item, text) for item in value[:8]), *(["..."] if len(value) > 8 else [])]
        return f"({', '.join(shown)})"
    if isinstance(value, Lambda):
        text, (parameters, body, _) = text or Text(), with_local_parameters(value)
        with text.names.scope(*parameters, reach=[body]):
            return f"({', '.join(map(text, parameters))}) -> {text(body)}"
    if isinstance(value, Term):
        return (text or Text())(value)
    if isinstance(value, arb):
        return str(value.str(8, radius=False))
    written = str(exact_value(value))
    with suppress(ValueError, OverflowError):
        if (exact := Fraction(written)).denominator >= 100 and Fraction(decimal := f"{float(exact):.4g}") == exact:
            return decimal.replace("e-0", "e-")
    zeros = len(written) - len(written.rstrip("0"))
    if zeros > 6:
        whole, _, denominator = written.rpartition("/")
        return f"{whole}/{denominator[:-zeros]}e{zeros}" if whole else f"{written[:-zeros]}e{zeros}"
    return written


def side_value(value: Any) -> str:
    """The side of a relation need not be typed back in, so a long rational is shown as a decimal."""
    if type(value) is tuple:
        return f"({', '.join(map(side_value, value))})"
    return short_value(arb(value) if isinstance(value, fmpq) and value.height_bits() > 40 else value)


def hidden_gap(left: Any, right: Any) -> Any:
    """The left side less the right, where they differ by less than their digits show; otherwise None."""
    if any(isinstance(leaf, Term) for leaf in leaves((left, right))):
        return None
    rounded = {each(lambda leaf: arb(leaf).str(7, radius=False), side) for side in (left, right)}
    with precision(256):
        gap = each(operator.sub, left, right)
    return gap if len(rounded) == 1 and any(leaf > 0 or leaf < 0 for leaf in leaves(gap)) else None


def _rounded(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_rounded, value))
    return arb(rational(value)) if isinstance(value, Fraction) and value.denominator > 2**40 else value


def point_text(point: Point, exact: bool = True, text: Text | None = None) -> str:
    point = point if exact else {symbol: _rounded(value) for symbol, value in point.items()}
    text = text or Text(*map(any_use, point))
    with text.names.scope():
        return ", ".join(f"{text.name(symbol)} = {short_value(value, text)}" for symbol, value in point.items())
