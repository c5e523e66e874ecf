"""Times the forward pass of every network in the catalogue beside dense PyTorch, on one thread.

python benchmarks/constructions.py [TARGET ...]
"""

import statistics
import sys
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
import torch
from dense import best_dense_time, best_time, dense
from threadpoolctl import threadpool_limits

import attnproof
from attnproof.loading.targets import resolve
from attnproof.models.model import model_at
from attnproof.numeric.checks.crosscheck import sample_points
from attnproof.symbolic.syntax.printing import plain_name

BATCH, TOKENS, DIMENSION = 16, 200, 16
TARGET, FROM_SECONDS = 10, 0.05


def enlarged(result: attnproof.Result) -> attnproof.Model:
    """At a point of the cross-check, with more tokens, and more dimensions where no parameter is a vector."""
    assert result.construction is not None
    point = dict(next(sample_points(result, thorough=False)))
    counts = {symbol for symbol in result.construction.network.layout.tokens.free if symbol.domain.integer}
    point |= dict.fromkeys(counts, Fraction(TOKENS // max(len(counts), 1)))
    with suppress(attnproof.InputError):
        return model_at(result, point | {symbol: Fraction(DIMENSION) for symbol in point if plain_name(symbol) == "d"})
    return model_at(result, point)


def networks(targets: list[str]) -> Iterator[attnproof.Result]:
    """A repair stands for what it repairs, and a variant with the same weights is left out."""
    results = [result for result in resolve(targets) if result.construction is not None]
    repaired, seen = {result.repairs for result in results}, set()
    for result in (result for result in results if result not in repaired):
        if id(result.construction) not in seen:
            seen.add(id(result.construction))
            yield result


def ratio(result: attnproof.Result) -> tuple[float, float]:
    model, rng = enlarged(result), np.random.default_rng(0)
    data: dict[str, Any] = {name: rng.uniform(-0.01, 0.01, (BATCH, *shape)) for name, shape in model.inputs.items()}
    weights, start = model.weights, torch.tensor(next(model.states(**data))).mT.contiguous()
    expected = dense(weights, start)().mT.numpy()
    assert np.allclose(model.forward(**data), expected, rtol=1e-5, atol=1e-6 * np.abs(expected).max(), equal_nan=True)
    run = model.predict if weights.read_out and weights.read_out.entries else model.forward
    theirs, ours = best_dense_time(weights, start), best_time(lambda: run(**data))
    missed = " (missed)" * (theirs > FROM_SECONDS and theirs < TARGET * ours)
    print(
        f"| `{result.id}` | {weights.depth}, {weights.dimension} | {theirs * 1e3:,.1f} ms | {ours * 1e3:,.2f} ms "
        f"| {theirs / ours:,.1f}x{missed} |",
        flush=True,
    )
    return theirs, theirs / ours


def main() -> None:
    torch.set_num_threads(1)
    print("| Network | Layers, D | Dense | attnproof | Ratio |\n|---|---|---|---|---|")
    with threadpool_limits(1), torch.no_grad():
        found = [ratio(result) for result in networks(sys.argv[1:])]
    for slow in (True, False):
        if ratios := [each for seconds, each in found if (seconds > FROM_SECONDS) == slow]:
            print(
                f"\n{len(ratios)} where dense takes {'over' if slow else 'under'} {FROM_SECONDS * 1e3:.0f} ms: "
                f"{sum(each >= TARGET for each in ratios)} reach {TARGET}x; "
                f"least {min(ratios):.1f}x, median {statistics.median(ratios):.0f}x"
            )


if __name__ == "__main__":
    main()
