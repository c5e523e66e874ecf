"""Theorems M.2 and D.1: a transformer runs ridge regression for K penalties, and selects by the validation loss."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import Bw, Bx, R
from attnproof.theorems.bai23.selection import ridge_candidates, ridge_hull, weights as selecting
from attnproof.theorems.bai23.selection.heads import mix_into_y, printed_mix_into_y
from attnproof.theorems.bai23.selection.layers import READING, weights_are_valid
from attnproof.theorems.bai23.selection.norms import bound_the_square_layers, layer_norms
from attnproof.theorems.bai23.selection.post_validation import square_first_layer
from attnproof.theorems.bai23.selection.ridge_candidates import (
    all_values,
    lam,
    one_candidate,
    prompt as H,
    solver_values,
    step_size,
)
from attnproof.theorems.bai23.selection.ridge_hull import EXAMPLE, lipschitz, losses, near_the_hull, w_ridge, widening
from attnproof.theorems.bai23.selection.split import LAYOUT, K, N, Nv, gamma
from attnproof.theorems.bai23.selection.votes import voting
from attnproof.theorems.bai23.selection.weights import in_simplex, mixture, nearly_best, smallest, weights
from attnproof.theorems.sums.ranges import up_to

(alpha, beta), eps = nonnegative("alpha beta"), positive("eps")
kappa = define("kappa", largest(K, lambda k: (beta + lam(k)) / (alpha + lam(k))))


class Selector:
    """What the network computes, when each candidate is within `accuracy` and losses within `tolerance` tie."""

    def __init__(self, accuracy: Term, tolerance: Term) -> None:
        self.accuracy, self.tolerance = accuracy, tolerance
        self.T = define("T", ceil(2 * kappa * log(Bw / (2 * accuracy))))
        self.losses = define("L_hat", losses(self.candidate))
        self.p = weights(self.losses, tolerance)
        self.w = define("w_hat", mixture(self.p, self.candidate))

    def candidate(self, k: Term) -> Term:
        return ridge_candidates.descent(lam(k), self.T)

    def network(self, last_layer: Lemma) -> Transformer:
        return Transformer(
            Repeat(
                ridge_candidates.parallel_step.at(eta=step_size),
                self.T,
                slots=lambda t: {H.w: iterates(t)},
                invariant=in_the_ball,
            ),
            Stated(ridge_candidates.read_outs, {H.f: vector(K, lambda k: dot(self.candidate(k), H.x))}),
            square_first_layer.at(R=R),
            voting.at(gamma=self.tolerance),
            last_layer.at(R=R),
        )

    def predicts(self, out: Any) -> Term:
        return equal(out.prediction, dot(self.w, H.query.x))

    def near_the_hull(self, tolerance: Term) -> Term:
        return near_the_hull(self.p, self.candidate, tolerance)

    def corollary(self, tolerance: Term) -> dict[str, Any]:
        return {"corollary": lambda out: self.predicts(out) & self.near_the_hull(tolerance)}

    def take_the_guarantee(self, p: Script) -> None:
        p.have(abs(H.y) <= R)
        for claim in selector_guarantee.claims:
            p.use(selector_guarantee.at(eps=self.accuracy, gamma=self.tolerance), claim)
        p.use(selecting.selection_weights.at(L=self.losses, gamma=self.tolerance), "votes")
        p.use(ridge_hull.mixed_predictions.at(p=self.p, w_hat=self.candidate))

    def proof(self, p: Script) -> None:
        p.use(ridge_candidates.solver_norms)
        bound_the_square_layers(p, all_values, self.tolerance, R)
        scores = Max(sqrt(4.25), sqrt(2 * R**2), 1)
        solvers = layer_norms.at(scores=scores, values=solver_values, most=all_values, R=R, gamma=self.tolerance)
        p.use(solvers, "attention alone")
        self.take_the_guarantee(p)

    def norm_bound(self) -> Term:
        return 7 * K * R + all_values + 1 / self.tolerance


def in_the_ball(t: Term) -> Term:
    return forall(K, lambda k: norm(ridge_candidates.descent(lam(k), t)) <= Bw)


def iterates(t: Term) -> Term:
    return stack(K, lambda k: ridge_candidates.descent(lam(k), t))


selector = Selector(eps, gamma)
T, w_hat, gamma_prime = selector.T, selector.candidate, 2 * lipschitz * eps + gamma
given = ridge_candidates.well_conditioned | {
    "penalties": ridge_candidates.penalties,
    "accuracy": eps < Bw / 2,
    "ridge solutions": forall(K, lambda k: minimises(w_ridge(k), lambda w: ridge_candidates.loss(w, lam(k)))),
    "bounded solutions": forall(K, lambda k: norm(w_ridge(k)) <= Bw / 2),
}
implicit = {"finite condition numbers": ridge_candidates.finite}
bounded = up_to(T, in_the_ball)
parts = {
    "1": forall(K, lambda k: norm(w_hat(k) - w_ridge(k)) <= eps),
    "2": in_simplex(selector.p) & nearly_best(selector.p, selector.losses, gamma),
}
predictions = forall(H.all, lambda i: forall(K, lambda k: abs(dot(w_hat(k), i.x)) <= R))


TWO_PENALTIES = EXAMPLE | {"alpha": 1, "beta": 1, "lam": [0, 1]}


@Lemma(
    "bai23/thm-M.2/guarantee",
    on=H,
    title="The candidates and the weights of the ridge selector",
    source=ridge_candidates.PROOF,
    given=given,
    implicit=implicit,
    claims={
        "steps": T >= 0,
        "bounded": bounded,
        "predictions": predictions,
        **parts,
        "hull": selector.near_the_hull(gamma_prime),
    },
    points=[TWO_PENALTIES],
).proved_by
def selector_guarantee(p: Script) -> None:
    p.have(forall(K, lambda k: (beta + lam(k)) / (alpha + lam(k)) <= kappa))
    p.have(kappa >= 1)
    p.have(T >= 0)
    p.use(lambda k: one_candidate.at(mu=lam(k), kappa=kappa, T=T, w_star=w_ridge(k)), "bounded", over=K)
    p.have(bounded)
    p.use(lambda k: one_candidate.at(mu=lam(k), kappa=kappa, T=T, w_star=w_ridge(k)), "accurate", over=K)
    p.have(forall(K, lambda k: norm(w_hat(k)) <= Bw))
    p.use(ridge_candidates.within_the_gate.at(W=iterates(T)))
    weights_are_valid(p, selector.losses, gamma)
    p.use(ridge_hull.transfer.at(p=selector.p, w_hat=w_hat))


# The first solution has the smaller validation loss by about 20, but its iterate has the larger.
WRONG_ORDER = TWO_PENALTIES | {
    "d": 2, "N_t": 2, "x": [[1, 0], [0, 0.5]], "y": [0.5, 0.25], "x_val": [[-0.8, 0.55]], "y_val": [1000],
    "x_query": [0, 1], "alpha": 0.125, "beta": 0.5, "lam": [0, 0.5], "w_ridge": [[0.5, 0.5], [0.25, 0.1]],
    "By": 1000, "Bw": 1.5, "eps": 0.4, "gamma": 0.01,
}  # fmt: skip
LONG_STEPS = TWO_PENALTIES | {
    "x": [[0.1]], "y": [0], "x_val": [[0]], "x_query": [0], "alpha": 0.01, "beta": 0.01, "lam": [0, 0.001],
    "w_ridge": [[0], [0]], "Bx": 0.1,
}  # fmt: skip
SOLVERS = (
    "The proof takes its solvers from Theorem C.1. On the training split their values hold (N + 1)/N_t, "
    "and the K read-outs write to the slot f."
)
HULL = (
    "The distance to the hull is stated for the point with the network's own weights. "
    "At the witness the hull is one point, so the printed distance fails too."
)
printed_gamma_prime = 2 * (Bx * Bw + Bw) * Bx * eps + gamma

ridge_selection = Theorem(
    "bai23/thm-M.2",
    selector.network(printed_mix_into_y),
    on=H,
    title="Ridge regression with in-context selection of the penalty",
    source=f"{PAPER}, Theorem M.2",
    given=given,
    implicit=implicit,
    layers=exactly(T + 4),
    heads=3 * K + 1,
    width=K**2 + K + 1,
    norm=5 * K * R + 8 / (beta + smallest(lam)) + 2 * N / Nv + 1 / gamma,
    claims={"prediction": selector.predicts} | parts | selector.corollary(printed_gamma_prime),
    proof=selector.take_the_guarantee,
    points=[TWO_PENALTIES, LONG_STEPS, WRONG_ORDER],
    errata={
        "norm": "The values of K solvers add up, each with a factor N/N_t, and so do those of K evaluations.",
        "corollary": "gamma' has B_w where the Lipschitz constant of the validation loss has B_y.",
    },
    notes=[LAYOUT, READING, SOLVERS, HULL, "In the norm, the undefined lambda is read as the smallest penalty."],
)
repaired_ridge_selection = ridge_selection.repaired(
    network=selector.network(mix_into_y),
    norm=selector.norm_bound(),
    claims={"prediction": selector.predicts} | parts | selector.corollary(gamma_prime),
    proof=selector.proof,
    points=[TWO_PENALTIES],
    notes=[
        "gamma' has B_y for the second B_w, as the paper's footnote implies, and the norm counts all K solvers.",
        "The last layer is that of the repaired Proposition M.2.",
    ],
)

informal = ridge_selection.variant(
    id="bai23/thm-D.1",
    title="Ridge regression with in-context selection of the penalty, informally",
    source=f"{PAPER}, Theorem D.1",
    width=None,
    norm=None,
    claims=selector.corollary(gamma),
    points=[TWO_PENALTIES, WRONG_ORDER],
    errata={"corollary": "Theorem M.2 gives this for a larger gamma', since it selects among estimates."},
    notes=[
        "This is the informal version of Theorem M.2, and has its network, hypotheses, layers and heads.",
        "The bound on the norm there replaces the order that is printed here.",
        HULL,
    ],
)
finer = Selector(Min(eps, gamma / (4 * lipschitz)), gamma / 2)


@informal.repaired(
    network=finer.network(mix_into_y),
    layers=exactly(finer.T + 4),
    norm=finer.norm_bound(),
    claims=finer.corollary(gamma),
    points=[TWO_PENALTIES | {"gamma": 6}],
    notes="This is the repaired Theorem M.2 at gamma/2 and the accuracy min(eps, gamma/(4G)), "
    "so the depth also grows with log(1/gamma).",
).proved_by
def repaired_informal(p: Script) -> None:
    tolerance = 2 * lipschitz * finer.accuracy + finer.tolerance
    p.have((tolerance <= gamma) & (finer.accuracy <= eps))
    finer.proof(p)
    distance = norm(finer.w - mixture(finer.p, w_ridge))
    p.use(widening.at(p=finer.p, L=losses(w_ridge), distance=distance, eps_0=finer.accuracy, gamma_0=tolerance))
