import shutil
import subprocess

import pytest

needs_tex = pytest.mark.skipif(shutil.which("pdflatex") is None, reason="no pdflatex")
AWKWARD = r"""from attnproof import *
N = sizes("N")
ε, Bnorm, année, x_1 = positive("ε Bnorm année x_1")
H = Tokens(my_class=N, a_b=Scalar(at_most=Bnorm))
r = Theorem("é/a_b", MLP({H.a_b: relu(ε * H.a_b - année)}), on=H, given={"50% & #1": x_1 <= 1}, norm=ε,
            title=r"R&D_1 {50%} #2 \input{/dev/zero} é ~^ $ 中", source="[Łukasz] <a|b>", notes=r"\end{document}",
            claims={"[a]_\\": log(x_1) ** 3 <= 0})
"""


def test_the_report_is_written_without_tex(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    outcome = cli("report", "bai23/prop-I.1", "bai23/prop-I.1/repaired", "-o", "out", "--pdf")
    assert outcome.status == 2 and "install TeX" in outcome.err
    fragment = (tmp_path / "out" / "bai23-prop-I-1.tex").read_text()
    assert r"\input{bai23-prop-I-1}" in (tmp_path / "out" / "appendix.tex").read_text()
    for part in ("``norm'': refuted", "gap in the proof", "gives a repair", "2 + R + 2", r"\begin{array}"):
        assert part in fragment
    assert str(tmp_path) not in fragment


def test_stale_files_are_found_and_foreign_ones_kept(cli, write, step_source, tmp_path):
    step = write("step.py", step_source)
    assert [cli("report", step, "-o", "out", *flag).status for flag in (["--check"], [], ["--check"])] == [1, 0, 0]
    write("step.py", step_source.replace("3 * R", "4 * R"))
    assert cli("report", step, "-o", "out", "--check").status == 1
    mine = write("paper/appendix.tex", "my own appendix")
    assert cli("report", step, "-o", "paper").status == 2
    assert [path.read_text() for path in mine.parent.iterdir()] == ["my own appendix"]


@needs_tex
@pytest.mark.tex
def test_the_catalogue_and_every_architecture_compile(cli, root, tmp_path):
    assert cli("report", "bai23/", root / "examples", root / "tests" / "papers", "-o", "out", "--pdf").status == 1
    for _ in range(2):
        log = subprocess.run(
            ["pdflatex", "-interaction=nonstopmode", "appendix.tex"],
            cwd=tmp_path / "out",
            capture_output=True,
            check=True,
        ).stdout
    assert b"undefined" not in log


@needs_tex
@pytest.mark.tex
def test_awkward_names_stay_text(cli, write, tmp_path):
    for _ in range(2):  # the second run replaces the first run's PDF
        assert cli("report", write("awkward.py", AWKWARD), "-o", "out", "--pdf").err == ""
    assert (tmp_path / "out" / "appendix.pdf").read_bytes().startswith(b"%PDF")
