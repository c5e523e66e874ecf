"""Prompts whose examples are drawn from a law, for the networks that test their data before they regress."""

from dataclasses import dataclass
from typing import Any, ClassVar

from attnproof import *
from attnproof.theorems.bai23.glm.fitting import alpha, beta, eps
from attnproof.theorems.bai23.linear.tasks import Variable
from attnproof.theorems.bai23.prompts import Bw, Bx, By, N, d

y_hat, x_query = random_variables("y_hat"), vectors("x_query", d)


@dataclass(frozen=True)
class Sample:
    """An outcome q is one example. An outcome o is a sample, whose examples are `independent(o, j)`."""

    x: Variable
    y: Variable
    w_LS: Variable

    READING: ClassVar[str] = (
        "The probability is over the sample, for any fixed query. The bounds of the input format are asked of every "
        "outcome. That w_LS minimises the squared loss is part of the sample's being well-conditioned."
    )

    @property
    def bounded(self) -> dict[str, Term]:
        return {
            "covariates": forall(Outcomes, lambda q: norm(self.x(q)) <= Bx),
            "labels": forall(Outcomes, lambda q: abs(self.y(q)) <= By),
            "query": norm(x_query) <= Bx,
        }

    def prompt(self, o: Term) -> dict[str, Any]:
        return {
            "x": lambda j: self.x(independent(o, j)),
            "y": lambda j: self.y(independent(o, j)),
            "x_query": x_query,
            "w_LS": self.w_LS(o),
        }

    def within_bounds(self, p: Script) -> Term:
        def each(o: Term) -> Term:
            covariates = forall(N, lambda j: norm(self.x(independent(o, j))) <= Bx)
            return covariates & forall(N, lambda j: abs(self.y(independent(o, j))) <= By)

        return p.have(
            forall(Outcomes, each),
            using=lambda o, j: [at(self.bounded[name], independent(o, j)) for name in ("covariates", "labels")],
        )

    def well_conditioned(self, o: Term) -> Term:
        """Condition (5), with lambda = 0."""

        def risk(w: Term) -> Term:
            return mean(N, lambda j: (dot(w, self.x(independent(o, j))) - self.y(independent(o, j))) ** 2) / 2

        Sigma = mean(N, lambda j: outer(self.x(independent(o, j)), self.x(independent(o, j))))
        spectrum = eigenvalues_at_least(alpha, Sigma) & eigenvalues_at_most(beta, Sigma)
        return spectrum & minimises(self.w_LS(o), risk) & (norm(self.w_LS(o)) <= Bw / 2)

    def near_least_squares(self, o: Term) -> Term:
        return abs(y_hat(o) - dot(x_query, self.w_LS(o))) <= eps
