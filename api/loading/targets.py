"""From a target to its results: an id or prefix in the catalogue, a Python file, or a folder."""

import difflib
import os
import types
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from attnproof.reports.display.documents import listing_json
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.errors import InputError

from .catalogue import catalogue, catalogued, index
from .modules import distinct, load, load_folder, results_in

Target = str | os.PathLike[str] | Result | types.ModuleType


def find_result(id: str) -> Result:
    """The catalogue's result with this id, or one of your own as `FILE::ID`."""
    found = _resolve(id)
    if len(found) > 1:
        raise InputError(f"{id} holds {len(found)} results; name one, such as {found[0].id}")
    return found[0]


def _selected(ids: Collection[str], name: str, where: str, place: str = "") -> list[str]:
    found = [name] if name in ids else [id for id in ids if id.startswith(name.rstrip("/") + "/")]
    if not found:
        by_letters = {id.casefold(): id for id in ids}
        close = [by_letters[each] for each in difflib.get_close_matches(name.casefold(), by_letters, 3, 0.6)]
        raise InputError(
            f"'{name}' is {where}; "
            + (
                f"did you mean {' or '.join(close)}?"
                if close
                else f"`attnproof list{place and ' '}{place}` shows the ids"
            )
        )
    return found


def _in_catalogue(name: str) -> list[str]:
    return _selected(index(), name, "neither an id in the catalogue nor a file or folder")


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
        return catalogued(_in_catalogue(place))
    if not path.is_dir() and path.suffix.lower() != ".py":
        raise InputError(f"{path} is not a Python file")
    found = distinct(load_folder(path) if path.is_dir() else load([path], path.parent))
    if not found:
        raise InputError(
            f"{path} states no result; construct a Theorem, Proposition, Lemma or Corollary when the file is imported"
        )
    by_id = {result.id: result for result in found}
    return [by_id[each] for each in _selected(by_id, id, f"not an id in {path}", place)] if id else found


def resolve(targets: Sequence[Target | Sequence[Target]]) -> list[Result]:
    """With no target, the catalogue."""
    flat = [each for target in targets for each in (target if isinstance(target, list | tuple) else [target])]
    if targets and not flat:
        raise InputError("the list of targets is empty")
    return distinct(result for target in flat for result in _resolve(target)) if flat else list(catalogue().values())  # type: ignore[arg-type]


def listing(targets: Sequence[str]) -> list[dict[str, Any]]:
    """The catalogue is listed from its index."""
    if any(
        not name or "::" in name or name.endswith(".py") or os.path.exists(os.path.expanduser(name)) for name in targets
    ):
        return list(map(listing_json, resolve(targets)))
    ids = dict.fromkeys(id for name in targets for id in _in_catalogue(name)) or index()
    return [{key: value for key, value in index()[id].items() if key != "module"} for id in ids]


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
