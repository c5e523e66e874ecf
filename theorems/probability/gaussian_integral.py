"""The Gaussian integral, written as an expectation over a standard normal vector."""

from attnproof import *
from attnproof.theorems.probability import DURRETT, textbook
from attnproof.theorems.probability.events import Variable, in_the_mean
from attnproof.theorems.probability.measure import G, X, Y

d = sizes("d")
U, (m, v), (s, tau) = matrices("U", d, d), vectors("m v", d), positive("s tau")


def positive_diagonal(U: Term) -> Term:
    return forall(d, lambda i: U[i][i] > 0)


def triangular(U: Term) -> Term:
    return forall(d, lambda i: forall(d, lambda j: implies(j < i, equal(U[i][j], 0))))


def log_determinant(U: Term) -> Term:
    """Of a triangular matrix with a positive diagonal."""
    return total(d, lambda i: log(U[i][i]))


def bell(o: Term, U: Term, m: Term, s: Term, tau: Term) -> Term:
    """The logarithm of a Gaussian function of w = tau g with the centre m, over the unnormalised density of g."""
    return norm(gaussian(o, d)) ** 2 / 2 - norm(U @ (tau * gaussian(o, d) - m)) ** 2 / (2 * s**2)


mass = expectation(lambda o: exp(bell(o, U, m, s, tau)))
gaussian_integral = textbook(
    "probability/gaussian-integral",
    "The normalising constant and the mean of a normal density",
    'Bishop, "Pattern Recognition and Machine Learning", section 2.3',
    equal(mass, exp(d * log(s / tau) - log_determinant(U)))
    & equal(expectation(lambda o: dot(v, tau * gaussian(o, d)) * exp(bell(o, U, m, s, tau))), dot(v, m) * mass),
    {"diagonal": positive_diagonal(U), "triangular": triangular(U)},
).variant(points=[{"d": 1, "U": [[1]], "m": [0], "v": [1], "s": 1, "tau": 1}])

c = real("c")


shifted = forall(Outcomes, lambda o: equal(X(o), c + Y(o)))


@Lemma(
    "probability/proportional",
    title="Densities that differ by a constant factor",
    source=DURRETT,
    given={"exponents": shifted},
    claims={
        "bound": equal(expectation(lambda o: exp(X(o))), exp(c) * expectation(lambda o: exp(Y(o))))
        & equal(expectation(lambda o: G(o) * exp(X(o))), exp(c) * expectation(lambda o: G(o) * exp(Y(o))))
    },
).proved_by
def proportional(p: Script) -> None:

    def weighted_by(weight: Variable) -> None:
        def first(o: Term) -> Term:
            return weight(o) * exp(X(o))

        def second(o: Term) -> Term:
            return exp(c) * weight(o) * exp(Y(o))

        in_the_mean(p, first, second)
        in_the_mean(p, second, first)

    weighted_by(lambda o: 1)
    weighted_by(G)
