"""Rules of inference built from the kernel's. Nothing here is trusted."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from ..kernel import rules
from ..kernel.logic.terms import Term, equal, fresh, make, variable
from ..kernel.rules import NotShown, Proof
from ..run import remembered
from ..syntax.replacement import replaced


def by_arithmetic(goal: Term, facts: Iterable[Proof] = (), seconds: float = 0.1) -> Proof:
    """One step that should be easy. Raises NotShown."""
    given = list(facts)
    for method in ("identity", "linear", "cad"):
        try:
            return rules.arithmetic(goal, given, method, seconds)
        except NotShown as failure:
            if failure.model is not None and method == "cad":
                raise
    return rules.arithmetic(goal, given, "incremental", seconds)


def restate(formula: Term, proof: Proof) -> Proof:
    return proof if proof.statement is formula else by_arithmetic(formula, [proof])


def both(proofs: Sequence[Proof]) -> Proof:
    return rules.arithmetic(make("and", *(proof.statement for proof in proofs)), proofs)


def parts(proof: Proof) -> list[Proof]:
    if proof.statement.op != "and":
        return [proof]
    return list(_conjuncts(proof))


@remembered
def _conjuncts(proof: Proof) -> tuple[Proof, ...]:
    return tuple(piece for part in proof.statement.args for piece in parts(rules.arithmetic(part, [proof])))


def cut(proof: Proof, hypothesis: Term, support: Proof) -> Proof:
    """Replace a hypothesis by a proof of it."""
    return rules.detach(rules.discharge(hypothesis, proof), support)


def by_cases(condition: Term, if_true: Proof, if_false: Proof, otherwise: Term | None = None) -> Proof:
    """From the same statement under `condition` and under `otherwise`, which by default is its negation."""
    branches = [
        rules.discharge(condition, if_true),
        rules.discharge(~condition if otherwise is None else otherwise, if_false),
    ]
    return by_arithmetic(if_true.statement, branches)


class Rule:
    """A proved implication between schematic formulas, applied by naming its variables."""

    def __init__(self, variables: Sequence[Term], conditions: Sequence[Term], prove: Callable[..., Proof]) -> None:
        self._variables, self._conditions, self._prove = variables, conditions, prove

    @remembered
    def _general(self) -> Proof:
        proof = self._prove(*map(rules.assume, self._conditions))
        for condition in reversed(self._conditions):
            proof = rules.discharge(condition, proof)
        return proof

    def __call__(self, values: Sequence[Term], *supports: Proof) -> Proof:
        result = rules.instantiate(self._general(), {v.data: x for v, x in zip(self._variables, values, strict=True)})
        for support in supports:
            result = rules.detach(result, support)
        return result


_a, _b, _x, _y = (variable(name, role="rule") for name in "abxy")
_sum = {
    strict: Rule(
        (_a, _b, _x, _y),
        (_a < _b if strict else _a <= _b, _x <= _y),
        lambda *given, strict=strict: by_arithmetic(make("lt" if strict else "le", _a + _x, _b + _y), given),
    )
    for strict in (False, True)
}


def added(proofs: Sequence[Proof]) -> Proof:
    """The sum of inequalities written with <=; the first may be strict. No solver sees their terms."""
    return reduce(lambda p, q: _sum[p.statement.op == "lt"]((*p.statement.args, *q.statement.args), p, q), proofs)


def flipped(equation: Proof) -> Proof:
    return rules.arithmetic(equal(*reversed(equation.statement.args)), [equation])


def _context(root: Term, old: Term) -> tuple[Term, Term]:
    hole = variable(f"hole{root.height}", shape=old.shape, role="hole")
    if hole.data in root.free:
        hole = fresh("hole", shape=old.shape, role="hole")
    return hole, replaced(root, {old: hole})


def rewritten(root: Term, equation: Proof) -> Proof:
    """With a = b: root = root[b for a], or for a formula, root[b for a] implies root."""
    return rules.rewrite(equation, *_context(root, equation.statement.args[0]))


def rewritten_fact(fact: Proof, equation: Proof) -> Proof:
    hole, context = _context(fact.statement, equation.statement.args[0])
    if hole.data not in context.free:
        return fact
    return rules.detach(rules.rewrite(flipped(equation), hole, context), fact)


def chained(first: Proof, second: Proof) -> Proof:
    """From a = b and b = c, a = c."""
    (a, b), (other, c) = first.statement.args, second.statement.args
    if a is b or other is c:
        return second if a is b else first
    hole = fresh("hole", shape=a.shape, role="hole")
    return rules.detach(rules.rewrite(flipped(second), hole, equal(a, hole)), first)
