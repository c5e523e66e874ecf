"""The search finds plain counterexamples, and reports only what it tested."""

from fractions import Fraction

import pytest

from attnproof import (
    MLP,
    Attention,
    Constant,
    Head,
    Lemma,
    Min,
    Naturals,
    Position,
    PositiveIntegers,
    Proposition,
    Reals,
    Repeat,
    Scalar,
    Tokens,
    Transformer,
    Vector,
    Vectors,
    ceil,
    check,
    dot,
    equal,
    exp,
    family,
    floor,
    forall,
    function,
    identity,
    indicator,
    log,
    matrices,
    mean,
    naturals,
    norm,
    ones,
    outer,
    positive,
    real,
    relu,
    sequence,
    sizes,
    sqrt,
    term,
    total,
    vectors,
)
from attnproof.symbolic.kernel.errors import OutOfTime
from attnproof.symbolic.kernel.evaluate import holds
from attnproof.symbolic.kernel.networks import concrete
from attnproof.symbolic.sampling import exact
from attnproof.symbolic.syntax.printing import plain_name

d, m, n, N, L = sizes("d m n N L")
k = naturals("k")
a, b = real("a b")
lam, eps = positive("lam eps")
u, v = vectors("u v", d)
A = matrices("A", d, d)
x, y, z = family("x", N), family("y", N), family("z", k)
P = family("p", n, shape=m)
BIG, HUGE = term(10) ** 30, term(10) ** 400


def lemma(claim, *given):
    return Lemma("lemma", given=list(given), claims={"claim": claim})


def outcome(result):
    return check(result, device="cpu")[0].claims[0]


def each_x(condition):
    return forall(N, lambda j: condition(x(j)))


def bit(value):
    return equal(value, 0) | equal(value, 1)


def counter(turns, bound, *given):
    """A loop that adds 1 at each turn, and a bound on its output."""
    H = Tokens(tok=1, z=Scalar(value=0), one=Constant(1))
    loop = Repeat(MLP({H.z: relu(H.one)}), turns, slots=lambda t: {H.z: t})
    return Proposition("counter", loop, on=H, given=list(given), error=lambda out: out.tok.z <= bound)


def attending(error, activation="softmax", sharpness=8, length=N, **settings):
    """Every token looks for the one marked token."""
    H = Tokens(other=length, mark=1, z=Scalar(value=0), one=Constant(1), m=Constant(other=0, mark=1))
    layer = Attention(Head(query=sharpness * H.one, key=H.m, value={H.z: H.m}), activation=activation, **settings)
    return Proposition("attending", layer, on=H, error=lambda out: error(out.mark.z))


def difference(weight, error, bound=1):
    """A layer that writes relu(y), as the difference of two large numbers."""
    H = Tokens(tok=N, y=Scalar(at_most=bound), z=Scalar(value=0), one=Constant(1))
    layer = MLP({H.z: relu(weight * H.one + H.y) - relu(weight * H.one)})
    return Proposition("difference", layer, on=H, error=lambda out: forall(out.tok, error))


def gate(offset, domain, slots=5):
    """The AND of some bits."""
    names = "abcefg"[:slots]
    H = Tokens(tok=N, **{name: Scalar() for name in names}, z=Scalar(value=0))
    bits = [getattr(H, name) for name in names]
    layer = MLP({H.z: relu(sum(bits) - slots + offset)})
    return Proposition("gate", layer, on=H, given=list(map(domain, bits)), maps={H.z: Min(*bits)})


def gradient_step(length, factor, **settings):
    H = Tokens(train=length, query=1, x=Vector(d), y=Scalar(query=0))
    head = Head(query=H.x, key=H.x, value={H.y: -lam * H.y})
    layer = Attention(head, activation="linear", normaliser=length, mask=H.train, **settings)
    w = lam * mean(H.train, lambda j: j.y * j.x)
    return Proposition("step", layer, on=H, maps={H.y: H.y - factor * dot(w, H.x)})


