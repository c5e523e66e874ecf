"""A clipped transformer of any depth is Lipschitz in its weights."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from attnproof import *
from attnproof.theorems.attention.arbitrary_weights import B, D, D_hidden, Indexed, R, Weights, apart, clip, within
from attnproof.theorems.attention.lipschitz_layer import B_H, B_Theta, layer_is_lipschitz, sparse

N = sizes("N")
L = sizes("L")
ByLayer = Callable[[Term, Term], Term]


def lipschitz_constant(B: Term, R: Term, L: Term) -> Term:
    """Of the whole clipped network in its weights."""
    return L * B_H(B, R) ** (L - 1) * B_Theta(B, R)


x = family("x", N, shape=D)
h, h_hat = function("h h_hat", arguments=2, shape=D)  # h(l, i) is token i at the input of layer l


def entering(tokens: ByLayer, l: Operand) -> Indexed:
    return lambda i: tokens(term(l), i)


def runs(tokens: ByLayer, layer: ByLayer) -> Term:
    start = forall(N, lambda i: equal(tokens(term(1), i), clip(x(i))))
    return start & forall(L, lambda l: forall(N, lambda i: equal(tokens(l + 1, i), clip(layer(l, i)))))


z, z_hat, z_mixed = function("z z_hat z_mixed", arguments=2, shape=D)
a, b = positive("a"), nonnegative("b")
c = family("c", L)
gap = define("gap", lambda l: largest(N, lambda i: norm(h(l, i) - h_hat(l, i))))


def stays_inside(tokens: ByLayer) -> Term:
    return forall(L, lambda l: within(R, entering(tokens, l)))


still = [{x: lambda i: zeros(D), **dict.fromkeys((h, h_hat, z, z_hat, z_mixed), lambda l, i: zeros(D)), c: lambda l: 0}]


@Lemma(
    "attention/states-stay-in-the-ball",
    title="The input of every layer is in the ball",
    explicit=True,
    given={"run": runs(h, z)},
    claims={"inside": stays_inside(h)},
    instances=still,
).proved_by
def states_stay_in_the_ball(p: Script) -> None:
    p.have(forall(L, lambda l: within(R, entering(h, l + 1))))
    p.induct(stays_inside(h))


def clipped(values: ByLayer, l: Term) -> Indexed:
    return lambda i: clip(values(l, i))


def each_layer(z: ByLayer, z_mixed: ByLayer, z_hat: ByLayer, a: Term, b: Term, c: Indexed) -> dict[str, Term]:
    """From z to z_mixed the layer's input changes, and from there to z_hat its weights."""
    return {
        "input": forall(L, lambda l: apart(a * gap(l), clipped(z, l), clipped(z_mixed, l))),
        "weights": forall(L, lambda l: apart(b * c(l), clipped(z_mixed, l), clipped(z_hat, l))),
    }


accumulating = {
    "run": runs(h, z),
    "other run": runs(h_hat, z_hat),
    **each_layer(z, z_mixed, z_hat, a, b, c),
    "growth": a >= 1,
    "distances": forall(L, lambda l: c(l) >= 0),
}


def at_the_output(bound: Term) -> Term:
    return apart(bound, entering(h, L + 1), entering(h_hat, L + 1))


@Lemma(
    "attention/changes-add-up",
    title="The changes of L layers add up",
    explicit=True,
    given=accumulating,
    claims={"bound": at_the_output(L * a ** (L - 1) * b * largest(L, c))},
    instances=still,
).proved_by
def changes_add_up(p: Script) -> None:
    """Each layer multiplies the gap by at most a and adds its own change; induct on the depth."""
    (start, step), other_step = runs(h, z).args, runs(h_hat, z_hat).args[1]
    each = b * largest(L, c)
    p.have(apart(0, entering(h, 1), entering(h_hat, 1)), using=lambda i: [at(start, i), equal(h(1, i), h_hat(1, i))])
    p.have(gap(1) <= 0)
    widest = p.have(forall(L, lambda l: b * c(l) <= each))
    triangle = p.have(
        forall(
            Vectors(D),
            lambda u, v, y, w, mixed: implies(
                equal(u, y), implies(equal(v, w), norm(u - v) <= norm(y - mixed) + norm(mixed - w))
            ),
        ),
        using=lambda u, v, y, w, mixed: [norm(u - w) <= norm(y - w)],
    )
    p.have(
        forall(L, lambda l: apart(a * gap(l) + each, entering(h, l + 1), entering(h_hat, l + 1))),
        using=lambda l, i: [
            *(at(fact, l, i) for fact in (step, other_step, accumulating["input"], accumulating["weights"])),
            at(widest, l),
            at(triangle, h(l + 1, i), h_hat(l + 1, i), clip(z(l, i)), clip(z_hat(l, i)), clip(z_mixed(l, i))),
        ],
    )
    p.have(forall(L, lambda l: gap(l + 1) <= a * gap(l) + each))
    p.induct(forall(L, lambda l: gap(l + 1) <= l * a ** (l - 1) * each))
    p.have(at_the_output(L * a ** (L - 1) * each), using=lambda i: [norm(h(L + 1, i) - h_hat(L + 1, i)) <= gap(L + 1)])


