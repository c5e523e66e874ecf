"""The two solvers behind a test: least squares and a generalised linear model, with their maps on every prompt.

A network runs a solver even where the test rejects it. Its iterate may then leave the ball, where the gate no longer
hides the query token. So the steps here keep that token's term, and the error bounds show that it vanishes.
"""

from functools import partial, reduce
from operator import and_

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convex_analysis import contraction
from attnproof.theorems.bai23.descent.convex_descent import close_gradient, on_the_ball
from attnproof.theorems.bai23.descent.gradient_step import M, a, c, e, gradient_head
from attnproof.theorems.bai23.descent.ridge import Sigma
from attnproof.theorems.bai23.glm import fitting as glm
from attnproof.theorems.bai23.glm.fitting import G, alpha, beta, eps, eps_g, f, g, kappa
from attnproof.theorems.bai23.lasso import fitting as lasso
from attnproof.theorems.bai23.prompts import Bw, Bx, N, R, d, prompt as H
from attnproof.theorems.convex.definitions import above_tangents, hessian_between

hessian = function("A", arguments=2, shape=(d, d))
T = define("T", ceil(2 * kappa * log(Bx * Bw / (2 * eps))))
w_LS, w_log = vectors("w_LS w_log", d)
x_query = H.query.x
depth = 5 * kappa * log(Bx * Bw / eps)  # at least T + 3
parameters = {"order": alpha <= beta, "accuracy": eps <= Bx * Bw / 10}


descent_head = partial(gradient_head, gate=R / 2, rate=1 / beta)


def erase(slot: Term) -> Head:
    """For a slot that holds the same value in every token."""
    return Head(query=H.one, key=H.one, value={slot: -slot})


def weighted_read_out(weight: Term) -> list[Head]:
    """Adds weight * <w, x> to y, for a weight that is the same in every token."""
    return [Head(query=H.x, key=sign * H.w, value={H.y: sign * weight}) for sign in (1, -1)]


leak_LS = define("leak_LS", lambda s: 2 * relu(s / 2 - R) - 2 * relu(-s / 2 - R))
leak_log = define("leak_log", lambda s: total(M, lambda m: c(m) * relu(a(m) * s + e(m) - R)))


def least_squares_step(u: Term) -> Term:
    return u - (lasso.gradient(u) + leak_LS(dot(u, x_query)) * x_query / N) / beta


def link_step(u: Term) -> Term:
    return u - (glm.inexact(u) + leak_log(dot(u, x_query)) * x_query / N) / beta


u_LS = sequence("u", start=zeros(d), step=lambda t, u: least_squares_step(u))
u_log = sequence("v", start=zeros(d), step=lambda t, u: link_step(u))
y_LS, y_log = define("y_LS", dot(u_LS(T), x_query)), define("y_log", f(dot(u_log(T), x_query)))

least_squares_descent = Repeat(
    Attention(descent_head(2 * sign, term(sign) / 2, -term(sign) / 2, 0) for sign in (1, -1)),
    T,
    slots=lambda t: {H.w: u_LS(t)},
)


def link_descent(w: Term) -> Repeat:
    """Two more heads subtract the label, as in Theorem K.1."""
    layer = Attention(
        heads(M, lambda m: descent_head(c(m), a(m), 0, e(m), iterate=w)),
        (descent_head(-sign, 0, sign, 0, iterate=w) for sign in (1, -1)),
    )
    return Repeat(layer, T, slots=lambda t: {w: u_log(t)})


well_conditioned = {
    "smallest eigenvalue": eigenvalues_at_least(alpha, Sigma),
    "largest eigenvalue": eigenvalues_at_most(beta, Sigma),
    "least squares solution": minimises(w_LS, lasso.risk),
    "bounded solution": norm(w_LS) <= Bw / 2,
}
good_for_least_squares = reduce(and_, well_conditioned.values())
decay = exp(-T / (2 * kappa))


def shared_steps(p: Script) -> tuple[Term, Term]:
    """T steps are enough; Cauchy-Schwarz bounds the query's score; and a closed gate adds nothing."""
    scores = p.have(
        forall(Vectors(d), lambda z: forall(Reals, lambda r: implies(norm(z) <= r, abs(dot(z, x_query)) <= r * Bx)))
    )
    silent = p.have(
        forall(Reals, lambda s: forall(Vectors(d), lambda z: implies(equal(s, 0), norm(z + s * x_query) <= norm(z))))
    )
    p.have(T >= 0)
    p.have(decay <= 2 * eps / (Bx * Bw))
    return scores, silent


