"""The tails of Gaussian vectors and matrices."""

from collections.abc import Callable
from operator import gt, lt

from attnproof import *
from attnproof.theorems.probability.events import covered, in_the_mean
from attnproof.theorems.probability.gaussians import length_tail, maximum, singular_values, stretches
from attnproof.theorems.probability.measure import monotone

n, N, d = sizes("n N d")
delta = nonnegative("delta")


def long(o: Term) -> Term:
    return norm(gaussian(o, d) / sqrt(d)) ** 2 >= (1 + delta) ** 2


@Lemma(
    "samples/gaussian-length",
    title="The length of a Gaussian vector",
    explicit=True,
    claims={"bound": probability(long) <= exp(-d * delta**2 / 2)},
).proved_by
def gaussian_length(p: Script) -> None:

    covered(p, long, lambda o: norm(gaussian(o, d)) >= sqrt(d) + sqrt(d) * delta)
    p.use(length_tail.at(t=sqrt(d) * delta))


def scaled(o: Term, compare: Callable[[Term, Term], Term], level: Term) -> Term:
    """Every singular value of X / sqrt(n) compares in this way with the level."""
    return stretches(o, compare, sqrt(n) * level)


above, below = 1 + sqrt(d) / sqrt(n) + delta, 1 - sqrt(d) / sqrt(n) - delta
gaussian_singular_values = Lemma(
    "samples/gaussian-singular-values",
    title="The singular values of a Gaussian matrix",
    explicit=True,
    claims={
        "largest": probability(lambda o: ~scaled(o, lt, above)) <= exp(-n * delta**2 / 2),
        "smallest": probability(lambda o: ~scaled(o, gt, below)) <= exp(-n * delta**2 / 2),
    },
    proof=lambda p: p.use(singular_values.at(t=sqrt(n) * delta)),
)

sigma, chance = positive("sigma"), positive("delta")
level = sqrt(8 * N * sigma**2 * log(2 * d / chance))


def correlated(o: Term, q: Term) -> Term:
    """The noise comes from o, and the columns of X from q."""
    return largest(d, lambda k: abs(dot(sigma * gaussian(o, N), gaussian(independent(q, k), N)))) >= level


@Lemma(
    "samples/gaussian-correlation",
    title="The correlation of a Gaussian design with Gaussian noise",
    explicit=True,
    implicit={"real root": chance <= 2 * d},
    claims={"bound": probability(correlated) <= chance + exp(-N / 2)},
).proved_by
def gaussian_correlation(p: Script) -> None:

    def loud(o: Term) -> Term:
        return norm(gaussian(o, N)) >= sqrt(N) + sqrt(N)

    s = 2 * sigma * sqrt(N)
    p.have(2 * d * exp(-(level**2) / (2 * s**2)) <= chance)
    p.use(
        lambda o: maximum.at(n=d, d=N, v=sigma * gaussian(o, N), s=s, t=level), over=Outcomes, when=lambda o: ~loud(o)
    )
    p.use(lambda o: monotone.at(X=lambda q: indicator(correlated(o, q)), Y=lambda q: 1), over=Outcomes)
    in_the_mean(p, lambda o: probability(lambda q: correlated(o, q)), lambda o: chance + indicator(loud(o)))
    p.use(length_tail.at(d=N, t=sqrt(N)))
