"""An author's hints: an intermediate bound, a case split, a substitution. Each is proved before it is used."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from ..kernel.errors import InputError, RuleError
from ..kernel.logic.substitution import substitute
from ..kernel.logic.terms import Domain, Term, conjunction, equal, free_symbols, implies, use, variable
from ..kernel.rules import Proof
from ..sampling.limits import isolate
from ..syntax.parser import Parser
from ..syntax.printing import text
from ..syntax.replacement import replaced
from .chains import Prove
from .inference import by_arithmetic, by_cases
from .knowledge import Setting
from .refine import easily
from .variables import changing


class Hint(NamedTuple):
    kind: Literal["have", "cases", "let"]
    formula: Term


def read_hint(written: str | Term | Hint, parser: Parser) -> Hint:
    """Such as `x <= y`, `cases x <= 1` or `let t = log(x)`."""
    if not isinstance(written, str):
        return written if isinstance(written, Hint) else Hint("have", written)
    found = re.fullmatch(r"\s*(have|cases?|split|let|substitute)\b:?\s+(?![-+*/^<>=]+\s)(.*)", written, re.DOTALL)
    word, formula = (found[1], found[2]) if found else ("have", written)
    hint = Hint(
        "have" if word == "have" else "let" if word in ("let", "substitute") else "cases", parser.formula(formula)
    )
    if hint.kind == "let" and hint.formula.op != "eq":
        raise InputError(f"a substitution is an equation, such as 'let t = log(x)', not '{formula}'")
    return hint


class Guided:
    """Follows hints. `notes` says which were of no use, and `remaining` holds the last goal that was not shown."""

    def __init__(self, hints: Sequence[Hint]) -> None:
        self._hints = hints
        self.notes: dict[int, str] = {}
        self.remaining: Term | None = None

    def prove(
        self, setting: Setting, goal: Term, prove: Prove, done: int = 0, hints: Sequence[Hint] | None = None
    ) -> Proof | None:
        hints = self._hints if hints is None else hints
        if done == len(hints):
            proof = prove(setting, goal)
            cases = setting.cache.get("cases", ())
            self.remaining = self.remaining if proof else implies(conjunction(cases), goal)
            return proof

        def onwards(inner: Setting, claim: Term, rest: Sequence[Hint] = hints) -> Proof | None:
            return self.prove(inner, claim, prove, done + 1, rest)

        kind, formula = hints[done]
        self.notes.pop(done, None)
        if kind == "let":
            return self._substitute(setting, goal, formula, done, hints, onwards, prove)
        if not formula.free <= set(setting.symbols):
            raise InputError(f"the hint {text(formula)} has a variable that the claim lacks")
        if kind == "cases":
            if_true = onwards(_case(setting, formula), goal)
            if_false = if_true and onwards(_case(setting, ~formula), goal)
            return by_cases(formula, if_true, if_false) if if_true and if_false else None
        shown = prove(setting, formula)
        if shown is None:
            self.notes[done] = f"the hint {text(formula)} was not shown, and so not used"
        inner = setting if shown is None else setting.knowing([shown, *setting.facts])
        inner.cache["cases"] = setting.cache.get("cases", ())
        return onwards(inner, goal)

    def _substitute(
        self,
        setting: Setting,
        goal: Term,
        equation: Term,
        done: int,
        hints: Sequence[Hint],
        onwards: Callable[..., Proof | None],
        prove: Prove,
    ) -> Proof | None:
        """Proves the goal in the new variable, for all its values, and then takes the one that gives the old back."""
        fresh = [symbol for symbol in free_symbols(equation) if symbol not in setting.symbols]
        if len(fresh) != 1:
            raise InputError(f"the substitution {text(equation)} must bring exactly one new variable")
        new_value = _solved(equation, use(fresh[0]))
        if new_value is None:
            self.notes[done] = f"{text(equation)} could not be solved for {fresh[0].name}, and so was not used"
            return onwards(setting, goal)
        domain = Domain.POSITIVE if easily(setting, new_value > 0) else Domain.REAL
        new = variable(fresh[0].name, domain)
        rest = [Hint(kind, substitute(formula, {fresh[0]: new})) for kind, formula in hints]
        old, old_value, back = new_value, new, by_arithmetic(equal(new_value, new_value))
        for symbol in free_symbols(new_value):
            candidate = _solved(substitute(equation, {fresh[0]: new}), use(symbol))
            if candidate is not None and (
                shown := prove(setting, equal(substitute(candidate, {new.data: new_value}), use(symbol)))
            ):
                old, old_value, back = use(symbol), candidate, shown
                break
        rest = [Hint(kind, replaced(formula, {old: old_value})) for kind, formula in rest]
        try:
            return changing(setting, goal, old, old_value, new, new_value, back, partial(onwards, rest=rest))
        except RuleError:
            return None


def _solved(equation: Term, x: Term) -> Term | None:
    values = (isolate(a, b, x) for a, b in (equation.args, reversed(equation.args)))
    return next((value for value in values if value is not None), None)


def _case(setting: Setting, condition: Term) -> Setting:
    inner = setting.assuming(condition)
    inner.cache["cases"] = (*setting.cache.get("cases", ()), condition)
    return inner
