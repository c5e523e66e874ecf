"""Theorem C.1's guarantee at a depth of order log(kappa): each layer doubles the degree of a Chebyshev polynomial."""

from collections.abc import Mapping

from attnproof import *
from attnproof.theorems.bai23.descent.ridge import Sigma, beta, eps, kappa, lam, ridge, w_ridge
from attnproof.theorems.bai23.prompts import Bw, Bx, N, d
from attnproof.theorems.improved.heads import training_mean
from attnproof.theorems.improved.layout import tokens
from attnproof.theorems.improved.ridge_spectrum import (
    degree,
    high_degree_suffices,
    q,
    rate_bounds,
    slope,
    the_spectrum_fits,
)
from attnproof.theorems.improved.solvers import doubling, doubling_weights
from attnproof.theorems.matrices.doubling import State, invariants, schedule
from attnproof.theorems.sums.ranges import up_to

SOURCE = "The Newton-Schulz iteration with Chebyshev's scaling, under the hypotheses of Theorem C.1"
H = tokens(g=Vector(d), u=Scalar())
a, b = nonnegative("a b")
sigma = positive("sigma")  # ReLU is homogeneous, so a large rate can be shared between Q, K and V


def weighted_mean(query: Term, value: Mapping[Term, Term]) -> Attention:
    scaled = {slot: added / sigma**2 for slot, added in value.items()}
    return Attention(training_mean([sigma * query], [sigma * H.x], scaled, gate=(sigma * Bx, sigma * Bx)))


doubling_layer = Lemma(
    "improved/ridge-doubling/layer",
    weighted_mean(H.x + H.g, {H.g: -a * (H.x + H.g), H.u: -b * (H.y + H.u)}),
    on=H,
    title="One layer multiplies two polynomials of the covariance matrix",
    source=SOURCE,
    given={"bounded": norm(H.x + H.g) <= Bx, "rates": (a <= sigma**3) & (b <= sigma**3)},
    maps={
        H.g: H.g - a * mean(H.train, lambda j: dot(H.x + H.g, j.x) * (j.x + j.g)),
        H.u: H.u - b * mean(H.train, lambda j: dot(H.x + H.g, j.x) * (j.y + j.u)),
    },
    heads=2,
    norm=(2 * Max(Bx, 1) + 6) * sigma,
)

doubling_read_out = Lemma(
    "improved/ridge-doubling/read-out",
    weighted_mean(H.x, {H.y: a * (H.y + H.u)}),
    on=H,
    title="The read-out layer of Chebyshev doubling",
    source=SOURCE,
    maps={H.y: H.y + a * mean(H.train, lambda j: dot(H.x, j.x) * (j.y + j.u))},
    heads=2,
)

THIRD = term(1) / 3
K = define("K", ceil(log(Max(degree, 1)) / log(2)))
first = define("f_0", (1 + q**2) / 2 - slope * lam)
scalars = schedule(q, first, slope)
share = define("sigma", (3 * 4**K / (beta + lam)) ** THIRD)
last = scalars(K)
moment = define("b", mean(H.train, lambda j: j.y * j.x))


def advance(t: Term, G: Term, v: Term) -> tuple[Term, Term]:
    """M = I + G, and the labels are y + <v, x>."""
    P, z = Sigma + G @ Sigma, moment + Sigma @ v
    return G - scalars(t).map_rate * (P + P @ G), v - scalars(t).label_rate * (z + G.T @ z)


G, v = sequence("G v", start=(zeros(d, d), zeros(d)), step=advance)


def M(t: Term, u: Term) -> Term:
    """The lemma takes functions of a real t."""
    return u + G(floor(t)) @ u


def z(t: Term) -> Term:
    return moment + Sigma @ v(floor(t))


def the_weights_are_in_range(p: Script) -> None:
    p.use(rate_bounds.at(kappa=kappa), "growth")
    enough = p.have(forall(Reals, lambda n, k: implies(k >= log(Max(n, 1)) / log(2), (k >= 0) & (2**k >= n))))
    p.have((K >= 0) & (2**K >= degree), using=[at(enough, degree, K)])
    weights = doubling_weights.at(q=q, f_0=first, c=slope, K=K, sigma=share)
    p.use(weights, "order")
    the_read_out_is_small(p, p.use(weights, "growth"))
    p.have(last.r <= eps / (Bx * Bw), using=[p.use(weights, "decay"), high_degree_suffices(p, 2**K)])


def the_read_out_is_small(p: Script, moderate: Term) -> None:
    def value(rate: Term, scale: Term) -> Term:
        return sqrt(2 * ((N + 1) / N * rate / scale**2) ** 2) <= 3 * scale

    def key(scale: Term) -> Term:
        return sqrt(2 * (scale * Bx) ** 2) <= 2 * Max(Bx, 1) * scale

    small = p.have(forall(Reals, lambda r, s: implies((s > 0) & (r >= 0) & (r <= s**3), value(r, s) & key(s))))
    for bound in (value(last.n / last.level, share), key(share)):
        p.have(bound, using=[at(small, last.n / last.level, share)])


@ridge.variant(
    id="improved/ridge-doubling",
    network=Transformer(
        Repeat(
            lambda t: doubling_layer.at(a=scalars(t).map_rate, b=scalars(t).label_rate, sigma=share),
            K,
            slots=lambda t: {H.g: G(t) @ H.x, H.u: dot(v(t), H.x)},
        ),
        doubling_read_out.at(a=last.n / last.level, sigma=share),
    ),
    on=tokens(g=Vector(d, value=0), u=Scalar(value=0)),
    title="In-context ridge regression by Chebyshev doubling",
    source=SOURCE,
    layers=exactly(K + 1),
    heads=2,
    width=0,
    dimension=exactly(2 * d + 4),
    norm=(2 * Max(Bx, 1) + 6) * share,
    notes=[
        "The method is classical, and the weights are ours. Each network serves one N.",
        "Token i holds a polynomial of Sigma applied to its own x, and the residual of its label.",
        "The norm grows like kappa^(1/3), up to a logarithm, where that of Theorem C.1 does not grow.",
    ],
).proved_by
def ridge_doubling(p: Script) -> None:
    p.have((slope > 0) & (share > 0) & (first > 0) & (q <= first) & (first <= (1 + q**2) / 2))
    stationary = the_spectrum_fits(p)
    the_weights_are_in_range(p)
    start = State(lambda u: Sigma @ u, lambda u: u, moment)
    p.have(invariants(scalars(0), start, w_ridge)["solved"], using=lambda u: [at(stationary, u)])
    functions = {"P": lambda t, u: M(t, Sigma @ u), "M": M, "z": z}
    iteration = doubling.at(q=q, f_0=first, c=slope, K=K, w_star=w_ridge, **functions)
    bounded, accurate = p.use(iteration, "bounded"), p.use(iteration, "error")
    x = H.query.x
    p.have(
        up_to(K, lambda t: forall(H.train, lambda i: norm(i.x + G(t) @ i.x) <= Bx)),
        using=lambda t, i: [at(bounded, t, H.train[i].x)],
    )
    p.have(up_to(K, lambda t: norm(x + G(t) @ x) <= Bx), using=lambda t: [at(bounded, t, x)])
    miss = abs(last.n / last.level * dot(x, z(K)) - dot(x, w_ridge))
    p.have(miss <= eps, using=[at(accurate, x)])
