"""Normal forms keep values, and identify what the linearity of sums identifies."""

import itertools
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from flint import arb
from hypothesis import assume, given, strategies as st
from support import oracle
from support.strategies import (
    COLLIDING,
    EXPONENTS,
    INDICES,
    ORDERS,
    UNARY,
    VARIABLES,
    A,
    Cases,
    N,
    a,
    array_scalars,
    b,
    d,
    f,
    for_seeds,
    g,
    n,
    p,
    points,
    r,
    scalars,
    u,
    v,
    vector_terms,
    x,
    y,
    z,
)

from attnproof import InputError, Max, dot, equal, exp, log, mean, norm, outer, relu, sequence, sqrt, total
from attnproof.symbolic.kernel.balls import Undecided
from attnproof.symbolic.kernel.evaluate import Evaluator, holds, leaves, precision
from attnproof.symbolic.kernel.logic import terms
from attnproof.symbolic.kernel.logic.normal import canonical, same
from attnproof.symbolic.kernel.logic.operators import OPERATORS
from attnproof.symbolic.kernel.logic.substitution import expand, substitute
from attnproof.symbolic.kernel.logic.terms import ZERO, Lambda, make, subterms
from attnproof.symbolic.sampling.floats import Floats
from attnproof.symbolic.syntax.language import index
from attnproof.symbolic.syntax.printing import plain_name, source
from attnproof.symbolic.syntax.statements import StatementParser
from attnproof.symbolic.syntax.tidy import tidy

SEEDS = 500
any_term = scalars() | array_scalars(3) | vector_terms(3)


def value_at(term, point):
    try:
        return np.array(Evaluator(point).value(term), object)
    except Undecided:
        assume(False)


def assert_same_value(first, second, point):
    assert all(
        arb(left).overlaps(arb(right))
        for left, right in zip(value_at(first, point).flat, value_at(second, point).flat, strict=True)
    )


def test_every_operator_is_generated():
    roots = [Cases(seed).anything() for seed in range(SEEDS)]
    parts = list(subterms(*roots))
    assert {part.op for part in parts} == OPERATORS.keys()
    assert {part.data for part in parts if part.op == "num"} >= set(COLLIDING)
    clashing = [root for root in roots if any(v.data in root.free for part in subterms(root) for v in part.bound)]
    dependent = [
        part
        for part in parts
        if any(v.data in size.free for v in part.bound for inner in subterms(part) for size in inner.shape)
    ]
    assert min(len(clashing), len(dependent)) >= 20


def meaning(term, point):
    return oracle.is_true(term, point) if term.is_formula else oracle.value(term, point)


@for_seeds(SEEDS, kept=1500)
def test_normal_forms_keep_the_meaning(cases):
    term = cases.anything()
    for point in (cases.point(), cases.point()):
        for form in (canonical(term), expand(term)):
            assert oracle.agree(meaning(term, point), meaning(form, point)), (term, form, point)
            yield "kept"


def test_small_terms_keep_their_meaning_at_the_edges():
    """Random terms seldom meet a zero, or a base that is negative under just the right power."""

    def around(term):
        return [*(make(op, term) for op in (*UNARY, "sin")), *(term**e for e in set(EXPONENTS)), term / term, term - 1]

    for variable, values in ((a, (-2, Fraction(-1, 2), 0, 1)), (r, (0, Fraction(1, 2))), (z, (-1, 0, 2))):
        small = [each for inner in around(variable) for each in (inner, *around(inner))]
        formulas = [make(op, term, ZERO) for term in around(variable) for op in (*ORDERS, "eq", "ne")]
        for term, value in itertools.product((*small, *formulas), values):
            point = {variable.data: value}
            assert oracle.agree(meaning(term, point), meaning(canonical(term), point)), (term, value)


def test_the_names_of_normal_forms_capture_nothing():
    j = index("j")
    for free in (each for each in INDICES if each.data.role == "bound"):
        assert oracle.value(canonical(make("maximum", N, j - free, bound=(j,))), {N.data: 3, free.data: 1}) == 2


@for_seeds(SEEDS, signed=100, whole=100)
def test_what_the_form_shows_is_so(cases):
    term, point = cases.anything(), cases.point()
    for part in subterms(term, canonical(term)):
        if (part.sign or part.integer) and part.args and all(symbol in point or symbol.ranges for symbol in part.free):
            domain = terms.Domain.of(part.integer, part.sign)
            assert all(oracle.in_domain(domain, x) for x in leaves(oracle.value(part, point))), (part, point)
            yield "whole" if part.integer else "signed"


def replacement(cases, symbol):
    if symbol.ranges:
        parameters = (u, a) if symbol == g.symbol else (cases.pick(a, b),)
        return Lambda(parameters, cases.term(symbol.shape, 1, parameters))
    if symbol.domain.integer:
        return cases.index()
    # Those variables that the term binds are the ones to be captured.
    value = cases.term(symbol.shape, 1, VARIABLES if cases.random() < 0.7 else ())
    return abs(value) + 1 if symbol.domain.sign else value


