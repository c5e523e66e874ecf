"""The two errors of the network's score in Theorem K.2: the estimator's own, and the network's distance from it."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm import good_event, statistics, tasks
from attnproof.theorems.bai23.glm.curvature import E_w, alpha, gradient
from attnproof.theorems.bai23.glm.fitting import Lg
from attnproof.theorems.bai23.glm.good_event import HUGE, Bx, accurate, delta, eps, good, law, typical, w_hat
from attnproof.theorems.bai23.glm.statistics import beta_star, estimation, estimator, score, w_GLM
from attnproof.theorems.bai23.glm.tasks import identity_link, in_a_box, only, residual, squared_length, x
from attnproof.theorems.bai23.prompts import Bw, N, d
from attnproof.theorems.probability.covariance import mean_vector
from attnproof.theorems.probability.iterated import in_the_double_mean
from attnproof.theorems.probability.sub_gaussian import length, pointwise, second_moment

Kx, Ky = positive("K_x K_y")
V = define("V", Kx**2 * (16 * Kx**2 * Ky**2 / alpha**2 + 16 * Bw**2))
W = define("W", 37 * Kx**2 * Bw**2)


def statistical(o: Term, q: Term) -> Term:
    return dot(w_GLM(o) - beta_star, x(q))


def numerical(o: Term, q: Term) -> Term:
    return dot(w_hat(o, q) - w_GLM(o), x(q))


def noise(q: Term) -> Term:
    return residual(beta_star, q) ** 2 / (2 * Ky) ** 2


small_statistical_error = expectation(lambda o, q: statistical(o, q) ** 2) <= V * d / N


@Lemma(
    "bai23/thm-K.2/statistical",
    title="The statistical error of the score",
    source=f"{PAPER}; in place of the integral of Theorem K.3(b) in the proof of Theorem K.2",
    given=law,
    claims={"bound": small_statistical_error},
    points=[HUGE],
).proved_by
def statistical_error(p: Script) -> None:
    """On the good event the error is bounded by the mean score, which has little variance."""

    def error(o: Term) -> Term:
        return norm(w_GLM(o) - beta_star)

    def pull(o: Term) -> Term:
        return norm(gradient(o, beta_star)) ** 2

    statistics.the_residual_is_sub_gaussian(p)
    p.use(length.at(u=x, K=Kx))
    product = p.have(forall(Reals, lambda a, b: implies((a >= 0) & (b >= 0), a * b <= exp(a) + exp(b))))
    pointwise(
        p,
        lambda q: norm(score(q)) ** 2 / (4 * d * Kx**2 * Ky**2),
        lambda q: exp(noise(q)) + exp(squared_length(q)),
        lambda q: [at(product, noise(q), squared_length(q))],
    )
    p.use(mean_vector.at(u=score, n=N))
    near = p.use(lambda o: estimation.at(omega=o), "distance", over=Outcomes, when=E_w)
    cases = p.have(
        forall(
            Reals,
            lambda e, s, i: implies(
                (e >= 0) & (e <= 2 * Bw) & (s >= 0) & (i >= 0) & ((alpha**2 * e**2 <= s) | (i >= 1)),
                e**2 <= s / alpha**2 + 4 * Bw**2 * i,
            ),
        )
    )
    pointwise(
        p,
        lambda o: error(o) ** 2,
        lambda o: pull(o) / alpha**2 + 4 * Bw**2 * (1 - indicator(good(o))),
        lambda o: [
            at(near, o),
            at(estimator["in the ball"], o),
            error(o) <= norm(w_GLM(o)) + norm(beta_star),
            pull(o) >= 0,
            at(cases, error(o), pull(o), 1 - indicator(good(o))),
        ],
    )
    p.use(good_event.rarely_missed)
    spread = p.use(lambda o: second_moment.at(u=x, K=Kx, v=w_GLM(o) - beta_star), over=Outcomes)
    pointwise(
        p,
        lambda o: expectation(lambda q: statistical(o, q) ** 2),
        lambda o: Kx**2 * error(o) ** 2,
        lambda o: [at(spread, o)],
    )


projected = forall(Outcomes, lambda o, q: forall(d, lambda k: abs(w_hat(o, q)[k]) <= Bw))
bad = random_variables("bad", arguments=2)


def flagged(bad: Callable[[Term, Term], Term]) -> Term:
    return forall(Outcomes, lambda o, q: (bad(o, q) >= 0) & ((bad(o, q) >= 1) | typical(q) & accurate(o, q)))


usually_accurate = {"flag": flagged(bad), "rare flag": expectation(lambda o, q: bad(o, q)) <= 5 * delta}
FLAG = "bad(o, q) is at least 1 unless the sample o is good and the query q is typical."


def on_a_rare_event(a: Term, i: Term) -> Term:
    """A sub-exponential variable a counts for little where the flag i is raised."""
    return implies((a >= 0) & (i >= 1), a <= 2 * exp(a) / N**4 + N**4 * i)


rare_event = Lemma(
    "bai23/thm-K.2/rare-event",
    title="A sub-exponential variable on a rare event",
    source=f"{PAPER}; in place of the Cauchy-Schwarz inequality in the proof of Theorem K.2",
    claims={"bound": forall(Reals, on_a_rare_event)},
)


small_numerical_error = expectation(lambda o, q: numerical(o, q) ** 2) <= W / N**2


@Lemma(
    "bai23/thm-K.2/numerical",
    title="The network's score is near the estimator's",
    source=f"{PAPER}; the split on the good event in the proof of Theorem K.2",
    given=only("covariates")
    | usually_accurate
    | {"in the ball": estimator["in the ball"], "projection": projected, "sample size": d <= N},
    claims={"bound": small_numerical_error},
    instances=identity_link("g"),
    notes=FLAG,
).proved_by
def numerical_error(p: Script) -> None:
    """The network is accurate outside a rare event, and there the projection bounds the error."""

    def gap(o: Term, q: Term) -> Term:
        return norm(w_hat(o, q) - w_GLM(o))

    def rarely(o: Term, q: Term) -> Term:
        return 2 * exp(squared_length(q)) / N**4 + N**4 * bad(o, q)

    rare, scale, flag = p.use(rare_event), 4 * d**2 * Kx**2 * Bw**2, usually_accurate["flag"]
    p.use(length.at(u=x, K=Kx))
    inner = p.use(tasks.cauchy_schwarz)
    box = p.use(lambda o, q: in_a_box.at(w=w_hat(o, q)), over=Outcomes)
    near = p.have(
        forall(Outcomes, lambda o, q: (bad(o, q) >= 1) | (numerical(o, q) ** 2 <= (eps / (Lg * Bx) * Bx) ** 2)),
        using=lambda o, q: [at(flag, o, q), at(inner, w_hat(o, q) - w_GLM(o), x(q), eps / (Lg * Bx), Bx)],
    )
    far = p.have(
        forall(Outcomes, lambda o, q: numerical(o, q) ** 2 <= scale * squared_length(q)),
        using=lambda o, q: [
            at(box, o, q),
            at(estimator["in the ball"], o),
            gap(o, q) <= norm(w_hat(o, q)) + norm(w_GLM(o)),
            at(inner, w_hat(o, q) - w_GLM(o), x(q), 2 * sqrt(d) * Bw, norm(x(q))),
        ],
    )
    p.have(
        forall(Outcomes, lambda o, q: numerical(o, q) ** 2 <= (eps / Lg) ** 2 + scale * rarely(o, q)),
        using=lambda o, q: [at(near, o, q), at(far, o, q), at(flag, o, q), at(rare, squared_length(q), bad(o, q))],
    )
    in_the_double_mean(p, lambda o, q: numerical(o, q) ** 2, lambda o, q: (eps / Lg) ** 2 + scale * rarely(o, q))
