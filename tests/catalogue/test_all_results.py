"""The whole catalogue. These tests share one check of it, so they stay in one file, which runs first."""

import pytest
from support.typesetting import complaints, needs_tex

import attnproof
from attnproof.loading.catalogue import INDEX, catalogue, index_text

NUMBERED = {
    "thm": "C.1 C.2 C.3 C.4 D.1 D.2 E.1 E.2 E.3 E.4 F.1 H.1 H.2 H.3 K.1 K.2 K.3 L.1 L.2 M.1 M.2 M.3 N.1",
    "prop": "D.1 D.2 F.1 F.2 F.3 F.4 F.5 G.1 H.1 I.1 I.2 J.1 L.1 L.2 M.1 M.2 M.3 M.4 M.5 M.6 O.1",
    "lem": "D.1 F.1 F.2 F.3 F.4 F.5 F.6 H.1 H.2 H.3 J.1 K.1 K.2 K.3 L.1 L.2 M.1 N.1 N.2 O.1 O.2",
    "cor": "C.1 C.2 H.1 I.1 K.1 M.1 O.1",
}


def test_every_numbered_result_has_an_id():
    wanted = {f"bai23/{kind}-{number}" for kind, numbers in NUMBERED.items() for number in numbers.split()}
    assert len(wanted) == 72
    assert wanted - catalogue().keys() == {"bai23/prop-H.1"}  # three networks, so three ids
    assert {f"bai23/prop-H.1/{part}" for part in (1, 2, 3)} <= catalogue().keys()


def test_the_index_is_current():
    assert INDEX.read_text("utf-8") == index_text()


def test_every_verdict_is_as_declared():
    report = attnproof.check(fresh=True)
    assert report.ok, list(report.counts())


def test_whatever_fails_as_printed_has_a_repair_that_holds():
    report = attnproof.check()
    holding = {each.result.repairs for each in report if each.verdict in ("proved", "conditional")}
    failing = [each for each in report if each.verdict not in ("proved", "conditional")]
    assert [each.id for each in failing if each.result not in holding] == ["ching25/gate/0.81"]  # a sharpness check


def test_the_lock_is_current(cli, root):
    changes = cli("diff", "--file", root / "attnproof.lock", "--json").json["changes"]
    assert changes == []


def test_the_errata_page_is_current(cli, root):
    assert cli("errata").out == (root / "docs" / "errata.md").read_text("utf-8")


def test_the_library_has_its_index_and_explicit_parameters(cli, root):
    libraries = ["approximation/", "attention/", "convex/", "matrices/", "probability/", "samples/", "sums/"]
    assert cli("index", *libraries).out == (root / "docs" / "library.md").read_text("utf-8")
    by_spelling = [each.id for each in attnproof.check(*libraries) if not each.result.explicit]
    assert all(id.startswith("probability/") for id in by_spelling)


@needs_tex
@pytest.mark.tex
def test_the_appendix_compiles_within_its_margins(cli, tmp_path):
    assert cli("report", "-o", "out").status == 0
    assert complaints(tmp_path / "out") == []
