"""Substitution that never captures a variable, and the coordinates of vectors and matrices."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import TypeAlias

from ..errors import InputError
from ..memo import kept
from .operators import COORDINATEWISE
from .terms import Domain, Lambda, Symbol, Term, describe, make, subterms, use, variable

Bindings: TypeAlias = Mapping[Symbol, Term | Lambda]


def renamed(old: Term, avoid: Collection[Symbol]) -> Term:
    """A variable like `old`, with primes added until no symbol in `avoid` has its name."""
    taken = {symbol.name for symbol in avoid}
    name = old.data.name
    while name in taken:
        name += "'"
    return make("var", data=old.data._replace(name=name), shape=old.shape)


def fresh_index(*terms: Term, name: str = "k") -> Term:
    avoid = frozenset[Symbol]().union(*(part.free for part in terms))
    return renamed(variable(name, Domain.POSITIVE_INTEGER, role="index"), avoid)


def fresh_indices(count: int, *terms: Term) -> tuple[Term, ...]:
    indices: tuple[Term, ...] = ()
    for name in "kl"[:count]:
        indices += (fresh_index(*terms, *indices, name=name),)
    return indices


def apply(function: Lambda, *args: Term) -> Term:
    if len(args) != len(function.parameters):
        raise InputError(f"expected a function of {len(args)} arguments, found one of {len(function.parameters)}")
    return substitute(function.body, {p.data: arg for p, arg in zip(function.parameters, args, strict=True)})


@kept
def meaning(abbreviation: Term) -> Term:
    return apply(abbreviation.data, *abbreviation.args)


def unfold(node: Term) -> Term:
    """The term that gives this one its value: what an abbreviation stands for, or a member without its place."""
    while node.op in ("named", "member"):
        node = meaning(node) if node.op == "named" else node.args[0]
    return node


@kept
def expand(node: Term) -> Term:
    """The term with no abbreviation left in it."""
    plain = unfold(node)
    return with_args(plain, *map(expand, plain.args))


def with_args(node: Term, *args: Term) -> Term:
    return make(node.op, *args, data=node.data, shape=node.shape, bound=node.bound)


def substitute(root: Term, bindings: Bindings) -> Term:
    pairs = [pair for pair in bindings.items() if pair[0] in root.free]
    is_same = all(type(value) is Term and value.is_variable and value.data == symbol for symbol, value in pairs)
    return root if is_same else _substituted(root, frozenset(pairs))


@lru_cache(maxsize=100_000)
def _substituted(root: Term, pairs: frozenset[tuple[Symbol, Term | Lambda]]) -> Term:
    bindings, done = dict(pairs), dict[Term, Term]()
    replaced = frozenset(bindings)

    def visit(node: Term) -> Term:
        if replaced.isdisjoint(node.free):
            return node
        if (found := done.get(node)) is None:
            found = done[node] = rebuild(node)
        return found

    def rebuild(node: Term) -> Term:
        if node.data is None and not node.shape and not node.bound:
            return make(node.op, *map(visit, node.args))
        if node.op == "named" and not node.data.free.isdisjoint(replaced):
            return visit(meaning(node))  # the name would now stand for something else
        shape = tuple(map(visit, node.shape))
        if node.bound:
            return rebuild_binder(node, shape)
        args = tuple(map(visit, node.args))
        if node.op != "var" or node.data not in bindings:
            return make(node.op, *args, data=node.data, shape=shape)
        value = bindings[node.data]
        result = (
            apply(value, *args) if isinstance(value, Lambda) else apply(Lambda((), value), *args) if args else value
        )
        if result.shape != shape or result.is_formula:
            raise InputError(f"{node.data.name} is {describe(shape)}, so it cannot be {result!r}")
        return result

    def rebuild_binder(node: Term, shape: tuple[Term, ...]) -> Term:
        inner = {symbol: value for symbol, value in bindings.items() if symbol in node.free}
        incoming = frozenset[Symbol]().union(*(value.free for value in inner.values()))
        bound: list[Term] = []
        for old in node.bound:
            lengths = tuple(map(visit, old.shape))
            new = old if lengths == old.shape else use(old.data._replace(shape=lengths))
            others = {v.data for v in (*node.bound, *bound) if v is not old}
            if new.data in incoming or (new is not old and new.data in node.free | others):
                new = renamed(new, incoming | node.free | others | {old.data})
            if new is not old:
                inner[old.data] = new
            bound.append(new)
        args = (substitute(arg, inner) for arg in node.args)
        return make(node.op, *args, data=node.data, shape=shape, bound=tuple(bound))

    return visit(root)


def open_binder(node: Term, *values: Term) -> Term:
    """The body of a sum, array or quantifier at these values of its variables."""
    return apply(Lambda(node.bound, node.args[-1]), *values)


@lru_cache(maxsize=50_000)
def entry(node: Term, *indices: Term) -> Term:
    """One coordinate, as a scalar term. Products of vectors and matrices become sums."""
    if not node.shape and node.op != "matmul":
        return node
    node = unfold(node)
    match node.op:
        case op if op in COORDINATEWISE:
            return make(op, *(entry(arg, *indices) if arg.shape else arg for arg in node.args))
        case "fill":
            return node.args[0]
        case "array":
            return open_binder(node, *indices)
        case "transpose":
            return entry(node.args[0], *reversed(indices))
        case "outer":
            return make("mul", entry(node.args[0], indices[0]), entry(node.args[1], indices[1]))
        case "matmul":
            left, right = node.args
            k, split = fresh_index(node, *indices), len(left.shape) - 1
            product = make("mul", entry(left, *indices[:split], k), entry(right, k, *indices[split:]))
            return make("sum", right.shape[0], product, bound=(k,))
        case "sum":
            j = fresh_index(node, *indices, name=node.bound[0].data.name)
            return make("sum", node.args[0], entry(open_binder(node, j), *indices), bound=(j,))
        case "expect":
            outcome = renamed(node.bound[0], node.free.union(*(index.free for index in indices)))
            return make("expect", entry(open_binder(node, outcome), *indices), bound=(outcome,))
    return make("at", node, *indices)


def reads_within_range(root: Term, arrays: Collection[Symbol]) -> bool:
    """Whether every coordinate that may come from these arrays is read by an index known to be within the dimension.

    Vectors are equal when their coordinates 1..d are, so only such a term keeps its value when equals replace equals.
    """

    def check(node: Term, counts: Mapping[Symbol, Term]) -> bool:
        if not any(part.op == "at" for part in subterms(node)):
            return True
        if (
            node.op == "at"
            and not node.args[0].free.isdisjoint(sources)
            and not all(
                (index.is_variable and counts.get(index.data) is size)
                or (index.op == size.op == "num" and index.data <= size.data)
                for index, size in zip(node.args[1:], node.args[0].shape, strict=True)
            )
        ):
            return False
        rebound = {index.data for index in node.bound}
        inner = {index: count for index, count in counts.items() if index not in rebound and not count.free & rebound}
        sizes = node.shape if node.op == "array" else node.args[:1] if node.op in ("sum", "maximum", "argmax") else ()
        inner.update((index.data, size) for index, size in zip(node.bound, sizes, strict=False))
        return all(check(arg, inner) for arg in node.args)

    whole = expand(root)
    sources = {*arrays, *(state.data for node in subterms(whole) for state in node.bound if state.shape)}
    return check(whole, {})
