"""Outcomes as hashed floats in (0, 1), so that equal outcomes give equal values and different ones look independent."""

from typing import Any

import numpy as np

from ..kernel.logic.terms import Symbol

SEED = Symbol("seed", role="chance")
DRAWS = Symbol("draws", role="chance")


def _mixed(bits: Any) -> Any:
    """SplitMix64's finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def hashed(outcome: Any, index: Any, stream: int = 0) -> Any:
    first, second = (np.array(part, np.float64).view(np.uint64) for part in (outcome, index))
    bits = _mixed(_mixed(first + np.uint64(stream + 1)) + _mixed(second))
    return ((bits >> np.uint64(12)) + 0.5) / 2**52


def normal(outcome: Any, index: Any) -> Any:
    return np.sqrt(-2 * np.log(hashed(outcome, index, 1))) * np.cos(2 * np.pi * hashed(outcome, index, 2))
