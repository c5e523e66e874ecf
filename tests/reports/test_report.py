"""The appendix: what it says is true, it compiles within its margins, and it respects the author's files."""

import re
import shutil
import subprocess
import sys

import pytest
from support.typesetting import complaints, needs_tex

import attnproof
from attnproof.reports.latex.page import Page
from attnproof.reports.latex.settings import Settings
from attnproof.reports.latex.text import _MATHEMATICS

SIGNS = " ".join((*_MATHEMATICS, "x² ℝ₁ ½ 𝒩 𝐱 𝔤"))
AWKWARD = r"""from attnproof import *
N = sizes("N")
ε, Bnorm, année, x_1 = positive("ε Bnorm année x_1")
H = Tokens(my_class=N, a_b=Scalar(at_most=Bnorm))
r = Theorem("é/a_b", MLP({H.a_b: relu(ε * H.a_b - année)}), on=H, given={"50% & #1": x_1 <= 1}, norm=ε, layers=1,
            title=r"R&D_1 {50%} #2 \input{/dev/zero} é ~^ $ 中", source="[Łukasz] <a|b>", notes=r"\end{document}",
            claims={"[a]_\\": log(x_1) ** 3 <= 0})
"""


def test_order_powers_and_names_are_the_authors():
    n, Bnorm, z = attnproof.positive("n Bnorm z")
    term = z + attnproof.log(n) ** 3 * Bnorm + n
    assert (
        Page(Settings(), {}, [term]).inline(term).replace(r"\allowbreak ", "")
        == r"$z + (\log(n))^{3}\,\mathrm{Bnorm} + n$"
    )


def test_lines_break_at_relations_before_signs():
    a = attnproof.real("alpha")
    left, right = (sum(a**k for k in range(start, start + 5)) for start in (2, 7))
    tex = Page(Settings(width=190), {}, [left]).display(left <= right)
    assert tex.count("\\\\") == 1 and re.search(r"\\\\\n&(\\quad )?\\le", tex)


def test_the_report_is_written_without_tex(cli, tmp_path, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **more: None if name == "pdflatex" else which(name, **more))
    outcome = cli("report", "bai23/prop-I.1", "--dependencies", "-o", "out", "--pdf")
    assert outcome.status == 2 and "install TeX" in outcome.err
    fragment = (tmp_path / "out" / "bai23-prop-I-1.tex").read_text()
    assert r"\input{bai23-prop-I-1-repaired}" in (tmp_path / "out" / "appendix.tex").read_text()
    theorem, after = fragment.split(r"\begin{proposition}")[1].split(r"\end{proposition}")
    assert "2 + R + 2" not in theorem.replace(r"\allowbreak ", "")
    for part in ("A gap in the proof", "The repair in", "2 + R + 2", r"\begin{bmatrix}", "never positive", "Derived"):
        assert part in after
    assert r"\providecommand{\apBaiTwoThreePropIOneHeads}{\ensuremath{M}}" in fragment
    assert str(tmp_path) not in fragment


def test_stale_files_are_found_and_foreign_ones_kept(cli, write, step_source, tmp_path):
    step = write("step.py", step_source)
    assert [cli("report", step, "-o", "out", *flag).status for flag in (["--check"], [], ["--check"])] == [1, 0, 0]
    assert cli("report", step, "-o", "out", "--check", "--width", "3in").status == 1
    write("step.py", step_source.replace("3 * R", "4 * R"))
    assert cli("report", step, "-o", "out", "--check").status == 1
    mine = write("paper/appendix.tex", "my own appendix")
    assert cli("report", step, "-o", "paper").status == 2
    assert [path.read_text() for path in mine.parent.iterdir()] == ["my own appendix"]


def test_another_process_writes_the_same_bytes(cli, write, step_source, tmp_path, monkeypatch):
    cli("report", write("step.py", step_source), "bai23/prop-F.2", "-o", "out")
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    command = [sys.executable, "-m", "attnproof", "report", "step.py", "bai23/prop-F.2", "-o", "out", "--check"]
    assert subprocess.run(command, check=False).returncode == 0


def test_notation_is_the_authors_and_clashes_are_reported(cli, write, step_source, tmp_path):
    write("step.py", step_source)
    (tmp_path / "n.toml").write_bytes(
        b"\xef\xbb\xbf[symbols]\r\neta = '\\gamma'\r\nBx = 'K'\r\nB_y = 'K'\r\n[environments]\r\nproposition = 'prop'"
    )
    outcome = cli("report", "step.py", "-o", "out", "--settings", "n.toml", "--json")
    fragment = (tmp_path / "out" / "gd-step.tex").read_text()
    assert r"\gamma" in fragment and r"\eta" not in fragment and r"\begin{prop}" in fragment
    assert len(outcome.json["clashes"]) == 1 and r"{K}^{\prime}" in fragment


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[symbols]\neta = "\\lambda"', "single quotes"),
        ('[symbols]\neta = "\\beta"', "single quotes"),
        ("[symbols]\neta = '$x$'", "without $"),
        ("widht = '5in'", "no setting 'widht'"),
        ("width = 5", "length"),
        ("[environments]\ntheorem = 'a}b'", "letters"),
    ],
)
def test_bad_settings_are_named(cli, write, content, message):
    outcome = cli("report", "bai23/prop-F.2", "-o", "out", "--settings", write("n.toml", content))
    assert outcome.status == 2 and message in outcome.err


