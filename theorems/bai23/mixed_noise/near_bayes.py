"""Theorems N.1 and D.2: one transformer comes near the Bayes risk at each of K noise levels."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.bounded_ridge import sigma
from attnproof.theorems.bai23.linear.gaussian_design import w_star
from attnproof.theorems.bai23.mixed_noise import tuning
from attnproof.theorems.bai23.mixed_noise.events import level, noise_levels, sigma_max, sigma_min
from attnproof.theorems.bai23.mixed_noise.held_out import bayes_risk
from attnproof.theorems.bai23.mixed_noise.risk import estimators, model, risk, runs
from attnproof.theorems.bai23.mixed_noise.simulations import selector_risks
from attnproof.theorems.bai23.mixed_noise.tuning import POINT, admissible, balanced, chosen, radius, small
from attnproof.theorems.bai23.prompts import d
from attnproof.theorems.bai23.selection.split import K, N, Nv, gamma
from attnproof.theorems.probability.events import in_the_mean

rate = define("rate", (log(2 * K) / N) ** (term(1) / 3))
excess = 200 * sigma_max**2 * rate
tight = {"tight tolerance": gamma**3 * N <= 8 * log(2 * K)}
cube_root = Lemma(
    "bai23/thm-N.1/rate",
    title="The tolerance has the order of the rate",
    source=f"{PAPER}, section N.1",
    given=tight,
    claims={"bound": 100 * sigma_max**2 * gamma <= excess},
    proof=lambda p: p.have(gamma <= 2 * rate),
)
ONE_LEVEL = POINT | {"k": 1, "sigma": 1, "level": [1]}


C, c = positive("C c")
logs = define("logs", C * log(2 + N * d / sigma_min) ** c)
truth = 1 + C * sqrt(log(N) / d)
printed_By = C * (truth + sigma_max) * sqrt(log(N))
printed_Bw = C * (truth + sigma_max / sigma_min)
printed_network = runs(B_x=C * sqrt(d * log(N)), B_y=printed_By, B_w=printed_Bw, eps=sigma_max / N)
printed_rate = (log(K) / N) ** (term(1) / 3)
printed_split = {"dimension": d <= 10 * N, "validation size": (printed_rate * N <= Nv) & (Nv <= 2 * printed_rate * N)}
READING = [
    "An outcome o is a task with its training sample, r is the validation sample, and q is the query. y_hat and u are "
    "the prediction and the votes of the network, which does not depend on k. sigma_min and sigma_max are any bounds "
    "on the noise levels and 1.",
    "BayesRisk is the risk of the ridge estimator on all N examples at the true noise level, which the paper recalls "
    "to be the least of any algorithm. The inverses serve Lemma N.1.",
]
TWO_LEVELS = ONE_LEVEL | {"K": 2, "level": [1, 1], "C": 1, "c": 1, "gamma": 1}
nearly_bayes = Theorem(
    "bai23/thm-N.1",
    title="Nearly Bayes-optimal regression at each of K noise levels",
    source=f"{PAPER}, Theorem N.1",
    given=model | printed_split | estimators | {"network": printed_network},
    claims={"risk": risk(printed_By) <= bayes_risk + logs * sigma_max**2 / sigma_min ** (term(2) / 3) * printed_rate},
    unknown={
        "risk": "The proof gives sigma_min^(-4/3), and only for a sample that grows with 1/sigma_min. It never chooses "
        "gamma. At K = 1 the printed bound and N_v are 0."
    },
    points=[TWO_LEVELS],
    notes=[
        *READING,
        "C and c are the constant and the power of the logarithm in each O(.). The lines of the proof that fail, and "
        "the norm, are in bai23/thm-N.1/exponents, bai23/thm-N.1/beta and bai23/thm-N.1/norm.",
    ],
)


REPAIRS = [
    "gamma is (log(2K)/N)^(1/3) and the validation size is gamma N, each within a factor of 2. N is large: "
    "gamma is at most 1/12, and N_v is at least 25 log(2K N^2). Then beta = 25 suffices. The constants are ours.",
    "The rate has no sigma_min and no hidden logarithm, since the validation losses have a small relative error. "
    "The depth has sigma_max in its logarithm. The radii and the accuracy are ours: the prediction is clipped at R_y, "
    "of the order sigma_max log(N), but B_y and the norm grow like a power of N.",
]


@nearly_bayes.repaired(
    given=model | balanced | tight | estimators | {"network": chosen.given["network"]},
    claims={"risk": risk(radius) <= bayes_risk + excess, **small},
    points=[ONE_LEVEL],
    simulations=selector_risks,
    notes=[*READING, *REPAIRS],
).proved_by
def repaired_nearly_bayes(p: Script) -> None:
    p.use(admissible)
    p.have(sigma <= sigma_max)
    p.use(chosen)
    p.use(tuning.balance, "excess")
    p.use(cube_root)
    p.have(risk(radius) <= bayes_risk + excess, using=[risk(radius) <= bayes_risk + 100 * sigma_max**2 * gamma])
    for claim in small:
        p.use(tuning.small_network, claim)


# An outcome a draws the noise level. Any law on 1..K is that of `drawn` for some random variable Lambda.
Lambda = random_variables("Lambda")
y_hat, u = random_variables("y_hat", arguments=4), random_variables("u", shape=K, arguments=3)
w_ridge, w_all = random_variables("w_ridge w_Bayes", shape=d, arguments=3)
inverse = random_variables("Sigma_inv", shape=(d, d), arguments=4)
mixed_bayes_risk = real("BayesRisk_pi")


def drawn(a: Term) -> Term:
    return Min(K, 1 + floor(abs(Lambda(a))))


def at_level(theorem: Theorem, a: Term, y_hat: Any = y_hat) -> Any:
    return theorem.at(
        k=drawn(a),
        sigma=level(drawn(a)),
        y_hat=lambda o, r, q: y_hat(a, o, r, q),
        u=lambda o, r: u(a, o, r),
        w_ridge=lambda o, l: w_ridge(a, o, l),
        w_Bayes=lambda o, r: w_all(a, o, r),
        Sigma_inv=lambda o, r, n: inverse(a, o, r, n),
    )


def at_all_levels(theorem: Theorem, name: str, y_hat: Any = y_hat) -> Term:
    return forall(Outcomes, lambda a: at_level(theorem, a, y_hat).given[name])


def mixed_risk(R: Term, y_hat: Any = y_hat) -> Term:
    return expectation(lambda a: level_risk(R, a, y_hat))


def level_risk(R: Term, a: Term, y_hat: Any = y_hat) -> Term:
    return risk(R, lambda o, r, q: y_hat(a, o, r, q), level(drawn(a)))


def level_bayes_risk(a: Term) -> Term:
    return expectation(lambda o, r: norm(w_all(a, o, r) - w_star(o)) ** 2 + level(drawn(a)) ** 2) / 2


def mixture_of(theorem: Theorem) -> dict[str, Term]:
    return noise_levels | {name: at_all_levels(theorem, name) for name in (*estimators, "network")}


def nearly_optimal(R: Term, excess: Term) -> Term:
    return implies(expectation(level_bayes_risk) <= mixed_bayes_risk, mixed_risk(R) <= mixed_bayes_risk + excess)


MIXTURE = (
    "This is the informal version of Theorem N.1, and has its network and hypotheses. An outcome a draws the noise "
    "level. Of BayesRisk_pi, all that is asked is that it is at least the mean of the levels' Bayes risks, as section "
    "N observes."
)
MIXED = POINT | {"level": [1], "BayesRisk_pi": 1}
informal = nearly_bayes.variant(
    id="bai23/thm-D.2",
    title="Nearly Bayes-optimal regression under mixed noise levels",
    source=f"{PAPER}, Theorem D.2",
    given=printed_split | mixture_of(nearly_bayes),
    claims={"risk": nearly_optimal(printed_By, C * printed_rate)},
    unknown={"risk": "It rests on Theorem N.1, which also hides logarithms. At K = 1 the printed bound is 0."},
    points=[MIXED | {"K": 2, "level": [1, 1], "C": 1, "gamma": 1}],
    notes=[MIXTURE, "C is the constant of the O(.)."],
)


@informal.repaired(
    given=balanced | tight | mixture_of(repaired_nearly_bayes),
    claims={"risk": nearly_optimal(radius, excess)} | {name: small[name] for name in ("depth", "head count")},
    points=[MIXED],
    notes=[MIXTURE, "The rate has log(2K), and the parameters are those of the repaired Theorem N.1."],
).proved_by
def repaired_informal(p: Script) -> None:
    p.use(lambda a: at_level(repaired_nearly_bayes, a), "risk", over=Outcomes)
    in_the_mean(p, lambda a: level_risk(radius, a), lambda a: level_bayes_risk(a) + excess)
    for claim in "depth", "head count":
        p.use(tuning.small_network, claim)
