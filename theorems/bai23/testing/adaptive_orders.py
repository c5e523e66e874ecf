"""Proposition M.4: the orders of the heads and the norm, when Proposition F.1 supplies the sigmoid's sum of ReLUs."""

from attnproof import *
from attnproof.theorems.approximation.unit_counts import C_1, at_least_two, five_more_heads, units
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.gradient_step import C
from attnproof.theorems.bai23.glm.fitting import alpha, beta, eps
from attnproof.theorems.bai23.prompts import Bx, R
from attnproof.theorems.bai23.testing.adaptive_regression import norm_bound, repaired_adaptive_regression as adaptive
from attnproof.theorems.bai23.testing.binary_labels import eps_test
from attnproof.theorems.bai23.tools.approximation import FROM_BACH, few_units

C_0 = positive("C_0")
C_g = define("C_g", R**2)
eps_g = define("eps_g", eps / (2 * (1 + Bx**2 / alpha)))
rho = define("rho", C_g / eps_g)
M = units(1, C_g, eps_g)
network = adaptive.at(M=M, eps_g=eps_g)
printed_order = (1 + Bx**4 / alpha**2) / eps**2
most = (C_1 + 2) * 8 * R**4 * printed_order * log(1 + rho)
SIGMOID = (
    "The sigmoid and its first two derivatives are at most 1, so it is (R, R^2)-smooth by Definition F.1. "
    "That is not checked, as terms cannot be differentiated."
)
READING = ["The network is bai23/prop-M.4/repaired.", SIGMOID, FROM_BACH]

printed_heads = Lemma(
    "bai23/prop-M.4/heads",
    title="The order of the heads for adaptive regression or classification",
    source=f"{PAPER}, Proposition M.4",
    given={"accuracy": network.given["accuracy"]},
    claims={"bound": proof_step(network.sizes["heads"] <= C_0 * printed_order)},
    points=[{"Bx": 1, "Bw": 1, "By": 1, "alpha": 1, "beta": 1, "C_Bach": 1, "C_0": 1000, "eps": 1e-9}],
    errata={
        "bound": "The proof drops the logarithm of Theorem K.1, so for every C_0 a small eps breaks the bound. "
        "It also takes C_g to be a constant, which by Definition F.1 grows with the square of the radius."
    },
    notes=[
        *READING,
        "C_0 stands for the constant in the printed order. The counterexample has R = 1, so the logarithm alone "
        "breaks it. Other approximants need far fewer units: see improved/glm-interpolated.",
    ],
)


@printed_heads.repaired(
    claims={"accuracy": network.given["approximation error"], "bound": network.sizes["heads"] <= most},
    notes=["The printed order is multiplied by R^4 and a logarithm.", *READING],
).proved_by
def repaired_heads(p: Script) -> None:

    square = 8 * R**4 * printed_order
    enough = five_more_heads(p, lambda m: adaptive.at(M=m).sizes["heads"])
    p.use(few_units.at(k=1, C_ell=C_g, eps=eps_g, rho=rho, S=square))
    p.have(network.sizes["heads"] <= most, using=[at(enough, M, most)])


most_norm = 9 * C_1 * (R**2 + R**2 / beta + 1 / eps_test)


@Lemma(
    "bai23/prop-M.4/norm",
    title="The order of the norm for adaptive regression or classification",
    source=f"{PAPER}; the norm of Proposition M.4, with the weight that Proposition F.1 gives",
    given={"weight of Proposition F.1": C <= C_1 * C_g},
    claims={"bound": norm_bound(eps_test) <= most_norm},
    notes=[
        "The left side is the bound on the norm that bai23/prop-M.4/repaired proves.",
        SIGMOID,
        "The printed order is R + 1/beta + 1/eps. It holds for an approximant whose weight "
        "is a constant. Proposition F.1 promises only a weight of the order R^2, which gives this larger bound.",
    ],
).proved_by
def small_norm(p: Script) -> None:

    at_least_two(p, C_1)
