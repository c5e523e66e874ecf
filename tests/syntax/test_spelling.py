"""Pasted mathematics and files of claims are read as meant, or refused."""

import json

import pytest

import attnproof as ap
from attnproof.symbolic.syntax.parser import Parser


@pytest.mark.parametrize(
    ("pasted", "typed"),
    [
        ("xⁿ", "x**n"),
        ("xⁿ⁺¹", "x**(n + 1)"),
        ("2⁻ᵏ", "2**(-k)"),
        ("x²³", "x**23"),
        ("π·r²", "pi*r**2"),
        ("log₂(x₁)", "log2(x1)"),
        ("𝑥 ＋ ｙ", "x + y"),
        ("µ", "μ"),
        ("xᵅ", "x**α"),
        ("pᵢ²", "p_i**2"),
        ("⌈⌊x⌋/2⌉", "ceil(floor(x)/2)"),
        ("|a|×|b|", "abs(a)*abs(b)"),
    ],
)
def test_pasted_text_means_the_same(pasted, typed):
    assert Parser({}).term(pasted) is Parser({}).term(typed)


def test_names_that_differ_stay_apart():
    assert len(Parser({}).term("lambda + lambda_keyword + x_keyword + x + π_1 + pi_1").free) == 6


@pytest.mark.parametrize(
    "claim",
    [
        "πr^2 >= 0", "2*rπ >= 0", "ϵ <= ε", "ϕ <= φ", "ℓ <= l", "𝐱 <= x", "x₁ <= x_1", "xₙ₊₁ >= 0", "2₂ == 22",
        "xⁿᵐ >= 0", "x²^3 >= 0", "⌊x⌉ <= x", "x₁y >= 0", "2××3 == 8", "ϖ > 3", "w⁽ᵗ⁺¹⁾ >= 0",
        "max(1,000) >= 2", "x² ³ >= 0", "w⁽²⁾ >= 0", "xᵢ <= xi",
    ],
)  # fmt: skip
def test_text_with_two_readings_is_refused(claim):
    with pytest.raises(ap.InputError):
        ap.prove(claim)


@pytest.mark.parametrize("elsewhere", [{"positive": "ε"}, {"given": "ε > 0"}])
def test_a_name_has_one_spelling_in_a_whole_question(elsewhere):
    assert ap.prove("ε > 0", **elsewhere).verdict == "proved"
    with pytest.raises(ap.InputError, match="one variable or two"):
        ap.prove("ϵ > 0", **elsewhere)


@pytest.mark.parametrize(
    ("field", "value", "status"),
    [
        ("give", ["x >= 1"], 2),
        ("gvien", [], 2),
        ("suppose", "x >= 1", 2),
        ("suppose", "x > 0, x < 1", 2),
        ("context", {"all": ["x > 0"]}, 2),
        ("x", "positive", 2),
        ("if", ["2x > 1"], 2),
        ("var", {"x": "positive"}, 2),
        ("types", {"x": "positive"}, 2),
        ("positive", "x", 2),
        ("const", ["x"], 2),
        ("note", "x >= 1", 1),
        ("author", "someone", 1),
        ("tags", ["easy"], 1),
    ],
)
def test_a_field_that_would_change_the_claim_is_never_ignored(field, value, status, cli, write):
    found = cli("prove", "--file", write("claims.jsonl", json.dumps({"claim": "x >= 0", field: value})))
    assert (found.status, field in found.err) == (status, status == 2)


def test_every_file_of_claims_is_read(cli, write):
    files = [write(f"{n}.jsonl", json.dumps({"claim": claim})) for n, claim in enumerate(("x > 0", "x^2 >= 0"))]
    assert cli("prove", "--file", files[0], "--file", files[1]).status == 1
