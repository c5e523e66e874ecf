"""Gradient descent on a smooth, strongly convex function converges linearly."""

from attnproof import *
from attnproof.theorems.convex.definitions import below_parabolas

d = sizes("d")
alpha: Term = positive("alpha")
beta: Term = positive("beta")
kappa = define("kappa", beta / alpha)
L: Function = function("L")
grad: Function = function("grad", shape=d)
w0, w_star = vectors("w_0 w_star", d)


def linearised(u: Term, v: Term) -> Term:
    return L(u) + dot(grad(u), v - u)


def step(u: Term) -> Term:
    return u - grad(u) / beta


strongly_convex = forall(Vectors(d), lambda u, v: linearised(u, v) + alpha / 2 * norm(v - u) ** 2 <= L(v))
smooth = below_parabolas(L, grad, beta)
optimal = minimises(w_star, L)

w = sequence("w_GD", start=w0, step=lambda t, w: step(w))
distance = forall(Naturals, lambda t: norm(w(t) - w_star) ** 2 <= exp(-t / kappa) * norm(w0 - w_star) ** 2)
value = forall(Naturals, lambda t: L(w(t)) - L(w_star) <= beta / 2 * exp(-t / kappa) * norm(w0 - w_star) ** 2)


# A quadratic with two curvatures, to show that the hypotheses can be met and to look for counterexamples on.
curvature, (axis, centre) = real("q"), vectors("axis centre", d)
quadratic = {
    L: lambda v: (curvature * norm(v - centre) ** 2 + dot(axis, v - centre) ** 2) / 2,
    grad: lambda v: curvature * (v - centre) + dot(axis, v - centre) * axis,
}


@Proposition(
    "convex/gradient-descent-rate",
    title="Gradient descent for smooth and strongly convex functions",
    explicit=True,
    given={"order": alpha <= beta, "strongly convex": strongly_convex, "smooth": smooth, "minimiser": optimal},
    claims={"distance": distance, "value": value},
    instances=[quadratic],
    notes="Strong convexity and smoothness are the quadratic lower and upper bounds. Both claims hold from t = 0.",
).proved_by
def gradient_descent_rate(p: Script) -> None:
    contraction = p.have(
        forall(Vectors(d), lambda u: norm(step(u) - w_star) ** 2 <= (1 - 1 / kappa) * norm(u - w_star) ** 2),
        using=lambda u: [at(smooth, u, step(u))],
    )
    p.induct(distance, using=lambda t: [at(contraction, w(t))])
    p.have(value, using=lambda t: [dot(grad(w_star), w(t) - w_star) <= 0])
