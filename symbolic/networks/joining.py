"""Which written parts make one layer: an MLP after attention, and networks side by side.

Annotations have no say in this. Whether networks side by side disturb each other is left to the proof of the whole.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..kernel.errors import InputError
from ..kernel.logic.normal import same
from ..kernel.logic.terms import Term, add, conjunction
from ..kernel.networks.layout import Layout
from ..kernel.networks.sublayers import Architecture
from .composition import Parallel, Repeat, Stated, Transformer
from .instances import Instance
from .layers import MLP, Attention, Layer, located


class Site(NamedTuple):
    """The network that is being put together."""

    layout: Layout
    inlined: list[Any]  # gains the results whose layers are taken without their proofs


def ends(item: Any) -> tuple[Any, Any]:
    """The first and last parts that an item stands for, without its annotations."""
    lent = getattr(item.result if isinstance(item, Instance) else item, "construction", None)
    return lent.ends if lent is not None else (_bare(item), _bare(item))


def _bare(item: Any) -> Any:
    return item.layer if isinstance(item, Stated) else item


def is_one_layer(before: Any, after: Any) -> bool:
    """An MLP straight after attention completes that layer, as in Definition B.3."""
    return isinstance(ends(before)[1], Attention) and isinstance(ends(after)[0], MLP)


def flattened(written: Iterable[Any], site: Site, *, lends: bool = True) -> list[Any]:
    """Layers, repeats and results, in order. Unless it `lends`, a result gives way to its own parts."""
    found: list[Any] = []
    for part in (part for item in written for part in _parts(item, site, lends)):
        if isinstance(part, MLP) and found and isinstance(found[-1], Attention):
            found[-1] = Layer(found[-1], part)
        else:
            found.append(part)
    return found


def _parts(item: Any, site: Site, lends: bool) -> list[Any]:
    if isinstance(item, Parallel):
        with located(item.source):
            return _side_by_side(item.networks, site)
    if not lends and getattr(item, "construction", None) is not None:
        item.serves = True
        site.inlined.append(item)
        return _parts(item.network, site, lends)
    inner = item.parts if isinstance(item, Transformer) else item
    return flattened(inner, site, lends=lends) if isinstance(inner, list | tuple) else [inner]


def _side_by_side(networks: Sequence[Any], site: Site) -> list[Any]:
    stacks = [_levels(flattened([network], site, lends=False)) for network in networks]
    found: list[Any] = []
    for place in range(max(map(len, stacks), default=0)):
        level = [stack[place] for stack in stacks if place < len(stack)]
        found += level[0] if len(level) == 1 else [_joined(list(map(_as_one, level)), site)]
    return found


def _levels(parts: Sequence[Any]) -> list[list[Any]]:
    """The parts of each layer: two, where an annotation keeps an MLP apart from its attention."""
    found: list[list[Any]] = []
    for part in parts:
        if found and is_one_layer(found[-1][-1], part):
            found[-1].append(part)
        else:
            found.append([part])
    return found


def _as_one(parts: Sequence[Any]) -> Any:
    if any(isinstance(part, Instance) for part in parts):
        raise InputError("result.at(...) cannot stand beside another network; write its layers at those values")
    if len(parts) == 1:
        return parts[0]
    layer = Layer(*map(_bare, parts))
    is_stated = all(isinstance(part, Stated) for part in parts)
    return _stated(layer, parts) if is_stated else layer


def _stated(layer: Attention | MLP | Layer, parts: Sequence[Stated]) -> Stated:
    found = copy.copy(parts[0])
    found.layer, found.changes = layer, [change for part in parts for change in part.changes]
    return found


def _are_alike(a: Architecture, b: Architecture) -> bool:
    is_respelt = isinstance(a.normaliser, Term) and isinstance(b.normaliser, Term) and same(a.normaliser, b.normaliser)
    return a == (replace(b, normaliser=a.normaliser) if is_respelt else b)


def _joined(parts: Sequence[Any], site: Site) -> Any:
    if all(isinstance(part, Repeat) for part in parts):
        return _loops(parts)
    written = list(map(_bare, parts))
    if not all(isinstance(part, Attention | MLP | Layer) for part in written):
        raise InputError("networks in parallel must have a layer beside a layer, and a repeat beside a repeat")
    attentions = [found for part in written if isinstance(found := getattr(part, "attention", part), Attention)]
    perceptrons = [found for part in written if isinstance(found := getattr(part, "mlp", part), MLP)]
    architectures = [attention.architecture(site.layout) for attention in attentions]
    if not all(_are_alike(architectures[0], other) for other in architectures):
        raise InputError("layers in parallel must have the same activation, normaliser and mask")
    attention, mlp = (copy.copy(each[0]) if each else None for each in (attentions, perceptrons))
    if isinstance(attention, Attention):
        attention.heads = [head for each in attentions for head in each.heads]
    if isinstance(mlp, MLP):
        slots = dict.fromkeys(slot for each in perceptrons for slot in each.adds)
        mlp.adds = {slot: add(*(each.adds[slot] for each in perceptrons if slot in each.adds)) for slot in slots}
    is_bare = not any(isinstance(part, Layer) for part in written) and not (attention and mlp)
    layer: Any = attention or mlp if is_bare else Layer(attention, mlp)  # type: ignore[arg-type]
    named = [{slot for change in part.changes for slot in change} for part in parts if isinstance(part, Stated)]
    # What each says of a slot that both write is not true of their sum.
    is_stated = len(named) == len(parts) and len(set[Term]().union(*named)) == sum(map(len, named))
    return _stated(layer, parts) if is_stated else layer


def _merged(states: Sequence[Mapping[Term, Any]]) -> dict[Term, Any]:
    merged = {slot: value for state in states for slot, value in state.items()}
    if len(merged) < sum(map(len, states)):
        raise InputError("repeats in parallel must write to different slots")
    return merged


def _loops(loops: Sequence[Repeat]) -> Repeat:
    if not all(same(loop.times, loops[0].times) for loop in loops):
        raise InputError("repeats in parallel must run the same number of times")
    invariants = [loop.invariant for loop in loops if loop.invariant is not None]
    joined = Repeat(
        lambda t: Parallel(*(loop.turn(t) for loop in loops)),
        loops[0].times,
        slots=lambda t: _merged([loop.slots(t) for loop in loops]),
        invariant=(lambda t: conjunction(invariant(t) for invariant in invariants)) if invariants else None,
    )
    joined.source = loops[0].source
    return joined
