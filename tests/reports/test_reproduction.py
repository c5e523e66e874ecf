"""A script confirms each refutation with the standard library alone, and fails where the claim holds."""

import subprocess
import sys
from fractions import Fraction

import pytest

import attnproof as ap
from attnproof import Lemma, equal, exp, forall, implies, log, norm, sqrt
from attnproof.reports.display import reproduction
from attnproof.symbolic.checking.records import ClaimReport, Witness
from attnproof.symbolic.kernel.verdicts import Verdict

x, keyword, builtin = ap.real("x lambda print")
d, N = ap.sizes("d N")
u, A, c, f = ap.vectors("u", d), ap.matrices("A", d, d), ap.family("c", N), ap.function("f")
POINT = {
    "x": 2, "lambda": 1, "print": 3, "d": 2, "N": 3, "u": [1, 1], "A": [[1, 2], [3, 4]], "c": [1, -1, 5],
    "f": lambda v: ap.sin(v) + 1,
}  # fmt: skip
FALSE = {
    "connectives": (x > 3) | ~(x > 0) | (implies(x > 1, x < 0) & (x > 0)),
    "indicator": ap.indicator((x > 0) & forall(N, lambda j: c(j) <= 5)) <= 0,
    "undefined part": (x < 0) & implies(x > 5, log(x - 5) > 0),
    "equal roots": sqrt(x) * sqrt(x) < 2,
    "equal norms": norm(u) ** 2 < 2,
    "whole logarithm": ap.floor(log(4 * x) / log(x)) < 3,
    "cube root": (4 * x) ** Fraction(1, 3) > 3,
    "tiny sine": ap.sin(x / 2**100) >= x / 2**100,
    "far cosine": ap.cos(10**40 * x) ** 2 + ap.sin(10**40 * x) ** 2 <= 0.999,
    "pi": ap.pi * x <= Fraction(6283185307179586476925286766559, 10**30),
    "huge": exp(10**9 * x) <= x**100000,
    "tiny": exp(-(10**9) * x) <= 0,
    "long number": x * 10**5000 <= 10**5000,
    "entrywise": norm(2**u - 1 / u + ap.Max(u, 3)) <= 1,
    "operator norm": norm(A) <= 5.4649,
    "operator norm, from above": norm(A @ A.T + ap.identity(d)) >= 30.87,
    "vectors": equal(A @ u, u),
    "empty sum": norm(ap.total(N - 3, lambda j: u)) > 0,
    "function": f(f(x)) <= 1,
    "sequence": ap.sequence("w", x, lambda t, w: w**2 + t)(10 * N) <= 1,
    "index": forall(N, lambda x: ap.largest(x, c) <= 1),
    "integers": forall(ap.Naturals, lambda n: n**2 <= 5 * n),
    "narrow quadratic": forall(ap.Reals, lambda v: (v - 1000 * x) ** 2 >= 1e-9),
    "indefinite": forall(ap.Vectors(d), lambda v: ap.dot(v, A @ v) >= -1000),
    "true quantifier": ~forall(ap.Reals, lambda v: v**2 + x >= 0),
    "python's names": keyword + builtin <= 0,
}


def run(script):
    command = [sys.executable, "-I", "-S", "-"]
    return subprocess.run(command, input=script, capture_output=True, encoding="utf-8", check=False)


def script_at_the_point(formula, given=()):
    names = {symbol.name for symbol in Lemma("l", given=given, claims={"c": formula}).symbols}
    result = Lemma("l", given=given, claims={"c": formula}, points=[{name: POINT[name] for name in names}])
    return reproduction.script(result, ClaimReport("c", Verdict.REFUTED, formula, witness=Witness(result.points[0])))


@pytest.mark.parametrize("name", FALSE)
def test_a_script_confirms_what_is_false_and_nothing_else(name):
    confirmed, denied = run(script_at_the_point(FALSE[name])), run(script_at_the_point(~FALSE[name]))
    assert (confirmed.returncode, confirmed.stdout.splitlines()[-1:]) == (0, ["The claim fails."]), confirmed.stderr
    assert (denied.returncode, denied.stderr) == (1, "the claim holds here\n")


@pytest.mark.parametrize("name", ["equal roots", "indefinite", "operator norm"])
def test_a_script_checks_the_hypotheses(name):
    assert "this hypothesis fails" in run(script_at_the_point(x < 0, given=[FALSE[name]])).stderr


def test_an_undefined_claim_is_not_confirmed():
    for claim in (1 / (x - 2) > 0, c(N + 1) < 0, sqrt(-x) < 0):
        assert run(script_at_the_point(claim)).stderr == "the claim is undecided here\n"


def test_every_refutation_gets_a_script(tmp_path):
    first = Lemma("a", claims={"b-c": (x > 1) | (x < 0), "all": forall(ap.Reals, lambda x: ap.sin(x) <= 0.9999)})
    second = Lemma("a-b", given=[x > 0], claims={"c": forall(ap.Vectors(d), lambda v: norm(v) <= x)})
    scripts = ap.write_reproductions(ap.check(first, second), tmp_path)
    assert [run(path.read_text(encoding="utf-8")).returncode for path in scripts] == [0, 0, 0]


def test_a_script_that_would_not_confirm_is_named_and_not_written(cli, write, monkeypatch, tmp_path):
    monkeypatch.setattr(reproduction, "script", lambda *args: "raise SystemExit('the claim is undecided here')")
    file = write("p.py", 'from attnproof import *\nr = Lemma("l", claims={"c": real("x") > 0})')
    assert "no script for l::c" in cli("check", file, "--reproduce", "out").err
    assert not (tmp_path / "out").exists()
