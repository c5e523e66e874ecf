"""What it costs to evaluate terms at given sizes, so that the search can afford whatever it starts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernel.evaluate import index_limit
from ..kernel.logic.operators import FOLDS
from ..kernel.logic.substitution import expand
from ..kernel.logic.terms import Symbol, Term
from .floats import Floats, to_float

USUAL_COUNT = 16.0  # for a count that the sizes do not fix
NUMBERS_PER_CLOUD, NUMBERS_PER_POINT = 6e6, 4e7  # held in memory at once
NUMBERS_PER_CALL = 3000  # what a call into NumPy costs, apart from its arithmetic


@dataclass(frozen=True)
class Work:
    numbers: float = 0  # computed for each point
    calls: float = 0  # however many points there are
    held: float = 0  # the numbers that are in memory at once, where a loop makes that less than all

    def __add__(self, other: Work) -> Work:
        return Work(self.numbers + other.numbers, self.calls + other.calls, max(self._held, other._held))

    def repeated(self, times: float) -> Work:
        return Work(self.numbers * times, self.calls * times, self._held)

    @property
    def _held(self) -> float:
        return self.held or self.numbers

    def rows(self, wanted: int) -> int:
        """How many points fit in one cloud; perhaps none."""
        if not self._held <= NUMBERS_PER_POINT:
            return 0
        return min(wanted, max(int(NUMBERS_PER_CLOUD / (self._held + 1)), 2))

    def cost(self, rows: int) -> float:
        """Of one evaluation, in units of about two nanoseconds."""
        return self.numbers * rows + self.calls * NUMBERS_PER_CALL


def length(count: Term, values: Mapping[Symbol, Any]) -> float:
    """The largest value of a count. `values` has numbers, or a cloud's arrays."""
    if count.op == "num":
        return max(to_float(count.data), 0)
    if not count.free <= values.keys():
        return USUAL_COUNT
    found = Floats({symbol: np.atleast_1d(np.asarray(values[symbol], float)) for symbol in count.free}).value(count)
    return float(np.nanmax(np.append(found, 0)))


def entries(symbols: Iterable[Symbol], values: Mapping[Symbol, Any]) -> float:
    """How many numbers a point has."""
    return sum(math.prod(length(n, values) for n in (*s.ranges, *s.shape) if n is not None) for s in symbols)


def work(terms: Iterable[Term], values: Mapping[Symbol, Any], axes: Mapping[Symbol, float] | None = None) -> Work:
    """A node is computed once for each value of the bound variables that it depends on. `axes` has their lengths."""
    seen: set[tuple[Term, float]] = set()
    lengths: dict[Term, float] = {}

    def measured(count: Term, around: Mapping[Symbol, float]) -> float:
        if count not in lengths:
            lengths[count] = length(count, {**values, **around})
        return lengths[count]

    def visit(node: Term, around: Mapping[Symbol, float]) -> tuple[float, float]:
        copies = math.prod(size for symbol, size in around.items() if symbol in node.free)
        if (node, copies) in seen:
            return 0, 0
        seen.add((node, copies))
        shape = (*node.shape, *node.args[1].shape[:1]) if node.op == "matmul" else node.shape
        numbers, calls = copies * math.prod(measured(size, around) for size in shape), 1.0
        if node.op == "forall":
            limit = index_limit(node)
            numbers *= math.prod(measured(size, around) for size in node.bound[0].shape) ** 3  # a quadratic form
            ranges = [USUAL_COUNT if limit is None else measured(limit, around)]
        else:
            counts = node.args[:1] if node.op in FOLDS else node.shape if node.op == "array" else ()
            ranges = [measured(count, around) for count in counts]
        inside = {**around, **{index.data: size for index, size in zip(node.bound, ranges, strict=False)}}
        turns = measured(node.args[0], around) if node.op == "iterate" else 1
        numbers *= turns
        for arg in node.args:
            inner_numbers, inner_calls = visit(arg, inside)
            numbers, calls = numbers + turns * inner_numbers, calls + turns * inner_calls
        return numbers, calls

    parts = [visit(expand(root), axes or {}) for root in terms]
    return Work(sum(numbers for numbers, _ in parts), sum(calls for _, calls in parts))
