"""Norms and eigenvalues from a net of the sphere."""

from collections.abc import Callable
from typing import Any

from attnproof import *
from attnproof.theorems.convex.definitions import Map

d = sizes("d")
n, eps = sizes("n"), nonnegative("eps")
v, A = family("v", n, shape=d), matrices("A", d, d)
x, top = vectors("x u_top", d)


def smallest(body: Map) -> Term:
    return -largest(n, lambda k: -body(k))


def on_the_sphere(body: Map) -> Term:
    return forall(Vectors(d), lambda u: implies(equal(norm(u), 1), body(u)))


def form(u: Term) -> Term:
    return dot(u, A @ u)


distance = define("dist", lambda u: smallest(lambda k: norm(u - v(k))))
highest = define("q_max", largest(n, lambda k: abs(form(v(k)))))
lowest = define("q_min", smallest(lambda k: form(v(k))))
longest = define("x_max", largest(n, lambda k: abs(dot(v(k), x))))
net = {
    "unit vectors": forall(n, lambda k: equal(norm(v(k)), 1)),
    "covering": on_the_sphere(lambda u: distance(u) <= eps),
}
symmetric = forall(Vectors(d), lambda y, z: equal(dot(y, A @ z), dot(z, A @ y)))
matrix = {"symmetric": symmetric, "attained norm": equal(norm(top), 1) & equal(norm(A @ top), norm(A))}

reach = define("T", highest + 2 * eps * norm(A))
eigenvalue = on_the_sphere(lambda u: form(u) >= lowest - 2 * eps * norm(A))
everywhere = forall(Vectors(d), lambda u: (form(u) <= reach * norm(u) ** 2) & (-form(u) <= reach * norm(u) ** 2))
TWO_POINTS = {"d": 1, "n": 2, "v": [[1], [-1]], "eps": 0.75}


def from_the_nearest_point(
    p: Script, value: Map, bound: Term, slope: Term, using: Callable[[Term, Term], list[Any]]
) -> Term:
    each = p.have(on_the_sphere(lambda u: forall(n, lambda k: value(u) <= bound + slope * norm(u - v(k)))), using)
    best = p.have(on_the_sphere(lambda u: value(u) <= bound + slope * distance(u)), using=lambda u: [at(each, u)])
    return p.have(
        on_the_sphere(lambda u: value(u) <= bound + slope * eps), using=lambda u: [at(best, u), at(net["covering"], u)]
    )


@Lemma(
    "matrices/length-from-a-net",
    title="A vector's length from its inner products with a net",
    explicit=True,
    given=net,
    claims={"bound": norm(x) <= longest + eps * norm(x)},
    points=[TWO_POINTS | {"x": [1]}],
).proved_by
def length_from_a_net(p: Script) -> None:
    along = from_the_nearest_point(
        p,
        lambda u: dot(u, x),
        longest,
        norm(x),
        using=lambda u, k: [abs(dot(v(k), x)) <= longest, abs(dot(u - v(k), x)) <= norm(u - v(k)) * norm(x)],
    )
    direction = x / norm(x)
    p.have(implies(norm(x) > 0, norm(x) <= longest + eps * norm(x)), using=[at(along, direction)])


@Lemma(
    "matrices/form-from-a-net",
    title="A quadratic form from its values on a net",
    explicit=True,
    given=net,
    claims={"eigenvalue": eigenvalue, "size": everywhere},
    points=[TWO_POINTS | {"A": [[1]]}],
).proved_by
def form_from_a_net(p: Script) -> None:
    """The form moves little between a unit vector and the nearest point of the net."""
    inner = p.have(forall(Vectors(d), lambda y, z: abs(dot(y, A @ z)) <= norm(A) * norm(y) * norm(z)))
    moves = p.have(
        on_the_sphere(lambda u: forall(n, lambda k: abs(form(u) - form(v(k))) <= 2 * norm(A) * norm(u - v(k)))),
        using=lambda u, k: [at(inner, u - v(k), u), at(inner, v(k), u - v(k))],
    )
    from_the_nearest_point(
        p, lambda u: -form(u), -lowest, 2 * norm(A), using=lambda u, k: [at(moves, u, k), lowest <= form(v(k))]
    )
    high = from_the_nearest_point(
        p,
        lambda u: abs(form(u)),
        highest,
        2 * norm(A),
        using=lambda u, k: [at(moves, u, k), abs(form(v(k))) <= highest],
    )
    p.have(
        forall(Vectors(d), lambda u: implies(norm(u) > 0, abs(form(u)) <= reach * norm(u) ** 2)),
        using=lambda u: [at(high, u / norm(u))],
    )


READING = (
    "The net is a finite set of unit vectors. The least eigenvalue is the least value of the form on the sphere. "
    "u_top is a unit vector at which the operator norm is attained; every matrix has one."
)


@Lemma(
    "matrices/norm-from-a-net",
    title="The norm of a symmetric matrix from a net",
    explicit=True,
    given=net | matrix,
    claims={"bound": norm(A) <= reach},
    points=[TWO_POINTS | {"A": [[1]], "u_top": [1]}],
    notes=READING,
).proved_by
def norm_from_a_net(p: Script) -> None:
    every = p.use(form_from_a_net.at(...), "size")
    polarised = p.have(
        forall(Vectors(d), lambda y, z: 2 * dot(y, A @ z) <= reach * (norm(y) ** 2 + norm(z) ** 2)),
        using=lambda y, z: [at(every, y + z), at(every, y - z), at(symmetric, y, z)],
    )
    p.have(norm(A) <= reach, using=[at(polarised, A @ top, norm(A) * top)])
