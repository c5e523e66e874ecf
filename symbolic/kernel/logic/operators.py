"""The table of operators: for each, its arguments, shape, sign, domain, derivative and certified value.

An entry that builds a term is handed `make`, from `terms.py`. `syntax/functions.py` has what is not trusted.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial, reduce
from types import MappingProxyType
from typing import Any, TypeAlias

from flint import fmpq

from .. import balls
from ..balls import Number

Node: TypeAlias = Any  # a term
Make: TypeAlias = Callable[..., Node]
Lengths: TypeAlias = tuple[Node, ...]


class Sign(IntEnum):
    """What a term's form alone shows."""

    ANY = 0
    NONNEGATIVE = 1
    POSITIVE = 2


ANY, NONNEGATIVE, POSITIVE = Sign
_sign, _is_integer = operator.attrgetter("sign"), operator.attrgetter("integer")


def _alike(shapes: Sequence[Lengths], *_: Any) -> Lengths | None:
    return shapes[0] if len(set(shapes)) == 1 else None


def _coordinatewise(shapes: Sequence[Lengths], *_: Any) -> Lengths | None:
    """A scalar goes with every coordinate."""
    return _alike([shape for shape in shapes if shape] or [()])


def _scalars(shapes: Sequence[Lengths], *_: Any) -> Lengths | None:
    return None if any(shapes) else ()


@dataclass(frozen=True)
class Operator:
    """`sign`, `integer` and `shape` get the arguments or their shapes, and the term's data; the others get the term."""

    arity: int | None  # None for any number
    shape: Callable[[Sequence[Lengths], Any, Lengths], Lengths | None] = _coordinatewise  # None where they do not fit
    sign: Callable[[Sequence[Node], Any], Sign] = lambda args, data: ANY
    integer: Callable[[Sequence[Node], Any], bool] = lambda args, data: False
    binds: Callable[[Sequence[Node], Lengths], int] = lambda args, shape: 0
    needs: Callable[[Node, Make], Sequence[Node]] = lambda node, make: ()  # for it to have a value
    slope: Callable[[Node, Make, int], Node] | None = None  # its derivative in the argument at this place
    ball: Callable[..., Number] | None = None  # for one coordinate; the evaluator handles those that have none
    means: Callable[[Node, Make], Node] | None = None  # the same term in other operators, which normal forms take


def _whole(args: Sequence[Node], _: Any) -> bool:
    return all(map(_is_integer, args))


def _always(value: Any) -> Callable[..., Any]:
    return lambda *_: value


def _least(args: Sequence[Node], _: Any) -> Sign:
    least: Sign = min(map(_sign, args))
    return least


def _of_sum(args: Sequence[Node], _: Any) -> Sign:
    signs = list(map(_sign, args))
    return max(signs) if all(signs) else ANY


def _of_size(args: Sequence[Node], _: Any) -> Sign:
    return args[0].sign or NONNEGATIVE


def _of_power(args: Sequence[Node], _: Any) -> Sign:
    exponent = args[1].data if args[1].op == "num" else 1
    return _of_size(args, None) if exponent.numerator % 2 == 0 or exponent.denominator > 1 else args[0].sign


def _of_fold(args: Sequence[Node], _: Any) -> Sign:
    """An empty sum or maximum is 0."""
    return Sign(args[1].sign if args[0].integer and args[0].sign == POSITIVE else min(args[1].sign, NONNEGATIVE))


def _in_domains(args: Sequence[Node], function: Any) -> bool:
    pairs = zip(args, function.parameters, strict=True)
    return all(arg.sign >= own.sign and arg.integer >= own.integer for arg, own in pairs)


def _power_needs(node: Node, make: Make) -> Sequence[Node]:
    """The kernel knows a power of a negative number only where the exponent is an integer by its form."""
    base, exponent = node.args
    if base.sign == POSITIVE:
        return ()
    if exponent.integer:
        return [make("ne", base, 0) | (exponent >= 0)] * (not exponent.sign)
    if exponent.sign == POSITIVE:
        return [base >= 0] * (not base.sign)
    return [(base > 0) | (make("eq", base, 0) & (exponent >= 0))]


