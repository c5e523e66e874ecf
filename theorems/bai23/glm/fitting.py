"""Theorem K.1: gradient descent fits a generalised linear model, such as logistic regression, in context."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convex_analysis import inexact_convergence
from attnproof.theorems.bai23.descent.convex_descent import on_the_ball
from attnproof.theorems.bai23.descent.gradient_step import C, M, a, c, e, gradient_head
from attnproof.theorems.bai23.descent.ridge import Sigma
from attnproof.theorems.bai23.prompts import Bw, Bx, R, d, prompt as H
from attnproof.theorems.convex.definitions import Map, hessian_between, unchanged
from attnproof.theorems.sums.ranges import up_to

hessian, w_star = function("A", arguments=2, shape=(d, d)), vectors("w_star", d)
alpha, beta, Lg, eps, eps_g = positive("alpha beta L_g eps eps_g")
g, G = function("g G")  # the link, and its integral
kappa, B = define("kappa", beta / alpha), define("B", Max(Bx * Bw, 1))
f = define("f", lambda s: total(M, lambda m: c(m) * relu(a(m) * s + e(m))))

risk = define("L", lambda w: mean(H.train, lambda j: G(dot(w, j.x)) - j.y * dot(w, j.x)))
gradient = define("grad", lambda w: mean(H.train, lambda j: (g(dot(w, j.x)) - j.y) * j.x))
inexact = define("estimate", lambda w: mean(H.train, lambda j: (f(dot(w, j.x)) - j.y) * j.x))

T = define("T", ceil(2 * kappa * log(Lg * Bw * Bx / eps)))
w_hat = sequence("w_hat", start=zeros(d), step=lambda t, w: w - inexact(w) / beta)


def network(gate: Term) -> Transformer:
    """Two more heads subtract the label, as -y = relu(-y) - relu(y)."""
    step = Attention(
        heads(M, lambda m: gradient_head(c(m), a(m), 0, e(m), gate, rate=1 / beta)),
        (gradient_head(-sign, 0, sign, 0, gate, rate=1 / beta) for sign in (1, -1)),
    )
    link = Attention(
        heads(M, lambda m: Head(query=[a(m) * H.x, e(m) * H.one], key=[H.w, H.one], value={H.y: c(m) * H.one}))
    )
    return Transformer(
        Repeat(step, T, slots=lambda t: {H.w: w_hat(t)}, invariant=lambda t: norm(w_hat(t)) <= Bw),
        Stated(link, {H.w: w_hat(T), H.y: H.y + f(dot(w_hat(T), H.x))}),
    )


lipschitz = forall(Reals, lambda s, t: abs(g(s) - g(t)) <= Lg * abs(s - t))
accurate = forall(Reals, lambda s: implies(abs(s) <= B, abs(f(s) - g(s)) <= eps_g))
given = {
    "order": alpha < beta,
    "accuracy": eps < Bw / 2,
    "increasing link": forall(Reals, lambda s, t: G(s) + g(s) * (t - s) <= G(t)),
    "Lipschitz link": lipschitz,
    "unit weights": forall(M, lambda m: abs(a(m)) + abs(e(m)) <= 1),
    "total weight": total(M, lambda m: abs(c(m))) <= C,
    "approximant": accurate,
    "approximation error": 2 * eps_g * (1 + T * Lg * Bx**2 / beta) <= eps,
    **hessian_between(alpha, beta, gradient, hessian, Bw),
    "minimiser": minimises(w_star, risk),
}
line = {M: 2, a: lambda m: 3 - 2 * m, c: lambda m: 3 - 2 * m, e: lambda m: 0, g: unchanged, G: lambda s: s**2 / 2}

generalised_linear = Theorem(
    "bai23/thm-K.1",
    network(gate=R),
    on=H,
    title="Generalised linear models",
    source=f"{PAPER}, Theorem K.1",
    given=given | {"bounded solution": norm(w_star) <= Bw / 2},
    layers=exactly(T + 1),
    error=lambda out: abs(out.prediction - g(dot(H.query.x, w_star))) <= eps,
    instances=[line | {hessian: lambda u, v: Sigma}],
    errata=dict.fromkeys(("layers", "error"), "For eps above L_g B_w B_x, the number of steps is negative."),
    notes=[
        "The sum of ReLUs for the link is a parameter, so the printed orders of the heads and the norm are checked "
        "apart: see bai23/thm-K.1/heads and bai23/thm-K.1/norm. The statement does not define R, which is taken "
        "from Theorem H.1. Of the output token, only the prediction is claimed.",
        "The paper describes the last layer without its matrices, so those are ours.",
        "The limit on eps_g is the proof's choice. The Hessian's bounds are stated for its mean over a segment.",
    ],
)


NORM = 2 + R + C + 2 * (C + 2) / beta


@generalised_linear.repaired(
    network=network(gate=R / 2),
    given=given | {"bounded solution": norm(w_star) <= Bw / 4, "some steps": eps <= Lg * Bw * Bx},
    heads=M + 2,
    width=0,
    norm=NORM,
    notes=[
        "It needs eps <= L_g B_w B_x, and the minimiser within B_w/4 as in the repair of Theorem H.1.",
        "The heads and the norm are bounded in the size M and the weight C of the link's sum of ReLUs. "
        "bai23/thm-K.1/heads and bai23/thm-K.1/norm/repaired give their orders.",
    ],
).proved_by
def repaired_generalised_linear(p: Script) -> None:
    """The errors of the approximant, of the descent and of the read-out add up."""

    def miss(u: Term, j: Token) -> Term:
        return (f(dot(u, j.x)) - g(dot(u, j.x))) * j.x

    each = p.have(on_the_ball(lambda u: forall(H.train, lambda j: norm(miss(u, j)) <= eps_g * Bx)))
    p.have(
        on_the_ball(lambda u: norm(mean(H.train, lambda j: miss(u, j))) <= eps_g * Bx), using=lambda u: [at(each, u)]
    )
    p.have(T >= 0)
    descent = {"f": risk, "grad": gradient, "step": lambda t, u: u - inexact(u) / beta}
    p.use(inexact_convergence.at(**descent, alpha=alpha, L_f=beta, R=Bw, eps=eps_g * Bx / beta, L=T))
    score, best = dot(w_hat(T), H.query.x), dot(H.query.x, w_star)
    small = p.have(up_to(T, lambda t: abs(dot(w_hat(t), H.query.x)) <= B))
    p.have(
        abs(f(score) - g(best)) <= eps,
        using=[
            abs(dot(w_hat(T) - w_star, H.query.x)) <= norm(w_hat(T) - w_star) * norm(H.query.x),
            at(small, T),
            at(accurate, score),
            at(lipschitz, score, best),
        ],
    )


def like_the_sigmoid(g: Map, G: Map) -> dict[str, Term]:
    return {
        "increasing link": forall(Reals, lambda s, t: G(s) + g(s) * (t - s) <= G(t)),
        "Lipschitz link": forall(Reals, lambda s, t: abs(g(s) - g(t)) <= abs(s - t) / 4),
    }


sigmoid = Lemma(
    "bai23/prop-M.4/sigmoid",
    title="The sigmoid is an admissible link",
    source=f"{PAPER}; a step in the proof of Proposition M.4",
    claims=like_the_sigmoid(lambda s: 1 / (1 + exp(-s)), lambda s: log(1 + exp(s))),
)
