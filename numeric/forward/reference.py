"""The definition of a transformer, on dense matrices. Every faster path is held to this."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from ..weights import Layer, Weights
from .arrays import Arrays


def visible(weights: Weights, layer: Layer) -> np.ndarray:
    """Whether key j (row) reaches query i (column)."""
    group = np.repeat(np.arange(len(weights.groups)), [len(g.columns) for g in weights.groups])
    mask = np.array(
        [[(i, j) not in layer.hidden for i in range(len(weights.groups))] for j in range(len(weights.groups))]
    )
    return np.triu(mask[group][:, group]) if layer.causal else mask[group][:, group]


def states(weights: Weights, H: Any, arrays: Arrays) -> Iterator[Any]:
    """The tokens after each layer, from H of shape (batch, D, tokens). Call it within `arrays.active()`."""
    dense: dict[int, Any] = {}

    def matrix(sparse: Any) -> Any:
        if id(sparse) not in dense:
            dense[id(sparse)] = arrays.convert(sparse.dense())
        return dense[id(sparse)]

    for layer in map(weights.layers.__getitem__, weights.order()):
        mask, update = arrays.index(visible(weights, layer)), 0
        divisors = arrays.convert([layer.divisor] if isinstance(layer.divisor, Fraction) else layer.divisor)
        for Q, K, V, _ in layer.heads:
            scores = (matrix(K) @ H).swapaxes(-1, -2) @ (matrix(Q) @ H)
            if layer.activation == "softmax":
                attention = softmax(arrays, scores.swapaxes(-1, -2), mask.T).swapaxes(-1, -2)
            else:
                attention = (
                    arrays.xp.where(mask, arrays.relu(scores) if layer.activation == "relu" else scores, 0) / divisors
                )
            update = update + matrix(V) @ H @ attention
        H = H + update
        if layer.mlp:
            W1, W2, b1, b2 = map(matrix, layer.mlp)
            H = H + W2 @ arrays.relu(W1 @ H + b1) + b2
        yield H


def softmax(arrays: Arrays, scores: Any, mask: Any) -> Any:
    """Over the last axis, among the places that the mask keeps."""
    xp = arrays.xp
    kept = xp.where(mask, scores, xp.amin(scores, -1)[..., None])
    weights = xp.where(mask, arrays.exp(kept - xp.amax(kept, -1)[..., None]), 0)
    return weights / weights.sum(-1)[..., None]


def forward(weights: Weights, H: Any, arrays: Arrays) -> Any:
    for H in states(weights, H, arrays):  # noqa: B007, B020
        pass
    return H
