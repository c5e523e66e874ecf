"""Work on several cores or a cluster gives what one process gives, also after an interruption."""

import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, replace
from functools import cache as remembered, partial

import numpy as np
import pytest

import attnproof
from attnproof import Simulation, simulate
from attnproof.checking import dispatch
from attnproof.numeric.checks.intervals import interval_of
from attnproof.symbolic.kernel.errors import WorkerError
from attnproof.system.fingerprints import fingerprint


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def squared_mean(rng, n, shift=0):
    return (rng.normal(size=(200, n)).mean(1) + shift) ** 2


RATE = Simulation("rate", squared_mean, (-1.1, -0.9), {"shift": 1}, [{"n": 4}, {"n": 64}], batches=6, slope="n")


def test_a_slope_is_found_and_its_control_fails():
    found = simulate(RATE, jobs=1)
    assert found.ok and found.found[0].low < -1 < found.found[0].high
    assert simulate(RATE, jobs=2) == found != simulate(replace(RATE, seed=1), jobs=1)
    assert not simulate(replace(RATE, within=(-0.6, -0.4)), jobs=1).agrees
    assert not simulate(replace(RATE, control={"shift": 0}), jobs=1).control_fails
    assert not simulate(replace(RATE, within=(-1.5, -0.5), draw=lambda rng, n, shift=0: [np.nan] * 2), jobs=1).agrees


def interrupt(simulation, after=10):
    def stop(message):
        if message.startswith(f"[{after}/"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(simulation, jobs=1, progress=stop)


def test_an_interval_of_two_draws_covers_as_it_says():
    intervals = [interval_of(draws) for draws in np.random.default_rng(0).normal(size=(4000, 2))]
    assert np.mean([each.low < 0 < each.high for each in intervals]) == pytest.approx(0.99, abs=0.005)


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_interrupted_run_resumes(cache, jobs):
    interrupt(RATE)
    steps = []
    resumed = simulate(RATE, jobs=jobs, progress=steps.append)
    assert len(steps) == 14 and not list(cache.rglob("*.npy"))
    assert resumed == simulate(RATE, jobs=1)


@dataclass
class Shifted:
    by: float

    def __call__(self, rng, n):
        return rng.normal(self.by, size=n)


def from_source(source, **names):
    exec(source, names := names | {"__name__": "paper"})
    return names["draw"]


def in_module(by):
    module = type(sys)("neighbour")
    module.by = by
    return module


@pytest.mark.parametrize(
    "make",
    [
        lambda by: lambda rng, n: rng.normal(by, size=n),
        lambda by: lambda rng, n, by=by: rng.normal(by, size=n),
        lambda by: lambda rng, n, lock=threading.Lock(), by=frozenset({"a", str(by)}): by,  # noqa: B008
        lambda by: partial(squared_mean, shift=by),
        Shifted,
        lambda by: Shifted(by).__call__,
        lambda by: remembered(lambda: by),
        lambda by: {"table": np.where(np.arange(5000) == 2500, by, 0)},
        lambda by: from_source(f"draw = lambda rng: {by}"),
        lambda by: from_source("def draw(rng): return [inner() for _ in draw]\ndef inner(): return BY", BY=by),
        lambda by: from_source("draw = lambda rng: neighbour.by", neighbour=in_module(by)),
        lambda by: from_source("class draw:\n    @classmethod\n    def get(cls): return BY", BY=by),
        lambda by: attnproof.real("a") + by,
    ],
)
def test_batches_are_kept_under_all_that_they_depend_on(make):
    assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


def test_a_later_process_finds_the_batches_of_a_file(write):
    path = write(
        "paper.py",
        """
        import numpy as np
        from functools import cache
        from attnproof import *
        network = cache(lambda: build("bai23/thm-C.1"))
        def draw(rng, kind="a"):
            return np.linalg.norm(network) if kind in {"b", "c", "d"} else rng.normal(size=3)
        result = Lemma("a", claims={"c": real("x") ** 2 >= 0}, simulations=[Simulation("s", draw, (0, 1), {"kind": 1})])
        """,
    )
    script = (
        "import sys; from attnproof.loading import targets; from attnproof.system import fingerprints\n"
        "print(fingerprints.fingerprint(targets.resolve(sys.argv[1:])[0].simulations[0]))"
    )
    later = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert later.stdout.strip() == fingerprint(attnproof.check(path)[0].result.simulations[0])


def test_batches_are_dropped_when_a_file_that_they_read_has_changed(write):
    path = str(write("shift", "0"))

    def draw(rng, n, shift=0):
        with open(path) as file:
            return squared_mean(rng, n, shift + int(file.read()))

    interrupt(own := replace(RATE, draw=draw))
    write("shift", "1")
    assert simulate(own, jobs=1) == simulate(own, jobs=1)


def test_finished_batches_outlast_a_lost_scheduler(tmp_path):
    pytest.importorskip("distributed")
    script = """import distributed, sys
options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
cluster = distributed.LocalCluster(processes=False, protocol="tcp", **options)
print(cluster.scheduler_address, flush=True), sys.stdin.read()"""

    def slow(rng, n, shift=0):
        time.sleep(0.05)
        return (rng.normal(size=(200, n)).mean(1) + shift) ** 2

    own, steps, pipes = replace(RATE, draw=slow), [], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, text=True, **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        with pytest.raises(attnproof.InputError, match=r"batch failed.*TypeError"):
            simulate(replace(own, settings=[{"n": "few"}, {"n": "many"}]), scheduler=address)
        with pytest.raises(WorkerError, match="lost the work"):
            simulate(own, scheduler=address, progress=lambda message: message.startswith("[3/") and cluster.kill())
    assert simulate(own, jobs=1, progress=steps.append) == simulate(RATE, jobs=1) and 0 < len(steps) <= 21


def test_a_cluster_gives_the_same_numbers_when_a_worker_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    marker, parent = str(tmp_path / "killed"), os.getpid()

    def dies_once(rng, n, shift=0):
        if os.getpid() != parent and n == 64 and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), 9)
        return (rng.normal(size=(200, n)).mean(1) + shift) ** 2

    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        found = simulate(replace(RATE, draw=dies_once), scheduler=cluster.scheduler_address)
    assert os.path.exists(marker) and found == simulate(RATE, jobs=1)


