"""A cached verdict is what a fresh check would say, and only what has changed is proved again."""

import json
import os
import subprocess
import sys

import pytest

import attnproof
from attnproof import *
from attnproof.checking import dispatch, transfer
from attnproof.loading import catalogue
from attnproof.numeric.forward.arrays import TorchArrays
from attnproof.symbolic.kernel import clock
from attnproof.symbolic.kernel.logic.terms import fresh
from attnproof.symbolic.stored.digests import Digests
from attnproof.symbolic.stored.results import READ
from attnproof.system import cache as store, processes

pytestmark = pytest.mark.usefixtures("cache")

FILES = {
    "common.py": """import os, pathlib
from attnproof import *
x, f, SLACK = real("x"), function("f"), 1
def setting(name): return int(os.environ.get(name, 0))
def stored(name): return int(pathlib.Path(__file__).with_name(name).read_text())
hidden, some = forall(Reals, lambda t: f(0) <= t**2 - 2 * x * t), [{f: lambda t: -x**2}]
""",
    "lemma.py": """from common import *
bound = -x**2 + SLACK - stored("at_import.txt") - setting("AT_IMPORT")
lemma = Lemma("lemma", given=[hidden], claims={"c": f(0) <= bound}, instances=some, proof=lambda p: p.have(
    f(0) <= -x**2, using=lambda: [at(hidden, x + stored("in_hint.txt") + setting("IN_HINT"))]))
""",
    "main.py": """from common import *
from lemma import lemma
main = Lemma("main", given=[hidden], claims={"c": f(0) <= 1 - x**2}, instances=some, proof=lambda p: p.use(lemma))
""",
    "other.py": "from attnproof import *\nother = Lemma('other', claims={'c': pi < 4})\n",
    "at_import.txt": "0",
    "in_hint.txt": "0",
}


@pytest.fixture
def paper(write, tmp_path):
    for name, text in FILES.items():
        write(f"paper/{name}", text)
    assert attnproof.check(tmp_path / "paper").ok
    return tmp_path / "paper"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    "change",
    [
        lambda paper, env: edit(paper / "common.py", 'function("f"), 1', 'function("f"), -1'),
        lambda paper, env: edit(paper / "lemma.py", "+ SLACK", "- SLACK"),
        lambda paper, env: edit(paper / "lemma.py", "at(hidden, x +", "at(hidden, 3 * x +"),
        lambda paper, env: edit(paper / "at_import.txt", "0", "5"),
        lambda paper, env: edit(paper / "in_hint.txt", "0", "5"),
        lambda paper, env: env.setenv("AT_IMPORT", "5"),
        lambda paper, env: env.setenv("IN_HINT", "5"),
    ],
    ids=["neighbour", "lemma", "hint", "data", "data in a hint", "variable", "variable in a hint"],
)
def test_a_change_reaches_its_result_and_the_dependants_alone(paper, monkeypatch, change):
    change(paper, monkeypatch)
    report = attnproof.check(paper)
    assert report.cached == 1 and not report.ok and report["main"].failed_steps
    assert report.to_json() == attnproof.check(paper).to_json() == attnproof.check(paper, fresh=True).to_json()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("-2 * H.one]", "0 * H.one]"),
        ("value={H.w: -2", "value={H.w: -3"),
        ("for s in (1, -1))", "for s in (1,))"),
        ("Constant(train=1, query=0)", "Constant(train=1, query=1)"),
        ("Vector(d, norm_at_most=Bx)", "Vector(d)"),
        ("Max(Bx * Bw, By, 1)", "Max(Bx * Bw / 9, By, 1)"),
        ("H.w - eta", "H.w + eta"),
        ("heads=2", "heads=1"),
        ("heads=2", "heads=2, errata={'map': 'no'}"),
    ],
)
def test_every_part_of_a_network_s_result_is_in_its_key(write, step_source, old, new):
    file = write("step.py", step_source)
    assert attnproof.check(file).ok
    edit(file, old, new)
    assert attnproof.check(file).status == 1


def test_an_edit_of_a_dependant_or_of_a_title_proves_no_lemma_again(paper):
    assert attnproof.check(paper).cached == 3
    edit(paper / "main.py", "1 - x**2", "2 - x**2")
    edit(paper / "other.py", "claims=", "title='New', claims=")
    assert (report := attnproof.check(paper)).cached == 2 and report["other"].result.title == "New"


def test_another_toolkit_has_other_entries(paper, monkeypatch):
    monkeypatch.setattr(dispatch, "toolkit", lambda: "later")
    assert attnproof.check(paper).cached == 0


@pytest.mark.parametrize(
    "damage",
    [lambda own, other: own[:-9], lambda own, other: b"", lambda own, other: other, lambda own, other: own * 2],
)
def test_a_damaged_entry_is_a_miss(paper, cache, damage):
    files = sorted((cache / "checks").iterdir())
    files[0].write_bytes(damage(files[0].read_bytes(), files[1].read_bytes()))
    assert [(report.ok, report.cached) for report in (attnproof.check(paper), attnproof.check(paper))] == [
        (True, 2),
        (True, 3),
    ]


def test_fresh_neither_reads_nor_writes(paper, cache):
    before = {path: path.stat().st_mtime_ns for path in (cache / "checks").iterdir()}
    edit(paper / "other.py", "4", "5")
    assert attnproof.check(paper, fresh=True).cached == 0
    assert before == {path: path.stat().st_mtime_ns for path in (cache / "checks").iterdir()}


