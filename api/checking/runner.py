"""`attnproof.check`: proofs from the kernel, counterexamples from the search, and cross-checks from the weights."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from attnproof.numeric.checks.counterexamples import counterexample
from attnproof.numeric.checks.crosscheck import cross_check
from attnproof.numeric.forward.arrays import Arrays, on_device
from attnproof.reports.display import documents, notebook, terminal
from attnproof.symbolic.checking.evidence import check_result
from attnproof.symbolic.checking.records import ResultReport, exit_status
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.claims.script import MOST_RESULTS
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.run import current, new_run
from attnproof.symbolic.stored import certificates
from attnproof.symbolic.stored.certificates import Certified

from ..loading.modules import authors_code
from ..loading.targets import Target, resolve
from ..system.collector import rare_collections
from ..system.files import PathLike
from .batches import simulate
from .certificate_files import Folder
from .dispatch import Answer, Item, Where, answers

Progress = Callable[[str], object] | None
MOST_SHOWN = 30  # results, before a report becomes a summary


class Checked(ResultReport):
    """One result's report. Index it by a claim's name."""

    def __repr__(self) -> str:
        return terminal.plain(terminal.detail_lines(self))

    def _repr_html_(self) -> str:
        return notebook.report_html(self)

    def to_json(self) -> dict[str, Any]:
        return documents.report_json(self)


def _needs_attention(report: ResultReport) -> bool:
    fails = any(claim.status for claim in report.claims) or not all(each.ok for each in report.simulations)
    return fails or bool(report.failed_steps) or report.stopped


@dataclass(repr=False)
class Report:
    """What `check` found. Index it by id or by position."""

    results: list[Checked]
    device: str
    cached: int = field(default=0, kw_only=True)  # how many of the results came from the cache

    @property
    def verdict(self) -> Verdict:
        return max((result.verdict for result in self.results), key=lambda verdict: verdict.rank)

    @property
    def status(self) -> int:
        """The command line's exit status."""
        failed = [int(not each.ok) for result in self.results for each in result.simulations]
        return exit_status([*failed, *(claim.status for result in self.results for claim in result.claims)])

    @property
    def ok(self) -> bool:
        """Whether nothing failed or stayed unknown, other than as declared."""
        return self.status == 0

    def __bool__(self) -> bool:
        return self.ok

    def __iter__(self) -> Iterator[Checked]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, key: str | int) -> Checked:
        return self.results[key] if isinstance(key, int) else {result.id: result for result in self.results}[key]

    def lines(self, every: bool = False) -> Iterator[terminal.Line]:
        """Of many results, only those that need attention are shown."""
        shown = [each for each in self.results if every or len(self) <= MOST_SHOWN or _needs_attention(each)]
        for result in shown:
            yield from (*terminal.summary_lines(result), terminal.Line(""))
        yield from self.counts()
        if hidden := len(self) - len(shown):
            yield terminal.Line(f"as declared, and not shown: {terminal.counted(hidden, 'result')}; --all shows them")

    def counts(self) -> Iterator[terminal.Line]:
        yield from terminal.count_lines(self.results)
        if any(result.measurements for result in self.results):
            yield terminal.Line(f"float cross-checks: {self.device}")

    def __repr__(self) -> str:
        return terminal.plain(self.lines())

    def _repr_html_(self) -> str:
        return "".join(map(notebook.report_html, self.results))

    def to_json(self) -> dict[str, Any]:
        return {"results": [result.to_json() for result in self.results], "device": self.device}


def _apart(report: ResultReport) -> dict[str, Any]:
    """Without its result, which the caller has. Proofs stay where the kernel made them."""
    claims = [replace(c, evidence=None, steps=tuple(replace(s, proof=None) for s in c.steps)) for c in report.claims]
    return {name: value for name, value in vars(report).items() if name != "result"} | {"claims": claims}


def _checked(result: Result, *, crossed: bool, thorough: bool, certified: bool) -> Answer:
    with authors_code(result.location):
        report = check_result(result, counterexample, thorough)
        if crossed:
            cross_check(report, Arrays(), thorough)
        claims = [Certified(c.name, c.verdict, result.problem(c.statement), c.evidence) for c in report.claims]
        certificate = certificates.to_text(result.id, claims) if certified else None
    return Answer((_apart(report), certificate), is_final=not report.stopped)


def _crossed(item: tuple[Result, dict[str, Any]], *, device: str, name: str, thorough: bool) -> Answer:
    """`name` is the device's, for the cache."""
    result, fields = item
    with authors_code(result.location):
        cross_check(report := Checked(result, **fields), on_device(device), thorough)
    return Answer(_apart(report))


def _in_order_of_import(results: Iterable[Result]) -> list[Result]:
    """Modules that were imported in turn share lemmas."""
    places = {name: place for place, name in enumerate(sys.modules)}
    return sorted(results, key=lambda result: places.get(result.module, 0))


def _found(
    results: Sequence[Result], device: str, thorough: bool, where: Where, folder: Folder | None
) -> Iterator[tuple[Checked, bool]]:
    """Each with whether it came from the cache. Only this process uses a GPU."""
    floats = on_device(device)
    job = partial(_checked, crossed=type(floats) is Arrays, thorough=thorough, certified=folder is not None)
    items = [Item(result, result.module, result.location) for result in results]
    for place, (fields, certificate), is_cached in answers(
        job, items, where._replace(fresh=where.fresh or bool(folder))
    ):
        result = results[place]
        if folder is not None:
            folder.write(result.id, certificate)
        if type(floats) is not Arrays and result.construction is not None:
            on_floats = partial(_crossed, device=device, name=floats.name, thorough=thorough)
            [(_, fields, _)] = answers(
                on_floats, [Item((result, fields), "", result.location)], Where(1, None, where.fresh)
            )
        yield Checked(result, **fields), is_cached


@rare_collections()
def check(
    *targets: Target | Sequence[Target],
    thorough: bool = False,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    certificates: PathLike | None = None,
    progress: Progress = None,
) -> Report:
    """Check results by id, prefix, file, folder or object; by default, the catalogue."""
    results, name = resolve(targets), on_device(device).name
    folder = None if certificates is None else Folder(Path(certificates), [result.id for result in results])
    known = current().table((Checked, name, thorough), MOST_RESULTS)
    found = {result: known[result] for result in results if result in known and not fresh and folder is None}
    left, cached = _in_order_of_import(result for result in results if result not in found), 0
    with new_run() if fresh else nullcontext():
        reports = _found(left, device, thorough, Where(jobs, scheduler, fresh), folder)
        for number, (report, is_cached) in enumerate(reports, 1):
            if progress is not None:
                progress(f"[{number}/{len(left)}] {report.id}")
            found[report.result], cached = report, cached + is_cached
            known.pop(report.result, None)
            known.kept(report.result, partial(found.get, report.result))
    for report in (report for report in found.values() if report.stopped):
        current().forget(report.result)
    for result in results if thorough else ():
        with authors_code(result.location):
            found[result].simulations = found[result].simulations or tuple(
                simulate(each, scheduler=scheduler, jobs=jobs, progress=progress) for each in result.simulations
            )
    return Report([found[result] for result in results], name, cached=cached)
