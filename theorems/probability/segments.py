"""The fundamental theorem of calculus, with the integral over [0, 1] written as an expectation."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.probability import textbook

f, f_prime, C = function("f"), function("f_prime"), positive("C")
Curve = Callable[[Term], Term]


def uniform(o: Term) -> Term:
    """Uniform on [0, 1], as half the squared length of a normal pair is exponential."""
    return exp(-(norm(gaussian(o, 2)) ** 2) / 2)


def between(start: Term, end: Term, o: Term) -> Term:
    return start + uniform(o) * (end - start)


def has_derivative(f: Curve, f_prime: Curve, curvature: Term) -> Term:
    return forall(Reals, lambda s, t: abs(f(t) - f(s) - f_prime(s) * (t - s)) <= curvature * (t - s) ** 2)


def mean_slope(f_prime: Curve, s: Term, t: Term) -> Term:
    return expectation(lambda o: f_prime(between(s, t, o)))


secant = textbook(
    "probability/secant",
    "The fundamental theorem of calculus",
    'Rudin, "Principles of Mathematical Analysis", Theorem 6.21',
    forall(Reals, lambda s, t: equal(f(t) - f(s), mean_slope(f_prime, s, t) * (t - s))),
    {"derivative": has_derivative(f, f_prime, C)},
).variant(instances=[{f: lambda s: s, f_prime: lambda s: 1}])
