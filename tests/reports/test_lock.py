import json
import sys

import pytest

PAPER = """from attnproof import *
d, N = sizes("d N")
a, B = positive("a B")
H = Tokens(item=N, x=Vector(d, norm_at_most=B), z=Vector(d, value=0), one=Constant(1))
lemma = Lemma("lemma", given=[a <= 1], claims={"bound": a**2 <= 2 * a})
layer = Attention(Head(query=H.one, key=H.one, value={H.z: a * H.x}))
main = Theorem("main", layer, on=H, given=[a <= 1], maps={H.z: a * mean(H.item, lambda j: j.x)}, norm=9,
               error=lambda out: forall(out.item, lambda i: norm(i.z) <= 2 * B))
corollary = Corollary("corollary", given=[a <= 1], claims={"bound": exp(a**2) <= exp(2 * a) + abs(sin(N))},
                      proof=lambda p: p.use(lemma))
"""


@pytest.fixture
def changes(cli, write):
    write("paper/results.py", PAPER)
    assert cli("lock", "paper").status == 0

    def after(*edits):
        text = PAPER
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        write("paper/results.py", text)
        outcome = cli("diff", "paper", "--json")
        return outcome.status, outcome.json["changes"]

    return after


def test_the_same_input_gives_the_same_bytes(cli, changes, tmp_path, write):
    first = (tmp_path / "attnproof.lock").read_bytes()
    assert changes('"d N")', '"d N")\n\n# a comment that moves every line') == (0, [])
    cli("lock", "./paper/results.py")
    assert (tmp_path / "attnproof.lock").read_bytes() == first
    assert str(tmp_path).encode() not in first and json.loads(first)["version"] == 2


@pytest.mark.parametrize(
    ("edits", "status", "id", "subject", "relation"),
    [
        (("<= 2 * B", "<= B + B"), 0, "main", "claimed bound", "equal"),
        (("<= 2 * B", "<= 2 * B * Max(a, 1)"), 0, "main", "claimed bound", "equal"),
        (("<= 2 * B", "<= B"), 0, "main", "claimed bound", "tighter"),
        (("<= 2 * B", "<= 2 * B + a / N"), 1, "main", "claimed bound", "looser"),
        (("<= 2 * B", "<= 3 * a * B"), 1, "main", "claimed bound", "incomparable"),
        (("query=H.one, key=H.one", "query=2 * H.one, key=H.one / 2"), 1, "main", "derived bound", "looser"),
        (("key=H.one, value={H.z: a", "key=2 * H.one, value={H.z: a / 2"), 1, "main", "derived bound", "looser"),
        (("norm=9", "norm=1"), 1, "main", "", "weaker verdict"),
        (("on=H, given=[a <= 1]", "on=H, given=[a <= 1, N >= 2]"), 1, "main", "N >= 2", "stronger hypothesis"),
        (("on=H, given=[a <= 1]", "on=H, given=[a <= 2]"), 0, "main", "a <= 1", "weaker hypothesis"),
        (('positive("a B")', 'positive("a"), sizes("B")'), 1, "main", "the domain of B", "stronger hypothesis"),
        (("{H.z: a * ", "{H.z: a / 2 * "), 1, "main", "statement", "incomparable"),
        ((" norm=9,", ""), 1, "main", "", "vanished"),
        (('"main"', '"other"'), 1, "main", "", "vanished"),
        (("layer = ", 'Lemma("extra", claims={"a": a > 1})\nlayer = '), 1, "extra", "", "fails"),
        (("2 * a})", '2 * a, "b": a > 1})', "use(lemma)", 'use(lemma, "bound")'), 1, "lemma", "", "fails"),
        (("a**2 <= 2 * a})", "a**2 <= a * a})"), 3, "lemma", "claimed bound", "undecided"),
        (("item=N", "item=2 * N"), 1, "main", "the classes of tokens", "incomparable"),
        (
            ("Vector(d, value=0)", "Vector(d, value=0 * ones(d) + 1)"),
            1,
            "main",
            "slot z of the item tokens",
            "incomparable",
        ),
        (("a * H.x}))", 'a * H.x}), activation="linear")'), 1, "main", "the kind of attention", "incomparable"),
        (("Constant(1))", "Constant(1), spare=Scalar(value=0))"), 0, "main", "statement", "tighter"),
        (("layer = ", 'extra = Lemma("extra", claims={"a": a > 0})\nlayer = '), 0, "extra", "", "new result"),
        (
            ("exp(a**2) <= exp(2 * a) + abs(sin(N))}", 'abs(sin(N)) > 0}, premises=[assumed("p", abs(sin(N)) > 0)]'),
            1,
            "corollary",
            "assumed: p",
            "new premise",
        ),
    ],
)
def test_changes_are_judged_by_meaning(changes, edits, status, id, subject, relation):
    found_status, found = changes(*edits)
    change = next(each for each in found if (each["id"], each["subject"], each["relation"]) == (id, subject, relation))
    assert found_status == status
    assert change["witness"] or relation not in ("looser", "incomparable") or subject.startswith(("the", "slot"))


