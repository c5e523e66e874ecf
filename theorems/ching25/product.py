"""Products by MLPs: L layers of a zigzag with N pieces multiply two numbers to within N^(-2L)/4."""

from collections.abc import Callable
from functools import partial, reduce
from operator import and_
from typing import Any

from attnproof import *
from attnproof.theorems.ching25 import SLIDES
from attnproof.theorems.ching25.parameters import OURS, provided, ramp

Activation = Callable[[Term], Term]

N, L = sizes("N L")
sign = sequence("sigma", start=1, step=lambda k, s: -s)


def fold(t: Term, relu: Activation = ramp, one: Operand = 1) -> Term:
    """What takes t to the zigzag, which crosses [0, 1] N times."""
    return (N - 1) * relu(t) + total(N, lambda k: 2 * N * sign(k) * relu(t - k / N * one))


def chords(t: Term, relu: Activation = ramp, one: Operand = 1) -> Term:
    """The piecewise linear function that meets t (1 - t) at the multiples of 1/N."""
    return (1 - 1 / N) * relu(t) - total(N, lambda k: 2 / N * relu(t - k / N * one))


zeta, phi = define("zeta", lambda t: t + fold(t)), define("phi", lambda t: chords(t))


def folded(x: Term, m: Operand) -> tuple[Term, Term]:
    """The m-fold zigzag of x, and the chords of x (1 - x) on the grid of spacing N^(-m)."""
    t, F = sequence("t F", start=(x, 0), step=lambda m, t, F: (zeta(t), F + phi(t) / N ** (2 * m)))
    return t(m), F(m)


square = define("square", lambda x: x - folded(x, L)[1])
product = define("prod", lambda a, v: square(abs(a + v) / 2) - square(abs(a - v) / 2))
delta = define("delta", 1 / (4 * N ** (2 * L)))


def parabola(t: Term) -> Term:
    return t * (1 - t)


def unit(t: Term) -> Term:
    return (t >= 0) & (t <= 1)


def on_the_unit_interval(body: Callable[[Term], Term]) -> Term:
    return forall(Reals, lambda x: provided(x >= 0, x <= 1, then=body(x)))


def splits(x: Term, t: Term, F: Term, scale: Term) -> Term:
    return unit(t) & (F >= 0) & equal(parabola(x), F + parabola(t) / scale)


one_layer = on_the_unit_interval(lambda x: splits(x, zeta(x), phi(x), N**2))


@Lemma(
    "ching25/fnn/zigzag",
    title="A parabola is its chords plus a smaller parabola of a zigzag",
    source=f"{SLIDES}, the remark on piecewise linear approximation",
    claims={"identity": one_layer, "signs": forall(Naturals, lambda m: equal(sign(m) ** 2, 1))},
    notes=OURS,
).proved_by
def zigzag_identity(p: Script) -> None:
    """With x = N t, by induction on the number m of units."""

    def zigzag(m: Term, x: Term) -> Term:
        return x + 2 * total(m, lambda k: sign(k) * ramp(x - k))

    def bends(m: Term, x: Term) -> Term:
        return 2 * total(m, lambda k: ramp(x - k))

    def line(m: Term, x: Term, S: Term, b: Term, s: Term) -> Term:
        return equal(S, (1 - s) / 2 + s * (x - m)) & equal(b, 2 * m * x - m * (m + 1))

    def cell(m: Term, x: Term, S: Term, b: Term) -> Term:
        return unit(S) & equal(parabola(S), parabola(x) + b) & (parabola(S) <= x * (m - x))

    def beyond(m: Term) -> Term:
        return forall(Reals, lambda x: implies(x >= m, line(m, x, zigzag(m, x), bends(m, x), sign(m))))

    def within(m: Term) -> Term:
        return forall(Reals, lambda x: provided(x >= 0, x <= m, then=cell(m, x, zigzag(m, x), bends(m, x))))

    p.induct(forall(Naturals, lambda m: equal(sign(m) ** 2, 1)))
    far = p.induct(forall(Naturals, beyond), using=lambda m, x: [at(beyond(m), x)])
    near = p.induct(forall(Naturals, within), using=lambda m, x: [at(within(m), x), at(far, m, x)])
    p.have(one_layer, using=lambda t: [at(near, N, N * t)])


multiplies = forall(
    Reals,
    lambda a, v: provided(
        abs(a) <= 1, abs(v) <= 1, then=(abs(product(a, v)) <= 1) & (abs(product(a, v) - a * v) <= delta)
    ),
)


