"""Random terms, formulas and points.

`Cases` draws from every operator of the kernel. The strategies before it keep to what a user writes most, for the tests
of the prover and of the reports.
"""

import inspect
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from random import Random

from hypothesis import Phase, given, settings, strategies as st

from attnproof.symbolic.kernel.errors import TooLarge
from attnproof.symbolic.kernel.logic.terms import Domain, Lambda, fresh, make, number, universal, use, variable
from attnproof.symbolic.syntax import (
    functions,
    language as ap,  # the whole API is too slow to import for each planted fault
)
from support.oracle import OutOfRange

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


m, z, r = ap.naturals("m"), variable("z", Domain.INTEGER), ap.nonnegative("r")
j, k = ap.index("j"), ap.index("k")
f, g = ap.function("f"), ap.function("g", 2, shape=d)
other_a = fresh("a")  # it has the name and the digest of `a`
# Every variable that gets bound is also free somewhere, and some have the names that the kernel itself makes up.
INDICES = (j, j, k, k, n, d, *(variable(name, Domain.POSITIVE_INTEGER, role="bound") for name in ("#1", "%0")))
REALS = (a, a, b, other_a, variable("#1", role="bound"))
VARIABLES = tuple(dict.fromkeys((*REALS, p, q, r, m, z, N, *INDICES)))
COLLIDING = (8, 2**64, -1, -2, Fraction(1, 8), Fraction(1, 2**64))  # Python hashes each pair alike
EXPONENTS = (2, 2, 3, -1, -2, 0, Fraction(1, 2), Fraction(1, 3), Fraction(2, 3), Fraction(-3, 2))
SHAPES = ((), (d,), (d, d))
ORDERS = ("le", "lt", "ge", "gt")


def lengths(scope):
    return [size for each in scope for size in each.shape]


