"""A researcher's own files: found, run, and reported on at their own lines."""

import subprocess
import sys

import numpy as np
import pytest

import attnproof


def ids(outcome):
    return [result["id"] for result in outcome.json["results"]]


def test_ids_and_prefixes(cli):
    assert ids(cli("list", "bai23/prop-I.1", "--json")) == ["bai23/prop-I.1"]
    assert ids(cli("list", "bai23/prop-I.1/", "--json")) == ["bai23/prop-I.1/repaired"]
    assert ids(cli("list", "bai23/", "--json")) == [id for id in ids(cli("list", "--json")) if id.startswith("bai23/")]
    assert cli("list", "bai23/prop").status == 2


@pytest.mark.parametrize("imported", [".setting", "setting", "theorems.setting"])
@pytest.mark.parametrize("package", [False, True])
def test_a_folder_whose_files_import_each_other(cli, write, imported, package):
    write(
        "theorems/setting.py",
        'import attnproof\nx = attnproof.real("x")\nbase = attnproof.Lemma("base", claims={"a": x**2 >= 0})',
    )
    write(
        "theorems/thm 3.2.py",
        f'from attnproof import Lemma\nfrom {imported} import base, x\nprint("hello")\n'
        f'r = [Lemma("main", claims={{"a": abs(x) >= x}})]',
    )
    write("theorems/plots.py", "raise SystemExit('a script that states no result is not run')")
    write("theorems/.venv/junk.py", "import attnproof\nLemma(")
    if package:
        write("theorems/__init__.py", "")
    outcome = cli("check", "theorems/", "--json")
    assert (outcome.status, ids(outcome)) == (0, ["base", "main"])
    assert not {"setting", "theorems"} & sys.modules.keys()


def test_an_edited_file_is_read_again(write, step_source):
    path = write("step.py", step_source)
    assert attnproof.check(path).ok
    write("step.py", step_source.replace("heads=2", "heads=1"))
    assert not attnproof.check(path).ok


def test_a_file_as_windows_saves_it(cli, tmp_path, step_source):
    (tmp_path / "étape.py").write_bytes(b"\xef\xbb\xbf" + step_source.replace("\n", "\r\n").encode())
    assert cli("check", tmp_path).status == 0


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ('sizes("d N")', 'sizes("d N"', 3, "SyntaxError"),
        ("Max(Bx", "Maxx(Bx", 5, "NameError"),
        ("Max(Bx", "max(Bx", 5, "Max and Min"),
        ("query=0),", "qeury=0),", 6, "'qeury' is neither"),
        ("[H.x, H.y,", "[H.x, H.z,", 10, "no 'z'"),
        ("[H.x, H.y,", "[H.y, H.x,", 9, "must match"),
        ("[H.x, H.y,", "[H.x, H.y * H.t,", 9, "not linear"),
        ("(H.one - H.t)", "(1 - H.t)", 9, "slot that holds 1"),
        ("/ N * H.x", "/ N * H.y", 9, "slot w is a vector"),
        ("/ N * H.x", "/ N * H.query.x[1] * H.x", 14, "depend on the data"),
        ("heads=2", "haeds=2", 14, "haeds"),
        ("heads=2", "given=[N == 2]", 14, "equal(a, b)"),
        ("heads=2", "errata={'error': ''}", 14, "no claim 'error'"),
        ("heads=2", "given=[positive('N') > 1]", 14, "both called 'N'"),
        ("heads=2", "proof=lambda p: p.have(1 / 0)", 14, "ZeroDivisionError"),
    ],
)
def test_an_error_points_at_the_users_line(cli, write, step_source, old, new, line, message):
    outcome = cli("check", write("mine.py", step_source.replace(old, new)))
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert f"mine.py:{line}: " in outcome.err
    assert message in outcome.err


def test_bad_targets(cli, write, step_source):
    write("twice/a.py", step_source)
    write("twice/b.py", step_source)
    for target, message in (
        ("twice", "two results have the id"),
        (write("empty.py", ""), "states no result"),
        ("gone.py", "no file"),
        (write("a.txt", ""), "not a Python file"),
    ):
        outcome = cli("check", target)
        assert outcome.status == 2
        assert message in outcome.err
    assert cli("check", "twice/a.py", "--device", "abacus").status == 2


def test_a_failure_teaches(cli, write, step_source):
    outcome = cli("check", write("mine.py", step_source.replace("R * (H.one", "R / 100 * (H.one")))
    assert outcome.status == 1
    for part in (
        "mine.py:9: layer 1, heads 1, 2, slot w, train tokens",
        "expected: w - eta",
        "obtained: w",
        "head 1, train attending to query",
        "⟨w, x_query⟩/2 - R/50 <= 0",
        "witness: d = 1, N = 1",
        "literal forward pass, in rationals",
    ):
        assert part in outcome.out


