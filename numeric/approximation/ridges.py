"""A smooth function of two or three variables as a sum of polynomials in one direction each, with a certified error.

The polynomials are fitted in floating point. Their sum has degree at most n in each variable, so it differs from the
function by at most what it does on a Chebyshev grid, times the grid's Lebesgue constant, plus the function's own
interpolation error. Ball arithmetic bounds both.
"""

import itertools
import math
import operator
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import acb, arb, arb_poly, fmpq_poly
from numpy.polynomial.chebyshev import cheb2poly, chebvander

from attnproof.symbolic.kernel.balls import ball, rational
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.evaluate import Evaluator
from attnproof.symbolic.kernel.logic.terms import Symbol, Term
from attnproof.symbolic.syntax.functions import ELEMENTARY

Direction = tuple[Fraction, ...]  # of l1 norm 1
DEGREES = {2: (2, 3, 4, 6, 8, 11, 14, 18, 24, 32, 40), 3: (2, 3, 4, 6, 8, 10, 12, 14, 16)}
CELLS = {2: 16, 3: 6}  # along each axis, for the bounds off the real line
ELLIPSES = (1.25, 1.5, 2, 2.5, 3.5, 5, 10, 100)


def ridges(function: Term, variables: Sequence[Symbol], radius: Fraction, error: Fraction) -> dict[Direction, Any]:
    """Polynomials p, so that the sum of p(<direction, z> / radius) is within `error` of the function on the cube."""
    degrees = DEGREES[len(variables)]
    bounds = [
        [(rho, _largest_near(function, variables, z, radius, rho)) for rho in map(arb, ELLIPSES)] for z in variables
    ]
    for degree in degrees:
        lebesgue = 1 + 2 * arb(degree + 1).log() / arb.pi()
        tails = (min((4 * most / rho**degree / (rho - 1) for rho, most in each), key=_size) for each in bounds)
        remainder = sum(lebesgue**axis * tail for axis, tail in enumerate(tails))
        if not 4 * remainder <= rational(error):
            continue
        allowed = (rational(error) - remainder) / lebesgue ** len(variables)
        nodes = [arb.cos_pi_fmpq(rational(Fraction(2 * k + 1, 2 * degree + 2))) for k in range(degree + 1)]
        grid = list(itertools.product(nodes, repeat=len(variables)))
        points = ({z: rational(radius) * x for z, x in zip(variables, point, strict=True)} for point in grid)
        values = [ball(Evaluator(point).value(function)) for point in points]
        found = _fitted(np.array(grid, float), np.array(values, float), degree, float(allowed))
        in_balls = [(list(map(rational, direction)), arb_poly(polynomial)) for direction, polynomial in found.items()]
        if found and all(
            abs(value - sum(p(sum(map(operator.mul, a, point))) for a, p in in_balls)) <= allowed
            for point, value in zip(grid, values, strict=True)
        ):
            return found
    raise InputError(
        f"{function!r} is undefined, or varies too fast, for this radius and error: a polynomial of degree "
        f"{degrees[-1]} cannot be shown to follow it"
    )


def _size(value: arb) -> float:
    return float(value) if value.is_finite() else math.inf


def _directions(dimension: int, count: int) -> list[Direction]:
    """The plainest whole directions, each line once."""
    whole = itertools.product(range(-8, 9), repeat=dimension)
    lines = sorted((v for v in whole if math.gcd(*v) == 1 and v > (0,) * dimension), key=lambda v: np.dot(v, v))
    return [tuple(Fraction(x, sum(map(abs, v))) for x in v) for v in lines[:count]]


def _fitted(grid: np.ndarray, values: np.ndarray, most: int, error: float) -> dict[Direction, Any]:
    """Least squares in Chebyshev polynomials. Degree and curvature cost hidden units, so both are kept low."""
    dimension = grid.shape[1]
    for degree in (each for each in DEGREES[dimension] if each <= most):
        directions = _directions(dimension, math.comb(degree + dimension - 1, degree))
        scales = 1 / np.maximum(np.arange(degree + 1), 1) ** 2
        design = np.hstack([chebvander(grid @ np.array(a, float), degree) * scales for a in directions])
        gram, target = design.T @ design / len(grid), design.T @ values / len(grid)
        fits = (np.linalg.solve(gram + (error / slack) ** 2 * np.eye(len(gram)), target) for slack in (1, 4, 16, 64))
        if (close := next((w for w in fits if np.abs(design @ w - values).max() < 0.98 * error), None)) is not None:
            unit = Fraction(2) ** math.floor(math.log2(error / 1e6))
            basis = [fmpq_poly(_chebyshev(k)) for k in range(degree + 1)]
            return {
                direction: sum(rational(round(w / unit) * unit) * T for w, T in zip(row, basis, strict=True))
                for direction, row in zip(directions, close.reshape(len(directions), -1) * scales, strict=True)
            }
    return {}


def _chebyshev(degree: int) -> list[int]:
    return [int(c) for c in cheb2poly(np.array([0] * degree + [1], object))]


def _largest_near(function: Term, variables: Sequence[Symbol], moving: Symbol, radius: Fraction, rho: arb) -> arb:
    """A bound on the function where one variable fills the Bernstein ellipse; infinite unless it is analytic there."""
    count, reach = CELLS[len(variables)], ball(rational(radius))
    pieces = [arb(arb(2 * k + 1 - count) / count, arb(1) / count) for k in range(count)]
    wide, tall = (rho + 1 / rho) / 2, (rho - 1 / rho) / 2
    upper_half = [acb(wide * x, tall * (y + 1) / 2) for x in pieces for y in pieces]  # the function is real
    largest = arb(0)
    for box in itertools.product(*(upper_half if z == moving else list(map(acb, pieces)) for z in variables)):
        value = _analytic(function, {z: reach * x for z, x in zip(variables, box, strict=True)})
        if not value.is_finite():
            return arb("inf")
        largest = largest.max(abs(value).upper())
    return largest


def _analytic(node: Term, point: Mapping[Symbol, acb]) -> Any:
    if not node.free:
        return acb(ball(Evaluator({}).value(node)))
    if node.is_variable:
        return point[node.data]
    args = [_analytic(arg, point) for arg in node.args]
    match node.op:
        case "add" | "mul" | "div":
            return reduce({"add": operator.add, "mul": operator.mul, "div": operator.truediv}[node.op], args)
        case "neg":
            return -args[0]
        case "pow" if node.args[1].op == "num" and node.args[1].integer:
            return args[0] ** int(node.args[1].data)
        case "pow":
            return (args[0].log(analytic=True) * args[1]).exp()
        case "sqrt" | "log":
            return getattr(args[0], node.op)(analytic=True)
        case op if op in ELEMENTARY:
            return getattr(args[0], node.op)()
    raise InputError(f"{node!r} must be smooth; write a piecewise linear function with relu directly")
