"""Positive terms written as exponentials. Every fact about exp, log and powers is used through these pairs."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from flint import fmpz

from ..kernel import rules
from ..kernel.logic.facts import FACTS
from ..kernel.logic.normal import canonical
from ..kernel.logic.terms import ONE, ZERO, Term, equal, make, number, variable
from ..kernel.rules import NotShown, Proof
from ..run import remembered
from ..syntax.functions import exp, log
from ..syntax.replacement import replaced
from .algebra import factors
from .inference import Rule, by_arithmetic

a, b, x, y = (variable(name, role="rule") for name in "abxy")
Positivity = Callable[[Term], Proof | None]


class Power(NamedTuple):
    """A proof that value = exp(exponent)."""

    proof: Proof

    @property
    def value(self) -> Term:
        return self.proof.statement.args[0]

    @property
    def exponent(self) -> Term:
        return self.proof.statement.args[1].args[0]


_is_a, _is_b = equal(a, exp(x)), equal(b, exp(y))
_product = Rule(
    (a, x, b, y), (_is_a, _is_b),
    lambda *given: by_arithmetic(equal(a * b, exp(x + y)), [*given, rules.fact("exp_of_sum", x, y)]),
)  # fmt: skip
_logarithm = Rule((a, x), (_is_a,), lambda given: _take_logarithm(given))
_raised = Rule((a, x, y), (_is_a,), lambda given: _raise(given))
_renamed = Rule((a, x, b), (_is_a, equal(b, a)), lambda *given: by_arithmetic(equal(b, exp(x)), given))
_opaque = Rule((a,), (a > 0,), lambda given: by_arithmetic(equal(a, exp(log(a))), [given, rules.fact("exp_of_log", a)]))


def _take_logarithm(given: Proof) -> Proof:
    return rules.arithmetic(equal(log(a), x), [rules.rewrite(given, b, log(b))])


def _raise(given: Proof) -> Proof:
    exponents = rules.rewrite(_take_logarithm(given), b, exp(y * b))
    return by_arithmetic(equal(a**y, exp(y * x)), [given, exponents, rules.fact("power", a, y)])


def exponential(exponent: Term) -> Power:
    return Power(rules.arithmetic(equal(canonical(exp(exponent)), exp(exponent))))


def times(p: Power, q: Power) -> Power:
    if p.value is ONE or q.value is ONE:
        return q if p.value is ONE else p
    return Power(_product((p.value, p.exponent, q.value, q.exponent), p.proof, q.proof))


@remembered
def raised(p: Power, exponent: Term | int) -> Power:
    power = ZERO + exponent
    return p if power is ONE else Power(_raised((p.value, p.exponent, power), p.proof))


def product(powers: Sequence[tuple[Power, int]]) -> Power:
    return reduce(times, (raised(p, e) for p, e in powers), exponential(ZERO))


def as_logarithm(p: Power) -> Proof:
    """log(value) = exponent."""
    return _logarithm((p.value, p.exponent), p.proof)


@remembered
def opaque_number(value: Fraction) -> Power:
    return Power(_opaque((number(value),), rules.arithmetic(number(value) > 0)))


def of_number(value: Fraction) -> list[tuple[Power, int]]:
    """Over the primes, so that log 4 and 2 log 2 are one term."""
    found: list[tuple[Power, int]] = []
    for whole, sign in ((int(value.numerator), 1), (int(value.denominator), -1)):
        primes = fmpz(whole).factor() if whole.bit_length() < 80 else fmpz(whole).factor_smooth(8)
        found += [(opaque_number(Fraction(int(prime))), sign * int(e)) for prime, e in primes]
    return found


def logarithm(value: Term, positive: Positivity, known: Sequence[Proof] = ()) -> Power | None:
    """`value` as an exponential, with the logarithm spread over its factors. None unless it is shown positive."""
    coefficient, found = factors(value)
    pieces: list[tuple[Power, int]] = []
    signs = []
    for factor, e in found:
        shown = positive(factor)
        if shown is None:
            factor, coefficient = canonical(-factor), coefficient * (-1 if e % 2 else 1)
            shown = positive(factor)
        if shown is None:
            break
        signs.append(shown)
        pieces.append((_irreducible(factor, shown, positive), e))
    if len(pieces) == len(found) and coefficient > 0:
        whole = product([*of_number(coefficient), *pieces])
        try:
            equality = by_arithmetic(equal(value, whole.value), [*signs, *known], 0.03)
            return Power(_renamed((whole.value, whole.exponent, value), whole.proof, equality))
        except NotShown:
            pass
    shown = positive(value)
    return None if shown is None else Power(_opaque((value,), shown))


def _irreducible(factor: Term, shown: Proof, positive: Positivity) -> Power:
    if factor.op == "exp":
        return exponential(factor.args[0])
    if factor.op == "pow" and (base := logarithm(factor.args[0], positive)) is not None:
        return raised(base, factor.args[1])
    return Power(_opaque((factor,), shown))


@remembered
def template(name: str, arity: int) -> Term:
    """A fact of the table, with a for exp(x) and b for exp(y)."""
    return replaced(FACTS[name](*(x, y)[:arity]), {exp(x): a, exp(y): b})


@remembered
def _table_rule(name: str, arity: int) -> Rule:
    def prove(*given: Proof) -> Proof:
        proof = rules.fact(name, *(x, y)[:arity])
        hole = variable("hole", role="rule")
        for equation, exponent in zip(given, (x, y), strict=False):
            proof = rules.detach(rules.rewrite(equation, hole, replaced(proof.statement, {exp(exponent): hole})), proof)
        return proof

    return Rule((a, x, b, y)[: 2 * arity], (_is_a, _is_b)[:arity], prove)


@remembered
def instance(name: str, *powers: Power) -> Proof:
    values = [part for p in powers for part in (p.value, p.exponent)]
    return _table_rule(name, len(powers))(values, *(p.proof for p in powers))


def _ordered(op: str, towards_logs: bool) -> Rule:
    given, wanted = make(op, a, b), make(op, x, y)
    if not towards_logs:
        given, wanted = wanted, given
    return Rule(
        (a, x, b, y), (_is_a, _is_b, given),
        lambda p, q, order: by_arithmetic(wanted, [order, instance("exp_monotone", Power(p), Power(q))]),
    )  # fmt: skip


_ORDER_RULES = {(op, way): _ordered(op, way) for op in ("le", "lt", "eq") for way in (True, False)}


def transfer(op: str, p: Power, q: Power, order: Proof, *, towards_logs: bool) -> Proof:
    """Carry `p op q` from the values to the exponents, or back."""
    return _ORDER_RULES[op, towards_logs]((p.value, p.exponent, q.value, q.exponent), p.proof, q.proof, order)
