"""The conditions of a term hold exactly where none of its parts leans on 1/0 being 0, or on the like."""

from fractions import Fraction

import pytest
from support.oracle import is_defined, is_true
from support.strategies import A, N, a, b, d, for_seeds, j, k, m, n, r, u, v, x, y, z

from attnproof.symbolic.kernel.logic.definedness import conditions
from attnproof.symbolic.kernel.logic.terms import ONE, ZERO, implies, make, universal
from attnproof.symbolic.syntax.functions import log, sqrt
from attnproof.symbolic.syntax.language import define, vectors


def compare(term, point):
    needs = conditions(term)
    shown = all(is_true(need.formula, point) for need in needs)
    denied = not all(is_true(need.formula | need.weakest, point) for need in needs)
    # Between the two lies only a power of a negative number whose exponent is whole, though not by its form.
    assert not (denied if is_defined(term, point) else shown), (term, point)
    return "defined" if shown else "undefined" if denied else "open"


@for_seeds(600, defined=600, undefined=400)
def test_conditions_match_the_oracle(cases):
    term = cases.anything()
    yield from (compare(term, cases.point()) for _ in range(3))


def sequence(count, start, step):
    return make("iterate", count, start, step, data=0, bound=(m, b))


POINT = {k.data: 1, d.data: 2, N.data: 2, u.data: (1, 0), v.data: (1, 2), A.data: ((1, 1), (0, 1)), y.symbol: (1, 0)}
HALF = Fraction(1, 2)
# A term, one of its variables, a value at which the term is defined, and the nearest at which it is not.
EDGES = {
    "quotient": (1 / r, r, 1, 0),
    "logarithm": (log(r), r, HALF, 0),
    "root": (sqrt(a), a, 0, -HALF),
    "negative power": (r**-1, r, 1, 0),
    "integer power": (ZERO**z, z, 0, -1),
    "fractional power": (a**HALF, a, 0, -1),
    "real power of 0": (ZERO**a, a, 0, -HALF),
    "real power": (a ** (HALF - ONE), a, 1, -1),
    "last coordinate": (u[n], n, 2, 3),
    "last column": (A[1, n], n, 2, 3),
    "last member": (x(n), n, 2, 3),
    "first member": (y(m), m, 1, 0),
    "member at a real": (y(a), a, 2, 3),
    "member at a fraction": (y(a), a, 2, 1 + HALF),
    "place of a member": (make("member", u, a, N), a, 2, 3),
    "length": (make("fill", ONE, shape=(make("ceil", abs(1 / a)),)), a, 1, 0),
    "length of a bound vector": (universal(vectors("w", make("ceil", abs(1 / a))), a > 0), a, 1, 0),
    "maximum": (make("maximum", m, j, bound=(j,)), m, 1, 0),
    "maximiser": (make("argmax", m, j, bound=(j,)), m, 1, 0),
    "sequence": (sequence(z, ONE, b), z, 0, -1),
    "start": (sequence(ZERO, 1 / a, b), a, 1, 0),
    "last step": (sequence(n, ONE, 1 / (m - 2)), n, 2, 3),
    "state": (sequence(n, ONE, 1 / b - 1), n, 1, 2),
    "constant step": (sequence(z, ONE, 1 / ZERO), z, 0, 1),
    "count": (make("sum", make("floor", 1 / a), j, bound=(j,)), a, 1, 0),
    "last term": (make("sum", n, 1 / y(j), bound=(j,)), n, 1, 2),
    "constant term": (make("sum", m, 1 / ZERO, bound=(j,)), m, 0, 1),
    "each coordinate": (1 / (u + r * v), r, 1, 0),
    "each entry": (make("array", 1 / (k - 2), shape=(n,), bound=(k,)), n, 1, 2),
    "each value": (universal(b, 1 / (b**2 + r) > 0), r, 1, 0),
    "abbreviation": (define("F", lambda w: 1 / w)(a), a, 1, 0),
    "condition": (implies(1 / a > 0, a > 0), a, 1, 0),
    "consequence": (implies(a >= 0, log(a) > 0), a, -1, 0),
    "first conjunct": ((log(a) > 0) & (a > 0), a, 1, 0),
    "later conjunct": ((a >= 0) & (log(a) > 0), a, -1, 0),
    "disjunct after a true one": ((a <= 0) | (log(a) > 0), a, 1, 0),
    "disjunct": ((a > 0) | (log(a) > 0), a, 1, 0),
}


@pytest.mark.parametrize("name", EDGES)
def test_each_condition_is_sharp(name):
    term, variable, *values = EDGES[name]
    assert [compare(term, {**POINT, variable.data: value}) for value in values] == ["defined", "undefined"]


def test_a_whole_exponent_that_is_not_so_by_its_form_is_left_open():
    assert compare(a**b, {a.data: -1, b.data: 2}) == "open"
