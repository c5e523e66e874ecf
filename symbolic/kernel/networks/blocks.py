"""Block matrices whose sizes are symbols, and what they do to a token."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import RuleError
from ..logic.substitution import entry, fresh_index
from ..logic.terms import ZERO, Shape, Term, add, fill, is_zero, make, mul


class Family(NamedTuple):
    """An index that runs over 1..size."""

    index: Term  # type: ignore[assignment]
    size: Term


def length(shapes: Sequence[Shape]) -> Term:
    """A matrix is laid out row after row."""
    return add(*(mul(*shape) for shape in shapes))


def summed_over(families: Sequence[Family], body: Term) -> Term:
    """The first family is the outermost."""
    for index, size in reversed(families):
        body = make("sum", size, body, bound=(index,))
    return body


def placed(body: Term, place: Sequence[Term], shape: Shape, families: Sequence[Family]) -> Term:
    """The array that gains `body` at `place`, once for each value of the families' indices."""
    left, axes = list(families), list[Term]()
    for index, size in zip(place, shape, strict=True):
        if Family(index, size) in left:  # it visits each coordinate once
            left.remove(Family(index, size))
            axes.append(index)
        else:
            axes.append(fresh_index(body, *place, *shape, *axes, *(part for family in families for part in family)))
            body = make("relu", 1 - abs(axes[-1] - index)) * body
    total = summed_over(left, body)
    return make("array", total, shape=shape, bound=tuple(axes)) if shape else total


class Strand(NamedTuple):
    """For each value of the loops' indices, `value` is added to one entry of a block."""

    loops: tuple[Family, ...]
    row: tuple[Term, ...]
    column: tuple[Term, ...]
    value: Term

    def reads(self, column: Term) -> Term:
        if any(loop.index.data in column.free for loop in self.loops):
            raise RuleError("an index of the weights appears in the tokens")
        return self.value * (entry(column, *self.column) if self.column else column)


class Block(NamedTuple):
    """scale * I + dense + strands. The first is 0 unless the row and column have one shape; a vector is a diagonal."""

    scale: Term = ZERO
    dense: Term | None = None
    strands: tuple[Strand, ...] = ()

    def times(self, value: Term) -> list[Term]:
        """Without the strands."""
        parts = [] if self.scale is ZERO else [self.scale * value]
        if self.dense is not None:
            parts.append(self.dense @ value if value.shape else value * self.dense)
        return parts

    def scaled(self, change: Callable[[Term], Term]) -> Block:
        """`change` must be linear."""
        return Block(
            ZERO if self.scale is ZERO else change(self.scale),
            None if self.dense is None else change(self.dense),
            tuple(strand._replace(value=change(strand.value)) for strand in self.strands),
        )


@dataclass(frozen=True)
class Matrix:
    rows: tuple[Shape, ...]
    columns: tuple[Shape, ...]
    blocks: Mapping[tuple[int, int], Block]

    def times(self, vector: Sequence[Term], *, strands: bool = True) -> list[Term]:
        parts: list[list[Term]] = [[] for _ in self.rows]
        for (row, column), block in self.blocks.items():
            parts[row] += [] if is_zero(vector[column]) else block.times(vector[column])
        for row, column, strand in self.strands() if strands else ():
            if not is_zero(vector[column]):
                parts[row].append(placed(strand.reads(vector[column]), strand.row, self.rows[row], strand.loops))
        return [add(fill(0, shape), *part) for shape, part in zip(self.rows, parts, strict=True)]

    def changed(self, change: Callable[[Term], Term]) -> Matrix:
        """With each term changed, also in its sizes and places."""

        def strand(old: Strand) -> Strand:
            loops = tuple(Family(index, change(size)) for index, size in old.loops)
            return Strand(loops, tuple(map(change, old.row)), tuple(map(change, old.column)), change(old.value))

        blocks = {
            at: Block(change(b.scale), None if b.dense is None else change(b.dense), tuple(map(strand, b.strands)))
            for at, b in self.blocks.items()
        }
        rows, columns = (tuple(tuple(map(change, shape)) for shape in side) for side in (self.rows, self.columns))
        return Matrix(rows, columns, blocks)

    def strands(self) -> Iterator[tuple[int, int, Strand]]:
        return ((*place, strand) for place, block in self.blocks.items() for strand in block.strands)

    def terms(self) -> Iterator[Term]:
        """A strand's term is defined only where it stays inside its block."""
        yield from (size for shape in self.rows for size in shape)
        yield from (part for block in self.blocks.values() for part in block[:2] if isinstance(part, Term))
        for row, column, (loops, *places, value) in self.strands():
            sides = zip((self.rows[row], self.columns[column]), places, strict=True)
            yield summed_over(loops, mul(value, *(fill(1, shape)[place] for shape, place in sides if shape)))
