"""Each further row lowers the trace of the inverse of a Gram matrix by at most 1/mu."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.sums.ranges import up_to

d, Nv = sizes("d"), sizes("N_v")
Indexed = Callable[[Term], Term]
A, S, T = matrices("A S T", d, d)
z, mu = vectors("z", d), positive("mu")
lam = real("lam")


def unit(k: Term) -> Term:
    return identity(d)[k]


def tr(S: Term) -> Term:
    return total(S.shape[0], lambda k: S[k, k])


def diagonal(S: Term) -> Term:
    return forall(d, lambda k: equal(dot(unit(k), S @ unit(k)), S[k, k]))


@Lemma(
    "matrices/unit-vectors-pick-entries",
    title="The unit vectors pick out coordinates",
    explicit=True,
    claims={
        "vector": forall(d, lambda k: equal(dot(unit(k), z), z[k])),
        "matrix": diagonal(S),
        "length": forall(d, lambda k: equal(norm(unit(k)) ** 2, 1)),
    },
).proved_by
def unit_vectors_pick_entries(p: Script) -> None:
    each = p.have(forall(Vectors(d), lambda v: forall(d, lambda k: equal(dot(unit(k), v), v[k]))))
    p.have(diagonal(S), using=lambda k: [at(each, S @ unit(k), k), at(each, S[k], k)])


def form(A: Term, u: Term, v: Term, lam: Term = lam) -> Term:
    """That of A + lam I, for a symmetric A."""
    return (dot(u, A @ v) + dot(v, A @ u)) / 2 + lam * dot(u, v)


def inverts(S: Term, A: Term, lam: Term = lam) -> Term:
    return forall(Vectors(A.shape[0]), lambda u, v: equal(form(A, S @ u, v, lam), dot(u, v)))


def at_least(mu: Term, A: Term, lam: Term = lam) -> Term:
    return forall(Vectors(A.shape[0]), lambda v: mu * norm(v) ** 2 <= form(A, v, v, lam))


floor_of_A, before, after = at_least(mu, A), inverts(S, A), inverts(T, A + outer(z, z))


@Lemma(
    "matrices/trace-after-one-row",
    title="One more example lowers the trace of the inverse by little",
    explicit=True,
    given={"smallest eigenvalue": floor_of_A, "inverse": before, "next inverse": after},
    claims={"bound": tr(S) - tr(T) <= 1 / mu},
    points=[{"d": 1, "mu": 1, "lam": 0, "A": [[1]], "S": [[1]], "T": [[0.5]], "z": [1]}],
).proved_by
def trace_after_one_row(p: Script) -> None:
    """The Sherman-Morrison formula, read through bilinear forms."""
    a, b = S @ z, T @ z
    rest = b - (1 - dot(b, z)) * a
    each = p.have(
        forall(Vectors(d), lambda e: equal(dot(e, S @ e) - dot(e, T @ e), dot(e, a) * dot(e, b))),
        using=lambda e: [
            at(before, e, T @ e),
            at(after, e, S @ e),
            at(before, e, a),
            at(before, z, S @ e),
            at(after, e, b),
            at(after, z, T @ e),
        ],
    )
    for v, M in ((a, S), (b, T)):
        p.use(unit_vectors_pick_entries.at(..., z=v), "vector")
        p.use(unit_vectors_pick_entries.at(..., S=M), "matrix")
    p.have(forall(d, lambda k: equal(S[k, k] - T[k, k], a[k] * b[k])), using=lambda k: [at(each, unit(k))])
    p.have(equal(form(A, rest, rest), 0), using=[at(before, z, rest), at(after, z, rest)])
    p.have(norm(rest) <= 0)
    p.have(equal(dot(rest, a), 0) & equal(dot(rest, z), 0))
    p.have(mu * dot(a, a) <= dot(a, z), using=[at(floor_of_A, a), at(before, z, a)])
    p.have(dot(a, b) <= 1 / mu)


@Lemma(
    "matrices/trace-of-an-inverse",
    title="The trace of an inverse",
    explicit=True,
    given={"smallest eigenvalue": floor_of_A, "inverse": before},
    claims={"bound": (tr(S) >= 0) & (tr(S) <= d / mu)},
    points=[{"d": 1, "mu": 1, "lam": 0, "A": [[1]], "S": [[1]]}],
).proved_by
def trace_of_an_inverse(p: Script) -> None:

    def entry(e: Term) -> Term:
        return dot(e, S @ e)

    each = p.have(
        forall(Vectors(d), lambda e: (entry(e) >= 0) & (entry(e) <= norm(e) ** 2 / mu)),
        using=lambda e: [at(before, e, S @ e), at(floor_of_A, S @ e)],
    )
    picked = [p.use(unit_vectors_pick_entries.at(...), claim) for claim in ("matrix", "length")]
    p.have(
        forall(d, lambda k: (S[k, k] >= 0) & (S[k, k] <= 1 / mu)),
        using=lambda k: [at(each, unit(k)), *(at(fact, k) for fact in picked)],
    )


row, inverse = family("x", Nv, shape=d), function("Sigma_inv", shape=(d, d))


def with_rows(A: Term, row: Indexed, n: Operand) -> Term:
    return A + total(n, lambda j: outer(row(j), row(j)))


def all_inverses(inverse: Indexed, A: Term, row: Indexed, lam: Term = lam, rows: Term = Nv) -> Term:
    return up_to(rows, lambda n: inverts(inverse(n), with_rows(A, row, n), lam))


inverses = all_inverses(inverse, A, row)


def traces_are_close(inverse: Indexed, mu: Term) -> Term:
    first, last = tr(inverse(term(0))), tr(inverse(Nv))
    return (first - last <= Nv / mu) & (first <= d / mu) & (last >= 0)


@Lemma(
    "matrices/trace-after-many-rows",
    title="The trace of the inverse, before and after some rows are added",
    explicit=True,
    given={"smallest eigenvalue": floor_of_A, "inverses": inverses},
    claims={"bound": traces_are_close(inverse, mu)},
    points=[{"d": 1, "N_v": 1, "x": [[0]], "mu": 1, "lam": 0, "A": [[1]], "Sigma_inv": lambda n: identity(d)}],
).proved_by
def trace_after_many_rows(p: Script) -> None:
    """Add one row at a time; the smallest eigenvalue never falls."""
    floors = p.have(
        forall(Naturals, lambda n: at_least(mu, with_rows(A, row, n))),
        using=lambda n, v: [total(n, lambda j: dot(v, row(j)) ** 2) >= 0],
    )

    def ready(n: Term) -> Term:
        B = with_rows(A, row, n)
        return at_least(mu, B) & inverts(inverse(n), B) & inverts(inverse(n + 1), B + outer(row(n + 1), row(n + 1)))

    steps = p.use(
        lambda n: trace_after_one_row.at(..., A=with_rows(A, row, n), S=inverse(n), T=inverse(n + 1), z=row(n + 1)),
        over=Naturals,
        when=ready,
    )
    p.have(
        forall(Naturals, lambda n: implies(n + 1 <= Nv, tr(inverse(n)) - tr(inverse(n + 1)) <= 1 / mu)),
        using=lambda n: [at(inverses, n + 1), at(steps, n)],
    )
    p.induct(up_to(Nv, lambda n: tr(inverse(0)) - tr(inverse(n)) <= n / mu))
    p.have(inverts(inverse(0), A), using=lambda u, v: [at(inverses, 0, u, v)])
    p.use(trace_of_an_inverse.at(..., S=inverse(0)))
    p.have(inverts(inverse(Nv), with_rows(A, row, Nv)), using=lambda u, v: [at(inverses, Nv, u, v)])
    p.have(at_least(mu, with_rows(A, row, Nv)), using=lambda v: [at(floors, Nv, v)])
    p.use(trace_of_an_inverse.at(..., S=inverse(Nv), A=with_rows(A, row, Nv)))
