"""The CUDA paths compute what the CPU does."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from test_forward import RIDGE, random_network, seeds

import attnproof
from attnproof.numeric.training.tasks import Task
from attnproof.numeric.training.trainer import Recipe, Trainer

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]


@settings(max_examples=40)
@given(seeds)
def test_any_weights_run_as_on_the_cpu_also_when_replayed(seed):
    rng = np.random.default_rng(seed)
    model, _ = random_network(rng, ["relu", "linear", "softmax"])
    for _ in range(3):
        data = {name: rng.normal(size=(2, *shape)) / 4 for name, shape in model.inputs.items()}
        expected = model.predict(**data)
        found = model.predict(**{name: torch.tensor(value, device="cuda") for name, value in data.items()})
        assert not np.abs(expected).max() < 1e3 or np.allclose(torch.as_tensor(found).cpu(), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("batches", "rows", "count", "widths"), [((1, 1, 1), 700, 900, (5, 3)), ((3, 1, 3), 513, 2100, (33, 20))]
)
def test_the_fused_kernel_is_relu_attention(batches, rows, count, widths):
    from attnproof.numeric.forward.fused import relu_attention

    shapes = zip(batches, (rows, count, count), (widths[0], *widths), strict=True)
    q, k, v = (torch.randn(shape, device="cuda", dtype=torch.float64) for shape in shapes)
    assert torch.allclose(relu_attention(q, k, v), (q @ k.mT).relu() @ v, atol=1e-9)


def test_gradients_and_checks_use_the_card():
    model = attnproof.build("bai23/thm-C.1", **RIDGE)
    data = [torch.rand(2, *shape, device="cuda", requires_grad=True) for shape in ((6, 3), (6,), (3,))]
    for _ in range(3):
        model.predict(*data).sum().backward()
    assert data[1].grad.is_cuda and data[1].grad.abs().sum() > 0
    report = attnproof.check("bai23/thm-C.1")
    assert report.verdict == "proved" and torch.cuda.get_device_name() in repr(report)


@pytest.mark.parametrize("heads", [None, 2])
def test_a_replayed_step_is_the_plain_step(heads):
    recipe = Recipe((Task("linear", 3, 6), Task("classes", 3, 6, classifies=True)), 20, 16, 2, heads, rate=1e-3)
    trainer, model = Trainer(recipe, "cuda"), recipe.model().cuda()
    optimiser, block = torch.optim.Adam(model.parameters(), recipe.rate), recipe.block(0, torch.device("cuda"))
    losses = []
    for step in range(recipe.steps):
        optimiser.zero_grad()
        losses.append(recipe.loss(model, type(block)(*(part[step] for part in block))))
        losses[-1].backward()
        optimiser.step()
    assert list(trainer.blocks()) == pytest.approx([float(sum(losses).detach()) / recipe.steps], rel=1e-3)
    assert torch.allclose(trainer.model.read_in.weight, model.read_in.weight, atol=1e-3)


def agrees_with_the_cpu(model, device="cuda", dtype=torch.float64, calls=4):
    """New data each time, so that a graph which recorded nothing is noticed."""
    for _ in range(calls):
        data = {name: np.random.default_rng().random((2, *shape)) / 2 for name, shape in model.inputs.items()}
        tensors = {name: torch.tensor(value, device=device, dtype=dtype) for name, value in data.items()}
        found = model.predict(**tensors, precision=str(dtype).removeprefix("torch."))
        assert found.dtype == dtype and np.allclose(found.cpu(), model.predict(**data), atol=2e-5)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="one CUDA device")
def test_a_graph_is_captured_on_the_device_of_its_data():
    model = attnproof.build("bai23/thm-C.1", **RIDGE)
    for device in ("cuda:0", "cuda:1", "cuda:0"):
        agrees_with_the_cpu(model, device)


def test_another_thread_may_use_the_card_during_a_capture():
    from attnproof.numeric.forward.replay import capturing

    def load():
        with torch.cuda.stream(other):
            return torch.ones(1 << 20).pin_memory().cuda().sum().item()

    ones, other = torch.ones(3, device="cuda"), torch.cuda.Stream(priority=-1)
    with ThreadPoolExecutor(1) as loader, capturing(ones.device) as graph:
        doubled, loaded = 2 * ones, loader.submit(load).result()
    graph.replay()
    assert doubled.tolist() == [2, 2, 2] and loaded == 1 << 20


def test_threads_may_share_a_model():
    model, together = attnproof.build("bai23/thm-C.1", **RIDGE), threading.Barrier(2)

    def run(_):
        together.wait()
        agrees_with_the_cpu(model, calls=20)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, range(2)))


def test_the_callers_modes_do_not_reach_a_replay():
    model = attnproof.build("bai23/thm-C.1", **RIDGE)
    torch.set_float32_matmul_precision("high")
    try:
        with torch.inference_mode(), torch.autocast("cuda"):
            agrees_with_the_cpu(model, dtype=torch.float32)
        agrees_with_the_cpu(model, dtype=torch.float32)
    finally:
        torch.set_float32_matmul_precision("highest")


def test_the_fused_kernel_reaches_queries_past_32_bits():
    from attnproof.numeric.forward.fused import relu_attention

    if torch.cuda.mem_get_info()[0] < 20 << 30:
        pytest.skip("the queries take 16 GiB")
    shapes = (1, 2**25 + 64, 64), (1, 64, 64), (1, 64, 1)
    q, k, v = (torch.randn(shape, device="cuda", dtype=torch.float64) for shape in shapes)
    assert torch.allclose(relu_attention(q, k, v)[:, -128:], (q[:, -128:] @ k.mT).relu() @ v, atol=1e-9)


def test_attention_runs_without_a_c_compiler(tmp_path):
    from attnproof.numeric.forward.arrays import _has_kernel

    if not _has_kernel(torch.device("cuda")):
        pytest.skip("the kernel is not used here")
    script = """
import attnproof as ap, numpy as np, torch
d, N = ap.sizes("d N")
H = ap.Tokens(token=N, h=ap.Vector(d))
model = ap.build(ap.Lemma("a", ap.Attention(ap.Head(query=H.h, key=H.h, value={H.h: H.h})), on=H, layers=1), d=4, N=600)
h = np.random.default_rng(0).normal(size=(1, 600, 4))
for _ in range(3):
    assert np.allclose(model.forward(torch.tensor(h, device="cuda")).cpu(), model.forward(h))
"""
    bare = os.environ | {"CC": str(tmp_path / "none"), "TRITON_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=bare, capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr.count("Triton failed") == 1, done.stderr


def test_making_a_model_leaves_the_cards_generator_alone():
    torch.cuda.manual_seed(7)
    Recipe((Task("linear", 3, 6),), 1, 8, 1).model()
    assert torch.cuda.initial_seed() == 7
