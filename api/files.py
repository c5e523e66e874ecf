"""Reading and writing the user's files. A write is complete or does not happen."""

import os
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

from attnproof.reports.templating import MARK
from attnproof.symbolic.kernel.errors import InputError

PathLike = str | os.PathLike[str]
MOST_BYTES = 50 * 2**20


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8; save it in that encoding") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is larger than the limit of {MOST_BYTES >> 20} MiB")
    return content


def write_atomically(path: Path, content: bytes | Callable[[Path], object]) -> None:
    """`content` may be a function that writes a file."""
    target = path.resolve()  # through a link, and not over it
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        try:
            draft.touch(exist_ok=False)
            mode = draft.stat().st_mode
            content(draft) if callable(content) else draft.write_bytes(content)
            draft.chmod(mode)
            with draft.open("ab") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def require_own(path: Path, mark: str) -> None:
    if path.is_dir() or (path.exists() and path.stat().st_size and mark.encode() not in path.read_bytes()[:400]):
        raise InputError(f"{path} was not written by attnproof, so it is left alone; move it or choose another place")


def require_own_figure(path: Path) -> None:
    if path.is_dir() or (path.exists() and path.stat().st_size and MARK.encode() not in path.read_bytes()):
        raise InputError(f"{path} was not written by attnproof, so it is left alone")


def write_all(folder: Path, files: Mapping[str, str], mark: str) -> None:
    """Nothing is written if any of it would replace a file that the toolkit did not write."""
    for name in files:
        require_own(folder / name, mark)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    for name, content in files.items():
        write_atomically(folder / name, content.encode())
