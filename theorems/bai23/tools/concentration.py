"""Lemmas F.1 to F.4, Theorem F.1 and Proposition F.4: concentration."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.probability import chaining as dudleys
from attnproof.theorems.probability.chaining import ONE_POINT, READING, J, X, chaining, process, psi, rare
from attnproof.theorems.samples import uniform_means
from attnproof.theorems.samples.gaussian_tails import gaussian_correlation, gaussian_length, gaussian_singular_values
from attnproof.theorems.samples.processes import SEPARABLE, gauge_of_a_sample_mean, supremum_of_a_process
from attnproof.theorems.samples.second_moments import second_moment_in_a_direction, second_moments_are_bounded
from attnproof.theorems.samples.uniform_means import sub_exponential_means_are_uniform, sub_gaussian_mean

D, t = positive("D"), nonnegative("t")
SIGN = "The statement does not say that delta is at least 0, which is evidently meant."


length = gaussian_length.restated("bai23/lem-F.1", source=f"{PAPER}, Lemma F.1", notes=SIGN)
matrix = gaussian_singular_values.restated(
    "bai23/lem-F.2",
    source=f"{PAPER}, Lemma F.2",
    notes=[
        SIGN,
        "The singular values are the extremes of |Xv|/|v|. The statement names sigma_min twice, an evident typo.",
    ],
)
correlation = gaussian_correlation.restated("bai23/lem-F.4", source=f"{PAPER}, Lemma F.4")
second_moment_in_a_direction.restated("bai23/lem-F.3/direction", source=PAPER)
second_moments = second_moments_are_bounded.restated(
    "bai23/lem-F.3",
    source=f"{PAPER}, Lemma F.3",
    notes=[
        "The universal constant is C_0 = 4. The vectors need not have one law, nor mean zero.",
        "K-sub-Gaussian is read as SG(K), which section F calls K^2-sub-Gaussian. Read literally the lemma fails: "
        "for K = 0.01 and x = +-sqrt(K log 2), the second moment is 0.0069 and 8 K^2 is 0.0008.",
        "The operator norm is the largest value of the form Q on the unit ball. v_top attains it; every sample has "
        "such a direction. The sub-Gaussian bound passes from the sphere to the ball, where it is stated.",
    ],
)
ORLICZ = "psi(0) = 0, as for any Orlicz norm. The definition of that norm has a misplaced brace."

as_printed = probability(lambda o: dudleys.varies_little(o, X, 8 * (J + t))) <= 1 / psi(t / D)

dudley = Theorem(
    "bai23/thm-F.1",
    title="Dudley's bound in an Orlicz norm",
    source=f"{PAPER}, Theorem F.1",
    given=process,
    claims={"bound": implies(dudleys.supermultiplicative(psi), as_printed)},
    instances=ONE_POINT,
    unknown={
        "bound": "False, since the inequality in the event is reversed. For the zero process the event is certain, "
        "while for psi(x) = exp(x^2) - 1 and t = 2D the bound is 1/(e^4 - 1)."
    },
    notes=[READING, SEPARABLE, ORLICZ],
)

repaired_dudley = dudley.repaired(
    claims={"bound": rare},
    proof=lambda p: p.use(chaining),
    notes=[READING, SEPARABLE, ORLICZ, "The bound is on the probability that the supremum exceeds 8(J + t)."],
)


gauge_of_a_sample_mean.restated("bai23/prop-F.4/gauge", source=PAPER)
supremum_of_a_process.restated(
    "bai23/prop-F.4/process",
    source=PAPER,
    notes="The paper chains within each ball of a coarse net. One chain in the truncated metric does the same.",
)
uniform_means.sub_gaussian_means_are_uniform.restated("bai23/prop-F.4", source=f"{PAPER}, Proposition F.4")
sub_gaussian_mean.restated("bai23/prop-F.4/sub-gaussian-mean", source=PAPER)
sub_exponential_means_are_uniform.restated("bai23/prop-F.4/sub-exponential", source=f"{PAPER}, Proposition F.4")
uniform_means.sub_exponential_mean.restated("bai23/prop-F.4/sub-exponential-mean", source=PAPER)
