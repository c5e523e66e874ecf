"""Each rule of the kernel is sound on random input, and refuses its broken twin.

The oracle decides every formula, and each property says how many of its checks must be more than vacuous.
`test_planted_faults.py` shows that these tests notice a broken rule.
"""

import dataclasses
import itertools
from fractions import Fraction
from unittest.mock import patch

import pytest
from support import oracle
from support.oracle import is_true
from support.strategies import ORDERS, VARIABLES, A, N, a, b, d, f, for_seeds, j, k, m, n, p, q, r, u, v, y, z

from attnproof.symbolic.kernel import rules
from attnproof.symbolic.kernel.errors import InputError, RuleError
from attnproof.symbolic.kernel.evaluate import Evaluator
from attnproof.symbolic.kernel.logic.calculus import derivative
from attnproof.symbolic.kernel.logic.chance import GAUSS
from attnproof.symbolic.kernel.logic.facts import FACTS
from attnproof.symbolic.kernel.logic.normal import canonical
from attnproof.symbolic.kernel.logic.smt import Query
from attnproof.symbolic.kernel.logic.solver import METHODS, Answer
from attnproof.symbolic.kernel.logic.substitution import substitute
from attnproof.symbolic.kernel.logic.terms import (
    FALSE,
    ONE,
    ZERO,
    Lambda,
    conjunction,
    equal,
    implies,
    make,
    number,
    universal,
    use,
)
from attnproof.symbolic.kernel.rules import NotShown, Premise, Proof, assume
from attnproof.symbolic.prover.inference import both
from attnproof.symbolic.syntax.functions import ceil, exp, floor, log, sin, sqrt
from attnproof.symbolic.syntax.language import Max, Min, define, norm, vectors

AMPLE = 20  # seconds, for queries that take milliseconds
HALF = Fraction(1, 2)


def sound(proof, *points):
    """Checks the proof at each point, and yields "sound" for those that meet what it rests on."""
    rests_on = [*proof.hypotheses, *(premise.statement for premise in proof.premises)]
    for point in points:
        if all(is_true(formula, point) for formula in rests_on):
            assert is_true(proof.statement, point), (proof.statement, rests_on, point)
            yield "sound"


def tried(rule, *args, points):
    try:
        proof = rule(*args)
    except (RuleError, InputError):
        yield "refused"
    else:
        yield from sound(proof, *points)


def some_points(cases, count=4):
    return [cases.point() for _ in range(count)]


def supposed(cases, formula):
    """A proof that rests on the formula, as a hypothesis or as a premise."""
    return assume(formula) if cases.random() < 0.7 else rules.admit(Premise("given", "cited", formula, "a book"))


def true_at(point, formula):
    return formula if is_true(formula, point) else ~formula


@for_seeds(30, sound=60)
def test_assume_and_admit(cases):
    formula, points = cases.formula(1), some_points(cases)
    premise = Premise("given", "cited", formula, "a book")
    for proof, rests_on in ((assume(formula), ({formula}, set())), (rules.admit(premise), (set(), {premise}))):
        yield from sound(proof, *points)
        assert (proof.statement, (proof.hypotheses, proof.premises)) == (formula, rests_on)


@for_seeds(100, sound=200)
def test_discharge(cases):
    first, second, third, other = (cases.formula(1) for _ in range(4))
    parent, points = both([assume(first), assume(second), supposed(cases, third)]), some_points(cases)
    for condition in (first, second, other, ~first):
        proof = rules.discharge(condition, parent)
        yield from sound(proof, *points)
        assert proof.hypotheses == parent.hypotheses - {condition}


@for_seeds(100, sound=90, refused=500)
def test_detach(cases):
    first, second, points = cases.formula(1), cases.formula(1), some_points(cases)
    for major in (make("implies", first, second), make("implies", second, first), first | second):
        for minor in (first, canonical(first), ~first, first | second):
            yield from tried(rules.detach, supposed(cases, major), supposed(cases, minor), points=points)


@for_seeds(40, sound=600, refused=2000)
def test_arithmetic_by_normal_forms(cases):
    first, second, points = cases.formula(1), cases.formula(1), some_points(cases, 3)
    s, t, w, other = (cases.term(shape, 1) for shape in ((), (), (d,), (d,)))
    formulas = [first, second, make("and", first, second), first | second, ~first, s <= t, t <= s, t >= s, equal(s, t)]
    formulas += [equal(t, s), equal(s, s), equal(w, other), equal(w, canonical(w)), s < s + 1, s < s, s - 1 <= t - 1]
    for goal, fact in itertools.product(formulas, formulas[:9]):
        yield from tried(rules.arithmetic, goal, [supposed(cases, fact)], points=points)


