"""The products of a plan on any kind of array, in memory linear in the number of tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from attnproof.symbolic.kernel.networks.activations import LINEAR, RELU

from ..weights import Sparse, Weights
from .arrays import Arrays
from .plan import ONE, Attend, Features, Stage, Update
from .reference import weighed

# For each class, for each slot: an array (batch, tokens, rows). An axis of length 1 stands for all.
Tokens = list[list[Any]]
MOST_SCORES, FEWEST_QUERIES = 1 << 21, 16


def linear_map(matrix: Sparse, arrays: Arrays) -> Callable[[Any], Any]:
    """x -> matrix x along the last axis, by picking coordinates where the matrix is large and sparse."""
    height, width = matrix.shape
    by_row: list[list[tuple[int, Fraction]]] = [[] for _ in range(height)]
    for (row, column), value in sorted(matrix.entries.items()):
        by_row[row].append((column, value))
    if (
        height == width
        and all(line == [(row, by_row[0][0][1])] for row, line in enumerate(by_row) if by_row[0])
        and height
        and by_row[0]
    ):
        factor = arrays.convert([by_row[0][0][1]])
        return (lambda x: x) if by_row[0][0][1] == 1 else (lambda x: x * factor)
    most = max(map(len, by_row), default=0)
    if height * width <= arrays.dense_limit or most * (32 if arrays.dense_limit else 1) >= width or not most:
        dense = arrays.convert(matrix.dense().T)
        return lambda x: (x.reshape(x.shape[0] * x.shape[1], width) @ dense).reshape(*x.shape[:2], height)
    picks = [[line[n] if n < len(line) else (0, Fraction(0)) for line in by_row] for n in range(most)]
    terms = [
        (arrays.index(np.array([column for column, _ in pick])), arrays.convert([v for _, v in pick])) for pick in picks
    ]
    return lambda x: sum(
        (x[..., columns] * factors for columns, factors in terms[1:]), x[..., terms[0][0]] * terms[0][1]
    )


class Operations:
    """A plan's matrices in one kind of array. Make and use it within `arrays.active()`."""

    def __init__(self, weights: Weights, stages: Sequence[Stage], arrays: Arrays) -> None:
        self.weights, self.stages, self.arrays = weights, stages, arrays
        self.one = arrays.convert(np.ones((1, 1, 1), int))
        self._kept: dict[Any, Any] = {}

    def kept(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def times(self, matrix: Sparse, x: Any) -> Any:
        return self.kept(id(matrix), lambda: linear_map(matrix, self.arrays))(x)

    def added(self, tokens: Tokens, changes: Sequence[tuple[Update, Any]], replace: bool = False) -> Tokens:
        after = [list(group) for group in tokens]
        for update, change in changes:
            start = 0
            for slot in update.written:
                stop, sums = start + len(self.weights.slots[slot].rows), dict[int, Any]()
                for group in after if update.group is None else [after[update.group]]:
                    old = group[slot]
                    if id(old) not in sums:  # a slot that the classes share is added to once
                        sums[id(old)] = (old, change[..., start:stop] if replace else old + change[..., start:stop])
                    group[slot] = sums[id(old)][1]
                start = stop
        return after

    def features(self, group: Sequence[Any], slots: Features) -> Any:
        return self.arrays.join([self.one if slot == ONE else group[slot] for slot in slots])

    def keys_and_values(self, term: Attend, tokens: Tokens, memo: dict[Any, Any]) -> tuple[Any, Any]:
        """With as many rows as each other. They are gathered again only when a slot that they read has changed."""
        sources = [tokens[c][slot] for c in term.keys for slot in (*term.key, *term.value) if slot != ONE]
        known = memo.get(id(term))
        if known is None or any(new is not old for new, old in zip(sources, known[0], strict=True)):
            parts = []
            for c in term.keys:
                count = len(self.weights.groups[c].columns)
                keys, values = self.features(tokens[c], term.key), self.features(tokens[c], term.value)
                if keys.shape[1] == 1 and not term.activation.normalises and not term.causal:
                    values = values.sum(1)[:, None] if values.shape[1] > 1 else values * count if count > 1 else values
                    count = 1
                parts.append([self._with_tokens(part, count) for part in (keys, values)])
            known = memo[id(term)] = (sources, *(self.arrays.join(side, 1) for side in zip(*parts, strict=True)))
        return known[1], known[2]

    def _with_tokens(self, part: Any, count: int) -> Any:
        return part if part.shape[1] == count else self.arrays.xp.broadcast_to(part, (len(part), count, part.shape[2]))

    def attend(self, term: Attend, group: int, queries: Any, keys: Any, values: Any) -> Any:
        """Each head's mix of the values, side by side."""
        columns = self.weights.groups[group].columns
        queries = self._with_tokens(queries, len(columns)) if term.causal else queries
        (_, n, width), rows, transposed = keys.shape, queries.shape[1], keys.swapaxes(1, 2)
        stacked = queries.reshape(len(queries), rows * term.heads, width)
        through_scores, mixed = rows * term.heads * n * (width + values.shape[2]), None
        if (
            term.activation is LINEAR
            and not term.causal
            and width * values.shape[2] * (n + rows * term.heads) < through_scores
        ):
            mixed = stacked @ (transposed @ values)
        elif term.activation is RELU and not term.causal:
            mixed = self.arrays.fused(stacked, keys, values)
        if mixed is None:
            mixed = self.arrays.join(list(self._by_chunks(term, stacked, transposed, values)), 1)
        return mixed.reshape(len(mixed), rows, term.heads * values.shape[2])

    def _by_chunks(self, term: Attend, stacked: Any, transposed: Any, values: Any) -> Iterator[Any]:
        """A few queries at a time, so that their scores stay in the cache. Their class is the last that they see."""
        arrays, rows, n = self.arrays, stacked.shape[1] // term.heads, values.shape[1]
        each = max(len(stacked), len(transposed)) * term.heads * n
        chunk = max(1, min(MOST_SCORES * arrays.breadth // each, max(arrays.cached_scores // each, FEWEST_QUERIES)))
        transposed = arrays.packed(transposed) if chunk < rows else transposed
        summed, past = 0, None  # linear attention adds up the keys that all later queries see
        for start in range(0, rows, chunk):
            queries, first = stacked[:, start * term.heads : (start + chunk) * term.heads], n - rows + start
            reach = min(first + chunk, n) if term.causal else n
            if term.causal and term.activation is LINEAR and first:
                more = transposed[..., summed:first] @ values[:, summed:first]
                summed, past = first, more if past is None else past + more
            scores = queries @ transposed[..., summed:reach]
            mixed = self._activated(term, scores, first - summed) @ values[:, summed:reach]
            yield mixed if past is None else mixed + queries @ past

    def _activated(self, term: Attend, scores: Any, first: int) -> Any:
        """`first` is the place of the first query among the keys."""
        arrays, activation = self.arrays, term.activation
        if not activation.normalises:
            scores = arrays.rectify(scores) if activation is RELU else arrays.activated(activation, scores)
            if not term.causal:
                return scores
        own = arrays.arange(scores.shape[1])[:, None] // term.heads
        if activation.normalises:
            return weighed(
                arrays, activation, scores, (arrays.arange(scores.shape[2]) <= own + first) | (not term.causal)
            )
        return arrays.hide(scores, first, arrays.arange(scores.shape[2] - first) > own)
