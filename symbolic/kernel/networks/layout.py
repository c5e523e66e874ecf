"""The slots and classes of tokens, and what they hold."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ..logic.substitution import apply, fresh_index
from ..logic.terms import ONE, Domain, Lambda, Shape, Symbol, Term, add, use, variable
from .blocks import length

POSITION = variable("position", Domain.POSITIVE_INTEGER, role="index")  # of the query, for a normaliser


class Slot(NamedTuple):
    name: str
    shape: Shape


class TokenClass(NamedTuple):
    name: str
    size: Term

    @property
    def single(self) -> bool:
        return self.size is ONE


@dataclass(frozen=True)
class Layout:
    """The rows of a token, top to bottom, and the classes of tokens, left to right."""

    slots: tuple[Slot, ...]
    classes: tuple[TokenClass, ...]

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return tuple(slot.shape for slot in self.slots)

    @property
    def dimension(self) -> Term:
        return length(self.shapes)

    @property
    def tokens(self) -> Term:
        return add(*(kind.size for kind in self.classes))

    def position(self, kind: TokenClass, index: Term) -> Term:
        return add(*(earlier.size for earlier in self.classes[: self.classes.index(kind)]), index)

    def cells(self) -> Iterator[tuple[TokenClass, Slot]]:
        return ((kind, slot) for kind in self.classes for slot in self.slots)


# What each slot holds in each class of tokens, as a function of the token's index in its class.
State: TypeAlias = Mapping[tuple[TokenClass, Slot], Lambda]


def cell_symbol(kind: TokenClass, slot: Slot, role: str) -> Symbol:
    return Symbol(slot.name, shape=slot.shape, ranges=(kind.size,), role=f"{role}:{kind.name}")


def generic_state(layout: Layout, role: str) -> State:
    """A state that is any at all. The role "output" names what the network returns."""
    i = fresh_index(layout.tokens, layout.dimension, name="i")
    return {(kind, slot): Lambda((i,), use(cell_symbol(kind, slot, role), i)) for kind, slot in layout.cells()}


def token(layout: Layout, state: State, kind: TokenClass, index: Term) -> list[Term]:
    return [apply(state[kind, slot], index) for slot in layout.slots]