class Cases(Random):
    """Terms and points from one seed. `scope` holds the variables to favour, and gains those that are bound around."""

    exact = False  # whether to keep to quantifiers that the oracle decides exactly

    def pick(self, *options):
        option = self.choice(options)
        return option() if inspect.isfunction(option) else option

    def rational(self):
        return Fraction(self.randint(-6, 6), self.pick(1, 1, 2, 3))

    def inside(self, domain):
        if domain.integer:
            return self.randint((-2, 0, 1)[domain.sign], 3)
        found = self.rational() if self.random() < 0.9 else Fraction(0)
        return found if not domain.sign else abs(found) or Fraction(domain.sign - 1, 5)

    def point(self):
        def table(*shape):
            return tuple(table(*shape[1:]) for _ in range(shape[0])) if shape else self.rational()

        point = {each.data: self.inside(each.data.domain) for each in VARIABLES}
        length, count = point[d.data], point[N.data]
        arrays = {
            u.data: [length],
            v.data: [length],
            A.data: [length] * 2,
            x.symbol: [count, length],
            y.symbol: [count],
        }
        return point | {symbol: table(*shape) for symbol, shape in arrays.items()}

    def unused(self, pool, *outside):
        """A variable to bind, which the terms outside its reach do not mention."""
        left = [each for each in pool if each not in outside and not any(each.data in part.free for part in outside)]
        return self.choice(left) if left else fresh("w", pool[0].data.domain, pool[0].shape)

    def new_index(self, scope, *outside):
        """Not the length of an array that is bound around, which would then have two lengths."""
        return self.unused(INDICES, *outside, *lengths(scope))

    def index(self, scope=()):
        """A positive integer, often past the end."""
        near = [each for each in scope if each.data.domain == Domain.POSITIVE_INTEGER]
        return self.pick(*near * 5, number(1), number(2), d, d + 1, n, k, m + 1)

    def size(self, scope=()):
        near = [each for each in scope if each.data.domain == Domain.POSITIVE_INTEGER]
        return self.pick(*near * 6, d, d, d, N, number(2), lambda: self.index(scope))

    def count(self, scope=()):
        return self.pick(
            N, N, N, lambda: self.index(scope), lambda: self.index(scope),
            lambda: self.pick(m, z, n - 1, z + 1, functions.floor(a), functions.ceil(r), *map(number, (0, -1, 5))),
        )  # fmt: skip

    def leaf(self, shape=(), scope=()):
        near = [each for each in scope if each.shape == shape] * 4
        if not shape:
            rare = [ap.pi, y(self.index(scope)), number(self.choice(COLLIDING)), *self.sample(VARIABLES, 3)]
            return self.pick(*near, a, b, p, number(self.rational()), self.choice(rare), self.choice(rare))
        known = {(d,): [u, v, x(self.index(scope))], (d, d): [A]}.get(shape, [])
        return self.pick(*near, *known * 2, lambda: self.array(shape, 0, scope))

    def array(self, shape, depth, scope):
        bound = ()
        for _ in shape:
            bound += (self.new_index(scope, *shape, *bound),)
        return make("array", self.term((), depth, (*scope, *bound)), shape=shape, bound=bound)

    def term(self, shape=(), depth=3, scope=()):
        if depth <= 0 or self.random() < 0.08:
            return self.leaf(shape, scope)

        def inner(shape=shape, *bound):
            return self.term(shape, depth - 1, (*scope, *bound))

        def coordinatewise():
            op = self.pick("add", "add", "add", "mul", "mul", "mul", "div", "div", "max", "min")
            parts = [inner(), inner(shape if op == "add" else self.pick(shape, ()))]
            parts += [self.leaf(shape, scope)] * (op != "div" and self.random() < 0.2)
            return make(op, *self.sample(parts, len(parts)))

        def unary():
            return make(self.pick(*UNARY, "sin", "cos", "tanh"), inner())

        def power():
            return make("pow", inner(), self.pick(number(self.choice(EXPONENTS)), lambda: self.pick(a, p, r, n, m, z)))

        def fold(op="sum"):
            count = self.count(scope)
            index = self.new_index(scope, count, *shape)
            return make(op, count, inner(shape, index), bound=(index,))

        def triangle():
            count = self.count(scope)
            index = self.new_index(scope, count)
            row = inner((index,), index)
            return make("sum", count, self.pick(ap.norm(row), row @ self.leaf((index,), scope)), bound=(index,))

        def product():
            size, split = self.size(scope), self.randint(len(shape) == 2, min(len(shape), 1))
            return inner((*shape[:split], size)) @ inner((size, *shape[split:]))

        def expect():
            outcome = self.unused(REALS, *shape)
            return make("expect", inner(shape, outcome), bound=(outcome,))

        def iterate():
            count, shapes = self.count(scope), [shape, *[()] * (self.random() < 0.3)]
            starts = [self.leaf(each, scope) for each in shapes]
            bound = [self.unused([m], count, *starts, *shape, *lengths(scope))]
            for each in shapes:
                pool = {(): REALS, (d,): (u, v), (d, d): (A,)}.get(each) or [fresh("w", shape=each)]
                bound.append(self.unused(pool, count, *starts, *bound))
            # A step of depth 1 keeps the degree small over several turns.
            steps = [self.term(each, min(depth - 1, 1), (*scope, *bound)) for each in shapes]
            place = 0 if shape else self.randrange(len(shapes))
            return make("iterate", count, *starts, *steps, data=place, bound=tuple(bound))

        def named():
            parameters = tuple(self.sample([a, u, self.unused([j, k], *shape, *lengths(scope))], self.randint(0, 2)))
            args = (self.index(scope) if each.integer else inner(each.shape) for each in parameters)
            return make("named", *args, data=Lambda(parameters, inner(shape, *parameters), "F"))

        def member():
            return make("member", inner(), self.pick(self.index(scope), self.leaf((), scope)), self.size(scope))

        def some_array():
            return inner(tuple(self.size(scope) for _ in range(self.pick(1, 1, 1, 2))))

        def coordinate():
            whole = some_array()
            return make("at", whole, *(self.index(scope) for _ in whole.shape))

        options = [*[coordinatewise] * 6, *[unary] * 3, power, fold, fold, product, expect, iterate, named, member]
        if not shape:
            options += [
                coordinate,
                coordinate,
                triangle,
                lambda: make("norm", some_array()),
                lambda: fold(self.pick("maximum", "maximum", "argmax")),
                lambda: make("indicator", self.formula(depth - 1, scope)),
                lambda: use(self.pick(f, f, y).symbol, inner()),
            ]
        else:
            options += [lambda: make("fill", inner(()), shape=shape), lambda: self.array(shape, depth - 1, scope)]
        if shape == (d,):
            options += [lambda: g(inner(), inner(()))]
        if len(shape) == 2:
            options += [lambda: inner(shape[::-1]).T, lambda: ap.outer(inner(shape[:1]), inner(shape[1:]))] * 2
        return self.pick(*options)

    def formula(self, depth=2, scope=()):
        def inner(*bound):
            return self.formula(depth - 1, (*scope, *bound))

        def relation():
            op = self.pick(*ORDERS, *ORDERS, "eq", "eq", "ne")
            shape = self.choice(SHAPES) if op == "eq" else ()
            left = self.term(shape, depth, scope)
            # Unrelated terms are hardly ever equal.
            right = self.pick(left, make("abs", left)) if self.random() < 0.15 else self.term(shape, depth - 1, scope)
            return make(op, *self.sample([left, right], 2))

        def bounded():
            count = self.count(scope)
            index = self.pick(
                self.new_index(scope, count), self.new_index(scope, count), self.unused([m], count, *lengths(scope))
            )
            return universal(index, inner(index), count)

        def unbounded():
            bound = self.pick(*REALS, p, r, n, m, z, u, A)
            body = inner(bound)
            return universal(bound, make("or", body))  # so that no normal form takes it for a bounded one

        if depth <= 0 or self.random() < 0.55:
            return relation()
        return self.pick(
            lambda: make(self.pick("and", "or"), *(inner() for _ in range(self.pick(0, 1, 2, 2, 2, 2, 3)))),
            lambda: make(self.pick("and", "or", "implies", "implies"), inner(), inner()),
            lambda: ~inner(),
            bounded,
            bounded if self.exact else unbounded,
        )

    def anything(self, depth=3, scope=()):
        shape = self.pick((), (), (), (d,), (d,), (d, d), (N, d), None, None)
        return self.formula(depth, scope) if shape is None else self.term(shape, depth, scope)


class TooFewCases(Exception):
    """Not an AssertionError: a planted fault that only starves a test has not been caught."""


def for_seeds(count, **least):
    """Runs a test on the `Cases` of each seed. It yields a word for each check that decided something, and `least` says
    how often each word must come. The seeds are all tried, so the cases do not depend on which other tests ran."""

    def decorate(test):
        def run(**parameters):
            seeds, tally = range(count * max(1, settings().max_examples // 60)), Counter()

            @settings(max_examples=len(seeds), phases=[Phase.generate], report_multiple_bugs=False)
            @given(st.sampled_from(seeds))
            def each(seed):
                with suppress(OutOfRange, TooLarge):
                    for word in test(Cases(seed), **parameters):
                        tally[word] += 1

            each()
            print(f"{test.__name__}: {dict(tally)}")
            if short := {word: tally[word] for word in least if tally[word] < least[word]}:
                raise TooFewCases(f"found {short}, and wanted {least}")

        # pytest must see neither the generator nor its first parameter.
        run.__signature__ = inspect.Signature(list(inspect.signature(test).parameters.values())[1:])
        run.__name__, run.__doc__ = test.__name__, test.__doc__
        return run

    return decorate
