"""Section M.3.2: labels that are not concentrated around 0 and 1 fail the binary test, so least squares is run."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.bai23.testing.adaptive_regression import eps_0, repaired_adaptive_regression
from attnproof.theorems.bai23.testing.binary_labels import distance, half
from attnproof.theorems.bai23.testing.sampled_prompts import Sample, y_hat
from attnproof.theorems.bai23.testing.simulations import binary_test
from attnproof.theorems.bai23.testing.solvers import line, link, parameters, units
from attnproof.theorems.probability.concentration import deviation
from attnproof.theorems.probability.events import in_the_mean, likely
from attnproof.theorems.probability.sub_gaussian import upper_hoeffding

C, r, F = positive("C_y"), positive("r"), function("F")


def density_at_most(bound: Term, centre: int) -> Term:
    def inside(s: Term, t: Term) -> Term:
        return (centre - eps_0 <= s) & (s <= t) & (t <= centre + eps_0)

    return forall(Reals, lambda s, t: implies(inside(s, t), F(t) - F(s) <= bound * (t - s)))


def law(bound: Term) -> dict[str, Term]:
    return {
        "increasing": forall(Reals, lambda s, t: implies(s <= t, F(s) <= F(t))),
        "range": forall(Reals, lambda s: (F(s) >= 0) & (F(s) <= 1)),
        "density near 0": density_at_most(bound, 0),
        "density near 1": density_at_most(bound, 1),
        "radius": r <= eps_0,
    }


def uniform(s: Term) -> Term:
    """The distribution function of the uniform law on [-1/2, 3/2]."""
    return half + clip(s - half, 1) / 2


second = Max(r, 1 - r)  # where the second interval starts, if it overlaps the first
mass = define("mass", F(r) - F(-r) + F(1 + r) - F(second))
DISTRIBUTION = "F is the distribution function of the label. The paper's C is called C_y, and its eps is called r."

density = Lemma(
    "bai23/sec-M.3.2",
    title="A bounded density is not concentrated around 0 and 1",
    source=f"{PAPER}, section M.3.2",
    given=law(C),
    claims={"bound": mass <= C * r},
    points=[{"F": uniform, "C_y": 0.5, "eps_0": 0.1, "r": 0.1}],
    errata={"bound": "The two intervals have the total length 4 r, so the mass can be 4 C_y r."},
    notes=DISTRIBUTION,
)
repaired_density = density.repaired(
    given=law(C / 4),
    proof=lambda p: p.have(
        mass <= C * r, using=[at(density_at_most(C / 4, 0), -r, r), at(density_at_most(C / 4, 1), second, 1 + r)]
    ),
    points=[{"F": uniform, "C_y": 2, "eps_0": 0.1, "r": 0.1}],
    notes=[DISTRIBUTION, "The density is at most C_y/4."],
)

sample = Sample(random_variables("x", shape=d), random_variables("y"), random_variables("w_LS", shape=d))
y = sample.y
width = define("eps_test", Min(eps_0, 1 / (4 * C), half))


def near_binary(s: Term) -> Term:
    return probability(lambda q: distance(y(q)) <= s)


not_concentrated = forall(Reals, lambda s: implies((s > 0) & (s <= eps_0), near_binary(s) <= C * s))


def tent(q: Term, width: Term) -> Term:
    return Max(0, 1 - distance(y(q)) / width)


def test_fails(o: Term, width: Term) -> Term:
    return mean(N, lambda j: tent(independent(o, j), width)) <= half


@Lemma(
    "bai23/prop-M.4/power",
    title="The power of the binary test",
    source=f"{PAPER}; the last step in the proof of Proposition M.4",
    given={"not concentrated": not_concentrated, "narrow test": (r <= eps_0) & (4 * C * r <= 1)},
    claims={"bound": probability(lambda o: test_fails(o, r)) >= 1 - exp(-N / 8)},
    notes="The test has the width r. The printed chain has two equations where only inequalities hold.",
).proved_by
def power(p: Script) -> None:

    def score(q: Term) -> Term:
        return tent(q, r)

    def strays(o: Term) -> Term:
        return deviation(score, N, o) >= half / 2

    in_the_mean(p, score, lambda q: indicator(distance(y(q)) <= r))
    p.have(expectation(score) <= half / 2, using=[at(not_concentrated, r)])
    p.use(upper_hoeffding.at(X=score, n=N, a=0, b=1, t=half / 2))
    p.have(forall(Outcomes, lambda o: test_fails(o, r) | strays(o)))
    likely(p, lambda o: test_fails(o, r), strays)


network = guarantee(
    lambda o: repaired_adaptive_regression.at(eps_test=width, **sample.prompt(o)), "test", lambda o: {"y": y_hat(o)}
)


def regresses(o: Term) -> Term:
    return implies(sample.well_conditioned(o), sample.near_least_squares(o))


@Proposition(
    "bai23/prop-M.4/probability",
    title="Adaptive regression, with high probability",
    source=f"{PAPER}, Proposition M.4",
    given=parameters | units | link | sample.bounded | {"not concentrated": not_concentrated, "network": network},
    claims={"regression": probability(regresses) >= 1 - exp(-N / 8)},
    instances=[line],
    simulations=[binary_test],
    notes=[
        "y_hat is the prediction of bai23/prop-M.4/repaired, whose test has the width min(eps_0, 1/(4 C_y), 1/2). "
        "With the accuracy as the width, the claim fails on every sample of some laws; see bai23/prop-M.4.",
        "The paper's C is called C_y, and its c is 1/8.",
        Sample.READING,
    ],
).proved_by
def adaptive_probability(p: Script) -> None:
    p.use(power.at(r=width))
    sample.within_bounds(p)
    in_the_mean(p, lambda o: indicator(test_fails(o, width)), lambda o: indicator(regresses(o)))


informal = adaptive_probability.variant(
    id="bai23/prop-D.2/probability",
    title="Adaptive regression, with high probability (informal)",
    source=f"{PAPER}, Proposition D.2",
    simulations=(),
    notes="The formal result is bai23/prop-M.4/probability, whose hypotheses these are. The informal statement "
    "leaves out that the sample must be well-conditioned.",
)
