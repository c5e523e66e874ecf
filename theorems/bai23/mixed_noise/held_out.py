"""Lemma N.1: what the ridge estimator loses when the validation examples are held out.

An outcome o is a task with its training sample, r is the validation sample, and q is the query.
"""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.bounded_ridge import sigma
from attnproof.theorems.bai23.linear.gaussian_design import DESIGN, NOISE, w_star, x, x_query
from attnproof.theorems.bai23.mixed_noise.validation_error import label
from attnproof.theorems.bai23.prompts import d
from attnproof.theorems.bai23.selection.split import N, Nt, Nv
from attnproof.theorems.bai23.tools.matrices import many_examples
from attnproof.theorems.matrices.inverse_traces import all_inverses, at_least, tr
from attnproof.theorems.probability.gaussians import energy, smallest_singular_value
from attnproof.theorems.probability.iterated import in_the_double_mean
from attnproof.theorems.probability.measure import same_law


def y(o: Term, j: Term, sigma: Term = sigma) -> Term:
    return dot(w_star(o), x(o, j)) + sigma * gaussian(independent(o, NOISE), Nt)[j]


def x_val(r: Term, j: Term) -> Term:
    return x_query(independent(r, j))


def y_val(o: Term, r: Term, j: Term, sigma: Term = sigma) -> Term:
    return label(w_star(o), independent(r, j), sigma)


def training_loss(o: Term, w: Term, lam: Term) -> Term:
    return mean(Nt, lambda j: (dot(w, x(o, j)) - y(o, j)) ** 2) / 2 + lam / 2 * norm(w) ** 2


def whole_loss(o: Term, r: Term, w: Term) -> Term:
    held_out = total(Nv, lambda j: (dot(w, x_val(r, j)) - y_val(o, r, j)) ** 2)
    return Nt / N * training_loss(o, w, penalty(sigma)) + held_out / (2 * N)


def penalty(sigma: Term) -> Term:
    return d * sigma**2 / Nt


def gram(o: Term) -> Term:
    return total(Nt, lambda j: outer(x(o, j), x(o, j)))


w_train, w_Bayes = random_variables("w_train", shape=d), random_variables("w_Bayes", shape=d, arguments=2)
inverse = random_variables("Sigma_inv", shape=(d, d), arguments=3)  # with the first n validation examples


def inverts_each(o: Term, r: Term) -> Term:
    return all_inverses(lambda n: inverse(o, r, n), gram(o), lambda j: x_val(r, j), d * sigma**2)


bayes_estimator = {
    "Bayes estimator": forall(Outcomes, lambda o, r: minimises(w_Bayes(o, r), lambda w: whole_loss(o, r, w))),
    "inverses": forall(Outcomes, inverts_each),
}
estimators = bayes_estimator | {
    "ridge solution": forall(Outcomes, lambda o: minimises(w_train(o), lambda w: training_loss(o, w, penalty(sigma))))
}
train_risk = define("Risk_train", expectation(lambda o: norm(w_train(o) - w_star(o)) ** 2 + sigma**2) / 2)
bayes_risk = define("BayesRisk", expectation(lambda o, r: norm(w_Bayes(o, r) - w_star(o)) ** 2 + sigma**2) / 2)


def variance(o: Term, r: Term, n: Operand) -> Term:
    """Of the posterior, after n validation examples."""
    return sigma**2 * tr(inverse(o, r, n))


by_traces = equal(2 * train_risk, expectation(lambda o, r: variance(o, r, 0)) + sigma**2) & equal(
    2 * bayes_risk, expectation(lambda o, r: variance(o, r, Nv)) + sigma**2
)
posterior_variance = Lemma(
    "bai23/lem-N.1/variance",
    title="The risk of the ridge estimator is a trace",
    source=f"{PAPER}, the proof of Lemma N.1",
    given=estimators,
    claims={"bound": by_traces},
    premises=[assumed("The ridge estimator's mean squared error is sigma^2 E tr (X^T X + d sigma^2 I)^-1", by_traces)],
    notes="This is the trace of the posterior covariance in Bayesian linear regression.",
)


def spread(o: Term) -> Term:
    return forall(Vectors(d), lambda v: Nt / 16 * norm(v) ** 2 <= energy(o, Nt, v))


