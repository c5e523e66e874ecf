"""`attnproof.trace`: one admissible prompt, run layer by layer."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from attnproof.numeric.checks.counterexamples import shallow
from attnproof.numeric.checks.crosscheck import data_at
from attnproof.reports.display.traces import Trace
from attnproof.symbolic.checking.derivation import explorer_for
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.clock import work_limit
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.evaluate import Point, holds
from attnproof.symbolic.kernel.logic.terms import Symbol, equal, term, use

from ..loading.parameters import point_from
from ..loading.targets import Target, resolve_network
from .model import model_at

MOST_WORK = 2 * 10**11  # multiplications
MOST_WORK_MEASURED = 10**6  # at 50 digits
MOST_SIZE, MOST_CELLS = 2_000, 20_000
SECONDS = 15  # for each search for a point
FIRST, LAST = 4, 2


def _filled_in(result: Result, given: Mapping[Symbol, Any], seed: int) -> Point:
    """Values for what is not given, drawn so that the hypotheses hold if they can."""
    assert result.construction is not None
    fixed = [equal(use(symbol), term(value)) for symbol, value in given.items() if type(value) is Fraction]
    hypotheses = [hypothesis.formula for hypothesis in result.hypotheses]
    # Data that is given may break hypotheses; so may parameters that no data can meet.
    for wanted in (hypotheses, [h for h in hypotheses if not any(symbol.shape or symbol.ranges for symbol in h.free)]):
        explorer = explorer_for(result, [*fixed, *wanted], seed)
        with work_limit(SECONDS):
            for extra in (shallow(result.construction.network, FIRST + LAST), []):
                if found := explorer.points((2, 3), 1, extra):
                    return {**found[0], **given}
    raise InputError(f"no values were found for the other parameters of {result.id}; give them all, or smaller sizes")


def _require_readable(result: Result, given: Mapping[Symbol, Any]) -> None:
    """Before any point is drawn, with 1 for each size that is not given."""
    assert result.construction is not None
    layout, sizes = result.construction.network.layout, explorer_for(result, []).size_symbols
    least = {symbol: given.get(symbol, Fraction(1)) for symbol in sizes}
    if any(value > MOST_SIZE for value in least.values()) or holds(
        layout.tokens * layout.dimension > MOST_CELLS, least
    ):
        raise InputError(
            f"a trace takes sizes up to {MOST_SIZE:,}, and {MOST_CELLS:,} numbers in a layer; "
            "run a larger network with build() and states()"
        )


def trace(target: Target, /, *, seed: int = 0, all_layers: bool = False, **values: Any) -> Trace:
    """Parameters and data that are not given are drawn to meet the hypotheses. Of a deep network, the ends are kept."""
    return trace_at(target, values, seed, all_layers)


def trace_at(target: Target, values: Mapping[str, Any], seed: int, all_layers: bool) -> Trace:
    result = resolve_network(target)
    given = point_from(result, values)
    if seed < 0:
        raise InputError("the seed is a number from 0")
    _require_readable(result, given)
    point = _filled_in(result, given, seed)
    model = model_at(result, point)
    weights = model.weights
    if (
        weights.depth * weights.tokens * weights.dimension * (weights.tokens + weights.dimension) > MOST_WORK
        or weights.depth > 10**6
    ):
        raise InputError(f"{model!r} is too large to trace; run it with forward()")
    data: dict[str, Any] = {name: np.asarray(value, float) for name, value in data_at(result, point).items()}
    kept = {n: H[0] for n, H in enumerate(model.states(**data)) if all_layers or n <= FIRST or n > weights.depth - LAST}
    notes = [f"{weights.depth + 1 - len(kept)} layers are left out; --all-layers shows them"] * (
        len(kept) <= weights.depth
    )
    notes += [
        f"this point breaks the hypothesis '{h.name}'" for h in result.hypotheses if holds(h.formula, point) is False
    ]
    if weights.depth * weights.tokens**2 * weights.dimension <= MOST_WORK_MEASURED:
        lost = model.rounding(**data)
        notes += [repr(lost)] * bool(lost.enough is False or lost.tokens > 1e-6 * np.abs(kept[weights.depth]).max())
    shown = {
        symbol: value for symbol, value in point.items() if symbol in result.parameters and None not in symbol.ranges
    }
    slots, classes = (
        {slot.name: slot.rows for slot in weights.slots},
        {group.name: group.columns for group in weights.groups},
    )
    return Trace(result.id, shown, slots, classes, kept, weights.depth, notes)
