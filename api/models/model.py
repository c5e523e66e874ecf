"""`attnproof.build` and `attnproof.load`: networks that can be run."""

import json
import math
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from attnproof.numeric import storage
from attnproof.numeric.building import realise
from attnproof.numeric.forward.transformer import Precision, Runnable, is_tensor
from attnproof.numeric.weights import Weights
from attnproof.reports.display.values import point_json
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.balls import Undecided
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.evaluate import Evaluator, Point
from attnproof.symbolic.kernel.networks.network import weight_terms
from attnproof.symbolic.sampling.floats import to_float
from attnproof.symbolic.syntax.printing import plain_name

from ..loading.parameters import point_from
from ..loading.targets import Target, resolve_network
from ..system.files import LEFT_ALONE, is_taken, write_atomically
from .admission import Admission, Admitter
from .rounding import DIGITS, PrecisionWarning, Rounding, largest_gap

MOST_CHECKED = 2**23  # numbers at once: a matrix hypothesis needs the data once for each coordinate


class Loaded(Runnable):
    """Weights that can be run, and can measure their own rounding."""

    claimed_error: float | None = None

    def rounding(self, /, *data: Any, precision: str = "float64", against: Precision = 50, **named: Any) -> Rounding:
        """The rounding errors of a float run on this data, by default against mpmath at 50 digits."""
        if precision not in DIGITS:
            raise InputError(f'rounding is measured for "float64" or "float32", not {precision!r}')
        given = self.data(data, named)
        plain = {
            name: value.detach().cpu().double().numpy() if is_tensor(value) else value for name, value in given.items()
        }
        coarse, fine = self.forward(precision=precision, **given), self.forward(precision=against, **plain)
        rows = self.weights.read_out and {column: v for (_, column), v in self.weights.read_out.entries.items()}
        prediction = rows and sum(abs(v) * largest_gap(coarse[:, row, -1], fine[:, row, -1]) for row, v in rows.items())
        return Rounding(
            precision, largest_gap(coarse, fine), None if rows is None else float(prediction or 0), self.claimed_error
        )


class Model(Loaded):
    """A result's network at given parameters."""

    def __init__(self, result: Result, point: Point, weights: Weights) -> None:
        super().__init__(weights)
        self.result, self._at, self._calibrated = result, Evaluator(point), False
        self._functions = {symbol: value for symbol, value in point.items() if None in symbol.ranges}
        self._point = {symbol: value for symbol, value in point.items() if None not in symbol.ranges}
        bound = result.claims["error"].claimed if "error" in result.claims else None
        with suppress(Undecided):
            self.claimed_error = None if bound is None else to_float(self._at.value(bound))

    def predict(self, /, *data: Any, precision: Precision = None, literal: bool = False, **named: Any) -> Any:
        """The read-out of the last token, of shape (B,). The first float32 run is held against float64."""
        if precision == "float32" and self.claimed_error is not None and not self._calibrated:
            self._calibrated, first = True, {name: value[:4] for name, value in self.data(data, named).items()}
            if not (lost := self.rounding(precision="float32", against="float64", **first)).enough:
                warnings.warn(repr(lost), PrecisionWarning, stacklevel=2)
        return super().predict(*data, precision=precision, literal=literal, **named)

    @property
    def parameters(self) -> dict[str, Any]:
        return {plain_name(symbol): value for symbol, value in self._point.items()}

    @property
    def sizes(self) -> dict[str, float]:
        """The derived layers, heads, width, dimension and norm. The norm may be an upper bound."""
        try:
            return {name: to_float(self._at.value(value)) for name, value in self.result.at().sizes.items()}
        except Undecided:
            raise InputError(f"the derived sizes of {self.result.id} have no value at these parameters") from None

    def admits(self, /, *data: Any, **named: Any) -> Admission:
        """Which hypotheses the parameters and the data meet, in floating point."""
        given = self.data(data, named)
        batch, shapes = len(next(iter(given.values()), [0])), self.inputs.values()
        step = max(MOST_CHECKED // max((math.prod(shape) * max(shape, default=1) for shape in shapes), default=1), 1)
        starts = range(0, max(batch, 1), step)
        assert self.result.tokens is not None
        arrays = {name: value.detach().cpu().double() if is_tensor(value) else value for name, value in given.items()}
        inputs = [each.symbol for each in self.result.tokens.inputs]
        chunks = ({s: np.asarray(arrays[plain_name(s)][n : n + step], float) for s in inputs} for n in starts)
        try:
            return self._admitter(chunks, batch)
        except OverflowError:
            raise InputError("admits works in floats, and a datum is too large for them") from None

    @cached_property
    def _admitter(self) -> Admitter:
        return Admitter(self.result.hypotheses, self._point | self._functions)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the weights in float64 to a safetensors file."""
        target = Path(path)
        if is_taken(target):
            storage.require_exported(target, storage.metadata_of(target), LEFT_ALONE)
        about = {"id": self.result.id, "parameters": json.dumps(point_json(self._point))}
        write_atomically(target, partial(storage.write, self.weights, about))

    def __repr__(self) -> str:
        weights = self.weights
        return f"<{self.result.id}: {weights.depth} layers on {weights.tokens} tokens of dimension {weights.dimension}>"


def model_at(result: Result, point: Point) -> Model:
    assert result.construction is not None and result.tokens is not None
    network, data = result.construction.network, {each.symbol for each in result.tokens.inputs}
    terms = [
        network.layout.tokens,
        network.layout.dimension,
        *weight_terms(network.parts),
        *(c.body for c in network.start.values()),
    ]
    needed = frozenset().union(*(part.free for part in (*terms, *(result.read_out.terms() if result.read_out else ()))))
    if missing := [plain_name(symbol) for symbol in result.parameters if symbol in needed and symbol not in point]:
        raise InputError(f"{result.id} also needs the parameter{'s' * (len(missing) > 1)} {' '.join(missing)}")
    try:
        weights = realise(network, result.tokens.inputs, result.read_out, point)
    except Undecided:
        raise InputError(f"a weight or size of {result.id} is undefined or too large at these parameters") from None
    return Model(result, {symbol: value for symbol, value in point.items() if symbol not in data}, weights)


def build(target: Target, /, **parameters: Any) -> Model:
    """The network of a result at these parameters: ints, floats, Fractions, text such as "1/3", or lists."""
    result = resolve_network(target)
    return model_at(result, point_from(result, _without_data(result, parameters)))


def _without_data(result: Result, parameters: Mapping[str, Any]) -> Mapping[str, Any]:
    for name in parameters:
        if result.symbol(name) not in result.parameters:
            raise InputError(f"{name} is data and not a parameter; pass it to predict()")
    return parameters


def load(path: str | os.PathLike[str]) -> Loaded:
    """The network in a file that `export` wrote."""
    return Loaded(storage.read(Path(path)))
