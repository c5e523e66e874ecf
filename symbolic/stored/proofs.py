"""A proof as its rule, parents and arguments. To read one is to apply the rule again."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..kernel import rules
from ..kernel.logic.smt import Query
from ..kernel.logic.solver import LINEAR_METHODS, METHODS
from ..kernel.logic.terms import Lambda, Symbol, Term
from ..kernel.rules import NotShown, Proof
from .kinds import Kind, require

SECONDS_PER_QUERY = 10.0


def steps_of(*proofs: Proof) -> Iterator[Proof]:
    """Every kernel step behind these proofs, each once, parents first."""
    seen: set[Proof] = set()
    stack = [(proof, False) for proof in reversed(proofs)]
    while stack:
        proof, expanded = stack.pop()
        if expanded:
            yield proof
        elif proof not in seen:
            seen.add(proof)
            stack += [(proof, True), *((parent, False) for parent in reversed(proof.parents))]


def query_of(step: Proof) -> str:
    """What z3 was asked for a step of arithmetic."""
    goal, method, opaque = step.arguments
    return Query(goal, (fact.statement for fact in step.parents), linear=method in LINEAR_METHODS, opaque=opaque).text


def _arithmetic(facts: Any, goal: Term, method: str, opaque: Any) -> Proof:
    """Another version of z3 may need another of its procedures."""
    for other in dict.fromkeys((method, *METHODS)):
        if (other in LINEAR_METHODS) == (method in LINEAR_METHODS):
            with suppress(NotShown):
                return rules.arithmetic(goal, facts, other, SECONDS_PER_QUERY, opaque)
    raise NotShown


def _instantiate(proof: Proof, bindings: Any) -> Proof:
    require(all(type(s) is Symbol and type(v) in (Term, Lambda) for s, v in bindings), "a value that is no term")
    return rules.instantiate(proof, dict(bindings))


# Each takes the parents, and then the arguments that the rule recorded.
_RULES: Mapping[str, Callable[..., Proof]] = {
    "assume": rules.assume,
    "admit": rules.admit,
    "discharge": lambda proof, condition: rules.discharge(condition, proof),
    "detach": rules.detach,
    "specialise": rules.specialise,
    "generalise": lambda proof, bound: rules.generalise(bound, proof),
    "instantiate": _instantiate,
    "rewrite": rules.rewrite,
    "induct": rules.induct,
    "fact": rules.fact,
    "mean_value": rules.mean_value,
    "enclose": lambda formula, box, cells: rules.enclose(formula, dict(box), cells),
}


def _replayed(rule: str, parents: Any, *arguments: Any) -> Proof:
    if rule == "identity":
        (goal,) = arguments
        return rules.arithmetic(goal, parents)
    return _arithmetic(parents, *arguments) if rule == "arithmetic" else _RULES[rule](*parents, *arguments)


PROOF = Kind("proof", Proof, lambda proof: (proof.rule, proof.parents, *proof.arguments), _replayed)
