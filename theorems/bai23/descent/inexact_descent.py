"""Lemmas H.1 to H.3: how the errors of inexact descent grow."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.convex import inexact_descent, projected_descent as projected
from attnproof.theorems.convex.definitions import Map, no_penalty, unchanged
from attnproof.theorems.convex.inexact_descent import convex, descent, f, grad, quadratic, step_size, w_star, within
from attnproof.theorems.convex.proximal_map import h, prox, regulariser, weight_decay

L, (Lf, R, eta), d, eps = naturals("L"), positive("L_f R eta"), sizes("d"), nonnegative("eps")
errors = family("e", L, shape=d)

lipschitz = within(lambda u, v: norm(grad(u) - grad(v)) ** 2 <= Lf**2 * norm(u - v) ** 2)

past_the_wall = {"d": 1, "R": 2, "L_f": 1, "eta": 2, "eps": 0.01, "L": 2, "w_star": [1], "e": [[0.01], [0.01]]} | {
    "f": lambda v: (v[1] - 1) ** 2 / 2 + 50 * relu(v[1] - 2) ** 2,
    "grad": lambda v: v - 1 + 100 * relu(v - 2),
}


def composition(id: str, title: str, h: Map, prox: Map, assumed: dict[str, Term], point: dict[str, Map]) -> list[Lemma]:
    def step(u: Term) -> Term:
        return prox(u - eta * grad(u))

    w, w_hat = descent("w_GD", step), sequence("w_hat", start=zeros(d), step=lambda t, w: step(w) + errors(t + 1))
    given = {
        "convex": convex,
        **assumed,
        "minimiser": minimises(w_star, lambda v: f(v) + h(v)),
        "step size": step_size,
        "few steps": inexact_descent.few_steps,
        "small errors": forall(L, lambda l: norm(errors(l)) <= eps),
    }
    general = inexact_descent.errors_add_up.at(..., h=h, prox=prox, step=lambda t, u: step(u) + errors(t + 1))
    lead = "The induction bounds the distance to the minimiser, so an iterate can leave the ball where f is smooth."
    printed = Lemma(
        id,
        title=title,
        source=f"{PAPER}, Lemma {id.removeprefix('bai23/lem-')}",
        given=given | {"radius": R >= 2 * norm(w_star), "smooth on the ball": lipschitz},
        claims={"gap": norm(w_hat(L) - w(L)) <= L * eps, "bound": norm(w_hat(L)) <= R / 2 + L * eps},
        instances=[quadratic | weight_decay],
        points=[past_the_wall | point],
        errata={"gap": lead, "bound": lead},
        notes=["The regulariser takes finite values."] if assumed else [],
    )
    repaired = printed.repaired(
        given=given | {"radius": R >= 4 * norm(w_star), **inexact_descent.on_the_ball},
        proof=lambda p: [
            p.have(printed.claims[name].formula, using=[at(p.use(general, name), L)]) for name in printed.claims
        ],
        notes="The ball is twice as large, and smoothness is a bound on the Hessian there. The conclusions stand.",
    )
    return [printed, repaired]


gradient_errors = composition("bai23/lem-H.1", "Composition of error for convex GD", no_penalty, unchanged, {}, {})

proximal_errors = composition(
    "bai23/lem-H.2", "Composition of error for convex PGD", h, prox, regulariser, {"h": no_penalty, "prox": unchanged}
)


ramp = {"f": lambda v: dot(ones(d), v), "grad": lambda v: ones(d), "P": lambda v: relu(v), "f_inf": 0}

projected_descent = projected.projected_descent_is_stationary.restated(
    "bai23/lem-H.3",
    title="Approximate projected gradient descent",
    source=f"{PAPER}, Lemma H.3",
    claims={
        "a": projected.stationary_on_average(lambda t: grad(projected.w_hat(t))),
        "b": norm(projected.w_hat(projected.L) - projected.w(projected.L)) <= (1 + eta * Lf) ** projected.L * eps,
    },
    proof=None,
    points=[ramp | {"d": 1, "L": 1, "eta": 1, "L_f": 1, "eps": 0, "e": [[0]], "z_0": [0]}],
    errata={
        "a": "At a minimum on the boundary the iterates stand still, and the gradient is not small.",
        "b": "One step's error is eta eps, which passes (1 + eta L_f) eps when eta is large and L_f is below 1.",
    },
)
repaired_projected_descent = projected_descent.repaired(
    by=projected.projected_descent_is_stationary,
    claims={"a": "stationary", "b": "gap"},
    notes="Part (a) measures the step divided by eta in place of the gradient. Part (b) gains the factor 1/L_f.",
)
