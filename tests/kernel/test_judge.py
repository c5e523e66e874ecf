"""Evidence becomes a verdict only when all of it is there. Each case below lacks one piece, or has a wrong one."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from unittest.mock import patch

import pytest
from support.oracle import is_true
from support.strategies import A, N, a, b, d, for_seeds, j, m, n, p, q, u, v, y, z

from attnproof.symbolic.kernel import rules
from attnproof.symbolic.kernel.errors import InputError, InternalError, RuleError
from attnproof.symbolic.kernel.evaluate import holds
from attnproof.symbolic.kernel.logic.definedness import Condition, conditions
from attnproof.symbolic.kernel.logic.substitution import apply
from attnproof.symbolic.kernel.logic.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Domain,
    Lambda,
    equal,
    make,
    term,
    universal,
    use,
    variable,
)
from attnproof.symbolic.kernel.networks.activations import SOFTMAX
from attnproof.symbolic.kernel.networks.blocks import Block, Family, Matrix
from attnproof.symbolic.kernel.networks.layout import Layout, Slot, TokenClass, cell_symbol
from attnproof.symbolic.kernel.networks.measures import SIZES, measures
from attnproof.symbolic.kernel.networks.network import LayerWeights, Loop, Network
from attnproof.symbolic.kernel.networks.outline import Stage, obligations
from attnproof.symbolic.kernel.networks.sublayers import Architecture, AttentionWeights, HeadWeights, PerceptronWeights
from attnproof.symbolic.kernel.order import GROWTHS, OrderEvidence, OrderProblem, Path, judge_order, t
from attnproof.symbolic.kernel.rules import Premise, assume
from attnproof.symbolic.kernel.verdicts import Evidence, Problem, Verdict, judge, usable_hypotheses
from attnproof.symbolic.prover.inference import by_arithmetic
from attnproof.symbolic.syntax.functions import log, sin
from attnproof.symbolic.syntax.language import eigenvalues_at_least


def shown(goal, *given):
    """A proof from proofs, or from formulas as hypotheses."""
    if goal.op == "forall":
        return rules.generalise(goal.bound[0], shown(goal.args[0], *given))
    return by_arithmetic(goal, [each if type(each) is rules.Proof else assume(each) for each in given], 20)


def cited(formula):
    return rules.admit(Premise("given", "cited", formula, "a book"))


def at(*pairs):
    return {x.data: number for x, number in zip(pairs[::2], pairs[1::2], strict=True)}


def verdict(problem, *proofs, **evidence):
    return judge(problem, Evidence(list(proofs), **evidence))[0]


def need_of(formula):
    (need,) = conditions(formula)
    return need


PLAIN, INSIDE = Problem((a >= 1,), a > 0), at(a, 1)


def test_a_proof_needs_an_example_that_meets_the_hypotheses():
    proof = shown(a > 0, a >= 1)
    assert verdict(PLAIN, proof, example=INSIDE) == "proved"
    for example in (None, at(a, 0), {}):
        assert verdict(PLAIN, proof, example=example) == "unknown"
    assert verdict(Problem((), a**2 >= 0), shown(a**2 >= 0)) == "unknown"


def test_a_proof_must_be_of_the_claim_and_from_the_hypotheses():
    for proof in (assume(a > 0), shown(a > 0, a >= 1, b > 0), shown(a >= 0, a >= 1)):
        assert verdict(PLAIN, proof, example=INSIDE) == "unknown"
        assert verdict(PLAIN, proof, example=INSIDE, draws=9) == "tested"


def test_a_premise_makes_a_proof_conditional():
    leaning, free = shown(a > 0, cited(a > 2)), shown(a > 0, a >= 1)
    assert judge(PLAIN, Evidence([leaning], example=INSIDE)) == (Verdict.CONDITIONAL, leaning.premises)
    for proofs in ([leaning, free], [free, leaning]):
        assert judge(PLAIN, Evidence(proofs, example=INSIDE)) == (Verdict.PROVED, frozenset())
    problem = Problem((), equal(1 / a, 1 / a))
    proofs = shown(problem.claim), shown(need_of(1 / a).formula, cited(a > 2))
    assert verdict(problem, *proofs, example=INSIDE) == "conditional"


def test_every_term_must_be_shown_to_be_defined():
    defined = shown(need_of(1 / a).formula, a >= 1)
    for problem in (Problem((a >= 1,), equal(1 / a, 1 / a)), Problem((a >= 1, 1 / a > 0), a >= 1)):
        proof = shown(problem.claim, a >= 1)
        assert verdict(problem, proof, defined, example=INSIDE) == "proved"
        assert verdict(problem, proof, example=INSIDE, draws=9) == "unknown"


def test_a_hypothesis_cannot_vouch_for_itself():
    risky, need = 1 / a > 0, need_of(1 / a).formula
    assert usable_hypotheses([risky, a >= 1], [shown(need, a >= 1)]) == {risky, a >= 1}
    for proof in (shown(need, risky), shown(need, cited(a >= 1)), shown(need, a >= 2)):
        assert usable_hypotheses([risky, a >= 1], [proof]) == {a >= 1}
    assert usable_hypotheses([log(b) / a > 0, a >= 1], [shown(need, a >= 1)]) == {a >= 1}


def test_only_the_hypotheses_alone_make_a_contradiction():
    assert verdict(Problem((a > 0, a < 0), b > 0), shown(FALSE, a > 0, a < 0)) == "ill-posed"
    assert verdict(PLAIN, shown(FALSE, a >= 1, cited(a < 0))) == "unknown"
    assert verdict(PLAIN, shown(FALSE, a >= 1, a < 0)) == "unknown"
    # Its own term may be undefined, and then it is the totality of the kernel that is contradicted.
    assert verdict(Problem((0 / a > 0,), b > 0), shown(FALSE, 0 / a > 0)) == "unknown"


def test_a_point_shows_a_term_undefined_only_inside_the_hypotheses():
    need, problem = need_of(1 / a), Problem((b > 0,), 1 / a > 0)
    assert verdict(problem, undefined=(need, at(a, 0, b, 1))) == "ill-posed"
    for point in (at(a, 1, b, 1), at(a, 0, b, 0), at(a, 0), at(b, 1)):
        assert verdict(problem, undefined=(need, point)) == "unknown"
    assert verdict(problem, undefined=(Condition(a > 5, a), at(a, 1, b, 1))) == "unknown"
    assert verdict(Problem((), a**b > 0), undefined=(need_of(a**b), at(a, -1, b, 2))) == "unknown"
    in_hypotheses = Problem((1 / a > 0, 1 / b > 0), a > 0)
    assert verdict(in_hypotheses, undefined=(need, at(a, 0, b, 1))) == "ill-posed"
    assert verdict(in_hypotheses, undefined=(need, at(a, 0, b, -1))) == "unknown"


def test_a_witness_must_be_certain():
    assert verdict(Problem((b > 0,), a > 0), witness=at(a, 0, b, 1)) == "refuted"
    for point in (at(a, 1, b, 1), at(a, 0, b, 0), at(a, 0), at(b, 1)):
        assert verdict(Problem((b > 0,), a > 0), witness=point) == "unknown"
    assert verdict(Problem((), (1 / a > 0) & (a > 0)), witness=at(a, 0)) != "refuted"
    assert verdict(Problem(((1 / a > 0) | (a <= 0),), a > 0), witness=at(a, 0)) != "refuted"


def test_a_witness_must_be_in_the_domains():
    assert verdict(Problem((), n >= 2), witness=at(n, 1)) == "refuted"
    for x, number in ((p, 0), (m, -1), (n, Fraction(3, 2))):
        assert verdict(Problem((), x >= 2), witness=at(x, number)) == "unknown"


def test_a_quantified_hypothesis_is_decided_exactly():
    psd = eigenvalues_at_least(0, A)
    assert holds(psd, at(d, 2, A, ((1, 1), (1, 1)))) is True
    assert holds(psd, at(d, 2, A, ((1, 1), (1, 1 - Fraction(1, 10**30))))) is False
    assert holds(universal(n, n > 0), {}) is None


def test_proved_and_refuted_is_a_loud_error():
    with patch.object(Problem, "is_refuted_by", return_value=True), pytest.raises(InternalError):
        verdict(PLAIN, shown(a > 0, a >= 1), example=INSIDE, witness=INSIDE)


def test_a_witness_outweighs_a_premise():
    assert verdict(Problem((), a > 0), cited(a > 0), example=INSIDE, witness=at(a, 0)) == "refuted"


def test_no_example_vouches_for_a_hypothesis_about_chance():
    law = make("expect", sin(b), bound=(b,)) > 2
    assert verdict(Problem((law,), law), assume(law), example={}) == "unknown"
    assert verdict(Problem((law,), a > 0), shown(a > 0, law, cited(a > 0)), example=INSIDE) == "conditional"


# Networks that only add a bias to each of two scalar slots, so that their outputs are plain to see.
SLOTS = Slot("y", ()), Slot("z", ())
CLASSES = TRAIN, QUERY = TokenClass("train", N), TokenClass("query", ONE)
LAYOUT = Layout(SLOTS, CLASSES)
CELLS = list(LAYOUT.cells())
OUTPUT = use(cell_symbol(QUERY, SLOTS[0], "output"), ONE)
SQUARE = Matrix(LAYOUT.shapes, LAYOUT.shapes, {})
turn = variable("turn", Domain.NATURAL, role="index")


def adding(bias, *attention):
    return LayerWeights((*attention, PerceptronWeights(SQUARE, SQUARE, b2=(term(bias), term(bias)))))


def state(added):
    """`added` may depend on the cell, and on the token j."""
    start = {TRAIN: y(j), QUERY: a}
    return {cell: Lambda((j,), start[cell[0]] + (added(cell) if callable(added) else added)) for cell in CELLS}


def network(*parts):
    return Network(LAYOUT, state(0), parts)


def evidence_for(problem, outline):
    """A proof of every goal and condition that is true."""
    proofs = []
    for goal in (*(need.formula for need in problem.conditions), *problem.goals(outline)):
        with suppress(RuleError):
            proofs.append(shown(goal))
    return Evidence(proofs, outline, example={})


def judged(claim, weights, outline):
    problem = Problem((), claim, weights)
    return judge(problem, evidence_for(problem, outline))[0]


def test_a_claim_about_the_output_needs_each_layer_and_then_the_claim():
    weights = network(adding(1))
    assert judged(equal(OUTPUT, a + 1), weights, [Stage(state(1))]) == "proved"
    assert judged(equal(OUTPUT, a + 2), weights, [Stage(state(1))]) == "unknown"
    assert judged(equal(OUTPUT, a + 2), weights, [Stage(state(2))]) == "unknown"
    problem = Problem((), equal(OUTPUT, a + 1), weights)
    assert judge(problem, replace(evidence_for(problem, [Stage(state(1))]), outline=()))[0] == "unknown"


def test_softmax_is_not_proved():
    weights = network(adding(1, AttentionWeights((), Architecture(SOFTMAX))))
    assert judged(equal(OUTPUT, a + 1), weights, [Stage(state(1))]) == "unknown"


def test_a_witness_cannot_choose_what_the_network_does():
    weights, point = network(adding(1)), {**at(a, 0, N, 1), y.symbol: (0,)}
    assert verdict(Problem((), equal(OUTPUT, a), weights), witness=point) == "refuted"
    assert verdict(Problem((), equal(OUTPUT, a + 1), weights), witness={**point, OUTPUT.data: (7,)}) == "unknown"
    assert verdict(Problem((), SIZES["layers"] <= 1, weights), witness={**point, SIZES["layers"].data: 7}) == "unknown"
    assert verdict(Problem((), equal(OUTPUT, a), weights), witness=at(N, 1)) == "unknown"


def test_only_a_claim_about_a_network_speaks_of_one():
    for hypotheses, claim, weights in (((OUTPUT > 0,), TRUE, network()), ((), SIZES["heads"] > 0, None)):
        with pytest.raises(InputError):
            Problem(hypotheses, claim, weights)


def test_a_bound_on_the_norm_is_not_the_norm():
    shapes = ((d,), (d,))
    dense = Matrix(shapes, shapes, {(0, 0): Block(dense=A), (0, 1): Block(dense=A.T), (1, 0): Block(dense=A @ A)})
    layout = Layout((Slot("u", (d,)), Slot("v", (d,))), (QUERY,))
    start = {cell: Lambda((j,), content) for cell, content in zip(layout.cells(), (u, v), strict=True)}
    weights = Network(layout, start, (LayerWeights((PerceptronWeights(dense, Matrix(shapes, shapes, {})),)),))
    bound, exact = measures(weights)["norm"]
    assert not exact
    assert judged(SIZES["norm"] <= bound, weights, ()) == "proved"
    assert judged(SIZES["norm"] >= bound, weights, ()) == "unknown"


def attention(rows=LAYOUT.shapes, families=(), scale=ZERO):
    scores = Matrix(rows, LAYOUT.shapes, {})
    return LayerWeights(
        (AttentionWeights((HeadWeights(scores, scores, replace(SQUARE, blocks={(0, 0): Block(scale)}), families),)),)
    )


# A network, one of its variables, a value at which it is defined, and one at which it is not.
NETWORKS = {
    "input": (Network(LAYOUT, state(1 / (j - 3)), ()), N, 2, 3),
    "weight": (network(adding(1 / a)), a, 1, 0),
    "last turn": (network(Loop((adding(1 / (turn - 2)),), m, turn)), m, 2, 3),
    "number of turns": (network(Loop((adding(1),), z, turn)), z, 0, -1),
    "term for the turns": (network(Loop((adding(1),), make("ceil", abs(1 / a)), turn)), a, 1, 0),
    "rows of Q": (network(attention(rows=((n,),))), n, 2, 3),
    "number of heads": (network(attention(families=(Family(j, z),))), z, 0, -1),
    "last head": (network(attention(families=(Family(j, n),), scale=1 / (j - 3))), n, 2, 3),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_must_be_defined(name):
    weights, x, *numbers = NETWORKS[name]
    needs = make("and", *(need.formula for need in Problem((), TRUE, weights).conditions))
    rest = at(N, 1, j, 1, turn, 0)
    assert [is_true(needs, {**rest, x.data: number}) for number in numbers] == [True, False]


@for_seeds(200, right=25, layer=8, entry=8, body=8, turn=8)
def test_an_outline_with_one_slip_fails_an_obligation(cases):
    """From the slip on the outline is consistent, so only one obligation can notice, at one token and one turn."""
    point = cases.point()
    where, wrong_cell = cases.pick("right", "layer", "entry", "body", "turn"), cases.choice(CELLS)
    wrong_token = cases.randint(1, point[N.data]) if wrong_cell[0] is TRAIN else 1
    point[m.data] = times = cases.randint(where in ("body", "turn"), 3)
    wrong_turn = cases.randrange(max(times, 1))

    def stated(total, slipped, *body):
        slip = make("indicator", slipped & equal(j, wrong_token))
        return Stage(state(lambda cell: total + (slip if cell == wrong_cell else 0)), body)

    early = TRUE if where in ("layer", "entry") else FALSE
    before = {"body": turn > wrong_turn, "turn": turn > wrong_turn}.get(where, early)
    after = {"body": turn >= wrong_turn, "turn": turn > wrong_turn}.get(where, early)
    outline = [
        stated(b, TRUE if where == "layer" else FALSE),
        stated(b + turn * (turn + 1) / 2, before, stated(b + (turn + 1) * (turn + 2) / 2, after)),
    ]
    weights = network(adding(b), Loop((adding(turn + 1),), m, turn))
    steps, final = obligations(weights, outline)
    point[turn.data] = 0  # a counter that escapes its quantifier would be read here
    assert all(is_true(step.formula, point) for step in steps) == (where == "right")
    if where == "right":
        gain = point[b.data] + sum(range(times + 1))
        assert all(is_true(equal(apply(final[cell], N), apply(state(gain)[cell], N)), point) for cell in CELLS)
    yield where


def test_obligations_belong_to_their_outline():
    weights = network(adding(1))
    for added in (1, 2):
        assert obligations(weights, [Stage(state(added))])[1] == state(added)


STILL = Stage(state(0))
MISFITS = {
    "a stage too few": (network(adding(1)), [], "does not match"),
    "a counter from 1": (network(Loop((), m, n)), [STILL], "natural numbers"),
    "a fraction of turns": (network(Loop((), p, turn)), [STILL], "natural numbers"),
    "turns that depend on the counter": (network(Loop((), turn + 1, turn)), [STILL], "in a size"),
    "tokens that depend on the counter": (
        Network(Layout((), (TokenClass("train", turn + 1),)), {}, (Loop((), m, turn),)),
        [Stage({})],
        "in a size",
    ),
    "a slot that depends on the counter": (
        Network(Layout((Slot("u", (turn + 1,)),), ()), {}, (Loop((), m, turn),)),
        [Stage({})],
        "in a size",
    ),
}


@pytest.mark.parametrize("name", MISFITS)
def test_a_misfit_is_refused(name):
    weights, outline, reason = MISFITS[name]
    with pytest.raises(Exception) as refusal:  # a crash further on must fail as a missing refusal
        obligations(weights, outline)
    assert isinstance(refusal.value, RuleError)
    assert reason in str(refusal.value)


def bounded(problem, constant, power=0, *given):
    inequality = problem.inequality(constant, power)
    proofs = [shown(goal, *given) for goal in (inequality.claim, *(need.formula for need in inequality.conditions))]
    return judge_order(problem, OrderEvidence(proofs, example=at(p, 1, n, 1), constant=constant, power=power))


def test_an_order_is_proved_by_a_positive_constant():
    assert bounded(OrderProblem((), p * n, n, frozenset({p.data})), p) == "proved"
    assert bounded(OrderProblem((), p * n, n), p) == "unknown"
    assert bounded(OrderProblem((), n, -n), -ONE) == "unknown"
    assert bounded(OrderProblem((), n, n), ONE, 0, cited(a > 0)) == "unknown"
    assert judge_order(OrderProblem((), n**2, n), OrderEvidence(example=at(n, 1))) == "unknown"


def test_only_a_power_of_the_named_logarithms_is_free():
    problem = OrderProblem((), n * log(n), n, logs=(n,))
    assert is_true(equal(problem.inequality(ONE + 1, 3).claim.args[1], 2 * n * (1 + log(n)) ** 3), at(n, 5))
    assert is_true(equal(problem.inequality(ONE + 1, 0).claim.args[1], 2 * n), at(n, 5))
    assert bounded(problem, ONE, 1) == "proved"
    assert bounded(replace(problem, small=ZERO), ONE, -1) == "unknown"


def test_an_order_with_an_undefined_term_is_ill_posed():
    evidence = OrderEvidence(undefined=(need_of(1 / a), at(a, 0)))
    assert judge_order(OrderProblem((), 1 / a, ONE), evidence) == "ill-posed"


GROWING, PATH = OrderProblem((), p * n, n), Path({p.data: t, n.data: ONE}, 1, "t", Fraction(1))


def test_an_order_is_refuted_by_a_proof_along_the_whole_path():
    def judged_by(proof):
        return judge_order(GROWING, OrderEvidence([proof], path=PATH))

    goal = GROWING.divergence(PATH)
    assert judged_by(shown(goal, PATH.condition)) == "refuted"
    for proof in (shown(goal, t <= 5), shown(goal, cited(a > 0)), shown(TRUE)):
        assert judged_by(proof) == "unknown"
    assert [is_true(replace(PATH, start=3).condition, at(t, i)) for i in (2, 3, 10**9)] == [False, True, True]


def test_an_order_both_proved_and_refuted_is_a_loud_error():
    problem = OrderProblem((), n, n)
    evidence = OrderEvidence([shown(problem.inequality(ONE, 0).claim), shown(TRUE)], example={}, path=PATH)
    with patch.object(OrderProblem, "divergence", return_value=TRUE), pytest.raises(InternalError):
        judge_order(problem, evidence)


# In each, the order holds or the path leaves the region. `divergence` must refuse the path, or be false far along it.
DETOURS = {
    "a constant moves": (replace(GROWING, constants=frozenset({p.data})), PATH),
    "a value is left open": (OrderProblem((), q * p, ONE), replace(PATH, values={p.data: t})),
    "a value is not in t": (GROWING, replace(PATH, values={p.data: t * q, n.data: ONE})),
    "a size is a fraction": (GROWING, replace(PATH, values={p.data: t, n.data: t / 2})),
    "a positive value is 0": (OrderProblem((), p, q), replace(PATH, values={p.data: ONE, q.data: ZERO})),
    "a natural value is negative": (OrderProblem((), ONE, m + 1), replace(PATH, values={m.data: -ONE})),
    "a value is undefined": (OrderProblem((), a, ONE), replace(PATH, values={a.data: t + 1 / (t - t)})),
    "a side is undefined": (OrderProblem((), ONE, 1 / a), replace(PATH, values={a.data: ZERO})),
    "a hypothesis is undefined": (OrderProblem((1 / a >= 0,), p, ONE), replace(PATH, values={a.data: ZERO, p.data: t})),
    "a hypothesis fails": (replace(GROWING, hypotheses=(p <= 1,)), PATH),
    "both sides are 0": (OrderProblem((), ZERO, ZERO), PATH),
    "t itself is given a value": (OrderProblem((), n, n), replace(PATH, values={n.data: ONE, t.data: ONE})),
    "the scale is 0": (OrderProblem((), n, n), replace(PATH, scale=Fraction(0))),
    "the ratio is bounded": (OrderProblem((), 2 * p, p), PATH),
    "a power of a free logarithm": (OrderProblem((), (1 + log(p)) ** 2, ONE, logs=(p,)), replace(PATH, growth="log")),
}


@pytest.mark.parametrize("name", DETOURS)
def test_a_wrong_path_refutes_nothing(name):
    problem, path = DETOURS[name]
    goal = problem.divergence(path)
    assert goal is None or not is_true(goal, at(t, 10**20, q, 1))


def test_the_right_path_diverges():
    assert is_true(GROWING.divergence(PATH), at(t, 10**20))


@pytest.mark.parametrize("name", GROWTHS)
def test_each_growth_outruns_log_log(name):
    assert is_true(GROWTHS[name] >= log(log(t)), at(t, 10**50))
