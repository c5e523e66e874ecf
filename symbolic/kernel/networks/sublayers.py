"""The parts of a layer. Each says what it makes of the tokens, and what it counts for in the network's sizes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from ..logic.substitution import entry, fresh_indices, substitute
from ..logic.terms import ONE, ZERO, Shape, Term, add, fill, is_zero, make
from .activations import RELU, Activation
from .blocks import Family, Matrix, placed, summed_over
from .layout import POSITION, Layout, State, TokenClass, token

Change = Callable[[Term], Term]
Members = tuple[tuple[Family, ...], Matrix]  # one matrix for each value of the families' indices


class SubLayer:
    """By default it counts for nothing."""

    heads: tuple[HeadWeights, ...] = ()
    units: tuple[Shape, ...] = ()  # hidden ones
    scoring: tuple[Members, ...] = ()  # the largest of their norms counts in the layer's
    summed: tuple[Members, ...] = ()  # each of their norms counts
    biases: tuple[tuple[Term, ...], ...] = ()  # each of their lengths counts
    is_provable = True

    def output(self, layout: Layout, state: State, kind: TokenClass, i: Term, j: Term) -> list[Term]:
        """The slots of token i of this class after it. `j` is an index that nothing else uses."""
        raise NotImplementedError

    def read(self) -> set[int]:
        """The slots that it reads, by their place."""
        raise NotImplementedError

    def written(self) -> set[int]:
        raise NotImplementedError

    def terms(self) -> Iterator[tuple[tuple[Family, ...], Term]]:
        """Every term in the weights, with the families of heads that it belongs to."""
        raise NotImplementedError

    def changed(self, change: Change) -> Self:
        """With each term changed."""
        raise NotImplementedError


@dataclass(frozen=True)
class HeadWeights:
    """With `merged`, Q is the one key-query matrix, and K is the identity and has no part in the norm."""

    Q: Matrix
    K: Matrix
    V: Matrix
    families: tuple[Family, ...] = ()
    merged: bool = False
    source: str = field(default="", compare=False)

    @property
    def scoring(self) -> tuple[Matrix, ...]:
        return (self.Q,) if self.merged else (self.Q, self.K)

    def changed(self, change: Change) -> Self:
        Q, K, V = (matrix.changed(change) for matrix in (self.Q, self.K, self.V))
        return replace(self, Q=Q, K=K, V=V, families=tuple(Family(i, change(size)) for i, size in self.families))


@dataclass(frozen=True)
class Architecture:
    """`hidden` holds the pairs (query class, key class) that the mask removes."""

    activation: Activation = RELU
    normaliser: Literal["tokens"] | Term = "tokens"
    causal: bool = False
    hidden: frozenset[tuple[str, str]] = frozenset()

    def keys(self, layout: Layout, query: TokenClass) -> list[TokenClass]:
        reach = layout.classes[: layout.classes.index(query) + 1] if self.causal else layout.classes
        return [kind for kind in reach if (query.name, kind.name) not in self.hidden]


def score(head: HeadWeights, query: Sequence[Term], key: Sequence[Term]) -> Term:
    """<Q h_i, K h_j>."""
    pairs = zip(head.Q.times(query), head.K.times(key), strict=True)
    return add(*(_inner(q, k) for q, k in pairs if not is_zero(q) and not is_zero(k)))


def _inner(q: Term, k: Term) -> Term:
    if len(q.shape) < 2:
        return q @ k if q.shape else q * k
    indices = fresh_indices(2, q, k)
    return summed_over(list(map(Family, indices, q.shape)), entry(q, *indices) * entry(k, *indices))


@dataclass(frozen=True)
class AttentionWeights(SubLayer):
    """The vector form of Definition B.1."""

    heads: tuple[HeadWeights, ...] = ()
    architecture: Architecture = Architecture()

    def __post_init__(self) -> None:
        vars(self).update(
            scoring=tuple((head.families, matrix) for head in self.heads for matrix in head.scoring),
            summed=tuple((head.families, head.V) for head in self.heads),
            is_provable=self.architecture.activation.is_provable,
        )

    def output(self, layout: Layout, state: State, kind: TokenClass, i: Term, j: Term) -> list[Term]:
        updates = [_attend(head, self.architecture, layout, state, kind, i, j) for head in self.heads]
        return [add(*parts) for parts in zip(token(layout, state, kind, i), *updates, strict=True)]

    def read(self) -> set[int]:
        return {column for _, matrix in (*self.scoring, *self.summed) for _, column in matrix.blocks}

    def written(self) -> set[int]:
        return {row for head in self.heads for row, _ in head.V.blocks}

    def terms(self) -> Iterator[tuple[tuple[Family, ...], Term]]:
        for head in self.heads:
            yield from ((head.families, part) for matrix in (head.Q, head.K, head.V) for part in matrix.terms())
            yield from (((), family.size) for family in head.families)
        if isinstance(self.architecture.normaliser, Term):
            yield (), make("div", ONE, self.architecture.normaliser)

    def changed(self, change: Change) -> Self:
        divisor = self.architecture.normaliser
        architecture = replace(self.architecture, normaliser=change(divisor) if isinstance(divisor, Term) else divisor)
        return replace(self, heads=tuple(head.changed(change) for head in self.heads), architecture=architecture)


@dataclass(frozen=True)
class PerceptronWeights(SubLayer):
    """Definition B.2, with biases."""

    W1: Matrix
    W2: Matrix
    b1: tuple[Term, ...] | None = None
    b2: tuple[Term, ...] | None = None
    source: str = field(default="", compare=False)
    activation: Activation = RELU

    def __post_init__(self) -> None:
        biases = tuple(bias for bias in (self.b1, self.b2) if bias)
        vars(self).update(units=self.W1.rows, summed=(((), self.W1), ((), self.W2)), biases=biases)

    def output(self, layout: Layout, state: State, kind: TokenClass, i: Term, j: Term) -> list[Term]:
        h = token(layout, state, kind, i)
        hidden = list(map(self.activation, _affine(self.W1, self.b1, h)))
        return [add(*parts) for parts in zip(h, _affine(self.W2, self.b2, hidden), strict=True)]

    def read(self) -> set[int]:
        return {column for _, column in self.W1.blocks}

    def written(self) -> set[int]:
        return {row for row, _ in self.W2.blocks} | {row for row, b in enumerate(self.b2 or ()) if not is_zero(b)}

    def terms(self) -> Iterator[tuple[tuple[Family, ...], Term]]:
        return (((), part) for parts in (self.W1.terms(), self.W2.terms(), *self.biases) for part in parts)

    def changed(self, change: Change) -> Self:
        b1, b2 = (None if bias is None else tuple(map(change, bias)) for bias in (self.b1, self.b2))
        return replace(self, W1=self.W1.changed(change), W2=self.W2.changed(change), b1=b1, b2=b2)


def _affine(matrix: Matrix, bias: Sequence[Term] | None, vector: Sequence[Term]) -> list[Term]:
    product = matrix.times(vector)
    return product if bias is None else [a + b for a, b in zip(product, bias, strict=True)]


def _attend(
    head: HeadWeights, architecture: Architecture, layout: Layout, state: State, kind: TokenClass, i: Term, j: Term
) -> list[Term]:
    query = token(layout, state, kind, i)
    classes = architecture.keys(layout, kind)
    keys = [token(layout, state, each, ONE if each.single else j) for each in classes]
    weights = [architecture.activation(score(head, query, key)) for key in keys]

    def weighted(values: Sequence[Term], zero: Term) -> Term:
        parts = (
            w * v
            if each.single
            else make("sum", i if architecture.causal and each == kind else each.size, w * v, bound=(j,))
            for each, w, v in zip(classes, weights, values, strict=True)
            if not is_zero(v)
        )
        return add(zero, *parts)

    if architecture.activation.normalises:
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
