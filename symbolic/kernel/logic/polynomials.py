"""Polynomials with rational coefficients, whose variables are terms ("atoms").

Only an atom that is positive by its form has a negative exponent, so x * x**-1 = 1 always holds.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly_ctx
from gmpy2 import mpq

from ..balls import rational
from ..clock import charge
from ..errors import TooLarge
from .operators import Sign
from .terms import ONE, ZERO, Term, make, number

Monomial: TypeAlias = tuple[tuple[Term, int], ...]
Coefficient: TypeAlias = Any  # an mpq, which is a Fraction at many times the speed
Polynomial: TypeAlias = Mapping[Monomial, Coefficient]

_ONE = mpq(1)
MOST_PRODUCTS = 200_000
MOST_BITS = 100_000
MOST_FACTORED_DEGREE = 40


def constant(value: int | Fraction) -> Polynomial:
    return {(): mpq(value)} if value else {}


def atom(node: Term, exponent: int = 1) -> Polynomial:
    return {((node, exponent),): _ONE}


def as_constant(p: Polynomial) -> Fraction | None:
    return None if any(p) else Fraction(*map(int, p.get((), 0).as_integer_ratio()))


def atoms(p: Polynomial) -> list[Term]:
    return sorted({node for monomial in p for node, _ in monomial}, key=lambda node: node.key)


def plus(*parts: Polynomial) -> Polynomial:
    total: dict[Monomial, Fraction] = {}
    for part in parts:
        for monomial, coefficient in part.items():
            total[monomial] = total[monomial] + coefficient if monomial in total else coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def scale(p: Polynomial, factor: int | Fraction) -> Polynomial:
    exact = mpq(factor)
    return {monomial: coefficient * exact for monomial, coefficient in p.items()} if factor else {}


def minus(p: Polynomial, q: Polynomial) -> Polynomial:
    return plus(p, scale(q, -1))


@lru_cache(maxsize=100_000)
def merge(a: Monomial, b: Monomial) -> Monomial:
    if not a or not b:
        return a or b
    exponents = dict(a)
    for node, exponent in b:
        exponents[node] = exponents.get(node, 0) + exponent
    return tuple(sorted(((n, e) for n, e in exponents.items() if e), key=lambda factor: factor[0].key))


def times(*factors: Polynomial) -> Polynomial:
    return reduce(_times, factors) if factors else constant(1)


def _times(p: Polynomial, q: Polynomial) -> Polynomial:
    if len(p) * len(q) > MOST_PRODUCTS:
        raise TooLarge("the expanded polynomial has too many terms")
    total: dict[Monomial, Fraction] = {}
    for a, x in p.items():
        charge(2 * len(q))
        for b, y in q.items():
            monomial = merge(a, b)
            total[monomial] = total[monomial] + x * y if monomial in total else x * y
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def power(p: Polynomial, exponent: int) -> Polynomial:
    """For a whole exponent that is not negative."""
    if exponent == 0:
        return constant(1)
    if (
        exponent * max((c.numerator.bit_length() + c.denominator.bit_length() for c in p.values()), default=0)
        > MOST_BITS
    ):
        raise TooLarge("the power is too large to expand")
    if len(p) <= 1:
        return {tuple((node, e * exponent) for node, e in monomial): c**exponent for monomial, c in p.items()}
    return times(*[p] * exponent)


def ordered(p: Polynomial) -> list[tuple[Monomial, Fraction]]:
    return sorted(p.items(), key=lambda item: (not item[0], [(node.key, e) for node, e in item[0]]))


@lru_cache(maxsize=200_000)
def monomial_term(monomial: Monomial, coefficient: Coefficient = _ONE) -> Term:
    factors = [node if e == 1 else make("pow", node, number(e)) for node, e in monomial]
    if coefficient != 1:
        factors.insert(0, number(coefficient))
    return make("mul", *factors) if len(factors) > 1 else factors[0] if factors else ONE


def to_term(p: Polynomial) -> Term:
    parts = [monomial_term(monomial, coefficient) for monomial, coefficient in ordered(p)]
    return make("add", *parts) if len(parts) > 1 else parts[0] if parts else ZERO


def sign(p: Polynomial, factor: int = 1) -> Sign:
    """What the form of the polynomial, times 1 or -1, shows."""
    found = Sign.NONNEGATIVE
    for monomial, coefficient in p.items():
        least = min(
            [node.sign or (Sign.ANY if e % 2 else Sign.NONNEGATIVE) for node, e in monomial], default=Sign.POSITIVE
        )
        if not least or factor * coefficient < 0:
            return Sign.ANY
        found = max(found, least)
    return found


def common_monomial(monomials: Iterable[Monomial]) -> Monomial:
    """Each atom to its lowest exponent, counting absence as 0."""
    first, *others = [*monomials] or [()]
    lowest = dict(first)
    for own in map(dict, others):
        lowest = {node: e for node in (*lowest, *own) if (e := min(lowest.get(node, 0), own.get(node, 0)))}
    return tuple(sorted(lowest.items(), key=lambda factor: factor[0].key))


def divide_monomial(p: Polynomial, divisor: Monomial) -> Polynomial:
    if not divisor:
        return p
    reciprocal = tuple((node, -exponent) for node, exponent in divisor)
    return {merge(monomial, reciprocal): coefficient for monomial, coefficient in p.items()}


def factorise(p: Polynomial) -> tuple[Fraction, Monomial, list[tuple[Polynomial, int]]]:
    """A nonzero polynomial as coefficient * monomial * factors, each factor with leading coefficient 1."""
    shared = common_monomial(p)
    rest = divide_monomial(p, shared)
    if len(rest) == 1:
        return rest[()], shared, []
    coefficient, factors = Fraction(1), []
    if 1 < max(sum(e for _, e in monomial) for monomial in rest) <= MOST_FACTORED_DEGREE and len(rest) <= 500:
        coefficient, found = _irreducible_factors(frozenset(rest.items()))
    else:
        found = [(rest, 1)]
    for factor, exponent in found:
        leading = ordered(factor)[0][1]
        coefficient *= leading**exponent
        factors.append((scale(factor, 1 / leading), exponent))
    return coefficient, shared, factors


@lru_cache(maxsize=10_000)
def _irreducible_factors(
    terms: frozenset[tuple[Monomial, Coefficient]],
) -> tuple[Fraction, list[tuple[Polynomial, int]]]:
    p = dict(terms)
    nodes = atoms(p)
    ring = fmpq_mpoly_ctx.get(("x", len(nodes)), "lex")
    encoded = {tuple(dict(m).get(node, 0) for node in nodes): rational(c) for m, c in p.items()}
    content, factors = ring.from_dict(encoded).factor()

    def decode(factor: Any) -> Polynomial:
        return {
            tuple((node, int(e)) for node, e in zip(nodes, exponents, strict=True) if e): mpq(
                int(coefficient.p), int(coefficient.q)
            )
            for exponents, coefficient in factor.to_dict().items()
        }

    return to_fraction(content), [(decode(factor), int(exponent)) for factor, exponent in factors]


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))
