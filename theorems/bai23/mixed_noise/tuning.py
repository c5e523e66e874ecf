"""The parameters of Theorem N.1: the split and the tolerance that balance the terms, and the sizes that follow."""

from functools import reduce
from operator import and_

from attnproof import *
from attnproof.theorems.bai23.linear.bounded_ridge import sigma
from attnproof.theorems.bai23.mixed_noise import risk
from attnproof.theorems.bai23.mixed_noise.events import alpha, noise_levels, sigma_max, sigma_min
from attnproof.theorems.bai23.mixed_noise.risk import SOURCE, excess, off_the_events, parameters, ridge, selector
from attnproof.theorems.bai23.mixed_noise.selector import selector_norm
from attnproof.theorems.bai23.mixed_noise.validation_error import eta
from attnproof.theorems.bai23.prompts import d
from attnproof.theorems.bai23.selection.norms import largest_at_most
from attnproof.theorems.bai23.selection.split import K, N, Nt, Nv, gamma

delta = 1 / N**2
B_star = define("B_w_star", 1 + sqrt(2 * abs(log(1 / delta)) / d))
t = define("t", sqrt(2 * abs(log(Nt / delta))))
Bx = define("B_x", sqrt(d) + t)
radius = define("R_y", Max((B_star + sigma_max) * t, 1))
Bw = define("B_w", 2 * B_star + 400 * sigma_max / sigma_min)
By = define("B_y", radius + B_star * Bx + 2 * sigma_max * sqrt(Nt))
G = define("G", (Bx * Bw + By) * Bx)
M = sigma_max**2 * N
scale = define("s", N * sigma_max / sigma_min)


tuned = {"B_w": Bw, "B_y": By, "eps": gamma / (2 * G)}


balanced = {
    "dimension": d <= 10 * N,
    "range": noise_levels["range"],
    "validation size": (gamma * N <= Nv) & (Nv <= 2 * gamma * N),
    "small tolerance": 12 * gamma <= 1,
    "large sample": Nv >= 25 * log(2 * K * N**2),
    "tolerance": log(2 * K) <= gamma**3 * N,
}
POINT = {"d": 1, "K": 1, "N_t": 98_000, "N_v": 2000, "sigma_min": 1, "sigma_max": 1, "gamma": 0.02}


@Lemma(
    "bai23/thm-N.1/radii",
    title="The radii and the two samples, at the balanced split",
    source=SOURCE,
    given=balanced,
    claims={
        "bound": (gamma * N >= 99)
        & (N >= 1000)
        & (6 * Nv <= N)
        & (Nt >= 8 * log(1 / delta))
        & (exp(-Nv / 25) <= 1 / (2 * K * N**2))
        & (t > 0)
        & (B_star <= N)
        & (Bx <= N)
        & (radius**2 <= 96 * M)
        & (radius**2 <= 96 * sigma_max**2 * log(N) ** 2)
    },
    points=[POINT],
).proved_by
def large_sample(p: Script) -> None:
    """Each condition follows once the sample is large."""
    p.have(log(2 * K) >= 0.69)
    p.have(gamma * N >= 99)
    p.have((N >= 1000) & (6 * Nv <= N))
    p.have(equal(log(2 * K * N**2), log(2 * K) + 2 * log(N)) & equal(log(1 / delta), 2 * log(N)))
    root = p.have(forall(Reals, lambda x: implies(x >= 1, log(x) <= x / 2)))
    p.have(log(N) ** 2 <= N, using=[at(root, sqrt(N))])
    p.have((log(Nt / delta) > 0) & (log(Nt / delta) <= 3 * log(N)))
    product = p.have(
        forall(
            Reals,
            lambda b, t, l: implies(
                (b >= 1) & (l >= 1) & (b <= 3 * sqrt(l)) & (t >= 0) & (t**2 <= 6 * l),
                Max((b + sigma_max) * t, 1) ** 2 <= 96 * sigma_max**2 * l**2,
            ),
        )
    )
    p.have(radius**2 <= 96 * sigma_max**2 * log(N) ** 2, using=[at(product, B_star, t, log(N))])
    p.have(radius**2 <= 96 * M, using=[sigma_max**2 * log(N) ** 2 <= M])


