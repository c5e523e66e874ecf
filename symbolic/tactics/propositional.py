"""Goals that follow by propositional and linear reasoning, with each quantified formula taken as a whole."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..kernel import rules
from ..kernel.errors import InputError, RuleError
from ..kernel.logic.chance import is_random
from ..kernel.logic.normal import canonical, same
from ..kernel.logic.terms import Term, free_symbols, use
from ..kernel.rules import NotShown, Proof
from ..run import remembered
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


def by_logic(goal: Term, facts: Sequence[Proof]) -> Proof | None:
    events = set(events_in(canonical(goal)))
    if goal.op == "forall":  # worth a try only where a fact speaks of it as a whole
        whole = (fact.statement for fact in facts if fact.statement.op != "forall")
        events &= set[Term]().union(*(events_in(canonical(statement)) for statement in whole))
    elif not events:  # it may be the conclusion of a fact whose conditions are quantified
        for fact in (*facts, *(_at_own_variables(goal, facts) if is_random(goal) else ())):
            statement = fact.statement
            if statement.op == "implies" and events_in(statement.args[0]) and same(statement.args[1], goal):
                events |= events_in(canonical(statement))
    if not events:
        return None
    candidates, chosen = [*facts, *_at_own_variables(goal, facts)], list[Proof]()
    while new := [f for f in candidates if f not in chosen and events_in(canonical(f.statement)) & events]:
        chosen += new
        events.update(*(events_in(canonical(fact.statement)) for fact in new))
    return linearly(goal, [f for f in candidates if f in chosen or is_scalar_formula(f.statement)])