def _power_slope(node: Node, make: Make, place: int) -> Node:
    base, exponent = node.args
    if place:
        return node * make("log", base)
    return exponent * base ** (exponent - 1) if exponent.op == "num" else node * exponent / base


def _in_range(make: Make, index: Node, limit: Node) -> Node:
    if index.integer and index.sign == POSITIVE:
        return index <= limit
    return (index >= 1) & (index <= limit) & make("eq", make("floor", index), index)


def _in_ranges(make: Make, indices: Sequence[Node], limits: Sequence[Node]) -> Sequence[Node]:
    return [_in_range(make, index, limit) for index, limit in zip(indices, limits, strict=True) if limit is not None]


def _has_members(node: Node, _: Make) -> Sequence[Node]:
    return [node.args[0] >= 1] if node.args[0].sign != POSITIVE else ()


def _product_shape(shapes: Sequence[Lengths], *_: Any) -> Lengths | None:
    left, right = shapes
    return (*left[:-1], *right[1:]) if left and right and left[-1] is right[0] else None


def _entry_shape(shapes: Sequence[Lengths], *_: Any) -> Lengths | None:
    return () if len(shapes) > 1 and len(shapes[0]) == len(shapes) - 1 else None


def _folded(step: Callable[[Number, Number], Number]) -> Callable[..., Number]:
    return lambda *values: balls.bounded(reduce(step, values))


