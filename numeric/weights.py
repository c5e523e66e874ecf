"""A network at given parameters, as exact sparse matrices. This is all that a forward pass sees."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from attnproof.symbolic.kernel.networks.activations import RELU, Activation


@dataclass(frozen=True)
class Sparse:
    shape: tuple[int, int]
    entries: Mapping[tuple[int, int], Fraction]

    def dense(self, dtype: Any = object) -> np.ndarray:
        table = np.zeros(self.shape, dtype)
        for place, value in self.entries.items():
            table[place] = value
        return table

    @classmethod
    def of(cls, table: np.ndarray) -> Sparse:
        places = zip(*np.nonzero(table), strict=True)
        return cls((table.shape[0], table.shape[1]), {(int(r), int(c)): Fraction(table[r, c]) for r, c in places})


class Head(NamedTuple):
    Q: Sparse
    K: Sparse
    V: Sparse
    merged: bool = False


@dataclass(frozen=True)
class Attention:
    heads: tuple[Head, ...]
    activation: Activation = RELU
    divisor: Fraction | Sequence[Fraction | int] = Fraction(1)  # for all tokens, or for each
    causal: bool = False
    hidden: frozenset[tuple[int, int]] = frozenset()  # (query class, key class)
    width = 0

    @property
    def scoring(self) -> list[Sparse]:
        """The largest of their norms counts in the layer's."""
        return [matrix for head in self.heads for matrix in (head.Q, head.K)[: 1 if head.merged else 2]]

    @property
    def summed(self) -> list[Sparse]:
        return [head.V for head in self.heads]


@dataclass(frozen=True)
class Perceptron:
    """The biases are columns."""

    W1: Sparse
    W2: Sparse
    b1: Sparse
    b2: Sparse
    activation: Activation = RELU
    heads = scoring = ()

    @property
    def width(self) -> int:
        return self.W1.shape[0]

    @property
    def summed(self) -> list[Sparse]:
        return [self.W1, self.W2, self.b1, self.b2]


SubLayer = Attention | Perceptron


@dataclass(frozen=True)
class Layer:
    sublayers: tuple[SubLayer, ...] = ()

    @property
    def heads(self) -> list[Head]:
        return [head for each in self.sublayers for head in each.heads]


class Slot(NamedTuple):
    name: str
    rows: range
    shape: tuple[int, ...]  # a matrix fills the rows one of its own rows after another


class Group(NamedTuple):
    """A class of tokens."""

    name: str
    columns: range


class Data(NamedTuple):
    """A cell that the caller fills. Unless it is `indexed`, one value serves all the class's tokens."""

    name: str
    indexed: bool


Fixed = tuple[tuple[Fraction, ...], ...]  # one row for each token, or one row for all


@dataclass(frozen=True)
class Weights:
    slots: tuple[Slot, ...]
    groups: tuple[Group, ...]
    cells: Mapping[tuple[int, int], Data | Fixed]  # by (class, slot)
    layers: tuple[Layer, ...]
    schedule: tuple[tuple[tuple[int, ...], int], ...]  # runs of layers, and how often each run repeats
    read_out: Sparse | None = None  # one row, applied to the last token

    @property
    def dimension(self) -> int:
        return self.slots[-1].rows.stop

    @property
    def tokens(self) -> int:
        return self.groups[-1].columns.stop

    @property
    def depth(self) -> int:
        return sum(len(run) * times for run, times in self.schedule)

    def sublayers(self) -> Iterator[SubLayer]:
        return (each for layer in self.layers for each in layer.sublayers)

    def order(self) -> Iterator[int]:
        return (k for run, times in self.schedule for _ in range(times) for k in run)
