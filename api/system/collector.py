"""Python's garbage collector, kept out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    """Millions of small terms and proofs stay alive, and the collector would walk them again and again."""
    before = gc.get_threshold()
    gc.set_threshold(1_000_000, 1000, 1000)
    try:
        yield
    finally:
        gc.freeze()  # these two make all objects old, so that none is walked at once
        gc.unfreeze()
        gc.set_threshold(*before)
