"""Proposition F.4 for the two processes of Theorem K.3. Each is a function of <w, x> times a function of <v, x>."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm.tasks import Kx, ball_and_sphere, in_the_ball, only, x
from attnproof.theorems.bai23.prompts import Bw, N, d
from attnproof.theorems.probability.concentration import deviation
from attnproof.theorems.probability.sub_gaussian import SG, bernstein_width

K_F, L_F, L_Phi, t = positive("K_F L_F L_Phi t")
F, Phi = random_variables("F", arguments=2), function("Phi")


def entropy(lipschitz: Operand, scale: Operand) -> Term:
    """For each dimension, the logarithm of the size of the coarsest net."""
    return log(5 + 20 * lipschitz * Kx * Bw / scale)


def uniformly_near(value: Callable[[Term, Term, Term], Term], o: Term, width: Term) -> Term:
    return ball_and_sphere(lambda w, v: abs(deviation(lambda q: value(w, v, q), N, o)) <= width)


def process(w: Term, v: Term, q: Term) -> Term:
    return F(q, dot(w, x(q))) * Phi(dot(v, x(q)))


width = 7 * K_F * L_Phi * Kx * bernstein_width(t, N)
bound = probability(lambda o: ~uniformly_near(process, o, width)) <= 4 * exp(d * entropy(L_F, K_F) - t)
chaining = Lemma(
    "bai23/thm-K.3/chaining",
    title="Uniform concentration over a ball and a sphere",
    source=f"{PAPER}; Proposition F.4, as sections K.3 and K.4 apply it",
    given=only("covariates")
    | {
        "size": in_the_ball(lambda w: SG(lambda q: F(q, dot(w, x(q))), K_F)),
        "first factor": forall(
            Outcomes, lambda q: forall(Reals, lambda a, b: abs(F(q, a) - F(q, b)) <= L_F * abs(a - b))
        ),
        "second factor": forall(Reals, lambda a, b: abs(Phi(a) - Phi(b)) <= L_Phi * abs(a - b)),
        "origin": equal(Phi(0), 0),
    },
    claims={"bound": bound},
    premises=[assumed("Proposition F.4, chained over w and v together", bound)],
    instances=[{Phi: lambda s: 0}],
    notes=[
        "The kernel does not check the chaining, and the constants are ours. In the distance "
        "L_F K_x |w - w'|/K_F + |v - v'|, the increments are sub-exponential with the scale K_F L_Phi K_x. "
        "Take nets at the distances 2^-k, and Bernstein's inequality at the level (1 + k) t on the links into net k. "
        "The widths add up to 1 + the sum of 2^(1 - k) (1 + k), which is 7.",
        "Chaining over v too replaces the paper's net of directions, whose radius eps_v is printed as its inverse.",
    ],
)
