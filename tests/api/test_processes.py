"""Workers and z3 start from any caller, end with their parent, and are reported when they die."""

import io
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import attnproof
from attnproof.symbolic.kernel.errors import WorkerError
from attnproof.symbolic.kernel.logic import solver
from attnproof.system import processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these tests fork, and read /proc")


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_workers_and_their_solvers_end_with_a_killed_parent(write, tmp_path):
    write("z3", "#!/bin/sh\ntouch pids/$$ pids/$PPID\nexec sleep 100\n").chmod(0o755)
    script = """
        from attnproof.system import processes
        from attnproof.symbolic.kernel.logic import solver
        solver._executable = lambda: "./z3"
        with processes.started(solver.solve, [("", "cad", 100)] * 2, 2, "fork"):
            solver.solve("", "cad", 100)
    """
    (pids := tmp_path / "pids").mkdir()
    with subprocess.Popen([sys.executable, write("parent.py", script)], cwd=tmp_path) as parent:
        all_started = eventually(lambda: len(os.listdir(pids)) == 6)
        parent.kill()
    assert all_started and eventually(lambda: not any(map(is_running, os.listdir(pids))), 20)


def test_workers_end_when_the_caller_stops_waiting():
    before = set(multiprocessing.active_children())
    with pytest.raises(KeyboardInterrupt), processes.started(time.sleep, [(100,)] * 3, 2, "fork"):
        pids = [child.pid for child in set(multiprocessing.active_children()) - before]
        raise KeyboardInterrupt
    assert len(pids) == 2 and eventually(lambda: not any(map(is_running, pids)), 20)


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (f"os.getpid() == {os.getpid()} or os._exit(9)", 4, "error: a worker process was killed"),
        ("1 / 0", 2, "error: paper.py:4: ZeroDivisionError"),
        ("open('missing.csv')", 2, "error: paper.py:4: FileNotFoundError"),
    ],
    ids=["killed", "error", "missing file"],
)
def test_a_batch_that_fails_in_a_worker_gets_one_message(cli, write, fault, status, message):
    source = f"""import os\nfrom attnproof import *\ndef draw(rng, shift=0):\n    {fault}
result = Lemma("a", claims={{"c": real("x") ** 2 >= 0}}, simulations=[Simulation("s", draw, (0, 1), {{"shift": 1}})])"""
    write("paper.py", source)
    outcome = cli("check", "paper.py", "--thorough", "--jobs", 2)
    assert outcome.status == status and outcome.err.startswith(message) and outcome.err.count("\n") == 1


def test_a_killed_worker_is_an_error_of_its_own():
    with pytest.raises(WorkerError), processes.started(os._exit, [(9,)], 1, "fork") as (future,):
        future.result()


def normal_draws(rng, shift=0):
    return rng.normal(shift, size=100)


def simulated(jobs):
    return attnproof.simulate(attnproof.Simulation("mean", normal_draws, (-1, 1), {"shift": 3}), jobs=jobs)


def test_a_simulation_runs_inside_a_pools_worker():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(processes.cores) == 1 and pool.map(simulated, [None, 2]) == [simulated(1)] * 2


def test_a_script_with_no_main_guard_may_use_torch_simulate_and_train(write, tmp_path):
    script = """
        import attnproof, torch
        from attnproof.experiments import designs as figures
        from attnproof.numeric.training.tasks import Task
        from attnproof.numeric.training.trainer import Recipe
        print("started", flush=True)
        torch.set_num_threads(2)
        def draw(rng, shift=0):
            return (torch.ones(400, 400) @ torch.ones(400, 400)).exp().sigmoid()[0].numpy() + shift
        draw(None)
        assert attnproof.simulate(attnproof.Simulation("s", draw, (0, 2), {"shift": 3}, batches=2), jobs=2).ok
        task = Task("linear", 1, 2)
        small = figures.Figure({"TF": Recipe((task,), 1, 4, 1)}, {"panel": [figures.Trial(task, [], ["TF"])]})
        figures.FIGURES["small"] = lambda preset: small
        attnproof.experiment("small", "out", device="cpu", tests=4)
    """
    command = [sys.executable, write("script.py", script)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, "started\n"), done.stderr


def test_z3_is_found_after_an_install_with_target(write, tmp_path, monkeypatch):
    """pip moves the program to bin/ inside the target, and leaves the record as it was."""
    write("site/z3_solver-4.13.dist-info/METADATA", "Name: z3-solver\nVersion: 4.13\n")
    write("site/z3_solver-4.13.dist-info/RECORD", "../../bin/z3,,\nz3/__init__.py,,\n")
    write("site/z3/__init__.py", "")
    (program := write("site/bin/z3", "#!/bin/sh\n")).chmod(0o755)
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert solver._executable.__wrapped__() == str(program)


def test_a_dead_pipe_as_windows_reports_it_costs_one_query():
    class Dead(io.StringIO):
        def write(self, text):
            raise OSError(22, "Invalid argument")

        def close(self):
            if not self.closed:
                super().close()
                self.write("")

    own = solver._Solver()
    assert own.exchange("(check-sat)", 60) == ["sat"]
    with own._process.stdin:
        own._process.stdin = Dead()
        assert own.exchange("(check-sat)", 60) == [] and own.exchange("(check-sat)", 60) == ["sat"]
    own.stop()
