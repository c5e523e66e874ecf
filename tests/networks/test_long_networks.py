"""Networks of hundreds of distinct layers, each of which builds on the one before."""

import sys
from fractions import Fraction

import numpy as np
import pytest

import attnproof as ap
from attnproof.symbolic.checking.derivation import derivation_of
from attnproof.symbolic.networks import construction, long_outlines

d, N = ap.sizes("d N")
H = ap.Tokens(train=N, query=1, x=ap.Vector(d), y=ap.Scalar(query=0), one=ap.Constant(1))
AVERAGE = ap.mean(H.all, lambda j: j.x)


@pytest.fixture(autouse=True)
def usual_recursion_limit():
    limit = sys.getrecursionlimit()
    yield
    sys.setrecursionlimit(limit)


def averaging(factor):
    return ap.Attention(ap.Head(query=H.one, key=H.one, value={H.x: factor * H.x}))


def descent(layers, activation="linear"):
    heads = (ap.Head(query=H.x, key=H.x, value={H.y: -H.y / (k + 2)}) for k in range(layers))
    return ap.Transformer(*(ap.Attention(head, activation=activation, mask=H.train) for head in heads))


@pytest.mark.parametrize("activation", ["linear", "softmax"])
def test_it_is_built_traced_and_exported_without_a_deeper_stack(activation, monkeypatch, tmp_path):
    monkeypatch.setattr(construction, "allow_nesting", lambda layers: None)
    result = ap.Lemma("deep", descent(200, activation), on=H, layers=200)
    assert derivation_of(result).attempt("layers").failure is None
    model, data = ap.build(result, d=1, N=2), ([[[1], [0.5]]], [[1, -1]], [[1]])
    model.export(tmp_path / "w.safetensors")
    assert np.allclose(ap.load(tmp_path / "w.safetensors").predict(*data), model.predict(*data, literal=True))
    assert "layer 200" in str(ap.trace(result, d=1, N=2))


@pytest.mark.parametrize("lent", [False, True])
def test_a_closed_form_is_proved_and_a_wrong_one_is_not(lent):
    c = ap.positive("c")
    step = ap.Lemma("step", averaging(c), on=H, maps={H.x: H.x + c * AVERAGE})
    layers = [step.at(c=Fraction(1, k + 1)) if lent else averaging(Fraction(1, k + 1)) for k in range(80)]
    true, false = (ap.Lemma("deep", layers, on=H, maps={H.x: H.x + times * AVERAGE}) for times in (80, 81))
    assert ap.check(true).verdict == "proved" and derivation_of(false).attempt("map").failure is not None


def test_a_wrong_proposal_proves_nothing(monkeypatch):
    monkeypatch.setattr(long_outlines, "_small_form", lambda body: ap.zeros(d))
    result = ap.Lemma("deep", [averaging(k + 1) for k in range(32)], on=H, maps={H.x: ap.zeros(d)})
    assert derivation_of(result).attempt("map").failure.layer == "layer 2"


def test_contents_with_no_short_form_ask_for_a_statement():
    result = ap.Lemma("deep", descent(80), on=H, claims={"small": lambda out: abs(out.prediction) <= 1})
    assert "with Stated or Repeat" in derivation_of(result).attempt("small").failure.note


def test_the_authors_own_terms_may_nest_as_deeply():
    factors = [ap.positive("c")]
    for _ in range(299):
        factors.append(factors[-1] / 2)
    result = ap.Lemma("deep", [ap.Layer(mlp=ap.MLP({H.y: f * ap.relu(H.one)})) for f in factors], on=H, layers=300)
    assert ap.build(result, d=1, N=1, c=1).predict([[[1]]], [[1]], [[1]]) == pytest.approx(2)


def test_a_map_that_is_written_layer_by_layer_is_read_and_printed():
    value, doubling = H.y, ap.Layer(mlp=ap.MLP({H.y: ap.relu(H.y) - ap.relu(-H.y) + ap.relu(H.one)}))
    for _ in range(300):
        value = 2 * value + H.one
    result = ap.Lemma("deep", [doubling] * 300, on=H, maps={H.y: value})
    assert derivation_of(result).attempt("map").failure is None and "2*(2*(" in repr(result.claims["map"].formula)
