"""Theorem K.1: the orders of the heads and the norm, when Proposition F.1 supplies the link's sum of ReLUs."""

from attnproof import *
from attnproof.theorems.approximation.unit_counts import C_1, at_least_two, five_more_heads, units
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.gradient_step import C
from attnproof.theorems.bai23.descent.ridge import Sigma
from attnproof.theorems.bai23.glm.fitting import (
    NORM,
    B,
    Lg,
    T,
    alpha,
    beta,
    eps,
    kappa,
    repaired_generalised_linear as learner,
)
from attnproof.theorems.bai23.prompts import Bw, Bx, R
from attnproof.theorems.bai23.tools.approximation import FROM_BACH, few_units

C_g, C_0 = positive("C_g C_0")
kappa_w = define("kappa_w", Lg * Bx**2 / alpha)
eps_g = define("eps_g", eps / (2 * (1 + T * Lg * Bx**2 / beta)))
iota = define("iota", 1 + 2 * log(Lg * Bw * Bx / eps))
rho = define("rho", 2 * (1 + kappa_w) * iota * C_g / eps)
M = units(1, C_g, eps_g)
network = learner.at(M=M, eps_g=eps_g)
SMOOTHNESS = (
    "C_g is a constant with which the link is (B, C_g)-smooth by Definition F.1, so it depends on B = max(B_x B_w, 1). "
    "The formula in the proof is too small for that: see bai23/thm-K.1/smoothness."
)


square = 8 * C_g**2 * (1 + kappa_w**2) / eps**2 * iota**2
most = (C_1 + 2) * square * log(1 + rho)


@Lemma(
    "bai23/thm-K.1/heads",
    title="The order of the heads for a generalised linear model",
    source=f"{PAPER}, Theorem K.1",
    given={name: network.given[name] for name in ("order", "some steps")} | {"small error": eps <= C_g},
    claims={"accuracy": network.given["approximation error"], "bound": network.sizes["heads"] <= most},
    notes=[
        "The network is bai23/thm-K.1/repaired. The printed order holds, and hides iota^2 log(1 + rho).",
        FROM_BACH,
        SMOOTHNESS,
        "The limit eps <= C_g is not in the statement; the proof has it. Without a limit, the order tends to 0.",
    ],
).proved_by
def few_heads(p: Script) -> None:

    enough = five_more_heads(p, lambda m: learner.at(M=m).sizes["heads"])
    p.have((T >= 0) & (T <= kappa * iota))
    p.use(few_units.at(k=1, C_ell=C_g, eps=eps_g, rho=rho, S=square))
    p.have(network.sizes["heads"] <= most, using=[at(enough, M, most)])


SLOPE = 10**6
STEEP_LINE = (
    {"g": lambda s: SLOPE * s, "G": lambda s: SLOPE * s**2 / 2, "A": lambda u, v: SLOPE * Sigma}
    | {"M": 2, "a": [1, -1], "c": [SLOPE, -SLOPE], "e": [0, 0], "C": 2 * SLOPE, "C_Bach": 1}
    | {"L_g": SLOPE, "C_g": SLOPE, "alpha": SLOPE // 2, "beta": SLOPE, "eps": 0.1, "eps_g": 0.0001}
    | {"d": 1, "N": 1, "x": [[1]], "y": [0], "x_query": [1], "w_star": [0], "Bx": 1, "By": 1, "Bw": 1}
)
light = {"weight of Proposition F.1": C <= C_1 * C_g}
printed_norm = learner.variant(
    id="bai23/thm-K.1/norm",
    title="The order of the norm for a generalised linear model",
    given=learner.at().given | light,
    layers=None,
    heads=None,
    width=None,
    norm=C_0 * (R + C_g / beta),
    error=None,
    proof=None,
    points=[STEEP_LINE | {"C_0": 1000}],
    errata={
        "norm": "The last layer's values sum to the approximant's weight, which beta does not divide. "
        "For g(s) = beta s and every C_0, a large beta breaks the bound."
    },
    notes=[
        "The network is bai23/thm-K.1/repaired, and C_0 stands for the constant in the printed order.",
        "The last layer's matrices are ours, after the paper's description. Whether others meet the printed order is "
        "not settled.",
        SMOOTHNESS,
    ],
)


most_norm = 2 * C_1 * (R + C_g + (1 + C_g) / beta)


@printed_norm.repaired(
    network=None,
    on=None,
    given=light,
    norm=None,
    claims={"bound": NORM <= most_norm},
    instances=(),
    notes=[
        "The left side is the bound on the norm that bai23/thm-K.1/repaired proves.",
        "The last layer adds C_g to the order, and the two heads that subtract the label add 1/beta.",
        SMOOTHNESS,
    ],
).proved_by
def repaired_norm(p: Script) -> None:

    at_least_two(p, C_1)


Bounds = tuple[Operand, Term, Term]


def needed(B: Term, L: Bounds) -> Term:
    """By Definition F.1, where L bounds the link and its first two derivatives."""
    return Max(L[0], L[1] * B, L[2] * B**2)


def printed(B: Term, L: Bounds) -> Term:
    return Max(L[0] * B**2, L[1] * B, L[2])


def sigmoid_bounds(rate: Term) -> Bounds:
    """Of s -> sigmoid(rate s), over the real line."""
    return 1, rate / 4, rate**2 / (6 * sqrt(3))


def is_enough(radius: Term) -> Term:
    return needed(radius, sigmoid_bounds(radius)) <= C_0 * printed(radius, sigmoid_bounds(radius))


printed_smoothness = Lemma(
    "bai23/thm-K.1/smoothness",
    title="The constant C_g in the proof of Theorem K.1",
    source=f"{PAPER}; the use of Proposition F.1 in the proof of Theorem K.1",
    claims={"bound": proof_step(is_enough(B)), "no constant is enough": ~is_enough(4 * (1 + C_0))},
    points=[{"Bx": 1, "Bw": 1000, "C_0": 1000}],
    errata={"bound": "The proof scales the derivative of order i by B^(2 - i), where Definition F.1 has B^i."},
    notes="The link is sigmoid(B s). Terms cannot be differentiated, so the bounds on its derivatives are supplied.",
)

derivatives = nonnegative("L_0 L_1 L_2")
repaired_smoothness = printed_smoothness.repaired(
    claims={"bound": proof_step(needed(B, derivatives) <= B**2 * printed(B, derivatives))},
    notes="For any link, with L_i the bound on its derivative of order i, B^2 times the proof's C_g is enough.",
)
