"""Equations that are affine in one array, such as A e = lam e in A: met by projection, or exactly by elimination."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from ..kernel.balls import Undecided, is_exact
from ..kernel.evaluate import Evaluator, Point, index_limit, leaves
from ..kernel.logic.operators import Sign
from ..kernel.logic.polynomials import to_fraction
from ..kernel.logic.substitution import expand
from ..kernel.logic.terms import Lambda, Symbol, Term, free_symbols, make
from .floats import Array, Cloud, Floats, by_rows
from .limits import Limit

MOST_UNKNOWNS, UNKNOWNS_OF_LONG = 48, 8


def affine_limits(hypotheses: Sequence[Term], others: Sequence[Limit]) -> list[Limit]:
    """Each equation goes to one array that no other limit fixes; a matrix has the most room."""
    fixed = {limit.symbol for limit in others if limit.kind in ("equal", "sphere", "minimiser")}
    arrays = [s for s in free_symbols(*hypotheses) if (s.shape or s.ranges) and s not in fixed]
    arrays.sort(key=lambda symbol: len(symbol.shape) + len(symbol.ranges))
    equations: dict[Symbol, list[Term]] = {symbol: [] for symbol in arrays}
    for hypothesis in hypotheses:
        if (gap := _gap(hypothesis)) is not None:
            options = [s for s in arrays if s in gap.free and _is_affine(expand(gap), s)]
            if options:
                equations[options[-1]].append(hypothesis)
    return [Limit("affine", symbol, make("and", *own)) for symbol, own in equations.items() if own]


def _gap(formula: Term) -> Term | None:
    """Left minus right, of an equation or of one equation for each index."""
    if formula.op == "forall" and index_limit(formula) is not None and formula.bound[0].sign == Sign.POSITIVE:
        formula = formula.args[0].args[1]
    return formula.args[0] - formula.args[1] if formula.op == "eq" else None


def _is_affine(node: Term, symbol: Symbol) -> bool:
    varying = [arg for arg in node.args if symbol in arg.free]
    if node.op in ("mul", "matmul", "outer", "at"):
        fits = len(varying) <= 1
    elif node.op == "div":
        fits = symbol not in node.args[1].free
    else:
        fits = not varying or node.op in ("add", "neg", "sum", "transpose", "array", "fill")
    return fits and all(_is_affine(arg, symbol) for arg in varying)


def _moving(entries: int) -> int:
    """Of a long array, only the first entries move."""
    return entries if entries <= MOST_UNKNOWNS else UNKNOWNS_OF_LONG


def _gaps(limit: Limit) -> Iterator[tuple[Lambda, Term | None]]:
    for equation in limit.bound.args:
        gap = _gap(equation)
        assert gap is not None
        yield Lambda(equation.bound, gap), index_limit(equation) if equation.bound else None


def in_floats(limit: Limit, cloud: Cloud, rng: np.random.Generator) -> Array:
    """A solution in each row, where there is one: the nearest, or one that spares the later entries."""
    values = cloud[limit.symbol]
    flat = by_rows(values)
    moving = _moving(flat.shape[1])
    step = np.abs(flat).max(1) + 1
    probes = flat + np.eye(moving + 1, flat.shape[1], -1)[:, None, :] * step[:, None]
    copies = {s: np.concatenate([cloud[s]] * (moving + 1)) for s in limit.bound.free & cloud.keys()}
    at = Floats(copies | {limit.symbol: probes.reshape(-1, *values.shape[1:])})
    parts = [by_rows(at.value(gap.body) if n is None else at.table(gap, n)) for gap, n in _gaps(limit)]
    gaps = np.nan_to_num(np.hstack(parts), posinf=0, neginf=0).reshape(moving + 1, len(values), -1)
    slopes = np.moveaxis((gaps[1:] - gaps[0]) / step[:, None], 0, -1)
    solved = flat.copy()
    for free in (np.arange(moving) < rng.choice([gaps.shape[-1], moving], (len(flat), 1, 1)), True):
        move = np.linalg.pinv(np.nan_to_num(slopes * free), 1e-10) @ gaps[0][..., None]
        solved[:, :moving] -= move[..., 0]
        gaps[0] -= (slopes @ move)[..., 0]
    return np.where(np.abs(solved) < 1e-13 * step[:, None], 0, solved).reshape(values.shape)


def exactly(limit: Limit, point: Point) -> Any:
    """A solution that leaves as many entries as it can as they are."""
    start = np.array(point[limit.symbol], object)

    def gaps(values: Array) -> Array:
        at, found = Evaluator({**point, limit.symbol: _nested(values)}), list[Any]()
        for gap, n in _gaps(limit):
            scopes = [at] if n is None else [at.bind(gap.parameters, (fmpq(j + 1),)) for j in range(at.count(n))]
            found += (leaf for scope in scopes for leaf in leaves(scope.value(gap.body)))
        if not all(map(is_exact, found)):
            raise Undecided
        return np.array(found, object)

    missing = gaps(start)
    if all(gap == 0 for gap in missing):
        return point[limit.symbol]
    units = np.eye(_moving(start.size), start.size, dtype=int).astype(object)
    columns = [gaps(start + unit.reshape(start.shape)) - missing for unit in units]
    for line in fmpq_mat(np.array([*columns, -missing]).T.tolist()).rref()[0].tolist():
        if (pivot := next((i for i, value in enumerate(line[:-1]) if value != 0), None)) is not None:
            start.flat[pivot] += to_fraction(line[-1])
    return _nested(start)


def _nested(values: Any) -> Any:
    return tuple(map(_nested, values)) if np.ndim(values) else values
