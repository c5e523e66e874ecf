"""Local polynomial regression by Chebyshev doubling, against a direct solve and against gradient descent."""

import inspect
import math

import mpmath
import numpy as np
import pytest
from sklearn.preprocessing import PolynomialFeatures

import attnproof
from attnproof.theorems.ching25 import descent, rate
from attnproof.theorems.ching25.parameters import tau
from attnproof.theorems.improved import least_squares_doubling, local_polynomial, local_polynomial_rate

ID, M = "improved/local-polynomial", 1.5


class Task:
    """A uniform design on the unit cube, with the tightest eigenvalue bounds and the labels of largest intercept."""

    def __init__(self, d, p, n, h, query, seed=0):
        X, query = np.random.default_rng(seed).random((n, d)), np.full(d, float(query))
        u = (query - X) / h
        self.s = np.maximum(1 - np.abs(u).sum(1), 0)
        self.z = self.s[:, None] * PolynomialFeatures(p).fit_transform(u)
        low, *_, high = np.linalg.eigvalsh(self.z.T @ self.z / (n * h**d))
        low, high = float(f"{0.9999 * low:.6g}"), float(f"{1.0001 * high:.6g}")
        self.y = M * np.where(np.linalg.pinv(self.z)[0] < 0, -1, 1)
        self.intercept = np.linalg.lstsq(self.z, self.s * self.y)[0][0]
        self.kappa, self.prompt = high / low, (X[None], self.y[None], query[None])
        self.parameters = {"d": d, "p": p, "n": n, "h": h, "M": M, "lam_min": low, "lam_max": high}

    def steps_for(self, accuracy):
        return math.ceil(self.kappa * math.log(M * math.sqrt(self.kappa) / accuracy))


@pytest.mark.parametrize(("d", "p"), [(1, 1), (1, 3), (2, 1), (2, 2), (2, 3), (3, 2)])
@pytest.mark.parametrize("query", [0.5, 0], ids=["centre", "corner"])
def test_it_matches_a_direct_solve_within_its_bound(d, p, query):
    task = Task(d, p, 120, 0.45 * d, query)
    for accuracy in (1e-1, 1e-6):
        model = attnproof.build(ID, **task.parameters, tau=task.steps_for(accuracy))
        assert model.admits(*task.prompt)
        assert abs(model.predict(*task.prompt)[0] - task.intercept) <= accuracy


def test_the_bound_is_nearly_met():
    """With one feature and equal labels, the error polynomial is at its extreme, and |beta_star| = B."""
    given = {"d": 1, "p": 1, "D": 1, "E": [[[0]]], "n": 2, "h": 1, "M": 1, "lam_min": 1, "lam_max": 1}
    for steps in (3, 7, 15):
        model = attnproof.build(ID, **given, tau=steps)
        error = abs(model.predict(np.zeros((1, 2, 1)), np.ones((1, 2)), np.zeros((1, 1)))[0] - 1)
        assert 0.5 < error / math.exp(-steps) <= 1


def test_a_nearly_singular_design_needs_more_digits():
    x, y = [0.125, 0.125 + 2**-12, 0.125 + 2**-11, 0.125 + 2**-9, 2], [1, -1, 1, -1, 1]
    with mpmath.workdps(60):
        Z = mpmath.matrix([[(1 - mpmath.mpf(u)) * (-mpmath.mpf(u)) ** k for k in range(3)] for u in x[:4]])
        low, _, high = sorted(mpmath.eigsy(Z.T * Z / 5, eigvals_only=True))
        intercept = mpmath.lu_solve(Z, mpmath.matrix([(1 - u) * label for u, label in zip(x[:4], y, strict=False)]))[0]
    low, high = float(f"{0.99 * float(low):.4g}"), float(f"{1.01 * float(high):.4g}")
    steps = math.ceil(high / low * math.log(math.sqrt(high / low) / 1e-20))
    model = attnproof.build(ID, d=1, p=2, n=5, h=1, M=1, lam_min=low, lam_max=high, tau=steps)
    prompt = np.array(x)[None, :, None], np.array([y], float), np.zeros((1, 1))
    assert high / low > 1e12 and model.weights.depth < 35
    assert abs(model.predict(*prompt, precision=60)[0] - intercept) <= 1e-20
    assert not model.rounding(*prompt).enough


