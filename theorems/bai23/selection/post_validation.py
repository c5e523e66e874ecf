"""Theorems M.1 and M.3 and Proposition D.1: three layers select among K predictors by their validation loss."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.gradient_step import C, M
from attnproof.theorems.bai23.selection import losses as scoring
from attnproof.theorems.bai23.selection.convex_risk import RISK, convex_risk, oracle, oracle_inequality, square_risk
from attnproof.theorems.bai23.selection.heads import mix, mix_into_y, printed_heads
from attnproof.theorems.bai23.selection.layers import READING, SMALL_R, UNBOUNDED, selected, weights_are_valid
from attnproof.theorems.bai23.selection.losses import CONSTANT_LOSS, L_hat, L_square, L_tilde, evaluated, g, loss
from attnproof.theorems.bai23.selection.norms import bound_the_layers, bound_the_square_layers, layer_norms
from attnproof.theorems.bai23.selection.split import LAYOUT, H, N, bounded_data, in_each_token, large_R, starred
from attnproof.theorems.bai23.selection.votes import regret_mlp, regret_units, voting
from attnproof.theorems.bai23.selection.weights import in_simplex, mixture, nearly_best, regrets, votes, weights

(K, Nv), (R, gamma) = sizes("K N_v"), positive("R gamma")
ONE_DEVIATION = (
    "The risk of the chosen predictor may lie above its validation loss, and that of the best predictor below, "
    "so the deviation counts twice. At the witness only one predictor may be chosen, so no network does better."
)
REPAIR = (
    "The predictions and labels are within R, R >= 1, and the corollary counts the deviation twice. "
    "The last layer is that of the repaired Proposition M.2."
)
WRONG_WINNER = {"R": 1, "gamma": 0.25, "n": 1, "g": [[0], [1]]} | {
    "Risk": lambda v: 3 * norm(v - 1) ** 2,
    "subgradient": lambda v: 6 * (v - 1),
}
ANY_RISK = {"n": 1, "g": [[0]], "Risk": lambda v: 0, "subgradient": lambda v: 0 * v}


def claims(p: Term, losses: Term, slot: str, deviations: int) -> dict[str, Any]:
    def selects(out: Any) -> Term:
        mixes = equal(getattr(out.query, slot), mixture(p, lambda k: H.query.f[k]))
        return mixes & in_simplex(p) & nearly_best(p, losses, gamma)

    return {"selection": selects, "corollary": oracle_inequality(p, losses, deviations)}


third = gamma / 3
p_tilde = weights(L_tilde, third)
approximable = scoring.approximable_to(third)
first_layer = Stated(Layer(scoring.evaluation_layer, regret_mlp), {H.L: regrets(L_tilde)})


def the_weights_select(p: Script) -> None:
    """A third of gamma for each of two approximate losses, and a third for the selection."""
    p.use(evaluated.at(eps=third), "error")
    weights_are_valid(p, L_tilde, third)
    p.have(nearly_best(p_tilde, L_hat, gamma))
    p.use(oracle.at(p=p_tilde, L=L_hat))
    p.use(evaluated.at(eps=third), "sum")
    p.use(regret_units.at(L_found=scoring.attended, L=L_tilde))


ABSOLUTE_LOSS = {
    "M": 2,
    "a": [0.5, -0.5],
    "b": [-0.5, 0.5],
    "e": [0, 0],
    "c": [2, 2],
    "C": 4,
    "ell": lambda s, t: g(s, t),
}
validation = Theorem(
    "bai23/thm-M.1",
    Transformer(first_layer, voting.at(gamma=third), printed_heads(H.f_hat)),
    on=H,
    title="In-context algorithm selection by a split into training and validation data",
    source=f"{PAPER}, Theorem M.1",
    given=approximable | convex_risk,
    maps={H.L: votes(regrets(L_tilde), third), H.f_hat: selected(L_tilde, third)},
    layers=exactly(3),
    heads=(M + 3) * K,
    width=K**2 + K + 1,
    norm=2 * N * K * C / Nv + 3 / gamma + 7 * K * R,
    claims=claims(p_tilde, L_hat, "f_hat", deviations=1),
    instances=[square_risk | {loss: lambda s, t: g(s, t)}],
    points=[
        in_each_token(f=[-3]) | CONSTANT_LOSS | ANY_RISK | {"R": 1, "gamma": 1},
        in_each_token(f=[0]) | CONSTANT_LOSS | ANY_RISK | {"R": 0.1, "gamma": 10},
        in_each_token(f=[0, 1], y=-1) | ABSOLUTE_LOSS | WRONG_WINNER,
    ],
    errata={"map": UNBOUNDED, "selection": UNBOUNDED, "norm": SMALL_R, "corollary": ONE_DEVIATION},
    notes=[LAYOUT, READING, RISK],
)


@validation.repaired(
    network=Transformer(first_layer, voting.at(gamma=third), mix),
    given=approximable | convex_risk | bounded_data | large_R,
    claims=claims(p_tilde, L_hat, "f_hat", deviations=2),
    notes=[REPAIR, "The printed sizes are kept."],
).proved_by
def repaired_validation(p: Script) -> None:
    setting = {"R": R, "gamma": third, "values": scoring.value_norms, "most": 2 * N * K * C / Nv}
    p.use(evaluated.at(eps=third), "matrices")
    p.use(lambda m: layer_norms.at(scores=scoring.query_norm(m), **setting), "first", over=M)
    bound_the_layers(p, [scoring.key_norm, term(1)], **setting)
    the_weights_select(p)


informal = validation.variant(
    id="bai23/prop-D.1",
    title="In-context algorithm selection by a split, informally",
    source=f"{PAPER}, Proposition D.1",
    heads=None,
    width=None,
    norm=None,
    errata={"map": UNBOUNDED, "selection": UNBOUNDED, "corollary": ONE_DEVIATION},
    notes=[
        *validation.notes,
        "This is the informal version of Theorem M.1, whose bound on the norm replaces its order.",
    ],
)
repaired_informal = informal.repaired(
    network=repaired_validation,
    given=approximable | convex_risk | bounded_data | large_R,
    claims=claims(p_tilde, L_hat, "f_hat", deviations=2),
    proof=the_weights_select,
    notes=[REPAIR, "The repaired Theorem M.1 has the bound on the norm."],
)

p_square = weights(L_square, gamma)
square_first_layer = Lemma(
    "bai23/thm-M.3/first-layer",
    Layer(scoring.square_layer, regret_mlp),
    on=starred,
    title="The evaluation layer for the square loss, completed by the first MLP of the selection",
    source=f"{PAPER}, the proof of Theorem M.3",
    given=bounded_data,
    maps={H.L: regrets(L_square)},
    proof=lambda p: [p.use(scoring.squares), p.use(regret_units.at(L_found=scoring.attended_squares, L=L_square))],
)


square_validation = Theorem(
    "bai23/thm-M.3",
    Transformer(square_first_layer, voting, printed_heads(H.y)),
    on=starred,
    title="In-context algorithm selection for the square loss",
    source=f"{PAPER}, Theorem M.3",
    given=convex_risk,
    layers=exactly(3),
    heads=2 * K + 2,
    width=K**2 + K + 1,
    norm=7 * K * R + 2 * N / Nv + 1 / gamma,
    claims=claims(p_square, L_square, "y", deviations=1),
    instances=[square_risk],
    points=[
        in_each_token(f=[-3], f_hat=0) | ANY_RISK | {"R": 1, "gamma": 1},
        in_each_token(f=[0, 1], y=-1, f_hat=0, train=20) | WRONG_WINNER,
    ],
    errata={"selection": UNBOUNDED, "norm": "The factor K of Proposition M.3 is dropped.", "corollary": ONE_DEVIATION},
    notes=[LAYOUT, READING, RISK],
)


@square_validation.repaired(
    network=Transformer(square_first_layer, voting, mix_into_y),
    given=convex_risk | bounded_data | large_R,
    norm=7 * K * R + 3 * N * K / Nv + 1 / gamma,
    claims=claims(p_square, L_square, "y", deviations=2),
    notes=[REPAIR, "The norm has 3NK for 2N."],
).proved_by
def repaired_square_validation(p: Script) -> None:
    bound_the_square_layers(p, 3 * N * K / Nv, gamma)
    weights_are_valid(p, L_square, gamma)
    p.use(oracle.at(p=p_square, L=L_square))
