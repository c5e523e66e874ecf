"""A sample mean is close to its expectation, uniformly in a parameter."""

from collections.abc import Callable
from functools import partial
from typing import Any

from attnproof import *
from attnproof.theorems.probability import VERSHYNIN
from attnproof.theorems.probability.chaining import ONE_POINT, Unary, increments, rho, separable
from attnproof.theorems.probability.concentration import deviation
from attnproof.theorems.probability.measure import X, monotone
from attnproof.theorems.samples import processes
from attnproof.theorems.samples.processes import UNIT, bounded, entropy, exp_is_convex, index_set, radius, truncated

B_0, B_1, delta, C_0, K = positive("B_0 B_1 delta C_0 K")
N = sizes("N")
f = random_variables("f", arguments=2)
NOTES = [
    "Real numbers name the points of Theta. Condition (a) is needed only of Theta itself, as a ball of radius D. "
    "The universal constant is 147 C_0, where C_0 is that of the premise on one mean.",
    processes.SEPARABLE,
]


def centred(o: Term, a: Operand) -> Term:
    return deviation(lambda q: f(q, a), N, o)


def case(id: str, id_of_mean: str, name: str, order: int, premise: Callable[..., Any]) -> list[Result]:
    """A variable is at the scale K if E exp((|X| / K)^order) <= 2."""
    k = 2 - order
    psi_N = processes.gauge_of_a_mean(k)

    def tails(x: Term) -> Term:
        return exp(x**order)

    def at_scale(value: Unary, K: Term) -> Term:
        return expectation(lambda o: tails(abs(value(o)) / K)) <= 2

    averaged = expectation(lambda o: psi_N(abs(deviation(X, N, o)) / (C_0 * K))) <= 1
    of_a_mean = Lemma(
        id_of_mean,
        title=f"The Orlicz norm of the mean of a {name} sample",
        explicit=True,
        given={name: at_scale(X, K)},
        claims={"bound": averaged},
        premises=[
            premise(f"The Orlicz norm of a centred {name} mean, with a universal constant C_0", averaged, fixed=[C_0])
        ],
    )
    each = forall(Reals, lambda a: at_scale(lambda o: f(o, a), B_0))
    pairs = increments(f, tails, lambda a, b: B_1 * rho(a, b), level=2)

    def apart(x: Term, y: Term, K: Term) -> Term:
        return tails(abs(x - y) / K)

    def halves(x: Term, y: Term) -> Term:
        return (tails(abs(x) / B_0) + tails(abs(y) / B_0)) / 2

    def by_convexity(x: Term, y: Term, K: Term) -> list[Any]:
        u, v, w = abs(x) / B_0, abs(y) / B_0, abs(x - y) / K
        return [2 * w <= u + v, 2 * w**order <= u**order + v**order, at(exp_is_convex, u**order, v**order, w**order)]

    def an_increment_has_two_bounds(p: Script) -> Term:
        """An increment is at most the distance times B_1, and at most 2 B_0."""

        def wide(a: Term, b: Term, K: Term) -> Term:
            return K > 2 * B_0

        def below(a: Term, b: Term, K: Term) -> Term:
            return forall(Outcomes, lambda o: apart(f(o, a), f(o, b), K) <= halves(f(o, a), f(o, b)))

        p.have(exp_is_convex)
        split = p.have(
            forall(Reals, lambda x, y, K: implies(wide(x, y, K), apart(x, y, K) <= halves(x, y))), using=by_convexity
        )
        p.have(
            forall(Reals, lambda a, b, K: implies(wide(a, b, K), below(a, b, K))),
            using=lambda a, b, K, o: [at(split, f(o, a), f(o, b), K)],
        )
        means = p.use(
            lambda a, b, K: monotone.at(X=lambda o: apart(f(o, a), f(o, b), K), Y=lambda o: halves(f(o, a), f(o, b))),
            over=Reals,
            when=wide,
        )
        return p.have(
            increments(f, tails, truncated, level=2),
            using=lambda a, b, K: [at(means, a, b, K), at(each, a), at(each, b), at(pairs, a, b, K)],
        )

    def average_and_chain(p: Script) -> None:
        def widened(r: Term) -> Term:
            return Min(C_0 * B_1 * r, 2 * C_0 * B_0)

        processes.the_entropy_is_positive(p)
        either = an_increment_has_two_bounds(p)
        means = p.use(
            lambda a, b, K: of_a_mean.at(..., X=lambda o: f(o, a) - f(o, b), K=K / C_0),
            over=Reals,
            when=lambda a, b, K: (K / C_0 > 0) & at_scale(lambda o: f(o, a) - f(o, b), K / C_0),
        )
        p.have(
            increments(centred, psi_N, lambda a, b: widened(rho(a, b))),
            using=lambda a, b, K: [at(either, a, b, K / C_0), at(means, a, b, K)],
        )
        p.have(at_scale(lambda o: f(o, 0), B_0), using=[at(each, 0)])
        p.use(of_a_mean.at(..., X=lambda o: f(o, 0), K=B_0))
        p.use(processes.supremum_of_a_process.at(..., X=centred, k=k, B_0=C_0 * B_0, B_1=C_0 * B_1))

    rate = radius(entropy, k) if k else sqrt(entropy / N)
    uniform = Proposition(
        id,
        title=f"Uniform concentration by chaining, for {name} variables",
        explicit=True,
        given=index_set | {"(b)": each, "(c)": pairs, "separable": separable(centred)},
        claims={"bound": probability(lambda o: bounded(o, centred, 147 * C_0 * B_0 * rate)) >= 1 - delta},
        proof=average_and_chain,
        instances=ONE_POINT,
        points=[UNIT | {"C_0": 1}],
        notes=NOTES,
    )
    return [uniform, of_a_mean]


sub_gaussian_means_are_uniform, sub_gaussian_mean = case(
    "samples/sub-gaussian-means-are-uniform",
    "samples/sub-gaussian-mean",
    "sub-Gaussian",
    order=2,
    premise=partial(cited, source=f"{VERSHYNIN}; centring, and sums of independent sub-Gaussian variables"),
)
sub_exponential_means_are_uniform, sub_exponential_mean = case(
    "samples/sub-exponential-means-are-uniform",
    "samples/sub-exponential-mean",
    "sub-exponential",
    order=1,
    premise=partial(assumed, source="From Bernstein's inequality, by integrating the tail"),
)
