import inspect
from fractions import Fraction

import pytest
import sympy

import attnproof
from attnproof import InternalError
from attnproof.numeric.checks import crosscheck
from attnproof.numeric.forward import plan
from attnproof.numeric.forward.arrays import Arrays
from attnproof.theorems.bai23.descent import gradient_step, ridge


def test_theorem_c1(cli):
    (result,) = cli("check", "bai23/thm-C.1", "--json").json["results"]
    claims = {claim["name"]: claim for claim in result["claims"]}
    assert {name: (c["verdict"], c["premises"]) for name, c in claims.items()} == dict.fromkeys(
        ("layers", "heads", "norm", "error"), ("proved", [])
    )
    assert {"id": "bai23/prop-F.2", "claim": "distance"} in claims["error"]["uses"]
    assert [h["statement"] for h in result["hypotheses"] if h["implicit"]] == ["alpha + lam > 0"]
    paths = " ".join(check["path"] for check in result["cross_checks"])
    assert all(word in paths for word in ("literal", "fast", "50 digits", "float64"))


def test_derived_sizes_are_sympy_expressions():
    report = attnproof.check("bai23/thm-C.1")["bai23/thm-C.1"]
    at = {
        "d": 4,
        "N": 8,
        "beta": Fraction(1, 10),
        "alpha": Fraction(1, 190),
        "lam": Fraction(1, 190),
        "Bx": 1,
        "By": 1,
        "Bw": 2,
        "eps": Fraction(1, 10**6),
    }
    values = {sympy.Symbol(name): sympy.Rational(value) for name, value in at.items()}
    measured = crosscheck.measured_sizes(attnproof.build("bai23/thm-C.1", **at).weights)
    assert report["layers"].derived.subs(values) == measured["layers"] == 278
    assert report["heads"].derived == 3
    assert float(report["norm"].derived.subs(values)) == pytest.approx(float(measured["norm"]))


def test_the_printed_norm_of_proposition_i1_is_refuted():
    report = attnproof.check("bai23/prop-I.1")[0]
    assert (report["map"].verdict, report["error"].verdict) == ("proved", "proved")
    norm = report["norm"]
    assert (norm.verdict, norm.scope, norm.status) == ("refuted", "construction", 0)
    point = {symbol.name: value for symbol, value in norm.witness.point.items()}
    assert max(point["B_x"] * point["B_w"], point["B_y"]) > 4.73  # below this, the norm of K is at most 2 + R
    assert attnproof.check("bai23/prop-I.1/repaired").verdict == "proved"


@pytest.mark.parametrize(
    ("module", "id", "old", "new", "claim"),
    [
        (gradient_step, "prop-I.1", "-(N + 1) * rate", "(N + 1) * rate", "map"),
        (gradient_step, "prop-I.1", "heads(M, lambda", "heads(M - 1, lambda", "map"),
        (gradient_step, "prop-I.1", "gradient_layer(gate=R)", "gradient_layer(gate=0 * R)", "map"),
        (gradient_step, "prop-I.1", "gradient_layer(gate=R)", "gradient_layer(gate=R / 100)", "map"),
        (ridge, "thm-C.1", "-eta * lam * H.w", "eta * lam * H.w", "error"),
        (ridge, "thm-C.1", ", gradient_head(-2, -half, half, 0, gate)", "", "error"),
        (ridge, "thm-C.1", "ridge_layer(gate=R)", "ridge_layer(gate=0 * R)", "error"),
        (ridge, "thm-C.1", "ridge_layer(gate=R)", "ridge_layer(gate=R / 100)", "error"),
        (ridge, "thm-C.1", "ceil(2 * kappa * log", "ceil(kappa / 4 * log", "error"),
        (ridge, "thm-C.1", "4 * R + 8 /", "4 * R + 7 /", "norm"),
    ],
)
def test_broken_twins_are_refuted(cli, write, module, id, old, new, claim):
    source = inspect.getsource(module)
    assert old in source
    write("twin.py", source.replace(old, new))
    outcome = cli("check", f"twin.py::bai23/{id}", "--json")
    found = next(each for each in outcome.json["results"][0]["claims"] if each["name"] == claim)
    assert (outcome.status, found["verdict"], found["scope"]) == (1, "refuted", "construction")
    assert found["witness"] and found["violation"]["replayed"]


class TestCrossChecksCatchBugs:
    def check(self):
        return attnproof.check(ridge.repaired_ridge_step.variant())

    def test_in_the_fast_path(self, monkeypatch):
        merged = plan._merged
        monkeypatch.setattr(plan, "_merged", lambda heads, activation: list(merged(heads, activation))[1:])
        with pytest.raises(InternalError, match="forward pass"):
            self.check()

    def test_in_the_derived_norm(self, sabotaged, write, step_source):
        bug = """
            from dataclasses import replace
            from attnproof.symbolic.kernel.networks import measures
            norm = measures.operator_norm
            measures.operator_norm = lambda matrix: norm(replace(matrix, blocks=dict(list(matrix.blocks.items())[:-1])))
        """
        outcome = sabotaged(bug, "check", write("step.py", step_source))
        assert outcome.status == 4
        assert "derived norm" in outcome.err

    def test_nan_never_passes(self, monkeypatch):
        monkeypatch.setattr(
            Arrays,
            "relu",
            lambda self, values: values * float("nan") if values.dtype == float else abs(values) / 2 + values / 2,
        )
        with pytest.raises(InternalError, match="float64"):
            self.check()

    def test_in_the_kernel(self, sabotaged, write, step_source):
        bug = """
            from attnproof.symbolic.kernel import rules
            rules._follows_at_once = lambda goal, facts: True
        """
        outcome = sabotaged(bug, "check", write("wrong.py", step_source.replace("-2 * s * eta", "2 * s * eta")))
        assert outcome.status == 4
        assert "INTERNAL ERROR" in outcome.err
