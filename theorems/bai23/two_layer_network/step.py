"""Proposition I.2: one layer takes one step of projected gradient descent on a two-layer neural network."""

from functools import reduce
from operator import add, and_
from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER, two_layer_network
from attnproof.theorems.bai23.prompts import N, d, eta
from attnproof.theorems.bai23.two_layer_network import (
    DATA,
    UNITS,
    E,
    H,
    R,
    bounded,
    box,
    e,
    f2,
    f3,
    f4,
    gradient_error,
    share,
    u,
    z,
)
from attnproof.theorems.bai23.two_layer_network.gradient_error import Factor, as_printed, assembled, label_radius, w
from attnproof.theorems.convex.definitions import Map

(Cr, Cw), (D, K, M, P), eps = nonnegative("C_r C_w"), sizes("D K M P"), positive("eps")
(unit,) = two_layer_network.unit_weights.values()


def step_heads(k: Term, m: Term, factor: Factor) -> list[Any]:
    """Unit m of each approximant, for the weights of neuron k."""

    def head(f: two_layer_network.Approximant, arguments: list[Any], direction: Term) -> Head:
        return f.head(m, arguments, H.w, -(N + 1) * eta / N * direction, R * (H.one - H.t))

    def neuron(l: Term) -> tuple[Term, Term]:
        return two_layer_network.v(H.w, l), H.x

    return [
        heads(K, lambda l: head(two_layer_network.f1, [(u(H.w, k), u(H.w, l)), neuron(l), neuron(k)], E(k).T @ H.x)),
        head(f2, [(u(H.w, k), H.y), neuron(k)], -E(k).T @ H.x),
        heads(K, lambda l: head(f3, [neuron(l), neuron(k)], u(H.w, l) * e(k))),
        head(f4, [(factor(u(H.w, k), H.one), H.y), neuron(k)], -H.one * e(k)),
    ]


def step_layer(factor: Factor) -> Layer:
    attention = Attention(heads(K, lambda k: heads(M, lambda m: step_heads(k, m, factor))))
    return Layer(attention, MLP({H.w: two_layer_network.perceptron(H.w, H.one)}))


def for_heads(body: Any) -> Term:
    return two_layer_network.for_pairs(lambda k, l: forall(M, lambda m: reduce(and_, body(k, l, m))))


def at_the_query(k: Term, l: Term) -> dict[two_layer_network.Approximant, tuple[Operand, ...]]:
    """Each approximant's arguments when the key is the query token, whose label is 0."""
    own, other = z(w, k, H.query.x), z(w, l, H.query.x)
    return {two_layer_network.f1: (u(w, k) * u(w, l), other, own), f2: (0, own), f3: (other, own), f4: (0, own)}


masked = for_heads(lambda k, l, m: [f.score(m, *each) <= R for f, each in at_the_query(k, l).items()])


@Lemma(
    "bai23/prop-I.2/gates",
    on=H,
    title="The mask hides the query token from every head",
    source=f"{PAPER}; a step in the proof of Proposition I.2",
    given={"bounded weights": bounded(w), **two_layer_network.unit_weights},
    claims={"masked": masked},
    points=[DATA | two_layer_network.WEIGHTS | {name: value for name, value in UNITS.items() if name[0] in "Ma"}],
).proved_by
def gates(p: Script) -> None:
    inner = p.have(forall(K, lambda k: abs(z(w, k, H.query.x)) <= R))
    products = p.have(two_layer_network.for_pairs(lambda k, l: abs(u(w, k) * u(w, l)) <= R))
    each = p.have(forall(Reals, lambda a, z: implies(abs(z) <= R, a * z <= abs(a) * R)))
    one = p.have(R >= 1)
    low = [
        p.have(
            for_heads(lambda k, l, m, f=f: [f.score(m, *at_the_query(k, l)[f]) <= R]),
            using=lambda k, l, m, f=f: [
                *(one, at(inner, k), at(inner, l), at(products, k, l), at(unit, m)),
                *(at(each, a(m), argument) for a, argument in zip(f.a, (*at_the_query(k, l)[f], 1), strict=True)),
            ],
        )
        for f in two_layer_network.APPROXIMANTS
    ]
    p.have(masked, using=lambda k, l, m: [at(fact, k, l, m) for fact in low])


def weighted(f: two_layer_network.Approximant, direction: Term) -> Term:
    return total(M, lambda m: abs(f.c(m)) * norm(direction))


