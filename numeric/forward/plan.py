"""Compiles weights into the few products that they really need. It is exact, and assumes no hypothesis.

It uses only zeros in the matrices and constants in the input format:

- a slot that is a known constant is folded into the weights;
- a slot that is the same in every token is stored once, so a head whose query reads only such slots costs O(N);
- heads with proportional scores share them, and relu(u) - relu(-u) becomes the linear term u;
- heads that read the same slots are stacked into one product.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import NamedTuple, assert_never

from attnproof.symbolic.kernel.networks.activations import LINEAR, RELU, Activation

from ..weights import Attention, Data, Head, Layer, Perceptron, Sparse, Weights

ONE = -1  # stands for the constant 1 among rows and slots
Entries = dict[tuple[int, int], Fraction]


class Varies(Enum):
    BY_PROMPT = 1
    BY_TOKEN = 2


Kinds = dict[tuple[int, int], Varies | tuple[Fraction, ...]]  # by (class, slot); a tuple is a known constant
Features = tuple[int, ...]  # slots side by side, perhaps with ONE last


class Attend(NamedTuple):
    """Stacked heads. `score` maps query features to each head's weights on the key features, and `write` maps each
    head's mix of the value features to the update."""

    keys: tuple[int, ...]  # classes
    query: Features
    key: Features
    value: Features
    heads: int
    score: Sparse
    write: Sparse
    activation: Activation
    causal: bool


class Direct(NamedTuple):
    """A head with a constant score and values that all tokens share: a linear map."""

    value: Features
    write: Sparse


class Rectify(NamedTuple):
    read: Features
    first: Sparse
    write: Sparse  # reads the hidden units and ONE
    activation: Activation


class Update(NamedTuple):
    """What is added to the slots `written` of one class; of all classes at once if `group` is None."""

    group: int | None
    written: Features
    terms: tuple[Attend | Direct | Rectify, ...]
    divisors: Sequence[Fraction | int] = ()  # one for each of the network's tokens


@dataclass(frozen=True)
class Stage:
    """`steps` run `times` times. The updates of one step all read the state before it."""

    steps: tuple[tuple[Update, ...], ...]
    times: int
    shared: frozenset[int]  # the slots stored once, throughout


def compile_plan(weights: Weights) -> list[Stage]:
    kinds: Kinds = {}
    for (c, s), cell in weights.cells.items():
        same = all(weights.cells[other, s] == cell for other in range(len(weights.groups)))
        if isinstance(cell, Data):
            kinds[c, s] = Varies.BY_PROMPT if same and not cell.indexed else Varies.BY_TOKEN
        else:
            kinds[c, s] = cell[0] if len(cell) == 1 else Varies.BY_TOKEN
    stages = []
    for run, times in weights.schedule:
        while True:  # a repeated run is compiled for the slots as they are at any turn
            compiler = _Compiler(weights, kinds)
            steps = tuple(step for k in run for step in compiler.layer(weights.layers[k]))
            settled, kinds = compiler.kinds == kinds, compiler.kinds
            if settled or times == 1:
                break
        stages.append(Stage(steps, times, frozenset(filter(compiler.is_shared, range(len(weights.slots))))))
    return stages


def _nonzero(entries: Entries) -> Entries:
    return {place: value for place, value in entries.items() if value}


def _added(total: Entries, entries: Entries, factor: Fraction) -> None:
    for place, value in entries.items():
        total[place] = total.get(place, 0) + factor * value


