"""Theorem E.4: a transformer that is pretrained under mixed noise levels comes near the Bayes risk.

An instance is made of four outcomes: a for the noise level, o for the task and its training sample, r for the
validation sample, and q for the query.
"""

from collections.abc import Callable
from typing import Any

from attnproof import *
from attnproof.theorems.attention.clipped_class import e, parameter_count
from attnproof.theorems.attention.generalisation import theta_hat, theta_star
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.gaussian_design import w_star, x, x_query
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.mixed_noise import near_bayes
from attnproof.theorems.bai23.mixed_noise.events import level, noise_levels, sigma_max, sigma_min
from attnproof.theorems.bai23.mixed_noise.held_out import x_val, y, y_val
from attnproof.theorems.bai23.mixed_noise.labels import clipped_labels
from attnproof.theorems.bai23.mixed_noise.near_bayes import MIXED, cube_root, drawn, excess, level_bayes_risk, tight
from attnproof.theorems.bai23.mixed_noise.tuning import M as moment, admissible, balance, balanced, delta, radius
from attnproof.theorems.bai23.mixed_noise.validation_error import label
from attnproof.theorems.bai23.pretraining.generalisation import COMPARATOR, pretraining_of, repaired_generalisation
from attnproof.theorems.bai23.pretraining.regression import NO_HEADS, row
from attnproof.theorems.bai23.pretraining.selection_order import EXAMPLE, SOURCE, architecture, gap, real_root
from attnproof.theorems.bai23.prompts import d
from attnproof.theorems.bai23.selection.split import K, N, Nt, Nv, gamma
from attnproof.theorems.probability.events import in_the_mean
from attnproof.theorems.probability.four_copies import four_copies, quarters
from attnproof.theorems.probability.measure import monotone

(B, C, c, xi), (D, D_hidden, M, L, n, P) = positive("B C c xi"), sizes("D D_hidden M L n P")
mixed_bayes_risk = real("BayesRisk_pi")
Z, H = random_variables("Z", arguments=5, shape=D), random_variables("H", arguments=7, shape=D)
theta = vectors("theta", P)


def output(theta: Term) -> Callable[[Term, Term, Term, Term], Term]:
    return lambda a, o, r, q: dot(e, H(a, o, r, q, theta, L + 1, N + 1))


def y_query(a: Term, o: Term, r: Term, q: Term) -> Term:
    return label(w_star(o), q, level(drawn(a)))


def on_clipped(theta: Term) -> Callable[[Term, Term, Term, Term], Term]:
    return lambda a, o, r, q: (clip(output(theta)(a, o, r, q), radius) - clip(y_query(a, o, r, q), radius)) ** 2 / 2


def test_loss(theta: Term) -> Term:
    return near_bayes.mixed_risk(radius, output(theta))


def on_instances(theta: Term) -> Term:
    """The test loss of Theorem E.1, for the clipped labels."""
    return expectation(lambda o: on_clipped(theta)(*quarters(o)))


spill = 15 * sigma_max**2 * gamma


POINT = MIXED | {"L": 1, "D": 1, "P": 1, "e": [1], "theta": [0], "theta_star": [0]}


@Lemma(
    "bai23/thm-E.4/losses",
    title="The test losses with and without clipped labels",
    source=SOURCE,
    given=balanced | noise_levels,
    claims={"bound": (on_instances(theta) <= test_loss(theta)) & (test_loss(theta) <= on_instances(theta) + spill)},
    points=[{name: value for name, value in POINT.items() if name not in ("theta_star", "BayesRisk_pi")}],
).proved_by
def two_losses(p: Script) -> None:
    """Level by level."""

    def true(a: Term) -> Term:
        return near_bayes.level_risk(radius, a, output(theta))

    def clipped(a: Term) -> Term:
        return expectation(lambda o, r, q: on_clipped(theta)(a, o, r, q))

    p.use(admissible)
    p.have(
        forall(Outcomes, lambda a: (level(drawn(a)) > 0) & (level(drawn(a)) <= sigma_max)),
        using=lambda a: [at(noise_levels["noise levels"], drawn(a))],
    )
    p.use(
        lambda a: clipped_labels.at(
            sigma=level(drawn(a)), y_hat=lambda o, r, q: output(theta)(a, o, r, q), R=radius, M=moment, delta=delta
        ),
        over=Outcomes,
    )
    p.use(lambda a: balance.at(sigma=level(drawn(a))), "labels", over=Outcomes)
    in_the_mean(p, clipped, true)
    in_the_mean(p, true, lambda a: clipped(a) + spill)
    p.use(four_copies.at(W=on_clipped(theta)))


W_K = function("W_K", arguments=3, shape=(D, D))


def trained_on(label: Callable[[Term], Term]) -> Any:
    return repaired_generalisation.at(
        N=N + 1,
        B_y=radius,
        K=lambda theta, l, m: W_K(theta, l, m),
        Z=lambda o, i: Z(*quarters(o), i),
        H=lambda o, theta, l, i: H(*quarters(o), theta, l, i),
        y=lambda o: label(y_query(*quarters(o))),
    )


def token(x: Term, y: Operand, t: int) -> Term:
    return total(d, lambda k: x[k] * row(k)) + y * row(d + 1) + row(D - 1) + t * row(D)


