"""Accelerated proximal gradient descent (FISTA) closes the gap like 1/t^2, and stays as near as it starts."""

from typing import Any

from attnproof import *
from attnproof.theorems.convex.definitions import Map
from attnproof.theorems.convex.proximal_descent import L, proximal_descent_rate, step, three_points, w_star

(T, d), beta = sizes("T d"), positive("beta")
descent = forall(Vectors(d), lambda u, v: L(step(u)) - L(v) <= beta / 2 * (norm(u - v) ** 2 - norm(step(u) - v) ** 2))


def momentum(t: Term) -> Term:
    return t / (t + 3)


def accelerated_iterates(step: Map, d: Operand = d) -> Any:
    """The iterate w, and the point v ahead of it from which the next step is taken."""
    return sequence(
        "w v", start=(zeros(d), zeros(d)), step=lambda t, w, v: (step(v), step(v) + momentum(t) * (step(v) - w))
    )


w, v = accelerated_iterates(step)
z = define("z", lambda t: w(t) + (t + 2) / 2 * (v(t) - w(t)))


def gap(t: Term) -> Term:
    return L(w(t)) - L(w_star)


def potential(t: Term, weight: Term) -> Term:
    return weight / 4 * gap(t) + beta / 2 * norm(z(t) - w_star) ** 2


def near(point: Map) -> Term:
    return forall(Naturals, lambda t: norm(point(t) - w_star) ** 2 <= norm(w_star) ** 2)


start = beta / 2 * norm(w_star) ** 2
stays = forall(Naturals, lambda t: norm(v(t)) <= 2 * norm(w_star))
closes = gap(T) <= 2 * beta * norm(w_star) ** 2 / (T + 1) ** 2


@proximal_descent_rate.variant(
    id="convex/accelerated-descent-rate",
    title="Accelerated proximal gradient descent for convex functions",
    source="The method of Beck and Teboulle, with the momentum t/(t + 3)",
    claims={"error": stays & closes},
).proved_by
def accelerated_descent_rate(p: Script) -> None:
    """A potential that weighs the gap by t^2 never rises."""
    three_points(p)
    p.have(
        forall(Naturals, lambda t: potential(t + 1, (t + 2) ** 2) <= potential(t, t * (t + 2))),
        using=lambda t: [at(descent, v(t), w(t))],
    )
    p.induct(forall(Naturals, lambda t: potential(t, t * (t + 2)) <= start))
    # The other two points are convex combinations of w and z.
    p.induct(near(w), using=lambda t: [norm(w(t) - z(t + 1)) >= 0])
    p.have(near(v), using=lambda t: [norm(w(t) - z(t)) >= 0])
    p.have(stays, using=lambda t: [at(near(v), t), norm(v(t) - w_star) <= norm(w_star)])
    p.have(closes)