class _Compiler:
    def __init__(self, weights: Weights, kinds: Kinds) -> None:
        self._weights, self.kinds = weights, dict(kinds)
        self._groups = range(len(weights.groups))
        self._slot_of = {row: s for s, slot in enumerate(weights.slots) for row in slot.rows} | {ONE: ONE}

    def is_shared(self, slot: int) -> bool:
        if slot == ONE:
            return True
        found = {self.kinds[c, slot] for c in self._groups}
        return len(found) == 1 and Varies.BY_TOKEN not in found

    def layer(self, layer: Layer) -> Iterable[tuple[Update, ...]]:
        for each in layer.sublayers:
            match each:
                case Attention():
                    yield from [self._record(self._attention(each))] if each.heads else ()
                case Perceptron():
                    yield self._record(self._perceptron(each))
                case _:
                    assert_never(each)

    def _record(self, found: Iterable[Update]) -> tuple[Update, ...]:
        updates = tuple(update for update in found if update.terms)
        own = {slot for update in updates if update.group is not None for slot in update.written}
        for slot in {slot for update in updates for slot in update.written}:
            shared = slot not in own and self.is_shared(slot)
            touched = {
                c for u in updates if slot in u.written for c in (self._groups if u.group is None else (u.group,))
            }
            for c in self._groups:
                if c in touched or self.kinds[c, slot] == Varies.BY_PROMPT:
                    self.kinds[c, slot] = Varies.BY_PROMPT if shared else Varies.BY_TOKEN
        return updates

    def _fold(self, entries: Mapping[tuple[int, int], Fraction], axis: int, group: int) -> Entries:
        """The rows or columns that a class holds constant, moved onto ONE."""
        folded: Entries = defaultdict(Fraction)
        for place, value in entries.items():
            slot = self._slot_of[place[axis]]
            kind = self.kinds.get((group, slot))
            if isinstance(kind, tuple):
                value *= kind[place[axis] - self._weights.slots[slot].rows.start]
                place = (ONE, place[1]) if axis == 0 else (place[0], ONE)
            folded[place] += value
        return _nonzero(folded)

    def _slots(self, rows: Iterable[int]) -> Features:
        return tuple(sorted({self._slot_of[row] for row in rows}, key=lambda slot: (slot == ONE, slot)))

    def _places(self, features: Features) -> dict[int, int]:
        rows = (row for slot in features for row in ((ONE,) if slot == ONE else self._weights.slots[slot].rows))
        return {row: place for place, row in enumerate(rows)}

    def _attention(self, layer: Attention) -> Iterable[Update]:
        alike = not layer.causal and (isinstance(layer.divisor, Fraction) or layer.activation.normalises)
        alike = alike and len({frozenset(k for q, k in layer.hidden if q == c) for c in self._groups}) == 1
        heads = [(_scores(head), dict(head.V.entries)) for head in layer.heads]
        uniform = [alike and all(map(self.is_shared, self._slots(row for row, _ in scores))) for scores, _ in heads]
        yield self._update(layer, None, [head for head, same in zip(heads, uniform, strict=True) if same])
        for group in self._groups:
            yield self._update(layer, group, [head for head, same in zip(heads, uniform, strict=True) if not same])

    def _update(self, layer: Attention, group: int | None, heads: Sequence[tuple[Entries, Entries]]) -> Update:
        query = group or 0
        keys = tuple(k for k in self._groups if (query, k) not in layer.hidden and (k <= query or not layer.causal))
        heads = [(self._fold(scores, 0, query), values) for scores, values in heads]
        found: list[tuple[tuple[int, ...], Activation, Entries, Entries]] = []
        scale = 1 / layer.divisor if isinstance(layer.divisor, Fraction) and not layer.activation.normalises else 1
        if not layer.activation.is_homogeneous:
            scaled = ((scores, {place: value * scale for place, value in values.items()}) for scores, values in heads)
            found += ((keys, layer.activation, scores, values) for scores, values in scaled if values and keys)
        else:
            for k in keys:
                folded = [(self._fold(scores, 1, k), self._fold(values, 1, k)) for scores, values in heads]
                for activation, scores, values in _merged(folded, layer.activation):
                    found.append(((k,), activation, scores, {place: value * scale for place, value in values.items()}))
        written = self._slots(row for *_, values in found for row, _ in values)
        direct: Entries = {}
        stacks: dict[
            tuple[tuple[int, ...], Features, Features, Features, Activation, bool], list[tuple[Entries, Entries]]
        ] = {}
        for classes, activation, scores, values in found:
            causal, reads = layer.causal and query in classes, self._slots(column for _, column in values)
            if activation is LINEAR and set(scores) == {(ONE, ONE)} and not causal and all(map(self.is_shared, reads)):
                _added(direct, values, scores[ONE, ONE] * len(self._weights.groups[classes[0]].columns))
            else:
                sides = (self._slots(place[axis] for place in scores) or (ONE,) for axis in (0, 1))
                stacks.setdefault((classes, next(sides), next(sides), reads, activation, causal), []).append(
                    (scores, values)
                )
        terms: list[Attend | Direct | Rectify] = []
        for (classes, query_slots, key, value, activation, causal), stack in stacks.items():
            score = _side_by_side(
                [{(c, r): v for (r, c), v in scores.items()} for scores, _ in stack],
                self._places(key),
                self._places(query_slots),
                0,
            )
            write = _side_by_side([values for _, values in stack], self._places(written), self._places(value), 1)
            terms.append(Attend(classes, query_slots, key, value, len(stack), score, write, activation, causal))
        if direct := _nonzero(direct):
            reads = self._slots(column for _, column in direct)
            terms.append(Direct(reads, _side_by_side([direct], self._places(written), self._places(reads), 1)))
        divisors = () if isinstance(layer.divisor, Fraction) or layer.activation.normalises else layer.divisor
        return Update(group, written, tuple(terms), divisors)

    def _perceptron(self, mlp: Perceptron) -> Iterable[Update]:
        W1, W2, b1, b2 = mlp.summed
        first = {**W1.entries, **{(row, ONE): value for (row, _), value in b1.entries.items()}}
        second = {**W2.entries, **{(row, ONE): value for (row, _), value in b2.entries.items()}}
        units = {unit: unit for unit in range(W1.shape[0])}
        written = self._slots(row for row, _ in second)
        uniform = all(map(self.is_shared, self._slots(column for _, column in first)))
        for group in ((None,) if uniform else self._groups) if written else ():
            folded = self._fold(first, 1, group or 0)
            read = self._slots(column for _, column in folded) or (ONE,)
            write = _side_by_side([second], self._places(written), units | {ONE: len(units)}, 1)
            yield Update(
                group,
                written,
                (Rectify(read, _side_by_side([folded], units, self._places(read), 1), write, mlp.activation),),
            )


