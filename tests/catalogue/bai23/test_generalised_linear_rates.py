"""Rates for generalised linear models, and the power of the tests before in-context learning."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import attnproof as ap
from attnproof import estimate, exp, gaussian, indicator
from attnproof.theorems.bai23.glm import chaining as glm_chaining, simulations as glm_simulations, tasks as glm_tasks
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.bai23.testing import correlation_power, label_laws, simulations as testing_simulations
from attnproof.theorems.probability import segments, sub_gaussian


def sides(formula, values, draws=3000):
    return [estimate(side, values, draws=draws) for side in formula.args]


def bound(result):
    return result.claims["bound"].formula


def coin(o):
    return indicator(gaussian(o) >= 0)


def unit(o):
    return 2 * coin(o) - 1


EDGE = 1.2012  # a sign is sub-Gaussian from the scale 1/sqrt(log 2) on
FACTS = [
    (sub_gaussian.upper_hoeffding, {"X": coin, "n": 4, "a": 0, "b": 1, "t": 0.25}, {"b": 0.3}),
    (sub_gaussian.product, {"X": unit, "Y": unit, "K": EDGE, "K_2": EDGE}, {"K": 1}),
    (sub_gaussian.difference, {"X": unit, "Y": lambda o: -unit(o), "K": EDGE, "K_2": EDGE}, {"K": 1}),
    (sub_gaussian.length, {"u": lambda o: gaussian(o, d), "d": 3, "K": 2}, {"K": 1.2}),
    (sub_gaussian.linear_net, {"u": lambda o: gaussian(o, d), "d": 2, "s": 1, "delta": 0.32}, {"delta": 0.002}),
]


@pytest.mark.parametrize(("fact", "values", "broken"), FACTS, ids=[fact.id for fact, _, _ in FACTS])
def test_a_cited_fact_holds_and_needs_its_hypotheses(fact, values, broken):
    left, right = sides(bound(fact), values)
    assert left.low <= right.high
    left, right = sides(bound(fact), values | broken)
    assert left.low > right.high


@pytest.mark.parametrize(("scale", "light"), [(2, True), (1.5, False)])
def test_a_normal_variable_is_sub_gaussian_at_the_scale_two(scale, light):
    moment, _ = integrate.quad(lambda z: np.exp(z**2 / scale**2 + stats.norm.logpdf(z)), -np.inf, np.inf)
    assert (moment <= 2) == light


def test_a_mean_slope_is_a_secant():
    found = estimate(segments.mean_slope(exp, ap.term(-1), ap.term(2)), {}, draws=4000)
    assert found.low < (np.exp(2) - np.exp(-1)) / 3 < found.high < found.low + 0.2


def test_the_assumed_chaining_bound_covers_a_sample():
    """The process sin(<w, x>) <v, x>, whose mean is <w, v> exp(-|w|^2/2), on a grid of the unit disc."""
    rng, size, t = np.random.default_rng(0), 400, 15
    values = {"K_F": EDGE, "L_F": 1, "L_Phi": 1, "K_x": 2, "B_w": 1, "N": size, "d": 2, "t": t}
    assert estimate(glm_chaining.bound.args[1], values, draws=2).value < 0.01
    w = np.array([r * np.array([np.cos(a), np.sin(a)]) for r in (0.25, 0.5, 1) for a in np.linspace(0, np.pi, 20)])
    x = rng.normal(size=(100, size, 2))
    means = np.sin(x @ w.T).transpose(0, 2, 1) @ x / size
    largest = np.linalg.norm(means - w * np.exp(-(w**2).sum(axis=1) / 2)[:, None], axis=2).max()
    width = estimate(glm_chaining.width, values, draws=2).value
    assert width / 1000 < largest < width


def test_the_network_learns_the_logistic_weights(tmp_path):
    rng = np.random.default_rng(0)
    X, query = rng.normal(size=(200, 2)), np.array([0.5, -1])
    y = (rng.random(200) < expit(X @ [0.4, -0.3])).astype(float)
    fit = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-12).fit(X, y)
    glm_simulations.network(2, 200, 0.33).export(tmp_path / "glm.safetensors")
    tokens = ap.load(tmp_path / "glm.safetensors").forward([X], [y], [query])[0, :, -1]
    assert tokens[3:5] == pytest.approx(fit.coef_[0], abs=0.01)
    assert tokens[2] == pytest.approx(fit.predict_proba([query])[0, 1], abs=0.005)


def test_the_network_can_be_traced(cli):
    outcome = cli("trace", "bai23/thm-K.2/network", "--at", "d=2")
    assert (outcome.status, "after layer 1" in outcome.out) == (0, True)


CHEAP = [
    replace(testing_simulations.binary_test, batches=1),
    replace(testing_simulations.correlation_test, batches=1),
    replace(glm_simulations.divergence, settings=[{"d": 2, "N": 250}], batches=3, within=(0.4, 1.8)),
]


@pytest.mark.parametrize("simulation", CHEAP, ids=lambda simulation: simulation.name)
def test_a_simulation_passes_and_its_control_fails(simulation):
    assert ap.simulate(simulation, jobs=1).ok


def without(result, name):
    return {"given": {each.name: each.formula for each in result.hypotheses if each.name != name}, "implicit": {}}


FASTER = ap.probability(lambda o: label_laws.test_fails(o, label_laws.r)) >= 1 - exp(-N / 4)
TWINS = [
    (label_laws.power, {"claims": {"bound": FASTER}}),
    (label_laws.power, without(label_laws.power, "not concentrated")),
    (label_laws.repaired_density, {"given": label_laws.law(label_laws.C / 3)}),
    (correlation_power.separation, without(correlation_power.separation, "small noise")),
    (glm_tasks.truncation, {"claims": {"bound": bound(glm_tasks.truncation).args[0] >= glm_tasks.mu_x}}),
]


@pytest.mark.parametrize(("result", "changes"), TWINS, ids=[result.id for result, _ in TWINS])
def test_a_broken_twin_is_not_derived(result, changes):
    assert ap.check(result.variant(id="twin", **changes)).verdict not in ("proved", "conditional")
