"""Lemma J.1: on the good events of the Bayesian linear model, the ridge solution is short."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import N, d, energy, examples as H

sigma, gamma, delta, B_star = positive("sigma gamma delta B_star")
w_star, w_ridge = vectors("w_star w_ridge", d)
Sigma = define("Sigma", mean(H.train, lambda j: outer(j.x, j.x)))
alpha = define("alpha", Max(0, term(1) / 2 - sqrt(d / N)) ** 2)
residuals = define("RSS", lambda w: total(H.train, lambda j: (dot(w, j.x) - j.y) ** 2))


def solves_ridge(w: Term, lam: Term) -> Term:
    return minimises(w, lambda v: residuals(v) / (2 * N) + lam / 2 * norm(v) ** 2)


def good_events(bound: Term, gamma: Term) -> dict[str, Term]:
    return {
        "short truth": norm(w_star) <= bound,
        "small noise": residuals(w_star) <= 4 * N * sigma**2,
        "smallest eigenvalue": eigenvalues_at_least(alpha, Sigma),
        "largest eigenvalue": eigenvalues_at_most(25, Sigma),
        "ridge solution": solves_ridge(w_ridge, d * gamma / N),
    }


events = good_events(B_star, gamma)


@Lemma(
    "bai23/lem-J.1/any-ridge",
    on=H,
    title="The length of the ridge solution, for any regularisation",
    source=f"{PAPER}, inequality (29)",
    given=events,
    claims={"bound": norm(w_ridge) <= B_star + 100 * sigma * (1 + 1 / sqrt(gamma))},
    notes="The proof compares the ridge loss at the solution and at the truth, in place of the paper's SVD.",
).proved_by
def any_ridge(p: Script) -> None:
    length, truth, error = norm(w_ridge), norm(w_star), w_ridge - w_star
    p.have(residuals(w_ridge) + d * gamma * length**2 <= 4 * N * sigma**2 + d * gamma * truth**2)
    p.have(residuals(w_ridge) >= 0)
    p.have(N * energy(error) <= 2 * residuals(w_ridge) + 2 * residuals(w_star))
    p.have(implies((N >= 36 * d) & (truth <= length), norm(error) <= 12 * sigma))


radius = define("B_w_star", 1 + sqrt(log(4 / delta) / d))


@Lemma(
    "bai23/lem-J.1",
    on=H,
    title="The ridge solution is short",
    source=f"{PAPER}, Lemma J.1",
    given=good_events(radius, sigma**2),
    implicit={"real radius": delta <= 4},
    claims={"bound": norm(w_ridge) <= 101 * (radius + sigma)},
    notes="The constant in O(.) is 101, which is what inequality (29) gives.",
).proved_by
def short_ridge(p: Script) -> None:
    p.use(any_ridge.at(gamma=sigma**2, B_star=radius))
