"""Layers, given by their action on a token. Nobody writes an offset: the matrices are derived."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal

from ..kernel.errors import InputError
from ..kernel.logic.terms import ONE, ZERO, Domain, Operand, Term, describe, fill, fresh, term
from ..kernel.networks.activations import ACTIVATIONS, Activation
from ..kernel.networks.blocks import Family
from ..kernel.networks.layout import POSITION, Layout
from ..kernel.networks.network import LayerWeights
from ..kernel.networks.sublayers import Architecture, AttentionWeights, HeadWeights, PerceptronWeights
from ..syntax.language import only_parameter
from ..syntax.location import here
from .actions import Action, affine, linear
from .strands import varies
from .tokens import TokenSet, classes_of, for_each_class, placeholder
from .units import Units


class LocatedError(InputError):
    """An error in something written earlier than the line that found it."""

    def __init__(self, location: str, error: Exception) -> None:
        super().__init__(str(error))
        self.location = location


@contextmanager
def located(location: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error if isinstance(error, LocatedError) else LocatedError(location, error) from None


def _actions(given: Sequence[Operand] | Operand) -> list[Term]:
    return [term(part) for part in (given if isinstance(given, Sequence) else [given])]


def _target(key: Any) -> tuple[Term, tuple[Term, ...]]:
    """The slot that a key names, and the coordinate or row in it."""
    slot, place = key, list[Term]()
    if isinstance(key, Term) and key.op == "at":
        slot, *place = key.args
    elif isinstance(key, Term) and key.op == "array" and key.args[0].op == "at" and key.args[0].args[2:] == key.bound:
        slot, *place = key.args[0].args[:2]
    if not (isinstance(slot, Term) and slot.is_variable and slot.data.role == "slot") or any(map(varies, place)):
        raise InputError(f"{key!r} is not a slot; write the key as H.slot, or as H.slot[k] for a part of one")
    return slot, tuple(place)


def _writes(given: Mapping[Term, Operand]) -> dict[Term, Term]:
    if not isinstance(given, Mapping):
        raise InputError("expected a dict from slots to what is added to them, such as {H.w: -eta * H.x}")
    writes = {}
    for slot, value in given.items():
        _target(slot)
        writes[slot] = fill(0, slot.shape) if term(value) is ZERO else term(value)
        if writes[slot].shape != slot.shape:
            raise InputError(
                f"slot {slot!r} is {describe(slot.shape)}, but {value!r} is {describe(writes[slot].shape)}"
            )
    return writes


def _by_slot(writes: Mapping[Term, Term], columns: Sequence[Term]) -> list[Action]:
    found = [(*_target(key), value) for key, value in writes.items()]
    for slot, *_ in found:
        if slot not in columns:
            raise InputError(f"'{slot!r}' is not a slot of these tokens, or has another length there")
    return [Action(slot.shape, tuple((at, value) for own, at, value in found if own is slot)) for slot in columns]


class Head:
    """The score of token i on token j is <query(h_i), key(h_j)>; `value` says what h_j adds to which slots.

    With `key_query={H.x: A @ H.x}` in place of the first two, one merged matrix acts on the query token, and its
    result meets the named slots of the key token.
    """

    def __init__(
        self,
        *,
        value: Mapping[Term, Operand],
        query: Sequence[Operand] | Operand | None = None,
        key: Sequence[Operand] | Operand | None = None,
        key_query: Mapping[Term, Operand] | None = None,
    ) -> None:
        self.source = here()
        self.families: tuple[Family, ...] = ()
        self.value, self.merged = _writes(value), key_query is not None
        if key_query and query is None and key is None:
            self.key, self.query = (list(side) for side in zip(*_writes(key_query).items(), strict=True))
        elif key_query is None and query is not None and key is not None:
            self.query, self.key = _actions(query), _actions(key)
        else:
            raise InputError("a head takes either query= and key=, or key_query=")
        if [part.shape for part in self.query] != [part.shape for part in self.key]:
            shapes = (", ".join(describe(part.shape) for part in side) for side in (self.query, self.key))
            raise InputError("the query and the key must match part by part: [{}] against [{}]".format(*shapes))

    def weights(self, columns: Sequence[Term]) -> HeadWeights:
        query, key = (list(map(Action.of, side)) for side in (self.query, self.key))
        with located(self.source):
            if self.merged:
                query, key = (
                    _by_slot(dict(zip(self.key, self.query, strict=True)), columns),
                    list(map(Action.of, columns)),
                )
            Q, K, V = (linear(actions, columns) for actions in (query, key, _by_slot(self.value, columns)))
        return HeadWeights(Q, K, V, self.families, self.merged, self.source)


def heads(count: Operand, head: Callable[[Term], Head | Iterable[Head]]) -> list[Head]:
    """A family of heads, for m = 1..count. The count may be symbolic, and families may be nested."""
    family = Family(fresh(only_parameter(head), Domain.POSITIVE_INTEGER, role="index"), term(count))
    members = _flattened([head(family.index)])
    if not family.size.integer:
        raise InputError(f"the number of heads {family.size!r} is not an integer; wrap it in ceil()")
    if any(family.index.data in part.free for member in members for inner in member.families for part in inner):
        raise InputError(f"a family inside the family over {family.index!r} needs a count of its own")
    copies = list(map(copy.copy, members))
    for member in copies:
        member.families = (family, *member.families)
    return copies


def _flattened(parts: Iterable[Any]) -> list[Head]:
    found: list[Head] = []
    for part in parts:
        if isinstance(part, Head):
            found.append(part)
        elif isinstance(part, Iterable) and not isinstance(part, str | Term):
            found += _flattened(part)
        else:
            raise InputError(f"expected a Head, found {part!r}")
    return found


class Attention:
    """`normaliser` is "tokens", "position" (1/i), a count, a function of the position, or None. `mask` is "causal",
    the tokens that may be attended to, a dict from query classes to such tokens, or a list of these."""

    def __init__(
        self,
        *members: Head | Iterable[Head],
        activation: str | Activation = "relu",
        normaliser: Literal["tokens", "position"] | Operand | Callable[[Term], Operand] | None = "tokens",
        mask: Any = None,
    ) -> None:
        self.heads, self.source = _flattened(members), here()
        if not isinstance(kind := ACTIVATIONS.get(str(activation), activation), Activation):
            raise InputError(f"the activation is one of {', '.join(map(repr, ACTIVATIONS))}, not {activation!r}")
        if isinstance(normaliser, str) and normaliser not in ("tokens", "position"):
            raise InputError(f'the normaliser is "tokens", "position", a count or None, not {normaliser!r}')
        if kind.normalises and normaliser != "tokens":
            raise InputError(f"{kind.title} normalises itself; put any other scale in the value")
        given = POSITION if normaliser == "position" else normaliser(POSITION) if callable(normaliser) else normaliser
        divisor: Literal["tokens"] | Term = (
            "tokens" if normaliser == "tokens" else ONE if given is None else term(given)
        )
        if isinstance(divisor, Term) and (divisor.shape or divisor.is_formula):
            raise InputError(f"the normaliser must be a scalar, and {divisor!r} is not")
        self._masks = [each for each in (mask if isinstance(mask, list | tuple) else [mask]) if each is not None]
        if not all(isinstance(each, TokenSet | Mapping) or each == "causal" for each in self._masks):
            raise InputError(f'a mask is "causal", tokens such as H.train, or a dict of tokens, not {mask!r}')
        self._unmasked = Architecture(kind, divisor, "causal" in self._masks)

    def architecture(self, layout: Layout) -> Architecture:
        """A mask names what may be seen, so on other tokens a class that it does not name is hidden."""
        hidden: set[tuple[str, str]] = set()
        for mask in (each for each in self._masks if each != "causal"):
            rows = for_each_class(mask, layout) if isinstance(mask, Mapping) else dict.fromkeys(layout.classes, mask)
            for query, keys in rows.items():
                hidden |= {(query.name, key.name) for key in layout.classes if key not in classes_of(keys, layout)}
        found = replace(self._unmasked, hidden=frozenset(hidden))
        seen = [found.keys(layout, kind) for kind in layout.classes]
        if len(self._masks) > 1 and not any(seen):
            raise InputError("a list of masks shows what all of them show, here nothing; join classes with |")
        if found.activation.normalises and not all(seen):
            raise InputError(f"the mask leaves a {found.activation.title} with no token to attend to")
        return found

    def weights(self, layout: Layout) -> AttentionWeights:
        columns = list(map(placeholder, layout.slots))
        return AttentionWeights(tuple(head.weights(columns) for head in self.heads), self.architecture(layout))


class MLP:
    """What is added to which slots, as linear combinations of `relu(...)` of the token. Constants become biases."""

    def __init__(self, adds: Mapping[Term, Operand]) -> None:
        self.adds, self.source = _writes(adds), here()

    def weights(self, layout: Layout) -> PerceptronWeights:
        units, columns = Units(), list(map(placeholder, layout.slots))
        outputs = _by_slot({key: units.replaced(value) for key, value in self.adds.items()}, columns)
        (W1, b1), (W2, b2) = affine(list(map(Action.of, units.inputs)), columns), affine(outputs, units.outputs)
        return PerceptronWeights(W1, W2, b1, b2, self.source)


class Layer:
    """Attention, then an MLP. Either may be absent."""

    def __init__(self, attention: Attention | None = None, mlp: MLP | None = None) -> None:
        if not isinstance(attention, Attention | None) or not isinstance(mlp, MLP | None):
            raise InputError("a layer is Layer(Attention(...), MLP(...))")
        self.attention, self.mlp = attention, mlp

    def weights(self, layout: Layout) -> LayerWeights:
        written, found = [each for each in (self.attention, self.mlp) if each is not None], []
        for each in written:
            with located(each.source):
                found.append(each.weights(layout))
        return LayerWeights(tuple(found), written[0].source if written else here())