@pytest.mark.parametrize(("within", "status"), [((0.2, 0.3), 0), ((0.4, 0.5), 1)])
def test_a_simulation_runs_only_when_thorough_and_changes_no_verdict(within, status):
    a = attnproof.real("a")
    own = Simulation("mean", squared_mean, within, {"shift": 2}, [{"n": 4}])
    result = attnproof.Lemma("square", claims={"sign": a**2 >= 0}, simulations=[own])
    assert not attnproof.check(result)[0].simulations
    report = attnproof.check(result, thorough=True, jobs=1)
    assert (report.verdict, report.status) == ("proved", status)
    assert report.to_json()["results"][0]["simulations"][0]["agrees"] == (not status)


@pytest.mark.skipif(sys.platform != "linux", reason="results are checked in forks on Linux alone")
def test_forked_workers_report_what_one_process_does(cli, write, step_source, monkeypatch):
    monkeypatch.setattr(dispatch, "FEWEST_ITEMS", 2)
    write("paper/good.py", step_source)
    write("paper/low.py", step_source.replace("R * (H.one", "0 * (H.one").replace("gd-step", "low"))
    alone, forked = (cli("check", "paper", "--json", "--fresh", "--jobs", jobs) for jobs in (1, 2))
    assert (forked.status, forked.json) == (1, alone.json)
    write("paper/low.py", step_source.replace("gd-step", "low").replace("heads=2", "proof=lambda p: p.have(3)"))
    assert "low.py:14" in cli("check", "paper", "--jobs", 2).err


@pytest.mark.parametrize(
    "changes", [{"draw": lambda rng, **setting: []}, {"seed": -1}, {"slope": "n", "settings": [{"n": 1}, {"n": 2}, {}]}]
)
def test_a_simulation_that_cannot_be_measured_is_refused(changes):
    plain = {"name": "s", "draw": lambda rng, **setting: rng.random(9), "within": (0, 1), "control": {"n": 9}}
    with pytest.raises(attnproof.InputError, match="simulation 's'"):
        attnproof.simulate(attnproof.Simulation(**plain | changes), jobs=1)
