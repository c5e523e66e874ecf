"""Premises, errata, scopes, and claims that use other claims."""

import pytest

import attnproof as ap
from attnproof import Lemma, Naturals, Reals, assumed, cited, forall, norm, proof_step

x, y = ap.real("x y")
n, d = ap.sizes("n d")
UNPROVABLE = abs(ap.sin(n)) > 0  # true, since pi is irrational


def claims(result):
    return {claim.name: claim for claim in ap.check(result)[0].claims}


def test_a_premise_makes_conditional_only_what_uses_it():
    premise = cited("irrationality", UNPROVABLE, "Niven, Irrational Numbers")
    found = claims(Lemma("l", premises=[premise], claims={"a": ap.sin(n) ** 2 > 0, "b": n**2 >= n}))
    assert (found["a"].verdict, found["a"].premises) == ("conditional", (premise,))
    assert (found["b"].verdict, found["b"].premises) == ("proved", ())


def test_premises_pass_to_dependent_claims():
    first = Lemma("first", premises=[assumed("step", UNPROVABLE)], claims={"a": UNPROVABLE})
    second = Lemma("second", claims={"b": abs(ap.sin(2 * d)) + 1 > 1}, proof=lambda p: p.use(first.at(n=2 * d)))
    found = claims(second)["b"]
    assert (found.verdict, [p.kind for p in found.premises], found.uses) == (
        "conditional",
        ["assumed"],
        (("first", "a"),),
    )


def test_a_refuted_premise_supports_nothing():
    report = ap.check(Lemma("l", premises=[assumed("wishful", x**2 >= x)], claims={"a": 2 * x**2 >= 2 * x}))
    assert [(c.name, c.verdict, c.scope) for c in report[0].claims] == [
        ("a", "refuted", "statement"),
        ("wishful", "refuted", "step"),
    ]
    assert report.status == 1


def test_a_refuted_claim_cannot_be_used_and_excuses_no_other():
    first = Lemma("first", claims={"false": x**2 >= x, "true": x**2 >= 0}, errata={"false": "at 1/2"})
    assert {name: c.verdict for name, c in claims(first).items()} == {"false": "refuted", "true": "proved"}
    assert (
        claims(Lemma("second", claims={"a": y**2 >= y}, proof=lambda p: p.use(first.at(x=y), "false")))["a"].verdict
        == "refuted"
    )


def test_the_hypotheses_of_a_used_claim_must_be_shown():
    first = Lemma("first", given=[n >= 4], premises=[assumed("p", UNPROVABLE)], claims={"a": UNPROVABLE})
    found = claims(Lemma("second", claims={"b": UNPROVABLE}, proof=lambda p: p.use(first)))["b"]
    assert found.verdict == "tested"
    assert str(found.failure.goal) == "n >= 4"


def test_a_step_is_checked_and_never_assumed():
    def wishful(p):
        p.have(UNPROVABLE)

    found = claims(Lemma("l", claims={"a": UNPROVABLE}, proof=wishful))["a"]
    assert found.verdict == "tested"
    assert "test_results.py" in found.failure.source


@pytest.mark.parametrize(("start", "verdict"), [(1, "proved"), (2, "refuted")])
def test_induction_needs_its_base(start, verdict):
    u = ap.sequence("u", start, lambda t, u: u**2)
    claim = forall(Naturals, lambda t: (u(t) >= 0) & (u(t) <= 1))
    assert ap.check(Lemma("l", claims={"a": claim}, proof=lambda p: p.induct(claim))).verdict == verdict


@pytest.mark.parametrize(
    ("settings", "verdict", "status"),
    [
        ({"claims": {"a": x**2 >= 0}, "errata": {"a": "no longer"}}, "proved", 1),
        ({"claims": {"a": proof_step(x > 0)}}, "refuted", 1),
        ({"claims": {"a": x > 0}, "errata": {"a": "known"}}, "refuted", 0),
        ({"claims": {"a": 1 / x > 0}, "given": [x >= 0]}, "ill-posed", 1),
        ({"claims": {"a": 1 / x > 0}, "given": [x >= 0], "implicit": [x > 0]}, "proved", 0),
        ({"claims": {"a": x > 0}, "given": [x > 1, x < 1]}, "ill-posed", 1),
        ({"claims": {"a": x > 0}, "given": [ap.equal(x**5 + x, 1)]}, "unknown", 3),
        ({"claims": {"a": x > 0}, "given": [ap.equal(x**5 + x, 1)], "unknown": {"a": "no example"}}, "unknown", 0),
    ],
)
def test_verdicts_and_statuses(settings, verdict, status):
    report = ap.check(Lemma("l", **settings))
    assert (report.verdict, report.status) == (verdict, status)


def test_contradictory_hypotheses_on_vectors_never_give_a_proof():
    u, v = ap.vectors("u v", d)
    given = [norm(u) <= 1, norm(v) <= 1, ap.dot(u, v) >= 2]
    assert ap.check(Lemma("l", given=given, claims={"a": ap.dot(u, v) >= 1})).verdict == "ill-posed"


def test_an_unknown_function_faces_its_instances():
    f = ap.function("f")
    lipschitz = forall(Reals, lambda s, t: abs(f(s) - f(t)) <= abs(s - t))
    found = claims(
        Lemma("l", given=[lipschitz], claims={"a": f(x) <= f(0) + abs(x), "b": f(x) <= f(0) + x}, instances=[{f: abs}])
    )
    assert (found["a"].verdict, found["b"].verdict) == ("proved", "refuted")


@pytest.mark.parametrize(("times", "verdict"), [(n - 1, "proved"), (n - 2, "ill-posed")])
def test_a_loop_cannot_run_a_negative_number_of_times(times, verdict):
    H = ap.Tokens(item=d, z=ap.Scalar())
    loop = ap.Repeat(ap.MLP({H.z: ap.relu(H.z) - ap.relu(H.z) + 1}), times, slots=lambda t: {H.z: H.z + t})
    assert ap.check(ap.Theorem("t", loop, on=H, maps={H.z: H.z + times})).verdict == verdict


def test_a_borrowed_layer_needs_its_hypotheses():
    from attnproof.theorems.bai23 import ridge, setting

    unbounded = setting.tokens(w=ap.Vector(setting.d, shared=True))
    twin = ap.Theorem(
        "t",
        ridge.repaired_ridge_step,
        on=unbounded,
        maps={unbounded.w: unbounded.w - setting.eta * ridge.gradient(unbounded.w)},
    )
    found = claims(twin)["map"]
    assert found.verdict == "refuted"
    assert "‖w‖ <= Bw" in str(found.failure.goal)


@pytest.mark.parametrize("value", [lambda H: H.y / ap.norm(H.x), lambda H: H.item[2].y])
def test_a_map_that_is_undefined_somewhere_is_ill_posed(value):
    H = ap.Tokens(item=ap.sizes("N"), x=ap.Vector(ap.sizes("d")), y=ap.Scalar())
    layer = ap.Attention(ap.Head(query=H.x, key=H.x, value={H.y: 0}))
    assert ap.check(ap.Proposition("p", layer, on=H, maps={H.y: value(H)})).verdict == "ill-posed"
