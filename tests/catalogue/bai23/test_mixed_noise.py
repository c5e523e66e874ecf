"""Ridge selection under mixed noise levels: its premises and lemmas against simulations, and its broken twins."""

import dataclasses

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.linear_model import Ridge

import attnproof as ap
from attnproof import estimate, gaussian, independent, vector
from attnproof.theorems.bai23.mixed_noise import (
    fixed_task as selected_risk,
    simulations as mixed_noise_simulations,
    validation_error,
)
from attnproof.theorems.matrices import inverse_traces
from attnproof.theorems.probability import four_copies, sub_gamma

NOISY = {"d": 2, "u": [1, 2], "s": 2, "i": 1, "j": 2}  # of variance 9


def sides(relation, values, draws=300):
    return [estimate(side, values, draws=draws) for side in relation.args]


def test_the_cited_variance_and_tail():
    found, claimed = sides(sub_gamma.sum_variance.claims["bound"].formula, NOISY)
    assert found.low < claimed.value == 9 < found.high < 10
    tail = sub_gamma.sum_tail.claims["bound"].formula
    found, claimed = sides(tail, NOISY | {"b": 3, "t": 2})
    assert found.low < 2 * stats.norm.sf(2) < found.high < claimed.value
    found, claimed = sides(tail, NOISY | {"b": 1, "t": 2})  # without the hypothesis on the variance
    assert found.low > claimed.value


@pytest.mark.parametrize("n", [2, 10])
@pytest.mark.parametrize("share", [-0.9, -0.1, 0.1, 0.8])
def test_the_cited_generating_function(n, share):
    a, (v, c) = share * n / 2, (2 / n, 2 / n)
    exact = integrate.quad(lambda x: np.exp(a * (x / n - 1) + stats.chi2.logpdf(x, n)), 0, np.inf)[0]
    bound = np.exp(v * a**2 / (2 * (1 - c * abs(a))))
    assert exact <= bound
    assert abs(share) > 0.1 or exact > bound**0.5


def test_the_cited_maximum():
    def centred(o):
        return vector(sub_gamma.K, lambda k: ap.norm(gaussian(independent(o, k), 8)) ** 2 / 8 - 1)

    values = {"K": 20, "V": centred, "v": 0.25, "c": 0.25, "t": 4}
    mean, tail = (sides(part, values, 50) for part in sub_gamma.maximal.claims["bound"].formula.args)
    assert mean[1].value / 3 < mean[0].low < mean[0].high < mean[1].value
    assert 0 < tail[0].value < tail[1].value


def test_four_copies_are_independent():
    def product(a, o, r, q):
        return gaussian(a) * gaussian(q) + (gaussian(o) - gaussian(r)) ** 2

    found = estimate(four_copies.four_copies.claims["bound"].formula.args[0], {"W": product})
    assert found.low < 2 < found.high < 2.3


@pytest.mark.parametrize("sigma", [0.1, 0.5])
def test_the_assumed_trace_and_lemma_N_1(sigma):
    rng, d, Nt, Nv = np.random.default_rng(0), 20, 40, 10
    X, w_star = rng.normal(size=(2000, Nt + Nv, d)), rng.normal(size=(2000, d, 1)) / d**0.5
    y = X @ w_star + sigma * rng.normal(size=(2000, Nt + Nv, 1))

    def risk(n, penalty):
        rows = X[:, :n].transpose(0, 2, 1)
        inverse = np.linalg.inv(rows @ X[:, :n] + penalty * np.eye(d))
        errors = ((inverse @ rows @ y[:, :n] - w_star) ** 2).sum(axis=(1, 2))
        return errors.mean(), sigma**2 * np.einsum("bkk->b", inverse).mean()

    train, whole, wrong = risk(Nt, d * sigma**2), risk(Nt + Nv, d * sigma**2), risk(Nt, 9 * d * sigma**2)
    assert (train[0], whole[0]) == pytest.approx((train[1], whole[1]), rel=0.03)
    assert wrong[0] > 1.2 * wrong[1]
    assert 0 < train[0] - whole[0] < 32 * (sigma**2 + 1) * Nv / (Nt + Nv)
    assert whole[1] + sigma**2 == pytest.approx(mixed_noise_simulations.BAYES_RISKS[sigma], rel=0.01)


def test_lemma_N_2_on_a_sample():
    values = {"d": 2, "K": 3, "N_v": 30, "sigma": 1, "B_w": 1, "w_star": [1, 0], "w_hat": [[-1, 0], [0, 1], [1, 0]]}
    found, claimed = sides(validation_error.validation_error.claims["bound"].formula, values, 30)
    assert claimed.value / 5 < found.low < found.high < claimed.value


def test_the_selector_mixes_the_ridge_solutions_by_its_votes():
    rng, d, Nt, Nv, lam = np.random.default_rng(0), 2, 8, 4, [0.1, 0.3]
    X, y = rng.uniform(-0.7, 0.7, (2, Nt + Nv + 1, d)), rng.uniform(-0.3, 0.3, Nt + Nv)
    X[1, :-1] = X[0, :-1]  # one sample, two queries
    bounds = {"alpha": 0, "beta": 1, "Bx": 1, "By": 1, "Bw": 4, "eps": 1e-6, "gamma": 0.01}
    model = ap.build("bai23/thm-M.2/votes", d=d, K=2, Nt=Nt, Nv=Nv, lam=lam, **bounds)
    out = model.forward(X[:, :Nt], [y[:Nt]] * 2, X[:, -1], x_val=X[:, Nt:-1], y_val=[y[Nt:]] * 2)[:, :, -1]
    votes = out[:, -5:-3]
    assert np.allclose(votes[0], votes[1])
    assert 0 < votes.min() < votes.max() == pytest.approx(1)
    fits = [Ridge(alpha=Nt * each, fit_intercept=False).fit(X[0, :Nt], y[:Nt]).predict(X[:, -1]) for each in lam]
    assert out[:, d] == pytest.approx(votes[0, 0] * fits[0] + (1 - votes[0, 0]) * fits[1], abs=1e-5)


def test_the_simulation_at_the_low_noise_level():
    cheap = dataclasses.replace(mixed_noise_simulations.selector_risks[0], batches=4)
    assert ap.simulate(cheap, jobs=1).ok


def test_broken_twins_are_not_proved():
    t, s = inverse_traces, selected_risk
    half = t.trace_after_one_row.variant(
        id="half", claims={"bound": t.tr(t.S) - t.tr(t.T) <= 1 / (3 * t.mu)}, errata={"bound": "too small"}
    )
    point = {"d": 1, "K": 2, "k": 1, "sigma": 1, "gamma": 1, "Delta": 0, "w_star": [0], "w_hat": [[0], [1]]}
    exact = s.relative_oracle.variant(
        id="exact",
        claims={"bound": s.risk(s.mixture(s.p_any, s.w_hat)) <= s.risk(s.w_hat(s.k))},
        points=[point | {"p": [0, 1], "L": [0.5, 1]}],
        errata={"bound": "no tolerance"},
    )
    assert [result.verdict for result in ap.check(half, exact, jobs=1)] == ["refuted"] * 2
