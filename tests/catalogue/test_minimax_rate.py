"""The risk of the local polynomial transformers against simulations, and the broken twins of its derivation."""

import dataclasses
import math

import numpy as np
import pytest
from scipy import integrate, stats

import attnproof as ap
from attnproof import estimate, log
from attnproof.theorems.ching25 import approximation, balance, bias_variance, rate, rate_simulations
from attnproof.theorems.ching25.descent import kappa
from attnproof.theorems.ching25.estimator import d, h
from attnproof.theorems.ching25.exact import exact
from attnproof.theorems.ching25.fnn import fnn
from attnproof.theorems.ching25.parameters import n, tau
from attnproof.theorems.ching25.rate_simulations import LAM_MAX, LAM_MIN, minimax_slope, setting, squared_error
from attnproof.theorems.probability.matrix_chernoff import matrix_chernoff

SPECTRUM = {"lam_min": LAM_MIN, "lam_max": LAM_MAX}


def value(term, **values):
    names = {symbol.name for symbol in term.free}
    return estimate(term, {name: v for name, v in values.items() if name in names}, draws=1).value


def right_side(result, claim="bound"):
    return result.claims[claim].formula.args[1]


@pytest.mark.parametrize("mean", [10, 40, 160])
def test_the_matrix_chernoff_bound_on_rare_coordinates(mean):
    """Each vector is one of 3 unit vectors, with a chance of 0.01 each, or else 0. So the eigenvalues are counts."""
    count = stats.binom(100 * mean, 0.01)
    one_strays = count.cdf(mean / 2 - 1) + count.sf(2 * mean)
    bound = value(right_side(matrix_chernoff), n=100 * mean, d=3, a=0.05, c=5, R=1)
    assert 3 * one_strays <= bound
    assert mean < 160 or one_strays > 6 * (bound / 6) ** 1.5


def test_the_simulated_tasks_meet_the_hypotheses():
    moments = [integrate.quad(lambda u, k=k: (1 - abs(u)) ** 2 * u**k, -1, 1)[0] for k in range(3)]
    assert np.linalg.eigvalsh([moments[:2], moments[1:]]) == pytest.approx([2 * LAM_MIN, LAM_MAX / 2])

    def remainder(width):  # a second difference removes every line
        x = np.tile([0.5 - width, 0.5, 0.5 + width], (500, 1))
        m = rate_simulations.lacunary(np.random.default_rng(0), x, 1.5)
        assert np.abs(m).max() + rate_simulations.NOISE <= rate_simulations.label_bound(1.5)
        return np.abs(m @ [1, -2, 1]).max() / width**1.5

    assert all(1 < remainder(width) < 8 for width in (0.3, 0.03, 0.003))


def test_the_simulated_network_has_the_theorems_depth():
    values = SPECTRUM | {"n": 256, "p": 1, "D": 2, "N": 2}
    L = math.ceil(value(balance.deep_products.args[1].args[1], **values))
    steps = math.ceil(value(2 * kappa * log(n), **values))
    assert setting(256)["tau"] == steps
    assert rate_simulations.product_depth(256) == L


def test_the_slope_on_the_constructed_weights():
    cheap = {"settings": [setting(64), setting(1024)], "batches": 10, "within": (-0.87, -0.63)}
    outcome = ap.simulate(dataclasses.replace(minimax_slope, **cheap, control={"tuned_for": 0.2}), jobs=1)
    assert outcome.agrees and outcome.control_fails


def test_too_few_steps_leave_no_rate():
    rng = np.random.default_rng(0)
    small, large = (squared_error(rng, **setting(size) | {"tau": 1}).mean() for size in (64, 1024))
    assert large > small / 2 > 0.01


