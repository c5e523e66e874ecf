"""Corollary K.1: in-context logistic regression with Gaussian covariates."""

from functools import reduce
from operator import and_

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm import simulations as glm_simulations
from attnproof.theorems.bai23.glm.fitting import sigmoid as admissible
from attnproof.theorems.bai23.glm.good_event import enough_examples, level, near_the_link, w_hat, y_tilde
from attnproof.theorems.bai23.glm.network import learner
from attnproof.theorems.bai23.glm.rates import C, few_layers, repaired_excess_risk
from attnproof.theorems.bai23.glm.statistics import beta_star, estimator
from attnproof.theorems.bai23.glm.tasks import v, w, y
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.probability.gaussians import linear_moments
from attnproof.theorems.probability.iterated import in_the_double_mean
from attnproof.theorems.probability.sub_gaussian import bounded, normal, pointwise

B_star = positive("B_star")
Bw, B_mu = 4 * B_star, 24 * B_star
mu_g = define("mu_g", exp(-B_mu) / 4)


sigmoid = define("sigma_log", lambda s: 1 / (1 + exp(-s)))


def slope(s: Term) -> Term:
    return exp(-s) / (1 + exp(-s)) ** 2


def x(q: Term) -> Term:
    return gaussian(q, d)


model = {"g": sigmoid, "G": lambda s: log(1 + exp(s)), "g_prime": slope, "x": x}
constants = {
    "K_x": 2,
    "K_y": 2,
    "L_g": term(1) / 4,
    "C_g": 1,
    "B_w": Bw,
    "B_mu": B_mu,
    "mu_g": mu_g,
    "mu_x": term(1) / 2,
}
general = repaired_excess_risk.at(**model, **constants)
needs = general.given


# Between the laws of a label with the scores s and t.
KL = define(
    "KL", lambda s, t: sum(sigmoid(side * s) * (log(sigmoid(side * s)) - log(sigmoid(side * t))) for side in (1, -1))
)


def softplus_gap(s: Term, t: Term) -> Term:
    return log(1 + exp(t)) - log(1 + exp(s)) - sigmoid(s) * (t - s)


divergence = forall(Reals, lambda s, t: KL(s, t) <= softplus_gap(s, t))
LINK = ("derivative", "slope", "steep centre")


@Lemma(
    "bai23/cor-K.1/link",
    title="The sigmoid meets Assumption B",
    source=f"{PAPER}; the choice of constants in Corollary K.1",
    claims={name: needs[name] for name in LINK} | {"divergence": divergence},
).proved_by
def link(p: Script) -> None:
    floor = p.have(forall(Reals, lambda s: slope(s) >= exp(-abs(s)) / 4))
    p.have(needs["steep centre"], using=lambda s: [at(floor, s)])
    logs = p.have(
        forall(Reals, lambda s: equal(log(sigmoid(-s)), -log(1 + exp(s))) & equal(log(sigmoid(s)), s - log(1 + exp(s))))
    )
    p.have(divergence, using=lambda s, t: [at(logs, s), at(logs, t)])


def central(q: Term) -> Term:
    return indicator(abs(dot(w, x(q))) <= B_mu / 2) * dot(v, x(q)) ** 2


@Lemma(
    "bai23/cor-K.1/spread",
    title="A normal vector meets Assumption B(b)",
    source=f"{PAPER}; the choice of constants in Corollary K.1",
    given={"ball": norm(w) <= Bw, "direction": equal(norm(v), 1)},
    claims={"bound": expectation(central) >= 0.5},
    points=[{"d": 1, "B_star": 1, "w": [0], "v": [1]}],
).proved_by
def spread(p: Script) -> None:
    """A fourth moment bounds what the tail can carry."""

    def below(a: Term, b: Term) -> Term:
        return a**2 - (a**4 + (b / Bw) ** 4) / 18

    selects = p.have(
        forall(
            Reals,
            lambda s, e, b: implies((e >= 0) & ((b <= B_mu / 2) | (s <= e)), s - e <= indicator(b <= B_mu / 2) * s),
        )
    )
    cut = p.have(
        forall(Reals, lambda a, b: below(a, b) <= indicator(abs(b) <= B_mu / 2) * a**2),
        using=lambda a, b: [
            implies(abs(b) > B_mu / 2, (b / Bw) ** 4 >= 81),
            18 * a**2 <= a**4 + 81,
            at(selects, a**2, a**2 - below(a, b), abs(b)),
        ],
    )
    for each in v, w:
        p.use(linear_moments.at(u=each, v=each))
    pointwise(p, lambda q: below(dot(v, x(q)), dot(w, x(q))), central, lambda q: [at(cut, dot(v, x(q)), dot(w, x(q)))])


