"""A cloud of admissible points, and the way from one of its rows to a certified point."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..kernel.balls import Undecided
from ..kernel.clock import charge
from ..kernel.errors import RuleError
from ..kernel.evaluate import Point
from ..kernel.logic.substitution import Bindings
from ..kernel.logic.terms import Symbol
from . import exact
from .floats import TINY, Array, Cloud, by_rows
from .region import Objective, Region, count, take

Accepts = Callable[[Point], bool]
FINE_GRID = exact.GRIDS[-2]
MANY_ENTRIES = 40


@contextmanager
def guessing() -> Iterator[None]:
    """A guess that breaks floating point, an array's shape or a size limit has led nowhere, and the search goes on."""
    errors = (Undecided, RuleError, ArithmeticError, RecursionError, MemoryError, LookupError, ValueError)
    with suppress(*errors), np.errstate(all="ignore"):
        yield


class Descent(NamedTuple):
    """Points, from the lowest margin up. A margin that has no value is infinite."""

    cloud: Cloud
    margins: Array
    moved: bool


@dataclass(frozen=True)
class Sample:
    region: Region
    cloud: Cloud
    functions: Bindings

    def descents(self, objective: Objective, steps: int) -> Iterator[Descent]:
        """The points as they were drawn, and then the best of them after moving downhill."""
        cloud, margins = self.region.descend(self.cloud, objective, 0)
        yield Descent(cloud, margins, False)
        if steps:
            yield Descent(*self.region.descend(take(cloud, slice(256)), objective, steps, -0.2, margins[:256]), True)

    def point(self, cloud: Cloud, row: int, grid: int = FINE_GRID) -> Point | None:
        """A row in short rationals, moved to meet the limits exactly."""
        sizes = {symbol: Fraction(size) for symbol, size in self.region.sizes.items()}
        point = exact.settled(exact.rounded(cloud, row, grid) | sizes, self.region.limits, grid)
        return None if point is None else {**point, **self.functions}

    def certified(self, cloud: Cloud, row: int, accepts: Accepts, grids: Sequence[int] = exact.GRIDS) -> Point | None:
        """The coarsest rounding of one row that `accepts` takes."""
        tried: list[Point] = []
        for grid in grids:
            charge(100)
            if (point := self.point(cloud, row, grid)) is not None and point not in tried:
                tried.append(point)
                if accepts(point):
                    return point
        return None

    def witness(self, descent: Descent, accepts: Accepts) -> Point | None:
        tries = (self.certified(descent.cloud, row, accepts) for row in _promising(descent))
        return next((point for point in tries if point is not None), None)

    def tidied(self, point: Point, accepts: Accepts, tries: int) -> Point:
        values = {symbol: value for symbol, value in point.items() if symbol not in self.functions}
        # The kernel tries the first few indices by itself, so any other would still be accepted, and mislead.
        indices = (symbol for symbol in values if symbol.domain.integer and isinstance(symbol.origin, Symbol))
        keep, limits = frozenset((*self.region.sizes, *indices)), self.region.limits
        with guessing():
            values = dict(exact.simplified(values, limits, lambda p: accepts({**p, **self.functions}), keep, tries))
        return {**values, **self.functions}


def plainest_first(cloud: Cloud) -> Array:
    """The rows, by how far they are from small whole numbers. Long arrays are plain if they hold few values."""
    total = np.zeros(count(cloud))
    for values in cloud.values():
        if values.ndim == 1:
            total += np.abs(np.log(np.where(values == 0, 1, np.abs(values)))) + (values % 0.25 != 0)
        elif by_rows(values).shape[1] > MANY_ENTRIES:
            total += np.count_nonzero(np.diff(np.sort(by_rows(values))), axis=1)
    return np.argsort(total, kind="stable")


def _promising(descent: Descent) -> list[int]:
    """The plainest violations and the deepest; at the end also ties, which rounding may have hidden."""
    cloud, margins, last = descent
    plain = plainest_first(cloud).tolist()
    broken = [row for row in plain if margins[row] < -1e-13 or margins[row] == -TINY]
    scalars = max(map(np.ndim, cloud.values()), default=1) == 1
    ties = [row for row in plain if abs(margins[row]) <= 1e-13] if last and scalars else []
    return list(dict.fromkeys((*broken[:3], *sorted(broken)[:2], *ties[:4])))
