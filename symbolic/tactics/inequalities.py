"""Lemmas on sums and norms. Each is proved by the kernel when it is first used; none is an axiom."""

from ..kernel import rules
from ..kernel.logic.normal import coordinatewise
from ..kernel.logic.substitution import apply, entry, fresh_index, fresh_indices, open_binder, renamed
from ..kernel.logic.terms import ZERO, Domain, Lambda, Symbol, Term, equal, implies, make, universal, use, variable
from ..kernel.rules import Proof
from ..prover.inference import Rule, both, by_arithmetic
from ..run import remembered
from ..stored.proofs import steps_of
from ..syntax.language import dot, norm
from .quantifiers import specialised

_n = variable("n", Domain.NATURAL, role="lemma")
_d = variable("d", Domain.POSITIVE_INTEGER, role="lemma")
_j = variable("j", Domain.POSITIVE_INTEGER, role="lemma")
_f = Symbol("f", ranges=(None,), role="lemma")
_u, _v = (variable(name, shape=(_d,), role="lemma") for name in "uv")


def _sum(index: Term, count: Term, body: Term) -> Term:
    return make("sum", count, body, bound=(index,))


def _by_induction(claim: Term, step: Proof, base: Proof | None = None) -> Proof:
    """`step` proves the claim at n + 1 with the claim at n as its hypothesis."""
    principle = rules.induct(_n, claim)
    first, following = principle.statement.args[0].args
    steps = rules.arithmetic(following, [rules.generalise(_n, rules.discharge(claim, step))])
    return rules.detach(principle, both([base or by_arithmetic(first), steps]))


@remembered
def _sum_of_nonnegative() -> Proof:
    """For all n: if f(j) >= 0 for j <= n, then the sum is >= 0."""

    def terms_nonnegative(count: Term) -> Term:
        return universal(_j, use(_f, _j) >= 0, count)

    def claim(count: Term) -> Term:
        return implies(terms_nonnegative(count), _sum(_j, count, use(_f, _j)) >= 0)

    wider = rules.assume(terms_nonnegative(_n + 1))
    each = by_arithmetic(implies(_j <= _n, use(_f, _j) >= 0), [rules.specialise(wider, _j)])
    earlier = rules.detach(rules.assume(claim(_n)), rules.generalise(_j, each))
    total = by_arithmetic(claim(_n + 1).args[1], [earlier, rules.specialise(wider, _n + 1)])
    return _by_induction(claim(_n), rules.discharge(wider.statement, total))


def _at_count(lemma: Proof, count: Term, known: list[Proof]) -> Proof:
    """A lemma on sums up to n, at a count that may not be natural by its form."""
    proof = rules.specialise(lemma, count)
    return proof if count.sign else rules.detach(proof, by_arithmetic(count >= 0, known))


def summed(index: Term, count: Term, pointwise: Proof, known: list[Proof]) -> Proof:
    """From a <= b or a = b under the hypothesis index <= count, the same between the sums."""
    relation = pointwise.statement
    if relation.args[0].shape:
        return _summed_arrays(index, count, pointwise, known)
    op = {"lt": "le", "gt": "ge"}.get(relation.op, relation.op)
    goal = make(op, *(_sum(index, count, side) for side in relation.args))
    left, right = relation.args
    shown = []
    for gap in {"le": [right - left], "ge": [left - right], "eq": [right - left, left - right]}[op]:
        lemma = _at_count(rules.instantiate(_sum_of_nonnegative(), {_f: Lambda((index,), gap)}), count, known)
        each = rules.discharge(index <= count, by_arithmetic(gap >= 0, [pointwise]))
        shown.append(rules.detach(lemma, rules.generalise(index, each)))
    return by_arithmetic(goal, shown)


def _summed_arrays(index: Term, count: Term, pointwise: Proof, known: list[Proof]) -> Proof:
    goal = equal(*(_sum(index, count, side) for side in pointwise.statement.args))
    shape = goal.args[0].shape
    indices = fresh_indices(len(shape), goal, index, *pointwise.hypotheses)
    inside = [rules.assume(k <= size) for k, size in zip(indices, shape, strict=True)]
    proof = summed(index, count, specialised(pointwise, indices, inside), known)
    for k, size in reversed(list(zip(indices, shape, strict=True))):
        proof = rules.generalise(k, rules.discharge(k <= size, proof))
    return rules.arithmetic(goal, [rules.arithmetic(coordinatewise(goal), [proof])])


def _for_vectors(lemma: Proof, *values: Term) -> Proof:
    return rules.instantiate(
        lemma, {_d.data: values[0].shape[0], **{x.data: v for x, v in zip((_u, _v), values, strict=False)}}
    )


@remembered
def _cauchy_schwarz() -> Proof:
    k, l = fresh_indices(2, _u, _v)
    square = (_u[k] * _v[l] - _u[l] * _v[k]) ** 2
    squares = by_arithmetic(square >= 0)
    lagrange = summed(k, _d, summed(l, _d, squares, []), [])
    links = [rules.fact("norm_squared", x) for x in (_u, _v)]
    return by_arithmetic(abs(dot(_u, _v)) <= norm(_u) * norm(_v), [lagrange, *links])


def rests_on_cauchy_schwarz(proof: Proof) -> bool:
    return _cauchy_schwarz() in steps_of(proof)


def cauchy_schwarz(u: Term, v: Term) -> Proof:
    return _for_vectors(_cauchy_schwarz(), u, v)


