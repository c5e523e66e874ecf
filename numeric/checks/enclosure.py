"""The literal forward pass in ball arithmetic. Its radii say how much rounding can explain."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from flint import arb

from attnproof.symbolic.kernel import balls

from ..forward import reference
from ..forward.arrays import RationalArrays, to_fraction
from ..forward.transformer import Runnable


class _Balls(RationalArrays):
    """At the precision that is in force. Each number is widened by one rounding, since weights may be rounded too."""

    def _number(self, value: Any) -> Any:
        return arb(balls.rational(to_fraction(value))) * (arb(1) / 3 * 3)

    def relu(self, values: Any) -> Any:
        return np.frompyfunc(lambda x: balls.extreme("max", x, arb(0)), 1, 1)(values)

    def exp(self, values: Any) -> Any:
        return np.frompyfunc(lambda x: arb(x).exp(), 1, 1)(values)


def enclosures(model: Runnable, data: dict[str, Any]) -> Iterator[np.ndarray]:
    """The tokens of one prompt at the input and after each layer. Call it within `precision`."""
    arrays = _Balls()
    start = arrays.convert(next(model.states(precision="exact", **data)))
    yield start[0]
    yield from (H[0] for H in reference.states(model.weights, start, arrays))
