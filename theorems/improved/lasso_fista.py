"""Theorem C.2's guarantee at a depth of order eps^(-1/2), by accelerated proximal gradient descent."""

from attnproof import *
from attnproof.theorems.attention.proximal_maps import l1, soft
from attnproof.theorems.bai23.descent.ridge import read_out
from attnproof.theorems.bai23.lasso.fitting import beta, eps, gradient, lam, lasso, risk, w_lasso
from attnproof.theorems.bai23.prompts import Bw, R, d
from attnproof.theorems.convex.accelerated_descent import accelerated_iterates, momentum
from attnproof.theorems.improved.heads import training_mean
from attnproof.theorems.improved.layout import tokens
from attnproof.theorems.improved.solvers import accelerated_convergence

SOURCE = "Beck and Teboulle's FISTA, under the hypotheses of Theorem C.2"
H = tokens(w=Vector(d, shared=True), v=Vector(d, shared=True, norm_at_most=Bw))
mu = nonnegative("mu")
level = lam / beta
largest_norm = 8 + R + 4 * (1 + sqrt(d) * lam) / beta


def step(v: Term) -> Term:
    return soft(v - gradient(v) / beta, level)


# The MLP sees v after the gradient step. Soft thresholding takes off its part within the level.
lead = relu(H.v - H.w) - relu(H.w - H.v)
clipped = relu(H.v + level * H.one) - relu(H.v - level * H.one) - level * relu(H.one)


@Lemma(
    "improved/lasso-fista/layer",
    Layer(
        Attention(training_mean([H.v, -H.one], [H.x, H.y], {H.v: -H.x / beta}, gate=(R, 1))),
        MLP({H.w: lead - clipped, H.v: mu * lead - (1 + mu) * clipped}),
    ),
    on=H,
    title="One step of proximal gradient descent with momentum on the Lasso",
    source=SOURCE,
    given={"momentum": mu <= 1},
    maps={H.w: step(H.v), H.v: step(H.v) + mu * (step(H.v) - H.w)},
    heads=2,
    width=4 * d + 1,
    norm=largest_norm,
).proved_by
def fista_step(p: Script) -> None:
    column = sqrt(d) * level  # the length of a column of thresholds
    p.have(sqrt(Min(7 + 2 * column**2, Max(1 + 2 * column**2, 6))) <= (5 + 3 * column) / 2)


T = define("T", Max(ceil(Bw * sqrt(beta / (2 * eps))) - 1, 1))
w, v = accelerated_iterates(step)


@lasso.variant(
    id="improved/lasso-fista",
    network=Transformer(
        Repeat(
            lambda t: fista_step.at(mu=momentum(t)),
            T,
            slots=lambda t: {H.w: w(t), H.v: v(t)},
            invariant=lambda t: norm(v(t)) <= Bw,
        ),
        Stated(read_out.network, {H.y: H.y + dot(w(T), H.x)}),
    ),
    on=tokens(w=Vector(d, value=0), v=Vector(d, value=0)),
    title="In-context Lasso by accelerated proximal gradient descent",
    source=SOURCE,
    layers=exactly(T + 1),
    heads=2,
    width=4 * d + 1,
    dimension=exactly(3 * d + 3),
    norm=largest_norm,
    errata=None,
    notes="The method is classical, and the weights are ours. They differ by layer, and each network serves one N.",
).proved_by
def lasso_fista(p: Script) -> None:
    penalty = {"h": lambda u: lam * l1(u), "prox": lambda u: soft(u, level)}
    p.use(accelerated_convergence.at(f=risk, grad=gradient, **penalty, w_star=w_lasso, T=T))
    p.have(2 * beta * norm(w_lasso) ** 2 / (T + 1) ** 2 <= eps)
