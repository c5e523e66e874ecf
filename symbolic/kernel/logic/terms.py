"""Terms and formulas, kept as the author wrote them.

Nothing is evaluated or reordered on construction, so `x/x` keeps its domain and a report keeps the author's order.
Equal terms are one object: `is` compares them.
"""

from __future__ import annotations

import itertools
import math
import numbers
import zlib
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn, TypeAlias
from weakref import ref

from ..errors import InputError
from .operators import CONNECTIVES, COORDINATEWISE, FOLDS, OPERATORS, RELATIONS, Sign


class Domain(StrEnum):
    REAL = "real"
    NONNEGATIVE = "nonnegative"
    POSITIVE = "positive"
    INTEGER = "integer"
    NATURAL = "nonnegative_integer"
    POSITIVE_INTEGER = "positive_integer"

    __hash__ = str.__hash__  # every symbol is hashed with its domain, and an enumeration's own hash is slow

    def __init__(self, value: str) -> None:
        self.integer = value.endswith("integer")
        self.sign = Sign(2 * value.startswith("positive") + value.startswith("nonnegative"))

    @classmethod
    def of(cls, integer: bool, sign: Sign) -> Domain:
        return next(domain for domain in cls if (domain.integer, domain.sign) == (integer, sign))


class Mark(int):
    """Tells one thing from all others in this process. It means nothing in another."""


class Symbol(NamedTuple):
    """A variable, or a function when it has `ranges`: for each argument, its largest index or None for any value."""

    name: str
    domain: Domain = Domain.REAL
    shape: Shape = ()
    ranges: tuple[Term | None, ...] = ()
    role: str = ""  # keeps the toolkit's own symbols apart from an author's of the same name
    origin: Hashable = None  # what made it: two symbols of different origins are two, however they are spelt


class Lambda(NamedTuple):
    """A term as a function of some variables. With a name it is an abbreviation."""

    parameters: tuple[Term, ...]
    body: Term
    name: str = ""

    @property
    def free(self) -> frozenset[Symbol]:
        lengths = (size.free for parameter in self.parameters for size in parameter.shape)
        return (self.body.free - {parameter.data for parameter in self.parameters}).union(*lengths)


class _Draft:
    """A term while it is made. It then becomes a `Term`, which cannot be changed."""

    __slots__ = (
        "__weakref__", "_kept", "args", "bound", "data", "digest", "free", "height", "integer", "is_formula",
        "is_variable", "key", "op", "shape", "sign",
    )  # fmt: skip


