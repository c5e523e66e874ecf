"""Lemmas F.5 and F.6, and Proposition F.1: sums of ReLUs approximate smooth functions."""

from attnproof import *
from attnproof.theorems.approximation import random_features, smooth_functions
from attnproof.theorems.approximation.random_features import READING, features, random_features_suffice, small_on_a_net
from attnproof.theorems.approximation.smooth_functions import count_of_units, relus_approximate_smooth_functions
from attnproof.theorems.approximation.unit_counts import order_of_units, units_are_normalised
from attnproof.theorems.bai23 import PAPER

(A, B, eps), n = positive("A B eps"), sizes("n")
small_on_a_net.restated("bai23/lem-F.6/net", source=PAPER)
random_features.deviation_is_bounded.restated("bai23/lem-F.6/deviation", source=PAPER)
finite_features = random_features_suffice.restated(
    "bai23/lem-F.6",
    title="Uniform finite-neuron approximation",
    source=f"{PAPER}, Lemma F.6",
    given=features,
    claims={"count": A**2 * B**2 * log(n) / eps**2 > 0},
    proof=None,
    errata={"count": "Where one ball covers the space the logarithm is 0, so no constant leaves room for a neuron."},
    notes=[READING, "The statement divides by the count K, so the order that it gives for K must be positive."],
)
ROUNDED = "The count has log(4n) in place of log(n), and is rounded up. At least half of all draws work, so one exists."
repaired_finite_features = finite_features.repaired(by=random_features_suffice, notes=[READING, ROUNDED])
relu_features = smooth_functions.smooth_functions_are_integrals.restated("bai23/lem-F.5", source=f"{PAPER}, Lemma F.5")
smooth_functions.one_unit_is_lipschitz.restated("bai23/prop-F.1/unit", source=PAPER)
smooth_functions.cells_cover_the_cube.restated("bai23/prop-F.1/cube")
unit_count = count_of_units.restated("bai23/prop-F.1/count", source=PAPER)
approximable = relus_approximate_smooth_functions.restated("bai23/prop-F.1", source=f"{PAPER}, Proposition F.1")
few_units = order_of_units.restated("bai23/prop-F.1/order", source=PAPER)
units_are_normalised.restated(
    "bai23/prop-F.1/normalised",
    source=PAPER,
    notes="The networks ask for these two bounds, where Proposition F.1 states one on the sum of their products.",
)
FROM_BACH = (
    "M is the number of units that bai23/prop-F.1 draws at the accuracy that the network asks for. "
    "That they reach this accuracy is conditional on the theorem cited there, whose constant is C_Bach."
)