def row_of_f3(k: Term) -> Term:
    return total(K, lambda l: weighted(f3, outer(e(k), e(l))))


def reads(f: two_layer_network.Approximant, k: Term, l: Term, m: Term) -> list[tuple[Term, Term]]:
    """The rows of Q that read w, each as a slope and a selector."""
    rows = {
        two_layer_network.f1: [(0, e(k)), (1, E(l)), (2, E(k))],
        f2: [(0, e(k)), (1, E(k))],
        f3: [(0, E(l)), (1, E(k))],
        f4: [(1, E(k))],
    }
    return [(f.a[place](m), selector) for place, selector in rows[f]]


def on_w(f: two_layer_network.Approximant, k: Term, l: Term, m: Term) -> Term:
    return reduce(add, (norm(a * selector) ** 2 for a, selector in reads(f, k, l, m)))


def small_query(f: two_layer_network.Approximant, k: Term, l: Term, m: Term) -> Term:
    """Q has one part that reads w, and one that reads the constant 1."""
    if f is f4:
        return (norm(f.a[1](m) * E(k)) <= 1) & (sqrt(f.a[0](m) ** 2 + f.a[2](m) ** 2 + 1) <= 2)
    return (sqrt(on_w(f, k, l, m)) <= 1) & (sqrt(f.a[-1](m) ** 2 + 1) <= 2)


groups = [
    (total(K, lambda k: K * weighted(two_layer_network.f1, E(k))), K**2),
    (total(K, lambda k: weighted(f2, E(k))), K),
    (total(K, row_of_f3), K**2),
    (total(K, lambda k: weighted(f4, e(k))), K),
]
all_values = reduce(add, (group for group, _ in groups))
small_queries = for_heads(lambda k, l, m: [small_query(f, k, l, m) for f in two_layer_network.APPROXIMANTS])
small_keys = sqrt((2 * R**2 + 1 + sqrt(4 * R**4 + 1)) / 2) <= 2 * R  # on the rows (1, t), K is [[1, 0], [R, -R]]


@Lemma(
    "bai23/prop-I.2/norms",
    title="The norms of the heads' matrices",
    source=f"{PAPER}; a step in the proof of Proposition I.2",
    given=two_layer_network.selectors | two_layer_network.unit_weights | two_layer_network.total_weights,
    claims={"Q": small_queries, "K": small_keys, "V": (N + 1) * eta / N * all_values <= 4 * K * (K + 1) * eta * Cr},
    points=[
        UNITS
        | two_layer_network.coordinates(2, 1)
        | {"K": 2, "d": 1, "N": 1, "eta": 1, "B_x": 1, "B_y": 1, "B_v": 1, "B_a": 1}
    ],
).proved_by
def norms(p: Script) -> None:
    """The norms of the layers' matrices add up."""
    p.have(two_layer_network.for_pairs(lambda k, l: weighted(f3, outer(e(k), e(l))) <= Cr))
    for group, count in groups:
        p.have(group <= count * Cr)
    squares = p.have(forall(K, lambda k: (norm(E(k)) ** 2 <= 1) & (norm(e(k)) ** 2 <= 1)))
    shrinks = p.have(forall(Reals, lambda a, s: implies(s <= 1, a**2 * s <= a**2)))
    small = []
    for f in two_layer_network.APPROXIMANTS:
        squared = p.have(
            for_heads(lambda k, l, m, f=f: [on_w(f, k, l, m) <= 1]),
            using=lambda k, l, m, f=f: [
                *(at(unit, m), at(squares, k), at(squares, l)),
                *(at(shrinks, a, norm(selector) ** 2) for a, selector in reads(f, k, l, m)),
                reduce(add, (a**2 for a, _ in reads(f, k, l, m))) <= 1,
            ],
        )
        both = for_heads(lambda k, l, m, f=f: [small_query(f, k, l, m)])
        small.append(p.have(both, using=lambda k, l, m, squared=squared: [at(unit, m), at(squared, k, l, m)]))
    p.have(small_queries, using=lambda k, l, m: [at(fact, k, l, m) for fact in small])


def use_norms(p: Script) -> None:
    for matrix in "QKV":
        p.use(norms, matrix)


