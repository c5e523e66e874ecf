"""One result as a file that a paper can input."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from attnproof.symbolic.checking.records import ClaimReport, ResultReport
from attnproof.symbolic.kernel.networks.measures import SIZES

from ..display.templating import render
from . import lines, opening, theorems, walkthrough
from .formulas import Latex
from .macros import bounds
from .page import Page
from .settings import Settings
from .text import escape, identifier
from .widths import width

_SIZE_NAMES = {"layers": "Layers", "heads": "Heads", "width": "MLP width", "dimension": "Dimension", "norm": "Norm"}
_RELU = r"(u) = \max\{u, 0\}"
FIRST_COLUMN = 5.5  # ems


class Fragment(NamedTuple):
    tex: str
    macros: Mapping[str, str]
    clashes: list[str]


def _table(page: Page, report: ResultReport) -> tuple[list[list[str]], list[str]]:
    """Its rows, and displays of what is too long for a cell."""
    room = (page.room - FIRST_COLUMN - 2.5) / 2
    narrow, rows, displays = Latex(page.notation, 0.6 * room, page.latex.relu), [], list[str]()

    def cell(value: Any, relation: str, name: str) -> str:
        if width(lines.unbroken(narrow(value)), small=True) <= 2.5 * room:
            return f"${relation}{lines.breakable(narrow(value), narrow=True)}$"
        displays.append(f"The {name} is{' at most' * bool(relation)}{page.display(value)}")
        return "see below"

    for name, (value, exact) in report.sizes.items():
        claim = next((claim for claim in report.claims if claim.name == name), None)
        title, claimed = _SIZE_NAMES[name], "---"
        if claim is not None and claim.claimed is not None:
            claimed = cell(claim.claimed, r"\le " * (claim.statement.op == "le"), f"claimed {name}")
            claimed += f" ({claim.verdict})" * (claim.verdict not in theorems.STANDS)
        rows.append([title, cell(page.derived(value), r"\le " * (not exact), f"derived {name}"), claimed])
    return rows, displays


def _ending(page: Page, standing: list[ClaimReport]) -> str:
    sizes = any(claim.name in SIZES for claim in standing)
    counted = r"The sizes are read from the weights; $\apWeights$ is the largest over the layers of "
    counted += rf"$\max \{{\lVert{page.notation.letter('Q')}\rVert, \lVert{page.notation.letter('K')}\rVert\}}$ "
    counted += "plus the norms of all values and of the MLP. "
    return counted * sizes + "What remains is arithmetic, which was checked by machine."


def fragment(
    report: ResultReport,
    others: Mapping[str, ResultReport],
    stems: Mapping[str, str],
    macro_names: Mapping[tuple[str, str], str],
    settings: Settings,
) -> Fragment:
    result, terms = report.result, theorems.terms_of(report)
    page = Page(settings, {id: f"attnproof:{stem}" for id, stem in stems.items()}, terms, result)
    standing = [claim for claim in report.claims if claim.verdict in theorems.STANDS]
    premises = list(dict.fromkeys(premise for claim in standing for premise in claim.premises))
    start = [*opening.parameters(page, report), *opening.conventions(page, terms)]
    if page.has_relu or "relu" in settings.symbols:
        start.append(f"Let {page.inline(page.latex.relu + _RELU)}.")
    start += (opening.definitions(page, terms), opening.tokens(page, result) if result.tokens else "")
    supposed = theorems.hypotheses(page, result)
    is_quoted = all(any(p.statement is claim.statement for p in claim.premises) for claim in standing)
    stated = [] if is_quoted else list(theorems.premises(page, result, premises))
    theorem = list(theorems.conclusions(page, result, standing))
    weights = list(walkthrough.paragraphs(page, report, frozenset(others))) if result.construction else []
    order = sorted({s: None for claim in standing for s in claim.steps}, key=lambda step: step.number)
    steps = list(theorems.steps(page, order))
    repair = next((other for other in others.values() if other.result.repairs is result), None)
    rows, long_cells = _table(page, report)
    macros = {
        macro_names[result.id, name]: lines.breakable(page.tex(page.derived(value) if name in SIZES else value))
        for name, value in bounds(report).items()
    }
    tex = render(
        "result.tex.j2",
        id=identifier(result.id),
        title=escape((result.title or result.id) + " (repaired)" * bool(result.repairs and result.title)),
        label=f"attnproof:{stems[result.id]}",
        source=escape(result.source),
        verdict=report.verdict,
        heading=settings.heading,
        macros=macros,
        kind=result.kind if result.kind != "Result" else "Proposition",
        theorem_environment=settings.environment(result.kind),
        proof_environment=settings.environment("proof"),
        idea=escape(result.idea),
        opening=" ".join(filter(None, start)),
        hypotheses=supposed,
        in_words=theorems.hypotheses_in_words(page, result),
        premises=stated,
        theorem=theorem,
        quoted=is_quoted and "; ".join(escape(f"{p.kind}: {p.source or p.name}") for p in premises),
        weights=weights,
        steps=steps,
        ending=_ending(page, standing),
        failures=[theorems.failure(page, report, claim, repair) for claim in report.claims if claim not in standing],
        rows=rows,
        long_cells=long_cells,
        first_column=FIRST_COLUMN,
        notes=list(map(page.notation.prose, result.notes)),
    )
    return Fragment(_tidied(tex), macros, [f"{result.id}: {clash}" for clash in page.notation.clashes])


def _tidied(tex: str) -> str:
    """No blank line before a display, where it would add space, and no stray spaces."""
    tex = re.sub(r"\n\s*\n(?=\\begin\{(equation|align|gather)\*)", "\n", tex)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?<=[^\\]) +(?=\n)|(?<=\n) +|(?<=[^\\] ) +", "", tex))
