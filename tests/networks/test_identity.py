"""Two things are never taken for one because they are spelt alike."""

import pytest

import attnproof as ap
from attnproof import MLP, Attention, Head, Lemma, Repeat, Theorem, cited, equal, exp, forall, norm, relu, total
from attnproof.symbolic.kernel import rules
from attnproof.symbolic.kernel.logic.terms import make
from attnproof.symbolic.kernel.verdicts import Evidence, Problem, judge

d, N, L = ap.sizes("d N L")
H = ap.Tokens(query=1, x=ap.Scalar(), y=ap.Scalar(value=0), z=ap.Scalar(value=0), one=ap.Constant(1))


def adds(factor, slot=H.y):
    return Attention(Head(query=H.one, key=H.one, value={slot: factor * H.x}))


def triangle(t):
    return t * (t + 1) / 2


def growing(slot):
    """Turn s adds (s + 1) x, through an inner loop whose counter has the outer one's name."""

    def stage(s):
        return Repeat(adds(s + 1, slot), 1, slots=lambda t: {slot: (triangle(s) + t * (s + 1)) * H.x})

    return Repeat(stage, L, slots=lambda t: {slot: triangle(t) * H.x})


def test_nested_counters_of_one_name(verdicts):
    claims = {"true norm": lambda out: equal(out.query.y, triangle(L) * H.query.x)}
    result = Theorem("nested", growing(H.y), on=H, norm=2, claims=claims)
    assert verdicts(result) == {"norm": "refuted", "true norm": "proved"}
    assert ap.build(result, L=3).forward(x=[5], precision="exact")[0, 1, 0] == 30


def test_the_counters_that_parallel_makes():
    both = Theorem("both", ap.Parallel(growing(H.y), growing(H.z)), on=H, layers=L)
    assert list(ap.build(both, L=3).forward(x=[1], precision="exact")[0, 1:3, 0]) == [6, 6]


def test_a_lent_loop_inside_a_loop_with_its_counter_s_name():
    c = ap.real("c")
    inner = Theorem("inner", Repeat(adds(c), 2, slots=lambda t: {H.y: t * c * H.x}), on=H, maps={H.y: 2 * c * H.x})
    outer = Theorem("outer", Repeat(lambda t: inner.at(c=t), L, slots=lambda t: {}), on=H, layers=2 * L)
    assert ap.build(outer, L=4).forward(x=[1], precision="exact")[0, 1, 0] == 12


def test_nested_families_of_heads_with_one_index_name(verdicts):
    def row(outer):
        return ap.heads(2, lambda m: Head(query=H.one, key=H.one, value={H.y: outer * m * m * H.x}))

    result = Theorem("heads", Attention(ap.heads(3, lambda m: row(m))), on=H, maps={H.y: 30 * H.x}, heads=ap.exactly(6))
    assert set(verdicts(result).values()) == {"proved"}


@pytest.mark.parametrize("body", [lambda d: ap.ones(d), lambda n: ap.vector(n, lambda d: 1)])
def test_a_parameter_does_not_escape_through_a_shape(body, verdicts):
    length = norm(ap.define("one", body)(2 * d)) ** 2
    claims = {"false": equal(length, d), "true": equal(length, 2 * d)}
    assert verdicts(Lemma("shape", claims=claims)) == {"false": "refuted", "true": "proved"}


@pytest.mark.parametrize(
    "written",
    [
        lambda: total(N, lambda k: ap.ones(k)),
        lambda: forall(ap.PositiveIntegers, lambda n: norm(ap.vectors("u", n)) >= 0),
        lambda: total(N, lambda n: ap.family("c", n)(1)),
        lambda: ap.define("positive", lambda x: x > 0)(d),
    ],
)
def test_no_bound_variable_leaves_its_reach(written):
    with pytest.raises(ap.InputError):
        written()


def test_a_space_may_depend_on_a_bound_variable(verdicts):
    def everywhere(claim):
        return forall(ap.PositiveIntegers, lambda n: forall(ap.Vectors(n), claim))

    claims = {"false": everywhere(lambda v: norm(v) <= abs(v[1])), "true": everywhere(lambda v: ap.dot(v, v) >= 0)}
    assert verdicts(Lemma("spaces", claims=claims)) == {"false": "refuted", "true": "proved"}