@Lemma(
    "bai23/thm-N.1/balance",
    title="At the balanced split, each term of the excess risk is of order gamma",
    source=SOURCE,
    given=balanced | {"noise": sigma <= sigma_max},
    claims={
        "excess": excess(radius, M, delta) <= 100 * sigma_max**2 * gamma,
        "labels": off_the_events(radius, M, delta) <= 15 * sigma_max**2 * gamma,
    },
    points=[POINT | {"sigma": 1}],
).proved_by
def balance(p: Script) -> None:
    p.use(large_sample)
    unit = sigma_max**2 * gamma
    p.have(log(2 * K) / Nv <= gamma**2, using=[gamma**3 * N <= gamma**2 * Nv])
    product = p.have(
        forall(Reals, lambda a, b, s, t: implies((a >= 0) & (a <= b) & (s <= t) & (t >= 0), a * s <= b * t))
    )
    p.have((1 + sigma**2) * eta <= 4.4 * unit, using=[at(product, 1 + sigma**2, 2 * sigma_max**2, eta, 2.2 * gamma)])
    p.have((1 + sigma**2) * Nv / N <= 4 * unit)
    rare = 12 * delta + 2 * K * exp(-Nv / 25)
    p.have((radius**2 + M) * rare <= 97 * M * 13 * delta, using=[at(product, radius**2 + M, 97 * M, rare, 13 * delta)])
    p.have((72 + 24 * sigma**4) / M <= 96 * sigma_max**2 / N)
    p.have((99 * sigma_max**2 / N <= unit) & (gamma <= unit))
    p.have(
        off_the_events(radius, M, delta) <= 15 * unit, using=[(radius**2 + M) * 12 * delta <= 1261 * sigma_max**2 / N]
    )
    p.have(excess(radius, M, delta) <= 100 * unit, using=[(radius**2 + M) * rare <= 1261 * sigma_max**2 / N])


no_better_split = Lemma(
    "bai23/thm-N.1/split",
    title="No split brings both terms below (log(2K)/N)^(1/3)",
    source=SOURCE,
    given={"rate": gamma**3 * N <= log(2 * K)},
    claims={"bound": Max(Nv / N, sqrt(log(2 * K) / Nv)) >= gamma},
    notes="The first term is that of Lemma N.1, and the second is that of Lemma N.2.",
)


built = selector(B_x=Bx, **tuned)().sizes
small = {
    "depth": built["layers"] <= 13_500 * log(scale) / sigma_min**2 + 5,
    "head count": built["heads"] <= 3 * K + 1,
    "hidden units": built["width"] <= K**2 + K + 1,
    "weights": built["norm"] <= 7 * K * Max(Bx * Bw, By, 1) + 5 * K / gamma,
}


@Lemma(
    "bai23/thm-N.1/growth",
    title="The selector's parameters are polynomial in N sigma_max/sigma_min",
    source=SOURCE,
    given=balanced,
    claims={
        "bound": (scale >= 1000)
        & (Bw * G / gamma <= scale**6)
        & (Max(Bx * Bw, By, 1) <= 3 * scale**2)
        & (1 / gamma <= scale)
        & (G >= 1)
        & (Bw >= 2)
    },
    points=[POINT],
).proved_by
def polynomial(p: Script) -> None:
    """Each parameter is bounded by a power of one scale."""
    p.use(large_sample)
    product = p.have(
        forall(Reals, lambda a, b, s, t: implies((a >= 0) & (a <= b) & (s <= t) & (t >= 0), a * s <= b * t))
    )
    p.have((scale >= N * sigma_max) & (scale >= N) & (scale >= 1000 * sigma_max / sigma_min) & (scale >= 1000))
    p.have(radius <= scale)
    p.have(
        By <= 2 * scale**2,
        using=[at(product, B_star, scale, Bx, scale), 2 * sigma_max * sqrt(Nt) <= N * sigma_max, 2 * scale <= scale**2],
    )
    p.have(Bx * Bw <= 3 * scale**2, using=[at(product, Bx, scale, Bw, 3 * scale)])
    p.have(G <= 5 * scale**3, using=[at(product, Bx * Bw + By, 5 * scale**2, Bx, scale)])
    p.have(Bw * G <= 15 * scale**4, using=[at(product, Bw, 3 * scale, G, 5 * scale**3)])
    p.have(1 / gamma <= scale)
    p.have(
        Bw * G / gamma <= scale**6,
        using=[at(product, Bw * G, 15 * scale**4, 1 / gamma, scale), 15 * scale**5 <= scale**6],
    )


