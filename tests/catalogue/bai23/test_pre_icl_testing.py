"""Tests before learning: the networks against NumPy and scikit-learn, and against their broken twins."""

import inspect
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

import attnproof
from attnproof import exp, sum_of_relus
from attnproof.symbolic.checking import step_proofs
from attnproof.theorems.bai23.testing import adaptive_regression, binary_labels, confident_regression, correlation

D, N, BW, EPS = 2, 60, 2, 0.02
SIZES = {"d": D, "N": N, "Bx": 1, "By": 1}


def features(seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N + 1, D))
    X /= 1.001 * np.linalg.norm(X, axis=1, keepdims=True)
    return rng, X[:-1], X[-1]


def least_squares(X, y, query):
    fit = LinearRegression(fit_intercept=False).fit(X, y)
    assert np.linalg.norm(fit.coef_) <= BW / 2
    return fit.predict([query])[0]


def adaptive(id, X, **width):
    """One alpha and one beta bound the curvature of both losses."""
    spectrum = np.linalg.eigvalsh(X.T @ X / N)
    alpha, beta = float(spectrum[0] * expit(BW) * expit(-BW)), float(spectrum[-1])
    link = sum_of_relus(lambda s: 1 / (1 + exp(-s)), radius=BW, error=Fraction(1, 5000))
    bounds = {"alpha": alpha, "beta": beta, "Bw": BW, "eps": EPS, "eps_g": link.error}
    return attnproof.build(id, **SIZES, **bounds, **link.parameters, **width)


def test_the_binary_check_is_exact():
    labels = [[0, 1, 1, 0], [0, 1, "1/20", "1/2"], ["-1/10", "9/10", "1/2", "-1/2"], [0, 1, 1, "39/40"]]
    model = attnproof.build("bai23/cor-M.1/repaired", d=1, N=4, Bx=1, By=1, eps_test="1/10")
    y = [[Fraction(label) for label in row] for row in labels]
    tokens = model.forward([[[1]] * 4] * 4, y, [[1]] * 4, precision="exact")
    for found, score, flag in zip(tokens, (1, "5/8", 0, "15/16"), (1, "1/4", 0, "7/8"), strict=True):
        assert (set(found[2]), set(found[3])) == ({Fraction(score)}, {Fraction(flag)})


def test_one_network_runs_logistic_regression_and_least_squares(tmp_path):
    rng, X, query = features()
    binary = (rng.random(N) < expit(X @ [0.5, -0.3])).astype(float)
    real = X @ [0.6, -0.4] + rng.uniform(-0.2, 0.2, N)
    adaptive("bai23/prop-M.4/repaired", X, eps_test=0.01).export(tmp_path / "adaptive.safetensors")
    tokens = attnproof.load(tmp_path / "adaptive.safetensors").forward([X, X], [binary, real], [query, query])
    logistic = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-12).fit(X, binary)
    expected = [logistic.predict_proba([query])[0, 1], least_squares(X, real, query)]
    assert np.linalg.norm(logistic.coef_) <= BW / 2
    assert tokens.shape[1] == 3 * D + 4
    assert tokens[:, -3, -1] == pytest.approx([1, 0], abs=1e-9)
    assert tokens[:, D, -1] == pytest.approx(expected, abs=EPS / 10)
    assert abs(least_squares(X, binary, query) - expected[0]) > 5 * EPS


def test_small_real_labels_need_a_width_of_their_own():
    rng, X, query = features()
    y = rng.uniform(0.001, 0.002, N)
    printed, repaired = adaptive("bai23/prop-M.4", X, eps_0=0.001), adaptive("bai23/prop-D.2", X, eps_test=0.001)
    misses = [abs(model.predict([X], [y], [query])[0] - least_squares(X, y, query)) for model in (printed, repaired)]
    assert misses[1] <= EPS < misses[0]


@pytest.mark.parametrize(("id", "row"), [("bai23/lem-M.1", 2 * D + 2), ("bai23/lem-M.1/repaired", 2 * D + 1)])
def test_the_correlation_test_on_weak_middling_and_strong_signals(id, row):
    _, X, query = features()
    y = np.array([X @ [size, 0] for size in (0.05, 0.4, 0.9)])
    model = attnproof.build(id, **SIZES, lam_min=0.4, B_star=0.9, **({} if "repaired" in id else {"C": 1}))
    flags = model.forward([X] * 3, y, [query] * 3)[:, row]
    expected = np.interp(np.sum((y @ X / N) ** 2, axis=1), [0.09**2, 0.27**2], [0, 1])
    assert expected[0] == 0 < expected[1] < 1 == expected[2]
    assert np.allclose(flags, expected[:, None])


def test_the_confident_network_predicts_or_abstains(tmp_path):
    rng, X, query = features(seed=1)
    noise = rng.uniform(-0.1, 0.1, N)
    strong, weak = X @ [0.7, -0.5] + noise, X @ [0.05, 0] + noise
    alpha, beta = map(float, np.linalg.eigvalsh(X.T @ X / N))
    bounds = {"alpha": alpha, "beta": beta, "Bw": BW, "eps": 1e-6, "lam_min": 0.5, "B_star": 0.8}
    attnproof.build("bai23/prop-M.6/repaired", **SIZES, **bounds).export(tmp_path / "confident.safetensors")
    tokens = attnproof.load(tmp_path / "confident.safetensors").forward([X, X], [strong, weak], [query, query])
    assert tokens[:, -3, -1] == pytest.approx([1, 0])
    assert tokens[0, D, -1] == pytest.approx(least_squares(X, strong, query), abs=1e-6)
    assert tokens[1, D, -1] == 0 != least_squares(X, weak, query)


@pytest.mark.parametrize("id", ["lem-D.1", "cor-M.1/repaired", "lem-M.1", "prop-M.4/repaired", "prop-M.6/repaired"])
def test_each_construction_can_be_traced(cli, id):
    outcome = cli("trace", f"bai23/{id}", "--at", "d=2")
    assert (outcome.status, "after layer 1" in outcome.out) == (0, True)


@pytest.mark.parametrize(
    ("module", "result", "old", "new"),
    [
        (binary_labels, "repaired_binary_test", "eps_test * H.t}", "eps_test * H.one}"),
        (correlation, "repaired_correlation_test", "sign * 2 / signal**2", "sign / signal**2"),
        (adaptive_regression, "adaptive", "weighted_read_out(H.one - H.flag)", "weighted_read_out(H.one)"),
        (confident_regression, "confident", ", erase(H.w))", ")"),
    ],
    ids=["the query counts", "half the slope", "no gate", "no erasing"],
)
def test_a_broken_twin_is_refuted(write, monkeypatch, module, result, old, new):
    monkeypatch.setattr(step_proofs, "SECONDS_PER_STEP", 0.5)  # a proof that must fail need not fail slowly
    source = inspect.getsource(module)
    assert old in source
    twin = f"{source.replace(old, new)}\ntwin = {result}.variant(id='twin', claims=None, norm=None)"
    assert attnproof.check(f"{write('twin.py', twin)}::twin")[0]["map"].verdict == "refuted"