@pytest.mark.parametrize("id", ["ching25/exact", "ching25/fnn"])
def test_the_risk_of_a_built_network_is_within_the_bound(id):
    rng = np.random.default_rng(0)
    given = SPECTRUM | {"d": 1, "p": 1, "n": 81, "h": 1 / 3, "M": 2, "tau": 352}
    more = {"N": 2, "L": 8} if id == "ching25/fnn" else {}
    x = np.c_[rng.uniform(size=(20, 81)), np.full(20, 0.5)]
    m = rate_simulations.lacunary(rng, x, 1.5)
    y = m[:, :-1] + rng.uniform(-0.1, 0.1, (20, 81))
    prediction = ap.build(id, **given, **more).predict(x[:, :-1, None], y, x[:, -1:])
    lines = [
        np.polyfit(a - 0.5, b, 1, w=np.maximum(1 - 3 * abs(a - 0.5), 0)) for a, b in zip(x[:, :-1], y, strict=True)
    ]
    assert prediction == pytest.approx([line[1] for line in lines], abs=1e-3)
    result = approximation.repaired_fnn_error if more else approximation.repaired_exact_error
    bound = value(right_side(result), **given, **more, D=2, alpha=1.5, L_H=4, sigma=0.1)
    assert np.mean((prediction - m[:, -1]) ** 2) / 2 <= bound


def test_the_error_of_one_sample_against_numpy():
    rng, lemma, worst = np.random.default_rng(0), bias_variance.one_sample, 0
    for _ in range(20):
        z, theta, nu = rng.normal(size=(6, 2)), rng.normal(size=2), rng.normal(size=6) / 10
        w = z @ theta + nu + 0.5 * z[:, 0]
        low, high = np.linalg.eigvalsh(z.T @ z)
        bound = value(right_side(lemma), n=6, D=2, c=1, b=0.5, lam_min=low, lam_max=high, z=z.tolist(), nu=nu.tolist())
        worst = max(worst, (np.linalg.lstsq(z, w)[0][0] - theta[0]) ** 2 / bound)
    assert 0.01 < worst <= 1


def test_without_clipping_a_crowded_window_diverges():
    def prediction(steps):
        model = ap.build("ching25/exact", d=1, p=1, n=16, h=0.25, M=1, tau=steps, **SPECTRUM)
        return abs(model.predict(np.full((1, 16, 1), 0.5), np.ones((1, 16)), np.full((1, 1), 0.5))[0])

    assert prediction(40) > 1e6 * prediction(10) > 1e6


@pytest.mark.parametrize("network", [exact, fnn], ids=["exact", "fnn"])
def test_the_derived_norm_is_of_order_n(network):
    def norm(size):
        values = {"d": 1, "p": 1, "D": 2, "E": [[[0], [1]]], "M": 2, "N": 2, "L": 5, "h": size**-0.25}
        return value(network.at().sizes["norm"], n=size, **values, **SPECTRUM)

    assert all(1 <= norm(size) / size <= 4 for size in (100, 10**6))


def without(result, name):
    return result.variant(id="twin", given={each.name: each.formula for each in result.hypotheses if each.name != name})


@pytest.mark.parametrize(
    ("lemma", "given", "point"),
    [
        (balance.bandwidth, ap.equal(h, n ** (-1 / (balance.alpha + d))), {"h": 0.25}),
        (balance.steps, tau >= kappa * log(n) / 10, {"lam_max": 2}),
        (balance.tasks, balance.Gamma >= log(n) ** 3, {"n": 10**8, "depth": 18, "Gamma": 10**4}),
    ],
    ids=["bandwidth", "steps", "tasks"],
)
def test_an_unbalanced_choice_is_refuted(lemma, given, point):
    name = next(iter(lemma.claims))
    values = {symbol.name: 1 for symbol in lemma.parameters} | {"n": 16} | point
    twin = lemma.variant(id="twin", given=given, proof=None, points=[values])
    assert ap.check(twin)[0][name].verdict == "refuted"


@pytest.mark.parametrize("name", ["uncorrelated noise", "smallest eigenvalue"])
def test_concentration_needs_its_hypotheses(name):
    assert ap.check(without(bias_variance.each_task, name)).verdict == "unknown"


def test_the_constant_of_the_rate_is_free_of_the_sample_sizes():
    for result in (rate.repaired_exact_rate, rate.repaired_fnn_rate):
        constant, _ = right_side(result).args
        assert not {symbol.name for symbol in constant.free} & {"n", "Gamma", "tau", "h", "L_fnn", "L", "P", "B", "R"}
