"""What a transformer is: block matrices over named slots, and what they do to a sequence of tokens."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from .substitution import apply, fresh_index
from .terms import ONE, ZERO, Lambda, Shape, Symbol, Term, add, fill, is_zero, make, use


class Slot(NamedTuple):
    name: str
    shape: Shape


class TokenClass(NamedTuple):
    name: str
    size: Term

    @property
    def single(self) -> bool:
        return self.size is ONE


def length(shapes: Sequence[Shape]) -> Term:
    return add(*(shape[0] if shape else ONE for shape in shapes))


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


class Block(NamedTuple):
    """scale * I + dense. The first is 0 unless the row and the column have one shape; a vector is a diagonal."""

    scale: Term = ZERO
    dense: Term | None = None

    def times(self, value: Term) -> list[Term]:
        parts = [] if self.scale is ZERO else [self.scale * value]
        if self.dense is not None:
            parts.append(self.dense @ value if value.shape else value * self.dense)
        return parts


@dataclass(frozen=True)
class Matrix:
    rows: tuple[Shape, ...]
    columns: tuple[Shape, ...]
    blocks: Mapping[tuple[int, int], Block]

    def times(self, vector: Sequence[Term]) -> list[Term]:
        parts: list[list[Term]] = [[] for _ in self.rows]
        for (row, column), block in self.blocks.items():
            parts[row] += [] if is_zero(vector[column]) else block.times(vector[column])
        return [add(fill(0, shape), *part) for shape, part in zip(self.rows, parts, strict=True)]

    def terms(self) -> Iterator[Term]:
        yield from (size for shape in self.rows for size in shape)
        yield from (part for block in self.blocks.values() for part in block if part is not None)


@dataclass(frozen=True)
class Family:
    index: Term
    size: Term


@dataclass(frozen=True)
class HeadWeights:
    """With `merged`, Q is the one key-query matrix, and K is the identity and has no part in the norm."""

    Q: Matrix
    K: Matrix
    V: Matrix
    family: Family | None = None
    merged: bool = False
    source: str = field(default="", compare=False)


@dataclass(frozen=True)
class PerceptronWeights:
    W1: Matrix
    W2: Matrix
    b1: tuple[Term, ...] | None = None
    b2: tuple[Term, ...] | None = None
    source: str = field(default="", compare=False)


@dataclass(frozen=True)
class Architecture:
    """Softmax normalises itself. `hidden` holds the pairs (query class, key class) that the mask removes."""

    activation: Literal["relu", "linear", "softmax"] = "relu"
    normaliser: Literal["tokens", "position"] | Term = "tokens"
    causal: bool = False
    hidden: frozenset[tuple[str, str]] = frozenset()

    def keys(self, layout: Layout, query: TokenClass) -> list[TokenClass]:
        reach = layout.classes[: layout.classes.index(query) + 1] if self.causal else layout.classes
        return [kind for kind in reach if (query.name, kind.name) not in self.hidden]


@dataclass(frozen=True)
class LayerWeights:
    heads: tuple[HeadWeights, ...] = ()
    mlp: PerceptronWeights | None = None
    architecture: Architecture = Architecture()
    source: str = field(default="", compare=False)

    def terms(self) -> Iterator[tuple[Family | None, Term]]:
        """Every term in the weights, with the family of heads that it belongs to."""
        for head in self.heads:
            yield from ((head.family, part) for matrix in (head.Q, head.K, head.V) for part in matrix.terms())
            yield from ((None, head.family.size),) if head.family else ()
        if self.mlp:
            parts = (*self.mlp.W1.terms(), *self.mlp.W2.terms(), *(self.mlp.b1 or ()), *(self.mlp.b2 or ()))
            yield from ((None, part) for part in parts)
        if isinstance(self.architecture.normaliser, Term):
            yield None, make("div", ONE, self.architecture.normaliser)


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


def layers_of(parts: Sequence[Part]) -> Iterator[LayerWeights]:
    for part in parts:
        yield from layers_of(part.body) if isinstance(part, Loop) else (part,)


def weight_terms(parts: Sequence[Part]) -> Iterator[Term]:
    for part in parts:
        yield from (part.times, *weight_terms(part.body)) if isinstance(part, Loop) else (t for _, t in part.terms())


def token(layout: Layout, state: State, kind: TokenClass, index: Term) -> list[Term]:
    return [apply(state[kind, slot], index) for slot in layout.slots]


def score(head: HeadWeights, query: Sequence[Term], key: Sequence[Term]) -> Term:
    """<Q h_i, K h_j>."""
    pairs = zip(head.Q.times(query), head.K.times(key), strict=True)
    return add(*(q @ k if q.shape else q * k for q, k in pairs if not is_zero(q) and not is_zero(k)))


def forward(layer: LayerWeights, layout: Layout, state: State) -> State:
    """The layer's output: attention in the vector form of Definition B.1, then the MLP of Definition B.2."""
    around = [layout.tokens, layout.dimension, *(part for _, part in layer.terms())]
    around += (head.family.index for head in layer.heads if head.family)
    held = frozenset[Symbol]().union(*(content.free for content in state.values()))
    if any(head.family and head.family.index.data in held for head in layer.heads):
        raise ValueError("the index of a family of heads appears in the tokens")
    around += (use(symbol) for symbol in held if not symbol.ranges)
    i = fresh_index(*around, name="i")
    j = fresh_index(*around, i, name="j")
    after: dict[tuple[TokenClass, Slot], Lambda] = {}
    for kind in layout.classes:
        index = ONE if kind.single else i
        h = token(layout, state, kind, index)
        updates = [_attend(head, layer.architecture, layout, state, kind, index, j) for head in layer.heads]
        h = [add(*parts) for parts in zip(h, *updates, strict=True)]
        if layer.mlp:
            hidden = [make("relu", unit) for unit in _affine(layer.mlp.W1, layer.mlp.b1, h)]
            h = [add(*parts) for parts in zip(h, _affine(layer.mlp.W2, layer.mlp.b2, hidden), strict=True)]
        after |= {(kind, slot): Lambda((i,), value) for slot, value in zip(layout.slots, h, strict=True)}
    return after


