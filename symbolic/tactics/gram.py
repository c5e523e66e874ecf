"""Inequalities between vectors in every dimension, as combinations of the facts and of squared lengths.

Inner products and function values are the unknowns, and the parameters are coefficients. A linear program at one value
of the parameters picks the facts. Their multipliers are then solved for exactly, and proved not to be negative.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq_mpoly_ctx

from ..kernel import rules
from ..kernel.balls import rational
from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import cleared, normal
from ..kernel.logic.substitution import expand
from ..kernel.logic.terms import FALSE, ONE, ZERO, Term, add, equal, free_symbols, subterms, variable
from ..kernel.rules import NotShown, Proof
from ..prover.algebra import ORDERS, sides
from ..prover.countermodel import read_values
from ..prover.inference import Rule, added, by_arithmetic, restate
from ..prover.knowledge import Setting
from ..sampling.exact import nearby

Column = dict[P.Monomial, P.Polynomial]  # for each product of unknowns, its coefficient
TRIES = 3

_a, _b = (variable(name, role="rule") for name in "ab")
_product = Rule((_a, _b), (ZERO <= _a, ZERO <= _b), lambda *given: by_arithmetic(ZERO <= _a * _b, given))
_quotient = Rule((_a, _b), (ZERO < _a, ZERO <= _a * _b), lambda *given: by_arithmetic(ZERO <= _b, given))


def is_parametric(node: Term) -> bool:
    return not any(part.shape or part.bound or (part.op == "var" and part.args) for part in subterms(expand(node)))


def _gap(small: Term, large: Term) -> P.Polynomial:
    return cleared(P.minus(normal(large), normal(small)))


def _column(gap: P.Polynomial) -> Column:
    column: dict[P.Monomial, dict[P.Monomial, Fraction]] = {}
    for monomial, coefficient in gap.items():
        unknown = tuple(factor for factor in monomial if not is_parametric(factor[0]))
        column.setdefault(unknown, {})[tuple(factor for factor in monomial if factor not in unknown)] = coefficient
    return {**column}


def _inequalities(facts: Sequence[Proof], lengths: Sequence[Term]) -> dict[Term, Callable[[], Proof]]:
    """Terms that are not negative, each with a way to prove that."""
    found: dict[Term, Callable[[], Proof]] = {ONE: lambda: rules.arithmetic(ZERO <= ONE)}

    def include(small: Term, large: Term, support: Callable[[], Proof]) -> None:
        gap = P.to_term(_gap(small, large))
        if not is_parametric(gap):
            found.setdefault(gap, lambda: by_arithmetic(ZERO <= gap, [support()]))

    for fact in facts:
        relation = fact.statement
        if relation.op in (*ORDERS, "eq") and not relation.args[0].shape:
            for small, large in (relation.args, relation.args[::-1]) if relation.op == "eq" else (sides(relation),):
                include(small, large, partial(restate, relation, fact))
    for length in lengths:
        include(ZERO, length, partial(rules.arithmetic, ZERO <= length))
        include(ZERO, length**2, partial(_square, length))
    return found


def _square(length: Term) -> Proof:
    return by_arithmetic(ZERO <= length**2, [rules.fact("norm_squared", length.args[0])])


def by_multipliers(
    goal: Term, facts: Sequence[Proof], lengths: Sequence[Term], prove: Callable[[Term], Proof | None]
) -> Proof | None:
    """`prove` decides signs of terms in the parameters alone."""
    if goal.op not in ("le", "ge") or is_parametric(goal):
        return None
    target = P.to_term(_gap(*sides(goal)))
    known = _inequalities(facts, lengths)
    columns = {gap: _column(normal(gap)) for gap in (*known, target)}
    if not columns[target].keys() <= {unknown for gap in known for unknown in columns[gap]}:
        return None
    atoms = P.atoms({m: c for column in columns.values() for entry in column.values() for m, c in entry.items()})
    tried = set()
    for values in _samples(atoms, [fact for fact in facts if is_parametric(fact.statement)]):
        support = _support(columns, list(known), target, values)
        if support is None:
            return None
        solution = None if support in tried else _solved(columns, support, target, values)
        tried.add(support)
        if solution is None:
            continue
        scale, *multipliers = solution
        signs = [prove(ZERO < scale), *(prove(ZERO <= multiplier) for multiplier in multipliers)]
        if all(signs):
            positive, *others = filter(None, signs)
            terms = zip(multipliers, support, others, strict=True)
            total = added([_product((m, gap), sign, known[gap]()) for m, gap, sign in terms])
            scaled = by_arithmetic(ZERO <= scale * target, [total])
            return by_arithmetic(goal, [_quotient((scale, target), positive, scaled)])
    return None


def _samples(atoms: Sequence[Term], facts: Sequence[Proof]) -> list[dict[Term, Fraction]]:
    """Values of moderate size with no coincidence among them, so that what holds there holds nearby."""
    if not atoms:
        return [{}]
    setting = Setting(facts, free_symbols(*atoms))
    table = np.array([setting.values(atom) for atom in atoms], float)
    with np.errstate(all="ignore"):
        logs = np.log(np.abs(table))
        marks = np.sort(np.vstack([logs, np.zeros_like(logs[:1])]), axis=0)
        whole = np.array([[atom.integer] for atom in atoms])
        ties = (np.diff(marks, axis=0) < 1e-9).sum(0) + ((table * 4 % 1 == 0) & ~whole).sum(0)
        cost = np.abs(logs).max(0) + 3 * ties
    rows = [row for row in np.argsort(cost)[: 4 * TRIES : 4] if np.isfinite(cost[row])]
    return [
        {atom: nearby(float(value), 1000) for atom, value in zip(atoms, table[:, row], strict=True)} for row in rows
    ]


def _value(p: P.Polynomial, values: dict[Term, Fraction]) -> Fraction:
    return sum((c * math.prod(values[atom] ** e for atom, e in m) for m, c in p.items()), Fraction(0))


def _support(
    columns: dict[Term, Column], gaps: Sequence[Term], target: Term, values: dict[Term, Fraction]
) -> tuple[Term, ...] | None:
    """The facts whose multipliers are not 0 at a vertex of the linear program."""
    weights = {gap: variable(f"weight{place}", role="atom") for place, gap in enumerate(gaps)}
    rows = dict.fromkeys(unknown for column in columns.values() for unknown in column)
    program = [weight >= 0 for weight in weights.values()]
    for row in rows:
        parts = (_value(columns[gap][row], values) * weights[gap] for gap in gaps if row in columns[gap])
        program.append(equal(add(*parts), _value(columns[target].get(row, {}), values)))
    try:
        rules.arithmetic(FALSE, list(map(rules.assume, program)), "simplex", 0.2)
    except NotShown as failure:
        found = read_values(failure)
        return tuple(gap for gap in gaps if found.get(weights[gap])) or None
    return None


def _solved(
    columns: dict[Term, Column], support: Sequence[Term], target: Term, values: dict[Term, Fraction]
) -> list[Term] | None:
    """Polynomials s, m_1, m_2, ... with s * target = m_1 * support_1 + ..., by elimination without fractions."""
    atoms = list(values)
    ring = fmpq_mpoly_ctx.get(("x", max(len(atoms), 1)), "lex")

    def encoded(p: P.Polynomial) -> Any:
        powers = (tuple(dict(m).get(atom, 0) for atom in atoms) or (0,) for m in p)
        return ring.from_dict({e: rational(c) for e, c in zip(powers, p.values(), strict=True)})

    def decoded(p: Any) -> P.Polynomial:
        return {
            tuple((atom, int(e)) for atom, e in zip(atoms, powers, strict=False) if e): P.to_fraction(c)
            for powers, c in p.to_dict().items()
        }

    used = (*support, target)
    if any(e < 0 for gap in used for entry in columns[gap].values() for m in entry for _, e in m):
        return None
    rows = dict.fromkeys(unknown for gap in used for unknown in columns[gap])
    lines = [[encoded(columns[gap].get(row, {})) for gap in used] for row in rows]
    scale = encoded(P.constant(1))
    for place in range(len(support)):
        chosen = next((n for n in range(place, len(lines)) if lines[n][place] != 0), None)
        if chosen is None:
            return None
        lines[place], lines[chosen] = lines[chosen], lines[place]
        pivot = lines[place]
        lines = [
            line
            if line is pivot
            else [(pivot[place] * a - line[place] * b) / scale for a, b in zip(line, pivot, strict=True)]
            for line in lines
        ]
        scale = pivot[place]
    if any(line[-1] != 0 for line in lines[len(support) :]):
        return None
    solution = [scale, *(line[-1] for line in lines[: len(support)])]
    common = solution[0]
    for part in solution:
        common = common.gcd(part)
    sign = 1 if _value(decoded(scale / common), values) > 0 else -1
    return [P.to_term(decoded(sign * part / common)) for part in solution]
