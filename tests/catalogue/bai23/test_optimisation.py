"""The gradient-descent family: its networks against scikit-learn, and its lemmas against their broken twins."""

import inspect
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.special import expit
from sklearn.linear_model import Lasso, LogisticRegression

import attnproof
from attnproof import exp, sum_of_relus
from attnproof.theorems.bai23.lasso import recovery as sparse_recovery
from attnproof.theorems.convex import projected_descent, proximal_descent, proximal_map

LASSO = {"d": 6, "N": 30, "lam": 0.05, "beta": 0.5, "Bx": 1, "By": 1, "Bw": 2, "eps": 1e-3}


def prompt(d, N, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N + 1, d))
    X /= 1.001 * np.linalg.norm(X, axis=1, keepdims=True)
    return rng, X[:-1], X[-1]


def test_the_lasso_network_against_scikit_learn(tmp_path):
    rng, X, query = prompt(6, 30)
    y = 0.7 * X[:, 0] - 0.6 * X[:, 3] + rng.uniform(-0.05, 0.05, 30)
    best = Lasso(alpha=0.05, fit_intercept=False, tol=1e-14, max_iter=10**6).fit(X, y).coef_
    model = attnproof.build("bai23/thm-C.2", **LASSO)
    model.export(tmp_path / "lasso.safetensors")
    tokens = attnproof.load(tmp_path / "lasso.safetensors").forward([X], [y], [query])[0]
    w = tokens[7:13, -1]

    def loss(v):
        return np.mean((X @ v - y) ** 2) / 2 + 0.05 * np.abs(v).sum()

    assert 0 < np.count_nonzero(best) < 6
    assert loss(w) - loss(best) <= 1e-3
    assert model.predict([X], [y], [query])[0] == pytest.approx(tokens[6, -1]) == pytest.approx(w @ query)
    for scale, admitted in ((1.001, True), (0.999, False)):
        tight = attnproof.build("bai23/thm-C.2", **LASSO | {"Bw": 2 * scale * float(np.linalg.norm(best))})
        assert bool(tight.admits([X], [y], [query])) is admitted


def test_a_deep_lasso_network_needs_the_memory_of_one_layer():
    _, X, query = prompt(6, 30)
    tracemalloc.start()
    model = attnproof.build("bai23/thm-C.2", **LASSO | {"eps": 5e-5})
    model.predict([X], [X[:, 0]], [query])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (model.weights.depth, len(model.weights.layers)) == (40_001, 2)
    assert peak < 2**20


def test_logistic_regression_against_scikit_learn():
    rng, X, query = prompt(2, 60)
    y = (rng.random(60) < expit(X @ [0.5, -0.3])).astype(float)
    best = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-12).fit(X, y).coef_[0]
    Bw = 4
    spectrum = np.linalg.eigvalsh(X.T @ X / 60)
    alpha, beta = float(spectrum[0] * expit(Bw) * expit(-Bw)), float(spectrum[-1] / 4)
    link = sum_of_relus(lambda s: 1 / (1 + exp(-s)), radius=Bw, error=1e-5)
    bounds = {"alpha": alpha, "beta": beta, "Lg": 0.25, "Bx": 1, "By": 1, "Bw": Bw, "eps": 0.02, "eps_g": link.error}
    model = attnproof.build("bai23/thm-K.1/repaired", d=2, N=60, **bounds, **link.parameters)
    assert np.linalg.norm(best) <= Bw / 4
    assert abs(model.predict([X], [y], [query])[0] - expit(best @ query)) <= 0.02


def test_gradient_descent_on_the_logistic_loss_stays_within_its_bound():
    rng, X, query = prompt(3, 40, seed=1)
    y = (rng.random(40) < 0.5).astype(float)
    slope = sum_of_relus(lambda s, t: 1 / (1 + exp(-s)) - t, radius=8, error=1e-3)
    model = attnproof.build(
        "bai23/thm-H.1/repaired", d=3, N=40, L=12, eta=2, Bx=1, By=1, Bw=8, eps=1e-3, **slope.parameters
    )
    w = np.zeros(3)
    for _ in range(12):
        w -= 2 * X.T @ (expit(X @ w) - y) / 40
    assert abs(model.predict([X], [y], [query])[0] - w @ query) <= 1e-3 * 12 * 2


