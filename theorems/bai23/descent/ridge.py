"""Theorem C.1: a transformer runs gradient descent on the ridge loss, and so implements ridge regression."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convex_analysis import convergence
from attnproof.theorems.bai23.descent.gradient_step import gradient_head
from attnproof.theorems.bai23.prompts import Bw, Bx, R, d, eta, prompt, with_iterate as H

lam, alpha, beta = nonnegative("lam alpha beta")
eps = positive("eps")

loss = define("L", lambda w: mean(H.train, lambda j: (dot(w, j.x) - j.y) ** 2) / 2 + lam / 2 * norm(w) ** 2)
gradient = define("grad", lambda w: mean(H.train, lambda j: (dot(w, j.x) - j.y) * j.x) + lam * w)


def square_loss_heads(gate: Term) -> list[Head]:
    """The square loss has the derivative s - t = 2 relu((s - t)/2) - 2 relu(-(s - t)/2)."""
    half = term(1) / 2
    return [gradient_head(2, half, -half, 0, gate), gradient_head(-2, -half, half, 0, gate)]


def ridge_layer(gate: Term) -> Attention:
    return Attention(square_loss_heads(gate), Head(query=H.one, key=H.one, value={H.w: -eta * lam * H.w}))


ridge_step = Corollary(
    "bai23/cor-I.1/ridge-layer",
    ridge_layer(gate=R),
    on=H,
    title="One step of gradient descent on the ridge loss",
    source=f"{PAPER}, the layer of Corollary I.1 for the square loss (M = 2, C = 4)",
    maps={H.w: H.w - eta * gradient(H.w)},
    heads=3,
    norm=2 + R + (8 + lam) * eta,
    errata={"norm": "The layer has the K of Proposition I.1, whose norm grows like sqrt(2) R."},
)

repaired_ridge_step = ridge_step.repaired(
    network=ridge_layer(gate=R / 2),
    notes="K holds R/2 in place of R, as in the repair of Proposition I.1. The statement is unchanged.",
)

read_out = Proposition(
    "bai23/thm-H.1/read-out",
    Attention(Head(query=H.x, key=sign * H.w, value={H.y: sign * H.one}) for sign in (1, -1)),
    on=H,
    title="The read-out layer",
    source=f"{PAPER}, the last layer in the proof of Theorem H.1",
    maps={H.y: H.y + dot(H.w, H.x)},
    heads=exactly(2),
    norm=3,
)

kappa = define("kappa", (beta + lam) / (alpha + lam))
T = define("T", ceil(2 * kappa * log(Bx * Bw / (2 * eps))))
Sigma = define("Sigma", mean(H.train, lambda j: outer(j.x, j.x)))
w_ridge = vectors("w_ridge", d)
w = sequence("w_GD", start=zeros(d), step=lambda t, w: w - gradient(w) / (beta + lam))


@Theorem(
    "bai23/thm-C.1",
    Transformer(
        Repeat(
            ridge_step.at(eta=1 / (beta + lam)), T, slots=lambda t: {H.w: w(t)}, invariant=lambda t: norm(w(t)) <= Bw
        ),
        read_out,
    ),
    on=prompt,
    title="Implementing in-context ridge regression",
    source=f"{PAPER}, Theorem C.1",
    given={
        "order": alpha <= beta,
        "accuracy": eps < Bx * Bw / 2,
        "smallest eigenvalue": eigenvalues_at_least(alpha, Sigma),
        "largest eigenvalue": eigenvalues_at_most(beta, Sigma),
        "ridge solution": minimises(w_ridge, loss),
        "bounded solution": norm(w_ridge) <= Bw / 2,
    },
    implicit={"finite condition number": alpha + lam > 0},
    layers=exactly(T + 1),
    heads=3,
    norm=4 * R + 8 / (beta + lam),
    error=lambda out: abs(out.prediction - dot(w_ridge, prompt.query.x)) <= eps,
    notes="The weights hold (N + 1)/N, so each network serves one N. It is attention-only: its derived width is 0.",
).proved_by
def ridge(p: Script) -> None:
    """Each layer takes one gradient step, and the last reads out."""
    descent = convergence.at(L=loss, grad=gradient, alpha=alpha + lam, beta=beta + lam, w_0=zeros(d), w_star=w_ridge)
    p.use(descent, "distance")
    p.have(forall(Naturals, lambda t: norm(w(t) - w_ridge) <= exp(-t / (2 * kappa)) * norm(w_ridge)))
