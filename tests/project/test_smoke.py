"""One quick use of each library that we depend on. `make lowest` runs this on their oldest versions."""

import numpy as np
import pytest

import attnproof
from attnproof.cli import app

RIDGE = "d=2,N=3,lam=0.5,alpha=0,beta=1,Bx=1,By=1,Bw=4"


def test_every_command_has_its_help(cli):
    assert "attnproof" in cli("--version").out and "Usage" in cli("--help").out
    for command in app.registered_commands:
        assert cli(command.name or command.callback.__name__, "--help").status == 0
    assert cli("show").status == cli("check", "--jobs", "many").status == 2


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("x**4 + 3*y**2 >= 3*x*x*y", "proved"),
        ("log(1 + x) <= sqrt(x)", "proved"),
        ("exp(-x) <= 1/(1 + x) + sin(y)**2", "proved"),
        ("x*y/(x + y) << sqrt(x*y)", "proved"),
        ("x**y + floor(x) >= ceil(y)", "refuted"),
    ],
)
def test_the_prover(cli, claim, verdict):
    assert cli("prove", claim, "--positive", "x y", "--json").json["results"][0]["verdict"] == verdict


def test_a_file_is_checked_locked_and_typeset(cli, write, step_source):
    write("step.py", step_source)
    for command in (["show"], ["lock"], ["diff"], ["report", "-o", "out"], ["trace", "--at", "d=2,N=2"]):
        outcome = cli(command[0], "step.py", *command[1:])
        assert outcome.status == 0, outcome
    write("step.py", step_source.replace("heads=2", "heads=1"))
    assert cli("check", "step.py", "--reproduce", "out").status == 1


def test_weights_are_exported_and_run(cli):
    assert cli("export", "bai23/thm-C.1", "--at", f"{RIDGE},eps=1e-6", "-o", "w.safetensors").status == 0
    model, data = attnproof.load("w.safetensors"), (np.full((1, 3, 2), 0.5), np.ones((1, 3)), np.full((1, 2), 0.5))
    assert [float(model.predict(*data, precision=each)[0]) for each in (None, 30)] == pytest.approx([0.5] * 2, abs=1e-6)


def test_sizes_are_plotted(cli):
    sweep = "--at", RIDGE, "--over", "eps=1e-6..1e-2", "--plot", "sizes.pdf"
    outcome = cli("compare", "bai23/thm-C.1", "improved/ridge-doubling", *sweep)
    assert outcome.status == 0, outcome


def test_a_simulation_runs_on_two_cores(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    simulation = attnproof.Simulation("mean", lambda rng, shift=0: rng.normal(shift, size=50), (-1, 1), {"shift": 3})
    assert attnproof.simulate(simulation, jobs=2).ok
