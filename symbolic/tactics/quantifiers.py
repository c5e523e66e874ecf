"""Instances of universal facts: at named points, or wherever their terms match the goal's."""

import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence

from ..kernel import rules
from ..kernel.errors import InputError, RuleError
from ..kernel.logic.normal import canonical, coordinatewise
from ..kernel.logic.substitution import expand, with_args
from ..kernel.logic.terms import Domain, Term, subterms, variable
from ..kernel.rules import NotShown, Proof
from .matching import are_alike, required

MOST_INSTANCES = 12
_ANY_COUNT = variable("count", Domain.NATURAL, role="pattern")


def is_universal(formula: Term) -> bool:
    return formula.op == "forall" or (formula.op == "implies" and is_universal(formula.args[1]))


def is_array_equation(formula: Term) -> bool:
    return formula.op == "eq" and bool(formula.args[0].shape)


def _among(condition: Term, known: Sequence[Proof]) -> Proof:
    symbols = required(condition)
    same = [f for f in known if symbols <= f.statement.free and are_alike(f.statement, condition)][:1]
    return rules.arithmetic(
        condition, same or [_among(part, known) for part in condition.args if condition.op == "and"]
    )


def specialised(proof: Proof, values: Sequence[Term], known: Sequence[Proof] = ()) -> Proof:
    """Conditions that are not plainly `known` stay in front of the instance."""
    pending, conditions = list(values), []
    while pending or proof.statement.op == "implies":
        if proof.statement.op == "implies":
            condition = proof.statement.args[0]
            try:
                support = _among(condition, known)
            except NotShown:
                support = rules.assume(condition)
                conditions.append(condition)
            proof = rules.detach(proof, support)
        else:
            proof = rules.specialise(proof, pending.pop(0))
    for condition in reversed(conditions):
        proof = rules.discharge(condition, proof)
    return proof


def at_points(facts: Sequence[Proof], values: Sequence[Term]) -> Iterator[Proof]:
    """Each fact for all vectors or reals, at those of these values that fit its variables in turn."""
    for fact in facts:
        for place, value in enumerate(values if fact.statement.op == "forall" else ()):
            bound = fact.statement.bound[0]
            if not bound.integer and not value.integer and (bound.shape, bound.sign) == (value.shape, value.sign):
                instance = rules.specialise(fact, value)
                yield from (instance, *at_points([instance], values[place + 1 :]))
                break


def closed_subterms(*formulas: Term) -> list[Term]:
    """The subterms that do not depend on a variable bound around them."""
    found: dict[Term, None] = {}

    def visit(node: Term, bound: frozenset[object]) -> None:
        if node not in found:
            for arg in node.args:
                visit(arg, bound | {v.data for v in node.bound})
            if node.free.isdisjoint(bound):
                found[node] = None

    for formula in formulas:
        visit(expand(formula), frozenset())
    return list(found)


def _places(node: Term) -> Iterator[tuple[Hashable, Term]]:
    """The arguments of a call, coordinate or sequence, each with a key for where it stands."""
    if node.op == "var":
        yield from (((node.data, place), arg) for place, arg in enumerate(node.args))
    elif node.op == "at":
        yield from ((("at", size), index) for size, index in zip(node.args[0].shape, node.args[1:], strict=True))
    elif node.op == "iterate":
        yield canonical(with_args(node, _ANY_COUNT, *node.args[1:])), node.args[0]


def arguments_in(ground: Sequence[Term]) -> dict[Hashable, list[Term]]:
    available: dict[Hashable, list[Term]] = {}
    for node in ground:
        for key, arg in _places(node):
            available.setdefault(key, []).append(arg)
            if node.op == "iterate" and (earlier := canonical(arg - 1)).sign:
                available[key].append(earlier)
        if node.is_variable and node.integer and node.data.role in ("index", "turn", "bound"):
            available.setdefault("indices", []).append(node)
    return available


def matching(
    fact: Proof, available: Mapping[Hashable, list[Term]], focus: Sequence[Term], known: Sequence[Proof]
) -> Iterator[Proof]:
    """A vector that no function is applied to is tried at each vector whose length the goal (`focus`) mentions."""
    if is_array_equation(fact.statement):
        fact = rules.arithmetic(coordinatewise(fact.statement), [fact])
    bound, body = list[Term](), expand(fact.statement)
    while is_universal(body):
        bound += body.bound
        body = body.args[-1]
    candidates: dict[Term, dict[Term, Term]] = {v: {} for v in bound}
    for node in subterms(body):
        for key, arg in _places(node):
            for v in bound:
                offset = arg if arg is v or arg.shape or v.shape or v.data not in arg.free else canonical(arg - v)
                if arg is v or (offset is not arg and offset.op == "num"):
                    values = (value if arg is v else canonical(value - offset) for value in available.get(key, ()))
                    candidates[v] |= {canonical(value): value for value in values if value.shape == v.shape}
    for v in bound:
        if not candidates[v] and v.integer:
            candidates[v] = {n: n for n in available.get("indices", ())}
        elif not candidates[v] and v.shape and not any(v in node.args for node in subterms(body) if node.op == "var"):
            candidates[v] = {
                canonical(n.args[0]): n.args[0] for n in focus if n.op == "norm" and n.args[0].shape == v.shape
            }
    for points in itertools.islice(
        itertools.product(*(list(each.values()) for each in candidates.values())), MOST_INSTANCES
    ):
        try:
            yield specialised(fact, points, known)
        except (RuleError, InputError):
            continue
