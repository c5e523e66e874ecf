"""The bandwidth, the number of steps, the depth of the products and the number of tasks that balance the errors."""

from attnproof import *
from attnproof.theorems.ching25 import SLIDES
from attnproof.theorems.ching25.bias_variance import sigma, statistical_error
from attnproof.theorems.ching25.descent import kappa, lam_max, lam_min, optimisation_error
from attnproof.theorems.ching25.estimator import d, h, p
from attnproof.theorems.ching25.fnn import fnn_error, relative_error
from attnproof.theorems.ching25.layers import bandwidth_norm
from attnproof.theorems.ching25.oracle import C, Gamma
from attnproof.theorems.ching25.parameters import D, M, n, tau
from attnproof.theorems.ching25.product import L, N

alpha, L_H, a, depth = positive("alpha L_H a depth")
h_star = define("h_star", n ** (-1 / (2 * alpha + d)))
minimax = define("r_n", n ** (-2 * alpha / (2 * alpha + d)))
best_bandwidth = {"bandwidth": equal(h, h_star)}
balanced = equal(h ** (2 * alpha), minimax) & equal(1 / (n * h**d), minimax) & (minimax <= 1) & (1 / n <= minimax)


def estimation_constant(D: Term, M: Term) -> Term:
    constant: Term = define("C_est", 8 * kappa * L_H**2 + 8 * D * (kappa * sigma**2 + 2 * D * M**2) / lam_min)
    return constant


C_est = estimation_constant(D, M)


def units(names: str) -> dict[str, int]:
    return dict.fromkeys(f"n d alpha M lam_min lam_max {names}".split(), 1)


@Lemma(
    "ching25/balance/bandwidth",
    title="The bandwidth at which the squared bias equals the variance",
    source=f"{SLIDES}, the approximation error of the exact construction",
    given=best_bandwidth,
    claims={"balance": balanced, "error": statistical_error(L_H * h**alpha, h**d) <= 2 * C_est * minimax},
    points=[units("D h L_H sigma")],
    notes="The chance of an ill-conditioned design is of the same order, or less. The constant is ours.",
).proved_by
def bandwidth(s: Script) -> None:
    s.have(equal(log(h), -log(n) / (2 * alpha + d)))
    s.have(equal(h ** (2 * alpha), minimax))
    s.have(equal(1 / (n * h**d), minimax))
    s.have(minimax <= 1)
    s.have(1 / n <= minimax)


@Lemma(
    "ching25/balance/optimal",
    title="No bandwidth gives a smaller order",
    source=bandwidth.source,
    claims={"bound": h ** (2 * alpha) + 1 / (n * h**d) >= minimax},
).proved_by
def no_other(s: Script) -> None:
    s.have(implies(h >= h_star, h ** (2 * alpha) >= minimax))


enough_steps = tau >= 2 * kappa * log(n)


@Lemma(
    "ching25/balance/steps",
    title="The number of steps that makes the optimisation error as small",
    source=bandwidth.source,
    given={"steps": enough_steps},
    claims={"error": optimisation_error(tau) ** 2 <= M**2 * kappa * minimax},
    points=[units("tau")],
    notes="The number is the slides'. A quarter of it would do.",
).proved_by
def steps(s: Script) -> None:
    s.have(exp(-2 * tau / kappa) <= 1 / n, using=[2 * tau / kappa >= log(n)])


def deep_enough(N: Term, L: Term, D: Term) -> Term:
    L_star: Term = define("L_star", log(6 * kappa**2 * p**2 * D * n / lam_max) / (4 * log(N)))
    return (N >= 2) & (L >= L_star)


deep_products = deep_enough(N, L, D)
small_errors = 9 * kappa * relative_error <= 1


@Lemma(
    "ching25/balance/products",
    title="The depth of a product that makes the error of the features as small",
    source=f"{SLIDES}, the approximation error of the FNN construction",
    given=best_bandwidth | {"steps": enough_steps, "products": deep_products},
    claims={"small": small_errors, "error": fnn_error**2 <= 4 * M**2 * kappa * minimax},
    points=[units("D h p tau L") | {"N": 2}],
    notes="The slides say only that L is of order log n. L_star is ours.",
).proved_by
def products(s: Script) -> None:
    """Products are geometric."""
    size = 6 * kappa**2 * p**2 * D * n / lam_max
    s.use(bandwidth, "balance")
    s.use(steps)
    s.have(size <= N ** (4 * L))
    root = s.have(forall(Reals, lambda x: implies(x**2 <= 1, x <= 1)))
    s.have(small_errors, using=[at(root, 9 * kappa * relative_error)])


enough_tasks = Gamma >= log(n) ** 3 / minimax


def tasks_constant(C: Term) -> Term:
    return C * a**2 * (5 + a)


@Lemma(
    "ching25/balance/tasks",
    title="The number of tasks that makes the generalisation error as small",
    source=f"{SLIDES}, generalisation error and covering numbers",
    given={"examples": n >= 3, "depth": depth <= a * log(n), "tasks": enough_tasks},
    claims={"error": C * depth**2 * log(Gamma * depth) / Gamma <= tasks_constant(C) * minimax},
    points=[{"n": 3, "d": 1, "alpha": 1, "a": 1, "depth": 1, "Gamma": 9, "C": 1}],
).proved_by
def tasks(s: Script) -> None:
    """Three logarithms are each bounded by that of n."""

    surplus = Gamma * minimax / log(n) ** 3
    below = s.have(forall(Reals, lambda x: implies(x > 0, log(x) <= x)))
    s.have(log(Gamma * depth) <= surplus + (4 + a) * log(n), using=[at(below, x) for x in (surplus, log(n), depth)])


@Lemma(
    "ching25/balance/norm",
    title="The norm of either construction is of order n",
    source=tasks.source,
    given=best_bandwidth,
    claims={"bound": bandwidth_norm <= (2 + 4 / lam_max) * n},
    points=[{"n": 1, "d": 1, "alpha": 1, "h": 1, "lam_max": 1}],
    notes="This lemma is ours. Besides B_h, the norms of ching25/exact and ching25/fnn depend on n only through a "
    "multiple of T = n + 1, and not on tau or L.",
).proved_by
def linear_norm(s: Script) -> None:
    s.use(bandwidth, "balance")
