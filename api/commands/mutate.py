"""`attnproof.mutate`: which broken twins of a result are still proved, and whether those are right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from attnproof.numeric.checks.counterexamples import counterexample
from attnproof.numeric.checks.crosscheck import cross_check
from attnproof.numeric.forward.arrays import Arrays
from attnproof.reports.display.values import printable
from attnproof.symbolic.checking.derivation import derivation_of
from attnproof.symbolic.checking.evidence import check_claim
from attnproof.symbolic.checking.records import ClaimReport, ResultReport
from attnproof.symbolic.claims.mutants import mutants
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.verdicts import Verdict

from ..checking.dispatch import Answer, Item, Where, answers
from ..checking.runner import Progress, check
from ..loading.modules import authors_code
from ..loading.targets import Target
from ..system.collector import rare_collections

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


def _fate(item: tuple[Result, Result, Sequence[str]]) -> Answer:
    """A claim that stays proved also faces the search and the cross-checks; if it fails there, that is raised."""
    (result, twin, names), claims = item, list[ClaimReport]()
    with authors_code(result.location), derivation_of(twin).watching_the_clock():
        derivation_of(result).share_with(twin)
        for name in names:
            claims.append(check_claim(derivation_of(twin), twin.claims[name], counterexample, True, SECONDS_PER_PROOF))
            if claims[-1].verdict in (Verdict.REFUTED, Verdict.ILL_POSED):
                break
        cross_check(ResultReport(twin, claims), Arrays(), thorough=False)
    worst = max(claims, key=lambda claim: claim.verdict.rank)
    survived = worst.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)
    is_final = not (worst.is_open and derivation_of(twin).was_stopped)
    return Answer(("survived", "") if survived else (str(worst.verdict), worst.name), is_final)


def _fates(report: ResultReport, where: Where, progress: Progress) -> list[Fate]:
    result, settled = report.result, [c for c in report.claims if c.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)]
    names = [claim.name for claim in sorted(settled, key=lambda c: not result.problem(c.statement).about_output)]
    twins, items, found = [m for m in mutants(result) if m.claim in ("", *names)] if names else [], [], {}
    with authors_code(result.location):
        for place, mutant in enumerate(twins):
            (twin := mutant.make()).errata = {}
            items.append(Item((result, twin, [mutant.claim] if mutant.claim else names), place, result.location))
    for place, outcome, _ in answers(partial(_fate), items, where):
        found[place] = Fate(result.id, twins[place].kind, twins[place].description, *outcome)
        if progress is not None:
            progress(f"[{len(found)}/{len(twins)}] {result.id}: {twins[place].description}")
    return [found[place] for place in sorted(found)]


@rare_collections()
def mutate(
    *targets: Target,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    progress: Progress = None,
) -> Mutations:
    """Only the claims that are proved as stated can fall. Each fate is cached, so an interrupted run resumes."""
    reports = check(*targets, device="cpu", jobs=jobs, scheduler=scheduler, fresh=fresh, progress=progress)
    return Mutations([fate for report in reports for fate in _fates(report, Where(jobs, scheduler, fresh), progress)])
