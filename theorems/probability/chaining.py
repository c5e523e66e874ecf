"""Dudley's bound on the increments of a process, in an Orlicz norm. Real numbers name the points of its index set."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.probability import WAINWRIGHT

D, t = positive("D"), nonnegative("t")
psi, H, dense = function("psi H dense")
rho, cell, centre = function("rho cell centre", arguments=2)
X = random_variables("X", arguments=2)
Unary = Callable[[Term], Term]
Binary = Callable[[Term, Term], Term]


def from_zero(body: Binary) -> Term:
    return forall(Reals, lambda x, y: implies((x >= 0) & (y >= 0), body(x, y)))


def increasing(psi: Unary) -> Term:
    return from_zero(lambda x, y: psi(x) <= psi(x + y))


def convex(psi: Unary) -> Term:
    """At midpoints, which for a monotone function is enough."""
    return from_zero(lambda x, y: 2 * psi((x + y) / 2) <= psi(x) + psi(y))


def supermultiplicative(psi: Unary) -> Term:
    return from_zero(lambda x, y: psi(x) * psi(y) <= psi(x + y))


def metric(rho: Binary, diameter: Term) -> dict[str, Term]:
    return {
        "no distance": forall(Reals, lambda a: equal(rho(a, a), 0)),
        "symmetry": forall(Reals, lambda a, b: equal(rho(a, b), rho(b, a))),
        "triangle": forall(Reals, lambda a, b, c: rho(a, c) <= rho(a, b) + rho(b, c)),
        "diameter": forall(Reals, lambda a, b: (rho(a, b) >= 0) & (rho(a, b) <= diameter)),
    }


def is_covered(a: Term, scale: Term, radius: Term, count: Term) -> Term:
    """At this scale, `cell` gives the point a number up to `count`, and the centre with that number is near."""
    k = ceil(cell(scale, a))
    return (k >= 1) & (k <= count) & (rho(a, centre(scale, k)) <= radius)


def separable(X: Binary) -> Term:
    """Suprema are those over a countable set, as they are where the paths are continuous."""

    def isolated(o: Term, a: Term, eps: Term) -> Term:
        return forall(PositiveIntegers, lambda k: abs(X(o, a) - X(o, dense(k))) > eps)

    return forall(Reals, lambda o, a, eps: implies(eps > 0, ~isolated(o, a, eps)))


def increments(X: Binary, gauge: Unary, bound: Binary, level: int = 1) -> Term:
    """The Orlicz norm of X_a - X_b is at most bound(a, b)."""
    return forall(
        Reals,
        lambda a, b, K: implies(
            (K > 0) & (K > bound(a, b)), expectation(lambda o: gauge(abs(X(o, a) - X(o, b)) / K)) <= level
        ),
    )


def varies_little(o: Term, X: Binary, bound: Term) -> Term:
    return forall(Reals, lambda a, b: abs(X(o, a) - X(o, b)) <= bound)


# With delta = D exp(-w), the measure d(delta)/D is the exponential law of w, which is that of |g|^2/2 in the plane.
J = define("J", D * expectation(lambda o: H(norm(gaussian(o, 2)) ** 2 / 2)))
process = {
    "Young function": equal(psi(0), 0) & increasing(psi) & convex(psi),
    **metric(rho, D),
    "entropy": forall(Reals, lambda w, a: implies(w >= 0, (H(w) >= 0) & is_covered(a, w, D * exp(-w), psi(H(w))))),
    "increments": increments(X, psi, rho),
    "separable": separable(X),
    "positive": psi(t / D) > 0,
}
ONE_POINT = [
    {
        psi: lambda x: x,
        H: lambda w: 1,
        dense: lambda k: 0,
        rho: lambda a, b: 0,
        cell: lambda w, a: 1,
        centre: lambda w, k: 0,
    }
]
READING = (
    "H(w) bounds psi^(-1) of the covering number at the radius D exp(-w), so J bounds Dudley's entropy integral, which "
    "is taken to be finite. D bounds the diameter."
)
TITLE = "Dudley's entropy bound in an Orlicz norm"
SOURCE = f'{WAINWRIGHT}, Section 5.6; with this constant, Ledoux and Talagrand, "Probability in Banach Spaces"'
rare = implies(supermultiplicative(psi), probability(lambda o: ~varies_little(o, X, 8 * (J + t))) <= 1 / psi(t / D))
chaining = Lemma(
    "probability/chaining",
    title=TITLE,
    source=SOURCE,
    given=process,
    claims={"bound": rare},
    premises=[cited(TITLE, rare, SOURCE)],
    instances=ONE_POINT,
    notes=READING,
)
