"""How an author puts layers together: in sequence, in a loop, side by side, and with what they are said to do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..kernel.errors import InputError
from ..kernel.logic.terms import Operand, Term, term
from ..syntax.language import as_formula, parameter_names
from ..syntax.location import here
from .layers import MLP, Attention, Layer


class Transformer:
    """Its parts run in order: layers, repeats, and results that have a `maps`."""

    def __init__(self, *parts: Any) -> None:
        self.parts = parts


class Stated:
    """A layer, with what the slots hold after it in terms of the network's input."""

    def __init__(self, layer: Attention | MLP | Layer, slots: Mapping[Term, Any]) -> None:
        if not isinstance(layer, Attention | MLP | Layer) or not isinstance(slots, Mapping):
            raise InputError("Stated takes one Attention, MLP or Layer, and a dict of slots")
        self.layer, self.changes, self.source = layer, [slots], here()


class Repeat:
    """`body`, `times` times; it may be a function of the turn t = 0, 1, ....

    `slots(t)` says what the changing slots hold after t turns, and `invariant(t)` is a fact about them that the body
    needs. Both are proved by induction.
    """

    def __init__(
        self,
        body: Any,
        times: Operand,
        *,
        slots: Callable[[Term], Mapping[Term, Any]],
        invariant: Callable[[Term], Term] | None = None,
    ) -> None:
        self.body, self.times, self.slots, self.source = body, term(times), slots, here()
        self.invariant = invariant and (lambda t: as_formula(invariant(t)))
        if not self.times.integer:
            raise InputError(f"the number of repeats {self.times!r} is not an integer; wrap it in ceil()")
        if len(parameter_names(slots)) != 1:
            raise InputError("slots is a function of the turn, such as `lambda t: {H.w: w(t)}`")

    def turn(self, t: Term) -> Any:
        return self.body(t) if callable(self.body) else self.body


class Parallel:
    """Layer by layer, the heads of all the networks and the hidden units of all. A shorter network idles at the end."""

    def __init__(self, *networks: Any) -> None:
        self.networks, self.source = networks, here()
