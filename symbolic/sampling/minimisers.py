"""Minimisers of a quadratic, with or without a weighted l1 penalty: in floats for many points, or exactly for one."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from ..kernel.balls import Undecided, is_exact
from ..kernel.errors import RuleError
from ..kernel.evaluate import Evaluator, Point
from ..kernel.logic.polynomials import to_fraction
from ..kernel.logic.substitution import expand, unfold, with_args
from ..kernel.logic.terms import ONE, Symbol, Term, make, use
from ..syntax.replacement import replaced
from .floats import Array, Cloud, Floats
from .gradient import gradient
from .limits import Limit

SWEEPS_PER_CHECK = 4


def _on_orthant(objective: Term, x: Term, sign: int) -> Term:
    """The objective with |x[k]| read as sign * x[k]."""

    def visit(node: Term) -> Term:
        if node.op == "abs" and node.args[0] is x:
            return sign * x
        if node.op == "sum" and not node.shape and node.args[0] is x.shape[0]:
            weight = replaced(node.args[1], {abs(x[node.bound[0]]): ONE})
            if x.data in node.free - weight.free:
                return sign * (make("array", weight, shape=x.shape, bound=node.bound) @ x)
        return with_args(node, *map(visit, node.args)) if x.data in node.free and node.args else node

    return visit(expand(objective))


def in_floats(limit: Limit, cloud: Cloud, checks: int = 4) -> Array | None:
    """The shortest minimiser on its support; NaN where it was not reached; None for any other kind of objective."""
    x, at = use(limit.symbol), Floats(cloud)
    smooth, tilted = (_on_orthant(limit.bound, x, sign) for sign in (0, 1))
    forms = [at.quadratic_form(objective, [x]) for objective in dict.fromkeys((smooth, tilted))]
    if forms[0] is None or forms[-1] is None:
        return None
    rows = max(map(len, cloud.values()))
    form, other = (
        np.broadcast_to(np.nan_to_num(each, posinf=0, neginf=0), (rows, *each.shape[-2:]))
        for each in (forms[0], forms[-1])
    )
    A, b = form[:, :-1, :-1], form[:, :-1, -1]
    return _solved(A, -b) if smooth is tilted else _penalised(A, b, other[:, :-1, -1] - b, checks)


def may_have_several(limit: Limit, cloud: Cloud) -> Array:
    """For an objective that `in_floats` solves: where its quadratic part is flat in some direction."""
    x = use(limit.symbol)
    form = Floats(cloud).quadratic_form(_on_orthant(limit.bound, x, 0), [x])
    assert form is not None
    spectrum = np.linalg.eigvalsh(np.nan_to_num(form[..., :-1, :-1], posinf=0, neginf=0))
    return np.asarray(spectrum[..., 0] <= 1e-12 * spectrum[..., -1])


def _solved(A: Array, right: Array) -> Array:
    return np.asarray((np.linalg.pinv(A, hermitian=True) @ right[..., None])[..., 0])


def _penalised(A: Array, b: Array, weights: Array, checks: int) -> Array:
    """Coordinate descent finds the signs, and a linear solve the values; the optimality conditions confirm them."""
    x, found = np.zeros_like(b), np.full_like(b, np.nan)
    curvature = np.maximum(np.einsum("bkk->bk", A), 1e-300)
    for _ in range(checks):
        for k in list(range(b.shape[1])) * SWEEPS_PER_CHECK:
            pull = curvature[:, k] * x[:, k] - (A[:, k] * x).sum(1) - b[:, k]
            x[:, k] = np.sign(pull) * np.maximum(np.abs(pull) - weights[:, k], 0) / curvature[:, k]
        signs = np.sign(np.nan_to_num(x))
        on = (signs != 0) | (weights == 0)
        trial = _solved(A * on[:, None] * on[..., None], -(b + weights * signs) * on) * on
        slope = (A @ trial[..., None])[..., 0] + b
        miss = np.where(trial != 0, np.abs(slope + weights * np.sign(trial)), np.abs(slope) - weights)
        optimal = (miss <= 1e-9 * (np.abs(b).max(1, keepdims=True) + weights)).all(1)
        found[optimal] = trial[optimal]
        if not np.isnan(found).any():
            break
    return found


def exactly(limit: Limit, point: Point) -> Any:
    """Any other kind of objective keeps the value that the point has."""
    x, at, n = use(limit.symbol), Evaluator(point), len(point[limit.symbol])
    smooth, tilted = (_on_orthant(limit.bound, x, sign) for sign in (0, 1))
    try:
        slopes = [gradient(objective, x) for objective in (smooth, tilted)]
    except RuleError:
        return point[limit.symbol]

    def slope(which: int, axis: int) -> list[fmpq]:
        values = at.bind((x,), (tuple(fmpq(i == axis) for i in range(n)),)).value(slopes[which])
        if not all(map(is_exact, values)):
            raise Undecided
        return list(values)

    *columns, b = (np.array(slope(0, axis), object) for axis in range(n + 1))
    A, weights, signs = np.array(columns).T - b[:, None], np.array(slope(1, n), object) - b, np.zeros(n, int)
    if smooth is not tilted:
        guess = _penalised(A.astype(float)[None], b.astype(float)[None], weights.astype(float)[None], checks=50)[0]
        signs = np.sign(np.nan_to_num(guess)).astype(int)
    on = [k for k in range(n) if signs[k] or weights[k] == 0]
    solution = [Fraction(0)] * n
    lines = [[*A[i, on], -b[i] - weights[i] * int(signs[i])] for i in on]
    for line in fmpq_mat(lines).rref()[0].tolist() if on else ():
        pivot = next((i for i, value in enumerate(line[:-1]) if value != 0), None)
        if pivot is not None:
            solution[on[pivot]] = to_fraction(line[-1])
    return tuple(solution)


def is_solvable(limit: Limit) -> bool:
    """Whether the objective is by its form a quadratic, with or without a weighted l1 penalty."""
    return degree(_on_orthant(limit.bound, use(limit.symbol), 1), frozenset({limit.symbol})) <= 2


def degree(written: Term, symbols: frozenset[Symbol]) -> float:
    """As a polynomial in these symbols, by its form; infinite if it is none."""
    node = unfold(written)
    if node.free.isdisjoint(symbols) or node.is_variable:
        return int(not node.free.isdisjoint(symbols))
    if node.op == "pow" and node.args[1].op == "num" and node.args[1].integer and node.args[1].sign:
        base, exponent = unfold(node.args[0]), int(node.args[1].data)
        is_square = base.op in ("norm", "abs") and len(base.args[0].shape) < 2 and exponent % 2 == 0
        return exponent and exponent * degree(base.args[0] if is_square else base, symbols)
    parts = [degree(arg, symbols) for arg in node.args]
    if node.op in ("mul", "matmul", "outer") or (node.op == "div" and not parts[1]):
        return sum(parts)
    return max(parts) if node.op in ("add", "neg", "sum", "at", "array", "fill", "transpose") else math.inf
