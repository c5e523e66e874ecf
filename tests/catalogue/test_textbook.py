"""Every cited fact of probability against a simulation, and the generalisation bounds that rest on them."""

import math

import numpy as np
import pytest
from scipy import stats
from support.bounds import gap_by_hand

import attnproof as ap
from attnproof import Max, Min, estimate, exp, gaussian, independent, indicator, mean, norm, probability, sqrt, vector
from attnproof.theorems.attention import clipped_class
from attnproof.theorems.bai23.pretraining.generalisation import repaired_generalisation
from attnproof.theorems.ching25 import oracle
from attnproof.theorems.ching25.generalisation import exact_sizes, fnn_sizes
from attnproof.theorems.probability import chaining, concentration, gaussians, independence, measure, uniform
from attnproof.theorems.samples import gaussian_tails, second_moments


def unit(o):
    return exp(-(norm(gaussian(o, 2)) ** 2) / 2)


def sign(o):
    return 2 * indicator(gaussian(o) >= 0) - 1


def clip(x):
    return Max(Min(x, 1), -1)


def rare(o):
    return indicator(unit(o) <= 0.1)


def relations(formula):
    if formula.op == "and":
        return [part for each in formula.args for part in relations(each)]
    return relations(formula.args[1]) if formula.op == "implies" else [formula]


def stated(result):
    return relations(result.claims["bound"].formula)


def fails(relation, values, draws, change=lambda bound: bound):
    """Whether the 99% interval of the difference of the sides, widened threefold, lies on the wrong side of 0."""
    left, right = relation.args
    gap = estimate(left - change(right), values, draws=draws)
    slack = 3 * (gap.high - gap.value) + 1e-9
    return {"le": gap.value, "ge": -gap.value, "eq": abs(gap.value)}[relation.op] > slack


def times(factor):
    return lambda bound: factor * bound


def shifted(bound):
    return 1.2 * bound + 0.2


LINE = {  # the increments g (c(a) - c(b)) have the psi_2 norm 1.64 |c(a) - c(b)|, and e^w + 1 points cover at D e^(-w)
    "X": lambda o, a: gaussian(o) * clip(a) / 2,
    "psi": lambda x: exp(x**2) - 1,
    "H": lambda w: sqrt(ap.log(2 + exp(w))),
    "D": 2,
    "t": 4,
}
MEAN = {
    "P": 1,
    "f": lambda o, theta: clip(theta[1]),
    "y": sign,
    "theta_hat": lambda o: vector(uniform.P, lambda k: mean(oracle.Gamma, lambda j: sign(independent(o, j)))),
    "theta_star": [0],
    "Gamma": 4,
    "M_y": 1,
}
# The values meet each fact's hypotheses, and are chosen so that it is nearly tight.
CITED = [
    (measure.monotone, {"X": unit, "Y": lambda o: sqrt(unit(o))}, times(0.7), 500),
    (measure.cauchy_schwarz, {"X": unit, "Y": lambda o: 1 + unit(o)}, times(0.7), 2000),
    (measure.same_law, {"X": unit, "n": 3}, shifted, 500),
    (
        measure.union,
        {"n": 3, "delta": 0.1, "V": lambda o: vector(measure.n, lambda j: rare(independent(o, j)))},
        times(0.7),
        1000,
    ),
    (independence.fubini, {"Z": lambda o, q: unit(o) ** 2 / (1 + unit(q))}, shifted, 60),
    (independence.two_copies, {"Z": lambda o, q: abs(unit(o) - unit(q)), "i": 1, "j": 2}, shifted, 100),
    (
        independence.three_copies,
        {"W": lambda o, q, r: Max(unit(o), unit(q), unit(r)), "i": 3, "j": 1, "k": 2},
        shifted,
        25,
    ),
    (independence.sample_variance, {"X": lambda o: sign(o) + 1, "n": 2}, shifted, 300),
    (gaussians.moments, {}, shifted, 4000),
    (gaussians.linear_moments, {"d": 2, "u": [1, -0.5], "v": [0.8, 0.4]}, shifted, 4000),
    (gaussians.length_moments, {"d": 3}, shifted, 2000),
    (gaussians.tail, {"d": 2, "v": [0.6, 0.8], "s": 1, "t": 1}, times(0.2), 1000),
    (gaussians.length_tail, {"d": 3, "t": 0.5}, times(0.1), 1000),
    (gaussians.chi_square_upper, {"d": 3, "t": 0.5}, times(0.08), 1000),
    (gaussians.chi_square_lower, {"d": 9, "t": 0.25}, times(0.2), 1000),
    (gaussians.singular_values, {"n": 9, "d": 2, "t": 0.1}, times(0.005), 400),
    (concentration.hoeffding, {"X": sign, "a": -1, "b": 1, "n": 4, "t": 0.3}, times(0.25), 300),
    (concentration.bernstein, {"X": rare, "K": 1, "v": 0.1, "n": 10, "t": 0.15}, times(0.03), 500),
    (
        concentration.unlike_terms,  # E exp(|X|) is at most e^0.69 < 2
        {"V": lambda o: vector(measure.n, lambda j: 0.69 * sign(o) * j / 2), "n": 2, "K": 1, "t": 0.08},
        times(0.2),
        300,
    ),
    (
        uniform.covering,  # the chosen point is uniform on [-1, 1], and so within eps of a given one with chance eps
        {"P": 1, "r": 1, "eps": 0.1, "delta": 0.1, "Y": lambda o: 0 * unit(o)},
        times(0.45),
        50,
    ),
    (
        ap.find_result("bai23/prop-F.4/sub-gaussian-mean"),
        {"X": lambda o: 0.83 * sign(o), "N": 4, "K": 1, "C_0": 2},
        times(0.1),
        300,
    ),
    (
        ap.find_result("bai23/prop-F.4/sub-exponential-mean"),
        {"X": lambda o: 0.69 * sign(o), "N": 4, "K": 1, "C_0": 2},
        times(0.05),
        300,
    ),
    (oracle.oracle, MEAN | {"N_cover": 4, "C": 1}, times(0.3), 40),
]