def narrow(o: Term) -> Term:
    return indicator(~spread(independent(o, DESIGN)))


cost = train_risk <= bayes_risk + 16 * (sigma**2 + 1) * Nv / N


@Lemma(
    "bai23/lem-N.1",
    title="The cost of holding out the validation examples",
    source=f"{PAPER}, Lemma N.1",
    given=estimators,
    claims={"bound": cost, "size": 2 * train_risk <= 1 + sigma**2},
    notes=[
        "sigma is the noise level sigma_k. BayesRisk is the risk of the ridge estimator on all N examples, which the "
        "paper recalls to be the least of any algorithm. Sigma_inv(o, r, n) is the inverse of X^T X + d sigma^2 I on "
        "the training examples and the first n validation examples.",
        "The constant C is 16. The second case starts at N_t = 16d; see bai23/lem-N.1/case-2. The claim `size` is a "
        "remark in the proof of Theorem N.1.",
    ],
).proved_by
def held_out(p: Script) -> None:
    """Split on the smallest eigenvalue of the training sample's covariance."""

    def examples(o: Term, r: Term, mu: Term) -> Any:
        sample = {"A": gram(o), "x": lambda j: x_val(r, j), "Sigma_inv": lambda n: inverse(o, r, n)}
        return many_examples.at(**sample, lam=d * sigma**2, mu=mu)

    def most(narrow: Term) -> Term:
        return 16 * sigma**2 * Nv / Nt + narrow * Nv / d

    def wide(o: Term) -> Term:
        return spread(independent(o, DESIGN))

    def fall(o: Term, r: Term) -> Term:
        return tr(inverse(o, r, 0)) - tr(inverse(o, r, Nv))

    def drop(o: Term, r: Term) -> Term:
        return variance(o, r, 0) - variance(o, r, Nv)

    p.have(
        forall(Outcomes, lambda o: at_least(d * sigma**2, gram(o), d * sigma**2)),
        using=lambda o, v: [energy(independent(o, DESIGN), Nt, v) >= 0],
    )
    p.use(lambda o, r: examples(o, r, d * sigma**2), over=Outcomes)
    p.have(
        forall(Outcomes, lambda o: implies(wide(o), at_least(Nt / 16, gram(o), d * sigma**2))),
        using=lambda o, v: [at(wide(o), v)],
    )
    p.use(lambda o, r: examples(o, r, Nt / 16), over=Outcomes, when=lambda o, r: wide(o))
    p.have(forall(Outcomes, lambda o, r: (fall(o, r) <= Nv / (Nt / 16)) | (narrow(o) >= 1)))
    in_the_double_mean(p, drop, lambda o, r: most(narrow(o)))
    in_the_double_mean(p, drop, lambda o, r: Nv / d)
    in_the_double_mean(p, lambda o, r: variance(o, r, 0), lambda o, r: 1)
    in_the_double_mean(p, lambda o, r: 0, lambda o, r: variance(o, r, Nv))
    p.use(smallest_singular_value.at(n=Nt, r=Nt / 16, t=sqrt(Nt) / 2), when=16 * d <= Nt)
    p.use(same_law.at(X=lambda o: indicator(~spread(o)), n=DESIGN))
    p.use(posterior_variance)


tail = exp(-Nt * (0.75 - sqrt(d / Nt)) ** 2 / 2)
printed_case = Lemma(
    "bai23/lem-N.1/case-2",
    title="The chance that the smallest eigenvalue is below 1/16",
    source=f"{PAPER}, case 2 in the proof of Lemma N.1",
    given={"case": Nt >= 9 * d},
    claims={"bound": proof_step(tail <= exp(-Nt / 8))},
    points=[{"d": 1, "N_t": 9}],
    errata={"bound": "At N_t = 9d, Lemma F.2 gives exp(-25 N_t/288)."},
    notes="The left side is what Lemma F.2 gives.",
)
repaired_case = printed_case.repaired(
    given={"case": Nt >= 16 * d},
    proof=lambda p: p.have(sqrt(d / Nt) <= 0.25),
    points=[],
    notes="The case starts where case 1 ends.",
)
