"""From bounds on the Hessian of a generalised linear model's risk to bounds along a segment."""

from functools import partial, reduce
from operator import and_
from typing import cast

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm import tasks
from attnproof.theorems.bai23.glm.fitting import Lg, g
from attnproof.theorems.bai23.glm.tasks import B, central, identity_link, loss, only, residual, slope, v, w, x
from attnproof.theorems.bai23.prompts import Bw, N, d
from attnproof.theorems.convex.definitions import hessian_between, in_ball
from attnproof.theorems.probability.events import in_the_mean
from attnproof.theorems.probability.independence import fubini
from attnproof.theorems.probability.segments import between, mean_slope, secant, uniform
from attnproof.theorems.probability.sub_gaussian import pointwise

B_mu, Cg, Kx, mu_g, mu_x = positive("B_mu C_g K_x mu_g mu_x")
alpha, beta = define("alpha", mu_g * mu_x / 8), define("beta", 8 * Lg * Kx**2)
u, o = vectors("u", d), real("omega")  # o is the outcome of one sample
calculus = secant.at(f=g, f_prime=slope, C=Cg)


def curvature(w: Term, v: Term, q: Term) -> Term:
    return slope(dot(w, x(q))) * dot(v, x(q)) ** 2


risk = define("L_hat", lambda o, w: mean(N, lambda j: loss(w, independent(o, j))))


gradient = define("grad", lambda o, w: mean(N, lambda j: residual(w, independent(o, j)) * x(independent(o, j))))


# The quadratic form in v of the sample's Hessian at w.
hessian = define("Hess", lambda o, w, v: mean(N, lambda j: curvature(w, v, independent(o, j))))


def E_w(o: Term) -> Term:
    return tasks.ball_and_sphere(lambda w, v: (alpha <= hessian(o, w, v)) & (hessian(o, w, v) <= beta))


def the_ball_is_convex(p: Script) -> Term:
    mixed = p.have(
        forall(Reals, lambda s: implies((s >= 0) & (s <= 1), norm(w + s * (u - w)) <= Bw)),
        using=lambda s: [norm((1 - s) * w + s * u) <= norm((1 - s) * w) + norm(s * u)],
    )
    return p.have(forall(Outcomes, lambda r: norm(between(w, u, r)) <= Bw), using=lambda r: [at(mixed, uniform(r))])


steepness = only("slope", "steep centre", "spread")
ONES = dict.fromkeys(("d", "B_w", "B_mu", "mu_g", "mu_x", "L_g", "C_g"), 1)


@Lemma(
    "bai23/thm-K.3/population-hessian",
    title="The Hessian of the population risk",
    source=f"{PAPER}, section K.6",
    given=steepness | {"ball": norm(w) <= Bw},
    claims={"bound": expectation(lambda q: curvature(w, v, q)) >= mu_g * mu_x * norm(v) ** 2},
    instances=identity_link("g_prime"),
).proved_by
def population_hessian(p: Script) -> None:
    e = v / norm(v)
    steep = p.have(
        forall(Reals, lambda s, t: mu_g * indicator(abs(s) <= B_mu / 2) * t**2 <= slope(s) * t**2),
        using=lambda s: [at(B["slope"], s), at(B["steep centre"], s), mu_g * indicator(abs(s) <= B_mu / 2) <= slope(s)],
    )
    pointwise(
        p,
        lambda q: mu_g * central(w, v, q),
        lambda q: curvature(w, v, q),
        lambda q: [at(steep, dot(w, x(q)), dot(v, x(q)))],
    )
    in_the_mean(p, lambda q: 0, lambda q: central(w, v, q))
    p.have(
        implies(norm(v) > 0, expectation(lambda q: central(w, v, q)) >= mu_x * norm(v) ** 2),
        using=[at(B["spread"], w, e)],
    )


def rise(u: Term, w: Term, q: Term) -> Term:
    """The change of the loss's gradient from w to u, along u - w."""
    return (g(dot(u, x(q))) - g(dot(w, x(q)))) * dot(u - w, x(q))


@Lemma(
    "bai23/thm-K.3/population-convexity",
    title="The population risk is strongly convex in the ball",
    source=f"{PAPER}, section K.6",
    given=steepness | only("derivative") | {"ball": in_ball(Bw, u, w)},
    claims={"bound": expectation(lambda q: rise(u, w, q)) >= mu_g * mu_x * norm(u - w) ** 2},
    instances=identity_link("g", "g_prime"),
).proved_by
def population_convexity(p: Script) -> None:

    def along(r: Term, q: Term) -> Term:
        return curvature(between(w, u, r), u - w, q)

    secants = p.use(calculus)
    the_ball_is_convex(p)
    p.use(lambda r: population_hessian.at(w=between(w, u, r), v=u - w), over=Outcomes)
    in_the_mean(p, lambda r: mu_g * mu_x * norm(u - w) ** 2, lambda r: expectation(lambda q: along(r, q)))
    p.use(fubini.at(Z=along))
    pointwise(
        p,
        lambda q: expectation(lambda r: along(r, q)),
        lambda q: rise(u, w, q),
        lambda q: [at(secants, dot(w, x(q)), dot(u, x(q)))],
    )


def within_spectrum(form: Term, v: Term) -> Term:
    return (alpha * norm(v) ** 2 <= form) & (form <= beta * norm(v) ** 2)


