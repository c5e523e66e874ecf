"""Post-ICL validation: its networks against scikit-learn and NumPy, and its broken twins."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import attnproof
from attnproof import MLP, Attention, Head, heads, ones, relu
from attnproof.theorems.bai23.selection import (
    convex_risk as selection_risk,
    losses as validation_losses,
    ridge_candidates,
    votes as selection_votes,
)
from attnproof.theorems.bai23.selection.split import H, K, N, Nv, gamma, in_each_token
from attnproof.theorems.bai23.selection.weights import L

d, Nt, NV = 10, 15, 100
NOISE = (0.1, 0.5)
PENALTIES = [d * sigma**2 / Nt for sigma in NOISE]


def noisy_linear_model(sigma, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(Nt + NV + 1, d))
    y = X @ rng.normal(size=d) / np.sqrt(d) + sigma * rng.normal(size=len(X))
    return X[:Nt], y[:Nt], X[Nt:-1], y[Nt:-1], X[-1]


@pytest.fixture(scope="module")
def selector():
    bounds = {"alpha": 0.001, "beta": 4, "Bx": 7, "By": 7, "Bw": 6, "eps": 1e-6, "gamma": 1e-4}
    return attnproof.build("bai23/thm-M.2/repaired", d=d, K=2, Nt=Nt, Nv=NV, lam=PENALTIES, **bounds)


@pytest.mark.parametrize("level", [0, 1])
def test_the_ridge_selector_against_scikit_learn(selector, level):
    prompts = [noisy_linear_model(NOISE[level], seed) for seed in range(6)]
    X, y, X_val, y_val, query = map(np.array, zip(*prompts, strict=True))
    found, winners = selector.predict(X, y, query, x_val=X_val, y_val=y_val), []
    for prediction, (X, y, X_val, y_val, query) in zip(found, prompts, strict=True):
        assert 0.001 <= np.linalg.eigvalsh(X.T @ X / Nt).min() <= np.linalg.eigvalsh(X.T @ X / Nt).max() <= 4
        fits = [Ridge(alpha=Nt * lam, fit_intercept=False).fit(X, y) for lam in PENALTIES]
        losses = [np.mean((fit.predict(X_val) - y_val) ** 2) / 2 for fit in fits]
        winners.append(int(np.argmin(losses)))
        assert abs(losses[0] - losses[1]) > 2e-4  # beyond the tolerance, so one penalty takes all the weight
        assert prediction == pytest.approx(fits[winners[-1]].predict([query])[0], abs=7e-6)
    assert winners.count(level) > 3


def test_the_ridge_selector_exports_and_traces(tmp_path):
    parameters = {"d": 2, "K": 3, "Nt": 4, "Nv": 2, "lam": [0.5, 1, 2], "alpha": 0, "beta": 1}
    parameters |= {"Bx": 1, "By": 1, "Bw": 4, "eps": 0.5, "gamma": 0.1}
    model = attnproof.build("bai23/thm-M.2/repaired", **parameters)
    model.export(tmp_path / "selector.safetensors")
    rng = np.random.default_rng(0)
    data = [rng.uniform(-0.7, 0.7, shape) for shape in ((5, 4, 2), (5, 4), (5, 2))]
    split = {"x_val": rng.uniform(-0.7, 0.7, (5, 2, 2)), "y_val": rng.uniform(-1, 1, (5, 2))}
    loaded = attnproof.load(tmp_path / "selector.safetensors")
    assert np.allclose(loaded.predict(*data, **split), model.predict(*data, **split, literal=True))
    assert model.weights.depth == np.ceil(6 * np.log(4)) + 4
    assert "f_hat" in str(attnproof.trace("bai23/thm-M.2/repaired", **parameters))
    with pytest.raises(attnproof.InputError):
        attnproof.build("bai23/thm-M.2/repaired", **parameters | {"lam": [0.5, -0.1, 2]})


def test_the_printed_selector_can_end_farther_than_eps_from_the_best_solution():
    X, y, x_val = np.array([[1, 0], [0, 0.5]]), np.array([0.5, 0.25]), np.array([-0.8, 0.55])
    bounds = {"alpha": 0.125, "beta": 0.5, "Bx": 1, "By": 1000, "Bw": 1.5, "eps": 0.4, "gamma": 0.01}
    best, other = (Ridge(alpha=2 * lam, fit_intercept=False).fit(X, y).coef_ for lam in (0, 0.5))
    assert ((other @ x_val - 1000) ** 2 - (best @ x_val - 1000) ** 2) / 2 > 19

    def distance(id):
        model = attnproof.build(id, d=2, K=2, Nt=2, Nv=1, lam=[0, 0.5], **bounds)
        w = model.predict([X, X], [y, y], np.eye(2), x_val=[[x_val]] * 2, y_val=[[1000]] * 2)
        return np.linalg.norm(w - best)

    assert distance("bai23/thm-D.1/repaired") < 0.4 < distance("bai23/thm-D.1")


def mixed(f, losses, tolerance):
    """Each predictor in turn takes its vote from what is left."""
    left, result = 1.0, 0.0
    for prediction, loss in zip(f, losses, strict=True):
        share = min(left, max(0, 1 - np.maximum(loss - losses, 0).sum() / tolerance))
        left, result = left - share, result + share * prediction
    return result


ABSOLUTE_LOSS = {"M": 2, "a": [0.5, -0.5], "b": [-0.5, 0.5], "e": [0, 0], "c": [2, 2], "C": 4}


@pytest.mark.parametrize(
    ("id", "parameters", "loss", "tolerance", "row"),
    [
        ("bai23/thm-M.1/repaired", ABSOLUTE_LOSS, np.abs, 0.2, -3),
        ("bai23/prop-D.1/repaired", ABSOLUTE_LOSS, np.abs, 0.2, -3),
        ("bai23/thm-M.1", ABSOLUTE_LOSS, np.abs, 0.2, -3),
        ("bai23/thm-M.3/repaired", {}, lambda residual: residual**2 / 2, 0.6, 1),
        ("bai23/thm-M.3", {}, lambda residual: residual**2 / 2, 0.6, 1),
    ],
)
def test_selection_among_given_predictors_against_numpy(id, parameters, loss, tolerance, row):
    model = attnproof.build(id, d=1, K=4, Nt=3, Nv=5, R=1, gamma=0.6, **parameters)
    rng = np.random.default_rng(1)
    data = {name: rng.uniform(-1, 1, (30, *shape)) for name, shape in model.inputs.items()}
    found = model.forward(data.pop("x"), data.pop("y"), data.pop("x_query"), **data)[:, row, -1]
    losses = loss(data["f_val"] - data["y_val"][..., None]).mean(axis=1)
    expected = np.array([mixed(*each, tolerance) for each in zip(data["f_query"], losses, strict=True)])
    assert np.allclose(found, expected)
    assert not np.allclose(expected, data["f_query"][np.arange(30), losses.argmin(axis=1)])


def square_heads(mask):
    def head(k, s):
        value = {H.L[k]: s * (N + 1) / (2 * Nv) * (H.f[k] - H.y)}
        return Head(query=[s * H.one, -s * H.one, -2 * H.one], key=[H.f[k], H.y, mask], value=value)

    return Attention(heads(K, lambda k: [head(k, 1), head(k, -1)]))


TWINS = {
    "a low mask": lambda: validation_losses.repaired_square_evaluation.variant(
        network=square_heads(validation_losses.mask / 4),
        norm=None,
        proof=None,
        points=[in_each_token(f=[1], f_hat=0) | {"R": 1}],
        errata={"map": "broken"},
    ),
    "a vote for the worst": lambda: selection_votes.voting.variant(
        network=MLP({H.L: relu(H.one * ones(K) + H.L / gamma) - relu(H.L) + relu(-H.L)}), errata={"map": "broken"}
    ),
    "solvers that average over both splits": lambda: ridge_candidates.parallel_step.variant(
        network=Attention(heads(K, lambda k: ridge_candidates.solver(k, examples=N))),
        points=[
            {"d": 1, "K": 1, "Nt": 1, "Nv": 1, "Bx": 1, "By": 1, "Bw": 1, "eta": [1], "lam": [0], "w": [[0]]}
            | {"x": [[1]], "y": [1], "x_val": [[0]], "y_val": [0], "x_query": [0]}
        ],
        errata={"map": "broken"},
    ),
    "one deviation": lambda: selection_risk.oracle.variant(
        claims={"corollary": selection_risk.oracle_inequality(selection_risk.p, L, deviations=1)},
        points=[
            {"K": 2, "n": 1, "p": [1, 0], "L": [1, 2], "g": [[2], [0]], "gamma": 0.5}
            | {"Risk": lambda v: v @ v, "subgradient": lambda v: 2 * v}
        ],
        errata={"corollary": "broken"},
    ),
}


@pytest.mark.parametrize("twin", TWINS.values(), ids=TWINS)
def test_broken_twins_are_refuted(twin):
    assert attnproof.check(twin()).verdict == "refuted"
