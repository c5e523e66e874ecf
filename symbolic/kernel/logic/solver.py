"""z3 in a process of its own, so that a query that hangs can be ended."""

import atexit
import importlib.metadata
import os
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from ..clock import charge, note_stop, remaining
from ..errors import OutOfTime, SolverError

# Each is a complete or sound procedure of z3; the choice changes the speed and never the meaning.
METHODS = {
    "linear": "(check-sat-using smt)",
    "simplex": "(check-sat-using (then simplify smt))",
    "incremental": "(check-sat-using (then simplify solve-eqs smt))",
    "cad": "(check-sat-using qfnra-nlsat)",
    "cad-shuffled": "(check-sat-using (using-params qfnra-nlsat :shuffle_vars true :reorder false :seed 1))",
}
LINEAR_METHODS = frozenset({"linear", "simplex"})  # each product is given to them as a variable
STEPS_PER_SECOND = 4_000_000  # a generous rate: the step limit ends most queries, and the clock only those that hang
OVERRUN, LEAST_OVERRUN = 10, 0.4  # a query is ended after this many times its seconds, and this many, of z3's own time
WATCH_SECONDS, MOST_REMEMBERED = 0.03, 50_000
_START, _END = "start-of-answer", "end-of-answer"
_KEEP_MEMORY = {"MALLOC_TOP_PAD_": str(2**26), "MALLOC_TRIM_THRESHOLD_": str(2**28)}  # or each reset would return it


class Answer(NamedTuple):
    status: str  # "unsat", "sat" or "unknown"; only the first is ever trusted
    model: str = ""


@cache
def _executable() -> str:
    """Where the package's record says; or beside the package, where `pip install --target` puts it."""
    try:
        files = importlib.metadata.files("z3-solver") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    recorded = [Path(str(file.locate())).parent for file in files if file.name in ("z3", "z3.exe")]
    beside = [Path(str(file.locate())).parent.parent / "bin" for file in files if file.parts == ("z3", "__init__.py")]
    if found := shutil.which("z3", path=os.pathsep.join(map(str, (*recorded, *beside)))):
        return found
    raise SolverError("the solver z3 was not found; reinstall the package z3-solver")


def _started() -> subprocess.Popen[str]:
    try:
        return subprocess.Popen(
            [_executable(), "-in", "-smt2", "-memory:4000"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
            env=_KEEP_MEMORY | dict(os.environ),
        )  # fmt: skip
    except OSError as error:
        raise SolverError(f"the solver z3 cannot start: {error}") from None


def _guard(process: subprocess.Popen[str]) -> subprocess.Popen[bytes] | None:
    """A busy z3 does not notice that its input has closed. So a shell waits for our end, and then ends z3."""
    script = f"trap '' INT HUP TERM; read never; kill -9 {process.pid}"
    try:
        return subprocess.Popen(
            ["/bin/sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    except OSError:  # as on Windows, where only the query's own limits end it
        return None


@dataclass
class _Query:
    """One that is under way."""

    deadline: float  # on the clock
    seconds: float  # of the processor, which other programs do not use up
    began: float | None = None  # z3's own time when the query was first seen
    was_ended: bool = False


class _Solver:
    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._guard: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._query: _Query | None = None

    def _watch(self, process: subprocess.Popen[str]) -> None:
        """One thread for the life of the process; starting one for each query would cost more than most queries."""
        while self._process is process:
            time.sleep(WATCH_SECONDS)
            if (query := self._query) is not None and self._process is process:
                with suppress(psutil.Error):
                    used = sum(psutil.Process(process.pid).cpu_times()[:2])
                    query.began = used if query.began is None else query.began
                    if (
                        time.monotonic() > query.deadline or used > query.began + query.seconds
                    ) and self._query is query:
                        query.was_ended = True
                        process.kill()

    def exchange(self, script: str, seconds: float) -> list[str]:
        """The lines that z3 prints, or none if it had to be ended."""
        with self._lock:
            if is_new := self._process is None:
                self._process = _started()
                self._guard = _guard(self._process)
                threading.Thread(target=self._watch, args=(self._process,), daemon=True).start()
            process = self._process
            query = self._query = _Query(time.monotonic() + remaining(), seconds)
            assert process and process.stdin and process.stdout
            lines: list[str] = []
            finished = False
            try:
                process.stdin.write(f'(echo "{_START}")\n{script}\n(echo "{_END}")\n(reset)\n')
                process.stdin.flush()
                while (line := process.stdout.readline()) and line.strip() != _END:
                    lines.append(line.strip())
                finished = bool(line)
            except OSError:  # a dead pipe
                pass
            finally:
                late, self._query = query.was_ended, None
                failed = any(line.startswith("(error") and "model is not available" not in line for line in lines)
                if failed or late or not finished:
                    self.stop()  # nothing of this query may reach the next one
            if is_new and not (lines or finished or late):
                raise SolverError(f"the solver z3 cannot start: {_executable()} ended without a word")
            return [line for line in lines if line != _START] if finished else []

    def stop(self) -> None:
        running: list[subprocess.Popen[Any]] = [each for each in (self._guard, self._process) if each is not None]
        self._process = self._guard = None
        for process in running:  # the guard is gone before z3's number is free again
            process.kill()
            with suppress(OSError), process:  # closing flushes what a dead pipe did not take
                pass

    def forget(self) -> None:
        """After a fork: the processes belong to the parent, and the guard must see the parent's end."""
        if self._guard is not None and self._guard.stdin is not None:
            self._guard.stdin.close()
        self._process, self._guard, self._lock, self._query = None, None, threading.Lock(), None


_solver = _Solver()
_answers: dict[tuple[str, str, float, bool], Answer] = {}  # variables are numbered, so many queries recur
_listeners: list[set[str]] = []
atexit.register(_solver.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_solver.forget)


def solve(query: str, method: str, seconds: float, *, model: bool = False) -> Answer:
    """Run one query, with the steps that `seconds` stands for."""
    charge(1000 + len(query) // 2)
    if (key := (query, method, seconds, model)) not in _answers:
        if (answer := _asked(*key)) is None:
            charge(int(1e6 * seconds))
            return Answer("unknown")
        if len(_answers) >= MOST_REMEMBERED:
            _answers.clear()
        _answers[key] = answer
    answer = _answers[key]
    charge(int(1e6 * seconds) if answer.status == "unknown" else 0)
    for heard in _listeners if answer.status == "unsat" else ():
        heard.add(query)
    return answer


@contextmanager
def listening() -> Iterator[set[str]]:
    """Gathers the queries on whose answer something may rest, so that another solver can be asked too."""
    _listeners.append(heard := set[str]())
    try:
        yield heard
    finally:
        _listeners.pop()


def _asked(query: str, method: str, seconds: float, model: bool) -> Answer | None:
    """None if z3 had to be ended. Some of its procedures do not count their steps."""
    # z3 is reset after each query, or its search would depend on earlier ones. Without a reset, `scope` is an error.
    script = (
        f"(set-option :pp.decimal true)(set-option :pp.decimal_precision 40)(declare-const scope Bool)\n{query}"
        f"(set-option :rlimit {int(seconds * STEPS_PER_SECOND)})\n"
        f"{METHODS[method]}(set-option :rlimit 0){'(get-model)' if model else ''}"
    )
    if lines := _solver.exchange(script, max(OVERRUN * seconds, LEAST_OVERRUN)):  # an error would come first
        return Answer(lines[0], " ".join(lines[1:])) if lines[0] in ("sat", "unsat") else Answer("unknown")
    if remaining() < 0:
        raise OutOfTime
    note_stop()
    return None
