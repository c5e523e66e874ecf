"""Counterexamples to claims about a network: its output is computed in floating point at many points at once."""

from collections.abc import Sequence

import numpy as np

from attnproof.symbolic.kernel.evaluate import Point
from attnproof.symbolic.kernel.measures import SIZES, depth, measures
from attnproof.symbolic.kernel.network import Loop, Network, Part, State, cell_symbol, forward, generic_state
from attnproof.symbolic.kernel.outline import substitute_state
from attnproof.symbolic.kernel.substitution import Bindings, substitute
from attnproof.symbolic.kernel.terms import Symbol, Term
from attnproof.symbolic.kernel.verdicts import Problem
from attnproof.symbolic.search.explorer import (
    LARGE_SIZES,
    MEDIUM_SIZES,
    SMALL_SIZES,
    Explorer,
    without_outer_quantifiers,
)
from attnproof.symbolic.search.floats import Array, Cloud, Floats
from attnproof.symbolic.search.region import choose, count

DEPTHS = (16, 200)  # shallow networks first: they are quick to run, and make short witnesses


def shallow(network: Network, most: int) -> list[Term]:
    layers = depth(network.parts)
    return [layers <= most] if layers.free else []


class _Run:
    def __init__(self, network: Network) -> None:
        self._network, self._generic = network, generic_state(network.layout, "running")
        self._maps: dict[tuple[int, int], State] = {}

    def output(self, cloud: Cloud, functions: Bindings) -> Cloud:
        start = self._tables(substitute_state(self._network.start, functions), cloud, "running")
        return self._tables(self._generic, cloud | self._run(self._network.parts, cloud, start, functions), "output")

    def _tables(self, state: State, cloud: Cloud, role: str) -> Cloud:
        at, rows = Floats(cloud), count(cloud)
        tables = {
            cell_symbol(kind, slot, role): at.table(content, kind.size) for (kind, slot), content in state.items()
        }
        return {symbol: np.broadcast_to(table, (rows, *table.shape[1:])) for symbol, table in tables.items()}

    def _run(self, parts: Sequence[Part], cloud: Cloud, tokens: Cloud, functions: Bindings) -> Cloud:
        for part in parts:
            if isinstance(part, Loop):
                times = np.broadcast_to(Floats(cloud).value(substitute(part.times, functions)), count(cloud))
                for turn in range(int(np.clip(np.nan_to_num(times).max(), 0, DEPTHS[-1]))):
                    inside = cloud | {part.counter.data: np.full(count(cloud), float(turn))}
                    tokens = choose(turn < times, self._run(part.body, inside, tokens, functions), tokens)
            else:
                key = (id(part), id(functions))
                if key not in self._maps:
                    self._maps[key] = substitute_state(forward(part, self._network.layout, self._generic), functions)
                tokens = self._tables(self._maps[key], cloud | tokens, "running")
        return tokens


def counterexample(problem: Problem, explorer: Explorer) -> Point | None:
    network = problem.network
    assert network is not None
    derived: dict[Symbol, Term] = {SIZES[name].data: value for name, (value, _) in measures(network).items()}
    taken = frozenset[Symbol]().union(*(hypothesis.free for hypothesis in problem.hypotheses))
    claim, run = substitute(without_outer_quantifiers(problem.claim, taken), derived), _Run(network)

    def margin(cloud: Cloud, functions: Bindings) -> Array:
        output = run.output(cloud, functions) if problem.about_output else {}
        slack = Floats(cloud | output).margin(substitute(claim, functions))
        return (
            np.where(slack > -1e-9, np.abs(slack), slack) if problem.about_output else slack
        )  # rounding is no violation

    if not problem.about_output:
        return explorer.counterexample(
            problem.claim, problem.is_refuted_by, margin, (), (*SMALL_SIZES, *LARGE_SIZES), 48
        )
    for most in DEPTHS:
        point = explorer.counterexample(
            problem.claim, problem.is_refuted_by, margin, shallow(network, most), (*SMALL_SIZES, *MEDIUM_SIZES), 12
        )
        if point is not None or explorer.draws:
            return point
    return None
