"""Tokens, masks, annotations and instances mean what their author wrote, or are refused."""

import pytest

import attnproof as ap
from attnproof import MLP, Attention, Head, Layer, Lemma, Parallel, Stated, Theorem, Transformer, equal, relu, total

d, N, V, k = ap.sizes("d N V k")
slots = {"y": ap.Scalar(), "s": ap.Scalar(value=0), "z": ap.Scalar(value=0), "one": ap.Constant(1)}
H, G = ap.Tokens(train=N, query=1, **slots), ap.Tokens(train=N, val=V, query=1, **slots)
sets_s = MLP({H.s: relu(H.one)})


def count(tokens):
    return total(tokens, lambda j: j.one)


def summing(mask):
    return Attention(Head(query=H.one, key=H.one, value={H.s: H.one}), normaliser=None, mask=mask)


first, second = H.train[1], H.train[2]


@pytest.mark.parametrize(
    ("tokens", "size"),
    [
        (H.train | H.up_to(first), N),
        (H.up_to(first) | H.train, N),
        (H.up_to(second) | H.up_to(first), 2),
        (H.up_to(first) | H.up_to(second) | H.query, 3),
        (H.up_to(first).up_to(second), 1),
        (H.up_to(second).up_to(first), 1),
        (H.up_to(first).up_to(H.query), 1),
        (H.query.up_to(first), 0),
    ],
)
def test_unions_and_prefixes(tokens, size, verdicts):
    claims = {"true": equal(count(tokens), size), "false": equal(count(tokens), size + 1)}
    assert verdicts(Lemma("sets", on=H, given=[N >= 2], claims=claims)) == {"true": "proved", "false": "refuted"}


@pytest.mark.parametrize(
    "value",
    [
        H.train[N + 1].one,
        H.train[k].position,
        H.train[N - 1].s,
        H.query[2].y,
        H.up_to(first)[2].y,
        count(H.up_to(H.train[k])),
        count(H.train | H.up_to(H.train[k])),
        count(H.train.up_to(H.query[k])),
        count(H.query.up_to(H.train[k])),
        count(H.query.up_to(H.query[k]).up_to(first)),
        ap.define("f", lambda n: H.train[n].one)(N + 1),
    ],
)
def test_a_token_that_may_not_exist_is_undefined(value, verdicts):
    assert verdicts(Lemma("missing", on=H, claims={"c": equal(value, value)})) == {"c": "ill-posed"}


def test_a_token_in_range_is_defined(verdicts):
    claims = {"each": equal(total(N, lambda j: H.train[j].one), N), "one": equal(H.train[k].position, k)}
    assert set(verdicts(Lemma("present", on=H, given=[k <= N], claims=claims)).values()) == {"proved"}


def test_a_mask_names_what_is_seen_on_other_tokens_too(verdicts):
    for mask, seen in ((H.train, N), (H.all, N + V + 1), ({H.query: H.train}, N), ([H.train, "causal"], N)):
        result = Theorem("mask", summing(mask), on=G, error=lambda out, seen=seen: equal(out.query.s, seen))
        assert verdicts(result) == {"error": "proved"}


def on_H(network, **claims):
    return Theorem("r", network, on=H, **(claims or {"layers": 9}))


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (lambda: on_H(sets_s, maps={H.s: {H.query: 7, H.all: 1}}), "two keys"),
        (lambda: on_H(sets_s, maps={H.s: {H.train: 7, H.train: 1}}), "two keys"),
        (lambda: on_H(sets_s, maps={H.s: {H.up_to(first): 1}}), "whole classes"),
        (lambda: on_H(sets_s, maps={H.s: {G.val: 1}}), "no 'val'"),
        (lambda: on_H(summing({H.up_to(first): H.train})), "whole classes"),
        (lambda: on_H(summing({H.all: H.train, H.query: H.all})), "two keys"),
        (lambda: on_H(summing([H.train, H.query])), "here nothing"),
        (lambda: on_H(summing(G.val)), "no 'val'"),
        (lambda: on_H(sets_s, error=lambda out: count(H.train | out.query) >= 0), "output tokens"),
        (lambda: on_H(sets_s, error=d >= 1, claims={"error": d >= 0}), "built-in"),
        (lambda: on_H(sets_s, claims={"a": d >= 1}, premises=[ap.assumed("a", d >= 1)]), "both called"),
        (lambda: on_H(sets_s, layers=1, prediction=H.query.y * H.s), "depend on the data"),
        (lambda: H.train[0], "counted 1"),
        (lambda: H.train[-1], "counted 1"),
        (lambda: list(H.train), "looped over"),
        (lambda: ap.largest(H.query.up_to(first), lambda j: j.y), "no tokens"),
        (lambda: ap.Tokens(query=1, x=ap.Vector(ap.naturals("n"))), "positive integer"),
        (lambda: ap.Tokens(key=N, value=N, x=ap.Scalar(value=0)), "every class"),
        (lambda: ap.Tokens(shared=N, own=N, x=ap.Scalar(shared=0)), "True or False"),
        (lambda: ap.Tokens(item=N, precision=ap.Scalar()), "an option"),
        (lambda: Attention(normaliser=lambda i: "position"), "expected a number"),
        (lambda: on_H(sets_s, layers=1, points={"N": 1}), "lists of dicts"),
        (lambda: on_H(sets_s).at(N=V / 2), "integer"),
    ],
)
def test_what_could_be_misread_is_refused(written, message):
    with pytest.raises(ap.InputError, match=message):
        written()


