"""Inexact gradient descent stays in a ball that is only twice as wide as the minimiser, because its steps contract."""

from attnproof import *
from attnproof.theorems.convex import inexact_descent
from attnproof.theorems.convex.definitions import hessian_between
from attnproof.theorems.convex.gradient_descent import alpha, beta, kappa
from attnproof.theorems.convex.inexact_descent import convex, drift, f, grad, hessian, quadratic, w_star, within

R, eps = positive("R"), nonnegative("eps")
d = sizes("d")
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
    steepens = p.have(within(lambda u, v: dot(grad(u) - grad(v), u - v) <= beta * norm(u - v) ** 2))
    short = p.have(
        forall(Reals, lambda s: implies((s > 0) & (norm(s * g) <= R / 2), (1 - s * beta) * norm(g) ** 2 <= 0)),
        using=lambda s: [
            norm(w_star - s * g) <= R,
            at(steepens, w_star - s * g, w_star),
            at(convex, w_star - s * g, w_star),
            at(optimal, w_star - s * g),
        ],
    )
    p.have(norm(g) <= 0, using=[at(short, share)])


@Lemma(
    "convex/inexact-descent-contracts",
    title="Inexact gradient descent in a ball of twice the minimiser's length",
    explicit=True,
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
    instances=[quadratic | {step: lambda u: u - inexact_descent.quadratic_gradient(u) / beta + drift}],
).proved_by
def inexact_descent_contracts(p: Script) -> None:
    """The gradient vanishes at the minimiser, and each exact step contracts towards it."""
    cocoercive = p.use(inexact_descent.gradient_is_cocoercive.at(..., alpha=0, L_f=beta))
    the_minimiser_is_stationary(p, cocoercive)
    p.have(
        within(lambda u, v: norm(exact(u) - exact(v)) <= (1 - rate) * norm(u - v)),
        using=lambda u, v: [
            at(cocoercive, u, v),
            at(curved["mean Hessian"], u, v),
            at(curved["Hessian from below"], u, v, u - v),
            norm(exact(u) - exact(v)) ** 2 <= (1 - 2 * rate) * norm(u - v) ** 2,
        ],
    )
    closer = p.have(
        forall(
            Vectors(d),
            lambda u: implies(norm(u - w_star) <= R / 2, norm(step(u) - w_star) <= (1 - rate) * norm(u - w_star) + eps),
        ),
        using=lambda u: [
            norm(u) <= R,
            norm(exact(w_star) - w_star) <= 0,
            norm(exact(u) - w_star) <= norm(exact(u) - exact(w_star)),
        ],
    )
    p.induct(converges, using=lambda t: [at(closer, w(t))])
