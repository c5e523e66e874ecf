"""Rewriting that every strategy gains from: logarithms spread over factors, and |.|, max and min resolved."""

from collections.abc import Callable
from functools import partial

from ..kernel import rules
from ..kernel.logic.normal import canonical
from ..kernel.logic.substitution import expand
from ..kernel.logic.terms import TRUE, Term, conjunction, equal, subterms
from ..kernel.rules import Proof
from . import powers
from .chains import PIECEWISE, pieces
from .inference import by_arithmetic, rewritten, rewritten_fact
from .knowledge import Setting
from .refine import easily, logarithm


def branches(node: Term) -> list[tuple[Term, Term]]:
    """For each piece of a piecewise term: when it applies, and the piece."""
    found, every = [], pieces(node)
    for place, piece in enumerate(every):
        others = (*every[:place], *every[place + 1 :])
        wins = [piece <= other if node.op == "min" else piece >= other for other in others]
        found.append((conjunction(wins), piece))
    return found


def _equation(setting: Setting, node: Term) -> Proof | None:
    if node.op in PIECEWISE and len(node.args) <= 4:
        for condition, piece in branches(node):
            if (shown := easily(setting, condition)) is not None:
                return by_arithmetic(equal(node, piece), [shown])
        return None
    power = logarithm(setting, node.args[0]) if node.op == "log" else None
    return None if power is None or canonical(power.exponent) is canonical(node) else powers.as_logarithm(power)


def _next_equation(setting: Setting, formula: Term) -> Proof | None:
    nodes = (node for node in subterms(formula) if node.op in (*PIECEWISE, "log"))
    return next(
        filter(None, (setting.remembered(("equation", n), partial(_equation, setting, n)) for n in nodes)), None
    )


def simplified(setting: Setting, goal: Term) -> tuple[Term, Callable[[Proof], Proof]]:
    """A simpler goal, and the way from its proof to the goal's."""
    steps: list[Proof] = []
    current = expand(goal)
    while len(steps) < 40 and (equation := _next_equation(setting, current)) is not None:
        steps.append(rewritten(current, equation))
        current = steps[-1].statement.args[0]

    def back(proof: Proof) -> Proof:
        for step in reversed(steps):
            proof = rules.detach(step, proof)
        return proof if proof.statement is goal else rules.arithmetic(goal, [proof])

    return current, back


def simplified_setting(setting: Setting) -> Setting:
    """Facts with their logarithms spread. The facts as they were stay, where the rewriting lost something."""
    if "simplified" not in setting.cache:
        facts = []
        for fact in setting.facts:
            current = rules.arithmetic(expand(fact.statement), [fact])
            for _ in range(20):
                logs = (n for n in subterms(current.statement) if n.op == "log")
                equation = next((e for n in logs if (e := _next_equation(setting, n)) is not None), None)
                if equation is None:
                    break
                current = rewritten_fact(current, equation)
            facts.append(fact if canonical(current.statement) is TRUE else current)
        changed = any(
            canonical(new.statement) is not canonical(old.statement)
            for new, old in zip(facts, setting.facts, strict=True)
        )
        result = setting.knowing(facts) if changed else setting
        setting.cache["simplified"] = result.cache["simplified"] = result
    found: Setting = setting.cache["simplified"]
    return found
