"""The bias and the variance of a weighted least squares intercept, and the risk of a predictor that is near it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from attnproof import *
from attnproof.theorems.ching25 import SLIDES
from attnproof.theorems.ching25.descent import beta_star, kappa, lam_max, lam_min, lower, optimal, true, upper
from attnproof.theorems.ching25.oracle import m
from attnproof.theorems.ching25.parameters import D, M, n, provided, same
from attnproof.theorems.probability.covariance import mean_vector
from attnproof.theorems.probability.events import in_the_mean
from attnproof.theorems.probability.independence import two_copies
from attnproof.theorems.probability.matrix_chernoff import matrix_chernoff
from attnproof.theorems.probability.measure import monotone

SOURCE = f"{SLIDES}; the risk of local polynomial regression, which they quote"
OURS = "This lemma and its constants are ours."
b, sigma, V, error = positive("b sigma V error")
theta, nu = vectors("theta", D), family("nu", n)
first = vector(D, lambda k: same(k, 1))


def bias_and_noise(bias: Term, score: Term) -> Term:
    return 8 * kappa * bias**2 + 16 * score / lam_min**2


def remainder(j: Term) -> Term:
    return true.w(j) - nu(j) - dot(theta, true.z(j))


small_remainders = forall(n, lambda j: remainder(j) ** 2 <= b**2 * true.z(j)[1] ** 2)
score = define("g", true.total(lambda j: nu(j) * true.z(j)))


@Lemma(
    "ching25/estimator/one-sample",
    title="The error of the intercept, on a well-conditioned sample",
    source=SOURCE,
    given={"smallest eigenvalue": lower, "largest eigenvalue": upper, "solution": optimal, "bias": small_remainders},
    claims={"bound": (beta_star[1] - theta[1]) ** 2 <= bias_and_noise(b, norm(score) ** 2)},
    points=[
        dict.fromkeys(("n", "D", "b", "c", "lam_min", "lam_max"), 1)
        | {"z": [[1]], "w": [1], "nu": [0.5], "theta": [0], "beta_star": [1]}
    ],
    notes=[OURS, "Each label is a linear function theta of the features, plus a noise nu, plus a remainder."],
).proved_by
def one_sample(p: Script) -> None:
    """The estimator is compared with the Taylor polynomial."""
    e = beta_star - theta
    p.have(
        forall(n, lambda j: remainder(j) ** 2 <= b**2 * dot(first, true.z(j)) ** 2),
        using=lambda j: [equal(dot(first, true.z(j)), true.z(j)[1])],
    )
    p.have(
        true.total(lambda j: remainder(j) ** 2) <= b**2 * lam_max, using=[equal(dot(first, first), 1), at(upper, first)]
    )
    p.have(
        lam_min * norm(e) ** 2 <= 4 * b**2 * lam_max + 4 * dot(e, score),
        using=[at(optimal, theta), true.total(lambda j: (dot(e, true.z(j)) - 2 * remainder(j)) ** 2) >= 0],
    )
    p.have(norm(e) ** 2 <= bias_and_noise(b, norm(score) ** 2), using=[norm(lam_min * e - 4 * score) >= 0])
    entry = p.have(forall(Vectors(D), lambda v: v[1] ** 2 <= norm(v) ** 2), using=lambda v: [abs(v[1]) <= norm(v)])
    p.have(e[1] ** 2 <= bias_and_noise(b, norm(score) ** 2), using=[at(entry, e)])


Weighted = Callable[[Term, Term], Term]
taylor, solution = random_variables("beta_m beta_star", shape=D)
y_hat = random_variables("y_hat")


def task(s: Term) -> Term:
    """The regression function and the query of the sample s."""
    return independent(s, 1)


def examples(s: Term) -> Term:
    return independent(s, 2)


def clip(value: Operand, radius: Term = M) -> Term:
    return Max(Min(value, radius), -radius)


@dataclass(frozen=True)
class Window:
    """The feature z, the label w and its noise nu, each weighted by the kernel, of an example q in a task t."""

    z: Weighted
    w: Weighted
    nu: Weighted
    volume: Term
    bias: Term

    def total(self, o: Term, body: Callable[[Term], Term]) -> Term:
        return total(n, lambda j: body(independent(o, j))) / (n * self.volume)

    def good(self, t: Term, o: Term) -> Term:
        A = self.total(o, lambda q: outer(self.z(t, q), self.z(t, q)))
        return eigenvalues_at_least(lam_min, A) & eigenvalues_at_most(lam_max, A)

    def score(self, t: Term, o: Term) -> Term:
        return norm(self.total(o, lambda q: self.nu(t, q) * self.z(t, q))) ** 2

    def solved(self, s: Term) -> Term:
        def loss(v: Term) -> Term:
            return self.total(examples(s), lambda q: (dot(v, self.z(task(s), q)) - self.w(task(s), q)) ** 2) / 2

        return minimises(solution(s), loss)

    def accurate(self, error: Term) -> Term:
        return forall(Outcomes, lambda s: ~self.good(task(s), examples(s)) | (abs(y_hat(s) - solution(s)[1]) <= error))

    def at_most(self, value: Weighted, bound: Term) -> Term:
        return forall(Outcomes, lambda t, q: value(t, q) ** 2 <= bound**2 * self.z(t, q)[1] ** 2)

    @property
    def design(self) -> dict[str, Term]:
        def moment(t: Term, v: Term) -> Term:
            return expectation(lambda q: dot(v, self.z(t, q)) ** 2) / self.volume

        spaces = (Outcomes, Vectors(D))
        return {
            "smallest eigenvalue": forall(spaces, lambda t, v: 2 * lam_min * norm(v) ** 2 <= moment(t, v)),
            "largest eigenvalue": forall(spaces, lambda t, v: moment(t, v) <= lam_max * norm(v) ** 2 / 2),
            "uncorrelated noise": forall(
                Outcomes,
                lambda t: forall(D, lambda k: equal(expectation(lambda q: self.nu(t, q) * self.z(t, q)[k]), 0)),
            ),
        }

    @property
    def bounds(self) -> dict[str, Term]:
        return {
            "features": forall(Outcomes, lambda t, q: norm(self.z(t, q)) ** 2 <= D),
            "noise": self.at_most(self.nu, sigma),
            "bias": self.at_most(lambda t, q: self.w(t, q) - self.nu(t, q) - dot(taylor(t), self.z(t, q)), self.bias),
        }

    @property
    def target(self) -> dict[str, Term]:
        return {
            "intercept": forall(Outcomes, lambda s: equal(taylor(task(s))[1], m(s))),
            "regression function": forall(Outcomes, lambda s: abs(m(s)) <= M),
            "least squares solution": forall(Outcomes, self.solved),
        }


def variance(volume: Term) -> Term:
    return sigma**2 * D * lam_max / (2 * n * volume)


def bad_chance(volume: Term) -> Term:
    return 2 * D * exp(-n * volume * lam_min / (4 * D))


def statistical_error(bias: Term, volume: Term) -> Term:
    return 2 * bias_and_noise(bias, variance(volume)) + 4 * M**2 * bad_chance(volume)


label, noise = random_variables("w nu", arguments=2)
window = Window(random_variables("z", shape=D, arguments=2), label, noise, V, b)
law = window.design | window.bounds
rare = forall(Outcomes, lambda t: probability(lambda o: ~window.good(t, o)) <= bad_chance(V))
small_score = forall(Outcomes, lambda t: expectation(lambda o: window.score(t, o)) <= variance(V))


WINDOW = (
    "A sample s holds a task t, which is a regression function and a query, and n independent examples. "
    "V is the volume h^d of the kernel's window."
)


@Lemma(
    "ching25/estimator/concentration",
    title="The design is well-conditioned, and the noise averages out",
    source=SOURCE,
    given={name: law[name] for name in law if name != "bias"},
    claims={"design": rare, "noise": small_score},
    notes=[OURS, WINDOW],
).proved_by
def each_task(p: Script) -> None:
    """Only the window counts."""
    z, nu = window.z, window.nu

    def spread(t: Term) -> Term:
        return expectation(lambda q: norm(nu(t, q) * z(t, q)) ** 2)

    spectrum = {"d": D, "a": 2 * lam_min, "b": lam_max / 2, "c": 1 / V, "R": D}
    p.use(lambda t: matrix_chernoff.at(**spectrum, u=lambda q: z(t, q)), over=Outcomes)
    p.have(
        forall(Outcomes, lambda t, q: nu(t, q) ** 2 * norm(z(t, q)) ** 2 <= D * sigma**2 * dot(first, z(t, q)) ** 2),
        using=lambda t, q: [equal(dot(first, z(t, q)), z(t, q)[1])],
    )
    each = p.use(
        lambda t: monotone.at(
            X=lambda q: nu(t, q) ** 2 * norm(z(t, q)) ** 2, Y=lambda q: D * sigma**2 * dot(first, z(t, q)) ** 2
        ),
        over=Outcomes,
    )
    one = p.have(
        forall(Outcomes, lambda t: spread(t) <= D * sigma**2 * V * lam_max / 2),
        using=lambda t: [equal(dot(first, first), 1), at(law["largest eigenvalue"], t, first), at(each, t)],
    )
    many = p.use(lambda t: mean_vector.at(d=D, u=lambda q: nu(t, q) * z(t, q)), over=Outcomes)
    p.have(small_score, using=lambda t: [at(one, t), at(many, t)])


target, accurate = window.target, window.accurate(error)
squared_error = expectation(lambda s: (clip(y_hat(s)) - m(s)) ** 2)


@Lemma(
    "ching25/estimator/risk",
    title="The risk of a clipped predictor that is near the estimator on the good event",
    source=SOURCE,
    given=law | target | {"accurate": accurate},
    claims={"bound": squared_error <= 2 * error**2 + statistical_error(b, V)},
    notes=[OURS, WINDOW],
).proved_by
def near_the_estimator(p: Script) -> None:
    """Split on whether the local design is well conditioned."""

    def good(s: Term) -> Term:
        return window.good(task(s), examples(s))

    def on_good(t: Term, o: Term) -> Term:
        return bias_and_noise(b, window.score(t, o))

    def bound(t: Term, o: Term) -> Term:
        return 2 * error**2 + 2 * on_good(t, o) + 4 * M**2 * indicator(~window.good(t, o))

    def data(s: Term, value: Weighted) -> Callable[[Term], Term]:
        return lambda j: value(task(s), independent(examples(s), j))

    def on_sample(s: Term) -> Any:
        values = {name: data(s, getattr(window, name)) for name in ("z", "w", "nu")}
        return one_sample.at(**values, c=1 / (n * V), theta=taylor(task(s)), beta_star=solution(s))

    def cases(f: Term, fit: Term, truth: Term, e: Term, i: Term) -> Term:
        close = (abs(f - fit) <= error) & ((fit - truth) ** 2 <= e)
        conditions = (abs(truth) <= M, e >= 0, i >= 0, close | (i >= 1))
        return provided(*conditions, then=(clip(f) - truth) ** 2 <= 2 * error**2 + 2 * e + 4 * M**2 * i)

    near = p.use(on_sample, over=Outcomes, when=good)
    either = p.have(forall(Reals, cases))

    def by_cases(s: Term) -> list[Any]:
        e, truth = on_good(task(s), examples(s)), taylor(task(s))[1]
        return [
            *(at(fact, s) for fact in (target["intercept"], target["regression function"], accurate, near)),
            e >= 0,
            at(either, y_hat(s), solution(s)[1], truth, e, indicator(~good(s))),
        ]

    p.have(
        forall(Outcomes, lambda s: (clip(y_hat(s)) - taylor(task(s))[1]) ** 2 <= bound(task(s), examples(s))),
        using=by_cases,
    )
    in_the_mean(p, lambda s: (clip(y_hat(s)) - m(s)) ** 2, lambda s: bound(task(s), examples(s)))
    p.use(two_copies.at(Z=bound, i=1, j=2))
    design, noise = p.use(each_task, "design"), p.use(each_task, "noise")
    whole = 2 * error**2 + statistical_error(b, V)
    p.have(
        forall(Outcomes, lambda t: expectation(lambda o: bound(t, o)) <= whole),
        using=lambda t: [at(design, t), at(noise, t)],
    )
    in_the_mean(p, lambda t: expectation(lambda o: bound(t, o)), lambda t: whole)
