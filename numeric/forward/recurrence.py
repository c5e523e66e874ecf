"""A repeated layer that changes only slots which all tokens share, run as one small recurrent ReLU network.

If keys and values stay fixed, each sub-layer is s -> s B + relu(s A) C on the shared state s (with a 1 appended), where
B, A and C depend on the prompt alone. They are made once, and each sub-layer is then one product and one maximum.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from attnproof.symbolic.kernel.networks.activations import LINEAR, RELU

from .operations import Operations, Tokens
from .plan import ONE, Attend, Direct, Features, Rectify, Stage, Update
from .pointwise import Pointwise


@dataclass(frozen=True)
class Recurrence:
    executor: Operations
    updates: tuple[Update, ...]
    times: int
    size: int  # of the state
    units: tuple[int, ...]  # rectified scores, in each sub-layer
    plain_cost: int  # multiplications for one turn without this
    setup_cost: int
    pointwise: tuple[Pointwise | None, ...]  # for each sub-layer

    @classmethod
    def of(cls, stage: Stage, executor: Operations) -> Recurrence | None:
        updates, weights = tuple(update for step in stage.steps for update in step), executor.weights
        if stage.times < 2 or not updates or any(len(step) > 1 for step in stage.steps):
            return None
        written = updates[0].written
        if any(u.group is not None or u.written != written for u in updates) or not stage.shared.issuperset(written):
            return None
        size = sum(len(weights.slots[slot].rows) for slot in written) + 1
        units, plain, setup = [0] * len(updates), 0, 0
        for place, term in ((place, term) for place, update in enumerate(updates) for term in update.terms):
            if (
                not isinstance(term, Direct)
                and term.activation is not RELU
                and not (isinstance(term, Attend) and term.activation is LINEAR)
            ):
                return None
            if isinstance(term, Rectify):
                units[place] += term.first.shape[0]
                plain += len(term.first.entries) + len(term.write.entries)
                setup += term.first.shape[0] * size**2
            elif isinstance(term, Attend):
                if {*term.key, *term.value} & {*written}:
                    return None
                count = len(weights.groups[term.keys[0]].columns)
                key, value = term.score.shape[0] // term.heads, term.write.shape[1] // term.heads
                units[place] += term.heads * count * (term.activation is RELU)
                plain += term.heads * count * (key + value)
                linear = key * value * (count + size * term.heads)
                setup += linear if term.activation is LINEAR else 2 * size * term.heads * count * key
        pointwise = tuple(map(Pointwise.of, updates))
        fits = max(units) <= 4 * size + 16
        return cls(executor, updates, stage.times, size, tuple(units), plain, setup, pointwise) if fits else None

    @property
    def written(self) -> Features:
        return self.updates[0].written

    def _costs(self, batch: int) -> tuple[float, float]:
        """Of one turn on one prompt: with one product for each sub-layer, and with pointwise MLPs kept apart."""
        widths, call = [self.size + units for units in self.units], self.executor.arrays.call_cost / 5 / batch
        folded = sum(a * b + 2 * call for a, b in zip(widths, [*widths[1:], widths[0]], strict=True))
        apart = sum(
            (2 + 3 * each.passes) * (call + 2 * self.size) if each else self.size * (wide + units) + 6 * call
            for each, wide, units in zip(self.pointwise, widths, self.units, strict=True)
        )
        return folded, apart if any(self.pointwise) else math.inf

    def pays(self, batch: int) -> bool:
        arrays, (folded, apart) = self.executor.arrays, self._costs(batch)
        saved = (
            self.plain_cost + len(self.updates) * arrays.call_cost * (batch**-0.5 + 0.4 / batch) - min(folded, apart)
        )
        skipped = sum(units * self.size**2 for units, each in zip(self.units, self.pointwise, strict=True) if each)
        setup = self.setup_cost - skipped * (apart < folded)
        return bool(self.times * saved > setup / arrays.bulk_speedup + 2 * arrays.call_cost / batch)

    def keeps_apart(self, batch: int) -> bool:
        folded, apart = self._costs(batch)
        return apart < folded

    def run(self, tokens: Tokens, batch: int) -> Tokens:
        state = self.executor.features(tokens[0], (*self.written, ONE))
        state = (self._apart if self.keeps_apart(batch) else self._folded)(state, tokens)
        return self.executor.added(tokens, [(self.updates[0], state)], replace=True)

    def _apart(self, state: Any, tokens: Tokens) -> Any:
        arrays = self.executor.arrays

        def by_products(update: Update) -> Callable[[Any], Any]:
            B, scores, outputs = self._matrices(update, tokens)
            if not scores:
                return lambda state: state @ B
            both, C = arrays.join([B, *scores]), arrays.join(outputs, 1)
            return lambda state: (z := state @ both)[..., : self.size] + arrays.relu(z[..., self.size :]) @ C

        steps = [
            by_products(update) if each is None else self.executor.kept(id(each), partial(each.on, arrays))
            for update, each in zip(self.updates, self.pointwise, strict=True)
        ]
        for _ in range(self.times):
            for step in steps:
                state = step(state)
        return state

    def _folded(self, state: Any, tokens: Tokens) -> Any:
        executor, arrays = self.executor, self.executor.arrays
        parts = [self._matrices(update, tokens) for update in self.updates]
        state = arrays.join([state, *(arrays.relu(state @ A) for A in parts[0][1])])
        steps = []
        # The next sub-layer's rectified scores ride along in the state, so that one product serves both.
        for (B, _, outputs), (_, scores, _) in zip(parts, [*parts[1:], parts[0]], strict=True):
            carried = arrays.join([B, *outputs], 1)
            step = arrays.join([carried, *(carried @ A for A in scores)])
            floor = partial(arrays.floor_of, self.size, step.shape[2] - self.size)
            steps.append((step, executor.kept((self.size, step.shape[2]), floor) if scores else None))
        maximum = arrays.xp.maximum
        for _ in range(self.times):
            for step, lowest in steps:
                state = state @ step if lowest is None else maximum(state @ step, lowest)
        return state

    def _matrices(self, update: Update, tokens: Tokens) -> tuple[Any, list[Any], list[Any]]:
        """B, and the parts of A and C. The unit vectors of the state go through each term as queries."""
        executor, arrays = self.executor, self.executor.arrays
        identity = self._identity(self.size)
        change, scores, outputs = identity[..., :-1], [], []
        for term in update.terms:
            if isinstance(term, Direct):
                change = change + executor.times(term.write, self._basis(tokens, term.value, identity))
                continue
            if isinstance(term, Rectify):
                written = executor.times(term.write, self._identity(term.write.shape[1]))  # the bias is the last row
                change = change + identity[..., -1:] * written[:, -1:]
                if term.write.shape[1] > 1:  # an MLP may have a bias and no hidden unit
                    scores.append(executor.times(term.first, self._basis(tokens, term.read, identity)))
                    outputs.append(arrays.join([written[:, :-1], 0 * executor.one]))
                continue
            queries = executor.times(term.score, self._basis(tokens, term.query, identity))
            keys, values = executor.keys_and_values(term, tokens, {})
            if term.activation is LINEAR:
                change = change + executor.times(term.write, executor.attend(term, 0, queries, keys, values))
                continue
            (_, count, width), heads = keys.shape, term.heads
            each = queries.reshape(len(queries), self.size * heads, width) @ keys.swapaxes(1, 2)
            scores.append(each.reshape(len(each), self.size, heads * count))
            choice = self._identity(heads)[0, :, None, :, None]
            placed = (choice * values[:, None, :, None, :]).reshape(len(values), heads * count, heads * values.shape[2])
            outputs.append(arrays.join([executor.times(term.write, placed), 0 * executor.one]))
        return arrays.join([change, identity[..., -1:]]), scores, outputs

    def _identity(self, size: int) -> Any:
        return self.executor.kept(size, lambda: self.executor.arrays.convert(np.eye(size, dtype=int)[None]))

    def _basis(self, tokens: Tokens, features: Features, identity: Any) -> Any:
        starts, start = {}, 0
        for slot in self.written:
            starts[slot] = slice(start, start := start + len(self.executor.weights.slots[slot].rows))
        constant = identity[..., -1:]
        parts = [
            identity[..., starts[s]] if s in starts else constant if s == ONE else constant * tokens[0][s]
            for s in features
        ]
        return self.executor.arrays.join(parts)
