"""Section O: a clipped transformer is Lipschitz in its weights."""

from attnproof import *
from attnproof.theorems.attention import (
    lipschitz_attention as attention,
    lipschitz_layer as layer,
    lipschitz_network as network,
)
from attnproof.theorems.attention.lipschitz_attention import heads_move_little, projections_are_short
from attnproof.theorems.attention.lipschitz_layer import B_Theta, clipping_is_nonexpansive, in_input, layer_is_lipschitz
from attnproof.theorems.attention.lipschitz_mlp import TOKEN_BY_TOKEN, mlp_is_lipschitz
from attnproof.theorems.attention.lipschitz_network import READING, at_the_output, change, network_is_lipschitz
from attnproof.theorems.bai23 import PAPER

(B, R), L = positive("B R"), sizes("L")
lipschitz_mlp = mlp_is_lipschitz.restated("bai23/lem-O.1", source=f"{PAPER}, Lemma O.1")
heads_move_little.restated("bai23/lem-O.2/heads", source=PAPER)
projections_are_short.restated("bai23/lem-O.2/lengths", source=PAPER)
lipschitz_attention = attention.attention_is_lipschitz.restated(
    "bai23/lem-O.2",
    source=f"{PAPER}, Lemma O.2",
    notes=[
        TOKEN_BY_TOKEN,
        "The bound on the size of the output is the one that the proof of Corollary O.1 takes as known.",
    ],
)
clipping_is_nonexpansive.restated("bai23/cor-O.1/clip", source=PAPER)
layer.clipped_mlp_moves_little.restated("bai23/cor-O.1/mlp", source=PAPER)
printed_B_H = define("B_H", (1 + B**2) * (1 + B**2 * R**3))


lipschitz_layer = layer_is_lipschitz.restated(
    "bai23/cor-O.1",
    source=f"{PAPER}, Corollary O.1",
    claims={"weights": "weights", "input": in_input(printed_B_H)},
    errata={"input": "B_H has B^2 R^3 where Lemma O.2 and the corollary's own proof give B^3 R^2."},
    notes=[TOKEN_BY_TOKEN, "The statement writes L_H for B_H, an evident typo."],
)
repaired_lipschitz_layer = lipschitz_layer.repaired(
    by=layer_is_lipschitz, notes=[TOKEN_BY_TOKEN, "B_H is (1 + B^2)(1 + B^3 R^2), as the proof derives."]
)
network.states_stay_in_the_ball.restated("bai23/prop-O.1/inside", source=PAPER)
network.changes_add_up.restated("bai23/prop-O.1/depth", source=PAPER)
network.each_layer_in_its_input.restated("bai23/prop-O.1/input", source=PAPER)
network.each_layer_in_its_weights.restated("bai23/prop-O.1/weights", source=PAPER)
lipschitz_network = network_is_lipschitz.restated(
    "bai23/prop-O.1",
    title="Lipschitzness of transformers",
    source=f"{PAPER}, Proposition O.1",
    claims={"weights": at_the_output(L * printed_B_H ** (L - 1) * B_Theta(B, R) * largest(L, change))},
    proof=None,
    errata={"weights": "The constant has the printed B_H of Corollary O.1, whose exponents are swapped."},
    notes=[READING, "The proof writes B_Theta^(L - l) for B_H^(L - l), an evident typo."],
)
repaired_lipschitz_network = lipschitz_network.repaired(
    by=network_is_lipschitz, notes=[READING, "B_H is (1 + B^2)(1 + B^3 R^2), as in the repair of Corollary O.1."]
)
