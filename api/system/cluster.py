"""Calls on a Dask cluster."""

from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from attnproof.symbolic.kernel.errors import InputError, InternalError, WorkerError

Key = TypeVar("Key")


def on_cluster(
    address: str, function: Callable[..., Any], calls: Mapping[Key, tuple[Any, ...]], *common: bytes
) -> Generator[tuple[Key, Any], None, None]:
    """In any order. Each call starts with the `common` arguments, which travel once to each worker."""
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask: install attnproof with its [dask] extra") from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            held = [client.submit(bytes, each, pure=False) for each in common]
            keys = {client.submit(function, *held, *arguments, pure=False): key for key, arguments in calls.items()}
            for done in distributed.as_completed(keys, loop=client.loop):
                fault = done.exception() if done.status == "error" else None
                if fault and not isinstance(fault, distributed.KilledWorker | InputError | InternalError):
                    raise InputError(f"a batch failed on the Dask cluster: {type(fault).__name__}: {fault}")
                yield keys[done], done.result()
        except Exception as error:
            is_lost = isinstance(error, distributed.KilledWorker | CancelledError | OSError)
            if client.status == "running" and not is_lost:
                raise
            raise WorkerError(f"the Dask cluster at {address} lost the work; run it again to resume") from None
