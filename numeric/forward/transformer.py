"""Weights that can be run: checks the data, picks the kind of array, and lays out the tokens."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from attnproof.symbolic.kernel.errors import InputError

from ..weights import Data, Sparse, Weights
from . import reference
from .arrays import Arrays, FastMpmathArrays, MpmathArrays, RationalArrays, TorchArrays
from .fast import Executor
from .memory import require_memory, require_room
from .operations import Tokens
from .plan import Stage, compile_plan
from .replay import Replay

Precision = str | int | None
MOST_DIGITS = 300  # irrational weights are kept to a little more
_FLOATS = Arrays()


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _checked(name: str, value: Any) -> Any:
    if is_tensor(value):
        real = not value.is_complex()
        finite = real and (math.isfinite(value.detach().sum()) or bool(value.isfinite().all()))  # one kernel, as a rule
    else:
        try:
            value = np.asarray(value.tolist() if type(value).__module__.startswith("mpmath") else value)
        except ValueError:
            raise InputError(f"{name} is not a rectangular array") from None
        require_room(value.size, _FLOATS)  # a broadcast view may stand for more than fits
        real = value.dtype.kind in "fiub" or (value.dtype == object and all(map(_is_real, value.flat)))
        finite = real and bool(np.isfinite(value).all() if value.dtype != object else all(map(_is_finite, value.flat)))
    if not real:
        raise InputError(f"{name} must hold real numbers")
    if not finite:
        raise InputError(f"{name} holds NaN or an infinity")
    return value


def _is_real(value: Any) -> bool:
    return hasattr(value, "_mpf_") or isinstance(value, int | float | Fraction | np.integer | np.floating)


def _is_finite(value: Any) -> bool:
    if hasattr(value, "_mpf_"):
        return bool(value._mpf_[1] or not value._mpf_[2])  # the special values have no mantissa but an exponent
    return isinstance(value, int | Fraction) or math.isfinite(value)


_torch_arrays = cache(TorchArrays)


def _arrays_for(data: Mapping[str, Any], precision: Precision, literal: bool) -> Arrays:
    tensors = [value for value in data.values() if is_tensor(value)]
    if precision is None:
        objects = [value for array in data.values() if array.dtype == object for value in array.flat]
        if any(hasattr(value, "_mpf_") for value in objects):
            precision = sys.modules["mpmath"].mp.dps
        else:
            precision = "exact" if any(isinstance(value, Fraction) for value in objects) else "float64"
    if precision in ("float64", "float32"):
        if len({value.device for value in tensors}) > 1:
            raise InputError("the tensors are on different devices")
        return _torch_arrays(tensors[0].device, str(precision)) if tensors else Arrays(str(precision))
    if tensors:
        raise InputError("tensors run in float64 or float32; pass NumPy arrays for more digits")
    if precision == "exact":
        return RationalArrays()
    if type(precision) is not int or not 1 <= precision <= MOST_DIGITS:
        raise InputError(
            f'the precision is "float64", "float32", "exact" or 1 to {MOST_DIGITS} digits, not {precision!r}'
        )
    return MpmathArrays(precision) if literal else FastMpmathArrays(precision)


class Runnable:
    """The forward passes of one set of weights. Nothing here knows what they are claimed to do.

    The data is given by name, each array with the batch first. `X`, `y` and `x_query` may come first by position.
    """

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._executors: dict[Hashable, Executor] = {}
        self._replay = Replay()

    @cached_property
    def _plan(self) -> list[Stage]:
        return compile_plan(self.weights)

    @cached_property
    def inputs(self) -> dict[str, tuple[int, ...]]:
        """The shape of each input, without the batch."""
        shapes = {}
        for (c, s), cell in sorted(self.weights.cells.items()):
            if isinstance(cell, Data):
                slot, group = self.weights.slots[s], self.weights.groups[c]
                shapes[cell.name] = (len(group.columns),) * cell.indexed + slot.shape
        return shapes

    def data(self, positional: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any]:
        """The checked inputs."""
        leading = [name for name in ("x", "y", "x_query") if name in self.inputs]
        order = [*leading, *(name for name in self.inputs if name not in leading)]
        given = dict(zip(order, positional, strict=False))
        renamed = {"x" if name == "X" and "X" not in self.inputs else name: value for name, value in named.items()}
        if len(positional) > len(order) or given.keys() & renamed.keys() or {*given, *renamed} != set(order):
            raise InputError(f"this network takes {', '.join(order)}, each once")
        data = {name: _checked("X" if name == "x" else name, value) for name, value in (given | renamed).items()}
        batch = next((value.shape[:1] for value in data.values()), ())
        for name, value in data.items():
            if tuple(value.shape) != (*batch, *self.inputs[name]) or not batch:
                expected = ", ".join(map(str, ("B", *self.inputs[name]))) + "," * (not self.inputs[name])
                same = (
                    f", with the same batch size B = {batch[0]}"
                    if batch and tuple(value.shape[1:]) == self.inputs[name]
                    else ""
                )
                raise InputError(
                    f"{'X' if name == 'x' else name} has shape {tuple(value.shape)}, "
                    f"and the network needs ({expected}){same}"
                )
        return data

    def predict(self, /, *data: Any, precision: Precision = None, literal: bool = False, **named: Any) -> Any:
        """The read-out of the last token, of shape (B,)."""
        read_out = self.weights.read_out
        if read_out is None:
            raise InputError("this network names no prediction; use forward() for its tokens")
        return self._run(partial(self._predict, read_out), "predict", self.data(data, named), precision, literal)

    def forward(self, /, *data: Any, precision: Precision = None, literal: bool = False, **named: Any) -> Any:
        """The output tokens, of shape (B, D, tokens). With `literal`, by the dense definition."""
        return self._run(self._forward, "forward", self.data(data, named), precision, literal)

    def _run(
        self, how: Callable[..., Any], name: str, data: Mapping[str, Any], precision: Precision, literal: bool
    ) -> Any:
        arrays = _arrays_for(data, precision, literal)
        require_memory(self.weights, _batch(data), arrays, whole=literal or name == "forward", literal=literal)
        run = partial(how, arrays, literal or not _batch(data))
        with arrays.active():
            replays = not literal and Replay.suits(data, self.weights.depth)
            return arrays.result(self._replay(run, data, (name, arrays.key)) if replays else run(data))

    def _predict(self, read_out: Sparse, arrays: Arrays, literal: bool, data: Mapping[str, Any]) -> Any:
        executor, tokens = self._start(data, arrays)
        if literal:
            last = reference.forward(self.weights, self._matrix(tokens, arrays, data), arrays)[:, None, :, -1]
        else:
            last = arrays.join([part[:, -1:] for part in executor.run(tokens, only=len(tokens) - 1)[-1]])
        rows = executor.kept(
            "read rows", lambda: arrays.index(np.array([column for _, column in read_out.entries], int))
        )
        factors = executor.kept("read-out", lambda: arrays.convert(list(read_out.entries.values())))
        predictions = last[:, 0, rows] @ factors
        return predictions if len(predictions) == _batch(data) else arrays.join([predictions] * _batch(data))

    def _forward(self, arrays: Arrays, literal: bool, data: Mapping[str, Any]) -> Any:
        executor, tokens = self._start(data, arrays)
        if literal:
            return reference.forward(self.weights, self._matrix(tokens, arrays, data), arrays)
        return self._matrix(executor.run(tokens), arrays, data)

    def states(self, /, *data: Any, precision: Precision = None, **named: Any) -> Iterator[Any]:
        """The input tokens, then the tokens after each layer, by the dense definition."""
        given = self.data(data, named)
        arrays = _arrays_for(given, precision, literal=True)
        require_memory(self.weights, _batch(given), arrays, whole=True, literal=True)
        with arrays.active():
            H = self._matrix(self._start(given, arrays)[1], arrays, given)
        later = reference.states(self.weights, H, arrays)
        while H is not None:
            yield H
            with arrays.active():
                H = next(later, None)

    def _start(self, data: Mapping[str, Any], arrays: Arrays) -> tuple[Executor, Tokens]:
        if arrays.key not in self._executors:
            self._executors[arrays.key] = Executor(self.weights, self._plan, arrays)
        executor, weights = self._executors[arrays.key], self.weights
        tokens: Tokens = [[None] * len(weights.slots) for _ in weights.groups]
        converted = {name: arrays.convert(value) for name, value in data.items()}
        fixed = executor.kept("fixed", lambda: self._fixed(arrays))
        cells: dict[str, Any] = {}
        for (c, s), cell in weights.cells.items():
            if isinstance(cell, Data) and cell.name not in cells:
                count = len(weights.groups[c].columns) if cell.indexed else 1
                cells[cell.name] = converted[cell.name].reshape(_batch(data), count, len(weights.slots[s].rows))
            tokens[c][s] = cells[cell.name] if isinstance(cell, Data) else fixed[c, s]
        return executor, tokens

    def _fixed(self, arrays: Arrays) -> dict[tuple[int, int], Any]:
        """Equal constants are one array, which is how the executor sees that the classes share a slot."""
        distinct = {cell: arrays.convert([cell]) for cell in self.weights.cells.values() if not isinstance(cell, Data)}
        return {place: distinct[cell] for place, cell in self.weights.cells.items() if not isinstance(cell, Data)}

    def _matrix(self, tokens: Tokens, arrays: Arrays, data: Mapping[str, Any]) -> Any:
        columns = [
            arrays.xp.concatenate(
                [arrays.xp.broadcast_to(part, (_batch(data), len(group.columns), part.shape[2])) for part in parts],
                axis=2,
            )
            for group, parts in zip(self.weights.groups, tokens, strict=True)
        ]
        return arrays.xp.concatenate(columns, axis=1).swapaxes(1, 2)


def _batch(data: Mapping[str, Any]) -> int:
    return next((len(value) for value in data.values()), 1)