@pytest.mark.parametrize(("fact", "values", "tighten", "draws"), CITED, ids=[case[0].id for case in CITED])
def test_a_cited_fact_holds_and_a_tighter_one_does_not(fact, values, tighten, draws):
    for relation in stated(fact):
        assert not fails(relation, values, draws)
        assert fails(relation, values, draws, tighten)


def test_chaining_holds_and_not_with_a_smaller_constant():
    X, J, t = chaining.X, chaining.J, chaining.t
    tighter = probability(lambda o: ~chaining.varies_little(o, X, (J + t) / 8)) <= 1 / chaining.psi(t / chaining.D)
    assert not fails(stated(chaining.chaining)[0], LINE, 20)
    assert fails(tighter, LINE, 20)


def test_dudleys_bound_as_printed_is_false():
    assert fails(stated(ap.find_result("bai23/thm-F.1"))[0], LINE, 10)


def test_no_cited_fact_of_the_library_lacks_a_simulation():
    modules = (measure, independence, gaussians, concentration, uniform, chaining)
    results = (value for module in modules for value in vars(module).values() if isinstance(value, ap.Result))
    assert {each.id for each in results if each.premises} <= {chaining.chaining.id, *(case[0].id for case in CITED)}


@pytest.mark.parametrize("d", [1, 2, 10, 1000])
def test_the_gaussian_tails_against_scipy(d):
    def bound(fact, t):
        return estimate(stated(fact)[0].args[1], {"d": d, "t": t}, draws=1).value

    for t in (0.01, 1, 5, 20):
        assert stats.chi2.sf((math.sqrt(d) + t) ** 2, d) <= bound(gaussians.length_tail, t)
        assert stats.chi2.sf(d + 2 * math.sqrt(d * t) + 2 * t, d) <= bound(gaussians.chi_square_upper, t)
        assert stats.chi2.cdf(d - 2 * math.sqrt(d * t), d) <= bound(gaussians.chi_square_lower, t)


def test_the_events_of_section_f_mean_what_they_say():
    long = estimate(stated(ap.find_result("bai23/lem-F.1"))[0].args[0], {"d": 4, "delta": 0.25})
    assert long.value == pytest.approx(stats.chi2.sf(4 * 1.25**2, 4), abs=0.02)

    rng = np.random.default_rng(0)
    top = np.linalg.svd(rng.normal(size=(20000, 9, 2)), compute_uv=False)[:, 0]
    event = ap.find_result("bai23/lem-F.2").claims["largest"].formula.args[0]
    assert estimate(event, {"n": 9, "d": 2, "delta": 0}, draws=300).value == pytest.approx(
        np.mean(top >= 3 + math.sqrt(2)), abs=0.015
    )

    largest = np.abs(np.einsum("bnk,bn->bk", rng.normal(size=(20000, 2, 3)), 2 * rng.normal(size=(20000, 2)))).max(1)
    correlated = estimate(
        stated(ap.find_result("bai23/lem-F.4"))[0].args[0], {"N": 2, "d": 3, "sigma": 2, "delta": 5}, draws=60
    )
    assert correlated.value == pytest.approx(np.mean(largest >= math.sqrt(64 * math.log(1.2))), abs=0.04)


