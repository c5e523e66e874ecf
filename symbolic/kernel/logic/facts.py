"""The fixed table of facts. Each holds for all real arguments, and each has a property test in ball arithmetic."""

from collections.abc import Callable, Mapping
from math import factorial
from types import MappingProxyType

from ..errors import RuleError
from .substitution import fresh_index, open_binder
from .terms import ONE, Term, add, conjunction, equal, implies, make, universal


def _exp(x: Term) -> Term:
    return make("exp", x)


def _log(x: Term) -> Term:
    return make("log", x)


def _sin(x: Term) -> Term:
    return make("sin", x)


def _cos(x: Term) -> Term:
    return make("cos", x)


def _norm(u: Term) -> Term:
    return make("norm", u)


def _ordered_alike(x: Term, y: Term, fx: Term, fy: Term) -> Term:
    return conjunction((implies(x < y, fx < fy), implies(x > y, fx > fy), implies(equal(x, y), equal(fx, fy))))


def _crosses(x: Term, at: int, below: Term, above: Term) -> Term:
    """`below <= above` to the right of a point, and the reverse to its left."""
    return implies(x >= at, below <= above) & implies(x <= at, below >= above)


def _exp_taylor(degree: int) -> Callable[[Term], Term]:
    def fact(x: Term) -> Term:
        polynomial = add(1, *(x**k / factorial(k) for k in range(1, degree + 1)))
        return polynomial <= _exp(x) if degree % 2 else _crosses(x, 0, polynomial, _exp(x))

    return fact


def _whole(n: Term) -> Term:
    if not n.integer:
        raise RuleError("the term is not an integer by its form")
    return (n <= 0) | (n >= 1)


def _maximum(whole: Term) -> Term:
    if whole.op != "maximum":
        raise RuleError("expected a maximum over a family")
    count, best, m = whole.args[0], make("argmax", *whole.args, bound=whole.bound), fresh_index(whole, name="m")
    attained = implies(count >= 1, (best <= count) & equal(whole, open_binder(whole, best)))
    return conjunction(
        (attained, implies(count <= 0, equal(whole, 0)), universal(m, open_binder(whole, m) <= whole, count))
    )


def _vector(u: Term) -> Term:
    if len(u.shape) != 1:
        raise RuleError("expected a vector")
    return u


FACTS: Mapping[str, Callable[..., Term]] = MappingProxyType({
    "exp_of_sum": lambda x, y: equal(_exp(x + y), _exp(x) * _exp(y)),
    "exp_monotone": lambda x, y: _ordered_alike(x, y, _exp(x), _exp(y)),
    "exp_tangent": lambda x, y: (_exp(x) > _exp(y) * (1 + x - y)) | (equal(x, y) & equal(_exp(x), _exp(y))),
    **{f"exp_taylor_{degree}": _exp_taylor(degree) for degree in range(2, 8)},
    "exp_pade_1": lambda x: _crosses(x, 0, (2 - x) * _exp(x), 2 + x),
    "exp_pade_2": lambda x: _crosses(x, 0, 12 + 6 * x + x**2, (12 - 6 * x + x**2) * _exp(x)),
    "log_pade_2": lambda x: (4 * _exp(x) + 2) * x <= (_exp(x) - 1) * (_exp(x) + 5),
    "log_pade_3": lambda x: _crosses(x, 0, 3 * (_exp(x) ** 2 - 1), (_exp(x) ** 2 + 4 * _exp(x) + 1) * x),
    "exp_of_log": lambda x: implies(x > 0, equal(_exp(_log(x)), x)),
    "power": lambda x, y: implies(x > 0, equal(x**y, _exp(y * _log(x)))),
    "power_of_zero": lambda x, y: (
        implies(equal(x, 0) & (y > 0), equal(x**y, 0)) & implies(equal(y, 0), equal(x**y, ONE))
    ),
    "circle": lambda x: equal(_sin(x) ** 2 + _cos(x) ** 2, 1),
    "sin_of_sum": lambda x, y: equal(_sin(x + y), _sin(x) * _cos(y) + _cos(x) * _sin(y)),
    "cos_of_sum": lambda x, y: equal(_cos(x + y), _cos(x) * _cos(y) - _sin(x) * _sin(y)),
    "sin_taylor": lambda x: _crosses(x, 0, _sin(x), x) & _crosses(x, 0, x - x**3 / 6, _sin(x)),
    "cos_taylor": lambda x: (1 - x**2 / 2 <= _cos(x)) & (_cos(x) <= 1 - x**2 / 2 + x**4 / 24),
    "whole_number": _whole,
    "maximum": _maximum,
    "norm_squared": lambda u: equal(_norm(_vector(u)) * _norm(u), u @ u),
    "operator_norm": lambda A, u: _norm(A @ _vector(u)) <= _norm(A) * _norm(u),
})  # fmt: skip
ARRAY_FACTS = frozenset({"norm_squared", "operator_norm"})
