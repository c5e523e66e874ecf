"""Margins in the kernel's arithmetic, one point at a time, for where floats cancel, overflow or underflow."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from flint import arb, fmpq

from ..kernel import balls
from ..kernel.balls import Number
from ..kernel.clock import charge
from ..kernel.evaluate import Evaluator, Point, index_limit, leaves, precision
from ..kernel.logic.operators import RELATIONS, Sign
from ..kernel.logic.terms import Term, conjunction
from .floats import Array, Cloud
from .region import count
from .samples import Sample, guessing
from .wide import WideRegion

BITS = 2048
LEAST_VIOLATION = 1e-6  # a certain violation, however small, must not pass for rounding


def margin(formula: Term, point: Point) -> float:
    """As `Floats.margin`, but negative only where the formula certainly fails."""
    with precision(BITS), guessing():
        return _margin(formula, Evaluator(point))
    return math.nan


def _margin(formula: Term, at: Evaluator) -> float:
    args = formula.args
    if formula.op in RELATIONS:
        pairs = zip(*(leaves(at.value(side)) for side in args), strict=True)
        return float(np.min([_slack(formula.op, left, right) for left, right in pairs], initial=1))
    if formula.op == "and":
        return float(np.min([_margin(part, at) for part in args], initial=1))
    if formula.op == "implies" and (applies := at.truth(args[0])) is not None:
        return _margin(args[1], at) if applies else 1
    if formula.op == "forall" and (limit := index_limit(formula)) is not None:
        indices = range(formula.bound[0].sign == Sign.POSITIVE, at.count(limit) + 1)
        return float(np.min([_margin(args[0], at.bind(formula.bound, (fmpq(i),))) for i in indices], initial=1))
    return {True: 1, False: -1, None: math.nan}[at.truth(formula)]


def _slack(op: str, left: Number, right: Number) -> float:
    gap, size = left - right, abs(left) + abs(right)
    truth = balls.compare(op, gap)
    if truth is None:  # a narrow ball around 0 is a tie between irrationals, at which nothing strict holds
        is_tie = arb(gap).rad() < 1e-50 * balls.extreme("max", arb(size).lower(), arb(1e-50))
        return 0 if is_tie and op in ("le", "ge", "eq") else math.nan
    share = float(abs(arb(gap).mid()) / arb(size).upper()) if balls.sign(gap) else 0.0
    return share if truth else -max(share, LEAST_VIOLATION)


def at_rows(sample: Sample, measure: Callable[[Point], float], cloud: Cloud) -> Array:
    """A measure of the exact point behind each row; NaN where there is none."""
    found = np.full(count(cloud), np.nan)
    for row in range(len(found)):
        charge(100)
        with guessing():
            if (point := sample.point(cloud, row)) is not None:
                found[row] = measure(point)
    return found


class PreciseRegion(WideRegion):
    """Floats only propose its points. Whether one is admissible is asked of the exact point."""

    def sample(self, wanted: int, repairs: int = 25, enough: float = 0.5) -> Cloud:
        return self._repaired(self.settle(self._draw(wanted)), min(repairs, 4), enough / 2)

    def violation(self, cloud: Cloud) -> Array:
        margins = at_rows(Sample(self, cloud, {}), partial(margin, conjunction(self.hypotheses)), cloud)
        return np.where(margins >= 0, 0, np.nan_to_num(-margins, nan=2))
