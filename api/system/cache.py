"""What earlier runs found, in the user's cache folder. Losing any of it costs only time."""

import gzip
import hashlib
import os
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

MOST_BYTES = 256 * 2**20


def folder(purpose: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "attnproof", purpose)


class Cache:
    """Several runs may use it at once: an entry appears whole, and never changes its meaning."""

    def __init__(self) -> None:
        self._folder, self._has_grown = folder("checks"), False

    def _path(self, key: str) -> Path:
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:40]}.gz"

    def get(self, key: str) -> str | None:
        """An entry holds its own key, and gzip has a checksum. So one that is damaged or misplaced is a miss."""
        with suppress(OSError, EOFError, ValueError, zlib.error):
            own, _, content = gzip.decompress((path := self._path(key)).read_bytes()).decode().partition("\n")
            with suppress(OSError):
                os.utime(path)
            return content if own == key else None
        return None

    def put(self, key: str, content: str) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            (draft := self._folder / f"{uuid.uuid4().hex}.part").write_bytes(
                gzip.compress(f"{key}\n{content}".encode(), 1)
            )
            draft.replace(self._path(key))
            self._has_grown = True

    def trim(self) -> None:
        """Drops what was used longest ago."""
        found: list[tuple[float, int, Path]] = []
        for path in (*self._folder.glob("*.gz"), *self._folder.glob("*.part")) if self._has_grown else ():
            with suppress(OSError):
                found.append(((status := path.stat()).st_mtime, status.st_size, path))
        excess = sum(size for _, size, _ in found) - MOST_BYTES
        for _, size, path in sorted(found):
            if excess > 0:
                with suppress(OSError):
                    path.unlink()
            excess -= size