def test_terms_with_one_hash_keep_their_order():
    x = ap.real("x")
    a, b = exp(x / 8), exp(x / 2**64)
    assert a.digest == b.digest and a.key != b.key
    assert ap.prove(2 * a * b <= b * a).verdict == "refuted"
    assert ap.prove(equal(a * b, b * a)).verdict == "proved"


@pytest.mark.parametrize(
    "written",
    [
        lambda G: equal(G.query.w, ap.vectors("w", d)),
        lambda G: equal(G.train[1].y, ap.family("y", N)(1)),
        lambda G: equal(G.query.y, ap.real("y_query")),
        lambda G: equal(G.train[1].y, ap.Tokens(other=N, y=ap.Scalar()).other[1].y),
    ],
)
def test_data_is_no_parameter_and_no_other_data(written):
    G = ap.Tokens(train=N, query=1, w=ap.Vector(d, shared=True), y=ap.Scalar())
    with pytest.raises(ap.InputError, match="both called"):
        Lemma("clash", on=G, claims={"same": written(G)})


def test_a_lemma_s_own_symbol_is_taken_at_the_data_of_its_name(verdicts):
    G, y = ap.Tokens(train=N, y=ap.Scalar()), ap.family("y", N)
    premise = cited("small", total(N, y) <= total(N, lambda j: y(j) ** 2 + 1), "a book")
    lemma = Lemma("sums", premises=[premise], claims={"c": premise.statement})
    claim = total(G.train, lambda j: j.y) <= total(G.train, lambda j: j.y**2 + 1)
    used = ap.check(Lemma("used", on=G, claims={"c": claim}, proof=lambda p: p.have(p.use(lemma))))[0]
    assert used["c"].verdict in ("proved", "conditional") and not used.failed_steps


def test_units_are_one_whatever_their_indices_are_called():
    first, second = (relu(H.x * total(N, index)) for index in (lambda j: j * j, lambda k: k**2))
    assert Lemma("units", MLP({H.y: first + second}), on=H, width=1).at().sizes["width"] is ap.term(1)


C, D, eps = ap.positive("C D eps")
fourth, second = (ap.expectation(lambda o, k=k: ap.gaussian(o) ** k) for k in (4, 2))


def quoting(name, fact, **held):
    return Lemma(name, premises=[cited(name, fact, "a book", **held)], claims={"c": fact})


@pytest.mark.parametrize("held", [{"fixed": [C]}, {"fixed": [C, d]}, {"fixed": [d, C]}, {"exists": [C]}])
class TestWhatOnlyExists:
    def verdict(self, claim, lemmas, given=()):
        result = Theorem("t", given=given, claims={"c": claim}, proof=lambda p: [p.use(each) for each in lemmas])
        return ap.check(result).verdict

    def test_two_premises_provide_two_constants(self, held):
        upper, lower = quoting("upper", fourth <= C, **held), quoting("lower", C <= second, **held)
        assert self.verdict(fourth <= second, [upper, lower]) == "unknown"

    @pytest.mark.parametrize(
        "given",
        [
            [C <= 0.001],
            [C <= eps, eps <= 0.001],
            [N >= 1000 * C, N <= 1],
            [D * C <= 1],
            [N >= C, forall(N, lambda j: j <= 5)],
            [C <= eps, eps + total(d, lambda j: ap.vectors("u", d)[j] ** 2) <= 1],
        ],
    )
    def test_a_hypothesis_cannot_choose_it(self, held, given):
        assert self.verdict(fourth <= C, [quoting("upper", fourth <= C, **held)], given) == "unknown"

    def test_a_hypothesis_that_any_value_allows_is_kept(self, held):
        bounded = forall(N, lambda j: ap.family("y", N)(j) <= 1)
        assert self.verdict(fourth <= N, [quoting("upper", fourth <= C, **held)], [N >= C, bounded]) == "conditional"

    def test_a_premise_for_all_values_cannot_choose_it(self, held):
        assert (
            self.verdict(
                fourth <= 1,
                [
                    quoting("upper", fourth <= C, **held),
                    quoting("small", second * C <= second),
                    quoting("unit", equal(second, 1)),
                ],
            )
            == "unknown"
        )

    def test_the_search_cannot_choose_it(self, held):
        x = ap.real("x")
        assert self.verdict(ap.sin(x) <= C, [quoting("bounded", ap.sin(x) <= C, **held)]) == "conditional"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ({"claims": {"c": C >= 1}, "errata": {"c": "no"}}, 1),
        ({"claims": {"c": ap.log(C - 1) <= C}}, 0),
        ({"claims": {"c": C >= 1}, "premises": [ap.assumed("step", D * 0 <= 1)], "errata": {"step": "no"}}, 3),
    ],
)
def test_no_point_chooses_what_a_lemma_provides(arguments, status):
    large = quoting("large", C >= 2, exists=[C])
    report = ap.check(Theorem("t", proof=lambda p: p.use(large), **arguments))
    assert (report[0]["c"].verdict, report.status) == ("conditional", status)


