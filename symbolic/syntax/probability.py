"""The words of probability. A random variable is a function of an outcome, and all outcomes have one law."""

from collections.abc import Callable, Sequence
from typing import Any

from ..kernel.errors import InputError
from ..kernel.logic.chance import COPY, GAUSS
from ..kernel.logic.terms import Operand, Symbol, Term, make, term, use, variable
from .language import Function, Space, as_shape, bind, declare, parameter_names, vector

Outcomes = Space()


def random_variables(names: str, shape: Operand | Sequence[Operand] = (), arguments: int = 1) -> Any:
    """Unknown functions of an outcome, or of outcomes and other values."""
    return declare(
        names, lambda name: Function(Symbol(name, shape=as_shape(shape), ranges=(None,) * arguments, role="random"))
    )


def expectation(body: Callable[..., Operand]) -> Term:
    """Over an outcome; with several, over independent ones."""
    names = parameter_names(body)
    if not names:
        raise InputError("expected a function of an outcome, such as `lambda o: x(o) ** 2`")
    outcomes, (whole,) = bind([variable(name, role="bound") for name in names], lambda *values: [body(*values)])
    for outcome in reversed(outcomes):
        whole = make("expect", whole, bound=(outcome,))
    return whole


def indicator(event: Term) -> Term:
    return make("indicator", event)


def probability(event: Callable[..., Term]) -> Term:
    def counted(*outcomes: Term) -> Term:
        return indicator(event(*outcomes))

    counted.__wrapped__ = event  # type: ignore[attr-defined]
    return expectation(counted)


def independent(outcome: Term, index: Operand) -> Term:
    """The outcomes at the indices 1, 2, ... are independent, and each has the law of `outcome`."""
    return use(COPY, outcome, _index(index))


def gaussian(outcome: Term, length: Operand | None = None) -> Term:
    """A standard normal number, or vector. For independent ones, use independent outcomes."""
    if length is None:
        return use(GAUSS, outcome, term(1))
    return vector(length, lambda k: use(GAUSS, outcome, k))


def _index(index: Operand) -> Term:
    if not term(index).integer:
        raise InputError(f"outcomes are numbered by integers, and {index!r} is not one")
    return term(index)
