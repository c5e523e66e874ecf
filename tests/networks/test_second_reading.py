"""The product against a second reading of its language. `second_reading/run.py` runs more seeds, and prints files."""

import ast
from pathlib import Path

import pytest
from second_reading import syntax
from second_reading.compare import Comparison
from second_reading.generator import generate
from second_reading.translation import Translation

SEEDS = range(200)
FILES = sorted((Path(__file__).parents[1] / "second_reading").glob("*.py"))


@pytest.fixture(scope="module")
def sample():
    comparison = Comparison(seconds=2)
    for seed in SEEDS:
        comparison.add(seed, facts=seed % 2 == 0, claims=seed % 5 == 0)
    comparison.close()
    return comparison


def test_outputs_sizes_and_verdicts_agree(sample):
    assert not sample.disagreements, "\n".join(map(str, sample.disagreements[:3]))


def test_most_programs_run_and_some_are_refused(sample):
    counts = sample.counts
    assert counts["programs run"] >= 0.85 * len(SEEDS)
    assert counts["programs refused"] >= 5
    assert counts["instances measured"] >= 10
    assert counts["programs with the exact norm"] >= 0.7 * counts["programs run"]


@pytest.mark.parametrize(
    ("claims", "verdict", "least", "share"),
    [
        ("facts true", "proved", 80, 0.75),
        ("facts false", "refuted", 25, 0.9),
        ("facts undefined", "ill-posed", 8, 0.6),
        ("claims true", "proved", 10, 0.6),
        ("claims false", "refuted", 10, 0.9),
    ],
)
def test_claims_get_decided(sample, claims, verdict, least, share):
    """Some claims that are true at our points are rightly refuted at others."""
    decided = sample.counts[f"{claims} at our points: {verdict}"]
    assert decided >= max(least, share * sample.counts[f"{claims} at our points"])


def test_the_sample_has_every_construct():
    nodes = [node for seed in SEEDS for node in syntax.walk(generate(seed))]
    seen = {syntax.op(node) or type(node).__name__ for node in nodes}
    parts = {"Attention", "Heads", "MLP", "Layer", "Transformer", "Parallel", "Stated", "Repeat", "Lent"}
    terms = {"union", "prefix", "token", "dict", "define", "call", "sequence", "largest", "given", "member", "@"}
    assert parts | terms <= seen
    for kind in (syntax.Repeat, syntax.Heads):
        assert any(
            isinstance(inner, kind) for node in nodes if isinstance(node, kind) for inner in syntax.walk(node[1])
        )


def test_a_printed_program_is_a_theorem_file(cli, write):
    program = next(program for program in map(generate, SEEDS) if program.claims)
    listed = cli("list", write("program.py", Translation(program).text), "--json").json
    assert {"runs", "claims", "facts"} <= {result["id"] for result in listed["results"]}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_only_the_comparison_imports_the_product(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    assert [name for name in modules if name.startswith("attnproof")] == ["attnproof"] * (
        path.stem in ("compare", "checker")
    )


def test_the_plugin_takes_no_helper_for_a_theorem_file(pytester):
    assert pytester.runpytest_subprocess("--collect-only", FILES[0].parent).ret == pytest.ExitCode.NO_TESTS_COLLECTED