def test_no_point_chooses_what_a_lent_result_or_the_tokens_hold(verdicts):
    a = ap.real("a")
    G, bound = ap.Tokens(query=1, y=ap.Scalar(value=0), c=ap.Constant(C)), cited("b", a <= C, "a book", [a], [C])
    step = Theorem("step", MLP({G.y: relu(G.c - a)}), on=G, premises=[bound], maps={G.y: C - a})
    assert verdicts(Theorem("outer", step, on=G, error=lambda out: equal(out.prediction + a, out.query.c))) == {
        "error": "conditional"
    }
    beside = Theorem("beside", ap.Parallel(step), on=G, maps={G.y: C - a})
    assert verdicts(beside) == {"map": "unknown"}
    follows = Lemma("l", given=[N >= C], premises=[bound, ap.assumed("step", a <= N)], claims={"c": a <= N + 1})
    assert verdicts(follows) == {"c": "conditional"}


def test_a_provided_family_has_one_count():
    c = ap.family("c", N)
    weights = quoting("weights", equal(total(N, c), 1), exists=[c])
    with pytest.raises(ap.InputError, match="fixes N"):
        ap.check(Lemma("l", claims={"c": equal(c(1), 1)}, proof=lambda p: p.use(weights.at(N=1))))


def test_data_is_known_by_its_class_and_slot(verdicts):
    narrow = ap.Tokens(train=N, query=1, y=ap.Scalar())
    wide = ap.Tokens(first=1, train=N, query=1, y=ap.Scalar(train=0))
    claims = {"query": equal(narrow.query.y, wide.query.y), "train": equal(narrow.train[1].y, 0)}
    assert set(verdicts(Lemma("wide", on=wide, claims=claims)).values()) == {"proved"}


def test_a_turn_may_index_the_weights_and_units_may_be_coordinates(verdicts):
    u = ap.vectors("u", L)
    loop = Repeat(lambda t: MLP({H.y: u[t + 1] * relu(H.x)}), L, slots=lambda t: {})
    assert verdicts(Theorem("turns", loop, on=H, layers=L)) == {"layers": "proved"}
    G = ap.Tokens(query=1, x=ap.Vector(d), y=ap.Scalar())
    both = MLP({G.x: relu(G.x), G.y: total(d, lambda k: relu(G.x[k]))})
    assert verdicts(Theorem("units", both, on=G, width=d)) == {"width": "proved"}


def test_merged_units_keep_their_conditions(verdicts):
    a, eta = ap.real("a"), ap.positive("eta")
    assert verdicts(Lemma("u", MLP({H.y: relu(H.x) + relu(a / a * 0 + H.x)}), on=H, width=2)) == {"width": "ill-posed"}
    many = MLP({H.y: total(ap.ceil(1 / eta), lambda m: relu(H.x - m * eta))})
    assert verdicts(Lemma("u", many, on=H, width=ap.exactly(ap.ceil(1 / eta)))) == {"width": "proved"}


def test_constants_of_their_own_combine():
    upper, lower = quoting("upper", fourth <= C, exists=[C]), quoting("lower", D <= second, exists=[D], fixed=[C])
    both = Theorem("t", claims={"c": D + fourth <= C + second}, proof=lambda p: (p.use(upper), p.use(lower)))
    assert ap.check(both).verdict == "conditional"


def test_the_kernel_refuses_a_chosen_constant_too():
    premise, example = cited("large", C >= 2, "a book", exists=[C]), {C.data: 3}
    proof = rules.arithmetic(C > 1, [rules.admit(premise)], "linear")
    found = [judge(Problem(given, C > 1), Evidence([proof], example=example))[0] for given in ((), (C <= 3,))]
    assert found == ["conditional", "unknown"]


def test_only_a_binder_binds():
    with pytest.raises(ap.InputError):
        make("gt", C, D, bound=(C,))
