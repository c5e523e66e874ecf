import json

import pytest
from hypothesis import given, strategies as st

from attnproof import InputError, prove
from attnproof.symbolic.kernel.logic.normal import same
from attnproof.symbolic.syntax.parser import Parser


def read(text):
    return Parser({}).formula(text)


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("-x^2^3 + 2*y^-1 <= 1", "-(x**(2**3)) + 2/y <= 1"),
        ("0.1*x <= 1e-6", "x/10 <= 1/1000000"),
        ("max(a, ceil(b)) <= MIN(a, abs(b))", "Max(a, ceiling(b)) <= Min(a, Abs(b))"),
        ("0 < a ≤ b", "0 < a and a <= b"),
        ("a ≥ b − c × d · e", "a >= b - c*d*e"),
        ("\ufeff x²\u00a0+ x⁻¹ = ⌈y⌉ \r\n", "x**2 + 1/x == ceiling(y)"),
        ("|a - |b|| <= |a|*|b|", "Abs(a - Abs(b)) <= Abs(a)*Abs(b)"),
        ("x^{a + 1} <= ln(y) + log(y, 2)", "x**(a + 1) <= log(y) + log2(y)"),
    ],
)
def test_spellings(typed, clean):
    assert same(read(typed), read(clean))


def test_keywords_and_sympy_names_are_ordinary_variables():
    assert prove("lambda*N*S*E*beta*in > 0", positive="lambda, N S E beta in")
    assert prove("e > 2").witness is not None
    assert prove("lambda >= 1").witness.keys() == {"lambda"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').system('touch ran') <= 1", "not part of the language"),
        ("(lambda: 1)() <= 1", "cannot read"),
        ("x.real <= [1][0]", "not part of the language"),
        ("eval(x) <= 1", "not a function"),
        ("2x <= 1", r"products with \*"),
        ("a (b + c) <= 1", r"products with \*"),
        ("x + 1", "compares terms"),
        ("x <= 1 # and y <= 0", "no meaning"),
        ("x <= (1", "never closed"),
        ("x <= 1,5", "not part of the language"),
        ("x <= 0x10", "decimal"),
        ("x <= inf", "not a real number"),
        ("log() <= 1", "cannot take 0"),
        ("9**9**9**9 <= x", "digits"),
        ("exp(exp(exp(9))) <= x", "digits"),
        ("1e999999999 <= x", "digits"),
        ("(" * 3000 + "x" + ")" * 3000 + " <= 1", "nested"),
        ("-" * 9000 + "x <= 1", "nested"),
        ("exp(" * 70 + "x" + ")" * 70 + " <= 1", "nested"),
        ("x + " * 9000 + "x <= 1", "limit"),
        ("a << b << c", "whole claim"),
        ("a = Õ(b)", "name the variables"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(cli, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        prove(text)
    assert cli("prove", text).status == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    ["(a + b + c + d + e)**400 >= -1", "x**(10**30) >= 0", " + ".join(["x**2"] * 900) + " >= 0", "2**2**2**2**x > 0"],
    ids=range(4),
)
def test_large_but_legal_claims_get_an_answer(text):
    assert prove(text, timeout=1).verdict in ("proved", "unknown")


@given(st.text("xy12.e+-*/^()<=> ,|≤", max_size=14) | st.text(max_size=10))
def test_any_text_is_read_or_refused(text):
    try:
        found = Parser({}).claim(text)
    except InputError as error:
        assert str(error)
    else:
        assert getattr(found, "is_formula", True)


TRUE = {"id": "a", "vars": {"x": "positive"}, "given": ["x <= 1"], "claim": "x^2 <= x"}


def test_a_file_as_people_save_it(cli, tmp_path):
    lines = [
        "",
        json.dumps(TRUE | {"truth": False}),
        "  ",
        json.dumps({"claim": "x ≤ x^2", "given": "x > 0"}, ensure_ascii=False),
        "",
    ]
    (tmp_path / "f.jsonl").write_bytes(b"\xef\xbb\xbf" + "\r\n".join(lines).encode())
    outcome = cli("prove", "--file", "f.jsonl", "--json")
    assert [(r["id"], r["verdict"]) for r in outcome.json["results"]] == [("a", "proved"), ("line 4", "refuted")]
    assert outcome.status == 1


@pytest.mark.parametrize(
    "line",
    [
        "{",
        "[1]",
        '{"id": "b"}',
        '{"claim": 3}',
        '{"claim": "x <"}',
        '{"claim": "x < 1", "vars": {"x": "posative"}}',
        '{"claim": "x < 1", "Given": ["x < 0"]}',
        '{"claim": "x < 1", "kind": "order"}',
        '{"claim": "x << 1", "constants": ["z"]}',
        '{"claim": "x < 1", "given": [], "given": []}',
        '{"claim": "x < 1", "given": [3]}',
    ],
)
def test_a_bad_line_is_named(cli, write, line):
    write("f.jsonl", f"{json.dumps(TRUE)}\n\n{line}\n")
    outcome = cli("prove", "--file", "f.jsonl")
    assert (outcome.status, outcome.out) == (2, "")
    assert "line 3" in outcome.err


def test_a_claim_may_start_with_a_minus_sign(cli):
    assert cli("prove", "-x <= 0", "--positive", "x").status == 0


@pytest.mark.parametrize(
    "args",
    [[], ["x < 1", "--file", "f"], ["--file", "missing"], ["x < 1", "--timeout", "0"], ["x < 1", "--timeout", "nan"]],
)
def test_bad_options(cli, args):
    assert cli("prove", *args).status == 2
