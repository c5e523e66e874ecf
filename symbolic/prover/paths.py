"""Paths to infinity along which small/large diverges: found in ball arithmetic, then proved for all large t."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from ..kernel import rules
from ..kernel.balls import Undecided
from ..kernel.clock import charge
from ..kernel.errors import InputError, RuleError
from ..kernel.evaluate import Evaluator, Point, precision
from ..kernel.logic.substitution import substitute
from ..kernel.logic.terms import ONE, Symbol, Term, conjunction, number, term
from ..kernel.order import GROWTHS, OrderProblem, Path, t
from ..kernel.rules import Proof
from ..sampling.exact import nearby
from ..sampling.floats import Cloud
from ..sampling.limits import Limit, limits
from ..sampling.region import count
from ..syntax.functions import ceil, exp, floor
from .knowledge import Setting
from .strategies import Effort, search

Values = Mapping[Symbol, Term]
PROBES = (10**3, 10**6, 10**9)


def _motions(symbol: Symbol, bounds: Sequence[Limit]) -> list[Term]:
    """Ways for one variable to leave every compact set, the plainest first."""
    found = [t, 2**t] if symbol.domain.integer else [t, 1 / t, exp(t), exp(-t)]
    if not symbol.domain.sign:
        found += [-t]
    if not symbol.domain.integer:
        own = (limit for limit in bounds if limit.symbol == symbol and limit.kind in ("lower", "upper"))
        for limit in own:
            found.append(limit.bound * (t + 1) / t if limit.kind == "lower" else limit.bound * t / (t + 1))
            found += [limit.bound * t] if limit.kind == "lower" else [limit.bound / t]
        found += [1 + 1 / t, t / (t + 1)]
    return [*found, t**2, 2 ** (t**2) if symbol.domain.integer else exp(t**2)]


def _at(values: Values, probe: int) -> Evaluator:
    return Evaluator({t.data: fmpq(probe), **values})


def _completed(values: Values, bounds: Sequence[Limit], constants: frozenset[Symbol]) -> Values:
    """Each variable that would leave the region far along the path follows its boundary."""
    found = dict(values)
    for _ in range(3):  # a motion may be written in terms of other variables
        found = {symbol: substitute(value, found) for symbol, value in found.items()}
    for limit in (*bounds, *bounds):
        if limit.kind not in ("lower", "upper", "equal") or limit.symbol in constants:
            continue
        bound, value = substitute(limit.bound, found), found[limit.symbol]
        small, large = (bound, value) if limit.kind == "lower" else (value, bound)
        if limit.kind == "equal":
            found[limit.symbol] = bound
        elif small is not large and not _at(found, PROBES[1]).truth(small < large if limit.strict else small <= large):
            upward = limit.kind == "lower"
            if limit.symbol.domain.integer and not bound.integer:
                bound = ceil(bound) if upward else floor(bound)
            if limit.strict:
                bound = (
                    bound + (1 if upward else -1) if limit.symbol.domain.integer else bound * 2 if upward else bound / 2
                )
            found[limit.symbol] = bound
    return found


def _log_ratio(problem: OrderProblem, at: Evaluator) -> arb | None:
    """Infinite where the larger side is not positive; None where the smaller is not."""
    small, large = at.value(problem.small), at.value(problem.large * problem.hidden(GROWTHS["loglog"]))
    return None if not small > 0 else arb("inf") if large <= 0 else (arb(small) / large).log()


def _log_ratios(problem: OrderProblem, values: Values) -> list[float] | None:
    """At the probes. None if the path is plainly of no use."""
    found: list[float] = []
    for probe in PROBES:
        at = _at(values, probe)
        if (ratio := _log_ratio(problem, at)) is None or ratio.is_nan():
            return None
        found.append(float(ratio))
    if not (found[2] > found[1] + 0.05 or found[2] == math.inf):
        return None
    if at.truth(conjunction(problem.hypotheses)) is False or not at.is_valid():
        return None
    with suppress(Undecided):  # a power of a logarithm can lead for a long time, and still lose
        for digits in (100, 100_000):
            far = _log_ratio(problem, Evaluator({t.data: arb(10) ** digits, **values}))
            if far is not None and far < found[2]:
                return None
    return found


def _bases(example: Point, worst: Cloud | None, problem: OrderProblem) -> Iterator[Values]:
    yield {symbol: term(value) for symbol, value in example.items()}
    for row in range(min(count(worst), 2) if worst else 0):
        assert worst is not None
        tame = {
            s: float(v[row])
            for s, v in worst.items()
            if s in problem.constants or 1e-2 < abs(v[row]) < 1e2 or v[row] == 0
        }
        rounded = {s: number(round(v) if s.domain.integer else nearby(v, 4)) for s, v in tame.items()}
        yield {symbol: rounded.get(symbol, term(value)) for symbol, value in example.items()}


def _directions(worst: Cloud | None, free: Sequence[Symbol]) -> Iterator[dict[Symbol, Term]]:
    """Powers of t that lead towards the points where the ratio was largest."""
    for row in range(0, min(count(worst), 9) if worst else 0, 4):
        assert worst is not None
        with np.errstate(all="ignore"):
            logs = np.nan_to_num(np.log(np.abs([worst[symbol][row] for symbol in free])), neginf=0)
        for top in (1, 2, 3, 6) if np.abs(logs).max(initial=0) > 4 else ():
            powers = np.round(top * logs / np.abs(logs).max()).astype(int).tolist()
            yield {
                s: (t if e == 1 else t**e if e > 0 else 1 / (t if e == -1 else t**-e))
                * (-1 if worst[s][row] < 0 else 1)
                for s, e in zip(free, powers, strict=True)
                if e > 0 or (e and not s.domain.integer)
            }


def divergent(
    problem: OrderProblem, example: Point, worst: Cloud | None, widest: int
) -> Iterator[tuple[Values, list[float]]]:
    """Paths that look divergent, on which up to `widest` variables move of their own accord."""
    bounds = limits(problem.hypotheses, frozenset())
    free = [symbol for symbol in example if symbol not in problem.constants]
    seen: set[tuple[Term, ...]] = set()
    for width in range(widest + 1):
        for base in _bases(example, worst, problem):
            ways = {symbol: _motions(symbol, bounds)[: 12 if width < 2 else 3] for symbol in free}
            choices = (
                dict(zip(moving, motions, strict=True))
                for moving in itertools.combinations(free, width)
                for motions in itertools.product(*(ways[symbol] for symbol in moving))
            )
            for choice in itertools.chain(_directions(worst, free) if width == 2 else (), choices):
                charge(200)
                try:
                    with precision(256):
                        values = _completed({**base, **choice}, bounds, problem.constants)
                        key = tuple(values.values())
                        ratios = (
                            None if key in seen or any(v.free - {t.data} for v in key) else _log_ratios(problem, values)
                        )
                except (Undecided, RuleError, InputError, OverflowError):
                    continue
                seen.add(key)
                if ratios is not None:
                    yield values, ratios


def _rate(problem: OrderProblem, values: Values, ratios: Sequence[float]) -> Path | None:
    """The fastest growth that the ratio keeps ahead of, and a start from which the path looks right."""
    for name, growth in GROWTHS.items():
        with precision(256):
            lead = [
                ratio - float(arb(_at({}, probe).value(growth)).log())
                for ratio, probe in zip(ratios, PROBES, strict=True)
            ]
            if lead[2] < lead[1] - 0.01 or lead[2] < -200:
                continue
            scale = Fraction(1, 10 ** max(0, math.ceil(-min(*lead[1:], 50) / math.log(10) + 0.5)))
            for start in (10, 10**2, 10**3, 10**6):
                path = Path(values, start, name, scale)
                claim = problem.divergence(path)
                if claim is not None and all(
                    _at({}, start * step).truth(claim) is not False for step in (1, 2, 10, 1000)
                ):
                    return path
    return None


def certify(
    problem: OrderProblem, values: Values, ratios: Sequence[float], effort: Effort
) -> tuple[Path, Proof] | None:
    """Where the ratio grows like a logarithm, the same path run at the speed 2**t is often easier."""
    paths = [_rate(problem, values, ratios)]
    if paths[0] is None or paths[0].growth not in ("t", "sqrt"):
        faster = {symbol: substitute(value, {t.data: 2**t}) for symbol, value in values.items()}
        with precision(256), suppress(Undecided, OverflowError):
            quicker = _log_ratios(problem, faster)
            paths.insert(0, None if quicker is None else _rate(problem, faster, quicker))
    for path in filter(None, paths):
        claim = problem.divergence(path)
        if claim is not None and (proof := search(Setting([rules.assume(path.condition)], [t.data]), claim, [effort])):
            return path, proof
    return None


def far_points(values: Values) -> Iterator[Point]:
    """Points on a path, for inequalities that fail only beyond the range of floats."""
    for probe in (10**2, 10**3, 10**4, 10**6, 10**9):
        yield {symbol: substitute(value, {t.data: ONE * probe}) for symbol, value in values.items()}
