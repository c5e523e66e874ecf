"""The baseline: any weights as dense PyTorch, with everything converted before the clock starts."""

import time
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import torch

from attnproof.numeric.forward.reference import visible
from attnproof.numeric.weights import Attention, Layer, Weights
from attnproof.symbolic.kernel.networks.activations import RELU

MOST_SCORES = 1 << 26  # held at once when the heads are stacked


def best_time(run: Callable[[], Any], device: str = "cpu") -> float:
    """The least of several runs, after one to warm up."""
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 1 and len(times) < 500):
        start = time.perf_counter()
        run()
        if device != "cpu":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def dense_layer(weights: Weights, layer: Layer, like: Any, group: int) -> Callable[[Any], Any]:
    """On tokens (batch, N, D), with `group` heads in each product."""
    Q, K, V = (like.new_tensor(np.array([getattr(h, name).dense(float).T for h in layer.heads])) for name in "QKV")
    kind = next((each for each in layer.sublayers if isinstance(each, Attention)), Attention(()))
    mask = visible(weights, kind).T
    divisors = np.array([kind.divisor] if isinstance(kind.divisor, Fraction) else kind.divisor, float)
    kept, scale = None if mask.all() else like.new_tensor(mask), like.new_tensor(1 / divisors[:, None])
    mlp = [
        like.new_tensor(matrix.dense(float).T) for each in layer.sublayers if each is not kind for matrix in each.summed
    ]

    def attended(H: Any, heads: int | slice) -> Any:
        scores = (H @ Q[heads]) @ (H @ K[heads]).mT
        scores = scores.relu_() if kind.activation is RELU else scores
        return (scores if kept is None else scores.mul_(kept)) @ (H @ V[heads])

    def update(H: Any, first: int) -> Any:
        return attended(H, first) if group == 1 else attended(H[:, None], slice(first, first + group)).sum(1)

    def run(H: Any) -> Any:
        H = H + scale * reduce(add, (update(H, first) for first in range(0, len(Q), group))) if len(Q) else H
        return H + (H @ mlp[0] + mlp[2]).relu_() @ mlp[1] + mlp[3] if mlp else H

    return run


def dense(weights: Weights, start: Any, group: int = 1, wrap: Callable[..., Any] = lambda f: f) -> Callable[[], Any]:
    """The output tokens from `start`, both (batch, N, D). `wrap` is applied to each distinct layer."""
    layers = [wrap(dense_layer(weights, layer, start, group)) for layer in weights.layers]

    def run() -> Any:
        H = start
        for k in weights.order():
            H = layers[k](H)
        return H

    return run


def best_dense_time(weights: Weights, start: Any) -> float:
    """The better of one head at a time, and of the heads stacked."""
    most = min(max(len(layer.heads) for layer in weights.layers), MOST_SCORES // (len(start) * weights.tokens**2))
    return min(best_time(dense(weights, start, group)) for group in {1, max(most, 1)})
