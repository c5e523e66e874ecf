"""Assumption B and Lemmas K.1 and K.3: a law of examples for a generalised linear model, and its moments."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm.fitting import G, Lg, g, given
from attnproof.theorems.bai23.prompts import Bw, d
from attnproof.theorems.probability.covariance import sub_gaussian
from attnproof.theorems.probability.events import in_the_mean
from attnproof.theorems.probability.segments import has_derivative
from attnproof.theorems.probability.sub_gaussian import SG, length, pointwise, second_moment

Kx, Ky, B_mu, mu_g, mu_x, Cg = positive("K_x K_y B_mu mu_g mu_x C_g")
x, y, slope = random_variables("x", shape=d), random_variables("y"), function("g_prime")
w, v = vectors("w v", d)


def in_the_ball(body: Callable[[Term], Term]) -> Term:
    return forall(Vectors(d), lambda w: implies(norm(w) <= Bw, body(w)))


def ball_and_sphere(body: Callable[[Term, Term], Term]) -> Term:
    return forall(Vectors(d), lambda w, v: implies((norm(w) <= Bw) & equal(norm(v), 1), body(w, v)))


loss = define("ell", lambda w, q: G(dot(w, x(q))) - y(q) * dot(w, x(q)))


def residual(w: Term, q: Term) -> Term:
    return g(dot(w, x(q))) - y(q)


def central(w: Term, v: Term, q: Term) -> Term:
    return indicator(abs(dot(w, x(q))) <= B_mu / 2) * dot(v, x(q)) ** 2


B = {
    "increasing link": given["increasing link"],
    "Lipschitz link": given["Lipschitz link"],
    "derivative": has_derivative(g, slope, Cg),
    "slope": forall(Reals, lambda s: (slope(s) >= 0) & (slope(s) <= Lg)),
    "steep centre": forall(Reals, lambda s: implies(abs(s) <= B_mu, slope(s) >= mu_g)),
    "covariates": sub_gaussian(x, Kx),
    "labels": SG(y, Ky),
    "link values": in_the_ball(lambda w: SG(lambda q: g(dot(w, x(q))), Ky)),
    "spread": ball_and_sphere(lambda w, v: expectation(lambda q: central(w, v, q)) >= mu_x),
}
LINEAR = {"g": lambda s: s, "G": lambda s: s**2 / 2, "g_prime": lambda s: 1}
ASSUMPTION = (
    "G is the integral of the link g, and g_prime is its derivative. The kernel cannot differentiate an unknown "
    "function, so these are hypotheses on tangents. They ask for some bound C_g on the second derivative, which "
    "Assumption B does not list and Theorem K.1 needs only on an interval. It enters no conclusion."
)


def only(*names: str) -> dict[str, Term]:
    return {name: B[name] for name in names}


def identity_link(*names: str) -> list[dict[object, object]]:
    return [{symbol: LINEAR[name] for name, symbol in (("g", g), ("G", G), ("g_prime", slope)) if name in names}]


def cocoercive(s: Term, t: Term) -> Term:
    return (g(t) - g(s)) ** 2 <= Lg * (g(t) - g(s)) * (t - s)


def divergence(s: Term, t: Term) -> Term:
    """How far G(t) lies above the tangent at s."""
    return G(t) - G(s) - g(s) * (t - s)


link_claims = {
    "cocoercive": forall(Reals, cocoercive),
    "parabola": forall(Reals, lambda s, t: divergence(s, t) <= Lg * (t - s) ** 2),
    "squares": forall(Reals, lambda s, t: (g(t) - g(s)) ** 2 <= Lg**2 * (t - s) ** 2),
}


@Lemma(
    "bai23/lem-K.1/link",
    title="An increasing Lipschitz link",
    source=f"{PAPER}; steps in the proofs of Lemma K.1 and Theorem K.3",
    given=only("increasing link", "Lipschitz link"),
    claims=link_claims,
    instances=identity_link("g", "G"),
).proved_by
def link(p: Script) -> None:
    tangent = B["increasing link"]
    p.have(forall(Reals, lambda s, t: (g(t) - g(s)) * (t - s) >= 0), using=lambda s, t: [at(tangent, s, t)])


def bounded_product(a: Term, b: Term, s: Term, t: Term) -> Term:
    return implies((norm(a) <= s) & (norm(b) <= t), dot(a, b) ** 2 <= (s * t) ** 2)


products = forall((Vectors(d), Vectors(d), Reals, Reals), bounded_product)
cauchy_schwarz = Lemma(
    "bai23/lem-K.1/score",
    title="A score from the lengths of the weights and the query",
    source=f"{PAPER}; a step in the proofs of Lemma K.1 and Theorem K.2",
    claims={"bound": products},
    proof=lambda p: p.have(
        products, using=lambda a, b, s, t: [abs(dot(a, b)) <= norm(a) * norm(b), norm(a) * norm(b) <= s * t]
    ),
)
in_a_box = Lemma(
    "bai23/lem-K.1/box",
    title="The length of a vector in a box",
    source=f"{PAPER}; a step in the proofs of Lemma K.1 and Theorem K.2",
    given={"box": forall(d, lambda k: abs(w[k]) <= Bw)},
    claims={"bound": norm(w) <= sqrt(d) * Bw},
    proof=lambda p: p.have(norm(w) ** 2 <= d * Bw**2, using=[forall(d, lambda k: w[k] ** 2 <= Bw**2)]),
)


def squared_length(q: Term) -> Term:
    """In units where it is sub-exponential."""
    return norm(x(q)) ** 2 / (d * Kx**2)


w_random = random_variables("w", shape=d)
B_ell = define("B_ell", Lg * Kx**2 * Bw**2 * d**2 + Kx * Ky * Bw * d)
box = forall(Outcomes, lambda q: forall(d, lambda k: abs(w_random(q)[k]) <= Bw))


@Lemma(
    "bai23/lem-K.1",
    title="The fourth moment of the loss",
    source=f"{PAPER}, Lemma K.1",
    given=only("increasing link", "Lipschitz link", "covariates", "labels", "link values")
    | {"integral from 0": equal(G(0), 0), "box": box},
    claims={"bound": expectation(lambda q: loss(w_random(q), q) ** 4) <= (8 * B_ell) ** 4},
    instances=identity_link("g", "G"),
    notes="The constant 8 is ours, and the bound is stated in its fourth power. The printed proof takes a bound on "
    "g(0) from Assumption B, which the statement does not list; so the link's values are sub-Gaussian here.",
).proved_by
def loss_moment(p: Script) -> None:
    """The loss is at most a sum of two squares, whose moments are bounded."""

    def score(q: Term) -> Term:
        return dot(w_random(q), x(q))

    def label(q: Term) -> Term:
        return y(q) ** 2 / Ky**2

    reach = Kx * Bw * d
    p.have(exp(g(0) ** 2 / Ky**2) <= 2, using=[at(B["link values"], zeros(d))])
    p.have(abs(g(0)) <= Ky)
    grows = p.have(forall(Reals, lambda t: abs(G(t) - g(0) * t) <= Lg * t**2))
    p.use(lambda q: in_a_box.at(w=w_random(q)), over=Outcomes)
    p.use(cauchy_schwarz)
    scores = p.have(forall(Outcomes, lambda q: (score(q) / reach) ** 2 <= squared_length(q)))
    growth = p.have(
        forall(
            Reals,
            lambda t, s, c, e, a: implies(
                (t**2 <= a) & (abs(c) <= 1) & (abs(e) <= Lg * reach**2 * t**2),
                abs(e + reach * Ky * t * (c - s)) <= B_ell * (1 + a + s**2),
            ),
        )
    )
    fourth = p.have(
        forall(
            Reals,
            lambda z, a, b: implies(
                (a >= 0) & (b >= 0) & (abs(z) <= 1 + a + b), z**4 <= 27 * (1 + 24 * exp(a) + 24 * exp(b))
            ),
        ),
        using=lambda z, a, b: [a**4 <= 24 * exp(a), b**4 <= 24 * exp(b)],
    )
    p.use(length.at(u=x, K=Kx))
    size = p.have(
        forall(Outcomes, lambda q: abs(loss(w_random(q), q) / B_ell) <= 1 + squared_length(q) + label(q)),
        using=lambda q: [
            at(scores, q),
            at(grows, score(q)),
            at(growth, score(q) / reach, y(q) / Ky, g(0) / Ky, G(score(q)) - g(0) * score(q), squared_length(q)),
        ],
    )
    pointwise(
        p,
        lambda q: (loss(w_random(q), q) / B_ell) ** 4,
        lambda q: 27 * (1 + 24 * exp(squared_length(q)) + 24 * exp(label(q))),
        lambda q: [at(size, q), at(fourth, loss(w_random(q), q) / B_ell, squared_length(q), label(q))],
    )


B_xv = define("B_xv", Kx * (15 + log(Kx**2 / mu_x)))


def truncated(w: Term, v: Term, q: Term) -> Term:
    return central(w, v, q) * indicator(abs(dot(v, x(q))) <= B_xv)


@Lemma(
    "bai23/lem-K.3/spread",
    title="The spread is at most the variance",
    source=f"{PAPER}; a consequence of Assumption B, by which B_xv is positive",
    given=only("covariates", "spread"),
    claims={"bound": mu_x <= Kx**2},
    points=[{"d": 1, "B_w": 1, "K_x": 1, "mu_x": 1, "B_mu": 1}],
).proved_by
def spread(p: Script) -> None:
    e = ones(d) / sqrt(d)
    p.have(expectation(lambda q: central(zeros(d), e, q)) >= mu_x, using=[at(B["spread"], zeros(d), e)])
    in_the_mean(p, lambda q: central(zeros(d), e, q), lambda q: dot(e, x(q)) ** 2)
    p.use(second_moment.at(u=x, K=Kx, v=e))


@Lemma(
    "bai23/lem-K.3",
    title="Truncation keeps most of the spread",
    source=f"{PAPER}, Lemma K.3",
    given=only("covariates", "spread") | {"ball": norm(w) <= Bw, "direction": equal(norm(v), 1)},
    claims={"bound": expectation(lambda q: truncated(w, v, q)) >= 3 * mu_x / 4},
    points=[{"d": 1, "w": [0], "v": [1], "B_w": 1, "K_x": 1, "mu_x": 1, "B_mu": 1}],
    notes="The infimum is stated as a bound for each w and v.",
).proved_by
def truncation(p: Script) -> None:
    """The tail beyond the truncation carries little of the expectation."""

    def tail(q: Term) -> Term:
        return exp(dot(v, x(q)) ** 2 / Kx**2)

    p.use(spread)
    p.have(expectation(lambda q: central(w, v, q)) >= mu_x, using=[at(B["spread"], w, v)])
    level = log(Kx**2 / mu_x)
    far = p.have(forall(Reals, lambda z, l: implies((l >= 0) & (z >= (15 + l) ** 2), 8 * z <= exp(z - l))))
    small = p.have(
        forall(Reals, lambda s: implies(abs(s) > B_xv, s**2 <= mu_x / 8 * exp(s**2 / Kx**2))),
        using=lambda s: [at(far, s**2 / Kx**2, level)],
    )
    p.have(expectation(tail) <= 2, using=[at(B["covariates"], v)])
    cut = p.have(
        forall(
            Reals,
            lambda s, i, e: implies(
                (i >= 0) & (i <= 1) & (e >= 0) & implies(abs(s) > B_xv, s**2 <= e),
                i * s**2 - e <= i * s**2 * indicator(abs(s) <= B_xv),
            ),
        )
    )
    pointwise(
        p,
        lambda q: central(w, v, q) - mu_x / 8 * tail(q),
        lambda q: truncated(w, v, q),
        lambda q: [
            at(small, dot(v, x(q))),
            at(cut, dot(v, x(q)), indicator(abs(dot(w, x(q))) <= B_mu / 2), mu_x / 8 * tail(q)),
        ],
    )
