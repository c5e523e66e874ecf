"""Checks results in forked copies of this process, and brings their reports back."""

import io
import multiprocessing
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from itertools import groupby
from typing import Any, NamedTuple

from flint import arb

from attnproof.symbolic.checking.records import ResultReport
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.logic.terms import Term, make
from attnproof.symbolic.kernel.rules import Proof

from ..system.processes import CAN_FORK, started

FEWEST_RESULTS = 12  # below this, proving shared lemmas twice costs more than a second core saves


class _Task(NamedTuple):
    results: Sequence[Result]
    check: Callable[[Result], ResultReport]
    modules: Sequence[Sequence[int]]  # the places of each module's results
    taken: Any  # a shared flag for each module


_task: _Task
_last: int | None = None  # the module that this worker checked last


def _term(op: str, args: Any, data: Any, shape: Any, bound: Any) -> Term:
    return make(op, *args, data=data, shape=shape, bound=bound)


class _Writer(pickle.Pickler):
    """A result goes by its place in the task. A proof stays where the kernel made it."""

    def persistent_id(self, obj: Any) -> Any:
        return _task.results.index(obj) if isinstance(obj, Result) else -1 if isinstance(obj, Proof) else None

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is arb:
            return arb, tuple(
                tuple(map(int, part.man_exp())) for part in (obj.mid(), obj.rad())
            ) if obj.is_finite() else ("nan",)
        return (_term, (obj.op, obj.args, obj.data, obj.shape, obj.bound)) if type(obj) is Term else NotImplemented


class _Reader(pickle.Unpickler):
    def persistent_load(self, pid: Any) -> Any:
        return None if pid < 0 else _task.results[pid]


def _take() -> Sequence[int]:
    """Modules that were imported in turn share lemmas. So a worker goes on in order, or starts in the longest gap."""
    global _last
    with _task.taken.get_lock():
        free = [place for place, taken in enumerate(_task.taken) if not taken]
        gaps = [[place for _, place in run] for _, run in groupby(enumerate(free), lambda pair: pair[1] - pair[0])]
        longest = max(gaps, key=len)
        _last = _last + 1 if _last is not None and _last + 1 in free else longest[len(longest) // 2 * bool(longest[0])]
        _task.taken[_last] = True
    return _task.modules[_last]


def _run() -> bytes:
    reports, buffer = [_task.check(_task.results[place]) for place in _take()], io.BytesIO()
    for claim in (claim for report in reports for claim in report.claims):
        claim.proofs = ()
    _Writer(buffer).dump(reports)
    return buffer.getvalue()


def checked(results: Sequence[Result], check: Callable[[Result], ResultReport], jobs: int) -> Iterator[ResultReport]:
    """In any order. The results of one module go to one worker, since they share proofs."""
    modules: dict[str, list[int]] = {}
    for place, result in enumerate(results):
        modules.setdefault(result.module, []).append(place)
    if min(jobs, len(modules)) < 2 or len(results) < FEWEST_RESULTS or not CAN_FORK:
        yield from map(check, results)
        return
    global _task
    imported, fork = {name: place for place, name in enumerate(sys.modules)}, multiprocessing.get_context("fork")
    in_order = [modules[name] for name in sorted(modules, key=lambda name: imported.get(name, 0))]
    _task = _Task(results, check, in_order, fork.Array("b", len(modules)))
    with started(_run, [()] * len(modules), jobs, "fork") as futures:
        for done in as_completed(futures):
            yield from _Reader(io.BytesIO(done.result())).load()
