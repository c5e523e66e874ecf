"""`attnproof.unused`: the steps and hints that proofs can do without."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from attnproof.numeric.forward.arrays import Arrays
from attnproof.reports.display.terminal import counted
from attnproof.reports.display.values import printable
from attnproof.symbolic.checking.derivation import derivation_of
from attnproof.symbolic.checking.unused import Spare, spare_parts
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.syntax.printing import text

from ..checking.runner import Progress, check_one
from ..loading.modules import authors_code
from ..loading.targets import Target, resolve


class Part(NamedTuple):
    """A step as it is written, or one of its hints. `link` counts the links of a chain, and `hint` a list, from 1."""

    at: str
    link: int | None
    hint: int | None
    formula: str

    def __str__(self) -> str:
        what = "this step" if self.hint is None else f"hint {self.hint}" + f" of link {self.link}" * bool(self.link)
        return f"{self.at}: {what} is not needed: {self.formula}"


@dataclass(repr=False)
class Unused:
    parts: list[Part]
    steps: int  # that were examined
    passed_over: list[str]  # the ids of results with a step that was not shown, or with no proved claim

    def __repr__(self) -> str:
        hints = sum(part.hint is not None for part in self.parts)
        lines = [*map(str, self.parts), *(f"{id} is not examined, since its proof fails" for id in self.passed_over)]
        unused = f"{counted(len(self.parts) - hints, 'step')} and {counted(hints, 'hint')}"
        return printable("\n".join((*lines, f"{counted(self.steps, 'step')} examined; {unused} can go, all together")))

    def to_json(self) -> dict[str, Any]:
        return {"unused": [part._asdict() for part in self.parts], "steps": self.steps, "passed_over": self.passed_over}


def examined(result: Result) -> Iterator[Spare] | None:
    report = check_one(result, Arrays())
    holding = [claim.name for claim in report.claims if claim.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)]
    is_open = any(claim.status for claim in report.claims)
    return None if report.failed_steps or is_open or not holding else spare_parts(derivation_of(result), holding)


def unused(*targets: Target, progress: Progress = None) -> Unused:
    """A line that runs several times, in a loop or for several results, is listed only if no run needs it."""
    results = [result for result in resolve(targets) if result.proof is not None]
    found: dict[tuple[str, Any], Part] = {}
    needed, steps, passed_over = set[tuple[str, Any]](), 0, []
    for number, result in enumerate(results, 1):
        if progress is not None:
            progress(f"[{number}/{len(results)}] {result.id}")
        with authors_code(result.location):
            if (parts := examined(result)) is None:
                passed_over.append(result.id)
                needed |= {(s.source, place) for s in derivation_of(result).script.steps for place in (None, *s.hints)}
            for step, hint, is_needed in sorted(parts or (), key=lambda part: part.step.number):
                steps += hint is None
                link, place = hint or (0, None)
                formula = step.formula if hint is None else step.hints[hint][0]
                found.setdefault((step.source, hint), Part(step.source, link or None, place, text(formula)))
                needed |= {(step.source, hint)} if is_needed else set()
    return Unused([part for key, part in found.items() if key not in needed], steps, passed_over)