@pytest.mark.parametrize("method", ["identity", "linear"])
def test_facts_from_an_iterator_keep_their_hypotheses(method):
    assert rules.arithmetic(a > 1, iter([assume(a > 1)]), method, AMPLE).hypotheses == {a > 1}


@for_seeds(200, sound=500, refused=150)
def test_arithmetic_by_z3(cases):
    s, t, w = (cases.term((), cases.pick(1, 2)) for _ in range(3))
    method, points = cases.choice(list(METHODS)), some_points(cases)
    facts = [true_at(points[0], make(cases.choice(ORDERS), *pair)) for pair in ((s, t), (t, w))]
    proofs = [supposed(cases, fact) for fact in facts]
    for goal in (s <= w, s > w, facts[0] | (w < 0), Max(s, t) >= Min(t, w)):
        yield from tried(rules.arithmetic, goal, proofs, method, 0.2, points=points)


def test_only_unsat_is_a_proof():
    with patch.object(rules, "solve", return_value=Answer("unknown")), pytest.raises(NotShown):
        rules.arithmetic(a**2 >= 0, (), "cad")


def countermodel(goal, facts, method):
    """Whether z3 refuses with a point. Running out of time is neither a proof nor a refusal."""
    try:
        rules.arithmetic(goal, list(map(assume, facts)), method, AMPLE)
    except NotShown as failure:
        if failure.model is None:
            raise TimeoutError(f"z3 did not decide {goal!r}") from None
        return True
    return False


def pinned(point, *terms):
    """Formulas that give the scalar variables of these terms their values."""
    return [equal(x, point[x.data]) for x in VARIABLES if any(x.data in term.free for term in terms)]


VALUES = {
    a: (-2, -HALF, 0, 1, Fraction(5, 2)),
    b: (-2, 0, 1),
    p: (HALF, 3),
    r: (0, 2),
    n: (1, 2),
    m: (0, 1),
    z: (-1, 0),
}
# The terms that z3 is told all about, even when products are left unread; and those that need products.
LINEAR = {
    "number": -a / 3 + Fraction(-7, 2),
    "positive": p,
    "nonnegative": r,
    "size": n,
    "natural": m,
    "integer": z,
    "abs": abs(a),
    "max": Max(a, b),
    "min": Min(a, b),
    "floor": floor(a),
    "ceil": ceil(a),
    "indicator": make("indicator", a <= b),
}
ALGEBRAIC = {
    "product": 3 * a * b,
    "cube": a**3,
    "reciprocal": 1 / a,
    "negative power": Max(p**-2, b),  # alone, it would be cleared from the relation
    "root": sqrt(a),
    "cube root": a ** Fraction(1, 3),
    "signed root": sqrt(r),
}


def grid(*terms):
    used = [x for x in VALUES if any(x.data in term.free for term in terms)]
    return [{x.data: c for x, c in zip(used, cs, strict=True)} for cs in itertools.product(*map(VALUES.get, used))]


@pytest.mark.parametrize("name", [*LINEAR, *ALGEBRAIC])
def test_z3_gives_each_atom_its_value(name):
    term = {**LINEAR, **ALGEBRAIC}[name]
    for point, method in itertools.product(grid(term), ["linear", "cad"]):
        value = Fraction(round(float(oracle.value(term, point)) * 1000), 1000)
        near, facts = (term > value - Fraction(1, 100)) & (term < value + Fraction(1, 100)), pinned(point, term)
        exact = equal(term, value)
        assert countermodel(~(exact if is_true(exact, point) else near), facts, method), (point, method)
        # z3 is not told that a floor is whole.
        if name not in ("floor", "ceil") and (method == "cad" or name in LINEAR):
            assert not countermodel(near, facts, method), (point, method)


