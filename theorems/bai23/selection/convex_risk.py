"""The corollary of Theorems M.1 and M.3: the convex risk of the selected predictor."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.selection.split import K, gamma
from attnproof.theorems.bai23.selection.weights import L, in_simplex, mixture, nearly_best, smallest

n, p = sizes("n"), vectors("p", K)
g: Function = family("g", K, shape=n)
risk: Function = function("Risk")
subgradient: Function = function("subgradient", shape=n)
above_tangents = forall(Vectors(n), lambda u, v: risk(u) + dot(subgradient(u), v - u) <= risk(v))
convex_risk = {"convex risk": above_tangents}
square_risk = {risk: lambda v: norm(v) ** 2, subgradient: lambda v: 2 * v}

RISK = (
    "For the risk, a predictor f_k is the vector g_k of its coordinates in a basis of the predictors' span. "
    "The risk is finite there, and its convexity is stated with a subgradient."
)


def deviation(losses: Term) -> Term:
    return largest(K, lambda k: abs(losses[k] - risk(g(k))))


def oracle_inequality(p: Term, losses: Term, deviations: int) -> Term:
    return risk(mixture(p, g)) <= smallest(lambda k: risk(g(k))) + deviations * deviation(losses) + gamma


@Lemma(
    "bai23/thm-M.1/risk",
    title="The risk of a mixture of predictors that nearly win on the validation data",
    source=f"{PAPER}, the corollary of Theorem M.1 with the deviation counted twice",
    given={"simplex": in_simplex(p), "support": nearly_best(p, L, gamma), **convex_risk},
    claims={"corollary": oracle_inequality(p, L, deviations=2)},
    instances=[square_risk],
    notes=RISK,
).proved_by
def oracle(script: Script) -> None:
    """The mixture is compared with each candidate in turn."""
    mixed, slack = mixture(p, g), 2 * deviation(L) + gamma

    def tangent(k: Term) -> Term:
        return risk(mixed) + dot(subgradient(mixed), g(k) - mixed)

    summed = script.have(forall(K, lambda l: mixture(p, tangent) <= mixture(p, lambda k: risk(g(l)) + slack)))
    script.have(forall(K, lambda l: risk(mixed) <= risk(g(l)) + slack), using=lambda l: [at(summed, l)])
