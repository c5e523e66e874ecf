"""Polynomials with rational coefficients, whose variables are terms ("atoms").

Only an atom that is positive by its form has a negative exponent, so x * x**-1 = 1 always holds.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly_ctx

from ..clock import charge
from ..errors import TooLarge
from .terms import ONE, ZERO, Term, make, number

Monomial: TypeAlias = tuple[tuple[Term, int], ...]
Polynomial: TypeAlias = Mapping[Monomial, Fraction]

MOST_PRODUCTS = 200_000
MOST_BITS = 100_000
MOST_FACTORED_DEGREE = 40


def constant(value: int | Fraction) -> Polynomial:
    return {(): Fraction(value)} if value else {}


def atom(node: Term, exponent: int = 1) -> Polynomial:
    return {((node, exponent),): Fraction(1)}


def as_constant(p: Polynomial) -> Fraction | None:
    return p.get((), Fraction(0)) if all(not monomial for monomial in p) else None


def atoms(p: Polynomial) -> list[Term]:
    return sorted({node for monomial in p for node, _ in monomial}, key=lambda node: node.key)


def plus(*parts: Polynomial) -> Polynomial:
    total: dict[Monomial, Fraction] = {}
    for part in parts:
        for monomial, coefficient in part.items():
            total[monomial] = total[monomial] + coefficient if monomial in total else coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def scale(p: Polynomial, factor: int | Fraction) -> Polynomial:
    return {monomial: coefficient * factor for monomial, coefficient in p.items()} if factor else {}


def minus(p: Polynomial, q: Polynomial) -> Polynomial:
    return plus(p, scale(q, -1))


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


def monomial_term(monomial: Monomial, coefficient: Fraction = Fraction(1)) -> Term:
    factors = [node if e == 1 else make("pow", node, number(e)) for node, e in monomial]
    if coefficient != 1:
        factors.insert(0, number(coefficient))
    return make("mul", *factors) if len(factors) > 1 else factors[0] if factors else ONE


def to_term(p: Polynomial) -> Term:
    parts = [monomial_term(monomial, coefficient) for monomial, coefficient in ordered(p)]
    return make("add", *parts) if len(parts) > 1 else parts[0] if parts else ZERO


def common_monomial(monomials: Iterable[Monomial]) -> Monomial:
    """Each atom to its lowest exponent, counting absence as 0."""
    tables = [dict(monomial) for monomial in monomials]
    nodes = sorted({node for table in tables for node in table}, key=lambda node: node.key)
    lowest = ((node, min(table.get(node, 0) for table in tables)) for node in nodes)
    return tuple((node, exponent) for node, exponent in lowest if exponent)


def divide_monomial(p: Polynomial, divisor: Monomial) -> Polynomial:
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
        coefficient, found = _irreducible_factors(rest)
    else:
        found = [(rest, 1)]
    for factor, exponent in found:
        leading = ordered(factor)[0][1]
        coefficient *= leading**exponent
        factors.append((scale(factor, 1 / leading), exponent))
    return coefficient, shared, factors


def _irreducible_factors(p: Polynomial) -> tuple[Fraction, list[tuple[Polynomial, int]]]:
    nodes = atoms(p)
    ring = fmpq_mpoly_ctx.get(("x", len(nodes)), "lex")
    encoded = {tuple(dict(m).get(node, 0) for node in nodes): fmpq(c.numerator, c.denominator) for m, c in p.items()}
    content, factors = ring.from_dict(encoded).factor()

    def decode(factor: Any) -> Polynomial:
        return {
            tuple((node, int(e)) for node, e in zip(nodes, exponents, strict=True) if e): to_fraction(coefficient)
            for exponents, coefficient in factor.to_dict().items()
        }

    return to_fraction(content), [(decode(factor), int(exponent)) for factor, exponent in factors]


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))
