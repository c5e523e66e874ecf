"""The excess loss of a pretrained transformer."""

from attnproof import *
from attnproof.theorems.attention import clipped_class
from attnproof.theorems.attention.arbitrary_weights import B, R
from attnproof.theorems.attention.clipped_class import NO_WEIGHTS, Lambda, for_pairs, prediction, size
from attnproof.theorems.attention.lipschitz_network import L, lipschitz_constant
from attnproof.theorems.probability.uniform import bounded_loss, slow_rate

(B_y, xi), (n, P) = positive("B_y xi"), sizes("n P")
y, theta_hat, theta_star = random_variables("y"), random_variables("theta_hat", shape=P), vectors("theta_star", P)
loss = define("ell", lambda o, theta: (y(o) - prediction(o, theta)) ** 2 / 2)
test_loss = define("L_icl", lambda theta: expectation(lambda q: loss(q, theta)))
training_loss = define("L_icl_hat", lambda o, theta: mean(n, lambda j: loss(independent(o, j), theta)))


def gap_in_coordinates(P: Operand, L: Term, B: Term, R: Term, By: Term, n: Operand, xi: Operand) -> Term:
    """The loss lies in [0, 2 By^2], and is 2 By-Lipschitz in the prediction."""
    return slow_rate(P, B, 2 * By * lipschitz_constant(B, R, L), 2 * By**2, n, xi)


def within(gap: Term) -> Term:
    return probability(lambda o: test_loss(theta_hat(o)) <= test_loss(theta_star) + gap) >= 1 - xi


pretraining = clipped_class.clipped_transformers | {
    "in the class": forall(Outcomes, lambda o: size(theta_hat(o)) <= B),
    "comparator": size(theta_star) <= B,
    "minimiser": forall(Outcomes, lambda o: training_loss(o, theta_hat(o)) <= training_loss(o, theta_star)),
}
labels = {"labels": forall(Outcomes, lambda o: abs(y(o)) <= B_y)}


READING = (
    "An outcome is a pretraining instance, with the prompt Z and the label y. theta_star is any member of the class, "
    "such as one that attains the infimum. Only the comparison of theta_hat with theta_star is asked of the minimiser."
)


@Theorem(
    "attention/pretraining-generalises",
    title="The excess loss of a pretrained transformer",
    explicit=True,
    given=pretraining | labels,
    implicit={"confidence": xi <= 1},
    claims={"bound": within(define("gap", gap_in_coordinates(P, L, B, R, B_y, n, xi)))},
    instances=[NO_WEIGHTS],
    notes=[clipped_class.COORDINATES, READING],
).proved_by
def pretraining_generalises(p: Script) -> None:
    """The loss is bounded and Lipschitz in the weights, so one net of the class gives a uniform law."""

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
    p.use(clipped_class.prediction_is_lipschitz.at(...), "bound")
    p.have(
        for_pairs(lambda o, u, v: abs(loss(o, u) - loss(o, v)) <= 2 * B_y * Lambda * size(u - v)),
        using=lambda o, u, v: [at(slopes, y(o), prediction(o, u), prediction(o, v), Lambda * size(u - v))],
    )
    p.use(clipped_class.prediction_is_lipschitz.at(...), "norm axioms")
    p.use(bounded_loss.at(f=loss, size=size, r=B, Lip=2 * B_y * Lambda, b=2 * B_y**2))