def averaged(o: Term, u: Term, w: Term) -> Term:
    """The sample's Hessian, averaged over the segment from w to u."""

    def each(x: Term) -> Term:
        return mean_slope(slope, dot(w, x), dot(u, x)) * outer(x, x)

    return mean(N, lambda j: each(x(independent(o, j))))


@Lemma(
    "bai23/thm-K.3/segment",
    title="The sample's Hessian, averaged over a segment",
    source=f"{PAPER}; the convex analysis of section K.5",
    given={"event": E_w(o), "ball": in_ball(Bw, u, w)},
    claims={"bound": within_spectrum(dot(v, averaged(o, u, w) @ v), v)},
    instances=identity_link("g_prime"),
).proved_by
def segment(p: Script) -> None:
    """Bounds on the sample Hessian pass to its mean over a segment."""

    def along(r: Term) -> Term:
        return hessian(o, between(w, u, r), v)

    def in_every_direction(z: Term) -> Term:
        return implies(norm(z) <= Bw, within_spectrum(hessian(o, z, v), v))

    e = v / norm(v)
    scaled = p.have(
        forall(Vectors(d), lambda z: implies(norm(v) > 0, in_every_direction(z))), using=lambda z: [at(E_w(o), z, e)]
    )
    null = p.have(forall(Vectors(d), lambda z: implies(norm(v) <= 0, equal(hessian(o, z, v), 0))))
    inside = the_ball_is_convex(p)
    each = p.have(
        forall(Outcomes, lambda r: within_spectrum(along(r), v)),
        using=lambda r: [at(inside, r), at(scaled, between(w, u, r)), at(null, between(w, u, r))],
    )
    pointwise(p, lambda r: alpha * norm(v) ** 2, along, lambda r: [at(each, r)])
    pointwise(p, along, lambda r: beta * norm(v) ** 2, lambda r: [at(each, r)])


def mean_hessian(o: Term, u: Term, w: Term) -> Term:
    """Theorem K.1 asks for bounds on every pair of points, so outside the ball this is the Hessian at 0."""
    inside = indicator(in_ball(Bw, u, w))
    return inside * averaged(o, u, w) + (1 - inside) * averaged(o, zeros(d), zeros(d))


def well_conditioned(o: Term) -> dict[str, Term]:
    """Condition (30) on the Hessian, as Theorem K.1 states it."""
    along = cast(Function, partial(mean_hessian, o))
    return hessian_between(alpha, beta, lambda w: gradient(o, w), along, Bw)


def strongly_convex(o: Term) -> Term:
    def rises(u: Term, w: Term) -> Term:
        return alpha * norm(u - w) ** 2 <= dot(gradient(o, u) - gradient(o, w), u - w)

    return forall(Vectors(d), lambda u, w: implies(in_ball(Bw, u, w), rises(u, w)))


@Lemma(
    "bai23/thm-K.3/conditioning",
    title="On the event E_w, the sample is well-conditioned",
    source=f"{PAPER}; the convex analysis of section K.5",
    given=only("derivative") | {"event": E_w(o)},
    claims={"strongly convex": strongly_convex(o), "condition (30)": reduce(and_, well_conditioned(o).values())},
    instances=identity_link("g", "g_prime"),
).proved_by
def conditioning(p: Script) -> None:
    """Between two points, the gradient changes by the mean Hessian on their segment."""

    def changes(u: Term, w: Term, z: Term) -> Term:
        return equal(dot(z, gradient(o, u) - gradient(o, w)), dot(z, averaged(o, u, w) @ (u - w)))

    def selects(s: Term, t: Term, first: Term, second: Term) -> Term:
        inside = (s <= Bw) & (t <= Bw)
        mixed = indicator(inside) * first + (1 - indicator(inside)) * second
        return inside & equal(mixed, first) | equal(mixed, second)

    p.use(calculus)
    origin = zeros(d)
    change = p.have(
        forall(Vectors(d), lambda u, w: equal(gradient(o, u), gradient(o, w) + averaged(o, u, w) @ (u - w)))
    )
    along = p.have(forall(Vectors(d), lambda u, w: changes(u, w, u - w)))
    forms = p.use(lambda u, w, v: segment.at(u=u, w=w, v=v), over=Vectors(d), when=lambda u, w, v: in_ball(Bw, u, w))
    p.have(strongly_convex(o), using=lambda u, w: [at(along, u, w), at(forms, u, w, u - w)])
    bounds = well_conditioned(o)
    p.have(bounds["mean Hessian"], using=lambda u, w: [at(change, u, w), equal(indicator(in_ball(Bw, u, w)), 1)])
    either = p.have(forall(Reals, selects))
    both = p.have(
        forall(Vectors(d), lambda u, w, v: within_spectrum(dot(v, mean_hessian(o, u, w) @ v), v)),
        using=lambda u, w, v: [
            at(forms, u, w, v),
            at(forms, origin, origin, v),
            at(either, norm(u), norm(w), dot(v, averaged(o, u, w) @ v), dot(v, averaged(o, origin, origin) @ v)),
        ],
    )
    for name in "Hessian from below", "Hessian from above":
        p.have(bounds[name], using=lambda u, w, v: [at(both, u, w, v)])
