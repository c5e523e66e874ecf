"""Proves a goal as an author would by a lemma in fresh variables: each compound term that recurs becomes a variable."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from ..kernel import rules
from ..kernel.errors import InputError, RuleError
from ..kernel.logic.normal import canonical
from ..kernel.logic.operators import COORDINATEWISE
from ..kernel.logic.substitution import expand, substitute, with_args
from ..kernel.logic.terms import Domain, Term, variable
from ..kernel.rules import Proof
from ..prover.inference import by_arithmetic, cut
from ..prover.strategies import EFFORTS
from .scalars import ScalarGoal, is_scalar_formula


def _is_open(node: Term) -> bool:
    """Whether its arguments are scalars or formulas that the scalar prover can see into."""
    return (node.is_formula or node.op in COORDINATEWISE) and not node.bound and not any(a.shape for a in node.args)


def _recurring(formulas: Sequence[Term]) -> list[Term]:
    """The largest terms with several parents. What is only ever met inside one such term is not counted again."""
    parents, seen = Counter[Term](), set[Term]()

    def visit(node: Term) -> None:
        parents[node] += 1
        if node not in seen and _is_open(node):
            seen.add(node)
            for arg in node.args:
                visit(arg)

    for formula in formulas:
        visit(formula)

    def is_whole(node: Term) -> bool:
        """It hides nothing that the other formulas speak of, apart from plain symbols."""
        inner = (arg for arg in node.args if not arg.is_variable and arg.free) if _is_open(node) else ()
        return all(parents[arg] == 1 and is_whole(arg) for arg in inner)

    compound = (node for node in parents if node.free and not node.is_formula and not node.is_variable)
    return [
        node for node in compound if not _is_open(node) or (parents[node] > 1 and _has_atom(node) and is_whole(node))
    ]


def _has_atom(node: Term) -> bool:
    return any(map(_has_atom, node.args)) if _is_open(node) else bool(node.args)


def in_general(goal: Term, named: Sequence[Proof], others: Sequence[Proof]) -> Proof | None:
    """From the `named` facts, and those of the `others` that speak of nothing new."""
    facts = {expand(fact.statement): fact for fact in named if is_scalar_formula(fact.statement)}
    hidden = {
        node: variable(f"any{place}", Domain.of(node.integer, node.sign), role="general")
        for place, node in enumerate(_recurring([expand(goal), *facts]))
    }
    alike = {canonical(node): name for node, name in reversed(hidden.items())}

    def general(node: Term) -> Term:
        if node in hidden or not (_is_open(node) or node.is_variable):
            return alike.get(canonical(node), node)
        return with_args(node, *map(general, node.args))

    target, supports = general(expand(goal)), {general(formula): fact for formula, fact in facts.items()}
    known = target.free.union(*(formula.free for formula in supports))
    for fact in (fact for fact in others if is_scalar_formula(fact.statement) and fact not in named):
        if (formula := general(expand(fact.statement))).free <= known and not formula.height:
            supports.setdefault(formula, fact)
    if (proof := ScalarGoal(target, list(map(rules.assume, supports))).prove(EFFORTS[0])) is None:
        return None
    values, used = {name.data: node for node, name in hidden.items()}, proof.hypotheses
    with suppress(RuleError, InputError):
        proof = rules.instantiate(proof, values)
        for formula in (formula for formula in supports if formula in used):
            instance = substitute(formula, values)
            proof = cut(proof, instance, by_arithmetic(instance, [supports[formula]]))
        return by_arithmetic(goal, [proof])
    return None
