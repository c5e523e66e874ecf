"""Moments and tails of standard normal vectors and matrices."""

from collections.abc import Callable
from operator import gt, lt

from attnproof import *
from attnproof.theorems.probability import DURRETT, WAINWRIGHT, textbook
from attnproof.theorems.probability.events import covered, union_bound
from attnproof.theorems.probability.measure import same_law

n, d = sizes("n d")
u, v = vectors("u v", d)
s, t, r = positive("s"), nonnegative("t"), nonnegative("r")


def energy(o: Term, rows: Term, direction: Term) -> Term:
    """The squared length of X v, for the matrix X with the rows gaussian(independent(o, j), d)."""
    return total(rows, lambda j: dot(direction, gaussian(independent(o, j), direction.shape[0])) ** 2)


moments = textbook(
    "probability/gaussian-moments",
    "The moments of a standard normal number",
    DURRETT,
    equal(expectation(lambda o: gaussian(o)), 0)
    & equal(expectation(lambda o: gaussian(o) ** 2), 1)
    & equal(expectation(lambda o: gaussian(o) ** 3), 0)
    & equal(expectation(lambda o: gaussian(o) ** 4), 3),
)
linear_moments = textbook(
    "probability/gaussian-linear",
    "The moments of linear forms in a standard normal vector",
    DURRETT,
    equal(expectation(lambda o: dot(v, gaussian(o, d))), 0)
    & equal(expectation(lambda o: dot(u, gaussian(o, d)) * dot(v, gaussian(o, d))), dot(u, v))
    & equal(expectation(lambda o: dot(v, gaussian(o, d)) ** 4), 3 * norm(v) ** 4),
)
length_moments = textbook(
    "probability/chi-square-moments",
    "The moments of the chi-square law",
    DURRETT,
    equal(expectation(lambda o: norm(gaussian(o, d)) ** 2), d)
    & equal(expectation(lambda o: norm(gaussian(o, d)) ** 4), d * (d + 2)),
)
tail = textbook(
    "probability/gaussian-tail",
    "The tails of a normal variable",
    WAINWRIGHT,
    probability(lambda o: abs(dot(v, gaussian(o, d))) >= t) <= 2 * exp(-(t**2) / (2 * s**2)),
    {"variance": norm(v) <= s},
)
length_tail = textbook(
    "probability/gaussian-norm",
    "Concentration of the length of a standard normal vector",
    WAINWRIGHT,
    probability(lambda o: norm(gaussian(o, d)) >= sqrt(d) + t) <= exp(-(t**2) / 2),
)
chi_square_upper = textbook(
    "probability/chi-square-upper",
    "The upper tail of the chi-square law",
    'Laurent and Massart, "Adaptive estimation of a quadratic functional by model selection"',
    probability(lambda o: norm(gaussian(o, d)) ** 2 >= d + 2 * sqrt(d * t) + 2 * t) <= exp(-t),
)
chi_square_lower = textbook(
    "probability/chi-square-lower",
    "The lower tail of the chi-square law",
    chi_square_upper.source,
    probability(lambda o: norm(gaussian(o, d)) ** 2 <= d - 2 * sqrt(d * t)) <= exp(-t),
)


def stretches(o: Term, compare: Callable[[Term, Term], Term], level: Term) -> Term:
    """The length of X v compares in this way with level * |v|, for every v but 0."""
    return forall(Vectors(d), lambda v: implies(norm(v) > 0, compare(sqrt(energy(o, n, v)), level * norm(v))))


top, bottom = sqrt(n) + sqrt(d) + t, sqrt(n) - sqrt(d) - t
singular_values = textbook(
    "probability/singular-values",
    "The singular values of a Gaussian matrix",
    f"{WAINWRIGHT}, Theorem 6.1",
    (probability(lambda o: ~stretches(o, lt, top)) <= exp(-(t**2) / 2))
    & (probability(lambda o: ~stretches(o, gt, bottom)) <= exp(-(t**2) / 2)),
)


def at_most(o: Term) -> Term:
    return forall(Vectors(d), lambda v: energy(o, n, v) <= r * norm(v) ** 2)


def at_least(o: Term) -> Term:
    return forall(Vectors(d), lambda v: r * norm(v) ** 2 <= energy(o, n, v))


@Lemma(
    "probability/largest-singular-value",
    title="The largest eigenvalue of a Wishart matrix",
    source=singular_values.source,
    given={"level": r >= top**2},
    claims={"bound": probability(lambda o: ~at_most(o)) <= exp(-(t**2) / 2)},
).proved_by
def largest_singular_value(p: Script) -> None:
    still = p.have(forall((Outcomes, Vectors(d)), lambda o, v: implies(norm(v) <= 0, energy(o, n, v) <= 0)))
    p.have(forall(Outcomes, lambda o: implies(stretches(o, lt, top), at_most(o))), using=lambda o, v: [at(still, o, v)])
    covered(p, lambda o: ~at_most(o), lambda o: ~stretches(o, lt, top))
    p.use(singular_values)


@Lemma(
    "probability/smallest-singular-value",
    title="The smallest eigenvalue of a Wishart matrix",
    source=singular_values.source,
    given={"level": sqrt(r) <= bottom},
    claims={"bound": probability(lambda o: ~at_least(o)) <= exp(-(t**2) / 2)},
).proved_by
def smallest_singular_value(p: Script) -> None:
    p.have(forall(Outcomes, lambda o: implies(stretches(o, gt, bottom), at_least(o))))
    covered(p, lambda o: ~at_least(o), lambda o: ~stretches(o, gt, bottom))
    p.use(singular_values)


def projection(o: Term, j: Term) -> Term:
    return abs(dot(v, gaussian(independent(o, j), d)))


@Lemma(
    "probability/gaussian-maximum",
    title="The largest of n normal variables",
    source=WAINWRIGHT,
    given={"variance": norm(v) <= s},
    claims={
        "bound": probability(lambda o: largest(n, lambda j: projection(o, j)) >= t) <= 2 * n * exp(-(t**2) / (2 * s**2))
    },
).proved_by
def maximum(p: Script) -> None:
    each = 2 * exp(-(t**2) / (2 * s**2))

    def not_below(o: Term) -> Term:
        return ~(abs(dot(v, gaussian(o, d))) < t)

    def reaches(o: Term) -> Term:
        return largest(n, lambda j: projection(o, j)) >= t

    def all_below(o: Term) -> Term:
        return forall(n, lambda j: projection(o, j) < t)

    p.have(forall(Outcomes, lambda o: implies(all_below(o), ~reaches(o))))
    covered(p, reaches, lambda o: ~all_below(o))
    covered(p, not_below, lambda o: abs(dot(v, gaussian(o, d))) >= t)
    p.use(tail)
    p.use(lambda j: same_law.at(X=lambda o: indicator(not_below(o)), n=j), over=n)
    union_bound(p, n, lambda o, j: projection(o, j) < t, each)
