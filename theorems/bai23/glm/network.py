"""The network of Theorem K.2: that of Theorem K.1, with a bound on the weights that it has learnt."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convex_analysis import contraction
from attnproof.theorems.bai23.descent.convex_descent import on_the_ball
from attnproof.theorems.bai23.descent.gradient_step import M
from attnproof.theorems.bai23.descent.ridge import Sigma
from attnproof.theorems.bai23.glm.fitting import T, f, g, given, gradient, inexact, network, risk, w_hat
from attnproof.theorems.bai23.prompts import Bw, Bx, R, d, prompt as H
from attnproof.theorems.convex.definitions import above_tangents

w_star = vectors("w_star", d)
Lg, alpha, beta, eps, eps_g, B_g = positive("L_g alpha beta eps eps_g B_g")


def approximant(g: Callable[[Term], Term], Lg: Operand, alpha: Term, Bx: Term, Bw: Term, eps: Term) -> dict[str, Term]:
    """On [-B_g, B_g], the sum of ReLUs f is near enough to the link."""
    return {
        "unit weights": given["unit weights"],
        "range": Bx * Bw <= B_g,
        "approximant": forall(Reals, lambda s: implies(abs(s) <= B_g, abs(f(s) - g(s)) <= eps_g)),
        "approximation error": 2 * eps_g * (1 + 2 * Lg * Bx**2 / alpha) <= eps,
    }


near_the_link = approximant(g, Lg, alpha, Bx, Bw, eps)
dropped = ("accuracy", "total weight")


EXAMPLE = (  # least squares, as the link is the identity
    {"d": 2, "N": 2, "x": [[1, 0], [0, 1]], "y": [0.5, -0.25], "x_query": [0.5, 0.5], "w_star": [0.5, -0.25]}
    | {"alpha": 0.5, "beta": 1, "L_g": 1, "B_x": 1, "B_y": 1, "B_w": 2, "B_g": 2, "eps": 0.5, "eps_g": 0.01}
    | {"M": 2, "a": [1, -1], "c": [1, -1], "e": [0, 0]}
    | {"g": lambda s: s, "G": lambda s: s**2 / 2, "A": lambda u, v: Sigma}
)


@Proposition(
    "bai23/thm-K.2/network",
    network(gate=R / 2),
    on=H,
    title="The prediction and the weights of the generalised linear network",
    source=f"{PAPER}; what the proof of Theorem K.2 takes from that of Theorem K.1",
    given={name: fact for name, fact in given.items() if name not in dropped}
    | near_the_link
    | {"bounded solution": norm(w_star) <= Bw / 2, "some steps": eps <= Lg * Bw * Bx},
    layers=exactly(T + 1),
    heads=M + 2,
    error=lambda out: (
        (abs(out.prediction - g(dot(H.query.x, w_star))) <= eps) & (norm(out.query.w - w_star) <= eps / (Lg * Bx))
    ),
    points=[EXAMPLE],
    notes="The weights are those of bai23/thm-K.1/repaired, which asks for a minimiser within B_w/4. Theorem K.3 gives "
    "only B_w/2. That is enough because the steps contract, with a limit on eps_g that is ours.",
).proved_by
def learner(p: Script) -> None:
    """The inexact steps contract, so the iterates stay in the ball and converge."""

    def miss(u: Term, j: Token) -> Term:
        return (f(dot(u, j.x)) - g(dot(u, j.x))) * j.x

    floor, x_query = 2 * eps_g * Bx / alpha, H.query.x
    score, best = dot(w_hat(T), x_query), dot(x_query, w_star)
    p.have(above_tangents(risk, gradient))
    close = p.have(on_the_ball(lambda u: forall(H.all, lambda j: abs(dot(u, j.x)) <= Bx * Bw)))
    p.have(on_the_ball(lambda u: norm(mean(H.train, lambda j: miss(u, j))) <= eps_g * Bx))
    p.have((T >= 0) & (floor <= eps / (2 * Lg * Bx)) & (floor <= Bw / 2))
    descent = {"f": risk, "grad": gradient, "step": lambda u: u - inexact(u) / beta}
    p.use(contraction.at(**descent, R=Bw, eps=eps_g * Bx / beta))
    p.have(forall(Naturals, lambda t: norm(w_hat(t)) <= Bw))
    p.have(forall(Naturals, lambda t: abs(dot(w_hat(t), x_query)) <= Bx * Bw), using=lambda t: [at(close, w_hat(t))])
    p.have(norm(w_hat(T) - w_star) <= eps / (2 * Lg * Bx) + floor)
    p.have(norm(w_hat(T) - w_star) <= eps / (Lg * Bx))
    p.have(
        abs(f(score) - g(best)) <= eps,
        using=[
            abs(dot(w_hat(T) - w_star, x_query)) <= norm(w_hat(T) - w_star) * norm(x_query),
            at(near_the_link["approximant"], score),
        ],
    )
