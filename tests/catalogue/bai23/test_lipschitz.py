"""Section O.1: its terms against a built layer, its counterexamples on that layer, and its broken twins."""

from fractions import Fraction

import numpy as np
import pytest

import attnproof
from attnproof import MLP, Attention, Head, Lemma, Tokens, Transformer, Vector, heads, relu
from attnproof.theorems.attention import lipschitz_layer, lipschitz_network
from attnproof.theorems.attention.arbitrary_weights import B, D, M, R, apart, change, h, h_hat, theta, theta_hat
from attnproof.theorems.attention.lipschitz_attention import attended, with_other_input, with_other_weights
from attnproof.theorems.attention.lipschitz_mlp import delta
from attnproof.theorems.bai23.prompts import N

H = Tokens(train=N, h=Vector(D))
WEIGHTS = ("Q", "K", "V", "W_1", "W_2")


def layer_of(sign):
    def head(m):
        return Head(query=theta.Q(m) @ H.h, key=theta.K(m) @ H.h, value={H.h: sign * theta.V(m) @ H.h})

    return Lemma(
        "test/layer",
        Transformer(Attention(heads(M, head)), MLP({H.h: theta.W_2 @ relu(theta.W_1 @ H.h)})),
        on=H,
        maps={H.h: lambda i: theta.mlp(theta.attention(lambda j: H.train[j].h, i.index))},
        norm=attnproof.exactly(theta.layer_norm),
    )


LAYER = layer_of(1)


def run_exactly(weights, token):
    model = attnproof.build(LAYER, D=len(token), D_hidden=1, M=1, N=1, **weights)
    return model.forward(h=np.array([[token]], object), precision="exact")[0, :, 0]


def test_the_written_layer_and_norm_are_the_toolkits_for_all_sizes():
    assert attnproof.check(LAYER).verdict == "proved"
    assert attnproof.check(layer_of(-1).variant(errata={"map": "sign"}))[0]["map"].verdict == "refuted"


def test_the_built_layer_against_numpy(tmp_path):
    rng = np.random.default_rng(0)
    shapes = [(2, 3, 3)] * 3 + [(5, 3), (3, 5)]
    Q, K, V, W1, W2 = weights = [rng.integers(-8, 9, shape) / 8 for shape in shapes]
    tokens = rng.normal(size=(3, 4))
    after = (
        tokens
        + sum(v @ tokens @ np.maximum((k @ tokens).T @ (q @ tokens), 0) for q, k, v in zip(Q, K, V, strict=True)) / 4
    )
    model = attnproof.build(LAYER, D=3, D_hidden=5, M=2, N=4, **dict(zip(WEIGHTS, weights, strict=True)))
    model.export(tmp_path / "layer.safetensors")
    for each in (model, attnproof.load(tmp_path / "layer.safetensors")):
        assert np.allclose(each.forward(h=tokens.T[None])[0], after + W2 @ np.maximum(W1 @ after, 0))


def test_a_built_layer_is_steeper_than_the_printed_constant():
    start, nudge = Fraction(9, 10), Fraction(1, 10**14)
    still, moved = (run_exactly(lipschitz_layer.STEEP, [start, second, 0, 0]) for second in (0, nudge))
    assert moved @ moved < 1  # so nothing is clipped
    assert (1 + 10**6) ** 2 < max(abs(moved - still)) / nudge < (1 + 10**6) * (1 + 10**9)


def test_two_built_layers_pass_through_the_counterexamples_tokens():
    point = lipschitz_network.STEEP
    for suffix in ("", "_hat"):
        tokens = point["h" + suffix]
        for l in (0, 1):
            weights = {name: point[name + suffix][l] for name in WEIGHTS}
            assert list(run_exactly(weights, tokens[l][0])) == tokens[l + 1][0]


def test_the_constant_of_the_whole_network():
    constant = lipschitz_network.lipschitz_constant(*map(attnproof.term, (2, 3, 4)))
    assert attnproof.prove(attnproof.equal(constant, 4 * (5 * 73) ** 3 * 6 * 91)).verdict == "proved"


SCALARS = {"D": 1, "R": 1, "N": 1, "h": [[1]], "h_hat": [[0.999]], "delta": 0.001}
UNIT = SCALARS | {"D_hidden": 1, "B": 2, "W_1": [[1]], "W_2": [[1]], "W_1_hat": [[1]], "W_2_hat": [[0.5]]}
HEAD = SCALARS | {"M": 1, "B": 3, "V": [[[1]]], "V_hat": [[[0.5]]]}
HEAD |= {name: [[[2]]] for name in ("Q", "K", "Q_hat", "K_hat")}
TWINS = {
    "mlp in its weights": (
        attnproof.find_result("bai23/lem-O.1"),
        apart(B * R / 3 * change.mlp_norm, lambda i: theta.mlp(h(i)), lambda i: theta_hat.mlp(h(i))),
        UNIT,
    ),
    "mlp in its input": (
        attnproof.find_result("bai23/lem-O.1"),
        apart((1 + B**2 / 5) * delta, lambda i: theta.mlp(h(i)), lambda i: theta.mlp(h_hat(i))),
        UNIT,
    ),
    "attention in its weights": (
        attnproof.find_result("bai23/lem-O.2"),
        apart(B * R**3 * change.attention_norm, attended, with_other_weights),
        HEAD,
    ),
    "attention in its input": (
        attnproof.find_result("bai23/lem-O.2"),
        apart((1 + B**2 * R**3) * delta, attended, with_other_input),
        HEAD,
    ),
}


@pytest.mark.parametrize(("lemma", "claim", "point"), TWINS.values(), ids=TWINS)
def test_a_smaller_constant_is_refuted(lemma, claim, point):
    twin = lemma.variant(claims={"twin": claim}, errata={"twin": "too small"}, points=[point])
    assert attnproof.check(twin).verdict == "refuted"
