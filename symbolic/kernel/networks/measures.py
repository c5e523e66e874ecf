"""The layers, heads, width, dimension and norm of a network, derived from its matrices."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ..errors import InputError
from ..logic.normal import canonical, normal
from ..logic.operators import Sign
from ..logic.substitution import entry, fresh_index, fresh_indices, substitute
from ..logic.terms import ONE, ZERO, Domain, Term, add, make, mul, subterms, variable
from ..memo import kept
from .blocks import Block, Family, Matrix, Strand, length, summed_over
from .network import LayerWeights, Loop, Network, Part, whole_layers

# A claim speaks of the network's sizes through these symbols.
SIZES = {
    name: variable(letter, Domain.NONNEGATIVE if name == "norm" else Domain.NATURAL, role="size")
    for name, letter in {"layers": "L", "heads": "M", "width": "D'", "dimension": "D", "norm": "theta"}.items()
}
MOST_EXPANDED = 40  # distinct subterms


class Measure(NamedTuple):
    value: Term
    exact: bool = True  # otherwise an upper bound


@kept
def measures(network: Network) -> Mapping[str, Measure]:
    parts = whole_layers(network.parts)
    return MappingProxyType({
        "layers": Measure(depth(parts)),
        "heads": _over_layers(parts, lambda layer: Measure(head_count(layer))),
        "width": _over_layers(parts, lambda layer: _width(layer)),
        "dimension": Measure(network.layout.dimension),
        "norm": _over_layers(parts, layer_norm),
    })  # fmt: skip


def depth(parts: Sequence[Part]) -> Term:
    def of_loop(loop: Loop) -> Term:
        return _over_turns("sum", loop, depth(loop.body))

    return add(*(of_loop(part) if isinstance(part, Loop) else ONE for part in whole_layers(parts)))


def head_count(layer: LayerWeights) -> Term:
    return add(*(mul(*(family.size for family in head.families)) for head in layer.heads))


def _width(layer: LayerWeights) -> Measure:
    widths = [Measure(length(each.units)) for each in layer.sublayers if each.units]
    return widths[0] if len(widths) == 1 else _largest(widths)


def _over_turns(op: str, loop: Loop, value: Term) -> Term:
    if loop.times is ZERO:
        return ZERO
    if loop.counter.data in value.free:
        turn = fresh_index(value, loop.times, name=loop.counter.data.name + "1")
        try:
            each = substitute(value, {loop.counter.data: turn - 1})
        except InputError:  # a coordinate or a length needs its sign by its form
            each = substitute(value, {loop.counter.data: abs(turn - 1)})
        return make(op, loop.times, each, bound=(turn,))
    if op == "sum":
        return value * loop.times
    return value if loop.times.sign == Sign.POSITIVE or value is ZERO else make("min", loop.times, ONE) * value


def _over_layers(parts: Sequence[Part], measure: Callable[[LayerWeights], Measure]) -> Measure:
    def of_loop(loop: Loop) -> Measure:
        value, exact = _over_layers(loop.body, measure)
        return Measure(_over_turns("maximum", loop, value), exact)

    return _largest(of_loop(part) if isinstance(part, Loop) else measure(part) for part in parts)


def _pieces(value: Term) -> tuple[Term, ...]:
    """Max(a, 0) stays whole: `_largest` drops a 0, which is right only beside values that are not negative."""
    return value.args if value.op == "max" and all(piece.sign for piece in value.args) else (value,)


def _largest(parts: Iterable[Measure]) -> Measure:
    """The maximum of values that are not negative."""
    found = list(parts)
    values = [piece for part in found for piece in _pieces(part.value)]
    numbers = [max((v for v in values if v.op == "num"), key=lambda v: v.data, default=ZERO)]
    distinct = [*{canonical(v): v for v in values if v.op != "num"}.values(), *(n for n in numbers if n is not ZERO)]
    value = make("max", *distinct) if len(distinct) > 1 else distinct[0] if distinct else ZERO
    return Measure(value, all(part.exact for part in found))


def _total(parts: Iterable[Measure]) -> Measure:
    found = list(parts)
    return Measure(add(*(part.value for part in found)), all(part.exact for part in found))


def layer_norm(layer: LayerWeights) -> Measure:
    """Norm (2) of the founding paper. A bias counts with its length."""
    scoring, summed = list[Measure](), list[Measure]()
    for each in layer.sublayers:
        scoring += (_over_members(_maximum_over, *members) for members in each.scoring)
        summed += (_over_members(summed_over, *members) for members in each.summed)
        summed += (Measure(_euclidean(list(map(_length, bias)))) for bias in each.biases)
    return _total((_largest(scoring), *summed))


def _over_members(
    fold: Callable[[Sequence[Family], Term], Term], families: Sequence[Family], matrix: Matrix
) -> Measure:
    value, exact = operator_norm(matrix)
    return Measure(fold(families, value), exact)


def _magnitude(value: Term) -> Term:
    return make("norm", value) if value.shape else _euclidean([value])


def _length(value: Term) -> Term:
    """A matrix that fills rows of a token counts as the vector of its entries."""
    if len(value.shape) < 2:
        return _magnitude(value)
    indices = fresh_indices(2, value)
    return _tidy(make("sqrt", summed_over(list(map(Family, indices, value.shape)), entry(value, *indices) ** 2)))


def _euclidean(values: Sequence[Term]) -> Term:
    nonzero = [value.args[0] if value.op == "neg" else value for value in values if normal(value)]
    if len(nonzero) > 1:
        return _tidy(make("sqrt", _tidy(add(*(_tidy(value**2) for value in nonzero)))))
    return ZERO if not nonzero else nonzero[0] if nonzero[0].sign else _tidy(abs(nonzero[0]))


def _tidy(value: Term) -> Term:
    return canonical(value) if canonical(value).op == "num" else value


def _product(a: Term, b: Term) -> Term:
    return a**2 if a is b else a * b


def _simplified(value: Term) -> Term:
    """The normal form, unless multiplying out the abbreviations makes it too long to read."""
    return canonical(value) if len([*subterms(canonical(value))]) <= MOST_EXPANDED else value


def operator_norm(matrix: Matrix) -> Measure:
    """The largest of the norms of the parts that share no row or column."""
    groups: list[dict[tuple[int, int], Block]] = []
    for (row, column), block in matrix.blocks.items():
        touching = [group for group in groups if any(r == row or c == column for r, c in group)]
        groups = [group for group in groups if group not in touching]
        groups.append({place: b for group in touching for place, b in group.items()} | {(row, column): block})
    return _largest(map(_group_norm, groups))


def _group_norm(blocks: dict[tuple[int, int], Block]) -> Measure:
    """Blocks c*I and c*(1, ..., 1) act on the all-ones directions as a small matrix, and no more strongly elsewhere.

    With any other block, the matrix of the blocks' norms gives an upper bound.
    """
    small = {place: _coefficient(block) for place, block in blocks.items()}
    exact = all(value is not None for value in small.values())
    if exact:
        entries = {place: value for place, value in small.items() if value is not None}
    else:
        bounds = {place: _block_norm(block) for place, block in blocks.items()}
        entries = {place: bound.value for place, bound in bounds.items()}
        exact = len(blocks) == 1 and all(bound.exact for bound in bounds.values())
    rows, columns = (sorted({place[axis] for place in entries}) for axis in (0, 1))
    lines = [[entries.get((r, c), ZERO) for c in columns] for r in rows]
    if len(rows) > len(columns):
        lines = [list(line) for line in zip(*lines, strict=True)]
    if len(lines) == 1:
        return Measure(_euclidean(lines[0]), exact)
    gram = [[_simplified(add(*map(_product, u, v))) for v in lines] for u in lines]
    trace = add(*(line[i] for i, line in enumerate(gram)))
    if len(lines) == 2 and gram[0][1] is ZERO:
        return Measure(_largest(Measure(_euclidean(line)) for line in lines).value, exact)
    if len(lines) == 2:
        discriminant = _simplified((gram[0][0] - gram[1][1]) ** 2 + 4 * gram[0][1] ** 2)
        return Measure(_tidy(make("sqrt", (_simplified(trace) + _tidy(make("sqrt", discriminant))) / 2)), exact)
    gershgorin = _largest(Measure(add(*map(_magnitude, line))) for line in gram).value
    return Measure(_tidy(make("sqrt", _tidy(make("min", trace, gershgorin)))), exact=False)


def _maximum_over(families: Sequence[Family], value: Term) -> Term:
    for index, size in reversed(families):
        if index.data in value.free or size.sign != Sign.POSITIVE:
            value = ZERO if size is ZERO else make("maximum", size, value, bound=(index,))
    return value


def _block_norm(block: Block) -> Measure:
    indices = fresh_indices(len(block.scale.shape), block.scale)
    diagonal = _maximum_over(list(map(Family, indices, block.scale.shape)), _magnitude(entry(block.scale, *indices)))
    parts = [Measure(diagonal)] * (block.scale is not ZERO) + [*map(_strand_norm, block.strands)]
    parts += [] if block.dense is None else [Measure(_magnitude(block.dense))]
    value, exact = _total(parts)
    return Measure(value, exact and len(parts) <= 1)


def _strand_norm(strand: Strand) -> Measure:
    """A loop that indexes both the row and the column makes a block diagonal. Each of its blocks is at most its
    Frobenius norm, and equal to it at rank 1. A loop that does anything more intricate is summed outside."""
    loops, row, column, value = strand
    mixed = [part for part in (*row, *column) if not part.is_variable]
    mixed += (*(loop.size for loop in loops), *(p for side in (row, column) for p in side if side.count(p) > 1))
    outside = [loop for loop in loops if any(loop.index.data in part.free for part in mixed)]
    neither, rows, columns, both = (
        [loop for loop in loops if loop not in outside and (loop.index in row, loop.index in column) == kind]
        for kind in ((False, False), (True, False), (False, True), (True, True))
    )
    value, spread = summed_over(neither, value), [*rows, *columns]
    if is_flat := all(loop.index.data not in value.free and loop.size.sign for loop in spread):
        value = mul(_magnitude(value), *(_tidy(make("sqrt", loop.size)) for loop in spread))
    else:
        value = make("sqrt", summed_over(spread, value**2))
    return Measure(
        summed_over(outside, _maximum_over(both, value)), not outside and (is_flat or not (rows and columns))
    )


def _coefficient(block: Block) -> Term | None:
    if block.scale.shape or block.strands:
        return None
    if block.dense is None:
        return block.scale
    if len(block.dense.shape) != 1:
        return None
    (k,) = fresh_indices(1, block.dense)
    value = canonical(entry(block.dense, k))
    return None if k.data in value.free else value * make("sqrt", block.dense.shape[0])
