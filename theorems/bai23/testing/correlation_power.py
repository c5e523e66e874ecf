"""Propositions M.5 and M.6: the correlation test tells a strong linear signal from a weak one, on most samples."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.tasks import K, assumption_A, lam_max, sigma, task
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.bai23.testing.confident_regression import repaired_confident_regression
from attnproof.theorems.bai23.testing.correlation import A, B, B_star, lam_min, signal
from attnproof.theorems.bai23.testing.sampled_prompts import Sample, y_hat
from attnproof.theorems.bai23.testing.simulations import correlation_test
from attnproof.theorems.bai23.testing.solvers import parameters
from attnproof.theorems.probability.events import Event, in_the_mean
from attnproof.theorems.probability.measure import monotone
from attnproof.theorems.probability.sub_gaussian import SG, bernstein_width, weighted_mean

delta, S, w_star = positive("delta"), task.S, task.w_star
SPECTRUM = ("smallest eigenvalue", "largest eigenvalue")
D = {name: assumption_A[name] for name in (*SPECTRUM, "whitened", "sub-Gaussian", "scale", "best predictor")} | {
    "sub-Gaussian label": SG(task.y, sigma)
}
level = define("t", d * log(5) + log(2 / delta))
enough_examples = {"sample size": N >= level * Max(K**4, 1600 * lam_max * K**2 * sigma**2 / signal**2)}
strong, weak = norm(w_star) >= B_star, norm(w_star) <= lam_min * B_star / (10 * lam_max)


def ramp(t: Term) -> Term:
    """The statistic (38), from the sample's correlation t."""
    return (relu(norm(t) ** 2 - A) - relu(norm(t) ** 2 - B)) / (signal**2 / 2)


t_hat = define("t_hat", lambda o: mean(N, lambda j: task.y(independent(o, j)) * task.x(independent(o, j))))
Psi_lin = define("Psi_lin", lambda o: ramp(t_hat(o)))

m = vectors("m", d)  # the whitened sample's correlation, whose mean is S w_star
near = lam_max * norm(m - S @ w_star) ** 2 <= (0.15 * signal) ** 2


UNIT = dict.fromkeys(("B_star", "lam_min", "lam_max"), 1) | {"d": 2, "S": [[1, 0], [0, 1]], "w_star": [1, 1]}


@Lemma(
    "bai23/prop-M.5/separation",
    title="The test is right where the sample's correlation is near its mean",
    source=f"{PAPER}; the two cases in the proof of Proposition M.5",
    given={name: D[name] for name in SPECTRUM} | {"small noise": near},
    claims={"bound": implies(strong, equal(ramp(S.T @ m), 1)) & implies(weak, equal(ramp(S.T @ m), 0))},
    points=[UNIT | {"m": [1, 1]}],
    notes="m is the mean of y u over the sample, so that t_hat = S^T m. The sample's covariance does not enter, and so "
    "neither does the factor 1.1 that the printed case 2 leaves out.",
).proved_by
def separation(p: Script) -> None:

    stretch = p.have(
        forall(Vectors(d), lambda a: norm(S.T @ a) ** 2 <= lam_max * norm(a) ** 2),
        using=lambda a: [norm(S @ (S.T @ a) - lam_max * a) >= 0],
    )
    found, t, noise = S.T @ m, S.T @ (S @ w_star), S.T @ (m - S @ w_star)
    p.have(norm(noise) <= 0.15 * signal, using=[at(stretch, m - S @ w_star)])
    p.have(norm(t) <= lam_max * norm(w_star), using=[at(stretch, S @ w_star), at(D["largest eigenvalue"], w_star)])
    p.have(
        lam_min * norm(w_star) <= norm(t),
        using=[norm(t - lam_min * w_star) >= 0, lam_min**2 * norm(w_star) ** 2 <= norm(t) ** 2],
    )
    p.have((norm(found) <= norm(t) + norm(noise)) & (norm(t) <= norm(found) + norm(noise)))


def correlation(o: Term) -> Term:
    return mean(N, lambda j: task.y(independent(o, j)) * task.u(independent(o, j)))


READING = (
    "The covariate is x = S^T u, for the whitened vector u and a root S of the covariance. w_star is given "
    "by its normal equations. The constants and the logarithm in the sample size are ours. The proof applies "
    "Bernstein's inequality to y u itself, so it needs neither the bound on w_star nor the sub-Gaussian "
    "residual of Assumption D."
)
EXAMPLE = UNIT | {"K": 1, "sigma": 1, "delta": 1, "N": 8000}


