"""Runs an author's files, each with its own neighbours, and takes the results that they construct."""

import importlib.machinery
import importlib.util
import itertools
import os
import sys
import sysconfig
import traceback
import types
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any
from weakref import WeakSet

from attnproof.symbolic.claims.results import MADE, Result
from attnproof.symbolic.kernel.errors import InputError, InternalError, OutOfTime
from attnproof.symbolic.networks.layers import LocatedError
from attnproof.symbolic.networks.long_outlines import MOST_FRAMES, allow_nesting
from attnproof.symbolic.syntax.location import describe, is_toolkit
from attnproof.symbolic.syntax.printing import source

from .discovery import (
    CHANGES_PATH,
    PassedOver,
    absolute_imports,
    late_imports,
    not_run,
    python_files,
    search_path,
    sighting,
)
from .holdings import Watch, held

TOO_DEEP = "something nests without end, or too deeply; write a long recurrence with sequence() or Repeat"
_drafts = WeakSet[Result]()  # a helper that remembers one may hand it to a later file
_running: set[Path] = set()
_serial = itertools.count()
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def results_in(module: types.ModuleType) -> list[Result]:
    """All that the module constructs, but for its drafts."""
    return _sorted_out(module)[0]


def _sorted_out(module: types.ModuleType) -> tuple[list[Result], list[Result]]:
    """The results and the drafts. A draft serves another result, and the module does not keep it."""
    kept = [
        each
        for each in held(module)
        if isinstance(each, Result) and (each.module == module.__name__ or each in _drafts)
    ]
    others = [result for result in vars(module).get(MADE, ()) if result not in kept]
    return [*kept, *(r for r in others if not r.serves)], [result for result in others if result.serves]