def formatted(a: Term, o: Term, r: Term, q: Term) -> Term:
    sigma = level(drawn(a))
    train = forall(Nt, lambda j: equal(Z(a, o, r, q, j), token(x(o, j), y(o, j, sigma), 1)))
    val = forall(Nv, lambda j: equal(Z(a, o, r, q, Nt + j), token(x_val(r, j), y_val(o, r, j, sigma), -1)))
    return train & val & equal(Z(a, o, r, q, N + 1), token(x_query(q), 0, 0))


prompts = {"format": forall(Outcomes, formatted), "label row": equal(e, row(d + 1))}
generalisation = trained_on(lambda y: clip(y, radius))
mixture = near_bayes.mixture_of(near_bayes.repaired_nearly_bayes)
member = near_bayes.at_all_levels(near_bayes.repaired_nearly_bayes, "network", output(theta_star))


def within(excess: Term) -> Term:
    learns = probability(lambda o: test_loss(theta_hat(o)) - mixed_bayes_risk <= excess) >= 1 - xi
    return implies(expectation(level_bayes_risk) <= mixed_bayes_risk, learns)


printed_sizes = {
    "layers": equal(L, ceil(C * log(N / sigma_min) / sigma_min**2)),
    "heads": equal(M, ceil(C * K)),
    "width": equal(D_hidden, ceil(C * K**2)),
    "norm": equal(B, ceil(C * (K * d * N / sigma_min) ** c)),
    "whole class": equal(P, parameter_count(L, M, D, D_hidden)),
}
printed_gap = sqrt(((K**2 * d + K * d**2) / sigma_min**2 + log(1 / xi)) / n)
NO_WEIGHTS = NO_HEADS | {"W_1": lambda theta, l: zeros(D_hidden, D), "W_2": lambda theta, l: zeros(D, D_hidden)}
READING = (
    "Z is an instance's prompt, and H holds the tokens of the clipped transformers. W_K are their key matrices. "
    "BayesRisk_pi is read as in Theorem D.2. The paper prints no proof."
)
pretrained = Theorem(
    "bai23/thm-E.4",
    title="Pretraining transformers for noisy linear regression with algorithm selection",
    source=f"{PAPER}, Theorem E.4",
    given=noise_levels
    | near_bayes.printed_split
    | printed_sizes
    | {"largest noise": sigma_max <= C, "Bayes estimator": mixture["Bayes estimator"]}
    | prompts
    | pretraining_of(trained_on(lambda y: y)),
    claims={"bound": within(C * log(2 + d * N * K / sigma_min) ** c * (printed_gap + near_bayes.printed_rate))},
    unknown={
        "bound": "Theorem E.1 gives K^3 d^2/sigma_min^4 under the root, and needs bounded labels; see "
        "bai23/thm-E.4/parameters. At K = 1 the second term is 0."
    },
    points=[
        NO_WEIGHTS
        | {name: value for name, value in EXAMPLE.items() if name != "gamma"}
        | {
            "K": 2,
            "level": [1, 1],
            "sigma_max": 1,
            "C": 1,
            "c": 0.01,
            "L": 2,
            "N_t": 1,
            "N_v": 2,
            "M": 2,
            "D_hidden": 4,
            "B": 2,
            "D": 2,
            "P": 80,
            "e": [0, 1],
            "theta_star": [0] * 80,
            "BayesRisk_pi": 1,
        }
    ],
    notes=[READING, "C and c are the constant and the power in each O(.). No clipping radius is printed; R_y is ours."],
)


@pretrained.repaired(
    given=balanced
    | tight
    | {name: mixture[name] for name in mixture if name != "network"}
    | architecture
    | prompts
    | pretraining_of(generalisation)
    | {"comparator": generalisation.given["comparator"], "clipped network": member},
    implicit=real_root | {"real rate": log(2 * K) / N >= 0},
    claims={"bound": within(gap + 1.15 * excess)},
    points=[NO_WEIGHTS | EXAMPLE | {"e": [0, 1] + [0] * 6, "theta_star": [0], "BayesRisk_pi": 1}],
    notes=[
        READING,
        "The class has the derived sizes of the network of the repaired Theorem N.1, and takes its hypotheses. u holds "
        "the votes of theta_star. The order of the first term, with K^3 d^2/sigma_min^4, is in bai23/thm-E.4/order.",
        "Pretraining clips the query's label at R_y, since Theorem E.1 needs it bounded. The test loss does not.",
        COMPARATOR,
    ],
).proved_by
def repaired_pretrained(p: Script) -> None:
    """Add the three bounds."""

    def generalises(o: Term) -> Term:
        return on_instances(theta_hat(o)) <= on_instances(theta_star) + gap

    def learns(o: Term) -> Term:
        return test_loss(theta_hat(o)) - mixed_bayes_risk <= gap + 1.15 * excess

    least = expectation(level_bayes_risk) <= mixed_bayes_risk
    p.use(cube_root)
    p.use(near_bayes.repaired_informal.at(y_hat=output(theta_star)), "risk")
    both = p.use(lambda v: two_losses.at(theta=v), over=Vectors(P))
    p.use(generalisation)
    p.have(
        forall(Outcomes, lambda o: implies(least, ~generalises(o) | learns(o))),
        using=lambda o: [at(both, theta_hat(o)), at(both, theta_star)],
    )
    p.use(monotone.at(X=lambda o: indicator(generalises(o)), Y=lambda o: indicator(learns(o))), when=least)
