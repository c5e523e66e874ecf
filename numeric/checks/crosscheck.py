"""Holds what the kernel proved against the forward passes, which see only the weights.

A disagreement with a proved claim is a bug in the toolkit, and is raised as one.
"""

import math
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
from flint import arb

from attnproof.symbolic.checking.derivation import derivation_of
from attnproof.symbolic.checking.explain import closest_sides
from attnproof.symbolic.checking.records import ClaimReport, Measurement, ResultReport
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.balls import Undecided, ball, rational
from attnproof.symbolic.kernel.errors import InputError, InternalError
from attnproof.symbolic.kernel.evaluate import Evaluator, Point, each, holds, precision
from attnproof.symbolic.kernel.logic.terms import Symbol, use
from attnproof.symbolic.kernel.networks import concrete
from attnproof.symbolic.kernel.networks.layout import Layout, cell_symbol
from attnproof.symbolic.kernel.networks.measures import SIZES, measures
from attnproof.symbolic.kernel.networks.outline import obligations
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.sampling.examples import wide_kind
from attnproof.symbolic.sampling.explorer import is_rich
from attnproof.symbolic.sampling.hunt import DEPTHS
from attnproof.symbolic.sampling.region import Region
from attnproof.symbolic.syntax.printing import plain_name

from ..building import IRRATIONAL_BITS, exact, realise
from ..forward.arrays import Arrays, BeyondFloats, to_fraction
from ..forward.transformer import Runnable
from ..weights import Layer, Sparse, Weights
from .counterexamples import shallow
from .enclosure import enclosures

DIGITS = 50
PRECISE, FLOAT = 1e-35, 1e-9  # relative tolerances
LARGEST_VALUE = 1e100
FLOAT_RANGE = Fraction(10) ** 60  # a product of five numbers within this factor of 1 is still a float
FLOAT_BITS = 53
FINEST_BITS = IRRATIONAL_BITS - 64  # beyond these, the weights' own rounding shows
MOST_LITERAL_WORK, MOST_REPEATED_WORK = 75_000, 5_000_000  # multiplications
MOST_BALL_WORK, MOST_FLOAT_WORK = 5e5, 2e10  # the same, with the scores
MOST_PRECISE_TOKENS, MOST_FLOAT_TOKENS = 200, 5000
MOST_PRECISE_ENTRIES = 900  # of a matrix whose norm is measured beyond floats
# Sizes, as the first dimension and all the others, and how many points to take at them.
POINTS = (((2, 3), 3), ((3, 2), 2))
THOROUGH_POINTS = (((2, 3), 12), ((1, 1), 12), ((3, 5), 12), ((8, 20), 4))


def data_at(result: Result, point: Point) -> dict[str, Any]:
    """The point's data, as a batch of one."""
    assert result.tokens is not None
    symbols = [data.symbol for data in result.tokens.inputs]
    with precision(IRRATIONAL_BITS):
        values = [point[s] if s.ranges else each(exact, Evaluator(point).value(use(s))) for s in symbols]
    return {plain_name(symbol): np.array([value], object) for symbol, value in zip(symbols, values, strict=True)}


def runnable_at(result: Result, point: Point) -> tuple[Runnable, dict[str, Any]]:
    assert result.construction and result.tokens
    return Runnable(realise(result.construction.network, result.tokens.inputs, result.read_out, point)), data_at(
        result, point
    )


def operator_norm(matrix: Sparse) -> Any:
    rows, columns = (sorted({place[axis] for place in matrix.entries}) for axis in (0, 1))
    table = matrix.dense()[np.ix_(rows, columns)]
    if not table.size:
        return mpmath.mpf(0)
    if table.size > MOST_PRECISE_ENTRIES:
        largest = Fraction(np.abs(table).max())
        return mpmath.mpf(np.linalg.norm((table / largest).astype(float), 2)) * largest.numerator / largest.denominator
    gram = table @ table.T if len(rows) < len(columns) else table.T @ table
    entries = mpmath.matrix([[mpmath.mpf(x.numerator) / x.denominator for x in map(Fraction, line)] for line in gram])
    return mpmath.sqrt(max(mpmath.eigsy(entries, eigvals_only=True)))


def _layer_norm(layer: Layer) -> Any:
    scoring = [operator_norm(matrix) for each in layer.sublayers for matrix in each.scoring]
    return max(scoring, default=0) + sum(operator_norm(matrix) for each in layer.sublayers for matrix in each.summed)


