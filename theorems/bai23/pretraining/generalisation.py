"""Theorem E.1: the excess loss of a pretrained transformer."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.pretraining.arbitrary_weights import B, D, D_hidden, M, R
from attnproof.theorems.bai23.pretraining.clipped_class import (
    COORDINATES,
    NO_WEIGHTS,
    B_y,
    Lambda,
    clipped_transformers,
    for_pairs,
    lipschitz_prediction,
    parameter_count,
    prediction,
    size,
)
from attnproof.theorems.bai23.pretraining.lipschitz_network import L, lipschitz_constant
from attnproof.theorems.bai23.pretraining.log_factor import iota
from attnproof.theorems.probability.measure import n
from attnproof.theorems.probability.uniform import P, bounded_loss, slow_rate, theta_hat, theta_star, xi

C = positive("C")
y = random_variables("y")
loss = define("ell", lambda o, theta: (y(o) - prediction(o, theta)) ** 2 / 2)
test_loss = define("L_icl", lambda theta: expectation(lambda q: loss(q, theta)))
training_loss = define("L_icl_hat", lambda o, theta: mean(n, lambda j: loss(independent(o, j), theta)))


def gap_in_coordinates(P: Operand, L: Term, B: Term, R: Term, By: Term, n: Operand, xi: Operand) -> Term:
    """The loss lies in [0, 2 By^2], and is 2 By-Lipschitz in the prediction."""
    return slow_rate(P, B, 2 * By * lipschitz_constant(B, R, L), 2 * By**2, n, xi)


def within(gap: Term) -> Term:
    return probability(lambda o: test_loss(theta_hat(o)) <= test_loss(theta_star) + gap) >= 1 - xi


pretraining = clipped_transformers | {
    "in the class": forall(Outcomes, lambda o: size(theta_hat(o)) <= B),
    "comparator": size(theta_star) <= B,
    "minimiser": forall(Outcomes, lambda o: training_loss(o, theta_hat(o)) <= training_loss(o, theta_star)),
}
labels = {"labels": forall(Outcomes, lambda o: abs(y(o)) <= B_y)}


READING = (
    "An outcome is a pretraining instance, with the prompt Z and the label y. theta_star is any member of the class, "
    "such as one that attains the infimum. Only the comparison of theta_hat with theta_star is asked of the minimiser."
)
generalisation = Theorem(
    "bai23/thm-E.1",
    title="Generalisation for pretraining",
    source=f"{PAPER}, Theorem E.1",
    given=pretraining | labels | {"whole class": equal(P, parameter_count(L, M, D, D_hidden))},
    implicit={"confidence": xi <= 1},
    claims={"bound": within(C * B_y**2 * sqrt((L**2 * (M * D**2 + D * D_hidden) * iota + log(1 / xi)) / n))},
    instances=[NO_WEIGHTS],
    unknown={
        "bound": "The proof does not give this iota for small B_y; see bai23/thm-E.1/iota. No counterexample is known."
    },
    notes=[COORDINATES, READING, "C is the constant of the O(.). The proof takes |y| <= B_y, which is not printed."],
)


@generalisation.repaired(
    given=pretraining | labels,
    claims={"bound": within(define("gap", gap_in_coordinates(P, L, B, R, B_y, n, xi)))},
    notes=[
        COORDINATES,
        READING,
        "The labels are at most B_y. The constants are explicit, with the repaired Lipschitz constant of Proposition "
        "O.1 and with 1/B_y in the logarithm. One net replaces chaining, which puts sqrt(n) in the logarithm too.",
    ],
).proved_by
def repaired_generalisation(p: Script) -> None:
    """Cover the class."""

    def small(*values: Term) -> Term:
        return Max(*map(abs, values)) <= B_y

    slopes = p.have(
        forall(
            Reals,
            lambda t, s, u, w: implies(
                small(t, s, u) & (abs(s - u) <= w), abs((t - s) ** 2 / 2 - (t - u) ** 2 / 2) <= 2 * B_y * w
            ),
        )
    )
    moves = p.use(lipschitz_prediction, "bound")
    p.have(
        for_pairs(lambda o, u, v: abs(loss(o, u) - loss(o, v)) <= 2 * B_y * Lambda * size(u - v)),
        using=lambda o, u, v: [
            at(labels["labels"], o),
            at(moves, o, u, v),
            at(slopes, y(o), prediction(o, u), prediction(o, v), Lambda * size(u - v)),
        ],
    )
    p.use(lipschitz_prediction, "norm axioms")
    p.use(bounded_loss.at(f=loss, size=size, r=B, Lip=2 * B_y * Lambda, b=2 * B_y**2))


def pretraining_of(instance: Any) -> dict[str, Term]:
    """The hypotheses of an instance of Theorem E.1, but for the two that each application treats itself."""
    return {name: formula for name, formula in instance.given.items() if name not in ("comparator", "labels")}


COMPARATOR = (
    "The hypotheses on theta_star say that the class has a member which predicts as the network does. That the full "
    "class has one, namely the network's weights padded with zero heads, is not checked."
)
