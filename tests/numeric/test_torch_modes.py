"""The caller's torch settings change no prediction or gradient, and are as they were afterwards."""

import warnings
from functools import partial

import pytest
import torch
from test_forward import RIDGE

import attnproof
from attnproof.numeric.forward.arrays import TorchArrays


@pytest.fixture
def model():
    return attnproof.build("bai23/thm-C.1", **RIDGE | {"lam": 4, "eps": 0.5})


@pytest.fixture
def data():
    generator = torch.Generator().manual_seed(0)
    return [torch.rand(2, *shape, generator=generator) / 2 for shape in ((6, 3), (6,), (3,))]


@pytest.mark.parametrize("literal", [False, True])
@pytest.mark.parametrize("mode", [torch.inference_mode, torch.no_grad, lambda: torch.autocast("cpu")])
def test_a_mode_changes_neither_this_run_nor_a_later_one(model, data, mode, literal):
    with mode():
        first = model.predict(*data, precision="float32", literal=literal)
        next(model.states(*data))
    assert first.dtype == torch.float32 and torch.allclose(first.double(), model.predict(*data), atol=1e-5)
    for precision in ("float32", "float64"):
        found = model.predict(*data[:2], data[2].requires_grad_(), precision=precision, literal=literal)
        assert torch.autograd.grad(found.sum(), data[2])[0].abs().sum() > 0


@pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="older torch has one flag")
@pytest.mark.parametrize("owner", ["all", "cuda", "mkldnn", "old"])
def test_each_flag_for_coarse_products_is_put_back(model, data, owner):
    flags = {"all": torch.backends, "cuda": torch.backends.cuda.matmul, "mkldnn": torch.backends.mkldnn.matmul}
    try:
        if owner == "old":
            torch.set_float32_matmul_precision("medium")
        else:
            flags[owner].fp32_precision = "tf32"
        before = [each.fp32_precision for each in flags.values()]
        assert torch.allclose(model.predict(*data, precision="float32").double(), model.predict(*data), atol=1e-5)
        assert [each.fp32_precision for each in flags.values()] == before
        assert owner != "old" or torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")
        for each in flags.values():
            each.fp32_precision = "none"


def test_gradients_are_true_where_paired_relus_meet_at_zero(model, data):
    X, y, query = (part.double() for part in data)
    for literal in (False, True):
        for point in (X, 0 * y, query), (X, y, 0 * query):
            inputs = [point[0], *(part.clone().requires_grad_() for part in point[1:])]
            assert torch.autograd.gradcheck(partial(model.predict, literal=literal), inputs, fast_mode=True)


def test_attention_falls_back_when_its_kernel_cannot_be_built(monkeypatch):
    monkeypatch.setattr("attnproof.numeric.forward.arrays._has_kernel", lambda device: True)
    arrays, parts = TorchArrays(), [torch.ones(1, 512, 2)] * 3
    arrays._may_fuse = True
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert arrays.fused(*parts) is None and arrays.fused(*parts) is None
    assert sum("Triton failed" in str(each.message) for each in caught) == 1
