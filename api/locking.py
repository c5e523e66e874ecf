"""`attnproof.lock` and `attnproof.diff`."""

from contextlib import suppress
from pathlib import Path

from attnproof.reports import changes
from attnproof.reports import lock as lock_format
from attnproof.symbolic.kernel.errors import InputError

from .files import PathLike, read_text, require_own, write_atomically
from .runner import Progress, Report, check
from .targets import Target

LOCK_FILE = "attnproof.lock"


def read_lock(path: Path) -> dict[str, lock_format.Entry]:
    if not path.exists():
        raise InputError(f"there is no lock file {path}; `attnproof lock` writes one")
    return lock_format.from_text(read_text(path), str(path))


def locked_ids(path: Path) -> set[str]:
    """None of them, if the file cannot be read: `lock` then refuses it or replaces it."""
    with suppress(InputError):
        return set(read_lock(path))
    return set()


def require_lock_place(path: Path) -> None:
    """A lock of a later version is kept: this one could not write back all that it holds."""
    require_own(path, lock_format.FORMAT)
    if path.is_file() and (version := lock_format.version_in(read_text(path))) > lock_format.VERSION:
        raise InputError(
            f"{path} has format version {version}, and this attnproof writes {lock_format.VERSION}; upgrade it"
        )


def lock(*targets: Target, file: PathLike = LOCK_FILE, progress: Progress = None) -> Report:
    """Check the targets, and record their hypotheses, premises, verdicts and bounds."""
    require_lock_place(Path(file))
    report = check(*targets, progress=progress)
    write_atomically(Path(file), lock_format.to_text(report.results).encode())
    return report


def diff(*targets: Target, file: PathLike = LOCK_FILE, progress: Progress = None) -> changes.Diff:
    """Check the targets, and compare them with the lock file by meaning."""
    locked = read_lock(Path(file))
    return changes.diff(locked, check(*targets, progress=progress).results)
