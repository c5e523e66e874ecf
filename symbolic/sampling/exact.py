"""From a floating-point guess to an exact point with small rationals, for the kernel to certify."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from ..kernel import balls
from ..kernel.balls import Undecided, is_exact
from ..kernel.errors import InputError, OutOfTime, RuleError
from ..kernel.evaluate import Evaluator, Point, each, precision
from ..kernel.logic.operators import Sign
from ..kernel.logic.polynomials import to_fraction
from ..kernel.logic.substitution import substitute
from ..kernel.logic.terms import Symbol, Term, term, use
from . import linear, minimisers
from .floats import Array, Cloud
from .limits import Limit

GRIDS = (1, 2, 4, 10, 100, 10**4, 10**8, 10**15)
LONG = 30  # members of an array


def nearby(value: float, grid: int) -> Fraction:
    """A short rational: a small denominator near 1, and few significant digits far from it."""
    if value == 0:
        return Fraction(0)
    exact = Fraction(value)
    if 1 / 7 < abs(value) < 100:
        return exact.limit_denominator(grid * (4 if abs(value) < 1 / 2 else 1))
    unit = Fraction(10) ** math.floor(math.log10(abs(value))) / (grid if grid >= 10 else 1)
    return round(exact / unit) * unit


def _truncated(values: Array, unit: Fraction) -> Any:
    if np.ndim(values):
        return tuple(_truncated(part, unit) for part in values)
    value = float(values)
    if unit < 1e-3 and 1e-3 < abs(value) < 1e3 and abs(value * 2520 - round(value * 2520)) < 1e-12 * 2520 * abs(value):
        return Fraction(round(value * 2520), 2520)  # no decimal grid holds thirds or sevenths
    steps = Fraction(value) / unit
    return (round(steps) if abs(steps - round(steps)) * 10**12 <= abs(steps) else int(steps)) * unit


def rounded(cloud: Cloud, row: int, grid: int) -> dict[Symbol, Any]:
    point: dict[Symbol, Any] = {}
    for symbol, values in cloud.items():
        value = np.nan_to_num(values[row], posinf=1e300, neginf=-1e300)
        if np.ndim(value):  # one grid for a whole array, and towards 0, so that bounds on lengths still hold
            largest = float(np.abs(value).max(initial=0))
            unit = Fraction(10) ** min(math.ceil(math.log10(largest)), 0) / grid if largest else Fraction(1)
            point[symbol] = _truncated(value, unit)
            continue
        near = nearby(float(value), grid)
        if symbol.domain.integer:
            near = Fraction(round(float(value) if abs(value) < 100 else near))
        point[symbol] = Fraction(1, 4 * grid) if near == 0 and symbol.domain.sign == Sign.POSITIVE else near
    return point


def settled(point: Point, limits: Sequence[Limit], grid: int) -> Point | None:
    """The point with each limited symbol moved, if need be, to meet its limit exactly."""
    result = dict(point)
    try:
        with precision(192):
            for limit in limits:
                result[limit.symbol] = _meet(limit, result, grid)
    except (Undecided, RuleError, InputError, ZeroDivisionError, OverflowError):
        return None
    return result


def _meet(limit: Limit, point: Point, grid: int) -> Any:
    symbol, at = limit.symbol, Evaluator(point)
    value = point[symbol]
    if limit.kind == "symmetric" or value == ():
        return value
    if limit.kind == "affine":
        return linear.exactly(limit, point)
    if limit.kind == "minimiser":
        return minimisers.exactly(limit, point)
    if limit.member is not None:
        members = (at.bind((limit.member,), (fmpq(j + 1),)).value(limit.bound) for j in range(len(value)))
        return each(_fraction, tuple(members))
    bound = at.value(limit.bound)
    if limit.kind == "sphere" and not is_exact(bound) and limit.bound.op == "sqrt":
        return _on_irrational_sphere(value, len(symbol.ranges), _fraction(at.value(limit.bound.args[0])))
    if limit.kind == "sphere":
        return _on_sphere(value, len(symbol.ranges), _fraction(bound), grid)
    if limit.kind == "equal":
        if symbol.shape or is_exact(bound):
            return each(_fraction, bound)
        return substitute(limit.bound, {s: term(point[s]) for s in limit.bound.free})
    if limit.kind == "radius":
        return _shrunk(value, len(symbol.ranges), symbol, bound)
    inward = 1 if limit.kind == "lower" else -1
    if balls.compare("gt" if limit.strict else "ge", inward * (at.value(use(symbol)) - bound)):
        return value
    if is_exact(bound) and not limit.strict and (bound.q == 1 or not symbol.domain.integer):
        return to_fraction(bound)
    middle = float(bound)
    if not math.isfinite(middle):
        raise Undecided
    unit = Fraction(10) ** (math.floor(math.log10(abs(middle))) if middle else 0) / grid
    unit = max(Fraction(math.floor(unit)), Fraction(1)) if symbol.domain.integer else unit
    return inward * (math.floor(inward * Fraction(middle) / unit) + 1) * unit


def _fraction(value: Any) -> Fraction:
    if not is_exact(value):
        raise Undecided
    return to_fraction(value)


def _shrunk(table: Any, depth: int, symbol: Symbol, radius: Any) -> Any:
    if depth:
        return tuple(_shrunk(member, depth - 1, symbol, radius) for member in table)
    length = float(np.linalg.norm(np.atleast_1d(np.array(table, dtype=float)), 2))
    if length <= float(radius) * (1 + 1e-14):
        return table
    factor = Fraction(math.floor(100 * float(radius) / length * (1 + 1e-14)), 100)
    return each(lambda x: x * factor, table)


def _on_sphere(table: Any, depth: int, radius: Fraction, grid: int) -> Any:
    """Stereographic projection takes rational points to rational points."""
    if depth:
        return tuple(_on_sphere(member, depth - 1, radius, grid) for member in table)
    squared = sum(x * x for x in table)
    if squared == radius**2:
        return table
    plane = [
        Fraction(x / (math.sqrt(squared) + abs(table[-1]))).limit_denominator(grid + 1) if x else x for x in table[:-1]
    ]
    size = sum((x * x for x in plane), Fraction(0))
    return tuple(radius * x / (1 + size) for x in (*(2 * x for x in plane), (1 - size) * (-1 if table[-1] < 0 else 1)))


def _on_irrational_sphere(table: Any, depth: int, squared: Fraction) -> Any:
    """A line through one rational point of a sphere meets it again in another. The known one is a cube's corner."""
    if depth:
        return tuple(_on_irrational_sphere(member, depth - 1, squared) for member in table)
    if sum(x * x for x in table) == squared:
        return table
    side = _fraction(balls.power(balls.rational(squared / len(table)), fmpq(1, 2)))
    corner = [side if x < 0 else -side for x in table]
    line = [x - c for x, c in zip(table, corner, strict=True)]
    along = -2 * sum(c * v for c, v in zip(corner, line, strict=True)) / sum(v * v for v in line)
    return tuple(c + along * v for c, v in zip(corner, line, strict=True))


