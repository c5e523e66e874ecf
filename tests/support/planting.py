"""Runs one test against a kernel with one change to its source, for each request on standard input.

This is a process apart, and it forks for each request. The fork imports the kernel anew, so no wrong proof reaches a
cache that outlives it, and no right answer in a cache hides the fault.
"""

import gc
import importlib
import importlib.machinery
import itertools
import json
import os
import signal
import sys
import traceback
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
MODULES = ("test_rules", "test_definedness", "test_judge", "test_normal_forms")
MOST_SECONDS = 300


def calls(test):
    """The arguments of each run of a test, as pytest would give them."""
    tables = []
    for mark in getattr(test, "pytestmark", ()):
        names, rows = mark.args
        tables.append([{names: row} if isinstance(names, str) else dict(zip(names, row, strict=True)) for row in rows])
    return [{name: row[name] for row in rows for name in row} for rows in itertools.product(*tables)]


def outcome(module, test, only):
    """It is "caught" only if an assertion fails in the tests' own code."""
    try:
        function = getattr(importlib.import_module(module), test)
        chosen = [arguments for arguments in calls(function) if not only or only in arguments.values()]
    except Exception:
        return f"crashed before the test:\n{traceback.format_exc()}"
    try:
        for arguments in chosen:
            function(**arguments)
    except pytest.fail.Exception:  # from `pytest.raises`
        return "caught"
    except Exception as error:
        ours = Path(traceback.extract_tb(error.__traceback__)[-1].filename).is_relative_to(TESTS)
        return "caught" if type(error) is AssertionError and ours else f"crashed:\n{traceback.format_exc()}"
    return "survived" if chosen else f"{test} has no case {only!r}"


def serve():
    answers, sys.stdout = sys.stdout, sys.stderr
    compiled, load = {}, importlib.machinery.SourceFileLoader.get_code

    def get_code(loader, name):
        if name not in compiled:
            compiled[name] = load(loader, name)
        return compiled[name]

    # Whatever is not ours is imported once, and ours is compiled once.
    importlib.machinery.SourceFileLoader.get_code = get_code
    for module in ("conftest", *MODULES):
        importlib.import_module(module)
    assert outcome("test_rules", "test_assume_and_admit", "") == "survived"
    for name in [name for name in sys.modules if name.split(".")[0] in ("attnproof", "support", *MODULES)]:
        del sys.modules[name]
    gc.disable()  # a collection in a fork would copy every page

    for line in sys.stdin:
        name, source, *test = json.loads(line)
        if not (child := os.fork()):
            try:
                signal.alarm(MOST_SECONDS)
                compiled[name] = compile(source, compiled[name].co_filename, "exec")
                print(json.dumps(outcome(*test)), file=answers, flush=True)
                os._exit(0)
            finally:
                os._exit(1)
        if status := os.waitpid(child, 0)[1]:
            print(json.dumps(f"ended with status {status}"), file=answers, flush=True)


if __name__ == "__main__":
    sys.path[:1] = [str(TESTS), str(TESTS / "kernel")]
    serve()
