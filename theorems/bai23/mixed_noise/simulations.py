"""Monte Carlo for Theorem N.1, on the weights of the repaired Theorem M.2."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnproof import *

Array = NDArray[np.float64]
PROMPTS, LEVELS = 100, (0.1, 0.5)
d, Nt, Nv = 20, 40, 10


@cache
def network(levels: tuple[float, ...]) -> Any:
    """The parameters suit these sizes. Those of the proof are for a far larger N."""
    radii = {"alpha": 0.05, "beta": 4, "Bx": 8, "By": 8, "Bw": 4, "eps": 0.2, "gamma": 0.001}
    lam = [d * sigma**2 / Nt for sigma in levels]
    return build("bai23/thm-M.2/repaired", d=d, K=len(levels), Nt=Nt, Nv=Nv, lam=lam, **radii)


def selector_loss(rng: np.random.Generator, sigma: float, levels: tuple[float, ...] = LEVELS) -> Array:
    """The squared loss, without the 1/2. The query's noise is independent of the prediction, and adds sigma^2."""
    x, w_star = rng.normal(size=(PROMPTS, Nt + Nv + 1, d)), rng.normal(size=(PROMPTS, d)) / d**0.5
    signal = np.einsum("bnd,bd->bn", x, w_star)
    y = signal + sigma * rng.normal(size=signal.shape)
    y_hat = network(levels).predict(x[:, :Nt], y[:, :Nt], x[:, -1], x_val=x[:, Nt:-1], y_val=y[:, Nt:-1])
    losses: Array = (np.clip(y_hat, -8, 8) - signal[:, -1]) ** 2 + sigma**2
    return losses


BAYES_RISKS = {0.1: 0.0168, 0.5: 0.385}  # sigma^2 (1 + E tr (X^T X + d sigma^2 I)^-1), on all 50 examples
selector_risks = [
    Simulation(
        f"one selector, within {margin} of the Bayes risk at noise {sigma}",
        selector_loss,
        within=(BAYES_RISKS[sigma], BAYES_RISKS[sigma] + margin),
        control={"levels": (other,)},
        settings=[{"sigma": sigma}],
        batches=batches,
    )
    for sigma, other, margin, batches in ((0.1, 0.5, 0.01, 10), (0.5, 0.1, 0.08, 50))
]