class Term(_Draft):
    """A scalar, vector, matrix or formula. Build one with operators; `bound` variables reach over all of `args`."""

    __slots__ = ()
    __array_ufunc__ = None  # so that `numpy.float64(2) * term` comes here

    op: str
    args: tuple[Term, ...]
    data: Any
    shape: Shape
    bound: tuple[Term, ...]
    free: frozenset[Symbol]
    digest: int  # a hash of the form, the same in every process
    key: int  # no two terms have the same: the digest, and then the order in which they were made
    height: int  # how deeply binders nest
    sign: Sign
    integer: bool
    is_formula: bool
    is_variable: bool
    _kept: dict[Any, Any]

    def __new__(cls) -> Term:
        raise TypeError("terms are built with operators and functions")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("terms cannot be changed")

    def __deepcopy__(self, memo: object) -> Term:
        return self

    @property
    def T(self) -> Term:
        return make("transpose", self)

    def __add__(self, other: Operand) -> Term:
        return add(self, other)

    def __radd__(self, other: Operand) -> Term:
        return add(other, self)

    def __sub__(self, other: Operand) -> Term:
        return add(self, -term(other))

    def __rsub__(self, other: Operand) -> Term:
        return add(other, -self)

    def __mul__(self, other: Operand) -> Term:
        return mul(self, other)

    def __rmul__(self, other: Operand) -> Term:
        return mul(other, self)

    def __truediv__(self, other: Operand) -> Term:
        return div(self, other)

    def __rtruediv__(self, other: Operand) -> Term:
        return div(other, self)

    def __pow__(self, other: Operand) -> Term:
        if len(self.shape) == 2:
            raise InputError(
                "a matrix has no power or inverse: write A @ A, or name B and give equal(A @ B, identity(d))"
            )
        return make("pow", self, term(other))

    def __xor__(self, other: object) -> NoReturn:
        raise InputError("in Python a power is written **, not ^")

    def __rpow__(self, other: Operand) -> Term:
        return make("pow", term(other), self)

    def __matmul__(self, other: Term) -> Term:
        return make("matmul", self, term(other))

    def __neg__(self) -> Term:
        if self.op == "num":
            return number(-self.data)
        return self.args[0] if self.op == "neg" else make("neg", self)

    def __pos__(self) -> Term:
        return self

    def __abs__(self) -> Term:
        return make("abs", self)

    def __getitem__(self, index: Operand | tuple[Operand, ...]) -> Term:
        """A coordinate, or a row of a matrix, counted from 1."""
        indices = tuple(map(term, index if isinstance(index, tuple) else (index,)))
        if (len(self.shape), len(indices)) != (2, 1):
            return make("at", self, *indices)
        longest = max((len(symbol.name) for symbol in self.free | indices[0].free if symbol.name[0] == "l"), default=0)
        column = variable("l" + "'" * longest, Domain.POSITIVE_INTEGER, role="index")
        return make("array", make("at", self, *indices, column), shape=self.shape[1:], bound=(column,))

    def __iter__(self) -> NoReturn:
        raise InputError("a term cannot be unpacked or looped over; use total(), mean() or forall()")

    def __le__(self, other: Operand) -> Term:
        return make("le", self, term(other))

    def __lt__(self, other: Operand) -> Term:
        return make("lt", self, term(other))

    def __ge__(self, other: Operand) -> Term:
        return make("ge", self, term(other))

    def __gt__(self, other: Operand) -> Term:
        return make("gt", self, term(other))

    def __and__(self, other: Term) -> Term:
        return conjunction((self, other))

    def __or__(self, other: Term) -> Term:
        return make("or", self, other)

    def __invert__(self) -> Term:
        return make("not", self)

    def __bool__(self) -> NoReturn:
        raise InputError(
            "a term has no truth value in Python: write `0 < a <= b` as two hypotheses, "
            "`&` and `|` for `and` and `or`, and Max and Min for max and min"
        )

    def __float__(self) -> NoReturn:
        raise InputError("a term is not a Python number: take sqrt, exp, log and ceil from attnproof, not from math")

    def __repr__(self) -> str:
        return _printers[-1](self)


Shape: TypeAlias = tuple[Term, ...]
Operand: TypeAlias = Term | int | float | Fraction

_interned: dict[tuple[Any, ...], ref[Term]] = {}  # a WeakValueDictionary, without its overhead
_recent: deque[Term] = deque(maxlen=500_000)  # keeps short-lived terms, and their normal forms, for reuse
_serials = itertools.count()
_NO_SYMBOLS = frozenset[Symbol]()
_FORMULAS = RELATIONS | CONNECTIVES
_TAKE_FORMULAS = CONNECTIVES | {"indicator"}
_PLAIN = COORDINATEWISE | (_FORMULAS - {"forall"})  # they have no data and no lengths, and bind nothing
_SWEEP = 2**20 - 1  # after so many new terms, the dead ones are forgotten


def _prefix_form(node: Term) -> str:
    return f"{node.op}({', '.join(map(_prefix_form, node.args))})"


_printers: list[Callable[[Term], str]] = [_prefix_form]


def print_terms_with(printer: Callable[[Term], str]) -> None:
    """The kernel quotes terms in its messages, and knows no notation."""
    _printers.append(printer)


def _forget_the_dead() -> None:
    """From the newest, since an entry keeps its arguments alive."""
    entries = list(_interned)
    while entries:
        if (known := _interned.get(identity := entries.pop())) is not None and known() is None:
            del _interned[identity]


