"""The manual's code runs, its transcripts are current, and it leaves nothing out."""

import inspect
import re
import shlex
from pathlib import Path

import pytest

import attnproof
from attnproof import public
from attnproof.loading.modules import load
from attnproof.symbolic.kernel import rules
from attnproof.symbolic.kernel.logic.facts import FACTS

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python") or blocks(page, "console")])
def test_the_code_runs_and_prints_what_is_shown(cli, write, page):
    file = write("my_paper/step.py", "\n".join(blocks(page, "python")))
    for result in load([file], file.parent):
        assert attnproof.check(result).verdict in ("proved", "conditional")
    for transcript in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ attnproof (.*)\n((?:[^$].*\n)*)", transcript, re.MULTILINE):
            assert cli(*shlex.split(command)).out.startswith(shown)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]+))?\)", PAGES[page].read_text()):
        headings = re.findall(r"^#+ (.*)", (PAGES[page].parent / target).read_text(), re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]


def missing(page, names):
    return [name for name in names if not re.search(rf"`[^`]*\b{re.escape(name)}\b[^`]*`", PAGES[page].read_text())]


def test_every_name_rule_and_fact_is_described():
    own = [name for name, rule in inspect.getmembers(rules, inspect.isfunction) if rule.__module__ == rules.__name__]
    assert not missing("api.md", public.__all__)
    assert not missing("trust.md", [name for name in own if name[0] != "_"])
    assert not missing("trust.md", [name for name in FACTS if not re.fullmatch("exp_taylor_[3-6]", name)])


def test_the_size_of_the_trusted_code_is_as_stated():
    page = PAGES["trust.md"].read_text()
    rows = re.findall(r"^\| (`.*`) \| ([\d,]+) \|", page, re.MULTILINE)
    stated = [int(lines.replace(",", "")) for _, lines in rows]
    for (names, _), lines in zip(rows, stated, strict=True):
        files = [file for name in re.findall("`(.*?)`", names) for file in (ROOT / "symbolic").glob(name)]
        assert sum(len(file.read_text().splitlines()) for file in files) == pytest.approx(lines, rel=0.1)
    assert len(rows) == 4 and f"about {sum(stated):,} lines" in page
