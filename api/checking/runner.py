"""`attnproof.check`: proofs from the kernel, counterexamples from the search, and cross-checks from the weights."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from attnproof.numeric.checks.counterexamples import counterexample
from attnproof.numeric.checks.crosscheck import cross_check
from attnproof.numeric.forward.arrays import Arrays, on_device
from attnproof.reports.display import documents, notebook, terminal
from attnproof.symbolic.checking.evidence import check_result
from attnproof.symbolic.checking.records import ResultReport, exit_status
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.claims.script import MOST_RESULTS
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.run import Table, current

from ..loading.modules import authors_code
from ..loading.targets import Target, rare_collections, resolve
from ..system.processes import cores
from . import workers
from .batches import simulate

Progress = Callable[[str], object] | None


class Checked(ResultReport):
    """One result's report. Index it by a claim's name."""

    def __repr__(self) -> str:
        return terminal.plain(terminal.detail_lines(self))

    def _repr_html_(self) -> str:
        return notebook.report_html(self)

    def to_json(self) -> dict[str, Any]:
        return documents.report_json(self)


@dataclass(repr=False)
class Report:
    """What `check` found. Index it by id or by position."""

    results: list[Checked]
    device: str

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

    def lines(self) -> Iterator[terminal.Line]:
        for result in self.results:
            yield from (*terminal.summary_lines(result), terminal.Line(""))
        yield from self.counts()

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


def _reports(floats: Arrays, thorough: bool) -> Table:
    return current().table((Checked, floats.name, thorough), MOST_RESULTS)


def _checked(result: Result, floats: Arrays | None, thorough: bool) -> ResultReport:
    with authors_code(result.location):
        report = check_result(result, counterexample, thorough)
        if floats is not None:
            cross_check(report, floats, thorough)
    return report


@rare_collections()
def check_one(result: Result, floats: Arrays, thorough: bool = False) -> Checked:
    return _reports(floats, thorough).kept(result, lambda: Checked(**vars(_checked(result, floats, thorough))))


@rare_collections()
def check(
    *targets: Target | Sequence[Target],
    thorough: bool = False,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = None,
) -> Report:
    """Check results by id, prefix, file, folder or object; by default, the catalogue."""
    if (jobs is not None and jobs < 1) or (scheduler is not None and not thorough):
        raise InputError("jobs must be at least 1, and a scheduler runs only the simulations of a thorough check")
    results, floats = resolve(targets), on_device(device)
    known, forks = _reports(floats, thorough), type(floats) is Arrays  # a forked process cannot use its parent's GPU
    found: dict[Result, Checked] = {result: known[result] for result in results if result in known}
    left = [result for result in results if result not in found]
    reports = workers.checked(left, lambda r: _checked(r, floats if forks else None, thorough), jobs or cores())
    for number, report in enumerate(reports, 1):
        if progress is not None:
            progress(f"[{number}/{len(left)}] {report.id}")
        if not forks:
            cross_check(report, floats, thorough)
        found[report.result] = known.kept(report.result, partial(Checked, **vars(report)))
    for result in results if thorough else ():
        with authors_code(result.location):
            found[result].simulations = found[result].simulations or tuple(
                simulate(each, scheduler=scheduler, jobs=jobs, progress=progress) for each in result.simulations
            )
    return Report([found[result] for result in results], floats.name)
