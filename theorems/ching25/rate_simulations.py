"""Monte Carlo for the minimax rate, on the weights of the FNN construction."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnproof import *

Array = NDArray[np.float64]
TASKS, OCTAVES, NOISE = 50, 14, 0.1
# For a uniform design and a central query, with d = p = 1, the expected design matrix is diag(2/3, 1/15).
LAM_MIN, LAM_MAX = 1 / 30, 4 / 3


def label_bound(alpha: float) -> float:
    return 1 / (1 - 2**-alpha) + NOISE


def lacunary(rng: np.random.Generator, x: Array, alpha: float) -> Array:
    """One function a row. It is Hoelder of order alpha, and of no higher order down to the finest octave."""
    frequencies = 2 ** (np.arange(OCTAVES) + rng.uniform(size=(len(x), 1, 1)))  # the shift removes a ripple in log n
    phases = rng.uniform(0, 2 * np.pi, frequencies.shape)
    values: Array = (frequencies**-alpha * np.cos(frequencies * x[..., None] + phases)).sum(axis=-1)
    return values


def product_depth(n: int) -> int:
    """The least L >= L_star, for p = 1 and D = N = 2."""
    return math.ceil(math.log(12 * (LAM_MAX / LAM_MIN) ** 2 * n / LAM_MAX) / (4 * math.log(2)))


@cache
def network(n: int, h: float, tau: int, M: float) -> Any:
    L = product_depth(n)
    return build("ching25/fnn", d=1, p=1, n=n, h=h, tau=tau, M=M, N=2, L=L, lam_min=LAM_MIN, lam_max=LAM_MAX)


def squared_error(rng: np.random.Generator, n: int, tau: int, alpha: float, tuned_for: float) -> Array:
    """Against the regression function. The bandwidth is the best one for the smoothness `tuned_for`."""
    x, M = np.c_[rng.uniform(size=(TASKS, n)), np.full(TASKS, 0.5)], label_bound(alpha)
    m = lacunary(rng, x, alpha)
    y = m[:, :n] + rng.uniform(-NOISE, NOISE, (TASKS, n))
    model = network(n, n ** (-1 / (2 * tuned_for + 1)), tau, M)
    errors: Array = np.clip(model.predict(x[:, :n, None], y, x[:, n:]), -M, M) - m[:, n]
    return errors**2


def setting(n: int) -> dict[str, float]:
    """With the slides' number of steps."""
    return {"n": n, "tau": math.ceil(2 * LAM_MAX / LAM_MIN * math.log(n)), "alpha": 1.5, "tuned_for": 1.5}


minimax_slope = Simulation(
    "squared error against n, with tau = math.ceil(80 log n)",
    squared_error,
    within=(-0.75 - 0.06, -0.75 + 0.06),
    control={"tuned_for": 0.5},
    settings=[setting(n) for n in (64, 256, 1024, 4096)],
    batches=36,
    slope="n",
)