@contextmanager
def authors_code(fallback: str) -> Iterator[None]:
    """An error while running an author's file is reported at their line, and what they print stays off stdout."""
    allow_nesting(MOST_FRAMES)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (InternalError, OutOfTime, AuthorError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # also an exit, or a skip of pytest's
        lines = [
            describe(frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if not is_toolkit(frame.f_globals.get("__name__", ""))
            and not frame.f_code.co_filename.startswith((*_LIBRARIES, "<"))
        ]
        message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename:
            lines, message = [describe(error.filename, error.lineno)], f"SyntaxError: {error.msg}"
        elif isinstance(error, RecursionError):
            message = TOO_DEEP
        elif isinstance(error, LocatedError):
            lines = [error.location]
        elif not lines and not isinstance(error, InputError | SyntaxError | ValueError):
            raise
        raise AuthorError(f"{lines[-1] if lines else fallback}: {message}") from None


class AuthorError(InputError):
    """Already says where in the author's file it is."""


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


def load_folder(folder: Path) -> list[Result]:
    """Of the files that use the toolkit, each is run, or is imported by one that is, or is named in a warning."""
    seen = {file: sighting(file, folder) for file in python_files(folder)}
    imported: set[Path] = set()
    found = load([file for file in seen if seen[file].is_run], folder, imported)
    doubtful = [file for file in seen if seen[file].is_doubtful]
    found += load([file for file in doubtful if Path(os.path.abspath(file)) in imported], folder)
    remarks = [each.remark for each in seen.values() if each.remark]
    if idle := [file for file in doubtful if Path(os.path.abspath(file)) not in imported]:
        remarks.append(not_run(idle))
    for remark in remarks:
        warnings.warn(remark, PassedOver, stacklevel=1)
    return found


def load(files: Sequence[Path], folder: Path, imported: set[Path] | None = None) -> list[Result]:
    """Runs the files afresh. They may import their neighbours, which are added to `imported`; none stays loaded."""
    found: list[Result] = []
    paths, root = [Path(os.path.abspath(file)) for file in files], Path(os.path.abspath(folder))
    # The files of a folder share their imports, until one changes where modules are found or what a module holds.
    for _, group in itertools.groupby(paths, lambda f: f if CHANGES_PATH.search(f.read_bytes()) else f.parent):
        pending = deque(group)
        while pending:
            with _apart(folders := search_path(pending[0], root)) as package, Watch(_LIBRARIES) as watch:
                path, before, made = list(sys.path), set(sys.modules), list[Result]()
                made += _run(pending.popleft(), package)
                while pending and sys.path == path and not watch.has_changes():
                    made += _run(pending.popleft(), package)
                names = filter(_is_authors, sorted(sys.modules.keys() - before))
                sources = [file for file in map(_origin, names) if _is_source(file)]
                _require_own_neighbours(sources)
                packages = {n: m for n, m in sys.modules.items() if n.partition(".")[0] == package.__name__}
            late = (name for file in sources for name in late_imports(file))
            if any(
                name == "." or importlib.machinery.PathFinder.find_spec(name, list(map(str, folders))) for name in late
            ):
                _keep_neighbours(made, folders, packages)
            found += made
            (set() if imported is None else imported).update(sources)
    return found


def _require_own_neighbours(files: Iterable[Path]) -> None:
    """Python has one module for each name, so a file imported from another folder may get a stranger."""
    for file in (file for file in files if not file.with_name("__init__.py").exists()):
        for name in sorted(absolute_imports(file) & sys.modules.keys()):
            own, got = file.with_name(f"{name}.py"), _origin(name)
            if own.is_file() and own != file and _is_authors(name) and got.is_file() and not own.samefile(got):
                raise InputError(
                    f"{file} imports {name}, which here is {got} and not its neighbour; rename one of them"
                )


def _keep_neighbours(results: Iterable[Result], folders: Sequence[Path], packages: Mapping[str, Any]) -> None:
    """For the functions that run later, and import a neighbour then."""

    def among(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def run(*args: Any, **named: Any) -> Any:
            with _apart(folders):
                sys.modules.update(packages)  # for relative imports
                return function(*args, **named)

        return run

    for result in results:
        result.proof, result.defaults = (each and among(each) for each in (result.proof, result.defaults))
        result.simulations = [replace(each, draw=among(each.draw)) for each in result.simulations]


def _run(file: Path, package: types.ModuleType) -> list[Result]:
    if file in _running:
        raise InputError(
            f"{file} is asked for one of its results while it is still being run; import the result instead"
        )
    _running.add(file)
    try:  # the file may change the folder, or silence warnings
        with authors_code(describe(str(file), 1)), chdir(Path.cwd()), warnings.catch_warnings():
            results, drafts = _sorted_out(_imported(package, file))
    finally:
        _running.remove(file)
    _drafts.difference_update(results)
    _drafts.update(drafts)
    if ids := [id for id in dict.fromkeys(draft.id for draft in drafts) if id not in {r.id for r in results}]:
        reason = "it is in no variable, and only serves another result"
        warnings.warn(f"{file}: the draft {', '.join(ids)} is not checked: {reason}", PassedOver, stacklevel=1)
    return results


@contextmanager
def _apart(folders: Sequence[Path]) -> Iterator[types.ModuleType]:
    """Inside, a module's name means the file in these folders, whatever was imported under that name before."""
    package, places = types.ModuleType(f"attnproof_files_{next(_serial)}"), list(map(str, folders))
    package.__path__ = [places[-1]]
    importlib.invalidate_caches()
    tops = (name for name in list(sys.modules) if "." not in name and _is_authors(name))
    shadowed = {name for name in tops if importlib.machinery.PathFinder.find_spec(name, places)}
    hidden = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in shadowed}
    before, path, bytecode = set(sys.modules), list(sys.path), sys.dont_write_bytecode
    sys.modules[package.__name__], sys.dont_write_bytecode = package, True
    sys.path[:] = [*places[:-1], *path, places[-1], str(Path.cwd())]
    try:
        yield package
    finally:
        own = [os.path.abspath(place) for place in (*places, *sys.path) if place in places or place not in path]
        new = [name for name in sys.modules.keys() - before if _is_authors(name)]
        top_of = {name: name.partition(".")[0] for name in new}
        gone = {top for top in top_of.values() if any(map(_origin(top).is_relative_to, own))}
        # A helper from elsewhere that has imported one of these would keep it for the next folder.
        sources = {name: _origin(name) for name in new if top_of[name] not in gone and _is_source(_origin(name))}
        while more := {
            top_of[n] for n, file in sources.items() if top_of[n] not in gone and absolute_imports(file) & gone
        }:
            gone |= more
        for name in (name for name in new if top_of[name] in gone):
            del sys.modules[name]
        sys.modules.update(hidden)
        sys.path[:], sys.dont_write_bytecode = path, bytecode


def _origin(name: str) -> Path:
    fields: Mapping[str, Any] = getattr(sys.modules[name], "__dict__", {})
    folders = getattr(fields.get("__path__"), "_path", fields.get("__path__"))  # a namespace package searches anew
    place = fields.get("__file__") or next(iter(folders or ()), None)
    return Path(os.path.abspath(place)) if place else Path()


def _is_source(origin: Path) -> bool:
    return origin.suffix == ".py" and origin.is_file()


def _is_authors(name: str) -> bool:
    top = name.partition(".")[0]
    if top in ("attnproof", "__main__") or top not in sys.modules:
        return False
    origin = _origin(top)
    return origin.is_absolute() and "site-packages" not in origin.parts and not str(origin).startswith(_LIBRARIES)


def _imported(package: types.ModuleType, file: Path) -> types.ModuleType:
    root = Path(package.__path__[0])
    folders = list(file.parent.relative_to(root).parts)
    between = [folder for folder in file.parents[: len(folders)] if not (folder / "__init__.py").exists()]
    # A name with a dot cannot be imported, nor a folder beside a file of its name, nor a file beside such a package.
    is_reachable = not any("." in part for part in folders) and not any(Path(f"{f}.py").exists() for f in between)
    parents, is_package = folders * is_reachable, file.stem == "__init__"
    is_plain = file.suffix == ".py" and "." not in file.stem and not (file.with_suffix("") / "__init__.py").exists()
    if is_reachable and is_plain and (folders or not is_package):
        return importlib.import_module(".".join((package.__name__, *folders, *[file.stem] * (not is_package))))
    if not is_reachable:  # its own folder then stands in for its package
        parents = [f"folder_{next(_serial)}"]
        stand_in = sys.modules[f"{package.__name__}.{parents[0]}"] = types.ModuleType(
            f"{package.__name__}.{parents[0]}"
        )
        stand_in.__path__ = [str(file.parent)]
    name = ".".join((package.__name__, *parents, f"file_{next(_serial)}"))  # thm3.2.py has no import name
    loader = importlib.machinery.SourceFileLoader(name, str(file))
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__, module.__loader__, module.__package__ = str(file), loader, name.rpartition(".")[0]
    loader.exec_module(module)
    return module
