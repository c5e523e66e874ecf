"""A Markdown page that gives each result's statement, for a reader who looks for a lemma."""

from collections.abc import Sequence
from typing import NamedTuple

from attnproof.symbolic.checking.records import ResultReport

from .errata import escaped
from .parts import defined_things
from .templating import render
from .terminal import import_line, printer, setting, statement_text
from .values import printable


class Entry(NamedTuple):
    id: str
    title: str
    verdict: str
    lines: list[str]


def _entry(report: ResultReport) -> Entry:
    result, text = report.result, printer(report.result)
    defined_things(text.names, *result.terms())
    claims = [f"{claim.name}: {statement_text(text, result, claim)}" for claim in report.claims]
    premises = sorted({f"{premise.name} ({premise.kind})" for claim in report.claims for premise in claim.premises})
    parts = setting(text, report) | {"Claims": claims, "Premises": premises}
    lines = [line for title, body in parts.items() if body for line in (title, *(f"  {each}" for each in body))]
    shown = (" ".join(printable(line).splitlines()) for line in (import_line(result), *lines) if line)
    return Entry(report.id, escaped(result.title), report.verdict, list(shown))


def page(reports: Sequence[ResultReport]) -> str:
    groups: dict[str, list[Entry]] = {}
    for report in reports:
        groups.setdefault(report.id.rpartition("/")[0].partition("/")[0], []).append(_entry(report))
    return render("index.md.j2", groups=[(escaped(name) or "Results", own) for name, own in groups.items()]).rstrip()
