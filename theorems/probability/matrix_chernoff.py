"""The extreme eigenvalues of the second moments of a sample of bounded vectors."""

from attnproof import *
from attnproof.theorems.probability import textbook

TROPP = 'Tropp, "User-Friendly Tail Bounds for Sums of Random Matrices" (2012)'
n, d = sizes("n d")
a, b, c, R = positive("a b c R")
u = random_variables("u", shape=d)


def second_moment(v: Term) -> Term:
    return c * expectation(lambda o: dot(v, u(o)) ** 2)


def within_a_factor_of_two(o: Term) -> Term:
    sampled = c * mean(n, lambda j: outer(u(independent(o, j)), u(independent(o, j))))
    return eigenvalues_at_least(a / 2, sampled) & eigenvalues_at_most(2 * b, sampled)


matrix_chernoff = textbook(
    "probability/matrix-chernoff",
    "The matrix Chernoff inequality",
    f"{TROPP}, Theorem 1.1 for the matrices c u u^T, with both tails rounded up",
    probability(lambda o: ~within_a_factor_of_two(o)) <= 2 * d * exp(-n * a / (8 * c * R)),
    {
        "length": forall(Outcomes, lambda o: norm(u(o)) ** 2 <= R),
        "smallest eigenvalue": forall(Vectors(d), lambda v: a * norm(v) ** 2 <= second_moment(v)),
        "largest eigenvalue": forall(Vectors(d), lambda v: second_moment(v) <= b * norm(v) ** 2),
    },
)
