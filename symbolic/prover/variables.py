"""Changes of variable. The goal is proved in the new variable for all its values, and then taken at the right one."""

from functools import partial

from ..kernel import rules
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import expand, renamed, substitute, with_args
from ..kernel.logic.terms import ONE, Domain, Term, equal, use, variable
from ..kernel.rules import Proof
from ..sampling.limits import solve_for
from ..syntax.replacement import replaced
from .algebra import ORDERS
from .chains import Prove
from .inference import by_arithmetic, cut, flipped, restate
from .knowledge import Setting
from .refine import easily


def changing(
    setting: Setting, goal: Term, old: Term, by: Term, new: Term, value: Term, back: Proof, prove: Prove
) -> Proof | None:
    """Puts `by`, a term in the variable `new`, for `old`. `back` shows that `by` is `old` where `new` is `value`."""
    hole = variable("old", role="hole")
    least = (
        old >= 1 if old.integer and old.sign == Sign.POSITIVE else old > 0 if old.sign == Sign.POSITIVE else old >= 0
    )
    facts = [*setting.facts, *([by_arithmetic(least)] if old.sign else [])]
    contexts = [replaced(expand(formula), {old: hole}) for formula in (goal, *(fact.statement for fact in facts))]
    target, *moved = (substitute(context, {hole.data: by}) for context in contexts)
    link = [] if old.is_variable else [equal(new, value)]
    symbols = [*(symbol for symbol in setting.symbols if use(symbol) is not old), new.data]
    inner = Setting(map(rules.assume, (*moved, *link)), symbols)
    proof = prove(inner, target)
    if proof is None:
        return None
    proof = rules.instantiate(proof, {new.data: value})
    before = (
        restate(substitute(context, {hole.data: old}), fact) for context, fact in zip(contexts[1:], facts, strict=True)
    )
    supports = [
        rules.detach(rules.rewrite(back, hole, context), fact)
        for context, fact in zip(contexts[1:], before, strict=True)
    ]
    own = {hypothesis for fact in setting.facts for hypothesis in fact.hypotheses}
    for hypothesis in sorted(proof.hypotheses - own, key=lambda formula: formula.key):
        support = next((each for each in supports if each.statement is hypothesis), None) or easily(setting, hypothesis)
        if support is None:
            return None
        proof = cut(proof, hypothesis, support)
    return restate(goal, rules.detach(rules.rewrite(flipped(back), hole, contexts[0]), proof))


def with_slack(setting: Setting, goal: Term, prove: Prove) -> Proof | None:
    """Writes each variable that a term bounds as that term times a ratio, so that the term can cancel in the goal."""
    for fact in (fact for fact in setting.facts if fact.statement.op in ORDERS or fact.statement.op == "eq"):
        for x in (side for side in fact.statement.args if side.is_variable and side.data in goal.free):
            limit = solve_for(fact.statement, x) if x.data.role != "slack" else None
            if limit is None or not limit.bound.free or x.sign != Sign.POSITIVE:
                continue
            if (positive := easily(setting, limit.bound > 0)) is not None:
                ratio = renamed(variable("r", Domain.POSITIVE, role="slack"), setting.symbols)
                back = by_arithmetic(equal(limit.bound * (x / limit.bound), x), [positive])
                onwards = partial(_with_ratio, substitute(fact.statement, {x.data: limit.bound * ratio}), ratio, prove)
                return changing(setting, goal, x, limit.bound * ratio, ratio, x / limit.bound, back, onwards)
    return prove(setting, goal)


def _with_ratio(bound: Term, ratio: Term, prove: Prove, setting: Setting, goal: Term) -> Proof | None:
    """The bound on the variable gives way to the plain one on its ratio."""
    plain = with_args(bound, *(ratio if ratio.data in side.free else ONE for side in bound.args))
    if (shown := easily(setting, plain)) is None:
        return None
    facts = [shown, *(fact for fact in setting.facts if fact.statement is not expand(bound))]
    return with_slack(Setting(facts, setting.symbols), goal, prove)
