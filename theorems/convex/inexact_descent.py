"""The errors of inexact (proximal) gradient descent on a convex function only add up."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.convex.definitions import Map, above_tangents, for_shares, hessian_between, in_ball
from attnproof.theorems.convex.proximal_map import h, prox, prox_is_nonexpansive, regulariser, shrink, weight_decay
from attnproof.theorems.sums.ranges import up_to

d, eta = sizes("d"), positive("eta")
R, Lf = positive("R L_f")
eps, alpha = nonnegative("eps alpha")
L = naturals("L")
f: Function = function("f")
grad: Function = function("grad", shape=d)
hessian: Function = function("A", arguments=2, shape=(d, d))
w_star = vectors("w_star", d)

S = matrices("S", d, d)
centre = vectors("centre", d)


def quadratic_gradient(v: Term) -> Term:
    return S @ (S.T @ (v - centre))


quadratic = {f: lambda v: norm(S.T @ (v - centre)) ** 2 / 2, grad: quadratic_gradient, hessian: lambda u, v: S @ S.T}

# Between two points of the ball, the gradient changes by A (u - v), for a symmetric A with eigenvalues in [alpha, L_f].
curved = hessian_between(alpha, Lf, grad, hessian, R)


def within(body: Callable[[Term, Term], Term]) -> Term:
    return forall(Vectors(d), lambda u, v: implies(in_ball(R, u, v), body(u, v)))


def between_the_bounds(u: Term, v: Term) -> Term:
    return dot(grad(u) - grad(v) - alpha * (u - v), Lf * (u - v) - (grad(u) - grad(v))) >= 0


cocoercive = within(between_the_bounds)


@Lemma(
    "convex/gradient-is-cocoercive",
    title="Bounds on the Hessian in a ball make the gradient cocoercive there",
    explicit=True,
    given={"order": alpha < Lf, **curved},
    claims={"cocoercive": cocoercive},
    instances=[quadratic],
).proved_by
def gradient_is_cocoercive(p: Script) -> None:

    def change(u: Term, v: Term) -> Term:
        return hessian(u, v) @ (u - v)

    p.have(
        forall(Vectors(d), lambda u, v: dot(change(u, v) - alpha * (u - v), Lf * (u - v) - change(u, v)) >= 0),
        using=lambda u, v: [
            at(curved["Hessian from below"], u, v, Lf * (u - v) - change(u, v)),
            at(curved["Hessian from above"], u, v, change(u, v) - alpha * (u - v)),
            at(curved["symmetric Hessian"], u, v, u - v, change(u, v)),
        ],
    )


# The general form: any step that is within eps of the exact one on the ball.
inexact: Function = function("step", arguments=2, shape=d)
convex, optimal = above_tangents(f, grad), minimises(w_star, lambda v: f(v) + h(v))
on_the_ball = hessian_between(0, Lf, grad, hessian, R)


def exact(u: Term) -> Term:
    return prox(u - eta * grad(u))


def descent(name: str, step: Map) -> Map:
    return sequence(name, start=zeros(d), step=lambda t, w: step(w))


w = descent("w_GD", exact)
w_hat = sequence("w_hat", start=zeros(d), step=lambda t, w: inexact(t, w))


def within_eps_of(step: Map) -> Term:
    def at_turn(t: Term) -> Term:
        return forall(Vectors(d), lambda u: implies(norm(u) <= R, norm(inexact(t, u) - step(u)) <= eps))

    return forall(L, lambda l: at_turn(l - 1))


accurate = within_eps_of(exact)


def the_minimiser_is_a_fixed_point(p: Script, cocoercive: Term) -> None:
    """Otherwise the objective would fall on a short move towards the next iterate."""
    p.use(prox_is_nonexpansive.at(...), "variational")
    move = exact(w_star) - w_star
    steepens = p.have(within(lambda u, v: eta * dot(grad(u) - grad(v), u - v) <= 2 * norm(u - v) ** 2))
    short = p.have(
        for_shares(lambda s: implies(norm(s * move) <= R / 2, (1 - 2 * s) * norm(move) ** 2 <= 0)),
        using=lambda s: [
            at(steepens, w_star + s * move, w_star),
            at(regulariser["convex regulariser"], w_star, exact(w_star), s),
        ],
    )
    share = R / (3 * R + 2 * norm(move))
    p.have(norm(move) <= 0, using=[at(short, share)])


step_size, few_steps = eta <= 2 / Lf, L * eps <= R / 2
drift = vectors("drift", d)


@Lemma(
    "convex/errors-add-up",
    title="Errors of inexact proximal gradient descent add up",
    explicit=True,
    given={
        "convex": convex,
        **regulariser,
        **on_the_ball,
        "minimiser": optimal,
        "radius": R >= 4 * norm(w_star),
        "step size": step_size,
        "few steps": few_steps,
        "accurate": accurate,
    },
    claims={
        "gap": up_to(L, lambda t: norm(w_hat(t) - w(t)) <= t * eps),
        "bound": up_to(L, lambda t: norm(w_hat(t)) <= R / 2 + t * eps),
        "fixed point": norm(exact(w_star) - w_star) <= 0,
    },
    instances=[
        quadratic
        | weight_decay
        | {inexact: lambda t, u: (u - eta * quadratic_gradient(u)) / (1 + eta * shrink) + drift}
    ],
).proved_by
def errors_add_up(p: Script) -> None:
    """The exact step fixes the minimiser and does not expand in the ball, so each step adds only its error."""
    cocoercive = p.use(gradient_is_cocoercive.at(..., alpha=0))
    the_minimiser_is_a_fixed_point(p, cocoercive)
    prox_contracts = p.use(prox_is_nonexpansive.at(...), "nonexpansive")
    contracts = p.have(
        within(lambda u, v: norm(exact(u) - exact(v)) <= norm(u - v)),
        using=lambda u, v: [
            at(cocoercive, u, v),
            norm(grad(u) - grad(v)) >= 0,
            norm(u - eta * grad(u) - (v - eta * grad(v))) <= norm(u - v),
            at(prox_contracts, u - eta * grad(u), v - eta * grad(v)),
        ],
    )
    p.induct(
        forall(Naturals, lambda t: norm(w(t) - w_star) <= norm(w_star)),
        using=lambda t: [norm(w(t)) <= R, at(contracts, w(t), w_star)],
    )
    inside = p.have(forall(Naturals, lambda t: norm(w(t)) <= 2 * norm(w_star)))
    p.induct(
        up_to(L, lambda t: norm(w_hat(t) - w(t)) <= t * eps),
        using=lambda t: [
            at(inside, t),
            norm(w_hat(t)) <= R,
            at(contracts, w_hat(t), w(t)),
            at(accurate, t + 1, w_hat(t)),
        ],
    )
