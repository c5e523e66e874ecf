"""Standard algorithms on batches of prompts. Each takes X, y and the query, and shares no code with a construction."""

import numpy as np

Array = np.ndarray


def _moments(X: Array, y: Array) -> tuple[Array, Array]:
    return X.mT @ X / X.shape[1], X.mT @ y[..., None] / X.shape[1]


def _read(w: Array, query: Array) -> Array:
    prediction: Array = (w[..., 0] * query).sum(1)
    return prediction


def least_squares(X: Array, y: Array, query: Array) -> Array:
    """The shortest solution, where there are several."""
    return _read(np.linalg.pinv(X) @ y[..., None], query)


def ridge(X: Array, y: Array, query: Array, lam: float) -> Array:
    covariance, target = _moments(X, y)
    return _read(np.linalg.solve(covariance + lam * np.eye(X.shape[2]), target), query)


def averaging(X: Array, y: Array, query: Array) -> Array:
    return _read(_moments(X, y)[1], query)


def nearest_neighbours(X: Array, y: Array, query: Array, count: int = 3) -> Array:
    nearest = np.argsort(((X - query[:, None]) ** 2).sum(2), axis=1)[:, :count]
    mean: Array = np.take_along_axis(y, nearest, 1).mean(1)
    return mean


def lasso(X: Array, y: Array, query: Array, lam: float, sweeps: int = 500) -> Array:
    """By coordinate descent."""
    covariance, target = _moments(X, y)
    w = np.zeros_like(target)
    for k in list(range(X.shape[2])) * sweeps:
        w[:, k] = 0
        pull = target[:, k] - (covariance[:, k, None] @ w)[:, 0]
        w[:, k] = np.sign(pull) * np.maximum(np.abs(pull) - lam, 0) / covariance[:, k, k, None]
    return _read(w, query)


def logistic(X: Array, y: Array, query: Array, penalty: float = 1.0) -> Array:
    """The probability of the label 1, by Newton's method on the summed loss plus penalty |w|^2 / 2."""
    w = np.zeros((len(X), X.shape[2], 1))
    for _ in range(15):
        chance = (1 + np.tanh(X @ w / 2)) / 2
        curvature = X.mT @ (chance * (1 - chance) * X) + penalty * np.eye(X.shape[2])
        w -= np.linalg.solve(curvature, X.mT @ (chance - y[..., None]) + penalty * w)
    probability: Array = (1 + np.tanh(_read(w, query) / 2)) / 2
    return probability
