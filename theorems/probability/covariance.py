"""Isotropic random vectors: their length, and how near the sample covariance lies to the identity."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.probability import textbook
from attnproof.theorems.probability.concentration import deviation, subexponential
from attnproof.theorems.probability.events import covered, in_the_mean
from attnproof.theorems.probability.independence import sample_variance

VERSHYNIN = 'Vershynin, "High-Dimensional Probability"'
n, d = sizes("n d")
K, s, delta = positive("K s delta")
u = random_variables("u", shape=d)
RandomVector = Callable[[Term], Term]


def for_directions(body: Callable[[Term], Term]) -> Term:
    return forall(Vectors(d), lambda v: implies(equal(norm(v), 1), body(v)))


def isotropic(u: RandomVector) -> Term:
    return forall(Vectors(d), lambda v: equal(expectation(lambda o: dot(v, u(o)) ** 2), norm(v) ** 2))


def sub_gaussian(u: RandomVector, K: Term) -> Term:
    return for_directions(lambda v: expectation(lambda o: exp(dot(v, u(o)) ** 2 / K**2)) <= 2)


def strays(u: RandomVector, n: Operand, o: Term, v: Term) -> Term:
    return abs(deviation(lambda q: dot(v, u(q)) ** 2, n, o))


def concentrated(u: RandomVector, n: Operand, o: Term, within: Operand) -> Term:
    """The sample's second moments are this near the true ones, in operator norm."""
    return forall(Vectors(d), lambda v: strays(u, n, o, v) <= within * norm(v) ** 2)


length = textbook(
    "probability/isotropic-length",
    "The mean squared length of an isotropic vector",
    f"{VERSHYNIN}, Lemma 3.2.4",
    equal(expectation(lambda o: norm(u(o)) ** 2), d),
    {"isotropic": isotropic(u)},
)
quadratic_net = textbook(
    "probability/quadratic-net",
    "A quadratic form on a 1/4-net of the sphere",
    f"{VERSHYNIN}, Corollary 4.2.13 and Exercise 4.4.3, with the union bound",
    probability(lambda o: ~concentrated(u, n, o, 2 * s)) <= exp(d * log(9)) * delta,
    {"each direction": for_directions(lambda v: probability(lambda o: strays(u, n, o, v) >= s) <= delta)},
)


v, t = vectors("v", d), nonnegative("t")


@Lemma(
    "probability/sample-second-moment",
    title="The sample's second moment in one direction",
    source=f"{VERSHYNIN}, the proof of Theorem 4.6.1",
    given={"sub-Gaussian": sub_gaussian(u, K), "direction": equal(norm(v), 1)},
    claims={"bound": probability(lambda o: strays(u, n, o, v) >= K**2 * (2 * sqrt(t / n) + t / n)) <= 2 * exp(-t)},
    points=[{"d": 1, "n": 1, "K": 1, "t": 1, "v": [1]}],
).proved_by
def one_direction(p: Script) -> None:
    def tail(o: Term) -> Term:
        return exp(dot(v, u(o)) ** 2 / K**2)

    p.have(expectation(tail) <= 2, using=[at(sub_gaussian(u, K), v)])
    in_the_mean(p, lambda o: exp(abs(dot(v, u(o)) ** 2) / K**2), tail)
    p.use(subexponential.at(X=lambda o: dot(v, u(o)) ** 2, K=K**2))


def enough_for_covariance(K: Term, delta: Term) -> Term:
    return 72 * K**4 * (d * log(9) + log(2 / delta))


@Lemma(
    "probability/sample-covariance",
    title="The sample covariance of sub-Gaussian vectors",
    source=f"{VERSHYNIN}, Theorem 4.6.1, with explicit constants",
    given={
        "sub-Gaussian": sub_gaussian(u, K),
        "scale": K >= 1,
        "confidence": delta <= 1,
        "sample size": n >= enough_for_covariance(K, delta),
    },
    claims={"bound": probability(lambda o: ~concentrated(u, n, o, 0.5)) <= delta},
    points=[{"d": 1, "n": 300, "K": 1, "delta": 1}],
).proved_by
def covariance(p: Script) -> None:

    t = d * log(9) + log(2 / delta)
    width = K**2 * (2 * sqrt(t / n) + t / n)
    p.use(lambda v: one_direction.at(v=v, t=t), over=Vectors(d), when=lambda v: equal(norm(v), 1))
    p.use(quadratic_net.at(s=width, delta=2 * exp(-t)))

    def tight(o: Term) -> Term:
        return concentrated(u, n, o, 2 * width)

    def loose(o: Term) -> Term:
        return concentrated(u, n, o, 0.5)

    p.have(forall(Outcomes, lambda o: implies(tight(o), loose(o))))
    covered(p, lambda o: ~loose(o), lambda o: ~tight(o))


centred = forall(d, lambda k: equal(expectation(lambda o: u(o)[k]), 0))


@Lemma(
    "probability/mean-vector",
    title="The mean squared length of a mean of centred vectors",
    source=f"{VERSHYNIN}; from the variance of a sample mean",
    given={"centred": centred},
    claims={
        "bound": equal(
            expectation(lambda o: norm(mean(n, lambda j: u(independent(o, j)))) ** 2),
            expectation(lambda o: norm(u(o)) ** 2) / n,
        )
    },
).proved_by
def mean_vector(p: Script) -> None:
    p.use(lambda k: sample_variance.at(X=lambda o: u(o)[k]), over=d)
    p.have(
        equal(
            total(d, lambda k: expectation(lambda o: mean(n, lambda j: u(independent(o, j))[k]) ** 2)),
            total(d, lambda k: expectation(lambda o: u(o)[k] ** 2) / n),
        )
    )
