"""Where a function is strongly convex in a ball, the errors of inexact gradient descent do not add up."""

from attnproof import *
from attnproof.theorems.bai23.descent.convexity import Map, for_shares, hessian_between
from attnproof.theorems.bai23.descent.error_accumulation import (
    Lf,
    R,
    cocoercivity,
    convex,
    descent,
    drift,
    f,
    grad,
    hessian,
    quadratic,
    quadratic_gradient,
    w_star,
    within,
)
from attnproof.theorems.bai23.prompts import d

alpha, delta = positive("alpha delta")
inexact: Function = function("estimate", shape=d)
optimal = minimises(w_star, f)


def on_the_ball(body: Map) -> Term:
    return forall(Vectors(d), lambda u: implies(norm(u) <= R, body(u)))


accurate = on_the_ball(lambda u: norm(inexact(u) - grad(u)) <= delta)
w = descent("w_hat", lambda u: u - inexact(u) / Lf)
rho = 1 - alpha / Lf

stays = forall(Naturals, lambda t: norm(w(t)) <= R)
nears = forall(Naturals, lambda t: norm(w(t) - w_star) <= delta / alpha + exp(-t * alpha / Lf) * R / 2)


def the_gradient_vanishes(p: Script, cocoercive: Term) -> None:
    """Otherwise f would fall on a short move against it."""
    move = -grad(w_star) / Lf
    short = p.have(
        for_shares(lambda s: implies(norm(s * move) <= R / 2, (1 - s) * norm(move) ** 2 <= 0)),
        using=lambda s: [
            norm(w_star + s * move) <= R,
            at(cocoercive, w_star + s * move, w_star),
            norm(grad(w_star + s * move) - grad(w_star) - Lf * s * move) >= 0,
            at(convex, w_star + s * move, w_star),
            at(optimal, w_star + s * move),
        ],
    )
    share = R / (2 * R + 2 * norm(move))
    vanishes = p.have(forall(Reals, lambda m, s: implies((2 * s <= 1) & ((1 - s) * m**2 <= 0), m <= 0)))
    p.have(
        norm(move) <= 0,
        using=[
            (share > 0) & (2 * share <= 1),
            norm(share * move) <= R / 2,
            at(short, share),
            at(vanishes, norm(move), share),
        ],
    )


def each_step_forgets_earlier_errors(p: Script) -> None:
    def moved(u: Term) -> Term:
        return u - grad(u) / Lf

    cocoercive = p.use(cocoercivity.at(alpha=alpha))
    the_gradient_vanishes(p, cocoercive)
    root = p.have(forall(Reals, lambda m, n: implies((n >= 0) & (m**2 <= rho**2 * n**2), m <= rho * n)))
    contracts = p.have(
        within(lambda u, v: norm(moved(u) - moved(v)) <= rho * norm(u - v)),
        using=lambda u, v: [
            at(cocoercive, u, v),
            norm(grad(u) - grad(v) - alpha * (u - v)) >= 0,
            norm(moved(u) - moved(v)) ** 2 <= rho**2 * norm(u - v) ** 2,
            at(root, norm(moved(u) - moved(v)), norm(u - v)),
        ],
    )
    triangle = p.have(forall(Vectors(d), lambda u, v: norm(u - v / Lf) <= norm(u) + norm(v) / Lf))
    nearer = p.have(
        on_the_ball(lambda u: norm(moved(u) - w_star) <= rho * norm(u - w_star)),
        using=lambda u: [
            norm(w_star) <= R,
            at(contracts, u, w_star),
            at(triangle, moved(u) - moved(w_star), grad(w_star)),
        ],
    )
    step = p.have(
        on_the_ball(lambda u: norm(u - inexact(u) / Lf - w_star) <= rho * norm(u - w_star) + delta / Lf),
        using=lambda u: [at(nearer, u), at(accurate, u), at(triangle, moved(u) - w_star, inexact(u) - grad(u))],
    )
    near = p.induct(
        forall(Naturals, lambda t: norm(w(t) - w_star) <= R / 2), using=lambda t: [norm(w(t)) <= R, at(step, w(t))]
    )
    p.have(stays, using=lambda t: [at(near, t)])
    decays = p.have(forall(Reals, lambda t: rho * exp(-t * alpha / Lf) <= exp(-(t + 1) * alpha / Lf)))
    p.induct(nears, using=lambda t: [at(stays, t), at(step, w(t)), at(decays, t)])


stable_descent = Lemma(
    "improved/glm-interpolated/descent",
    title="Inexact gradient descent on a function that is strongly convex in a ball keeps a bounded error",
    source="Standard",
    given={
        "order": alpha < Lf,
        "convex": convex,
        **hessian_between(alpha, Lf, grad, hessian, R),
        "minimiser": optimal,
        "radius": norm(w_star) <= R / 2,
        "small errors": delta <= alpha * R / 2,
        "accurate": accurate,
    },
    claims={"bounded": stays, "error": nears},
    proof=each_step_forgets_earlier_errors,
    instances=[quadratic | {inexact: lambda u: quadratic_gradient(u) + drift}],
)
