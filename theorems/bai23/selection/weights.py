"""The weights with which Proposition M.2 mixes K predictors."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.selection.split import K, gamma

Indexed = Callable[[Term], Term]

regrets = define("c", lambda L: vector(K, lambda k: total(K, lambda l: relu(L[k] - L[l]))))
votes = define("u", lambda c, gamma: vector(K, lambda k: relu(1 - c[k] / gamma)))
left = define("r", lambda u, n: relu(1 - total(n, lambda l: u[l])))
shares = define("p", lambda u: vector(K, lambda k: left(u, k - 1) - left(u, k)))


def weights(losses: Term, tolerance: Term) -> Term:
    """In turn, each predictor takes its vote out of what is left of a total weight of 1."""
    return shares(votes(regrets(losses), tolerance))


def in_simplex(p: Term) -> Term:
    return forall(K, lambda k: p[k] >= 0) & equal(total(K, lambda k: p[k]), 1)


def nearly_best(p: Term, losses: Term, tolerance: Term) -> Term:
    """Only predictors within the tolerance of the smallest loss have weight."""
    return forall(K, lambda k: forall(K, lambda l: implies(p[k] > 0, losses[k] <= losses[l] + tolerance)))


def mixture(p: Term, predictor: Indexed) -> Term:
    return total(K, lambda k: p[k] * predictor(k))


def smallest(value: Indexed) -> Term:
    return -largest(K, lambda k: -value(k))


u, L = vectors("u L", K)
nonnegative_terms = forall(K, lambda k: u[k] >= 0)


def first(n: Operand) -> Term:
    return total(n, lambda l: u[l])


@Lemma(
    "bai23/prop-M.2/term",
    title="A sum of nonnegative terms is at least each of them",
    source=f"{PAPER}; used twice in the proof of Proposition M.2",
    given={"nonnegative": nonnegative_terms},
    claims={"bound": forall(K, lambda k: u[k] <= total(K, lambda l: u[l]))},
).proved_by
def one_term(p: Script) -> None:
    p.induct(forall(K, lambda k: u[k] <= first(k)))
    later = p.induct(
        forall(Naturals, lambda n: forall(K, lambda k: implies(k + n <= K, u[k] <= first(k + n)))),
        using=lambda n, k: [at(nonnegative_terms, k + n + 1)],
    )
    p.have(forall(K, lambda k: u[k] <= first(K)), using=lambda k: [at(later, K - k, k)])


between_0_and_the_vote = forall(K, lambda k: (shares(u)[k] >= 0) & (shares(u)[k] <= u[k]))
enough_votes = {"nonnegative": nonnegative_terms, "enough votes": first(K) >= 1}


@Lemma(
    "bai23/prop-M.2/shares",
    title="Votes taken in turn from a total of 1",
    source=f"{PAPER}, step 3 in the proof of Proposition M.2",
    given=enough_votes,
    claims={"each": between_0_and_the_vote, "total": equal(total(K, lambda k: shares(u)[k]), 1)},
).proved_by
def sharing(p: Script) -> None:
    p.induct(forall(PositiveIntegers, lambda k: equal(first(k), first(k - 1) + u[k])))
    partial = p.induct(forall(Naturals, lambda n: equal(total(n, lambda k: shares(u)[k]), 1 - left(u, n))))
    p.have(equal(total(K, lambda k: shares(u)[k]), 1), using=[at(partial, K)])


c = regrets(L)
v = votes(c, gamma)
least, all_votes = smallest(lambda k: L[k]), total(K, lambda k: v[k])


@Lemma(
    "bai23/prop-M.2/weights",
    title="The weights of the selection layer",
    source=f"{PAPER}, the proof of Proposition M.2",
    claims={"votes": all_votes >= 1, "simplex": in_simplex(shares(v)), "support": nearly_best(shares(v), L, gamma)},
).proved_by
def selection_weights(p: Script) -> None:
    excess = p.have(forall(K, lambda k: forall(K, lambda l: relu(L[k] - L[l]) <= L[k] - least)))
    p.have(forall(K, lambda k: c[k] <= total(K, lambda l: L[k] - least)), using=lambda k: [at(excess, k)])
    p.use(one_term.at(u=v))
    p.have(least + all_votes >= least + 1)  # naming the minimum makes the prover try the k that attains it
    p.use(sharing.at(u=v), "each")
    p.use(sharing.at(u=v), "total")
    p.use(lambda k: one_term.at(u=vector(K, lambda l: relu(L[k] - L[l]))), over=K)