@pytest.mark.parametrize("id", ["thm-C.2", "thm-H.1", "cor-I.1/repaired", "thm-H.2", "thm-K.1/repaired", "prop-H.1/3"])
def test_each_construction_can_be_traced(cli, id):
    outcome = cli("trace", f"bai23/{id}", "--at", "d=2")
    assert (outcome.status, "after layer 1" in outcome.out) == (0, True)


@settings(max_examples=25)
@given(st.integers(-3, 3), st.integers(1, 4), st.sampled_from([Fraction(1, 10), Fraction(1, 1000)]))
def test_a_sum_of_relus_is_within_its_error(rate, radius, error):
    found = sum_of_relus(lambda s, t: attnproof.sin(rate * s) + 1 / (1 + t**2) - 3, radius, error)
    z = np.random.default_rng(0).uniform(-radius, radius, (2, 4000))
    value = sum(float(c) * np.maximum(np.array(slopes, float) @ z + float(e), 0) for c, slopes, e in found.units)
    miss = np.abs(value - (np.sin(rate * z[0]) + 1 / (1 + z[1] ** 2) - 3)).max()
    assert float(error) / 100 < miss <= error
    assert all(sum(map(abs, slopes)) + abs(e) == 1 for _, slopes, e in found.units)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda s: 1 / s, "undefined near"),
        (lambda s: abs(s), "smooth"),
        (lambda s, t: 1 / (s + t), "undefined, or varies"),
    ],
)
def test_a_function_that_cannot_be_certified_is_refused(function, message):
    with pytest.raises(ValueError, match=message):
        sum_of_relus(function, 1, 0.01)


@pytest.mark.parametrize(
    ("module", "id", "old", "new"),
    [
        (proximal_descent, "convex/proximal-descent-rate", "gap(t + 1) <= beta / 2 *", "gap(t + 1) <= beta / 5 *"),
        (proximal_map, "convex/prox-is-nonexpansive", "<= norm(y - z))", "<= norm(y - z) / 1.1)"),
        (projected_descent, "convex/projected-descent-is-stationary", "+ 4 * eps**2\n", "+ eps**2 / 2\n"),
        (sparse_recovery, "bai23/lem-L.2", "energy(w - w_lasso) / 2 <= gap", "energy(w - w_lasso) / 1.9 <= gap"),
    ],
)
def test_a_lemma_with_a_tighter_constant_is_refuted(write, module, id, old, new):
    source = inspect.getsource(module)
    assert old in source
    assert attnproof.check(f"{write('twin.py', source.replace(old, new))}::{id}").verdict == "refuted"


def test_a_proposed_point_is_certified_and_not_believed():
    x = attnproof.real("x")
    needle = {"given": [x > 0], "claims": {"a": (x - Fraction(22, 7)) ** 2 > 0}}
    assert attnproof.check(attnproof.Lemma("l", **needle, points=[{"x": "22/7"}]))[0]["a"].witness.point == {
        x.data: Fraction(22, 7)
    }
    outside = attnproof.Lemma("l", given=[x > 0], claims={"a": x**3 > 0}, points=[{"x": -1}])
    assert attnproof.check(outside, thorough=True).verdict == "proved"


@settings(max_examples=6)
@given(st.integers(1, 2), st.sampled_from([0.5, 1, 1.5]), st.sampled_from([0.1, 0.02]))
def test_variables_that_do_not_separate_are_within_the_error(rate, radius, error):
    found = sum_of_relus(lambda a, b, c: a * attnproof.sin(rate * b) / (1 + exp(-c)), radius, error)
    z = np.random.default_rng(0).uniform(-1.2, 1.2, (3, 2000)).clip(-1, 1) * radius
    coefficients, slopes, offsets = (np.array(part, float) for part in zip(*found.units, strict=True))
    miss = np.abs(
        coefficients @ np.maximum(slopes @ z + offsets[:, None], 0) - z[0] * np.sin(rate * z[1]) * expit(z[2])
    )
    assert error / 100 < miss.max() <= error
