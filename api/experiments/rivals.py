"""What the trained transformers are set beside: the paper's baselines, and the catalogue's constructed networks.

The networks' bounds follow from the distribution alone. Where a prompt breaks them, the weights still run.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from attnproof.numeric.approximation.relu_sums import sum_of_relus
from attnproof.numeric.training import baselines
from attnproof.symbolic.syntax.functions import exp

from ..models.model import build

Predictor = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # from X, y and the query; a class is 1 from 1/2


class Method(NamedTuple):
    name: str
    kind: str  # "trained", "constructed" or "baseline"
    predict: Predictor


def _short(value: float) -> str:
    return f"{value:.3g}"


def _bounds(X: np.ndarray, examples: int | None = None) -> dict[str, Any]:
    """A Gaussian design passes this largest eigenvalue with probability below 1e-5."""
    N, d = examples or X.shape[1], X.shape[2]
    return {
        "d": d,
        "Bx": _short(d**0.5 + 5),
        "By": 10,
        "Bw": 20,
        "beta": _short((1 + (d / N) ** 0.5 + 5 / N**0.5) ** 2),
    }


def _smallest_eigenvalue(X: np.ndarray) -> str:
    return _short(max(max(1 - (X.shape[2] / X.shape[1]) ** 0.5, 0) ** 2 / 2, 0.03))


def _signed(regress: Predictor, X: np.ndarray, y: np.ndarray, query: np.ndarray) -> Any:
    return (regress(X, 2 * y - 1, query) + 1) / 2


def for_classes(method: Method) -> Method:
    """A regression runs on the labels -1 and 1."""
    return method._replace(predict=partial(_signed, method.predict))


def _ridge_network(X: np.ndarray, y: np.ndarray, query: np.ndarray, lam: float) -> Any:
    alpha = 0 if lam >= 0.03 else _smallest_eigenvalue(X)
    return build("bai23/thm-C.1", N=X.shape[1], lam=_short(lam), alpha=alpha, eps=0.1, **_bounds(X)).predict(
        X, y, query
    )


def _lasso_network(X: np.ndarray, y: np.ndarray, query: np.ndarray, lam: float) -> Any:
    return build("bai23/thm-C.2/repaired", N=X.shape[1], lam=lam, eps=3, **_bounds(X)).predict(X, y, query)


def _logistic_network(X: np.ndarray, y: np.ndarray, query: np.ndarray) -> Any:
    N, bounds = X.shape[1], _bounds(X)
    slope = sum_of_relus(lambda s, t: 1 / (1 + exp(-s)) - t, radius=math.ceil(20 * float(bounds["Bx"])), error=0.004)
    eta = _short(4 / (float(bounds.pop("beta")) + 4 / N))
    steps = min(100, math.floor(2400 / float(eta) / float(bounds["Bx"])))
    model = build(
        "bai23/cor-I.1/repaired", N=N, L=steps, eta=eta, lam=f"1/{N}", eps=0.004, **bounds, **slope.parameters
    )
    return model.predict(X, y, query) + 0.5  # it gives the logit


def _adaptive_network(X: np.ndarray, y: np.ndarray, query: np.ndarray) -> Any:
    bounds: dict[str, Any] = _bounds(X) | {"alpha": _short(max(float(_smallest_eigenvalue(X)), 0.15)), "Bw": 10}
    error = 5 / (1 + float(bounds["Bx"]) ** 2 / float(bounds["alpha"])) / 2.02
    link = sum_of_relus(
        lambda s: 1 / (1 + exp(-s)), radius=math.ceil(10 * float(bounds["Bx"])), error=float(_short(error))
    )
    model = build(
        "bai23/prop-M.4/repaired", N=X.shape[1], eps=5, eps_g=link.error, eps_test=0.01, **bounds, **link.parameters
    )
    return model.predict(X, y, query)


def _selecting_network(X: np.ndarray, y: np.ndarray, query: np.ndarray, noises: tuple[float, ...]) -> Any:
    held_out = max(X.shape[1] // 4, 1)
    kept = X.shape[1] - held_out
    penalties = [_short(X.shape[2] * noise**2 / kept) for noise in noises]
    sizes = {"Nt": kept, "Nv": held_out, "K": len(noises), "lam": penalties, "alpha": 0.05, "eps": 0.1, "gamma": 0.05}
    model = build("bai23/thm-M.2/repaired", **sizes, **_bounds(X, kept))
    return model.predict(X[:, :kept], y[:, :kept], query, x_val=X[:, kept:], y_val=y[:, kept:])


least_squares = Method("least squares", "baseline", baselines.least_squares)
averaging = Method("averaging", "baseline", baselines.averaging)
neighbours = Method("3-NN", "baseline", baselines.nearest_neighbours)
logistic = Method("logistic regression", "baseline", baselines.logistic)
logistic_network = Method("Corollary I.1, logistic", "constructed", _logistic_network)
adaptive_network = Method("Proposition M.4", "constructed", _adaptive_network)


def _for_noise(
    predict: Callable[..., np.ndarray], noise: float, X: np.ndarray, y: np.ndarray, query: np.ndarray
) -> Any:
    return predict(X, y, query, X.shape[2] * noise**2 / X.shape[1])


def ridge(noise: float) -> Method:
    """With the penalty that is best for this noise."""
    return Method(f"ridge for noise {noise:g}", "baseline", partial(_for_noise, baselines.ridge, noise))


def ridge_network(noise: float) -> Method:
    name = f"Theorem C.1 for noise {noise:g}" if noise else "Theorem C.1"
    return Method(name, "constructed", partial(_for_noise, _ridge_network, noise))


def lasso(lam: float) -> Method:
    return Method(f"Lasso {lam:g}", "baseline", partial(baselines.lasso, lam=lam))


def lasso_network(lam: float) -> Method:
    return Method(f"Theorem C.2, Lasso {lam:g}", "constructed", partial(_lasso_network, lam=lam))


def selecting_network(noises: tuple[float, ...]) -> Method:
    return Method("Theorem M.2", "constructed", partial(_selecting_network, noises=noises))