@for_seeds(SEEDS, replaced=200, capturing=20)
def test_substitution_is_evaluation(cases):
    term, point = cases.anything(), cases.point()
    symbols = [symbol for symbol in terms.free_symbols(term) if cases.random() < 0.6]
    bindings = {symbol: replacement(cases, symbol) for symbol in symbols}
    try:
        result = substitute(term, bindings)
    except InputError:  # a vector of length d has no place where d is bound, or replaced
        return
    assert oracle.agree(meaning(result, point), meaning(term, oracle.moved(point, bindings))), (term, bindings, point)
    yield "replaced" if bindings else "unchanged"
    bound = {v.data for part in subterms(term) for v in part.bound}
    yield from {"capturing" for value in bindings.values() if value.free & bound}


@for_seeds(SEEDS, truths=30, values=150)
def test_certified_values_are_the_true_ones(cases):
    cases.exact = True
    term, point = cases.anything(), cases.point()
    expected = meaning(term, point)
    if term.is_formula:
        assert holds(term, point) in (None, expected), (term, point)
        yield from ["truths"] * (holds(term, point) is not None)
        return
    with precision(192), suppress(Undecided):
        for found, true in zip(leaves(Evaluator(point).value(term)), leaves(expected), strict=True):
            assert arb(found).overlaps(arb(f"{true:.70e}", "1e-150") * arb(1, "1e-60")), (term, point)
        yield "values"


def test_numbers_whose_hashes_collide_stay_apart():
    for first, second in zip(COLLIDING[::2], COLLIDING[1::2], strict=True):
        assert hash(first) == hash(second)
        left, right = f(first), f(second)
        assert not same(left, right)
        assert same(left * right + right, right + right * left)
        assert not same(left * right, left * left)


@given(any_term, points())
def test_tidying_keeps_the_value(term, point):
    assert_same_value(term, tidy(term), point)


@given(any_term)
def test_printed_source_reads_back(term):
    parser = StatementParser({plain_name(symbol): symbol for symbol in term.free})
    try:
        assert same(parser.term(source(term)), term)
    except InputError as error:
        assert "digits" in str(error)


@given(array_scalars(3) | vector_terms(3), points(), st.just(2))
def test_floats_agree_with_exact_values(term, point, rows):
    cloud = {symbol: np.array([value] * rows, float) for symbol, value in point.items()}
    expected = value_at(term, point).astype(float)
    assert np.allclose(Floats(cloud).value(term), expected, rtol=1e-6, atol=1e-7)


Sigma = mean(N, lambda j: outer(x(j), x(j)))
w = sequence("w", u, lambda t, w: A @ w)


@pytest.mark.parametrize(
    ("left", "right", "twin"),
    [
        (relu(a) - relu(-a), a, abs(a)),
        (dot(u, Sigma @ v), mean(N, lambda i: dot(x(i), v) * dot(u, x(i))), mean(N, lambda i: dot(x(i), v) ** 2)),
        (dot(u, A @ v), dot(A.T @ u, v), dot(A @ u, v)),
        (A @ (Sigma @ u), (A @ Sigma) @ u, Sigma @ (A @ u)),
        (
            total(N, lambda j: total(N, lambda k: y(j) * y(k))),
            total(N, lambda j: y(j)) ** 2,
            total(N, lambda j: y(j) ** 2),
        ),
        (
            total(N, lambda j: total(j, lambda k: y(k))),
            total(N, lambda i: total(i, lambda l: y(l))),
            N * total(N, lambda j: y(j)),
        ),
        (norm(-2 * p * (u - v)), 2 * p * norm(v - u), 2 * p * norm(u + v)),
        (norm(a * u), abs(a) * norm(u), a * norm(u)),
        (w(n + 1), A @ w(n), w(n)),
        (p / p, 1 + 0 * a, a / a),
        (log(exp(a)), a, exp(log(a))),
        (sqrt(4 + 0 * a), 2 + 0 * a, sqrt(a**2) - a + 2),
        (Max(a, 0), relu(a), Max(a, b)),
        (abs(b + a * N / (N + 1) + a / (N + 1)), abs(a + b), abs(b + a * N / (N + 1))),
        (abs(b + (p + 1) * a / (p + 1)), abs(a + b), abs(b + (a + 1) * a / (a + 1))),
    ],
)
def test_identities_and_their_broken_twins(left, right, twin):
    assert same(left, right)
    assert not same(left, twin)


def test_substitution_captures_nothing():
    j = index("j")
    inside = substitute(total(N, lambda j: a * y(j)), {a.data: y(j)})
    assert same(inside, y(j) * total(N, lambda k: y(k)))


def test_terms_keep_the_authors_order_and_domain():
    assert source(b * 3 + a / a - 1) == "b*3 + a/a - 1"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: 0 < a <= b, "two hypotheses"),
        (lambda: max(a, b), "Max"),
        (lambda: u <= v, "norm"),
        (lambda: equal(u, A), "shapes differ"),
        (lambda: a * (1 / 3), "rounded float"),
        (lambda: total(p, lambda j: j), "not an integer"),
        (lambda: terms.make("gt", a, b, bound=(a,)), "bind 1 variables"),
        (lambda: terms.make("not", a > 0, b > 0), "2 arguments"),
        (lambda: total(N, lambda j: terms.fill(1, (j,))), "bound inside that array"),
        (lambda: x(1, 2), "takes 1"),
        (lambda: u[0], "counted from 1"),
        (lambda: dot(u, total(d, lambda k: k)), "a product cannot take"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
