"""Points that meet a set of hypotheses, in floating point: drawn, repaired, and moved downhill."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ..kernel.clock import charge
from ..kernel.logic.operators import Sign
from ..kernel.logic.terms import Lambda, Symbol, Term, subterms, term
from . import linear, minimisers
from .floats import TINY, Array, Cloud, Floats, by_rows, to_float
from .limits import Limit, conjuncts, limits

Objective: TypeAlias = Callable[[Cloud], Array]
TOLERANCE = 1e-12
_SIMPLE = np.array([1, 1, 1, 1, 2, 2, 0.5, 0.5, 3, 4, 0.25, 10, 0.1, 0, 0])


def take(cloud: Cloud, rows: Array | slice) -> Cloud:
    return {symbol: values[rows] for symbol, values in cloud.items()}


def join(clouds: Sequence[Cloud]) -> Cloud:
    return {symbol: np.concatenate([cloud[symbol] for cloud in clouds]) for symbol in clouds[0]}


def count(cloud: Cloud) -> int:
    return len(next(iter(cloud.values()))) if cloud else 1


def by_row(values: Array, like: Array) -> Array:
    return values.reshape(values.shape + (1,) * (like.ndim - values.ndim))


def choose(condition: Array, chosen: Cloud, other: Cloud) -> Cloud:
    return {s: np.where(by_row(condition, values), values, other[s]) for s, values in chosen.items()}


def array_shape(symbol: Symbol, at: Floats) -> list[int]:
    return [max(int(np.max(at.value(size))), 0) for size in (*symbol.ranges, *symbol.shape) if size is not None]


def is_met(hypothesis: Term, margin: Array) -> Array:
    """Rounding is forgiven, but not a tie in a strict relation."""
    return np.asarray((margin >= (0 if hypothesis.op in ("lt", "gt", "ne") else -TOLERANCE)) & (margin != -TINY))


def _violation(hypotheses: Sequence[Term], cloud: Cloud) -> Array:
    at, margins = Floats(cloud), np.empty((len(hypotheses), count(cloud)))
    for place, hypothesis in enumerate(hypotheses):
        margins[place] = at.margin(hypothesis)
    least = np.array([0 if hypothesis.op in ("lt", "gt", "ne") else -TOLERANCE for hypothesis in hypotheses])
    missed = np.where((margins >= least[:, None]) & (margins != -TINY), 0, np.fmin(1e-3 - margins, 2))
    numbers = np.concatenate([np.zeros((count(cloud), 0)), *map(by_rows, cloud.values())], axis=1)
    return np.asarray(missed.sum(0) + ~np.isfinite(numbers).all(1))


class Region:
    """`sizes` fixes the dimensions and counts, so that all points have arrays of one shape."""

    def __init__(
        self,
        hypotheses: Sequence[Term],
        symbols: Sequence[Symbol],
        sizes: Mapping[Symbol, int] | None = None,
        seed: int = 0,
        spreads: Sequence[float] = (0.5, 1.5, 4, 12, 60, 250),
    ) -> None:
        self.hypotheses = conjuncts(hypotheses)
        self.sizes = dict(sizes or {})
        self.symbols = [symbol for symbol in symbols if symbol not in self.sizes]
        self.limits = limits(self.hypotheses, frozenset(self.sizes))
        self.rng = np.random.default_rng(seed)
        self._spreads = np.array(spreads)
        self._scalars = [symbol for symbol in self.symbols if not symbol.shape and not symbol.ranges]
        numbers = {abs(to_float(node.data)) for node in subterms(*self.hypotheses) if node.op == "num"}
        self._simple = np.append(_SIMPLE, sorted(numbers)[:8])

    def violation(self, cloud: Cloud) -> Array:
        """0 exactly where every hypothesis holds, up to rounding."""
        return _violation(self.hypotheses, cloud)

    def sample(self, wanted: int, repairs: int = 25, enough: float = 0.5) -> Cloud:
        """Up to `wanted` admissible points; there may be none. Repairs stop once the share `enough` is admissible."""
        return self._repaired(self.settle(self._draw(wanted)), repairs, enough)

    def _repaired(self, cloud: Cloud, repairs: int, enough: float) -> Cloud:
        cost = self.violation(cloud)
        for _ in range(repairs):
            if (cost == 0).mean() > enough:
                break
            trial = self.settle(self._mutate(cloud))
            trial_cost = self.violation(trial)
            better = (trial_cost <= cost) & (cost > 0)
            cloud, cost = choose(better, trial, cloud), np.where(better, trial_cost, cost)
        return take(cloud, cost == 0)

    def descend(
        self, cloud: Cloud, objective: Objective, steps: int, enough: float = -np.inf, known: Array | None = None
    ) -> tuple[Cloud, Array]:
        """Admissible points with lower objective, best first. It stops once a point is below `enough`.

        `known` has the objective's values at the cloud, if they are at hand.
        """

        def score(points: Cloud) -> Array:
            values = np.broadcast_to(objective(points), count(points))
            return np.where(np.isnan(values), np.inf, values)

        values = score(cloud) if known is None else known
        for step in range(steps):
            if values.min() < enough:
                break
            if step % 8 == 7:  # the worst quarter gives way to copies of the best
                order = np.argsort(values, kind="stable")
                order[len(order) - len(order) // 4 :] = order[: len(order) // 4]
                cloud, values = take(cloud, order), values[order]
            trial = self.settle(self._mutate(cloud))
            inside = self.violation(trial) == 0
            trial = choose(inside, trial, cloud)  # outside, the objective may cost any amount
            trial_values = np.where(inside, score(trial), np.inf)
            cloud, values = choose(trial_values < values, trial, cloud), np.minimum(trial_values, values)
        order = np.argsort(values, kind="stable")
        return take(cloud, order), values[order]

    def tighten(self, cloud: Cloud) -> Cloud:
        """Move each parameter to where some hypothesis is about to fail, if that is near."""
        rows = count(cloud)
        for symbol in self._scalars:
            direction = self.rng.choice([-1.0, 1.0], rows)
            if not (own := [hypothesis for hypothesis in self.hypotheses if symbol in hypothesis.free]):
                continue

            def moved(distances: Array, symbol: Symbol = symbol, cloud: Cloud = cloud) -> Cloud:
                """A copy of the points for each line of distances."""
                values = self._in_domain(symbol, cloud[symbol] * np.exp(distances)).ravel()
                return take(cloud, np.tile(np.arange(rows), len(distances))) | {symbol: values}

            blocked = _violation(own, moved(np.outer([4, -4], direction))).reshape(2, rows) > 0
            low, step = np.zeros(rows), np.where(blocked[0], 4 * direction, np.where(blocked[1], -4 * direction, 0))
            for _ in range(2 if step.any() else 0):  # each time, to an eighth
                step = step / 8
                inside = _violation(own, moved(low + np.outer(np.arange(1, 8), step))).reshape(7, rows) == 0
                low = low + step * np.cumprod(inside, axis=0).sum(0)
            cloud = moved(low[None])
        return cloud

    def _draw(self, rows: int) -> Cloud:
        cloud: Cloud = {symbol: np.full(rows, float(size)) for symbol, size in self.sizes.items()}
        at, rng = Floats(dict(cloud)), self.rng
        spread = rng.choice(self._spreads, rows, p=(weights := 0.6 ** np.arange(len(self._spreads))) / weights.sum())
        simple = rng.choice([0, 0.5, 1], rows)
        style, directions = rng.integers(0, 4, rows), dict[int, Array]()
        for symbol in self.symbols:
            shape = array_shape(symbol, at)
            if not shape:
                wide = np.exp(np.clip(rng.normal(size=rows) * np.where(rng.random(rows) < 0.6, spread, 1), -690, 690))
                values = np.where(rng.random(rows) < simple, rng.choice(self._simple, rows), wide)
                cloud[symbol] = self._in_domain(symbol, values * rng.choice([-1, 1, 1], rows))
                continue
            # Gaussian, small integers, or all along one line and long enough to reach any bound: gates leak there.
            values = rng.normal(size=(rows, *shape)) * by_row(np.exp(rng.normal(size=rows)), np.empty((0, *shape)))
            line = rng.choice([-1.0, 1.0], (rows, *shape[: len(shape) - len(symbol.shape[:1])]))
            if symbol.shape:
                along = directions.setdefault(shape[-1], rng.normal(size=(rows, shape[-1])) ** 3)
                line = line[..., None] * along.reshape(rows, *[1] * (len(shape) - 1), shape[-1])
            kind = by_row(style, values)
            cloud[symbol] = np.select([kind == 0, kind == 1], [np.round(values), 10 * line + 0.01 * values], values)
        return cloud

    def _in_domain(self, symbol: Symbol, values: Array) -> Array:
        values = np.abs(values) if symbol.domain.sign else values
        values = np.round(values) if symbol.domain.integer else values
        return np.where(values == 0, 1.0, values) if symbol.domain.sign == Sign.POSITIVE else values

    def _mutate(self, cloud: Cloud) -> Cloud:
        charge(100 * len(self.symbols))
        rows, rng = count(cloud), self.rng
        step = 10 ** rng.uniform(-4, 0.7, rows) if rng.random() < 0.5 else 10 ** rng.uniform(-1, 0.7, rows)
        chance = rng.choice([1.2 / max(len(self.symbols), 1), 0.6], rows)
        together, changed = rng.normal(size=rows), dict(cloud)

        def noise(*lines: int) -> Array:
            return np.where(rng.random((*lines, rows)) < 0.25, together, rng.normal(size=(*lines, rows)))

        with np.errstate(all="ignore"):
            if scalars := self._scalars:  # all at once, since NumPy's calls cost more than its arithmetic
                values, kick = np.array([cloud[symbol] for symbol in scalars]), noise(len(scalars))
                whole = np.array([[symbol.domain.integer] for symbol in scalars])
                sign, move = np.array([[symbol.domain.sign] for symbol in scalars]), rng.random(values.shape)
                options = [
                    rng.choice(self._simple, values.shape),
                    values[rng.integers(len(scalars), size=len(scalars))],
                    -values,
                    values + np.where(whole, np.sign(kick), step * kick),
                    values * np.abs(values) ** (step * kick / 4),
                ]
                new = np.select([move < p for p in (0.06, 0.11, 0.14, 0.3, 0.4)], options, values * np.exp(step * kick))
                new = np.where(sign > 0, np.abs(new), new)
                new = np.where(whole, np.round(new), new)
                new = np.where((new == 0) & (sign == Sign.POSITIVE), 1.0, new)
                changed |= zip(scalars, np.where(rng.random(values.shape) < chance, new, values), strict=True)
            for symbol in (symbol for symbol in self.symbols if symbol.shape or symbol.ranges):
                values = cloud[symbol]
                size = by_row(np.abs(by_rows(values)).max(1, initial=0) + 1e-3, values)
                shaken = values + size * by_row(step, values) * rng.normal(size=values.shape)
                new = np.where(
                    by_row(rng.random(rows) < 0.6, values), shaken, values * by_row(np.exp(step * noise()), values)
                )
                changed[symbol] = np.where(by_row(rng.random(rows) < chance, values), new, values)
        return changed

    def settle(self, cloud: Cloud) -> Cloud:
        cloud = dict(cloud)
        with np.errstate(all="ignore"):
            for limit in self.limits:
                cloud[limit.symbol] = self._meet(limit, cloud)
        return cloud

    def _meet(self, limit: Limit, cloud: Cloud) -> Array:
        symbol, values = limit.symbol, cloud[limit.symbol]
        if not values.size:
            return values
        if limit.kind == "affine":
            return linear.in_floats(limit, cloud, self.rng)
        if limit.kind == "minimiser":
            solved = minimisers.in_floats(limit, cloud)
            return values if solved is None else solved
        if limit.kind == "symmetric":
            return np.asarray((values + values.swapaxes(-1, -2)) / 2)
        if limit.member is not None:
            table = Floats(cloud).table(Lambda((limit.member,), limit.bound), term(values.shape[1]))
            return np.broadcast_to(table, values.shape)
        bound = Floats(cloud).value(limit.bound)
        if limit.kind in ("radius", "sphere"):
            axes = tuple(range(-len(symbol.shape), 0))
            lengths = np.linalg.norm(np.nan_to_num(values), 2, axis=axes, keepdims=True) if axes else np.abs(values)
            radius = by_row(np.broadcast_to(bound, len(values)), values) * (1 - 1e-3 * limit.strict)
            return values * np.fmin(1 if limit.kind == "radius" else np.inf, np.abs(radius) / lengths)
        if limit.kind == "equal":
            return np.broadcast_to(bound, values.shape)
        inward = 1 if limit.kind == "lower" else -1
        if symbol.domain.integer:
            bound = inward * (np.floor(inward * bound) + 1 if limit.strict else np.ceil(inward * bound))
        elif limit.strict:
            bound = bound + inward * np.where(bound == 0, 1, np.abs(bound)) * 10 ** self.rng.uniform(-6, 0, len(values))
        allowed = bound > 0 if symbol.domain.sign == Sign.POSITIVE else bound >= 0 if symbol.domain.sign else True
        # Some of the points outside go to the boundary, and the others are reflected to well inside.
        outside = (inward * (values - bound) < 0) & allowed
        mirrored = np.where(values * bound > 0, bound * bound / values, 2 * bound - values)
        mirrored = np.round(mirrored) if symbol.domain.integer else mirrored
        reflect = (self.rng.random(len(values)) < 0.3) & ((mirrored > 0) | (not symbol.domain.sign))
        return np.where(outside, np.where(reflect, mirrored, bound), values)
