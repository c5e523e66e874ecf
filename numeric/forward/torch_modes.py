"""Sets aside the caller's torch modes that would change a forward pass, and puts them back after it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch


@contextmanager
def plain_modes(device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    with ExitStack() as stack:
        if torch.is_inference_mode_enabled():  # the constants are kept, and a later call may need gradients
            stack.enter_context(torch.inference_mode(False))
            stack.enter_context(torch.no_grad())
        if dtype == torch.float32:
            stack.enter_context(torch.autocast(device.type, enabled=False))
            stack.enter_context(_full_products())
        yield


@contextmanager
def _full_products() -> Iterator[None]:
    """No TF32 or bfloat16. torch has one old flag and several new ones, and raises while they disagree."""
    backends = [getattr(backend, "matmul", None) for backend in (torch.backends.cuda, torch.backends.mkldnn)]
    new = [(flags, flags.fp32_precision) for flags in backends if flags and hasattr(torch.backends, "fp32_precision")]
    for flags, _ in new:
        flags.fp32_precision = "ieee"
    old = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(old)
        for flags, precision in new:
            flags.fp32_precision = "none"  # it may have been following `torch.backends.fp32_precision`
            if flags.fp32_precision != precision:
                flags.fp32_precision = precision
