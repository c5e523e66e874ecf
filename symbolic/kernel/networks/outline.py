"""What must be proved for a network to take its input to a stated output.

An outline says what the tokens hold after each layer and at each turn of a loop. Each layer is then one set of
equations between neighbouring states, so nothing is substituted through the depth.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..errors import RuleError
from ..logic.substitution import Bindings, apply, fresh_index, substitute
from ..logic.terms import ONE, ZERO, Lambda, Term, equal, implies, universal
from .layout import Layout, Slot, State, TokenClass
from .network import LayerWeights, Loop, Network, Part, forward


@dataclass(frozen=True)
class Stage:
    """The state after a layer; or for a loop, the state when its counter's turn starts, and its body's stages."""

    state: State
    body: tuple[Stage, ...] = ()


@dataclass(frozen=True)
class Obligation:
    formula: Term
    path: tuple[int, ...]  # which part of the network, through the loops around it
    moment: str  # "layer", or the "entry" to a loop or its "turn"
    kind: TokenClass
    slot: Slot


def substitute_state(state: State, bindings: Bindings) -> State:
    incoming = [value.body if isinstance(value, Lambda) else value for value in bindings.values()]
    i = fresh_index(*incoming, *(content.body for content in state.values()), name="i")
    inner = {symbol: value for symbol, value in bindings.items() if symbol != i.data}
    return {cell: Lambda((i,), substitute(apply(content, i), inner)) for cell, content in state.items()}


def for_each_token(kind: TokenClass, left: Lambda, right: Lambda) -> Term:
    i = ONE if kind.single else fresh_index(*(apply(side, ONE) for side in (left, right)), kind.size, name="i")
    equation = equal(apply(left, i), apply(right, i))
    return equation if kind.single else universal(i, equation, kind.size)


def obligations(network: Network, outline: Sequence[Stage]) -> tuple[list[Obligation], State]:
    """If these all hold, and no loop runs a negative number of times, the network's output is the state returned."""
    known = network._kept.get(obligations)
    if known is None or list(map(id, known[0])) != list(map(id, outline)):
        found = _sequence(network.layout, network.parts, outline, network.start, ())
        known = network._kept[obligations] = tuple(outline), found
    return list(known[1][0]), known[1][1]


def _sequence(
    layout: Layout, parts: Sequence[Part], stages: Sequence[Stage], state: State, outer: tuple[int, ...]
) -> tuple[list[Obligation], State]:
    if len(parts) != len(stages):
        raise RuleError("the outline does not match the network")
    found: list[Obligation] = []
    for place, (part, stage) in enumerate(zip(parts, stages, strict=True)):
        path = (*outer, place)
        if isinstance(part, LayerWeights):
            found += _agree(layout, forward(part, layout, state), stage.state, path, "layer")
            state = stage.state
        else:
            found += _loop(layout, part, stage, state, path)
            state = substitute_state(stage.state, {part.counter.data: part.times})
    return found, state


def during(loop: Loop, formula: Term) -> Term:
    return universal(loop.counter, implies(loop.counter + 1 <= loop.times, formula))


def _loop(layout: Layout, loop: Loop, stage: Stage, state: State, path: tuple[int, ...]) -> Iterator[Obligation]:
    counter = loop.counter
    if counter.data.domain != "nonnegative_integer" or not loop.times.integer:
        raise RuleError("a loop counts in natural numbers")
    if any(counter.data in size.free for size in (loop.times, layout.tokens, layout.dimension)):
        raise RuleError("a loop's counter cannot appear in a size")
    yield from _agree(layout, state, substitute_state(stage.state, {counter.data: ZERO}), path, "entry")
    inner, end = _sequence(layout, loop.body, stage.body, stage.state, path)
    inner += _agree(layout, end, substitute_state(stage.state, {counter.data: counter + 1}), path, "turn")
    yield from (replace(each, formula=during(loop, each.formula)) for each in inner)


def _agree(layout: Layout, left: State, right: State, path: tuple[int, ...], moment: str) -> Iterator[Obligation]:
    for kind, slot in layout.cells():
        yield Obligation(for_each_token(kind, left[kind, slot], right[kind, slot]), path, moment, kind, slot)
