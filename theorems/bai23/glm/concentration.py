"""Parts (a) and (b) of Theorem K.3: the sample's Hessian and gradient are near their means, throughout the ball."""

from collections.abc import Callable
from functools import partial

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm import tasks
from attnproof.theorems.bai23.glm.chaining import chaining, entropy, uniformly_near
from attnproof.theorems.bai23.glm.curvature import E_w, alpha, curvature, hessian
from attnproof.theorems.bai23.glm.fitting import Lg, g
from attnproof.theorems.bai23.glm.tasks import B, B_xv, only, residual, slope, spread, truncated, truncation, x, y
from attnproof.theorems.bai23.prompts import Bw, N, d
from attnproof.theorems.probability.covariance import concentrated, covariance
from attnproof.theorems.probability.events import covered, likely
from attnproof.theorems.probability.measure import monotone
from attnproof.theorems.probability.sub_gaussian import SG, bernstein_width, bounded, difference, second_moment

B_mu, Kx, Ky, mu_g, mu_x, C_1, delta = positive("B_mu K_x K_y mu_g mu_x C_1 delta")
level = define("iota_a", 1 + log(4) + entropy(1 / B_mu, 2))
enough_for_a = {
    "first constant": (C_1 >= 300) & (C_1 >= level) & (C_1 >= level * (336 * B_xv * Kx / mu_x) ** 2),
    "sample size": N >= C_1 * d,
}


def tent(s: Term) -> Term:
    return Max(1 - abs(s) / B_mu, 0)


def capped(s: Term) -> Term:
    return Min(abs(s), B_xv) ** 2


def minorant(w: Term, v: Term, q: Term) -> Term:
    """The summand of U_v(w), over B_mu."""
    return tent(dot(w, x(q))) * capped(dot(v, x(q)))


def in_range(w: Term, v: Term) -> Term:
    return (norm(w) <= Bw) & equal(norm(v), 1)


def curved(o: Term) -> Term:
    return tasks.ball_and_sphere(lambda w, v: alpha <= hessian(o, w, v))


def for_examples(body: Callable[[Term, Term, Term, Term], Term]) -> Term:
    return forall(
        (Outcomes, Vectors(d), Vectors(d)), lambda o, w, v: forall(N, lambda j: body(o, w, v, independent(o, j)))
    )


LARGE = dict.fromkeys(("B_w", "B_mu", "mu_g", "mu_x", "L_g", "K_x"), 1) | {"d": 2, "C_1": 10**9, "N": 10**12}
FLAT = LARGE | {"g_prime": lambda s: 1}


@Lemma(
    "bai23/thm-K.3/smallest-eigenvalue",
    title="The smallest eigenvalue of the sample's Hessian",
    source=f"{PAPER}, section K.3",
    given=only("slope", "steep centre", "covariates", "spread") | enough_for_a,
    claims={"bound": probability(lambda o: ~curved(o)) <= exp(-N / C_1)},
    points=[FLAT],
).proved_by
def lower_bound(p: Script) -> None:
    """The Hessian's form is at least a Lipschitz function of the weights, whose mean concentrates by chaining."""
    share = level / C_1
    width = 28 * B_xv * Kx * bernstein_width(share * N, N)

    def near(o: Term) -> Term:
        return uniformly_near(minorant, o, width)

    p.use(spread)
    light = p.use(lambda w: bounded.at(X=lambda q: tent(dot(w, x(q)))), over=Vectors(d))
    p.have(tasks.in_the_ball(lambda w: SG(lambda q: tent(dot(w, x(q))), 2)), using=lambda w: [at(light, w)])
    squares = p.have(
        forall(
            Reals,
            lambda a, b, m, e: implies(
                (a >= 0) & (b >= 0) & (a <= m) & (b <= m) & (abs(a - b) <= e), abs(a**2 - b**2) <= 2 * m * e
            ),
        )
    )
    p.have(
        forall(Reals, lambda a, b: abs(capped(a) - capped(b)) <= 2 * B_xv * abs(a - b)),
        using=lambda a, b: [at(squares, Min(abs(a), B_xv), Min(abs(b), B_xv), B_xv, abs(a - b))],
    )
    p.use(chaining.at(F=lambda q, s: tent(s), Phi=capped, K_F=2, L_F=1 / B_mu, L_Phi=2 * B_xv, t=share * N))

    above = p.have(
        forall(
            Reals,
            lambda s, t: indicator(abs(s) <= B_mu / 2) * t**2 * indicator(abs(t) <= B_xv) / 2 <= tent(s) * capped(t),
        ),
        using=lambda s, t: [
            indicator(abs(s) <= B_mu / 2) / 2 <= tent(s),
            t**2 * indicator(abs(t) <= B_xv) <= capped(t),
        ],
    )
    below = p.have(
        forall(Reals, lambda s, t: mu_g * tent(s) * capped(t) <= slope(s) * t**2),
        using=lambda s, t: [at(B["slope"], s), at(B["steep centre"], s)],
    )
    p.have(
        forall(Vectors(d), lambda w, v: forall(Outcomes, lambda q: truncated(w, v, q) / 2 <= minorant(w, v, q))),
        using=lambda w, v, q: [at(above, dot(w, x(q)), dot(v, x(q)))],
    )
    means = p.use(
        lambda w, v: monotone.at(X=lambda q: truncated(w, v, q) / 2, Y=lambda q: minorant(w, v, q)), over=Vectors(d)
    )
    kept = p.use(lambda w, v: truncation.at(w=w, v=v), over=Vectors(d), when=in_range)
    each = p.have(
        for_examples(lambda o, w, v, q: mu_g * minorant(w, v, q) <= curvature(w, v, q)),
        using=lambda o, w, v, j: [at(below, dot(w, x(independent(o, j))), dot(v, x(independent(o, j))))],
    )
    p.have(
        forall(Outcomes, lambda o: implies(near(o), curved(o))),
        using=lambda o, w, v: [
            at(near(o), w, v),
            at(means, w, v),
            at(kept, w, v),
            at(each, o, w, v),
            mean(N, lambda j: minorant(w, v, independent(o, j))) >= mu_x / 8,
        ],
    )
    covered(p, lambda o: ~curved(o), lambda o: ~near(o))