def causal_sum():
    H = Tokens(tok=N, x=Scalar(at_most=1), z=Scalar(value=0), one=Constant(1))
    layer = Attention(Head(query=H.one, key=H.one, value={H.z: H.x}), mask="causal", normaliser=None)
    return Proposition("sum", layer, on=H, error=lambda out: forall(out.tok, lambda i: abs(i.z) <= 999.5))


def without_units(error):
    H = Tokens(tok=N, z=Scalar(value=0), one=Constant(1))
    layer = MLP({H.z: total(k, lambda j: relu((1 + z(j) ** 2) * H.one))})
    return Proposition("empty", layer, on=H, error=lambda out: error(out.tok[1].z))


def turns_with(weight, turns=L):
    H = Tokens(tok=1, z=Scalar(value=0), one=Constant(1))
    loop = Repeat(
        lambda t: MLP({H.z: weight(t) * relu(H.one)}), turns, slots=lambda t: {H.z: total(t, lambda s: weight(s - 1))}
    )
    return Proposition("turns", loop, on=H, layers=turns)


def count(size):
    return total(size, lambda j: 1)


FALSE = {
    "three sizes differ": lambda: lemma(
        equal(count(d), count(m)) | equal(count(m), count(n)) | equal(count(d), count(n))
    ),
    "four sizes in order": lambda: lemma(~((count(d) > count(m)) & (count(m) > count(N)) & (count(N) > count(n)))),
    "one size": lambda: lemma(abs(total(N, lambda j: x(j) ** 0) - 777) >= 1),
    "one residue": lambda: lemma(mean(N, lambda j: x(j) ** 2) * indicator(equal(N - 19 * floor(N / 19), 17)) <= 0),
    "a harmonic sum": lambda: lemma(total(N, lambda j: 1 / j) <= 9),
    "two large sizes": lambda: lemma(
        Min(dot(u, u), total(N, lambda j: x(j) ** 2)) <= 40,
        each_x(lambda t: abs(t) <= 1),
        forall(d, lambda i: abs(u[i]) <= 1),
    ),
    "an empty sum": lambda: lemma(total(k, lambda j: 1 + z(j) ** 2) >= 1),
    "an empty layer": lambda: without_units(lambda found: found >= 0.5),
    "a long prompt": lambda: attending(lambda found: found >= 0.75),
    "a long causal prompt": lambda: attending(lambda found: found >= 0.95, mask="causal"),
    "a causal sum of 1000 terms": causal_sum,
    "a space that depends on an index": lambda: lemma(
        forall(PositiveIntegers, lambda i: forall(Vectors(i), lambda w: norm(w) <= exp(10) * abs(w[1])))
    ),
    "only large sizes": lambda: lemma(total(N, lambda j: x(j) ** 2) <= 1, N >= 3000),
    "a far index": lambda: lemma(forall(Naturals, lambda t: total(t, lambda j: 1 / j) <= 6)),
    "300 turns": lambda: counter(L, 300),
    "1000 turns": lambda: counter(2 * L + 1, 1000),
    "500 turns as written": lambda: counter(500, 499),
    "turns from a real": lambda: counter(ceil(1 / eps), 400),
    "a long sequence": lambda: lemma(sequence("w", 1, lambda t, w: 1.001 * w)(L) <= 2.5),
    "cancellation": lambda: difference(BIG, lambda i: i.z <= 0.999),
    "cancellation of irrationals": lambda: difference(sqrt(2) * term(10) ** 200, lambda i: i.z <= 0.5),
    "cancellation in a lemma": lambda: lemma(sqrt(BIG**2 + BIG * a) - BIG <= 0.4, abs(a) <= 1),
    "cancellation in a hypothesis": lambda: lemma(x(1) <= 0.25, each_x(lambda t: sqrt((BIG + t) ** 2) - BIG >= 0.5)),
    "underflow": lambda: lemma(exp(-1000 - dot(u, u)) <= 0),
    "underflow in a hypothesis": lambda: lemma(dot(u, u) <= 1, exp(-1000 - dot(u, u)) > 0),
    "overflow": lambda: lemma(exp(1000 + dot(u, u)) <= 2 * exp(1000)),
    "a huge parameter": lambda: lemma(a * dot(u, u) <= 1, a >= HUGE),
    "a tiny leak": lambda: attending(lambda found: found >= 1, sharpness=100),
    "bits": lambda: gate(0, bit),
    "bits by an equation": lambda: gate(0, lambda t: equal(t * (1 - t), 0)),
    "many signs": lambda: lemma(total(N, x) <= 60, each_x(lambda t: equal(t**2, 1))),
    "small integers": lambda: lemma(x(1) * x(N) <= 40, each_x(lambda t: equal(floor(t), t) & (t >= 5) & (t <= 7))),
    "thirds": lambda: lemma(total(N, x) <= 9, each_x(lambda t: equal(3 * t, 1) | equal(3 * t, 2))),
    "one-hot": lambda: lemma(
        total(n, lambda i: dot(P(i), P(1))) >= Min(n, 2),
        forall(n, lambda i: forall(m, lambda j: bit(P(i)[j])) & equal(dot(P(i), ones(m)), 1)),
    ),
    "simplex": lambda: lemma(dot(u, u) >= 0.1, forall(d, lambda i: u[i] >= 0), equal(dot(u, ones(d)), 1)),
    "centred data": lambda: lemma(x(1) <= 30, equal(total(N, x), 0), each_x(lambda t: t >= -1)),
    "a linear system": lambda: lemma(
        exp(norm(u)) <= exp(3 * norm(v)), equal(A @ u, v), equal(A, A.T), norm(v) >= 1, d >= 3
    ),
    "an eigenvector": lambda: lemma(
        norm(A @ v) <= lam * norm(v), equal(A, A.T), equal(A @ u, lam * u), equal(norm(u), 1)
    ),
    "orthogonal vectors": lambda: lemma(norm(u + v) <= 1.4, equal(dot(u, v), 0), equal(norm(u), 1), equal(norm(v), 1)),
    "an orthogonal matrix": lambda: lemma(equal(A, A.T), equal(A.T @ A, identity(d))),
    "zero data": lambda: lemma(exp(dot(u, v)) >= 2, dot(u, u) + dot(v, v) <= 0),
    "a needle": lambda: lemma(abs(x(1) - 3.217) + abs(y(N) + 2 * x(1) - 0.123) >= 1e-9),
    "codes": lambda: lemma(
        total(n, lambda i: exp(dot(P(i), P(1)))) <= exp(m), forall(n, lambda i: equal(dot(P(i), P(i)), m)), equal(m, 3)
    ),
    "400 tokens as written": lambda: gradient_step(400, 2),
    "a long vector as written": lambda: lemma(
        dot(w := vectors("w", 700), w) <= 699, forall(700, lambda i: abs(w[i]) <= 1)
    ),
}

