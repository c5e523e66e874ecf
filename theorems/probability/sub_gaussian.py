"""Sub-Gaussian and sub-exponential variables: how they combine, their tails, and means of vectors."""

from collections.abc import Callable
from typing import Any

from attnproof import *
from attnproof.theorems.probability import BOUCHERON, VERSHYNIN, textbook
from attnproof.theorems.probability.concentration import deviation, subexponential
from attnproof.theorems.probability.covariance import for_directions, sub_gaussian
from attnproof.theorems.probability.events import Variable, in_the_mean
from attnproof.theorems.probability.measure import X, Y, monotone

n, d = sizes("n d")
K, K_2, s = positive("K K_2 s")
t, delta = nonnegative("t delta")
a, b = real("a b")
u, mu, v = random_variables("u", shape=d), vectors("mu", d), vectors("v", d)


def SG(value: Variable, scale: Operand) -> Term:
    return expectation(lambda o: exp(value(o) ** 2 / scale**2)) <= 2


def SE(value: Variable, scale: Operand) -> Term:
    return expectation(lambda o: exp(abs(term(value(o))) / scale)) <= 2


def pointwise(p: Script, smaller: Variable, larger: Variable, using: Callable[[Term], list[Any]]) -> Term:
    """E[smaller] <= E[larger], with hints for each outcome."""
    p.have(forall(Outcomes, lambda o: term(smaller(o)) <= larger(o)), using)
    return in_the_mean(p, smaller, larger)


def bernstein_width(t: Term, n: Term) -> Term:
    return 2 * sqrt(t / n) + t / n


upper_hoeffding = textbook(
    "probability/hoeffding-upper",
    "Hoeffding's inequality for the upper tail",
    BOUCHERON,
    probability(lambda o: deviation(X, n, o) >= t) <= exp(-2 * n * t**2 / (b - a) ** 2),
    {"interval": a < b, "range": forall(Outcomes, lambda o: (a <= X(o)) & (X(o) <= b))},
)
both = {"first": SG(X, K), "second": SG(Y, K_2)}
product = textbook(
    "probability/sub-gaussian-product",
    "A product of sub-Gaussian variables is sub-exponential",
    f"{VERSHYNIN}, Lemma 2.7.7",
    SE(lambda o: X(o) * Y(o), K * K_2),
    both,
)
difference = textbook(
    "probability/sub-gaussian-difference",
    "The triangle inequality for the sub-Gaussian norm",
    f"{VERSHYNIN}, Exercise 2.5.7",
    SG(lambda o: X(o) - Y(o), K + K_2),
    both,
)
length = textbook(
    "probability/sub-gaussian-length",
    "The length of a sub-Gaussian vector",
    f"{VERSHYNIN}, Section 2.7: the triangle inequality for the sub-exponential norm, over the squared coordinates",
    expectation(lambda o: exp(norm(u(o)) ** 2 / (d * K**2))) <= 2,
    {"sub-Gaussian": sub_gaussian(u, K)},
)
normal = textbook(
    "probability/sub-gaussian-normal",
    "A standard normal vector is sub-Gaussian",
    f"{VERSHYNIN}, Example 2.5.8; the expectation is sqrt(2)",
    sub_gaussian(lambda o: gaussian(o, d), term(2)),
)
linear_net = textbook(
    "probability/linear-net",
    "A vector's length on a 1/2-net of the sphere",
    f"{VERSHYNIN}, Corollary 4.2.13 and Exercise 4.4.2, with the union bound",
    probability(lambda o: norm(u(o)) >= 2 * s) <= exp(d * log(5)) * delta,
    {"each direction": for_directions(lambda v: probability(lambda o: abs(dot(v, u(o))) >= s) <= delta)},
)


unit_range = forall(Outcomes, lambda o: (X(o) >= 0) & (X(o) <= 1))


@Lemma(
    "probability/sub-gaussian-bounded",
    title="A bounded variable is sub-Gaussian",
    source=f"{VERSHYNIN}, Example 2.5.8",
    given={"range": unit_range},
    claims={"bound": SG(X, 2)},
).proved_by
def bounded(p: Script) -> None:
    small = p.have(forall(Reals, lambda s: implies((s >= 0) & (s <= 1), exp(s**2 / 4) <= 2)))
    pointwise(p, lambda o: exp(X(o) ** 2 / 4), lambda o: 2, lambda o: [at(unit_range, o), at(small, X(o))])


