"""`attnproof.unused`: the steps and hints that proofs can do without."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from attnproof.reports.display.terminal import counted
from attnproof.reports.display.values import printable
from attnproof.symbolic.checking.derivation import derivation_of
from attnproof.symbolic.checking.unused import Line, Spare, spare_parts
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.claims.script import Written, results_behind, written_steps
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.syntax.location import is_catalogue, is_toolkit
from attnproof.symbolic.syntax.printing import text

from ..checking.runner import Progress, check
from ..loading.modules import authors_code
from ..loading.targets import Target, resolve
from ..system.sources import package_folder
from .deletable import entangled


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
    status: int  # that of `check`

    def __repr__(self) -> str:
        hints = sum(part.hint is not None for part in self.parts)
        lines = [*map(str, self.parts), *(f"{id} is not examined, since its proof fails" for id in self.passed_over)]
        unused = f"{counted(len(self.parts) - hints, 'step')} and {counted(hints, 'hint')}"
        return printable("\n".join((*lines, f"{counted(self.steps, 'step')} examined; {unused} can go, all together")))

    def to_json(self) -> dict[str, Any]:
        return {"unused": [part._asdict() for part in self.parts], "steps": self.steps, "passed_over": self.passed_over}


def _examined(result: Result, staying: Collection[Line]) -> list[Spare] | None:
    report = check(result, device="cpu")[0]
    holding = [claim.name for claim in report.claims if claim.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)]
    if report.failed_steps or any(claim.status for claim in report.claims) or not holding:
        return None
    return sorted(spare_parts(derivation_of(result), holding, staying), key=lambda part: part.step.number)


def _part(result: Result, spare: Spare) -> Part:
    step, (link, number) = written_steps(result)[spare.step.number], spare.hint or (0, None)
    return Part(step.source, link or None, number, text(step.hints[spare.hint] if spare.hint else step.formula))


def _lines(steps: Iterable[Written]) -> set[Line]:
    return {(step.source, place) for step in steps for place in (None, *step.hints)}


def _is_the_library_s(step: Written) -> bool:
    return Path(step.source.rpartition(":")[0]).resolve().is_relative_to(package_folder("theorems").resolve())


def unused(*targets: Target, progress: Progress = None) -> Unused:
    """A line that runs several times, in a loop or for several of the targets, is listed only if no run needs it."""
    every = resolve(targets)
    pending = [r for r in every if r.proof is not None and not is_toolkit(getattr(r.proof, "__module__", None) or "")]
    found: dict[Result, list[Spare] | None] = {}
    with authors_code(every[0].location):
        others, of_users = results_behind(*every) - set(every), [r for r in pending if not is_catalogue(r.module)]
    needed = _lines(step for result in others for step in written_steps(result))
    needed |= _lines(step for result in of_users for step in written_steps(result) if _is_the_library_s(step))
    for result in pending:
        with authors_code(result.location):
            needed.update(entangled(result))
    while pending:
        for number, result in enumerate(pending, 1):
            if progress is not None:
                progress(f"[{number}/{len(pending)}] {result.id}")
            with authors_code(result.location):
                parts = found[result] = _examined(result, needed)
            needed |= {part.line for part in parts or () if part.is_needed}
            if parts is None:
                needed |= _lines(written_steps(result))
        # A line that stays for one run stays for all, and so does whatever those runs need.
        pending = [r for r, parts in found.items() if any(p.line in needed and not p.is_needed for p in parts or ())]
    spares = [(result, part) for result, parts in found.items() for part in parts or ()]
    lines = {part.line: _part(result, part) for result, part in spares if not part.is_needed}
    passed_over = [result.id for result, parts in found.items() if parts is None]
    return Unused(
        list(lines.values()),
        sum(part.hint is None for _, part in spares),
        passed_over,
        check(every, device="cpu").status,
    )
