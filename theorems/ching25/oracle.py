"""The oracle inequality for an empirical risk minimiser: as quoted, and for the excess risk."""

from collections.abc import Callable
from typing import Any

from attnproof import *
from attnproof.theorems.ching25 import SLIDES
from attnproof.theorems.probability import uniform
from attnproof.theorems.probability.measure import monotone
from attnproof.theorems.probability.uniform import f, in_the_ball, size, smooth, theta_hat, theta_star

(Lip, r, M_y, C), (P, Gamma, count) = positive("Lip r M_y C"), sizes("P Gamma N_cover")
KIM = 'Kim, Nakamaki and Suzuki, "Transformers are Minimax Optimal Nonparametric In-Context Learners" (2024)'
y, m = random_variables("y m")
centre = family("c", count, shape=P)
Predictor = Callable[[Term, Term], Term]
READING = (
    "An outcome is a sample s, with the query's label y. A member of the class is named by its parameters theta. "
    "theta_star is any member, so the bound holds with the infimum."
)


def risk(f: Predictor, theta: Term) -> Term:
    return expectation(lambda s: (f(s, theta) - y(s)) ** 2 / 2)


def minimises_the_empirical_risk(f: Predictor, rival: Term) -> Term:
    def empirical(o: Term, theta: Term) -> Term:
        return mean(Gamma, lambda j: (f(independent(o, j), theta) - y(independent(o, j))) ** 2 / 2)

    return forall(Outcomes, lambda o: empirical(o, theta_hat(o)) <= empirical(o, rival))


def far(theta: Term, k: Term) -> Term:
    return ~forall(Outcomes, lambda s: abs(f(s, theta) - f(s, centre(k))) <= 1 / Gamma)


def labels(M_y: Term) -> dict[str, Term]:
    return {"labels": forall(Outcomes, lambda s: abs(y(s)) <= M_y)}


clipped = forall((Outcomes, Vectors(P)), lambda s, theta: abs(f(s, theta)) <= M_y)
quoted = expectation(lambda o: risk(f, theta_hat(o))) <= 2 * risk(f, theta_star) + C * (
    M_y**2 / Gamma * log(count) + M_y / Gamma
)
oracle = Theorem(
    "ching25/oracle",
    title="The oracle inequality",
    source=f"{SLIDES}, the theorem quoted from Kim et al.",
    given=labels(M_y)
    | {
        "net": forall(Vectors(P), lambda theta: ~forall(count, lambda k: far(theta, k))),
        "minimiser": forall(Vectors(P), lambda theta: minimises_the_empirical_risk(f, theta)),
        "predictions": clipped,
    },
    claims={"bound": quoted},
    premises=[
        cited("The oracle inequality, with a universal constant C", quoted, f"{KIM}, as the slides quote it", fixed=[C])
    ],
    notes=[
        READING,
        "The predictions are at most M_y, which the slides leave out. The risk includes the noise, so the factor 2 "
        "doubles that too, and no rate for the excess risk follows. ching25/oracle/excess gives one.",
    ],
)

bayes_risk = define("R_m", expectation(lambda s: (m(s) - y(s)) ** 2 / 2))


def regression(f: Predictor, within: Callable[[Callable[[Term], Term]], Term], M_y: Term) -> dict[str, Term]:
    """What is used of E[y | prompt, m] = m(x)."""
    return {
        **labels(M_y),
        "regression function": forall(Outcomes, lambda s: abs(m(s)) <= M_y),
        "centred noise": within(lambda v: equal(expectation(lambda s: (f(s, v) - m(s)) * (y(s) - m(s))), 0)),
    }


def generalisation_error(P: Operand, radius: Operand, Lip: Operand, M_y: Term, Gamma: Operand) -> Term:
    """For a ball in P coordinates, in which the prediction is Lip-Lipschitz."""
    return uniform.fast_rate(P, radius, 2 * M_y * Lip, 2 * M_y**2, 8 * M_y**2, Gamma)


def excess_at_most(f: Predictor, error: Term) -> Term:
    learned = expectation(lambda o: risk(f, theta_hat(o)))
    return learned - bayes_risk <= 2 * (risk(f, theta_star) - bayes_risk) + error


def regret(guess: Term, truth: Term, label: Term) -> Term:
    return (guess - label) ** 2 / 2 - (truth - label) ** 2 / 2


g = define("g", lambda s, theta: regret(f(s, theta), m(s), y(s)))
noise = regression(f, in_the_ball, M_y)


@Theorem(
    "ching25/oracle/excess",
    title="The oracle inequality for the excess risk",
    source=f"{SLIDES}; the form of the quoted theorem that the final results need",
    given=smooth
    | noise
    | {
        "predictions": clipped,
        "comparator": size(theta_star) <= r,
        "minimiser": minimises_the_empirical_risk(f, theta_star),
    },
    claims={"bound": excess_at_most(f, generalisation_error(P, r, Lip, M_y, Gamma))},
    instances=uniform.LENGTH,
    notes=[
        READING,
        "m is the regression function at the query. The class is a ball in any norm on the parameters, and its "
        "covering number is bounded by volumes. The constants are ours, from Bernstein's inequality.",
    ],
).proved_by
def excess_oracle(p: Script) -> None:
    """The mean regret bounds its variance."""

    def bounds(s: Term, *members: Term) -> list[Any]:
        return [at(noise["labels"], s), at(noise["regression function"], s), *(at(clipped, s, v) for v in members)]

    p.have(in_the_ball(lambda v: forall(Outcomes, lambda s: abs(g(s, v)) <= 2 * M_y**2)))
    p.have(
        forall((Vectors(P), Outcomes), lambda v, s: g(s, v) ** 2 <= 4 * M_y**2 * (f(s, v) - m(s)) ** 2),
        using=lambda v, s: [*bounds(s, v)],
    )
    variance = p.use(
        lambda v: monotone.at(X=lambda s: g(s, v) ** 2, Y=lambda s: 4 * M_y**2 * (f(s, v) - m(s)) ** 2), over=Vectors(P)
    )
    p.have(
        in_the_ball(lambda v: expectation(lambda s: g(s, v) ** 2) <= 8 * M_y**2 * expectation(lambda s: g(s, v))),
        using=lambda v: [at(variance, v)],
    )
    p.use(uniform.curved_loss.at(f=g, n=Gamma, Lip=2 * M_y * Lip, b=2 * M_y**2, c=8 * M_y**2))
