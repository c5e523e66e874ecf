"""Inexact projected gradient descent on a smooth function that need not be convex."""

from attnproof import *
from attnproof.theorems.convex.definitions import Map
from attnproof.theorems.sums.ranges import up_to

d, eta = sizes("d"), positive("eta")
Lf, eps, f_inf, L = positive("L_f"), nonnegative("eps"), real("f_inf"), sizes("L")
f: Function = function("f")
grad, P = function("grad P", shape=d)
errors = family("e", L, shape=d)
z0 = vectors("z_0", d)

# The domain is the range of its projection P, so each iterate is written as P of the point before projecting.
projects = forall(Vectors(d), lambda y, z: dot(z - P(z), P(y) - P(z)) <= 0)
lipschitz = forall(Vectors(d), lambda y, z: norm(grad(P(y)) - grad(P(z))) ** 2 <= Lf**2 * norm(P(y) - P(z)) ** 2)
smooth = forall(
    Vectors(d), lambda y, z: f(P(y)) <= f(P(z)) + dot(grad(P(z)), P(y) - P(z)) + Lf / 2 * norm(P(y) - P(z)) ** 2
)
bounded_below = forall(Vectors(d), lambda z: f_inf <= f(P(z)))
small_errors = forall(L, lambda l: norm(errors(l)) <= eps)

z_hat = sequence("z_hat", start=z0, step=lambda t, z: P(z) - eta * (grad(P(z)) + errors(t + 1)))
z = sequence("z_GD", start=z0, step=lambda t, z: P(z) - eta * grad(P(z)))
w_hat, w = define("w_hat", lambda t: P(z_hat(t))), define("w_GD", lambda t: P(z(t)))
growth = sequence("growth", start=1, step=lambda t, power: (1 + eta * Lf) * power)


def stationary_on_average(measure: Map) -> Term:
    bound = 4 * (f(w_hat(0)) - f_inf) / (eta * L) + 4 * eps**2
    return implies(eta <= 1 / Lf, mean(L, lambda l: norm(measure(l - 1)) ** 2) <= bound)


def step(t: Term) -> Term:
    return (w_hat(t) - w_hat(t + 1)) / eta


def each_step_pays_for_itself(p: Script) -> None:
    def paid(t: Term) -> Term:
        return total(t, lambda l: norm(step(l - 1)) ** 2) <= 4 * (f(w_hat(0)) - f(w_hat(t))) / eta + 4 * t * eps**2

    so_far = p.induct(
        up_to(L, lambda t: implies(eta <= 1 / Lf, paid(t))),
        using=lambda t: [
            at(projects, z_hat(t), z_hat(t + 1)),
            at(smooth, z_hat(t + 1), z_hat(t)),
            norm(errors(t + 1)) ** 2 <= eps**2,
            norm(step(t)) + norm(step(t) - 2 * errors(t + 1)) >= 0,
        ],
    )
    p.have(stationary_on_average(step), using=[at(so_far, L)])


def each_step_amplifies_the_gap(p: Script) -> None:
    """Projection does not expand, so each step multiplies the gap by at most 1 + eta L_f."""
    p.have(
        forall(Vectors(d), lambda y, z: norm(P(y) - P(z)) <= norm(y - z)),
        using=lambda y, z: [norm(y - z - P(y) + P(z)) >= 0],
    )
    stretches = p.have(
        forall(Vectors(d), lambda y, z: norm(grad(P(y)) - grad(P(z))) <= Lf * norm(P(y) - P(z))),
        using=lambda y, z: [at(lipschitz, y, z)],
    )
    p.induct(
        up_to(L, lambda t: norm(w_hat(t) - w(t)) <= (growth(t) - 1) * eps / Lf),
        using=lambda t: [
            at(stretches, z_hat(t), z(t)),
            norm(eta * (grad(w_hat(t)) - grad(w(t)))) <= eta * Lf * norm(w_hat(t) - w(t)),
            norm(eta * errors(t + 1)) <= eta * eps,
            norm(z_hat(t + 1) - z(t + 1) + eta * errors(t + 1)) <= (1 + eta * Lf) * norm(w_hat(t) - w(t)),
            norm(z_hat(t + 1) - z(t + 1)) <= (1 + eta * Lf) * norm(w_hat(t) - w(t)) + eta * eps,
        ],
    )
    p.induct(forall(Naturals, lambda t: growth(t) <= (1 + eta * Lf) ** t))


curvature, centre = nonnegative("q"), vectors("centre", d)
bowl = {
    f: lambda v: curvature / 2 * norm(v - centre) ** 2,
    grad: lambda v: curvature * (v - centre),
    P: lambda v: v,
    f_inf: 0,
}


@Lemma(
    "convex/projected-descent-is-stationary",
    title="Inexact projected gradient descent is nearly stationary on average, and stays near the exact one",
    explicit=True,
    given={
        "projection": projects,
        "Lipschitz gradient": lipschitz,
        "smooth": smooth,
        "infimum": bounded_below,
        "small errors": small_errors,
    },
    claims={"stationary": stationary_on_average(step), "gap": norm(w_hat(L) - w(L)) <= (1 + eta * Lf) ** L * eps / Lf},
    instances=[bowl],
    notes="Smoothness is assumed on the domain, both as a Lipschitz gradient and as the upper bound that this gives.",
).proved_by
def projected_descent_is_stationary(p: Script) -> None:
    each_step_pays_for_itself(p)
    each_step_amplifies_the_gap(p)
