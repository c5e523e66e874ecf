"""The definitions of convex analysis, for functions on vectors of length d."""

from collections.abc import Callable
from functools import reduce
from operator import and_

from attnproof import *

Map = Callable[[Term], Term]
d = sizes("d")


def above_tangents(f: Map, grad: Map, d: Operand = d) -> Term:
    """f is convex, and grad is its gradient."""
    return forall(Vectors(d), lambda u, v: f(u) + dot(grad(u), v - u) <= f(v))


def below_parabolas(f: Map, grad: Map, beta: Term, d: Operand = d) -> Term:
    """f is beta-smooth."""
    return forall(Vectors(d), lambda u, v: f(v) <= f(u) + dot(grad(u), v - u) + beta / 2 * norm(v - u) ** 2)


def for_shares(body: Callable[[Term], Term]) -> Term:
    return forall(Reals, lambda s: implies((s > 0) & (s <= 1), body(s)))


def below_chords(h: Map, d: Operand = d) -> Term:
    """h is convex."""
    return forall(Vectors(d), lambda u, v: for_shares(lambda s: h(u + s * (v - u)) <= h(u) + s * (h(v) - h(u))))


def is_prox(prox: Map, h: Map, step: Term, d: Operand = d) -> Term:
    """prox(z) minimises step * h(v) + |v - z|^2 / 2."""
    return forall(
        Vectors(d), lambda z, v: step * h(prox(z)) + norm(prox(z) - z) ** 2 / 2 <= step * h(v) + norm(v - z) ** 2 / 2
    )


def in_ball(radius: Term, *points: Term) -> Term:
    return reduce(and_, (norm(point) <= radius for point in points))


def hessian_between(
    low: Operand, high: Term, grad: Map, hessian: Function, radius: Term, d: Operand = d
) -> dict[str, Term]:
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
