"""`attnproof.verify`: certificates, replayed through the kernel alone."""

import importlib.util
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from attnproof.reports.display.certified import statement_lines
from attnproof.reports.display.terminal import Line, counted, plain, tally
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.logic.solver import listening
from attnproof.symbolic.stored.certificates import OPEN, Rejected, replayed
from attnproof.symbolic.stored.second_solver import OUTCOMES, second_opinions

from ..system.collector import rare_collections
from ..system.files import PathLike, read_text
from ..system.processes import cores, start_method, started

Progress = Callable[[str], object]
QUERIES_AT_ONCE = 200
FEWEST_FILES = 8  # for which other processes are worth starting
MOST_BYTES = 500 * 2**20


class Certificate(NamedTuple):
    file: str
    id: str = ""
    claims: tuple[tuple[str, str], ...] = ()  # each name, with its verdict
    lines: tuple[Line, ...] = ()  # what it states
    rejected: str = ""  # why, if it is
    queries: frozenset[str] = frozenset()  # those that z3 answered for it


@dataclass(repr=False)
class Verification:
    certificates: list[Certificate]
    answers: dict[str, int]  # how many of z3's distinct answers had each outcome with cvc5

    @property
    def status(self) -> int:
        return int(any(each.rejected for each in self.certificates))

    def __bool__(self) -> bool:
        return not self.status

    def lines(self) -> Iterator[Line]:
        for each in self.certificates:
            yield from (*each.lines, Line("")) if each.lines else ()
        accepted = [each for each in self.certificates if not each.rejected]
        verdicts = [verdict for each in accepted for _, verdict in each.claims]
        replayed_ones = tally(verdict for verdict in sorted(verdicts) if verdict not in OPEN)
        yield Line(f"{counted(len(accepted), 'certificate')} replayed" + f": {replayed_ones}" * bool(replayed_ones))
        if left := sum(verdict in OPEN for verdict in verdicts):
            yield Line(f"open, and so with nothing to replay: {counted(left, 'claim')}")
        counts = dict(self.answers)
        if asked_none := counts.pop("not asked"):
            yield Line(f"z3's answers: {asked_none}, not confirmed; install attnproof with its [verify] extra for cvc5")
        else:
            yield Line("z3's answers, by cvc5: " + ", ".join(f"{n} {outcome}" for outcome, n in counts.items()))
        yield from (Line(f"REJECTED {each.file}: {each.rejected}") for each in self.certificates if each.rejected)

    def __repr__(self) -> str:
        return plain(self.lines())

    def to_json(self) -> dict[str, Any]:
        results = [
            {
                "file": each.file,
                "id": each.id,
                "rejected": each.rejected or None,
                "claims": [{"name": name, "verdict": verdict} for name, verdict in each.claims],
                "states": [line.text for line in each.lines],
            }
            for each in self.certificates
        ]
        return {"results": results, "cvc5": self.answers}


@rare_collections()
def _verified(path: Path) -> Certificate:
    try:
        with listening() as queries:
            id, claims = replayed(read_text(path, MOST_BYTES))
        lines = tuple(statement_lines(id, claims))
    except (Rejected, InputError) as error:
        return Certificate(str(path), rejected=str(error))
    return Certificate(str(path), id, tuple((c.name, str(c.verdict)) for c in claims), lines, "", frozenset(queries))


def _replays(paths: Sequence[Path], jobs: int, progress: Progress) -> list[Certificate]:
    if jobs == 1 or len(paths) < FEWEST_FILES:
        return list(map(_verified, paths))
    with started(_verified, [(path,) for path in paths], jobs, start_method()) as futures:
        for number, done in enumerate(as_completed(futures), 1):
            progress(f"[{number}/{len(paths)}] {done.result().id}")
        return [future.result() for future in futures]


def _opinions(queries: Sequence[str], jobs: int, progress: Progress) -> dict[str, str]:
    if importlib.util.find_spec("cvc5") is None:
        return dict.fromkeys(queries, "not asked")
    batches, found = (
        [queries[n : n + QUERIES_AT_ONCE] for n in range(0, len(queries), QUERIES_AT_ONCE)],
        dict[str, str](),
    )
    with ThreadPoolExecutor(jobs) as threads:
        for batch, outcomes in zip(batches, threads.map(lambda each: [*second_opinions(each)], batches), strict=True):
            found |= zip(batch, outcomes, strict=True)
            progress(f"[{len(found)}/{len(queries)}] cvc5")
    return found


def verify(place: PathLike, *, jobs: int | None = None, progress: Progress = lambda message: None) -> Verification:
    """One certificate, or every `.json` file in a folder and below it."""
    root = Path(place)
    paths = [root] if root.is_file() else sorted(path for path in root.rglob("*") if path.suffix.lower() == ".json")
    if not paths:
        raise InputError(f"there is no certificate in {root}; `attnproof check --certificates DIR` writes them")
    if jobs is not None and jobs < 1:
        raise InputError("jobs must be at least 1")
    found = _replays(paths, jobs or cores(), progress)
    opinions = _opinions(sorted(set[str]().union(*(each.queries for each in found))), jobs or cores(), progress)
    for number, each in enumerate(found):
        if "contradicted" in map(opinions.get, each.queries):
            found[number] = Certificate(each.file, each.id, rejected="cvc5 contradicts an answer of z3")
    counts = Counter(opinions.values())
    return Verification(found, {outcome: counts[outcome] for outcome in OUTCOMES})