part_a = probability(E_w) >= 1 - 2 * exp(-N / C_1)


@Lemma(
    "bai23/thm-K.3/hessian",
    title="The spectrum of the sample's Hessian",
    source=f"{PAPER}, section K.3",
    given=only("slope", "steep centre", "covariates", "spread") | enough_for_a,
    claims={"bound": part_a},
    points=[FLAT],
).proved_by
def spectrum(p: Script) -> None:

    def near(o: Term) -> Term:
        return concentrated(lambda q: x(q) / Kx, N, o, 0.5)

    rare = exp(-N / C_1)
    p.use(lower_bound)
    p.use(covariance.at(u=lambda q: x(q) / Kx, K=1, n=N, delta=rare))
    variance = p.use(lambda v: second_moment.at(u=x, K=Kx, v=v), over=Vectors(d))
    each = p.have(for_examples(lambda o, w, v, q: curvature(w, v, q) <= Lg * dot(v, x(q)) ** 2))
    p.have(
        forall(Outcomes, lambda o: implies(near(o) & curved(o), E_w(o))),
        using=lambda o, w, v: [at(curved(o), w, v), at(near(o), v), at(variance, v), at(each, o, w, v)],
    )
    likely(p, E_w, lambda o: ~near(o), lambda o: ~curved(o))


def slope_along(w: Term, v: Term, q: Term) -> Term:
    return residual(w, q) * dot(v, x(q))


def part_b(iota: Term, C_0: Operand) -> Term:
    share = (d * iota + log(1 / delta)) / N
    return probability(lambda o: uniformly_near(slope_along, o, C_0 * Kx * Ky * Max(sqrt(share), share))) >= 1 - delta


iota = define("iota", log(2 + Lg * Kx * Bw / Ky))


@Lemma(
    "bai23/thm-K.3/gradient",
    title="The sample's gradient is uniformly near its mean",
    source=f"{PAPER}, section K.4",
    given=only("Lipschitz link", "covariates", "labels", "link values") | {"confidence": delta <= 1},
    claims={"bound": part_b(iota, 126)},
    instances=tasks.identity_link("g"),
).proved_by
def gradients(p: Script) -> None:
    """Chaining bounds the gradient's deviation uniformly in the weights."""
    t, share = d * entropy(Lg, 2 * Ky) + log(4 / delta), (d * iota + log(1 / delta)) / N
    width, printed = 14 * Ky * Kx * bernstein_width(t, N), 126 * Kx * Ky * Max(sqrt(share), share)
    p.have((entropy(Lg, 2 * Ky) > 0) & (log(1 / delta) >= 0) & (iota >= log(2)))
    p.use(
        lambda w: difference.at(X=lambda q: g(dot(w, x(q))), Y=y, K=Ky, K_2=Ky),
        over=Vectors(d),
        when=lambda w: norm(w) <= Bw,
    )
    p.use(chaining.at(F=lambda q, s: g(s) - y(q), Phi=lambda s: s, K_F=2 * Ky, L_F=Lg, L_Phi=1, t=t))
    p.have(equal(4 * exp(d * entropy(Lg, 2 * Ky) - t), delta))
    logs = p.have(forall(Reals, lambda z: implies(z > 0, log(5 + 10 * z) + log(4) <= 4.5 * log(2 + z))))
    p.have(entropy(Lg, 2 * Ky) + log(4) <= 4.5 * iota, using=[at(logs, Lg * Kx * Bw / Ky)])
    tight, loose = (partial(uniformly_near, slope_along, width=each) for each in (width, printed))
    p.have(forall(Outcomes, lambda o: implies(tight(o), loose(o))), using=lambda o, w, v: [at(tight(o), w, v)])
    likely(p, lambda o: loose(o), lambda o: ~tight(o))
