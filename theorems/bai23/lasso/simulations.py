"""Monte Carlo for Theorem C.3, on the weights of Theorem C.2.

The proved constants ask for millions of layers. So the network here has 31 layers, beta = 2 (1 + d/N), and the usual
penalty sigma sqrt(2 log(d)/N).
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnproof import *

Array = NDArray[np.float64]
PROMPTS, STEPS, RADIUS = 25, 30, 4


@cache
def network(d: int, N: int, lam: float) -> Any:
    beta = 2 * (1 + d / N)
    eps = beta * RADIUS**2 / (STEPS - 0.5)
    return build("bai23/thm-C.2/repaired", d=d, N=N, lam=lam, beta=beta, Bx=d**0.5 + 6, By=8, Bw=RADIUS, eps=eps)


def excess(rng: np.random.Generator, d: int, N: int, s: int, sigma: float, penalty: float = 1) -> Array:
    """The network predicts <w, x>, so its slot w lets the query be integrated out."""
    x, w_star = rng.normal(size=(PROMPTS, N + 1, d)), (np.arange(d) < s) / s**0.5
    y = x[:, :N] @ w_star + sigma * rng.normal(size=(PROMPTS, N))
    model = network(d, N, penalty * sigma * float(np.sqrt(2 * np.log(d) / N)))
    w = model.forward(x[:, :N], y, x[:, N])[:, d + 1 : 2 * d + 1, -1]
    errors: Array = ((w - w_star) ** 2).sum(axis=1)
    return errors


def relative_excess(rng: np.random.Generator, d: int, N: int, s: int, sigma: float, penalty: float = 1) -> Array:
    return excess(rng, d, N, s, sigma, penalty) * N / (sigma**2 * s * float(np.log(d)))


excess_risk = Simulation(
    "excess risk, over sigma^2 s log(d)/N",
    relative_excess,
    within=(1.8, 3.6),
    control={"penalty": 0},
    settings=[
        {"d": 20, "N": 100, "s": 2, "sigma": 0.1},
        {"d": 50, "N": 200, "s": 5, "sigma": 0.5},
        {"d": 200, "N": 100, "s": 2, "sigma": 0.3},
    ],
    batches=20,
)
excess_rate = Simulation(
    "excess risk, against N",
    excess,
    within=(-1.2, -0.85),
    control={"penalty": 50},
    settings=[{"d": 30, "N": N, "s": 3, "sigma": 0.5} for N in (100, 200, 400)],
    batches=40,
    slope="N",
)
