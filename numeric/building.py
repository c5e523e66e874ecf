"""From a symbolic network and values for its parameters to weights."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from attnproof.symbolic.kernel.balls import Undecided, is_exact
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.evaluate import Evaluator, Point, leaves, precision
from attnproof.symbolic.kernel.logic.polynomials import to_fraction
from attnproof.symbolic.kernel.logic.terms import Term
from attnproof.symbolic.kernel.networks import concrete
from attnproof.symbolic.kernel.networks.blocks import Family, Matrix
from attnproof.symbolic.kernel.networks.layout import POSITION
from attnproof.symbolic.kernel.networks.measures import depth, head_count
from attnproof.symbolic.kernel.networks.network import (
    LayerWeights,
    Loop,
    Network,
    Part,
    layers_of,
    weight_terms,
    whole_layers,
)
from attnproof.symbolic.kernel.networks.sublayers import AttentionWeights, PerceptronWeights, SubLayer
from attnproof.symbolic.networks.tokens import Input
from attnproof.symbolic.syntax.printing import plain_name

from .weights import Attention, Data, Fixed, Group, Head, Layer, Perceptron, Slot, Sparse, Weights

IRRATIONAL_BITS = 1024  # about 300 digits
MOST_BINARY_EXPONENT = 100_000  # exp(10**9) is quick as a ball, and endless as a fraction
LIMITS = {
    "dimension": 100_000,
    "tokens": 10_000_000,
    "layers": 100_000_000,
    "heads": 100_000,
    "distinct layers": 100_000,
}


def exact(value: Any) -> Fraction:
    """A wide ball, such as the ceiling of a number that may be whole, has no value to round to."""
    if not is_exact(value) and not value.rad() < 1e-40 * (1 + abs(value.mid())):
        raise Undecided
    if not is_exact(value) and abs(value.mid().man_exp()[1]) > MOST_BINARY_EXPONENT:
        raise Undecided
    return to_fraction(value if is_exact(value) else value.mid().fmpq())


def realise(network: Network, inputs: Sequence[Input], read_out: Matrix | None, point: Point) -> Weights:
    """Raises Undecided where a weight has no value at the point."""
    with precision(IRRATIONAL_BITS):
        at, layout = Evaluator(point), network.layout
        sizes = {"dimension": layout.dimension, "tokens": layout.tokens}
        for name, size in (
            *sizes.items(),
            *(("layers", part.times) for part in network.parts if isinstance(part, Loop)),
        ):
            _within_limit(name, at.value(size))
        _within_limit("layers", at.value(depth(network.parts)))
        rows = concrete.offsets(layout.shapes, at)
        columns = np.cumsum([0, *(int(at.value(kind.size)) for kind in layout.classes)]).tolist()
        data = {(kind, each.slot): each.symbol for each in inputs for kind in each.classes}
        cells: dict[tuple[int, int], Data | Fixed] = {}
        for c, kind in enumerate(layout.classes):
            for s, slot in enumerate(layout.slots):
                if (symbol := data.get((kind, slot))) is not None:
                    cells[c, s] = Data(plain_name(symbol), bool(symbol.ranges))
                    continue
                content = network.start[kind, slot]
                count = columns[c + 1] - columns[c] if content.parameters[0].data in content.body.free else 1
                values = (at.bind(content.parameters, (fmpq(i + 1),)).value(content.body) for i in range(count))
                cells[c, s] = tuple(tuple(map(exact, leaves(value))) for value in values)
        builder = _Builder(network)
        schedule = builder.schedule(whole_layers(network.parts), at)
        return Weights(
            tuple(
                Slot(slot.name, range(*rows[s : s + 2]), tuple(map(at.count, slot.shape)))
                for s, slot in enumerate(layout.slots)
            ),
            tuple(Group(kind.name, range(*columns[c : c + 2])) for c, kind in enumerate(layout.classes)),
            cells,
            tuple(builder.layers),
            tuple(schedule),
            None if read_out is None else _sparse(read_out, at),
        )


def _within_limit(name: str, value: Any) -> None:
    if not value <= LIMITS[name]:
        raise InputError(f"these parameters pass the limit of {LIMITS[name]:,} on the {name}")


def _sparse(matrix: Matrix, at: Evaluator, height: int | None = None) -> Sparse:
    shape = (
        concrete.offsets(matrix.rows, at)[-1] if height is None else height,
        concrete.offsets(matrix.columns, at)[-1],
    )
    entries = {place: exact(value) for place, value in concrete.entries(matrix, at).items()}
    if any(row >= shape[0] for row, _ in entries):
        raise InputError(f"a query has more rows than the {shape[0]} of a token")
    return Sparse(shape, entries)


class _Builder:
    def __init__(self, network: Network) -> None:
        self._layout = network.layout
        self.layers: list[Layer] = []

    def schedule(self, parts: Sequence[Part], at: Evaluator) -> list[tuple[tuple[int, ...], int]]:
        runs: list[tuple[tuple[int, ...], int]] = []
        for part in parts:
            if isinstance(part, LayerWeights):
                _within_limit("distinct layers", len(self.layers) + 1)
                self.layers.append(self._layer(part, at))
                runs.append(((len(self.layers) - 1,), 1))
            elif (times := int(exact(at.value(part.times)))) < 0:
                raise InputError(f"these parameters repeat a layer {times} times")
            elif any(part.counter.data in weight.free for weight in weight_terms(part.body)):
                _within_limit("distinct layers", times * len(list(layers_of(part.body))))
                runs += (
                    run for t in range(times) for run in self.schedule(part.body, at.bind((part.counter,), (fmpq(t),)))
                )
            elif times:
                inner = self.schedule(part.body, at)
                runs.append((tuple(k for run, repeats in inner for k in run * repeats), times))
        return runs

    def _layer(self, layer: LayerWeights, at: Evaluator) -> Layer:
        _within_limit("heads", at.value(head_count(layer)))
        return Layer(tuple(self._sublayer(each, at) for each in layer.sublayers))

    def _sublayer(self, written: SubLayer, at: Evaluator) -> Attention | Perceptron:
        D, names = at.count(self._layout.dimension), [kind.name for kind in self._layout.classes]
        match written:
            case AttentionWeights(heads, kind):
                members = ((head, scope) for head in heads for scope in concrete.each_member(head.families, at))
                built = (Head(_sparse(h.Q, s, D), _sparse(h.K, s, D), _sparse(h.V, s, D), h.merged) for h, s in members)
                hidden = frozenset((names.index(query), names.index(key)) for query, key in kind.hidden)
                return Attention(tuple(built), kind.activation, self._divisor(kind.normaliser, at), kind.causal, hidden)
            case PerceptronWeights(W1, W2, b1, b2, _, activation):
                first = _sparse(W1, at)
                return Perceptron(
                    first, _sparse(W2, at), _column(b1, at, first.shape[0]), _column(b2, at, D), activation
                )
        raise NotImplementedError(type(written))

    def _divisor(self, normaliser: Term | str, at: Evaluator) -> Fraction | Sequence[Fraction | int]:
        tokens = self._layout.tokens
        if normaliser is POSITION:
            return range(1, at.count(tokens) + 1)
        divisor = normaliser if isinstance(normaliser, Term) else tokens
        families = [Family(POSITION, tokens)] * (POSITION.data in divisor.free)
        values = tuple(exact(scope.value(divisor)) for scope in concrete.each_member(families, at))
        if 0 in values:
            raise Undecided
        return values if families else values[0]


def _column(parts: Sequence[Term] | None, at: Evaluator, height: int) -> Sparse:
    values = map(exact, concrete.flat(parts or (), at))
    return Sparse((height, 1), {(row, 0): value for row, value in enumerate(values) if value})
