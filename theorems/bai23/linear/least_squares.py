"""Proposition J.1: the excess risk of clipped least squares, and the events on which it is well-conditioned."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.tasks import READING, K, assumption_A, clip, sigma, task
from attnproof.theorems.bai23.prompts import By, N, d
from attnproof.theorems.probability import covariance as covariances
from attnproof.theorems.probability.covariance import concentrated, covariance, length, mean_vector
from attnproof.theorems.probability.events import Variable, covered, in_the_mean, likely
from attnproof.theorems.probability.measure import markov

C, R, delta = positive("C R delta")
w, w_star, w_LS, A = vectors("w", d), task.w_star, task.w_LS, assumption_A
best = task.loss(w_star)
g = define("g", lambda o: mean(N, lambda j: task.score(independent(o, j))))


def example(N: int) -> list[dict[str, object]]:
    scalars = ("d", "K", "sigma", "delta", "R", "B_x", "B_y", "B_star", "lam_min", "lam_max")
    return [dict.fromkeys(scalars, 1) | {"N": N, "S": [[1]], "w_star": [0]}]


def only(*names: str) -> dict[str, Term]:
    return {name: A[name] for name in names}


def clipped_loss(w: Term, q: Term, R: Term = R) -> Term:
    return (clip(dot(w, task.x(q)), R) - task.y(q)) ** 2 / 2


def clipped_risk(w: Term) -> Term:
    return expectation(lambda q: clipped_loss(w, q))


@Lemma(
    "bai23/prop-J.1/fixed-predictor",
    title="The risk of one linear predictor",
    source=f"{PAPER}, inequality (23)",
    given=only("labels", "whitened", "best predictor") | {"clipping": By <= R},
    claims={
        "best": (best >= 0) & (best <= task.loss(w)),
        "clipped": (clipped_risk(w) <= best + task.variance(w - w_star) / 2) & (clipped_risk(w) <= best + 2 * R**2),
    },
    notes=READING,
).proved_by
def fixed_predictor(p: Script) -> None:
    v = task.S @ (w - w_star)
    p.have(equal(total(d, lambda k: v[k] * expectation(lambda q: task.score(q)[k])), 0))
    p.have(equal(task.loss(w), best + norm(v) ** 2 / 2))
    nearer = p.have(forall(Reals, lambda s, t: implies(abs(t) <= R, (clip(s, R) - t) ** 2 <= (s - t) ** 2)))
    bounded = p.have(forall(Reals, lambda s, t: implies(abs(t) <= R, (clip(s, R) - t) ** 2 <= 4 * R**2)))

    def at_most(bound: Variable, fact: Term) -> None:
        in_the_mean(p, lambda q: clipped_loss(w, q), bound)

    at_most(lambda q: task.residual(w, q) ** 2 / 2, nearer)
    at_most(lambda q: 2 * R**2, bounded)
    in_the_mean(p, lambda q: 0, lambda q: task.residual(w_star, q) ** 2 / 2)


distance = forall(Outcomes, lambda o: implies(task.E_cov(o), task.variance(w_LS(o) - w_star) <= 4 * norm(g(o)) ** 2))
enough_examples = N >= covariances.enough_for_covariance(K, delta / 20)


@Lemma(
    "bai23/prop-J.1/covariance",
    title="The sample covariance is near the true one",
    source=f"{PAPER}, inequality (22)",
    given=only("whitened", "sub-Gaussian", "scale") | {"confidence": delta <= 1, "sample size": enough_examples},
    claims={"bound": probability(lambda o: ~task.E_cov(o)) <= delta / 20},
    points=[{"d": 1, "K": 1, "delta": 1, "N": 500, "S": [[1]]}],
    notes=READING,
).proved_by
def conditioning(p: Script) -> None:
    def near(o: Term) -> Term:
        return concentrated(task.u, N, o, 0.5)

    p.use(covariance.at(n=N, delta=delta / 20))
    p.have(forall(Outcomes, lambda o: implies(near(o), task.E_cov(o))))
    covered(p, lambda o: ~task.E_cov(o), lambda o: ~near(o))


@Lemma(
    "bai23/prop-J.1/estimation",
    title="The error of least squares",
    source=f"{PAPER}, inequality (24)",
    given=only("whitened", "best predictor", "noise", "least squares"),
    claims={"bound": distance & (expectation(lambda o: norm(g(o)) ** 2) <= d * sigma**2 / N)},
    notes=READING,
).proved_by
def estimation(p: Script) -> None:

    def error(o: Term) -> Term:
        return w_LS(o) - w_star

    normal = p.have(
        forall(Outcomes, lambda o: equal(task.sample_variance(o, error(o)), dot(task.S @ error(o), g(o)))),
        using=lambda o: [at(A["least squares"], o, error(o))],
    )
    square = p.have(forall(Vectors(d), lambda a, b: dot(a, b) <= norm(a) ** 2 / 4 + norm(b) ** 2))
    p.have(distance, using=lambda o: [at(task.E_cov(o), error(o)), at(normal, o), at(square, task.S @ error(o), g(o))])
    p.use(length)
    p.use(mean_vector.at(n=N, u=task.score))


risk = expectation(lambda o: clipped_risk(w_LS(o)))
good = probability(lambda o: task.E_cov(o) & task.E_w(o, delta))


least_squares = Proposition(
    "bai23/prop-J.1",
    title="Guarantees for in-context least squares",
    source=f"{PAPER}, Proposition J.1",
    given=A | {"clipping": By <= R, "sample size": N >= 720 * d * K**4 * log(1 / delta)},
    implicit={"confidence": delta <= 1},
    claims={"a": risk <= best + 4 * R**2 * delta + 2 * d * sigma**2 / N, "b": good >= 1 - delta / 10},
    proof=lambda p: either_the_size_or_the_clipping_suffices(p),
    points=example(N=1),
    unknown={"b": "False for delta near 1, where the sample may be smaller than d; see bai23/prop-J.1/sample-size."},
    notes=[
        READING,
        "The constants in O(.) are ours. The infimum is attained at w_star, by bai23/prop-J.1/fixed-predictor.",
    ],
)


@least_squares.repaired(
    given=A | {"clipping": By <= R, "sample size": enough_examples},
    claims={"a": risk <= best + R**2 * delta / 10 + 2 * d * sigma**2 / N, "b": good >= 1 - delta / 10},
    points=example(N=500),
    notes=[
        READING,
        "The sample size is of order K^4 (d + log(40/delta)), as the proof uses it. The constants are ours.",
    ],
).proved_by
def repaired_least_squares(p: Script) -> None:
    """Split on whether the sample covariance is well conditioned."""

    def bound(o: Term) -> Term:
        return best + 2 * norm(g(o)) ** 2 + 2 * R**2 * indicator(~task.E_cov(o))

    p.use(conditioning)
    p.use(estimation)
    each = p.use(lambda o: fixed_predictor.at(w=w_LS(o)), "clipped", over=Outcomes)
    cases = p.have(
        forall(
            Reals,
            lambda excess, error, score, i: implies(
                (excess <= error / 2)
                & (excess <= 2 * R**2)
                & (score >= 0)
                & (i >= 0)
                & ((error <= 4 * score) | (i >= 1)),
                excess <= 2 * score + 2 * R**2 * i,
            ),
        )
    )

    def by_cases(o: Term) -> list[Any]:
        excess, error, score = clipped_risk(w_LS(o)) - best, task.variance(w_LS(o) - w_star), norm(g(o)) ** 2
        return [at(each, o), at(distance, o), score >= 0, at(cases, excess, error, score, indicator(~task.E_cov(o)))]

    p.have(forall(Outcomes, lambda o: clipped_risk(w_LS(o)) <= bound(o)), using=by_cases)
    in_the_mean(p, lambda o: clipped_risk(w_LS(o)), bound)

    level = 20 * d * sigma**2 / (delta * N)
    p.use(markov.at(X=lambda o: norm(g(o)) ** 2, t=level))
    p.have(
        forall(Outcomes, lambda o: implies(task.E_cov(o) & (norm(g(o)) ** 2 < level), task.E_w(o, delta))),
        using=lambda o: [
            at(distance, o),
            at(A["smallest eigenvalue"], w_LS(o) - w_star),
            norm(w_LS(o)) <= norm(w_LS(o) - w_star) + norm(w_star),
        ],
    )
    likely(
        p, lambda o: task.E_cov(o) & task.E_w(o, delta), lambda o: ~task.E_cov(o), lambda o: norm(g(o)) ** 2 >= level
    )


def either_the_size_or_the_clipping_suffices(p: Script) -> None:
    small = delta <= 0.5
    p.use(repaired_least_squares, "a", when=small)
    p.use(lambda o: fixed_predictor.at(w=w_LS(o)), "clipped", over=Outcomes)
    in_the_mean(p, lambda o: clipped_risk(w_LS(o)), lambda o: best + 2 * R**2)


too_few = Lemma(
    "bai23/prop-J.1/sample-size",
    title="The sample is large enough for its covariance to be invertible",
    source=f"{PAPER}; a consequence of inequality (22), in the proof of Proposition J.1",
    given={"scale": K >= 1, "confidence": delta < 1, "sample size": N >= C * d * K**4 * log(1 / delta)},
    claims={"bound": proof_step(N >= d)},
    points=[{"C": 720, "d": 2, "K": 2, "N": 1, "delta": 0.99999}],
    errata={"bound": "For every constant C, a delta near 1 admits N = 1 with d = 2. Then E_cov has probability 0."},
)
enough = too_few.repaired(
    given={"scale": K >= 1, "confidence": delta < 1, "sample size": enough_examples},
    proof=lambda p: p.have(N >= 72 * K**4 * d, using=[d * log(9) + log(40 / delta) >= d]),
    points=[{"d": 1, "K": 1, "N": 500, "delta": 0.5}],
    notes="The sample size is that of the repaired proposition.",
)
