"""The local polynomial estimator: its kernel, its monomials, and the weighted least squares problem."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from math import comb
from typing import Any

from attnproof import *
from attnproof.theorems.ching25 import SLIDES
from attnproof.theorems.ching25.descent import LeastSquares, beta_star
from attnproof.theorems.ching25.parameters import D, M, n, provided, ramp, same

d, p = sizes("d p")
h = positive("h")
E = family("E", p, (D, d))
prompt = Tokens(train=n, query=1, x=Vector(d), y=Scalar(at_most=M, query=0))

MOST_ENTRIES = 10**6  # of a table E that is made by default
MONOMIALS = (
    "Each of the D features is a product of p factors. Row k of E_l marks the coordinate that is factor l of feature "
    "k, and a row of zeros stands for the factor 1. So the result holds for any monomials of degree at most p that "
    "start with the constant. By default they are all such monomials, and D = binom(d + p, p)."
)
KERNEL = "The kernel is (1 - |u|_1)_+^2. The slides do not say which norm it takes for d > 1."


def all_monomials(d: int, p: int) -> dict[str, Any]:
    """D and E for the monomials of degree at most p, in order of degree."""
    d, p = int(d), int(p)
    if d * p > MOST_ENTRIES or comb(d + p, p) * d * p > MOST_ENTRIES:
        raise InputError(f"d = {d} and p = {p} give too many monomials; choose some with D= and E=")
    words = list(combinations_with_replacement(range(d + 1), p))  # of coordinates, with 0 for the factor 1
    words.sort(key=lambda word: -word.count(0))
    marks = [[[int(word[l] == a + 1) for a in range(d)] for word in words] for l in range(p)]
    return {"D": len(words), "E": marks}


def factors(table: Term, u: Term, one: Operand = 1) -> Term:
    """Entry k is the coordinate of u that row k of the table marks, or 1 if it marks none."""
    return vector(D, lambda k: one + total(d, lambda a: table[k, a] * (u[a] - one)))


def length(u: Term) -> Term:
    return total(d, lambda a: abs(u[a]))


partial_monomials = define(  # the products of the first l factors
    "P", lambda u, l: sequence("Pi", start=ones(D), step=lambda l, P: P * factors(E(l + 1), u))(l)
)
monomials = define("monomials", lambda u: partial_monomials(u, p))
root_kernel = define("s", lambda u: ramp(1 - length(u)))
offset = define("u", lambda j: (prompt.query.x - prompt.train[j].x) / h)
feature = define("z", lambda j: root_kernel(offset(j)) * monomials(offset(j)))
label = define("w", lambda j: root_kernel(offset(j)) * prompt.train[j].y)
fit = LeastSquares(feature, label, 1 / (n * h**d))
estimator = define("m_hat", beta_star[1])  # the estimator, wherever fit.good_event holds

marks = forall(p, lambda l: forall(D, lambda k: forall(d, lambda a: (E(l)[k, a] >= 0) & (E(l)[k, a] <= 1))))
one_each = forall(p, lambda l: forall(D, lambda k: total(d, lambda a: E(l)[k, a]) <= 1))
constant_first = forall(p, lambda l: forall(d, lambda a: equal(E(l)[1, a], 0)))
tables = {"marks": marks, "one mark a row": one_each, "constant feature": constant_first}
TABLE = {"d": 2, "p": 1} | all_monomials(2, 1)


def clip(u: Term, relu: Callable[[Term], Term] = ramp, one: Operand = 1) -> Term:
    """Each coordinate, clipped to [-1, 1]."""
    return relu(u) - relu(u - one) - relu(-u) + relu(-u - one)


def weighted(u: Term, l: Operand) -> Term:
    return root_kernel(u) * partial_monomials(u, l)


def next_factors(u: Term, l: Term) -> Term:
    return factors(E(l + 1), clip(u))


def at_each_turn(body: Callable[[Term, Term], Term]) -> Term:
    return forall(Naturals, lambda l: implies(l < p, forall(D, lambda k: body(l, k))))


u = vectors("u", d)
in_range = at_each_turn(lambda l, k: abs(next_factors(u, l)[k]) <= 1)
unharmed = at_each_turn(lambda l, k: equal(weighted(u, l)[k] * next_factors(u, l)[k], weighted(u, l + 1)[k]))
small_label = forall(Reals, lambda y: implies(abs(y) <= M, (root_kernel(u) * y) ** 2 <= M**2 * weighted(u, p)[1] ** 2))


@Lemma(
    "ching25/clipping",
    title="Clipping the offset bounds each factor, and acts only where the kernel is 0",
    source=f"{SLIDES}, step 1 of the construction",
    given=tables,
    claims={"range": in_range, "window": unharmed},
    points=[TABLE | {"u": [0.5, 2]}],
    notes=["The slides do not clip. This lemma is ours.", MONOMIALS],
).proved_by
def clipping(s: Script) -> None:
    """Clipping is harmless."""

    def between(x: Term, c: Term) -> Term:
        return (c * (clip(x) - 1) <= 0) & (c * (clip(x) - 1) >= -2 * c)

    part = s.have(
        forall(d, lambda a: abs(u[a]) <= length(u)),
        using=lambda a: [
            equal(total(d, lambda b: same(a, b) * abs(u[b])), abs(u[a])),
            forall(d, lambda b: same(a, b) * abs(u[b]) <= abs(u[b])),
        ],
    )
    terms = s.have(at_each_turn(lambda l, k: forall(d, lambda a: between(u[a], E(l + 1)[k, a]))))
    s.have(in_range, using=lambda l, k: [at(terms, l, k)])
    changes = s.have(
        at_each_turn(
            lambda l, k: forall(d, lambda a: equal(weighted(u, l)[k] * E(l + 1)[k, a] * (clip(u[a]) - u[a]), 0))
        ),
        using=lambda l, k, a: [at(part, a)],
    )
    s.have(unharmed, using=lambda l, k: [at(changes, l, k)])


@Lemma(
    "ching25/constant-feature",
    title="A weighted label is at most M times the first feature",
    source=clipping.source,
    given=tables,
    claims={"labels": small_label},
    points=[TABLE | {"u": [0.5, 0.25], "M": 1}],
    notes=["This lemma is ours.", MONOMIALS],
).proved_by
def constant_feature(s: Script) -> None:
    none = s.have(
        forall(p, lambda l: forall(d, lambda a: equal(E(l)[1, a] * (u[a] - 1), 0))),
        using=lambda l, a: [at(constant_first, l, a)],
    )
    one = s.have(forall(p, lambda l: equal(factors(E(l), u)[1], 1)), using=lambda l: [at(none, l)])
    first = s.induct(
        forall(Naturals, lambda l: implies(l <= p, equal(partial_monomials(u, l)[1], 1))),
        using=lambda l: [at(one, l + 1)],
    )
    scaled = s.have(
        forall(Reals, lambda y, c, P: provided(abs(y) <= M, equal(P, 1), then=(c * y) ** 2 <= (M * c * P) ** 2))
    )
    s.have(small_label, using=lambda y: [at(first, p), at(scaled, y, root_kernel(u), monomials(u)[1])])


def for_each_label(s: Script, lemma: Result, claim: str, statement: Term) -> None:
    """From a claim on one offset u and any label, the statement on all examples."""
    each = s.use(lambda j: lemma.at(u=offset(j)), claim, over=n)
    s.have(statement, using=lambda j: [at(prompt.bounds["bounded y"], j), at(each, j, prompt.train[j].y)])