def measured_sizes(weights: Weights) -> dict[str, Any]:
    with mpmath.workdps(DIGITS):
        return {
            "layers": weights.depth,
            "heads": max((len(layer.heads) for layer in weights.layers), default=0),
            "width": max((each.width for each in weights.sublayers()), default=0),
            "dimension": weights.dimension,
            "norm": max(map(_layer_norm, weights.layers), default=mpmath.mpf(0)),
        }


def _blurred(value: Any, radius: Any) -> Any:
    if isinstance(value, arb):
        return value
    centre = rational(to_fraction(value))
    return ball(centre) + arb(0, 1) * rational(to_fraction(radius)) if radius else centre


def _matrices(weights: Weights) -> Iterator[Sparse]:
    return (matrix for each in weights.sublayers() for matrix in (*each.scoring, *each.summed))


def _size_symbols(weights: Weights) -> dict[Symbol, Any]:
    tolerance = PRECISE if all(math.prod(m.shape) <= MOST_PRECISE_ENTRIES for m in _matrices(weights)) else FLOAT
    return {
        SIZES[name].data: _blurred(v, v * tolerance if name == "norm" else 0)
        for name, v in measured_sizes(weights).items()
    }


def _output_symbols(layout: Layout, weights: Weights, H: np.ndarray, tolerance: float) -> dict[Symbol, Any]:
    radius, found = tolerance and Fraction(tolerance) * (1 + _magnitude(H)), {}
    for kind, group in zip(layout.classes, weights.groups, strict=True):
        for slot, rows in zip(layout.slots, weights.slots, strict=True):
            tokens = (tuple(_blurred(H[row, column], radius) for row in rows.rows) for column in group.columns)
            found[cell_symbol(kind, slot, "output")] = tuple(_shaped(token, rows.shape) for token in tokens)
    return found


def _shaped(values: tuple[Any, ...], shape: tuple[int, ...]) -> Any:
    if len(shape) < 2:
        return values if shape else values[0]
    return tuple(values[start : start + shape[1]] for start in range(0, len(values), shape[1]))


def _is_moderate(H: np.ndarray) -> bool:
    """Whether the values are finite, and short enough to be written as rationals."""
    floats = (value for value in H.flat if not isinstance(value, Fraction | int))
    return all(mpmath.isfinite(value) and (not value or abs(mpmath.mag(value)) < 10**6) for value in floats)


def _magnitude(H: np.ndarray) -> Fraction:
    return max((abs(to_fraction(value)) for value in H.flat), default=Fraction(0))


def _largest(H: np.ndarray) -> float:
    return float(min(_magnitude(H), Fraction(10) ** 300))


def _deviation(H: np.ndarray, expected: np.ndarray) -> float:
    """NaN is as far off as can be."""
    if not _is_moderate(expected) or not all(mpmath.mpf(abs(x)) < 1e300 for x in H.flat if not isinstance(x, Fraction)):
        return np.inf
    rounded = np.frompyfunc(lambda x: to_fraction(x) if abs(x) > 1e-300 else 0, 1, 1)
    return _largest(rounded(H) - rounded(expected)) / (1 + _largest(expected))


def _literal_work(weights: Weights) -> int:
    matrices = max(3 * len(layer.heads) + 2 for layer in weights.layers) if weights.layers else 0
    return weights.depth * matrices * weights.dimension**2 * weights.tokens


def _whole_work(weights: Weights) -> int:
    heads = max((len(layer.heads) for layer in weights.layers), default=0)
    return _literal_work(weights) + 2 * weights.depth * heads * weights.dimension * weights.tokens**2


def _fits_floats(weights: Weights) -> bool:
    return weights.tokens <= MOST_FLOAT_TOKENS and _whole_work(weights) <= MOST_FLOAT_WORK


def _kernel_output(result: Result, point: Point) -> np.ndarray | None:
    """The tokens that the kernel proved the network to return."""
    construction = result.construction
    assert construction is not None
    layout = construction.network.layout
    with precision(256):
        try:
            tables = concrete.tables(
                obligations(construction.network, construction.outline)[1], Evaluator(point), "output"
            )
            cells = [
                [np.array(each(exact, tables[cell_symbol(kind, slot, "output")]), object) for slot in layout.slots]
                for kind in layout.classes
            ]
        except Undecided:
            return None
    return np.vstack([np.column_stack([cell.reshape(len(cell), -1) for cell in group]) for group in cells]).T


def _in_floats(model: Runnable, data: dict[str, Any], floats: Arrays, literal: bool) -> np.ndarray:
    try:
        converted = {name: floats.convert(value) for name, value in data.items()}
        return np.array(model.forward(precision="float64", literal=literal, **converted)[0].tolist())
    except (BeyondFloats, OverflowError):
        return np.full((model.weights.dimension, model.weights.tokens), np.inf)


