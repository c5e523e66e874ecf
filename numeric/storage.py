"""Weights in safetensors files. `docs/formats.md` describes the format."""

import itertools
import json
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from attnproof.symbolic.kernel.errors import InputError

from .consistency import require_consistent, slot_shape
from .weights import Data, Group, Head, Layer, Perceptron, Slot, Sparse, Weights

FORMAT, VERSION = "attnproof-weights", 2
DOCUMENTS = ("schedule", "layout", "architecture", "read_out")
MOST_BYTES, MOST_LAYERS = 4 * 2**30, 10_000_000


def write(weights: Weights, about: Mapping[str, str], path: Path) -> None:
    matrices = [
        m for layer in weights.layers for m in (*(m for head in layer.heads for m in head[:3]), *(layer.mlp or ()))
    ]
    if sum(8 * matrix.shape[0] * matrix.shape[1] for matrix in matrices) > MOST_BYTES or weights.depth > MOST_LAYERS:
        raise InputError(
            f"an exported network has at most {MOST_BYTES >> 30} GiB of weights and {MOST_LAYERS:,} layers"
        )
    tensors = {}
    try:
        for k, layer in enumerate(weights.layers):
            for name in "QKV" if layer.heads else "":
                tensors[f"layers.{k}.{name}"] = _stacked([getattr(head, name) for head in layer.heads])
            for name, matrix in layer.mlp._asdict().items() if layer.mlp else ():
                if name[0] == "W" or matrix.entries:
                    tensors[f"layers.{k}.{name}"] = np.ascontiguousarray(
                        matrix.dense(np.float64)[:, 0 if name[0] == "b" else slice(None)]
                    )
    except OverflowError:
        raise InputError("a weight is too large for float64") from None
    read_out = weights.read_out and {
        "token": weights.tokens - 1,
        "rows": {str(c): str(v) for (_, c), v in weights.read_out.entries.items()},
    }
    documents = {
        "schedule": list(weights.order()),
        "layout": _layout(weights),
        "architecture": [_architecture(layer, weights) for layer in weights.layers],
        "read_out": read_out,
    }
    metadata = {name: json.dumps(document, separators=(",", ":")) for name, document in documents.items()}
    try:
        safetensors.numpy.save_file(tensors, path, {"format": FORMAT, "version": str(VERSION), **about, **metadata})
    except safetensors.SafetensorError as error:
        raise OSError(0, str(error)) from None


def _stacked(matrices: Sequence[Sparse]) -> np.ndarray:
    """Pages that stay zero are never touched, so they take no memory."""
    table = np.zeros((len(matrices), *matrices[0].shape))
    for number, matrix in enumerate(matrices):
        for place, value in matrix.entries.items():
            table[number, *place] = value
    return table


def _layout(weights: Weights) -> dict[str, Any]:
    def content(cell: Any) -> dict[str, Any]:
        return (
            {"input": cell.name, "indexed": cell.indexed}
            if isinstance(cell, Data)
            else {"fixed": [list(map(str, row)) for row in cell]}
        )

    return {
        "dimension": weights.dimension,
        "classes": [{"name": name, "start": columns.start, "stop": columns.stop} for name, columns in weights.groups],
        "slots": [
            {
                "name": slot.name, "start": slot.rows.start, "stop": slot.rows.stop, "shape": slot.shape,
                "holds": [content(weights.cells[c, s]) for c in range(len(weights.groups))],
            }
            for s, slot in enumerate(weights.slots)
        ],
    }  # fmt: skip


def _architecture(layer: Layer, weights: Weights) -> dict[str, Any]:
    return {
        "activation": layer.activation,
        "divisor": None
        if layer.activation == "softmax"
        else "position"
        if isinstance(layer.divisor, range)
        else str(layer.divisor)
        if isinstance(layer.divisor, Fraction)
        else list(map(str, layer.divisor)),
        "causal": layer.causal,
        "masked": [[weights.groups[c].name for c in pair] for pair in sorted(layer.hidden)],
        "merged": [head.merged for head in layer.heads],
    }


def metadata_of(path: Path) -> dict[str, str]:
    """Empty for what cannot be read as a safetensors file."""
    if not path.is_file():  # opening a pipe would wait for ever
        return {}
    try:
        with safe_open(path, "numpy") as file:
            return dict(file.metadata() or {})
    except (OSError, SafetensorError):
        return {}


def require_exported(path: Path, metadata: Mapping[str, str], otherwise: str = "") -> None:
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path} was not exported by attnproof{otherwise}")
    if metadata.get("version") not in [str(version + 1) for version in range(VERSION)]:
        raise InputError(
            f"{path} has format version {metadata.get('version')}, and this attnproof reads up to {VERSION}; upgrade it"
        )


def read(path: Path) -> Weights:
    try:
        with safe_open(path, "numpy") as file:
            require_exported(path, metadata := file.metadata() or {})
            documents = {name: json.loads(metadata[name]) for name in DOCUMENTS}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        require_consistent(documents, tensors)
        return _weights(documents, tensors)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} cannot be read as a safetensors file: {error}") from None
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error if type(error) is ValueError else repr(error)}") from None


def _divisor(stored: Any, tokens: int) -> Fraction | Sequence[Fraction | int]:
    if stored == "position":
        return range(1, tokens + 1)
    return tuple(map(Fraction, stored)) if isinstance(stored, list) else Fraction(stored or 1)


def _weights(documents: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> Weights:
    layout, read_out = documents["layout"], documents["read_out"]
    groups = tuple(Group(each["name"], range(each["start"], each["stop"])) for each in layout["classes"])
    slots = tuple(Slot(each["name"], range(each["start"], each["stop"]), slot_shape(each)) for each in layout["slots"])
    cells = {
        (c, s): Data(cell["input"], cell["indexed"])
        if "input" in cell
        else tuple(tuple(map(Fraction, row)) for row in cell["fixed"])
        for s, slot in enumerate(layout["slots"])
        for c, cell in enumerate(slot["holds"])
    }
    names, layers = [group.name for group in groups], []
    for k, each in enumerate(documents["architecture"]):
        heads = tuple(
            Head(*(Sparse.of(tensors[f"layers.{k}.{name}"][m]) for name in "QKV"), merged)  # type: ignore[call-arg,arg-type]
            for m, merged in enumerate(each["merged"])
        )
        mlp = None
        if f"layers.{k}.W1" in tensors:
            W1, W2 = (tensors[f"layers.{k}.{name}"] for name in ("W1", "W2"))
            b1, b2 = (
                tensors.get(f"layers.{k}.{name}", np.zeros(len(W)))[:, None] for name, W in (("b1", W1), ("b2", W2))
            )
            mlp = Perceptron(*map(Sparse.of, (W1, W2, b1, b2)))
        divisor = _divisor(each["divisor"], groups[-1].columns.stop)
        hidden = frozenset((names.index(query), names.index(key)) for query, key in each["masked"])
        layers.append(Layer(heads, mlp, each["activation"], divisor, each["causal"], hidden))
    schedule = tuple(((k,), len(list(run))) for k, run in itertools.groupby(documents["schedule"]))
    row = read_out and Sparse((1, layout["dimension"]), {(0, int(c)): Fraction(v) for c, v in read_out["rows"].items()})
    return Weights(slots, groups, cells, tuple(layers), schedule, row)
