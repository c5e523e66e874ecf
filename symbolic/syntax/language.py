"""The words in which results are written: parameters, vectors, sums, sequences and quantifiers."""

import inspect
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from ..kernel.errors import InputError
from ..kernel.logic.definedness import conditions
from ..kernel.logic.substitution import fresh_index, fresh_indices, renamed, substitute, unfold
from ..kernel.logic.terms import (
    ONE,
    ZERO,
    Domain,
    Lambda,
    Operand,
    Shape,
    Symbol,
    Term,
    add,
    conjunction,
    fill,
    fresh,
    implies,
    make,
    subterms,
    term,
    universal,
    use,
    variable,
)
from .functions import relu

pi = make("pi")


def checked_name(name: str) -> str:
    if (
        not isinstance(name, str)
        or not re.fullmatch(r"[^\W\d_]\w*", name)
        or name != unicodedata.normalize("NFKC", name)
    ):
        raise InputError(f"{name!r} cannot be a name: use a letter followed by letters, digits or underscores")
    return name


def declare(names: str, make_one: Callable[[str], Any]) -> Any:
    found = tuple(make_one(checked_name(name)) for name in names.replace(",", " ").split())
    if not found:
        raise InputError("no name was given")
    return found[0] if len(found) == 1 else found


def sizes(names: str) -> Any:
    """Positive integers, such as `d, N = sizes("d N")`."""
    return declare(names, lambda name: variable(name, Domain.POSITIVE_INTEGER))


def naturals(names: str) -> Any:
    """Integers from 0."""
    return declare(names, lambda name: variable(name, Domain.NATURAL))


def positive(names: str) -> Any:
    return declare(names, lambda name: variable(name, Domain.POSITIVE))


def nonnegative(names: str) -> Any:
    return declare(names, lambda name: variable(name, Domain.NONNEGATIVE))


def real(names: str) -> Any:
    return declare(names, variable)


def vectors(names: str, length: Operand) -> Any:
    return declare(names, lambda name: variable(name, shape=(term(length),)))


def matrices(names: str, rows: Operand, columns: Operand) -> Any:
    return declare(names, lambda name: variable(name, shape=(term(rows), term(columns))))


def as_shape(shape: Operand | Sequence[Operand]) -> Shape:
    return tuple(map(term, shape if isinstance(shape, Sequence) else (shape,)))


@dataclass(frozen=True)
class Function:
    """An unknown function or indexed family; call it to get a term."""

    symbol: Symbol

    def __call__(self, *args: Operand) -> Term:
        return use(self.symbol, *map(term, args))

    def __repr__(self) -> str:
        return f"the function {self.symbol.name}"


def symbol_of(key: Any) -> Symbol:
    if isinstance(key, Function) or (isinstance(key, Term) and key.is_variable):
        symbol: Symbol = key.symbol if isinstance(key, Function) else key.data
        return symbol
    raise InputError(f"expected a symbol, a family or an unknown function, found {key!r}")


def as_formula(value: Any) -> Term:
    if not isinstance(value, Term) or not value.is_formula:
        hint = "; write equal(a, b), not a == b" if isinstance(value, bool) else ""
        raise InputError(f"expected a formula such as a <= b, found {value!r}{hint}")
    return value


def family(names: str, count: Operand, shape: Operand | Sequence[Operand] = ()) -> Any:
    """Scalars, vectors or matrices indexed by 1..count, such as `c = family("c", M)`."""
    if not term(count).integer:
        raise InputError(f"the number of members {count!r} is not an integer; wrap it in ceil()")
    return declare(names, lambda name: Function(Symbol(name, shape=as_shape(shape), ranges=(term(count),))))


def function(names: str, arguments: int = 1, shape: Operand | Sequence[Operand] = ()) -> Any:
    """Unknown functions of real or vector arguments. The hypotheses say all that is known of them."""
    return declare(names, lambda name: Function(Symbol(name, shape=as_shape(shape), ranges=(None,) * arguments)))


