"""Monte Carlo for Propositions M.4 to M.6: how often the constructed networks choose wrongly."""

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnproof import *

Array = NDArray[np.float64]
PROMPTS = 200
BOUNDS = {"d": 1, "Bx": 1, "By": 1.5, "Bw": 3, "alpha": 1, "beta": 1, "eps": 0.1}  # signs as covariates have Sigma = 1


@cache
def adaptive(N: int, width: float) -> Any:
    link = sum_of_relus(lambda s: 1 / (1 + exp(-s)), radius=3, error=Fraction(1, 50))
    return build("bai23/prop-M.4/repaired", N=N, eps_test=width, eps_g=link.error, **BOUNDS, **link.parameters)


def misses_least_squares(rng: np.random.Generator, N: int, width: float = 1 / 80) -> Array:
    """Labels uniform on [0, 1/20] are not concentrated around 0 and 1 with the constant 20."""
    x, y = rng.choice([-1.0, 1.0], (PROMPTS, N + 1, 1)), rng.uniform(0, 0.05, (PROMPTS, N))
    least_squares = (x[:, :N, 0] * y).mean(axis=1) * x[:, N, 0]
    errors = abs(adaptive(N, width).predict(x[:, :N], y, x[:, N]) - least_squares)
    return np.asarray(errors > BOUNDS["eps"], dtype=float)


@cache
def confident(N: int, B_star: float) -> Any:
    return build("bai23/prop-M.6/repaired", N=N, lam_min=1, B_star=B_star, **BOUNDS)


def wrong_confidence(rng: np.random.Generator, N: int, w_star: float, flag: int, B_star: float = 0.5) -> Array:
    x = rng.choice([-1.0, 1.0], (PROMPTS, N + 1, 1))
    y = w_star * x[:, :N, 0] + rng.uniform(-1, 1, (PROMPTS, N))
    query = confident(N, B_star).forward(x[:, :N], y, x[:, N])[:, :, -1]
    expected = flag * (x[:, :N, 0] * y).mean(axis=1) * x[:, N, 0]
    return np.asarray((abs(query[:, -3] - flag) > 1e-9) | (abs(query[:, 1] - expected) > BOUNDS["eps"]), dtype=float)


binary_test = Simulation(
    "share of samples not answered by least squares",
    misses_least_squares,
    within=(-0.05, 0.05),  # exp(-N/8) at N = 24
    control={"width": 0.1},  # the accuracy as the width
    settings=[{"N": 24}],
    batches=5,
)
correlation_test = Simulation(
    "share of samples with the wrong flag or prediction",
    wrong_confidence,
    within=(-0.05, 0.05),
    control={"B_star": 0.05},
    settings=[{"N": 600, "w_star": 0.5, "flag": 1}, {"N": 600, "w_star": 0.05, "flag": 0}],
    batches=5,
)
