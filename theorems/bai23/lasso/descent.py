"""Theorem L.1: on a well-conditioned Lasso, proximal gradient descent converges linearly, down to a floor."""

from attnproof import *
from attnproof.theorems.attention.proximal_maps import l1, soft
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convex_analysis import proximal_convergence, proximal_guarantee
from attnproof.theorems.bai23.descent.ridge import Sigma
from attnproof.theorems.bai23.lasso import recovery
from attnproof.theorems.bai23.lasso.fitting import beta, eps, gradient, risk
from attnproof.theorems.bai23.lasso.recovery import curved, loss, mu, optimal, w, w_lasso, w_star
from attnproof.theorems.bai23.prompts import d, energy, examples as H
from attnproof.theorems.convex.definitions import above_tangents, below_chords, below_parabolas, is_prox

alpha, lam, nu, s, B = positive("alpha lam nu s B_star")
kappa, eps_N = define("kappa", beta / alpha), define("eps_N", s * mu / alpha)
curvature = {"restricted strong convexity": curved, "enough data": 32 * s * mu <= alpha}
smooth = {"largest eigenvalue": eigenvalues_at_most(beta, Sigma), "bounded model": norm(w_star) <= B}
well_conditioned = {"order": alpha <= beta} | recovery.sparse_model | optimal | curvature | smooth  # Assumption C
READING = (
    "Since lambda^2 = rho nu log(d)/N, the quantity rho log(d)/N is written as lambda^2/nu. "
    "The section divides by lambda, so it is positive; this leaves out rho = 0 and d = 1. Any nu > 0 is allowed."
)
DATA = {"d": 2, "N": 2, "x": [[1, 1], [1, -1]], "y": [1, 1], "w_star": [1, 0], "s": 1, "lam": 0.1, "w_lasso": [0.9, 0]}
EXAMPLE = DATA | {"alpha": 1, "nu": 1}


def gap(v: Term) -> Term:
    return loss(v) - loss(w_lasso)


error = norm(w_lasso - w_star)


@Lemma(
    "bai23/thm-L.1/solution",
    on=H,
    title="The Lasso solution is near the sparse vector",
    source=f"{PAPER}; the last claim of Proposition L.1, with 4 in place of 10",
    given=recovery.sparse_model | optimal | curvature,
    claims={"error": error**2 <= 4 * nu * eps_N / alpha},
    points=[EXAMPLE],
    notes="The constant 10 is too large to give the radius B_w of Theorem L.2.",
).proved_by
def solution(p: Script) -> None:

    def known(n: Term, l: Term, S: Term, Q: Term) -> Term:
        """For the error's l2 norm n, its l1 norm l, the part S of that on the support, and its energy Q."""
        cone = (n >= 0) & (S >= 0) & (S <= l) & (S <= sqrt(s) * n)
        return cone & (Q >= 0) & (Q + lam / 2 * l <= 2 * lam * S) & (alpha * n**2 - mu * l**2 <= Q)

    delta = w_lasso - w_star
    p.use(recovery.basic_inequality.at(w=w_lasso))
    p.use(recovery.growth.at(w=w_star))
    arithmetic = p.have(forall(Reals, lambda n, l, S, Q: implies(known(n, l, S, Q), alpha * n <= 2 * lam * sqrt(s))))
    p.have(
        alpha * error <= 2 * lam * sqrt(s),
        using=[at(arithmetic, error, l1(delta), recovery.on_support(w_lasso), energy(delta))],
    )


F = define("F", 5000 * nu * eps_N**2 / alpha)


def gap_controls_distance(G: Term, n: Term) -> Term:
    return implies(G <= nu / 100, n**2 <= 8 * G / alpha + F)


