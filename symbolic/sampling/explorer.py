"""Examples and counterexamples for a set of hypotheses, over sizes and over instances of unknown functions."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from ..kernel.evaluate import Point, holds
from ..kernel.logic.chance import is_random, is_random_symbol
from ..kernel.logic.substitution import Bindings, expand, substitute
from ..kernel.logic.terms import TRUE, Lambda, Symbol, Term, conjunction, free_symbols, subterms
from ..kernel.verdicts import Problem
from . import exact
from .floats import Array, Cloud, Floats, by_rows
from .invented import Names, affine_instance, instantiated
from .region import Region, count, take
from .samples import Accepts, Sample, guessing, plainest_first
from .sizes import Sizes, SizeSpace, size_symbols
from .work import Work, entries, work

SMALL_SIZES = ((1, 1), (2, 2), (1, 2), (2, 3), (3, 5), (5, 3))
MEDIUM_SIZES = ((2, 24), (24, 2))
LARGE_SIZES = ((30, 2), (2, 30), (400, 1), (1, 400))
MOST_ENTRIES = 5000  # in one point, at the large patterns
ENTRIES_PER_CLOUD = 100_000
_SPREADS = (0.5, 1.5, 3, 6)

RegionKind = Callable[..., Region]


class Explorer:
    """`terms` are everything else that a point must give values to; `sizes` are more terms that fix array shapes."""

    def __init__(
        self,
        hypotheses: Sequence[Term],
        terms: Sequence[Term],
        instances: Sequence[Bindings] = (),
        sizes: Sequence[Term] = (),
        seed: int = 0,
    ) -> None:
        self.hypotheses, self.seed = [h for h in hypotheses if not is_random(h)], seed
        self._complete = len(self.hypotheses) == len(hypotheses)
        self._terms, self._sizes = [*hypotheses, *terms], sizes
        calls = [n for n in subterms(*map(expand, self._terms)) if n.op == "var" and None in n.data.ranges]
        calls = [call for call in calls if not is_random_symbol(call.data)]
        names = Names(free_symbols(*self._terms))
        given = [dict(each) for each in instances or [{}]]
        missing = {call.data: call for call in calls if any(call.data not in each for each in given)}
        stand_ins = {symbol: affine_instance(call, names) for symbol, call in missing.items()}
        self.instances: list[Bindings] = [stand_ins | each for each in given]
        self._samples: dict[object, list[Sample]] = {}

    @property
    def terms(self) -> Sequence[Term]:
        return self._terms

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset(filter(_is_coordinate, free_symbols(*self._terms)))

    @cached_property
    def size_symbols(self) -> list[Symbol]:
        whole = [symbol for symbol in free_symbols(*self._sizes) if symbol.domain.integer]
        return [s for s in dict.fromkeys((*size_symbols(self._terms), *whole)) if _is_coordinate(s)]

    @cached_property
    def space(self) -> SizeSpace:
        return SizeSpace(self.size_symbols, self.hypotheses)

    def can_test(self, claim: Term) -> bool:
        """No point gives a random term a value."""
        return self._complete and not is_random(claim)

    def opened(self, claim: Term) -> tuple[Term, Explorer]:
        """The claim without its unbounded quantifiers, and an explorer whose points give their variables values."""
        taken = (symbol for functions in self.instances for symbol in (*self.coordinates(functions), *functions))
        body = instantiated(claim, Names(taken)) if claim.height else claim
        if not any(map(_is_coordinate, body.free - self.symbols)):
            return body, self
        return body, Explorer(self.hypotheses, [*self._terms, body], self.instances, self._sizes, self.seed)

    def coordinates(self, functions: Bindings) -> list[Symbol]:
        """What a point gives values to, with this instance of the unknown functions."""
        brought = (symbol for instance in functions.values() for symbol in _parameters_of(instance))
        own = filter(_is_coordinate, free_symbols(*self._terms))
        return [symbol for symbol in dict.fromkeys((*own, *brought)) if symbol not in functions]

    def entries(self, sizes: Sizes) -> float:
        return entries(self.symbols, sizes)

    def work(self, sizes: Sizes) -> Work:
        """What it takes to draw a point, and to test the hypotheses there."""
        return work(self.hypotheses, sizes) + Work(self.entries(sizes), 0)

    def samples(
        self, sizes: Sizes, rows: int, extra: Sequence[Term] = (), enough: float = 0.5, kind: RegionKind = Region
    ) -> list[Sample]:
        """Admissible floating-point points that meet `extra` too: one cloud for each instance that has any."""
        key = (tuple(sizes.items()), rows, tuple(extra))
        if kind is Region and key in self._samples:
            return self._samples[key]
        found: list[Sample] = []
        rows = self.work(sizes).rows(min(rows, max(int(ENTRIES_PER_CLOUD / (self.entries(sizes) + 1)), 8)))
        for functions in self.instances if rows else ():
            with guessing():
                hypotheses = [substitute(h, functions) for h in (*self.hypotheses, *extra)]
                spreads = {"spreads": _SPREADS} if sizes else {}
                region = kind(hypotheses, self.coordinates(functions), sizes, self.seed, **spreads)
                cloud = region.sample(rows, 60, enough)
                found += [Sample(region, cloud, functions)] if count(cloud) else []
        if kind is Region:
            self._samples[key] = found
        return found

    def at_patterns(self, patterns: Sequence[tuple[int, int]]) -> Iterator[tuple[Sizes, int]]:
        """The distinct sizes that the patterns stand for, and how many points to draw at each."""
        seen: list[Mapping[Symbol, int]] = []
        for pattern in patterns:
            sizes = self.space.at(pattern)
            if sizes is None or sizes in seen or (max(pattern) > 10 and self.entries(sizes) > MOST_ENTRIES):
                continue
            seen.append(sizes)
            yield sizes, 3000 if not self.size_symbols else 96 if max(pattern) < 10 else 12

    def admits(self, point: Point) -> bool:
        return Problem(tuple(self.hypotheses), TRUE).admits(point)

    def points(
        self,
        pattern: tuple[int, int],
        wanted: int,
        extra: Sequence[Term] = (),
        *,
        tight: bool = False,
        kind: RegionKind = Region,
    ) -> list[Point]:
        """Certified admissible points with nonzero data; with `tight`, near the boundaries of the hypotheses."""

        def accepts(point: Point) -> bool:
            return _has_data(point) and self.admits(point) and holds(conjunction(extra), point) is True

        found: list[Point] = []
        for sizes, _ in self.at_patterns([pattern]):
            numbers = self.entries(sizes)
            rows = 120 if numbers <= 500 else max(int(60_000 / numbers), 8)  # memory grows faster than the entries
            for sample in self.samples(sizes, rows, extra, min(0.5, (2 * wanted + 6 * tight) / 120), kind):
                with guessing():
                    found += itertools.islice(_certified_with_data(sample, accepts, 4 * wanted + 8, tight), wanted)
        return found

    @cached_property
    def example(self) -> Point | None:
        """One point that meets the hypotheses, with sizes above 1 where they allow it."""
        for pattern in ((2, 3), (2, 2), (3, 8), (1, 1)) if self.size_symbols else ((1, 1),):
            if found := self.points(pattern, 1):
                return found[0]
        return None

    def counterexample(
        self,
        claim: Term,
        accepts: Accepts,
        patterns: Sequence[tuple[int, int]] = SMALL_SIZES,
        steps: int = 24,
        polish: int = 80,
    ) -> Point | None:
        """A quick look for a point that `accepts` certifies, where the claim fails in floating point.

        `steps` limits the descent on the margin, and `polish` the tries at plainer values.
        """
        if not self.can_test(claim):
            return None
        body, explorer = self.opened(claim)
        for sizes, rows in explorer.at_patterns(patterns):
            rows = work([body], sizes).rows(rows)
            for sample in explorer.samples(sizes, rows) if rows else ():
                with guessing():
                    for descent in sample.descents(partial(_margin, substitute(body, sample.functions)), steps):
                        if (point := sample.witness(descent, accepts)) is not None:
                            return sample.tidied(point, accepts, polish)
        return None


def _certified_with_data(sample: Sample, accepts: Accepts, rows: int, tight: bool) -> Iterator[Point]:
    cloud = sample.cloud
    if arrays := [np.abs(by_rows(values)).max(1, initial=0) > 1e-6 for values in cloud.values() if values.ndim > 1]:
        cloud = take(cloud, np.flatnonzero(np.all(arrays, axis=0))[:rows])
    if count(cloud):
        cloud = sample.region.tighten(cloud) if tight else take(cloud, plainest_first(cloud))
        grids = exact.GRIDS[5:7] if tight else exact.GRIDS
        tries = (sample.certified(cloud, row, accepts, grids) for row in range(min(count(cloud), rows)))
        yield from (point for point in tries if point is not None)


def _parameters_of(instance: Term | Lambda) -> list[Symbol]:
    body = instance if isinstance(instance, Term) else instance.body
    return [symbol for symbol in free_symbols(body) if symbol in instance.free]


def _margin(formula: Term, cloud: Cloud) -> Array:
    return Floats(cloud).margin(formula)


def _is_coordinate(symbol: Symbol) -> bool:
    return symbol.role not in ("index", "turn", "size", "chance", "random") and not symbol.role.startswith("output:")


def _has_data(point: Point) -> bool:
    return all(np.any(np.array(value) != 0) for value in point.values() if type(value) is tuple)


def is_rich(point: Point) -> bool:
    """Whether a point could serve as an example: it has data, and some array in it is longer than 1."""
    arrays = [np.array(value) for value in point.values() if type(value) is tuple]
    return any(np.any(array != 0) for array in arrays) and any(array.size > 1 for array in arrays)
