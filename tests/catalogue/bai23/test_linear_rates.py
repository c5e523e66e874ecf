"""The risks of in-context linear and ridge regression, and the facts that they cite, against numerics."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

import attnproof as ap
from attnproof import estimate, gaussian
from attnproof.theorems.bai23.linear import gaussian_design, near_optimal, nearly_bayes
from attnproof.theorems.bai23.linear.simulations import bayes_risks, excess_rate, excess_risk
from attnproof.theorems.bai23.mixed_noise import bayes_predictor
from attnproof.theorems.bai23.pretraining.regression_order import repaired_remark
from attnproof.theorems.probability import covariance, gaussian_integral


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def value(term, values):
    return estimate(ap.term(term), values, draws=1).value


def assert_holds_and_is_tight(equation, values, draws):
    left, right = equation.args
    gap, wrong = (estimate(left - factor * right, values, draws=draws) for factor in (1, 1.3))
    assert gap.low <= 0 <= gap.high and not wrong.low <= 0 <= wrong.high


def test_the_length_of_an_isotropic_vector():
    values = {"d": 3, "u": lambda o: gaussian(o, covariance.d)}
    assert_holds_and_is_tight(covariance.length.claims["bound"].formula, values, 200)


def test_the_gaussian_integral():
    values = {"d": 2, "U": [[2, 0.5], [0, 1.5]], "m": [0.5, 0.25], "v": [2, 1], "s": 0.75, "tau": 0.5}
    for equation in gaussian_integral.gaussian_integral.claims["bound"].formula.args:
        assert_holds_and_is_tight(equation, values, 200)


def test_the_net_bound_holds_and_one_direction_is_not_enough():
    d, n, s = 3, 200, 0.12
    x = np.random.default_rng(0).normal(size=(4000, n, d))
    whole = np.abs(np.linalg.eigvalsh(x.transpose(0, 2, 1) @ x / n - np.eye(d))).max(axis=1)
    for level in s, 3 * s:
        each = stats.chi2.sf(n * (1 + level), n) + stats.chi2.cdf(n * (1 - level), n)
        assert np.mean(whole > 2 * level) <= 9**d * each
        assert np.mean(whole > level) > 2 * each


def test_the_sample_size_is_enough_for_the_covariance():
    d, K = 3, 1.64  # a standard normal vector is sub-Gaussian with K^2 = 8/3
    n = int(value(covariance.enough_for_covariance(ap.term(K), ap.term(0.05)), {"d": d})) + 1

    def failures(n):
        x = np.random.default_rng(0).normal(size=(100, n, d))
        return np.mean(np.abs(np.linalg.eigvalsh(x.transpose(0, 2, 1) @ x / n - np.eye(d))).max(axis=1) > 0.5)

    assert failures(n) <= 0.05 < failures(10 * d)


def test_the_printed_radius_is_missed_too_often():
    delta = 1e-6
    printed, ours = 1 + np.sqrt(np.log(4 / delta)), value(gaussian_design.B_star, {"d": 1, "delta": delta})
    assert 2 * stats.norm.sf(ours) < delta / 2 < 2 * stats.norm.sf(printed) == pytest.approx(9.6e-7, rel=0.01)


def test_the_mixing_weights_are_the_marginal_likelihoods():
    rng, d, N = np.random.default_rng(0), 2, 4
    x, y = rng.normal(size=(N, d)).round(2), rng.normal(size=N).round(2)
    evidence = bayes_predictor.evidence(bayes_predictor.sigma, bayes_predictor.w_hat, bayes_predictor.U)
    for sigma in 0.25, 1:
        matrix = x.T @ x + d * sigma**2 * np.eye(d)
        solved = {"w_hat": np.linalg.solve(matrix, x.T @ y), "U": np.linalg.cholesky(matrix).T, "x": x, "y": y}
        values = {name: array.round(9).tolist() for name, array in solved.items()} | {"d": d, "N": N, "sigma": sigma}
        density = stats.multivariate_normal.pdf(y, cov=x @ x.T / d + sigma**2 * np.eye(N))
        assert value(evidence, values) == pytest.approx(density * (2 * np.pi) ** (N / 2), rel=1e-5)


def test_the_network_of_the_corollary_is_accurate_and_its_tokens_need_no_clipping():
    rng, d, N = np.random.default_rng(0), 3, 200
    task = {"d": d, "N": N, "B_x": 2, "B_y": 2, "B_star": 1, "sigma": 1, "lam_min": 1, "lam_max": 1}

    def number(term):
        term = ap.term(term)
        return value(term, {symbol.name: task[symbol.name] for symbol in term.free})

    parameters = {name: number(term) for name, term in near_optimal.parameters(near_optimal.eps).items()}
    model = ap.build("bai23/thm-C.1", d=d, N=N, Bx=2, By=2, **parameters)
    x = rng.choice([-1.0, 1.0], (4, N + 1, d))
    prompt = x[:, :N], x[:, :N].mean(axis=2) + rng.choice([-1.0, 1.0], (4, N)), x[:, N]
    solved = [LinearRegression(fit_intercept=False).fit(X, y).predict([q])[0] for X, y, q in zip(*prompt, strict=True)]
    assert np.abs(model.predict(*prompt) - solved).max() <= parameters["eps"] == pytest.approx(d / (2 * N))

    states = list(model.states(*prompt))
    assert len(states) - 1 == number(near_optimal.built["layers"])
    assert max(np.linalg.norm(state, axis=1).max() for state in states) <= number(near_optimal.token_bound)


@pytest.mark.parametrize(
    "simulation",
    [excess_risk, excess_rate, replace(bayes_risks[0], batches=2, within=(0.1, 0.13)), bayes_risks[1]],
    ids=lambda simulation: simulation.name,
)
def test_a_simulation_passes_and_its_control_fails(simulation):
    assert ap.simulate(simulation, jobs=1).ok


def test_broken_twins_are_refuted():
    shallower = nearly_bayes.shallow.variant(
        claims={"bound": nearly_bayes.layers <= 2 * ap.log(3 * nearly_bayes.m)},
        proof=None,
        errata={"bound": "The condition number is missing."},
    )
    fewer = repaired_remark.variant(given={"instances": ap.sizes("n") >= ap.sizes("N") ** 2})
    assert [ap.check(twin).verdict for twin in (shallower, fewer)] == ["refuted", "refuted"]