FORMULAS = {
    **{op: make(op, a, b) for op in (*ORDERS, "eq", "ne")},
    **{op: make(op, a > 0, b > 0) for op in ("and", "or", "implies")},
    "not": ~(a > 0),
    "empty": make("and", make("and"), ~make("or"), a > 0),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_z3_gives_each_formula_its_truth(name):
    for point, formula in itertools.product(grid(a, b), (FORMULAS[name], ~FORMULAS[name])):
        assert countermodel(formula, pinned(point, a, b), "linear") != is_true(formula, point), (formula, point)


@pytest.mark.parametrize("op", [*ORDERS, "eq", "ne"])
def test_z3_reads_a_relation_alike_with_and_without_its_denominators(op):
    # A wrong link between the two readings makes the second fact contradict the first.
    for gap, side in itertools.product((-1, 0, 1), (make(op, a / p, 0 * a), ~make(op, a / p, 0 * a))):
        if is_true(side, {a.data: gap, p.data: 1}):
            assert countermodel(FALSE, [side, equal(a, gap), equal(a / p + b, gap), equal(b, 0)], "linear"), (gap, side)
    assert not countermodel(a / p + b / q <= 2, [a / p <= 1, b / q <= 1], "linear")


OTHER = use(f.symbol._replace(name="other"), b)


@pytest.mark.parametrize(
    ("goal", "facts", "point"),
    [
        (equal(a / a, 1), [], {a: 0}),
        (equal(sqrt(a) ** 2, a), [], {a: -1}),
        (exp(a) >= 1, [], {a: -1}),
        (equal(sin(a), sin(b)), [], {a: 0, b: 1}),
        (equal(f(a), f(b)), [a <= b], {a: 0, b: 1}),
        (equal(f(a), OTHER), [equal(a, b)], {a: 1, b: 1}),
        (equal(a * b, a * p), [], {a: 1, b: 1, p: 2}),
        (universal(a, a > 0), [universal(a, a**2 >= 0)], {}),
    ],
)
def test_z3_refuses_what_is_false(goal, facts, point):
    assert not is_true(implies(conjunction(facts), goal), {x.data: value for x, value in point.items()})
    assert all(countermodel(goal, facts, method) for method in METHODS)


def test_z3_knows_that_a_function_is_one():
    assert not countermodel(equal(f(a), f(b)), [equal(a, b)], "linear")


def test_an_opaque_atom_has_no_meaning():
    assert Query(abs(a) >= a, (), opaque=[abs(a)]).text.count("assert") == 2  # its sign, and the goal


def some_value(cases, variable):
    """It may be outside the variable's domain, and often holds the j that `about` binds."""
    if variable.integer and cases.random() < 0.7:
        return cases.count([j])
    return cases.term(variable.shape, cases.pick(0, 1), [j])


def about(cases, variable):
    """A formula whose truth is likely to turn on the variable, which may be under a binder or in an abbreviation."""
    read = variable[1] if variable.shape else variable
    hidden = cases.pick(make("sum", N, read * y(j), bound=(j,)), define("F", read))
    return cases.pick(cases.formula(2, [variable]), make(cases.choice(ORDERS), hidden, cases.leaf()))


def is_inside(variable, value, point):
    return bool(variable.shape) or oracle.in_domain(variable.data.domain, oracle.value(value, point))


@for_seeds(400, true=300, false=300, outside=80, refused=20)
def test_specialise(cases):
    variable = cases.pick(a, p, r, n, m, z, k, u)
    body, value = about(cases, variable), some_value(cases, variable)
    parent = supposed(cases, universal(variable, body))
    try:
        proof = rules.specialise(parent, value)
    except (RuleError, InputError):
        yield "refused"
        return
    assert (proof.hypotheses, proof.premises) == (parent.hypotheses, parent.premises)
    for point in some_points(cases):
        # The parent says that the body holds at this value if that is in the domain, and nothing more.
        inside = is_inside(variable, value, point)
        expected = not inside or is_true(body, oracle.moved(point, {variable.data: value}))
        assert is_true(proof.statement, point) == expected, (variable, body, value, point)
        yield "outside" if not inside else "true" if expected else "false"


@for_seeds(100, sound=40, past=15)
def test_specialise_an_equation_between_vectors(cases):
    value, point, index = cases.term((d,), 1), cases.point(), cases.index()
    if v.data not in value.free:
        equal_in_range = {**point, v.data: oracle.value(value, point)}
        yield from sound(rules.specialise(assume(equal(v, value)), index), equal_in_range, point)
        yield from ["past"] * is_true(index > d, point)


@for_seeds(100, sound=80, refused=60)
def test_generalise(cases):
    cases.exact = True
    variable, points = cases.pick(a, p, n, m, u), some_points(cases)
    first, other = cases.formula(1, [variable]), cases.formula(1)
    parent = both([assume(first), assume(other)])
    for proof in (parent, rules.discharge(first, parent)):
        yield from tried(rules.generalise, variable, proof, points=points)


@for_seeds(400, met=300, unmet=300, outside=80, refused=20)
def test_instantiate(cases):
    variables = cases.sample([a, b, p, r, n, m, z, k, u], 2)
    bindings = {variable.data: some_value(cases, variable) for variable in variables}
    bindings[f.symbol] = Lambda((a,), cases.term((), 1, [a]))
    hypothesis = cases.pick(cases.formula(1, variables), about(cases, variables[0]))
    parent = rules.arithmetic(make("and", hypothesis, hypothesis), [assume(hypothesis)])
    try:
        proof = rules.instantiate(parent, bindings)
    except (RuleError, InputError):
        yield "refused"
        return
    for point in some_points(cases):
        # The new proof must say here exactly what the old one says at the values.
        met = all(is_true(formula, point) for formula in proof.hypotheses)
        if all(is_inside(variable, bindings[variable.data], point) for variable in variables):
            expected = is_true(hypothesis, oracle.moved(point, bindings))
            assert (met, is_true(proof.statement, point)) == (expected, expected), (hypothesis, bindings, point)
            yield "met" if met else "unmet"
        else:
            assert not met, (hypothesis, bindings, point)
            yield "outside"


def test_premises_pass_through_every_rule():
    premise = Premise("given", "cited", equal(a, 1), "a book")
    given = rules.admit(premise)
    for proof in (
        rules.discharge(b > 0, given),
        rules.detach(assume(implies(equal(a, 1), b > 0)), given),
        rules.arithmetic(a > 0, [given], "linear", AMPLE),
        rules.specialise(rules.generalise(b, given), ONE),
        rules.instantiate(given, {a.data: b}),
        rules.rewrite(given, b, b),
    ):
        assert proof.premises == {premise}, proof.rule


@for_seeds(500, sound=100, refused=20, formula=25, term=80)
def test_rewrite(cases):
    hole, side = cases.pick((a, b), (u, v))
    value, point = cases.term(hole.shape, 1, cases.pick((), VARIABLES)), cases.point()
    context = cases.anything(2, [hole])
    if hole.shape and cases.random() < 0.3:
        context = cases.term((d,), 1, [hole])[cases.index()]
    if side.data not in value.free and hole.data in context.free:
        # Past their length, the two vectors still differ.
        points = [{**point, side.data: oracle.value(value, point)}, point]
        yield from tried(rules.rewrite, assume(equal(side, value)), hole, context, points=points)
        yield "formula" if context.is_formula else "term"


@for_seeds(120, everywhere=20, no_base=20, no_step=20)
def test_induct(cases):
    variable, point, limit = cases.pick(n, m), cases.point(), cases.randint(0, 3)
    # The oracle's integers are an initial segment, where induction holds too.
    claim = cases.pick(variable >= limit, variable <= limit, ~equal(variable, limit), equal(floor(m / 2), m / 2))
    claim = cases.pick(claim, claim, claim | cases.formula(1, [variable]), cases.formula(1, [variable]))
    proof = rules.induct(variable, make("or", claim))
    assert not proof.hypotheses
    assert list(sound(proof, point))
    truths = [is_true(claim, {**point, variable.data: i}) for i in range(variable is n, oracle.INTEGERS.stop)]
    yield "everywhere" if all(truths) else "no_base" if truths == sorted(truths) else "no_step"


NUMBERS = [number(c) for size in (Fraction(1, 1000), HALF, 1, Fraction(7, 3), 9) for c in (size, -size)] + [ZERO]
OF_SCALARS = [name for name in FACTS if name not in ("whole_number", "maximum", "norm_squared", "operator_norm")]


@pytest.mark.parametrize("name", OF_SCALARS)
def test_each_fact_holds_on_a_grid(name):
    # Most of them are tight at 0, where the smallest numbers show a wrong coefficient.
    for terms in itertools.product(NUMBERS, repeat=FACTS[name].__code__.co_argcount):
        proof = rules.fact(name, *terms)
        assert not proof.hypotheses
        assert list(sound(proof, {}))


@pytest.mark.parametrize("name", FACTS)
@for_seeds(25, sound=60)
def test_each_fact_holds_of_any_terms(cases, name):
    count = cases.count()
    index = cases.unused([j, k], count)
    terms = {
        "whole_number": lambda: [count - cases.index()],
        "maximum": lambda: [make("maximum", count, y(index) * cases.term((), 1, [index, k]), bound=(index,))],
        "norm_squared": lambda: [cases.term((d,), 1)],
        "operator_norm": lambda: [cases.term((cases.pick(d, N), d), 1), cases.term((d,), 1)],
    }.get(name, lambda: [cases.term((), 1) for _ in range(FACTS[name].__code__.co_argcount)])()
    yield from sound(rules.fact(name, *terms), *some_points(cases))


def elementary(cases, depth):
    if depth == 0:
        return cases.pick(a, a, a, b, p, number(cases.rational()))
    first, second = elementary(cases, depth - 1), elementary(cases, cases.randrange(depth))
    return cases.pick(
        make(cases.pick("add", "mul", "div", "pow"), first, second),
        make(cases.pick("add", "mul", "div", "pow"), second, first),
        make(cases.pick("neg", "sqrt", "exp", "log", "sin", "cos", "tanh"), first),
        make(cases.pick("neg", "sqrt", "exp", "log", "sin", "cos", "tanh"), first),
        first ** cases.pick(2, 3, -1, 0, Fraction(2, 3), n),
        cases.pick(make("mul", first, second, a), define("F", first), first * abs(b)),
    )


@for_seeds(300, varies=120)
def test_derivatives_match_difference_quotients(cases):
    function, point, step = elementary(cases, cases.pick(1, 2, 2, 3)), cases.point(), Fraction(1, 2**60)
    point[a.data] += Fraction(1, 101)  # off the zeros and poles, which are simple fractions
    slope = derivative(function, a)
    if oracle.is_defined(function, point) and is_true(abs(slope) < 10**6, point):  # or the step would be too long
        ahead, behind = (substitute(function, {a.data: a + shift}) for shift in (step, -step))
        assert is_true(abs((ahead - behind) / (2 * step) - slope) <= (1 + abs(slope)) / 10**12, point), function
        yield from ["varies"] * is_true(abs(slope) > 0, point)


FINE = [Fraction(i, 8) for i in range(-16, 17)]
# Each has its poles, corners and turning points on that grid, so the oracle decides the theorem's conditions.
CURVES = {
    "line": -a,
    "parabola": a**2,
    "cubic": a**3 - 3 * a,
    "pole": -1 / a,
    "pole at the end": -1 / (a - 2),
    "negative power": -(a**-1),
    "abbreviated pole": define("F", lambda x: -1 / x)(a),
    "logarithm": log(a),
    "logarithm of a square": -log(a**2),
    "root": sqrt(a),
    "corner": sqrt(a**2),
    "pole of a real power": -(a**-b),
    "pole of a positive": -1 / p,
    "parabola of a nonnegative": r**2,
}


@pytest.mark.parametrize("name", CURVES)
def test_mean_value(name):
    function, met = CURVES[name], 0
    variable = next(x for x in (a, p, r) if x.data in function.free)
    for start, end in itertools.product(map(number, (-2, -1, 0, 1, 2)), repeat=2):
        proof = rules.mean_value(function, variable, start, end)
        assert not proof.hypotheses
        assert is_true(proof.statement, {b.data: 1}, FINE), (start, end)
        met += is_true(proof.statement.args[0], {b.data: 1}, FINE)
    assert met


@pytest.mark.parametrize(
    ("function", "start", "end", "holds"),
    [
        (sqrt(a), ZERO, ONE, True),
        (sqrt(a**2) + 2 * a, -ONE, ONE, False),
        ((a**2) ** Fraction(1, 2) + 2 * a, -ONE, ONE, False),
        (define("F", sqrt(a**2)) + 2 * a, -ONE, ONE, False),
        (-(a**a), ZERO, ONE / 4, False),
    ],
)
def test_mean_value_asks_for_a_slope_inside_and_for_continuity_at_the_ends(function, start, end, holds):
    # These functions do increase, so soundness alone would not miss the conditions.
    assert is_true(rules.mean_value(function, a, start, end).statement.args[0], {}, FINE) == holds


@for_seeds(150, sound=1500, refused=100)
def test_enclose(cases):
    cases.exact = True
    point, low, other = cases.point(), cases.rational(), cases.rational()
    term = cases.pick(elementary(cases, 2), cases.term((), 2, [a, b]))
    term = substitute(term, {x.data: number(point[x.data]) for x in VARIABLES if x not in (a, b, d)})
    box = {a: (low, low + 1), b: (other, other + HALF)}
    around = [
        {**point, a.data: low + Fraction(i, 4), b.data: other + Fraction(l, 2)} for i in range(-1, 6) for l in range(3)
    ]
    values = sorted(float(oracle.value(term, there)) for there in around[3:-3] if there[b.data] <= other + HALF)
    least, most = (Fraction(value).limit_denominator(1000) for value in (values[0], values[-1]))
    slack = (most - least) / 10 + Fraction(1, 100)
    for claim in (term <= most + slack, term <= most - slack, term > least - slack, term > least + slack):
        yield from tried(rules.enclose, claim, box, 60, points=around)


@for_seeds(10, sound=60)
def test_library_lemmas(cases):
    from attnproof.symbolic.tactics import inequalities  # slow to import, and no planted fault needs it

    first, second = cases.term((d,), 1), cases.term((d,), 1)
    for proof in (inequalities.cauchy_schwarz(first, second), inequalities.triangle(first, second)):
        assert not proof.hypotheses
        yield from sound(proof, *some_points(cases))


def fixing(symbol):
    return rules.admit(Premise("exists", "cited", a > 1, "a book", frozenset({symbol})))


class Lookalike:
    statement, hypotheses, premises = FALSE, frozenset(), frozenset()


pair = vectors("pair", 2)
UNIT = {a: (Fraction(0), Fraction(1))}
# For each side condition: a step that breaks it, and the reason that must be given.
TWINS = {
    "a term as a statement": (lambda: assume(a), "concludes a formula"),
    "a lookalike of a proof": (lambda: rules.arithmetic(FALSE, [Lookalike()]), "takes proofs"),
    "a goal that does not follow": (lambda: rules.arithmetic(a > 0, [assume(a >= 0)]), "does not follow"),
    "a script as a method": (lambda: rules.arithmetic(a**2 >= 0, (), "(assert false)"), "unknown method"),
    "another condition": (lambda: rules.detach(assume(implies(a > 1, b > 0)), assume(a >= 1)), "not the condition"),
    "a disjunction": (lambda: rules.detach(assume((a > 1) | (b > 0)), assume(a > 1)), "not the condition"),
    "another law": (lambda: rules.instantiate(assume(a > 0), {GAUSS: Lambda((a, b), a)}), "one fixed function"),
    "a function that reads past the end": (
        lambda: rules.instantiate(assume(f(u) > 0), {f.symbol: Lambda((v,), v[d + 1])}),
        "only the coordinates",
    ),
    "a fraction for an integer": (lambda: rules.instantiate(assume(z >= 0), {z.data: p}), "is an integer"),
    "a constant function for an integer": (
        lambda: rules.instantiate(assume(z >= 0), {z.data: Lambda((), p)}),
        "is an integer",
    ),
    "a fraction for an index": (lambda: rules.specialise(assume(universal(n, n >= 1)), ONE / 2), "is an integer"),
    "no quantifier": (lambda: rules.specialise(assume(make("not", a > 0)), ONE), "cannot be taken"),
    "a vector for a scalar": (lambda: rules.specialise(assume(universal(a, b > 0)), u), "cannot be taken"),
    "a variable of a hypothesis": (lambda: rules.generalise(a, assume(a > 0)), "a hypothesis mentions"),
    "a length in a hypothesis": (lambda: rules.generalise(d, assume(norm(u) <= 1)), "a hypothesis mentions"),
    "all values of a fixed constant": (lambda: rules.generalise(a, fixing(a.data)), "fixes a"),
    "another value of a fixed constant": (lambda: rules.instantiate(fixing(a.data), {a.data: ZERO}), "fixes a"),
    "an inequality to rewrite by": (lambda: rules.rewrite(assume(a <= b), a, a), "needs an equation"),
    "a call as a hole": (lambda: rules.rewrite(assume(equal(a, b)), f(a), a), "a real variable"),
    "a positive hole": (lambda: rules.rewrite(assume(equal(a, b)), p, p), "a real variable"),
    "a coordinate past the end": (lambda: rules.rewrite(assume(equal(u, v)), u, u[d + 1]), "past their length"),
    "a sum past the end": (
        lambda: rules.rewrite(assume(equal(u, v)), u, make("sum", N, u[j], bound=(j,))),
        "past their length",
    ),
    "a number past the end": (lambda: rules.rewrite(assume(equal(pair, 0)), pair, pair[3]), "past their length"),
    "a state read past the end": (
        lambda: rules.rewrite(assume(equal(u, 0)), u, make("iterate", n, u, v[d + 1] * v, data=0, bound=(m, v))),
        "past their length",
    ),
    "an index bound anew": (
        lambda: rules.rewrite(
            assume(equal(u, v)), u, make("sum", d, make("indicator", universal(j, u[j] > 0)), bound=(j,))
        ),
        "past their length",
    ),
    "induction over the reals": (lambda: rules.induct(r, equal(floor(r), r)), "induction runs over"),
    "induction over the integers": (lambda: rules.induct(z, z >= 0), "induction runs over"),
    "induction over a term": (lambda: rules.induct(n + 1, n >= 2), "induction runs over"),
    "a scalar fact of vectors": (lambda: rules.fact("exp_of_sum", u, v), "a fact about scalars"),
    "a fraction as whole": (lambda: rules.fact("whole_number", p), "not an integer"),
    "a sum as a maximum": (lambda: rules.fact("maximum", make("sum", N, y(j), bound=(j,))), "expected a maximum"),
    "a matrix as a vector": (lambda: rules.fact("operator_norm", A, A), "expected a vector"),
    "a corner": (lambda: rules.mean_value(abs(a), a, -ONE, ONE), "no derivative"),
    "the slope of a vector": (lambda: derivative(a * u, a), "no derivative"),
    "a start that moves": (lambda: rules.mean_value(a, a, a - 1, ONE), "must be a real one"),
    "an end that moves": (lambda: rules.mean_value(a, a, ZERO, a + 1), "must be a real one"),
    "a slope in an integer": (lambda: rules.mean_value(-n, n, ONE, ONE + 1), "must be a real one"),
    "a slope in a call": (lambda: rules.mean_value(-f(a), f(a), ZERO, ONE), "must be a real one"),
    "a slope in a vector": (lambda: rules.mean_value(b, u, ZERO, ONE), "must be a real one"),
    "a box for a call": (lambda: rules.enclose(ZERO < 1, {f(a): UNIT[a]}), "a box gives"),
    "a box for a vector": (lambda: rules.enclose(ZERO < 1, {u: UNIT[a]}), "a box gives"),
    "an empty box": (lambda: rules.enclose(a >= -1, {a: UNIT[a][::-1]}), "a box gives"),
    "a bound that fails at the edge": (lambda: rules.enclose(exp(a) <= 2.718, UNIT, 200), "does not follow"),
    "a bound that fails": (lambda: rules.enclose(exp(ONE) <= 2, {}), "does not follow"),
    "a bound on an unknown": (lambda: rules.enclose(b <= 2, {}), "does not follow"),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_broken_step_is_refused(name):
    step, reason = TWINS[name]
    with pytest.raises(Exception) as refusal:
        step()
    assert isinstance(refusal.value, RuleError | InputError)
    assert reason in str(refusal.value)


FORGERIES = {
    "built": Proof,
    "changed": lambda: setattr(assume(a > 0), "hypotheses", frozenset()),
    "subclassed": lambda: type("Forged", (Proof,), {}),
    "copied": lambda: dataclasses.replace(assume(a > 0)),
}


@pytest.mark.parametrize("how", FORGERIES)
def test_proofs_come_only_from_rules(how):
    with pytest.raises((TypeError, AttributeError)):
        FORGERIES[how]()


@pytest.mark.parametrize(
    ("number", "base", "up", "down"), [(4, 2, 2, 2), (1, 3, 0, 0), (Fraction(1, 8), 2, -3, -3), (5, 2, 3, 2)]
)
def test_a_whole_ratio_of_logarithms_is_rounded_exactly(number, base, up, down):
    ratio = log(number) / log(base)
    assert [Evaluator({}).value(rounded(ratio)) for rounded in (ceil, floor)] == [up, down]
