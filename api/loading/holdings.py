"""What an author's module holds, and whether another file has changed that since it was imported."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import MappingProxyType, ModuleType, SimpleNamespace
from typing import Any, Self

_CONTAINERS = (dict, MappingProxyType, list, tuple, set, frozenset, deque)


def _variables(module: ModuleType) -> list[Any]:
    return [v for name, v in vars(module).items() if not name.startswith("__") and not isinstance(v, ModuleType)]


def held(module: ModuleType) -> Iterator[Any]:
    """Its values: through containers, and through plain objects and the module's own classes."""
    pending, seen = _variables(module)[::-1], set[int]()
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        owner = getattr(value if isinstance(value, type) else type(value), "__module__", "")
        if isinstance(value, _CONTAINERS):
            pending += reversed(list(_inside(value)))
        elif owner == module.__name__ or isinstance(value, SimpleNamespace):
            slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()))
            pending += reversed([*getattr(value, "__dict__", {}).values(), *(getattr(value, s, None) for s in slots)])


def _inside(container: Any) -> Iterable[Any]:
    """A dict whose keys are its attributes may have a key called `values`."""
    return type(container).values(container) if isinstance(container, Mapping) else container


def _state(module: ModuleType) -> list[Any]:
    """`held` gives an object once, so the places that it stands in are listed too."""
    found = _variables(module)
    for value in held(module):
        found += (value, *(_inside(value) if isinstance(value, _CONTAINERS) else ()))
    return found


class Watch:
    """Inside, each source module outside the `libraries` is recorded as its import leaves it."""

    def __init__(self, libraries: tuple[str, ...]) -> None:
        self._libraries, self._states = libraries, dict[ModuleType, list[Any]]()

    def __enter__(self) -> Self:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        return self

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec, states = PathFinder.find_spec(name, path, target), self._states
        if spec is None or type(spec.loader) is not SourceFileLoader or name.partition(".")[0] == "attnproof":
            return None
        if spec.loader.path.startswith(self._libraries):
            return None

        class Recording(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                states[module] = _state(module)

        spec.loader = Recording(name, spec.loader.path)
        return spec

    def has_changes(self) -> bool:
        return any(list(map(id, _state(module))) != list(map(id, was)) for module, was in self._states.items())
