"""Normal forms: the linearity of sums, and the unfolding of recursive definitions.

Terms with the same normal form have the same value, for every size. Here every function is total: 1/0, the logarithm
or a fractional power of a number <= 0, and an empty sum or maximum are all 0. `definedness` shows separately that a
statement never relies on that.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType

from flint import fmpz

from ..balls import Undecided, is_exact, rational
from ..errors import RuleError
from ..memo import kept
from . import polynomials as P
from .operators import COORDINATEWISE, OPERATORS, RELATIONS, Sign
from .polynomials import Monomial, Polynomial
from .substitution import entry, fresh_indices, open_binder, substitute, unfold
from .terms import FALSE, TRUE, ZERO, Domain, Symbol, Term, applied, make, mul, number, subterms, universal, variable

HALF = Fraction(1, 2)
MOST_UNROLLED_TERMS = 4
MOST_PLAIN_TERMS = 64  # where a term reads no array and holds no sum, so that nothing multiplies
MOST_UNROLLED_STEPS = 4
MOST_ORDERINGS = 240


@kept
def normal(node: Term) -> Polynomial:
    """The normal form of a scalar."""
    if node.shape or node.is_formula:
        raise RuleError("only a scalar has a polynomial normal form")
    found = _normal(unfold(node))
    return found if type(found) is MappingProxyType else MappingProxyType(found)


@kept
def canonical(node: Term) -> Term:
    """The one term that stands for all scalars, arrays or formulas with this normal form."""
    if node.is_formula:
        return _formula(node)
    if not node.shape:
        return P.to_term(normal(node))
    indices = fresh_indices(len(node.shape), node)
    return _array(node.shape, indices, normal(entry(node, *indices)))


def same(a: Term, b: Term) -> bool:
    return a is b or canonical(a) is canonical(b)


def coordinatewise(equation: Term) -> Term:
    """An equation between vectors or matrices, as a statement about every coordinate."""
    left, right = equation.args
    indices = fresh_indices(len(left.shape), equation)
    body = make("eq", entry(left, *indices), entry(right, *indices))
    for index, size in reversed(list(zip(indices, left.shape, strict=True))):
        body = universal(index, body, size)
    return body


def _normal(node: Term) -> Polynomial:
    args = node.args
    match node.op:
        case "num":
            return P.constant(node.data)
        case "pi":
            return P.atom(node)
        case "var":
            return P.atom(_call(node))
        case "add":
            return P.plus(*map(normal, args))
        case "neg":
            return P.scale(normal(args[0]), -1)
        case "mul":
            return P.times(*map(normal, args))
        case "div":
            return P.times(normal(args[0]), inverse(normal(args[1])))
        case "sqrt":
            return _power(args[0], P.constant(HALF))
        case "pow":
            return _power(args[0], normal(args[1]))
        case "abs":
            return absolute(normal(args[0]))
        case "relu":
            return _relu(normal(args[0]))
        case "max" | "min":
            return _extreme(node.op, args)
        case op if (means := OPERATORS[op].means) is not None:
            return normal(means(node, applied))
        case op if op in COORDINATEWISE and len(args) == 1:
            return _function(op, canonical(args[0]))
        case "matmul":
            return normal(entry(node))
        case "norm":
            return _norm(args[0])
        case "at" | "iterate":
            return _coordinate(unfold(args[0]), args[1:]) if node.op == "at" else _coordinate(node, ())
        case "sum":
            return _sum(node)
        case "maximum" | "argmax":
            return _search_over(node)
        case "expect":
            return _expectation(node)
        case "indicator":
            event = canonical(args[0])
            return P.constant(int(event is TRUE)) if event in (TRUE, FALSE) else P.atom(make("indicator", event))
    raise RuleError(f"{node.op} has no normal form")


def _call(node: Term) -> Term:
    return make("var", *map(canonical, node.args), data=node.data, shape=node.shape)


def _coordinate(whole: Term, indices: Sequence[Term]) -> Polynomial:
    if whole.op == "iterate":
        earlier = _one_step_back(whole)
        if earlier is not None:
            return normal(entry(earlier, *indices))
        whole = _sequence(whole)
    elif whole.op == "var":
        whole = _call(whole)
    else:
        return normal(entry(whole, *indices))
    return P.atom(make("at", whole, *map(_count, indices)) if indices else whole)


def _rebuild(p: Polynomial, function: Callable[[Polynomial], Polynomial]) -> tuple[Fraction, Polynomial]:
    """A multiplicative function of `p`, taken factor by factor; the numeric coefficient is returned as it is."""
    coefficient, shared, factors = P.factorise(p)
    parts = [P.power(function(P.atom(node, 1 if e > 0 else -1)), abs(e)) for node, e in shared]
    return coefficient, P.times(*parts, *(P.power(function(factor), e) for factor, e in factors))


def inverse(p: Polynomial) -> Polynomial:
    def reciprocal(factor: Polynomial) -> Polynomial:
        whole = P.to_term(factor)
        if len(factor) == 1:
            ((node, exponent),) = next(iter(factor))
            if node.op == "div":
                return P.power(normal(node.args[1]), exponent) if exponent > 0 else P.atom(node, -exponent)
            if node.sign == Sign.POSITIVE:
                return P.atom(node, -exponent)
        return P.atom(make("div", number(1), whole))

    if not p:
        return {}
    coefficient, product = _rebuild(p, reciprocal)
    return P.scale(product, 1 / coefficient)


def _cancelled(p: Polynomial) -> Polynomial:
    """The same value, without each 1/D whose positive denominator divides what it multiplies, as in (N + 1)/(N + 1)."""
    for reciprocal in (node for node in P.atoms(p) if node.op == "div" and node.sign == Sign.POSITIVE):
        over = {monomial: c for monomial, c in p.items() if dict(monomial).get(reciprocal) == 1}
        if not over:
            continue
        coefficient, shared, factors = P.factorise(P.divide_monomial(over, ((reciprocal, 1),)))
        denominator = normal(reciprocal.args[1])
        if any(factor == denominator for factor, _ in factors):
            others = (P.power(factor, exponent - (factor == denominator)) for factor, exponent in factors)
            p = P.plus(P.minus(p, over), P.times({shared: coefficient}, *others))
    return p


def absolute(p: Polynomial) -> Polynomial:
    def magnitude(factor: Polynomial) -> Polynomial:
        whole = P.to_term(factor)
        return factor if whole.sign else P.atom(make("abs", whole))

    if not (p := _cancelled(p)):
        return {}
    coefficient, product = _rebuild(p, magnitude)
    return P.scale(product, abs(coefficient))


def _relu(p: Polynomial) -> Polynomial:
    """(u + |u|) / 2, so that relu(u) - relu(-u) = u needs no rule of its own."""
    return P.scale(P.plus(p, absolute(p)), HALF)


def _power(base: Term, exponent: Polynomial) -> Polynomial:
    value = P.as_constant(exponent)
    if value is None:
        whole = canonical(base)
        return P.constant(1) if whole is number(1) else P.atom(make("pow", whole, P.to_term(exponent)))
    plain = unfold(base)
    if plain.op == "norm" and len(plain.args[0].shape) == 1 and value > 0 and value % 2 == 0:
        return P.power(normal(make("matmul", plain.args[0], plain.args[0])), int(value) // 2)
    if plain.op == "abs" and value % 2 == 0:
        return _power(plain.args[0], exponent)
    root = normal(base) if value.denominator == 1 else _root(normal(base), value.denominator)
    return P.power(root if value >= 0 else inverse(root), abs(value.numerator))


def _root(p: Polynomial, degree: int) -> Polynomial:
    value = P.as_constant(p)
    if value is not None:
        if value <= 0:
            return {}
        if degree < 2**16:
            guess = Fraction(*(int(fmpz(part).root(degree)) for part in value.as_integer_ratio()))
            if guess**degree == value:
                return P.constant(guess)
    return P.atom(make("pow", P.to_term(p), number(Fraction(1, degree))))


def _extreme(op: str, args: Iterable[Term]) -> Polynomial:
    parts = {piece for part in map(canonical, args) for piece in (part.args if part.op == op else (part,))}
    numbers = [part for part in parts if part.op == "num"]
    if numbers:
        parts = parts - set(numbers) | {(max if op == "max" else min)(numbers, key=lambda part: part.data)}
    if len(parts) == 1:
        return normal(parts.pop())
    if len(parts) == 2 and ZERO in parts:
        other = normal((parts - {ZERO}).pop())
        return _relu(other) if op == "max" else P.minus(other, _relu(other))
    return P.atom(make(op, *sorted(parts, key=lambda part: part.key)))


def _function(op: str, argument: Term) -> Polynomial:
    if argument.op == "num" and (value := OPERATORS[op].ball) is not None:
        with suppress(Undecided):
            if is_exact(found := value(rational(argument.data))):
                return P.constant(P.to_fraction(found))
    if op in ("floor", "ceil"):
        whole = {m: c for m, c in normal(argument).items() if P.monomial_term(m, c).integer}
        if whole:
            return P.plus(whole, _function(op, P.to_term(P.minus(normal(argument), whole))))
    elif op == "log" and argument.op == "exp":
        return normal(argument.args[0])
    return P.atom(make(op, argument))


def _norm(whole: Term) -> Polynomial:
    """Factors that are the same in every coordinate come out as absolute values."""
    indices = fresh_indices(len(whole.shape), whole)
    coordinate = normal(entry(whole, *indices))
    if not coordinate:
        return {}
    coefficient, shared, factors = P.factorise(coordinate)
    outside, inside = [P.constant(coefficient)], list[Polynomial]()
    for factor in (*(P.atom(node, e) for node, e in shared), *(P.power(factor, e) for factor, e in factors)):
        varies = any(index.data in node.free for node in P.atoms(factor) for index in indices)
        (inside if varies else outside).append(factor)
    # A matrix has the norm of its transpose; and the sign and scale must not depend on what the indices were called.
    options = []
    for way in (1, -1)[: len(indices)]:
        leading = P.ordered(normal(_array(whole.shape[::way], indices[::way], P.times(*inside)).args[0]))[0][1]
        options.append((_array(whole.shape[::way], indices[::way], P.scale(P.times(*inside), 1 / leading)), leading))
    array, leading = min(options, key=lambda option: option[0].key)
    return P.times(*map(absolute, outside), P.scale(P.atom(make("norm", array)), abs(leading)))


def _standard_names(variables: Sequence[Term], bodies: Sequence[Term]) -> dict[Symbol, Term]:
    """Names that depend only on the depth of the binders inside, and that capture nothing."""
    taken = {symbol.name for body in bodies for symbol in body.free - {v.data for v in variables}}
    start = 1 + max(body.height for body in bodies)
    names = (name for level in itertools.count(start) if (name := f"#{level}") not in taken)
    return {v.data: variable(next(names), v.data.domain, v.shape, role="bound") for v in variables}


def _array(shape: tuple[Term, ...], indices: Sequence[Term], coordinate: Polynomial) -> Term:
    body = P.to_term(coordinate)
    names = _standard_names(indices, [body, *shape])
    return make("array", canonical(substitute(body, names)), shape=shape, bound=tuple(names.values()))


def _rebind(node: Term) -> Term:
    """A binder with canonical arguments and standard names."""
    args = list(map(_count, node.args))
    names = _standard_names(node.bound, args)
    renamed = (_count(substitute(arg, names)) for arg in args)
    return make(node.op, *renamed, data=node.data, bound=tuple(names.values()))


def _last_index(count: Term, most: int) -> Term | None:
    """count - 1, where the count is plainly a natural number plus 1, 2, ..., `most`."""
    p = normal(count)
    if not 1 <= p.get((), 0) <= most:
        return None
    earlier = P.to_term(P.minus(p, P.constant(1)))
    return earlier if earlier.sign and earlier.integer else None


def _is_empty(count: Term) -> bool:
    return bool(P.sign(normal(count), -1))


def _one_step_back(node: Term) -> Term | None:
    counter, *states = node.bound
    if _is_empty(node.args[0]):
        return node.args[1 + int(node.data)]
    last = _last_index(node.args[0], MOST_UNROLLED_STEPS)
    if last is None:
        return None
    before = {s.data: make("iterate", last, *node.args[1:], data=i, bound=node.bound) for i, s in enumerate(states)}
    return substitute(node.args[1 + len(states) + int(node.data)], {counter.data: last, **before})


def _sequence(node: Term) -> Term:
    # The count is left out of the naming, so that terms of one sequence differ in nothing else.
    outline = _rebind(make("iterate", ZERO, *node.args[1:], data=node.data, bound=node.bound))
    count = _count(node.args[0])
    if any(v.data in count.free for v in outline.bound):
        return _rebind(node)
    return make("iterate", count, *outline.args[1:], data=node.data, bound=outline.bound)


def _count(count: Term) -> Term:
    """The canonical form, unless it would hide that a count or index is a positive integer."""
    plain = canonical(count)
    return count if count.integer and (not plain.integer or plain.sign < count.sign) else plain


def _search_over(node: Term) -> Polynomial:
    count, body = node.args
    if node.op == "maximum":
        size = canonical(count)
        if size.op == "num" and 1 <= size.data <= (MOST_PLAIN_TERMS if _is_plain(body) else MOST_UNROLLED_TERMS):
            return _extreme("max", (open_binder(node, number(i + 1)) for i in range(int(size.data))))
        if size.sign == Sign.POSITIVE and node.bound[0].data not in canonical(body).free:
            return normal(body)
    return P.atom(_rebind(node))


def _sum(node: Term) -> Polynomial:
    count, body = node.args
    if _is_empty(count):
        return {}
    last = _last_index(count, MOST_UNROLLED_TERMS)
    if last is not None:
        rest = make("sum", last, body, bound=node.bound)
        return P.plus(normal(rest), normal(open_binder(node, canonical(last + 1))))
    size, (index,) = _count(count), node.bound

    def of_monomial(monomial: Monomial) -> Polynomial:
        product = P.monomial_term(monomial)
        if monomial and size.op == "num" and size.data <= MOST_PLAIN_TERMS and _is_plain(product):
            return P.plus(*(normal(substitute(product, {index.data: number(i + 1)})) for i in range(int(size.data))))
        return _contract(index, size, monomial) if monomial else _relu(normal(size))

    return _linearly(node, of_monomial)


def _is_plain(node: Term) -> bool:
    return not node.height and not any(part.op == "at" or (part.op == "var" and part.args) for part in subterms(node))


def _linearly(node: Term, of_monomial: Callable[[Monomial], Polynomial]) -> Polynomial:
    """A linear binder, from its value on each product of the factors that hold its variable."""
    bound, parts = node.bound[0].data, []
    for monomial, coefficient in normal(node.args[-1]).items():
        outside = tuple(factor for factor in monomial if bound not in factor[0].free)
        inside = tuple(factor for factor in monomial if bound in factor[0].free)
        parts.append(P.times({outside: coefficient}, of_monomial(inside)))
    return P.plus(*parts)


def _expectation(node: Term) -> Polynomial:
    """Sums come out. On functions with no integral it is any linear extension of the integral, so it has no sign."""
    (outcome,) = node.bound

    def of_monomial(monomial: Monomial) -> Polynomial:
        sizes, factors = _flatten(P.monomial_term(monomial), {outcome: ZERO})
        whole = make("expect", mul(*factors), bound=node.bound)
        for index in reversed(list(sizes)[1:]):
            whole = make("sum", sizes[index], whole, bound=(index,))
        return normal(whole) if len(sizes) > 1 else P.atom(_rebind(whole))

    return _linearly(node, lambda inside: of_monomial(inside) if inside else P.constant(1))


@lru_cache(maxsize=50_000)
def _contract(index: Term, size: Term, monomial: Monomial) -> Polynomial:
    """The sum of a monomial, merged with the sums inside it into one sum over several indices."""
    sizes, factors = _flatten(P.monomial_term(monomial), {index: size})
    bodies = [*map(canonical, factors), *sizes.values()]
    names = list(_standard_names(list(sizes), bodies).values())
    candidates = (_nest(order, sizes, factors, names) for order in _orderings(sizes, factors))
    coefficient, whole = min(candidates, key=lambda candidate: (candidate[1].key, -candidate[0]))
    return P.scale(P.atom(whole), coefficient)


def _flatten(product: Term, sizes: dict[Term, Term]) -> tuple[dict[Term, Term], list[Term]]:
    pending, factors = [product], []
    while pending:
        node = pending.pop()
        if node.op == "mul":
            pending.extend(node.args)
        elif node.op == "pow" and node.args[0].op == "sum" and node.args[1] in map(number, range(2, 5)):
            pending.extend([node.args[0]] * int(node.args[1].data))
        elif node.op == "sum" and not any(index.data in node.args[0].free for index in sizes):
            taken = {symbol.name for part in (product, *sizes, *sizes.values()) for symbol in part.free}
            name = next(name for i in itertools.count() if (name := f"%{i}") not in taken)
            inner = variable(name, Domain.POSITIVE_INTEGER, role="bound")
            sizes[inner] = node.args[0]
            pending.append(open_binder(node, inner))
        else:
            factors.append(node)
    return sizes, factors


def _orderings(sizes: dict[Term, Term], factors: list[Term]) -> Iterable[tuple[Term, ...]]:
    """The orders of summation to compare. Indices that play different parts need no comparing."""
    marked, other = (variable(name, Domain.POSITIVE_INTEGER, role="bound") for name in "!?")

    def part_played(index: Term) -> tuple[int, ...]:
        masks = {each.data: marked if each is index else other for each in sizes}
        uses = (canonical(substitute(factor, masks)).key for factor in factors if index.data in factor.free)
        return (sizes[index].key, *sorted(uses))

    parts = {index: part_played(index) if len(sizes) > 1 else () for index in sizes}
    groups = [list(group) for _, group in itertools.groupby(sorted(sizes, key=parts.__getitem__), parts.__getitem__)]
    choices = itertools.product(*(itertools.islice(itertools.permutations(g), MOST_ORDERINGS) for g in groups))
    return (tuple(itertools.chain(*choice)) for choice in itertools.islice(choices, MOST_ORDERINGS))


def _nest(
    order: Sequence[Term], sizes: dict[Term, Term], factors: list[Term], names: list[Term]
) -> tuple[Fraction, Term]:
    renaming = {index.data: name for index, name in zip(order, names, strict=True)}
    body = P.times(*(normal(substitute(factor, renaming)) for factor in factors))
    coefficient = P.ordered(body)[0][1] if body else Fraction(1)
    whole = P.to_term(P.scale(body, 1 / coefficient))
    for index, name in zip(order, names, strict=True):
        whole = make("sum", sizes[index], whole, bound=(name,))
    return coefficient, whole


def _formula(node: Term) -> Term:
    if node.op == "forall":
        return _rebind(node)
    if node.op not in RELATIONS:
        return make(node.op, *map(canonical, node.args))
    if node.args[0].shape:
        return canonical(coordinatewise(node))
    left, right = node.args if node.op not in ("ge", "gt") else reversed(node.args)
    op = {"ge": "le", "gt": "lt", "ne": "eq"}.get(node.op, node.op)
    gap = cleared(P.minus(normal(right), normal(left)))
    above, below = P.sign(gap), P.sign(gap, -1)
    if not gap:
        relation = FALSE if op == "lt" else TRUE
    elif above == Sign.POSITIVE or (above and op == "le"):
        relation = FALSE if op == "eq" else TRUE
    elif below == Sign.POSITIVE or (below and op == "lt"):
        relation = FALSE
    else:
        leading = P.ordered(gap)[0][1]
        relation = make(op, ZERO, P.to_term(P.scale(gap, 1 / (leading if op == "eq" else abs(leading)))))
    return make("not", relation) if node.op == "ne" else relation


def cleared(p: Polynomial) -> Polynomial:
    """A polynomial with the sign of `p`, without the denominators and common factors that are positive by form."""
    while p:
        shared = P.common_monomial(p)
        p = P.divide_monomial(p, tuple((node, e) for node, e in shared if node.sign == Sign.POSITIVE))
        below = (node for monomial in p for node, _ in monomial if node.op == "div" and node.sign == Sign.POSITIVE)
        reciprocal = min(below, key=lambda node: node.key, default=None)
        if reciprocal is None:
            break
        denominator = normal(reciprocal.args[1])
        top = max(dict(monomial).get(reciprocal, 0) for monomial in p)
        p = P.plus(*(
            P.times(
                {tuple(factor for factor in monomial if factor[0] is not reciprocal): coefficient},
                P.power(denominator, top - dict(monomial).get(reciprocal, 0)),
            )
            for monomial, coefficient in p.items()
        ))  # fmt: skip
    return p