def _paths(model: Runnable, data: dict[str, Any], floats: Arrays) -> Iterator[tuple[str, np.ndarray, float]]:
    """Each forward pass, its output, and its tolerance."""
    if model.weights.tokens <= MOST_PRECISE_TOKENS:
        yield f"fast, mpmath at {DIGITS} digits", model.forward(precision=DIGITS, **data)[0], PRECISE
    for literal in (False, True):
        yield f"{'literal' if literal else 'fast'}, {floats.name}", _in_floats(model, data, floats, literal), FLOAT
    if _literal_work(model.weights) <= MOST_LITERAL_WORK:
        yield f"literal, mpmath at {DIGITS} digits", model.forward(precision=DIGITS, literal=True, **data)[0], PRECISE


def cross_check(report: ResultReport, floats: Arrays, thorough: bool) -> None:
    """Adds the measurements to the report."""
    result = report.result
    if result.construction is None or result.tokens is None:
        return
    for claim in report.claims:
        if claim.verdict == Verdict.REFUTED and claim.witness is not None:
            _replay(result, claim)
    settled = [claim for claim in report.claims if claim.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)]
    deviations: dict[str, list[float]] = {}
    imprecise: set[str] = set()
    for point in sample_points(result, thorough) if settled else ():
        if not all(holds(premise.statement, point) for claim in settled for premise in claim.premises):
            continue
        try:
            model, data = runnable_at(result, point)
        except (Undecided, InputError):  # a weight has no value here, or the network is too large to build
            continue
        sizes = _size_symbols(model.weights)
        _check_sizes(report, point, sizes)
        if not _fits_floats(model.weights):
            break
        about_output = any(result.problem(claim.statement).about_output for claim in settled)
        expected = _kernel_output(result, point) if about_output else None
        proved = expected is not None
        for path, H, tolerance in _paths(model, data, floats):
            expected = H if expected is None else expected
            if not _is_moderate(expected) or _largest(expected) > LARGEST_VALUE:  # the algorithm diverges here
                break
            deviation = _deviation(H, expected)
            deviations.setdefault(path, []).append(min(deviation, 1e300))
            if deviation > tolerance and not _is_rounding(model, data, H, expected if proved else None, tolerance):
                raise InternalError(
                    f"{result.id}: the forward pass ({path}) is off by {deviation:.1e} at {_describe(point)}"
                )
            imprecise |= {path} if deviation > tolerance else set()
            if deviation <= tolerance and path.startswith("fast"):
                values = {**point, **sizes, **_output_symbols(result.tokens.layout, model.weights, H, tolerance)}
                for claim in (claim for claim in settled if not _holds_as_measured(claim, values, path)):
                    about_rounding = not proved and result.problem(claim.statement).about_output
                    if not about_rounding or not _balls_explain(model, data, H, _bits(tolerance), tolerance):
                        raise InternalError(
                            f"{result.id}: the proved claim '{claim.name}' fails ({path}) at {_describe(values)}"
                        )
                    imprecise.add(path)
        large = _literal_work(model.weights) > MOST_REPEATED_WORK or model.weights.tokens > MOST_PRECISE_TOKENS
        if large and not thorough:  # the author has fixed large sizes
            break
    report.measurements = tuple(
        Measurement(path, len(found), max(found), path in imprecise) for path, found in deviations.items()
    )


def sample_points(result: Result, thorough: bool) -> Iterator[Point]:
    assert result.construction is not None
    explorer = derivation_of(result).points
    own = [point for point in result.points if is_rich(point) and point is derivation_of(result).example]
    if own and not result.instances and not thorough:  # the search seldom meets hypotheses that need the author's help
        yield from own
        return
    network, drawn = result.construction.network, False
    for kind in (Region, wide_kind(explorer)):  # the second is for hypotheses that plain draws miss
        for pattern, wanted in () if drawn else THOROUGH_POINTS if thorough else POINTS:
            found = (explorer.points(pattern, wanted, shallow(network, n), tight=True, kind=kind) for n in DEPTHS[:2])
            points: list[Point] = next(filter(None, found), [])
            drawn = drawn or bool(points)
            yield from points


def _bits(tolerance: float) -> int:
    return int(mpmath.libmp.dps_to_prec(DIGITS)) if tolerance == PRECISE else FLOAT_BITS


