"""The sizes that follow from Bach's theorem, and the decoder that divides by i: outside checks and broken twins."""

import numpy as np
import pytest
import sympy

import attnproof
from attnproof import log
from attnproof.theorems.approximation import smooth_functions, unit_counts
from attnproof.theorems.bai23 import two_layer_network
from attnproof.theorems.bai23.descent import decoder_descent
from attnproof.theorems.bai23.glm import orders as glm
from attnproof.theorems.bai23.glm.fitting import NORM, beta, eps
from attnproof.theorems.bai23.prompts import R
from attnproof.theorems.bai23.testing import adaptive_orders as adaptive
from attnproof.theorems.bai23.two_layer_network import orders as neural

SQUARE_LOSS = {"M": 2, "c": [2, -2], "a": [0.5, -0.5], "b": [-0.5, 0.5], "e": [0, 0], "C": 4}
UNIT = {"Bx": 1, "Bw": 1, "alpha": 1, "C_Bach": 1}
GLM = UNIT | {"beta": 2, "L_g": 1, "C_g": 1, "eps": 1e-6}
ADAPTIVE = UNIT | {"By": 1, "beta": 1, "eps": 1e-6}
K, C_3, C_big = neural.K, unit_counts.C_3, neural.C_big
glm_heads, adaptive_heads = glm.network.sizes["heads"], adaptive.network.sizes["heads"]
neural_heads = neural.heads_of(neural.repaired_neural_descent, neural.M)
stationary_heads = neural.heads_of(
    neural.repaired_stationary_point, neural.units(3, neural.C_ell, neural.share(eps / 4))
)

TWINS = {
    "units without the logarithm": (
        attnproof.find_result("bai23/prop-F.1/order"),
        smooth_functions.M <= (smooth_functions.C_k + 2) * unit_counts.S,
        {"k": 1, "C_Bach": 1, "C_ell": 1, "eps": 1e-9, "rho": 10**9, "S": 10**18},
    ),
    "link without the cost of the steps": (glm.few_heads, glm_heads <= glm.most / glm.iota**2, GLM),
    "link without kappa_w": (glm.few_heads, glm_heads <= glm.most / (1 + glm.kappa_w**2), GLM | {"Bx": 10}),
    "link with a coarser approximant": (
        glm.few_heads,
        glm.learner.at(eps_g=2 * glm.eps_g).given["approximation error"],
        {name: value for name, value in GLM.items() if name != "C_Bach"},
    ),
    "norm without the labels' heads": (
        glm.repaired_norm,
        NORM <= 2 * glm.C_1 * (R + glm.C_g + glm.C_g / beta),
        {"Bx": 1, "By": 1, "Bw": 1, "C_Bach": 1, "C": 0, "C_g": 1e-6, "beta": 1e-6},
    ),
    "smoothness with one factor B": (
        glm.repaired_smoothness,
        glm.needed(glm.B, glm.derivatives) <= glm.B * glm.printed(glm.B, glm.derivatives),
        {"Bx": 1, "Bw": 2, "L_0": 0, "L_1": 0, "L_2": 1},
    ),
    "neurons without a factor K": (neural.each_approximant, neural.M <= neural.M_eps(C_big) / K, neural.MANY_NEURONS),
    "neurons with too many heads": (
        neural.many_heads,
        neural_heads >= 4 * K**3 * neural.M_eps(neural.C_low),
        neural.MANY_NEURONS,
    ),
    "stationary with 4K groups": (
        neural.to_a_stationary_point,
        stationary_heads <= 4 * K * neural.M_eps(C_big, eps / 4),
        neural.MANY_NEURONS,
    ),
    "one step with the smaller constant": (
        neural.small_norm,
        neural.NORM <= 3 * neural.R + neural.Cw + 4 * K**4 * neural.eta * C_3 * neural.C_ell,
        {"K": 1, "eta": 1, "C_r": 200, "C_w": 0, "C_ell": 1, "C_Bach": 1, "B_x": 1, "B_y": 1, "B_v": 1, "B_a": 1},
    ),
    "sigmoid without the radius": (
        adaptive.repaired_heads,
        adaptive_heads <= adaptive.most / R**4,
        ADAPTIVE | {"By": 10},
    ),
    "sigmoid without the logarithm": (
        adaptive.repaired_heads,
        adaptive_heads <= adaptive.most / log(1 + adaptive.rho),
        ADAPTIVE,
    ),
    "sigmoid with the printed norm": (
        adaptive.small_norm,
        adaptive.norm_bound(adaptive.eps_test) <= 9 * glm.C_1 * (R + 1 / beta + 1 / adaptive.eps_test),
        {"Bx": 1, "Bw": 1, "By": 100, "beta": 1, "eps_test": 0.5, "C_Bach": 1, "C": 10**6},
    ),
}


