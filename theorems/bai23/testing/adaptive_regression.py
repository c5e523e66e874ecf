"""Propositions M.4 and D.2: one transformer runs logistic regression on binary labels, and least squares on others."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.gradient_step import C, M, a, c, e
from attnproof.theorems.bai23.descent.ridge import Sigma
from attnproof.theorems.bai23.glm.fitting import beta, eps, f, g
from attnproof.theorems.bai23.prompts import R, d
from attnproof.theorems.bai23.testing import binary_labels as binary, solvers
from attnproof.theorems.bai23.testing.binary_labels import Psi_binary, Psi_tents, half, labels_avoid, narrow, statistic
from attnproof.theorems.bai23.testing.scratch import with_scratch
from attnproof.theorems.bai23.testing.solvers import LINK, T, line, link, parameters, u_log, u_LS, units, w_log, w_LS

eps_test, eps_0 = positive("eps_test eps_0")
H = with_scratch(w=Vector(d, value=0), v=Vector(d, value=0), flag=Scalar(value=0))


def gate(width: Term) -> Term:
    return binary.threshold(Psi_tents(width))


def mixture(width: Term, x: Term = H.query.x) -> Term:
    """Equation (37)."""
    return gate(width) * f(dot(u_log(T), x)) + (1 - gate(width)) * dot(u_LS(T), x)


adaptive = Proposition(
    "bai23/prop-M.4/network",
    Transformer(
        Stated(binary.type_check(H.flag), {H.flag: Psi_tents(eps_test)}),
        Stated(Attention(binary.threshold_heads(H.flag, H.flag), solvers.erase(H.flag)), {H.flag: gate(eps_test)}),
        Parallel(solvers.least_squares_descent, solvers.link_descent(H.v)),
        Attention(
            heads(M, lambda m: Head(query=[a(m) * H.x, e(m) * H.one], key=[H.v, H.one], value={H.y: c(m) * H.flag})),
            solvers.weighted_read_out(H.one - H.flag),
        ),
    ),
    on=H,
    title="The adaptive network on any prompt",
    source=f"{PAPER}, equation (37) in the proof of Proposition M.4",
    given=parameters,
    maps={H.w: u_LS(T), H.v: u_log(T), H.flag: gate(eps_test), H.y: H.y + mixture(eps_test, H.x)},
    claims={"prediction": lambda out: equal(out.prediction, mixture(eps_test))},
    layers=exactly(T + 3),
    heads=exactly(Max(M + 4, 6)),
    dimension=exactly(3 * d + 4),
    notes=[
        "The paper joins three networks without giving the matrices, so the joints are ours. Storing the statistic, "
        "its threshold and two predictions would take 3d + 7 rows. Here the threshold replaces the statistic, and "
        "the read-out's values carry the weights of the mixture.",
        "Both solvers take the T steps of Theorem C.1, with the gate of the repaired Proposition I.1.",
        "The logistic solver sees the features unscaled, whatever the test says. The bound for real labels does not "
        "mention its solution, so that need not exist.",
        "A rejected solver may diverge. Its weight in the mixture is exactly 0, but not after rounding. "
        "So in floating point, beta should bound the curvature of both losses.",
    ],
)


def near_logistic(prediction: Term) -> Term:
    return abs(prediction - g(dot(H.query.x, w_log))) <= eps


def near_least_squares(prediction: Term) -> Term:
    return abs(prediction - dot(H.query.x, w_LS)) <= eps


TANGENT = (  # the sigmoid's tangent at 0 as the link
    {"d": 1, "Bx": 1, "By": 1, "Bw": 1, "eps": 0.1, "eps_g": 0.02, "x_query": [1], "w_log": [0]}
    | {"M": 3, "c": [0.25, -0.25, 0.5], "a": [1, -1, 0], "e": [0, 0, 1], "C": 1}
    | {"g": lambda s: half + s / 4, "G": lambda s: s / 2 + s**2 / 8, "A": lambda u, v: Sigma / 4}
)


@Lemma(
    "bai23/prop-M.4/classification",
    on=H,
    title="On binary labels, the mixture is the logistic prediction",
    source=f"{PAPER}; a step in the proof of Proposition M.4",
    given=parameters | units | link | solvers.well_conditioned_link | {"binary labels": binary.binary_labels},
    claims={"error": near_logistic(mixture(eps_test))},
    points=[TANGENT | {"N": 2, "x": [[1], [1]], "y": [0, 1], "alpha": 0.25, "beta": 1, "eps_g": 0.01, "eps_test": 0.1}],
    notes="It holds for every width of the test. A wide test overshoots 1, and the threshold caps it.",
).proved_by
def open_gate(p: Script) -> None:
    p.have(Psi_tents(eps_test) >= 1, using=[at(p.use(statistic, "binary labels"))])
    p.use(solvers.logistic)


closed_gate = Lemma(
    "bai23/prop-M.4/regression",
    on=H,
    title="If the test fails, the mixture is the least squares prediction",
    source=f"{PAPER}; a step in the proof of Proposition M.4",
    given=parameters | solvers.well_conditioned | {"narrow test": narrow, "failed test": Psi_binary <= half},
    claims={"error": near_least_squares(mixture(eps_test))},
    proof=lambda p: [p.use(statistic, "six ReLUs"), p.use(solvers.least_squares)],
)

classification = binary.binary_labels & solvers.good_for_the_link


def regression(event: Term) -> Term:
    return event & solvers.good_for_least_squares


def norm_bound(width: Term) -> Term:
    return 5 + R + C + 2 * (C + 6) / beta + 18 / width


SIZES = (
    "The orders of the depth and the norm have explicit constants. The heads and the norm are bounded in the size M "
    "and the weight C of the link's sum of ReLUs. For those that Bach's approximation theorem gives, see "
    "bai23/prop-M.4/heads and bai23/prop-M.4/norm."
)


@Proposition(
    "bai23/prop-M.4",
    adaptive.at(eps_test=eps),
    on=H,
    title="Adaptive regression or classification",
    source=f"{PAPER}, Proposition M.4",
    given=parameters | units | link,
    layers=solvers.depth,
    heads=M + 5,
    dimension=3 * d + 4,
    norm=norm_bound(eps),
    claims={
        "classification": lambda out: implies(classification, near_logistic(out.prediction)),
        "regression": lambda out: implies(regression(labels_avoid(eps_0)), near_least_squares(out.prediction)),
    },
    instances=[line],
    points=[TANGENT | {"N": 1, "x": [[1]], "y": [0.01], "w_LS": [0.01], "eps_0": 0.01, "alpha": 1, "beta": 1}],
    errata={
        "regression": "One symbol is both the accuracy and the width of the test. Real labels that are near 0 or 1 "
        "on the scale of the accuracy pass as binary."
    },
    notes=[
        "The claim on regression is stated for labels that stay eps_0 away from 0 and 1. A law of such labels is "
        "(C, eps_0)-not-concentrated for every C. No probability is claimed.",
        "The statement allows any eps up to B_x B_w/10, and also says that eps depends on (C, eps_0). "
        "The first is taken here. The repair gives each role its own symbol, which is probably what was meant.",
        "The counterexample's link is the sigmoid's tangent at 0. The two differ by less than eps_g on [-R, R], "
        "so the same weights serve the sigmoid.",
        *LINK,
        SIZES,
    ],
).proved_by
def adaptive_regression(p: Script) -> None:
    p.use(open_gate.at(eps_test=eps), when=classification)


@adaptive_regression.repaired(
    network=adaptive,
    given=parameters | units | link | {"narrow test": narrow},
    norm=norm_bound(eps_test),
    claims={
        "classification": lambda out: implies(classification, near_logistic(out.prediction)),
        "regression": lambda out: implies(regression(labels_avoid(eps_test)), near_least_squares(out.prediction)),
        "test": lambda out: implies(regression(Psi_binary <= half), near_least_squares(out.prediction)),
    },
    notes=[
        "The test has its own width eps_test, at most 1/2, and the norm holds its inverse. "
        "For a law that is (C, eps_0)-not-concentrated, take eps_test = min(eps_0, 1/(4C), 1/2).",
        "The claim 'test' is the paper's on the event that Psi_binary <= 1/2. The event's probability is not claimed.",
        *LINK,
        SIZES,
    ],
).proved_by
def repaired_adaptive_regression(p: Script) -> None:
    p.use(open_gate, when=classification)
    p.use(closed_gate, when=regression(Psi_binary <= half))
    p.use(closed_gate, when=regression(labels_avoid(eps_test)))


informal = repaired_adaptive_regression.variant(
    id="bai23/prop-D.2",
    title="Adaptive regression or classification (informal)",
    source=f"{PAPER}, Proposition D.2",
    heads=None,
    dimension=None,
    norm=None,
    notes="The formal result is bai23/prop-M.4/repaired, whose hypotheses these are. No probability is claimed.",
)
