"""Assumption A: a law of examples (x, y) that is well-posed for linear regression, and a sample from it."""

from collections.abc import Callable
from dataclasses import dataclass

from attnproof import *
from attnproof.theorems.bai23.prompts import Bx, By, N, d
from attnproof.theorems.probability.covariance import isotropic, sub_gaussian

K, sigma, B_star, lam_min, lam_max = positive("K sigma B_star lam_min lam_max")
Variable = Callable[[Term], Term]

READING = (
    "The covariate is x = S^T u, for the whitened vector u and a root S of the covariance. Bounds that hold almost "
    "surely are asked of every outcome. w_star and w_LS are given by their normal equations, in place of inverses. "
    "Of Assumption A(5), only its consequence E[z^2 |u|^2] <= sigma^2 E|u|^2 for the residual z is asked."
)


def clip(value: Operand, radius: Operand) -> Term:
    return Max(Min(value, radius), -radius)


@dataclass(frozen=True)
class Task:
    """An outcome q is one example. An outcome o is a sample, whose examples are `independent(o, j)`."""

    S: Term
    u: Variable
    y: Variable
    w_star: Term
    w_LS: Variable

    def x(self, q: Term) -> Term:
        return self.S.T @ self.u(q)

    def residual(self, w: Term, q: Term) -> Term:
        return self.y(q) - dot(w, self.x(q))

    def loss(self, w: Term) -> Term:
        return expectation(lambda q: self.residual(w, q) ** 2 / 2)

    def score(self, q: Term) -> Term:
        return self.residual(self.w_star, q) * self.u(q)

    def variance(self, v: Term) -> Term:
        return norm(self.S @ v) ** 2

    def sample_variance(self, o: Term, v: Term) -> Term:
        return mean(N, lambda j: dot(v, self.x(independent(o, j))) ** 2)

    def E_cov(self, o: Term) -> Term:
        def near(v: Term) -> Term:
            true, sampled = self.variance(v), self.sample_variance(o, v)
            return (true / 2 <= sampled) & (sampled <= 2 * true)

        return forall(Vectors(d), near)

    def E_w(self, o: Term, delta: Term) -> Term:
        return norm(self.w_LS(o)) <= radius(delta)

    def normal_equations(self, o: Term, v: Term) -> Term:
        def each(q: Term) -> Term:
            return self.residual(self.w_LS(o), q) * dot(v, self.x(q))

        return equal(mean(N, lambda j: each(independent(o, j))), 0)

    @property
    def well_posed(self) -> dict[str, Term]:
        def squared(vector: Variable) -> Term:
            return expectation(lambda q: norm(vector(q)) ** 2)

        return {
            "covariates": forall(Outcomes, lambda q: norm(self.x(q)) <= Bx),
            "labels": forall(Outcomes, lambda q: abs(self.y(q)) <= By),
            "whitened": isotropic(self.u),
            "smallest eigenvalue": forall(Vectors(d), lambda v: lam_min * norm(v) ** 2 <= self.variance(v)),
            "largest eigenvalue": forall(Vectors(d), lambda v: self.variance(v) <= lam_max * norm(v) ** 2),
            "sub-Gaussian": sub_gaussian(self.u, K),
            "best predictor": forall(d, lambda k: equal(expectation(lambda q: self.score(q)[k]), 0)),
            "short predictor": norm(self.w_star) <= B_star,
            "noise": squared(self.score) <= sigma**2 * squared(self.u),
            "least squares": forall(Outcomes, lambda o: forall(Vectors(d), lambda v: self.normal_equations(o, v))),
        }


def radius(delta: Term) -> Term:
    return B_star + sqrt(80 * d * sigma**2 / (delta * N * lam_min))


constants = {"order": lam_min <= lam_max, "scale": K >= 1}
task = Task(
    matrices("S", d, d),
    random_variables("u", shape=d),
    random_variables("y"),
    vectors("w_star", d),
    random_variables("w_LS", shape=d),
)
assumption_A = task.well_posed | constants
