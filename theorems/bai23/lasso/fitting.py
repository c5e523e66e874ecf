"""Theorem C.2: a transformer runs proximal gradient descent on the Lasso."""

from attnproof import *
from attnproof.theorems.attention.proximal_maps import l1, soft, soft_threshold
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convex_analysis import proximal_guarantee
from attnproof.theorems.bai23.descent.ridge import Sigma, read_out, square_loss_heads
from attnproof.theorems.bai23.prompts import Bw, R, d, eta, prompt, with_iterate as H

lam = nonnegative("lam")
beta, eps = positive("beta eps")

risk = define("L_0", lambda w: mean(H.train, lambda j: (dot(w, j.x) - j.y) ** 2) / 2)
gradient = define("grad", lambda w: mean(H.train, lambda j: (dot(w, j.x) - j.y) * j.x))
loss = define("L", lambda w: risk(w) + lam * l1(w))

lasso_step = Lemma(
    "bai23/thm-C.2/layer",
    Layer(Attention(square_loss_heads(R)), soft_threshold(H, eta * lam)),
    on=H,
    title="One step of proximal gradient descent on the Lasso",
    source=f"{PAPER}, the layer in the proof of Theorem C.2",
    maps={H.w: soft(H.w - eta * gradient(H.w), eta * lam)},
    heads=2,
    width=4 * d,
)

T = define("T", ceil(beta * Bw**2 / eps))
w_lasso = vectors("w_lasso", d)
w = sequence("w_PGD", start=zeros(d), step=lambda t, w: soft(w - gradient(w) / beta, lam / beta))


def proximal_descent(steps: Term) -> Transformer:
    return Transformer(
        Repeat(lasso_step.at(eta=1 / beta), steps, slots=lambda t: {H.w: w(t)}, invariant=lambda t: norm(w(t)) <= Bw),
        read_out,
    )


@Theorem(
    "bai23/thm-C.2",
    proximal_descent(T),
    on=prompt,
    title="Implementing in-context Lasso",
    source=f"{PAPER}, Theorem C.2",
    given={
        "largest eigenvalue": eigenvalues_at_most(beta, Sigma),
        "Lasso solution": minimises(w_lasso, loss),
        "bounded solution": norm(w_lasso) <= Bw / 2,
    },
    layers=exactly(T + 1),
    heads=2,
    width=2 * d,
    norm=4 * R + 8 * (1 + lam) / beta,
    error=lambda out: loss(out.query.w) - loss(w_lasso) <= eps,
    claims={"prediction": lambda out: equal(out.prediction, dot(out.query.w, prompt.query.x))},
    errata={
        "width": "The proof takes its MLP from Proposition H.1, which has 4d hidden units.",
        "norm": "The MLP adds at least 4 to the norm, and its thresholds add a term that grows like sqrt(d).",
    },
    notes="The paper gives the size of the MLP but not its matrices, so those are ours.",
).proved_by
def lasso(p: Script) -> None:
    penalty = {"h": lambda v: lam * l1(v), "prox": lambda v: soft(v, lam / beta)}
    p.use(proximal_guarantee.at(f=risk, grad=gradient, **penalty, w_0=zeros(d), w_star=w_lasso, T=T))
    p.have(beta / (2 * T) * norm(w_lasso) ** 2 <= eps)


repaired_lasso = lasso.repaired(
    width=4 * d,
    norm=5 + sqrt(2) * R + (8 + sqrt(2 * d) * lam) / beta,
    notes="The weights and the error bound are unchanged. Whether other weights meet the printed sizes is not settled.",
)