def make(op: str, *args: Term, data: Any = None, shape: Shape = (), bound: tuple[Term, ...] = ()) -> Term:
    """The term `op(*args)`, checked for shape. `shape` is read only where the arguments do not fix it."""
    for arg in args:
        if type(arg) is not Term:
            raise InputError(f"expected a term or a formula, found {arg!r}; write equal(a, b), not a == b")
    if shape and op not in ("var", "fill", "array"):
        shape = ()
    identity = (op, args, data.as_integer_ratio() if op == "num" else data, shape, bound)
    if (reference := _interned.get(identity)) is not None and (known := reference()) is not None:
        return known
    entry, takes_formulas = OPERATORS[op], op in _TAKE_FORMULAS
    if (
        entry.arity not in (None, len(args))
        or (not args and op in COORDINATEWISE)
        or len(bound) != entry.binds(args, shape)
    ):
        raise InputError(f"{op} cannot take {len(args)} arguments and bind {len(bound)} variables")
    free, height, shapes, digests = _NO_SYMBOLS, 0, [], [_data_digest(op, data) if data is not None else _label(op)]
    for arg in args:
        if arg.is_formula != takes_formulas:
            raise InputError(
                "expected a formula such as a <= b" if takes_formulas else "expected a term, not a formula"
            )
        if not arg.free <= free:
            free = arg.free if free <= arg.free else free | arg.free
        if arg.height > height:
            height = arg.height
        shapes.append(arg.shape)
        digests.append(arg.digest)
    if op not in _PLAIN:
        _check(op, args, data, shape, bound)
    if (fitted := entry.shape(shapes, data, shape) if op not in _PLAIN or any(shapes) else ()) is None:
        raise _misfit(op, args)
    if fitted or op not in _PLAIN:
        free = _with_its_own(free, op, data, fitted, bound)
        digests += [part.digest for part in (*fitted, *bound)]
    node: Any = _Draft()
    node.op, node.args, node.data, node.shape, node.bound, node.free, node._kept = (
        op,
        args,
        data,
        fitted,
        bound,
        free,
        {},
    )
    node.digest, serial = hash(tuple(digests)), next(_serials)
    node.key, node.height = (node.digest << 64) + serial, height + len(bound)
    node.sign, node.integer = entry.sign(args, data), not fitted and entry.integer(args, data)
    node.is_formula, node.is_variable = op in _FORMULAS, op == "var" and not args
    node.__class__ = Term
    _interned[identity] = ref(node)
    _recent.append(node)
    if serial & _SWEEP == _SWEEP:
        _forget_the_dead()
    return node  # type: ignore[no-any-return]


def _with_its_own(
    free: frozenset[Symbol], op: str, data: Any, shape: Shape, bound: tuple[Term, ...]
) -> frozenset[Symbol]:
    """A term's free symbols, from those of its arguments."""
    if (bound or op == "named") and (escaped := _escaped(op, data, shape, bound)):
        raise InputError(f"the length of an array cannot depend on {escaped[0]!r}, which is bound inside that array")
    for part in (*shape, *bound):
        free = free if part.free <= free else free | part.free
    if bound:
        return free - {variable.data for variable in bound}
    return free | {data} if op == "var" else free | data.free if op == "named" else free


def _escaped(op: str, data: Any, shape: Shape, bound: tuple[Term, ...]) -> list[Term]:
    """The bound variables that a shape would carry out of their reach."""
    own = data.parameters if op == "named" else bound
    lengths = (*shape, *(size for each in own for size in each.shape)) if own else ()
    return [each for each in own if any(each.data in size.free for size in lengths)]


def _data_digest(op: str, data: Any) -> int:
    if op == "num":
        return hash((abs(data.numerator), data.denominator, data < 0))
    label = f"{data.name} {data.domain} {data.role}" if op == "var" else data.name if op == "named" else str(data)
    return _label(op, label)


@lru_cache(maxsize=10_000)
def _label(op: str, label: str = "None") -> int:
    return zlib.crc32(f"{op} {label}".encode())


