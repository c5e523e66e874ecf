"""Whether the parts of a weights file fit together. NumPy would broadcast many that do not, and compute nonsense."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from attnproof.symbolic.kernel.networks.activations import ACTIVATIONS

Document = Mapping[str, Any]


def require_consistent(documents: Document, tensors: Mapping[str, np.ndarray]) -> None:
    """Raises ValueError; or where a field is missing or of another type, what reading it raises."""
    layout, layers, read_out = documents["layout"], documents["architecture"], documents["read_out"]
    tokens, D = _length(layout["classes"], "classes"), _length(layout["slots"], "slots")
    _require(layout["dimension"] == D, "the slots do not fill the dimension")
    _require_contents(layout["classes"], layout["slots"])
    for k, layer in enumerate(layers):
        _require_architecture(layer, tokens, f"layer {k}")
    _require(all(_is_index(k, len(layers)) for k in documents["schedule"]), "the schedule names a missing layer")
    is_whole = type(documents["schedule"]) is list and len(set(documents["schedule"])) == len(layers)
    _require(is_whole, "the schedule leaves out a layer")
    if read_out is not None:
        in_range = all(_is_index(int(row), D) for row in read_out["rows"])
        _require(in_range and read_out["token"] == tokens - 1, "the read-out is not of rows of the last token")
    shapes = dict(_shapes(layers, tensors, D))
    for name in sorted(shapes.keys() | tensors.keys()):
        _require(name in shapes, f"{name} belongs to no layer")
        _require(name in tensors, f"{name} is missing")
        tensor = tensors[name]
        _require(tensor.shape == shapes[name], f"{name} has shape {tensor.shape}, and the layout needs {shapes[name]}")
        _require(tensor.dtype == np.float64 and np.isfinite(tensor).all(), f"{name} must hold finite float64 numbers")


def slot_shape(slot: Document) -> tuple[int, ...]:
    """Version 1 says only whether the slot is a vector."""
    return tuple(slot["shape"]) if "shape" in slot else (slot["stop"] - slot["start"],) * slot["vector"]


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def _is_index(value: object, count: float) -> bool:
    return type(value) is int and 0 <= value < count


def _length(ranges: Sequence[Document], what: str) -> int:
    end = 0
    for each in ranges:
        _require(each["start"] == end and _is_index(each["stop"] - end, math.inf), f"the {what} overlap or leave a gap")
        end = each["stop"]
    _require(end and len({each["name"] for each in ranges}) == len(ranges), f"the {what} are empty or share a name")
    return end


def _require_contents(classes: Sequence[Document], slots: Sequence[Document]) -> None:
    inputs: dict[str, tuple[int, ...]] = {}
    for slot in slots:
        shape, rows, misfit = (
            slot_shape(slot),
            slot["stop"] - slot["start"],
            f"slot {slot['name']} does not fit its place",
        )
        is_shape = all(_is_index(length, rows + 1) for length in shape) and math.prod(shape) == rows
        _require(is_shape and len(slot["holds"]) == len(classes), misfit)
        for kind, cell in zip(classes, slot["holds"], strict=True):
            count = kind["stop"] - kind["start"]
            if "input" in cell:
                _require(type(cell["input"]) is str, misfit)
                own = (count,) * cell["indexed"] + shape
                _require(type(cell["indexed"]) is bool and inputs.setdefault(cell["input"], own) == own, misfit)
            else:
                are_rows = all(type(row) is list and len(row) == rows for row in cell["fixed"])
                _require(are_rows and len(cell["fixed"]) in (1, count), misfit)


def _require_architecture(layer: Document, tokens: int, name: str) -> None:
    _require(layer["activation"] in ACTIVATIONS, f"{name} has an unknown activation")
    flags = (layer["causal"], *layer["merged"])
    _require(all(type(flag) is bool for flag in flags), f"{name} has a flag that is neither true nor false")
    divisor = layer["divisor"]
    if not ACTIVATIONS[layer["activation"]].normalises and divisor != "position":
        each, count = (divisor, tokens) if isinstance(divisor, list) else ([divisor], 1)
        _require(len(each) == count and all(map(Fraction, each)), f"{name} has a divisor of 0, or not one a token")


def _shapes(
    layers: Sequence[Document], tensors: Mapping[str, np.ndarray], D: int
) -> Iterator[tuple[str, tuple[int, ...]]]:
    for k, layer in enumerate(layers):
        heads, prefix = len(layer["merged"]), f"layers.{k}."
        yield from ((prefix + name, (heads, D, D)) for name in "QKV" if heads)
        if prefix + "W1" in tensors:
            width = len(tensors[prefix + "W1"])
            yield from ((prefix + "W1", (width, D)), (prefix + "W2", (D, width)))
            yield from ((prefix + b, (size,)) for b, size in (("b1", width), ("b2", D)) if prefix + b in tensors)