def _is_rounding(
    model: Runnable, data: dict[str, Any], H: np.ndarray, proved: np.ndarray | None, tolerance: float
) -> bool:
    """Whether these weights lose as much on this input, whatever runs them at this precision."""
    digits, finer = DIGITS if tolerance == PRECISE else 15, model.forward(precision=4 * DIGITS, **data)[0]
    if proved is not None and (off := _deviation(finer, proved)) > PRECISE:
        return _balls_explain(model, data, proved, 4 * _bits(PRECISE), off)
    deviation = _deviation(H, finer)
    if deviation <= max(
        tolerance, 1e3 * _deviation(model.forward(precision=digits - 1, literal=True, **data)[0], finer)
    ):
        return True
    return _balls_explain(model, data, finer, _bits(tolerance), deviation)


def _balls_explain(model: Runnable, data: dict[str, Any], near: np.ndarray, bits: int, deviation: float) -> bool:
    """Whether rounding to these bits can move an output that is `near` this by so much, or floats leave their range."""
    numbers = [value for matrix in _matrices(model.weights) for value in matrix.entries.values()]
    low, high = rational(1 / FLOAT_RANGE), rational(FLOAT_RANGE)
    if bits == FLOAT_BITS and not all(low < abs(rational(to_fraction(value))) < high for value in numbers):
        return True
    with precision(bits):
        for H in enclosures(model, data):
            if bits == FLOAT_BITS and any(abs(x) > high or 0 < abs(x) < low for x in H.flat):
                return True
        return not all(1e3 * arb(x).rad() < deviation * (1 + _largest(near)) for x in H.flat)


def _check_sizes(report: ResultReport, point: Point, measured: dict[Symbol, Any]) -> None:
    result = report.result
    assert result.construction is not None
    for name, (value, is_exact) in (*measures(result.construction.network).items(), *report.sizes.items()):
        if (
            holds(
                (SIZES[name] <= value) & (SIZES[name] >= value) if is_exact else SIZES[name] <= value,
                {**point, **measured},
            )
            is False
        ):
            raise InternalError(f"{result.id}: the derived {name} is not that of the weights at {_describe(point)}")


def _holds_as_measured(claim: ClaimReport, values: Point, path: str) -> bool:
    """It also notes how close the claim comes to its bound."""
    with precision(256):
        at = Evaluator(values)
        if at.truth(claim.statement) is False:
            return False
        if claim.claimed is not None and "mpmath" in path and (sides := closest_sides(claim.statement, at)) is not None:
            claim.closest = max(claim.closest or 0, sides[0] / sides[1])
            claim.measured += ((max(sides[0], 0), sides[1]),)
    return True


def _replay(result: Result, claim: ClaimReport) -> None:
    """A witness against a network must also fail on the dense definition, if that is small enough to run."""
    assert claim.witness is not None and result.tokens is not None
    problem, point, layout = result.problem(claim.statement), claim.witness.point, result.tokens.layout
    if not problem.about_output and not problem.about_sizes:
        return
    try:
        model, data = runnable_at(result, point)
    except (Undecided, InputError):
        return
    weights = model.weights
    values = {**point, **(_size_symbols(weights) if problem.about_sizes else {})}

    def truth(H: np.ndarray, tolerance: float = 0) -> bool | None:
        return holds(claim.statement, values | _output_symbols(layout, weights, H, tolerance))

    def in_balls() -> bool | None:
        with precision(FINEST_BITS):
            return truth(deque(enclosures(model, data), maxlen=1)[0])

    found, how = None, "the literal forward pass, "
    if not problem.about_output:
        found, how = holds(claim.statement, values), "measuring the dense matrices"
    elif _whole_work(weights) > MOST_BALL_WORK:  # floats may confirm a witness, but cannot deny one
        if _fits_floats(weights):
            H, how = _in_floats(model, data, Arrays(), literal=True), how + "in float64"
            found = False if _is_moderate(H) and truth(H, FLOAT) is False else None
    elif weights.depth <= 4 and all(each.activation.is_homogeneous for each in weights.sublayers()):
        found, how = truth(model.forward(precision="exact", literal=True, **data)[0]), how + "in rationals"
        found = in_balls() if found else found  # irrational weights were rounded
    else:
        found, how = in_balls(), how + "in ball arithmetic"
    if found:
        raise InternalError(f"{result.id}: the witness against '{claim.name}' does not replay at {_describe(point)}")
    if found is False:
        claim.witness.replayed = how


def _describe(point: Point) -> str:
    return ", ".join(f"{plain_name(symbol)} = {value}" for symbol, value in point.items() if not symbol.role)
