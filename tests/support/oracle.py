"""A second reading of terms, which shares no arithmetic, substitution or normal form with the kernel.

Every function is total, as in the kernel: 1/0, the logarithm of a number <= 0, a fractional power of a negative one and
an empty sum or maximum are 0. So a formula is true or false, and never undecided. Numbers have 1024 bits, and one
within 2^-700 of a whole number is that number, so equal irrationals are equal. Extreme sizes raise `OutOfRange`.

A vector has coordinates past its length, and a family members past its range. Whatever a point leaves open has an
arbitrary value. "For all j <= n" is exact; any other quantifier runs over the samples below.
"""

import itertools
import math
import operator
import zlib
from fractions import Fraction
from functools import cache, wraps
from typing import NamedTuple

import gmpy2
from gmpy2 import mpfr

from attnproof.symbolic.kernel.logic.terms import Lambda

INTEGERS = range(-2, 7)
REALS = (-2, Fraction(-1, 2), 0, Fraction(1, 3), 1, 3)
LAW = {-2: Fraction(1, 4), Fraction(1, 3): Fraction(1, 2), 3: Fraction(1, 4)}  # any law will do for the kernel
NOISE, SMALLEST, LARGEST = (mpfr(2) ** exponent for exponent in (-700, -200, 200))
COMPARISONS = {op: getattr(operator, op) for op in ("le", "lt", "ge", "gt", "eq", "ne")}


class OutOfRange(Exception):
    """A number is too large or too small for its sign, or that of a later difference, to be sure."""


class Closure(NamedTuple):
    """As the value of a symbol: what this term or Lambda means at another point."""

    meaning: object
    point: dict


def _precisely(function):
    @wraps(function)
    def precise(*args, **kwargs):
        with gmpy2.context(precision=1024):
            return function(*args, **kwargs)

    return precise


@_precisely
def value(term, point):
    """A number, or nested tuples of numbers."""
    return _table(term, point)


@_precisely
def is_true(formula, point, reals=REALS):
    return _truth(formula, {**point, "reals": reals})


@_precisely
def is_defined(term, point):
    """Whether no part leans on totality. Conjunctions and implications are read from left to right."""
    return _defined(term, point)


@_precisely
def agree(first, second):
    if type(first) is tuple or type(second) is tuple:
        return type(first) is type(second) and len(first) == len(second) and all(map(agree, first, second))
    return _settled(mpfr(first) - mpfr(second)) == 0


def moved(point, bindings):
    """The point at which each symbol has the value that its replacement has here."""
    return {**point, **{symbol: Closure(meaning, point) for symbol, meaning in bindings.items()}}


def in_domain(domain, x):
    least = x > 0 if domain.startswith("positive") else x >= 0 or not domain.startswith("nonnegative")
    return least and (x == int(x) or not domain.endswith("integer"))


def _settled(x):
    if not abs(x) < LARGEST:
        raise OutOfRange
    whole = gmpy2.rint(x)
    if abs(x - whole) < NOISE:
        return whole + 0  # never -0
    if abs(x) < SMALLEST:
        raise OutOfRange
    return x


def _nonzero(x):
    if abs(x) < SMALLEST:
        raise OutOfRange
    return x


def _power(base, exponent):
    if base == 0:
        return mpfr(exponent == 0)
    return _nonzero(base**exponent) if base > 0 or exponent.is_integer() else mpfr(0)


FUNCTIONS = {
    "add": lambda *parts: sum(parts),
    "neg": operator.neg,
    "mul": lambda *parts: _nonzero(math.prod(parts)) if all(parts) else 0,
    "div": lambda x, y: x / y if y else 0,
    "pow": _power,
    "sqrt": lambda x: gmpy2.sqrt(x) if x > 0 else 0,
    "exp": lambda x: _nonzero(gmpy2.exp(x)),
    "log": lambda x: gmpy2.log(x) if x > 0 else 0,
    "sin": gmpy2.sin,
    "cos": gmpy2.cos,
    "tanh": gmpy2.tanh,
    "abs": abs,
    "relu": lambda x: max(x, 0),
    "max": lambda *parts: max(parts),
    "min": lambda *parts: min(parts),
    "floor": gmpy2.floor,
    "ceil": gmpy2.ceil,
    "pi": gmpy2.const_pi,
}


