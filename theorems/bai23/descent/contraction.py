"""Inexact gradient descent stays in a ball that is only twice as wide as the minimiser, because its steps contract."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convexity import hessian_between
from attnproof.theorems.bai23.descent.error_accumulation import (
    R,
    cocoercivity,
    convex,
    drift,
    eps,
    f,
    grad,
    hessian,
    quadratic,
    quadratic_gradient,
    w_star,
    within,
)
from attnproof.theorems.bai23.descent.gradient_descent import alpha, beta, kappa
from attnproof.theorems.bai23.prompts import d

step = function("step", shape=d)
w = sequence("w_hat", start=zeros(d), step=lambda t, w: step(w))
curved, optimal = hessian_between(alpha, beta, grad, hessian, R), minimises(w_star, f)
rate, floor = 1 / (2 * kappa), 2 * kappa * eps


def exact(u: Term) -> Term:
    return u - grad(u) / beta


accurate = forall(Vectors(d), lambda u: implies(norm(u) <= R, norm(step(u) - exact(u)) <= eps))
converges = forall(Naturals, lambda t: norm(w(t) - w_star) <= exp(-t * rate) * (R / 2 - floor) + floor)


def the_minimiser_is_stationary(p: Script, cocoercive: Term) -> None:
    """Otherwise f would fall on a short step against its gradient."""
    g = grad(w_star)
    share = R / (2 * beta * R + 2 * norm(g))
    steepens = p.have(
        within(lambda u, v: dot(grad(u) - grad(v), u - v) <= beta * norm(u - v) ** 2),
        using=lambda u, v: [at(cocoercive, u, v), norm(grad(u) - grad(v) - beta * (u - v)) >= 0],
    )
    short = p.have(
        forall(Reals, lambda s: implies((s > 0) & (norm(s * g) <= R / 2), (1 - s * beta) * norm(g) ** 2 <= 0)),
        using=lambda s: [
            norm(w_star - s * g) <= R,
            at(steepens, w_star - s * g, w_star),
            at(convex, w_star - s * g, w_star),
            at(optimal, w_star - s * g),
        ],
    )
    vanishes = p.have(forall(Reals, lambda m, s: implies((2 * s <= 1) & ((1 - s) * m**2 <= 0), m <= 0)))
    p.have(
        norm(g) <= 0,
        using=[
            (share > 0) & (2 * share * beta <= 1),
            norm(share * g) <= R / 2,
            at(short, share),
            at(vanishes, norm(g), share * beta),
        ],
    )


def each_step_contracts(p: Script) -> None:
    cocoercive = p.use(cocoercivity.at(alpha=0, L_f=beta))
    the_minimiser_is_stationary(p, cocoercive)
    root = p.have(forall(Reals, lambda m, n: implies((n >= 0) & (m**2 <= (1 - 2 * rate) * n**2), m <= (1 - rate) * n)))
    contracts = p.have(
        within(lambda u, v: norm(exact(u) - exact(v)) <= (1 - rate) * norm(u - v)),
        using=lambda u, v: [
            at(cocoercive, u, v),
            at(curved["mean Hessian"], u, v),
            at(curved["Hessian from below"], u, v, u - v),
            alpha * norm(u - v) ** 2 <= dot(grad(u) - grad(v), u - v),
            norm(exact(u) - exact(v)) ** 2 <= (1 - 2 * rate) * norm(u - v) ** 2,
            at(root, norm(exact(u) - exact(v)), norm(u - v)),
        ],
    )
    closer = p.have(
        forall(
            Vectors(d),
            lambda u: implies(norm(u - w_star) <= R / 2, norm(step(u) - w_star) <= (1 - rate) * norm(u - w_star) + eps),
        ),
        using=lambda u: [
            norm(u) <= R,
            at(contracts, u, w_star),
            at(accurate, u),
            norm(exact(w_star) - w_star) <= 0,
            norm(exact(u) - w_star) <= norm(exact(u) - exact(w_star)),
            norm(step(u) - w_star) <= norm(exact(u) - w_star) + eps,
        ],
    )
    scalars = p.have(
        forall(
            Reals,
            lambda n, z, r: implies(
                (z >= 0) & (r >= 0) & (n <= z * r + floor), (1 - rate) * n + eps <= z * exp(-rate) * r + floor
            ),
        ),
        using=lambda n, z, r: [
            1 - rate <= exp(-rate),
            rate <= 1,
            z * r >= 0,
            (1 - rate) * n <= (1 - rate) * (z * r + floor),
            (1 - rate) * z * r <= exp(-rate) * z * r,
        ],
    )
    powers = p.have(forall(Reals, lambda t, n: equal(exp(-t * rate) * exp(-rate) * n, exp(-(t + 1) * rate) * n)))
    p.induct(
        converges,
        using=lambda t: [
            exp(-t * rate) <= 1,
            norm(w(t) - w_star) <= R / 2,
            at(closer, w(t)),
            at(scalars, norm(w(t) - w_star), exp(-t * rate), R / 2 - floor),
            at(powers, t, R / 2 - floor),
        ],
    )


contraction = Lemma(
    "bai23/prop-M.4/descent",
    title="Inexact gradient descent in a ball of twice the minimiser's length",
    source=f"{PAPER}; what Proposition M.4 needs from the proofs of Theorems C.1 and K.1",
    given={
        "order": alpha <= beta,
        "convex": convex,
        **curved,
        "minimiser": optimal,
        "bounded solution": norm(w_star) <= R / 2,
        "accurate": accurate,
        "small errors": floor <= R / 2,
    },
    claims={"distance": converges},
    proof=each_step_contracts,
    instances=[quadratic | {step: lambda u: u - quadratic_gradient(u) / beta + drift}],
)
