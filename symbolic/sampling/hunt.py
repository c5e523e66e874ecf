"""The search for a witness against one claim, from small sizes outward, with a record of what it really tested."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple, Protocol

import numpy as np

from ..kernel.clock import spent, work_limit
from ..kernel.evaluate import Point
from ..kernel.logic.substitution import Bindings, expand, substitute
from ..kernel.logic.terms import Symbol, Term, conjunction, equal, free_symbols, subterms, term, use
from ..kernel.networks import concrete
from ..kernel.networks.measures import SIZES, depth, measures
from ..kernel.verdicts import Problem
from . import precise
from .explorer import LARGE_SIZES, MEDIUM_SIZES, SMALL_SIZES, Explorer, RegionKind
from .floats import TINY, Array, Cloud, Floats, to_float
from .palette import landmarks
from .region import Region, count, join, take
from .samples import Accepts, Descent, Sample, guessing
from .sizes import LADDER, LARGEST_SIZE, Sizes, is_scalar
from .solved import Grounder, constant_point, models
from .wide import WideRegion
from .work import Work, length, work

SECONDS = 15.0  # after which no new sizes are started
SECONDS_TO_CERTIFY = 25.0  # beyond those, for a point that is under way
DEPTHS = (16, 200, 1000, 2500)  # shallow networks first: they are quick to run, and make short witnesses
ROUNDING = 1e-9  # in a network's output, this much is no violation
# In the units of `Work.cost`, for one choice of sizes: what its descent may cost, and what one evaluation may.
FLOAT_COST, MOST_FLOAT_COST = 5e7, 2e9
# In numbers that the kernel computes, at about 10 microseconds each. An audit may take the first at one choice of sizes
# and the second at one point, while the third lasts; floats that have misled get ten times as much.
AUDIT_WORK, MOST_AUDIT_WORK, AUDIT_BUDGET = 3e3, 1.2e5, 3e5
DEAR = 6e4  # for one point
CLOSE_AUDITS = 24  # the first ones, at the smallest sizes, take more points


class Run(Protocol):
    """A network in floating point."""

    def output(self, cloud: Cloud, functions: Bindings) -> Cloud: ...

    def work(self, values: Cloud | Sizes) -> Work: ...


class Lead(NamedTuple):
    """Where a goal on the way to the claim fails: values of symbols, and of terms that are no symbols."""

    values: Point  # a family's value stands for all its members
    numbers: tuple[Fraction, ...]


@dataclass
class Coverage:
    """The admissible draws at which the claim had a value and held."""

    sizes: list[Sizes] = field(default_factory=list)
    draws: int = 0
    finished: bool = False

    def add(self, sizes: Sizes, draws: int) -> None:
        self.draws += draws
        if draws and sizes not in self.sizes:
            self.sizes.append(sizes)


class Trial(NamedTuple):
    sizes: Sizes
    rows: int
    steps: int
    kind: RegionKind
    extra: tuple[Term, ...] = ()  # more hypotheses
    depths: Sequence[tuple[int, int]] = ((-1, DEPTHS[0]), (-1, DEPTHS[1]))  # the first range that has points is taken


class Hunt:
    """`accepts` certifies a witness. Without `leads`, the search is a brief one, at a few sizes and in floats."""

    def __init__(
        self,
        explorer: Explorer,
        problem: Problem,
        accepts: Accepts,
        leads: Callable[[], Iterable[Lead]] | None = None,
        seconds: float = SECONDS,
    ) -> None:
        self._problem, self._accepts, self._leads, self._seconds = problem, accepts, leads, seconds
        self._testable = explorer.can_test(problem.claim)
        self._claim, self._explorer = explorer.opened(problem.claim) if self._testable else (problem.claim, explorer)
        derived = measures(problem.network).items() if problem.network and problem.about_sizes else ()
        self._float_claim = substitute(self._claim, {SIZES[name].data: value for name, (value, _) in derived})
        self._run: Run | None = None
        self._witness: Point | None = None
        self._audits, self._misled = 0, 0
        self._audited = 0.0  # the kernel's work on audits
        self._wasted = 0.0  # the kernel's work on candidates that were no witnesses
        self.coverage = Coverage()

    def witness(self, run: Run | None = None) -> Point | None:
        """`run` is needed for a claim about a network's output."""
        self._run = run
        last_start = spent() + 1e6 * self._seconds
        with work_limit(self._seconds + SECONDS_TO_CERTIFY), guessing():
            for attempt in self._plan() if self._testable else ():
                if spent() > last_start:
                    return None
                with guessing():
                    attempt()
                if self._witness is not None:
                    break
            self.coverage.finished = True
        return self._witness

    def _plan(self) -> Iterator[Callable[[], None]]:
        problem, explorer, space = self._problem, self._explorer, self._explorer.space
        larger = MEDIUM_SIZES if problem.about_output else LARGE_SIZES if problem.about_sizes else ()
        steps = 12 if problem.about_output else 48 if problem.about_sizes else 24
        for sizes, rows in explorer.at_patterns((*SMALL_SIZES, *larger)):
            yield partial(self._try, Trial(sizes, rows, steps, Region))
        if self._leads is None:
            return
        wide = partial(WideRegion, landmarks=self._landmarks)
        small = [sizes for sizes, _ in explorer.at_patterns(SMALL_SIZES[:4])] or space.drawn(3)
        for sizes in small:
            yield partial(self._try, Trial(sizes, 200 if sizes else 1000, 40, wide))
            yield partial(self._try_constants, sizes, {})
        yield from (partial(self._try_solver, sizes) for sizes in small)
        for lead in self._leads():
            yield from self._following(lead)
        seen = list(small)

        def at_new(options: Iterable[Sizes], rows: int, steps: int) -> Iterator[Callable[[], None]]:
            for sizes in options:
                if sizes not in seen:
                    seen.append(sizes)
                    yield partial(self._try, Trial(sizes, rows, steps, wide))

        # A bound on an iteration often fails only late, and only where a long descent has led.
        turns = free_symbols(*(node.args[0] for node in subterms(expand(self._claim)) if node.op == "iterate"))
        if turns and not problem.about_output:
            late = (sizes for sizes in space.along((10, 40), 1) if any(sizes.get(s, 0) >= 10 for s in turns))
            yield from (partial(self._try, Trial(sizes, 200, 40, Region)) for sizes in late)
        yield from at_new(space.combinations(), 48, 2)
        kind = partial(precise.PreciseRegion, landmarks=self._landmarks)
        yield from (partial(self._try_precisely, sizes, kind) for sizes in small[:2])
        named = sorted({n for mark in self._landmarks for n in _whole_numbers_near(mark)} - {*LADDER})
        yield from at_new(space.along(sorted((*LADDER[:12], *named[:12])), together=True), 32, 4)
        for band in itertools.pairwise(DEPTHS) if self._depth is not None else ():
            yield from (partial(self._try, Trial(sizes, 32, 4, wide, (), [band])) for sizes in small[:2])
        yield from at_new(space.along(LADDER[12:], 1), 16, 0)
        yield from at_new(itertools.chain(space.along(range(5, 33)), space.drawn(18)), 32, 0)
        cheap = (sizes for sizes in space.along(range(33, 129), 1) if self._work(sizes).cost(16) < 2e6)
        yield from at_new(itertools.islice(cheap, 100), 16, 0)

    def _following(self, lead: Lead) -> Iterator[Callable[[], None]]:
        """The lead's sizes and values, as they are and as the start of a search."""
        space, symbols = self._explorer.space, self._explorer.symbols
        given = {symbol: value for symbol, value in lead.values.items() if symbol in symbols}
        numbers = (*lead.numbers, *lead.values.values())
        own = {symbol: int(given[symbol]) for symbol in space.symbols if symbol in given}
        pins = tuple(equal(use(s), term(value)) for s, value in given.items() if is_scalar(s) and s not in own)
        marks = [mark for value in numbers if 0 < (mark := abs(to_float(value))) < math.inf]
        wide = partial(WideRegion, landmarks=marks)
        # An index or a turn in the goal needs a size that reaches it.
        reach = (int(n) + more for n in numbers if n.denominator == 1 and 2 < n < LARGEST_SIZE for more in (0, 1, 2))
        options = [space.near(dict.fromkeys(space.symbols, others) | own, own) for others in (1, 2)]
        options += (space.near({**sizes, **own}, own) for sizes in space.along(sorted(set(reach))[-6:], 1))
        for place, sizes in enumerate(options):
            if sizes is not None and sizes not in options[:place]:
                yield partial(self._try_constants, sizes, given)
                yield partial(self._try, Trial(sizes, 48, 8, wide, pins, [(-1, most) for most in DEPTHS]))

    @cached_property
    def _landmarks(self) -> list[float]:
        return landmarks([self._claim, *self._explorer.terms])

    @cached_property
    def _depth(self) -> Term | None:
        """The number of layers to run, where the sizes do not fix it."""
        if self._problem.network is None or not self._problem.about_output:
            return None
        layers = depth(self._problem.network.parts)
        return None if layers.free <= set(self._explorer.size_symbols) else layers

    def _work(self, values: Cloud | Sizes) -> Work:
        total = work([self._float_claim, *self._explorer.hypotheses], values)
        return total if self._run is None else total + self._run.work(values)

    def _kernel_work(self, values: Cloud | Sizes) -> float:
        """A norm without a closed form takes the matrices in full."""
        network, total = self._problem.network, self._work(values)
        if network is None or not self._problem.about_sizes or measures(network)["norm"][1]:
            return total.numbers + total.calls
        dimension, layers = length(network.layout.dimension, values), length(depth(network.parts), values)
        return total.numbers + total.calls + 10 * layers * dimension**2

    def _samples(self, trial: Trial) -> list[Sample]:
        cost = self._work(trial.sizes)
        if not (rows := cost.rows(trial.rows)) or cost.cost(1) > MOST_FLOAT_COST:
            return []
        rows = min(rows, max(int(MOST_FLOAT_COST / 10 / (cost.numbers + 1)), 2))
        if (layers := self._depth) is None:
            return self._explorer.samples(trial.sizes, rows, trial.extra, kind=trial.kind)
        ranges = ([layers <= most] + [layers >= least + 1] * (least >= 0) for least, most in trial.depths)
        found = (self._explorer.samples(trial.sizes, rows, [*trial.extra, *r], kind=trial.kind) for r in ranges)
        return next(filter(None, found), [])

    def _try(self, trial: Trial) -> None:
        for sample in self._samples(trial):
            cost = self._work(sample.cloud).cost(min(count(sample.cloud), 256))
            if cost > 2 * MOST_FLOAT_COST:
                continue
            steps = min(trial.steps, int(FLOAT_COST * (20 if trial.kind is Region else trial.steps / 4) / (cost + 1)))
            effort, descents = self._kernel_work(sample.cloud), list[Descent]()
            for descent in sample.descents(partial(self._margins, sample.functions), steps):
                descents.append(descent)
                if self._certify(sample, descent, effort, trial.kind is Region):
                    return
            if self._leads is None or self._audit(sample, descents, effort):
                margins = descents[0].margins
                self.coverage.add(trial.sizes, int(_held(margins).sum()))
            if self._witness is not None:
                return

    def _margins(self, functions: Bindings, cloud: Cloud) -> Array:
        output = {} if self._run is None else self._run.output(cloud, functions)
        slack = Floats(cloud | output).margin(substitute(self._float_claim, functions))
        return slack if self._run is None else np.where((slack > -ROUNDING) & (slack != -TINY), np.abs(slack), slack)

    def _certify(self, sample: Sample, descent: Descent, effort: float, first: bool) -> bool:
        """Where the kernel is dear, the point is rounded and tidied in floats, and only then shown to it."""
        if effort <= DEAR:
            accepts = self._accepts if first and effort < AUDIT_WORK else self._rationed(effort)
            return self._found(sample, sample.witness(descent, accepts), effort)
        fails = partial(self._fails_in_floats, sample.functions)
        if self._wasted < 1e6 and (point := sample.witness(descent, fails)) is not None:
            plain = sample.tidied(point, fails, 24)
            self._witness = next(filter(self._rationed(effort), [plain, *[point] * (plain != point)]), None)
        return self._witness is not None

    def _rationed(self, effort: float) -> Accepts:
        """Floats may cry wolf at every size. The dearer the kernel, and the more often they have, the fewer tries."""
        tries = itertools.count()

        def accepts(point: Point) -> bool:
            allowed = 16 if self._wasted < 1e5 else 8 if self._wasted < 1e6 else 2
            if next(tries) >= allowed:
                return False
            self._wasted += min(effort, 2e5) + 300
            return self._accepts(point)

        return accepts

    def _fails_in_floats(self, functions: Bindings, point: Point) -> bool:
        values = {symbol: value for symbol, value in point.items() if symbol not in functions}
        cloud = {s: Floats({}).value(v)[None] if type(v) is Term else np.array([v], float) for s, v in values.items()}
        return bool((self._margins(functions, cloud) < 0).all()) and self._explorer.admits(point)

    def _found(self, sample: Sample, point: Point | None, effort: float) -> bool:
        if point is not None:
            self._witness = point
            self._witness = sample.tidied(point, self._accepts, min(80, int(2e6 / (effort + 1))))
        return point is not None

    def _precise_margin(self, point: Point) -> float:
        """NaN at a point that is not admissible."""
        if not precise.margin(conjunction(self._explorer.hypotheses), point) >= 0:
            return math.nan
        return precise.margin(self._claim, self._problem.completed(point))

    def _audit(self, sample: Sample, descents: Sequence[Descent], effort: float) -> bool:
        """Whether the floats' margins can be believed. The kernel tries a few rows, and some that have no margin."""
        cloud, margins, _ = descents[0]
        room = 10 if self._misled or not np.isfinite(margins).any() else 1
        if effort > room * MOST_AUDIT_WORK or (effort > AUDIT_WORK / 10 and self._audited > room * AUDIT_BUDGET):
            return 2 * self._misled <= self._audits
        most = int(np.clip(AUDIT_WORK / effort, 1, 6 if self._audits < CLOSE_AUDITS else 2))
        shuffled = sample.region.rng.permutation(len(margins))
        finite, lost = shuffled[np.isfinite(margins[shuffled])], shuffled[~np.isfinite(margins[shuffled])]
        rows = np.concatenate([lost[: most**2], finite[:most]])[: max(int(DEAR / 4 / effort), 1)]
        lowest = take(descents[-1].cloud, slice(int(most > 1)))
        tried = join([take(cloud, rows), lowest]) if cloud else cloud
        exactly = precise.at_rows(sample, self._precise_margin, tried)
        self._audited += effort * len(exactly)
        for row in np.flatnonzero(exactly < 0)[:2]:
            if self._found(sample, sample.certified(tried, row, self._accepts), effort):
                return False
        guessed, exactly = margins[rows], exactly[: len(rows)]
        counted = _held(guessed)
        agree = (np.abs(exactly - guessed) < 0.01) | ((np.abs(guessed) < ROUNDING) & (exactly >= 0))
        trusted = 2 * (counted & ~agree).sum() <= counted.sum()
        self._audits, self._misled = self._audits + 1, self._misled + (not trusted)
        self.coverage.add(sample.region.sizes, int(((exactly >= 0) & ~(counted & trusted)).sum()))
        return bool(trusted)

    def _try_precisely(self, sizes: Sizes, kind: RegionKind) -> None:
        """A descent in which floats decide nothing. It is long where they have misled, or have had nothing to say."""
        effort = self._kernel_work(sizes) + 100
        evaluations = int(
            min(2e5 / effort, 600) if self._misled or self.coverage.draws < 100 else min(2e4 / effort, 80)
        )
        for sample in self._samples(Trial(sizes, rows := min(evaluations, 40), 0, kind)) if evaluations else ():
            objective = partial(precise.at_rows, sample, self._precise_margin)
            for descent in sample.descents(objective, evaluations // rows - 1):
                if descent.margins[0] < 0 and self._found(sample, sample.witness(descent, self._accepts), effort):
                    return
                if not descent.moved:
                    self.coverage.add(sizes, int((np.isfinite(descent.margins) & (descent.margins >= 0)).sum()))

    def _try_constants(self, sizes: Sizes, given: Point) -> None:
        """These points need no floats, so their values may be of any magnitude."""
        if self._explorer.entries(sizes) > 10 * LARGEST_SIZE or self._kernel_work(sizes) > 100 * DEAR:
            return
        for functions, data in itertools.product(self._explorer.instances, (1, 0)):
            point = constant_point(self._explorer, sizes, functions, data, given)
            with work_limit(SECONDS / 5):
                self._take(point, sizes, functions)

    def _try_solver(self, sizes: Sizes) -> None:
        def goal(at: Grounder) -> Term:
            network = self._problem.network if self._problem.about_output else None
            return Grounder(concrete.run(network, at) if network else {}, at).formula(self._float_claim)

        is_small = self._explorer.entries(sizes) <= LARGEST_SIZE and self._kernel_work(sizes) < DEAR / 10
        for functions in self._explorer.instances if is_small else ():
            with work_limit(1), guessing():
                for point in models(self._explorer, constant_point(self._explorer, sizes, functions, 1, {}), goal):
                    if self._take(point, sizes, functions):
                        return

    def _take(self, point: Point, sizes: Sizes, functions: Bindings) -> bool:
        if self._witness is not None or not self._accepts(point):
            return False
        hypotheses = [substitute(hypothesis, functions) for hypothesis in self._explorer.hypotheses]
        sample = Sample(Region(hypotheses, list[Symbol](), sizes), {}, functions)
        return self._found(sample, point, self._kernel_work(sizes))


def _held(margins: Array) -> Array:
    """Rounding is forgiven, but not a tie in a strict relation."""
    return np.asarray(np.isfinite(margins) & (margins >= -ROUNDING) & (margins != -TINY))


def _whole_numbers_near(mark: float) -> Iterator[int]:
    """A constant in a statement, or its reciprocal, is often the size at which the statement turns false."""
    whole = max(mark, 1 / mark)
    return iter((round(whole), round(whole) + 1) if LADDER[0] < whole < LARGEST_SIZE else ())