def parameter_names(body: Callable[..., Any]) -> list[str]:
    if not callable(body):
        raise InputError(f"expected a function such as `lambda j: ...`, found {body!r}")
    if isinstance(body, Function):
        return [f"u{place + 1}" if len(body.symbol.ranges) > 1 else "u" for place in range(len(body.symbol.ranges))]
    parameters = inspect.signature(body).parameters.values()
    return [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def extents(symbol: Symbol) -> list[Term]:
    """The counts and lengths that a symbol was declared with."""
    return [size for size in (*symbol.ranges, *symbol.shape) if size is not None]


def bind(
    variables: Sequence[Term], build: Callable[..., Sequence[Operand]], *outside: Term
) -> tuple[tuple[Term, ...], list[Term]]:
    """Bound variables named like `variables`, and what `build` makes of them. Nothing outside is captured."""
    unique = [fresh(v.data.name, v.data.domain, v.shape, v.data.role) for v in variables]
    bodies = list(map(term, build(*unique)))
    own = {v.data for v in unique}
    lengths = (size for v in variables for size in v.shape)
    taken = frozenset[Symbol]().union(*(part.free for part in (*bodies, *outside, *lengths))) - own
    for symbol in taken:
        if any(size.free & own for size in extents(symbol)):
            raise InputError(f"the size of '{symbol.name}' cannot depend on a bound variable; quantify over it too")
    inner = {bound.data for body in bodies for bound in _binders(body)}
    final: list[Term] = []
    for each in variables:
        final.append(renamed(each, taken | inner | {v.data for v in final}))
    renaming = {old.data: new for old, new in zip(unique, final, strict=True)}
    return tuple(final), [substitute(body, renaming) for body in bodies]


def _binders(node: Term) -> list[Term]:
    return [bound for part in subterms(node) for bound in part.bound] if node.height else []


def only_parameter(body: Callable[..., Any]) -> str:
    names = ["m"] if isinstance(body, Function | Abbreviation) else parameter_names(body)
    if len(names) != 1:
        raise InputError("expected a function of one index or token, such as `lambda j: ...`")
    return names[0]


def index(name: str) -> Term:
    return variable(name, Domain.POSITIVE_INTEGER, role="index")


@dataclass(frozen=True)
class Abbreviation:
    """A named function, made by `define`."""

    name: str
    body: Callable[..., Operand]

    def __call__(self, *args: Operand) -> Term:
        values = list(map(term, args))
        names = parameter_names(self.body)
        if len(names) != len(values):
            raise InputError(f"{self.name} takes {len(names)} arguments, not {len(values)}")
        like = [
            variable(name, Domain.of(True, value.sign) if value.integer else Domain.REAL, value.shape)
            for name, value in zip(names, values, strict=True)
        ]
        try:
            parameters, (body,) = bind(like, lambda *inner: [self.body(*inner)])
            return make("named", *values, data=Lambda(parameters, body, self.name))
        except InputError:  # where an argument fixes a shape, the name would hide it, so the term is written out
            return _abbreviated(self.body(*values))


def _abbreviated(value: Operand) -> Term:
    if term(value).is_formula:
        raise InputError("only a term can be abbreviated, not a formula")
    return term(value)


def define(name: str, value: Operand | Callable[..., Operand]) -> Any:
    """An abbreviation. It is transparent to the proofs, and reports print the name."""
    if callable(value):
        return Abbreviation(checked_name(name), value)
    return make("named", data=Lambda((), term(value), checked_name(name)))


def sequence(names: str, start: Operand | Sequence[Operand], step: Callable[..., Any]) -> Any:
    """Sequences from t = 0, defined together: `step(t, *values)` gives the values at t + 1."""
    labels = names.replace(",", " ").split()
    starts = list(map(term, start if isinstance(start, Sequence) else (start,)))
    if len(labels) != len(starts) or len(parameter_names(step)) != 1 + len(starts):
        raise InputError("a sequence needs one start for each name, and a step such as `lambda t, w: ...`")
    counter = variable(parameter_names(step)[0], Domain.NATURAL, role="index")
    like = [variable(checked_name(n), shape=value.shape, role="state") for n, value in zip(labels, starts, strict=True)]
    bound, steps = bind([counter, *like], lambda *v: step(*v) if len(like) > 1 else [step(*v)], *starts)

    def component(place: int) -> Callable[[Operand], Term]:
        def at(t: Operand) -> Term:
            own = renamed(bound[0], frozenset[Symbol]().union(*(part.free for part in (term(t), *starts, *steps))))
            rules = (substitute(rule, {bound[0].data: own}) for rule in steps)
            return make("iterate", term(t), *starts, *rules, data=place, bound=(own, *bound[1:]))

        return at

    return component(0) if len(labels) == 1 else tuple(map(component, range(len(labels))))


@runtime_checkable
class Ranged(Protocol):
    """Tokens that a sum or a quantifier can range over."""

    def ranges(self) -> list[tuple[Term, Callable[[Term], Any]]]:
        """For each class: its size, and the token at an index."""


def _over(over: Operand | Ranged, body: Callable[[Any], Operand]) -> list[tuple[Term | None, Term, Term]]:
    """(index, count, body) for each class; a class of one token needs no index."""
    name = only_parameter(body)
    found: list[tuple[Term | None, Term, Term]] = []
    for count, member in over.ranges() if isinstance(over, Ranged) else [(term(over), lambda i: i)]:
        if count is ONE:
            found.append((None, count, term(body(member(ONE)))))
        else:
            (j,), (inner,) = bind([index(name)], lambda i, member=member: [body(member(i))], count)
            found.append((j, count, inner))
    return found


def total(over: Operand | Ranged, body: Callable[[Any], Operand]) -> Term:
    """The sum over 1..n, or over tokens: `total(M, lambda m: c(m))`, `total(H.train, lambda j: j.y * j.x)`."""
    return add(*(inner if j is None else make("sum", n, inner, bound=(j,)) for j, n, inner in _over(over, body)))


def mean(over: Operand | Ranged, body: Callable[[Any], Operand]) -> Term:
    count = add(*(size for size, _ in over.ranges())) if isinstance(over, Ranged) else term(over)
    return 1 / count * total(over, body)


def largest(over: Operand | Ranged, body: Callable[[Any], Operand]) -> Term:
    ranges = _over(over, body)
    if isinstance(over, Ranged) and unfold(ranges[0][1]) is ZERO:
        raise InputError("there is no largest value over no tokens")
    return Max(*(inner if j is None else make("maximum", n, inner, bound=(j,)) for j, n, inner in ranges))


def vector(length: Operand, coordinate: Callable[[Term], Operand]) -> Term:
    """The vector with these coordinates, counted from 1."""
    bound, (body,) = bind([index(only_parameter(coordinate))], lambda k: [coordinate(k)], term(length))
    return make("array", body, shape=(term(length),), bound=bound)


def stack(count: Operand, row: Callable[[Term], Term]) -> Term:
    """The matrix with these rows. `M[k]` gives one back."""
    (k,), (body,) = bind([index(only_parameter(row))], lambda k: [row(k)], term(count))
    if len(body.shape) != 1:
        raise InputError(f"the rows of a matrix are vectors, and {body!r} is not; for scalars use vector()")
    column = fresh_index(body, k, term(count), name="l")
    return make("array", body[column], shape=(term(count), *body.shape), bound=(k, column))


@dataclass(frozen=True)
class Space:
    """What `forall` can range over, besides 1..n and tokens."""

    domain: Domain = Domain.REAL
    shape: Shape = ()


Reals, Naturals, PositiveIntegers = Space(), Space(Domain.NATURAL), Space(Domain.POSITIVE_INTEGER)


def Vectors(length: Operand) -> Space:
    return Space(shape=(term(length),))


def Matrices(rows: Operand, columns: Operand) -> Space:
    return Space(shape=(term(rows), term(columns)))


def forall(over: Operand | Ranged | Space | tuple[Space, ...], body: Callable[..., Any]) -> Term:
    """`forall(M, lambda m: ...)`, `forall(H.train, lambda j: ...)`, `forall(Vectors(d), lambda u, v: ...)`."""
    if not isinstance(over, Space | tuple):
        return conjunction(inner if j is None else universal(j, inner, n) for j, n, inner in _over(over, body))
    names = parameter_names(body)
    spaces = over if isinstance(over, tuple) else (over,) * len(names)
    if len(spaces) != len(names) or not all(isinstance(space, Space) for space in spaces):
        raise InputError("give one space for each variable, as in forall((Reals, Vectors(d)), lambda t, v: ...)")
    like = [variable(name, s.domain, s.shape, role="bound") for name, s in zip(names, spaces, strict=True)]
    variables, (formula,) = bind(like, lambda *values: [body(*values)])
    for bound in reversed(variables):
        formula = universal(bound, *_with_limit(bound, formula))
    return formula


def _with_limit(n: Term, formula: Term) -> tuple[Term, Term | None]:
    """Takes an upper limit such as `n < T` out of a condition, since only a finite range can be checked at a point."""
    if formula.op != "implies" or not n.integer:
        return formula, None
    condition, conclusion = formula.args
    parts = condition.args if condition.op == "and" else (condition,)
    for part in (part for part in parts if part.op in ("le", "lt", "ge", "gt")):
        small, large = part.args if part.op in ("le", "lt") else reversed(part.args)
        is_guarded = part is not parts[0] and bool(conditions(large))  # it may be defined only by what is before it
        if small is n and large.integer and n.data not in large.free and not is_guarded:
            others = conjunction(other for other in parts if other is not part)
            return implies(others, conclusion), large - 1 if part.op in ("lt", "gt") else large
    return formula, None


def minimises(point: Term, objective: Callable[[Term], Term]) -> Term:
    """The hypothesis that `point` is a global minimiser. Where the objective is quadratic, samplers solve for it."""
    return forall(Space(shape=point.shape), lambda v: objective(point) <= objective(v))


def eigenvalues_at_least(bound: Operand, matrix: Term) -> Term:
    """For a symmetric matrix; in general, for its symmetric part."""
    return forall(Vectors(matrix.shape[0]), lambda v: bound * norm(v) ** 2 <= dot(v, matrix @ v))


def eigenvalues_at_most(bound: Operand, matrix: Term) -> Term:
    return forall(Vectors(matrix.shape[0]), lambda v: dot(v, matrix @ v) <= bound * norm(v) ** 2)


def zeros(*shape: Operand) -> Term:
    return fill(0, as_shape(shape))


def ones(*shape: Operand) -> Term:
    return fill(1, as_shape(shape))


def identity(size: Operand) -> Term:
    """For hypotheses and instances. A head needs none: `H.x` is already the identity on that slot."""
    k, l = fresh_indices(2, term(size))
    return make("array", relu(1 - abs(k - l)), shape=(term(size),) * 2, bound=(k, l))


def dot(u: Term, v: Term) -> Term:
    return term(u) @ v


def outer(u: Term, v: Term) -> Term:
    return make("outer", u, v)


def norm(value: Term) -> Term:
    """The Euclidean norm of a vector, the operator norm of a matrix, or the absolute value of a scalar."""
    return make("norm", value) if term(value).shape else abs(term(value))


def Max(first: Operand, *others: Operand) -> Term:
    return make("max", *map(term, (first, *others))) if others else term(first)


def Min(first: Operand, *others: Operand) -> Term:
    return make("min", *map(term, (first, *others))) if others else term(first)