def _check(op: str, args: tuple[Term, ...], data: Any, shape: Shape, bound: tuple[Term, ...]) -> None:
    for size in shape:
        if not (size.integer and size.sign):
            raise InputError("a dimension must be a size by its form, as d + 1 or Max(d - 1, 0) is")
    if bound and (not all(variable.is_variable for variable in bound) or len({v.data for v in bound}) < len(bound)):
        raise InputError("only distinct variables can be bound")
    outside = shape
    if op == "var":
        if len(args) != len(data.ranges):
            raise InputError(f"{data.name} takes {len(data.ranges)} arguments, not {len(args)}")
        if data.domain != Domain.REAL and (args or shape):
            raise InputError(f"{data.name}: only a plain scalar has a domain; state the rest as hypotheses")
    elif op == "named" and data.body.is_formula:
        raise InputError("only a term can be abbreviated, not a formula")
    elif op == "named" and [arg.shape for arg in args] != [parameter.shape for parameter in data.parameters]:
        raise InputError(f"{data.name} is given arguments of the wrong number or shape")
    elif op == "at" and not all(index.integer and index.sign == Sign.POSITIVE for index in args[1:]):
        raise InputError(
            "a coordinate is counted from 1, and must be a positive integer by its form, as k + 1 or Max(d - k, 1) is"
        )
    elif op in FOLDS or op == "array":
        outside = (*shape, *args[:-1])
        if any(index.data.domain != Domain.POSITIVE_INTEGER for index in bound):
            raise InputError("an index must be a positive integer")
    elif op == "expect" and [(outcome.data.domain, outcome.shape) for outcome in bound] != [(Domain.REAL, ())]:
        raise InputError("an expectation is over one outcome")
    elif op == "iterate":
        counter, *states = bound
        outside = args[: 1 + len(states)]
        if counter.data.domain != Domain.NATURAL or any(state.data.domain != Domain.REAL for state in states):
            raise InputError("a sequence has a counter from 0 and real values")
        if [arg.shape for arg in args[1:]] != 2 * [state.shape for state in states]:
            raise InputError("a sequence's step must have the shape of its start")
    if (op in FOLDS or op == "iterate") and not args[0].integer:
        raise InputError(f"the count {args[0]!r} is not an integer by its form; wrap it in ceil() or floor()")
    if bound and any(variable.data in part.free for variable in bound for part in outside):
        raise InputError("a bound variable cannot appear in its own range")


def _misfit(op: str, args: tuple[Term, ...]) -> InputError:
    if op in RELATIONS and args[0].shape == args[1].shape:
        return InputError(f"only scalars are ordered, and {args[0]!r} is {describe(args[0].shape)}; compare its norm")
    if op in COORDINATEWISE or op in RELATIONS:
        return InputError(f"shapes differ: {' and '.join(f'{arg!r} is {describe(arg.shape)}' for arg in args)}")
    hint = "; a vector has no transpose, so write dot(u, v) or outer(u, v)" * (op == "transpose")
    name = "a product" if op == "matmul" else op
    return InputError(f"{name} cannot take {' and '.join(f'{arg!r} ({describe(arg.shape)})' for arg in args)}{hint}")


def describe(shape: Shape) -> str:
    if len(shape) == 2:
        return f"a {shape[0]!r} by {shape[1]!r} matrix"
    return f"a vector of length {shape[0]!r}" if shape else "a scalar"


def applied(op: str, *operands: Operand) -> Term:
    """`make`, which also takes Python numbers."""
    return make(op, *map(term, operands))


def number(value: int | Fraction) -> Term:
    return _number(value.numerator, value.denominator)


@lru_cache(maxsize=10_000)
def _number(numerator: int, denominator: int) -> Term:
    return make("num", data=Fraction(int(numerator), int(denominator)))


def term(value: Any) -> Term:
    """A term from a Python number. A float stands for the decimal that was typed: 0.1 is 1/10."""
    if type(value) is Term:
        return value
    if type(value) is int or (isinstance(value, numbers.Rational) and not isinstance(value, bool)):
        return _number(int(value.numerator), int(value.denominator))
    if isinstance(value, float) and math.isfinite(value):
        decimal = Decimal(repr(float(value))).normalize()
        if len(decimal.as_tuple().digits) > 12:
            raise InputError(f"{value!r} looks like a rounded float; write it exactly, as Fraction(1, 3) or x / 3")
        return number(Fraction(decimal))
    hint = "; write equal(a, b), not a == b" if isinstance(value, bool) else "; call it" if callable(value) else ""
    hint = "; declare symbols with attnproof, not SymPy" if type(value).__module__.startswith("sympy") else hint
    raise InputError(f"expected a number or a term, found {value!r}{hint}")


ZERO, ONE = number(0), number(1)
TRUE, FALSE = make("and"), make("or")


def use(symbol: Symbol, *args: Term) -> Term:
    return make("var", *args, data=symbol, shape=symbol.shape)


