"""The kernel's caches. It believes what they hold, so no other code reads or writes them."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar


class Keeper(Protocol):
    @property
    def _kept(self) -> dict[Any, Any]: ...


Owner = TypeVar("Owner", bound=Keeper)
Value = TypeVar("Value")


def kept(function: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """Its value stays with the term or network that it is about. The value must never be changed in place."""

    @wraps(function)
    def once(owner: Owner) -> Value:
        found: Value | None = owner._kept.get(function)
        if found is None:
            found = owner._kept[function] = function(owner)
        return found

    return once
