"""How far the mean of an independent sample strays from the expectation."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.probability import BOUCHERON, textbook
from attnproof.theorems.probability.measure import V, X, n

a, b = real("a b")
t, K, v = nonnegative("t"), positive("K"), positive("v")


def deviation(value: Callable[[Term], Operand], size: Operand, o: Term) -> Term:
    """The mean of a sample of this size, less the expectation."""
    return mean(size, lambda j: value(independent(o, j))) - expectation(lambda q: value(q))


hoeffding = textbook(
    "probability/hoeffding",
    "Hoeffding's inequality",
    BOUCHERON,
    probability(lambda o: abs(deviation(X, n, o)) >= t) <= 2 * exp(-2 * n * t**2 / (b - a) ** 2),
    {"interval": a < b, "range": forall(Outcomes, lambda o: (a <= X(o)) & (X(o) <= b))},
)
bernstein = textbook(
    "probability/bernstein",
    "Bernstein's inequality for bounded variables",
    BOUCHERON,
    probability(lambda o: abs(deviation(X, n, o)) >= t) <= 2 * exp(-n * t**2 / (2 * (v + K * t / 3))),
    {"range": forall(Outcomes, lambda o: abs(X(o)) <= K), "second moment": expectation(lambda o: X(o) ** 2) <= v},
)


def spread(o: Term) -> Term:
    """Term j has a law of its own: that of V(o)[j]."""
    return mean(n, lambda j: V(independent(o, j))[j] - expectation(lambda q: V(q)[j]))


reach = K * (2 * sqrt(t / n) + t / n)
unlike_terms = textbook(
    "probability/bernstein-independent",
    "Bernstein's inequality for sub-exponential variables",
    f"{BOUCHERON}, under the moment condition E|X|^q <= q! K^q",
    probability(lambda o: abs(spread(o)) >= reach) <= 2 * exp(-t),
    {"sub-exponential": forall(n, lambda j: expectation(lambda o: exp(abs(V(o)[j]) / K)) <= 2)},
)
subexponential = Lemma(
    "probability/bernstein-subexponential",
    title="Bernstein's inequality for a sub-exponential sample",
    source=BOUCHERON,
    given={"sub-exponential": expectation(lambda o: exp(abs(X(o)) / K)) <= 2},
    claims={"bound": probability(lambda o: abs(deviation(X, n, o)) >= reach) <= 2 * exp(-t)},
    proof=lambda p: p.use(unlike_terms.at(V=lambda o: X(o) * ones(n))),
)
