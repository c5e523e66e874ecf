"""Terms and formulas in floating point, at many points at once.

A value's axes are: one for each enclosing binder (innermost first), the batch, then its own shape.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..kernel.clock import charge
from ..kernel.errors import InternalError, RuleError
from ..kernel.evaluate import index_limit
from ..kernel.logic.chance import COPY
from ..kernel.logic.operators import FOLDS, OPERATORS, RELATIONS, Sign
from ..kernel.logic.substitution import expand, unfold
from ..kernel.logic.terms import Lambda, Symbol, Term, subterms, use
from ..run import remembered
from ..syntax.functions import FORMS
from . import outcomes
from .gradient import gradient

Array: TypeAlias = NDArray[Any]
Cloud: TypeAlias = dict[Symbol, Array]  # the batch first, then a family's indices, then coordinates

TINY = 1e-300
MOST_STEPS, MOST_TERMS = 2_000, 100_000  # beyond these, a sequence or a sum has no value


def to_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return np.inf if value > 0 else -np.inf


@remembered
def _is_rounded(count: Term) -> bool:
    return any(part.op in ("ceil", "floor") for part in subterms(expand(count)))


def _spread(value: Array, axes: int) -> Array:
    return value.reshape(value.shape + (1,) * axes)


def by_rows(values: Array) -> Array:
    """One line of numbers for each point, also where there are none."""
    return values.reshape(len(values), math.prod(values.shape[1:]))


def under_real_quantifiers(formula: Term) -> tuple[list[Term], Term]:
    bound = []
    while formula.op == "forall" and not formula.bound[0].integer:
        bound.append(formula.bound[0])
        formula = formula.args[0]
    return bound, formula


class Floats:
    def __init__(self, cloud: Mapping[Symbol, Array], parent: Floats | None = None, *, tables: bool = True) -> None:
        """With `tables`, the values are a cloud's; otherwise they are bound variables, on one more axis."""
        self._cloud, self._parent = cloud, parent
        self._depth: int = 1 if parent is None else parent._depth + (not tables)
        self._values: dict[Term, Array] = {}
        self._symbols = frozenset(cloud if parent is not None else ())

    def value(self, node: Term) -> Array:
        with np.errstate(all="ignore"):
            return self._value(node)

    def margin(self, formula: Term) -> Array:
        """Relative slack in [-1, 1]: negative where the formula fails, and NaN where it has no value."""
        with np.errstate(all="ignore"):
            return self._margin(formula)

    def table(self, function: Lambda, count: Term) -> Array:
        """The values at 1..count, on the axis after the batch."""
        size, rank = self._size(count), len(function.body.shape)
        inner = self._enter(function.parameters, [self._along(np.arange(1.0, size + 1))]).value(function.body)
        return np.moveaxis(self._full(inner, size, rank), 0, 1)

    def member_margins(self, formula: Term, count: Term) -> Array:
        """The margins of a "for all" at 1..count, on the axis after the batch."""
        size = self._size(count)
        inner = self._enter(formula.bound, [self._along(np.arange(1.0, size + 1))]).margin(formula.args[0])
        return np.moveaxis(self._full(inner, size, 0), 0, 1)

    def _value(self, node: Term) -> Array:
        if (known := self._values.get(node)) is not None:
            return known
        if self._parent is not None and self._symbols.isdisjoint(node.free):
            return self._parent._value(node)
        value = self._values[node] = np.asarray(self._compute(unfold(node)))
        charge(10 + value.size // 150)
        return value

    def _size(self, node: Term) -> int:
        """A count that is rounded from real parameters may be huge at some points, which then have no value."""
        most = MOST_STEPS if _is_rounded(node) else MOST_TERMS
        return int(min(np.fmax.reduce(self._value(node), None, initial=0), most))

    def _along(self, values: Array, rank: int = 0) -> Array:
        """`values` laid along the axis of a new binder."""
        return values.reshape(values.shape[:1] + (1,) * self._depth + values.shape[values.ndim - rank :][:rank])

    def _enter(self, bound: Sequence[Term], values: Sequence[Array]) -> Floats:
        return type(self)({v.data: value for v, value in zip(bound, values, strict=True)}, self, tables=False)

    def _full(self, value: Array, length: int, rank: int) -> Array:
        """A value from inside a binder, with that binder's axis written out."""
        value = value.reshape((1,) * (self._depth + 1 + rank - value.ndim) + value.shape)
        return value if len(value) == length else np.broadcast_to(value, (length, *value.shape[1:]))

    def _compute(self, node: Term) -> Any:
        args, rank = node.args, len(node.shape)
        match node.op:
            case "num":
                return to_float(node.data)
            case "pi":
                return np.pi
            case "var" if node.data.role == "chance" and args:
                return (outcomes.hashed if node.data == COPY else outcomes.normal)(*map(self._value, args))
            case "indicator":
                return np.where(np.isnan(margin := self._margin(args[0])), np.nan, margin >= 0)
            case "expect":
                return self._average(node)
            case "var":
                return self._lookup(node)
            case op if op in FORMS:
                values = [
                    self._value(arg) if arg.shape or not rank else _spread(self._value(arg), rank) for arg in args
                ]
                return reduce(FORMS[op].floats, values) if OPERATORS[op].arity != 1 else FORMS[op].floats(values[0])
            case "fill":
                return _spread(self._value(args[0]), rank) * np.ones([self._size(size) for size in node.shape])
            case "matmul":
                left, right = ("i" if len(args[0].shape) == 2 else ""), ("j" if len(args[1].shape) == 2 else "")
                return np.einsum(f"...{left}k,...k{right}->...{left}{right}", *map(self._value, args))
            case "transpose":
                return self._value(args[0]).swapaxes(-1, -2)
            case "outer":
                return self._value(args[0])[..., :, None] * self._value(args[1])[..., None, :]
            case "norm":
                whole = self._value(args[0])
                if len(args[0].shape) == 1:
                    return np.sqrt(np.einsum("...k,...k->...", whole, whole))
                if not whole.size:
                    return whole.sum((-2, -1))
                return np.linalg.norm(np.nan_to_num(whole), 2, axis=(-2, -1)) + 0 * whole.sum((-2, -1))
            case "at":
                return self._pick(self._value(args[0]), args[1:], 0)
            case "array":
                return self._array(node.bound, node.shape, args[0])
            case "iterate":
                return self._iterate(node)
            case op if op in FOLDS:
                return self._fold(node)
        raise InternalError(f"{node.op} has no value in floats")

    def _lookup(self, node: Term) -> Array:
        scope = self
        while node.data not in scope._cloud:
            if scope._parent is None:
                raise KeyError(node.data.name)
            scope = scope._parent
        return self._pick(scope._cloud[node.data], node.args, len(node.shape))

    def _pick(self, table: Array, indices: Sequence[Term], rank: int) -> Array:
        lead = table.ndim - rank - len(indices)
        if 0 in table.shape[lead : lead + len(indices)]:  # an empty family is read only where a mask hides it
            table = np.zeros((*table.shape[:lead], *[1] * len(indices), *table.shape[lead + len(indices) :]))
        places = [
            np.fmin(np.fmax(self._value(index), 1), table.shape[lead + n]).astype(int) - 1
            for n, index in enumerate(indices)
        ]
        return table[(*np.indices(table.shape[:lead], sparse=True), *places)] if places else table

    def _array(self, bound: Sequence[Term], shape: Sequence[Term], body: Term) -> Array:
        if not bound:
            return self._value(body)
        size = self._size(shape[0])
        inner = self._enter(bound[:1], [self._along(np.arange(1.0, size + 1))])._array(bound[1:], shape[1:], body)
        return np.moveaxis(self._full(inner, size, len(bound) - 1), 0, -len(bound))

    def _fold(self, node: Term) -> Array:
        size, rank, body = max(self._size(node.args[0]), 1), len(node.shape), unfold(node.args[1])
        if _is_rounded(node.args[0]):  # every point pays for the longest fold, at every node of the body
            size = min(size, max(MOST_TERMS // self._value(node.args[0]).size, 16))
        index = self._along(np.arange(1.0, size + 1))
        inner, inside = self._enter(node.bound, [index]), index <= self._value(node.args[0])
        if body.op == "outer":  # never hold every token's matrix at once
            left, right = (self._full(inner._value(arg), size, 1) for arg in body.args)
            return np.moveaxis(left * inside[..., None], 0, -1) @ np.moveaxis(right, 0, -2)  # type: ignore[no-any-return]
        parts = self._full(inner._value(body), size, rank)
        if not inside.all():
            parts = np.where(_spread(inside, rank), parts, 0 if node.op == "sum" else -np.inf)
        found: Array = (
            parts.sum(0) if node.op == "sum" else parts.max(0) if node.op == "maximum" else parts.argmax(0) + 1
        )
        found = np.where(self._value(node.args[0]) < 1, 0, found) if node.op == "maximum" else found
        beyond = self._value(node.args[0]) > size
        return np.where(_spread(beyond, rank), np.nan, found) if beyond.any() else found

    def _average(self, node: Term) -> Array:
        """A nested expectation has more depth, and so outcomes of its own."""
        seed, draws = self._value(use(outcomes.SEED)), self._size(use(outcomes.DRAWS))
        drawn = outcomes.hashed(outcomes.hashed(seed, self._depth + node.height / 64), np.arange(draws))
        parts = self._enter(node.bound, [self._along(drawn)])._value(node.args[0])
        average: Array = self._full(parts, draws, len(node.shape)).mean(0)
        return average

    def _iterate(self, node: Term) -> Array:
        counter, *states = node.bound
        count = self._value(node.args[0])
        values = list(map(self._value, node.args[1 : 1 + len(states)]))
        steps = self._size(node.args[0])
        for step in range(steps):
            charge(10)
            inner = Floats(
                {counter.data: np.asarray(float(step))} | {s.data: v for s, v in zip(states, values, strict=True)}, self
            )
            values = [
                np.where(_spread(step < count, len(rule.shape)), inner._value(rule), old)
                for rule, old in zip(node.args[1 + len(states) :], values, strict=True)
            ]
        return np.where(_spread(count > steps, len(node.shape)), np.nan, values[node.data])

    def _scale(self, node: Term) -> Array:
        return np.abs(self._value(node))

    def _margin(self, formula: Term) -> Array:
        args = formula.args
        match formula.op:
            case op if op in RELATIONS:
                left, right = map(self._value, args)
                gap, size = right - left, self._scale(args[0]) + self._scale(args[1])
                if args[0].shape:
                    axes = tuple(range(-len(args[0].shape), 0))
                    gap, size = np.abs(gap).max(axes, initial=0), size.max(axes, initial=0)
                slack = gap / (size + TINY)
                slack = np.abs(slack) if op in ("eq", "ne") else slack
                slack = -slack if op in ("ge", "gt", "eq") else slack
                return np.where(slack == 0, -TINY, slack) if op in ("lt", "gt", "ne") else slack
            case "not":
                inner = self._margin(args[0])
                return np.where(inner == 0, -TINY, -inner)
            case "and":
                return reduce(np.minimum, map(self._margin, args), np.asarray(1.0))
            case "or":
                return reduce(np.fmax, map(self._margin, args), np.asarray(-1.0))
            case "implies":
                return np.where(self._margin(args[0]) < 0, 1.0, self._margin(args[1]))
        (bound,) = formula.bound
        if not bound.integer:
            lowest = self._of_quadratic(formula)
            return self._at_random_reals(formula) if lowest is None else lowest
        limit = index_limit(formula)
        values = np.arange(
            1.0 if bound.sign == Sign.POSITIVE else 0.0, max(6 if limit is None else self._size(limit), 1) + 1
        )
        worst: Array = self._full(self._enter([bound], [self._along(values)])._margin(args[0]), len(values), 0).min(0)
        return worst if limit is None else np.where((self._value(limit) > values[-1]) & (worst >= 0), np.nan, worst)

    def _of_quadratic(self, whole: Term) -> Array | None:
        bound, formula = under_real_quantifiers(whole)
        if formula.op in ("le", "ge"):
            forms = [self.quadratic_form(side, bound) for side in formula.args]
            if forms[0] is not None and forms[1] is not None:
                gap = (forms[1] - forms[0]) * (1 if formula.op == "le" else -1)
                size = sum(np.abs(form).max((-2, -1)) for form in forms if form is not None)
                lowest: Array = np.linalg.eigvalsh(np.nan_to_num(gap, posinf=0, neginf=0))[..., 0] / (size + TINY)
                return lowest + 0 * size
        return None

    def _at_random_reals(self, whole: Term) -> Array:
        bound, formula = under_real_quantifiers(whole)
        rng, count = np.random.default_rng(0), 48
        shapes = [[self._size(size) for size in v.shape] for v in bound]
        draws = [
            _spread(10 ** rng.uniform(-1.5, 1.5, count), len(shape)) * rng.normal(size=(count, *shape))
            for shape in shapes
        ]
        draws = [
            self._along(np.abs(draw) if v.sign else draw, len(v.shape)) for v, draw in zip(bound, draws, strict=True)
        ]
        worst: Array = self._full(self._enter(bound, draws)._margin(formula), count, 0).min(0)
        return worst

    def quadratic_form(self, function: Term, variables: Sequence[Term]) -> Array | None:
        """The symmetric M with 2 f(z) = (z, 1)' M (z, 1), or None where f is not quadratic in z."""
        try:
            slopes = [gradient(function, v) for v in variables]
        except RuleError:
            return None
        if any(len(v.shape) > 1 or v.sign for v in variables):
            return None
        lengths = [self._size(v.shape[0]) if v.shape else 1 for v in variables]
        n = sum(lengths)
        probes = np.vstack([np.eye(n), np.zeros(n), np.cos(np.arange(1.0, n + 1))])
        parts = np.split(probes, np.cumsum(lengths)[:-1], axis=1)
        inner = self._enter(
            variables,
            [self._along(p, 1) if v.shape else self._along(p[:, 0]) for v, p in zip(variables, parts, strict=True)],
        )
        with np.errstate(all="ignore"):
            columns = [self._full(inner._value(s) if s.shape else inner._value(s)[..., None], n + 2, 1) for s in slopes]
            origin = Floats(
                {v.data: np.zeros(length if v.shape else ()) for v, length in zip(variables, lengths, strict=True)},
                self,
            )
            constant = origin._value(function)
            lead = np.broadcast_shapes(*(column.shape[:-1] for column in columns), (1, *constant.shape))
            found = np.concatenate([np.broadcast_to(column, lead + column.shape[-1:]) for column in columns], axis=-1)
            linear, hessian = found[n], np.moveaxis(found[:n] - found[n], 0, -1)
            size = np.abs(found).max((0, -1))[..., None]
            if (np.abs(hessian @ probes[-1] + linear - found[-1]) > 1e-8 * n * size).any():
                return None
        form = np.empty((*lead[1:], n + 1, n + 1))
        form[..., :n, :n], form[..., n, :n], form[..., :n, n], form[..., n, n] = hessian, linear, linear, 2 * constant
        return form
