"""Monte Carlo for Theorem K.2 and Corollary K.1, on the weights of the generalised linear network."""

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnproof import *

Array = NDArray[np.float64]
PROMPTS, RADIUS = 100, 10


@cache
def network(d: int, N: int, beta: float) -> Any:
    """The loss's curvature is about 1/5. The bound eps is loose, and the steps converge well within it."""
    link = sum_of_relus(lambda s: 1 / (1 + exp(-s)), radius=RADIUS, error=Fraction(1, 1000))
    bounds = {"alpha": beta / 3, "beta": beta, "Lg": 0.25, "Bx": 5, "By": 1, "Bw": 2, "Bg": RADIUS, "eps": 0.5}
    weights = {name: value for name, value in link.parameters.items() if name != "C"}
    return build("bai23/thm-K.2/network", d=d, N=N, eps_g=link.error, **bounds, **weights)


def sigmoid(s: Array) -> Array:
    return 1 / (1 + np.exp(-s))


def outputs(rng: np.random.Generator, d: int, N: int, beta: float) -> tuple[Array, Array, Array]:
    """The true score of the query, the score by the network's weights, and its prediction."""
    x = rng.normal(size=(PROMPTS, N + 1, d))
    scores = x.sum(axis=2) / (2 * d**0.5)
    y = (rng.random((PROMPTS, N)) < sigmoid(scores[:, :N])).astype(float)
    query = network(d, N, beta).forward(x[:, :N], y, x[:, N])[:, :, -1]
    return scores[:, N], (query[:, d + 1 : 2 * d + 1] * x[:, N]).sum(axis=1), query[:, d]


def squared_error(rng: np.random.Generator, d: int, N: int, beta: float = 0.33) -> Array:
    true, _, prediction = outputs(rng, d, N, beta)
    return (prediction - sigmoid(true)) ** 2


def relative_divergence(rng: np.random.Generator, d: int, N: int, beta: float = 0.33) -> Array:
    """For a maximum likelihood estimator, the mean divergence tends to d/(2N)."""
    true, fitted, _ = outputs(rng, d, N, beta)
    divergence: Array = np.logaddexp(0, fitted) - np.logaddexp(0, true) - sigmoid(true) * (fitted - true)
    return divergence * 2 * N / d


SHORT_STEPS = {"beta": 30}
error_rate = Simulation(
    "squared error, against N",
    squared_error,
    within=(-1.25, -0.75),
    control=SHORT_STEPS,
    settings=[{"d": 2, "N": N} for N in (50, 150, 450)],
    batches=10,
    slope="N",
)
divergence = Simulation(
    "Kullback-Leibler divergence, over d/(2N)",
    relative_divergence,
    within=(0.7, 1.4),
    control=SHORT_STEPS,
    settings=[{"d": 2, "N": 200}, {"d": 4, "N": 300}],
    batches=8,
)
