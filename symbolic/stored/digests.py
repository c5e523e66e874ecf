"""A hash of a value's content. It is the same in every process."""

from hashlib import blake2b
from typing import Any, NamedTuple

from ..kernel.logic.terms import Mark
from .kinds import Kinds, NotData, flattened


class Digest(NamedTuple):
    """A mark has no content. The hash says which of its places hold the same one, and `marks` lists them in order."""

    hash: str
    marks: tuple[Mark, ...] = ()


class Digests:
    """The values must not change while this lives."""

    def __init__(self, kinds: Kinds) -> None:
        self._kinds = kinds
        self._known: dict[int, Digest | None] = {}
        self._alive: list[object] = []  # so that no id is used again

    def __call__(self, value: object) -> Digest:
        if (known := self._known.get(id(value))) is not None:
            return known
        if id(value) in self._known:
            raise NotData("a value holds itself")
        self._known[id(value)] = None
        self._alive.append(value)
        found = self._known[id(value)] = Digest("mark", (value,)) if type(value) is Mark else self._of_parts(value)
        return found

    def _of_parts(self, value: Any) -> Digest:
        kind, places = self._kinds.of(value), dict[Mark, int]()

        def refer(part: object) -> Any:
            hash, marks = self(part)
            return [hash, *[places.setdefault(mark, len(places)) for mark in marks]]

        parts = sorted(value, key=lambda part: self([part]).hash) if kind.name == "set" else kind.parts(value)
        written = ascii((kind.name, flattened(parts, refer)))
        return Digest(blake2b(written.encode(), digest_size=20).hexdigest(), tuple(places))
