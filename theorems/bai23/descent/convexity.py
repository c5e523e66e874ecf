"""The definitions of convex analysis that the paper uses, and the two facts on proximal maps that it takes as known."""

from collections.abc import Callable
from functools import reduce
from operator import and_

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import d, eta

Map = Callable[[Term], Term]


def above_tangents(f: Map, grad: Map) -> Term:
    """f is convex, and grad is its gradient."""
    return forall(Vectors(d), lambda u, v: f(u) + dot(grad(u), v - u) <= f(v))


def below_parabolas(f: Map, grad: Map, beta: Term) -> Term:
    """f is beta-smooth."""
    return forall(Vectors(d), lambda u, v: f(v) <= f(u) + dot(grad(u), v - u) + beta / 2 * norm(v - u) ** 2)


def for_shares(body: Callable[[Term], Term]) -> Term:
    return forall(Reals, lambda s: implies((s > 0) & (s <= 1), body(s)))


def below_chords(h: Map) -> Term:
    """h is convex."""
    return forall(Vectors(d), lambda u, v: for_shares(lambda s: h(u + s * (v - u)) <= h(u) + s * (h(v) - h(u))))


def is_prox(prox: Map, h: Map, step: Term) -> Term:
    """prox(z) minimises step * h(v) + |v - z|^2 / 2."""
    return forall(
        Vectors(d), lambda z, v: step * h(prox(z)) + norm(prox(z) - z) ** 2 / 2 <= step * h(v) + norm(v - z) ** 2 / 2
    )


def up_to(last: Term, body: Map) -> Term:
    return forall(Naturals, lambda t: implies(t <= last, body(t)))


def in_ball(radius: Term, *points: Term) -> Term:
    return reduce(and_, (norm(point) <= radius for point in points))


def hessian_between(low: Operand, high: Term, grad: Map, hessian: Function, radius: Term) -> dict[str, Term]:
    """Bounds on the Hessian in a ball, in the form that its mean over each segment from v to u inherits."""
    return {
        "mean Hessian": forall(
            Vectors(d), lambda u, v: implies(in_ball(radius, u, v), equal(grad(u), grad(v) + hessian(u, v) @ (u - v)))
        ),
        "symmetric Hessian": forall(
            Vectors(d), lambda u, v, y, z: equal(dot(y, hessian(u, v) @ z), dot(hessian(u, v) @ y, z))
        ),
        "Hessian from below": forall(Vectors(d), lambda u, v, z: low * norm(z) ** 2 <= dot(z, hessian(u, v) @ z)),
        "Hessian from above": forall(Vectors(d), lambda u, v, z: dot(z, hessian(u, v) @ z) <= high * norm(z) ** 2),
    }


def no_penalty(v: Term) -> Term:
    return term(0)


def unchanged(v: Term) -> Term:
    return v


def limiting_share(slope: Term, curvature: Term) -> Term:
    """If slope + s * curvature >= 0 at this s in (0, 1], and curvature >= 0, then slope >= 0."""
    return abs(slope) / (1 + abs(slope) + curvature)


h: Function = function("h")
prox: Function = function("prox", shape=d)
regulariser = {"convex regulariser": below_chords(h), "prox": is_prox(prox, h, eta)}

shrink = nonnegative("mu")
weight_decay = {h: lambda v: shrink / 2 * norm(v) ** 2, prox: lambda v: v / (1 + eta * shrink)}


def slope(z: Term, v: Term) -> Term:
    return eta * (h(v) - h(prox(z))) + dot(prox(z) - z, v - prox(z))


variational = forall(Vectors(d), lambda z, v: slope(z, v) >= 0)
nonexpansive = forall(Vectors(d), lambda y, z: norm(prox(y) - prox(z)) <= norm(y - z))


@Lemma(
    "bai23/prop-F.3/prox",
    title="The proximal map of a convex function",
    source=f"{PAPER}; standard facts behind Proposition F.3 and Lemma H.2",
    given=regulariser,
    claims={"variational": variational, "nonexpansive": nonexpansive},
    instances=[weight_decay],
).proved_by
def proximal_map(p: Script) -> None:
    def curvature(z: Term, v: Term) -> Term:
        return norm(v - prox(z)) ** 2 / 2

    along = p.have(
        forall(Vectors(d), lambda z, v: for_shares(lambda s: slope(z, v) + s * curvature(z, v) >= 0)),
        using=lambda z, v, s: [at(regulariser["convex regulariser"], prox(z), v, s)],
    )
    p.have(variational, using=lambda z, v: [at(along, z, v, limiting_share(slope(z, v), curvature(z, v)))])
    p.have(nonexpansive, using=lambda y, z: [at(variational, y, prox(z)), norm(y - z - prox(y) + prox(z)) >= 0])
