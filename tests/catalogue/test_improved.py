"""The smaller networks against outside solvers on their worst data, and against their broken twins."""

import inspect

import numpy as np
import pytest
from scipy.linalg import hadamard
from scipy.special import expit
from scipy.stats import ortho_group
from sklearn.linear_model import Lasso, LogisticRegression, Ridge

import attnproof
from attnproof.theorems.approximation import interpolation
from attnproof.theorems.improved import lasso_fista, ridge_doubling, ridge_momentum

BOUNDS = {"Bx": 1, "By": 1, "Bw": 2}
SOLVERS = ["improved/ridge-momentum", "improved/ridge-doubling"]


def reloaded(model, folder):
    model.export(folder / "network.safetensors")
    return attnproof.load(folder / "network.safetensors")


def ridge_errors(network, spectrum, lam):
    """The solution and the query are one unit eigenvector, for each eigenvector in turn."""
    axes = ortho_group.rvs(4, random_state=0)
    X = hadamard(8)[:, 1:5] * np.sqrt(spectrum) @ axes.T
    for value, axis in zip(spectrum, axes.T, strict=True):
        y = X @ axis * (value + lam) / value if value else np.zeros(8)
        best = Ridge(alpha=8 * lam, fit_intercept=False).fit(X, y).coef_
        yield abs(network.predict([X], [y], [axis])[0] - best @ axis)


@pytest.mark.parametrize(("id", "depths"), list(zip(SOLVERS, [(24, 74, 231), (6, 8, 9)], strict=True)))
def test_ridge_at_the_edges_of_the_spectrum(id, depths, tmp_path):
    for kappa, depth in zip((10, 100, 1000), depths, strict=True):
        alpha = 0.1 / (2 * kappa - 1)
        model = attnproof.build(id, d=4, N=8, lam=alpha, alpha=alpha, beta=0.1, eps=1e-6, **BOUNDS)
        errors = list(ridge_errors(reloaded(model, tmp_path), np.geomspace(alpha, 0.1, 4), alpha))
        assert model.weights.depth == depth
        assert max(errors) <= 1e-6
        assert "doubling" in id or max(errors) > 1e-7  # the data is hard: the bound is nearly met


@pytest.mark.parametrize("id", SOLVERS)
@pytest.mark.parametrize(("lam", "alpha", "beta"), [(0, 0.1, 0.1), (0.1, 0.1, 0.1), (0.1, 0, 0), (0.01, 0, 0.1)])
def test_ridge_with_a_degenerate_spectrum(id, lam, alpha, beta):
    model = attnproof.build(id, d=4, N=8, lam=lam, alpha=alpha, beta=beta, eps=1e-6, **BOUNDS)
    assert max(ridge_errors(model, np.linspace(alpha, beta, 4), lam)) <= 1e-6


def test_fista_on_a_problem_where_plain_descent_needs_900_steps(tmp_path):
    mu = 2 * np.e * 1e-4
    X, lam = np.diag(np.sqrt([2, 2 * mu])), mu / 10
    y, query = X @ [0, 1.1], np.array([0.6, 0.8])
    best = Lasso(alpha=lam, fit_intercept=False, tol=1e-14).fit(X, y).coef_
    model = attnproof.build("improved/lasso-fista", d=2, N=2, lam=lam, beta=1, eps=1e-4, **BOUNDS | {"Bx": 1.5})
    tokens = reloaded(model, tmp_path).forward([X], [y], [query])[0]
    w = tokens[3:5, -1]

    def loss(v):
        return np.mean((X @ v - y) ** 2) / 2 + lam * np.abs(v).sum()

    assert (model.weights.depth, best) == (142, pytest.approx([0, 1]))
    assert loss(w) - loss(best) <= 1e-4 < loss(0 * w) - loss(best)
    assert tokens[2, -1] == pytest.approx(w @ query)


def test_logistic_regression_with_the_interpolated_sigmoid(tmp_path):
    X = np.repeat([[1, 0], [0, 1], [0.6, 0.8]], [3, 3, 2], axis=0)
    y, query = np.array([1.0, 1, 0, 0, 0, 1, 1, 0]), np.array([0.8, -0.6])
    best = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-12).fit(X, y).coef_[0]
    link = {"g": lambda s: 1 / (1 + attnproof.exp(-s)), "Lg": 0.25, "L_2": 0.0963}
    curvature = {"alpha": 0.026, "beta": 5 / 32}
    model = attnproof.build(
        "improved/glm-interpolated", d=2, N=8, eps=1e-3, **link, **curvature, **BOUNDS | {"Bw": 2.5}
    )
    assert 2.5 / 4 < np.linalg.norm(best) <= 2.5 / 2
    assert (model.weights.depth, max(len(layer.heads) for layer in model.weights.layers)) == (40, 82)
    assert (model.sizes["layers"], model.sizes["heads"]) == (40, 82) and attnproof.sample_size(model, 0.1) > 1
    assert abs(reloaded(model, tmp_path).predict([X], [y], [query])[0] - expit(best @ query)) <= 1e-3


@pytest.mark.parametrize("name", ["ridge-momentum", "ridge-doubling", "lasso-fista", "glm-interpolated"])
def test_each_construction_can_be_traced(cli, name):
    outcome = cli("trace", f"improved/{name}", "--at", "d=2")
    assert (outcome.status, "after layer 1" in outcome.out) == (0, True)


@pytest.mark.parametrize(
    ("module", "id", "old", "new"),
    [
        (ridge_momentum, "improved/ridge-momentum/layer", "gate=(R, 1)", "gate=(R / 100, 1)"),
        (ridge_doubling, "improved/ridge-doubling/layer", "H.u: -b * (H.y + H.u)", "H.u: b * (H.y + H.u)"),
        (lasso_fista, "improved/lasso-fista/layer", "(1 + mu) * clipped", "(1 - mu) * clipped"),
        (interpolation, "approximation/interpolation-error", "<= 2 * B * L2", "<= B * L2 / 2"),
    ],
)
def test_a_broken_twin_is_refuted(write, module, id, old, new):
    source = inspect.getsource(module)
    assert old in source
    assert attnproof.check(f"{write('twin.py', source.replace(old, new))}::{id}").verdict == "refuted"
