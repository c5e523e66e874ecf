"""The folder into which `check` writes certificates."""

from collections.abc import Sequence
from pathlib import Path

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.stored.certificates import FORMAT

from ..system.files import require_own, write_all, write_atomically


class Folder:
    """It is refused before any work is done. Certificates of other results stay."""

    def __init__(self, path: Path, ids: Sequence[str]) -> None:
        self._path, holders = path, dict[str, str]()
        for id in ids:
            if (other := holders.setdefault(id.casefold(), id)) != id:
                raise InputError(f"the ids {other} and {id} differ only in case, so their files may be one; rename one")
            require_own(self._file(id), rf'\s*\{{\s*"format":\s*"{FORMAT}"')
        write_all(path, {})

    def _file(self, id: str) -> Path:
        return self._path / f"{id.replace('/', '~')}.json"  # no id holds a ~

    def write(self, id: str, certificate: str) -> None:
        write_atomically(self._file(id), certificate.encode())
