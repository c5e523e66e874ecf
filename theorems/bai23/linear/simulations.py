"""Monte Carlo for Corollaries C.1 and C.2, on the weights of Theorem C.1."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnproof import *

Array = NDArray[np.float64]
PROMPTS = 500


@cache
def network(**parameters: float) -> Any:
    return build("bai23/thm-C.1", **parameters)


def excess(rng: np.random.Generator, d: int, N: int, sigma: float, lam: float = 0) -> Array:
    """Over the best linear predictor. Covariates and noise are random signs, so that the labels are bounded."""
    x, w_star = rng.choice([-1.0, 1.0], (PROMPTS, N + 1, d)), np.ones(d) / d
    signal, By = x @ w_star, 1 + sigma
    y = signal[:, :N] + sigma * rng.choice([-1.0, 1.0], (PROMPTS, N))
    accuracy = d * sigma**2 / (N * By)
    model = network(d=d, N=N, lam=lam, alpha=0.5, beta=2, Bx=d**0.5, By=By, Bw=2 * (1 + 80**0.5 * By), eps=accuracy)
    # The query's noise is independent of the prediction, so it adds the same to both risks.
    errors: Array = np.clip(model.predict(x[:, :N], y, x[:, N]), -By, By) - signal[:, N]
    return errors**2


def relative_excess(rng: np.random.Generator, d: int, N: int, sigma: float, lam: float = 0) -> Array:
    return excess(rng, d, N, sigma, lam) * N / (d * sigma**2)


def bayes_loss(rng: np.random.Generator, sigma: float, tuned_for: float, d: int = 20, N: int = 20) -> Array:
    """The squared loss, without the 1/2. The network predicts <w, x>, so the query is integrated out."""
    x, w_star = rng.normal(size=(PROMPTS, N + 1, d)), rng.normal(size=(PROMPTS, d)) / d**0.5
    y = np.einsum("bnd,bd->bn", x[:, :N], w_star) + sigma * rng.normal(size=(PROMPTS, N))
    model = network(d=d, N=N, lam=d * tuned_for**2 / N, alpha=0, beta=5, Bx=8, By=8, Bw=4, eps=1)
    w = model.forward(x[:, :N], y, x[:, N])[:, d + 1 : 2 * d + 1, -1]
    losses: Array = ((w - w_star) ** 2).sum(axis=1) + sigma**2
    return losses


excess_risk = Simulation(
    "excess risk, over d sigma^2/N",
    relative_excess,
    within=(0.8, 1.3),
    control={"lam": 1},
    settings=[{"d": 2, "N": 100, "sigma": 0.5}, {"d": 5, "N": 100, "sigma": 0.1}, {"d": 10, "N": 400, "sigma": 0.3}],
    batches=8,
)
excess_rate = Simulation(
    "excess risk, against N",
    excess,
    within=(-1.1, -0.9),
    control={"lam": 1},
    settings=[{"d": 4, "N": N, "sigma": 0.5} for N in (100, 300, 900)],
    batches=8,
    slope="N",
)
bayes_risks = [
    Simulation(
        f"Bayes risk {risk}, at noise {sigma}",
        bayes_loss,
        within=(0.96 * risk, 1.04 * risk),
        control={"tuned_for": other},
        settings=[{"sigma": sigma, "tuned_for": sigma}],
        batches=batches,
    )
    for sigma, risk, other, batches in ((0.1, 0.1146, 0.5, 16), (0.5, 0.6472, 0.1, 4))
]
