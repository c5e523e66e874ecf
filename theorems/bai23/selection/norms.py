"""Simple bounds on the norms of the matrices in Propositions M.1, M.2 and M.3."""

from collections.abc import Sequence

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.selection.split import K, N, Nv, R, gamma, large_R
from attnproof.theorems.bai23.selection.votes import A, delta, for_pairs, table
from attnproof.theorems.bai23.selection.weights import Indexed


def two_columns(a: Term, b: Term, c: Term) -> Term:
    """The norm of two columns with squared lengths a and b, and inner product c."""
    return sqrt((a + b + sqrt((a - b) ** 2 + 4 * c**2)) / 2)


a, bound = vectors("a", K), real("bound")
largest_at_most = Lemma(
    "bai23/prop-M.2/largest",
    title="A bound on each of K numbers is a bound on the largest",
    source=f"{PAPER}, the proof of Proposition M.2",
    given={"each": forall(K, lambda k: a[k] <= bound)},
    claims={"largest": largest(K, lambda k: a[k]) <= bound},
)


def row_lengths(matrix: Term) -> Term:
    return vector(K, lambda k: sqrt(total(K, lambda l: matrix[k, l] ** 2)))


def longest_row(matrix: Term) -> Term:
    return largest(K, lambda k: sqrt(total(K, lambda l: matrix[k, l] ** 2)))


@Lemma(
    "bai23/prop-M.2/rows",
    title="A row of K entries within 1 has a length of at most sqrt(K)",
    source=f"{PAPER}, the proof of Proposition M.2",
    given={"entries": for_pairs(lambda k, l: A[k, l] ** 2 <= 1)},
    claims={"rows": longest_row(A) <= sqrt(K)},
).proved_by
def short_rows(p: Script) -> None:
    p.have(forall(K, lambda k: total(K, lambda l: A[k, l] ** 2) <= K))
    p.use(largest_at_most.at(a=row_lengths(A), bound=sqrt(K)))


reads, writes = table(lambda k, l: 1 - delta(k, l)), table(lambda k, l: 1 - 2 * delta(k, l))


def with_rows(first: Term, second: Term) -> Term:
    return (sqrt(1 + (sqrt(K) + first) ** 2) <= K + 1.5) & (sqrt(1 + second**2) <= K / 2 + 1)


regret_norms = with_rows(longest_row(reads), longest_row(writes))
vote_norm = two_columns(sqrt(K) ** 2, 1 / gamma**2 + 2, sqrt(K) / gamma)
vote_norms = vote_norm <= K + 1 + 1 / gamma
square_values = 2 * total(K, lambda k: sqrt(2 * ((N + 1) / (2 * Nv)) ** 2))
square_norms = (sqrt(2 * R**2) <= 1.5 * R) & (square_values <= 3 * N * K / Nv)
keys: list[Indexed] = [lambda k: sqrt(sqrt(total(k - 1, lambda l: 1)) ** 2 + 1), lambda k: sqrt(sqrt(k) ** 2 + 1)]
mixing_norm = Max(sqrt(1 + R**2), *(largest(K, key) for key in keys), R, 1) + 2 * K + 1
mixing_norms = implies(R >= 1, mixing_norm <= 3 * K * R + 2)


@Lemma(
    "bai23/prop-M.2/norms",
    title="The norms of the selection layers' matrices",
    source=f"{PAPER}, the proof of Proposition M.2",
    claims={"regrets": regret_norms, "votes": vote_norms, "mixing": mixing_norms, "squares": square_norms},
).proved_by
def matrix_norms(p: Script) -> None:
    """Each matrix is bounded by the lengths of its rows or columns."""
    both = p.have(forall(Reals, lambda x: implies((x >= 0) & (x <= sqrt(K)), with_rows(x, x))))
    for matrix in (reads, writes):
        p.use(short_rows.at(A=matrix))
    p.have(regret_norms, using=[at(both, longest_row(reads))])
    trace = p.have(
        forall(
            Reals, lambda x, y, z: implies((x >= 0) & (y >= 0) & (z**2 <= x * y), two_columns(x, y, z) <= sqrt(x + y))
        )
    )
    p.have(
        vote_norms,
        using=[
            at(trace, sqrt(K) ** 2, 1 / gamma**2 + 2, sqrt(K) / gamma),
            sqrt(sqrt(K) ** 2 + 1 / gamma**2 + 2) <= K + 1 + 1 / gamma,
        ],
    )
    for key in keys:
        p.use(largest_at_most.at(a=vector(K, key), bound=K + 1))


scores, values, most = real("scores values most")
whole = 7 * K * R + most + 1 / gamma
regret_mlp_norm = sqrt(1 + (sqrt(K) + longest_row(reads)) ** 2) + sqrt(1 + longest_row(writes) ** 2)


def bound_the_matrices(p: Script) -> None:
    for claim in ("regrets", "votes", "mixing"):
        p.use(matrix_norms, claim)
    p.have((sqrt(3) <= 2) & (K <= K * R) & (R <= K * R))


layer_norms = Lemma(
    "bai23/thm-M.1/norms",
    title="The norms of the selection layers, with evaluation heads in the first",
    source=f"{PAPER}, the last display in the proof of Theorem M.1",
    given={"scores": scores <= 3 * R, "values": values <= most, "bound": most >= 0, **large_R},
    claims={
        "first": scores + values + regret_mlp_norm <= whole,
        "others": (vote_norm + sqrt(3) <= whole) & (mixing_norm <= whole),
        "attention alone": scores + values <= whole,
    },
    proof=bound_the_matrices,
    notes="`scores` is the norm of a Q or K of the evaluation heads, and `values` is the total norm of their V.",
)


def bound_the_layers(p: Script, all_scores: Sequence[Term], **setting: Term) -> None:
    """`setting` gives R, gamma, values and most."""
    for each in all_scores:
        p.use(layer_norms.at(scores=each, **setting), "first")
    p.use(layer_norms.at(scores=1, **setting), "others")


def bound_the_square_layers(p: Script, most: Term, tolerance: Term, radius: Term = R) -> None:
    p.use(matrix_norms.at(R=radius), "squares")
    bound_the_layers(
        p, [sqrt(6), sqrt(2 * radius**2), term(1)], R=radius, gamma=tolerance, values=square_values, most=most
    )
