"""Steps 1 and 2 of Proposition M.2: two MLPs turn K losses into votes."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.selection.split import K, gamma, with_losses as H
from attnproof.theorems.bai23.selection.weights import L, regrets, votes

Entries = Callable[[Term, Term], Term]
STEP_1 = f"{PAPER}, step 1 in the proof of Proposition M.2"
delta = define("delta", lambda k, l: relu(1 - abs(k - l)))


def unit(L: Term, k: Term, l: Term) -> Term:
    """relu(L_k - L_l), and on the diagonal -relu(L_k), so that there are K^2 + K units in all."""
    return (1 - 2 * delta(k, l)) * relu(L[k] - (1 - delta(k, l)) * L[l])


def to_regrets(L: Term) -> Term:
    return vector(K, lambda k: relu(-L[k]) + total(K, lambda l: unit(L, k, l)))


def table(entry: Entries) -> Term:
    return stack(K, lambda k: vector(K, lambda l: entry(k, l)))


def for_pairs(body: Entries) -> Term:
    return forall(K, lambda k: forall(K, lambda l: body(k, l)))


A, B, C = matrices("A B C", K, K)


@Lemma(
    "bai23/prop-M.2/diagonal",
    title="Row sums of two matrices that differ on the diagonal",
    source=STEP_1,
    given={"entries": for_pairs(lambda k, l: equal(A[k, l], B[k, l] - delta(k, l) * C[k, l]))},
    claims={"sums": forall(K, lambda k: equal(total(K, lambda l: A[k, l]), total(K, lambda l: B[k, l]) - C[k, k]))},
    points=[{"K": 1, "A": [[0]], "B": [[0]], "C": [[0]]}],
).proved_by
def row_sums(p: Script) -> None:
    def row(k: Term, entry: Entries) -> Term:
        return total(K, lambda l: entry(k, l))

    p.have(forall(K, lambda k: equal(row(k, lambda k, l: delta(k, l) * C[k, l]), C[k, k])))
    p.have(
        forall(K, lambda k: equal(row(k, lambda k, l: A[k, l]), row(k, lambda k, l: B[k, l] - delta(k, l) * C[k, l])))
    )


found = vectors("L_found", K)
regret_mlp = MLP({H.L: to_regrets(H.L)})


@Lemma(
    "bai23/prop-M.2/step-1",
    title="The first MLP replaces each loss by its total excess over the others",
    source=STEP_1,
    given={"losses": equal(found, L)},
    claims={"regrets": equal(found + to_regrets(found), regrets(L))},
    points=[{"K": 1, "L": [0], "L_found": [0]}],
    notes="The slot may hold the losses in any form, such as the sum that an attention layer leaves.",
).proved_by
def regret_units(p: Script) -> None:
    def excess(k: Term, l: Term) -> Term:
        return relu(L[k] - L[l])

    p.use(
        row_sums.at(
            A=table(lambda k, l: unit(L, k, l)), B=table(excess), C=table(lambda k, l: relu(L[k]) + excess(k, l))
        )
    )


voting = Lemma(
    "bai23/prop-M.2/step-2",
    MLP({H.L: relu(H.one * ones(K) - H.L / gamma) - relu(H.L) + relu(-H.L)}),
    on=H,
    title="The second MLP turns each excess into a vote",
    source=f"{PAPER}, step 2 in the proof of Proposition M.2",
    maps={H.L: votes(H.L, gamma)},
)