def test_an_authors_text_stays_text(cli, write):
    title = "[bold]<script>x</script> \\x1b[31m $a$"
    path = write(
        "mine.py", f'from attnproof import *\nr = Lemma("l", title="{title}", claims={{"a": real("x") ** 2 >= 0}})'
    )
    for command in ("list", "check", "show"):
        out = cli(command, path).out
        assert "[bold]<script>" in out and "\x1b" not in out
    page = attnproof.check(path)._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page and "proved" in page


def test_show(cli):
    out = cli("show", "bai23/prop-I.1").out
    for part in ("R = max(Bx*Bw, By, 1)", "train (N)", "derived: M", "witness:", "Gates", "mpmath at 50 digits"):
        assert part in out


def test_trace(cli):
    at = "d=1,N=2,eta=1,lam=0,Bx=1,By=1,Bw=1,x=[[1],[1/2]],y=[1,-1],x_query=[1],w=[1/2]"
    layers = cli("trace", "bai23/cor-I.1/ridge-layer", "--at", at, "--json").json["layers"]
    assert [layer["slots"]["w"] for layer in layers] == [[[0.5] * 3], [[0.4375] * 3]]
    assert "w *" in cli("trace", "bai23/cor-I.1/ridge-layer", "--at", at).out


def test_trace_draws_what_is_not_given():
    trace = attnproof.trace("bai23/thm-C.1", d=2, N=3, lam=1, alpha=0, beta=1, Bx=1, By=1, Bw=2, eps=1e-6)
    assert list(trace.layers) == [0, 1, 2, 3, 4, trace.depth - 1, trace.depth]
    X, y, w = trace.layers[0][:2, :3].T, trace.layers[0][2, :3], trace.layers[trace.depth][3:5, 0]
    assert np.allclose(w, np.linalg.solve(X.T @ X / 3 + np.eye(2), X.T @ y / 3), atol=1e-6) and w.any()
    assert "<table>" in trace._repr_html_()


def test_help_loads_no_mathematics():
    code = "import sys, attnproof.cli; print(sorted({'numpy', 'sympy', 'flint', 'torch'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_a_result_made_by_a_neighbours_function_is_checked(cli, write):
    write(
        "paper/common.py",
        """
        from attnproof import Lemma, real
        x = real("x")
        def bound(name, c):
            return Lemma(name, claims={"square": x**2 >= c})
        """,
    )
    write("paper/false.py", "from common import bound\nresult = bound('false', 1)")
    write("paper/plot.py", "from common import x\nraise SystemExit('a script was run')")
    outcome = cli("check", "paper")
    assert outcome.status == 1 and "false  refuted" in outcome.out


def test_sizes_may_be_numbers(cli, write, step_source):
    assert cli("check", write("fixed.py", step_source.replace('sizes("d N")', "12, 40"))).status == 0


def test_a_deep_network_may_diverge_where_it_is_cross_checked():
    H = attnproof.Tokens(token=2, x=attnproof.Scalar())
    double = attnproof.MLP({H.x: attnproof.relu(H.x) - attnproof.relu(-H.x)})
    power = attnproof.sequence("power", 1, lambda t, value: 2 * value)
    network = attnproof.Repeat(double, 2000, slots=lambda t: {H.x: power(t) * H.x})
    assert attnproof.check(attnproof.Lemma("deep", network, on=H, maps={H.x: power(2000) * H.x})).verdict == "proved"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Lemma('a', claims={'c': x >= x}, proof=lambda: None)", "function of one argument"),
        ("Lemma('a', claims={'c': x**2 >= x}, proof=lambda p: p.use('probability/markov'))", "find_result"),
        ("x^2", "written **"),
        ("matrices('A', 2, 2)**-1", "no power or inverse"),
        ("vectors('v', 2).T", "dot(u, v)"),
        ("x - function('f')", "the function f; call it"),
    ],
)
def test_a_slip_is_named(cli, write, line, message):
    outcome = cli("check", write("slip.py", f"from attnproof import *\nx = real('x')\nresult = {line}"))
    assert outcome.status == 2 and "slip.py:3" in outcome.err and message in outcome.err


def test_show_says_how_to_import_a_result(cli):
    assert "from attnproof.theorems.probability.measure import markov" in cli("show", "probability/markov").out
