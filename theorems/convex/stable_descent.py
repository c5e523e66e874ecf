"""Where a function is strongly convex in a ball, the errors of inexact gradient descent do not add up."""

from attnproof import *
from attnproof.theorems.convex import inexact_descent
from attnproof.theorems.convex.definitions import Map, for_shares, hessian_between
from attnproof.theorems.convex.inexact_descent import convex, descent, drift, f, grad, hessian, w_star, within

Lf, R, alpha, delta = positive("L_f R alpha delta")
d = sizes("d")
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
        using=lambda s: [norm(w_star + s * move) <= R, at(convex, w_star + s * move, w_star)],
    )
    share = R / (2 * R + 2 * norm(move))
    p.have(norm(move) <= 0, using=[at(short, share)])


@Lemma(
    "convex/errors-stay-bounded",
    title="Inexact gradient descent on a function that is strongly convex in a ball keeps a bounded error",
    explicit=True,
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
    instances=[inexact_descent.quadratic | {inexact: lambda u: inexact_descent.quadratic_gradient(u) + drift}],
).proved_by
def errors_stay_bounded(p: Script) -> None:
    """Each step forgets earlier errors."""

    def moved(u: Term) -> Term:
        return u - grad(u) / Lf

    cocoercive = p.use(inexact_descent.gradient_is_cocoercive.at(..., alpha=alpha))
    the_gradient_vanishes(p, cocoercive)
    p.have(
        within(lambda u, v: norm(moved(u) - moved(v)) <= rho * norm(u - v)),
        using=lambda u, v: [
            at(cocoercive, u, v),
            norm(grad(u) - grad(v) - alpha * (u - v)) >= 0,
            norm(moved(u) - moved(v)) ** 2 <= rho**2 * norm(u - v) ** 2,
        ],
    )
    triangle = p.have(forall(Vectors(d), lambda u, v: norm(u - v / Lf) <= norm(u) + norm(v) / Lf))
    nearer = p.have(on_the_ball(lambda u: norm(moved(u) - w_star) <= rho * norm(u - w_star)))
    step = p.have(
        on_the_ball(lambda u: norm(u - inexact(u) / Lf - w_star) <= rho * norm(u - w_star) + delta / Lf),
        using=lambda u: [at(nearer, u), at(accurate, u), at(triangle, moved(u) - w_star, inexact(u) - grad(u))],
    )
    p.induct(
        forall(Naturals, lambda t: norm(w(t) - w_star) <= R / 2), using=lambda t: [norm(w(t)) <= R, at(step, w(t))]
    )
    p.have(stays)
    p.induct(nears, using=lambda t: [at(stays, t), at(step, w(t))])
