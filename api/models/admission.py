"""Which prompts meet a result's hypotheses, in floating point. What was only sampled counts as unchecked."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.evaluate import Point, holds, index_limit, leaves
from attnproof.symbolic.kernel.logic.chance import is_random
from attnproof.symbolic.kernel.logic.definedness import conditions
from attnproof.symbolic.kernel.logic.operators import RELATIONS
from attnproof.symbolic.kernel.logic.substitution import substitute, unfold, with_args
from attnproof.symbolic.kernel.logic.terms import Symbol, Term, conjunction, free_symbols, make
from attnproof.symbolic.networks.instances import Hypothesis
from attnproof.symbolic.run import remembered
from attnproof.symbolic.sampling.floats import Array, Cloud, Floats, to_float, under_real_quantifiers
from attnproof.symbolic.sampling.limits import conjuncts, limits
from attnproof.symbolic.sampling.minimisers import degree, in_floats, is_solvable, may_have_several
from attnproof.symbolic.syntax.printing import plain_name

from ..loading.parameters import known_terms

ROUNDING = 1e-10  # data on the boundary of a hypothesis meets it, unless that is strict
TIE = 1e-15  # sides that are this close may be equal but for rounding
RANGE = 1e150
EIGENVALUE_ROUNDING = 1e-13
TRUE, SAMPLED, UNDEFINED = 1.0, 0.5, 0.0  # and their negatives


class Admission(dict[str, Any]):
    """For each hypothesis, a boolean for each prompt. It is true when all of them are, and none is unchecked."""

    def __init__(self, batch: int) -> None:
        self.unchecked: dict[str, str] = {}  # the hypotheses that cannot be decided, and what each lacks
        self._batch = batch

    @property
    def prompts(self) -> Any:
        """Which prompts meet every hypothesis that was checked."""
        return reduce(np.logical_and, self.values(), np.ones(self._batch, bool))

    def __bool__(self) -> bool:
        if self.unchecked and np.all(self.prompts):
            name, lacking = next(iter(self.unchecked.items()))
            raise InputError(f"the hypothesis '{name}' is unchecked: it needs {lacking}; .prompts leaves it out")
        return bool(np.all(self.prompts))


class _BeyondFloats(Exception):
    """A value has left the range of floats, or would leave it in a product."""


@remembered
def _bulk(written: Term) -> Term:
    """What a term would be if nothing in it cancelled."""
    node = unfold(written)
    if node.op in ("add", "mul", "matmul"):
        return with_args(node, *map(_bulk, node.args))
    if node.op in ("sum", "div"):
        first, second = node.args
        return with_args(node, first, _bulk(second)) if node.op == "sum" else with_args(node, _bulk(first), abs(second))
    return _bulk(node.args[0]) if node.op == "neg" else abs(node)


class _Truths(Floats):
    """In place of a margin, one of the truth values above."""

    def _compute(self, node: Term) -> Any:
        if node.op != "indicator":
            size = np.abs(value := super()._compute(node))
            is_number = node.op == "num" and node.data != 0
            is_lost = (size == 0) | np.isinf(size) if node.op == "exp" or is_number else False
            if np.any(is_lost | (np.isfinite(size) & (size > 0) & ((size > RANGE) | (size < 1 / RANGE)))):
                raise _BeyondFloats
            return value
        truth = -self._margin(~node.args[0])  # a negation allows for no rounding
        return np.where(np.abs(truth) == TRUE, truth > 0, np.nan)

    def _slack(self, relation: Term) -> Array:
        """Sides that differ by no more than the rounding of their summands are equal."""
        found, (left, right) = super()._margin(relation), relation.args
        if left.shape:
            return found
        gap = np.abs(self._value(left) - self._value(right))
        return np.where(gap <= TIE * (self._value(_bulk(left)) + self._value(_bulk(right))), 0, found)

    def _margin(self, formula: Term) -> Array:
        if formula.op in RELATIONS:
            return _truth(self._slack(formula), formula.op in ("lt", "gt", "ne"))
        if formula.op == "not" and (inner := formula.args[0]).op in RELATIONS:
            return -_truth(self._slack(inner), strict=inner.op in ("lt", "gt", "ne"), slack=0)
        if formula.op == "not" and inner.op in ("and", "or"):
            return self._margin(make("or" if inner.op == "and" else "and", *(~part for part in inner.args)))
        if formula.op == "not":
            return -self._margin(formula.args[0])
        if formula.op == "implies":
            return self._margin(~formula.args[0] | formula.args[1])
        if formula.op != "forall":
            return super()._margin(formula)
        if not formula.bound[0].integer and (lowest := self._of_quadratic(formula)) is not None:
            return _truth(lowest, strict=False, slack=EIGENVALUE_ROUNDING)
        found = np.nan_to_num(super()._margin(formula), nan=SAMPLED)
        return np.asarray(np.minimum(found, SAMPLED if index_limit(formula) is None else TRUE))

    def _of_quadratic(self, whole: Term) -> Array | None:
        """Each variable is scaled to its own size, so that a large entry hides no other's failure."""
        bound, formula = under_real_quantifiers(whole)
        own = frozenset(variable.data for variable in bound)
        if formula.op not in ("le", "ge") or any(degree(side, own) > 2 for side in formula.args):
            return None
        small, large = (self.quadratic_form(side, bound) for side in formula.args[:: 1 if formula.op == "le" else -1])
        if small is None or large is None:
            return None
        scale = np.sqrt(np.einsum("...kk->...k", np.abs(small) + np.abs(large))) + 1e-100
        gap = (large - small) / scale[..., None] / scale[..., None, :]
        lowest = np.linalg.eigvalsh(np.nan_to_num(gap, posinf=0, neginf=0))[..., 0]
        return np.asarray(lowest + 0 * gap.sum((-2, -1)))


