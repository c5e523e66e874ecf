"""Constructions in many architectures: each is proved, and its subtly broken twin is refuted."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import attnproof
from attnproof.loading.targets import resolve

PAPERS = resolve([Path(__file__).parents[1] / "papers"])
EXAMPLES = resolve([Path(__file__).parents[2] / "examples"])


@pytest.mark.parametrize("result", [*PAPERS, *EXAMPLES], ids=lambda result: result.id)
def test_verdict(result, tmp_path):
    report = attnproof.check(result)
    assert report.verdict == {"broken": "refuted", "tested": "tested"}.get(result.id.split("/")[0], "proved")
    scripts = attnproof.write_reproductions(report, tmp_path)
    assert bool(scripts) == (report.verdict == "refuted")
    for script in scripts:
        run = subprocess.run([sys.executable, "-I", "-S", script], capture_output=True, text=True, check=False)
        assert (run.returncode, run.stdout.splitlines()[-1:]) == (0, ["The claim fails."]), run.stderr


def test_a_reproduction_script_can_fail(cli, write, step_source, tmp_path):
    cli("check", write("low.py", step_source.replace("R * (H.one", "0 * (H.one")), "--reproduce", "out")
    (script,) = (tmp_path / "out").iterdir()
    script.write_text(script.read_text().replace("if _left == _right", "if _left == _left"))
    assert subprocess.run([sys.executable, script], capture_output=True, check=False).returncode == 1


def test_the_examples_run_preconditioned_descent():
    rng = np.random.default_rng(0)
    X, y, query, A = rng.normal(size=(8, 3)), rng.normal(size=8), rng.normal(size=3), rng.normal(size=(4, 3, 3)) / 4
    by_id = {result.id: result for result in EXAMPLES}
    for id, parameters, steps in (
        ("gd/many-steps", {"eta": 0.25}, [np.eye(3) / 4] * 4),
        ("gd/preconditioned", {"A": A}, A),
    ):
        w = np.zeros(3)
        for step in steps:
            w -= step @ X.T @ (X @ w - y) / 8
        model = attnproof.build(by_id[id], d=3, N=8, L=4, **parameters)
        assert model.predict([X], [y], [query])[0] == pytest.approx(w @ query)


def test_tested_shows_its_sampling():
    claim = attnproof.check(next(result for result in PAPERS if result.id == "tested/softmax-average"))[0]["error"]
    assert claim.sampling.draws > 100 and claim.sampling.sizes


def test_softmax_is_never_proved():
    H = attnproof.Tokens(item=attnproof.sizes("N"), x=attnproof.Scalar(), y=attnproof.Scalar())
    layer = attnproof.Attention(attnproof.Head(query=H.x, key=H.x, value={H.y: 0}), activation="softmax")
    assert attnproof.check(attnproof.Proposition("nothing", layer, on=H, maps={})).verdict == "tested"