@pytest.mark.parametrize(("query", "least_kappa", "factor"), [(0.5, 300, 300), (0, 5000, 5000)])
def test_a_hundred_times_fewer_layers_at_the_slides_rate(query, least_kappa, factor):
    n, alpha = 1000, 2.5
    task = Task(2, 2, n, round(n ** (-1 / (2 * alpha + 2)), 4), query)
    given = task.parameters | {"tau": math.ceil(2 * task.kappa * math.log(n))}
    deep, shallow = (attnproof.build(id, **given) for id in ("ching25/exact", ID))
    assert task.kappa > least_kappa and deep.sizes["layers"] > factor * shallow.sizes["layers"]
    assert all(shallow.sizes[name] == deep.sizes[name] for name in ("heads", "width", "dimension"))
    assert shallow.sizes["norm"] < 4 * deep.sizes["norm"]
    assert abs(shallow.predict(*task.prompt)[0] - task.intercept) <= M * math.sqrt(task.kappa) / n**2


def test_the_tokens_stay_small():
    """The rate's class clips every token, at a radius of order n."""
    task = Task(2, 2, 120, 0.9, 0)
    states = attnproof.build(ID, **task.parameters, tau=task.steps_for(1e-6)).states(*task.prompt)
    assert max(np.abs(state).max() for state in list(states)[:-1]) <= M * math.sqrt(120)


def test_export_and_trace(tmp_path, cli):
    task = Task(2, 2, 30, 0.9, 0.5)
    model = attnproof.build(ID, **task.parameters, tau=task.steps_for(1e-6))
    model.export(tmp_path / "model.safetensors")
    loaded = attnproof.load(tmp_path / "model.safetensors")
    assert loaded.weights.depth == model.sizes["layers"]
    assert loaded.predict(*task.prompt, literal=True)[0] == pytest.approx(task.intercept, abs=1e-6)
    outcome = cli("trace", ID, "--at", "d=1,p=1,n=3,h=1,M=1,tau=100,lam_min=0.01,lam_max=1")
    assert (outcome.status, "after layer 1" in outcome.out) == (0, True)


def test_it_asks_and_promises_what_gradient_descent_does():
    ours, theirs = local_polynomial.local_polynomial, local_polynomial.exact
    assert [each.formula for each in ours.hypotheses] == [each.formula for each in theirs.hypotheses]
    for name in ("error", "heads", "width", "dimension"):
        assert ours.claims[name].formula is theirs.claims[name].formula
    assert set(ours.parameters) == set(theirs.parameters)


def test_the_rate_changes_only_the_depth():
    results = (local_polynomial_rate.rate, rate.repaired_exact_rate)
    ours, theirs = ({each.name: each.formula for each in result.hypotheses} for result in results)
    assert ours.keys() == theirs.keys()
    assert {name for name in ours if ours[name] is not theirs[name]} == {"class: layers", "depth"}
    constant, _ = local_polynomial_rate.rate.claims["bound"].formula.args[1].args
    assert not {symbol.name for symbol in constant.free} & {"n", "Gamma", "tau", "h", "L", "P", "B", "R"}


def broken(result, claim, **changes):
    """Declared as an erratum, a twin is refuted without a long attempt at a proof."""
    twin = result.variant(**{"id": "twin", "errata": {claim: "broken"}, "proof": None} | changes)
    return attnproof.check(twin)[0][claim].verdict


def test_broken_layers_are_refuted():
    F, a, b, S = (getattr(local_polynomial, name) for name in "FabS")
    layer = local_polynomial.doubling_layer
    uphill = local_polynomial.sum_of_products(F.z + F.beta, F.z, {F.beta: -a * (F.z + F.beta), F.w: b * F.w}, S)
    assert broken(layer, "map", network=uphill) == "refuted"
    assert broken(layer, "norm", norm=4 * S) == "refuted"


def test_one_doubling_fewer_is_refuted(write):
    source = inspect.getsource(least_squares_doubling)
    old, new = "sqrt(kappa) / 2 * (", "sqrt(kappa) / 4 * ("
    assert old in source
    report = attnproof.check(f"{write('twin.py', source.replace(old, new))}::{ID}/weights")
    assert report[0]["decay"].verdict == "refuted"


def test_a_smaller_error_or_depth_is_refuted():
    claim = abs(least_squares_doubling.solver.beta[1] - descent.beta_star[1]) <= descent.optimisation_error(tau) / 2
    point = dict.fromkeys(("n", "D", "c", "M", "lam_min", "lam_max"), 1) | {"tau": 7}
    point |= {"z": [[1]], "w": [1], "beta_star": [1]}
    twin = {"claims": {"intercept": claim}, "points": [point]}
    divisors = {"proof": lambda s: s.use(least_squares_doubling.doublings, "divisors")}
    assert broken(least_squares_doubling.least_squares, "intercept", **twin, **divisors) == "refuted"
    shallower = {"doublings": 2**least_squares_doubling.J <= local_polynomial_rate.reached / 4}
    assert broken(local_polynomial_rate.sizes_at_the_rate, "doublings", claims=shallower) == "refuted"
