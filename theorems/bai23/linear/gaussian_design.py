"""The Bayesian linear model of Corollary C.2, and the good events of section J.4.

An outcome o is a task with its sample, and an outcome q is a query.
"""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.bounded_ridge import alpha, any_ridge, delta, radius, sigma
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.probability import gaussians
from attnproof.theorems.probability.events import Event, covered, in_the_mean, union_bound
from attnproof.theorems.probability.gaussians import energy, length_moments, length_tail, linear_moments, moments
from attnproof.theorems.probability.iterated import in_the_double_mean
from attnproof.theorems.probability.measure import monotone, same_law

PRIOR, DESIGN, NOISE = 1, 2, 3  # the independent parts of an outcome
B_star = define("B_w_star", 1 + sqrt(2 * log(1 / delta) / d))
Bx = define("B_x", sqrt(d) + sqrt(2 * log(N / delta)))
enough_examples = {"confidence": delta <= 1, "dimension": d <= 10 * N, "sample size": N >= 8 * log(1 / delta)}


def w_star(o: Term) -> Term:
    return gaussian(independent(o, PRIOR), d) / sqrt(d)


def x(o: Term, j: Term) -> Term:
    return gaussian(independent(independent(o, DESIGN), j), d)


def y(o: Term, j: Term) -> Term:
    return dot(w_star(o), x(o, j)) + sigma * gaussian(independent(o, NOISE), N)[j]


def x_query(q: Term) -> Term:
    return gaussian(independent(q, DESIGN), d)


def y_query(o: Term, q: Term) -> Term:
    return dot(w_star(o), x_query(q)) + sigma * gaussian(independent(q, NOISE))


printed_tail = Lemma(
    "bai23/cor-C.2/radius",
    title="The radius that holds the true weights",
    source=f"{PAPER}; the bound on the event E_pi in section J.4",
    given={"confidence": delta <= 1},
    claims={"bound": proof_step(exp(-d * (radius - 1) ** 2 / 2) <= delta / 2)},
    points=[{"d": 1, "delta": 1e-6}],
    errata={"bound": "Lemma F.1 gives sqrt(delta)/2. At d = 1, delta = 1e-6 the probability itself is 9.6e-7."},
    notes="The left side is what Lemma F.1 gives for the chance that the weights are longer than the radius.",
)
repaired_tail = printed_tail.repaired(
    claims={"bound": proof_step(exp(-d * (sqrt(2 * log(2 / delta) / d)) ** 2 / 2) <= delta / 2)},
    notes="The radius is 1 + sqrt(2 log(2/delta)/d).",
)


def covariance(o: Term) -> Term:
    def row(j: Term) -> Term:
        return gaussian(independent(o, j), d)

    return mean(N, lambda j: outer(row(j), row(j)))


def short(o: Term) -> Term:
    return norm(gaussian(o, d)) <= Bx


EVENTS: dict[str, tuple[int, Event]] = {
    "short truth": (PRIOR, lambda o: norm(gaussian(o, d)) <= sqrt(d) * B_star),
    "small noise": (NOISE, lambda o: norm(gaussian(o, N)) <= 2 * sqrt(N)),
    "smallest eigenvalue": (DESIGN, lambda o: eigenvalues_at_least(alpha, covariance(o))),
    "largest eigenvalue": (DESIGN, lambda o: eigenvalues_at_most(25, covariance(o))),
    "short rows": (DESIGN, lambda o: forall(N, lambda j: short(independent(o, j)))),
}


def events(o: Term) -> dict[str, Term]:
    return {name: event(independent(o, part)) for name, (part, event) in EVENTS.items()}


def failures(o: Term, q: Term) -> Term:
    """How many of the good events fail."""
    return sum((indicator(~event) for event in events(o).values()), indicator(~short(independent(q, DESIGN))))


@Lemma(
    "bai23/cor-C.2/events",
    title="The good events of the Bayesian linear model are likely",
    source=f"{PAPER}, section J.4",
    given=enough_examples,
    claims={"bound": expectation(failures) <= 6 * delta},
    notes="Each of six events fails with probability at most delta. "
    "The sample size is 8 log(1/delta); the printed 8 exp(12/delta) is read as a logarithm.",
).proved_by
def good_events(p: Script) -> None:
    """Each event is likely by its own tail bound."""

    def fails(name: str) -> Event:
        return lambda o: ~EVENTS[name][1](o)

    def rarely_longer(size: Term, t: Term, failure: Event, bound: Term) -> None:
        p.use(length_tail.at(d=size, t=t))
        covered(p, failure, lambda o: norm(gaussian(o, size)) >= sqrt(size) + t)
        p.have(probability(failure) <= bound)

    def scaled(name: str, quadratic: Event) -> None:
        covered(p, fails(name), lambda o: ~quadratic(o))

    def in_its_part(part: int, event: Event) -> None:
        p.use(same_law.at(X=lambda o: indicator(~event(o)), n=part))

    p.have(exp(-N / 8) <= delta)
    rarely_longer(d, sqrt(2 * log(1 / delta)), fails("short truth"), delta)
    rarely_longer(N, sqrt(N), fails("small noise"), delta)
    rarely_longer(d, sqrt(2 * log(N / delta)), lambda o: ~short(o), delta / N)
    p.use(lambda j: same_law.at(X=lambda o: indicator(~short(o)), n=j), over=N)
    union_bound(p, N, lambda o, j: short(independent(o, j)), delta / N)

    p.use(gaussians.largest_singular_value.at(n=N, r=25 * N, t=sqrt(N) / 2))
    scaled("largest eigenvalue", lambda o: forall(Vectors(d), lambda v: energy(o, N, v) <= 25 * N * norm(v) ** 2))
    p.use(gaussians.smallest_singular_value.at(n=N, r=N * alpha, t=sqrt(N) / 2), when=4 * d <= N)
    scaled("smallest eigenvalue", lambda o: forall(Vectors(d), lambda v: N * alpha * norm(v) ** 2 <= energy(o, N, v)))
    p.have(
        forall(Outcomes, lambda o: implies(4 * d > N, EVENTS["smallest eigenvalue"][1](o))),
        using=lambda o, v: [equal(alpha, 0), energy(o, N, v) >= 0],
    )
    p.use(monotone.at(X=lambda o: indicator(fails("smallest eigenvalue")(o)), Y=lambda o: 0), when=4 * d > N)
    for part, event in (*EVENTS.values(), (DESIGN, short)):
        in_its_part(part, event)


