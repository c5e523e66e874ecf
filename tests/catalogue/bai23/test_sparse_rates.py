"""Sparse linear regression: the network against outside solvers, the cited facts against numbers, and broken twins."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Lasso

import attnproof as ap
from attnproof import estimate, exp, expectation, probability
from attnproof.theorems.bai23.lasso import (
    model as sparse_model,
    regression as sparse_regression,
    restricted_convexity,
    risk as sparse_risk,
    tuning as sparse_tuning,
)
from attnproof.theorems.bai23.lasso.simulations import excess_rate, excess_risk, network
from attnproof.theorems.bai23.prompts import N
from attnproof.theorems.probability import gaussian_entries

NETWORK = {"d": 12, "N": 40, "lam": 0.1, "beta": 4, "Bx": 8, "By": 6, "Bw": 3, "T": 400}


def test_the_network_against_scikit_learn(tmp_path):
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(40, 12)), rng.normal(size=(2, 12))
    y = X[:, 0] - X[:, 5] / 2 + 0.2 * rng.normal(size=40)
    best = Lasso(alpha=0.1, fit_intercept=False, tol=1e-14, max_iter=10**6).fit(X, y).coef_
    model = ap.build("bai23/thm-C.3/network", **NETWORK)
    model.export(tmp_path / "sparse.safetensors")
    assert 0 < np.count_nonzero(best) < 12
    assert model.admits([X], [y], queries[:1])
    assert ap.load(tmp_path / "sparse.safetensors").predict([X, X], [y, y], queries) == pytest.approx(queries @ best)
    assert not ap.build("bai23/thm-C.3/network", **NETWORK | {"Bw": 0.5, "T": 20}).admits([X], [y], queries[:1])
    assert "w" in str(ap.trace("bai23/thm-C.3/network", d=2, N=2, T=2))


@pytest.mark.parametrize("simulation", [excess_risk, excess_rate])
def test_the_simulations_pass_and_their_controls_fail(simulation):
    cheap = replace(simulation, batches=simulation.batches // 3)
    assert ap.simulate(cheap, jobs=1).ok
    assert not ap.simulate(replace(cheap, settings=[each | cheap.control for each in cheap.settings]), jobs=1).ok


def test_the_simulated_network_has_the_stated_depth():
    assert network(20, 100, 0.1).weights.depth == 31


def test_a_gaussian_matrix_has_one_law_by_rows_or_columns():
    def sides(f):
        statement = gaussian_entries.transposed.claims["bound"].formula
        return [estimate(side, {"n": 3, "d": 2, "f": f}, draws=400) for side in statement.args]

    for side in sides(lambda X: (X[1][1] + X[1][2]) ** 2 + X[3][2] ** 2):
        assert side.low < 3 < side.high < 3.3


@pytest.mark.parametrize("t", [0.1, 1, 3])
def test_the_tail_of_a_coordinate(t):
    _, bound = gaussian_entries.coordinate_tail.claims["bound"].formula.args[0].args[1].args
    assert 2 * stats.norm.sf(t) <= estimate(bound, {"t": t}, draws=1).value
    drawn = estimate(probability(lambda o: abs(ap.gaussian(o, 3)[2]) >= t), {})
    assert drawn.value == pytest.approx(2 * stats.norm.sf(t), abs=0.02)


@pytest.mark.parametrize("n", [32, 200, 5000])
def test_restricted_convexity_in_one_dimension(n):
    """Here log d is 0, and the event is the lower tail of a chi-square law."""
    failure = estimate(restricted_convexity.failure, {"N": n}, draws=1).value
    assert stats.chi2.cdf(n / 8, n) <= failure
    assert stats.chi2.cdf(2 * n, n) > failure


def test_the_model_has_the_stated_moments():
    values = {"d": 2, "N": 3, "w_star": [0.6, 0.8], "tau": 2}
    second = estimate(expectation(lambda o: sparse_model.y(o, 2) ** 2), values, draws=400)
    across = estimate(expectation(lambda o: sparse_model.y(o, 1) * sparse_model.y(o, 2)), values, draws=400)
    assert (second.value, across.value) == pytest.approx((5, 0), abs=0.4)


def test_the_tuning_is_that_of_the_notes():
    values = {"d": 10, "N": 10**6, "delta": 0.1, "sigma": 0.5, "B_star": 1}
    ours = {name: estimate(value, values, draws=1).value for name, value in sparse_regression.ours.parameters.items()}
    assert ours["lam"] == pytest.approx(4 * math.sqrt(math.log(400) / 10**6))
    assert ours["By"] == pytest.approx(1.5 * math.sqrt(8 * math.log(9e9)))
    assert not sparse_regression.built["layers"].free & sparse_risk.s.free


def without(result, name):
    return {"given": {h.name: h.formula for h in result.hypotheses if h.name != name}}


def bounded_by(result, bound):
    return {"claims": {"bound": result.claims["bound"].formula.args[0] <= bound}}


model = sparse_model
TWINS = {
    "a thinner tail": (model.one_example, bounded_by(model.one_example, exp(-(model.t**2)))),
    "noise above its level": (model.one_example, without(model.one_example, "noise level")),
    "any penalty": (model.small_noise, without(model.small_noise, "penalty")),
    "any radius": (sparse_tuning.wide_enough, without(sparse_tuning.wide_enough, "width")),
    "a depth that falls with N": (
        sparse_regression.layers,
        bounded_by(sparse_regression.layers, sparse_regression.depth / N)
        | {"points": [{"d": 1, "N": 10**6, "delta": 1, "sigma": 1, "B_star": 1}]},
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_broken_twin_is_not_shown(name):
    result, changes = TWINS[name]
    assert ap.check(result).verdict in ("proved", "conditional")
    assert ap.check(result.variant(id="twin", **changes)).verdict not in ("proved", "conditional")


def test_the_cited_proposition_obliges_its_bound_on_the_variances():
    design = restricted_convexity.gaussian_design
    anywhere = ap.Lemma("twin", claims={"bound": restricted_convexity.statement}, proof=lambda p: p.use(design))
    assert ap.check(anywhere).verdict == "unknown"