@needs_tex
@pytest.mark.tex
@pytest.mark.parametrize("case", ["architectures", "one column"])
def test_it_compiles_within_its_margins(cli, root, tmp_path, case):
    targets = {
        "architectures": [root / "examples", root / "tests" / "papers"],
        "one column": ["bai23/thm-C.1", "--dependencies", "--width", "3.25in"],
    }
    assert cli("report", *targets[case], "-o", "out").status == (case == "architectures")
    assert complaints(tmp_path / "out") == []


@needs_tex
@pytest.mark.tex
def test_a_fragment_needs_only_amsmath_and_amssymb(cli, write, tmp_path):
    cli("report", "bai23/thm-C.1", "--dependencies", "-o", "out")
    write(
        "out/paper.tex",
        r"""\documentclass{article}\usepackage{amsmath,amssymb}\setlength{\textwidth}{5.5in}
        \newcommand{\apBaiTwoThreeThmCOneHeads}{mine}\input{macros}\begin{document}
        \typeout{[\apBaiTwoThreeThmCOneHeads]} It has $\apBaiTwoThreeThmCOneLayers$ layers.
        \input{bai23-thm-C-1}\end{document}""",
    )
    assert complaints(tmp_path / "out", "paper.tex") == []
    assert "[mine]" in (tmp_path / "out" / "paper.log").read_text("latin-1")


@needs_tex
@pytest.mark.tex
def test_awkward_names_stay_text(cli, write, tmp_path):
    versions = set()
    for _ in range(2):  # the second run replaces the first run's PDF
        assert cli("report", write("awkward.py", AWKWARD), "-o", "out", "--pdf").err == ""
        versions.add((tmp_path / "out" / "appendix.pdf").read_bytes())
    assert len(versions) == 1 and versions.pop().startswith(b"%PDF")


def test_symbols_in_a_note_are_set_as_symbols():
    prose = Page(Settings(), {}, []).notation.prose
    assert prose("Take eps <= B_y, in my_file_x and x_1.py.") == (
        r"Take $\varepsilon$ \ensuremath{\le} $B_{y}$, in my\_file\_x and x\_1.py."
    )


def renamed_lemma(write, id):
    return write(
        "p.py", f'from attnproof import *\nr = Lemma("{id}", title="{SIGNS}", claims={{"c": real("x")**2 >= 0}})'
    )


def test_only_our_own_leftovers_are_removed(cli, write, tmp_path):
    cli("report", renamed_lemma(write, "old"), "-o", "out")
    old = (tmp_path / "out" / "old.tex").read_text()
    for name, content in (("copy.tex", old), ("mine.tex", r"\label{attnproof:mine}"), ("appendix.pdf", "%PDF mine")):
        write(f"out/{name}", content)
    assert "removed out/old.tex" in cli("report", renamed_lemma(write, "newer"), "-o", "out").err
    left = {path.name for path in (tmp_path / "out").iterdir()}
    assert left == {"appendix.pdf", "appendix.tex", "copy.tex", "macros.tex", "mine.tex", "newer.tex"}
    assert cli("report", "p.py", "-o", "out", "--check").status == 0
    write("out/old.tex", old)
    assert cli("report", "p.py", "-o", "out", "--check", "--json").json["stale"] == ["old.tex"]


@needs_tex
@pytest.mark.tex
def test_a_stale_pdf_is_found_and_removed_only_if_we_compiled_it(cli, write, tmp_path):
    pdf, check = tmp_path / "out" / "appendix.pdf", ("report", "p.py", "-o", "out", "--check", "--json")
    cli("report", renamed_lemma(write, "a"), "-o", "out", "--pdf")
    assert cli("report", "p.py", "-o", "out").err == "" and cli(*check, "--pdf").status == 0
    assert "removed out/appendix.pdf" in cli("report", "p.py", "-o", "out", "--width", "4in").err and not pdf.exists()
    assert complaints(pdf.parent) == [] and cli(*check, "--width", "4in").status == 0
    assert "appendix.pdf is stale" in cli("report", "p.py", "-o", "out").err and pdf.exists()
    assert cli(*check).json["stale"] == ["appendix.pdf"]
