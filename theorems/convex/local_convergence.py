"""Inexact gradient descent converges where the function is strongly convex only in a ball."""

from attnproof import *
from attnproof.theorems.convex import inexact_descent
from attnproof.theorems.convex.definitions import no_penalty, unchanged
from attnproof.theorems.convex.inexact_descent import curved, drift, f, grad, inexact, quadratic, w_hat, w_star, within
from attnproof.theorems.sums.ranges import up_to

L, (Lf, R), (alpha, eps) = naturals("L"), positive("L_f R"), nonnegative("alpha eps")
general = inexact_descent.errors_add_up.at(..., h=no_penalty, prox=unchanged, eta=1 / Lf)
decay = alpha / Lf


def moved(u: Term) -> Term:
    return u - grad(u) / Lf


w = inexact_descent.descent("w_GD", moved)


reaches = norm(w_hat(L) - w_star) <= L * eps + exp(-L * decay / 2) * norm(w_star)
stays = up_to(L, lambda t: norm(w_hat(t)) <= R)


@Lemma(
    "convex/inexact-descent-rate",
    title="Inexact gradient descent on a function that is strongly convex in a ball",
    explicit=True,
    given={
        "order": alpha < Lf,
        "convex": inexact_descent.convex,
        **curved,
        "minimiser": minimises(w_star, f),
        "radius": R >= 4 * norm(w_star),
        "few steps": inexact_descent.few_steps,
        "accurate": inexact_descent.within_eps_of(moved),
    },
    claims={"error": stays & reaches},
    instances=[quadratic | {inexact: lambda t, u: u - inexact_descent.quadratic_gradient(u) / Lf + drift}],
).proved_by
def inexact_descent_rate(p: Script) -> None:
    """The exact steps contract, and the inexact ones stay within L eps of them."""
    cocoercive = p.use(inexact_descent.gradient_is_cocoercive.at(...))
    p.use(general, "fixed point")
    p.use(general, "gap")
    p.use(general, "bound")
    contracts = p.have(
        within(lambda u, v: norm(moved(u) - moved(v)) <= exp(-decay / 2) * norm(u - v)),
        using=lambda u, v: [
            at(cocoercive, u, v),
            norm(grad(u) - grad(v) - alpha * (u - v)) + norm(u - v) >= 0,
            norm(moved(u) - moved(v)) ** 2 <= (1 - decay) * norm(u - v) ** 2,
        ],
    )
    p.induct(
        forall(Naturals, lambda t: norm(w(t) - w_star) <= exp(-t * decay / 2) * norm(w_star)),
        using=lambda t: [
            norm(w(t)) <= R,
            at(contracts, w(t), w_star),
            norm(w(t + 1) - w_star) <= exp(-t * decay / 2) * exp(-decay / 2) * norm(w_star),
        ],
    )
