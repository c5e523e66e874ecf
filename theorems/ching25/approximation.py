"""The approximation error: the risk of either construction, at the bandwidth that balances bias and variance."""

from typing import Any

from attnproof import *
from attnproof.theorems.ching25 import SLIDES, balance, tasks
from attnproof.theorems.ching25.balance import C_est, best_bandwidth, enough_steps, minimax, small_errors, steps, units
from attnproof.theorems.ching25.bias_variance import clip, examples, sigma, solution, squared_error, task, y_hat
from attnproof.theorems.ching25.descent import kappa, lam_max, lam_min, optimisation, optimisation_error
from attnproof.theorems.ching25.estimator import (
    all_monomials,
    constant_feature,
    estimator,
    feature,
    fit,
    for_each_label,
    label,
    prompt,
    tables,
)
from attnproof.theorems.ching25.exact import exact
from attnproof.theorems.ching25.fnn import fnn, fnn_error, relative_error
from attnproof.theorems.ching25.layers import TWO_EXAMPLES
from attnproof.theorems.ching25.oracle import C, bayes_risk, m, y
from attnproof.theorems.ching25.parameters import D, M, n, tau
from attnproof.theorems.ching25.product import L, N
from attnproof.theorems.ching25.tasks import DESIGN, MODEL, Y, bounded_labels, local, local_risk, model, x, x_query

(alpha, h), (d, p) = positive("alpha h"), sizes("d p")
risk = define("R_star", expectation(lambda s: (clip(y_hat(s)) - y(s)) ** 2 / 2))
centred = equal(expectation(lambda s: (clip(y_hat(s)) - m(s)) * (y(s) - m(s))), 0)
setting = model | best_bandwidth | {"labels": bounded_labels, "centred noise": centred, "order": lam_min <= lam_max}
ONE_EXAMPLE = all_monomials(1, 1) | units("p h L_H tau sigma")


def runs(network: Result) -> Any:
    def on_sample(s: Term) -> Any:
        return network.at(
            x=lambda j: x(independent(examples(s), j)),
            y=lambda j: Y(task(s), independent(examples(s), j)),
            x_query=x_query(task(s)),
            beta_star=solution(s),
        )

    return guarantee(on_sample, "error", lambda s: {"y": y_hat(s)})


def near_the_estimator(s: Script, network: Result, error: Term) -> None:
    labels = s.have(forall(Outcomes, lambda s: forall(n, lambda j: abs(Y(task(s), independent(examples(s), j))) <= M)))
    solved = local.target["least squares solution"]
    s.have(local.accurate(error), using=lambda s: [at(fact, s) for fact in (labels, solved, runs(network).formula)])
    s.use(local_risk.at(error=error))
    s.use(balance.bandwidth, "error")
    s.have(equal(risk - bayes_risk, squared_error / 2))
    s.have(risk - bayes_risk <= error**2 + C_est * minimax)


E_steps = define("E_steps", exp(-tau / (2 * kappa)) * n ** (d / (2 * alpha + d)))
growth = n ** ((alpha + p + d) / (2 * alpha + d))
E_data = define("E_data", growth * N**-L * tau)
C_data = define("C_data", 5 * p * sqrt(D / lam_max))
optimisation_is_less = optimisation_error(tau) ** 2 <= M**2 * kappa * E_steps
features_are_less = fnn_error**2 <= M**2 * kappa * (2 * E_steps + C_data * E_data)


@Lemma(
    "ching25/approximation-exact/terms",
    title="The optimisation error is within the slides' term",
    source=f"{SLIDES}, the approximation error of the exact construction",
    claims={"bound": optimisation_is_less},
    notes="The slides' term is valid and loose: no power of n is needed, and the exponent can be four times as large.",
).proved_by
def steps_term(s: Script) -> None:
    s.have(
        exp(-2 * tau / kappa) <= E_steps,
        using=[exp(-2 * tau / kappa) <= exp(-tau / (2 * kappa)), n ** (d / (2 * alpha + d)) >= 1],
    )


@Lemma(
    "ching25/approximation-fnn/terms",
    title="The error of the features is within the slides' term",
    source=f"{SLIDES}, the approximation error of the FNN construction",
    given=best_bandwidth | {"small errors": small_errors},
    claims={"bound": features_are_less},
    points=[units("D h p tau") | {"N": 2, "L": 1}],
    notes="The slides' term is valid and loose: the error stops growing with tau, and has a smaller power of n.",
).proved_by
def data_term(s: Script) -> None:

    s.use(steps_term)
    s.have(equal(log(h), -log(n) / (2 * alpha + d)))
    s.have(N ** (-2 * L) <= N**-L)
    s.have(18 * tau * relative_error <= C_data * E_data)


READING = [
    MODEL,
    tasks.SMOOTHNESS,
    DESIGN,
    "y_hat is the prediction of our network, and beta_star is any weighted least squares solution. "
    "R_m is the risk of the regression function, so that Var(eps) = 2 R_m.",
]
UNCLIPPED = (
    "The prediction is not clipped, and the proof uses the eigenvalue bounds on every sample. Where the largest "
    "eigenvalue passes 2 lam_max, descent diverges, so the risk can grow with tau without bound."
)
CLIPPED = (
    "The prediction is clipped at M, which bounds the labels and the regression function. The bound is on the excess "
    "risk R_star - R_m: with the 1/2 in the loss, the slides' Var(eps) is twice the least risk, and leaves room for "
    "a predictor that learns nothing. The constants are ours."
)