def _upto(count, point):
    last = _entry(count, point)
    if last > 100:
        raise OutOfRange
    return range(1, math.floor(last) + 1)


def _places(shape, point):
    return itertools.product(*(_upto(size, point) for size in shape))


def _table(node, point, at=()):
    if len(at) == len(node.shape):
        return _entry(node, point, at)
    return tuple(_table(node, point, (*at, i)) for i in _upto(node.shape[len(at)], point))


def _bind(point, variables, values):
    return {**point, **{variable.data: x for variable, x in zip(variables, values, strict=True)}}


def _call(function, point, args, caller):
    return _bind(point, function.parameters, [Closure(arg, caller) for arg in args])


def _entry(node, point, at=()):
    return _settled(mpfr(_compute(node, point, at if node.shape else ())))


def _compute(node, point, at):
    args = node.args
    match node.op:
        case "num":
            return node.data
        case "var":
            return _lookup(node, point, at)
        case op if op in FUNCTIONS:
            return FUNCTIONS[op](*(_entry(arg, point, at) for arg in args))
        case "named":
            return _entry(node.data.body, _call(node.data, point, args, point), at)
        case "fill" | "member":
            return _entry(args[0], point, at)
        case "array":
            return _entry(args[0], _bind(point, node.bound, at))
        case "at":
            return _entry(args[0], point, tuple(int(_entry(index, point)) for index in args[1:]))
        case "transpose":
            return _entry(args[0], point, at[::-1])
        case "outer":
            return _entry(args[0], point, at[:1]) * _entry(args[1], point, at[1:])
        case "matmul":
            left, right = args
            row, column = at[: len(left.shape) - 1], at[len(left.shape) - 1 :]
            inner = _upto(right.shape[0], point)
            return sum(_entry(left, point, (*row, k)) * _entry(right, point, (k, *column)) for k in inner)
        case "norm":
            table = _table(args[0], point)
            return _operator_norm(table if len(args[0].shape) == 2 else [[x] for x in table])
        case "indicator":
            return int(_truth(args[0], point))
        case "expect":
            return sum(chance * _entry(args[0], _bind(point, node.bound, [x]), at) for x, chance in LAW.items())
        case "iterate":
            return _states(node, point)[-1][node.data](at)
        case "sum" | "maximum" | "argmax":
            parts = [_entry(args[1], _bind(point, node.bound, [j]), at) for j in _upto(args[0], point)]
            best = max(parts, default=0)
            if node.op == "argmax":  # the first of the maximisers
                return next((j for j, part in enumerate(parts, 1) if _settled(part - best) == 0), 1)
            return sum(parts) if node.op == "sum" else best
    raise NotImplementedError(node.op)


def _lookup(node, point, at):
    found = point.get(node.data)
    if isinstance(found, Closure):
        meaning, there = found
        if isinstance(meaning, Lambda):
            return _entry(meaning.body, _call(meaning, there, node.args, point), at)
        return _entry(meaning, there, at)
    if callable(found):
        return found(at)
    if not node.args and not at:
        return point[node.data]
    place = (*(_table(arg, point) for arg in node.args), *at)
    for index in place:
        inside = type(found) is tuple and type(index) is not tuple and index in range(1, len(found) + 1)
        found = found[int(index) - 1] if inside else None
    return _arbitrary(node.data.name, place) if found is None else found


def _arbitrary(*key):
    def rounded(x):
        return x if type(x) is str else tuple(map(rounded, x)) if type(x) is tuple else int(gmpy2.rint(mpfr(x) * 10**9))

    return Fraction(zlib.crc32(repr(rounded(key)).encode()) % 13 - 6, 2)


def _states(node, point):
    """The values of a sequence at 0, ..., its count, each as a function of a coordinate."""

    def held(terms, there):
        return [cache(lambda at, term=term: _entry(term, there, at)) for term in terms]

    width = len(node.bound) - 1
    states = [held(node.args[1 : 1 + width], point)]
    for turn in _upto(node.args[0], point):
        states.append(held(node.args[1 + width :], _bind(point, node.bound, [turn - 1, *states[-1]])))
    return states


