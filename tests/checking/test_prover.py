import json
import subprocess
from fractions import Fraction
from itertools import permutations

import pytest
import sympy
from hypothesis import given, strategies as st
from support.strategies import SCALARS, points, relations

import attnproof as ap
from attnproof import prove
from attnproof.commands.claim_files import read_questions
from attnproof.symbolic.kernel.evaluate import holds
from attnproof.symbolic.kernel.logic import solver
from attnproof.symbolic.kernel.logic.substitution import substitute
from attnproof.symbolic.kernel.logic.terms import conjunction, make, variable

HARD = {"i033", "o006", "t064"}  # not decided within the benchmark's 2 s; they must still never be wrong


@pytest.mark.parametrize("name", ["development", "papers", "textbook"])
def test_labelled_claims(root, name):
    path = root / "benchmarks" / "claims" / f"{name}.jsonl"
    for line, question in zip(path.read_text().splitlines(), read_questions(path), strict=True):
        expected = "proved" if json.loads(line)["truth"] else "refuted"
        verdict = question.answer(1 if question.id in HARD else 60).verdict
        assert verdict == expected or (question.id in HARD and verdict == "unknown"), question.id


@given(relations(), st.lists(relations(2), max_size=2), st.lists(points(), min_size=12, max_size=12))
def test_no_claim_is_both_proved_and_violated(claim, given_, samples):
    answer = prove(claim, given_, timeout=0.4)
    if answer.verdict == "proved":
        assert not any(holds(conjunction(given_), point) and holds(claim, point) is False for point in samples)
    if answer.verdict == "refuted":
        point = answer.decision.witness.point
        assert holds(conjunction(given_), point) is True
        assert holds(claim, point) is False


def turned_round(formula):
    return make({"le": "ge", "ge": "le", "lt": "gt"}[formula.op], *reversed(formula.args))


@given(relations(3), st.lists(relations(2), max_size=2), st.permutations(["lambda_", "N", "S", "E", "beta"]))
def test_names_and_directions_change_no_verdict(claim, given_, names):
    renaming = {old.data: variable(name, old.data.domain) for old, name in zip(SCALARS, names, strict=True)}
    first = prove(claim, given_, timeout=0.5).verdict
    if first != "unknown":
        changed = [turned_round(substitute(formula, renaming)) for formula in reversed(given_)]
        assert prove(substitute(claim, renaming), changed, timeout=30).verdict == first


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("log(1 + 10**-10) > 0", "proved"),
        ("log(1 + 10**-200) > 0", "proved"),
        ("log(1 + 10**-10) >= 10**-10", "refuted"),
        ("floor(10**20*sqrt(2)) == 141421356237309504880", "proved"),
        ("floor(exp(pi*sqrt(163))) == 262537412640768744", "refuted"),
        ("ceiling(log(8)/log(2)) == 3", "proved"),
        ("sqrt(x)**2 == x", "ill-posed"),
        ("sqrt(x**2) == x", "refuted"),
        ("sqrt(x**2) == Abs(x)", "proved"),
        ("x/x == 1", "ill-posed"),
        ("exp(log(x)) == x", "ill-posed"),
        ("0*(1/x) == 0", "ill-posed"),
        ("1/0 >= 0", "ill-posed"),
        ("1/(x**2 - 2) != 0", "ill-posed"),
        ("(-8)**(1/3) <= 0", "ill-posed"),
        ("exp(x) >= 1 + x", "proved"),
        ("exp(1e-30) <= 1 + 1e-30", "refuted"),
        ("sqrt(2)*sqrt(3) >= sqrt(6)", "proved"),
        ("sqrt(2)*sqrt(3) > sqrt(6)", "refuted"),
        ("0.1 + 0.2 == 0.3", "proved"),
        ("x**2 + y**2 << x**2", "refuted"),
        ("x*y << x**2 + y**2", "proved"),
        ("sin(x)**2 <= x**2", "proved"),
    ],
)
def test_traps_of_the_libraries(claim, verdict):
    assert prove(claim).verdict == verdict


def test_a_power_of_a_negative_number_is_ill_posed_under_any_names():
    for base, other, exponent in permutations(["lambda_", "N", "S"]):
        assert prove(f"{other} <= {base}^{exponent}", [f"{exponent} >= 3"], positive=exponent).verdict == "ill-posed"


@pytest.mark.parametrize(
    ("given_", "verdict"),
    [
        (["x > 1", "x < 1"], "ill-posed"),
        (["exp(x) < 1 + x"], "ill-posed"),
        (["0 < n < 1"], "ill-posed"),
        (["log(x) >= 1"], "ill-posed"),
        (["log(x) >= 1", "x > 0"], "proved"),
        (["x**2 == 2", "x > 0"], "proved"),
        (["x**2 + y**2 == 1", "x >= y", "y >= 0"], "proved"),
        (["y > 1", "x == log(y)"], "proved"),
    ],
)
def test_hypotheses_must_be_defined_and_satisfiable(given_, verdict):
    assert prove("x > 0", given_, integer="n").verdict == verdict


