"""A network at one point: its matrices entry by entry, its output and its sizes, all certified."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, reduce
from itertools import accumulate
from math import prod
from typing import Any

from flint import fmpq

from .. import balls
from ..balls import Number, Undecided
from ..clock import charge
from ..evaluate import Evaluator, Point, leaves, precision
from ..logic.substitution import expand, with_args
from ..logic.terms import Lambda, Shape, Symbol, Term, fresh
from .blocks import Family, Matrix
from .layout import State, cell_symbol, generic_state
from .measures import SIZES, measures
from .network import LayerWeights, Loop, Network, Part, forward, whole_layers
from .sublayers import HeadWeights

MOST_LAYERS_RUN = 20_000
FEW_TOKENS = 8


def offsets(shapes: Sequence[Shape], at: Evaluator) -> list[int]:
    """Where each part starts, and last the total length."""
    return [0, *accumulate(prod(map(at.count, shape)) for shape in shapes)]


def entries(matrix: Matrix, at: Evaluator) -> dict[tuple[int, int], Number]:
    rows, columns = offsets(matrix.rows, at), offsets(matrix.columns, at)
    found: dict[tuple[int, int], Number] = {}
    for (r, c), block in matrix.blocks.items():
        top, left = rows[r], columns[c]
        if block.dense is not None:
            table = at.value(block.dense)
            if len(block.dense.shape) == 1:
                table = tuple((value,) for value in table) if matrix.rows[r] else (table,)
            found |= {(top + i, left + j): value for i, line in enumerate(table) for j, value in enumerate(line)}
        scale = at.value(block.scale)
        diagonal = scale if block.scale.shape else [scale] * (rows[r + 1] - top) * (balls.sign(scale) != 0)
        for i, value in enumerate(diagonal):
            found[top + i, left + i] = found.get((top + i, left + i), 0) + value
    for r, c, strand in matrix.strands():
        for scope in each_member(strand.loops, at):
            place = (
                rows[r] + _offset(strand.row, matrix.rows[r], scope),
                columns[c] + _offset(strand.column, matrix.columns[c], scope),
            )
            found[place] = found.get(place, 0) + scope.value(strand.value)
    return {place: value for place, value in found.items() if balls.sign(value) != 0}


def _offset(place: Sequence[Term], shape: Shape, at: Evaluator) -> int:
    offset = 0
    for index, size in zip(map(at.count, place), map(at.count, shape), strict=True):
        if not 1 <= index <= size:
            raise Undecided
        offset = offset * size + index - 1
    return offset


def each_member(families: Sequence[Family], at: Evaluator) -> Iterator[Evaluator]:
    if not families:
        yield at
        return
    for m in range(at.count(families[0].size)):
        yield from each_member(families[1:], at.bind((families[0].index,), (fmpq(m + 1),)))


def flat(parts: Sequence[Term], at: Evaluator) -> list[Number]:
    return [value for part in parts for value in leaves(at.value(part))]


def each_head(layer: LayerWeights, at: Evaluator) -> Iterator[tuple[HeadWeights, Evaluator]]:
    return ((head, scope) for head in layer.heads for scope in each_member(head.families, at))


def each_layer(parts: Sequence[Part], at: Evaluator) -> Iterator[tuple[LayerWeights, Evaluator]]:
    for part in parts:
        if isinstance(part, Loop):
            for turn in range(at.count(part.times)):
                yield from each_layer(part.body, at.bind((part.counter,), (fmpq(turn),)))
        else:
            yield part, at


def tables(state: State, at: Evaluator, role: str) -> dict[Symbol, Any]:
    """A state's values, under the symbols of the generic state with this role."""
    return {
        cell_symbol(kind, slot, role): tuple(_each_token(content, at.count(kind.size), at))
        for (kind, slot), content in state.items()
    }


def _each_token(content: Lambda, count: int, at: Evaluator) -> Iterator[Any]:
    """Tokens that hold equal values share a scope, and so all the work that does not depend on their place."""
    body, reads = _apart(content) if count > FEW_TOKENS else (content.body, {})
    shared: dict[tuple[Any, ...], Evaluator] = {}  # a scope keeps its balls alive, and so their ids apart
    for i in range(count):
        charge(10)
        values = list(map(at.bind(content.parameters, (fmpq(i + 1),)).value, reads))
        key = tuple((x.p, x.q) if balls.is_exact(x) else id(x) for x in leaves(tuple(values)))
        scope = shared.setdefault(key, at.bind(tuple(reads.values()), values))
        yield scope.bind(content.parameters, (fmpq(i + 1),)).value(body)


@lru_cache(256)
def _apart(content: Lambda) -> tuple[Term, dict[Term, Term]]:
    """The body with a new variable for each family that it reads at the token's index, and those variables."""
    (index,), reads = content.parameters, dict[Term, Term]()

    @cache
    def visit(node: Term) -> Term:
        if node.op == "var" and node.args == (index,) and not any(index.data in n.free for n in node.shape):
            return reads.setdefault(node, fresh(node.data.name, shape=node.shape))
        return with_args(node, *map(visit, node.args)) if index.data in node.free else node

    return visit(expand(content.body)), reads


def run(network: Network, at: Evaluator) -> dict[Symbol, Any]:
    """The values of the output symbols, layer by layer from the definition."""
    generic = generic_state(network.layout, "running")
    maps: dict[int, State] = {}
    values = tables(network.start, at, "running")
    for count, (layer, scope) in enumerate(each_layer(network.parts, at)):
        charge(50)
        if count >= MOST_LAYERS_RUN:
            raise Undecided
        if id(layer) not in maps:
            maps[id(layer)] = forward(layer, network.layout, generic)
        values = tables(maps[id(layer)], Evaluator(values, scope), "running")
    return tables(generic, Evaluator(values, at), "output")


def output(network: Network, point: Point) -> dict[Symbol, Any]:
    """`run`, with more bits if cancellation has left wide balls."""
    with precision(512):
        found = run(network, Evaluator(point))
    if all(balls.is_exact(x) or x.rad() < 1e-60 for x in leaves(tuple(found.values()))):
        return found
    with precision(8192):
        return run(network, Evaluator(point))


def sizes(network: Network, at: Evaluator) -> dict[Symbol, Number]:
    """The values of the size symbols. Where the norm has no closed form, it comes from the matrices in full."""
    return {
        SIZES[name].data: at.value(value) if exact else norm_in_full(network, at)
        for name, (value, exact) in measures(network).items()
    }


def norm_in_full(network: Network, at: Evaluator) -> Number:
    return _largest([_layer_norm(*each) for each in each_layer(whole_layers(network.parts), at)])


def _largest(values: Sequence[Number]) -> Number:
    return reduce(lambda a, b: balls.extreme("max", a, b), values, fmpq(0))


def _norm(matrix: Matrix, at: Evaluator) -> Number:
    found = entries(matrix, at)
    rows, columns = (sorted({place[axis] for place in found}) for axis in (0, 1))
    return balls.operator_norm([[found.get((r, c), fmpq(0)) for c in columns] for r in rows])


def _layer_norm(layer: LayerWeights, at: Evaluator) -> Number:
    charge(50)
    scoring, summed = list[Number](), list[Number]()
    for each in layer.sublayers:
        scoring += (_norm(m, scope) for families, m in each.scoring for scope in each_member(families, at))
        summed += (_norm(m, scope) for families, m in each.summed for scope in each_member(families, at))
        summed += (balls.operator_norm([[value] for value in flat(bias, at)]) for bias in each.biases)
    return _largest(scoring) + sum(summed)