def test_the_second_moments_need_the_intended_scale():
    K = 0.01

    def with_size(size):
        x = {"x": lambda o: ap.stack(second_moments.N, lambda j: size * sign(o) * ap.ones(second_moments.d))}
        return x | {"N": 4, "d": 1, "K": K}

    claim = stated(ap.find_result("bai23/lem-F.3"))[0]
    assert not fails(claim, with_size(K * sqrt(ap.log(2))), 20)
    assert fails(claim, with_size(sqrt(K * ap.log(2))), 20)


TWINS = [
    (ap.find_result("bai23/lem-F.1"), times(0.5)),
    (ap.find_result("bai23/lem-F.4"), lambda bound: bound - exp(-gaussian_tails.N / 2)),
    (ap.find_result("bai23/lem-F.3"), lambda bound: 1 - exp(-second_moments.N)),
    (uniform.bounded_loss, lambda bound: 1 - uniform.xi / 2),
]


@pytest.mark.parametrize(("result", "change"), TWINS, ids=[twin[0].id for twin in TWINS])
def test_a_stronger_claim_does_not_follow(result, change):
    relation = stated(result)[0]
    left, right = relation.args[0], change(relation.args[1])
    twin = result.variant(id="twin", claims={"bound": left <= right if relation.op == "le" else left >= right})
    assert ap.check(twin).verdict == "unknown"


def test_a_fact_is_not_used_without_its_hypotheses():
    given = {h.name: h.formula for h in measure.split.hypotheses if h.name != "rare"}
    assert ap.check(measure.split.variant(id="twin", given=given)).verdict == "unknown"


def test_the_norm_of_the_weights_is_a_norm_on_their_entries():
    c, rng = clipped_class, np.random.default_rng(0)

    def matrix(theta, first):
        return ap.stack(c.D, lambda i: vector(c.D, lambda j: theta[Max(1, first + 2 * i + j - 2)]))

    weights = {name: lambda theta, l, m, at=at: matrix(theta, at) for name, at in (("Q", 0), ("K", 4), ("V", 8))}
    weights |= {"W_1": lambda theta, l: ap.stack(c.D_hidden, lambda i: matrix(theta, 12)[1])}
    weights |= {"W_2": lambda theta, l: ap.stack(c.D, lambda i: vector(c.D_hidden, lambda j: theta[14 + i]))}
    u, v = ap.vectors("u v", c.P)
    for first, second in rng.normal(size=(3, 2, 16)):
        values = weights | {"P": 16, "L": 1, "M": 1, "D": 2, "D_hidden": 1, "u": first, "v": second}
        size, other, joined, stretched, apart, difference = (
            estimate(term, values, draws=1).value
            for term in (c.size(u), c.size(v), c.size(u + v), c.size(-3 * u), c.distance(u, v), c.size(u - v))
        )
        Q, K, V = (np.linalg.norm(block, 2) for block in first[:12].reshape(3, 2, 2))
        assert size == pytest.approx(max(Q, K) + V + np.linalg.norm(first[12:14]) + np.linalg.norm(first[14:]))
        assert joined <= size + other
        assert (stretched, apart) == pytest.approx((3 * size, difference))


@pytest.mark.parametrize("sizes", [(3, 2, 7, 4, 5, 2, 1.5, 10**6, 0.05), (1, 1, 3, 0, 0.5, 1, 0.01, 100, 1)])
def test_the_gap_of_pretraining(sizes):
    L, M, D, width, B, R, By, n, xi = sizes
    event = stated(repaired_generalisation)[0].args[0].args[0].args[0]
    values = {"P": L * (3 * M * D**2 + 2 * D * width), "L": L, "B": B, "R": R, "B_y": By, "n": n, "xi": xi}
    in_the_theorem = estimate(event.args[1].args[-1], values, draws=1).value
    assert in_the_theorem == pytest.approx(gap_by_hand(*sizes))


def test_the_excess_oracle_on_a_sample_mean():
    values = MEAN | {"m": lambda o: 0 * unit(o), "r": 1, "Lip": 1}
    claim = stated(oracle.excess_oracle)[0]
    assert estimate(claim.args[0], values, draws=100).value == pytest.approx(1 / 8, abs=0.03)
    assert not fails(claim, values, 40)


def test_the_classes_have_the_sizes_of_the_constructions():
    values = {"d": 2, "p": 3, "D_poly": 10, "tau": 20, "N_fnn": 4, "L_fnn": 5}

    def at_values(sizes):
        return [estimate(sizes[name], values, draws=1).value for name in ("layers", "heads", "dimension", "width")]

    assert at_values(exact_sizes) == pytest.approx([26, 2, 31, 8])
    assert at_values(fnn_sizes) == pytest.approx([51, 2, 51, 100])
