"""A repeated layer that changes only slots which all tokens share, run as one small recurrent ReLU network.

If keys and values stay fixed, a turn is s -> s B + relu(s A) C on the shared state s (with a 1 appended), where B, A
and C depend on the prompt alone. They are made once, and each turn is then one product and one maximum.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .plan import ONE, Attend, Direct, Features, Stage, Update

if TYPE_CHECKING:
    from .fast import Executor, Tokens


@dataclass(frozen=True)
class Recurrence:
    executor: Executor
    update: Update
    times: int
    size: int  # of the state
    units: int  # rectified scores
    plain_cost: int  # multiplications for one turn without this
    setup_cost: int

    @classmethod
    def of(cls, stage: Stage, executor: Executor) -> Recurrence | None:
        updates = [update for step in stage.steps for update in step]
        if stage.times < 2 or len(updates) != 1 or updates[0].group is not None:
            return None
        update, weights = updates[0], executor.weights
        size = sum(len(weights.slots[slot].rows) for slot in update.written) + 1
        units = plain = setup = 0
        for term in update.terms:
            if isinstance(term, Direct):
                continue
            if (
                not isinstance(term, Attend)
                or term.activation == "softmax"
                or {*term.key, *term.value} & {*update.written}
            ):
                return None
            count = len(weights.groups[term.keys[0]].columns)
            key, value = term.score.shape[0] // term.heads, term.write.shape[1] // term.heads
            units += term.heads * count * (term.activation == "relu")
            plain += term.heads * count * (key + value)
            setup += (
                key * value * (count + size * term.heads)
                if term.activation == "linear"
                else 2 * size * term.heads * count * key
            )
        fits = stage.shared.issuperset(update.written) and units <= 2 * size + 16
        return cls(executor, update, stage.times, size, units, plain, setup) if fits else None

    def pays(self, batch: int) -> bool:
        arrays = self.executor.arrays
        saved = self.plain_cost + arrays.call_cost / batch**0.5 - (self.size + self.units) ** 2
        return bool(self.times * saved > self.setup_cost / arrays.bulk_speedup + 2 * arrays.call_cost / batch)

    def run(self, tokens: Tokens) -> Tokens:
        executor, arrays = self.executor, self.executor.arrays
        step, scores, outputs = self._matrices(tokens)
        state = executor.features(tokens[0], (*self.update.written, ONE))
        if scores:
            A = arrays.join(scores)
            carried = arrays.join([step, *outputs], 1)
            # The rectified scores ride along in the state, so that one product serves both.
            step, state = arrays.join([carried, carried @ A]), arrays.join([state, arrays.relu(state @ A)])
            floor = executor.kept(
                (self.size, step.shape[2]), lambda: arrays.floor_of(self.size, step.shape[2] - self.size)
            )
            maximum = arrays.xp.maximum
            for _ in range(self.times):
                state = maximum(state @ step, floor)
        else:
            for _ in range(self.times):
                state = state @ step
        return executor.added(tokens, [(self.update, state)], replace=True)

    def _matrices(self, tokens: Tokens) -> tuple[Any, list[Any], list[Any]]:
        """B, and the parts of A and C. The unit vectors of the state go through each term as queries."""
        executor, arrays = self.executor, self.executor.arrays
        identity = executor.kept(self.size, lambda: arrays.convert(np.eye(self.size, dtype=int)[None]))
        change, scores, outputs = identity[..., :-1], [], []
        for term in self.update.terms:
            if isinstance(term, Direct):
                change = change + executor.times(term.write, self._basis(tokens, term.value, identity))
                continue
            assert isinstance(term, Attend)
            queries = executor.times(term.score, self._basis(tokens, term.query, identity))
            keys, values = executor.keys_and_values(term, tokens, {})
            if term.activation == "linear":
                change = change + executor.times(term.write, executor.attend(term, 0, queries, keys, values))
                continue
            (_, count, width), heads = keys.shape, term.heads
            each = queries.reshape(len(queries), self.size * heads, width) @ keys.swapaxes(1, 2)
            scores.append(each.reshape(len(each), self.size, heads * count))
            choice = executor.kept(
                ("heads", heads), partial(arrays.convert, np.eye(heads, dtype=int)[:, None, :, None])
            )
            placed = (choice * values[:, None, :, None, :]).reshape(len(values), heads * count, heads * values.shape[2])
            outputs.append(arrays.join([executor.times(term.write, placed), 0 * executor.one]))
        return arrays.join([change, identity[..., -1:]]), scores, outputs

    def _basis(self, tokens: Tokens, features: Features, identity: Any) -> Any:
        starts, start = {}, 0
        for slot in self.update.written:
            starts[slot] = slice(start, start := start + len(self.executor.weights.slots[slot].rows))
        constant = identity[..., -1:]
        parts = [
            identity[..., starts[s]] if s in starts else constant if s == ONE else constant * tokens[0][s]
            for s in features
        ]
        return self.executor.arrays.join(parts)
