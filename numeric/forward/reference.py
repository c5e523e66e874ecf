"""The definition of a transformer, on dense matrices. Every faster path is held to this."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, assert_never

import numpy as np

from attnproof.symbolic.kernel.networks.activations import Activation

from ..weights import Attention, Perceptron, Weights
from .arrays import Arrays


def visible(weights: Weights, layer: Attention) -> np.ndarray:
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
        for each in layer.sublayers:
            match each:
                case Attention(heads, activation, divisor):
                    mask, update = arrays.index(visible(weights, each).T), 0
                    divisors = arrays.convert([divisor] if isinstance(divisor, Fraction) else divisor)
                    for Q, K, V, _ in heads:
                        scores = (matrix(Q) @ H).swapaxes(-1, -2) @ (matrix(K) @ H)
                        attention = weighed(arrays, activation, scores, mask).swapaxes(-1, -2)
                        update = update + matrix(V) @ H @ (attention if activation.normalises else attention / divisors)
                    H = H + update
                case Perceptron(W1, W2, b1, b2, activation):
                    H = H + matrix(W2) @ arrays.activated(activation, matrix(W1) @ H + matrix(b1)) + matrix(b2)
                case _:
                    assert_never(each)
        yield H


def weighed(arrays: Arrays, activation: Activation, scores: Any, mask: Any) -> Any:
    """The weights of the keys, which are the last axis. Those that the mask hides get 0."""
    xp = arrays.xp
    if not activation.normalises:
        return xp.where(mask, arrays.activated(activation, scores), 0)
    kept = xp.where(mask, scores, xp.amin(scores, -1)[..., None])
    weights = xp.where(mask, arrays.activated(activation, kept - xp.amax(kept, -1)[..., None]), 0)
    return weights / weights.sum(-1)[..., None]


def forward(weights: Weights, H: Any, arrays: Arrays) -> Any:
    for H in states(weights, H, arrays):  # noqa: B007, B020
        pass
    return H
