"""Theorem E.1: the excess loss of a pretrained transformer."""

from typing import Any

from attnproof import *
from attnproof.theorems.attention import clipped_class
from attnproof.theorems.attention.clipped_class import COORDINATES, NO_WEIGHTS, parameter_count, prediction_is_lipschitz
from attnproof.theorems.attention.generalisation import READING, labels, pretraining, pretraining_generalises, within
from attnproof.theorems.attention.lipschitz_layer import B_Theta
from attnproof.theorems.attention.log_factor import log_lipschitz_is_linear_in_depth, log_of_the_covering_ratio
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.pretraining.lipschitz import printed_B_H

B, R, B_y, xi, C = positive("B R B_y xi C")
D, D_hidden, M, L, n, P = sizes("D D_hidden M L n P")
clipped_class.read_out_is_nonexpansive.restated("bai23/thm-E.1/read-out", source=PAPER)
lipschitz_prediction = prediction_is_lipschitz.restated("bai23/thm-E.1/prediction", source=PAPER)
polynomial_growth = log_lipschitz_is_linear_in_depth.restated("bai23/thm-E.1/growth", source=PAPER)
iota = define("iota", log(2 + Max(B, R, B_y)))

logarithm = Lemma(
    "bai23/thm-E.1/iota",
    title="The logarithmic factor of the generalisation bound",
    source=f"{PAPER}; the last step in the proof of Theorem E.1",
    claims={"bound": proof_step(log(2 + B * L * printed_B_H ** (L - 1) * B_Theta(B, R) / (2 * B_y)) <= 20 * L * iota)},
    points=[{"B": 2, "R": 2, "B_y": 1e-30, "L": 1}],
    errata={"bound": "The proof's logarithm grows with 1/B_y, and the theorem's iota has B_y in its place."},
    notes="The ratio of the loss's two bounds is 1/(2 B_y), and iota is that of the theorem.",
)


repaired_logarithm = logarithm.repaired(
    by=log_of_the_covering_ratio,
    claims={"bound": proof_step(log_of_the_covering_ratio.claims["bound"].formula)},
    notes="B_y becomes 1/(2 B_y) in iota, and B_H is that of the repaired Corollary O.1.",
)

generalisation = Theorem(
    "bai23/thm-E.1",
    title="Generalisation for pretraining",
    source=f"{PAPER}, Theorem E.1",
    given=pretraining | labels | {"whole class": equal(P, parameter_count(L, M, D, D_hidden))},
    implicit={"confidence": xi <= 1},
    claims={"bound": within(C * B_y**2 * sqrt((L**2 * (M * D**2 + D * D_hidden) * iota + log(1 / xi)) / n))},
    instances=[NO_WEIGHTS],
    unknown={
        "bound": "The proof does not give this iota for small B_y; see bai23/thm-E.1/iota. No counterexample is known."
    },
    notes=[COORDINATES, READING, "C is the constant of the O(.). The proof takes |y| <= B_y, which is not printed."],
)


repaired_generalisation = generalisation.repaired(
    by=pretraining_generalises,
    notes=[
        COORDINATES,
        READING,
        "The labels are at most B_y. The constants are explicit, with the repaired Lipschitz constant of Proposition "
        "O.1 and with 1/B_y in the logarithm. One net replaces chaining, which puts sqrt(n) in the logarithm too.",
    ],
)


def pretraining_of(instance: Any) -> dict[str, Term]:
    """The hypotheses of an instance of Theorem E.1, but for the two that each application treats itself."""
    return {name: formula for name, formula in instance.given.items() if name not in ("comparator", "labels")}


COMPARATOR = (
    "The hypotheses on theta_star say that the class has a member which predicts as the network does. That the full "
    "class has one, namely the network's weights padded with zero heads, is not checked."
)