@Proposition(
    "bai23/prop-M.5",
    title="Power of the linear correlation test",
    source=f"{PAPER}, Proposition M.5",
    given=D | enough_examples,
    implicit={"confidence": delta <= 1},
    claims={
        "1": implies(strong, probability(lambda o: equal(Psi_lin(o), 1)) >= 1 - delta),
        "2": implies(weak, probability(lambda o: equal(Psi_lin(o), 0)) >= 1 - delta),
    },
    points=[EXAMPLE],
    notes=READING,
).proved_by
def power(p: Script) -> None:
    """Concentrate the correlation."""

    def score(v: Term) -> Term:
        return total(d, lambda k: v[k] * expectation(lambda q: task.score(q)[k]))

    def strays(o: Term) -> Term:
        return norm(correlation(o) - S @ w_star) >= reach

    def unless_it_strays(value: int) -> Any:
        return monotone.at(X=lambda o: 1 - indicator(strays(o)), Y=lambda o: indicator(equal(Psi_lin(o), value)))

    reach, b = 2 * K * sigma * bernstein_width(level, N), S @ w_star
    p.have(
        forall(Vectors(d), lambda v: equal(expectation(lambda q: dot(v, task.u(q)) * task.y(q)), dot(v, b))),
        using=lambda v: [equal(score(v), 0), at(D["whitened"], v + b), at(D["whitened"], v - b)],
    )
    p.use(weighted_mean.at(Y=task.y, K_2=sigma, n=N, mu=b, level=level))
    small = p.have(
        forall(
            Reals,
            lambda z, e: implies(
                (z >= 0)
                & (z <= 1)
                & (1600 * lam_max * K**2 * sigma**2 * z**2 <= signal**2)
                & (e >= 0)
                & (e < 2 * K * sigma * (2 * z + z**2)),
                lam_max * e**2 <= (0.15 * signal) ** 2,
            ),
        )
    )
    p.have(
        forall(
            Outcomes, lambda o: implies(~strays(o), lam_max * norm(correlation(o) - b) ** 2 <= (0.15 * signal) ** 2)
        ),
        using=lambda o: [at(small, sqrt(level / N), norm(correlation(o) - b))],
    )
    p.use(lambda o: separation.at(m=correlation(o)), over=Outcomes, when=lambda o: ~strays(o))
    p.use(unless_it_strays(1), when=strong)
    p.use(unless_it_strays(0), when=weak)


sample, psi_hat = Sample(task.x, task.y, task.w_LS), random_variables("psi_hat")
networks = {
    f"network, part {part}": guarantee(
        lambda o: repaired_confident_regression.at(**sample.prompt(o)),
        part,
        lambda o: {"y": y_hat(o), "flag": psi_hat(o)},
    )
    for part in "12"
}


def predicts(o: Term) -> Term:
    return implies(sample.well_conditioned(o), sample.near_least_squares(o) & equal(psi_hat(o), 1))


def abstains(o: Term) -> Term:
    return equal(y_hat(o), 0) & equal(psi_hat(o), 0)


@Proposition(
    "bai23/prop-M.6/probability",
    title="Confident linear regression, with high probability",
    source=f"{PAPER}, Proposition M.6",
    given=parameters | sample.bounded | D | enough_examples | networks,
    implicit={"confidence": delta <= 1},
    claims={
        "1": implies(strong, probability(predicts) >= 1 - delta),
        "2": implies(weak, probability(abstains) >= 1 - delta),
    },
    simulations=[correlation_test],
    points=[EXAMPLE | dict.fromkeys(("alpha", "beta", "B_x", "B_y", "B_w"), 1) | {"eps": 0.1, "x_query": [0.5, 0.5]}],
    notes=[
        "y_hat and psi_hat are the outputs of bai23/prop-M.6/repaired, which has the sizes. In part 1, the condition "
        "on the sample is read as covering both the prediction and the flag.",
        Sample.READING,
        READING,
    ],
).proved_by
def confident_probability(p: Script) -> None:

    def follows(part: str, value: int, event: Event) -> None:
        p.use(power, part)
        p.have(
            forall(Outcomes, lambda o: ~equal(Psi_lin(o), value) | event(o)),
            using=lambda o: [at(data, o), at(networks[f"network, part {part}"].formula, o)],
        )
        in_the_mean(p, lambda o: indicator(equal(Psi_lin(o), value)), lambda o: indicator(event(o)))

    data = sample.within_bounds(p)
    follows("1", 1, predicts)
    follows("2", 0, abstains)
