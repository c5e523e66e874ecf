"""`attnproof.lock` and `attnproof.diff`."""

from dataclasses import dataclass
from pathlib import Path

from attnproof.reports.lock import changes, serial
from attnproof.reports.lock.entries import Entry, entry
from attnproof.symbolic.kernel.errors import InputError

from ..checking.runner import Progress, Report, check
from ..loading.targets import Target
from ..system.files import PathLike, read_text, require_own, write_atomically

LOCK_FILE = "attnproof.lock"


@dataclass(repr=False)
class Locked(Report):
    """The report, and the locked results that the targets did not hold."""

    kept: list[str]
    dropped: list[str]
    changed: list[str]  # whose entries are now different


def read_lock(path: Path) -> dict[str, Entry]:
    if not path.exists():
        raise InputError(f"there is no lock file {path}; `attnproof lock` writes one")
    return serial.from_text(read_text(path), str(path))


def _earlier_entries(path: Path, prune: bool) -> dict[str, Entry]:
    """A lock that cannot be read is replaced only when asked, and one of a later version never."""
    require_own(path, rf'(?s)\s*(\{{|<<<<<<<).*"format":\s*"{serial.FORMAT}"')
    try:
        return read_lock(path) if path.exists() and path.stat().st_size else {}
    except InputError as error:
        if serial.version_in(read_text(path)) > serial.VERSION:
            raise
        if not prune:
            raise InputError(f"{error}. Mend it, or give --prune to replace it") from None
        return {}


def lock(
    *targets: Target, file: PathLike = LOCK_FILE, prune: bool = False, fresh: bool = False, progress: Progress = None
) -> Locked:
    """Check the targets, and record what they say. The file's other results stay, unless `prune` drops them."""
    _earlier_entries(Path(file), prune)  # a file that will be refused should not cost a check
    report = check(*targets, fresh=fresh, progress=progress)
    earlier, now = _earlier_entries(Path(file), prune), {result.id: entry(result) for result in report}
    others = sorted(earlier.keys() - now.keys())
    changed = sorted(id for id in earlier.keys() & now.keys() if earlier[id] != now[id])
    write_atomically(Path(file), serial.to_text(now if prune else earlier | now).encode())
    return Locked(report.results, report.device, [] if prune else others, others if prune else [], changed)


def diff(*targets: Target, file: PathLike = LOCK_FILE, fresh: bool = False, progress: Progress = None) -> changes.Diff:
    """Check the targets, and compare them with the lock file by meaning."""
    locked = read_lock(Path(file))
    return changes.diff(locked, check(*targets, fresh=fresh, progress=progress).results)
