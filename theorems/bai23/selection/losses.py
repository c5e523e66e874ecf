"""Propositions M.1 and M.3: one attention layer computes the validation loss of each of K predictors."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.gradient_step import C, M, a, approximable, b, c, e, eps
from attnproof.theorems.bai23.selection.layers import SMALL_R
from attnproof.theorems.bai23.selection.norms import matrix_norms, two_columns
from attnproof.theorems.bai23.selection.split import LAYOUT, H, N, bounded_data, in_each_token, large_R, starred

(K, Nv), R = sizes("K N_v"), positive("R")
loss: Function = function("ell", arguments=2)
g = define("g", lambda s, t: total(M, lambda m: c(m) * relu(a(m) * s + b(m) * t + e(m))))
mask = R * (H.one + H.t)


def on_validation(name: str, each: Callable[[Term, Term], Term]) -> Term:
    losses: Term = define(name, vector(K, lambda k: mean(H.val, lambda j: each(j.f[k], j.y))))
    return losses


def approximable_to(error: Term) -> dict[str, Term]:
    close = forall(Reals, lambda s, t: implies((abs(s) <= R) & (abs(t) <= R), abs(g(s, t) - loss(s, t)) <= error))
    return approximable | {"accuracy": close}


L_tilde, L_hat = on_validation("L_tilde", g), on_validation("L_hat", loss)
evaluation_layer = Attention(
    heads(K, lambda k: heads(M, lambda m: Head(
        query=[a(m) * H.one, b(m) * H.one, e(m) * H.one, -2 * H.one],
        key=[H.f[k], H.y, H.one, mask],
        value={H.L[k]: (N + 1) * c(m) / Nv * H.one},
    )))
)  # fmt: skip


def score(k: Term, m: Term, j: Token) -> Term:
    return a(m) * j.f[k] + b(m) * j.y + e(m) - 2 * R * (1 + j.t)


attended = vector(K, lambda k: total(M, lambda m: mean(H.all, lambda j: relu(score(k, m, j)) * (N + 1) * c(m) / Nv)))
close = forall(K, lambda k: abs(L_tilde[k] - L_hat[k]) <= eps)
key_norm, value_norms = (
    two_columns(1 + R**2, R**2, R**2),
    total(K, lambda k: total(M, lambda m: abs((N + 1) * c(m) / Nv))),
)


def query_norm(m: Term) -> Term:
    return sqrt(a(m) ** 2 + b(m) ** 2 + e(m) ** 2 + 4)


head_norms = forall(M, lambda m: query_norm(m) <= 3) & (key_norm <= 2 * R) & (value_norms <= 2 * N * K * C / Nv)


def errors_average_out(p: Script) -> None:
    def miss(k: Term, j: Token) -> Term:
        return g(j.f[k], j.y) - loss(j.f[k], j.y)

    p.have(forall(K, lambda k: forall(H.val, lambda j: abs(miss(k, j)) <= eps)))


evaluated = Lemma(
    "bai23/prop-M.1/sum",
    on=H,
    title="The evaluation heads see only the validation tokens",
    source=f"{PAPER}, the proof of Proposition M.1",
    given=approximable_to(eps) | bounded_data | large_R,
    claims={"sum": equal(attended, L_tilde), "error": close, "matrices": head_norms},
    proof=errors_average_out,
    instances=[{loss: lambda s, t: g(s, t)}],
)

MASK = "The proof says that the mask closes where t_j <= 0, an evident typo for t_j >= 0."
CONSTANT_LOSS = {"M": 1, "a": [0], "b": [0], "e": [1], "c": [1], "C": 1, "ell": lambda s, t: 1}
evaluation = Proposition(
    "bai23/prop-M.1",
    evaluation_layer,
    on=H,
    title="The evaluation layer",
    source=f"{PAPER}, Proposition M.1",
    given=approximable_to(eps) | bounded_data,
    maps={H.L: L_tilde},
    layers=exactly(1),
    heads=exactly(M * K),
    norm=3 * R + 2 * N * K * C / Nv,
    claims={"error": close},
    proof=errors_average_out,
    instances=[{loss: lambda s, t: g(s, t)}],
    points=[in_each_token(f=[0]) | CONSTANT_LOSS | {"R": 0.1, "eps": 1}],
    errata={
        "map": "A score can reach 1, so the mask of height 2R needs R >= 1/2, which is not stated.",
        "norm": SMALL_R,
    },
    notes=[LAYOUT, MASK, "The approximant's offset d_m is called e_m, and its error eps is positive."],
)
repaired_evaluation = evaluation.repaired(
    given=approximable_to(eps) | bounded_data | large_R,
    proof=lambda p: [p.use(evaluated, claim) for claim in evaluated.claims],
    notes="R >= 1, as wherever the paper defines R. The weights and the bounds are unchanged.",
)

L_square = on_validation("L_hat", lambda s, t: (s - t) ** 2 / 2)
square_layer = Attention(
    heads(K, lambda k: [
        Head(query=[s * H.one, -s * H.one, -2 * H.one], key=[H.f[k], H.y, mask],
             value={H.L[k]: s * (N + 1) / (2 * Nv) * (H.f[k] - H.y)})
        for s in (1, -1)
    ])
)  # fmt: skip


def both_heads(k: Term, j: Token) -> Term:
    residual, height = j.f[k] - j.y, 2 * R * (1 + j.t)
    return (relu(residual - height) - relu(-residual - height)) * (N + 1) / (2 * Nv) * residual


attended_squares = vector(K, lambda k: mean(H.all, lambda j: both_heads(k, j)))

squares = Lemma(
    "bai23/prop-M.3/sum",
    on=H,
    title="The heads for the square loss see only the validation tokens",
    source=f"{PAPER}, the proof of Proposition M.3",
    given=bounded_data,
    claims={"sum": equal(attended_squares, L_square)},
)

square_evaluation = Proposition(
    "bai23/prop-M.3",
    square_layer,
    on=starred,
    title="The evaluation layer for the square loss",
    source=f"{PAPER}, Proposition M.3",
    maps={H.L: L_square},
    layers=exactly(1),
    heads=exactly(2 * K),
    norm=3 * R + 2 * N * K / Nv,
    points=[in_each_token(f=[-3, 0, 0], f_hat=0) | {"R": 1}],
    errata={
        "map": "No bound on the predictions or labels is stated, and a residual above 2R passes the mask.",
        "norm": "V reads two rows, so its norm is sqrt(2) times what the proof says. The bound fails at N = 2.",
    },
    notes=[LAYOUT, MASK],
)
repaired_square_evaluation = square_evaluation.repaired(
    given=bounded_data | large_R,
    norm=3 * R + 3 * N * K / Nv,
    proof=lambda p: [p.use(squares), p.use(matrix_norms, "squares")],
    notes="The predictions and labels are within R, R >= 1, and the norm has 3NK for 2NK. The weights are unchanged.",
)
