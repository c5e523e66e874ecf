"""From a goal that a proof could not show to values at which the claim itself may fail.

Whatever is no scalar arithmetic becomes an unknown, and the scalar prover looks for a point. It is only a lead.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from ..kernel.clock import work_limit
from ..kernel.evaluate import index_limit
from ..kernel.logic.chance import is_random
from ..kernel.logic.operators import CONNECTIVES, COORDINATEWISE, RELATIONS
from ..kernel.logic.substitution import expand, open_binder, with_args
from ..kernel.logic.terms import Domain, Symbol, Term, fresh, subterms, use
from ..kernel.verdicts import Problem, speaks_of_network
from ..sampling.hunt import Lead
from ..sampling.limits import conjuncts
from ..sampling.samples import guessing
from .decide import decide

SECONDS = 1.5
MOST_SYMBOLS, MOST_PARTS = 16, 3


class _Scalars:
    def __init__(self) -> None:
        self.unknowns: dict[Term, Term] = {}

    def of(self, node: Term) -> Term:
        is_parameter = node.is_variable and not node.shape and node.data.role not in ("index", "turn")
        if is_parameter or node.op in ("num", "pi"):
            return node
        arithmetic = node.op in COORDINATEWISE or node.op in RELATIONS or node.op in CONNECTIVES - {"forall"}
        if (arithmetic or node.op == "indicator") and not any(arg.shape for arg in node.args):
            return with_args(node, *map(self.of, node.args))
        if node not in self.unknowns:
            self.unknowns[node] = fresh(f"u{len(self.unknowns)}", Domain.of(node.integer, node.sign))
        return self.unknowns[node] >= 0 if node.is_formula else self.unknowns[node]


def _opened(goal: Term) -> Term:
    if goal.op == "forall" and not (bound := goal.bound[0]).shape:
        return _opened(open_binder(goal, fresh(bound.data.name, bound.data.domain)))
    return with_args(goal, goal.args[0], _opened(goal.args[1])) if goal.op == "implies" else goal


def _instances(hypothesis: Term, goal: Term) -> Iterator[Term]:
    """The hypothesis, or a bound on a family at the members that the goal reads."""
    if hypothesis.op != "forall":
        yield hypothesis
    elif index_limit(hypothesis) is not None:
        calls = (node for node in subterms(goal) if node.op == "var" and node.data in hypothesis.free)
        for index in dict.fromkeys(call.args[0] for call in calls if call.args and call.args[0].free <= goal.free):
            if index.integer:
                yield from open_binder(hypothesis, index).args


def leads(goals: Sequence[Term], hypotheses: Sequence[Term]) -> Iterator[Lead]:
    parts = (part for goal in dict.fromkeys(goals) for part in conjuncts([expand(goal)])[:MOST_PARTS])
    for part in dict.fromkeys(parts):
        lead = None
        with guessing():
            lead = (
                None
                if speaks_of_network(part) or is_random(part)
                else _lead(_opened(part), conjuncts(list(map(expand, hypotheses))))
            )
        if lead is not None:
            yield lead


def _lead(written: Term, hypotheses: Sequence[Term]) -> Lead | None:
    scalars = _Scalars()
    goal = scalars.of(written)
    known = set(scalars.unknowns.values())
    facts = [scalars.of(instance) for hypothesis in hypotheses for instance in _instances(hypothesis, written)]
    foreign = {unknown.data for unknown in scalars.unknowns.values() if unknown not in known}
    if not 0 < len(goal.free) <= MOST_SYMBOLS:
        return None
    problem = Problem(tuple(fact for fact in facts if foreign.isdisjoint(fact.free)), goal)
    witness = None
    with work_limit(SECONDS):
        witness = decide(problem, math.inf).witness
    if witness is None:
        return None
    found = {symbol: value for symbol, value in witness.point.items() if isinstance(value, Fraction)}
    families = {unknown: node.data for node, unknown in scalars.unknowns.items() if node.op == "var"}
    values: dict[Symbol, Fraction] = {families.get(use(symbol), symbol): value for symbol, value in found.items()}
    return Lead(values, tuple(found.values()))