def test_a_hypothesis_written_the_other_way_round_is_no_change(changes):
    assert changes("[a <= 1]", "[2 >= 2 * a]") == (0, [])


def test_a_domain_is_compared_with_the_hypotheses(cli, write):
    text = 'from attnproof import *\nx = %s("x")\nr = Lemma("r", given=%s, claims={"c": x + 1 > 0})'
    for old, new, status in (
        (("real", "x > 0"), ("positive", "[]"), 0),
        (("sizes", "[]"), ("real", "x >= 1"), 0),
        (("real", "x >= 0"), ("positive", "[]"), 1),
    ):
        cli("lock", write("p.py", text % old))
        assert cli("diff", write("p.py", text % new)).status == status


def test_a_failure_that_is_no_longer_declared_fails(cli, write):
    text = 'from attnproof import *\nr = Lemma("r", claims={"c": real("x") > 0}, %s)'
    cli("lock", write("p.py", text % 'errata={"c": "no"}'))
    assert cli("diff", write("p.py", text % "")).status == 1
    assert "replaced the entries of r" in cli("lock", "p.py").out


def test_what_depends_on_a_change_is_listed(changes):
    _, found = changes("a**2 <= 2 * a})", "a**2 <= a})")
    assert [(each["id"], each["dependents"]) for each in found] == [("lemma", ["corollary"])]


def test_reading_a_lock_executes_nothing(cli, changes, tmp_path):
    lock = tmp_path / "attnproof.lock"
    lock.write_text(lock.read_text().replace("a <= 1", "__import__('os').system('touch ran')"))
    assert cli("diff", "paper").status != 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "<<<<<<< HEAD\n" + text, "merge conflict"),
        (lambda text: text[:200], "not a lock file"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "upgrade"),
        (lambda text: text.replace('"proved"', '"fine"'), "damaged"),
        (lambda text: text.replace('"hypotheses"', '"hypothesis"'), "damaged"),
    ],
)
def test_a_bad_lock_is_named(cli, changes, tmp_path, spoil, message):
    lock = tmp_path / "attnproof.lock"
    lock.write_text(spoil(lock.read_text()))
    outcome = cli("diff", "paper")
    assert outcome.status == 2
    assert message in outcome.err


def test_a_lock_with_windows_line_ends_is_the_same(cli, changes, tmp_path):
    lock = tmp_path / "attnproof.lock"
    lock.write_bytes(b"\xef\xbb\xbf" + lock.read_bytes().replace(b"\n", b"\r\n"))
    assert changes() == (0, [])


def test_locking_loses_nothing(cli, changes, write, tmp_path):
    before = (tmp_path / "attnproof.lock").read_bytes()
    later = write("later.lock", before.decode().replace('"version": 2', '"version": 3'))
    for file in (write("notes.txt", "mine"), later):
        content = file.read_bytes()
        assert (cli("lock", "paper", "--file", file).status, file.read_bytes()) == (2, content)
    write("paper/results.py", PAPER + "oops")
    assert (cli("lock", "paper").status, (tmp_path / "attnproof.lock").read_bytes()) == (2, before)


def test_lock_keeps_what_it_was_not_given_unless_asked(cli, changes, write, tmp_path):
    before = (tmp_path / "attnproof.lock").read_bytes()
    assert cli("lock", "paper::lemma", "--json").json["kept"] == ["corollary", "main"]
    assert (tmp_path / "attnproof.lock").read_bytes() == before
    assert "without corollary, main" in cli("lock", "paper::lemma", "--prune").out
    write("attnproof.lock", before.decode()[:-20])
    assert [cli("lock", "paper", *options).status for options in ((), ("--prune",))] == [2, 0]


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_lock_still_opens(cli, write, root, version):
    write("attnproof.lock", (root / "tests" / "stored" / f"format-{version}.lock").read_text())
    for _ in range(2):  # the second time, its other entries have been carried into a new file
        write("paper/results.py", PAPER)
        assert cli("diff", "paper", "--json").json == {"changes": []}
        write("paper/results.py", PAPER.replace("<= 2 * B", "<= 3 * B"))
        assert [each["relation"] for each in cli("diff", "paper", "--json").json["changes"]] == ["looser"]
        assert cli("lock", "paper::lemma").status == 0


