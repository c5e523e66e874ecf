"""Sums of ReLUs that approximate a given smooth function, with an error that ball arithmetic certifies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb

from .kernel import polynomials as P
from .kernel.balls import Undecided, ball, rational
from .kernel.calculus import derivative
from .kernel.errors import InputError, RuleError
from .kernel.evaluate import Evaluator, precision
from .kernel.substitution import expand
from .kernel.terms import Operand, Term, add, term, variable
from .language import parameter_names

MOST_UNITS = 100_000
ROUNDING = Fraction(1, 16)  # the share of the error that goes to keeping the weights short


class Unit(NamedTuple):
    """coefficient * relu(<slopes, z> + offset), where the slopes and the offset have l1 norm 1."""

    coefficient: Fraction
    slopes: tuple[Fraction, ...]
    offset: Fraction


@dataclass(frozen=True)
class SumOfRelus:
    """It is within `error` of the function wherever every variable is in [-radius, radius]."""

    units: tuple[Unit, ...]
    radius: Fraction
    error: Fraction

    @property
    def parameters(self) -> dict[str, Any]:
        """For `build`, under the catalogue's names: M units c relu(a s + b t + e), with sum |c| = C."""
        coefficients, slopes, offsets = zip(*self.units, strict=True)
        named = dict(zip("ab", map(list, zip(*slopes, strict=True)), strict=False))
        return {
            "M": len(self.units),
            "c": list(coefficients),
            **named,
            "e": list(offsets),
            "C": sum(map(abs, coefficients)),
        }


def sum_of_relus(function: Callable[..., Operand], radius: Operand, error: Operand) -> SumOfRelus:
    """For a smooth function of one variable, or a sum of such functions, such as `lambda s, t: 1/(1 + exp(-s)) - t`."""
    variables = [variable(name, role="argument") for name in parameter_names(function)]
    whole, limits = expand(term(function(*variables))), (term(radius), term(error))
    if not all(limit.op == "num" and limit.data > 0 for limit in limits):
        raise InputError("the radius and the error must be positive numbers")
    summands = whole.args if whole.op == "add" else (whole,)
    if (
        whole.shape
        or not variables
        or any(len(s.free) > 1 or not s.free <= {z.data for z in variables} for s in summands)
    ):
        raise InputError(f"{whole!r} is not a sum of functions of one variable each, with no other symbol")
    reach, allowed = (limit.data for limit in limits)
    units, constant = [], Fraction(0)
    for place, z in enumerate(variables):
        own = add(*(part for part in summands if z.data in part.free or not (part.free or place)))
        knots = _interpolated(own, z, reach, allowed / len(variables))
        slopes = [(high - low) / (right - left) for (left, low), (right, high) in pairwise(knots)]
        constant += knots[0][1]
        for (knot, _), (before, after) in zip(knots, pairwise([Fraction(0), *slopes]), strict=False):
            scale = 1 + abs(knot)
            direction = tuple(Fraction(axis == place) / scale for axis in range(len(variables)))
            units += [Unit((after - before) * scale, direction, -knot / scale)] if after != before else []
    return SumOfRelus((Unit(constant, (Fraction(0),) * len(variables), Fraction(1)), *units), reach, allowed)


def _interpolated(function: Term, z: Term, radius: Fraction, error: Fraction) -> list[tuple[Fraction, Fraction]]:
    """Knots and values. A chord over a cell of width h is within h^2/8 times the largest second derivative."""
    try:
        curvature = derivative(derivative(function, z), z)
    except RuleError:
        raise InputError(f"{function!r} must be smooth; write a piecewise linear function with relu directly") from None

    def value(node: Term, at: Any) -> arb:
        found: arb = ball(Evaluator({z.data: at}).value(node))
        return found

    def is_flat(left: Fraction, right: Fraction, within: Fraction | None) -> bool:
        cell = ball(rational(left)).union(ball(rational(right)))
        try:
            bend = abs(value(curvature, cell)) * rational((right - left) ** 2 / 8)
            defined = value(function, cell).is_finite() and bend.is_finite()
            return bool(defined and (within is None or bend <= rational(within)))
        except Undecided:
            return False

    def ends(within: Fraction | None) -> Iterator[Fraction]:
        left, pending, count = -radius, [radius], 0
        yield left
        while pending:
            if is_flat(left, pending[-1], within):
                left, count = pending.pop(), count + 1
                yield left
            else:
                pending.append((left + pending[-1]) / 2)
            if len(pending) > 60 or count > MOST_UNITS:
                raise InputError(f"{function!r} is undefined near {float(left):g}, or needs over {MOST_UNITS:,} units")

    def rounded(knot: Fraction) -> Fraction:
        exact, unit = value(function, rational(knot)), error * ROUNDING
        near = round(P.to_fraction(exact.mid().fmpq()) / unit) * unit
        if not abs(exact - rational(near)) <= rational(unit):
            raise InputError(f"{function!r} cannot be evaluated closely enough at {knot}")
        return near

    with precision(256):
        list(ends(None))  # a pole is found at once, before any cell is spent on the approach to it
        return [(knot, rounded(knot)) for knot in ends(error * (1 - ROUNDING))]