binary = forall(Outcomes, lambda q: equal(y(q), 0) | equal(y(q), 1))
approximates = reduce(and_, (needs[name] for name in near_the_link))


def true_score(q: Term) -> Term:
    return dot(beta_star, x(q))


def fitted_KL(o: Term, q: Term) -> Term:
    return KL(true_score(q), dot(w_hat(o, q), x(q)))


def check_assumption_B(p: Script) -> None:
    """Each part of the assumption is checked for Gaussian covariates and the sigmoid."""

    def gap(o: Term, q: Term) -> Term:
        return softplus_gap(true_score(q), dot(w_hat(o, q), x(q)))

    for name in "increasing link", "Lipschitz link":
        p.use(admissible, name)
    for name in LINK:
        p.use(link, name)
    p.use(normal)
    p.use(lambda w, v: spread.at(w=w, v=v), over=Vectors(d), when=lambda w, v: (norm(w) <= Bw) & equal(norm(v), 1))
    p.use(bounded.at(X=y))
    light = p.use(lambda w: bounded.at(X=lambda q: sigmoid(dot(w, x(q)))), over=Vectors(d))
    p.have(needs["link values"], using=lambda w: [at(light, w)])
    p.use(general, "2, equivalent form", when=approximates)
    divergence_bound = p.use(general, "divergence", when=approximates)
    scores = p.use(link, "divergence")
    p.have(
        forall(Outcomes, lambda o, q: fitted_KL(o, q) <= gap(o, q)),
        using=lambda o, q: [at(scores, true_score(q), dot(w_hat(o, q), x(q)))],
    )
    in_the_double_mean(p, fitted_KL, gap)
    p.have(parts["b"], using=[at(divergence_bound)])
    p.use(few_layers.at(**{name: constants[name] for name in ("K_x", "L_g", "B_w", "mu_g", "mu_x")}))


C_log = define("C_log", 2**18 / mu_g**2 + 212 * Bw**2)
squared_error = expectation(lambda o, q: (clip(y_tilde(o, q), 2 * sqrt(level)) - sigmoid(true_score(q))) ** 2)
layers = learner.at(alpha=mu_g / 16, beta=8, L_g=0.25, B_w=Bw, B_x=2 * sqrt(d * level), eps=Bw / (2 * N)).sizes[
    "layers"
]
parts = {
    "a": implies(approximates, squared_error <= (C_log / 8 + 432) * d / N),
    "b": implies(approximates, expectation(fitted_KL) <= C_log / 2 * d / N),
}
EXAMPLE = {"d": 2, "B_star": 0.25, "beta_star": [0.1, 0.1], "C_1": 10**15, "C_2": 10**15, "N": 10**18}
NOTES = [
    "The network is that of Theorem K.2 with K_x = K_y = 2, L_g = 1/4, mu_x = 1/2, B_w = 4 B_star and B_mu = 6 B_w. "
    "None of these depends on beta_star, which is the paper's beta. The notes of that theorem apply.",
    "Of the Bernoulli law, only two consequences are asked: the label is 0 or 1, and its residual is "
    "uncorrelated with x.",
    "Parts (a) and (b) hold for each sum of ReLUs that is near enough to the sigmoid. Proposition F.1 gives "
    "one, but it has too many units to certify, so this condition stands in the claims and not among the hypotheses.",
]
logistic_regression = Corollary(
    "bai23/cor-K.1",
    title="In-context logistic regression",
    source=f"{PAPER}, Corollary K.1",
    given={"binary labels": binary, "Bernoulli labels": needs["best predictor"]}
    | {name: needs[name] for name in ("short predictor", *estimator, *enough_examples, "network", "projection")},
    claims=parts | {"depth": layers <= C * log(N / d)},
    proof=lambda p: [p.use(repaired_logistic_regression, part) for part in parts],
    points=[EXAMPLE | {"C": 10**7}],
    unknown={"depth": "B_x grows with d, so the construction has more layers than this; see bai23/thm-K.2/depth."},
    notes=NOTES,
)
repaired_logistic_regression: Corollary = logistic_regression.repaired(
    claims=parts | {"depth": layers <= 768 / mu_g * log(N) + 2},
    proof=check_assumption_B,
    points=[EXAMPLE],
    simulations=[glm_simulations.error_rate, glm_simulations.divergence],
    notes=[*NOTES, "The depth is of the order log(N)."],
)
