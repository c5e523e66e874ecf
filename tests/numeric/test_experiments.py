"""Pretraining, for a few steps: the recipe, its checkpoints, the baselines and the files."""

import csv

import numpy as np
import pytest
import safetensors.torch
import torch
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

from attnproof.experiments import designs as figures, experiment as experimenting
from attnproof.numeric.training import baselines
from attnproof.numeric.training.tasks import Task
from attnproof.numeric.training.trainer import BLOCK, Recipe, Trainer

TASKS = Task("linear", 2, 6), Task("classes", 2, 6, classifies=True)


def test_the_papers_encoder_has_its_parameters():
    recipe = figures.figure_3(figures.PRESETS["paper"]).recipes["TF regression"]
    assert sum(parameter.numel() for parameter in recipe.model().parameters()) == 251_841


@pytest.mark.parametrize("heads", [None, 2])
def test_no_prediction_sees_its_label_or_a_later_one(heads):
    model, (x, y, _) = Recipe(TASKS, 1, 8, 2, heads).model(), TASKS[0].draw(3, torch.Generator())
    for place in (3, 6):
        moved = (model(x, y + (torch.arange(7) == place))[0] != model(x, y)[0]).any(0).tolist()
        assert moved == [n > place for n in range(7)][-len(moved) :]


@pytest.mark.parametrize("heads", [None, 2])
def test_a_resumed_run_ends_where_an_unbroken_one_does(heads):
    recipe = Recipe(TASKS, 130, 8, 1, heads, batch=16, rate=1e-2, decays=True)
    whole, first, second = (Trainer(recipe, "cpu") for _ in range(3))
    losses = list(whole.blocks())
    next(first.blocks())
    second.restore(safetensors.torch.load(first.checkpoint()), first.done)
    assert list(second.blocks()) == losses[1:]
    assert all(map(torch.equal, second.model.parameters(), whole.model.parameters()))


@pytest.mark.parametrize("heads", [None, 2])
def test_training_lowers_the_loss(heads):
    losses = list(Trainer(Recipe((Task("linear", 1, 6),), 400, 16, 2, heads, rate=1e-2, decays=True), "cpu").blocks())
    assert losses[-1] < 0.5 * losses[0]


def test_the_tasks_are_as_described():
    x, y, w = Task("sparse", 10, 5, noise=0.5, sparsity=3).draw(4000, torch.Generator())
    assert set((w != 0).sum(1).tolist()) == {3}
    assert (float(w.square().sum(1).mean()), float((y - (x * w[:, None]).sum(2)).std())) == pytest.approx(
        (1, 0.5), rel=0.05
    )


def test_the_baselines_match_scikit_learn():
    rng = np.random.default_rng(0)
    X, y, query = rng.normal(size=(1, 12, 4)), rng.normal(size=(1, 12)), rng.normal(size=(1, 4))
    for ours, theirs in (
        (baselines.ridge(X, y, query, 0.1), Ridge(1.2, fit_intercept=False)),
        (baselines.least_squares(X, y, query), Ridge(0, fit_intercept=False)),
        (baselines.lasso(X, y, query, 0.1), Lasso(0.1, fit_intercept=False, tol=1e-10)),
        (baselines.nearest_neighbours(X, y, query), KNeighborsRegressor(3)),
    ):
        assert ours == pytest.approx(theirs.fit(X[0], y[0]).predict(query))
    fit = LogisticRegression(fit_intercept=False, tol=1e-10).fit(X[0], y[0] > 0)
    assert baselines.logistic(X, 1.0 * (y > 0), query) == pytest.approx(fit.predict_proba(query)[:, 1], abs=1e-6)


@pytest.mark.parametrize("name", ["figure-3", "figure-5"])
def test_a_few_steps_give_the_files(cli, tmp_path, name):
    command = ["experiment", name, "-o", "out", "--tests", 60, "--device", "cpu", "--steps"]
    assert cli(*command, 2).status == 0
    rows = list(csv.DictReader((tmp_path / "out" / f"{name}.csv").read_text().splitlines()))
    assert {row["kind"] for row in rows} == {"trained", "constructed", "baseline"}
    last = {(row["task"], row["method"]): float(row["loss"]) for row in rows}
    assert last["regression", "Proposition M.4"] < 0.1 < last["regression", "TF mixed labels"]
    assert last["classification", "Proposition M.4"] < 0.3
    assert (tmp_path / "out" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert "another preset" in cli(*command, 3).err


def test_a_stored_checkpoint_resumes(root):
    trainer = Trainer(Recipe(TASKS, 100, 4, 1, rate=1e-2), "cpu")
    fresh = next(Trainer(trainer.recipe, "cpu").blocks())
    trainer.restore(safetensors.torch.load_file(root / "tests" / "stored" / "checkpoint-format-1.safetensors"), 50)
    assert next(trainer.blocks()) < fresh


@pytest.mark.parametrize("file", ["figure-5.csv", "figure-5.pdf", "checkpoints/figure-5-cpu-TF-regression.safetensors"])
def test_foreign_files_are_kept(cli, write, file):
    mine = write(f"out/{file}", "mine")
    outcome = cli("experiment", "figure-5", "-o", "out", "--steps", 1)
    assert outcome.status == 2 and "left alone" in outcome.err and mine.read_text() == "mine"


def test_no_training_run_has_the_seed_of_the_test_prompts():
    blocks = figures.PRESETS["paper"].sparse_encoder.steps // BLOCK
    for seed in range(1000):  # torch keeps 32 bits
        assert (experimenting._TEST_SEED - seed) % 2**32 and (experimenting._TEST_SEED - seed * 10**9) % 2**32 > blocks


def test_making_a_model_resets_no_generator(monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("the cards' generators were reset"))
    before = torch.get_rng_state()
    first, second = (Recipe(TASKS, 1, 4, 1).model().read_in.weight for _ in range(2))
    assert torch.equal(first, second) and torch.equal(before, torch.get_rng_state())