def variable(name: str, domain: Domain = Domain.REAL, shape: Shape = (), role: str = "") -> Term:
    return use(Symbol(name, domain, shape, role=role))


def new_mark() -> Mark:
    return Mark(next(_serials))


def fresh(name: str, domain: Domain = Domain.REAL, shape: Shape = (), role: str = "") -> Term:
    """A variable that is no other. Its name is only for printing."""
    return use(Symbol(name, domain, shape, role=role, origin=new_mark()))


def fill(value: Operand, shape: Shape) -> Term:
    return make("fill", term(value), shape=shape) if shape else term(value)


def member(value: Term, index: Term, size: Term) -> Term:
    """`value`, which belongs to place `index` of 1..size, and is undefined where there is no such place."""
    return make("member", value, index, size)


def is_zero(value: Term) -> bool:
    return value is ZERO or (value.op == "fill" and value.args[0] is ZERO)


def add(*operands: Operand) -> Term:
    terms = [term(operand) for operand in operands]
    if all(part.op == "num" for part in terms):
        return number(sum(part.data for part in terms))
    parts = [part for part in terms if part is not ZERO]
    shape = next((part.shape for part in parts if part.shape), ())
    parts = [part if part.shape or part.is_formula else fill(part, shape) for part in parts]  # w - c is coordinatewise
    if len({part.shape for part in parts}) == 1:
        parts = [part for part in parts if not is_zero(part)] or parts[:1]
    flat = [piece for part in parts for piece in (part.args if part.op == "add" else (part,))]
    return flat[0] if len(flat) == 1 else make("add", *flat)


def mul(*operands: Operand) -> Term:
    """A product, with its sign in front. A zero factor stays, since the others may be undefined."""
    factors: list[Term] = []
    negative = False
    for part in map(term, operands):
        if part.op == "neg" or (part.op == "num" and part.data < 0):
            negative, part = not negative, -part
        for factor in part.args if part.op == "mul" else (part,):
            if factor.op == "num" and factors and factors[-1].op == "num":
                factor = number(factors.pop().data * factor.data)
            if factor is not ONE:
                factors.append(factor)
    product = make("mul", *factors) if len(factors) > 1 else factors[0] if factors else ONE
    return -product if negative else product


def div(numerator: Operand, denominator: Operand) -> Term:
    top, bottom = term(numerator), term(denominator)
    if top.op == bottom.op == "num" and bottom is not ZERO:
        return number(top.data / bottom.data)
    if top.op == "neg" or (top.op == "num" and top.data < 0):
        return -div(-top, bottom)
    return top if bottom is ONE else make("div", top, bottom)


def equal(left: Operand, right: Operand) -> Term:
    """The formula left = right. The number 0 stands for a zero of any shape."""
    a, b = term(left), term(right)
    return make("eq", fill(0, b.shape) if a is ZERO else a, fill(0, a.shape) if b is ZERO else b)


def implies(condition: Term, consequence: Term) -> Term:
    return consequence if condition is TRUE else make("implies", condition, consequence)


def conjunction(formulas: Iterable[Term]) -> Term:
    whole = make("and", *formulas)
    parts = [piece for part in whole.args for piece in (part.args if part.op == "and" else (part,))]
    return parts[0] if len(parts) == 1 else make("and", *parts)


def universal(bound: Term, body: Term, count: Term | None = None) -> Term:
    """`body` for every value of the variable, or for every value up to `count`."""
    return make("forall", body if count is None else make("implies", bound <= count, body), bound=(bound,))


def subterms(*roots: Term) -> Iterator[Term]:
    """Each distinct subterm once, children first and left to right."""
    seen: dict[Term, None] = {}

    def visit(node: Term) -> None:
        for arg in node.args:
            if arg not in seen:
                if arg.args:
                    visit(arg)
                else:
                    seen[arg] = None
        seen[node] = None

    for root in roots:
        visit(root)
    return iter(seen)


def free_symbols(*terms: Term) -> list[Symbol]:
    """The free symbols, in an order that does not change between runs."""
    found = frozenset[Symbol]().union(*(part.free for part in terms))
    return sorted(
        found, key=lambda s: (s.name, s.role, s.domain, len(s.ranges), [n.key for n in s.shape], str(s.origin))
    )