def _scores(head: Head) -> Entries:
    """Q'K: its rows meet the query token and its columns the key token."""
    by_row: dict[int, list[tuple[int, Fraction]]] = defaultdict(list)
    for (row, column), value in head.K.entries.items():
        by_row[row].append((column, value))
    product: Entries = defaultdict(Fraction)
    for (row, left), a in head.Q.entries.items():
        for right, b in by_row[row]:
            product[left, right] += a * b
    return _nonzero(product)


def _merged(
    heads: Iterable[tuple[Entries, Entries]], activation: Activation
) -> Iterable[tuple[Activation, Entries, Entries]]:
    """Heads whose scores are multiples of one u, as V+ relu(u) + V- relu(-u), or as V u where V- = -V+."""
    alike: dict[frozenset[tuple[tuple[int, int], Fraction]], tuple[Entries, Entries]] = {}
    for scores, values in heads:
        if scores and values:
            leading = scores[min(scores)]
            rising, falling = alike.setdefault(frozenset((place, v / leading) for place, v in scores.items()), ({}, {}))
            if activation is LINEAR:
                _added(rising, values, leading)
            else:
                _added(rising if leading > 0 else falling, values, abs(leading))
    for unit, (rising, falling) in alike.items():
        scores, rising, falling = dict(sorted(unit)), _nonzero(rising), _nonzero(falling)
        if (
            activation is LINEAR
            or (activation is RELU and set(scores) == {(ONE, ONE)})
            or (activation is RELU and rising == {place: -v for place, v in falling.items()})
        ):
            yield from [(LINEAR, scores, rising)] if rising else []
        else:
            opposite = {place: -value for place, value in scores.items()}
            yield from ((activation, u, values) for u, values in ((scores, rising), (opposite, falling)) if values)


def _side_by_side(parts: Sequence[Entries], rows: Mapping[int, int], columns: Mapping[int, int], axis: int) -> Sparse:
    """The parts in new coordinates, stacked downwards (axis 0) or to the right (axis 1)."""
    down, right = (len(rows), 0) if axis == 0 else (0, len(columns))
    entries = {
        (rows[r] + n * down, columns[c] + n * right): v for n, part in enumerate(parts) for (r, c), v in part.items()
    }
    return Sparse((len(rows) + down * (len(parts) - 1), len(columns) + right * (len(parts) - 1)), entries)