@remembered
def _triangle() -> Proof:
    links = [rules.fact("norm_squared", x) for x in (_u, _v, _u + _v)]
    return by_arithmetic(norm(_u + _v) <= norm(_u) + norm(_v), [_cauchy_schwarz(), *links])


def triangle(u: Term, v: Term) -> Proof:
    """|u + v| <= |u| + |v|, for scalars or vectors."""
    return _for_vectors(_triangle(), u, v) if u.shape else by_arithmetic(abs(u + v) <= abs(u) + abs(v))


@remembered
def _norm_of_sum(shape: tuple[Term, ...]) -> tuple[Symbol, Proof]:
    family = Symbol("g", shape=shape, ranges=(None,), role="lemma")

    def claim(count: Term) -> Term:
        return norm(_sum(_j, count, use(family, _j))) <= _sum(_j, count, norm(use(family, _j)))

    last = triangle(_sum(_j, _n, use(family, _j)), use(family, _n + 1))
    return family, _by_induction(claim(_n), by_arithmetic(claim(_n + 1), [rules.assume(claim(_n)), last]))


def norm_of_sum(total: Term, known: list[Proof]) -> Proof:
    """The length of a sum is at most the sum of the lengths."""
    family, lemma = _norm_of_sum((_d,) if total.shape else ())
    sizes = {_d.data: total.shape[0]} if total.shape else {}
    return _at_count(
        rules.instantiate(lemma, {**sizes, family: Lambda(total.bound, total.args[1])}), total.args[0], known
    )


@remembered
def _term_of_sum() -> Proof:
    """For all n: with i <= n, f(i)^2 is at most the sum of squares."""
    i = variable("i", Domain.POSITIVE_INTEGER, role="lemma")

    def claim(count: Term) -> Term:
        return implies(i <= count, use(_f, i) ** 2 <= _sum(_j, count, use(_f, _j) ** 2))

    step = by_arithmetic(claim(_n + 1), [rules.assume(claim(_n)), rules.fact("whole_number", i - _n)])
    return rules.generalise(i, _by_induction(claim(_n), step))


def apart(j: Term, i: Term) -> Term:
    return (j <= i - 1) | (j >= i + 1)


_i = variable("i", Domain.INTEGER, role="lemma")


@remembered
def _single_term() -> Proof:
    """For all n: if f(j) = 0 for each j <= n other than i, the sum is f(i), or 0 where i is out of range."""

    def vanishes(count: Term) -> Term:
        return universal(_j, implies(apart(_j, _i), equal(use(_f, _j), 0)), count)

    def claim(count: Term) -> Term:
        whole, inside = _sum(_j, count, use(_f, _j)), (_i >= 1) & (_i <= count)
        return implies(vanishes(count), implies(inside, equal(whole, use(_f, _i))) & implies(~inside, equal(whole, 0)))

    wider = rules.assume(vanishes(_n + 1))
    each = by_arithmetic(vanishes(_n).args[0], [rules.specialise(wider, _j)])
    earlier = rules.detach(rules.assume(claim(_n)), rules.generalise(_j, each))
    whole = [rules.fact("whole_number", gap) for gap in (_i, _i - _n, _i - _n - 1)]
    total = by_arithmetic(claim(_n + 1).args[1], [earlier, rules.specialise(wider, _n + 1), *whole])
    first = claim(ZERO)
    base = rules.discharge(first.args[0], by_arithmetic(first.args[1]))
    return _by_induction(claim(_n), rules.discharge(wider.statement, total), base)


def single_term(index: Term, count: Term, root: Term, zero: Proof) -> Proof:
    """`zero` shows that a term is 0, under the hypotheses `index <= count` and `apart(index, root)`."""
    lemma = rules.instantiate(_single_term(), {_f: Lambda((index,), zero.statement.args[0]), _i.data: root})
    each = rules.discharge(index <= count, rules.discharge(apart(index, root), zero))
    return rules.detach(rules.specialise(lemma, count), rules.generalise(index, each))


def coordinate_bound(u: Term, k: Term) -> Proof:
    """k <= d implies |u[k]| <= |u|."""
    j = fresh_index(u, k)
    coordinates = Lambda((j,), entry(u, j))
    bound = rules.specialise(rules.specialise(rules.instantiate(_term_of_sum(), {_f: coordinates}), k), u.shape[0])
    return by_arithmetic(
        implies(k <= u.shape[0], abs(apply(coordinates, k)) <= norm(u)), [bound, rules.fact("norm_squared", u)]
    )


def opened(binder: Term, *around: Term) -> tuple[Term, Term]:
    """A variable for a binder that nothing `around` mentions, and its body there."""
    (bound,) = binder.bound
    taken = frozenset[Symbol]().union(*(part.free for part in (binder, *around)))
    fresh = renamed(bound, taken) if bound.data in taken else bound
    return fresh, open_binder(binder, fresh)


_z = variable("z", role="lemma")
_RELU = {
    True: Rule((_z,), (_z <= 0,), lambda sign: by_arithmetic(equal(make("relu", _z), 0), [sign])),
    False: Rule((_z,), (_z >= 0,), lambda sign: by_arithmetic(equal(make("relu", _z), _z), [sign])),
}


def relu_of_signed(score: Term, sign: Proof) -> Proof:
    """relu(score) = 0 from score <= 0, or relu(score) = score from score >= 0."""
    return _RELU[sign.statement.op == "le"]([score], sign)