@Lemma(
    "bai23/prop-M.4/least-squares",
    on=H,
    title="The error of the least squares solver",
    source=f"{PAPER}; Theorem C.1 with lambda = 0, as Propositions M.4 and M.6 use it",
    given=parameters | well_conditioned,
    claims={"error": abs(y_LS - dot(w_LS, x_query)) <= eps},
).proved_by
def least_squares(p: Script) -> None:
    scores, _ = shared_steps(p)
    p.have(
        on_the_ball(lambda u: norm(least_squares_step(u) - (u - lasso.gradient(u) / beta)) <= 0),
        using=lambda u: [at(scores, u, Bw)],
    )
    p.have(
        above_tangents(lasso.risk, lasso.gradient),
        using=lambda u, v: [at(well_conditioned["smallest eigenvalue"], v - u)],
    )
    descent = {"f": lasso.risk, "grad": lasso.gradient, "A": lambda u, v: Sigma, "step": least_squares_step}
    p.use(contraction.at(**descent, w_star=w_LS, R=Bw, eps=0))


units = {name: glm.given[name] for name in ("unit weights", "total weight")}
link = glm.like_the_sigmoid(g, G) | {
    "approximant": forall(Reals, lambda s: implies(abs(s) <= R, abs(f(s) - g(s)) <= eps_g)),
    "approximation error": 2 * eps_g * (1 + Bx**2 / alpha) <= eps,
}
well_conditioned_link = {
    **hessian_between(alpha, beta, glm.gradient, hessian, Bw),
    "minimiser": minimises(w_log, glm.risk),
    "bounded solution": norm(w_log) <= Bw / 2,
}
good_for_the_link = reduce(and_, well_conditioned_link.values())
line = glm.line | {
    c: lambda m: (3 - 2 * m) / 4,
    g: lambda s: s / 4,
    G: lambda s: s**2 / 8,
    hessian: lambda u, v: Sigma / 4,
}

LINK = [
    "The link g is any increasing function with the Lipschitz constant 1/4, and G is its integral. "
    "bai23/prop-M.4/sigmoid shows that this covers logistic regression.",
    "The sum of ReLUs for the link is a parameter, accurate to eps_g on [-R, R]. The limit on eps_g is ours. "
    "The Hessian's bounds are stated for its mean over a segment.",
]


@Lemma(
    "bai23/prop-M.4/logistic",
    on=H,
    title="The error of the logistic solver",
    source=f"{PAPER}; Theorem K.1 for the sigmoid, as Proposition M.4 uses it",
    given=parameters | units | link | well_conditioned_link,
    claims={"error": abs(y_log - g(dot(x_query, w_log))) <= eps},
    instances=[line],
    notes=LINK,
).proved_by
def logistic(p: Script) -> None:
    """Inexact descent on the logistic loss contracts towards its minimiser."""
    score, best, floor = dot(u_log(T), x_query), dot(x_query, w_log), 2 * eps_g * Bx / alpha
    p.have(above_tangents(glm.risk, glm.gradient))
    scores, silent = shared_steps(p)
    hidden = p.have(forall(Reals, lambda s: implies(abs(s) <= R, equal(leak_log(s), 0))))
    close = p.use(close_gradient.at(b=lambda m: 0, slope=lambda s, t: g(s), eps=eps_g))
    p.have(
        on_the_ball(lambda u: norm(link_step(u) - (u - glm.gradient(u) / beta)) <= eps_g * Bx / beta),
        using=lambda u: [
            at(scores, u, Bw),
            at(hidden, dot(u, x_query)),
            at(silent, leak_log(dot(u, x_query)) / (N * beta), (glm.inexact(u) - glm.gradient(u)) / beta),
            at(close, u),
        ],
    )
    descent = {"f": glm.risk, "grad": glm.gradient, "step": link_step}
    distance = p.use(contraction.at(**descent, w_star=w_log, R=Bw, eps=eps_g * Bx / beta))
    p.have(norm(u_log(T) - w_log) <= eps / Bx + floor, using=[at(distance, T)])
    p.have(norm(u_log(T)) <= Bw)
    p.have(abs(score) <= R, using=[at(scores, u_log(T), Bw)])
    p.have(abs(score - best) <= eps + floor * Bx, using=[at(scores, u_log(T) - w_log, eps / Bx + floor)])
    p.have(abs(y_log - g(best)) <= eps, using=[at(link["approximant"], score), at(link["Lipschitz link"], score, best)])