def one_step(inexact: Map) -> dict[str, Any]:
    miss = define("miss", inexact(w) - two_layer_network.gradient(w))
    return {
        "maps": {H.w: two_layer_network.proj(H.w - eta * inexact(H.w))},
        "error": lambda out: (
            forall(
                out.all, lambda i: equal(i.w, two_layer_network.proj(w - eta * (two_layer_network.gradient(w) + miss)))
            )
            & (norm(miss) <= eps)
        ),
    }


printed_estimate = define("estimate", lambda w: assembled(two_layer_network.APPROXIMANTS, w, as_printed))
inexact = define("estimate", lambda w: assembled(two_layer_network.APPROXIMANTS, w))
printed_setting = {"small error": eps < R} | two_layer_network.setting | two_layer_network.accuracy(share(eps), R)
HEADS, NORM = exactly(2 * K * (K + 1) * M), 2 * R + Cw + 4 * K * (K + 1) * eta * Cr
READING = [
    "The four approximants are parameters, with the bounds and the accuracy that the proof takes from Proposition F.1. "
    "So M and C_r are theirs, and the smoothness of r is not used. For the order of the heads in eps and K, see "
    "bai23/prop-I.2/heads and bai23/thm-H.3/heads. "
    "The derivative of r is called slope, and may be any function. The printed f_4 = z_1 r(z_1) is read as z_1 r(z_2).",
    "The weights are a vector of length P > d, and v_k and u_k are any linear images of it of norm at most 1. "
    "The paper's layout, with P = K(d + 1), is one case, and is the one that is built by default.",
    "The projection is any MLP on the weights and the constant 1, and the domain is its range. "
    "In C_w, the norm of its first matrix is bounded by the root of the squared norms of these two parts.",
]
EXTRA_FACTOR = "The label's term in (15) has a factor u_k that the gradient lacks, and the heads of f_4 compute it."
REPAIR = (
    "The heads of f_4 read 1 in place of u_k, and f_4 is accurate up to the radius max(R, B_y). "
    "The heads and the norm are those of the matrices, and eps need not be below R."
)

neural_step = Proposition(
    "bai23/prop-I.2",
    step_layer(as_printed),
    on=H,
    title="One step of projected gradient descent on a two-layer network",
    source=f"{PAPER}, Proposition I.2",
    given=printed_setting | {"bounded weights": bounded(w)},
    **one_step(printed_estimate),
    layers=exactly(1),
    heads=M,
    width=D,
    norm=3 * R + Cw + 4 * K**4 * eta * Cr,
    proof=lambda p: p.use(gates),
    points=[two_layer_network.small_problem(1) | {"eta": 10, "w": [0, 0]}],
    defaults=two_layer_network.coordinates,
    errata={
        "error": EXTRA_FACTOR,
        "heads": "There are 2K(K + 1) groups of M heads.",
        "norm": "The value matrices sum to 2K(K + 1) eta C_r (N + 1)/N, which passes 4 K^4 eta C_r when K = 1. "
        "With a larger constant in place of C_r the bound holds: see bai23/prop-I.2/norm.",
    },
    notes=[*READING, "The weights are assumed to meet the domain's bounds. The error term is that of the proof."],
)


corrected_layer = Proposition(
    "bai23/prop-I.2/layer",
    step_layer(gradient_error.corrected),
    on=H,
    title="The layer with (15) corrected",
    source=f"{PAPER}; the heads of Proposition I.2, where those of f_4 read 1 in place of u_k",
    given={"room for the queries": P >= d + 1, "bounded weights": bounded(w), **two_layer_network.unit_weights},
    maps=one_step(inexact)["maps"],
    proof=lambda p: p.use(gates),
    defaults=two_layer_network.coordinates,
    points=[
        DATA
        | two_layer_network.WEIGHTS
        | box([1] * 4)
        | {name: value for name, value in UNITS.items() if name != "C_r"}
        | {"eta": 0.5}
    ],
)


@neural_step.repaired(
    network=corrected_layer,
    given=two_layer_network.setting
    | two_layer_network.accuracy(share(eps), label_radius)
    | {"bounded weights": bounded(w)},
    **one_step(inexact),
    heads=HEADS,
    norm=NORM,
    points=[two_layer_network.small_problem(2) | two_layer_network.WEIGHTS | {"eta": 0.5}],
    notes=REPAIR,
).proved_by
def repaired_neural_step(p: Script) -> None:
    p.use(gradient_error.close_at(w, eps))
    use_norms(p)
