"""Networks side by side in one transformer. Whether they disturb each other is left to the proof of the whole."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from .construction import Repeat, Stated, Transformer, flattened
from .kernel.errors import InputError
from .kernel.normal import same
from .kernel.terms import Term, add, conjunction
from .layers import MLP, Attention, Layer
from .results import Result


def Parallel(*networks: Any) -> Transformer:
    """Layer by layer, the heads of all the networks and the hidden units of all. A shorter network idles at the end."""
    stacks = [_parts(network) for network in networks]
    depth = max(map(len, stacks), default=0)
    return Transformer(*(_joined([stack[level] for stack in stacks if level < len(stack)]) for level in range(depth)))


def _parts(network: Any) -> list[Any]:
    return [
        part for item in flattened([network]) for part in (_parts(item.network) if isinstance(item, Result) else [item])
    ]


def _joined(parts: Sequence[Any]) -> Any:
    if len(parts) == 1 or all(isinstance(part, Repeat) for part in parts):
        return parts[0] if len(parts) == 1 else _loops(parts)
    written = [part.layer if isinstance(part, Stated) else part for part in parts]
    if not all(isinstance(part, Attention | MLP | Layer) for part in written):
        raise InputError("networks in parallel must have a layer beside a layer, and a repeat beside a repeat")
    attentions = [found for part in written if isinstance(found := getattr(part, "attention", part), Attention)]
    perceptrons = [found for part in written if isinstance(found := getattr(part, "mlp", part), MLP)]
    if len({attention.architecture for attention in attentions}) > 1:
        raise InputError("layers in parallel must have the same activation, normaliser and mask")
    attention = copy.copy(attentions[0]) if attentions else None
    if attention is not None:
        attention.heads = [head for each in attentions for head in each.heads]
    slots = dict.fromkeys(slot for mlp in perceptrons for slot in mlp.adds)
    adds = {slot: add(*(mlp.adds[slot] for mlp in perceptrons if slot in mlp.adds)) for slot in slots}
    layer = Layer(attention, MLP(adds) if adds else None)
    return (
        Stated(layer, _merged([part.slots for part in parts])) if all(isinstance(p, Stated) for p in parts) else layer
    )


def _merged(states: Sequence[Mapping[Term, Any]]) -> dict[Term, Any]:
    merged = {slot: value for state in states for slot, value in state.items()}
    if len(merged) < sum(map(len, states)):
        raise InputError("networks in parallel must write to different slots")
    return merged


def _loops(loops: Sequence[Repeat]) -> Repeat:
    if not all(same(loop.times, loops[0].times) for loop in loops):
        raise InputError("repeats in parallel must run the same number of times")
    invariants = [loop.invariant for loop in loops if loop.invariant is not None]
    return Repeat(
        lambda t: Parallel(*(loop.body(t) if callable(loop.body) else loop.body for loop in loops)),
        loops[0].times,
        slots=lambda t: _merged([loop.slots(t) for loop in loops]),
        invariant=(lambda t: conjunction(invariant(t) for invariant in invariants)) if invariants else None,
    )
