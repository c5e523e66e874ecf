"""Certified values and truth at a point. This is what makes a witness a witness."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import partial, reduce
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq

from . import balls
from .balls import Undecided, is_exact, rational
from .clock import charge
from .errors import InputError, InternalError, RuleError
from .logic import polynomials as P
from .logic.chance import is_random_symbol
from .logic.normal import canonical, normal
from .logic.operators import COORDINATEWISE, FOLDS, OPERATORS, RELATIONS, Sign
from .logic.smt import Query
from .logic.solver import solve
from .logic.substitution import substitute, unfold, with_args
from .logic.terms import ONE, TRUE, Domain, Lambda, Symbol, Term, make, number, variable

# A number, a closed term, a Lambda, or nested tuples of numbers: a family's indices first, then coordinates.
Point: TypeAlias = Mapping[Symbol, Any]
MOST_STEPS = 10_000_000


@contextmanager
def precision(bits: int) -> Iterator[None]:
    before, ctx.prec = ctx.prec, bits
    try:
        yield
    finally:
        ctx.prec = before


def holds(formula: Term, point: Point) -> bool | None:
    """True or False only when that is certain, and every value is in its symbol's domain."""
    for bits in (192, 2048):
        with precision(bits):
            evaluator = Evaluator(point)
            if not evaluator.is_valid():
                return None
            truth = evaluator.truth(formula)
        if truth is not None:
            return truth
    return None


def each(function: Callable[..., Any], *values: Any) -> Any:
    """`function` on matching coordinates of nested tuples; a scalar goes with every coordinate."""
    if tuple not in map(type, values):
        return function(*values)
    lengths = {len(value) for value in values if type(value) is tuple}
    if len(lengths) > 1:
        raise Undecided
    return tuple(each(function, *(v[i] if type(v) is tuple else v for v in values)) for i in range(lengths.pop()))


def _as_term(value: Any) -> Term:
    if type(value) is Term:
        return value
    if not is_exact(value):
        raise Undecided
    return number(P.to_fraction(value))


def _apply(op: str, *values: Any) -> Any:
    if Term in map(type, values):  # under a quantifier over the reals
        return make(op, *map(_as_term, values))
    value = OPERATORS[op].ball
    assert value is not None
    return value(*values)


def _matmul(left: Any, right: Any) -> Any:
    if type(left[0]) is tuple:
        return tuple(_matmul(row, right) for row in left)
    charge(2 * len(left) * len(leaves(right[:1])))
    if len(left) != len(right):
        raise Undecided
    products = (each(lambda b, a=a: _apply("mul", a, b), row) for a, row in zip(left, right, strict=True))
    return each(lambda *parts: _apply("add", *parts), *products)


