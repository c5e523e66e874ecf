"""Proposition F.3: proximal gradient descent on a convex composite function."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convexity import (
    above_tangents,
    below_chords,
    below_parabolas,
    h,
    is_prox,
    prox,
    proximal_map,
    shrink,
)
from attnproof.theorems.bai23.prompts import d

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
    p.use(proximal_map.at(eta=1 / beta), "variational")
    one_step = p.have(
        forall(Vectors(d), lambda u, v: L(step(u)) - L(v) <= beta / 2 * (norm(u - v) ** 2 - norm(step(u) - v) ** 2))
    )
    p.have(falls)
    p.have(forall(Naturals, pays), using=lambda t: [at(one_step, w(t), w_star)])
    telescoped = p.induct(forall(Naturals, lambda k, t: k * gap(t + k) <= beta / 2 * (distance(t) - distance(t + k))))
    p.have(rate, using=lambda t, k: [at(telescoped, k, t)])


curvature, centre = nonnegative("q"), vectors("centre", d)
quadratics = {
    f: lambda v: curvature / 2 * norm(v - centre) ** 2,
    grad: lambda v: curvature * (v - centre),
    h: lambda v: shrink / 2 * norm(v) ** 2,
    prox: lambda v: v / (1 + shrink / beta),
}

proximal_convergence = Proposition(
    "bai23/prop-F.3",
    title="Proximal gradient descent for convex functions",
    source=f"{PAPER}, Proposition F.3",
    given={
        "convex": convex,
        "smooth": smooth,
        "convex regulariser": below_chords(h),
        "prox": is_prox(prox, h, 1 / beta),
        "minimiser": optimal,
    },
    claims={"1": falls, "2": forall(Naturals, lambda t: pays(t) & approaches(t)), "3": rate},
    proof=three_points,
    instances=[quadratics],
    notes="The statement writes GD for PGD in places, an evident typo. The regulariser takes finite values.",
)

T = sizes("T")
near = forall(Naturals, lambda t: norm(w(t)) <= norm(w_star) + norm(w0 - w_star))


@proximal_convergence.variant(
    id="bai23/prop-F.3/corollary",
    title="Proximal gradient descent stays bounded, and closes the gap",
    source=f"{PAPER}; what the proof of Theorem C.2 takes from Proposition F.3",
    claims={"corollary": near & (gap(T) <= beta / (2 * T) * distance(0))},
    notes=(),
).proved_by
def proximal_guarantee(p: Script) -> None:
    closer = p.use(proximal_convergence, "2")
    p.induct(forall(Naturals, lambda t: distance(t) <= distance(0)), using=lambda t: [at(closer, t)])
    p.have(near, using=lambda t: [norm(w(t) - w_star) <= norm(w0 - w_star)])
    p.have(gap(T) <= beta / (2 * T) * distance(0), using=[at(p.use(proximal_convergence, "3"), 0, T)])
