"""The one object that holds what a run has found. The kernel's own caches are apart, and private to it."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from .kernel.clock import unmetered

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
MOST_ENTRIES = 50_000


class Table(OrderedDict[Any, Any]):
    """Forgets what was used longest ago, so that a long session stays within bounds."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def kept(self, key: Hashable, find: Callable[[], Value]) -> Value:
        if key in self:
            self.move_to_end(key)
            known: Value = self[key]
            return known
        found = self[key] = find()
        if len(self) > self._most:
            self.popitem(last=False)
        return found


class Run:
    """Proofs, reports and other findings that several results share. Nothing is lost by starting a new one but time."""

    def __init__(self) -> None:
        self._tables: dict[Hashable, Table] = {}

    def table(self, name: Hashable, most: int = MOST_ENTRIES) -> Table:
        if name not in self._tables:
            self._tables[name] = Table(most)
        return self._tables[name]

    def forget(self, changed: Hashable) -> None:
        """Anything may rest on what was found about it."""
        if any(changed in table for table in self._tables.values()):
            self._tables.clear()


_current = ContextVar("run", default=Run())  # noqa: B039


def current() -> Run:
    return _current.get()


@contextmanager
def new_run() -> Iterator[Run]:
    """Inside, nothing that was found before is at hand."""
    token = _current.set(run := Run())
    try:
        yield run
    finally:
        _current.reset(token)


def remembered(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Like `functools.cache`, for as long as the run lasts. Nobody is charged for the work."""

    @wraps(function)
    def once(*args: Arguments.args, **named: Arguments.kwargs) -> Value:
        table, key = _current.get().table(function), (*args, *named.items())
        if key in table:
            known: Value = table[key]
            return known
        with unmetered():
            return table.kept(key, lambda: function(*args, **named))

    return once
