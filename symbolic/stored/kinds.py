"""How each kind of value is taken apart, and put together again. Only the kinds that are listed can be read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

from flint import arb, fmpq, fmpz

from ..kernel.logic.definedness import Condition
from ..kernel.logic.polynomials import to_fraction
from ..kernel.logic.terms import Domain, Lambda, Mark, Symbol, Term, make, new_mark
from ..kernel.networks.activations import ACTIVATIONS, Activation
from ..kernel.networks.blocks import Block, Family, Matrix, Strand
from ..kernel.networks.layout import Layout, Slot, TokenClass
from ..kernel.networks.network import LayerWeights, Loop, Network
from ..kernel.networks.outline import Stage
from ..kernel.networks.sublayers import Architecture, AttentionWeights, HeadWeights, PerceptronWeights
from ..kernel.rules import Premise
from ..kernel.verdicts import Problem, Verdict
from ..networks.tokens import Datum


class NotData(Exception):
    """A value of no listed kind, or data that is not as it was written."""


class Kind(NamedTuple):
    name: str
    type: type
    parts: Callable[[Any], Sequence[Any]]
    built: Callable[..., Any]


class Kinds:
    def __init__(self, *kinds: Kind) -> None:
        self._listed, self.by_name = kinds, {kind.name: kind for kind in kinds}
        self._by_type = {kind.type: kind for kind in kinds}

    def plus(self, *more: Kind) -> "Kinds":
        return Kinds(*self._listed, *more)

    def of(self, value: object) -> Kind:
        if (kind := self._by_type.get(type(value))) is None:
            kind = next((self._by_type[base] for base in type(value).__mro__ if base in self._by_type), None)
        if kind is None and isinstance(value, Integral):  # as NumPy's are
            return self._by_type[int]
        if kind is None:
            raise NotData(f"a {type(value).__name__} cannot be stored")
        return kind


def flattened(parts: Iterable[Any], refer: Callable[[Any], Any]) -> tuple[Any, ...]:
    """Text, truth values, None and plain tuples stand as they are. `refer` gives what stands for the rest."""
    return tuple(
        [
            part if (kind := type(part)) in _PLAIN else flattened(part, refer) if kind is tuple else refer(part)
            for part in parts
        ]
    )


_PLAIN = frozenset({str, bool, type(None)})


def record(cls: Any, built: Callable[..., Any] | None = None) -> Kind:
    """A named tuple, a dataclass or an enumeration, with its fields in order."""
    if is_dataclass(cls):
        names = [field.name for field in fields(cls) if field.init]
        return Kind(cls.__name__, cls, lambda value: [getattr(value, name) for name in names], built or cls)  # type: ignore[union-attr, arg-type]
    return Kind(cls.__name__, cls, (lambda value: (value.value,)) if issubclass(cls, Enum) else tuple, built or cls)


def require(condition: object, what: str) -> None:
    if not condition:
        raise NotData(what)


def _are_terms(values: Any) -> bool:
    return type(values) is tuple and all(type(value) is Term for value in values)


def _term_parts(node: Term) -> Sequence[Any]:
    shape = node.shape if node.op in ("var", "fill", "array") else ()  # that of the others follows
    if shape or node.bound:
        return node.op, node.args, node.data, shape, node.bound
    return (node.op, node.args) if node.data is None else (node.op, node.args, node.data)


_DATA = {"num": Fraction, "var": Symbol, "named": Lambda, "iterate": int}


def _term(op: str, args: Any, data: Any = None, shape: Any = (), bound: Any = ()) -> Term:
    require(type(data) is _DATA.get(op, type(None)) and type(args) is tuple, "a term with the wrong parts")
    require(not (shape or bound) or (_are_terms(shape) and _are_terms(bound)), "a shape or binder that is no term")
    require(op != "iterate" or 0 <= data < len(bound) - 1, "a sequence that its recurrence lacks")
    return make(op, *args, data=data, shape=tuple(shape), bound=tuple(bound))


def _symbol(name: Any, domain: Any, shape: Any, ranges: Any, role: Any, origin: Any) -> Symbol:
    counts = tuple(count for count in ranges if count is not None)
    is_whole = name and type(name) is type(role) is str and type(domain) is Domain and _are_terms(shape + counts)
    require(is_whole and type(ranges) is tuple, "a symbol with the wrong parts")
    return Symbol(name, domain, shape, ranges, role, origin)


def _lambda(parameters: Any, body: Any, name: Any) -> Lambda:
    require(_are_terms((*parameters, body)) and type(name) is str, "a function with the wrong parts")
    require(len({p.data for p in parameters if p.is_variable}) == len(parameters), "parameters that are no variables")
    return Lambda(tuple(parameters), body, name)


def _activation(*fields: Any) -> Activation:
    """The forward passes know the toolkit's own by identity."""
    return next((known for known in ACTIVATIONS.values() if known == Activation(*fields)), Activation(*fields))


def _ball_parts(value: arb) -> Sequence[str]:
    return [str(n) for part in (value.mid(), value.rad()) for n in part.man_exp()] if value.is_finite() else ()


def _ball(*parts: str) -> arb:
    if not parts:
        return arb("nan")
    centre, centre_exponent, radius, radius_exponent = map(fmpz, parts)
    return arb((centre, centre_exponent), (radius, radius_exponent))


def _pairs(table: Mapping[Any, Any]) -> Sequence[Any]:
    return tuple(table.items())


# FLINT writes the numbers, since Python refuses one of over 4,300 digits.
KERNEL = Kinds(
    Kind("term", Term, _term_parts, _term),
    Kind("mark", Mark, lambda _: (), new_mark),
    Kind("text", str, lambda value: (str.__str__(value),), str),
    Kind("integer", int, lambda value: (str(fmpz(int(value))),), lambda text: int(fmpz(text))),
    Kind("fraction", Fraction, lambda x: (str(fmpq(x.numerator, x.denominator)),), lambda s: to_fraction(fmpq(s))),
    Kind("value", fmpq, lambda value: (str(value),), fmpq),
    Kind("float", float, lambda value: (repr(float(value)),), float),
    Kind("ball", arb, _ball_parts, _ball),
    Kind("list", list, tuple, lambda *items: list(items)),
    Kind("set", frozenset, tuple, lambda *items: frozenset(items)),
    Kind("table", dict, _pairs, lambda *pairs: dict(pairs)),
    record(Symbol, _symbol),
    record(Lambda, _lambda),
    record(Activation, _activation),
    *map(record, (Domain, Datum, Condition, Premise, Problem, Verdict)),
    *map(record, (Slot, TokenClass, Layout, Family, Strand, Block, Matrix, Architecture, HeadWeights)),
    *map(record, (AttentionWeights, PerceptronWeights, LayerWeights, Loop, Network, Stage)),
)
