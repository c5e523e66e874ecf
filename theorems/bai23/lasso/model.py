"""The sparse linear model of Theorem C.3, and its good events.

An outcome is a sample. The query is the first example of an independent one.
"""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.lasso.descent import B
from attnproof.theorems.bai23.lasso.recovery import w_star
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.bai23.tools.concentration import correlation
from attnproof.theorems.probability.events import Variable, covered, in_the_mean
from attnproof.theorems.probability.gaussian_entries import by_rows, coordinate_tail, transposed
from attnproof.theorems.probability.gaussians import length_tail, linear_moments, moments, tail
from attnproof.theorems.probability.independence import product, two_copies
from attnproof.theorems.probability.measure import same_law

DESIGN, NOISE = 1, 2  # the independent parts of an outcome
sigma, tau, t, ell, delta = positive("sigma tau t ell delta")
i, v = sizes("i"), vectors("v", d)
model = {"bounded model": norm(w_star) <= B, "noise level": tau <= sigma}


def x(o: Term, j: Operand) -> Term:
    return gaussian(independent(independent(o, DESIGN), j), d)


def e(o: Term, j: Operand) -> Term:
    return gaussian(independent(o, NOISE), N)[j]


def y(o: Term, j: Operand, w: Term = w_star, tau: Term = tau) -> Term:
    return dot(w, x(o, j)) + tau * e(o, j)


def typical(o: Term, j: Operand) -> Term:
    return (norm(x(o, j)) <= sqrt(d) + t) & (abs(y(o, j)) <= (B + sigma) * t)


def in_a_row(p: Script, value: Variable, j: Operand) -> None:
    """A function of x_j has the expectation that it has at a standard normal vector."""
    p.use(same_law.at(X=lambda o: value(gaussian(independent(o, j), d)), n=DESIGN))
    p.use(same_law.at(X=lambda o: value(gaussian(o, d)), n=j))


@Lemma(
    "bai23/thm-C.3/example",
    title="An example of the sparse linear model is rarely large",
    source=f"{PAPER}; the events E_b in section L.5",
    given=model | {"example": i <= N},
    claims={"bound": probability(lambda o: ~typical(o, i)) <= 5 * exp(-(t**2) / 2)},
    notes="The noise has the level tau, which is at most the level sigma that the network is made for.",
).proved_by
def one_example(p: Script) -> None:
    """A union of three Gaussian tails."""

    def long(g: Term) -> Term:
        return norm(g) >= sqrt(d) + t

    def aligned(g: Term) -> Term:
        return abs(dot(w_star, g)) >= B * t

    def loud(o: Term) -> Term:
        return abs(gaussian(o, N)[i]) >= t

    covered(
        p, lambda o: ~typical(o, i), lambda o: long(x(o, i)), lambda o: aligned(x(o, i)), lambda o: abs(e(o, i)) >= t
    )
    in_a_row(p, lambda g: indicator(long(g)) + indicator(aligned(g)), i)
    p.use(same_law.at(X=lambda o: indicator(loud(o)), n=NOISE))
    p.use(length_tail.at(t=t))
    p.use(tail.at(v=w_star, s=B, t=B * t))
    p.have(probability(loud) <= 2 * exp(-(t**2) / 2), using=[at(p.use(coordinate_tail.at(d=N, t=t)), i)])


@Lemma(
    "bai23/thm-C.3/moments",
    title="The moments of a label",
    source=f"{PAPER}; Parts I and II of the proof of Theorem C.3",
    claims={
        "bound": equal(expectation(lambda q: y(q, 1, v) ** 2), norm(v) ** 2 + tau**2)
        & equal(expectation(lambda q: dot(v, x(q, 1)) ** 4), 3 * norm(v) ** 4)
        & equal(expectation(lambda q: e(q, 1) ** 4), 3)
    },
).proved_by
def label_moments(p: Script) -> None:

    p.use(linear_moments.at(u=v, v=v))
    p.use(moments)
    p.use(product.at(X=lambda o: dot(v, gaussian(independent(o, 1), d)), Y=lambda o: gaussian(o), i=DESIGN, j=NOISE))
    in_a_row(p, lambda g: dot(v, g) ** 2, 1)
    in_a_row(p, lambda g: dot(v, g) ** 4, 1)
    p.use(same_law.at(X=lambda o: gaussian(o) ** 2, n=NOISE))
    p.use(same_law.at(X=lambda o: gaussian(o) ** 4, n=NOISE))


lam = positive("lam")


def quiet(o: Term, lam: Term = lam) -> Term:
    return forall(d, lambda k: abs(mean(N, lambda j: tau * e(o, j) * x(o, j)[k])) <= lam / 2)


@Lemma(
    "bai23/thm-C.3/noise",
    title="The penalty covers the noise",
    source=f"{PAPER}; the event E_r in section L.5",
    given={
        "noise level": tau <= sigma,
        "confidence": delta <= 1,
        "penalty": N * lam**2 >= 32 * sigma**2 * log(2 * d / delta),
    },
    claims={"bound": probability(lambda o: ~quiet(o)) <= delta + exp(-N / 2)},
    notes="The printed event has its inequality reversed, an evident typo.",
).proved_by
def small_noise(p: Script) -> None:
    """The correlation with the noise is bounded column by column."""
    level = sqrt(8 * N * tau**2 * log(2 * d / delta))

    def correlations(o: Term, X: Term, k: Term) -> Term:
        return abs(dot(tau * gaussian(o, N), X.T[k]))

    def large(o: Term, X: Term) -> Term:
        return largest(d, lambda k: correlations(o, X, k)) >= level

    def in_rows(o: Term) -> Term:
        return probability(lambda q: large(o, by_rows(q, N, d)))

    def in_columns(o: Term) -> Term:
        return probability(lambda q: large(o, by_rows(q, d, N).T))

    def drawn(o: Term) -> tuple[Term, Term]:
        return independent(o, NOISE), by_rows(independent(o, DESIGN), N, d)

    p.use(correlation.at(sigma=tau))
    same = p.use(lambda o: transposed.at(n=N, f=lambda X: indicator(large(o, X))), over=Outcomes)
    p.have(forall(Outcomes, lambda o: in_rows(o) <= in_columns(o)), using=lambda o: [at(same, o)])
    in_the_mean(p, in_rows, in_columns)
    p.use(two_copies.at(Z=lambda o, q: indicator(large(o, by_rows(q, N, d))), i=NOISE, j=DESIGN))
    p.have(
        forall(Outcomes, lambda o: implies(~large(*drawn(o)), quiet(o))),
        using=lambda o, k: [correlations(*drawn(o), k) <= largest(d, lambda k: correlations(*drawn(o), k))],
    )
    covered(p, lambda o: ~quiet(o), lambda o: large(*drawn(o)))
