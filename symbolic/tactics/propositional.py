"""Goals that follow by propositional and linear reasoning, with each quantified formula taken as a whole."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..kernel import rules
from ..kernel.errors import InputError, RuleError
from ..kernel.logic.chance import is_random
from ..kernel.logic.normal import canonical
from ..kernel.logic.terms import Term, free_symbols, use
from ..kernel.rules import NotShown, Proof
from ..run import remembered
from .matching import are_alike, may_be_alike, required
from .scalars import is_scalar_formula


@remembered
def events_in(formula: Term) -> frozenset[Term]:
    """The indicators and the quantified formulas that the solver sees as atoms."""
    own = frozenset([formula] * (formula.op in ("forall", "indicator")))
    return own if formula.bound else own.union(*map(events_in, formula.args))


def linearly(goal: Term, facts: Sequence[Proof]) -> Proof | None:
    """Facts that bring a premise are dropped wherever the goal follows without them."""

    def attempt(kept: Sequence[Proof]) -> Proof | None:
        with suppress(NotShown):
            return rules.arithmetic(goal, kept, "linear")
        return None

    proof = attempt(facts)
    for premise in sorted(proof.premises, key=lambda premise: premise.name) if proof else ():
        assert proof is not None
        proof = attempt([fact for fact in proof.parents if premise not in fact.premises]) or proof
    return proof


def _at_own_variables(goal: Term, facts: Sequence[Proof]) -> Iterator[Proof]:
    local = [use(symbol) for symbol in free_symbols(goal) if symbol.role in ("bound", "index") and not symbol.shape]
    for fact in (fact for fact in facts if fact.statement.op == "forall"):
        for value in (value for value in local if value.integer == fact.statement.bound[0].integer):
            with suppress(RuleError, InputError):
                instance = rules.specialise(fact, value)
                yield from (instance, *_at_own_variables(goal, [instance]))


def _quantified_in(formula: Term) -> Iterator[Term]:
    for event in events_in(formula):
        yield from _quantified_in(event.args[0]) if event.op == "indicator" else [event]


def _speaks_of(formula: Term, events: set[Term]) -> bool:
    if formula.op == "forall" and not any(e.free <= formula.free and may_be_alike(e, formula) for e in events):
        return False
    return not events.isdisjoint(events_in(canonical(formula)))


def by_logic(goal: Term, facts: Sequence[Proof]) -> Proof | None:
    if goal.op == "forall":  # worth a try only where a fact speaks of it as a whole
        symbols = required(goal)
        whole = (f.statement for f in facts if f.statement.op != "forall" and symbols <= f.statement.free)
        if not any(are_alike(event, goal) for each in whole for event in _quantified_in(each)):
            return None
    events = set(events_in(canonical(goal)))
    if not events:  # it may be the conclusion of a fact whose conditions are quantified
        for fact in (*facts, *(_at_own_variables(goal, facts) if is_random(goal) else ())):
            statement = fact.statement
            if statement.op == "implies" and events_in(statement.args[0]) and are_alike(statement.args[1], goal):
                events |= events_in(canonical(statement))
    if not events:
        return None
    candidates, chosen = [*facts, *_at_own_variables(goal, facts)], list[Proof]()
    while new := [f for f in candidates if f not in chosen and _speaks_of(f.statement, events)]:
        chosen += new
        events.update(*(events_in(canonical(fact.statement)) for fact in new))
    return linearly(goal, [f for f in candidates if f in chosen or is_scalar_formula(f.statement)])