class Evaluator:
    """Values under one assignment. A binder makes a child, which hands back whatever does not depend on it."""

    def __init__(self, point: Point, parent: Evaluator | None = None) -> None:
        self._point, self._parent = point, parent
        self._own = frozenset(point if parent is not None else ())
        self._values: dict[Term, Any] = {}
        self._truths: dict[Term, bool | None] = {}
        self._reached: dict[Any, Any] = {}  # by function and arguments, or by sequence or sum

    def bind(self, variables: tuple[Term, ...], values: Any) -> Evaluator:
        return type(self)({v.data: value for v, value in zip(variables, values, strict=True)}, self)

    def is_valid(self) -> bool:
        try:
            scalars = ((s, self.value(make("var", data=s))) for s in self._point if s.domain != Domain.REAL)
            return all(_in_domain(symbol.domain, value, self._point[symbol]) for symbol, value in scalars)
        except Undecided:
            return False

    def count(self, node: Term) -> int:
        value = self.value(node)
        if not is_exact(value) or value.q != 1 or value > MOST_STEPS:
            raise Undecided
        return max(int(value.p), 0)

    def value(self, node: Term) -> Any:
        if (known := self._values.get(node)) is not None:
            return known
        if self._parent is not None and self._own.isdisjoint(node.free):
            return self._parent.value(node)
        value = self._values[node] = self._compute(unfold(node))
        charge(5 + 2 * len(value) if type(value) is tuple else 5)
        return value

    def _compute(self, node: Term) -> Any:
        args = node.args
        match node.op:
            case "num":
                return rational(node.data)
            case "pi":
                return arb.pi()
            case "var":
                return self._lookup(node)
            case "matmul" | "transpose" | "outer" | "norm" if any(map(self._is_empty, args)):
                return self._zero(node.shape)
            case "pow" if (inner := unfold(args[0])).op == "norm" and len(inner.args[0].shape) == 1 and args[1] is _TWO:
                return self.value(inner.args[0] @ inner.args[0])
            case "div" if not node.shape and all(unfold(arg).op == "log" for arg in args):
                a, b = (self.value(unfold(arg).args[0]) for arg in args)
                symbolic = Term in (type(a), type(b))
                return _apply("div", _apply("log", a), _apply("log", b)) if symbolic else balls.log_ratio(a, b)
            case op if op in COORDINATEWISE:
                return each(partial(_apply, op), *map(self.value, args))
            case "fill":
                return reduce(
                    lambda value, size: (value,) * self.count(size), reversed(node.shape), self.value(args[0])
                )
            case "matmul":
                return _matmul(*map(self.value, args))
            case "transpose":
                return tuple(zip(*self.value(args[0]), strict=True))
            case "outer":
                return _matmul(tuple((a,) for a in self.value(args[0])), (self.value(args[1]),))
            case "norm":
                whole = self.value(args[0])
                if len(args[0].shape) == 1:
                    return _apply("sqrt", _matmul(whole, whole))
                if any(type(value) is Term for row in whole for value in row):
                    raise Undecided
                return balls.operator_norm(whole)
            case "at":
                return self._index(self.value(args[0]), args[1:])
            case "array":
                return self._array(node, ())
            case "iterate":
                return self._iterate(node)
            case "indicator" if self._has_unknowns(node):  # `truth` would speak of all their values at once
                return make("indicator", self._residue(args[0]))
            case "indicator" if (truth := self.truth(args[0])) is not None:
                return fmpq(int(truth))
            case "indicator" | "expect":
                raise Undecided
            case op if op in FOLDS:
                return self._fold(node)
        raise InternalError(f"{node.op} has no value")

    def _is_empty(self, node: Term) -> bool:
        return any(size.sign != Sign.POSITIVE and self.count(size) == 0 for size in node.shape)

    def _zero(self, shape: tuple[Term, ...]) -> Any:
        return self.value(make("fill", number(0), shape=shape)) if shape else fmpq(0)

    def _has_unknowns(self, node: Term) -> bool:
        """Whether the value depends on a variable of an enclosing quantifier over the reals."""
        if self._parent is None:
            return False
        own = (leaf for symbol in node.free.intersection(self._point) for leaf in leaves(self._point[symbol]))
        return any(type(leaf) is Term for leaf in own) or self._parent._has_unknowns(node)

    def _lookup(self, node: Term) -> Any:
        scope = self
        if is_random_symbol(node.data):
            raise Undecided
        while node.data not in scope._point:
            if scope._parent is None:
                raise Undecided
            scope = scope._parent
        found = scope._point[node.data]
        if isinstance(found, Lambda):
            found = scope._call(found, tuple(map(self.value, node.args)))
        elif type(found) is Term and scope._parent is None:
            found = scope.value(found)
        else:
            found = each(lambda x: rational(x) if isinstance(x, int | Fraction) else x, self._index(found, node.args))
        inner = found
        for size in node.shape:
            if type(inner) is not tuple or len(inner) != self.count(size):
                raise Undecided
            if not inner:
                return found
            inner = inner[0]
        if type(inner) not in (fmpq, arb, Term):
            raise Undecided
        return found

    def _call(self, function: Lambda, values: tuple[Any, ...]) -> Any:
        if not all(type(value) is fmpq for value in values):
            return self.bind(function.parameters, values).value(function.body)
        if (function, values) not in self._reached:
            self._reached[function, values] = self.bind(function.parameters, values).value(function.body)
        return self._reached[function, values]

    def _index(self, table: Any, indices: tuple[Term, ...]) -> Any:
        for index in map(self.count, indices):
            if type(table) is not tuple or not 1 <= index <= len(table):
                raise Undecided
            table = table[index - 1]
        return table

    def _array(self, node: Term, indices: tuple[fmpq, ...]) -> Any:
        if len(indices) == len(node.shape):
            return self.bind(node.bound, indices).value(node.args[0])
        return tuple(self._array(node, (*indices, fmpq(i + 1))) for i in range(self.count(node.shape[len(indices)])))

    def _owner(self, node: Term) -> Evaluator:
        """The outermost scope in which the term has the value that it has here."""
        return self._parent._owner(node) if self._parent is not None and node.free.isdisjoint(self._point) else self

    def _fold(self, node: Term) -> Any:
        """The parts are kept where their symbols are bound, so that the sums over all prefixes share them."""
        charge(3)
        count, owner = self.count(node.args[0]), self._owner(with_args(node, ONE, node.args[1]))
        known = [] if owner is self else owner._reached.setdefault((node.args[1], node.bound), [])
        known += [owner.bind(node.bound, (fmpq(i + 1),)).value(node.args[1]) for i in range(len(known), count)]
        parts = known[:count]
        if node.op == "sum":
            return each(lambda *values: _apply("add", *values), self._zero(node.shape), *parts)
        if node.op == "argmax":  # which maximiser is meant is left open
            raise Undecided
        return _apply("max", *parts) if parts else fmpq(0)  # as in normal forms

    def _iterate(self, node: Term) -> Any:
        """The states are kept where the rule's symbols are bound, so that turn t + 1 of a loop costs one step."""
        width, owner = len(node.bound) - 1, self._owner(with_args(node, number(0), *node.args[1:]))
        count, reached = self.count(node.args[0]), owner._reached.get((node.args[1:], node.bound))
        start, state = (
            reached if reached and reached[0] <= count else (0, list(map(owner.value, node.args[1 : 1 + width])))
        )
        for step in range(start, count):
            charge(5)
            state = list(map(owner.bind(node.bound, (fmpq(step), *state)).value, node.args[1 + width :]))
        owner._reached[node.args[1:], node.bound] = count, state
        return state[node.data]

    def truth(self, formula: Term) -> bool | None:
        try:
            if formula.op != "forall":
                return self._truth(formula)
            owner = self._owner(formula)  # so that an inner "for all" is not run again for each outer index
            if formula not in owner._truths:
                owner._truths[formula] = owner._truth(formula)
            return owner._truths[formula]
        except (Undecided, RuleError):
            return None

    def _truth(self, formula: Term) -> bool | None:
        args = formula.args
        match formula.op:
            case op if op in RELATIONS:
                return self._relation(formula)
            case "not":
                return _negated(self.truth(args[0]))
            case "and":
                return _all(map(self.truth, args))
            case "or":
                return _negated(_all(_negated(self.truth(arg)) for arg in args))
            case "implies":
                return self.truth(~args[0] | args[1])
        (bound,), body = formula.bound, args[0]
        limit = index_limit(formula)
        if limit is None and (instance := self.instance(bound)) is not None and instance.truth(body) is False:
            return False
        if not bound.data.domain.integer:
            return self._for_all_reals(formula)
        last = 6 if limit is None else self.count(limit)
        first = 1 if bound.sign == Sign.POSITIVE else 0
        found = _all(self.bind((bound,), (fmpq(i),)).truth(body) for i in range(first, last + 1))
        return None if limit is None and found else found

    def instance(self, bound: Term) -> Evaluator | None:
        """A point may say where a "for all" fails: under the bound variable, or a symbol that has it as its origin."""
        scope: Evaluator | None = self
        while scope is not None:
            for symbol in scope._point:
                if bound.data in (symbol, symbol.origin) and symbol.domain == bound.data.domain and not symbol.ranges:
                    with suppress(Undecided):
                        return self.bind((bound,), (self.value(make("var", data=symbol, shape=bound.shape)),))
            scope = scope._parent
        return None

    def _relation(self, formula: Term) -> bool | None:
        left, right = map(self.value, formula.args)
        truths = [balls.compare(formula.op, gap) for gap in leaves(each(operator.sub, left, right))]
        return self._identity(formula) if None in truths and False not in truths else _all(iter(truths))

    def _identity(self, formula: Term) -> bool | None:
        """Balls never show two equal irrationals equal, but normal forms may."""
        values: dict[Symbol, Term] = {}
        scope: Evaluator | None = self
        while scope is not None:
            for symbol, value in scope._point.items():
                if symbol in formula.free and symbol not in values:
                    if type(value) not in (Term, fmpq, Fraction, int):
                        return None
                    values[symbol] = _as_term(rational(value) if isinstance(value, int | Fraction) else value)
            scope = scope._parent
        try:
            closed = canonical(substitute(formula, values))
        except InputError:
            return None
        if closed.free:
            return None
        return True if _is_valid(closed) else False if _is_valid(~closed) else None

    def _for_all_reals(self, formula: Term) -> bool | None:
        names = itertools.count()
        scope = self

        def unknown(domain: Domain, shape: tuple[Term, ...]) -> Any:
            if shape:
                return tuple(unknown(domain, shape[1:]) for _ in range(self.count(shape[0])))
            return variable(f"u{next(names)}", domain, role="unknown")

        while formula.op == "forall" and not formula.bound[0].data.domain.integer:
            (bound,) = formula.bound
            scope, formula = scope.bind((bound,), (unknown(bound.data.domain, bound.shape),)), formula.args[0]
        residue = scope._residue(formula)
        return _quadratic_truth(residue) if _is_quadratic(residue) else _is_valid(residue) or None

    def _residue(self, formula: Term) -> Term:
        if formula.op == "forall":
            if (limit := index_limit(formula)) is None:
                raise Undecided
            values = map(fmpq, range(formula.bound[0].sign == Sign.POSITIVE, self.count(limit) + 1))
            return make("and", *(self.bind(formula.bound, (value,))._residue(formula.args[0]) for value in values))
        if formula.op not in RELATIONS:
            return make(formula.op, *map(self._residue, formula.args))
        length, bound = unfold(formula.args[0]), formula.args[1]
        if formula.op == "le" and length.op == "norm" and len(length.args[0].shape) == 1:  # a root is hard for z3
            return self._residue((bound >= 0) & (length**2 <= bound**2))
        parts = leaves(each(lambda a, b: make(formula.op, _as_term(a), _as_term(b)), *map(self.value, formula.args)))
        return parts[0] if len(parts) == 1 else make("and", *parts)


