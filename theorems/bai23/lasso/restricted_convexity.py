"""Proposition L.2: a Gaussian design is strongly convex in the directions that are nearly sparse."""

from attnproof import *
from attnproof.theorems.attention.proximal_maps import l1
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.probability import WAINWRIGHT
from attnproof.theorems.probability.events import in_the_mean
from attnproof.theorems.probability.gaussians import energy

S, rho, ell = matrices("S", d, d), nonnegative("rho"), positive("ell")
failure = exp(-N / 32) / (1 - exp(-N / 32))


def curved(o: Term, root: Term, tolerance: Operand) -> Term:
    """Inequality (33), for rows with the covariance root @ root.T."""
    return forall(
        Vectors(d),
        lambda v: norm(root.T @ v) ** 2 / 8 - 50 * tolerance / N * l1(v) ** 2 <= energy(o, N, root.T @ v) / N,
    )


statement = probability(lambda o: curved(o, S, rho * log(d))) >= 1 - failure
gaussian_design = Proposition(
    "bai23/prop-L.2",
    title="Restricted strong convexity of a Gaussian design",
    source=f"{PAPER}, Proposition L.2",
    given={"variances": forall(d, lambda k: norm(S[k]) ** 2 <= rho)},
    claims={"bound": statement},
    premises=[cited("Restricted strong convexity of a Gaussian design", statement, f"{WAINWRIGHT}, Theorem 7.16")],
    notes="The covariance is S S^T, so its diagonal holds the squared lengths of the rows of S. "
    "rho is the largest of these, or any number above it.",
)


def standard(o: Term, tolerance: Operand) -> Term:
    return forall(Vectors(d), lambda v: norm(v) ** 2 / 8 - 50 * tolerance / N * l1(v) ** 2 <= energy(o, N, v) / N)


@Lemma(
    "bai23/prop-L.2/standard",
    title="Restricted strong convexity of a standard Gaussian design",
    source=f"{PAPER}; Proposition L.2 at the identity",
    given={"tolerance": ell >= log(d), "sample size": N >= 32},
    claims={"bound": probability(lambda o: ~standard(o, ell)) <= 2 * exp(-N / 32)},
).proved_by
def standard_design(p: Script) -> None:
    """The general bound on restricted curvature, at the identity covariance."""
    one = identity(d)

    def row(o: Term, j: Term) -> Term:
        return gaussian(independent(o, j), d)

    def printed(o: Term) -> Term:
        return curved(o, one, log(d))

    fixed = p.have(forall(Vectors(d), lambda v: forall(d, lambda k: equal((one.T @ v)[k], v[k]))))
    forms = p.have(
        forall(Vectors(d), lambda v, u: equal(dot(one.T @ v, u), dot(v, u))), using=lambda v, u: [at(fixed, v)]
    )
    p.use(gaussian_design.at(S=one, rho=1))
    terms = p.have(
        forall(
            (Outcomes, Vectors(d)),
            lambda o, v: forall(N, lambda j: equal(dot(one.T @ v, row(o, j)) ** 2, dot(v, row(o, j)) ** 2)),
        ),
        using=lambda o, v, j: [at(forms, v, row(o, j))],
    )
    rows = p.have(
        forall((Outcomes, Vectors(d)), lambda o, v: equal(energy(o, N, one.T @ v), energy(o, N, v))),
        using=lambda o, v: [at(terms, o, v)],
    )
    p.have(
        forall(Outcomes, lambda o: implies(printed(o), standard(o, ell))),
        using=lambda o, v: [at(rows, o, v), at(forms, v, one.T @ v)],
    )
    in_the_mean(p, lambda o: indicator(~standard(o, ell)), lambda o: 1 - indicator(printed(o)))
