"""What a transformer is: layers and loops of them, and what they do to a sequence of tokens."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from ..logic.substitution import fresh_index
from ..logic.terms import ONE, Lambda, Symbol, Term, use
from .blocks import Family
from .layout import Layout, State
from .sublayers import AttentionWeights, HeadWeights, SubLayer


@dataclass(frozen=True)
class LayerWeights:
    """Its sub-layers run in order. With `completes`, they belong to the layer before. They are apart from it so that a
    proof can say what lies between them."""

    sublayers: tuple[SubLayer, ...] = ()
    source: str = field(default="", compare=False)
    completes: bool = False

    @property
    def heads(self) -> tuple[HeadWeights, ...]:
        return tuple(head for each in self.sublayers for head in each.heads)

    @property
    def written(self) -> set[int]:
        """The slots that it changes, by their place."""
        return {row for each in self.sublayers for row in each.written()}

    def terms(self) -> Iterator[tuple[tuple[Family, ...], Term]]:
        return (found for each in self.sublayers for found in each.terms())


@dataclass(frozen=True)
class Loop:
    """`body` run for counter = 0, ..., times - 1. Its weights may depend on the counter."""

    body: tuple[Part, ...]
    times: Term
    counter: Term


Part: TypeAlias = LayerWeights | Loop


@dataclass(frozen=True)
class Network:
    layout: Layout
    start: State
    parts: tuple[Part, ...]
    _kept: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)


def whole_layers(parts: Sequence[Part]) -> tuple[Part, ...]:
    """The parts as they are counted, measured and built: what completes a layer is inside it."""
    found: list[Part] = []
    for part in parts:
        if isinstance(part, Loop):
            found.append(replace(part, body=whole_layers(part.body)))
        elif part.completes:
            before = found.pop()
            assert isinstance(before, LayerWeights)
            found.append(replace(before, sublayers=(*before.sublayers, *part.sublayers)))
        else:
            found.append(part)
    return tuple(found)


def layers_of(parts: Sequence[Part]) -> Iterator[LayerWeights]:
    for part in parts:
        yield from layers_of(part.body) if isinstance(part, Loop) else (part,)


def weight_terms(parts: Sequence[Part]) -> Iterator[Term]:
    for part in parts:
        yield from (part.times, *weight_terms(part.body)) if isinstance(part, Loop) else (t for _, t in part.terms())


def forward(layer: LayerWeights, layout: Layout, state: State) -> State:
    around = [layout.tokens, layout.dimension, *(part for _, part in layer.terms())]
    members = [family.index for head in layer.heads for family in head.families]
    around += members
    held = frozenset[Symbol]().union(*(content.free for content in state.values()))
    if any(index.data in held for index in members):
        raise ValueError("the index of a family of heads appears in the tokens")
    around += (use(symbol) for symbol in held if not symbol.ranges)
    i = fresh_index(*around, name="i")
    j = fresh_index(*around, i, name="j")
    for sublayer in layer.sublayers or (AttentionWeights(),):
        outputs = (
            (kind, sublayer.output(layout, state, kind, ONE if kind.single else i, j)) for kind in layout.classes
        )
        state = {(kind, slot): Lambda((i,), h[row]) for kind, h in outputs for row, slot in enumerate(layout.slots)}
    return state