_TWO = number(2)


def index_limit(formula: Term) -> Term | None:
    """The n in "for all j <= n", where j cannot be negative."""
    (bound,), body = formula.bound, formula.args[0]
    if bound.integer and bound.sign and body.op == "implies" and body.args[0].op == "le":
        index, limit = body.args[0].args
        if index is bound and bound.data not in limit.free:
            return limit
    return None


def _in_domain(domain: Domain, value: Any, given: Any) -> bool:
    if domain.integer and not ((is_exact(value) and value.q == 1) or (type(given) is Term and given.integer)):
        return False
    return bool(value > 0 if domain.sign == Sign.POSITIVE else value >= 0 if domain.sign else True)


def leaves(value: Any) -> list[Any]:
    return [leaf for part in value for leaf in leaves(part)] if type(value) is tuple else [value]


def _negated(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _all(truths: Iterator[bool | None]) -> bool | None:
    result: bool | None = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def _is_valid(formula: Term) -> bool:
    return canonical(formula) is TRUE or solve(Query(formula, ()).text, "cad", 0.3).status == "unsat"


def _gap(relation: Term) -> P.Polynomial:
    left, right = relation.args
    return normal(right - left if relation.op == "le" else left - right)


def _is_quadratic(formula: Term) -> bool:
    return formula.op in ("le", "ge") and all(
        sum(exponent for _, exponent in monomial) <= 2
        and all(node.is_variable and node.data.domain == Domain.REAL for node, _ in monomial)
        for monomial in _gap(formula)
    )


def _quadratic_truth(relation: Term) -> bool | None:
    """A quadratic in z is nonnegative everywhere exactly when its matrix on (z, 1) is semidefinite."""
    gap = _gap(relation)
    place = {node: i for i, node in enumerate(P.atoms(gap))}
    matrix = [[fmpq(0)] * (len(place) + 1) for _ in range(len(place) + 1)]
    for monomial, coefficient in gap.items():
        i, j = (*(place[node] for node, exponent in monomial for _ in range(exponent)), -1, -1)[:2]
        matrix[i][j] += rational(coefficient) / 2
        matrix[j][i] += rational(coefficient) / 2
    return balls.is_semidefinite(matrix)
