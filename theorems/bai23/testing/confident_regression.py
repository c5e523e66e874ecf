"""Proposition M.6: a transformer predicts by least squares if the signal is strong, and abstains if it is weak."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm.fitting import beta, eps
from attnproof.theorems.bai23.prompts import Bx, By, R, d
from attnproof.theorems.bai23.testing import solvers
from attnproof.theorems.bai23.testing.correlation import (
    C,
    Psi_lin,
    compact as H,
    correlate,
    ramp_heads,
    signal,
    statistic,
)
from attnproof.theorems.bai23.testing.solvers import T, depth, erase, least_squares, parameters, u_LS, w_LS, y_LS

confident = Proposition(
    "bai23/prop-M.6/network",
    Transformer(
        correlate,
        Stated(Attention(ramp_heads(H.w, H.w), erase(H.w)), {H.w: 0, H.flag: Psi_lin}),
        solvers.least_squares_descent,
        Attention(solvers.weighted_read_out(H.flag)),
    ),
    on=H,
    title="The confident network on any prompt",
    source=f"{PAPER}, the construction of Proposition M.6",
    given=parameters,
    maps={H.w: u_LS(T), H.flag: Psi_lin, H.y: H.y + Psi_lin * dot(u_LS(T), H.x)},
    claims={"prediction": lambda out: equal(out.prediction, Psi_lin * y_LS)},
    layers=exactly(T + 3),
    heads=exactly(3),
    dimension=exactly(2 * d + 4),
    notes=[
        "The paper names the parts without their matrices, so the joints are ours. The test is that of the repaired "
        "Lemma M.1. A third head then clears t_hat, and the solver takes its rows."
    ],
)

EVENTS = "Parts 1 and 2 are stated on the events that Psi_lin is 1 and 0. Their probabilities are not claimed."
ONE_EXAMPLE = {"d": 1, "N": 1, "Bx": 1, "By": 1, "Bw": 1, "alpha": 1, "beta": 1, "eps": 0.1, "x": [[1]], "x_query": [1]}


def predicts(prediction: Term, flag: Term) -> Term:
    return (abs(prediction - dot(w_LS, H.query.x)) <= eps) & equal(flag, 1)


passed_test = Lemma(
    "bai23/prop-M.6/regression",
    on=H,
    title="If the test passes, the prediction is that of least squares",
    source=f"{PAPER}; a step behind part 1 of Proposition M.6",
    given=parameters | solvers.well_conditioned | {"passed test": equal(Psi_lin, 1)},
    claims={"error": predicts(Psi_lin * y_LS, Psi_lin)},
    proof=lambda p: p.use(least_squares),
    points=[ONE_EXAMPLE | {"y": [0.5], "w_LS": [0.5], "lam_min": 1, "B_star": 0.5}],
)
confidence = equal(Psi_lin, 1) & solvers.good_for_least_squares
parts = {
    "1": lambda out: implies(confidence, predicts(out.prediction, out.query.flag)),
    "2": lambda out: implies(equal(Psi_lin, 0), equal(out.prediction, 0) & equal(out.query.flag, 0)),
}
confident_regression = Proposition(
    "bai23/prop-M.6",
    confident,
    on=H,
    title="Confident linear regression",
    source=f"{PAPER}, Proposition M.6",
    given=parameters,
    layers=depth,
    heads=3,
    dimension=2 * d + 4,
    norm=C * (R + 1 / beta + signal**2),
    claims=parts | {"flag": lambda out: equal(out.query.flag, 0) | equal(out.query.flag, 1)},
    proof=lambda p: [p.use(statistic, "range"), p.use(passed_test, when=confidence)],
    points=[ONE_EXAMPLE | {"y": [0.005], "w_LS": [0.005], "lam_min": 1, "B_star": 0.01, "C": 1000}],
    errata={
        "norm": "The test of Lemma M.1 has values of the total norm 4/(lam_min B_star)^2.",
        "flag": "Between the two thresholds of the test, the flag is between 0 and 1.",
    },
    notes=[
        EVENTS,
        "C is the constant of the printed order. bai23/prop-M.6/norm shows that these weights miss it for every C.",
        "lam_min is positive, as in Assumption D. The statement also allows 0, where the test is undefined.",
    ],
)

steep_norm = 4 / signal**2 + 2
unbounded_norm = Lemma(
    "bai23/prop-M.6/norm",
    confident.at(B_x=1, B_y=1, B_w=1, alpha=1, beta=1, eps=0.1),
    on=H,
    title="The norm of the confident network is not of the printed order",
    source=f"{PAPER}; on the construction of Proposition M.6",
    given={"unit bounds": (Bx <= 1) & (By <= 1), "faint signal": (4 + C) * signal**2 <= 1},
    norm=exactly(steep_norm),
    claims={"unbounded": steep_norm > C * (2 + signal**2)},
    notes="The network has B_x = B_y = B_w = alpha = beta = 1 and eps = 1/10, so R + 1/beta = 2. "
    "For every C, the hypothesis holds when lam_min B_star is small enough.",
)

repaired_confident_regression = confident_regression.repaired(
    norm=4 + R + 8 / beta + signal**2 + 4 / signal**2,
    claims=parts | {"flag": lambda out: (out.query.flag >= 0) & (out.query.flag <= 1)},
    notes=["The bound on the norm gains the term 4/(lam_min B_star)^2, and the flag lies in [0, 1].", EVENTS],
)
