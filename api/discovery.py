"""Which files in a folder state results."""

import os
import re
from pathlib import Path


def states_results(path: Path) -> bool:
    """Whether a file looks like a theorem module. The other scripts in a folder are never run."""
    if path.suffix != ".py" or re.fullmatch(r"test_.*|.*_test|conftest|setup", path.stem) or not path.is_file():
        return False
    code = path.read_bytes().replace(b"\0", b"")
    makes = re.search(rb"\b(Theorem|Proposition|Lemma|Corollary|Result)\s*\(", code) and b"attnproof" in code
    return bool(makes or re.search(rb"\.(repaired|variant)\s*\(", code))


def theorem_files(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        own = (
            name
            for name in folders
            if not name.startswith(".") and name not in ("__pycache__", "node_modules", "build")
        )
        folders[:] = sorted(name for name in own if not Path(parent, name, "pyvenv.cfg").exists())
        found += filter(states_results, (Path(parent, name) for name in sorted(names) if not name.startswith(".")))
    return found