TRUE = {
    "bits": lambda: gate(1, bit),
    "an eigenvector": lambda: lemma(lam > 0, equal(A, A.T), equal(A @ u, lam * u), equal(norm(u), 1)),
    "orthogonal vectors": lambda: lemma(lam > 0, equal(dot(u, v), 0), equal(norm(u), 1), equal(norm(v), 1)),
    "an orthogonal matrix": lambda: lemma(lam > 0, equal(A.T @ A, identity(d)), d >= 5),
    "zero data": lambda: lemma(lam > 0, dot(u, u) <= 0),
    "sizes that differ": lambda: lemma(count(d) >= 1, equal(count(m), 7 * count(d) + count(n)), count(n) >= d + 9),
    "a huge parameter": lambda: lemma(a > 0, a >= HUGE),
    "huge weights": lambda: difference(term(10) ** 300, lambda i: i.z <= 1),
    "weights beyond floats": lambda: difference(HUGE, lambda i: i.z <= 1),
    "huge irrational weights": lambda: difference(sqrt(2) * HUGE, lambda i: i.z <= 1),
    "tiny weights": lambda: difference(1 / HUGE, lambda i: i.z <= 1),
    "huge data": lambda: difference(BIG**3, lambda i: i.z <= BIG, BIG),
    "an empty layer": lambda: without_units(lambda found: found >= 0),
    "500 turns as written": lambda: counter(500, 500),
}

