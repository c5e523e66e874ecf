"""The order in which the strategies are tried on a quantifier-free goal in scalars."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..kernel import rules
from ..kernel.errors import InputError, RuleError
from ..kernel.logic.normal import canonical
from ..kernel.logic.operators import Sign
from ..kernel.logic.terms import Term, conjunction, free_symbols, implies, subterms, use
from ..kernel.rules import Proof
from ..sampling.exact import nearby
from . import monotone
from .algebra import ORDERS, atoms_in, is_transcendental, sides
from .budget import budget
from .chains import PIECEWISE, Prove, by_bound, by_factors, by_pieces, by_separation, by_terms
from .inference import both, by_arithmetic, by_cases, restate
from .knowledge import Setting
from .logspace import in_logarithms, logarithmic_setting
from .refine import at_once, easily, refine
from .simplify import branches, simplified, simplified_setting


class Effort(NamedTuple):
    queries: int  # in all
    rounds: int  # of lemmas, for one goal
    seconds: float  # of solver steps, for one query
    links: int  # how many times a goal may be taken apart
    depth: int  # how many derivatives and case splits may nest


EFFORTS = (
    Effort(90, 14, 0.01, 0, 0),
    Effort(300, 14, 0.01, 7, 3),
    Effort(250, 60, 0.06, 0, 0),
    Effort(1500, 30, 0.04, 8, 4),
    Effort(100_000, 200, 1.0, 8, 4),
)


def search(setting: Setting, goal: Term, efforts: Sequence[Effort] = EFFORTS) -> Proof | None:
    for effort in efforts:
        with budget(effort.queries):
            if (proof := _guarded(setting, goal, effort)) is not None:
                return proof
    return None


def _guarded(setting: Setting, goal: Term, effort: Effort) -> Proof | None:
    try:
        proof = _attempt(setting, goal, effort)
        return None if proof is None else restate(goal, proof)
    except (RuleError, InputError, RecursionError, ArithmeticError):  # a guess that led nowhere
        return None


def _attempt(setting: Setting, goal: Term, effort: Effort) -> Proof | None:
    if (proof := at_once(goal, setting.facts)) is not None:
        return proof
    if goal.op == "and":
        shown = []
        for part in goal.args:
            if (proof := _guarded(setting, part, effort)) is None:
                return None
            shown.append(proof)
        return both(shown)
    if goal.op == "implies":
        proof = _guarded(setting.assuming(goal.args[0]), goal.args[1], effort)
        return proof and rules.discharge(goal.args[0], proof)
    algebraic = not any(map(is_transcendental, atoms_in(goal)))
    if algebraic and (proof := _core(setting, goal, effort)) is not None:
        return proof
    if setting.cache.get(("false", canonical(goal))) or not setting.plausible(goal):
        return None
    written = [node.args[0] for node in subterms(goal) if node.op == "log" or (node.op == "pow" and node.args[1].free)]
    simple, back = simplified(setting, goal)
    inner = setting if algebraic else logarithmic_setting(simplified_setting(setting), simple)
    proof = next(filter(None, _strategies(inner, simple, effort, written)), None)
    return proof and back(proof)


def _core(setting: Setting, goal: Term, effort: Effort, written: Sequence[Term] = ()) -> Proof | None:
    if setting.cache.get(("false", canonical(goal))):
        return None
    found = setting.remembered(
        ("core", canonical(goal), effort.rounds, effort.seconds),
        lambda: at_once(goal, setting.facts) or refine(setting, goal, effort.rounds, effort.seconds, written),
    )
    return found and restate(goal, found)


def _strategies(setting: Setting, goal: Term, effort: Effort, written: Sequence[Term]) -> Iterator[Proof | None]:
    def shorter(inner: Setting, part: Term) -> Proof | None:
        return _guarded(inner, part, effort._replace(links=effort.links - 1))

    def deeper(inner: Setting, part: Term) -> Proof | None:
        return _guarded(inner, part, effort._replace(depth=effort.depth - 1, links=min(effort.links, 1)))

    yield _core(setting, goal, effort, written)
    if goal.op not in (*ORDERS, "eq"):
        return
    atoms = atoms_in(goal, *(fact.statement for fact in setting.facts if fact.statement.free & goal.free))
    algebraic = not any(map(is_transcendental, atoms_in(goal)))
    if goal.op != "eq" and effort.links and algebraic:
        yield from _in_parts(setting, goal, shorter)
    logs = in_logarithms(setting, goal) if effort.depth or any(map(is_transcendental, atoms)) else None
    if logs is not None:
        proof = _core(logarithmic_setting(simplified_setting(setting), logs[0]), logs[0], effort)
        yield proof and logs[1](proof)
    if goal.op == "eq":
        proof = _guarded(setting, (goal.args[0] <= goal.args[1]) & (goal.args[0] >= goal.args[1]), effort)
        yield proof and by_arithmetic(goal, [proof])
        return
    if effort.links:
        yield by_terms(setting, goal, shorter)
    if effort.depth:
        yield _by_derivative(setting, goal, deeper)
        if logs is not None and not algebraic:
            proof = _by_derivative(setting, logs[0], deeper)
            yield proof and logs[1](proof)
    if effort.links and not algebraic:
        yield from _in_parts(setting, goal, shorter)
    if effort.depth:
        yield _by_splitting(setting, goal, deeper, logs is None)
    elif effort.rounds > EFFORTS[0].rounds:
        yield _by_bisection(setting, goal)


def _in_parts(setting: Setting, goal: Term, prove: Prove) -> Iterator[Proof | None]:
    for way in (by_factors, by_pieces, by_bound, by_separation):
        with suppress(RuleError):
            yield way(setting, goal, prove)


def _by_derivative(setting: Setting, goal: Term, prove: Prove) -> Proof | None:
    for route in monotone.routes(setting, goal)[:3]:
        with suppress(RuleError):
            if proof := monotone.follow(setting, goal, route, prove):
                return proof
    return None


def _by_splitting(setting: Setting, goal: Term, prove: Prove, not_positive: bool) -> Proof | None:
    """On a piecewise term, on whether a base is 0, or on whether the smaller side is positive."""
    nodes = [node for node in subterms(goal) if node.free]
    conditions = [branches(node)[0][0] for node in nodes if node.op in PIECEWISE]
    conditions += (node.args[0] > 0 for node in nodes if node.op in ("pow", "sqrt") and _may_vanish(setting, node))
    small, large = sides(goal)
    if not_positive and small.free and easily(setting, large > 0):
        conditions.append(small > 0)
    for condition in conditions:
        if easily(setting, condition) is None and easily(setting, ~condition) is None:
            if_true = prove(setting.assuming(condition), goal)
            if_false = if_true and prove(setting.assuming(~condition), goal)
            return by_cases(condition, if_true, if_false) if if_true and if_false else None
    return None


def _may_vanish(setting: Setting, power: Term) -> bool:
    whole = power.op == "pow" and power.args[1].op == "num" and power.args[1].integer
    return not whole and power.args[0].sign != Sign.POSITIVE and easily(setting, power.args[0] > 0) is None


def _by_bisection(setting: Setting, goal: Term) -> Proof | None:
    """Ball arithmetic, where the goal's variables lie in a box and it holds with room to spare."""
    symbols = free_symbols(goal)
    if len(symbols) > 3 or not np.nanmin(np.append(setting.floats.margin(goal), 1)) > 1e-5:
        return None
    box, bounds = {}, []
    for x in map(use, symbols):
        values, ends = setting.values(x), []
        for side, seen in ((-1, np.min(values, initial=math.inf)), (1, np.max(values, initial=-math.inf))):
            if not abs(seen) < 1e6:
                return None
            options = (
                nearby(float(seen), 100),
                Fraction(math.ceil(side * seen) * side),
                Fraction(side * 2 * (math.ceil(abs(seen)) + 1)),
            )
            shown = ((end, easily(setting, x <= end if side > 0 else x >= end)) for end in options)
            end, proof = next(((end, proof) for end, proof in shown if proof), (Fraction(0), None))
            if proof is None:
                return None
            ends.append(end)
            bounds.append(proof)
        box[x] = (ends[0], ends[1])
    local = [fact for fact in setting.facts if fact.statement.free <= goal.free]
    with suppress(RuleError):
        inside = rules.enclose(implies(conjunction(fact.statement for fact in local), goal), box, 3000)
        return by_arithmetic(goal, [inside, *bounds, *local])
    return None
