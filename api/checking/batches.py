"""Runs simulations batch by batch, on every core or on a Dask cluster, and keeps what is finished."""

import io
import shutil
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from attnproof.numeric.checks.intervals import interval_of, slope_of
from attnproof.numeric.forward.transformer import is_tensor
from attnproof.symbolic.checking.records import Interval, Simulated
from attnproof.symbolic.claims.simulation import Simulation
from attnproof.symbolic.kernel.errors import InputError

from ..system import cache
from ..system.cluster import on_cluster
from ..system.files import write_atomically
from ..system.fingerprints import fingerprint
from ..system.processes import CAN_FORK, cores, started
from ..version import VERSION

TELLING_VALUES = 8  # that differ from the commonest in their batch
Drawn = Generator[tuple[int, np.ndarray], None, None]  # each batch's place and values, in any order
_inherited: dict[int, Mapping[int, "Batch"]] = {}  # by run; a forked worker finds them here, with no pickling


class Batch(NamedTuple):
    """Its numbers depend on these fields alone, so they are the same however the work is split."""

    draw: Callable[..., Any]
    setting: Mapping[str, Any]
    seed: tuple[int, ...]

    def run(self) -> np.ndarray:
        drawn = self.draw(np.random.default_rng(self.seed), **self.setting)
        if np.ma.is_masked(drawn):
            raise InputError("a simulation's draw returned masked values; return those that count, with .compressed()")
        try:
            return np.array(drawn.detach().cpu() if is_tensor(drawn) else drawn, float).ravel()
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"a simulation's draw must return an array of numbers: {error}") from None


def _batches_of(simulation: Simulation) -> list[list[Batch]]:
    """For each setting, and then for each setting of the control."""
    settings = [*simulation.settings, *({**setting, **simulation.control} for setting in simulation.settings)]
    return [
        [Batch(simulation.draw, setting, (simulation.seed, place, number)) for number in range(simulation.batches)]
        for place, setting in enumerate(settings)
    ]


def _run(run: int, place: int) -> np.ndarray | None:
    with suppress(Exception, SystemExit):
        return _inherited[run][place].run()
    return None


def _on_cores(batches: Mapping[int, Batch], jobs: int) -> Drawn:
    if min(jobs, len(batches)) < 2 or not CAN_FORK:
        yield from ((place, batch.run()) for place, batch in batches.items())
        return
    _inherited[id(batches)] = batches
    try:
        with started(_run, [(id(batches), place) for place in batches], jobs, "fork") as futures:
            places = dict(zip(futures, batches, strict=True))
            for done in as_completed(futures):
                # A failed batch is drawn here: an error then has the author's line, and CUDA works outside a fork.
                place, values = places[done], done.result()
                yield place, batches[place].run() if values is None else values
    finally:
        del _inherited[id(batches)]


def _on_cluster(batches: Mapping[int, Batch], address: str) -> Drawn:
    return on_cluster(address, Batch.run, {place: (batch,) for place, batch in batches.items()})


def _folder(simulation: Simulation) -> Path:
    return cache.folder("simulations") / fingerprint((VERSION, simulation))


def _kept(paths: Sequence[Path]) -> dict[int, np.ndarray]:
    values = {}
    for place, path in enumerate(paths):
        with suppress(OSError, ValueError, EOFError):
            values[place] = np.load(path)
    return values


def _keep(path: Path, values: np.ndarray) -> None:
    np.save(content := io.BytesIO(), values)
    with suppress(OSError, InputError):  # without a cache the run is only not resumable
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content.getvalue())


def simulate(
    simulation: Simulation,
    *,
    scheduler: str | None = None,
    jobs: int | None = None,
    progress: Callable[[str], object] | None = None,
) -> Simulated:
    """Finished batches are kept in the user's cache folder until the run ends, so an interrupted run resumes."""
    batches, folder = [batch for group in _batches_of(simulation) for batch in group], _folder(simulation)

    def drawn(places: Iterable[int]) -> closing[Drawn]:
        chosen = {place: batches[place] for place in places}
        return closing(_on_cluster(chosen, scheduler) if scheduler and chosen else _on_cores(chosen, jobs or cores()))

    paths = [folder / f"{place}.npy" for place in range(len(batches))]
    values = _kept(paths)
    # A file that `draw` reads may have changed, so some kept batches of each setting must come out again.
    with drawn(_telling(values, simulation.batches)) as again:
        if not all(_is_repeated(values[place], new) for place, new in again):
            values.clear()
            shutil.rmtree(folder, ignore_errors=True)
    with drawn(place for place in range(len(batches)) if place not in values) as rest:
        for place, new in rest:
            values[place] = new
            _keep(paths[place], new)
            if progress is not None:
                progress(f"[{len(values)}/{len(paths)}] {simulation.name}")
    starts = range(0, len(paths), simulation.batches)
    found = _outcome(simulation, [np.concatenate([values[s + n] for n in range(simulation.batches)]) for s in starts])
    shutil.rmtree(folder, ignore_errors=True)
    return found


def _telling(values: Mapping[int, np.ndarray], batches: int) -> Iterator[int]:
    """Enough of each setting to show a change. A batch of a rare event is mostly the same whatever its chance."""
    seen = Counter[int]()
    for place, batch in values.items():
        if seen[place // batches] < TELLING_VALUES:
            seen[place // batches] += len(batch) - int(np.unique(batch, return_counts=True)[1].max(initial=0))
            yield place


def _is_repeated(kept: np.ndarray, new: np.ndarray) -> bool:
    """Up to the rounding that another machine or number of threads brings."""
    return kept.shape == new.shape and np.allclose(kept, new, rtol=1e-9, atol=0, equal_nan=True)


def _outcome(simulation: Simulation, draws: Sequence[np.ndarray]) -> Simulated:
    if min(map(len, draws)) < 2:
        raise InputError(f"simulation '{simulation.name}' has a setting or control that draws fewer than two values")

    def measured(own: Sequence[np.ndarray]) -> list[Interval]:
        means = list(map(interval_of, own))
        name = simulation.slope
        return means if name is None else [slope_of([setting[name] for setting in simulation.settings], means)]

    count, (low, high) = len(simulation.settings), simulation.within
    found, control = measured(draws[:count]), measured(draws[count:])
    return Simulated(
        simulation.name,
        simulation.within,
        tuple(found),
        tuple(control),
        draws=sum(map(len, draws[:count])),
        agrees=all(low <= each.value <= high and each.high - each.low <= high - low for each in found),
        control_fails=any(each.high < low or each.low > high for each in control),
    )
