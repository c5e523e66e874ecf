"""Times `check` beside an earlier version, on the ids that both have.

python benchmarks/checking.py EARLIER [--every N] [--busy LOOPS]

EARLIER is a folder into which that version was installed, with `pip install --no-deps --target`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from typing import Any


def timed(*arguments: str, **environment: str) -> tuple[float, Any]:
    command, start = [sys.executable, "-P", "-m", "attnproof", *arguments, "--json"], time.perf_counter()
    output = subprocess.run(command, env=os.environ | environment, capture_output=True, check=False).stdout
    return time.perf_counter() - start, json.loads(output)["results"] if output else None


def verdicts(results: Any) -> dict[tuple[str, str], str]:
    return {(each["id"], claim["name"]): claim["verdict"] for each in results for claim in each["claims"]}


def beside_busy_loops(count: int, ids: list[str]) -> tuple[float, Any]:
    with ExitStack() as loops:
        for _ in range(count):
            loops.callback(loops.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        return timed("check", *ids, "--fresh")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("earlier")
    parser.add_argument("--every", type=int, default=1, help="take every Nth id")
    parser.add_argument("--busy", type=int, default=0, help="also check beside this many busy loops")
    options = parser.parse_args()
    (listed_before, theirs), (listed, _) = timed("list", PYTHONPATH=options.earlier), timed("list")
    print(f"list: {listed:.2f} s, against {listed_before:.2f} s")
    print(f"a mistyped id: {timed('check', 'bai23/thm-C.9')[0]:.2f} s")
    ids = [each["id"] for each in theirs][:: options.every]
    before, expected = timed("check", *ids, PYTHONPATH=options.earlier)
    with tempfile.TemporaryDirectory() as folder:
        (cold, found), (warm, again) = (timed("check", *ids, XDG_CACHE_HOME=folder) for _ in range(2))
    assert verdicts(found) == verdicts(expected) and again == found
    print(f"{len(ids)} results, cold: {cold:.1f} s, against {before:.1f} s, which is {before / cold:.2f}x")
    print(f"unchanged: {warm:.1f} s, which is {warm / cold:.0%} of that")
    if options.busy:
        seconds, loaded = beside_busy_loops(options.busy, ids)
        assert verdicts(loaded) == verdicts(found)
        print(f"beside {options.busy} busy loops: {seconds:.1f} s, with the same verdicts")


if __name__ == "__main__":
    main()
