"""Worker processes that start from any caller, and end when it stops waiting or is killed."""

import multiprocessing
import os
import signal
import sys
import threading
import types
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from typing import Any, Literal, TypeVar

from attnproof.symbolic.kernel.errors import WorkerError

Value = TypeVar("Value")
CAN_FORK = sys.platform == "linux"  # elsewhere, system libraries crash in a forked copy


def start_method() -> Literal["fork", "spawn"]:
    return "fork" if CAN_FORK else "spawn"


def cores() -> int:
    """In a worker, ours or the user's, the other cores are taken."""
    if multiprocessing.parent_process() is not None:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(lifeline: Any, parents_end: Any, begin: Sequence[Any]) -> None:
    from threadpoolctl import threadpool_limits

    def follow_parent() -> None:
        with suppress(OSError, EOFError):
            lifeline.recv()
        os._exit(1)

    parents_end.close()
    threading.Thread(target=follow_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    # A fork copies none of OpenMP's threads, and would wait for them for ever.
    threadpool_limits(1)
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    if begin:
        begin[0](*begin[1:])


@contextmanager
def _as_plain_parent(method: str) -> Iterator[None]:
    """A pool's daemon may have workers that end with it. A spawned worker must not run the user's script again."""
    process, main = multiprocessing.current_process(), sys.modules["__main__"]
    is_daemon, process.daemon = process.daemon, False
    sys.modules["__main__"] = main if method == "fork" else types.ModuleType("__main__")
    try:
        yield
    finally:
        process.daemon, sys.modules["__main__"] = is_daemon, main


@contextmanager
def started(
    function: Callable[..., Value],
    calls: Sequence[tuple[Any, ...]],
    jobs: int,
    method: Literal["fork", "spawn"],
    begin: Sequence[Any] = (),
) -> Iterator[list[Future[Value]]]:
    """One future for each call. What still runs at the end of the block is ended.

    `begin` is a function and its arguments, which each worker calls first.
    """
    context = multiprocessing.get_context(method)
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(max(min(jobs, len(calls)), 1), context, _start_worker, (lifeline, held, begin))
    with lifeline, held:
        try:
            with _as_plain_parent(method):
                futures = [pool.submit(function, *arguments) for arguments in calls]
            yield futures
            pool.shutdown()
        except BrokenProcessPool:
            raise WorkerError("a worker process was killed, perhaps for lack of memory; run it again") from None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