def approximation(id: str, name: str, network: Result, terms: Term, **point: int) -> Theorem:
    """As printed, where `terms` are those that the slides add to the rate."""
    unclipped = expectation(lambda s: (y_hat(s) - y(s)) ** 2 / 2)
    return Theorem(
        id,
        title=f"The approximation error of the {name} construction",
        source=f"{SLIDES}, the approximation error of the {name} construction",
        given=setting | {"network": runs(network)},
        claims={"bound": unclipped <= C * (terms + minimax) + 2 * bayes_risk},
        points=[ONE_EXAMPLE | point | {"C": 1}],
        unknown={"bound": UNCLIPPED},
        notes=[*READING, "C is the constant of the O(.)."],
    )


excess = risk - bayes_risk
C_exact, C_fnn = define("C_exact", C_est + M**2 * kappa), define("C_fnn", C_est + 4 * M**2 * kappa)


exact_error = approximation("ching25/approximation-exact", "exact", exact, E_steps)


@exact_error.repaired(
    claims={
        "bound": excess <= optimisation_error(tau) ** 2 + C_est * minimax,
        "order": excess <= M**2 * kappa * E_steps + C_est * minimax,
        "rate": implies(enough_steps, excess <= C_exact * minimax),
    },
    points=[ONE_EXAMPLE],
    notes=[*READING, CLIPPED],
).proved_by
def repaired_exact_error(s: Script) -> None:
    near_the_estimator(s, exact, optimisation_error(tau))
    s.use(steps_term)
    s.use(steps, when=enough_steps)


fnn_approximation = approximation("ching25/approximation-fnn", "FNN", fnn, E_data + E_steps, N=2, L=1)


@fnn_approximation.repaired(
    given=setting | {"small errors": small_errors, "network": runs(fnn)},
    claims={
        "bound": excess <= fnn_error**2 + C_est * minimax,
        "order": excess <= M**2 * kappa * (2 * E_steps + C_data * E_data) + C_est * minimax,
        "rate": implies(enough_steps & balance.deep_products, excess <= C_fnn * minimax),
    },
    points=[ONE_EXAMPLE | {"N": 2, "L": 1}],
    notes=[*READING, CLIPPED, "The hypothesis of small errors is that of ching25/fnn, and follows from L >= L_star."],
).proved_by
def repaired_fnn_error(s: Script) -> None:
    near_the_estimator(s, fnn, fnn_error)
    s.use(data_term)
    s.use(balance.products, "error", when=enough_steps & balance.deep_products)


f, truth = real("f m")
coin = (f - truth - sigma) ** 2 / 4 + (f - truth + sigma) ** 2 / 4
decomposition = Lemma(
    "ching25/approximation-exact/decomposition",
    title="The risk is the squared error plus the variance of the noise",
    source=f"{SLIDES}; the first line for the approximation error of the exact construction",
    claims={"identity": proof_step(equal(coin, (f - truth) ** 2 + sigma**2))},
    points=[{"f": 0, "m": 0, "sigma": 1}],
    errata={"identity": "The loss has a factor 1/2, which the right side leaves out."},
    notes="It is stated for a constant prediction f, a constant m, and a noise that is sigma or -sigma by a fair coin.",
)
halved = decomposition.repaired(claims={"identity": proof_step(equal(coin, ((f - truth) ** 2 + sigma**2) / 2))})

gap = (fit.beta(tau)[1] - estimator) ** 2
TWO_CLOSE_EXAMPLES = (
    all_monomials(1, 1)
    | {"d": 1, "p": 1, "n": 4, "alpha": 0.5, "h": 0.5, "M": 1, "tau": 1, "lam_min": 1, "lam_max": 1, "C": 1000}
    | {"x": [[-0.05], [-0.0505], [1], [1]], "y": [1, -1, 0, 0], "x_query": [0], "beta_star": [201, -2000]}
)
sup_norm = Lemma(
    "ching25/approximation-exact/sup-norm",
    on=prompt,
    title="Gradient descent is near the estimator on every prompt",
    source=f"{SLIDES}; the last line for the approximation error of the exact construction",
    given=tables | best_bandwidth | {"least squares solution": fit.good_event["least squares solution"]},
    claims={"bound": proof_step(gap <= C * E_steps)},
    points=[TWO_CLOSE_EXAMPLES],
    errata={
        "bound": "The eigenvalue bounds fail on some prompts. With two close examples of opposite labels in the "
        "window, the estimator grows without bound as they meet and descent does not, so no constant C will do."
    },
    notes="beta(tau)[1] is the prediction of ching25/exact, and C is the constant of the O(.).",
)


@sup_norm.repaired(
    given=tables | fit.good_event,
    claims={"bound": proof_step(gap <= M**2 * kappa * E_steps)},
    points=[TWO_EXAMPLES | {"alpha": 1}],
    notes="The eigenvalue bounds are hypotheses. Where they fail, the repaired theorem relies on clipping.",
).proved_by
def well_conditioned(s: Script) -> None:
    for_each_label(s, constant_feature, "labels", fit.bounded_labels)
    s.use(optimisation.at(z=feature, w=label, c=fit.scale), "intercept")
