"""Points that are written down rather than drawn: constant ones, and z3's models at small sizes."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from operator import or_
from typing import Any

from ..kernel.evaluate import Evaluator, Point, each, leaves
from ..kernel.logic.operators import Sign
from ..kernel.logic.smt import Query
from ..kernel.logic.solver import solve
from ..kernel.logic.substitution import Bindings, substitute
from ..kernel.logic.terms import FALSE, Symbol, Term, equal, fresh
from . import exact
from .explorer import Explorer
from .limits import conjuncts, limits
from .samples import guessing
from .sizes import Sizes
from .work import length

MOST_UNKNOWNS = 80
SOLVER_SECONDS = 0.15  # as steps
_VALUE = re.compile(r"\(define-fun (v\d+) \(\) Real\s+(\(- )?(\d+\.?\d*)\??\)")
_PLAIN = (0, 1, -1, 2, Fraction(1, 2), Fraction(3, 5), Fraction(4, 5))

Goal = Callable[["Grounder"], Term]


def read_model(model: str, names: Mapping[Term, str]) -> dict[Term, Fraction]:
    """z3's values, to the digits that it printed."""
    found = {name: Fraction(digits[:4000]) * (-1 if minus else 1) for name, minus, digits in _VALUE.findall(model)}
    return {node: found[name] for node, name in names.items() if name in found}


class Grounder(Evaluator):
    """Writes formulas out coordinate by coordinate, at a point that has unknowns among its values."""

    def formula(self, formula: Term) -> Term:
        return self._residue(formula)


def constant_point(explorer: Explorer, sizes: Sizes, functions: Bindings, data: int, given: Point) -> Point:
    """Each array is filled with `data`, or with what is `given` for it. Scalars are 1, or as near as limits allow."""
    point: dict[Symbol, Any] = {}
    for symbol in explorer.coordinates(functions):
        shape = [int(length(n, sizes)) for n in (*symbol.ranges, *symbol.shape) if n is not None]
        usual = data if shape or (not data and symbol.domain.sign != Sign.POSITIVE) else 1
        value = Fraction(sizes[symbol]) if symbol in sizes else given.get(symbol, Fraction(usual))
        point[symbol] = reduce(lambda inner, size: (inner,) * size, reversed(shape), value)
    own = limits([substitute(h, functions) for h in explorer.hypotheses], frozenset(sizes))
    return {**(exact.settled(point, own, 10) or point), **functions}


def models(explorer: Explorer, start: Point, goal: Goal | None = None) -> Iterator[Point]:
    """Candidates that meet the hypotheses and break the goal, with the integers and functions of `start`.

    z3 cannot read every formula, and may answer in irrationals. So it is asked again for plain values.
    """
    free = {s: v for s, v in start.items() if type(v) in (tuple, Fraction) and not s.domain.integer}
    if not 0 < len(leaves(tuple(free.values()))) <= MOST_UNKNOWNS:
        return
    unknowns = {symbol: each(lambda _, s=symbol: fresh("u", s.domain), value) for symbol, value in free.items()}
    # An instance of a function may speak of the unknowns, so it is bound beside them.
    fixed = {symbol: value for symbol, value in start.items() if type(value) is Fraction and symbol not in free}
    at = Grounder({s: v for s, v in start.items() if s not in fixed} | unknowns, Grounder(fixed))
    facts: list[Term] = []
    for hypothesis in conjuncts(explorer.hypotheses):
        with guessing():
            facts.append(at.formula(hypothesis))
    variables, claim = leaves(tuple(unknowns.values())), FALSE if goal is None else goal(at)
    plain = [reduce(or_, (equal(u, value) for value in _PLAIN)) for u in variables]
    for extra in ([], plain):
        status, values = _model(claim, [*facts, *extra])
        if status == "unsat":
            return
        if status == "sat":
            found = {u: _shortened(values.get(u, Fraction(1))) for u in variables}
            yield {**start, **{symbol: each(found.get, table) for symbol, table in unknowns.items()}}


def _model(goal: Term, facts: Sequence[Term]) -> tuple[str, dict[Term, Fraction]]:
    query = Query(goal, facts)
    for method in ("incremental", "cad"):
        if (answer := solve(query.text, method, SOLVER_SECONDS, model=True)).status != "unknown":
            break
    return answer.status, read_model(answer.model, query.names)


def _shortened(value: Fraction) -> Fraction:
    """The fraction that a decimal of 40 places was cut from."""
    short = value.limit_denominator(10**15)
    return short if short and abs(short - value) < 1e-38 else value
