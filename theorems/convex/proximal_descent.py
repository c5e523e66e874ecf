"""Proximal gradient descent on a convex composite function."""

from attnproof import *
from attnproof.theorems.convex.definitions import above_tangents, below_chords, below_parabolas, is_prox
from attnproof.theorems.convex.proximal_map import h, prox, prox_is_nonexpansive, shrink

d = sizes("d")
beta: Term = positive("beta")
f: Function = function("f")
grad: Function = function("grad", shape=d)
w0, w_star = vectors("w_0 w_star", d)
L = define("L", lambda w: f(w) + h(w))
convex, smooth, optimal = above_tangents(f, grad), below_parabolas(f, grad, beta), minimises(w_star, L)


def step(u: Term) -> Term:
    return prox(u - grad(u) / beta)


w = sequence("w_PGD", start=w0, step=lambda t, w: step(w))


def gap(t: Term) -> Term:
    return L(w(t)) - L(w_star)


def distance(t: Operand) -> Term:
    return norm(w(t) - w_star) ** 2


def pays(t: Term) -> Term:
    return gap(t + 1) <= beta / 2 * (distance(t) - distance(t + 1))


def approaches(t: Term) -> Term:
    return distance(t + 1) <= distance(t)


falls = forall(Naturals, lambda t: L(w(t + 1)) <= L(w(t)))
rate = forall(Naturals, lambda t: forall(PositiveIntegers, lambda k: gap(t + k) <= beta / (2 * k) * distance(t)))


def three_points(p: Script) -> None:
    p.use(prox_is_nonexpansive.at(..., eta=1 / beta), "variational")
    one_step = p.have(
        forall(Vectors(d), lambda u, v: L(step(u)) - L(v) <= beta / 2 * (norm(u - v) ** 2 - norm(step(u) - v) ** 2))
    )
    p.have(falls)
    p.have(forall(Naturals, pays), using=lambda t: [at(one_step, w(t), w_star)])
    p.induct(forall(Naturals, lambda k, t: k * gap(t + k) <= beta / 2 * (distance(t) - distance(t + k))))


curvature, centre = nonnegative("q"), vectors("centre", d)
quadratics = {
    f: lambda v: curvature / 2 * norm(v - centre) ** 2,
    grad: lambda v: curvature * (v - centre),
    h: lambda v: shrink / 2 * norm(v) ** 2,
    prox: lambda v: v / (1 + shrink / beta),
}

proximal_descent_rate = Proposition(
    "convex/proximal-descent-rate",
    title="Proximal gradient descent for convex functions",
    explicit=True,
    given={
        "convex": convex,
        "smooth": smooth,
        "convex regulariser": below_chords(h),
        "prox": is_prox(prox, h, 1 / beta),
        "minimiser": optimal,
    },
    claims={"falls": falls, "approaches": forall(Naturals, lambda t: pays(t) & approaches(t)), "rate": rate},
    proof=three_points,
    instances=[quadratics],
)

T = sizes("T")
near = forall(Naturals, lambda t: norm(w(t)) <= norm(w_star) + norm(w0 - w_star))


@proximal_descent_rate.variant(
    id="convex/proximal-descent-is-bounded",
    title="Proximal gradient descent stays bounded, and closes the gap",
    claims={"corollary": near & (gap(T) <= beta / (2 * T) * distance(0))},
).proved_by
def proximal_descent_is_bounded(p: Script) -> None:
    p.use(proximal_descent_rate.at(...), "approaches")
    p.induct(forall(Naturals, lambda t: distance(t) <= distance(0)))
    p.have(near)
    p.have(gap(T) <= beta / (2 * T) * distance(0), using=[at(p.use(proximal_descent_rate.at(...), "rate"), 0, T)])