@Lemma(
    "bai23/thm-L.1/distance",
    on=H,
    title="A small gap puts a point near the Lasso solution",
    source=f"{PAPER}; the first half of the proof of Theorem L.1",
    given=recovery.sparse_model | optimal | curvature,
    claims={"distance": gap_controls_distance(gap(w), norm(w - w_lasso))},
    points=[EXAMPLE | {"w": [0.9, 0]}],
    notes="The curvature that is left is 3 alpha/8, where the paper prints 2 alpha/3.",
).proved_by
def error_bound(p: Script) -> None:
    """The loss is curved near the solution, so a small gap means a small distance."""

    def cone(n: Term, l: Term, e: Term, G: Term) -> Term:
        return (l >= 0) & (l <= 4 * sqrt(s) * n + 8 * sqrt(s) * e + 2 * G / lam)

    def lost(n: Term, e: Term, G: Term) -> Term:
        return 20 * mu * s * n**2 + 400 * mu * s * e**2 + 100 * G**2 / nu

    tolerance = p.have(forall(Reals, lambda n, l, e, G: implies(cone(n, l, e, G), mu * l**2 <= lost(n, e, G))))
    absorbed = p.have(
        forall(
            Reals,
            lambda n, e, G: implies(
                (G >= 0) & (G <= nu / 100) & (e**2 <= 4 * nu * eps_N / alpha),
                lost(n, e, G) <= 5 * alpha / 8 * n**2 + 3 * alpha / 8 * F + G,
            ),
        )
    )
    delta = w - w_lasso
    p.have(l1(delta) <= l1(w - w_star) + l1(w_lasso - w_star))
    p.have(norm(w - w_star) <= norm(delta) + error)
    p.have(recovery.excess(w) <= gap(w), using=[at(optimal["Lasso solution"], w_star)])
    p.have(gap(w) >= 0, using=[at(optimal["Lasso solution"], w)])
    p.use(recovery.relaxed_inequality, "bound")
    p.use(recovery.relaxed_inequality, "corollary")
    p.use(recovery.growth)
    p.use(solution)
    p.have(
        gap_controls_distance(gap(w), norm(delta)),
        using=[at(tolerance, norm(delta), l1(delta), error, gap(w)), at(absorbed, norm(delta), error, gap(w))],
    )


w_PGD = sequence("w_PGD", start=zeros(d), step=lambda t, w: soft(w - gradient(w) / beta, lam / beta))
penalty = {"h": lambda v: lam * l1(v), "prox": lambda v: soft(v, lam / beta)}
on_the_lasso = {"f": risk, "grad": gradient, "w_0": zeros(d), "w_star": w_lasso} | penalty
G = define("gap", lambda t: gap(w_PGD(t)))
T_0 = sizes("T_0")
T, m = naturals("T m")


def distance(t: Operand) -> Term:
    return norm(w_PGD(t) - w_lasso) ** 2


def decay(m: Term) -> Term:
    return 4 * kappa * B**2 * exp(-m / (5 * kappa))


def after_three_phases(T_0: Term, m: Term) -> Term:
    return implies(T >= T_0 + m + 1, 2 * (T - T_0 - m) * G(T) <= beta * (F + decay(m)))


pays = forall(Naturals, lambda t: G(t + 1) <= beta / 2 * (distance(t) - distance(t + 1)))
rate = forall(Naturals, lambda t: forall(PositiveIntegers, lambda k: G(t + k) <= beta / (2 * k) * distance(t)))
start = forall(Naturals, lambda t: G(t) <= beta * B**2 / 2)
bounded = forall(Naturals, lambda t: norm(w_PGD(t)) <= 2 * norm(w_lasso))


@Lemma(
    "bai23/thm-L.1/iterates",
    on=H,
    title="Proximal gradient descent on the Lasso, from 0",
    source=f"{PAPER}; Proposition F.3 for the Lasso, with a bound on the first gap",
    given=recovery.sparse_model | optimal | smooth,
    claims={"start": start, "step": pays, "rate": rate, "bounded": bounded},
    points=[DATA | {"beta": 1, "B_star": 1}],
).proved_by
def iterates(p: Script) -> None:
    p.have(dot(recovery.noise, w_lasso) <= lam * l1(w_lasso))
    p.have(dot(w_star, Sigma @ w_star) <= beta * norm(w_star) ** 2)
    p.have(beta * norm(w_star) ** 2 <= beta * B**2)
    p.have(gap(zeros(d)) <= beta * B**2 / 2, using=[energy(w_lasso - w_star) >= 0])
    p.have(above_tangents(risk, gradient) & below_parabolas(risk, gradient, beta))
    p.have(below_chords(penalty["h"]) & is_prox(penalty["prox"], penalty["h"], 1 / beta))
    p.use(proximal_guarantee.at(**on_the_lasso, T=1))
    descent = proximal_convergence.at(**on_the_lasso)
    falls, closer, _ = (p.use(descent, part) for part in "123")
    p.have(pays, using=lambda t: [at(closer, t)])
    p.induct(start, using=lambda t: [at(falls, t)])