def narrow(z: Term, scale: Term, room: Term) -> Term:
    """Bernstein's width at t/n = z^2 fits in the room."""
    return implies(
        (z >= 0) & (z**2 <= 1) & (scale > 0) & (room > 0) & ((3 * scale * z) ** 2 <= room**2),
        scale * (2 * z + z**2) <= room,
    )


@Lemma(
    "probability/exponential-moment",
    title="What an exponential moment bounds",
    source=f"{VERSHYNIN}, Proposition 2.7.1",
    given={"moment": expectation(lambda o: exp(X(o))) <= 2},
    claims={"tail": probability(lambda o: X(o) > t) <= 2 * exp(-t), "mean": expectation(X) <= 1},
).proved_by
def light_tail(p: Script) -> None:

    each = p.have(
        forall(Reals, lambda z: indicator(z > t) <= exp(-t) * exp(z)),
        using=lambda z: [implies(z > t, exp(z - t) >= 1), equal(exp(-t) * exp(z), exp(z - t))],
    )
    pointwise(p, lambda o: indicator(X(o) > t), lambda o: exp(-t) * exp(X(o)), lambda o: [at(each, X(o))])
    in_the_mean(p, lambda o: 1 + X(o), lambda o: exp(X(o)))


@Lemma(
    "probability/sub-gaussian-variance",
    title="The second moments of a sub-Gaussian vector",
    source=f"{VERSHYNIN}, Proposition 2.5.2",
    given={"sub-Gaussian": sub_gaussian(u, K)},
    claims={"bound": expectation(lambda o: dot(v, u(o)) ** 2) <= K**2 * norm(v) ** 2},
).proved_by
def second_moment(p: Script) -> None:
    e = v / norm(v)
    p.have(implies(norm(v) > 0, SG(lambda o: dot(e, u(o)), K)), using=[at(sub_gaussian(u, K), e)])
    p.use(light_tail.at(X=lambda o: dot(e, u(o)) ** 2 / K**2), "mean", when=norm(v) > 0)
    p.use(monotone.at(X=lambda o: dot(v, u(o)) ** 2, Y=lambda o: 0), when=norm(v) <= 0)


factors = {
    "vector": sub_gaussian(u, K),
    "weight": SG(Y, K_2),
    "mean": forall(Vectors(d), lambda v: equal(expectation(lambda o: dot(v, u(o)) * Y(o)), dot(v, mu))),
}
level = positive("level")


def miss(o: Term) -> Term:
    return mean(n, lambda j: Y(independent(o, j)) * u(independent(o, j))) - mu


@Lemma(
    "probability/weighted-mean",
    title="The mean of sub-Gaussian vectors with sub-Gaussian weights",
    source=f"{VERSHYNIN}; by Bernstein's inequality on a net",
    given=factors,
    claims={
        "bound": probability(lambda o: norm(miss(o)) >= 2 * K * K_2 * bernstein_width(level, n))
        <= 2 * exp(d * log(5)) * exp(-level)
    },
).proved_by
def weighted_mean(p: Script) -> None:
    """Bernstein's inequality in each direction of a net."""

    def unit(v: Term) -> Term:
        return equal(norm(v), 1)

    def strays(o: Term, v: Term) -> Term:
        return abs(deviation(lambda q: dot(v, u(q)) * Y(q), n, o)) >= width

    width = K * K_2 * bernstein_width(level, n)
    p.use(lambda v: product.at(X=lambda o: dot(v, u(o))), over=Vectors(d), when=unit)
    tails = p.use(
        lambda v: subexponential.at(X=lambda o: dot(v, u(o)) * Y(o), K=K * K_2, t=level), over=Vectors(d), when=unit
    )
    centred = p.use(
        lambda v: monotone.at(
            X=lambda o: indicator(abs(dot(v, miss(o))) >= width), Y=lambda o: indicator(strays(o, v))
        ),
        over=Vectors(d),
    )
    p.have(
        for_directions(lambda v: probability(lambda o: abs(dot(v, miss(o))) >= width) <= 2 * exp(-level)),
        using=lambda v: [at(tails, v), at(centred, v)],
    )
    p.use(linear_net.at(u=miss, s=width, delta=2 * exp(-level)))
