"""Reports and traces as HTML, for Jupyter."""

from collections.abc import Iterable, Sequence
from html import escape

from attnproof.symbolic.checking.records import ResultReport
from attnproof.symbolic.kernel.verdicts import Verdict

from .terminal import claim_notes, derived_text, failed_step_lines, printer, setting, statement_text

_BACKGROUNDS = {
    Verdict.PROVED: "#1a7f37", Verdict.CONDITIONAL: "#0969da", Verdict.TESTED: "#9a6700", Verdict.UNKNOWN: "#57606a",
    Verdict.ILL_POSED: "#8250df", Verdict.REFUTED: "#cf222e",
}  # fmt: skip


def _badge(verdict: Verdict) -> str:
    style = f"background:{_BACKGROUNDS[verdict]};color:white;border-radius:4px;padding:1px 6px"
    return f'<span style="{style}">{verdict}</span>'


def _code(lines: Iterable[str]) -> str:
    # Jupyter's MathJax leaves <code> alone, so a dollar sign in an author's text stays one.
    return "<br>".join(f'<code style="white-space:pre-wrap">{escape(line)}</code>' for line in lines)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{align};vertical-align:top">{cell}</{tag}>' for cell in cells)
            + "</tr>"
        )

    return (
        "<table>"
        + line([escape(title) for title in header], "th")
        + "".join(line(row, "td") for row in rows)
        + "</table>"
    )


def report_html(report: ResultReport) -> str:
    result, text = report.result, printer(report.result)
    rows = (
        (
            _code([c.name]),
            _badge(c.verdict),
            _code([statement_text(text, result, c), *claim_notes(text, result, c)]),
            _code([derived_text(text, c)]),
        )
        for c in report.claims
    )
    table = _table(("claim", "verdict", "statement", "derived"), rows, "left")
    failed = _code(failed_step_lines(text, report))
    title = f"{escape(result.id)} {_badge(report.verdict)} {escape(result.title)}"
    heading = f'<h4 class="tex2jax_ignore mathjax_ignore">{title}</h4>'
    sections = ((name, lines) for name, lines in setting(text, report).items() if lines)
    details = "".join(f"<details><summary>{name}</summary>{_code(lines)}</details>" for name, lines in sections)
    return heading + details + table + failed


def table_html(title: str, rows: Sequence[Sequence[str]]) -> str:
    return f"<h5>{escape(title)}</h5>" + _table(rows[0], ([_code([cell]) for cell in row] for row in rows[1:]), "right")
