"""What the ridge solvers need of a symmetric map, proved without its eigenvectors."""

from attnproof import *
from attnproof.theorems.convex.definitions import Map

d = sizes("d")
q: Term = positive("q")
Z: Function = function("Z", shape=d)


def symmetric(A: Map, d: Operand = d) -> Term:
    """This makes A linear too."""
    return forall(Vectors(d), lambda u, v: equal(dot(u, A(v)), dot(A(u), v)))


def scales_by_at_most(factor: Term, A: Map, d: Operand = d) -> Term:
    return forall(Vectors(d), lambda v: norm(A(v)) ** 2 <= factor**2 * norm(v) ** 2)


def agree(u: Term, v: Term) -> Term:
    """u = v, in a form to which a symmetric map can be applied by choosing z."""
    return forall(Vectors(*u.shape), lambda z: equal(dot(z, u), dot(z, v)))


above = forall(Vectors(d), lambda v: dot(v, Z(v)) <= q * norm(v) ** 2)
below = forall(Vectors(d), lambda v: -q * norm(v) ** 2 <= dot(v, Z(v)))


@Lemma(
    "matrices/norm-from-eigenvalues",
    title="A symmetric map with eigenvalues in [-q, q] has norm at most q",
    explicit=True,
    given={"symmetric": symmetric(Z), "largest eigenvalue": above, "smallest eigenvalue": below},
    claims={"length": scales_by_at_most(q, Z)},
    instances=[{Z: lambda v: q * v}],
).proved_by
def norm_from_eigenvalues(p: Script) -> None:
    p.have(scales_by_at_most(q, Z), using=lambda v: [at(above, q * v + Z(v)), at(below, q * v - Z(v))])
