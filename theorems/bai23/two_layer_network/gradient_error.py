"""Section I.5: the gradient of a two-layer network's risk, assembled from four approximants, and its error."""

from collections.abc import Callable, Sequence
from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER, two_layer_network
from attnproof.theorems.bai23.prompts import By, N
from attnproof.theorems.bai23.two_layer_network import APPROXIMANTS, DATA, FLAT, E, H, R, bounded, e, selectors, u, z

(K, P), eps = sizes("K P"), positive("eps")
Four = Sequence[Callable[..., Term]]
Factor = Callable[[Term, Operand], Operand]  # chooses what multiplies the label in (15): u_k or 1

w, delta = H.query.w, positive("delta")
label_radius = Max(R, By)


def as_printed(u: Term, one: Operand) -> Operand:
    return u


def corrected(u: Term, one: Operand) -> Operand:
    return one


def in_v(g: Four, w: Term, j: Token, k: Term) -> Term:
    """What multiplies x_j in (14)."""
    pairs = total(K, lambda l: g[0](u(w, k) * u(w, l), z(w, l, j.x), z(w, k, j.x)))
    return pairs - g[1](u(w, k) * j.y, z(w, k, j.x))


def in_u(g: Four, w: Term, j: Token, k: Term, factor: Factor = corrected) -> Term:
    """Example j's term in (15)."""
    pairs = total(K, lambda l: g[2](z(w, l, j.x), z(w, k, j.x)) * u(w, l))
    return pairs - g[3](factor(u(w, k), 1) * j.y, z(w, k, j.x))


def block(g: Four, w: Term, j: Token, k: Term, factor: Factor = corrected) -> Term:
    return in_v(g, w, j, k) * (E(k).T @ j.x) + in_u(g, w, j, k, factor) * e(k)


def assembled(g: Four, w: Term, factor: Factor = corrected) -> Term:
    return mean(H.train, lambda j: total(K, lambda k: block(g, w, j, k, factor)))


b, B = function("b", arguments=2, shape=P), nonnegative("B")
double_sum = Lemma(
    "bai23/prop-I.2/sum",
    title="A mean of sums of short vectors",
    source=f"{PAPER}; a step in the proof of Proposition I.2",
    given={"short": forall(N, lambda j: forall(K, lambda k: norm(b(j, k)) <= B))},
    claims={"length": norm(mean(N, lambda j: total(K, lambda k: b(j, k)))) <= K * B},
    proof=lambda p: p.have(forall(N, lambda j: norm(total(K, lambda k: b(j, k))) <= K * B)),
    instances=[{b: lambda j, k: B * ones(P) / P}],
)

# Any four functions that are near the targets will do, which keeps the terms small.
g = [function(f"g_{n}", arguments=f.arguments) for n, f in enumerate(APPROXIMANTS, 1)]
near = two_layer_network.accuracy(delta, label_radius, g)
miss = [lambda *z, f=f, own=own: own(*z) - f.target(*z) for f, own in zip(APPROXIMANTS, g, strict=True)]


def errors_add_up(p: Script) -> None:
    """Each approximant's error enters the gradient once, and they add up."""

    def everywhere(body: Callable[[Token, Term], Term]) -> Term:
        return forall(H.train, lambda j: forall(K, lambda k: body(j, k)))

    def pair_in_u(j: Token, k: Term, l: Term) -> Term:
        return miss[2](z(w, l, j.x), z(w, k, j.x)) * u(w, l)

    train, each = H.train, (K + 1) * delta * R
    p.have(everywhere(lambda j, k: abs(z(w, k, j.x)) <= R))
    p.have(everywhere(lambda j, k: abs(in_v(miss, w, j, k)) <= (K + 1) * delta))
    p.have(
        everywhere(lambda j, k: abs(in_u(miss, w, j, k)) <= each),
        using=lambda j, k: [abs(total(K, lambda l: pair_in_u(train[j], k, l))) <= K * delta * R],
    )
    p.have(everywhere(lambda j, k: norm(block(miss, w, j, k)) <= eps / K))
    p.use(double_sum.at(b=lambda j, k: block(miss, w, train[j], k), B=eps / K))


close_gradient = Lemma(
    "bai23/prop-I.2/gradient",
    on=H,
    title="The four approximants' estimate of the gradient",
    source=f"{PAPER}; the error bound in the proof of Proposition I.2, with (15) corrected",
    given={"bounded weights": bounded(w), "selectors": selectors["selectors"], "share": 4 * K**2 * R * delta <= eps}
    | near,
    claims={"error": norm(assembled(g, w) - two_layer_network.gradient(w)) <= eps},
    proof=errors_add_up,
    points=[
        DATA
        | FLAT
        | two_layer_network.WEIGHTS
        | {"delta": 1, "eps": 32}
        | {"g_1": lambda a, b, c: 1, "g_2": lambda a, b: -1, "g_3": lambda a, b: 2, "g_4": lambda a, b: a - 1}
    ],
)


def close_at(point: Term, error: Term) -> Any:
    """The lemma, for the sums of ReLUs."""
    sums = {own.symbol.name: f.with_names(f) for own, f in zip(g, APPROXIMANTS, strict=True)}
    return close_gradient.at(w=point, eps=error, delta=two_layer_network.share(error), **sums)
