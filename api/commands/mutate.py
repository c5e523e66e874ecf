"""`attnproof.mutate`: which broken twins of a result are still proved, and whether those are right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from attnproof.numeric.checks.counterexamples import counterexample
from attnproof.numeric.checks.crosscheck import cross_check
from attnproof.numeric.forward.arrays import Arrays
from attnproof.reports.display.values import printable
from attnproof.symbolic.checking.derivation import derivation_of
from attnproof.symbolic.checking.evidence import check_claim
from attnproof.symbolic.checking.records import ResultReport
from attnproof.symbolic.claims.mutants import Mutant, mutants
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.verdicts import Verdict

from ..checking.runner import Progress, check_one
from ..loading.modules import authors_code
from ..loading.targets import Target, resolve

SECONDS_PER_PROOF = 6.0


class Fate(NamedTuple):
    id: str
    kind: str
    mutation: str
    outcome: str  # "survived", or the verdict of the claim that fell
    claim: str = ""


@dataclass(repr=False)
class Mutations:
    fates: list[Fate]

    @property
    def survivors(self) -> list[Fate]:
        return [fate for fate in self.fates if fate.outcome == "survived"]

    def __repr__(self) -> str:
        lines = []
        for id in dict.fromkeys(fate.id for fate in self.fates):
            own = [fate for fate in self.fates if fate.id == id]
            counts = ", ".join(f"{n} {outcome}" for outcome, n in Counter(fate.outcome for fate in own).most_common())
            lines.append(f"{id}: {len(own)} mutants: {counts}")
            lines += (f"  survived ({fate.kind}): {fate.mutation}" for fate in own if fate.outcome == "survived")
            lines += (
                f"  '{f.claim}' only {f.outcome} ({f.kind}): {f.mutation}"
                for f in own
                if f.outcome in ("tested", "unknown")
            )
        closing = (
            "Each survivor is still proved, and numerics agree: it marks slack in the result."
            if self.survivors
            else "Nothing survived."
        )
        return printable("\n".join((*lines, closing if self.fates else "There is no proved claim to mutate.")))

    def to_json(self) -> dict[str, Any]:
        return {"mutants": [fate._asdict() for fate in self.fates], "survivors": len(self.survivors)}


def fate_of(result: Result, mutant: Mutant, names: Sequence[str]) -> Fate:
    """A claim that stays proved also faces the search and the cross-checks; if it fails there, that is raised."""
    twin = mutant.make()
    twin.errata = {}
    derivation_of(result).share_with(twin)
    claims = []
    for name in names:
        claims.append(
            check_claim(
                derivation_of(twin), twin.claims[name], counterexample, thorough=True, seconds=SECONDS_PER_PROOF
            )
        )
        if claims[-1].verdict in (Verdict.REFUTED, Verdict.ILL_POSED):
            break
    cross_check(ResultReport(twin, claims), Arrays(), thorough=False)
    worst = max(claims, key=lambda claim: claim.verdict.rank)
    survived = worst.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)
    return Fate(
        result.id,
        mutant.kind,
        mutant.description,
        "survived" if survived else str(worst.verdict),
        "" if survived else worst.name,
    )


def mutate(*targets: Target, progress: Progress = None) -> Mutations:
    """Only the claims that are proved as stated can fall."""
    fates = []
    for result in resolve(targets):
        settled = [c for c in check_one(result, Arrays()).claims if c.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)]
        names = [
            claim.name for claim in sorted(settled, key=lambda claim: not result.problem(claim.statement).about_output)
        ]
        twins = [m for m in mutants(result) if m.claim in ("", *names)] if names else []
        for number, mutant in enumerate(twins, 1):
            if progress is not None:
                progress(f"[{number}/{len(twins)}] {result.id}: {mutant.description}")
            with authors_code(result.location):
                fates.append(fate_of(result, mutant, [mutant.claim] if mutant.claim else names))
    return Mutations(fates)
