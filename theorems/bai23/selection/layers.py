"""Proposition M.2: three layers mix the predictors whose losses are nearly the smallest."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.selection import weights as selector
from attnproof.theorems.bai23.selection.heads import mix, printed_heads
from attnproof.theorems.bai23.selection.norms import bound_the_matrices
from attnproof.theorems.bai23.selection.split import LAYOUT, bounded_predictions, in_each_token, large_R, tokens
from attnproof.theorems.bai23.selection.votes import regret_mlp, regret_units, voting
from attnproof.theorems.bai23.selection.weights import in_simplex, mixture, nearly_best, regrets, votes, weights

K, (R, gamma) = sizes("K"), positive("R gamma")
H = tokens(L=Vector(K, shared=True))
L = H.query.L
READING = (
    "The weights that the paper calls lambda_k are p_k, and are the explicit ones of its proof. "
    "The last layer's heads are padded with zero rows to one length."
)
UNBOUNDED = "No bound on the predictions is stated, and the last layer treats any below -R as -R."
SMALL_R = "The bound needs R >= 1, which is not stated."


def selected(losses: Term, tolerance: Term) -> Term:
    return mixture(weights(losses, tolerance), lambda k: H.f[k])


def weights_are_valid(p: Script, losses: Term, tolerance: Term) -> Term:
    """Returns the fact on their support."""
    lemma = selector.selection_weights.at(L=losses, gamma=tolerance)
    p.use(lemma, "votes")
    p.use(lemma, "simplex")
    return p.use(lemma, "support")


first_layer = Stated(regret_mlp, {H.L: regrets(L)})
selection = Proposition(
    "bai23/prop-M.2",
    Transformer(first_layer, voting, printed_heads(H.f_hat)),
    on=H,
    title="The selection layer",
    source=f"{PAPER}, Proposition M.2",
    maps={H.L: votes(regrets(L), gamma), H.f_hat: selected(L, gamma)},
    layers=exactly(3),
    heads=2 * K + 2,
    width=K**2 + K + 1,
    norm=1 / gamma + 3 * K * R + 2,
    claims={"weights": in_simplex(weights(L, gamma)) & nearly_best(weights(L, gamma), L, gamma)},
    proof=lambda p: weights_are_valid(p, L, gamma),
    points=[in_each_token(f=[-3]) | {"L": [0], "R": 1, "gamma": 10}],
    errata={
        "map": UNBOUNDED,
        "norm": "The largest Q has the norm sqrt((K + 1)(1 + R^2)), not KR. At K = R = 1 the total is 6.",
    },
    notes=[LAYOUT, READING],
)


@selection.repaired(
    network=Transformer(first_layer, voting, mix),
    given=bounded_predictions | large_R,
    notes=[
        "The predictions are within R, and R >= 1. The printed sizes are kept.",
        "In the last layer, the head (K + 1, 0) adds 0 and is left out, and the rows of each key are summed into one.",
    ],
).proved_by
def repaired_selection(p: Script) -> None:
    bound_the_matrices(p)
    p.use(regret_units.at(L_found=L, L=L))
    weights_are_valid(p, L, gamma)
