"""Runs the GPU tests, and times the GPU paths beside plain PyTorch, in one run on one card.

python benchmarks/gpu.py
"""

import subprocess
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from dense import best_time, dense
from forward import prompts, ridge

import attnproof
from attnproof.numeric.training.tasks import Task
from attnproof.numeric.training.trainer import BLOCK, Recipe, Trainer

RIDGE = [(256, 20, 40, 50), (4096, 20, 40, 50), (8, 20, 1000, 20), (1, 20, 40, 100), (64, 64, 256, 30)]
UNSTRUCTURED = [(1, 64, "float64"), (4, 32, "float64"), (1, 64, "float32"), (4, 32, "float32")]


def compare(case: str, model: attnproof.Model, start: Any, ours: Callable[[], Any], read: Any, target: int) -> None:
    torch.compiler.reset()
    eager, compiled = (
        dense(model.weights, start),
        dense(model.weights, start, wrap=partial(torch.compile, dynamic=False)),
    )
    tolerance = 1e-9 if start.dtype == torch.float64 else 1e-3
    assert all((ours() - read(eager())).norm() <= tolerance * read(eager()).norm() for _ in range(3))
    row(case, [best_time(run, "cuda") for run in (eager, compiled, ours)], target)


def row(case: str, seconds: list[float], target: int) -> None:
    ratio = min(seconds[:-1]) / seconds[-1]
    times = " | ".join(f"{1e3 * each:,.2f} ms" for each in seconds)
    print(f"| {case} | {times} | {ratio:,.1f}x | {target}x{' (missed)' * (ratio < target)} |", flush=True)


def ridge_batches(case: tuple[int, int, int, int]) -> None:
    model, data = ridge(*case[1:]), [torch.tensor(part, device="cuda") for part in prompts(*case[:3])]
    start = next(model.states(*data)).mT.contiguous()
    compare(
        f"Ridge {', '.join(map(str, case))}",
        model,
        start,
        lambda: model.predict(*data),
        lambda H: H[:, -1, case[1]],
        20,
    )


def unstructured(N: int, D: int) -> attnproof.Model:
    d, n = attnproof.sizes("d N")
    Q, K, V = attnproof.matrices("Q K V", d, d)
    H = attnproof.Tokens(token=n, h=attnproof.Vector(d))
    layer = attnproof.Attention(attnproof.Head(query=Q @ H.h, key=K @ H.h, value={H.h: V @ H.h}))
    tables = np.random.default_rng(0).integers(-64, 64, (3, D, D)) * np.array(Fraction(1, 256))
    return attnproof.build(
        attnproof.Lemma("dense", layer, on=H, layers=1), d=D, N=N, **dict(zip("QKV", tables, strict=True))
    )


def attention(batch: int, D: int, precision: str) -> None:
    model, h = unstructured(4096, D), torch.randn(batch, 4096, D, device="cuda", dtype=getattr(torch, precision))
    compare(
        f"Attention {batch}, {D}, 4096, {precision}",
        model,
        h,
        lambda: model.forward(h, precision=precision),
        lambda H: H.mT,
        2,
    )


def peak_memory(N: int) -> float:
    model, h = unstructured(N, 64), torch.randn(1, N, 64, device="cuda", dtype=torch.float64)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    model.forward(h)
    return (torch.cuda.max_memory_allocated() - before) / 2**20


def training(name: str, heads: int | None) -> None:
    recipe = Recipe((Task("linear", 20, 40),), steps=10**6, heads=heads)
    model, generator = recipe.model().cuda(), torch.Generator("cuda")
    optimiser, blocks = torch.optim.Adam(model.parameters(), recipe.rate), Trainer(recipe, "cuda").blocks()

    def plain() -> None:
        for _ in range(BLOCK):
            optimiser.zero_grad()
            recipe.loss(model, recipe.tasks[0].draw(recipe.batch, generator)).backward()  # type: ignore[no-untyped-call]
            optimiser.step()

    row(name, [best_time(run, "cuda") / BLOCK for run in (plain, lambda: next(blocks))], 5)


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("there is no CUDA device")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}", flush=True)
    root = Path(__file__).parent.parent
    tests = subprocess.run([sys.executable, "-m", "pytest", "tests/numeric/test_gpu.py"], cwd=root, check=False)
    print("\n| Case | Eager | Compiled | attnproof | Ratio | Target |\n|---|---|---|---|---|---|")
    with torch.no_grad():
        for case in RIDGE:
            ridge_batches(case)
        for batch, D, precision in UNSTRUCTURED:
            attention(batch, D, precision)
        print("\nPeak memory: " + ", ".join(f"{peak_memory(N):.0f} MiB at N = {N:,}" for N in (4096, 16384, 65536)))
    print("\n| Training step | Eager | attnproof | Ratio | Target |\n|---|---|---|---|---|")
    training("Encoder", None)
    training("Decoder", 8)
    sys.exit(tests.returncode)


if __name__ == "__main__":
    main()