_ONE = _always(1)
_ELEMENTWISE = {
    "add": Operator(None, _alike, _of_sum, _whole, slope=_ONE, ball=_folded(operator.add)),
    "neg": Operator(1, integer=_whole, slope=_always(-1), ball=operator.neg),
    "mul": Operator(
        None, sign=_least, integer=_whole, ball=_folded(operator.mul),
        slope=lambda f, make, place: reduce(operator.mul, (*f.args[:place], *f.args[place + 1 :]), 1),
    ),
    "div": Operator(
        2, sign=_least, ball=_folded(balls.divide),
        needs=lambda f, make: [make("ne", f.args[1], 0)] if f.args[1].sign != POSITIVE else (),
        slope=lambda f, make, place: -f.args[0] / f.args[1] ** 2 if place else 1 / f.args[1],
    ),
    "pow": Operator(
        2, sign=_of_power, needs=_power_needs, slope=_power_slope, ball=balls.power,
        integer=lambda args, _: args[0].integer and args[1].integer and bool(args[1].sign),
    ),
    "sqrt": Operator(
        1, sign=_of_size, ball=lambda x: balls.power(x, fmpq(1, 2)), slope=lambda f, *_: 1 / (2 * f),
        needs=lambda f, _: [f.args[0] >= 0] if not f.args[0].sign else (),
    ),
    "exp": Operator(1, sign=_always(POSITIVE), slope=lambda f, *_: f, ball=balls.smooth("exp", at_zero=1)),
    "log": Operator(
        1, slope=lambda f, *_: 1 / f.args[0], ball=balls.log,
        needs=lambda f, _: [f.args[0] > 0] if f.args[0].sign != POSITIVE else (),
    ),
    "sin": Operator(1, slope=lambda f, make, _: make("cos", *f.args), ball=balls.smooth("sin", at_zero=0)),
    "cos": Operator(1, slope=lambda f, make, _: -make("sin", *f.args), ball=balls.smooth("cos", at_zero=1)),
    "tanh": Operator(
        1, sign=_least, slope=lambda f, *_: 1 - f**2, ball=balls.smooth("tanh", at_zero=0),
        means=lambda f, make: ((up := make("exp", *f.args)) - (down := make("exp", -f.args[0]))) / (up + down),
    ),
    "abs": Operator(1, sign=_of_size, integer=_whole, ball=abs),
    "relu": Operator(1, sign=_of_size, integer=_whole, ball=lambda x: balls.extreme("max", x, fmpq(0))),
    "max": Operator(
        None, sign=lambda args, _: max(arg.sign for arg in args), integer=_whole,
        ball=lambda *values: reduce(partial(balls.extreme, "max"), values),
    ),
    "min": Operator(None, sign=_least, integer=_whole, ball=lambda *v: reduce(partial(balls.extreme, "min"), v)),
    "floor": Operator(
        1, sign=lambda args, _: min(args[0].sign, NONNEGATIVE), integer=_always(True),
        ball=partial(balls.rounded, "floor"),
    ),
    "ceil": Operator(1, sign=_least, integer=_always(True), ball=partial(balls.rounded, "ceil")),
}  # fmt: skip
_STRUCTURAL = {
    "num": Operator(
        0, sign=lambda _, value: POSITIVE if value.numerator > 0 else ANY if value.numerator else NONNEGATIVE,
        integer=lambda _, value: value.denominator == 1,
    ),
    "pi": Operator(0, sign=_always(POSITIVE)),
    "var": Operator(
        None, lambda shapes, symbol, declared: declared, lambda _, symbol: symbol.domain.sign,
        lambda _, symbol: symbol.domain.integer, needs=lambda f, make: _in_ranges(make, f.args, f.data.ranges),
    ),
    "named": Operator(
        None, lambda shapes, function, _: function.body.shape,
        lambda args, function: function.body.sign if _in_domains(args, function) else ANY,
        lambda args, function: function.body.integer and _in_domains(args, function),
    ),
    "member": Operator(
        3, lambda shapes, *_: None if any(shapes[1:]) else shapes[0], lambda args, _: args[0].sign,
        lambda args, _: args[0].integer, needs=lambda f, make: [_in_range(make, *f.args[1:])],
    ),
    "indicator": Operator(1, sign=_always(NONNEGATIVE), integer=_always(True)),
    "fill": Operator(1, lambda shapes, _, declared: None if shapes[0] else declared),
    "array": Operator(
        1, lambda shapes, _, declared: None if shapes[0] else declared, binds=lambda _, declared: len(declared)
    ),
    "at": Operator(None, _entry_shape, needs=lambda f, make: _in_ranges(make, f.args[1:], f.args[0].shape)),
    "matmul": Operator(2, _product_shape),
    "transpose": Operator(1, lambda shapes, *_: shapes[0][::-1] if len(shapes[0]) == 2 else None),
    "outer": Operator(2, lambda shapes, *_: (*shapes[0], *shapes[1]) if {*map(len, shapes)} == {1} else None),
    "norm": Operator(1, lambda shapes, *_: () if shapes[0] else None, _always(NONNEGATIVE)),
    "sum": Operator(2, lambda shapes, *_: None if shapes[0] else shapes[1], _of_fold, _whole, _ONE),
    "maximum": Operator(2, _scalars, _of_fold, _whole, _ONE, _has_members),
    "argmax": Operator(2, _scalars, _always(POSITIVE), _always(True), _ONE, _has_members),
    "expect": Operator(1, binds=_ONE),
    "iterate": Operator(
        None, lambda shapes, place, _: shapes[1 + place], binds=lambda args, _: (len(args) + 1) // 2,
        needs=lambda f, _: [f.args[0] >= 0] * (not f.args[0].sign),
    ),
}  # fmt: skip
_RELATIONS = {
    **dict.fromkeys(("le", "lt", "ge", "gt", "ne"), Operator(2, _scalars)),
    "eq": Operator(2, lambda shapes, *_: None if _alike(shapes) is None else ()),
}
_CONNECTIVES = {
    **dict.fromkeys(("and", "or"), Operator(None)),
    "not": Operator(1),
    "implies": Operator(2),
    "forall": Operator(1, binds=_ONE),
}
OPERATORS: Mapping[str, Operator] = MappingProxyType(_ELEMENTWISE | _STRUCTURAL | _RELATIONS | _CONNECTIVES)
COORDINATEWISE, RELATIONS, CONNECTIVES = frozenset(_ELEMENTWISE), frozenset(_RELATIONS), frozenset(_CONNECTIVES)
FOLDS = frozenset({"sum", "maximum", "argmax"})
