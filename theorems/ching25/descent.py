"""Gradient descent on a weighted least squares loss, with exact features and with features that are slightly wrong."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.ching25 import SLIDES
from attnproof.theorems.ching25.parameters import D, M, n, same, tau

Indexed = Callable[[Term], Term]

lam_min, lam_max = positive("lam_min lam_max")
beta_star = vectors("beta_star", D)
kappa = define("kappa", lam_max / lam_min)
B = define("B", M * sqrt(kappa))
optimisation_error = define("E_opt", lambda t: B * exp(-t / kappa))
feature_error = define("E_feat", lambda t, eps: 9 * Min(t, kappa) * eps * B)


class LeastSquares:
    """The fit of the labels w(j) to the features z(j), j = 1..n, by steps of size 1/lam_max from 0."""

    def __init__(self, z: Indexed, w: Indexed, scale: Term, accent: str = "") -> None:
        self.z, self.w, self.scale = z, w, scale
        self.A = define("A" + accent, self.total(lambda j: outer(z(j), z(j))))
        self.loss = define("loss" + accent, lambda v: self.total(lambda j: (dot(v, z(j)) - w(j)) ** 2) / 2)
        self.gradient = define("grad" + accent, lambda v: self.total(lambda j: (dot(v, z(j)) - w(j)) * z(j)))
        self.beta = sequence("beta" + accent, start=zeros(D), step=lambda t, v: self.step(v))
        self.good_event = {
            "order": lam_min <= lam_max,
            "smallest eigenvalue": eigenvalues_at_least(lam_min, self.A),
            "largest eigenvalue": eigenvalues_at_most(lam_max, self.A),
            "least squares solution": minimises(beta_star, self.loss),
        }
        self.bounded_labels = forall(n, lambda j: w(j) ** 2 <= M**2 * z(j)[1] ** 2)

    def total(self, body: Indexed) -> Term:
        return self.scale * total(n, body)

    def step(self, v: Term) -> Term:
        return v - self.gradient(v) / lam_max


c, e, eps = positive("c e eps")
z, xi = family("z xi", n, D)
w, omega = family("w omega", n)
true = LeastSquares(z, w, c)
near = LeastSquares(lambda j: z(j) + xi(j), lambda j: w(j) + omega(j), c, "_hat")
_, lower, upper, optimal = true.good_event.values()
well_posed = true.good_event | {"bounded labels": true.bounded_labels}

rate = 1 - 1 / kappa
small_labels = true.total(lambda j: w(j) ** 2) <= M**2 * lam_max
contracts = forall(Vectors(D), lambda u: norm(true.step(u) - beta_star) <= rate * norm(u - beta_star))
converges = forall(Naturals, lambda t: norm(true.beta(t) - beta_star) <= optimisation_error(t))
CONSTANTS = (
    "The slides give the optimisation error up to a constant, and say only that errors in the data add up linearly. "
    "These statements and constants are ours. For local polynomials, c is 1/(n h^d)."
)


def first_entry(p: Script, beta: Term, bound: Term, fact: Term) -> None:
    within = p.have(forall(Vectors(D), lambda v: abs(v[1]) <= norm(v)))
    p.have(abs(beta[1] - beta_star[1]) <= bound, using=[at(within, beta - beta_star)])


@Lemma(
    "ching25/gd-error/optimisation",
    title="Gradient descent on a weighted least squares loss",
    source=f"{SLIDES}, the approximation error of the exact construction",
    given=well_posed,
    claims={
        "labels": small_labels,
        "solution": norm(beta_star) <= B,
        "contraction": contracts,
        "distance": converges,
        "intercept": abs(true.beta(tau)[1] - beta_star[1]) <= optimisation_error(tau),
    },
    notes=CONSTANTS,
).proved_by
def optimisation(p: Script) -> None:
    """Each step contracts."""

    def G(v: Term) -> Term:
        return v - true.A @ v / lam_max

    def polarised(a: Operand) -> Term:
        return p.have(
            forall(Vectors(D), lambda v: (2 * a - rate) * norm(G(v)) ** 2 <= a**2 * rate * norm(v) ** 2),
            using=lambda v: [at(upper, a * v - G(v)), at(lower, G(v)), at(lower, v)],
        )

    sharp, blunt = polarised(rate), polarised(1)  # the first says nothing where the rate is 0
    p.have(forall(Vectors(D), lambda v: norm(G(v)) <= rate * norm(v)), using=lambda v: [at(sharp, v), at(blunt, v)])
    first, g = vector(D, lambda k: same(k, 1)), true.gradient(beta_star)
    p.have(norm(g) <= 0, using=[at(optimal, true.step(beta_star))])
    p.have(
        contracts, using=lambda u: [norm(G(u - beta_star) - g / lam_max) <= norm(G(u - beta_star)) + norm(g / lam_max)]
    )
    p.have(
        forall(n, lambda j: w(j) ** 2 <= M**2 * dot(first, z(j)) ** 2),
        using=lambda j: [equal(dot(first, z(j)), z(j)[1])],
    )
    p.have(small_labels, using=[equal(dot(first, first), 1), at(upper, first)])
    size = p.have(norm(beta_star) ** 2 <= M**2 * kappa, using=[dot(g, beta_star) <= 0])
    p.have(norm(beta_star) <= B, using=[size])
    p.induct(converges, using=lambda t: [at(contracts, true.beta(t))])
    first_entry(p, true.beta(tau), optimisation_error(tau), converges)


def both_errors(t: Term) -> Term:
    return optimisation_error(t) + feature_error(t, eps)


stays_close = forall(Naturals, lambda t: norm(near.beta(t) - beta_star) <= both_errors(t))
small_errors = {"small errors": 9 * kappa * eps <= 1}


def one_step_misses_little(p: Script) -> Term:
    """A step with the wrong data, less a step with the right data, is bounded along any direction v."""

    def miss(u: Term) -> Term:
        return true.step(u) - near.step(u)

    def young(r: Term, y: Term, dr: Term, dy: Term, s: Term, ds: Term) -> tuple[Term, Term]:
        residual, change = 4 * r**2 / 3 + 4 * y**2, 4 * dr**2 / 3 + 4 * dy**2
        bound = eps**2 * residual + (1 + eps) * change + (1 / eps**2 + 1 / eps) * ds**2 / 4 + s**2 / 4
        return (r - y + dr - dy) * (s + ds) - (r - y) * s, bound

    def at_example(j: Term, u: Term, v: Term) -> tuple[Term, ...]:
        return dot(u, z(j)), w(j), dot(u, xi(j)), omega(j), dot(v, z(j)), dot(v, xi(j))

    def side(place: int, u: Term, v: Term) -> Indexed:
        return lambda j: young(*at_example(j, u, v))[place]

    terms = p.have(forall(Vectors(D), lambda u, v: forall(n, lambda j: side(0, u, v)(j) <= side(1, u, v)(j))))
    summed = p.have(
        forall(Vectors(D), lambda u, v: total(n, side(0, u, v)) <= total(n, side(1, u, v))),
        using=lambda u, v: [at(terms, u, v)],
    )
    p.have(forall(Vectors(D), lambda u, v: dot(u, v) ** 2 <= norm(u) ** 2 * norm(v) ** 2))
    each = p.have(
        forall(Vectors(D), lambda v: forall(n, lambda j: dot(v, xi(j)) ** 2 <= norm(v) ** 2 * norm(xi(j)) ** 2))
    )
    moved = p.have(
        forall(Vectors(D), lambda v: true.total(lambda j: dot(v, xi(j)) ** 2) <= eps**2 * lam_max * norm(v) ** 2),
        using=lambda v: [
            at(each, v),
            total(n, lambda j: dot(v, xi(j)) ** 2) <= norm(v) ** 2 * total(n, lambda j: norm(xi(j)) ** 2),
        ],
    )
    along = p.have(
        forall(
            Vectors(D),
            lambda u, v: implies(
                norm(u) ** 2 <= 9 * M**2 * kappa, dot(v, miss(u)) <= 5 * norm(v) ** 2 / 9 + 34 * eps**2 * M**2 * kappa
            ),
        ),
        using=lambda u, v: [at(summed, u, v), at(upper, u), at(moved, u)],
    )
    return p.have(
        forall(Vectors(D), lambda u: implies(norm(u) <= 3 * B, norm(miss(u)) <= 9 * eps * B)),
        using=lambda u: [norm(u) ** 2 <= 9 * M**2 * kappa, at(along, u, miss(u))],
    )


@Lemma(
    "ching25/gd-error",
    title="The optimisation error, and the propagation of errors in the features",
    source=f"{SLIDES}, the remark on slightly wrong data, and the approximation errors",
    given=well_posed
    | {
        "feature errors": true.total(lambda j: norm(xi(j)) ** 2) <= eps**2 * lam_max,
        "label errors": true.total(lambda j: omega(j) ** 2) <= eps**2 * M**2 * lam_max,
    }
    | small_errors,
    claims={"solution": norm(beta_star) <= B, "optimisation": converges, "features": stays_close},
    notes=[
        CONSTANTS,
        "beta_hat descends on the data z + xi and w + omega, and is compared with the solution for z and w. "
        "Its extra error grows linearly for kappa steps, and then no more.",
    ],
).proved_by
def gd_error(p: Script) -> None:
    """The errors of the steps settle at a multiple of one step's."""
    grows = p.have(
        forall(
            Naturals, lambda t: (both_errors(t) <= 2 * B) & (rate * both_errors(t) + 9 * eps * B <= both_errors(t + 1))
        )
    )
    for claim in ("labels", "solution", "contraction", "distance"):
        p.use(optimisation, claim)
    misses = one_step_misses_little(p)
    step = p.have(
        forall(
            Vectors(D),
            lambda u: implies(
                norm(u - beta_star) <= 2 * B, norm(near.step(u) - beta_star) <= rate * norm(u - beta_star) + 9 * eps * B
            ),
        ),
        using=lambda u: [norm(u) <= 3 * B, at(misses, u), at(contracts, u)],
    )
    p.induct(stays_close, using=lambda t: [at(step, near.beta(t)), at(grows, t)])


entries = {
    "feature errors": forall(n, lambda j: forall(D, lambda k: abs(xi(j)[k]) <= e)),
    "label errors": forall(n, lambda j: abs(omega(j)) <= M * e),
}


@Corollary(
    "ching25/gd-error/entrywise",
    title="The intercept, when each entry of the data is slightly wrong",
    source=gd_error.source,
    given=well_posed | entries | {"relative error": c * n * D * e**2 <= eps**2 * lam_max} | small_errors,
    claims={"intercept": abs(near.beta(tau)[1] - beta_star[1]) <= both_errors(tau)},
    notes=CONSTANTS,
).proved_by
def entrywise(p: Script) -> None:
    p.have(forall(n, lambda j: total(D, lambda k: xi(j)[k] ** 2) <= D * e**2))
    first_entry(p, near.beta(tau), both_errors(tau), p.use(gd_error, "features"))