def layers(suffix: str) -> Callable[[Term], Weights]:
    Q, K, V = function(f"Q{suffix} K{suffix} V{suffix}", arguments=2, shape=(D, D))
    W_1, W_2 = family(f"W_1{suffix}", L, shape=(D_hidden, D)), family(f"W_2{suffix}", L, shape=(D, D_hidden))
    return lambda l: Weights(lambda m: Q(l, m), lambda m: K(l, m), lambda m: V(l, m), W_1(l), W_2(l))


def applied(name: str, weights: Callable[[Term], Weights], tokens: ByLayer) -> ByLayer:
    layer: ByLayer = define(name, lambda l, i: weights(l).mlp(weights(l).attention(entering(tokens, l), i)))
    return layer


def named(weights: Weights, suffix: str = "") -> dict[str, Any]:
    return {name + suffix: value for name, value in weights._asdict().items()}


theta, theta_hat = layers(""), layers("_hat")
TF, TF_hat, TF_mixed = applied("TF", theta, h), applied("TF_hat", theta_hat, h_hat), applied("TF_mixed", theta, h_hat)
size, size_hat = define("norm", lambda l: theta(l).layer_norm), define("norm_hat", lambda l: theta_hat(l).layer_norm)
change = define("Delta", lambda l: theta(l).minus(theta_hat(l)).layer_norm)


bounded_weights = {"weights": largest(L, size) <= B, "other weights": largest(L, size_hat) <= B}


def steep_network() -> dict[str, Any]:
    """A small query in the first layer writes a coordinate that the second layer amplifies. Nothing is clipped."""
    q, v, u, nudge = 400_000, 200_000, Fraction(9, 10), Fraction(1, 10**60)
    third = nudge * q * v * u**3
    fifth = 2 * q**2 * v**3 * third * u**2
    second = sparse(6, 6, {(1, 1): q, (2, 4): q})
    shared = {
        "K": [[sparse(6, 6, {(1, 1): q})], [sparse(6, 6, {(1, 4): q, (2, 1): q})]],
        "V": [[sparse(6, 6, {(row, 1): v})] for row in (3, 5)],
        "W_1": [sparse(1, 6, {(1, row): v}) for row in (3, 5)],
        "W_2": [sparse(6, 1, {(row, 1): v}) for row in (4, 6)],
    }
    start, middle = [u, 0, 0, 0, 0, 0], [u, 0, third, v**2 * third]
    return (
        {"D": 6, "D_hidden": 1, "M": 1, "N": 1, "L": 2, "B": 10**6, "R": 1, "x": [start]}
        | shared
        | {f"{name}_hat": value for name, value in shared.items()}
        | {"Q": [[sparse(6, 6, {(1, 1): nudge})], [second]], "Q_hat": [[sparse(6, 6, {})], [second]]}
        | {"h": [[start], [[*middle, 0, 0]], [[*middle, fifth, v**2 * fifth]]], "h_hat": [[start]] * 3}
    )


STEEP = steep_network()


def at_every_layer(id: str, part: str, tokens: ByLayer) -> Lemma:
    def at_layer(l: Term) -> dict[str, Any]:
        inputs = {"h": entering(tokens, l), "h_hat": entering(h_hat, l), "delta": gap(l)}
        return named(theta(l)) | named(theta_hat(l), "_hat") | inputs

    def proof(p: Script) -> None:
        p.have(forall(L, lambda l: size(l) <= B), using=lambda l: [size(l) <= largest(L, size)])
        p.have(forall(L, lambda l: size_hat(l) <= B), using=lambda l: [size_hat(l) <= largest(L, size_hat)])
        p.use(lambda l: layer_is_lipschitz.at(..., **at_layer(l)), part, over=L)

    return Lemma(
        id,
        title=f"Each layer of a clipped transformer is Lipschitz in its {part}",
        explicit=True,
        given=bounded_weights | {"inputs": stays_inside(h), "other inputs": stays_inside(h_hat)},
        claims={part: each_layer(TF, TF_mixed, TF_hat, B_H(B, R), B_Theta(B, R), change)[part]},
        proof=proof,
        points=[{name: value for name, value in STEEP.items() if name != "x"}],
    )


each_layer_in_its_input = at_every_layer("attention/each-layer-in-its-input", "input", h)
each_layer_in_its_weights = at_every_layer("attention/each-layer-in-its-weights", "weights", h_hat)


READING = "x is any input, and h(l, i) is token i at the input of layer l. The bound is stated for each token."


@Proposition(
    "attention/network-is-lipschitz",
    title="A clipped transformer is Lipschitz in its weights",
    explicit=True,
    given=bounded_weights | {"run": runs(h, TF), "other run": runs(h_hat, TF_hat)},
    claims={"weights": at_the_output(lipschitz_constant(B, R, L) * largest(L, change))},
    points=[STEEP],
    notes=READING,
).proved_by
def network_is_lipschitz(p: Script) -> None:
    p.use(states_stay_in_the_ball.at(..., z=TF))
    p.use(states_stay_in_the_ball.at(..., h=h_hat, z=TF_hat))
    p.use(each_layer_in_its_input.at(...))
    p.use(each_layer_in_its_weights.at(...))
    p.use(changes_add_up.at(..., z=TF, z_hat=TF_hat, z_mixed=TF_mixed, a=B_H(B, R), b=B_Theta(B, R), c=change))