def test_a_bound_holds_of_a_fixed_value_too(verdicts):
    a, B = ap.real("a"), ap.positive("B")
    for slot in (ap.Scalar(at_most=B, value=a), ap.Scalar(at_most=B, query=a)):
        assert verdicts(Lemma("b", on=ap.Tokens(train=N, query=1, x=slot), claims={"c": a <= B})) == {"c": "proved"}
    too_large = ap.Tokens(train=N, query=1, x=ap.Scalar(at_most=1, query=5))
    assert verdicts(Lemma("b", on=too_large, claims={"c": N >= 1})) == {"c": "ill-posed"}


def test_an_empty_part_of_a_set_adds_nothing(verdicts):
    def seen(n):
        return H.train.up_to(H.train[n]) | H.query.up_to(H.train[n])

    claims = {
        "largest": ap.forall(N, lambda n: ap.largest(seen(n), lambda j: j.one) >= 1),
        "shape": equal(ap.dot(ap.ones(d), total(H.query.up_to(first), lambda j: j.y * ap.ones(d))), 0),
    }
    assert set(verdicts(Lemma("empty", on=H, claims=claims)).values()) == {"proved"}


def test_a_bias_repeats_and_a_negative_count_has_no_sizes(verdicts):
    result = on_H(ap.Repeat(MLP({H.s: 1}), k, slots=lambda t: {H.s: t}), maps={H.s: k})
    assert verdicts(result) == {"map": "proved"}
    assert verdicts(Lemma("n", claims={"c": result.at(k=-V).sizes["norm"] < 0})) == {"c": "ill-posed"}


def test_a_lemma_is_used_over_one_value():
    lemma = Lemma("l", claims={"c": k >= 1})
    used = Lemma("u", claims={"c": N >= 1}, proof=lambda p: p.use(lambda m: lemma.at(k=m), over=1))
    assert not ap.check(used)[0].failed_steps


def test_a_limit_stays_behind_its_guard(verdicts):
    claim = ap.forall(ap.PositiveIntegers, lambda n: ap.implies((N >= 2) & (n <= ap.floor(1 / (N - 1))), n >= 1))
    assert verdicts(Lemma("guarded", claims={"c": claim})) == {"c": "proved"}


def test_hypotheses_of_one_name_are_all_kept():
    a = ap.real("a")
    result = Lemma("two", given={"h": a >= 0}, implicit={"h": a <= 1}, claims={"c": a * a <= a})
    assert set(result.at().given.values()) == {a >= 0, a <= 1}


def test_a_family_s_count_is_a_parameter(verdicts):
    c = ap.family("c", V)
    assert verdicts(Lemma("f", given=[c(1) <= 0], claims={"in": c(1) <= 1, "out": c(2) ** 2 >= 0})) == {
        "in": "proved",
        "out": "ill-posed",
    }


attention, mlp = summing(H.train), MLP({H.z: 2 * relu(H.s)})
lent_attention = Theorem("attention", attention, on=H, maps={H.s: N})
lent_mlp = Theorem("mlp", mlp, on=H, maps={})
idle = Attention(normaliser=None, mask=H.train)


@pytest.mark.parametrize(
    "network",
    [
        Transformer(attention, mlp),
        Transformer(Stated(attention, {H.s: N}), mlp),
        Transformer(attention, Stated(mlp, {H.s: N, H.z: 2 * N})),
        Transformer(Transformer(lent_attention), [mlp]),
        Transformer(lent_attention.at(), Stated(mlp, {H.z: 2 * N})),
        Transformer(Parallel(attention, idle), mlp),
        Parallel(Transformer(Stated(attention, {H.s: N}), mlp), idle),
        Parallel(Transformer(lent_attention, lent_mlp), idle),
    ],
)
def test_annotations_change_no_size(network, verdicts):
    sizes = {"layers": ap.exactly(1), "norm": ap.exactly(5), "width": ap.exactly(1)}
    result = on_H(network, maps={H.s: N, H.z: 2 * N}, **sizes)
    assert set(verdicts(result).values()) == {"proved"}
    assert ap.build(result, N=2).weights.depth == 1


