"""Reading and writing the user's files. A write is complete or does not happen."""

import codecs
import os
import re
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

from attnproof.reports.display.templating import MARK
from attnproof.symbolic.kernel.errors import InputError

PathLike = str | os.PathLike[str]
MOST_BYTES = 50 * 2**20
LEFT_ALONE = ", so it is left alone; move it or choose another place"


def read_text(path: Path, most: int = MOST_BYTES) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8; save it in that encoding") from None
    if len(content) > most:
        raise InputError(f"{path} is larger than the limit of {most >> 20} MiB")
    return content


def write_atomically(path: Path, content: bytes | Callable[[Path], object]) -> None:
    """`content` may be a function that writes a file."""
    target = Path(os.path.realpath(path))  # through a link, and not over it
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


def is_taken(path: Path) -> bool:
    """Whether writing here would replace something. A folder, a device or a pipe counts, and an empty file does not."""
    return os.path.exists(path) and not (path.is_file() and not path.stat().st_size)


def require_own(path: Path, mark: str, within: int = 400) -> None:
    """`mark` is a pattern for how the toolkit's own file starts."""
    if not is_taken(path):
        return
    try:
        is_own = path.is_file() and re.match(mark.encode(), _start_of(path, within).removeprefix(codecs.BOM_UTF8))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not is_own:
        raise InputError(f"{path} was not written by attnproof{LEFT_ALONE}")


def _start_of(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def require_own_figure(path: Path) -> None:
    require_own(path, f"(?s).*?{MARK}", MOST_BYTES)


def write_all(folder: Path, files: Mapping[str, str]) -> None:
    """Nothing is written if any of it would replace a file that the toolkit did not write."""
    for name in files:
        require_own(folder / name, rf"\W*{MARK}(, which will overwrite|\. The answer must)")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    for name, content in files.items():
        write_atomically(folder / name, content.encode())
