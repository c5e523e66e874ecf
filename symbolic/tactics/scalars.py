"""Hands a goal to the scalar prover, with each sum, inner product and named function as a variable."""

from collections.abc import Mapping, Sequence

from ..kernel import rules
from ..kernel.clock import charge, spent, stops
from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.operators import COORDINATEWISE
from ..kernel.logic.substitution import substitute, unfold, with_args
from ..kernel.logic.terms import TRUE, Domain, Term, add, free_symbols, mul, subterms, variable
from ..kernel.rules import NotShown, Proof
from ..prover.inference import by_arithmetic, cut
from ..prover.knowledge import Setting
from ..prover.strategies import EFFORTS, Effort, search
from ..run import current


def is_scalar_formula(formula: Term) -> bool:
    if formula.op in ("and", "or", "not", "implies"):
        return all(map(is_scalar_formula, formula.args))
    return formula.op != "forall" and not formula.args[0].shape


class Abstraction:
    def __init__(self, whole: Mapping[Term, Term]) -> None:
        """`whole` maps the normal forms of squared lengths that are not to be expanded to the lengths."""
        self.variables: dict[Term, Term] = {}
        self._whole, self._done = whole, dict[Term, Term]()

    def __call__(self, written: Term) -> Term:
        if (known := self._done.get(written)) is None:
            known = self._done[written] = self._abstracted(unfold(written))
        return known

    def _abstracted(self, node: Term) -> Term:
        if node.op in ("num", "pi") or node.is_variable:
            return node
        squared_norm = node.op == "pow" and unfold(node.args[0]).op == "norm" and node.args[1].op == "num"
        if (node.is_formula or node.op in COORDINATEWISE) and not squared_norm:
            return with_args(node, *map(self, node.args))
        if canonical(node) in self._whole:
            return self._variable(self._whole[canonical(node)] ** 2)
        # Powers are written as products, since the square of a norm would turn into an inner product again.
        return add(*(
            mul(c, *(self._atom(a) if e > 0 else 1 / self._atom(a) for a, e in m for _ in range(abs(e))))
            for m, c in P.ordered(normal(node))
        ))  # fmt: skip

    def _atom(self, node: Term) -> Term:
        if node.op == "pi" or node.is_variable or (node.op in COORDINATEWISE and not _is_root_of_norm(node)):
            return self(node)
        return self._variable(node)

    def _variable(self, node: Term) -> Term:
        name = f"atom{len(self.variables)}"
        return self.variables.setdefault(node, variable(name, Domain.of(node.integer, node.sign), role="atom"))


def _is_root_of_norm(node: Term) -> bool:
    return node.op == "pow" and node.args[0].op == "norm"


class ScalarGoal:
    def __init__(self, goal: Term, facts: Sequence[Proof], lengths: Sequence[Term] = ()) -> None:
        self._goal, self._abstract = goal, Abstraction({canonical(length**2): length for length in lengths})
        self.facts = facts
        self._target = self._abstract(goal)
        usable = (fact for fact in facts if is_scalar_formula(fact.statement) and canonical(fact.statement) is not TRUE)
        self._supports = {self._abstract(fact.statement): fact for fact in usable}
        self._setting = Setting(map(rules.assume, self._supports), free_symbols(self._target))

    def prove(self, effort: Effort) -> Proof | None:
        key = (self._target, frozenset(self._supports), effort)  # with variables for its terms, a goal often recurs
        before, stopped, table = spent(), stops(), current().table(ScalarGoal)
        proof, work = table.kept(key, lambda: (search(self._setting, self._target, [effort]), spent() - before))
        if proof is None and stops() > stopped:
            del table[key]
        charge(work - (spent() - before))  # the same, whether or not the answer was at hand
        if proof is None:
            return _by_congruence(self._goal, list(self._supports.values())) if effort in EFFORTS[:2] else None
        atoms = {name.data: node for node, name in self._abstract.variables.items()}
        used = [formula for formula in self._supports if formula in proof.hypotheses]
        proof = rules.instantiate(proof, atoms)
        for formula in used:
            instance = substitute(formula, atoms)
            proof = cut(proof, instance, by_arithmetic(instance, [self._supports[formula]]))
        return by_arithmetic(self._goal, [proof])


def _by_congruence(goal: Term, facts: list[Proof]) -> Proof | None:
    """Variables forget what an indicator means, and that f(a) = f(b) where a = b; the kernel's arithmetic knows."""
    nodes = subterms(canonical(goal))
    if not any(node.op == "indicator" or (node.op == "var" and node.args and not node.shape) for node in nodes):
        return None
    try:
        return rules.arithmetic(goal, [fact for fact in facts if not fact.premises], "cad", 0.02)
    except NotShown:
        return None
