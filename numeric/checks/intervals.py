"""Means with confidence intervals."""

from collections.abc import Sequence

import numpy as np

from attnproof.symbolic.checking.records import Interval

LEVEL = 0.99


def interval_of(draws: np.ndarray) -> Interval:
    """For the mean of independent draws, by Student's t."""
    from scipy.special import stdtrit  # slow to import, and few commands need it

    count, mean = len(draws), float(draws.mean())
    quantile = float(stdtrit(count - 1, (1 + LEVEL) / 2))
    radius = quantile * float(draws.std(ddof=1)) / count**0.5
    return Interval(mean, mean - radius, mean + radius)


def slope_of(sizes: Sequence[float], means: Sequence[Interval]) -> Interval:
    """The least-squares slope of log mean against log size, for independent means."""
    centred = np.log(np.array(sizes, float))
    centred -= centred.mean()
    weights, (values, lows, highs) = centred / (centred @ centred), np.array(means).T
    with np.errstate(all="ignore"):
        slope, radius = float(weights @ np.log(values)), float(np.linalg.norm(weights * (highs - lows) / 2 / values))
    return Interval(slope, slope - radius, slope + radius)