def _simpler_values(value: Any, symbol: Symbol) -> Iterator[Any]:
    if type(value) is tuple:
        yield each(lambda x: Fraction(0), value)
        if len(value) > LONG:  # the kernel is quick on equal tokens
            yield from ((each(lambda _, one=one: Fraction(one), value[0]),) * len(value) for one in (1, -1))
            yield (value[0],) * len(value)
        yield each(lambda x: Fraction((x > 0) - (x < 0)), value)
        for grid in (1, 2, 10):
            yield each(lambda x, grid=grid: Fraction(int(x * grid), grid), value)
    elif type(value) is not Term:
        options = [*map(Fraction, (1, 0, 2, -1, 3, 4, 5, 10, 100)), Fraction(1, 2), Fraction(1, 4), Fraction(1, 10)]
        if 1e-300 < abs(value) < 1e300:
            options += (nearby(float(value) * factor, grid) for grid in GRIDS[:5] for factor in (1, 0.5, 2))
        options = [
            each
            for each in options
            if _cost(each) < _cost(value) and (each.denominator == 1 or not symbol.domain.integer)
        ]
        yield from sorted(dict.fromkeys(options), key=_cost)


def _cost(value: Any) -> float:
    if type(value) is tuple:
        return sum(map(_cost, value)) + (len(value) * math.log(len(set(value))) if len(value) > LONG else 0)
    if type(value) is Term:
        return 100
    return math.log(abs(value.numerator) + value.denominator + 1) + (0.1 if value < 0 else -0.5 if value == 1 else 0)


def simplified(
    point: Point, limits: Sequence[Limit], accepts: Callable[[Point], bool], keep: frozenset[Symbol], tries: int
) -> Point:
    """A point that is easier to read and that `accepts` still takes; if time runs out, the best one so far."""
    with suppress(OutOfTime):
        for symbol in [symbol for symbol in point if symbol not in keep] * 2:
            for value in _simpler_values(point[symbol], symbol):
                trial = settled({**point, symbol: value}, limits, 2)
                if trial is None or sum(map(_cost, trial.values())) >= sum(map(_cost, point.values())):
                    continue
                if (tries := tries - 1) < 0:
                    return point
                if accepts(trial):
                    point = trial
                    break
    return point
