"""An MLP that treats each coordinate on its own, such as a soft threshold, run without a product of matrices."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from attnproof.symbolic.kernel.networks.activations import RELU

from .arrays import Arrays
from .plan import ONE, Rectify, Update


class Pointwise(NamedTuple):
    """x -> slope x + offset + the sum of factor max(x, knot), on a state that ends in a 1."""

    slopes: list[Fraction]
    offsets: list[Fraction]
    kinks: list[dict[Fraction, Fraction]]  # for each coordinate, the factor at each knot

    @classmethod
    def of(cls, update: Update) -> Pointwise | None:
        term = update.terms[0]
        if (
            len(update.terms) > 1
            or not isinstance(term, Rectify)
            or term.activation is not RELU
            or term.read not in (update.written, (*update.written, ONE))
        ):
            return None
        size, units = term.write.shape[0], term.first.shape[0]
        inputs: dict[int, dict[int, Fraction]] = defaultdict(dict, {units: {size: Fraction(1)}})  # the last is the bias
        for (unit, column), value in term.first.entries.items():
            inputs[unit][column] = value
        found = cls(
            [Fraction(1)] * (size + 1), [Fraction(0)] * (size + 1), [defaultdict(Fraction) for _ in range(size + 1)]
        )
        for (row, unit), factor in term.write.entries.items():
            if not inputs[unit].keys() <= {row, size}:
                return None
            a, b = inputs[unit].get(row, Fraction(0)), inputs[unit].get(size, Fraction(0))
            if a:  # relu(a x + b) is |a| max(x, -b/a), plus b if a > 0 and plus a x otherwise
                found.kinks[row][-b / a] += factor * abs(a)
            found.slopes[row] += factor * min(a, Fraction(0))
            found.offsets[row] += factor * (b if a > 0 else 0 if a else max(b, Fraction(0)))
        return found._replace(kinks=[{knot: factor for knot, factor in each.items() if factor} for each in found.kinks])

    @property
    def passes(self) -> int:
        return max(map(len, self.kinks))

    def change(self) -> Pointwise:
        """What it adds to a state with no 1 at its end."""
        return Pointwise([slope - 1 for slope in self.slopes[:-1]], self.offsets[:-1], self.kinks[:-1])

    def on(self, arrays: Arrays) -> Callable[[Any], Any]:
        padded = [[*each.items(), *[(0, 0)] * (self.passes - len(each))] for each in self.kinks]
        passes = [
            [arrays.convert(list(side)) for side in zip(*each, strict=True)] for each in zip(*padded, strict=True)
        ]
        slopes, offsets = map(arrays.convert, (self.slopes, self.offsets))

        def run(x: Any) -> Any:
            total = slopes * x + offsets
            for knots, factors in passes:
                total = total + factors * arrays.xp.maximum(x, knots)
            return total

        return run
