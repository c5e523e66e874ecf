"""Propositions F.5 and H.1: layers side by side, and MLPs that compute proximal maps."""

from attnproof import *
from attnproof.theorems.attention.parallel_layers import mlps_are_undisturbed, parallel_layers_join
from attnproof.theorems.attention.proximal_maps import mlp_projects_on_a_box, mlp_shrinks, mlp_soft_thresholds
from attnproof.theorems.bai23 import PAPER

(B, eta), lam = positive("B eta"), nonnegative("lam")
mlps_are_undisturbed.restated("bai23/prop-F.5/undisturbed", source=PAPER)
joining = parallel_layers_join.restated(
    "bai23/prop-F.5",
    source=f"{PAPER}, Proposition F.5",
    notes=[
        "Both networks are padded with zeros to the whole token, which keeps their norms. Network k alone adds "
        "Delta_k to a token, and the joined layer adds both.",
        "The hypotheses say that neither MLP reads a row that the other attention writes. They hold when each "
        "attention writes only its network's own rows. The paper asks this of each whole layer. On all inputs that "
        "is as strong, because attention is cubic and an MLP is positively homogeneous; this argument is not "
        "checked. On inputs of a fixed format it is too weak.",
    ],
)
OURS = "The paper prints no matrices, so these are ours. They read the token's constant 1, as an MLP with no bias must."


l1_prox = mlp_soft_thresholds.restated(
    "bai23/prop-H.1/1",
    source=f"{PAPER}, Proposition H.1, item 1",
    norm=4 + 2 * eta * lam,
    errata={"norm": "The thresholds are a column of d equal entries in W1, so its norm grows like sqrt(d)."},
    notes=OURS,
)
repaired_l1_prox = l1_prox.repaired(by=mlp_soft_thresholds, notes=OURS)
l2_prox = mlp_shrinks.restated("bai23/prop-H.1/2", source=f"{PAPER}, Proposition H.1, item 2", notes=OURS)
box_prox = mlp_projects_on_a_box.restated(
    "bai23/prop-H.1/3",
    source=f"{PAPER}, Proposition H.1, item 3",
    norm=2 + 2 * B,
    errata={"norm": "The bounds are a column of d equal entries in W1, so its norm grows like sqrt(d)."},
    notes=OURS,
)
repaired_box_prox = box_prox.repaired(by=mlp_projects_on_a_box, notes=OURS)
