"""The appendix: one fragment for each result, their macros, and a document that inputs them."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from attnproof.symbolic.checking.graph import result_graph
from attnproof.symbolic.checking.records import ResultReport
from attnproof.symbolic.kernel.networks.measures import SIZES
from attnproof.symbolic.kernel.verdicts import Verdict

from ..display.templating import file_stems, render
from . import figures
from .fragment import fragment
from .macros import macro_names
from .page import Page
from .settings import Settings
from .text import escape, identifier
from .theorems import terms_of


class Appendix(NamedTuple):
    files: dict[str, str]  # by name
    clashes: list[str]


def appendix(reports: Sequence[ResultReport], settings: Settings) -> Appendix:
    by_id = {report.id: report for report in reports}
    stems, graph = file_stems(list(by_id)), result_graph(reports)
    macros, clashes = macro_names(reports, stems)
    fragments = {id: fragment(report, by_id, stems, macros, settings) for id, report in by_id.items()}
    verdicts = {id: report.verdict for id, report in by_id.items()}

    def drawings(report: ResultReport) -> Iterator[str]:
        if report.result.construction is not None:
            yield figures.layer_diagram(Page(settings, {}, terms_of(report), report.result), report, settings.width)
        yield from (figures.error_plot(c, settings.width) for c in report.claims if c.measured and c.name not in SIZES)
        if graph.in_degree(report.id):
            yield figures.dependencies(graph, report.id, verdicts, settings.width)

    rows = [
        {
            "id": identifier(report.id),
            "verdict": f"{figures.swatch(report.verdict)}~{report.verdict}",
            "stem": stems[report.id],
            "label": f"attnproof:{stems[report.id]}",
            "figures": list(drawings(report)),
            "simulations": [escape(repr(each)) for each in report.simulations],
        }
        for report in reports
    ]
    counts = Counter(claim.verdict for report in reports for claim in report.claims)
    legend = [f"{figures.swatch(verdict)}~{counts[verdict]}~{verdict}" for verdict in Verdict if counts[verdict]]
    files = {f"{stems[id]}.tex": each.tex for id, each in fragments.items()}
    files["macros.tex"] = render(
        "macros.tex.j2", macros={k: v for each in fragments.values() for k, v in each.macros.items()}
    )
    document = partial(render, "appendix.tex.j2", results=rows, legend=legend, settings=settings)
    # A PDF carries this digest, so that one which was compiled from other files is known to be stale.
    digest = hashlib.sha256("".join((*files.values(), document(digest=""))).encode()).hexdigest()[:32]
    files["appendix.tex"] = document(digest=digest)
    return Appendix(files, clashes + [clash for each in fragments.values() for clash in each.clashes])