def _operator_norm(rows):
    """By squaring the Gram matrix until only its top eigenspace is left."""

    def gram(matrix):
        columns = list(zip(*matrix, strict=True))
        return [[sum(map(operator.mul, first, second)) for second in columns] for first in columns]

    power = first = gram(rows)
    last = None
    for _ in range(60):
        trace = sum(row[i] for i, row in enumerate(power))
        if not trace:
            return 0
        power = [[x / trace for x in row] for row in power]
        top = sum(map(operator.mul, itertools.chain(*power), itertools.chain(*first)))
        if last is not None and abs(top - last) < top * NOISE * SMALLEST:
            return gmpy2.sqrt(top)
        last, power = top, gram(power)
    raise OutOfRange


def _range(node, point):
    """The values that the variable of a quantifier takes."""
    (variable,), body = node.bound, node.args[0]
    domain = variable.data.domain
    if variable.shape:
        return [lambda at: 0, *(lambda at, i=i: _arbitrary("sample", i, at) for i in range(2))]
    samples = INTEGERS if domain.endswith("integer") else point.get("reals", REALS)
    if domain.endswith("_integer") and body.op == "implies" and body.args[0].op == "le":
        index, limit = body.args[0].args
        if index is variable and variable.data not in limit.free:
            samples = [0, *_upto(limit, point)]
    return [x for x in samples if in_domain(domain, x)]


def _truth(node, point):
    args = node.args
    match node.op:
        case "and":
            return all(_truth(arg, point) for arg in args)
        case "or":
            return any(_truth(arg, point) for arg in args)
        case "not":
            return not _truth(args[0], point)
        case "implies":
            return not _truth(args[0], point) or _truth(args[1], point)
        case "forall":
            return all(_truth(args[0], _bind(point, node.bound, [x])) for x in _range(node, point))
    gaps = (_entry(args[0], point, at) - _entry(args[1], point, at) for at in _places(args[0].shape, point))
    return all(COMPARISONS[node.op](_settled(gap), 0) for gap in gaps)


def _defined(node, point):
    return all(_defined(part, there) for part, there in _reached(node, point)) and _allowed(node, point)


def _reached(node, point):
    """Each part of the term, with each point at which it is read."""
    args = node.args
    yield from ((size, point) for part in (node, *node.bound) for size in part.shape if part.op != "named")
    match node.op:
        case "var" if isinstance(found := point.get(node.data), Closure):
            yield found
        case "named":
            yield node.data.body, _call(node.data, point, args, point)
        case "and" | "implies":
            for arg in args:
                yield arg, point
                if not _truth(arg, point):
                    break
        case "forall" | "expect":
            yield from ((args[0], _bind(point, node.bound, [x])) for x in _range(node, point))
        case "array":
            yield from ((args[0], _bind(point, node.bound, at)) for at in _places(node.shape, point))
        case "sum" | "maximum" | "argmax":
            yield args[0], point
            yield from ((args[1], _bind(point, node.bound, [j])) for j in _upto(args[0], point))
        case "iterate":
            yield from ((arg, point) for arg in args[: len(node.bound)])
            for turn, state in enumerate(_states(node, point)[:-1]):
                yield from ((step, _bind(point, node.bound, [turn, *state])) for step in args[len(node.bound) :])
        case _:
            yield from ((arg, point) for arg in args)


def _allowed(node, point):
    def within(indices, sizes):
        pairs = zip(indices, sizes, strict=True)
        return all(size is None or _entry(index, point) in _upto(size, point) for index, size in pairs)

    args = node.args
    match node.op:
        case "div" | "log" | "sqrt" | "pow":
            coordinates = ([_entry(arg, point, at) for arg in args] for at in _places(node.shape, point))
            return all(DOMAINS[node.op](*values) for values in coordinates)
        case "var":
            return within(args, node.data.ranges)
        case "at":
            return within(args[1:], args[0].shape)
        case "member":
            return within(args[1:2], args[2:])
        case "maximum" | "argmax":
            return _entry(args[0], point) >= 1
        case "iterate":
            return _entry(args[0], point) >= 0
    return True


DOMAINS = {
    "div": lambda x, y: y != 0,
    "log": lambda x: x > 0,
    "sqrt": lambda x: x >= 0,
    "pow": lambda x, y: x > 0 or (y >= 0 if x == 0 else y.is_integer()),
}
