"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import json
import sys
import time
import traceback
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from .version import VERSION

app = typer.Typer(
    help="Check theorems of the form 'this transformer runs that algorithm in context'.\n\n"
    "A TARGET is an id, a prefix ending at a /, a .py file, a folder, or FILE::ID. The default is the catalogue.\n\n"
    "Exit status: 0 as declared; 1 refuted, ill-posed or a regression; 2 bad input; 3 tested or unknown; "
    "4 a fault in attnproof or its solver.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Targets = Annotated[list[str] | None, typer.Argument(metavar="[TARGET]...", show_default=False)]
OneTarget = Annotated[str, typer.Argument(metavar="TARGET", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
At = Annotated[
    list[str] | None, typer.Option("--at", metavar="NAME=VALUE,...", help="Exact values: 3, 0.1, 1e-6, 1/3, [1, -1].")
]
Device = Annotated[
    str, typer.Option(help="Where the float cross-checks run: auto, cpu, or a torch device such as cuda.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Neither read nor write the cache.")]
Jobs = Annotated[int | None, typer.Option(help="Processes to use. The default is one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to do the work on.")]
LockFile = Annotated[Path, typer.Option("--file", help="The lock file.")]


SECONDS_BETWEEN_LOG_LINES = 60
_logged: float | None = None  # when a run that is not on a terminal last showed progress


def _names(help: str) -> Any:
    return typer.Option(metavar='"x y"', help=help, show_default=False)


def _progress(message: str) -> None:
    from attnproof.reports.display.values import printable

    global _logged
    if sys.stderr.isatty():
        typer.echo(f"\r\033[K{printable(message)[:100]}\r", err=True, nl=False)
    elif not message or _logged is None:
        _logged = time.monotonic() if message else None
    elif time.monotonic() > _logged + SECONDS_BETWEEN_LOG_LINES:
        _logged = time.monotonic()
        typer.echo(printable(message), err=True)


def _show(lines: Iterable[Any]) -> None:
    from attnproof.reports.display.terminal import COLOURS
    from attnproof.reports.display.values import printable

    _progress("")
    for text, verdict in lines:
        coloured = f"  {typer.style(verdict, fg=COLOURS[verdict])}" if verdict else ""
        typer.echo(printable(text).replace(f"  {verdict}", coloured, 1) if verdict else printable(text))


def _finish(found: Any, as_json: bool, lines: Iterable[Any] | None = None, status: int = 0) -> None:
    if as_json:
        _progress("")
        typer.echo(json.dumps(found if isinstance(found, dict) else found.to_json(), indent=2))
    else:
        _show([(str(found), None)] if lines is None else lines)
    raise typer.Exit(status)


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"attnproof {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command("list")
def list_results(targets: Targets = None, as_json: Json = False) -> None:
    """List results without checking them."""
    from attnproof.reports.display import terminal

    from .loading.targets import listing

    results = listing(targets or [])
    rows = terminal.aligned([(result["id"], " ".join(result["title"].split())) for result in results])
    _finish({"results": results}, as_json, ((row, None) for row in rows))


@app.command()
def check(
    targets: Targets = None,
    thorough: Annotated[
        bool,
        typer.Option("--thorough", help="Run the simulations, cross-check more, and search against proved claims."),
    ] = False,
    device: Device = "auto",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    fresh: Fresh = False,
    certificates: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Prove afresh, and write a certificate for each result.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Show each of many results, and not a summary.")] = False,
    reproduce: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a standalone script for each refuted claim.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Prove or refute each claim, and cross-check it against the weights."""
    from .checking import runner

    report = runner.check(
        *(targets or []),
        thorough=thorough,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        fresh=fresh,
        certificates=certificates,
        progress=_progress,
    )
    if reproduce is not None:
        from attnproof.reports.display.values import printable

        from .commands.report import reproductions

        paths, notes = reproductions(report, reproduce)
        for line in (*(f"wrote {path}" for path in paths), *notes):
            typer.echo(printable(line), err=True)
    _finish(report, as_json, report.lines(every), report.status)


@app.command()
def verify(
    place: Annotated[Path, typer.Argument(metavar="DIR", show_default=False)], jobs: Jobs = None, as_json: Json = False
) -> None:
    """Replay certificates through the kernel alone, and print what each states."""
    from .commands.verify import verify

    found = verify(place, jobs=jobs, progress=_progress)
    _finish(found, as_json, found.lines(), found.status)


@app.command()
def show(target: OneTarget, device: Device = "auto", fresh: Fresh = False, as_json: Json = False) -> None:
    """Show a result in full: statement, layout, derived beside claimed, premises, witnesses."""
    from attnproof.reports.display import terminal

    from .checking import runner

    report = runner.check(target, device=device, fresh=fresh, progress=_progress)
    lines = [line for result in report for line in (*terminal.detail_lines(result), terminal.Line(""))]
    _finish(report, as_json, lines[:-1], report.status)


@app.command()
def trace(
    target: OneTarget,
    at: At = None,
    seed: Annotated[int, typer.Option(help="For the values that --at does not give.")] = 0,
    all_layers: Annotated[bool, typer.Option("--all-layers", help="Show every layer of a deep network.")] = False,
    as_json: Json = False,
) -> None:
    """Run one prompt, and show slots by tokens after each layer."""
    from .loading.parameters import read_assignments
    from .models.trace import trace_at

    _finish(trace_at(target, read_assignments(at or []), seed, all_layers), as_json)


@app.command()
def export(
    target: OneTarget,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="F.safetensors")],
    at: At = None,
    as_json: Json = False,
) -> None:
    """Write a network's weights in float64."""
    from .loading.parameters import read_assignments
    from .models.model import build

    model = build(target, **read_assignments(at or []))
    model.export(output)
    found = {
        "id": model.result.id,
        "file": str(output),
        "layers": model.weights.depth,
        "dimension": model.weights.dimension,
    }
    _finish(found, as_json, [(f"wrote {output}: {repr(model)[1:-1]}", None)])


@app.command(context_settings={"ignore_unknown_options": True})  # a claim may start with a minus sign
def prove(
    claim: Annotated[str | None, typer.Argument(metavar="[CLAIM]", show_default=False)] = None,
    given: Annotated[
        list[str] | None, typer.Option("--given", metavar="G", help="A hypothesis; may be repeated.")
    ] = None,
    positive: Annotated[list[str] | None, _names("Positive variables. Those not named are real.")] = None,
    nonnegative: Annotated[list[str] | None, _names("Variables that are at least 0.")] = None,
    integer: Annotated[list[str] | None, _names("Integer variables.")] = None,
    positive_integer: Annotated[list[str] | None, _names("Integers from 1.")] = None,
    constants: Annotated[list[str] | None, _names("What the constant in a << b may depend on.")] = None,
    logs: Annotated[list[str] | None, _names("Variables whose logarithms a << b hides.")] = None,
    hint: Annotated[
        list[str] | None, typer.Option("--hint", help="A bound, 'cases x <= 1' or 'let t = log(x)'.")
    ] = None,
    file: Annotated[
        list[Path] | None, typer.Option("--file", metavar="F.jsonl", help="One claim a line; may be repeated.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For each claim.")] = 10.0,
    steps: Annotated[bool, typer.Option("--steps", help="Show the steps of each proof.")] = False,
    smtlib: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the solver queries behind each proof.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Decide an inequality, or an order claim a << b."""
    from attnproof.symbolic.checking.records import exit_status
    from attnproof.symbolic.kernel.errors import InputError

    from .commands.claim_files import read_questions
    from .commands.prove import answer_lines, prove, write_queries

    options = {
        "positive": positive,
        "nonnegative": nonnegative,
        "integer": integer,
        "positive_integer": positive_integer,
    }
    options |= {"given": given, "constants": constants, "logs": logs, "hints": hint}
    if (claim is None) == (not file) or (file and any(options.values())):
        raise InputError("give either a CLAIM with its options, or --file alone")
    if claim is not None and claim.startswith("--"):
        raise InputError(f"there is no option {claim}")
    answers = (
        []
        if claim is None
        else [prove(claim, timeout=timeout, **{name: value or [] for name, value in options.items()})]
    )
    questions = [question for path in file or () for question in read_questions(path)]
    for number, question in enumerate(questions, 1):
        _progress(f"[{number}/{len(questions)}] {question.id}")
        answers.append(question.answer(timeout))
    if smtlib is not None:
        write_queries(answers, smtlib)
    results = [answer.to_json() | ({"steps": answer.steps()} if steps else {}) for answer in answers]
    _finish(
        {"results": results}, as_json, answer_lines(answers, steps), exit_status([answer.status for answer in answers])
    )


@app.command()
def report(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR")],
    targets: Targets = None,
    pdf: Annotated[bool, typer.Option("--pdf", help="Compile it with pdflatex.")] = False,
    only_check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if the files are stale.")
    ] = False,
    settings: Annotated[
        Path | None, typer.Option(metavar="F.toml", help="The width, notation and names of environments.")
    ] = None,
    width: Annotated[str | None, typer.Option(metavar="LENGTH", help="Of the text. The default is 5.5in.")] = None,
    dependencies: Annotated[
        bool, typer.Option("--dependencies", help="Add the catalogue's results that these rest on, and their repairs.")
    ] = False,
    fresh: Fresh = False,
    as_json: Json = False,
) -> None:
    """Write DIR/appendix.tex, with one fragment for each result."""
    from attnproof.reports.latex.appendix import appendix

    from .checking import runner
    from .commands.report import settings_from, stale_files, with_dependencies, write_files

    chosen, found = settings_from(settings, width), runner.check(*(targets or []), fresh=fresh, progress=_progress)
    found = with_dependencies(found, _progress, fresh) if dependencies else found
    files, clashes = appendix(found.results, chosen)
    lines = [(f"symbols clash in {clash}", None) for clash in clashes]
    if only_check:
        stale = stale_files(files, output, pdf)
        verdict = f"stale: {', '.join(stale)}" if stale else "up to date"
        _finish({"stale": stale, "clashes": clashes}, as_json, [*lines, (verdict, None)], 1 if stale else found.status)
    path = write_files(files, output, pdf, lambda note: typer.echo(note, err=True))
    closing = [*lines, *found.counts(), (f"wrote {path}", None)]
    _finish({"file": str(path), "clashes": clashes}, as_json, closing, found.status)


@app.command()
def errata(targets: Targets = None, fresh: Fresh = False) -> None:
    """Print, in Markdown, what fails as printed and how it is repaired."""
    from attnproof.reports.display.errata import page

    from .checking import runner

    found = runner.check(*(targets or []), fresh=fresh, progress=_progress)
    _finish(page(found.results), False, status=found.status)


@app.command()
def index(targets: Targets = None, fresh: Fresh = False) -> None:
    """Print, in Markdown, each result's statement and the line that imports it."""
    from attnproof.reports.display.index import page

    from .checking import runner

    found = runner.check(*(targets or []), fresh=fresh, progress=_progress)
    _finish(page(found.results), False, status=found.status)


@app.command()
def lock(
    targets: Targets = None,
    file: LockFile = Path("attnproof.lock"),
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop the locked results that the targets do not hold.")
    ] = False,
    fresh: Fresh = False,
    as_json: Json = False,
) -> None:
    """Record what each claim says, on what, and its verdict."""
    from .commands.lock import lock

    found = lock(*(targets or []), file=file, prune=prune, fresh=fresh, progress=_progress)
    written = f"wrote {file}" + f", without {', '.join(found.dropped)}" * bool(found.dropped)
    written += f"; replaced the entries of {', '.join(found.changed)}" * bool(found.changed)
    written += f"; kept as they were (--prune drops them): {', '.join(found.kept)}" * bool(found.kept)
    document = {
        "file": str(file),
        "kept": found.kept,
        "dropped": found.dropped,
        "changed": found.changed,
        **found.to_json(),
    }
    _finish(document, as_json, [*found.counts(), (written, None)], found.status)


@app.command()
def diff(
    targets: Targets = None, file: LockFile = Path("attnproof.lock"), fresh: Fresh = False, as_json: Json = False
) -> None:
    """Compare with the lock file by meaning, and fail on a regression."""
    from .commands.lock import diff

    found = diff(*(targets or []), file=file, fresh=fresh, progress=_progress)
    _finish(found, as_json, status=found.status)


@app.command()
def mutate(
    targets: Targets = None, jobs: Jobs = None, scheduler: Scheduler = None, fresh: Fresh = False, as_json: Json = False
) -> None:
    """Break a result in many small ways, and list the changes that stay proved."""
    from .commands.mutate import mutate

    _finish(mutate(*(targets or []), jobs=jobs, scheduler=scheduler, fresh=fresh, progress=_progress), as_json)


@app.command()
def unused(targets: Targets = None, as_json: Json = False) -> None:
    """List the steps and hints that the proofs can do without."""
    from .commands.unused import unused

    found = unused(*(targets or []), progress=_progress)
    _finish(found, as_json, status=found.status)


@app.command()
def compare(
    first: Annotated[str, typer.Argument(metavar="A", show_default=False)],
    second: Annotated[str, typer.Argument(metavar="B", show_default=False)],
    at: At = None,
    over: Annotated[str | None, typer.Option(metavar="NAME=LOW..HIGH", help="A parameter to sweep.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="F.pdf", help="Plot the sweep, as PDF, SVG or PNG.")] = None,
    as_json: Json = False,
) -> None:
    """Set two networks' derived sizes side by side, and say which is smaller."""
    from .commands.compare import compare_at
    from .loading.parameters import read_assignments, read_range

    found = compare_at(first, second, read_assignments(at or []), None if over is None else read_range(over))
    if plot is not None:
        found.plot(plot)
    _finish(found, as_json)


@app.command()
def experiment(
    name: Annotated[str, typer.Argument(metavar="NAME", help="figure-2, figure-3 or figure-5.", show_default=False)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR")],
    preset: Annotated[str, typer.Option(help="cpu takes minutes; paper is the full recipe, for a GPU.")] = "cpu",
    device: Annotated[str, typer.Option(help="Where to train: auto, cpu, or a torch device such as cuda.")] = "auto",
    seed: int = 0,
    steps: Annotated[int | None, typer.Option(help="For each transformer, in place of the preset's.")] = None,
    tests: Annotated[int | None, typer.Option(help="Test prompts, in place of the preset's.")] = None,
    as_json: Json = False,
) -> None:
    """Train the paper's transformers, and plot them beside the constructed ones. Run it again to resume."""
    from .experiments.experiment import experiment

    options: dict[str, Any] = {"preset": preset, "device": device, "seed": seed, "steps": steps, "tests": tests}
    found = experiment(name, output, progress=_progress, **options)
    _finish(found, as_json, [(str(found), None), (f"wrote {output / name}.pdf and .csv", None)])


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _note
            app()
    except Exception as error:
        from attnproof.reports.display.values import printable

        status, message = _explained(error)
        _progress("")
        typer.echo(printable(message), err=True)
        sys.exit(status)


def _note(message: Warning | str, *details: Any, **more: Any) -> None:
    from attnproof.reports.display.values import printable

    typer.echo(printable(f"note: {message}"), err=True)


def _explained(error: Exception) -> tuple[int, str]:
    """A traceback would exit with 1, which says that something is refuted."""
    from attnproof.symbolic.kernel.errors import InputError, InternalError, SolverError, WorkerError

    if isinstance(error, InputError | OSError | SolverError | WorkerError):
        return 4 if isinstance(error, InternalError) else 2, f"error: {error}"
    place = traceback.extract_tb(error.__traceback__)[-1]
    unforeseen = f"{type(error).__name__}: {error} ({Path(place.filename).name}:{place.lineno})"
    cause = error if isinstance(error, InternalError) else unforeseen
    return 4, f"INTERNAL ERROR, a bug in attnproof; trust no verdict of this run: {cause}"
