"""Corollary C.2: in the Bayesian linear model, the transformer of Theorem C.1 comes within eps of the Bayes risk."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER, prompts as setting
from attnproof.theorems.bai23.descent import ridge
from attnproof.theorems.bai23.linear import gaussian_design
from attnproof.theorems.bai23.linear.bounded_ridge import alpha, delta, sigma
from attnproof.theorems.bai23.linear.gaussian_design import B_star, Bx, failures, ridge_loss, x, x_query, y, y_query
from attnproof.theorems.bai23.linear.near_optimal import R, repaired_split
from attnproof.theorems.bai23.linear.simulations import bayes_risks
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.probability.events import in_the_mean
from attnproof.theorems.probability.iterated import in_the_double_mean

y_hat, Y, target, gap, bad = random_variables("y_hat Y target gap bad", arguments=2)
tau = positive("tau")
Variable = Callable[[Term, Term], Term]


def upper(b: Term, t: Term, gap: Term, bad: Term) -> Term:
    return (b - t) ** 2 + 2 * R * (tau + gap**2 / tau) + 4 * R**2 * bad + 4 * t**4 / R**2


def tracking(target: Variable, gap: Variable, bad: Variable) -> Term:
    def near(o: Term, q: Term) -> Term:
        return abs(y_hat(o, q) - target(o, q)) <= abs(gap(o, q))

    return forall(Outcomes, lambda o, q: (bad(o, q) >= 0) & (near(o, q) | (bad(o, q) >= 1)))


tracks = tracking(target, gap, bad)


@Lemma(
    "bai23/cor-C.2/clipping",
    title="The risk of a clipped predictor that mostly stays near a target",
    source=f"{PAPER}, section J.4",
    given={"near the target": tracks},
    claims={
        "bound": expectation(lambda o, q: (clip(y_hat(o, q), R) - Y(o, q)) ** 2)
        <= expectation(lambda o, q: upper(target(o, q), Y(o, q), gap(o, q), bad(o, q)))
    },
    notes="A label beyond the clipping radius is paid for by its fourth moment.",
).proved_by
def clipping(p: Script) -> None:
    """By the size of the label."""
    gaps = p.use(repaired_split)
    nearer = p.have(forall(Reals, lambda b, t: implies(abs(t) <= R, (clip(b, R) - t) ** 2 <= (b - t) ** 2)))
    large = p.have(
        forall(Reals, lambda a, t: implies((abs(t) >= R) & (abs(a) <= R), (a - t) ** 2 <= 4 * t**4 / R**2)),
        using=lambda a, t: [(a - t) ** 2 <= 4 * t**2],
    )
    cases = p.have(
        forall(
            Reals,
            lambda more, far, gap, bad: implies(
                (more <= 4 * R * far) & (more <= 4 * R**2) & (bad >= 0) & ((far <= abs(gap)) | (bad >= 1)),
                more <= 2 * R * (tau + gap**2 / tau) + 4 * R**2 * bad,
            ),
        )
    )

    def close(a: Term, b: Term, gap: Term, bad: Term) -> Term:
        return (bad >= 0) & ((abs(a - b) <= abs(gap)) | (bad >= 1))

    small_label = p.have(
        forall(
            Reals,
            lambda a, b, t, gap, bad: implies(
                close(a, b, gap, bad) & (abs(t) <= R), (clip(a, R) - t) ** 2 <= upper(b, t, gap, bad)
            ),
        ),
        using=lambda a, b, t, gap, bad: [
            at(gaps, a, b, t),
            at(nearer, b, t),
            at(cases, (clip(a, R) - t) ** 2 - (clip(b, R) - t) ** 2, abs(a - b), gap, bad),
        ],
    )
    large_label = p.have(
        forall(
            Reals,
            lambda a, b, t, gap, bad: implies(
                (bad >= 0) & (abs(t) >= R), (clip(a, R) - t) ** 2 <= upper(b, t, gap, bad)
            ),
        ),
        using=lambda a, b, t: [at(large, clip(a, R), t)],
    )

    def bound(o: Term, q: Term) -> Term:
        return upper(target(o, q), Y(o, q), gap(o, q), bad(o, q))

    p.have(
        forall(Outcomes, lambda o, q: (clip(y_hat(o, q), R) - Y(o, q)) ** 2 <= bound(o, q)),
        using=lambda o, q: [
            at(tracks, o, q),
            *(
                at(case, y_hat(o, q), target(o, q), Y(o, q), gap(o, q), bad(o, q))
                for case in (small_label, large_label)
            ),
        ],
    )
    in_the_double_mean(p, lambda o, q: (clip(y_hat(o, q), R) - Y(o, q)) ** 2, bound)


iterate = ridge.ridge.variant(
    id="bai23/thm-C.1/iterate",
    title="The ridge network predicts with an iterate that the query does not move",
    source=f"{PAPER}; Theorem C.1, as section J.4 uses it",
    layers=None,
    heads=None,
    norm=None,
    error=None,
    claims={
        "iterate": lambda out: (
            (norm(out.query.w - ridge.w(ridge.T)) <= 0)
            & equal(out.prediction, dot(out.query.w, setting.prompt.query.x))
            & (norm(out.query.w - ridge.w_ridge) <= ridge.eps / setting.Bx)
        )
    },
)

w_ridge, w_hat = random_variables("w_ridge w_hat", shape=d)
lam = define("lam", d * sigma**2 / N)
Bw = define("B_w", 2 * (B_star + 100 * (sigma + 1)))
By = define("B_y", B_star * Bx + 2 * sigma * sqrt(N))
parameters = {"lam": lam, "alpha": alpha, "beta": 25, "Bx": Bx, "By": By, "Bw": Bw, "eps": Bx * tau}


def data(o: Term) -> dict[str, Any]:
    return {"x": lambda j: x(o, j), "y": lambda j: y(o, j), "w_ridge": w_ridge(o)}


solution = forall(Outcomes, lambda o: minimises(w_ridge(o), ridge_loss(lambda j: x(o, j), lambda j: y(o, j))))
network = guarantee(
    lambda o, q: iterate.at(**parameters, **data(o), x_query=x_query(q)),
    "iterate",
    lambda o, q: {"y": y_hat(o, q), "w": w_hat(o)},
    partial=["w"],  # the iterate never reads the query
)


def bayes(o: Term, q: Term) -> Term:
    return dot(w_ridge(o), x_query(q))


def within(o: Term) -> Term:
    return indicator(norm(w_hat(o) - w_ridge(o)) <= tau)


def query_error(o: Term, q: Term) -> Term:
    return within(o) * dot(w_hat(o) - w_ridge(o), x_query(q))


def good(o: Term) -> Term:
    first, *others = gaussian_design.events(o).values()
    for event in others:
        first &= event
    return first


def on_the_good_event(p: Script) -> None:

    def drawn(o: Term) -> dict[str, Any]:
        g, e = gaussian(independent(o, gaussian_design.PRIOR), d), gaussian(independent(o, gaussian_design.NOISE), N)
        return {"g": g, "e": e, "x": lambda j: x(o, j), "w_ridge": w_ridge(o)}

    p.have((alpha <= 25) & (alpha + lam > 0))
    p.have(Bx * tau < Bx * Bw / 2)
    p.use(lambda o: gaussian_design.bounded_data.at(**drawn(o), B_star=B_star, B_x=Bx), over=Outcomes, when=good)
    kept = p.have(forall(Reals, lambda s, r: implies(r <= Bx * tau / Bx, abs(s) <= abs(indicator(r <= tau) * s))))
    p.have(
        tracking(bayes, query_error, failures),
        using=lambda o, q: [at(kept, dot(w_hat(o) - w_ridge(o), x_query(q)), norm(w_hat(o) - w_ridge(o)))],
    )


def risk(R: Term) -> Term:
    return expectation(lambda o, q: (clip(y_hat(o, q), R) - y_query(o, q)) ** 2 / 2)


def excess(R: Term) -> Term:
    return 2 * R * tau + 12 * R**2 * delta + 48 * (3 + sigma**4) / R**2


bayes_risk = define("BayesRisk", expectation(lambda o, q: (bayes(o, q) - y_query(o, q)) ** 2 / 2))


@Lemma(
    "bai23/cor-C.2/risk",
    title="The risk of the ridge network in the Bayesian linear model",
    source=f"{PAPER}, section J.4",
    given=gaussian_design.enough_examples | {"accuracy": tau <= 1, "ridge solution": solution, "network": network},
    claims={"bound": risk(R) <= bayes_risk + excess(R)},
).proved_by
def any_accuracy(p: Script) -> None:
    """The excess risk is a sum of three small terms."""

    def squared(o: Term) -> Term:
        return expectation(lambda q: query_error(o, q) ** 2)

    on_the_good_event(p)
    p.use(clipping.at(Y=y_query, target=bayes, gap=query_error, bad=failures))
    p.use(lambda o: gaussian_design.query_moments.at(v=w_hat(o) - w_ridge(o)), "2", over=Outcomes)
    small = p.have(
        forall(
            Reals,
            lambda s, moment: implies((s >= 0) & equal(moment, s**2), indicator(s <= tau) ** 2 * moment <= tau**2),
        )
    )
    p.have(
        forall(Outcomes, lambda o: squared(o) <= tau**2),
        using=lambda o: [
            at(small, norm(w_hat(o) - w_ridge(o)), expectation(lambda q: dot(w_hat(o) - w_ridge(o), x_query(q)) ** 2))
        ],
    )
    in_the_mean(p, squared, lambda o: tau**2)
    p.use(gaussian_design.good_events)
    p.use(gaussian_design.label_moment)


eps, m = positive("eps m")
choices = {
    "accuracy": eps <= 1,
    "scale": equal(m, 16 * (1 + sigma**2) / eps),
    "chance": equal(delta, 1 / (2 * m) ** 3) & (delta <= 1),
    "tolerance": equal(tau, 1 / m**2),
}
EXAMPLE = [{"d": 1, "N": 100, "sigma": 1, "eps": 1, "m": 32, "delta": Fraction(1, 64**3), "tau": Fraction(1, 32**2)}]
layers = iterate.at(**parameters).sizes["layers"]
depth = 6 * (225 + 900 / sigma**2) * log(3 * m) + 2


@Lemma(
    "bai23/cor-C.2/sizes",
    title="The depth of the nearly-Bayes network",
    source=f"{PAPER}, section J.4",
    given=choices,
    claims={"bound": layers <= depth},
    points=EXAMPLE,
    notes="Section J.4 prints the condition number upside down; it is read as (beta + lam)/(alpha + lam).",
).proved_by
def shallow(p: Script) -> None:
    """The condition number is bounded."""
    kappa, most = (25 + lam) / (alpha + lam), 225 + 900 / sigma**2
    ratio = Bx * Bw / (2 * Bx * tau)
    steps = p.have(
        forall(
            Reals,
            lambda a, b, s, t: implies(
                (a >= 0) & (a <= b) & (s <= 3 * t) & (t >= 0), ceil(2 * a * s) + 1 <= 6 * b * t + 2
            ),
        )
    )
    p.have((kappa >= 0) & (kappa <= most))
    p.have(log(1 / delta) <= 6 * m)
    logarithm = p.have(forall(Reals, lambda s: implies((s > 0) & (s <= (3 * m) ** 3), log(s) <= 3 * log(3 * m))))
    p.have((ratio > 0) & (ratio <= (3 * m) ** 3))
    p.have(
        layers <= depth, using=[log(3 * m) >= 0, at(logarithm, ratio), at(steps, kappa, most, log(ratio), log(3 * m))]
    )


@Corollary(
    "bai23/cor-C.2",
    title="Nearly-Bayes linear regression",
    source=f"{PAPER}, Corollary C.2",
    given=choices
    | {"dimension": d <= 10 * N, "sample size": N >= 24 * log(2 * m), "ridge solution": solution, "network": network},
    claims={"risk": risk(m) <= bayes_risk + eps, "depth": layers <= depth},
    points=EXAMPLE,
    simulations=bayes_risks,
    notes=[
        "y_hat and w_hat are the prediction and the slot w of the network of Theorem C.1. The slot holds an iterate of "
        "gradient descent, which is a function of the sample alone.",
        "The constants in O(.) are ours, for eps <= 1. They depend on sigma, as those of the paper's proof do. "
        "The first hypotheses only choose m, delta and tau from eps.",
        "The corollary names no radii, and ours differ from the proof's. That of w_star is repaired; see "
        "bai23/cor-C.2/radius. The prediction is clipped at m in place of B_y, which keeps N and d out of the depth. "
        "B_y grows like sigma sqrt(N), so the proof's closing remark on the norm is not claimed.",
    ],
).proved_by
def nearly_bayes(p: Script) -> None:
    p.use(any_accuracy.at(R=m))
    p.use(shallow)