def test_a_whole_layer_stays_apart_from_the_next(verdicts):
    assert verdicts(on_H(Transformer(Layer(attention), mlp), layers=ap.exactly(2))) == {"layers": "proved"}


class TestOtherValues:
    eta, a, B = ap.positive("eta"), ap.real("a"), ap.positive("B_x")
    X = ap.Tokens(train=N, x=ap.Vector(d, norm_at_most=B), w=ap.Vector(d, value=0), one=ap.Constant(1))
    layer = Attention(Head(query=X.one, key=X.one, value={X.w: eta * X.x}))
    step = Theorem("step", layer, on=X, maps={X.w: eta * ap.mean(X.train, lambda j: j.x)})

    def test_sizes_are_those_of_the_weights_outside_a_domain(self, verdicts):
        size = self.step.at(eta=self.a).sizes["norm"]
        claims = {"small": size <= 2, "true": equal(size, 1 + abs(self.a))}
        assert verdicts(Lemma("s", given=[self.a <= 1], claims=claims)) == {"small": "refuted", "true": "proved"}

    def test_the_hypotheses_include_the_domains(self):
        assert (self.a > 0) in self.step.at(eta=self.a).given.values()

    def test_a_result_is_lent_at_other_sizes(self):
        Y = ap.Tokens(train=V, x=ap.Vector(3, norm_at_most=self.B), w=ap.Vector(3, value=0), one=ap.Constant(1))
        there = self.step.at(d=3, N=V, eta=2)
        result = Theorem("r", there, on=Y, given=there.given, maps={Y.w: 2 * ap.mean(Y.train, lambda j: j.x)})
        assert ap.check(result)[0]["map"].uses == (("step", "map"),)
        with pytest.raises(ap.InputError, match="other slots"):
            Theorem("r", self.step.at(d=2 * d), on=self.X, layers=1)

    def test_a_family_and_a_class_of_one_follow_their_counts(self, verdicts):
        def weighted(count):
            return total(count, ap.family("c", count))

        lent = on_H(MLP({H.s: weighted(k) * relu(H.one)}), maps={H.s: weighted(k)})
        assert verdicts(on_H(lent.at(k=3), maps={H.s: weighted(3)})) == {"map": "proved"}
        one = ap.Tokens(train=1, x=ap.Vector(d))
        bounded = Lemma("b", on=one, given=self.step.at(N=1).given, claims={"c": ap.norm(one.train.x) <= self.B})
        assert verdicts(bounded) == {"c": "proved"}

    def test_no_value_is_dropped(self):
        with pytest.raises(ap.InputError, match="one symbol"):
            self.step.at(Bx=1, B_x=2)
        with pytest.raises(ap.InputError, match="from the tokens"):
            Theorem("r", self.step.at(x=lambda j: ap.ones(d)), on=self.X, layers=1)


@pytest.mark.parametrize("place", ["given", "implicit"])
@pytest.mark.parametrize(("value", "verdict"), [(relu, "conditional"), (abs, "unknown")])
def test_only_a_proved_claim_is_a_guarantee(place, value, verdict):
    Q = ap.Tokens(query=1, x=ap.Scalar(), y=ap.Scalar(value=0))
    net = Theorem("net", MLP({Q.y: relu(Q.x)}), on=Q, error=lambda out: equal(out.prediction, value(Q.query.x)))
    X, y_hat = ap.random_variables("X y_hat")
    promise = ap.guarantee(lambda o: net.at(x=X(o)), "error", lambda o: {"y": y_hat(o)})
    bounded = ap.cited("bounded", ap.forall(ap.Outcomes, lambda o: abs(X(o)) <= 1), "the data", fixed=[X])
    claims = {"c": ap.forall(ap.Outcomes, lambda o: y_hat(o) <= 1)}
    assert ap.check(Theorem("t", **{place: promise}, premises=[bounded], claims=claims)).verdict == verdict
    for misplaced in (lambda: Lemma("t", claims={"c": promise}), lambda: ap.assumed("p", promise)):
        with pytest.raises(ap.InputError, match="given= or implicit="):
            misplaced()
