"""From a target to its results: an id or prefix in the catalogue, a Python file, or a folder."""

import difflib
import gc
import importlib.machinery
import importlib.util
import os
import pkgutil
import re
import sys
import types
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.syntax.location import is_catalogue
from attnproof.symbolic.syntax.printing import source

from .modules import load, load_folder, results_in

Target = str | os.PathLike[str] | Result | types.ModuleType


def in_order(id: str) -> list[str | int]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", id)]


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


@cache
@rare_collections()
def catalogue(mentioning: str = "") -> dict[str, Result]:
    """With `mentioning`, only the modules whose text holds it are imported."""
    package = importlib.import_module("attnproof.theorems")
    specs = (
        importlib.util.find_spec(each.name) for each in pkgutil.walk_packages(package.__path__, "attnproof.theorems.")
    )
    names = (spec.name for spec in specs if spec and mentioning in Path(str(spec.origin)).read_text("utf-8"))
    found = distinct(result for name in names for result in results_in(importlib.import_module(name)))
    return {result.id: result for result in sorted(found, key=lambda result: in_order(result.id))}


def catalogued(id: str) -> Result | None:
    """Importing the whole catalogue takes seconds, so that is the last resort."""
    modules = [module for name, module in sys.modules.items() if is_catalogue(name)]
    imported = next((result for module in modules for result in results_in(module) if result.id == id), None)
    return imported or catalogue(f'"{id.removesuffix("/repaired")}"').get(id) or catalogue().get(id)


def find_result(id: str) -> Result:
    """The catalogue's result with this id, or one of your own as `FILE::ID`."""
    found = _resolve(id)
    if len(found) > 1:
        raise InputError(f"{id} holds {len(found)} results; name one, such as {found[0].id}")
    return found[0]


def _selected(results: dict[str, Result], name: str, where: str) -> list[Result]:
    found = (
        [results[name]]
        if name in results
        else [r for id, r in results.items() if id.startswith(name.rstrip("/") + "/")]
    )
    if not found:
        close = difflib.get_close_matches(name, results, 3, 0.6)
        raise InputError(
            f"'{name}' is {where}; "
            + (f"did you mean {' or '.join(close)}?" if close else "`attnproof list` shows the ids")
        )
    return found


def _resolve(target: Target) -> list[Result]:
    if isinstance(target, Result | types.ModuleType):
        if not (held := [target] if isinstance(target, Result) else results_in(target)):
            raise InputError(f"{target!r} states no result")
        return held
    if not isinstance(target, str | os.PathLike) or not os.fspath(target):
        raise InputError(f"a target is an id, a prefix, a file, a folder or a result, not {target!r}")
    place, _, id = os.fspath(target).partition("::")
    path = Path(place).expanduser()
    if not os.path.exists(path):
        if path.suffix == ".py":
            raise InputError(f"there is no file {path}")
        if id:
            raise InputError(f"there is no file or folder {path}; an id of the catalogue takes no ::")
        if exact := catalogued(place):
            return [exact]
        return _selected(catalogue(), place, "neither an id in the catalogue nor a file or folder")
    if not path.is_dir() and path.suffix.lower() != ".py":
        raise InputError(f"{path} is not a Python file")
    found = distinct(load_folder(path) if path.is_dir() else load([path], path.parent))
    if not found:
        raise InputError(
            f"{path} states no result; construct a Theorem, Proposition, Lemma or Corollary when the file is imported"
        )
    return _selected({result.id: result for result in found}, id, f"not an id in {path}") if id else found


def distinct(results: Iterable[Result]) -> list[Result]:
    found: dict[str, Result] = {}
    for result in results:
        first = found.setdefault(result.id, result)
        if first is not result and not _is_run_twice(first, result):
            places = [
                r.location if first.location != result.location else r.file or r.location for r in (first, result)
            ]
            raise InputError(f"two results have the id {result.id}: at {places[0]} and at {places[1]}")
    return list(found.values())


def _is_run_twice(first: Result, second: Result) -> bool:
    """Whether two targets, or a link, led to one file, which then said the same."""
    one_file = first.file and second.file and os.path.realpath(first.file) == os.path.realpath(second.file)
    said = ([list(r.claims), r.errata, r.unknown, *map(source, r.terms())] for r in (first, second))
    return bool(one_file) and first.module != second.module and next(said) == next(said)


def resolve(targets: Sequence[Target | Sequence[Target]]) -> list[Result]:
    """With no target, the catalogue."""
    flat = [each for target in targets for each in (target if isinstance(target, list | tuple) else [target])]
    if targets and not flat:
        raise InputError("the list of targets is empty")
    return distinct(result for target in flat for result in _resolve(target)) if flat else list(catalogue().values())  # type: ignore[arg-type]


def resolve_network(target: Target) -> Result:
    """The one result with a network that the target holds; a repair yields to what it repairs."""
    every = resolve([target])
    found = [result for result in every if result.construction is not None and result.repairs not in every]
    if not found:
        raise InputError(f"{', '.join(result.id for result in every)}: there is no network to run")
    if len(found) > 1:
        example = f"{target}::{found[0].id}" if os.path.exists(str(target)) else found[0].id
        raise InputError(f"{target} holds {', '.join(result.id for result in found)}; name one, as in {example}")
    return found[0]
