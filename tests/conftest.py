import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

import attnproof
from attnproof.cli import main

pytest_plugins = ["pytester"]
collect_ignore = ["papers"]  # half of those results are broken on purpose; test_constructions.py runs them

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=1500)
settings.load_profile("seeded")


os.environ["XDG_CACHE_HOME"] = os.devnull  # no folder can be made there; a test that wants a cache has `cache`


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "attnproof"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["attnproof", *map(str, args)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def sabotaged(tmp_path):
    """Runs the command line after planting a bug. It gets a process of its own, since wrong proofs would be cached."""

    def run(bug, *args):
        program = f"{textwrap.dedent(bug)}\nfrom attnproof.cli import main\nmain()"
        command = [sys.executable, "-c", program, *map(str, args)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write_file


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def step_source():
    """One gated gradient step, as a researcher would write it."""
    return """from attnproof import *

d, N = sizes("d N")
eta, Bx, By, Bw = positive("eta B_x B_y B_w")
R = define("R", Max(Bx * Bw, By, 1))
H = Tokens(train=N, query=1, x=Vector(d, norm_at_most=Bx), y=Scalar(at_most=By, query=0),
           w=Vector(d, shared=True, norm_at_most=Bw), one=Constant(1), t=Constant(train=1, query=0))
step = Attention(
    Head(query=[s * H.w / 2, -s * H.one / 2, -2 * H.one],
         key=[H.x, H.y, R * (H.one - H.t)],
         value={H.w: -2 * s * eta * (N + 1) / N * H.x})
    for s in (1, -1))
gradient = mean(H.train, lambda j: (dot(H.w, j.x) - j.y) * j.x)
result = Proposition("gd-step", step, on=H, maps={H.w: H.w - eta * gradient}, heads=2, norm=3 * R + 8 * eta)
"""


@pytest.fixture(scope="session")
def verdicts():
    """The verdict of each claim of a result, by name."""
    return lambda result: {claim.name: str(claim.verdict) for claim in attnproof.check(result)[0].claims}
