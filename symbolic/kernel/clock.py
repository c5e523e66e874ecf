"""Limits on work. Work is counted, not timed, so a slow or busy machine reaches the same verdicts.

Limits are given in seconds of a usual core, and work is charged in its microseconds.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from .errors import OutOfTime

BACKSTOP_FACTOR, LEAST_BACKSTOP = 20, 60.0  # the clock ends what takes this many times its work, and this many seconds
_STRIDE = 2000  # of work, between two looks at the clock


class _Meter(threading.local):
    used = 0
    limit = deadline = math.inf
    next_look: float = 0
    stops = 0  # how often the clock has had to end something


_meter = _Meter()


def charge(microseconds: int) -> None:
    meter = _meter
    meter.used += microseconds
    if meter.used >= meter.next_look:
        if meter.used > meter.limit or time.monotonic() > meter.deadline:
            raise OutOfTime
        meter.next_look = min(meter.used + _STRIDE, meter.limit)


def spent() -> int:
    """All that this thread has been charged. Only differences mean anything."""
    return _meter.used


def remaining() -> float:
    """In seconds on the clock."""
    return _meter.deadline - time.monotonic()


def stops() -> int:
    return _meter.stops


def note_stop() -> None:
    _meter.stops += 1


@contextmanager
def _limited(work: float, seconds: float, is_backstop: bool) -> Iterator[None]:
    meter = _meter
    limit, deadline = meter.limit, meter.deadline
    meter.limit, meter.deadline = min(limit, meter.used + 1e6 * work), min(deadline, time.monotonic() + seconds)
    meter.next_look = 0
    try:
        yield
    except OutOfTime:
        if meter.used > limit or time.monotonic() > deadline:
            raise
        meter.stops += is_backstop and meter.used <= meter.limit
    finally:
        meter.limit, meter.deadline, meter.next_look = limit, deadline, 0


def work_limit(seconds: float) -> AbstractContextManager[None]:
    """The block ends quietly when it has done this much work, but an outer limit still raises."""
    return _limited(seconds, max(BACKSTOP_FACTOR * seconds, LEAST_BACKSTOP), is_backstop=True)


def time_limit(seconds: float) -> AbstractContextManager[None]:
    """The same in seconds on the clock, for a limit that the user sets."""
    return _limited(math.inf, seconds, is_backstop=False)


@contextmanager
def unmetered() -> Iterator[None]:
    """For what is found once and then shared: it must cost the same whether or not it is at hand."""
    meter = _meter
    used, limit, meter.limit = meter.used, meter.limit, math.inf
    try:
        yield
    finally:
        meter.used, meter.limit, meter.next_look = used, limit, 0
