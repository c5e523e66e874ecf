"""Section N.2: under an unknown noise level, the Bayes predictor is a mixture of ridge regressions."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.bounded_ridge import residuals, sigma
from attnproof.theorems.bai23.mixed_noise.ridge_posterior import completed_square, moment, w_hat
from attnproof.theorems.bai23.prompts import N, d, examples as H
from attnproof.theorems.probability import gaussian_integral as integrals
from attnproof.theorems.probability.gaussian_integral import bell, positive_diagonal, proportional, triangular

x_query, U = vectors("x_query", d), matrices("U", d, d)


def w_star(o: Term) -> Term:
    return gaussian(o, d) / sqrt(d)


def log_likelihood(o: Term, sigma: Term) -> Term:
    """Of the labels, without the factor (2 pi)^(-N/2) that all levels share."""
    return -residuals(w_star(o)) / (2 * sigma**2) - N * log(sigma)


def Sigma_hat(w: Term, sigma: Term) -> Term:
    return total(H.train, lambda j: dot(w, j.x) * j.x) + d * sigma**2 * w


def fit(sigma: Term, w_hat: Term) -> Term:
    return -(total(H.train, lambda j: j.y**2) - dot(w_hat, moment)) / (2 * sigma**2) - N * log(sigma)


def evidence(sigma: Term, w_hat: Term, U: Term) -> Term:
    return exp(d * log(sigma * sqrt(d)) - integrals.log_determinant(U)) * exp(fit(sigma, w_hat))


def factorises(sigma: Term, U: Term) -> Term:
    return forall(Vectors(d), lambda w: equal(norm(U @ w) ** 2, dot(w, Sigma_hat(w, sigma))))


def ridge_solution(sigma: Term, w_hat: Term, U: Term) -> Term:
    return equal(Sigma_hat(w_hat, sigma), moment) & triangular(U) & factorises(sigma, U)


def mass(sigma: Term) -> Term:
    return expectation(lambda o: exp(log_likelihood(o, sigma)))


def first_moment(sigma: Term) -> Term:
    return expectation(lambda o: dot(x_query, w_star(o)) * exp(log_likelihood(o, sigma)))


ONE = {"d": 1, "N": 1, "x": [[3]], "y": [25], "x_query": [1]}


@Lemma(
    "bai23/sec-N.2/level",
    on=H,
    title="The evidence and the posterior mean at one noise level",
    source=f"{PAPER}, section N.2",
    given={"diagonal": positive_diagonal(U), "ridge solution": ridge_solution(sigma, w_hat, U)},
    claims={
        "bound": equal(mass(sigma), evidence(sigma, w_hat, U))
        & equal(first_moment(sigma), evidence(sigma, w_hat, U) * dot(x_query, w_hat))
    },
    points=[ONE | {"sigma": 4, "w_hat": [3], "U": [[5]]}],
).proved_by
def one_level(p: Script) -> None:

    def centred(o: Term) -> Term:
        return bell(o, U, w_hat, sigma, 1 / sqrt(d))

    square = p.use(completed_square, "square")
    p.have(
        forall(Outcomes, lambda o: equal(log_likelihood(o, sigma), fit(sigma, w_hat) + centred(o))),
        using=lambda o: [at(square, w_star(o)), at(factorises(sigma, U), w_star(o) - w_hat)],
    )
    p.use(
        proportional.at(
            X=lambda o: log_likelihood(o, sigma), Y=centred, c=fit(sigma, w_hat), G=lambda o: dot(x_query, w_star(o))
        )
    )
    p.use(integrals.gaussian_integral.at(m=w_hat, v=x_query, s=sigma, tau=1 / sqrt(d)))


K = sizes("K")
Lambda, level = family("Lambda sigma", K)
ridge, factor = family("w_hat", K, shape=d), family("U", K, shape=(d, d))
weight = define("pi", lambda k: Lambda(k) * evidence(level(k), ridge(k), factor(k)))
marginal = total(K, lambda k: Lambda(k) * mass(level(k)))
positive_levels = forall(K, lambda k: (Lambda(k) >= 0) & (level(k) > 0))


def solved(k: Term) -> Term:
    return ridge_solution(level(k), ridge(k), factor(k))


@Proposition(
    "bai23/sec-N.2",
    on=H,
    title="The exact Bayes predictor",
    source=f"{PAPER}, section N.2",
    given={
        "levels": positive_levels,
        "diagonals": forall(K, lambda k: positive_diagonal(factor(k))),
        "ridge solutions": forall(K, solved),
    },
    implicit={"some level has prior weight": total(K, weight) > 0},
    claims={
        "weights": forall(K, lambda k: equal(Lambda(k) * mass(level(k)) / marginal, weight(k) / total(K, weight))),
        "mixture": equal(
            total(K, lambda k: Lambda(k) * first_moment(level(k))) / marginal,
            total(K, lambda k: weight(k) * dot(x_query, ridge(k))) / total(K, weight),
        ),
    },
    points=[ONE | {"K": 1, "Lambda": [1], "sigma": [4], "w_hat": [[3]], "U": [[[5]]]}],
    notes=[
        "The left sides are the posterior of the level and the posterior mean of the query's label, by Bayes' rule. "
        "The integral over the prior is an expectation.",
        "U(k) is the Cholesky factor of X^T X + d sigma_k^2 I, so the product of its diagonal is the root of the "
        "determinant. The weights have the factor d^(d/2), which all levels share.",
    ],
).proved_by
def bayes_predictor(p: Script) -> None:
    each = p.use(lambda k: one_level.at(sigma=level(k), w_hat=ridge(k), U=factor(k)), over=K, when=solved)
    p.have(forall(K, lambda k: equal(Lambda(k) * mass(level(k)), weight(k))))
    p.have(
        forall(K, lambda k: equal(Lambda(k) * first_moment(level(k)), weight(k) * dot(x_query, ridge(k)))),
        using=lambda k: [at(forall(K, solved), k), at(each, k)],
    )
    p.have(marginal > 0)
