"""`attnproof.estimate`: the value of a term with expectations in it, by Monte Carlo. No verdict rests on it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from attnproof.numeric.checks.intervals import interval_of
from attnproof.symbolic.checking.records import Interval
from attnproof.symbolic.claims.results import interpreted
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.logic.substitution import substitute
from attnproof.symbolic.kernel.logic.terms import Term, free_symbols
from attnproof.symbolic.sampling.floats import Floats
from attnproof.symbolic.sampling.outcomes import DRAWS, SEED
from attnproof.symbolic.syntax.printing import plain_name

BATCHES = 20


def estimate(quantity: Term, values: Mapping[str, Any] | None = None, *, draws: int = 500, seed: int = 0) -> Interval:
    """`values` holds numbers, lists, terms and functions by name. Each expectation takes `draws` outcomes a batch."""
    if quantity.shape or quantity.is_formula or not 1 <= draws <= 10**6:
        raise InputError("estimate takes a scalar term, and from 1 to 1,000,000 draws a batch")
    given = dict(values or {})

    def named(term: Term) -> dict[Any, Any]:
        return {s: given[name] for s in free_symbols(term) for name in (s.name, plain_name(s)) if name in given}

    symbolic = {symbol: value for symbol, value in named(quantity).items() if callable(value) or type(value) is Term}
    whole = substitute(quantity, dict(interpreted(symbol, value, [quantity]) for symbol, value in symbolic.items()))
    cloud = {symbol: np.asarray(value, float)[None] for symbol, value in named(whole).items()}
    if missing := [plain_name(s) for s in free_symbols(whole) if s not in cloud and s.role != "chance"]:
        raise InputError(f"estimate also needs {' '.join(missing)}")
    seeds = np.random.default_rng(seed).random((BATCHES, 1))
    batches = (Floats(cloud | {SEED: each, DRAWS: np.array([draws])}).value(whole) for each in seeds)
    return interval_of(np.array([value.item() for value in batches]))
