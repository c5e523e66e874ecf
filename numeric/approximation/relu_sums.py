"""Sums of ReLUs that approximate a given smooth function, with an error that ball arithmetic certifies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpq_poly

from attnproof.symbolic.kernel.balls import Undecided, ball, rational
from attnproof.symbolic.kernel.errors import InputError, RuleError
from attnproof.symbolic.kernel.evaluate import Evaluator, precision
from attnproof.symbolic.kernel.logic import polynomials as P
from attnproof.symbolic.kernel.logic.calculus import derivative
from attnproof.symbolic.kernel.logic.substitution import expand
from attnproof.symbolic.kernel.logic.terms import Operand, Symbol, Term, add, term, use, variable
from attnproof.symbolic.syntax.language import parameter_names

from .ridges import Direction, ridges

MOST_UNITS = 100_000
ROUNDING = Fraction(1, 16)  # the share of the error that goes to keeping the weights short
FITTING = Fraction(1, 4)  # and to the polynomials, where the variables do not separate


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


class Curve(NamedTuple):
    """A function of one variable: its value at a point, and a bound on its second derivative between two."""

    name: str
    value: Callable[[Any], arb]
    curvature: Callable[[Any, Any], arb]


def sum_of_relus(function: Callable[..., Operand], radius: Operand, error: Operand) -> SumOfRelus:
    """For a smooth function of one to three variables, such as `lambda s, t: 1/(1 + exp(-s)) - t`."""
    variables = [variable(name, role="argument") for name in parameter_names(function)]
    whole, limits = expand(term(function(*variables))), (term(radius), term(error))
    if not all(limit.op == "num" and limit.data > 0 for limit in limits):
        raise InputError("the radius and the error must be positive numbers")
    symbols = [z.data for z in variables]
    if whole.shape or not 1 <= len(variables) <= 3 or not whole.free <= set(symbols):
        raise InputError(f"{whole!r} must be a scalar function of one to three variables, with no other symbol")
    reach, allowed = (limit.data for limit in limits)
    with precision(256):
        parts = list(_in_one_variable(whole, symbols, reach, allowed))
    units, constant = [], Fraction(0)
    for direction, own, share in parts:
        knots = _interpolated(own, reach, share)
        slopes = [(high - low) / (right - left) for (left, low), (right, high) in pairwise(knots)]
        constant += knots[0][1]
        for (knot, _), (before, after) in zip(knots, pairwise([Fraction(0), *slopes]), strict=False):
            scale = 1 + abs(knot)
            unit = Unit((after - before) * scale, tuple(a / scale for a in direction), -knot / scale)
            units += [unit] if after != before else []
        if len(units) > MOST_UNITS:
            raise InputError(f"{whole!r} needs over {MOST_UNITS:,} units for this error")
    return SumOfRelus((Unit(constant, (Fraction(0),) * len(variables), Fraction(1)), *units), reach, allowed)


def _in_one_variable(
    whole: Term, symbols: list[Symbol], radius: Fraction, error: Fraction
) -> Iterator[tuple[Direction, Curve, Fraction]]:
    """Functions along one direction each, with the error left for each to be interpolated within."""
    summands = whole.args if whole.op == "add" else (whole,)
    if all(len(part.free) <= 1 for part in summands):
        for place, z in enumerate(symbols):
            own = add(*(part for part in summands if z in part.free or not (part.free or place)))
            yield tuple(Fraction(z == other) for other in symbols), _of_term(own, use(z)), error / len(symbols)
        return
    found = ridges(whole, symbols, radius, error * FITTING)
    # Units grow like the root of curvature over error, so the errors are best shared by the curvature's cube root.
    samples = [rational(Fraction(k, 8)) for k in range(-8, 9)]
    bends = [sum(abs(float(p.derivative().derivative()(x))) for x in samples) for p in found.values()]
    shares = [1 + round(1000 * (bend / (max(bends) or 1)) ** (1 / 3)) for bend in bends]
    for (direction, polynomial), share in zip(found.items(), shares, strict=True):
        scaled = polynomial(fmpq_poly([0, rational(1 / radius)]))
        yield direction, _of_polynomial(repr(whole), scaled), error * (1 - FITTING) * share / sum(shares)


def _of_term(function: Term, z: Term) -> Curve:
    try:
        second = derivative(derivative(function, z), z)
    except RuleError:
        raise InputError(f"{function!r} must be smooth; write a piecewise linear function with relu directly") from None

    def value(at: Any, node: Term = function) -> arb:
        found: arb = ball(Evaluator({z.data: at}).value(node))
        return found

    def curvature(left: Any, right: Any) -> arb:
        cell = ball(left).union(ball(right))
        return abs(value(cell, second)) if value(cell).is_finite() else arb("nan")

    return Curve(repr(function), value, curvature)


def _of_polynomial(name: str, polynomial: Any) -> Curve:
    second = polynomial.derivative().derivative()

    def curvature(left: Any, right: Any) -> arb:
        centred = second(fmpq_poly([(left + right) / 2, (right - left) / 2]))
        return arb(sum(map(abs, centred.coeffs())))

    return Curve(name, arb_poly(polynomial), curvature)


def _interpolated(curve: Curve, radius: Fraction, error: Fraction) -> list[tuple[Fraction, Fraction]]:
    """Knots and values. A chord over a cell of width h is within h^2/8 times the largest second derivative."""

    def is_flat(left: Fraction, right: Fraction, within: Fraction | None) -> bool:
        try:
            bend = curve.curvature(rational(left), rational(right)) * rational((right - left) ** 2 / 8)
            return bool(bend.is_finite() and (within is None or bend <= rational(within)))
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
            if (pending and pending[-1] - left < radius / 2**60) or count > MOST_UNITS:
                raise InputError(f"{curve.name} is undefined near {float(left):g}, or needs over {MOST_UNITS:,} units")

    def rounded(knot: Fraction) -> Fraction:
        exact, unit = curve.value(rational(knot)), error * ROUNDING
        near = round(P.to_fraction(exact.mid().fmpq()) / unit) * unit
        if not abs(exact - rational(near)) <= rational(unit):
            raise InputError(f"{curve.name} cannot be evaluated closely enough at {knot}")
        return near

    with precision(256):
        list(ends(None))  # a pole is found at once, before any cell is spent on the approach to it
        return [(knot, rounded(knot)) for knot in ends(error * (1 - ROUNDING))]
