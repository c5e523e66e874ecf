"""The kinds of array that a forward pass runs on: NumPy, torch, mpmath and exact rationals."""

from __future__ import annotations

import importlib.util
import math
import os
import shutil
import warnings
from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.networks.activations import Activation


class BeyondFloats(InputError):
    """An exact number that no float can hold."""


class Arrays:
    """NumPy floats. The subclasses change only what differs."""

    xp: Any = np
    call_cost = 20_000  # in multiplications, on one prompt: what a few more library calls cost
    bulk_speedup = 6  # how much faster a product of matrices runs than a product with a vector
    breadth = 1  # how many times the usual number of scores to hold at once
    cached_scores = 1 << 16
    dense_limit = 4096  # below this many entries, a dense product beats picking the nonzero ones

    def __init__(self, dtype: str = "float64") -> None:
        self.dtype: Any = np.dtype(dtype)
        self.name = f"NumPy {dtype}"

    @property
    def key(self) -> Hashable:
        return self.name

    def convert(self, values: Any) -> Any:
        """From data, or from exact weights."""
        try:
            return np.asarray(values, self.dtype)
        except OverflowError:
            raise BeyondFloats(
                f"a weight or a datum is too large for {self.dtype}; give precision= in digits"
            ) from None

    def result(self, values: Any) -> Any:
        return values

    def active(self) -> AbstractContextManager[Any]:
        return np.errstate(all="ignore")  # data that breaks the hypotheses may overflow, as the weights would

    def activated(self, activation: Activation, values: Any) -> Any:
        """Each operator that an activation applies is a method."""
        return values if activation.function is None else getattr(self, activation.function)(values)

    def relu(self, values: Any) -> Any:
        return np.maximum(values, 0)

    def rectify(self, fresh: Any) -> Any:
        """relu of an array that nobody else holds."""
        if type(self) is not Arrays:
            return self.relu(fresh)
        return np.maximum(fresh, np.zeros(fresh.shape[-1], self.dtype), out=fresh)  # faster than against a scalar

    def packed(self, values: Any) -> Any:
        return np.ascontiguousarray(values)

    def hide(self, fresh: Any, first: int, hidden: Any) -> Any:
        """With zeros where `hidden` says, in the columns from `first` on."""
        np.copyto(fresh[..., first:], self.convert(0), where=hidden)
        return fresh

    def exp(self, values: Any) -> Any:
        return self.xp.exp(values)

    def index(self, values: np.ndarray) -> Any:
        """Integers or booleans, where the arrays live."""
        return values

    def arange(self, count: int) -> Any:
        return np.arange(count)

    def fused(self, queries: Any, keys: Any, values: Any) -> Any | None:
        """ReLU attention by one kernel, if there is one for these arrays."""
        return None

    def memory(self) -> float:
        """In bytes."""
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else math.inf

    def floor_of(self, free: int, rectified: int) -> Any:
        """For `maximum`: it leaves the first coordinates alone and rectifies the others."""
        return self.xp.concatenate([self.convert(np.full(free, -np.inf)), self.convert(np.zeros(rectified))])

    def join(self, parts: Sequence[Any], axis: int = -1) -> Any:
        """Concatenate, after broadcasting the other axes."""
        if len(parts) == 1:
            return parts[0]
        shapes = [list(part.shape) for part in parts]
        common = list(map(max, *shapes))
        for shape in shapes:
            length = shape[axis]
            shape[:] = common
            shape[axis] = length
        spread = [
            part if list(part.shape) == shape else self._spread(part, shape)
            for part, shape in zip(parts, shapes, strict=True)
        ]
        return self.xp.concatenate(spread, axis=axis)

    def _spread(self, part: Any, shape: Sequence[int]) -> Any:
        """NumPy's own broadcast costs more than filling a small array."""
        return np.broadcast_to(part, shape) if math.prod(shape) > 2048 else np.full(shape, part)


class TorchArrays(Arrays):
    call_cost, cached_scores = 80_000, 1 << 19

    def __init__(self, device: Any = "cpu", dtype: str = "float64") -> None:
        import torch

        self.xp, self.dtype, self.device = torch, getattr(torch, dtype), torch.device(device)
        card = f" ({torch.cuda.get_device_name(self.device)})" if self.device.type == "cuda" else ""
        self.name = f"torch {dtype} on {self.device}{card}"
        self._may_fuse = bool(card)
        if card:
            self.call_cost, self.breadth, self.cached_scores = 4_000_000, 16, 1 << 40

    def packed(self, values: Any) -> Any:
        return values

    def hide(self, fresh: Any, first: int, hidden: Any) -> Any:
        return fresh.masked_fill(self.xp.nn.functional.pad(hidden, (first, 0)), 0)

    def arange(self, count: int) -> Any:
        return self.xp.arange(count, device=self.device)

    def fused(self, queries: Any, keys: Any, values: Any) -> Any | None:
        if not self._may_fuse or any(part.requires_grad for part in (queries, keys, values)):
            return None
        fits = max(keys.shape[2], values.shape[2]) <= 64 and max(len(queries), len(keys), len(values)) < 2**16
        if not (fits and min(queries.shape[1], keys.shape[1]) >= 512 and _has_kernel(self.device)):
            return None
        try:
            from .fused import relu_attention

            return relu_attention(queries, keys, values)
        except self.xp.cuda.OutOfMemoryError:
            raise
        except Exception as error:  # Triton builds as it runs, so it needs a C compiler, headers and a cache folder
            self._may_fuse = False
            warnings.warn(f"Triton failed, so attention uses torch's slower operations: {error}", stacklevel=1)
            return None

    def memory(self) -> float:
        return (
            self.xp.cuda.get_device_properties(self.device).total_memory
            if self.device.type == "cuda"
            else super().memory()
        )

    def convert(self, values: Any) -> Any:
        if not isinstance(values, self.xp.Tensor):
            values = self.xp.from_numpy(Arrays().convert(values).copy())
        return values.to(self.device, self.dtype)

    def active(self) -> AbstractContextManager[Any]:
        from .torch_modes import plain_modes

        return plain_modes(self.device, self.dtype)

    def _spread(self, part: Any, shape: Sequence[int]) -> Any:
        return part.expand(shape)

    def relu(self, values: Any) -> Any:
        # At 0 `maximum` has slope 1/2 and `relu` has 0, which would take the slope of relu(s) - relu(-s) away there.
        return self.xp.maximum(values, values.new_zeros(())) if values.requires_grad else values.relu()

    def index(self, values: np.ndarray) -> Any:
        return self.xp.from_numpy(values).to(self.device)


