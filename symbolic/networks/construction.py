"""Layers in sequence and in loops, with what the tokens are said to hold between them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from ..kernel.errors import InputError
from ..kernel.logic.substitution import apply
from ..kernel.logic.terms import ONE, Domain, Lambda, Symbol, Term, use
from ..kernel.networks.layout import State
from ..kernel.networks.network import LayerWeights, Loop, Network, Part, forward
from ..kernel.networks.outline import Stage, substitute_state
from ..syntax.language import parameter_names
from .composition import Repeat, Stated
from .instances import Instance, substitute_part
from .joining import Site, ends, flattened, is_one_layer
from .layers import MLP, Attention, Layer, located
from .long_outlines import MOST_AS_DERIVED, allow_nesting, shortened
from .tokens import Tokens

Alter = Callable[[tuple[int, ...], Part], Part]  # changes the part at a path; mutation testing uses it


@dataclass
class Construction:
    """A network with its outline, and the help that its proof has at each place."""

    network: Network
    outline: list[Stage] = field(default_factory=list)
    borrowed: dict[tuple[int, ...], Instance[Any]] = field(default_factory=dict)
    invariants: dict[tuple[int, ...], tuple[Term, str]] = field(default_factory=dict)
    inlined: list[Any] = field(default_factory=list)  # the results that run in parallel
    ends: tuple[Any, Any] = (None, None)  # its first and last parts as written, without annotations


def assemble(
    written: Any, tokens: Tokens, final: State | None, owner: Hashable, alter: Alter = lambda path, part: part
) -> Construction:
    """With `final`, a last layer that states nothing itself is taken to give that state.

    A loop's counter is known by the `owner` of the network and the loop's place in it.
    """
    construction = Construction(Network(tokens.layout, tokens.state, ()))
    items = flattened([written], Site(tokens.layout, construction.inlined))
    if not items:
        raise InputError("the network has no layer")
    parts, construction.outline = _Assembler(tokens, construction, owner, alter).sequence(
        items, tokens.state, (), final
    )
    construction.network = Network(tokens.layout, tokens.state, tuple(parts))
    construction.ends = ends(items[0])[0], ends(items[-1])[1]
    return construction


@dataclass
class _Assembler:
    tokens: Tokens
    construction: Construction
    owner: Hashable
    alter: Alter

    def sequence(
        self, items: Sequence[Any], state: State, outer: tuple[int, ...], final: State | None
    ) -> tuple[list[Part], list[Stage]]:
        parts: list[Part] = []
        stages: list[Stage] = []
        start = state
        allow_nesting(len(items))
        for place, item in enumerate(items):
            path, completes = (*outer, len(parts)), place > 0 and is_one_layer(items[place - 1], item)
            if isinstance(item, Repeat):
                new = [self._loop(item, state, path)]
            elif isinstance(item, Stated):
                with located(item.source):
                    stated = reduce(self.tokens.updated, item.changes, state)
                new = [(self._layer(item.layer, path, completes), Stage(stated))]
            elif isinstance(item, Attention | MLP | Layer):
                layer = self._layer(item, path, completes)
                claimed = final if place == len(items) - 1 else None
                new = [(layer, Stage(claimed or forward(layer, self.tokens.layout, state)))]
            else:
                new = self._borrow(item, state, path, completes)
            (part, stage), is_long = new[-1], len(parts) + len(items) - place > MOST_AS_DERIVED
            if is_long and isinstance(part, LayerWeights) and not isinstance(item, Stated) and stage.state is not final:
                new[-1] = part, Stage(shortened(stage.state, state, start, (self.owner, path)))
            parts += (part for part, _ in new)
            stages += (stage for _, stage in new)
            last, state = parts[-1], stages[-1].state
            if isinstance(last, Loop):
                state = substitute_state(state, {last.counter.data: last.times})
        return parts, stages

    def _layer(self, item: Attention | MLP | Layer, path: tuple[int, ...], completes: bool) -> LayerWeights:
        layer = Layer(item) if isinstance(item, Attention) else Layer(mlp=item) if isinstance(item, MLP) else item
        weights = self.alter(path, replace(layer.weights(self.tokens.layout), completes=completes))
        assert isinstance(weights, LayerWeights)
        return weights

    def _loop(self, repeat: Repeat, state: State, path: tuple[int, ...]) -> tuple[Part, Stage]:
        name = parameter_names(repeat.slots)[0] + (str(len(path)) if len(path) > 1 else "")
        t = use(Symbol(name, Domain.NATURAL, role="turn", origin=(self.owner, path)))
        now, following = (self.tokens.updated(state, repeat.slots(turn)) for turn in (t, t + 1))
        body, stages = self.sequence(
            flattened([repeat.turn(t)], Site(self.tokens.layout, self.construction.inlined)), now, path, following
        )
        if repeat.invariant is not None:
            self.construction.invariants[path] = (self.tokens.about_every_token(repeat.invariant(t)), repeat.source)
        return self.alter(path, Loop(tuple(body), repeat.times, t)), Stage(now, tuple(stages))

    def _borrow(self, item: Any, state: State, path: tuple[int, ...], completes: bool) -> list[tuple[Part, Stage]]:
        instance = item if isinstance(item, Instance) else Instance(item, {})
        result = instance.result
        if getattr(result, "construction", None) is None or "map" not in result.claims:
            raise InputError(f"{item!r} cannot be part of a network: use layers, Repeat, or a result that has maps=")
        assert result.tokens is not None and result.construction is not None
        result.serves = True
        if instance.layout != self.tokens.layout:
            raise InputError(f"{result.id} is stated for tokens with other slots or classes")
        ours = dict(zip(result.tokens.layout.cells(), self.tokens.layout.cells(), strict=True))
        data: dict[Symbol, Term | Lambda] = {}
        for symbol, slot, classes in result.tokens.inputs:
            if symbol in instance.chosen:
                raise InputError(f"{result.id} reads '{symbol.name}' from the tokens here, so .at cannot give it")
            content = state[ours[classes[0], slot]]
            data[symbol] = content if symbol.ranges else apply(content, ONE)
        lent, parts = Instance(result, {**instance.chosen, **data}), []
        for place, theirs in enumerate(result.construction.network.parts, path[-1]):
            self.construction.borrowed[(*path[:-1], place)] = lent
            part = substitute_part(theirs, lent.bindings)
            if completes and place == path[-1] and isinstance(part, LayerWeights):
                part = replace(part, completes=True)
            parts.append(self._altered((*path[:-1], place), part))
        return list(
            zip(parts, (lent.stage(stage, lent.bindings) for stage in result.construction.outline), strict=True)
        )

    def _altered(self, path: tuple[int, ...], part: Part) -> Part:
        if isinstance(part, Loop):
            part = replace(
                part, body=tuple(self._altered((*path, place), inner) for place, inner in enumerate(part.body))
            )
        return self.alter(path, part)