def _truth(margin: Array, strict: bool, slack: float = ROUNDING) -> Array:
    return np.where(np.isnan(margin), UNDEFINED, np.where(margin > 0 if strict else margin >= -slack, TRUE, -TRUE))


def _truths(formula: Term, cloud: Cloud) -> Array:
    """A prompt that floats cannot hold is left to the kernel's arithmetic."""
    with suppress(_BeyondFloats):
        return _Truths(cloud).margin(formula)
    if (rows := len(next(iter(cloud.values()), [0]))) > 1:
        halves = (slice(rows // 2), slice(rows // 2, None))
        found = (_truths(formula, {symbol: values[half] for symbol, values in cloud.items()}) for half in halves)
        return np.concatenate(list(map(np.broadcast_to, found, (rows // 2, rows - rows // 2))))
    if not all(np.isfinite(cloud[symbol]).all() for symbol in formula.free):
        return np.array([UNDEFINED])
    finite = {symbol: _exact(values[0]) for symbol, values in cloud.items() if np.isfinite(values).all()}
    return np.array([{True: TRUE, False: -TRUE, None: SAMPLED}[holds(formula, finite)]])


def _exact(values: Array) -> Any:
    return tuple(map(_exact, values)) if np.ndim(values) else Fraction(float(values))


def _fits_floats(value: Any) -> bool:
    return all(not x or 1 / RANGE < abs(to_float(x)) < RANGE for x in leaves(value))


def _within_range(formula: Term) -> Term:
    """Floats read the nearest entry in place of one that does not exist."""
    needs = (need.formula for need in conditions(formula) if need.subject.op in ("var", "at", "member"))
    return conjunction((*needs, formula))


class Admitter:
    def __init__(self, hypotheses: Sequence[Hypothesis], point: Point) -> None:
        """An array of parameters that floats cannot hold counts as not given."""
        self._point = {s: value for s, value in point.items() if None not in s.ranges and _fits_floats(value)}
        exact = known_terms({symbol: value for symbol, value in point.items() if symbol not in self._point})
        left = (h for h in hypotheses if not (h.formula.free <= point.keys() and holds(h.formula, point)))
        self._formulas = {name: substitute(_within_range(formula), exact) for name, formula, _ in left}

    def __call__(self, chunks: Iterator[Cloud], batch: int) -> Admission:
        """The data comes a few prompts at a time."""
        found, truths = Admission(batch), dict[str, list[Array]]()
        for chunk in chunks:
            for name, truth in self._truths(chunk, found.unchecked):
                truths.setdefault(name, []).append(truth)
        for name, truth in ((name, np.concatenate(parts)) for name, parts in truths.items()):
            is_sampled = np.abs(truth) == SAMPLED
            if is_sampled.any():
                found.unchecked[name] = "a proof, for infinitely many values, some beyond floats, or several minimisers"
            if not is_sampled.all() or not batch:
                found[name] = is_sampled | (truth == TRUE)
        return found

    def _truths(self, data: Mapping[Symbol, Array], unchecked: dict[str, str]) -> Iterator[tuple[str, Array]]:
        rows, cloud = len(next(iter(data.values()), [0])), dict(data)
        for symbol, value in self._point.items():
            cloud[symbol] = np.broadcast_to(table := np.array(value, float), (rows, *table.shape))
        choices: dict[Symbol, Array] = {}
        solved = dict(self._minimisers(cloud, choices)) if rows else {}

        def truths(part: Term) -> Array:
            """What fails at one of several minimisers may hold at another."""
            found = _truths(part, cloud)
            has_choice = reduce(np.logical_or, (choices[s] for s in part.free & choices.keys()), np.zeros(rows, bool))
            return np.where(has_choice & (found == -TRUE), -SAMPLED, found)

        for name, formula in self._formulas.items():
            missing = [plain_name(symbol) for symbol in free_symbols(formula) if symbol not in cloud]
            if not rows:
                yield name, np.ones(0)
            elif missing or is_random(formula):
                unchecked[name] = "a law, which no prompt has" if is_random(formula) else " ".join(missing)
            else:
                parts = (solved[part] if part in solved else truths(part) for part in conjuncts([formula]))
                yield name, reduce(np.minimum, parts, np.full(rows, TRUE))

    def _minimisers(self, cloud: Cloud, choices: dict[Symbol, Array]) -> Iterator[tuple[Term, Array]]:
        """Adds each minimiser that can be solved for. The hypothesis that defines it holds where that succeeds."""
        for formula in conjuncts(list(self._formulas.values())):
            for limit in limits([formula], frozenset(cloud)):
                is_ready = limit.kind == "minimiser" and limit.bound.free - {limit.symbol} <= cloud.keys()
                if is_ready and is_solvable(limit) and (solution := in_floats(limit, cloud, 2000)) is not None:
                    choices[limit.symbol] = may_have_several(limit, cloud)
                    cloud[limit.symbol] = solution
                    sampled = _truths(formula, cloud)
                    yield formula, np.where(sampled == SAMPLED, TRUE, sampled)