def _affine(matrix: Matrix, bias: Sequence[Term] | None, vector: Sequence[Term]) -> list[Term]:
    product = matrix.times(vector)
    return product if bias is None else [a + b for a, b in zip(product, bias, strict=True)]


def _attend(
    head: HeadWeights, architecture: Architecture, layout: Layout, state: State, kind: TokenClass, i: Term, j: Term
) -> list[Term]:
    query = token(layout, state, kind, i)
    totals = [fill(0, shape) for shape in layout.shapes]
    mass = ZERO
    for keys in architecture.keys(layout, kind):
        key = token(layout, state, keys, ONE if keys.single else j)
        weight = score(head, query, key)
        if architecture.activation != "linear":
            weight = make("relu" if architecture.activation == "relu" else "exp", weight)
        count = i if architecture.causal and keys == kind else keys.size

        def over_keys(body: Term, count: Term = count, keys: TokenClass = keys) -> Term:
            return body if keys.single else make("sum", count, body, bound=(j,))

        mass += over_keys(weight)
        for row, value in enumerate(head.V.times(key)):
            totals[row] += value if is_zero(value) else over_keys(weight * value)
    if architecture.activation == "softmax":
        divisor = mass
    elif isinstance(architecture.normaliser, Term):
        divisor = architecture.normaliser
    else:
        divisor = layout.tokens if architecture.normaliser == "tokens" else layout.position(kind, i)
    updates = [total if is_zero(total) else total / divisor for total in totals]
    if head.family is None:
        return updates
    return [u if is_zero(u) else make("sum", head.family.size, u, bound=(head.family.index,)) for u in updates]
