"""Inexact gradient descent converges where the function is strongly convex only in a ball."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convexity import no_penalty, unchanged, up_to
from attnproof.theorems.bai23.descent.error_accumulation import (
    L,
    Lf,
    R,
    accumulation,
    alpha,
    cocoercivity,
    convex,
    curved,
    descent,
    drift,
    eps,
    f,
    few_steps,
    grad,
    inexact,
    quadratic,
    quadratic_gradient,
    w_hat,
    w_star,
    within,
    within_eps_of,
)

general = accumulation.at(h=no_penalty, prox=unchanged, eta=1 / Lf)
decay = alpha / Lf


def moved(u: Term) -> Term:
    return u - grad(u) / Lf


w = descent("w_GD", moved)


def exact_steps_contract(p: Script) -> None:
    cocoercive = p.use(cocoercivity)
    p.use(general, "fixed point")
    gap, bound = p.use(general, "gap"), p.use(general, "bound")
    root = p.have(
        forall(Reals, lambda m, n: implies((n >= 0) & (m**2 <= (1 - decay) * n**2), m <= exp(-decay / 2) * n)),
        using=[1 - decay <= exp(-decay / 2) ** 2],
    )
    contracts = p.have(
        within(lambda u, v: norm(moved(u) - moved(v)) <= exp(-decay / 2) * norm(u - v)),
        using=lambda u, v: [
            at(cocoercive, u, v),
            norm(grad(u) - grad(v) - alpha * (u - v)) + norm(u - v) >= 0,
            norm(moved(u) - moved(v)) ** 2 <= (1 - decay) * norm(u - v) ** 2,
            at(root, norm(moved(u) - moved(v)), norm(u - v)),
        ],
    )
    powers = p.have(
        forall(Reals, lambda t, n: equal(exp(-t * decay / 2) * exp(-decay / 2) * n, exp(-(t + 1) * decay / 2) * n))
    )
    near = p.induct(
        forall(Naturals, lambda t: norm(w(t) - w_star) <= exp(-t * decay / 2) * norm(w_star)),
        using=lambda t: [
            exp(-t * decay / 2) <= 1,
            norm(w(t) - w_star) <= norm(w_star),
            norm(w(t)) <= R,
            at(contracts, w(t), w_star),
            norm(w(t + 1) - w_star) <= exp(-t * decay / 2) * exp(-decay / 2) * norm(w_star),
            at(powers, t, norm(w_star)),
        ],
    )
    p.have(reaches, using=[at(gap, L), at(near, L)])
    p.have(stays, using=lambda t: [at(bound, t)])


reaches = norm(w_hat(L) - w_star) <= L * eps + exp(-L * decay / 2) * norm(w_star)
stays = up_to(L, lambda t: norm(w_hat(t)) <= R)
inexact_convergence = Lemma(
    "bai23/thm-K.1/descent",
    title="Inexact gradient descent on a function that is strongly convex in a ball",
    source=f"{PAPER}; the proof of Theorem K.1 cites Proposition F.2 for this, which needs bounds on the whole space",
    given={
        "order": alpha < Lf,
        "convex": convex,
        **curved,
        "minimiser": minimises(w_star, f),
        "radius": R >= 4 * norm(w_star),
        "few steps": few_steps,
        "accurate": within_eps_of(moved),
    },
    claims={"error": stays & reaches},
    proof=exact_steps_contract,
    instances=[quadratic | {inexact: lambda t, u: u - quadratic_gradient(u) / Lf + drift}],
)
