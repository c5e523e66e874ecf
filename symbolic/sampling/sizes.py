"""Which sizes to try: the integers that fix the shapes of arrays and the lengths of loops."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from ..kernel.evaluate import holds, index_limit
from ..kernel.logic.operators import FOLDS, Sign
from ..kernel.logic.substitution import expand
from ..kernel.logic.terms import Symbol, Term, conjunction, free_symbols, subterms
from . import exact
from .limits import conjuncts, limits
from .region import Region
from .samples import guessing

Sizes: TypeAlias = Mapping[Symbol, int]
LARGEST_PATTERN, LARGEST_SIZE = 2_000, 100_000
LADDER = (7, 12, 20, 33, 50, 64, 101, 150, 256, 402, 603, 1000, 2048, 4099, 10_000, 32_768, LARGEST_SIZE)
MOST_COMBINATIONS = 64


def size_symbols(terms: Sequence[Term]) -> list[Symbol]:
    """The integers that fix the shapes of arrays; dimensions come first."""
    nodes = list(subterms(*map(expand, terms)))
    lengths = [size for node in nodes for part in (node, *node.bound) for size in part.shape]
    lengths += (size for node in nodes if node.op == "var" for size in node.data.shape)
    counts = [limit for node in nodes if node.op == "var" for limit in node.data.ranges if limit is not None]
    counts += (node.args[0] for node in nodes if node.op in (*FOLDS, "iterate"))
    counts += (limit for node in nodes if node.op == "forall" and (limit := index_limit(node)) is not None)
    free = frozenset[Symbol]().union(*(part.free for part in terms))
    found = (*free_symbols(*lengths), *free_symbols(*counts))
    return [symbol for symbol in dict.fromkeys(found) if symbol.domain.integer and symbol in free]


def is_scalar(symbol: Symbol) -> bool:
    return not symbol.shape and not symbol.ranges


class SizeSpace:
    """The values of the size symbols that meet the hypotheses on sizes alone."""

    def __init__(self, symbols: Sequence[Symbol], hypotheses: Sequence[Term]) -> None:
        self.symbols = list(symbols)
        self._scalar = [h for h in conjuncts(hypotheses) if h.free and all(map(is_scalar, h.free))]
        self._own = [h for h in self._scalar if h.free <= set(symbols)]
        self._patterns: dict[tuple[int, int], Sizes | None] = {}

    def at(self, pattern: tuple[int, int]) -> Sizes | None:
        """The first size gets the first number and the others the second, moved to meet the hypotheses."""
        if pattern not in self._patterns:
            wanted = {symbol: pattern[min(place, 1)] for place, symbol in enumerate(self.symbols)}
            shifts = itertools.product(range(4), repeat=min(len(wanted), 4))
            nearby = (wanted | {s: wanted[s] + n for s, n in zip(wanted, steps, strict=False)} for steps in shifts)
            options = itertools.chain([self.near(wanted)], (sizes for sizes in nearby if self._admits(sizes)))
            fitting = (o for o in options if o is not None and max(o.values(), default=0) <= LARGEST_PATTERN)
            self._patterns[pattern] = next(fitting, None)
        return self._patterns[pattern]

    def near(self, wanted: Sizes, keep: Iterable[Symbol] = ()) -> Sizes | None:
        """These sizes, moved to meet the hypotheses. Those in `keep` move only if the others cannot make up."""
        start = {symbol: Fraction(size) for symbol, size in wanted.items()}
        for fixed in dict.fromkeys((frozenset(keep), frozenset[Symbol]())):
            moved = exact.settled(start, limits(self._own, fixed), 1)
            if moved is not None and self._admits(moved):
                return {symbol: int(size) for symbol, size in moved.items()}
        return None

    def _admits(self, sizes: Mapping[Symbol, int | Fraction]) -> bool:
        return holds(conjunction(self._own), sizes) is True and all(n <= LARGEST_SIZE for n in sizes.values())

    def combinations(self) -> Iterator[Sizes]:
        """Small sizes in every order and with every tie, from 0 where a size may be 0; of many sizes, a selection."""
        top = max(len(self.symbols), 4)
        ranges = [range(int(symbol.domain.sign == Sign.POSITIVE), top + 1) for symbol in self.symbols]
        if math.prod(map(len, ranges)) <= MOST_COMBINATIONS:
            options = list(itertools.product(*ranges))
        else:
            rng = np.random.default_rng(0)
            orders = itertools.permutations(range(1, len(ranges) + 1))
            options = list(orders) if len(ranges) <= 4 else [tuple(rng.permutation(top) + 1) for _ in range(32)]
            options += (tuple(r[0] if r is least else other for r in ranges) for least in ranges for other in (1, 2))
            options += (tuple(rng.choice(r) for r in ranges) for _ in range(MOST_COMBINATIONS - len(options)))
        moved = (self.near(dict(zip(self.symbols, map(int, each), strict=True))) for each in sorted(options, key=sum))
        return (sizes for sizes in moved if sizes is not None)

    def along(self, values: Iterable[int], others: int = 2, *, together: bool = False) -> Iterator[Sizes]:
        """Each size in turn at each value; with `together`, also all of them at once."""
        groups = [[symbol] for symbol in self.symbols] + [self.symbols] * (together and len(self.symbols) > 1)
        for value, group in itertools.product(values, groups):
            wanted = dict.fromkeys(self.symbols, others) | dict.fromkeys(group, value)
            if (sizes := self.near(wanted, group)) is not None:
                yield sizes

    def drawn(self, wanted: int) -> list[Sizes]:
        """Sizes from random points that meet the hypotheses on all scalars: the smallest few, then some of the rest."""
        hypotheses, found = [h for h in self._scalar if not h.height], set[tuple[int, ...]]()
        symbols = list(dict.fromkeys((*self.symbols, *free_symbols(*hypotheses))))
        with guessing():
            cloud = Region(hypotheses, symbols, spreads=(1.5, 3, 5)).sample(400) if self.symbols else {}
            rows = zip(*(cloud[symbol] for symbol in self.symbols), strict=True)
            found = {tuple(map(int, row)) for row in rows if min(row) >= 0 and max(row) <= LARGEST_SIZE}
        ordered = sorted(found, key=lambda row: (math.prod(size + 1 for size in row), row))
        chosen = dict.fromkeys((*ordered[: wanted // 3], *ordered[:: 3 * len(ordered) // (2 * wanted) + 1]))
        return [sizes for row in chosen if self._admits(sizes := dict(zip(self.symbols, row, strict=True)))]
