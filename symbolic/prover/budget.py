"""A limit on solver queries. Unlike a time limit, it ends an attempt at the same place on any machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_left: ContextVar[tuple[list[int], ...]] = ContextVar("queries left", default=())


class _Spent(Exception):
    pass


def spend(queries: int = 1) -> None:
    for account in _left.get():
        account[0] -= queries
    if any(account[0] < 0 for account in _left.get()):
        raise _Spent


@contextmanager
def budget(queries: int) -> Iterator[None]:
    """The block ends quietly when its queries are spent, unless an outer budget is spent too."""
    outer = _left.get()
    token = _left.set((*outer, [queries]))
    try:
        yield
    except _Spent:
        if any(account[0] < 0 for account in outer):
            raise
    finally:
        _left.reset(token)