@Lemma(
    "bai23/thm-L.1/phases",
    on=H,
    title="A slow phase, a linear phase and a last slow phase",
    source=f"{PAPER}; the second half of the proof of Theorem L.1",
    given=well_conditioned | {"first phase": T_0 >= 100 * beta * B**2 / nu + 13 * kappa},
    claims={"gap": after_three_phases(T_0, m)},
    points=[EXAMPLE | {"beta": 1, "B_star": 1, "T_0": 113, "m": 0, "T": 1}],
).proved_by
def three_phases(p: Script) -> None:
    """In each of three phases, the distance to the solution contracts."""
    for claim in ("start", "step", "rate"):
        p.use(iterates, claim)
    near = p.use(lambda v: error_bound.at(w=v), over=Vectors(d))
    p.use(solution)
    p.have(
        distance(0) <= 2 * B**2 + nu / (4 * alpha), using=[norm(w_lasso - 2 * w_star) >= 0, norm(w_star) ** 2 <= B**2]
    )
    sublinear = p.have(
        forall(
            Reals,
            lambda g, D, t: implies(
                (D <= 2 * B**2 + nu / (4 * alpha)) & (t >= T_0) & (g <= beta / (2 * t) * D), g <= nu / 100
            ),
        )
    )
    close = p.have(
        forall(Naturals, lambda m: distance(T_0 + m) <= 8 * G(T_0 + m) / alpha + F),
        using=lambda m: [
            at(rate, 0, T_0 + m),
            at(sublinear, G(T_0 + m), distance(0), T_0 + m),
            at(near, w_PGD(T_0 + m)),
        ],
    )
    chord = p.have(forall(Reals, lambda z: implies((z >= 0) & (z <= 1), exp(z / 5) <= 1 + z / 4)))
    shrinks = p.have(
        forall(Naturals, lambda m: decay(m) <= (1 + 1 / (4 * kappa)) * decay(m + 1)), using=[at(chord, 1 / kappa)]
    )
    contraction = p.have(
        forall(
            Reals,
            lambda g, D, D1, a, a1: implies(
                (D1 <= 8 * g / alpha + F)
                & (g <= beta / 2 * (D - D1))
                & (D <= F + a)
                & (a <= (1 + 1 / (4 * kappa)) * a1),
                D1 <= F + a1,
            ),
        )
    )
    linear = p.induct(
        forall(Naturals, lambda m: distance(T_0 + m) <= F + decay(m)),
        using=lambda m: [
            at(close, 0),
            at(start, T_0),
            at(close, m + 1),
            at(pays, T_0 + m),
            at(shrinks, m),
            at(contraction, G(T_0 + m + 1), distance(T_0 + m), distance(T_0 + m + 1), decay(m), decay(m + 1)),
        ],
    )
    last = p.have(
        forall(
            Reals, lambda g, D, a, k: implies((k >= 1) & (g <= beta / (2 * k) * D) & (D <= a), 2 * k * g <= beta * a)
        )
    )
    k = T - T_0 - m
    p.have(
        after_three_phases(T_0, m),
        using=[at(linear, m), at(rate, T_0 + m, k), at(last, G(T), distance(T_0 + m), F + decay(m), k)],
    )


C = 5000
enough_steps = define(
    "T_min", C * (beta * B**2 / nu + kappa * log(C * kappa * beta * B**2 / eps) + kappa * nu * eps_N**2 / eps)
)


@Theorem(
    "bai23/thm-L.1",
    on=H,
    title="Sharper convergence guarantee for Lasso",
    source=f"{PAPER}, Theorem L.1",
    given=well_conditioned | {"enough steps": T >= enough_steps},
    claims={"gap": G(T) <= eps},
    points=[EXAMPLE | {"beta": 1, "B_star": 1, "eps": 10**5, "T": 1}],
    notes=[
        "The universal constant is taken to be 5000, and T is any natural number that is at least the printed bound.",
        "The printed proof cites Proposition L.1. This one does not, and it covers a negative logarithm too.",
        READING,
    ],
).proved_by
def sharper_convergence(p: Script) -> None:
    slow = ceil(100 * beta * B**2 / nu + 13 * kappa)
    linear = ceil(5 * kappa * Max(0, log(4 * kappa * beta * B**2 / eps)))
    hard = eps <= beta * B**2 / 2
    p.use(iterates, "start")
    p.use(three_phases.at(T_0=slow, m=linear))
    p.have(implies(hard, T - slow - linear >= 1 + beta * F / eps))
    p.have(G(T) <= eps)
