"""The files made from a report: the appendix and reproduction scripts."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

from attnproof.numeric.checks.crosscheck import runnable_at
from attnproof.reports.display import reproduction
from attnproof.reports.display.templating import MARK, file_stems
from attnproof.reports.latex.appendix import appendix
from attnproof.reports.latex.settings import Settings
from attnproof.symbolic.checking.records import ClaimReport
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.syntax.location import is_catalogue

from ..checking.runner import Checked, Progress, Report, check
from ..loading.catalogue import catalogued, in_order
from ..system.files import PathLike, read_text, require_own_figure, write_all, write_atomically

SECONDS_PER_SCRIPT = 60
_COMPILED = "/Producer (attnproof)"  # in a PDF that we compiled, and not in one that the author made from our files


def settings_from(file: PathLike | None = None, width: str | None = None) -> Settings:
    found = Settings() if file is None else Settings.from_toml(read_text(Path(file)), str(file))
    return found if width is None else found.changed({"width": width})


def with_dependencies(report: Report, progress: Progress = None, fresh: bool = False) -> Report:
    """The report, with the results of the catalogue that it rests on or that repair it."""
    wanted = {id for result in report for claim in result.claims for id, _ in claim.uses}
    wanted |= {f"{result.id}/repaired" for result in report if result.result.errata}
    if not (more := catalogued(sorted(wanted - {result.id for result in report}))):
        return report

    def place(checked: Checked) -> tuple[bool, list[str | int]]:
        own = not is_catalogue(checked.result.module)
        return own, [] if own else in_order(checked.id)

    together = sorted((*check(more, fresh=fresh, progress=progress), *report), key=place)
    return with_dependencies(Report(together, report.device), progress, fresh)


def _is_own_fragment(path: Path) -> bool:
    """It has our mark, and the name that we gave it. So an author's copy of a fragment is not one."""
    content = b"" if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK) else path.read_bytes()
    return content.startswith(f"% {MARK}".encode()) and b"\\label{attnproof:%s}" % os.fsencode(path.stem) in content


def _leftovers(files: Mapping[str, str], folder: Path) -> dict[Path, bool]:
    """What an earlier appendix left in the folder, and whether the toolkit itself wrote it."""
    found = {path: True for path in sorted(folder.glob("*.tex")) if path.name not in files and _is_own_fragment(path)}
    pdf, (sources,) = folder / "appendix.pdf", re.findall(r"/Keywords \(sources \w+\)", files["appendix.tex"])
    if pdf.is_file() and MARK.encode() in (content := pdf.read_bytes()) and sources.encode() not in content:
        found[pdf] = _COMPILED.encode() in content and not pdf.is_symlink()
    return found


def _is_whole(pdf: Path) -> bool:
    return pdf.is_file() and pdf.read_bytes().rstrip().endswith(b"%%EOF")


def stale_files(files: Mapping[str, str], folder: Path, pdf: bool = False) -> list[str]:
    stale = [name for name, tex in files.items() if not (folder / name).is_file() or read_text(folder / name) != tex]
    missing = ["appendix.pdf"] * (pdf and not _is_whole(folder / "appendix.pdf"))
    return [*stale, *(path.name for path in _leftovers(files, folder)), *missing]


def write_appendix(
    report: Report, folder: PathLike, pdf: bool = False, *, settings: PathLike | None = None, width: str | None = None
) -> Path:
    """Writes `appendix.tex` and its fragments; with `pdf`, compiles them too. A clash or a removal gives a warning."""
    files, clashes = appendix(report.results, settings_from(settings, width))
    notes: list[str] = []
    try:
        return write_files(files, Path(folder), pdf, notes.append)
    finally:
        for note in (*clashes, *notes):
            warnings.warn(note, stacklevel=2)


def write_files(files: Mapping[str, str], target: Path, pdf: bool, say: Callable[[str], object]) -> Path:
    """`say` is told of each file that an earlier appendix left."""
    if pdf:
        require_own_figure(target / "appendix.pdf")
    write_all(target, files)
    try:
        return _compiled(files, target) if pdf else target / "appendix.tex"
    finally:
        for path, is_own in _leftovers(files, target).items():
            if is_own:
                path.unlink()
            say(f"removed {path}, of an earlier appendix" if is_own else f"{path} is stale; compile it again")


def _compiled(files: Mapping[str, str], target: Path) -> Path:
    if shutil.which("pdflatex") is None:
        raise InputError(
            f"{target / 'appendix.tex'} is written, but the PDF needs pdflatex: "
            "install TeX Live (on Debian, texlive-latex-base)"
        )
    with tempfile.TemporaryDirectory() as scratch:
        document = f"\\pdfinfo{{{_COMPILED}}}{files['appendix.tex']}"
        write_all(Path(scratch), {**files, "appendix.tex": document})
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
    """One standalone script for each refuted claim. A claim that gets none gives a warning."""
    paths, notes = reproductions(report, Path(folder))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return paths


def reproductions(report: Report, folder: Path) -> tuple[list[Path], list[str]]:
    """The scripts that are written, and what is to be said of the others. Each is run first."""
    refuted = {f"{r.id}::{c.name}": (r.result, c) for r in report for c in r.claims if c.verdict == Verdict.REFUTED}
    stems, files, notes = file_stems(list(refuted)), {}, []
    for key, (result, claim) in refuted.items():
        try:
            script = _script(result, claim)
            if not _runs_in_time(script):
                notes.append(f"the script for {key} was not run to its end, since it takes over {SECONDS_PER_SCRIPT} s")
            files[f"refute-{stems[key]}.py"] = script
        except InputError as error:
            notes.append(f"no script for {key}: {error}")
    if files:
        write_all(folder, files)
    earlier = (path for path in sorted(folder.glob("refute-*.py")) if path.name not in files)
    notes += (f"{path} is from an earlier run, and this one refutes no such claim" for path in earlier)
    return [folder / name for name in files], notes


def _script(result: Result, claim: ClaimReport) -> str:
    if claim.witness is None:
        raise InputError("it is not refuted at one point")
    problem = result.problem(claim.statement)
    if not problem.about_output and not problem.about_sizes:
        return reproduction.script(result, claim)
    model, data = runnable_at(result, claim.witness.point)
    tokens = next(model.states(precision="exact", **data))[0].T.tolist()
    return reproduction.script(result, claim, model.weights, tokens)


def _runs_in_time(script: str) -> bool:
    """A script that does not confirm its refutation is of no use to a referee, so that is an error."""
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-"]
    try:
        run = subprocess.run(
            command, input=script.encode(), capture_output=True, timeout=SECONDS_PER_SCRIPT, check=False
        )
    except subprocess.TimeoutExpired:
        return False
    if run.returncode:
        reason = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"the standard library's arithmetic does not confirm it ({reason})")
    return True
