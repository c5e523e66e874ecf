"""Sums of independent normal variables, the chi-square law of their squares, and maxima of sub-gamma variables."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.probability import BOUCHERON, DURRETT, WAINWRIGHT, textbook
from attnproof.theorems.probability.independence import apart, i, j

n, d, K = sizes("n d K")
u, t = vectors("u", d), nonnegative("t")
s, b, v, c = positive("s b v c")
V = random_variables("V", shape=K)
variance = norm(u) ** 2 + s**2


def noisy(o: Term) -> Term:
    return dot(u, gaussian(independent(o, i), d)) + s * gaussian(independent(o, j))


def sub_gamma(X: Callable[[Term], Term], v: Term, c: Term) -> Term:
    """On both tails, with the variance factor v and the scale c."""

    def generating(a: Term) -> Term:
        return expectation(lambda o: exp(a * X(o))) <= exp(v * a**2 / (2 * (1 - c * abs(a))))

    return forall(Reals, lambda a: implies(c * abs(a) < 1, generating(a)))


sum_variance = textbook(
    "probability/gaussian-sum",
    "The variances of independent normal variables add up",
    DURRETT,
    equal(expectation(lambda o: noisy(o) ** 2), variance),
    {"distinct": apart(i, j)},
)
sum_tail = textbook(
    "probability/gaussian-sum-tail",
    "The tails of a sum of independent normal variables",
    WAINWRIGHT,
    probability(lambda o: abs(noisy(o)) > b * t) <= 2 * exp(-(t**2) / 2),
    {"distinct": apart(i, j), "variance": variance <= b**2},
)
chi_square = textbook(
    "probability/chi-square-sub-gamma",
    "The chi-square law is sub-gamma",
    f"{BOUCHERON}, section 2.4",
    sub_gamma(lambda o: mean(n, lambda l: noisy(independent(o, l)) ** 2) / variance - 1, 2 / n, 2 / n),
    {"distinct": apart(i, j)},
)


def worst(o: Term) -> Term:
    return largest(K, lambda k: abs(V(o)[k]))


maximal = textbook(
    "probability/sub-gamma-maximum",
    "The largest of K sub-gamma variables",
    f"{BOUCHERON}, sections 2.4 and 2.5, with the union bound",
    (expectation(worst) <= sqrt(2 * v * log(2 * K)) + c * log(2 * K))
    & (probability(lambda o: worst(o) > sqrt(2 * v * t) + c * t) <= 2 * K * exp(-t)),
    {"sub-gamma": forall(K, lambda k: sub_gamma(lambda o: V(o)[k], v, c))},
)
