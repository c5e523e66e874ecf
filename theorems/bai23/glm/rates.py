"""Theorem K.2: the network's excess risk for a generalised linear model is of the order d/N."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm import good_event, read_outs
from attnproof.theorems.bai23.glm.curvature import alpha, beta
from attnproof.theorems.bai23.glm.errors import flagged, numerical_error, projected, statistical_error
from attnproof.theorems.bai23.glm.fitting import Lg, kappa
from attnproof.theorems.bai23.glm.good_event import EXACT, HUGE, good, law, network, regression, tails, typical
from attnproof.theorems.bai23.glm.network import learner
from attnproof.theorems.bai23.glm.read_outs import C_square, linear_read_out, prediction, small_loss, small_miss, y_hat
from attnproof.theorems.bai23.glm.statistics import MINIMISERS
from attnproof.theorems.bai23.glm.tasks import ASSUMPTION, y
from attnproof.theorems.bai23.prompts import Bw, N, d

C = positive("C")
setting: dict[str, Any] = law | good_event.near_the_link | {"network": network, "projection": projected}
layers = learner.at(**good_event.parameters).sizes["layers"]
shallow = layers <= 6 * beta / alpha * log(N) + 2


few_layers = Lemma(
    "bai23/thm-K.2/sizes",
    title="The depth of the network",
    source=f"{PAPER}; the choice of eps in the proof of Theorem K.2",
    given={"sample size": (d <= N) & (N >= 3)},
    claims={"depth": shallow},
)


def misses(o: Term, q: Term) -> Term:
    return 1 - indicator(good(o)) + indicator(~typical(q))


def split_on_the_good_event(p: Script) -> None:
    p.use(good_event.accuracy)
    p.have(flagged(misses))
    p.use(good_event.rarely_missed)
    p.use(tails)
    p.use(statistical_error)
    p.use(numerical_error.at(bad=misses))
    p.use(prediction.at(bad=misses))
    for part in "risk", "divergence":
        p.use(linear_read_out, part)
    p.use(few_layers)


def noise(q: Term) -> Term:
    return y(q) - regression(q)


realisable = equal(expectation(lambda o, q: (y_hat(o, q) - regression(q)) * noise(q)), 0)
near_the_noise = (
    expectation(lambda o, q: (y_hat(o, q) - y(q)) ** 2) <= expectation(lambda q: noise(q) ** 2) + C_square * d / N
)
parts = {"1": small_loss, "2": implies(realisable, near_the_noise), "2, equivalent form": small_miss}
READING = [
    ASSUMPTION,
    MINIMISERS,
    "y_tilde and w_hat are the outputs of bai23/thm-K.2/network on the sample o and the query q. As in the proof, the "
    "prediction is clipped at B_y, and w_hat is projected into a box. The projection is a hypothesis, and is not among "
    "the counted layers; it cannot take w_hat further from w_GLM. The link's sum of ReLUs is a parameter.",
    "Of a realisable law, part 2 asks only that the noise is uncorrelated with the prediction's error. "
    "Its equivalent form holds for every law.",
    "The constants, B_x, B_y and eps are ours, and so is the route through the gradient at beta_star, which "
    "needs neither Lemma K.1 nor Theorem K.3(b). That N/log(N) exceeds a constant is counted as part of N >= O(d).",
]
excess_risk = Theorem(
    "bai23/thm-K.2",
    title="The excess risk of in-context generalised linear models",
    source=f"{PAPER}, Theorem K.2",
    given=setting,
    claims=parts | {"depth": layers <= C * log(N / d)},
    proof=lambda p: [p.use(repaired_excess_risk, part) for part in parts],
    points=[HUGE | EXACT | {"C": 1000}],
    unknown={"depth": "B_x grows with d, so the construction has more layers than this; see bai23/thm-K.2/depth."},
    notes=READING,
)
repaired_excess_risk: Theorem = excess_risk.repaired(
    claims=parts | {"divergence": read_outs.small_divergence, "depth": shallow},
    proof=split_on_the_good_event,
    points=[HUGE | EXACT],
    notes=[*READING, "The depth is of the order log(N). The claim 'divergence' is for Corollary K.1(b)."],
)

as_printed = learner.at(B_x=sqrt(d * log(N)), eps=sqrt(d / N)).sizes["layers"]
printed_depth = Lemma(
    "bai23/thm-K.2/depth",
    title="The depth at the printed parameters",
    source=f"{PAPER}; the use of Theorem K.1 in the proof of Theorem K.2",
    given={"sample size": N >= 100 * d},
    claims={"bound": proof_step(as_printed <= C * log(N / d))},
    points=[{"C": 10, "d": 10**9, "N": 10**11, "alpha": 1, "beta": 2, "L_g": 0.25, "B_w": 4}],
    errata={"bound": "B_x/eps is sqrt(N log(N)). So for N = 100 d and every C, a large d breaks the bound."},
    notes="B_x and eps have their printed orders, with the constants set to 1.",
)


repaired_depth = printed_depth.repaired(
    claims={"bound": proof_step(as_printed <= 2 * kappa * log(Lg * Bw * N) + 2)},
    proof=None,
    notes="The depth is of the order log(N).",
)
