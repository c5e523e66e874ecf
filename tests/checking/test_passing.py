"""Nothing passes without a proof, and nothing that went wrong goes unreported."""

import time

import pytest

import attnproof as ap
from attnproof.symbolic.kernel import rules
from attnproof.symbolic.kernel.clock import time_limit
from attnproof.symbolic.kernel.logic import solver

SAMPLED = """from attnproof import *
H = Tokens(item=sizes("N"), x=Scalar(), y=Scalar())
layer = Attention(Head(query=H.x, key=H.x, value={H.y: 0}), activation="softmax")
result = Proposition("idle", layer, on=H, maps={}, %s)
"""


@pytest.mark.parametrize(
    ("declared", "status", "outcome"),
    [("", 3, "failed"), ('unknown={"map": "softmax"}', 0, "skipped"), ('errata={"map": "wrong"}', 3, "failed")],
)
def test_a_tested_claim_passes_only_as_declared(declared, status, outcome, pytester, cli, write):
    checked = cli("check", write("idle.py", SAMPLED % declared), "--json")
    assert (checked.json["results"][0]["verdict"], checked.status) == ("tested", status)
    pytester.runpytest_inprocess("idle.py").assert_outcomes(**{outcome: 1})


def test_every_failed_step_is_reported_at_its_line(cli, write):
    write(
        "steps.py",
        """\
        from attnproof import *
        a = real("a")
        def steps(p):
            p.have(a >= 1)
            p.have(a**2 >= 0)
            p.have(a <= -1)
            p.have(exp(a) >= a, using=[a**2 <= 0])
        result = Lemma("steps", claims={"c": a**4 >= 0}, proof=steps)
        """,
    )
    (report,) = cli("check", "steps.py", "--json").json["results"]
    assert (report["verdict"], [step["at"] for step in report["failed_steps"]]) == (
        "proved",
        ["steps.py:4", "steps.py:6", "steps.py:7"],
    )
    for command in ("check", "show"):
        assert all(f"steps.py:{line}: this" in cli(command, "steps.py").out for line in (4, 6, 7))


@pytest.mark.parametrize(
    "claim",
    [
        'Lemma("r", claims={"c": relu(a) <= a / 2 + abs(a) / 4})',
        'Lemma("r", claims={"c": forall(Reals, lambda u: relu(u) <= u / 2 + abs(u) / 4)})',
    ],
)
def test_a_false_normal_form_is_caught_at_the_example(claim, sabotaged, write):
    bug = """
        from attnproof.symbolic.kernel.logic import normal as N
        N._relu = lambda p: N.P.scale(N.P.plus(p, N.P.scale(N.absolute(p), N.HALF)), N.HALF)
    """
    found = sabotaged(bug, "check", write("r.py", f'from attnproof import *\na = real("a")\nr = {claim}'))
    assert found.status == 4 and "fails at the example" in found.err


def test_the_steps_of_a_generator_are_run():
    a = ap.real("a")
    result = ap.Lemma("r", claims={"c": a**2 >= 0}, proof=lambda p: (p.have(step) for step in [a < 0]))
    assert len(ap.check(result)[0].failed_steps) == 1


def test_the_example_is_evaluated_for_every_kind_of_claim(cli, write, step_source):
    (report,) = cli("check", write("step.py", step_source), "--json").json["results"]
    assert [claim["seen_at_example"] for claim in report["claims"]] == [True] * 3


def test_an_unforeseen_error_is_no_traceback_and_no_refutation(sabotaged):
    found = sabotaged("import attnproof.commands.prove as p; p.decide = lambda *args: {}[1]", "prove", "x <= x")
    assert found.status == 4 and "KeyError" in found.err and "Traceback" not in found.err


@pytest.fixture
def fake_solver(tmp_path, monkeypatch):
    def install(script, mode=0o755):
        path = tmp_path / "z3"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(mode)
        solver._solver.stop()
        monkeypatch.setattr(solver, "_executable", lambda: str(path))
        monkeypatch.setattr(solver, "_answers", {})

    yield install
    solver._solver.stop()


@pytest.mark.parametrize("broken", [("exit 1",), ("", 0o644)])
def test_a_solver_that_cannot_start_is_an_error(broken, fake_solver, cli):
    fake_solver(*broken)
    found = cli("prove", "x**4 + 3*y**2 >= 3*x*x*y")
    assert found.status == 4 and "z3 cannot start" in found.err


def test_a_solver_that_hangs_is_ended(fake_solver):
    fake_solver("exec sleep 600")
    start = time.monotonic()
    assert ap.prove("x**2 + y**2 >= 2*x*y", timeout=0.5).verdict == "unknown"
    assert time.monotonic() - start < 30  # against the 600 s of the hang


def test_an_answer_after_an_error_proves_nothing(fake_solver):
    fake_solver("echo '(error \"bad\")'; echo unsat; echo end-of-answer; exec sleep 9")
    with time_limit(5), pytest.raises(rules.NotShown):
        rules.arithmetic(ap.real("a") > 1, (), "cad")


def test_sizes_too_large_to_draw_are_not_drawn():
    H = ap.Tokens(train=10**9, query=1, x=ap.Vector(10**6), y=ap.Scalar(), one=ap.Constant(1))
    layer = ap.Attention(ap.Head(query=H.one, key=H.one, value={H.y: H.one}))
    assert ap.check(ap.Theorem("vast", layer, on=H, maps={H.y: H.y + 2}))[0].verdict in ("unknown", "refuted")


def test_an_invariant_is_one_formula():
    H = ap.Tokens(item=1, y=ap.Scalar())
    loop = ap.Repeat(ap.MLP({H.y: ap.relu(H.y)}), ap.sizes("T"), slots=lambda t: {}, invariant=lambda t: [H.y >= 0])
    with pytest.raises(ap.InputError, match="expected a formula"):
        ap.Theorem("listed", loop, on=H, layers=1)


def test_a_normaliser_may_be_spelt_in_two_ways():
    N = ap.sizes("N")
    H = ap.Tokens(item=N, y=ap.Scalar(), one=ap.Constant(1))
    head = ap.Head(query=H.one, key=H.one, value={H.y: H.one})
    both = ap.Parallel(*(ap.Attention(head, normaliser=n) for n in (N + 1, 1 + N)))
    assert ap.check(ap.Theorem("both", both, on=H, maps={H.y: H.y + 2 * N / (N + 1)}))[0].verdict == "proved"


@pytest.mark.parametrize("literal", [False, True])
def test_a_weight_beyond_floats_is_refused(literal):
    H = ap.Tokens(query=1, y=ap.Scalar())
    result = ap.Theorem("vast", ap.MLP({H.y: ap.positive("c") ** 2 * ap.relu(H.y)}), on=H, layers=1)
    with pytest.raises(ap.InputError, match="too large for float64"):
        ap.build(result, c=1e200).predict([1.0], literal=literal)
