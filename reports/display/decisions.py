"""The prover's answer to one claim: as text, as JSON, as steps and as SMT-LIB."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any

from attnproof.symbolic.checking.decide import Decision
from attnproof.symbolic.kernel.logic.terms import Term
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.stored.proofs import query_of, steps_of
from attnproof.symbolic.syntax.printing import plain_name, source, text
from attnproof.symbolic.syntax.tidy import tidy

from .values import point_json, point_text, printable, side_value

_REASONS = {
    "assume": "hypothesis", "arithmetic": "real arithmetic", "mean_value": "mean value theorem",
    "enclose": "ball arithmetic", "induct": "induction", "admit": "premise",
}  # fmt: skip


@dataclass(frozen=True, repr=False)
class Answer:
    id: str
    claim: str
    decision: Decision

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict

    @property
    def witness(self) -> dict[str, Any] | None:
        """By name: a Fraction, or a term where the hypotheses force an irrational value."""
        found = self.decision.witness
        return None if found is None else {plain_name(symbol): value for symbol, value in found.point.items()}

    @property
    def constant(self) -> Term | None:
        return self.decision.constant

    @property
    def path(self) -> dict[str, Term] | None:
        found = self.decision.path
        return None if found is None else {plain_name(symbol): value for symbol, value in found.values.items()}

    @property
    def remaining(self) -> Term | None:
        return self.decision.remaining

    @property
    def status(self) -> int:
        return {Verdict.PROVED: 0, Verdict.UNKNOWN: 3}.get(self.verdict, 1)

    def __bool__(self) -> bool:
        return self.verdict == Verdict.PROVED

    def steps(self) -> list[str]:
        """The steps that carry the argument, each with its reason and the numbers of the steps that it uses."""
        numbers: dict[Term, int] = {}
        lines: list[str] = []
        behind: dict[Any, list[int]] = {}
        for proof in steps_of(*filter(None, [self.decision.proof])):
            used = behind[proof] = sorted({number for parent in proof.parents for number in behind[parent]})
            schematic = any(symbol.role in ("rule", "hole") for symbol in proof.statement.free)
            if schematic or (proof.rule not in (*_REASONS, "fact", "detach") and proof is not self.decision.proof):
                continue
            if proof.rule == "detach" and proof.statement.op in ("implies", "eq") and proof is not self.decision.proof:
                continue
            if proof.statement not in numbers:
                facts = (
                    dict.fromkeys(step.arguments[0] for step in steps_of(proof) if step.rule == "fact")
                    if proof.rule != "arithmetic"
                    else {}
                )
                reason = _REASONS.get(proof.rule) or (", ".join(facts) if len(facts) in (1, 2, 3) else "rewriting")
                numbers[proof.statement] = len(lines) + 1
                lines.append(
                    f"{len(lines) + 1}. {text(tidy(proof.statement))}   "
                    f"[{reason}{': ' * bool(used)}{', '.join(map(str, used))}]"
                )
            behind[proof] = [numbers[proof.statement]]
        return lines

    def smtlib(self) -> list[str]:
        """Every query that the proof rests on, as a script whose answer is `unsat`."""
        queries = {
            query_of(step): step.statement
            for step in steps_of(*filter(None, [self.decision.proof]))
            if step.rule == "arithmetic"
        }
        return [
            f"; Written by attnproof. The answer must be unsat.\n; goal: {source(goal)}\n"
            f"(set-logic QF_NRA)\n{query}(check-sat)\n"
            for query, goal in queries.items()
        ]

    def to_json(self) -> dict[str, Any]:
        decision, found = self.decision, dict[str, Any](id=self.id, verdict=str(self.verdict), claim=self.claim)
        if decision.constant is not None:
            found |= {
                "constant": source(decision.constant),
                "log_power": decision.log_power,
                "inequality": source(decision.claim),
            }
        if decision.witness is not None:
            found["witness"] = point_json(decision.witness.point)
        if decision.path is not None:
            path = decision.path
            found |= {
                "witness_path": point_json(path.values),
                "path_from": path.start,
                "ratio_at_least": source(path.rate),
            }
        if self.verdict == Verdict.REFUTED:
            found["scope"] = "statement"
        if decision.remaining is not None:
            found["remaining"] = source(decision.remaining)
        return found | ({"notes": decision.notes} if decision.notes else {})

    def details(self) -> list[str]:
        decision, lines = self.decision, []
        if decision.constant is not None:
            lines.append(f"with the constant C = {text(decision.constant)}:  {text(decision.claim)}")
        if (witness := decision.witness) is not None:
            lines += [f"at {point_text(witness.point)}"] if witness.point else []
            if witness.relation is not None:
                lines.append(
                    f"the left side is {side_value(witness.left)} and the right side {side_value(witness.right)}"
                )
        if (path := decision.path) is not None:
            lines.append(f"along {point_text(path.values)}")
            lines.append(
                f"the ratio of the sides is at least {text(tidy(path.rate))} for every whole t >= {path.start}"
            )
        if decision.remaining is not None:
            lines.append(f"remaining goal: {text(tidy(decision.remaining))}")
        return list(map(printable, (*lines, *decision.notes)))

    def __repr__(self) -> str:
        return "\n  ".join((f"{self.verdict}: {printable(self.claim)}", *self.details()))

    def _repr_html_(self) -> str:
        lines = "".join(f"<br>{html.escape(line)}" for line in self.details())
        return f"<p><b>{self.verdict}</b>: <code>{html.escape(self.claim)}</code>{lines}</p>"
