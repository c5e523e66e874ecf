"""Values as a list of entries that JSON can hold. An entry is a kind and its parts; a number means an earlier entry."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..kernel.logic.terms import Mark
from .digests import Digests
from .kinds import Kinds, flattened, require

Entry = Sequence[Any]


class Writer:
    """The `shared` marks are the reader's too. They count as the first entries, and are not written."""

    def __init__(self, kinds: Kinds, shared: Sequence[Mark] = ()) -> None:
        self.entries: list[Entry] = []
        self._kinds, self._first, self._digests = kinds, len(shared), Digests(kinds)
        self._by_content: dict[object, int] = {mark: place for place, mark in enumerate(shared)}
        self._by_identity: dict[int, tuple[int, object]] = {}

    def __call__(self, value: Any) -> int:
        if (known := self._by_identity.get(id(value))) is not None:
            return known[0]
        kind = self._kinds.of(value)
        parts = sorted(value, key=lambda part: self._digests([part]).hash) if kind.name == "set" else kind.parts(value)
        entry = (kind.name, *flattened(parts, self))
        content = value if type(value) is Mark else repr(entry)  # True is not entry 1
        place = self._by_content.setdefault(content, self._first + len(self.entries))
        if place == self._first + len(self.entries):
            self.entries.append(entry)
        self._by_identity[id(value)] = place, value
        return place


def read(entries: Iterable[Entry], kinds: Kinds, shared: Sequence[Mark] = ()) -> list[Any]:
    """The value of each entry. Bad data may raise any error."""
    values: list[Any] = list(shared)

    def parts(written: Sequence[Any]) -> list[Any]:
        return [
            values[part] if (kind := type(part)) is int and part >= 0 else part if kind is str else other(part)
            for part in written
        ]

    def other(part: Any) -> Any:
        require(part is None or type(part) in (list, tuple, bool), "a part of no known form")
        return part if part is None or type(part) is bool else tuple(parts(part))

    for name, *written in entries:
        values.append(kinds.by_name[name].built(*parts(written)))
    return values
