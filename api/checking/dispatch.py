"""Finds a job's answer for each item: in the cache, in other processes, or here."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.stored.digests import Digest, Digests

from ..loading.modules import authors_code
from ..system.cache import Cache
from ..system.processes import cores
from ..system.sources import toolkit
from . import workers
from .transfer import KINDS, UNFIT, from_text, to_text

FEWEST_ITEMS = 12  # below this, proving shared lemmas twice costs more than a second core saves


class Where(NamedTuple):
    jobs: int | None = None
    scheduler: str | None = None
    fresh: bool = False  # the cache is neither read nor written


class Answer(NamedTuple):
    """What a job returns."""

    value: Any
    is_final: bool = True  # not so if the clock cut it short


class Item(NamedTuple):
    data: Any
    group: Hashable  # those of one group share proofs, and go to one worker
    location: str


def _run(job: workers.Job, data: Any) -> tuple[Any, ...]:
    return tuple(job(data))


def answers(job: partial[Answer], items: Sequence[Item], where: Where) -> Iterator[tuple[int, Any, bool]]:
    """In any order: an item's place, its value, and whether that came from the cache."""
    if where.jobs is not None and where.jobs < 1:
        raise InputError("jobs must be at least 1")
    jobs, cache, digests = where.jobs or cores(), Cache(), Digests(KINDS)
    may_leave = where.scheduler is not None or (jobs > 1 and len(items) >= FEWEST_ITEMS)
    known = dict(_digests(items, digests)) if may_leave or not where.fresh else {}
    prefix = "" if where.fresh else f"{toolkit()} {job.func.__name__} {job.keywords!a}"
    keys = {} if where.fresh else {place: f"{prefix} {digest.hash}" for place, digest in known.items()}

    def keep(place: int, answer: Answer, text: Callable[[], str]) -> None:
        if place in keys and answer.is_final:
            with suppress(*UNFIT):
                cache.put(keys[place], text())

    left = dict.fromkeys(range(len(items)))
    for place, key in keys.items():
        if (kept := _kept(cache, key, known[place])) is not None:
            del left[place]
            yield place, kept.value, True
    try:
        sent = [place for place in left if place in known]
        for place, text in _elsewhere(job, items, sent, digests, where._replace(jobs=jobs)) if may_leave else ():
            del left[place]
            keep(place, answer := Answer(*from_text(text, known[place].marks)), partial(str, text))
            yield place, answer.value, False
        for place in left:
            answer = job(items[place].data)
            keep(place, answer, lambda: to_text(tuple(answer), known[place].marks))  # noqa: B023
            yield place, answer.value, False
    finally:
        cache.trim()


def _kept(cache: Cache, key: str, digest: Digest) -> Answer | None:
    with suppress(Exception):  # whatever is wrong with an entry, it is a miss
        return None if (text := cache.get(key)) is None else Answer(*from_text(text, digest.marks))
    return None


def _digests(items: Sequence[Item], digests: Digests) -> Iterator[tuple[int, Digest]]:
    """This runs the proof functions. What is no plain data has no digest, and is done here each time."""
    for place, item in enumerate(items):
        digest = None
        with authors_code(item.location), suppress(*UNFIT):
            digest = digests([item.data])
        yield from [(place, digest)] if digest else ()


def _elsewhere(
    job: workers.Job, items: Sequence[Item], places: Sequence[int], digests: Digests, where: Where
) -> Iterator[tuple[int, str]]:
    groups: dict[Hashable, list[int]] = {}
    for number, place in enumerate(places):
        groups.setdefault(items[place].group, []).append(number)
    work = workers.Work(partial(_run, job), [items[place].data for place in places], digests)
    if where.scheduler is not None and places:
        found = workers.on_scheduler(work, list(groups.values()), where.scheduler)
    elif len(groups) > 1 and len(places) >= FEWEST_ITEMS:
        found = workers.on_cores(work, list(groups.values()), where.jobs or 1)
    else:
        return
    yield from ((places[number], text) for number, text in found if text is not None)