v, g, w_ridge = vectors("v g w_ridge", d)
e, row = vectors("e", N), family("x", N, shape=d)
truth_radius, row_radius = positive("B_star B_x")


def label(j: Term) -> Term:
    return dot(g / sqrt(d), row(j)) + sigma * e[j]


def ridge_loss(x: Callable[[Term], Term], y: Callable[[Term], Term]) -> Callable[[Term], Term]:
    return lambda w: mean(N, lambda j: (dot(w, x(j)) - y(j)) ** 2) / 2 + d * sigma**2 / N / 2 * norm(w) ** 2


short_rows = forall(N, lambda j: norm(row(j)) <= row_radius)
labels = forall(N, lambda j: abs(label(j)) <= truth_radius * row_radius + 2 * sigma * sqrt(N))
Sigma = mean(N, lambda j: outer(row(j), row(j)))


@Lemma(
    "bai23/cor-C.2/bounds",
    title="On the good events, the labels and the ridge solution are bounded",
    source=f"{PAPER}, section J.4",
    given={
        "short truth": norm(g) <= sqrt(d) * truth_radius,
        "small noise": norm(e) <= 2 * sqrt(N),
        "smallest eigenvalue": eigenvalues_at_least(alpha, Sigma),
        "largest eigenvalue": eigenvalues_at_most(25, Sigma),
        "short rows": short_rows,
        "ridge solution": minimises(w_ridge, ridge_loss(row, label)),
    },
    claims={"bound": labels & (norm(w_ridge) <= truth_radius + 100 * (sigma + 1))},
    points=[{"d": 1, "N": 1, "sigma": 1, "B_star": 1, "B_x": 1, "g": [1], "e": [1], "x": [[1]], "w_ridge": [1]}],
    notes="The true weights are g/sqrt(d), and the noise is sigma e.",
).proved_by
def bounded_data(p: Script) -> None:
    p.use(any_ridge.at(x=row, y=label, w_star=g / sqrt(d), gamma=sigma**2))


@Lemma(
    "bai23/cor-C.2/query",
    title="The moments of a linear form in the query",
    source=f"{PAPER}, section J.4",
    claims={
        "2": equal(expectation(lambda q: dot(v, x_query(q)) ** 2), norm(v) ** 2),
        "4": equal(expectation(lambda q: dot(v, x_query(q)) ** 4), 3 * norm(v) ** 4),
    },
).proved_by
def query_moments(p: Script) -> None:
    p.use(linear_moments.at(u=v))
    p.use(same_law.at(X=lambda o: dot(v, gaussian(o, d)) ** 2, n=DESIGN))
    p.use(same_law.at(X=lambda o: dot(v, gaussian(o, d)) ** 4, n=DESIGN))


@Lemma(
    "bai23/cor-C.2/label",
    title="The fourth moment of the query's label",
    source=f"{PAPER}, section J.4",
    claims={"bound": expectation(lambda o, q: y_query(o, q) ** 4) <= 72 + 24 * sigma**4},
).proved_by
def label_moment(p: Script) -> None:
    """The label's moment splits into those of the signal and the noise."""

    def signal(o: Term, q: Term) -> Term:
        return dot(w_star(o), x_query(q))

    def noise(q: Term) -> Term:
        return sigma * gaussian(independent(q, NOISE))

    def length(o: Term) -> Term:
        return norm(gaussian(o, d)) ** 4

    in_the_double_mean(p, lambda o, q: y_query(o, q) ** 4, lambda o, q: 8 * signal(o, q) ** 4 + 8 * noise(q) ** 4)
    p.use(lambda o: query_moments.at(v=gaussian(independent(o, PRIOR), d)), "4", over=Outcomes)
    in_the_mean(
        p, lambda o: expectation(lambda q: signal(o, q) ** 4), lambda o: 3 * length(independent(o, PRIOR)) / d**2
    )
    p.use(same_law.at(X=length, n=PRIOR))
    p.use(length_moments)
    p.use(same_law.at(X=lambda o: gaussian(o) ** 4, n=NOISE))
    p.use(moments)