def test_the_lock_keeps_abbreviations_and_lists_a_premise_once(cli, write, tmp_path):
    write(
        "p.py",
        """
        from attnproof import *
        x, f = real("x"), function("f")
        R, twice = define("R", Max(x, 1)), define("twice", lambda u: 2 * f(u))
        bounded = assumed("bounded", twice(x) <= R, "a rare book")
        zero = [{f: lambda u: 0 * u}]
        rs = [Lemma(f"l{k}", premises=[bounded], claims={"c": twice(x) <= R + k}, instances=zero) for k in (1, 2)]
        """,
    )
    assert cli("lock", "p.py").status == 0
    written = (tmp_path / "attnproof.lock").read_text()
    assert written.count("a rare book") == 1 and "twice(x) <= R + 2" in written


class TestPytestPlugin:
    def run(self, pytester, text, *args):
        (pytester.path / "paper").mkdir(exist_ok=True)
        (pytester.path / "paper" / "results.py").write_text(text)
        return pytester.runpytest_subprocess("paper", *args)

    def test_each_claim_is_an_item(self, pytester):
        result = self.run(pytester, PAPER.replace("norm=9", "norm=1"), "-v")
        result.assert_outcomes(passed=4, failed=1)
        result.stdout.fnmatch_lines(["*main::norm FAILED*", "*witness:*"])

    def test_two_files_cannot_share_an_id(self, pytester):
        pytester.makepyfile(**{"paper/copy": PAPER})
        self.run(pytester, PAPER).stdout.fnmatch_lines(["*two results have the id*"])

    def test_the_catalogue_does_not_stand_in_for_a_lost_result(self, pytester):
        own = pytester.makepyfile(own=PAPER + "\nLemma('bai23/prop-I.1', claims={'c': a >= 0})")
        pytester.run(sys.executable, "-m", "attnproof", "lock", own)
        own.unlink()
        self.run(pytester, PAPER).stdout.fnmatch_lines(["*vanished since*bai23/prop-I.1*"])

    def test_the_printed_ids_can_be_selected(self, pytester, root):
        (pytester.path / "attnproof.lock").write_bytes((root / "tests" / "stored" / "format-2.lock").read_bytes())
        (pytester.path / "paper").mkdir()
        (pytester.path / "paper" / "common.py").write_text(PAPER.partition("lemma = ")[0])
        odd = "from .common import *\nLemma('a/b', claims={'c[1]::d': a > 0, 'c(1):d': a >= 0})\n"
        (pytester.path / "paper" / "thm 3.2.py").write_text(odd)
        ids = [line for line in self.run(pytester, PAPER, "--collect-only", "-q").outlines if "::" in line]
        assert len(ids) == 8
        pytester.runpytest_subprocess(*ids).assert_outcomes(passed=8)

    def test_what_pytest_passes_over_is_named(self, pytester):
        pytester.makepyfile(**{"build/results": PAPER, "test_twin": PAPER + "def test_one(): assert lemma"})
        pytester.runpytest_inprocess().stdout.fnmatch_lines_random(["*does not enter*build*", "*it holds tests*"])

    def test_a_project_without_attnproof_is_left_alone(self, pytester):
        pytester.makepyfile(
            shapes="class Lemma:\n    def variant(self): pass",
            script="from shapes import Lemma\nLemma().variant()\nraise SystemExit('run')",
            test_one="def test_one(): assert True",
        )
        pytester.runpytest_inprocess().assert_outcomes(passed=1)

    def test_errata_are_strict_expected_failures(self, pytester):
        self.run(pytester, PAPER.replace("norm=9", "norm=1, errata={'norm': 'known'}")).assert_outcomes(
            passed=4, xfailed=1
        )
        self.run(pytester, PAPER.replace("norm=9", "norm=9, errata={'norm': 'known'}")).assert_outcomes(
            passed=4, failed=1
        )

    def test_the_lock_is_honoured(self, pytester, root):
        (pytester.path / "attnproof.lock").write_bytes((root / "tests" / "stored" / "format-1.lock").read_bytes())
        self.run(pytester, PAPER).assert_outcomes(passed=6)
        result = self.run(pytester, PAPER.replace("<= 2 * B", "<= 3 * B").partition("corollary = ")[0])
        result.assert_outcomes(passed=3, failed=2)
        result.stdout.fnmatch_lines_random(["*looser*", "*vanished*corollary*"])

    def test_an_error_points_at_the_users_line(self, pytester):
        result = self.run(pytester, PAPER.replace("H.z: a * H.x", "H.z: a * H.q"))
        result.stdout.fnmatch_lines(["*results.py:6: the tokens have no 'q'*"])
        result.stdout.no_fnmatch_line("*symbolic*")


def test_a_size_may_be_an_abbreviation(cli, write):
    text = 'from attnproof import *\nD = define("D", 2 * sizes("d"))\nu = vectors("u", D)\n'
    text += 'r = Lemma("r", claims={"c": norm(u + ones(D)) >= %s})'
    assert cli("lock", write("p.py", text % -1), "--json").status == 0
    assert [each["relation"] for each in cli("diff", write("p.py", text % -2), "--json").json["changes"]] == ["looser"]
