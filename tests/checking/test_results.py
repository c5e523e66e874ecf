"""Premises, errata, scopes, and claims that use other claims."""

import pytest
from hypothesis import assume, given
from support.strategies import points, scalars

import attnproof
import attnproof as ap
from attnproof import Lemma, Naturals, Reals, assumed, cited, forall, norm, proof_step
from attnproof.numeric.building import realise
from attnproof.numeric.checks import crosscheck
from attnproof.symbolic.checking.derivation import derivation_of
from attnproof.symbolic.kernel.evaluate import Evaluator, holds, precision
from attnproof.symbolic.kernel.logic.definedness import conditions
from attnproof.symbolic.kernel.networks.measures import measures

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
    from attnproof.theorems.bai23 import prompts as setting
    from attnproof.theorems.bai23.descent import ridge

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


def test_only_like_parts_run_in_parallel():
    H = ap.Tokens(item=ap.sizes("N"), x=ap.Scalar(), y=ap.Scalar())
    head = ap.Head(query=H.x, key=H.x, value={H.y: H.x})
    layer = ap.Attention(head)
    twice, thrice = (ap.Repeat(layer, times, slots=lambda t: {}) for times in (2, 3))
    for parts, message in (
        ((layer, ap.Attention(head, mask="causal")), "same activation"),
        ((layer, twice), "a repeat beside a repeat"),
        ((twice, thrice), "same number of times"),
    ):
        with pytest.raises(ValueError, match=message):
            ap.Lemma("both", ap.Parallel(*parts), on=H, layers=1)


@given(scalars(4), scalars(4), points())
def test_the_derived_norm_is_that_of_the_dense_matrices(first, second, point):
    H = ap.Tokens(item=1, x=ap.Scalar(), y=ap.Scalar())
    head = ap.Head(query=[first * H.x, H.y], key=[H.x, second * H.y + first * H.x], value={H.y: first * H.y})
    result = ap.Proposition("p", ap.Attention(head), on=H, heads=1)
    for weights in (
        result,
        result.variant(network=ap.Attention(ap.Head(query=H.x, key=H.x, value={H.y: ap.Max(first, 0) * H.y}))),
    ):
        network = weights.construction.network
        assume(all(holds(need.formula, point) for part in (first, second) for need in conditions(part)))
        derived = measures(network)["norm"].value
        with precision(256):
            value = float(Evaluator(point).value(derived))
        assume(value < 1e30)
        dense = crosscheck.measured_sizes(realise(network, H.inputs, None, point))["norm"]
        assert value == pytest.approx(float(dense))


def test_a_clipped_weight_keeps_its_floor():
    a, H = ap.real("a"), ap.Tokens(item=ap.sizes("N"), y=ap.Scalar(), one=ap.Constant(1))
    layer = ap.Attention(ap.Head(query=H.one, key=H.one, value={H.y: ap.Max(a, 0) * H.y}))
    assert ap.check(ap.Proposition("p", layer, on=H, norm=1 + a)).verdict == "refuted"
    assert ap.check(ap.Proposition("p", layer, on=H, norm=ap.exactly(1 + ap.relu(a)))).verdict == "proved"


def test_a_step_need_be_defined_only_where_the_sequence_goes():
    T = ap.naturals("T")
    newton, doomed = ap.sequence("w", 1, lambda t, w: (w + 2 / w) / 2), ap.sequence("v", 1, lambda t, v: 1 / v - 1)
    positive = ap.forall(ap.Naturals, lambda t: newton(t) > 0)
    assert ap.check(ap.Lemma("l", claims={"a": newton(T) > 0}, proof=lambda p: p.induct(positive))).verdict == "proved"
    assert ap.check(ap.Lemma("l", claims={"a": newton(T) > 0})).verdict != "ill-posed"
    assert ap.check(ap.Lemma("l", claims={"a": doomed(T) > -5})).verdict == "ill-posed"
    assert ap.check(ap.Lemma("l", claims={"a": ap.total(T, lambda j: 1 / T) <= 1})).verdict == "proved"


def test_a_whole_exponent_is_not_called_undefined():
    assert ap.prove("x^p >= 0", "p == 2", timeout=1).verdict != "ill-posed"
    assert ap.prove("x^p >= 0", "p == 2.5", timeout=1).verdict == "ill-posed"


u, v, w = ap.vectors("u v w", ap.sizes("d"))
weight = ap.positive("a")


@pytest.mark.parametrize(
    ("small", "large"),
    [
        (ap.dot(u, v), weight / 2 * ap.norm(u) ** 2 + ap.norm(v) ** 2 / (2 * weight)),
        (ap.norm(u + v + w) ** 2, 3 * (ap.norm(u) ** 2 + ap.norm(v) ** 2 + ap.norm(w) ** 2)),
        (ap.norm(u - w), ap.norm(u - v) + ap.norm(v - w)),
        (ap.norm(ap.relu(u) - ap.relu(v)), ap.norm(u - v)),
    ],
)
def test_inequalities_between_vectors_in_every_dimension(small, large):
    found = claims(Lemma("l", claims={"true": small <= large, "twin": small <= 0.99 * large}))
    assert (found["true"].verdict, found["twin"].verdict) == ("proved", "refuted")


@pytest.mark.parametrize(("lowest", "verdict"), [(0, "proved"), (-1, "refuted")])
def test_a_lemma_is_used_for_every_index_under_its_hypotheses(lowest, verdict):
    a, K = attnproof.real("a"), attnproof.sizes("K")
    c = attnproof.family("c", K)
    lemma = attnproof.Lemma("cube", given=[a >= 0], claims={"sign": a**3 >= 0})
    result = attnproof.Lemma(
        "cubes",
        given=[attnproof.forall(K, lambda k: c(k) >= lowest)],
        claims={"signs": attnproof.forall(K, lambda k: c(k) ** 3 >= 0)},
        proof=lambda p: [
            p.use(lambda k: lemma.at(a=c(k)), over=K),
            p.use(lambda z: lemma.at(a=z**2), over=attnproof.Reals),
        ],
    )
    assert attnproof.check(result).verdict == verdict
    assert [step.proof is not None for step in derivation_of(result).script.steps] == [verdict == "proved", True]


def test_a_norm_is_found_where_the_first_guess_is_a_pivot():
    A, H = ap.matrices("A", 2, 2), ap.Tokens(query=1, x=ap.Vector(2))
    result = ap.Lemma("norm", ap.MLP({H.x: ap.relu(A @ H.x)}), on=H, layers=1)
    assert ap.build(result, A=[["1/3", "-1/2"], ["-1/2", "1/3"]]).sizes["norm"] == pytest.approx(11 / 6)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_weight_beyond_all_floats_stops_no_proof(sign):
    eta, H = ap.positive("eta"), ap.Tokens(query=1, x=ap.Scalar(), y=ap.Scalar(value=0))
    added = {H.y: ap.exp(sign * 1000 * eta) * ap.relu(H.x)}
    assert ap.check(ap.Lemma("far", ap.MLP(added), on=H, given=[eta >= 10**6], maps=added)).verdict == "proved"
