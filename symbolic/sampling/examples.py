"""A point that meets hypotheses which plain draws miss."""

import itertools
from collections.abc import Iterator
from functools import partial

from ..kernel.clock import work_limit
from ..kernel.evaluate import Point
from .explorer import Explorer, RegionKind
from .palette import landmarks
from .precise import PreciseRegion
from .region import count
from .samples import guessing, plainest_first
from .sizes import LADDER, Sizes
from .solved import constant_point, models
from .wide import WideRegion

SECONDS = 10.0
PATTERNS = ((2, 3), (2, 2), (3, 2), (1, 1))
MOST_ENTRIES = 200_000


def rare_example(explorer: Explorer) -> Point | None:
    """Points with data come first; but the only admissible data may be zero, or empty."""
    with work_limit(SECONDS), guessing():
        for pattern in PATTERNS:
            if found := explorer.points(pattern, 1, kind=wide_kind(explorer)):
                return found[0]
        tried: list[Sizes] = []
        for sizes in _sizes(explorer):
            if sizes not in tried and explorer.entries(sizes) <= MOST_ENTRIES:
                tried.append(sizes)
                with guessing():
                    if (point := next(_admitted(explorer, sizes, closely=len(tried) <= 6), None)) is not None:
                        return point
    return None


def wide_kind(explorer: Explorer) -> RegionKind:
    return partial(WideRegion, landmarks=landmarks(explorer.hypotheses))


def _sizes(explorer: Explorer) -> Iterator[Sizes]:
    space = explorer.space
    yield from (sizes for sizes, _ in explorer.at_patterns(PATTERNS))
    yield from space.drawn(6)
    yield from itertools.islice(space.combinations(), 30)
    yield from space.along([*LADDER[:8], *range(5, 20), *LADDER[8:12]], together=True)


def _admitted(explorer: Explorer, sizes: Sizes, closely: bool) -> Iterator[Point]:
    starts = [constant_point(explorer, sizes, each, data, {}) for data in (1, 0) for each in explorer.instances]
    yield from filter(explorer.admits, starts)
    for kind in (wide_kind(explorer), *([PreciseRegion] if closely and explorer.entries(sizes) < 100 else [])):
        for sample in explorer.samples(sizes, 24, enough=0.1, kind=kind):
            rows = plainest_first(sample.cloud)[: min(count(sample.cloud), 3)]
            tries = (sample.certified(sample.cloud, row, explorer.admits) for row in rows)
            yield from (point for point in tries if point is not None)
    for start in starts[: len(explorer.instances)] if closely else ():
        yield from filter(explorer.admits, models(explorer, start))
