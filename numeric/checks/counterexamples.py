"""Counterexamples to claims about a network: its output is computed in floating point at many points at once."""

from collections.abc import Sequence

import numpy as np

from attnproof.symbolic.kernel.clock import charge
from attnproof.symbolic.kernel.evaluate import Point
from attnproof.symbolic.kernel.logic.substitution import Bindings, substitute
from attnproof.symbolic.kernel.logic.terms import Term
from attnproof.symbolic.kernel.networks.concrete import MOST_LAYERS_RUN
from attnproof.symbolic.kernel.networks.layout import State, cell_symbol, generic_state
from attnproof.symbolic.kernel.networks.measures import depth
from attnproof.symbolic.kernel.networks.network import LayerWeights, Loop, Network, Part, forward
from attnproof.symbolic.kernel.networks.outline import substitute_state
from attnproof.symbolic.kernel.verdicts import Problem
from attnproof.symbolic.sampling.floats import Cloud, Floats
from attnproof.symbolic.sampling.hunt import DEPTHS, Hunt
from attnproof.symbolic.sampling.region import by_row, choose, count
from attnproof.symbolic.sampling.sizes import Sizes
from attnproof.symbolic.sampling.work import Work, length, work

CALLS_PER_CELL = 12  # to lay a slot's values out by token


def shallow(network: Network, most: int) -> list[Term]:
    layers = depth(network.parts)
    return [layers <= most] if layers.free else []


class _Run:
    def __init__(self, network: Network) -> None:
        self._network, self._generic = network, generic_state(network.layout, "running")
        self._maps: dict[tuple[int, frozenset[object]], State] = {}

    def output(self, cloud: Cloud, functions: Bindings) -> Cloud:
        start = self._tables(substitute_state(self._network.start, functions), cloud, "running")
        return self._tables(self._generic, cloud | self._run(self._network.parts, cloud, start, functions), "output")

    def work(self, values: Cloud | Sizes) -> Work:
        return self._state_work(self._network.start, values) + self._work(self._network.parts, values)

    def _work(self, parts: Sequence[Part], values: Cloud | Sizes) -> Work:
        total = Work()
        for part in parts:
            if isinstance(part, Loop):
                turns = length(part.times, values)
                total += self._work(part.body, {**values, part.counter.data: turns}).repeated(turns)  # type: ignore[arg-type]
            else:
                total += self._state_work(self._map(part, {}), values)
        return total

    def _state_work(self, state: State, values: Cloud | Sizes) -> Work:
        cells = (
            work([content.body], values, {content.parameters[0].data: (tokens := length(kind.size, values))})
            + Work(tokens, CALLS_PER_CELL)
            for (kind, _), content in state.items()
        )
        return sum(cells, Work())

    def _map(self, layer: LayerWeights, functions: Bindings) -> State:
        """What the layer makes of the slots that it writes."""
        if (key := (id(layer), frozenset(functions.items()))) not in self._maps:
            layout = self._network.layout
            after, written = forward(layer, layout, self._generic), {layout.slots[row] for row in layer.written}
            self._maps[key] = substitute_state({cell: v for cell, v in after.items() if cell[1] in written}, functions)
        return self._maps[key]

    def _tables(self, state: State, cloud: Cloud, role: str) -> Cloud:
        at, rows = Floats(cloud), count(cloud)
        tables = {
            cell_symbol(kind, slot, role): at.table(content, kind.size) for (kind, slot), content in state.items()
        }
        return {symbol: np.broadcast_to(table, (rows, *table.shape[1:])) for symbol, table in tables.items()}

    def _run(self, parts: Sequence[Part], cloud: Cloud, tokens: Cloud, functions: Bindings) -> Cloud:
        for part in parts:
            charge(50)
            if isinstance(part, Loop):
                tokens = self._loop(part, cloud, tokens, functions)
            else:
                tokens = tokens | self._tables(self._map(part, functions), cloud | tokens, "running")
        return tokens

    def _loop(self, loop: Loop, cloud: Cloud, tokens: Cloud, functions: Bindings) -> Cloud:
        """A point with more turns than can be run gets no values."""
        times = np.broadcast_to(Floats(cloud).value(substitute(loop.times, functions)), count(cloud))
        runs = times <= (MOST_LAYERS_RUN if times.min() == times.max() else DEPTHS[-1])
        for turn in range(int(times[runs].max(initial=0))):
            inside = cloud | {loop.counter.data: np.full(count(cloud), float(turn))}
            after = self._run(loop.body, inside, tokens, functions)
            tokens = after if turn < times.min() else choose(turn < times, after, tokens)
        return {symbol: np.where(by_row(runs, values), values, np.nan) for symbol, values in tokens.items()}


def counterexample(problem: Problem, hunt: Hunt) -> Point | None:
    return hunt.witness(_Run(problem.network) if problem.network and problem.about_output else None)