ILL_POSED = {
    "at one size": lambda: lemma(total(N, lambda j: x(j) ** 2) / (N - 137) ** 2 >= 0),
    "at large sizes": lambda: lemma(sqrt(6 - total(N, lambda j: 1 / j)) >= 0),
    "at an empty sum": lambda: lemma(mean(k, lambda j: z(j) ** 2) >= 0),
    "at the first turn": lambda: turns_with(family("c", L)),
    "at a late turn": lambda: turns_with(lambda t: 1 / (t - 300)),
    "at a turn as written": lambda: turns_with(lambda t: log(450 - t), 500),
    "at a bit": lambda: lemma(1 / total(N, x) ** 2 >= 0, each_x(bit)),
}


@pytest.mark.parametrize("case", FALSE)
def test_a_false_claim_is_refuted(case):
    assert outcome(FALSE[case]()).verdict == "refuted"


@pytest.mark.parametrize("case", TRUE)
def test_a_true_claim_is_proved_and_survives_its_cross_check(case):
    assert outcome(TRUE[case]()).verdict == "proved"


@pytest.mark.parametrize("case", ILL_POSED)
def test_an_undefined_term_is_found(case):
    assert outcome(ILL_POSED[case]()).verdict == "ill-posed"


def test_tested_lists_only_sizes_that_had_points():
    claim = outcome(attending(lambda found: found <= 1, length=2 * N).variant(given=[N >= 3, exp(a) + N <= 40]))
    tried = {each["N"] for each in claim.sampling.sizes}
    assert claim.verdict == "tested" and min(tried) == 3 and 32 <= max(tried) < 40


def test_turns_that_are_not_run_are_not_tested():
    H = Tokens(tok=1, z=Scalar(value=0), one=Constant(1))
    layer = Attention(Head(query=H.one, key=H.one, value={H.z: H.one}), activation="softmax")
    loop = Repeat(layer, 10**6, slots=lambda t: {H.z: t})
    assert outcome(Proposition("long", loop, on=H, error=lambda out: out.tok.z <= 10**5)).verdict == "unknown"


def test_a_witness_outlasts_its_tidying():
    def accepts(point):
        raise OutOfTime

    point = {a.data: Fraction(1234, 567)}
    assert exact.simplified(point, [], accepts, frozenset(), 80) == point


def test_a_stand_in_is_no_symbol_of_the_author():
    g, g_0, g_1 = function("g"), real("g_0"), real("g_1")
    claim = outcome(lemma(equal(g(a), g_0 + g_1 * a)))
    names = list(map(plain_name, claim.witness.point))
    assert claim.verdict == "refuted" and len(set(names)) == len(names) == 6


def test_a_bound_variable_is_no_symbol_of_the_author():
    claim = outcome(lemma((b >= 0) & forall(Reals, lambda a: exp(a) <= 1000 + b), equal(real("a"), 0), b >= 0))
    names = list(map(plain_name, claim.witness.point))
    assert claim.verdict == "refuted" and len(set(names)) == len(names) == 3


@pytest.mark.parametrize("settings", [{}, {"mask": "causal"}, {"mask": "causal", "normaliser": "position"}])
def test_tokens_that_share_work_get_their_own_values(settings, monkeypatch):
    H = Tokens(tok=N, x=Scalar(), y=Scalar(), place=Position())
    layer = Attention(Head(query=H.x, key=H.y, value={H.y: H.place + H.x}), **settings)
    result = Proposition("shared", Transformer(layer, layer), on=H, layers=2)
    data = {"N": 12, "x": (1, 2, 1) * 4, "y": (3, 3, -1, 5) * 3}
    point, network = {s: data[plain_name(s)] for s in result.symbols}, result.construction.network
    shared = concrete.output(network, point)
    monkeypatch.setattr(concrete, "FEW_TOKENS", 100)
    assert concrete.output(network, point) == shared


def test_the_kernel_evaluates_empty_arrays():
    e, B = vectors("e", k), matrices("B", k, d)
    point = {k.data: 0, d.data: 2, e.data: (), B.data: ()}
    assert holds(equal(norm(e) + norm(B) + dot(e, e), 0) & equal(B.T @ e, 0) & equal(B.T @ B, 0), point)
    assert holds(equal(outer(e, ones(d)), B), point)
