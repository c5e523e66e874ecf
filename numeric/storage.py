"""Weights in safetensors files. `docs/formats.md` describes the format."""

import itertools
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, assert_never

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.networks.activations import ACTIVATIONS, RELU

from .consistency import require_consistent, slot_shape
from .weights import Attention, Data, Group, Head, Layer, Perceptron, Slot, Sparse, SubLayer, Weights

FORMAT, VERSION = "attnproof-weights", 2
DOCUMENTS = ("schedule", "layout", "architecture", "read_out")
MOST_BYTES, MOST_LAYERS = 4 * 2**30, 10_000_000


def write(weights: Weights, about: Mapping[str, str], path: Path) -> None:
    matrices = [matrix for each in weights.sublayers() for matrix in (*each.scoring, *each.summed)]
    if sum(8 * matrix.shape[0] * matrix.shape[1] for matrix in matrices) > MOST_BYTES or weights.depth > MOST_LAYERS:
        raise InputError(
            f"an exported network has at most {MOST_BYTES >> 30} GiB of weights and {MOST_LAYERS:,} layers"
        )
    if any(0 < abs(value) < sys.float_info.min for matrix in matrices for value in matrix.entries.values()):
        raise InputError("a weight is too small for float64")
    try:
        tensors = {
            f"layers.{k}.{name}": tensor
            for k, layer in enumerate(weights.layers)
            for each in layer.sublayers
            for name, tensor in _tensors(each)
        }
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


def _tensors(sublayer: SubLayer) -> Iterator[tuple[str, np.ndarray]]:
    match sublayer:
        case Attention(heads):
            yield from ((name, _stacked([getattr(head, name) for head in heads])) for name in "QKV" if heads)
        case Perceptron(W1, W2, b1, b2):
            yield from (("W1", W1.dense(np.float64)), ("W2", W2.dense(np.float64)))
            yield from ((name, b.dense(np.float64)[:, 0].copy()) for name, b in (("b1", b1), ("b2", b2)) if b.entries)
        case _:
            assert_never(sublayer)


def _stacked(matrices: Sequence[Sparse]) -> np.ndarray:
    """Pages that stay zero are never touched, so they take no memory."""
    table = np.zeros((len(matrices), *matrices[0].shape))
    for number, matrix in enumerate(matrices):
        for place, value in matrix.entries.items():
            table[number, *place] = value
    return table


def _layout(weights: Weights) -> dict[str, Any]:
    def content(cell: Any) -> dict[str, Any]:
        numbers = () if isinstance(cell, Data) else (Fraction(value) for row in cell for value in row)
        if any(max(abs(x.numerator), x.denominator).bit_length() > 14_000 for x in numbers):
            raise InputError("a slot holds a number of over 4,000 digits, which a file of weights cannot")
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


def _architecture(whole: Layer, weights: Weights) -> dict[str, Any]:
    """This format holds attention and then a ReLU MLP, either of which may be absent."""
    first, *rest = whole.sublayers or (None,)
    layer = first if isinstance(first, Attention) else Attention((), divisor=Fraction(weights.tokens))
    mlps = rest if layer is first or first is None else whole.sublayers
    named = ACTIVATIONS.get(layer.activation.name) is layer.activation
    if not named or len(mlps) > 1 or not all(isinstance(each, Perceptron) and each.activation is RELU for each in mlps):
        raise InputError(f"version {VERSION} of the weights format cannot hold this layer")
    divisor = layer.divisor
    stored = (
        "position"
        if isinstance(divisor, range)
        else str(divisor)
        if isinstance(divisor, Fraction)
        else [*map(str, divisor)]
    )
    return {
        "activation": layer.activation.name,
        "divisor": None if layer.activation.normalises else stored,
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
        mlp: tuple[Perceptron, ...] = ()
        if f"layers.{k}.W1" in tensors:
            W1, W2 = (tensors[f"layers.{k}.{name}"] for name in ("W1", "W2"))
            b1, b2 = (
                tensors.get(f"layers.{k}.{name}", np.zeros(len(W)))[:, None] for name, W in (("b1", W1), ("b2", W2))
            )
            mlp = (Perceptron(Sparse.of(W1), Sparse.of(W2), Sparse.of(b1), Sparse.of(b2)),)
        divisor = _divisor(each["divisor"], groups[-1].columns.stop)
        hidden = frozenset((names.index(query), names.index(key)) for query, key in each["masked"])
        layers.append(Layer((Attention(heads, ACTIVATIONS[each["activation"]], divisor, each["causal"], hidden), *mlp)))
    schedule = tuple(((k,), len(list(run))) for k, run in itertools.groupby(documents["schedule"]))
    row = read_out and Sparse((1, layout["dimension"]), {(0, int(c)): Fraction(v) for c, v in read_out["rows"].items()})
    return Weights(slots, groups, cells, tuple(layers), schedule, row)
