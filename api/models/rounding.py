"""How much of a float run is rounding, and whether the claimed error can be reached at that precision."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from attnproof.numeric.forward.arrays import to_fraction

DIGITS = {"float32": 7, "float64": 16}


class PrecisionWarning(UserWarning):
    """A float run loses more to rounding than the error that the result claims."""


@dataclass(frozen=True)
class Rounding:
    """The largest rounding errors in the output tokens and in the predictions, against a finer run."""

    precision: str
    tokens: float
    prediction: float | None
    claimed: float | None

    @property
    def enough(self) -> bool | None:
        """Whether rounding stays below the claimed error; None where no error is claimed."""
        return None if self.claimed is None else self.error < self.claimed

    @property
    def error(self) -> float:
        return self.tokens if self.prediction is None else self.prediction

    def __repr__(self) -> str:
        measured = f"{self.precision} loses {self.tokens:.1e} in the tokens"
        measured += "" if self.prediction is None else f" and {self.prediction:.1e} in the prediction"
        if self.claimed is None or self.enough:
            return measured + ("" if self.claimed is None else f", below the claimed error {self.claimed:.1e}")
        lacking = math.log10(self.error / self.claimed) if 0 < self.claimed and self.error < math.inf else 30
        return (
            f"{measured}, so it cannot reach the claimed error {self.claimed:.1e}. This is a matter of precision, and "
            f"says nothing about the claim; try precision={DIGITS[self.precision] + math.ceil(lacking) + 2}"
        )


def largest_gap(coarse: Any, fine: Any) -> float:
    """An overflow is an infinite gap."""
    pairs = list(zip(np.ravel(coarse.tolist()), np.ravel(fine.tolist()), strict=True))
    if not all(math.isfinite(value) for pair in pairs for value in pair):
        return math.inf
    return float(max((abs(to_fraction(a) - to_fraction(b)) for a, b in pairs), default=0))
