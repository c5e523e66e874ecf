"""Makes each claim in a theorem file a pytest item. It loads the toolkit only when it meets such a file."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .loading.discovery import PassedOver, Sighting, is_a_tool_s, not_run, python_files, sighting

if TYPE_CHECKING:
    from attnproof.symbolic.claims.results import Result

    from .checking.runner import Checked

LOCK_FILE = "attnproof.lock"
_UNBRACKETED = str.maketrans("[]", "()")
_lock_holders = pytest.StashKey[dict[Path, Path]]()  # the file under which each lock is tested
_sightings = pytest.StashKey[dict[Path, Sighting]]()  # pytest reads a folder again for each file that is named
_imported = pytest.StashKey[set[Path]]()  # by the theorem files
_reports = pytest.StashKey[dict["Result", "Checked"]]()
_changes = pytest.StashKey[dict[tuple["Result", Path], list[Any]]]()  # against a lock, for all of a result's claims
_sharing_a_lock = pytest.StashKey[dict[Path | None, dict[str, "Result"]]]()  # their ids must differ


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("attnproof").addoption(
        "--attnproof-lock", type=Path, help=f"the lock file; by default, the nearest {LOCK_FILE}"
    )
    parser.getgroup("attnproof").addoption(
        "--attnproof-fresh", action="store_true", help="do not use attnproof's cache"
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Iterator[None]:
    """pytest would import a theorem file that is named directly as a test module too, without its neighbours."""
    outcome: Any = yield
    known = parent.config.stash.setdefault(_sightings, {})
    if (seen := known.get(file_path)) is None:
        seen = known[file_path] = sighting(file_path, _folder_of(file_path, parent.config))
        if seen.remark:
            warnings.warn(seen.remark, PassedOver, stacklevel=1)
    if file_path.name == LOCK_FILE or seen.is_run:
        has_tests = _may_hold_tests(file_path, parent.config)
        others = [each for each in outcome.get_result() if has_tests or type(each) is not pytest.Module]
        outcome.force_result([TheoremFile.from_parent(parent, path=file_path), *others])


def _may_hold_tests(file: Path, config: pytest.Config) -> bool:
    """Whether it binds a name that pytest would collect."""
    source = file.read_text("latin-1")
    bound = re.findall(
        r"^\s*(?:(?:async +)?def +(\w+)|class +(\w+))|^(\w+) *=|^from .* import (.*)", source, re.MULTILINE
    )
    names = re.findall(r"\w+", " ".join(map(" ".join, bound)))
    patterns = (*config.getini("python_functions"), *config.getini("python_classes"))
    return "TestCase" in source or any(fnmatchcase(name, f"{pattern}*") for name in names for pattern in patterns)


@pytest.hookimpl(hookwrapper=True)
def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> Iterator[None]:
    """By default pytest enters no folder called build or dist, and no hidden one."""
    outcome: Any = yield
    folder = collection_path
    is_by_default = folder.name.startswith(".") or folder.name in ("build", "dist", "venv")
    if outcome.get_result() and is_by_default and folder.is_dir() and not is_a_tool_s(folder):
        with suppress(OSError):
            if any(sighting(file, _folder_of(file, config)).is_run for file in python_files(folder)):
                warnings.warn(f"pytest does not enter {folder}; name it to check its results", PassedOver, stacklevel=1)


def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    """A lock that is named is tested even where no theorem file is left."""
    lock: Path | None = session.config.getoption("attnproof_lock")
    if lock is not None and lock.resolve() not in session.config.stash.get(_lock_holders, {}):
        items.append(LockItem.from_parent(session, name=f"nothing in {lock.name} has vanished", lock=lock.resolve()))


def pytest_collection_finish(session: pytest.Session) -> None:
    stash, named = session.config.stash, set(_named(session.config))
    doubtful = {file for file, seen in stash.get(_sightings, {}).items() if seen.is_doubtful}
    if idle := [file for file in doubtful - stash.get(_imported, set()) if not named.isdisjoint((file, *file.parents))]:
        warnings.warn(not_run(sorted(idle)), PassedOver, stacklevel=1)


def _named(config: pytest.Config) -> Iterator[Path]:
    return (Path(os.path.abspath(config.invocation_params.dir / each.partition("::")[0])) for each in config.args)


def _folder_of(file: Path, config: pytest.Config) -> Path:
    """The folder on the command line that led to this file, as `attnproof check` would take it."""
    return next((folder for folder in _named(config) if folder in file.parents), file.parent)


def _checked(result: Result, config: pytest.Config) -> Checked:
    from .checking.runner import check

    if result not in (known := config.stash.setdefault(_reports, {})):
        known[result] = check(result, fresh=config.getoption("attnproof_fresh"))[0]
    return known[result]


class ClaimFailure(Exception):
    pass


class _Plain:
    """Shows our message, and no traceback through the toolkit."""

    def _message(self, excinfo: pytest.ExceptionInfo[BaseException]) -> str | None:
        from attnproof.symbolic.kernel.errors import InputError

        return str(excinfo.value) if isinstance(excinfo.value, ClaimFailure | InputError) else None


class TheoremFile(_Plain, pytest.File):
    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        from .loading.modules import distinct, load

        chosen: Path | None = self.config.getoption("attnproof_lock")
        nearest = (folder / LOCK_FILE for folder in self.path.parents if (folder / LOCK_FILE).is_file())
        lock = chosen.resolve() if chosen else next(nearest, None)
        files = [] if self.path.name == LOCK_FILE else [self.path]
        results = distinct(
            load(files, _folder_of(self.path, self.config), self.config.stash.setdefault(_imported, set()))
        )
        others = self.config.stash.setdefault(_sharing_a_lock, {}).setdefault(lock, {})
        for result in results:
            distinct([others.setdefault(result.id, result), result])
            yield ResultClaims.from_parent(self, name=result.id, result=result, lock=lock)
        if (
            lock is not None
            and self.config.stash.setdefault(_lock_holders, {}).setdefault(lock, self.path) == self.path
        ):
            yield LockItem.from_parent(self, name=f"nothing in {lock.name} has vanished", lock=lock)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return self._message(excinfo) or super().repr_failure(excinfo)


class ResultClaims(pytest.Collector):
    def __init__(self, *, result: Result, lock: Path | None, **rest: Any) -> None:
        super().__init__(**rest)
        self._result, self._lock = result, lock

    def collect(self) -> Iterator[pytest.Item]:
        result, names = self._result, set[str]()
        for claim in (*result.claims, *(premise.name for premise in result.premises)):
            name = (
                re.sub(r":+", ":", " ".join(claim.split())).translate(_UNBRACKETED) or "claim"
            )  # as an id can hold it
            while name in names:
                name += "'"
            names.add(name)
            item = ClaimItem.from_parent(self, name=name, result=result, claim=claim, lock=self._lock)
            if claim in result.errata:
                item.add_marker(pytest.mark.xfail(reason=result.errata[claim], strict=True, raises=Refuted))
            yield item


class Refuted(ClaimFailure):
    """The only way in which an erratum may fail."""


class _Item(_Plain, pytest.Item):
    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return self._message(excinfo) or super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid.partition("::")[2]


class ClaimItem(_Item):
    def __init__(self, *, result: Result, claim: str, lock: Path | None, **rest: Any) -> None:
        super().__init__(**rest)
        self._result, self._claim, self._lock = result, claim, lock

    def runtest(self) -> None:
        from attnproof.reports.display import terminal
        from attnproof.reports.lock import changes

        from .commands.lock import read_lock

        report = _checked(self._result, self.config)
        if self._lock is not None:
            known = self.config.stash.setdefault(_changes, {})
            if (key := (self._result, self._lock)) not in known:
                locked = read_lock(self._lock).get(report.id)
                known[key] = changes.result_changes(locked, report) if locked else []
            names = [claim.name for claim in report.claims]
            own = ("", self._claim, *(change.claim for change in known[key] if change.claim not in names))
            if regressions := [str(change) for change in known[key] if change.status and change.claim in own]:
                raise ClaimFailure("\n".join((f"against {self._lock.name}:", *regressions)))
        claim = next(
            (claim for claim in report.claims if claim.name == self._claim), None
        )  # None: an unrefuted premise
        if claim is None:
            return
        notes = terminal.claim_failure_lines(report, claim)
        message = terminal.plain(map(terminal.Line, (f"{report.id}, {claim.name}: {claim.verdict}", *notes)))
        if claim.verdict in ("refuted", "ill-posed"):
            raise Refuted(message)
        if claim.is_open and claim.status:
            raise ClaimFailure(message)
        if claim.is_open:
            pytest.skip(claim.declared_unknown or "")
        if report.failed_steps and claim is report.claims[0]:
            self.warn(pytest.PytestWarning(message))


class LockItem(_Item):
    def __init__(self, *, lock: Path, **rest: Any) -> None:
        super().__init__(**rest)
        self._lock = lock

    def runtest(self) -> None:
        from attnproof.reports.lock import changes

        from .commands.lock import read_lock
        from .loading.catalogue import catalogued
        from .loading.modules import load

        locked = read_lock(self._lock)
        missing = locked.keys() - {item._result.id for item in self.session.items if isinstance(item, ClaimItem)}
        folder = self._lock.parent
        for file in python_files(folder) if missing else ():  # this run may have left some files out
            missing -= {result.id for result in load([file] * sighting(file, folder).is_run, folder)}
        for result in catalogued(sorted(missing)):  # it may have been the user's own
            found = changes.result_changes(locked[result.id], _checked(result, self.config))
            missing -= set() if any(change.status for change in found) else {result.id}
        if missing:
            raise ClaimFailure(f"vanished since {self._lock.name} was written: {', '.join(sorted(missing))}")
