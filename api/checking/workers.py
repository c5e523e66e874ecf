"""Does one job on many items in other processes. What they find comes back as text."""

import gzip
import multiprocessing
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import closing, suppress
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.networks.long_outlines import MOST_FRAMES, allow_nesting
from attnproof.symbolic.stored.digests import Digests

from ..system import processes
from ..system.cluster import on_cluster
from ..system.collector import rare_collections
from ..system.sources import checking_code
from .transfer import KINDS, UNFIT, from_text, to_text

Job = Callable[[Any], Any]  # a function of the toolkit, perhaps with some plain arguments
Found = list[tuple[int, str | None]]  # by the item's place; None for what cannot be sent


class Work(NamedTuple):
    job: Job
    items: Sequence[Any]
    digests: Digests

    def on(self, places: Sequence[int]) -> Found:
        found: Found = []
        for place in places:
            value, text = self.job(self.items[place]), None
            with suppress(*UNFIT):
                text = to_text(value, self.digests([self.items[place]]).marks)
            found.append((place, text))
        return found


_work: Work
_groups: Sequence[Sequence[int]]
_taken: Any  # a flag for each group, which all the workers see
_last: int | None = None  # the group that this worker did last
_one_at_a_time = threading.Lock()  # FLINT's precision belongs to the process


def _packed(items: Sequence[Any]) -> bytes:
    return gzip.compress(to_text(list(items)).encode(), 1)


@lru_cache(maxsize=1)
@rare_collections()
def _unpacked(items: bytes) -> tuple[Sequence[Any], Digests]:
    allow_nesting(MOST_FRAMES)
    return from_text(gzip.decompress(items).decode()), Digests(KINDS)


def _begin(work: Work | tuple[Job, bytes], groups: Sequence[Sequence[int]], taken: Any) -> None:
    global _work, _groups, _taken
    _work, _groups, _taken = work if isinstance(work, Work) else Work(work[0], *_unpacked(work[1])), groups, taken


@rare_collections()
def _next_group() -> Found:
    """Neighbouring groups share lemmas. So a worker goes on in order, or starts in the longest gap."""
    global _last
    with _taken.get_lock():
        free = [place for place, taken in enumerate(_taken) if not taken]
        gaps = [[place for _, place in run] for _, run in groupby(enumerate(free), lambda pair: pair[1] - pair[0])]
        longest = max(gaps, key=len)
        _last = _last + 1 if _last is not None and _last + 1 in free else longest[len(longest) // 2 * bool(longest[0])]
        _taken[_last] = True
    return _work.on(_groups[_last])


def on_cores(work: Work, groups: Sequence[Sequence[int]], jobs: int) -> Iterator[tuple[int, str | None]]:
    """A forked worker has the items already."""
    method = processes.start_method()
    given = work if method == "fork" else (work.job, _packed(work.items))
    begin = (_begin, given, groups, multiprocessing.get_context(method).Array("b", len(groups)))
    with processes.started(_next_group, [()] * len(groups), jobs, method, begin) as futures:
        yield from (pair for done in as_completed(futures) for pair in done.result())


def _remotely(items: bytes, job: Job, places: Sequence[int], code: str) -> Found:
    if code != checking_code():
        raise InputError("a worker of the Dask cluster has another version of attnproof")
    with _one_at_a_time, rare_collections():
        return Work(job, *_unpacked(items)).on(places)


def on_scheduler(work: Work, groups: Sequence[Sequence[int]], address: str) -> Iterator[tuple[int, str | None]]:
    calls = {number: (work.job, places, checking_code()) for number, places in enumerate(groups)}
    with closing(on_cluster(address, _remotely, calls, _packed(work.items))) as done:
        yield from (pair for _, found in done for pair in found)
