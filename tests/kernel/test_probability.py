"""Expectations in the kernel, and what a claim about chance may and may not be."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

import attnproof as ap
from attnproof import Lemma, Outcomes, expectation, forall, gaussian, independent, indicator, probability
from attnproof.symbolic.kernel import rules
from attnproof.symbolic.kernel.errors import RuleError
from attnproof.symbolic.kernel.logic.chance import GAUSS
from attnproof.symbolic.kernel.logic.normal import canonical, same
from attnproof.symbolic.syntax.printing import plain_name, source
from attnproof.symbolic.syntax.statements import StatementParser
from attnproof.theorems.bai23.descent.gradient_step import gradient_step
from attnproof.theorems.bai23.descent.ridge import ridge
from attnproof.theorems.probability.measure import X, markov, monotone

d, a = ap.sizes("d"), ap.real("a")
LEAVES = [
    lambda o: gaussian(o),
    lambda o: a * gaussian(independent(o, 2)) + 1,
    lambda o: ap.norm(gaussian(o, d)) ** 2,
    lambda o: ap.total(d, lambda k: k * gaussian(independent(o, k))),
    lambda o: ap.total(1 + indicator(gaussian(o) >= 0), lambda k: k * a),
    lambda o: indicator(gaussian(o) <= a),
    lambda o: ap.relu(gaussian(o) - a),
    lambda o: a,
]
leaves = st.sampled_from(LEAVES)


@given(leaves, leaves, leaves)
def test_normal_forms_keep_the_value_of_an_expectation(f, g, h):
    whole, values = expectation(lambda o: f(o) * g(o) - h(o)), {"d": 2, "a": 0.5}
    ours, theirs = (ap.estimate(form, values, draws=400) for form in (whole, canonical(whole)))
    assert ours.low - 1e-9 <= theirs.high and theirs.low - 1e-9 <= ours.high
    parser = StatementParser({plain_name(symbol): symbol for symbol in whole.free})
    assert same(parser.term(source(whole)), whole)


def test_an_expectation_is_linear_and_no_more():
    assert same(expectation(lambda o: a * X(o) + 2), a * expectation(X) + 2)
    assert not same(expectation(lambda o: X(o) ** 2), expectation(X) ** 2)
    assert ap.check(Lemma("sign", claims={"sign": expectation(lambda o: X(o) ** 2) >= 0})).verdict == "unknown"


def test_estimates_match_known_values():
    tail = ap.estimate(probability(lambda o: ap.norm(gaussian(o, d)) ** 2 >= 2), {"d": 2})
    spread = expectation(lambda o, q: (ap.mean(d, lambda j: X(independent(o, j))) - X(q)) ** 2)
    variance = ap.estimate(spread, {"d": 4, "X": lambda o: gaussian(o)}, draws=100)
    assert tail.low < np.exp(-1) < tail.high < tail.low + 0.05
    assert variance.low < 1.25 < variance.high < 1.5


@pytest.mark.parametrize(("square", "verdict"), [(2, "conditional"), (1, "unknown")])
def test_a_cited_fact_obliges_its_hypotheses(square, verdict):
    result = Lemma(
        "tail",
        claims={"bound": probability(lambda o: X(o) ** square >= 4) <= expectation(lambda o: X(o) ** square) / 4},
        proof=lambda p: p.use(markov.at(X=lambda o: X(o) ** square, t=4)),
    )
    claim = ap.check(result)[0]["bound"]
    assert (claim.verdict, [p.kind for p in claim.premises]) == (verdict, ["cited"] * (square == 2))


def test_an_assumption_on_a_law_never_gives_proved():
    impossible = [forall(Outcomes, lambda o: X(o) >= 1), expectation(X) <= 0]
    report = ap.check(Lemma("vacuous", given=impossible, claims={"mean": expectation(X) <= 1, "size": d >= 1}))[0]
    assert (report["mean"].verdict, report["size"].verdict) == ("unknown", "proved")


def test_the_gaussian_cannot_be_replaced():
    with pytest.raises(RuleError):
        rules.instantiate(rules.assume(expectation(lambda o: gaussian(o)) <= 0), {GAUSS: ap.term(1)})


def guaranteed(network, claim, **values):
    promise = ap.guarantee(
        lambda o: network.at(**{name: value(o) for name, value in values.items()}), claim, lambda o: {"y": X(o)}
    )
    return Lemma(
        "predictor",
        given=[promise],
        claims={"sign": expectation(lambda o: X(o) ** 2) >= 0},
        proof=lambda p: p.use(monotone.at(X=lambda o: 0, Y=lambda o: X(o) ** 2)),
    )


def test_a_guarantee_needs_a_proved_claim_and_fixed_weights():
    claim = ap.check(guaranteed(ridge, "error"))[0]["sign"]
    assert claim.verdict == "conditional" and ("bai23/thm-C.1", "error") in claim.uses
    false = gradient_step.variant(id="false", claims={"zero": lambda out: ap.equal(out.prediction, 1)})
    assert ap.check(guaranteed(false, "zero")).verdict == "unknown"
    with pytest.raises(ap.InputError, match="cannot depend on the outcome"):
        guaranteed(ridge, "error", lam=lambda o: abs(X(o)))


def test_an_ill_posed_network_guarantees_nothing():
    N, K = ap.sizes("N K")
    H = ap.Tokens(train=N, query=1, x=ap.Scalar(), y=ap.Scalar(query=0), f=ap.Vector(K, value=0))
    for place, verdict in (K, "conditional"), (K + 1, "unknown"):
        layer = ap.MLP({H.y: ap.relu(H.x) - ap.relu(-H.x), H.f[place]: ap.relu(H.x)})
        copier = Lemma("copier", layer, on=H, error=lambda out: ap.equal(out.prediction, H.query.x))
        assert ap.check(guaranteed(copier, "error", x_query=gaussian)).verdict == verdict


@pytest.mark.parametrize("output", [lambda o, q: {"y": X(o)}, lambda o, q: {"y": 0}])
def test_a_guaranteed_output_must_be_free_to_vary(output):
    with pytest.raises(ap.InputError, match="at all of the outcomes"):
        ap.guarantee(lambda o, q: ridge.at(), "error", output)


def test_contradictory_hypotheses_about_chance_are_ill_posed():
    given = [expectation(X) <= 0, expectation(X) >= 1]
    assert ap.check(Lemma("none", given=given, claims={"any": expectation(X) >= 2})).verdict == "ill-posed"


def test_what_a_source_only_says_to_exist_cannot_be_chosen():
    C = ap.positive("C")
    fact = expectation(lambda o: gaussian(o) ** 2) <= C
    lemma = Lemma("some", premises=[ap.cited("bounded", fact, "a book", fixed=[C])], claims={"bound": fact})
    assert ap.check(Lemma("kept", claims={"a": fact}, proof=lambda p: p.use(lemma))).verdict == "conditional"
    with pytest.raises(ap.InputError, match="fixes C"):
        ap.check(Lemma("chosen", claims={"a": fact}, proof=lambda p: p.use(lemma.at(C=0.5))))
    with pytest.raises(ap.InputError, match="fixes C"):
        rules.generalise(C, rules.admit(lemma.premises[0]))


def test_a_quantifier_inside_an_indicator_captures_nothing():
    everywhere_best = forall(ap.Reals, lambda x: indicator(ap.minimises(x, lambda y: y**2)) >= 1)
    with pytest.raises(RuleError):
        rules.enclose(everywhere_best, {})
    vacuous = Lemma("vacuous", given=[everywhere_best, a >= 1], claims={"c": a >= 0}, points=[{"a": 1}])
    assert ap.check(vacuous).verdict != "proved"
