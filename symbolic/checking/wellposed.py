"""Proofs that a statement's terms are defined, or a point where one is not."""

from collections.abc import Callable, Sequence

from ..kernel import rules
from ..kernel.evaluate import Point
from ..kernel.logic.definedness import Condition, conditions
from ..kernel.logic.terms import FALSE, Term, equal
from ..kernel.rules import Proof
from ..kernel.verdicts import is_undefined_at
from ..prover.inference import restate
from ..sampling.explorer import SMALL_SIZES, Explorer
from ..tactics.inequalities import opened

Prove = Callable[[Term, Sequence[Proof]], Proof | None]


def without_guards(
    goal: Term,
    prove: Callable[[Term, tuple[Term, ...]], Proof | None],
    around: Sequence[Term],
    ranges: tuple[Term, ...] = (),
) -> Proof | None:
    """Most conditions need only the ranges of their own indices, and recur under many guards."""
    if goal.op == "forall":
        x, body = opened(goal, *ranges, *around)
        inner = without_guards(body, prove, around, ranges)
        return inner and restate(goal, rules.generalise(x, inner))
    if goal.op == "implies":
        guard, body = goal.args
        is_range = guard.op == "le" and all(side.integer for side in guard.args)
        inner = without_guards(body, prove, around, (*ranges, guard) if is_range else ranges)
        return inner and rules.discharge(guard, inner)
    return prove(goal, tuple(guard for guard in ranges if guard.free & goal.free))


def show_hypotheses_defined(
    hypotheses: Sequence[Term], prove: Prove
) -> tuple[list[Proof], list[Term], list[Condition]]:
    """The proofs found, the hypotheses that may be used, and the conditions left open. The order does not matter."""
    proofs: dict[Term, Proof] = {}
    usable: list[Term] = []
    tried: set[tuple[Term, int]] = set()

    def shown(need: Condition) -> bool:
        if need.formula not in proofs and (need.formula, len(usable)) not in tried:
            tried.add((need.formula, len(usable)))
            if (proof := prove(need.formula, list(map(rules.assume, usable)))) is not None:
                proofs[need.formula] = proof
        return need.formula in proofs

    pending = sorted(dict.fromkeys(hypotheses), key=lambda hypothesis: len(conditions(hypothesis)))
    while pending:
        before = len(usable)
        for hypothesis in list(pending):
            if all(map(shown, conditions(hypothesis))):
                usable.append(hypothesis)
                pending.remove(hypothesis)
        if len(usable) == before:
            break
    left = [need for hypothesis in pending for need in conditions(hypothesis) if need.formula not in proofs]
    return list(proofs.values()), [h for h in dict.fromkeys(hypotheses) if h in usable], left


def undefined_point(
    hypotheses: Sequence[Term],
    usable: Sequence[Term],
    needs: Sequence[Condition],
    explorer: Callable[[Sequence[Term]], Explorer],
) -> tuple[Condition, Point] | None:
    """A point where a condition fails, and every hypothesis that has a value holds."""
    for need in needs:
        others = [h for h in hypotheses if h in usable or need not in conditions(h)]

        def accepts(point: Point, need: Condition = need) -> bool:
            return is_undefined_at(hypotheses, frozenset(usable), need, point)

        tries = [(need.formula, list[Term]())]
        tries += [(need.formula, [equal(need.formula.args[0], 0)])] if need.formula.op == "ne" else []
        if need.weakest is not FALSE:  # the plainest exponents are whole, and a negative number has those powers
            tries.append((need.weakest, []))
        for goal, extra in tries:
            point = explorer([*others, *extra]).counterexample(goal, accepts, patterns=(*SMALL_SIZES[:3], (2, 1)))
            if point is not None:
                return need, point
    return None
