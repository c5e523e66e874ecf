"""Arithmetic on exact rationals that widens to Arb balls where it has to. Nothing here rounds in silence."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq

from .clock import charge

Number: TypeAlias = Any  # an fmpq or an arb
MOST_EXACT_BITS = 20_000


class Undecided(Exception):
    """The value is undefined, or the ball is too wide to tell."""


def rational(value: int | Fraction) -> fmpq:
    return fmpq(int(value.numerator), int(value.denominator))


def is_exact(value: Number) -> bool:
    return type(value) is fmpq


def ball(value: Number) -> arb:
    return arb(value)


def bounded(value: Number) -> Number:
    """Long rationals become balls, so that a long loop stays fast."""
    return ball(value) if is_exact(value) and value.height_bits() > MOST_EXACT_BITS else value


def sign(value: Number) -> int | None:
    """An undecided Arb comparison reads as False, so each direction is asked on its own."""
    return 1 if value > 0 else -1 if value < 0 else 0 if value == 0 else None


def compare(op: str, gap: Number) -> bool | None:
    """Whether `gap op 0`."""
    if op in ("eq", "ne"):
        found = sign(gap)
        return None if found is None else (found == 0) == (op == "eq")
    if op in ("le", "lt"):
        op, gap = {"le": "ge", "lt": "gt"}[op], -gap
    holds, fails = (gap >= 0, gap < 0) if op == "ge" else (gap > 0, gap <= 0)
    return True if holds else False if fails else None


def divide(a: Number, b: Number) -> Number:
    if not sign(b):
        raise Undecided
    return a / b


def extreme(op: str, a: Number, b: Number) -> Number:
    if a >= b:
        return a if op == "max" else b
    if a <= b:
        return b if op == "max" else a
    return ball(a).max(ball(b)) if op == "max" else ball(a).min(ball(b))


def power(base: Number, exponent: Number) -> Number:
    if is_exact(exponent) and exponent.q == 1 and abs(exponent.p) < 2**200:
        return _whole_power(base, int(exponent.p))
    if sign(base) == 0 and exponent > 0:
        return fmpq(0)
    if is_exact(base) and base > 0:
        if base == 1:
            return base
        if is_exact(exponent) and exponent.q < 1000:
            root = fmpq(base.p.root(int(exponent.q)), base.q.root(int(exponent.q)))
            if root ** int(exponent.q) == base and abs(exponent.p) < 2**200:
                return _whole_power(root, int(exponent.p))
    if base > 0:
        return (ball(base).log() * exponent).exp()
    if base >= 0 and exponent > 0:  # a ball that starts at 0
        return ball(power(ball(base).upper(), exponent)).union(arb(0))
    raise Undecided


def _whole_power(base: Number, exponent: int) -> Number:
    if exponent < 0:
        return divide(fmpq(1), _whole_power(base, -exponent))
    result: Number = fmpq(1)
    for bit in bin(exponent)[2:]:
        result = bounded(result * result * (base if bit == "1" else 1))
    return result


def rounded(op: str, x: Number) -> Number:
    found = x.floor() if op == "floor" else x.ceil()
    whole = found if is_exact(x) else found.unique_fmpz() if abs(found) < 2**1000 else None
    return found if whole is None else fmpq(whole)


def smooth(name: str, at_zero: int) -> Callable[[Number], Number]:
    """Arb's function of this name, which has a value everywhere."""
    return lambda x: fmpq(at_zero) if is_exact(x) and x == 0 else getattr(ball(x), name)()


def log(x: Number) -> Number:
    if not x > 0:
        raise Undecided
    return fmpq(0) if is_exact(x) and x == 1 else ball(x).log()


def log_ratio(a: Number, b: Number) -> Number:
    """log(a)/log(b). It is exact where a is a whole power of b, so that its floor and ceiling are decided."""
    ratio = divide(log(a), log(b))
    whole = ball(ratio).unique_fmpz() if is_exact(a) and is_exact(b) and abs(ratio) < MOST_EXACT_BITS else None
    return fmpq(whole) if whole is not None and _whole_power(b, int(whole)) == a else ratio


def is_semidefinite(matrix: list[list[Number]]) -> bool | None:
    """Symmetric elimination, which is exact on rationals."""
    while matrix:
        charge(len(matrix) ** 2)
        (pivot, *row), rest = matrix[0], matrix[1:]
        found = sign(pivot)
        if found is None:
            return None
        if found < 0 or (found == 0 and any(sign(value) for value in row)):
            return False
        if found == 0 and any(sign(value) is None for value in row):
            return None
        matrix = [
            [value - (line[0] * above / pivot if found else 0) for value, above in zip(line[1:], row, strict=True)]
            for line in rest
        ]
    return True


def operator_norm(rows: list[list[Number]]) -> Number:
    """The largest over the groups of columns that share no row."""
    groups: list[tuple[set[int], list[dict[int, Number]]]] = []
    for whole in zip(*rows, strict=True):
        column = {row: value for row, value in enumerate(whole) if sign(value) != 0}
        met, apart = ([group for group in groups if group[0].isdisjoint(column) == side] for side in (False, True))
        joined = set(column).union(*(group[0] for group in met)), [column, *(c for group in met for c in group[1])]
        groups = [*apart, joined]
    return reduce(partial(extreme, "max"), (_largest_singular_value(columns) for _, columns in groups), fmpq(0))


def _largest_singular_value(columns: list[dict[int, Number]]) -> Number:
    """A ball, found by bisection on whether s*I - A'A is semidefinite."""
    gram = [[sum((u[row] * v[row] for row in u if row in v), fmpq(0)) for v in columns] for u in columns]
    if all(sign(value) == 0 for i, line in enumerate(gram) for j, value in enumerate(line) if i != j):
        largest: Number = fmpq(0)
        for i, line in enumerate(gram):
            largest = extreme("max", largest, line[i])
        return power(largest, fmpq(1, 2))
    low, high = arb(0), ball(sum((line[i] for i, line in enumerate(gram)), fmpq(0))).upper()
    for _ in range(max(60, ctx.prec // 6)):
        # A point at which a pivot vanishes decides nothing, so there are others to try.
        tries = (
            (middle, _is_above(middle, gram))
            for share in (7, 6, 8)
            for middle in [(low + (high - low) * share / 14).mid()]
        )
        middle, above = next((each for each in tries if each[1] is not None), (low, None))
        if above is None:
            break
        low, high = (low, middle) if above else (middle, high)
    return low.sqrt().union(high.sqrt())


def _is_above(level: Number, gram: list[list[Number]]) -> bool | None:
    return is_semidefinite([[level * (i == j) - ball(x) for j, x in enumerate(line)] for i, line in enumerate(gram)])