def test_witnesses_are_small():
    assert prove("(a + b + c)**2 <= (3 - 1e-9)*(a**2 + b**2 + c**2)").witness == {"a": 1, "b": 1, "c": 1}
    assert prove("n**2 <= 2**n", positive_integer="n").witness == {"n": 3}
    assert prove("exp(x) <= 1 + x + x^2", "x <= 1.8").witness == {"x": Fraction(9, 5)}


def test_a_witness_beyond_the_range_of_floats():
    answer = prove("log(log(x)) <= 7", "x >= 3", positive="x")
    assert answer.verdict == "refuted"


def test_an_order_claim_prints_a_constant_that_works():
    answer = prove("d*iota/N + (d*iota/N)**2 << d/N", "N >= d", positive="d N iota", constants="iota")
    constant = answer.to_json()["constant"]
    assert sympy.sympify(constant).free_symbols == {sympy.Symbol("iota")}
    assert "constant C" in repr(answer)
    assert prove(f"d*iota/N + (d*iota/N)**2 <= ({constant})*d/N", "N >= d", positive="d N iota")


def test_a_false_order_claim_has_a_divergent_path():
    path = prove("d*iota/N << d/N", "N >= d", positive="d N iota").to_json()["witness_path"]
    assert sympy.limit(sympy.sympify(path["iota"]), sympy.Symbol("t"), sympy.oo) == sympy.oo


@pytest.mark.parametrize(
    ("claim", "logs", "verdict"),
    [
        ("d*log(N)**2/N << d/N", "N", "proved"),
        ("d*log(N*d)/N = Õ(d/N, N, d)", "", "proved"),
        ("d*log(N*d)/N << Otilde(d/N, N)", "", "refuted"),
        ("d*log(N)**2/N << d/N", "", "refuted"),
        ("N**(1/10) << 1", "N", "refuted"),
        ("log(1/eps)**3/eps << 1/eps", "eps", "proved"),
    ],
)
def test_hidden_logarithms(claim, logs, verdict):
    assert prove(claim, positive_integer="d N", positive="eps", logs=logs).verdict == verdict


LIPSCHITZ = "Abs(w2*Max(w1*h, 0) - v2*Max(v1*h, 0)) <= B*R*(Abs(w1 - v1) + Abs(w2 - v2))"
BOUNDS = ["Abs(w1) <= B", "Abs(v2) <= B", "Abs(h) <= R"]


class TestHints:
    def test_intermediate_bounds_are_used(self):
        hints = [
            "Abs((w2 - v2)*Max(w1*h, 0)) <= B*R*Abs(w2 - v2)",
            "Abs(v2*(Max(w1*h, 0) - Max(v1*h, 0))) <= B*R*Abs(w1 - v1)",
        ]
        answer = prove(LIPSCHITZ, BOUNDS, positive="B R", hints=hints, timeout=60)
        assert answer.verdict == "proved"
        assert not answer.decision.notes

    @pytest.mark.parametrize(
        "hint",
        ["cases x <= 1", "let t = log(x)", "let x = exp(t)", "let u = x**2", "let s = x + 1/x", "log(x) <= x - 1"],
    )
    def test_each_kind_proves_only_what_is_true(self, hint):
        assert prove("x*log(x) >= x - 1", positive="x", hints=hint).verdict == "proved"
        assert prove("x*log(x) >= 1.01*(x - 1)", positive="x", hints=hint).verdict == "refuted"

    def test_a_false_hint_is_reported_and_not_used(self):
        answer = prove("x**2 >= 0", hints="x >= 1")
        assert answer.verdict == "proved"
        assert "not shown" in answer.decision.notes[0]

    def test_a_hint_cannot_stand_in_for_a_proof(self, monkeypatch):
        monkeypatch.setattr("attnproof.symbolic.checking.decide._Decider.refute", lambda self, round_: False)
        for hint in ("x >= 1", "let x = exp(t)", "let x = 1 + t**2", "cases x >= 1", "1 <= 0"):
            assert prove("x > 0", hints=hint, timeout=2).verdict == "unknown", hint


def test_unknown_shows_the_goal_that_remains(cli):
    outcome = cli("prove", "sin(n) != 0", "--positive-integer", "n", "--timeout", "0.5")
    assert outcome.status == 3
    assert "remaining goal: sin(n) != 0" in outcome.out


def test_steps_and_queries_are_kept(cli, tmp_path):
    outcome = cli(
        "prove", "(1 - 1/k)^t <= exp(-t/k)", "--given", "k > 1", "--positive", "t", "--steps", "--smtlib", "queries"
    )
    assert outcome.status == 0
    assert "exp_tangent" in outcome.out
    files = sorted((tmp_path / "queries").glob("*.smt2"))
    assert files
    for file in files:
        assert (
            subprocess.run([solver._executable(), file], capture_output=True, text=True, check=True).stdout == "unsat\n"
        )


def test_terms_can_be_proved_directly():
    x = ap.positive("x")
    assert prove(x + 1 / x >= 2)
    assert not prove(x + 1 / x > 2)
