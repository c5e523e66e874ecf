"""A Markdown page of what fails as printed, and of every result's verdict."""

import re
from collections.abc import Iterator, Sequence

from attnproof.symbolic.checking.records import ClaimReport, ResultReport
from attnproof.symbolic.kernel.verdicts import Verdict

from .templating import render

_SECTIONS = {
    "statement": ("False statements", "A certified point meets every hypothesis and breaks the claim."),
    "construction": ("Gaps: the weights", "These weights miss the claim. Others might not."),
    "step": ("Gaps: a line of the proof", "The line is false. The statement might still hold."),
    Verdict.ILL_POSED: ("Ill-posed claims", "A term has no value somewhere under the hypotheses."),
    Verdict.UNKNOWN: ("Not established", "The claim is neither proved nor refuted as printed."),
}


def escaped(text: str) -> str:
    return re.sub(r"([\\`*|<>\[\]&]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.split()))


def _rows(reports: Sequence[ResultReport], kind: str) -> Iterator[list[str]]:
    def is_of_kind(claim: ClaimReport) -> bool:
        return (claim.scope or claim.verdict) == kind

    repairs = {report.result.repairs: report for report in reports}
    for report in reports:
        reasons: dict[str, list[str]] = {}
        for claim in filter(is_of_kind, report.claims):
            reasons.setdefault(claim.erratum or claim.declared_unknown or "Not declared", []).append(claim.name)
        repair = repairs.get(report.result)
        fix = "" if repair is None else f"{repair.verdict.capitalize()}. {' '.join(repair.result.notes)}"
        for place, (reason, names) in enumerate(reasons.items()):
            yield [f"`{report.id}`", *map(escaped, (", ".join(names), reason, "As above" if place and fix else fix))]


def page(reports: Sequence[ResultReport]) -> str:
    sections = [(*_SECTIONS[kind], rows) for kind in _SECTIONS if (rows := list(_rows(reports, kind)))]
    repairs = {report.result.repairs: report.verdict for report in reports}
    checked = {report.result for report in reports}
    verdicts = [
        [f"`{report.id}`", escaped(report.result.title), report.verdict, repairs.get(report.result, "")]
        for report in reports
        if report.result.repairs not in checked
    ]
    return render("errata.md.j2", sections=sections, verdicts=verdicts).rstrip()
