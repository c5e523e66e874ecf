"""The files made from a report: the appendix and reproduction scripts."""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

from attnproof.numeric.crosscheck import runnable_at
from attnproof.reports import reproduction
from attnproof.reports.latex.appendix import appendix
from attnproof.reports.latex.settings import Settings
from attnproof.reports.templating import MARK, file_stems
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.location import is_catalogue

from .files import PathLike, read_text, require_own_figure, write_all, write_atomically
from .runner import Checked, Progress, Report, check
from .targets import catalogued, in_order


def settings_from(file: PathLike | None = None, width: str | None = None) -> Settings:
    found = Settings() if file is None else Settings.from_toml(read_text(Path(file)), str(file))
    return found if width is None else found.changed({"width": width})


def with_dependencies(report: Report, progress: Progress = None) -> Report:
    """The report, with the results of the catalogue that it rests on or that repair it."""
    wanted = {id for result in report for claim in result.claims for id, _ in claim.uses}
    wanted |= {f"{result.id}/repaired" for result in report if result.result.errata}
    if not (more := [*filter(None, map(catalogued, sorted(wanted - {result.id for result in report})))]):
        return report

    def place(checked: Checked) -> tuple[bool, list[str | int]]:
        own = not is_catalogue(checked.result.module)
        return own, [] if own else in_order(checked.id)

    together = sorted((*check(more, progress=progress), *report), key=place)
    return with_dependencies(Report(together, report.device), progress)


def stale_files(files: Mapping[str, str], folder: Path) -> list[str]:
    return [name for name, tex in files.items() if not (folder / name).is_file() or read_text(folder / name) != tex]


def write_appendix(
    report: Report, folder: PathLike, pdf: bool = False, *, settings: PathLike | None = None, width: str | None = None
) -> Path:
    """Writes `appendix.tex` and its fragments; with `pdf`, compiles them too. Symbols that clash give a warning."""
    files, clashes = appendix(report.results, settings_from(settings, width))
    for clash in clashes:
        warnings.warn(clash, stacklevel=2)
    return write_files(files, Path(folder), pdf)


def write_files(files: Mapping[str, str], target: Path, pdf: bool) -> Path:
    if pdf:
        require_own_figure(target / "appendix.pdf")
    write_all(target, files, MARK)
    if not pdf:
        return target / "appendix.tex"
    if shutil.which("pdflatex") is None:
        raise InputError(
            f"{target / 'appendix.tex'} is written, but the PDF needs pdflatex: "
            "install TeX Live (on Debian, texlive-latex-base)"
        )
    with tempfile.TemporaryDirectory() as scratch:
        write_all(Path(scratch), files, MARK)
        command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "appendix.tex"]
        for _ in range(3):  # the later runs resolve the references, and the page breaks that they move
            run = subprocess.run(
                command,
                cwd=scratch,
                capture_output=True,
                text=True,
                errors="replace",
                stdin=subprocess.DEVNULL,
                check=False,
            )
            if run.returncode:
                raise InputError("pdflatex failed:\n" + "\n".join(run.stdout.splitlines()[-12:]))
        write_atomically(target / "appendix.pdf", Path(scratch, "appendix.pdf").read_bytes())
    return target / "appendix.pdf"


def write_reproductions(report: Report, folder: PathLike) -> list[Path]:
    """One standalone script for each refuted claim."""
    refuted = {
        f"{r.id}-{c.name}": (r.result, c)
        for r in report
        for c in r.claims
        if c.witness and c.witness.relation is not None
    }
    stems, files = file_stems(list(refuted)), {}
    for key, (result, claim) in refuted.items():
        assert claim.witness is not None
        problem, weights, tokens = result.problem(claim.statement), None, []
        if problem.about_output or problem.about_sizes:
            model, data = runnable_at(result, claim.witness.point)
            weights, tokens = model.weights, next(model.states(precision="exact", **data))[0].T.tolist()
        files[f"refute-{stems[key]}.py"] = reproduction.script(result, claim, weights, tokens)
    if files:
        write_all(Path(folder), files, MARK)
    return [Path(folder, name) for name in files]
