"""What a transformer is: block matrices over named slots, and what they do to a sequence of tokens."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from ..logic.substitution import apply, entry, fresh_index, fresh_indices, substitute
from ..logic.terms import ONE, ZERO, Domain, Lambda, Shape, Symbol, Term, add, fill, is_zero, make, use, variable
from .blocks import Family, Matrix, length, placed, summed_over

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


@dataclass(frozen=True)
class HeadWeights:
    """With `merged`, Q is the one key-query matrix, and K is the identity and has no part in the norm."""

    Q: Matrix
    K: Matrix
    V: Matrix
    families: tuple[Family, ...] = ()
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
    normaliser: Literal["tokens"] | Term = "tokens"
    causal: bool = False
    hidden: frozenset[tuple[str, str]] = frozenset()

    def keys(self, layout: Layout, query: TokenClass) -> list[TokenClass]:
        reach = layout.classes[: layout.classes.index(query) + 1] if self.causal else layout.classes
        return [kind for kind in reach if (query.name, kind.name) not in self.hidden]


@dataclass(frozen=True)
class LayerWeights:
    """With `completes`, an MLP that belongs to the attention before it. They are apart so that a proof can say what
    lies between them."""

    heads: tuple[HeadWeights, ...] = ()
    mlp: PerceptronWeights | None = None
    architecture: Architecture = Architecture()
    source: str = field(default="", compare=False)
    completes: bool = False

    @property
    def written(self) -> set[int]:
        """The slots that it adds to, by their place."""
        matrices = [*(head.V for head in self.heads), *([self.mlp.W2] if self.mlp else [])]
        biases = enumerate(self.mlp.b2 or () if self.mlp else ())
        return {row for matrix in matrices for row, _ in matrix.blocks} | {row for row, b in biases if not is_zero(b)}

    def terms(self) -> Iterator[tuple[tuple[Family, ...], Term]]:
        """Every term in the weights, with the families of heads that it belongs to."""
        for head in self.heads:
            yield from ((head.families, part) for matrix in (head.Q, head.K, head.V) for part in matrix.terms())
            yield from (((), family.size) for family in head.families)
        if self.mlp:
            parts = (*self.mlp.W1.terms(), *self.mlp.W2.terms(), *(self.mlp.b1 or ()), *(self.mlp.b2 or ()))
            yield from (((), part) for part in parts)
        if isinstance(self.architecture.normaliser, Term):
            yield (), make("div", ONE, self.architecture.normaliser)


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
    """The parts as they are counted, measured and built: each MLP that completes a layer is inside it."""
    found: list[Part] = []
    for part in parts:
        if isinstance(part, Loop):
            found.append(replace(part, body=whole_layers(part.body)))
        elif part.completes:
            before = found.pop()
            assert isinstance(before, LayerWeights) and before.mlp is None and not part.heads
            found.append(replace(before, mlp=part.mlp))
        else:
            found.append(part)
    return tuple(found)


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
    return add(*(_inner(q, k) for q, k in pairs if not is_zero(q) and not is_zero(k)))


def _inner(q: Term, k: Term) -> Term:
    if len(q.shape) < 2:
        return q @ k if q.shape else q * k
    indices = fresh_indices(2, q, k)
    return summed_over(list(map(Family, indices, q.shape)), entry(q, *indices) * entry(k, *indices))


def forward(layer: LayerWeights, layout: Layout, state: State) -> State:
    """The layer's output: attention in the vector form of Definition B.1, then the MLP of Definition B.2."""
    around = [layout.tokens, layout.dimension, *(part for _, part in layer.terms())]
    members = [family.index for head in layer.heads for family in head.families]
    around += members
    held = frozenset[Symbol]().union(*(content.free for content in state.values()))
    if any(index.data in held for index in members):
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
    classes = architecture.keys(layout, kind)
    keys = [token(layout, state, each, ONE if each.single else j) for each in classes]
    weights = [score(head, query, key) for key in keys]
    if architecture.activation != "linear":
        weights = [make("relu" if architecture.activation == "relu" else "exp", weight) for weight in weights]

    def weighted(values: Sequence[Term], zero: Term) -> Term:
        parts = (
            w * v
            if each.single
            else make("sum", i if architecture.causal and each == kind else each.size, w * v, bound=(j,))
            for each, w, v in zip(classes, weights, values, strict=True)
            if not is_zero(v)
        )
        return add(zero, *parts)

    if architecture.activation == "softmax":
        divisor = weighted([ONE] * len(keys), ZERO)
    elif isinstance(architecture.normaliser, Term):
        divisor = substitute(architecture.normaliser, {POSITION.data: layout.position(kind, i)})
    else:
        divisor = layout.tokens
    values = [head.V.times(key, strands=False) for key in keys]
    totals = (weighted([value[row] for value in values], fill(0, shape)) for row, shape in enumerate(layout.shapes))
    updates = [total if is_zero(total) else summed_over(head.families, total / divisor) for total in totals]
    for row, column, strand in head.V.strands():
        total = weighted([ZERO if is_zero(key[column]) else strand.reads(key[column]) for key in keys], ZERO)
        if not is_zero(total):
            updates[row] += placed(total / divisor, strand.row, layout.shapes[row], (*head.families, *strand.loops))
    return updates
