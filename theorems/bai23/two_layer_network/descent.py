"""Theorem H.3: L layers run projected gradient descent on a two-layer neural network."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER, two_layer_network
from attnproof.theorems.bai23.prompts import eta, tokens
from attnproof.theorems.bai23.two_layer_network import H, R, bounded, coordinates, gradient, proj, setting, share, step
from attnproof.theorems.bai23.two_layer_network.gradient_error import close_at, label_radius, w
from attnproof.theorems.bai23.two_layer_network.step import HEADS, NORM, READING, REPAIR, inexact, use_norms
from attnproof.theorems.convex.definitions import Map
from attnproof.theorems.sums.ranges import up_to

(Cr, Cw), (D, K, M, P, L), eps = nonnegative("C_r C_w"), sizes("D K M P L"), positive("eps")
projection, direction = function("projection direction", shape=P)
w0 = vectors("w_0", P)


def projected(project: Map, direction: Map, start: Term) -> Map:
    iterate: Map = sequence("w_hat", start=start, step=lambda t, w: project(w - eta * direction(w)))
    return iterate


any_w = projected(projection, direction, w0)
into_the_domain = forall(K, lambda k: forall(Vectors(P), lambda z: two_layer_network.bounded_at(projection(z), k)))
stay = up_to(L, lambda t: bounded(any_w(t)))
iterates = Lemma(
    "bai23/thm-H.3/iterates",
    title="Projected iterates keep the domain's bounds",
    source=f"{PAPER}; a step from Proposition I.2 to Theorem H.3",
    given={"bounded domain": into_the_domain, "bounded start": bounded(w0)},
    claims={"bounded": stay},
    proof=lambda p: p.induct(stay, using=lambda t, k: [at(into_the_domain, k, any_w(t) - eta * direction(any_w(t)))]),
    points=[
        coordinates(1, 1)
        | {"K": 1, "d": 1, "L": 2, "eta": 1, "B_v": 1, "B_a": 1, "w_0": [1, 0]}
        | {"projection": lambda z: Max(-1, Min(1, z)), "direction": lambda z: 3 * z}
    ],
)


class Descent:
    """L copies of a layer that steps along `estimate`, from the weights `start`."""

    def __init__(self, layer: Any, inexact: Map, start: Term) -> None:
        self.inexact, self.start = inexact, start
        self.w = projected(proj, inexact, start)
        self.network = Repeat(layer, L, slots=lambda t: {H.w: self.w(t)}, invariant=lambda t: bounded(self.w(t)))

    def error(self, out: Any) -> Term:
        close = forall(L, lambda l: norm(self.inexact(self.w(l - 1)) - gradient(self.w(l - 1))) <= eps)
        return forall(out.all, lambda i: equal(i.w, self.w(L))) & close

    def stays_bounded(self, p: Script) -> Term:
        return p.use(iterates.at(projection=proj, direction=self.inexact, w_0=self.start))

    def stays_close(self, p: Script, stays: Term, error: Term) -> None:
        p.use(lambda l: close_at(self.w(l - 1), error), over=L)


printed = Descent(step.neural_step, step.printed_estimate, zeros(P))
neural_descent = Theorem(
    "bai23/thm-H.3",
    printed.network,
    on=tokens(w=Vector(P, value=0)),
    title="Non-convex in-context gradient descent",
    source=f"{PAPER}, Theorem H.3",
    given={"depth": L > 1} | step.printed_setting,
    maps={H.w: printed.w(L)},
    error=printed.error,
    layers=exactly(L),
    heads=4 * K * M,
    width=D,
    norm=R + Cw + 4 * Cr,
    proof=printed.stays_bounded,
    points=[two_layer_network.small_problem(2) | {"eta": 1, "L": 2}],
    defaults=coordinates,
    errata={
        "error": step.EXTRA_FACTOR,
        "heads": "There are 2K(K + 1) groups of M heads, which is more than 4K when K > 1.",
        "norm": "The value matrices are proportional to eta, and the bound is free of it.",
    },
    notes=[
        *READING,
        'The printed "1-layer" is read as L layers. The error term is the estimate less the gradient, as in the proof. '
        "The output is stated for the last layer; an earlier one is the same network with a smaller L.",
    ],
)

descent = Descent(step.corrected_layer, inexact, w)


@neural_descent.repaired(
    network=descent.network,
    on=H,
    given=setting | two_layer_network.accuracy(share(eps), label_radius) | {"bounded start": bounded(w)},
    maps={H.w: descent.w(L)},
    error=descent.error,
    heads=HEADS,
    norm=NORM,
    points=[two_layer_network.small_problem(2) | two_layer_network.WEIGHTS | {"eta": 0.5, "L": 2}],
    notes=[
        REPAIR,
        "The tokens hold any start within the domain's bounds, and L may be 1. "
        "From 0 the K neurons would stay equal, and with r(0) = 0 they would not move.",
    ],
).proved_by
def repaired_neural_descent(p: Script) -> None:
    descent.stays_close(p, descent.stays_bounded(p), eps)
    use_norms(p)