@cache
def _has_kernel(device: Any) -> bool:
    """The kernel's float64 products need Triton 3.6, and a card that has them in hardware."""
    import torch

    if importlib.util.find_spec("triton") is None or torch.cuda.get_device_capability(device) not in ((8, 0), (9, 0)):
        return False
    return tuple(map(int, importlib.import_module("triton").__version__.split(".")[:2])) >= (3, 6)


def to_fraction(value: Any) -> Fraction:
    """The exact value of an int, a float, a Fraction or an mpf."""
    if hasattr(value, "_mpf_"):
        sign, mantissa, exponent, _ = value._mpf_
        return Fraction((-1) ** sign * int(mantissa)) * Fraction(2) ** int(exponent)
    return Fraction(value.item() if isinstance(value, np.generic) else value)


class RationalArrays(Arrays):
    call_cost, bulk_speedup, dense_limit = 0, 1, 0

    def __init__(self) -> None:
        self.dtype, self.name = np.dtype(object), "exact rationals"

    def _number(self, value: Any) -> Any:
        return to_fraction(value)

    def convert(self, values: Any) -> Any:
        return np.frompyfunc(self._number, 1, 1)(np.asarray(values, object))

    def active(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def exp(self, values: Any) -> Any:
        raise InputError("softmax has no exact rational value; ask for digits=50")

    def floor_of(self, free: int, rectified: int) -> Any:
        return np.array([-np.inf] * free + [0] * rectified, object)


class MpmathArrays(RationalArrays):
    def __init__(self, digits: int) -> None:
        import mpmath

        self._mpmath, self._bits = mpmath, mpmath.libmp.dps_to_prec(digits)
        self.dtype, self.name = np.dtype(object), f"mpmath at {digits} digits"

    def _number(self, value: Any) -> Any:
        exact = to_fraction(value)
        return self._mpmath.mp.make_mpf(
            self._mpmath.libmp.from_rational(exact.numerator, exact.denominator, self._bits, "n")
        )

    def active(self) -> AbstractContextManager[Any]:
        context: AbstractContextManager[Any] = self._mpmath.workprec(self._bits)
        return context

    def exp(self, values: Any) -> Any:
        return np.frompyfunc(self._mpmath.exp, 1, 1)(values)


class FastMpmathArrays(MpmathArrays):
    """mpmath numbers in and out. Between, MPFR works at the same precision, without a Python call for each product."""

    def __init__(self, digits: int) -> None:
        import gmpy2

        super().__init__(digits)
        self._gmpy2 = gmpy2

    @property
    def key(self) -> Hashable:
        return self.name, "mpfr"

    def _number(self, value: Any) -> Any:
        if hasattr(value, "_mpf_"):
            sign, mantissa, exponent, _ = value._mpf_
            whole = self._gmpy2.mpfr(-mantissa if sign else mantissa)
            return self._gmpy2.mul_2exp(whole, exponent) if exponent >= 0 else self._gmpy2.div_2exp(whole, -exponent)
        return self._gmpy2.mpfr(value.item() if isinstance(value, np.generic) else value)

    def result(self, values: Any) -> Any:
        def to_mpf(value: Any) -> Any:
            number = self._gmpy2.mpfr(value)
            if not self._gmpy2.is_finite(number):
                return self._mpmath.mpf(float(number))
            mantissa, exponent = number.as_mantissa_exp()
            return self._mpmath.mp.make_mpf(self._mpmath.libmp.from_man_exp(mantissa, int(exponent)))

        return np.frompyfunc(to_mpf, 1, 1)(values)

    def active(self) -> AbstractContextManager[Any]:
        context: AbstractContextManager[Any] = self._gmpy2.context(precision=self._bits)
        return context

    def exp(self, values: Any) -> Any:
        return np.frompyfunc(self._gmpy2.exp, 1, 1)(values)


def on_device(device: str) -> Arrays:
    """Float64 on "cpu", on a torch device such as "cuda", or with "auto" on a GPU if there is one."""
    has_torch = importlib.util.find_spec("torch") is not None
    # Importing torch takes seconds, so "auto" first looks for a driver.
    if device == "cpu" or (device == "auto" and not (has_torch and shutil.which("nvidia-smi"))):
        return Arrays()
    if not has_torch:
        raise InputError(f"the device '{device}' needs torch: install attnproof with its [torch] extra")
    import torch

    if device == "auto":
        return TorchArrays("cuda") if torch.cuda.is_available() else Arrays()
    try:
        torch.zeros(1, dtype=torch.float64, device=device).item()
    except (RuntimeError, AssertionError, TypeError, ImportError):
        raise InputError(
            f"the device '{device}' is not available; use auto, cpu or a CUDA device that torch can see"
        ) from None
    return TorchArrays(device)
