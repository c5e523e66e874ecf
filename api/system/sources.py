"""Hashes of the toolkit's own code."""

import hashlib
import importlib.metadata
import importlib.util
import platform
from functools import cache
from pathlib import Path

_CHECKING = ("symbolic", "numeric", "checking", "commands", "loading", "system")
_LIBRARIES = ("z3-solver", "python-flint", "gmpy2", "mpmath", "numpy", "scipy")


def package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(f"attnproof.{name}")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


def sources_hash(*packages: str) -> str:
    digest = hashlib.sha256()
    for root in map(package_folder, packages):
        for name, path in sorted((path.relative_to(root).as_posix(), path) for path in root.rglob("*.py")):
            digest.update(f"{name}\0{path.read_text('utf-8')}\0".encode())
    return digest.hexdigest()[:32]


@cache
def checking_code() -> str:
    return sources_hash(*_CHECKING)


@cache
def toolkit() -> str:
    """All that a verdict depends on, other than its result."""
    versions = map(importlib.metadata.version, _LIBRARIES)
    return " ".join((checking_code(), platform.python_version(), platform.machine(), *versions))