def broken(result, claim, **changes):
    """The verdict on the claim, in a twin that is searched before any proof is tried."""
    twin = result.variant(proof=None, errata={claim: "broken on purpose"}, **changes)
    return attnproof.check(twin)[0][claim].verdict


@pytest.mark.parametrize("name", TWINS)
def test_a_broken_twin_is_refuted(name):
    result, claim, point = TWINS[name]
    assert broken(result, "twin", claims={"twin": claim}, points=[point]) == "refuted"


def test_the_neural_networks_ask_for_the_accuracy_that_is_counted():
    first = two_layer_network.f1
    for network, error in (
        (neural.repaired_neural_step, eps),
        (neural.repaired_neural_descent, eps),
        (neural.repaired_stationary_point, eps / 4),
    ):
        assert network.at().given["accuracy of f_1"] is first.is_near(first, neural.R, neural.share(error))


def test_the_supplied_bounds_on_the_sigmoid_against_sympy():
    s, grid = sympy.Symbol("s"), np.linspace(-30, 30, 200_001)
    largest = [np.abs(sympy.lambdify(s, (1 / (1 + sympy.exp(-3 * s))).diff(s, i))(grid)).max() for i in range(3)]
    supplied = [attnproof.estimate(attnproof.term(each), {}).value for each in glm.sigmoid_bounds(attnproof.term(3))]
    assert supplied == pytest.approx(largest, rel=1e-5)


def test_the_last_token_of_a_decoder_against_numpy(tmp_path):
    d, N, L, eta = 3, 5, 4, 0.7
    rng = np.random.default_rng(0)
    X, y = rng.uniform(-0.5, 0.5, (N + 1, d)), rng.uniform(-1, 1, N)
    labels = np.zeros(2 * N + 1)
    labels[1::2] = y
    sizes = {"d": d, "N": N, "L": L, "eta": eta, "Bx": 1, "By": 1, "Bw": 8, "eps": 1e-9}
    attnproof.build("bai23/sec-G.3/last-token", **sizes, **SQUARE_LOSS).export(tmp_path / "decoder.safetensors")
    model = attnproof.load(tmp_path / "decoder.safetensors")
    last = model.forward(x=[np.repeat(X, 2, axis=0)[:-1]], y=[labels])[0][:, -1]
    w = np.zeros(d)
    for _ in range(L):
        w -= eta * X[:N].T @ (X[:N] @ w - y) / N
    assert np.allclose(last[d + 1 : 2 * d + 1], w)
    assert last[d] == pytest.approx(w @ X[N])


def test_the_last_token_needs_its_own_scale():
    result = decoder_descent.last_token
    network = decoder_descent.Decoder(lambda i: i, lambda i, one: i, scale=2).network()
    point = SQUARE_LOSS | {"d": 1, "N": 1, "n": 1, "L": 2, "eta": 0.5, "Bx": 1, "By": 1, "Bw": 4, "eps": 0.01}
    point |= {"x": [[1], [1], [1]], "y": [0, 1, 0], "w_star": [1]}
    point |= {"ell": lambda s, t: (s - t) ** 2 / 2, "slope": lambda s, t: s - t}
    point |= {"A": lambda u, v: attnproof.identity(decoder_descent.d)}
    alone = {"layers": None, "heads": None, "norm": None, "instances": ()}
    claims = {"1": decoder_descent.claims["1"]}
    assert broken(result, "1", network=network, claims=claims, points=[point], **alone) == "refuted"


def test_the_last_token_can_be_traced(cli):
    outcome = cli("trace", "bai23/sec-G.3/last-token")
    assert (outcome.status, "after layer 1" in outcome.out) == (0, True)
