"""The two local polynomial transformers against a direct weighted least squares solve, and their broken twins."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures

import attnproof
from attnproof import Attention, InputError, Naturals, exp, forall, norm
from attnproof.theorems.ching25 import descent, estimator, exact, fnn, layers, product, selection
from attnproof.theorems.ching25.parameters import tau

M = 1.5


class Task:
    """A noisy sine on the unit cube, with the query at the centre."""

    def __init__(self, d, p, n=80, h=0.45, seed=0):
        rng = np.random.default_rng(seed)
        X, query = rng.random((n, d)), np.full(d, 0.5)
        X[: n // 2] = query + (X[: n // 2] - query) * 2 * h / d**0.7  # enough examples in the window
        y = np.sin(4 * X.sum(1) + 1) + rng.uniform(-0.5, 0.5, n)
        u = (query - X) / h
        self.s = np.maximum(1 - np.abs(u).sum(1), 0)
        P = PolynomialFeatures(p).fit_transform(u)
        self.z, self.w = self.s[:, None] * P, self.s * y
        self.intercept = LinearRegression(fit_intercept=False).fit(P, y, sample_weight=self.s**2).coef_[0]
        low, *_, high = np.linalg.eigvalsh(self.z.T @ self.z / (n * h**d))
        low, high = float(f"{0.99 * low:.4g}"), float(f"{1.01 * high:.4g}")
        self.kappa, self.prompt = high / low, (X[None], y[None], query[None])
        self.parameters = {"d": d, "p": p, "n": n, "h": h, "M": M, "lam_min": low, "lam_max": high}
        self.relative = p * math.sqrt(P.shape[1] / (h**d * high)) / 4

    def steps_for(self, accuracy):
        return math.ceil(self.kappa * math.log(M * math.sqrt(self.kappa) / accuracy))

    def feature_error(self, N, L):
        return 9 * self.kappa**1.5 * M * self.relative * N ** (-2 * L)


def slot(tokens, d, D, name):
    start = {"z": 2 * d + 2, "w": 2 * d + 2 + D}[name]
    return tokens[0, start : start + (D if name == "z" else 1)].T


@pytest.mark.parametrize(("d", "p"), [(1, 1), (1, 2), (1, 3), (2, 1), (2, 2), (2, 3), (3, 1), (3, 2)])
def test_both_networks_match_a_direct_solve_within_their_bounds(d, p):
    task = Task(d, p)
    steps = task.steps_for(1e-4)
    for id, sizes, bound in (("exact", {}, 1e-4), ("fnn", {"N": 4, "L": 10}, 1e-4 + task.feature_error(4, 10))):
        model = attnproof.build(f"ching25/{id}", **task.parameters, tau=steps, **sizes)
        assert model.admits(*task.prompt)
        assert abs(model.predict(*task.prompt)[0] - task.intercept) <= bound < 1e-3


@pytest.mark.parametrize(("d", "p"), [(1, 3), (2, 3), (3, 2), (3, 3)])
def test_the_features_are_the_weighted_monomials(d, p):
    task = Task(d, p, n=120)
    D, given = task.z.shape[1], task.parameters | {"tau": 1, "lam_min": task.parameters["lam_max"]}
    assert 0 < np.count_nonzero(task.s) < 120
    for id, sizes, bound in (("exact", {}, 1e-10), ("fnn", {"N": 3, "L": 3}, p / 4 / 3**6)):
        tokens = attnproof.build(f"ching25/{id}", **given, **sizes).forward(*task.prompt)
        z, w = (slot(tokens, d, D, name) for name in "zw")
        assert np.abs(z[:-1] - task.z).max() <= bound and np.abs(w[:-1, 0] - task.w).max() <= M * bound
        assert np.abs(z[-1]).max() <= 1e-10


@pytest.mark.parametrize(("d", "p"), [(1, 1), (2, 3), (4, 2), (3, 5)])
def test_the_default_table_holds_each_monomial_once(d, p):
    table = estimator.all_monomials(d, p)
    powers = list(map(tuple, np.sum(table["E"], axis=0)))
    assert sorted(powers) == [nu for nu in itertools.product(range(p + 1), repeat=d) if sum(nu) <= p]
    assert not any(powers[0]) and table["D"] == math.comb(d + p, p)


def test_a_table_of_ones_own_and_bad_tables():
    task = Task(2, 1)
    given = task.parameters | {"tau": 400}
    model = attnproof.build("ching25/exact", **given, D=1, E=[[[0, 0]]])  # Nadaraya-Watson
    assert model.predict(*task.prompt)[0] == pytest.approx(task.s @ task.w / (task.s @ task.s))
    for table in ([[[0, 0], [1, 1]]], [[[1, 0], [0, 1]]], [[[0, 0], [-1, 0]]]):
        with pytest.raises(InputError, match="these parameters break"):
            attnproof.build("ching25/exact", **given, D=2, E=table)
    with pytest.raises(InputError, match="too many monomials"):
        attnproof.build("ching25/exact", **given | {"d": 40, "p": 40})
    with pytest.raises(InputError, match="these parameters break"):
        attnproof.build("ching25/fnn", **given, N=2, L=1)


@pytest.mark.parametrize(("id", "sizes", "depth"), [("exact", {}, 2 + 5 + 3), ("fnn", {"N": 4, "L": 5}, 3 * 7 + 5 + 3)])
def test_export_and_trace(id, sizes, depth, tmp_path):
    task = Task(2, 2, n=30)
    model = attnproof.build(f"ching25/{id}", **task.parameters, tau=5, **sizes)
    model.export(tmp_path / "model.safetensors")
    loaded = attnproof.load(tmp_path / "model.safetensors")
    assert loaded.weights.depth == depth
    assert loaded.predict(*task.prompt, literal=True) == pytest.approx(model.predict(*task.prompt), abs=1e-10)
    small = {"d": 1, "p": 1, "n": 3, "h": 1, "M": 1, "tau": 1, "lam_min": 0.01, "lam_max": 1}
    assert "beta" in str(attnproof.trace(f"ching25/{id}", **small, **sizes))


def test_float32_at_a_thousand_examples_is_a_matter_of_precision():
    task = Task(1, 1, n=1000)
    given = task.parameters | {"tau": task.steps_for(1e-5)}
    with pytest.warns(attnproof.PrecisionWarning, match="a matter of precision"):
        attnproof.build("ching25/exact", **given).predict(*task.prompt, precision="float32")
    assert abs(attnproof.build("ching25/exact", **given).predict(*task.prompt)[0] - task.intercept) <= 1e-5


@pytest.mark.parametrize(("N", "L"), [(1, 2), (2, 1), (3, 2), (4, 2)])
def test_the_error_of_a_product_is_sharp(N, L):
    model = attnproof.build("ching25/fnn/product", N=N, L=L)
    half = Fraction(1, 2 * N**L)
    pairs = [(half, half), *itertools.product([Fraction(k, 5) for k in range(-5, 6)], repeat=2)]
    a, v = (np.array(side, object) for side in zip(*pairs, strict=True))
    errors = abs(model.predict(a=a, v=v, precision="exact") - a * v)
    assert errors.max() == half**2


def verdict(result, claim):
    return attnproof.check(result)[result.id][claim].verdict


def test_the_gate_and_its_threshold():
    gates = (selection.full_gate, selection.low_gate, selection.too_low_gate)
    assert [verdict(each, "map") for each in gates] == ["proved", "proved", "refuted"]
    H = selection.H
    nearly = selection.too_low_gate.variant(network=Attention(selection.own_head(H, H.a, {H.o: H.v}, 0.853)))
    assert verdict(nearly, "map") == "refuted"


def broken(result, claim, **changes):
    """Declared as an erratum, a twin is refuted without a long attempt at a proof."""
    sizes = dict.fromkeys(("layers", "heads", "width", "dimension", "norm"))
    return verdict(result.variant(**sizes | {"errata": {claim: "broken"}, "proof": None} | changes), claim)


def test_broken_networks_are_refuted():
    def too_close(out):
        return abs(out.prediction - estimator.estimator) <= descent.optimisation_error(tau) / 1000

    late = [layers.TWO_EXAMPLES | {"y": [1, 1], "beta_star": [1, 0], "lam_max": 1}]
    assert broken(exact.exact, "error", error=too_close, maps=None, points=late) == "refuted"
    point = {"N": 2, "L": 1, "a": 0.25, "v": 0.25}

    def sharper(out):
        return abs(out.prediction - product.a * product.v) <= 0.99 * product.delta

    assert broken(product.product_layers, "error", error=sharper, maps=None, points=[point]) == "refuted"
    uphill = layers.gradient_layer(layers.pairs, -descent.c)
    assert broken(layers.gradient_step, "map", network=uphill) == "refuted"
    G = fnn.G
    unscaled = product.multiplication(G, G.w, G.y, G.w_plus, G.w_minus, scale=estimator.M)
    assert broken(fnn.label_layers, "map", network=unscaled) == "refuted"


def test_broken_error_bounds_are_refuted():
    def distance(problem, t):
        return norm(problem.beta(t) - descent.beta_star)

    faster = forall(Naturals, lambda t: distance(descent.true, t) <= descent.B * exp(-t))
    assert broken(descent.optimisation, "distance", claims={"distance": faster}) == "refuted"
    ignored = forall(Naturals, lambda t: distance(descent.near, t) <= descent.optimisation_error(t))
    assert broken(descent.gd_error, "features", claims={"features": ignored}) == "refuted"