@Lemma(
    "ching25/fnn/product-error",
    title="A product as the difference of two interpolated squares",
    source=zigzag_identity.source,
    claims={"error": multiplies},
    notes=OURS,
).proved_by
def product_error(p: Script) -> None:
    """By induction on the layers, each of which refines the product."""

    def invariant(m: Term) -> Term:
        return on_the_unit_interval(lambda x: splits(x, *folded(x, m), N ** (2 * m)))

    def near_square(x: Term, y: Term, error: Term) -> list[Term]:
        return [x**2 <= y, y <= x**2 + error, y <= 1]

    refine = p.have(
        forall(
            Reals,
            lambda f, F, g, c, r, P, Q: provided(
                P > 0, equal(Q, N**2 * P), F >= 0, c >= 0, equal(f, F + g / P), equal(g, c + r / N**2),
                then=(F + c / P >= 0) & equal(f, F + c / P + r / Q),
            ),
        )
    )  # fmt: skip
    polarise = p.have(
        forall(
            Reals,
            lambda a, v, y, w, e: provided(
                *near_square((a + v) / 2, y, e), *near_square((a - v) / 2, w, e),
                then=(abs(y - w) <= 1) & (abs(y - w - a * v) <= e),
            ),
        )
    )  # fmt: skip

    def one_more(m: Term, x: Term) -> list[Any]:
        (t, F), P, Q = folded(x, m), N ** (2 * m), N ** (2 * (m + 1))
        step = at(refine, parabola(x), F, parabola(t), phi(t), parabola(zeta(t)), P, Q)
        return [equal(Q, N**2 * P), at(invariant(m), x), at(one_layer, t), step]

    p.use(zigzag_identity, "identity")
    layers = p.induct(forall(Naturals, invariant), using=one_more)
    squares = p.have(
        on_the_unit_interval(lambda x: reduce(and_, near_square(x, square(x), delta))),
        using=lambda x: [at(layers, L, x)],
    )

    def difference_of_squares(a: Term, v: Term) -> list[Any]:
        up, down = abs(a + v) / 2, abs(a - v) / 2
        return [
            up <= 1,
            down <= 1,
            at(squares, up),
            at(squares, down),
            at(polarise, a, v, square(up), square(down), delta),
        ]

    p.have(multiplies, using=difference_of_squares)


def by_entries(function: Callable[..., Term], *args: Term) -> Term:
    shape = args[0].shape
    return vector(shape[0], lambda k: function(*(each[k] for each in args))) if shape else function(*args)


def multiplication(H: Tokens, slot: Term, v: Term, plus: Term, minus: Term, scale: Operand = 1) -> Transformer:
    """L + 2 MLP layers that take `slot` to scale * prod(slot/scale, v), and put `plus` and `minus` back to 0."""
    a = slot / scale
    up, down = abs(a + v) / 2, abs(a - v) / 2

    def state(m: Term) -> dict[Term, Term]:
        t, F = (partial(by_entries, lambda x, place=place: folded(x, m)[place]) for place in (0, 1))
        return {plus: t(up), minus: t(down), slot: scale * (up - F(up) - down + F(down))}

    def refine(m: Term) -> MLP:
        gain = scale / N ** (2 * m) * (chords(minus, relu, H.one) - chords(plus, relu, H.one))
        return MLP({plus: fold(plus, relu, H.one), minus: fold(minus, relu, H.one), slot: gain})

    load = MLP(
        {
            plus: (relu(a + v) + relu(-a - v)) / 2,
            minus: (relu(a - v) + relu(v - a)) / 2,
            slot: scale * (relu(-a - v) - relu(a - v)),  # up - down - a
        }
    )
    clear = MLP({each: relu(-each) - relu(each) for each in (plus, minus)})
    return Transformer(Stated(load, state(term(0))), Repeat(refine, L, slots=state), clear)


H = Tokens(
    token=1, a=Scalar(at_most=1), v=Scalar(at_most=1), plus=Scalar(value=0), minus=Scalar(value=0), one=Constant(1)
)
a, v = H.token.a, H.token.v
product_layers = Proposition(
    "ching25/fnn/product",
    multiplication(H, H.a, H.v, H.plus, H.minus),
    on=H,
    title="MLPs of width O(N) and depth O(L) multiply to within N^(-2L)/4",
    source=zigzag_identity.source,
    maps={H.a: product(H.a, H.v)},
    layers=exactly(L + 2),
    width=exactly(2 * N + 2),
    prediction=H.a,
    error=lambda out: abs(out.prediction - a * v) <= delta,
    proof=lambda p: p.have(abs(product(a, v) - a * v) <= delta, using=[at(p.use(product_error), a, v)]),
    notes=[OURS, "The slides have the error O(N^(-L))."],
)