chosen = risk.any_parameters.at(delta=delta, R=radius, M=M, **tuned)


@Lemma(
    "bai23/thm-N.1/parameters",
    title="The tuned parameters meet the hypotheses of the bound on the risk",
    source=SOURCE,
    given=balanced,
    claims={"bound": reduce(and_, (chosen.given[name] for name in parameters | risk.enough_examples))},
    points=[POINT],
).proved_by
def admissible(p: Script) -> None:
    p.use(large_sample)
    p.use(polynomial)
    fine = p.have(
        forall(
            Reals,
            lambda g, b: implies(
                (g >= 1) & (b >= 2),
                (gamma / (2 * g) > 0) & (gamma / (2 * g) < b / 2) & (2 * g * (gamma / (2 * g)) <= gamma),
            ),
        )
    )
    p.have(chosen.given["accuracy"], using=[at(fine, G, Bw)])


@Lemma(
    "bai23/thm-N.1/sizes",
    title="The sizes of the selector for mixed noise levels",
    source=SOURCE,
    given=balanced | noise_levels,
    claims=small,
    points=[POINT | {"level": [1]}],
).proved_by
def small_network(p: Script) -> None:
    """The condition numbers are bounded."""

    def condition(l: Term) -> Term:
        return (25 + ridge(l)) / (alpha + ridge(l))

    most, kappa = (1125 / sigma_min**2), (largest(K, condition))
    ratio = Bw * G / gamma
    p.use(large_sample)
    p.use(polynomial)
    p.have((9 * alpha >= 1) | (36 * d >= Nt))
    p.have(forall(K, lambda l: ridge(l) > 0))
    p.use(largest_at_most.at(a=vector(K, condition), bound=most))
    logs = p.have(
        forall(
            Reals,
            lambda k, r, s, m: implies(
                (k <= m) & (m >= 0) & (r >= 1) & (s >= 1) & (r <= s**6), ceil(2 * k * log(r)) <= 12 * m * log(s) + 1
            ),
        )
    )
    ratios = p.have(forall(Reals, lambda a, b: implies((a >= 2) & (b >= 1), a * b / gamma >= 1)))
    p.have(small["depth"], using=[at(ratios, Bw, G), at(logs, kappa, ratio, scale, most)])

    count = p.have(forall(Reals, lambda T: Max(Min(T, 1) * 3 * K, 2 * K, 2 * K + 1) <= 3 * K + 1))
    p.have(small["head count"], using=[at(count, built["layers"] - 4)])
    p.have(alpha <= 25)
    p.have(forall(K, lambda l: alpha + ridge(l) > 0))
    p.use(selector_norm.at(lam=ridge, alpha=alpha, beta=25, B_x=Bx, **tuned))
    steps = total(K, lambda l: 1 / (25 + ridge(l)))
    p.have(forall(K, lambda l: 1 / (25 + ridge(l)) <= 0.04))
    p.have(steps <= K / 25)
    values = p.have(
        forall(Reals, lambda s: implies(s <= K / 25, 8 * N / Nt * s + 3 * N * K / Nv + 1 / gamma <= 5 * K / gamma))
    )
    p.have(small["weights"], using=[at(values, steps)])
