"""Refuses a run that cannot fit, before anything is allocated."""

from attnproof.symbolic.kernel.errors import InputError

from ..weights import Weights
from .arrays import Arrays

OBJECT_BYTES = 100  # of a rational or a multiple-precision number
ALWAYS_FITS = 1 << 26


def require_memory(weights: Weights, batch: int, arrays: Arrays, *, whole: bool, literal: bool) -> None:
    """By what the run must hold at once: with `whole` every token, and with `literal` the dense scores and matrices."""
    tokens, D = weights.tokens, weights.dimension
    entries = batch * tokens * D * 2 * whole + (2 * batch * tokens**2 + 3 * D**2) * literal
    way = "without literal=True, or " * literal + "in smaller batches" + ", or with predict" * (not literal)
    require_room(entries, arrays, way)


def require_room(entries: int, arrays: Arrays, way: str = "in smaller batches") -> None:
    needed = entries * (OBJECT_BYTES if arrays.dtype == object else arrays.dtype.itemsize)
    if needed > ALWAYS_FITS and needed > arrays.memory():
        raise InputError(
            f"this run needs at least {needed / 2**30:,.0f} GiB, and there are {arrays.memory() / 2**30:,.0f}; "
            f"run it {way}"
        )
