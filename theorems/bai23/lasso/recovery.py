"""Lemmas L.1 and L.2 and Proposition L.1: from the Lasso's objective to the distance from a sparse vector."""

from attnproof import *
from attnproof.theorems.attention.proximal_maps import l1
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import d, energy, examples as H
from attnproof.theorems.convex.definitions import for_shares, limiting_share

lam, alpha, s, nu = positive("lam alpha s nu")
w, w_star, w_lasso = vectors("w w_star w_lasso", d)

loss = define("L", lambda v: mean(H.train, lambda j: (dot(v, j.x) - j.y) ** 2) / 2 + lam * l1(v))
noise = define("g", mean(H.train, lambda j: (j.y - dot(w_star, j.x)) * j.x))
support = define("S", Min(1, ceil(abs(w_star))))  # 1 on the support and 0 off it
optimal = {"Lasso solution": minimises(w_lasso, loss)}
sparse_model = {
    "sparse": total(d, lambda k: support[k]) <= s,
    "small noise": forall(d, lambda k: abs(noise[k]) <= lam / 2),
}


def excess(v: Term) -> Term:
    return loss(v) - loss(w_star)


def on_support(v: Term) -> Term:
    return dot(support, abs(v - w_star))


def basic(v: Term) -> Term:
    """Inequality (32), and what is known of its terms."""
    delta = v - w_star
    return (
        (energy(delta) / 2 + lam / 2 * l1(delta) <= 2 * lam * on_support(v) + excess(v))
        & (on_support(v) <= l1(delta))
        & (on_support(v) <= sqrt(s) * norm(delta))
        & (energy(delta) >= 0)
    )


@Lemma(
    "bai23/lem-L.1/basic",
    on=H,
    title="The basic inequality of the Lasso",
    source=f"{PAPER}, inequality (32)",
    given=sparse_model,
    claims={"basic": basic(w)},
).proved_by
def basic_inequality(p: Script) -> None:
    delta = w - w_star
    p.have(dot(noise, delta) + lam * (l1(w_star) - l1(w)) + lam / 2 * l1(delta) <= 2 * lam * on_support(w))
    p.have(norm(support) ** 2 <= total(d, lambda k: support[k]))
    p.have(norm(abs(delta)) ** 2 <= norm(delta) ** 2)


def at_both_points(p: Script) -> None:
    p.use(basic_inequality)
    p.use(basic_inequality.at(w=w_lasso))
    p.have(excess(w_lasso) <= 0, using=[at(optimal["Lasso solution"], w_star)])


relaxed_inequality = Lemma(
    "bai23/lem-L.1",
    on=H,
    title="Relaxed basic inequality",
    source=f"{PAPER}, Lemma L.1",
    given=sparse_model | optimal,
    claims={
        "bound": l1(w - w_star) <= 4 * sqrt(s) * norm(w - w_star) + 2 / lam * excess(w),
        "corollary": l1(w_lasso - w_star) <= 4 * sqrt(s) * norm(w_lasso - w_star),
    },
    proof=at_both_points,
    notes="The statement divides by lambda, which is therefore positive.",
)

gap = define("gap", loss(w) - loss(w_lasso))


@Lemma(
    "bai23/lem-L.2",
    on=H,
    title="Growth of the Lasso's objective",
    source=f"{PAPER}, Lemma L.2",
    given=optimal,
    claims={"growth": energy(w - w_lasso) / 2 <= gap},
    notes="As in the rest of the section, lambda is positive.",
).proved_by
def growth(p: Script) -> None:
    half = energy(w - w_lasso) / 2
    along = p.have(
        for_shares(lambda t: gap - half + t * half >= 0),
        using=lambda t: [
            l1(w_lasso + t * (w - w_lasso)) <= l1(w_lasso) + t * (l1(w) - l1(w_lasso)),
            at(optimal["Lasso solution"], w_lasso + t * (w - w_lasso)),
        ],
    )
    p.have(half <= gap, using=[at(along, limiting_share(gap - half, half))])


mu = define("mu", lam**2 / nu)  # rho log(d) / N
curved = forall(Vectors(d), lambda v: alpha * norm(v) ** 2 - mu * l1(v) ** 2 <= energy(v))
close = norm(w_lasso - w_star) ** 2 <= 10 * s * lam**2 / alpha**2


def error_bound(distance: Term, gap: Term, weight: Operand) -> Term:
    return distance**2 <= 120 * (s * lam**2 / alpha**2 + weight * (gap**2 / nu + gap))


def in_scalars(n: Term, l: Term, Q: Term, G: Term) -> Term:
    """For the l2 norm n, the l1 norm l and the energy Q of the error, and a bound G on the excess."""
    signs = (n >= 0) & (l >= 0) & (Q >= 0) & (G >= 0)
    return signs & (l <= 4 * sqrt(s) * n + 2 * G / lam) & (alpha * n**2 - mu * l**2 <= Q)


def the_solution_is_close(p: Script) -> None:
    at_both_points(p)
    p.use(growth.at(w=w_star))
    error = w_lasso - w_star
    p.have(
        close,
        using=[
            energy(error) <= 3 * lam * sqrt(s) * norm(error) / 2,
            l1(error) <= 4 * sqrt(s) * norm(error),
            at(curved, error),
        ],
    )


estimation = Proposition(
    "bai23/prop-L.1",
    on=H,
    title="From the gap to the error in the parameters",
    source=f"{PAPER}, Proposition L.1",
    given=sparse_model
    | optimal
    | {"restricted strong convexity": curved, "enough data": 32 * s * mu <= alpha, "nu": nu >= 1},
    claims={"bound": error_bound(norm(w - w_star), gap, 1), "corollary": close},
    proof=the_solution_is_close,
    points=[
        {"d": 2, "N": 2, "x": [[0.05, 0], [0, 0.05]], "y": [0.05, 0], "w_star": [1, 0], "w": [0, 0]}
        | {"alpha": "1/800", "s": 1, "nu": 1, "lam": 1e-6, "w_lasso": [0.9992, 0]}
    ],
    errata={"bound": "The terms in the gap lack a factor 1/alpha, so the bound fails where the curvature is small."},
    notes="Since lambda^2 = rho nu log(d)/N, the quantity rho log(d)/N is written as lambda^2/nu.",
)


@estimation.repaired(
    claims={"bound": error_bound(norm(w - w_star), gap, 1 / alpha), "corollary": close},
    notes="The terms in the gap are divided by alpha. The constant 120 stands.",
).proved_by
def repaired_estimation(p: Script) -> None:
    """The restricted curvature absorbs the l1 norm of the error."""
    the_solution_is_close(p)
    error = w - w_star
    arithmetic = p.have(
        forall(
            Reals,
            lambda n, l, Q, G: implies(
                in_scalars(n, l, Q, G) & (Q <= 3 * lam * sqrt(s) * n + 2 * G), error_bound(n, G, 1 / alpha)
            ),
        ),
        using=lambda n, l, Q, G: [3 * alpha / 8 * n**2 <= Q + 20 * G**2 / nu],
    )
    p.have(
        error_bound(norm(error), gap, 1 / alpha),
        using=[
            at(optimal["Lasso solution"], w),
            energy(error) <= 3 * lam * sqrt(s) * norm(error) + 2 * gap,
            l1(error) <= 4 * sqrt(s) * norm(error) + 2 * gap / lam,
            at(curved, error),
            at(arithmetic, norm(error), l1(error), energy(error), gap),
        ],
    )