def test_what_was_used_longest_ago_goes_first(monkeypatch):
    own = store.Cache()
    for number, key in enumerate("abc"):
        own.put(key, "content")
        os.utime(own._path(key), (number, number))
    monkeypatch.setattr(store, "MOST_BYTES", 2 * own._path("a").stat().st_size)
    assert own.get("a") == "content"
    own.trim()
    assert [key for key in "abc" if own.get(key)] == ["a", "c"]


def test_a_check_that_the_clock_stopped_says_so_and_is_not_kept(paper, monkeypatch):
    edit(paper / "common.py", 'function("f"), 1', 'function("f"), 0')
    with monkeypatch.context() as hurried:
        hurried.setattr(clock, "BACKSTOP_FACTOR", 0)
        hurried.setattr(clock, "LEAST_BACKSTOP", -1)
        report = attnproof.check(paper)
    assert report["main"].stopped and "the clock stopped" in repr(report) and not report.ok
    assert (again := attnproof.check(paper)).ok and again.cached == 1


def test_two_runs_at_once_and_a_later_one_print_the_same(root, tmp_path):
    command = [sys.executable, "-m", "attnproof", "show", root / "examples", "--json"]
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    ]
    first, second = (json.loads(run.communicate()[0]) for run in runs)
    later = attnproof.check(root / "examples")
    assert first == second == json.loads(subprocess.check_output(command)) and later.cached == len(later)


@pytest.mark.parametrize("command", [("show",), ("report", "-o", "out"), ("lock",), ("check", "--reproduce", "out")])
def test_every_output_is_the_same_from_the_cache(cli, root, tmp_path, command):
    def run():
        outcome = cli(command[0], root / "tests" / "papers" / "parallel.py", *command[1:])
        files = [*tmp_path.glob("out/*"), *tmp_path.glob("*.lock")]
        return outcome.status, outcome.out, {path.name: path.read_bytes() for path in files}

    assert run() == run()


def test_the_cross_checks_on_a_torch_device_are_kept_too(write, step_source, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("attnproof.checking.runner.on_device", lambda device: TorchArrays("cpu"))
    first = attnproof.check(file := write("step.py", step_source))
    monkeypatch.setattr("attnproof.checking.runner.cross_check", None)
    assert first[0].measurements and attnproof.check(file).to_json() == first.to_json()


def test_each_field_of_a_result_is_in_its_key_or_is_known_not_to_matter():
    unread = "_arguments _identity _idea _inherited _output defaults explicit file module network notes proof repairs"
    own = set(vars(Lemma("r", claims={"c": pi < 4}))) - set(READ)
    assert own == {*unread.split(), "serves", "simulations", "source", "symbols", "title"}


def test_a_digest_tells_which_places_hold_the_same_variable():
    a, b, c, d = (fresh("v") for _ in range(4))
    same, renamed, other = (Digests(transfer.KINDS)(each).hash for each in (a * b + a, c * d + c, a * b + b))
    assert same == renamed != other


class TestWorkers:
    @pytest.fixture
    def targets(self, root, monkeypatch):
        monkeypatch.setattr(dispatch, "FEWEST_ITEMS", 2)
        return [root / "tests" / "papers" / "parallel.py", root / "examples", "bai23/thm-C.1", "bai23/lem-F.1"]

    def test_they_need_no_fork(self, targets, monkeypatch):
        alone = attnproof.check(*targets, jobs=1, fresh=True).to_json()
        monkeypatch.setattr(processes, "CAN_FORK", False)
        monkeypatch.setattr("attnproof.checking.runner.check_result", None)  # so that this process cannot help
        assert attnproof.check(*targets, jobs=2, fresh=True).to_json() == alone

    def test_a_cluster_checks_and_mutates(self, write, step_source, monkeypatch):
        distributed, file = pytest.importorskip("distributed"), write("step.py", step_source)
        alone = attnproof.check(file, fresh=True).to_json(), attnproof.mutate(f"{file}", fresh=True).to_json()
        for name in ("checking.runner.check_result", "commands.mutate.check_claim"):
            monkeypatch.setattr(f"attnproof.{name}", None)
        with distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as own:
            where = {"scheduler": own.scheduler_address, "fresh": True}
            assert (attnproof.check(file, **where).to_json(), attnproof.mutate(file, **where).to_json()) == alone


def test_an_interrupted_mutation_resumes(write, monkeypatch):
    claim = "Lemma('r', given=[x >= 1, x >= 2, x <= 9], claims={'c': x <= x**2})"
    file = write("a.py", f"from attnproof import *\nx = real('x')\n{claim}")

    def interrupt(message):
        if message.startswith("[2/4]"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        attnproof.mutate(file, progress=interrupt)
    module, tried = sys.modules["attnproof.commands.mutate"], []
    honest = module.check_claim
    monkeypatch.setattr(module, "check_claim", lambda *given: tried.append(given) or honest(*given))
    resumed = attnproof.mutate(file)
    assert len(tried) == 2 and resumed.fates == attnproof.mutate(file, fresh=True).fates


def test_many_results_are_summed_up(cli, write):
    file = write("a.py", "from attnproof import *\nfor n in range(3, 43):\n    Lemma(f'r{n}', claims={'c': pi < n})")
    short, whole = cli("check", file), cli("check", file, "--all")
    assert short.status == 1 and "r3  refuted" in short.out and len(short.out.splitlines()) < 15
    assert "39 results" in short.out and "r42  proved" in whole.out


def test_an_index_of_other_sources_is_not_believed(monkeypatch, write):
    monkeypatch.setattr(catalogue, "INDEX", write("index.json", '{"sources": "earlier", "results": []}'))
    assert catalogue.index.__wrapped__().keys() == catalogue.catalogue().keys()
