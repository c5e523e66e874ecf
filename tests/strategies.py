"""Random terms, formulas and points."""

from fractions import Fraction

from hypothesis import strategies as st

import attnproof as ap
from attnproof.symbolic.kernel.terms import make, number

a, b = ap.real("a b")
p, q = ap.positive("p q")
n, d, N = ap.sizes("n d N")
u, v = ap.vectors("u v", d)
A = ap.matrices("A", d, d)
x, y = ap.family("x", N, d), ap.family("y", N)
SCALARS = (a, b, p, q, n)

rationals = st.builds(Fraction, st.integers(-6, 6), st.sampled_from([1, 1, 2, 3]))
positives = st.builds(Fraction, st.integers(1, 9), st.sampled_from([1, 1, 2, 5]))
UNARY = ("neg", "abs", "relu", "sqrt", "exp", "log", "floor", "ceil")


def combined(inner, unary=UNARY):
    return st.one_of(
        st.builds(make, st.sampled_from(["add", "add", "mul", "mul", "div", "max", "min"]), inner, inner),
        st.builds(make, st.sampled_from(unary), inner),
        st.builds(
            lambda base, e: base**e, inner, st.sampled_from([2, 3, -1, -2, 0, Fraction(1, 2), Fraction(-3, 2), p, n])
        ),
    )


def scalars(leaves=6, unary=UNARY):
    return st.recursive(
        st.sampled_from(SCALARS) | rationals.map(number), lambda t: combined(t, unary), max_leaves=leaves
    )


def relations(leaves=4):
    return st.builds(make, st.sampled_from(["le", "le", "lt", "ge"]), scalars(leaves), scalars(leaves))


@st.composite
def vector_terms(draw, depth=2, indices=()):
    leaf = draw(st.sampled_from([u, v, ap.ones(d), *map(x, indices)]))
    if depth == 0:
        return leaf
    inner, scalar = vector_terms(depth - 1, indices), array_scalars(depth - 1, indices)
    return draw(st.sampled_from([
        lambda: leaf,
        lambda: draw(inner) + draw(inner),
        lambda: draw(scalar) * draw(inner),
        lambda: draw(inner) * draw(inner),
        lambda: ap.relu(draw(inner) - draw(scalar)),
        lambda: draw(st.sampled_from([A, A.T, A @ A, ap.outer(u, v)])) @ draw(inner),
        lambda: ap.total(draw(st.sampled_from([N, *indices])), lambda j: draw(vector_terms(depth - 1, (*indices, j)))),
        lambda: ap.sequence("w", draw(inner), lambda t, w: A @ w + t * v)(draw(st.sampled_from([0, 2, n, n + 1]))),
    ]))()  # fmt: skip


@st.composite
def array_scalars(draw, depth=2, indices=()):
    leaf = draw(st.sampled_from([a, p, number(-2), *map(y, indices), *indices]))
    if depth == 0:
        return leaf
    inner, vector = array_scalars(depth - 1, indices), vector_terms(depth - 1, indices)
    over = st.sampled_from([N, *indices])
    return draw(st.sampled_from([
        lambda: draw(inner) - draw(inner),
        lambda: draw(inner) * draw(inner),
        lambda: ap.relu(draw(inner)),
        lambda: ap.dot(draw(vector), draw(vector)),
        lambda: ap.norm(draw(vector)) ** draw(st.sampled_from([1, 2])),
        lambda: ap.norm(draw(inner) * draw(st.sampled_from([A, A.T]))),
        lambda: ap.total(draw(over), lambda j: draw(array_scalars(depth - 1, (*indices, j)))),
        lambda: ap.largest(draw(over), lambda j: draw(array_scalars(depth - 1, (*indices, j)))),
    ]))()  # fmt: skip


@st.composite
def points(draw):
    def table(*shape):
        return tuple(table(*shape[1:]) for _ in range(shape[0])) if shape else draw(rationals)

    length, count = draw(st.integers(1, 3)), draw(st.integers(1, 3))
    return {
        a.data: draw(rationals), b.data: draw(rationals), p.data: draw(positives), q.data: draw(positives),
        n.data: draw(st.integers(1, 4)), d.data: length, N.data: count, u.data: table(length), v.data: table(length),
        A.data: table(length, length), x.symbol: table(count, length), y.symbol: table(count),
    }  # fmt: skip
