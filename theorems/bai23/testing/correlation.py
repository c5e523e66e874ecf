"""Lemma M.1: attention tests whether the labels are correlated with the features."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.bai23.testing.scratch import with_scratch

lam_min, B_star, C = positive("lam_min B_star C")
signal = lam_min * B_star
A, B = define("A", (signal / 4) ** 2), define("B", (3 * signal / 4) ** 2)

H = with_scratch(w=Vector(d, value=0), square=Scalar(value=0), flag=Scalar(value=0))
compact = with_scratch(w=Vector(d, value=0), flag=Scalar(value=0))

t_hat = define("t_hat", mean(H.train, lambda j: j.y * j.x))
Psi_lin = define("Psi_lin", (relu(norm(t_hat) ** 2 - A) - relu(norm(t_hat) ** 2 - B)) / (signal**2 / 2))
weak, strong = norm(t_hat) <= signal / 4, norm(t_hat) >= 3 * signal / 4

statistic = Lemma(
    "bai23/lem-M.1/statistic",
    on=compact,
    title="The values of the linear correlation test",
    source=f"{PAPER}, equation (38)",
    claims={
        "weak signal": implies(weak, equal(Psi_lin, 0)),
        "strong signal": implies(strong, equal(Psi_lin, 1)),
        "between": implies(~weak & ~strong, equal(Psi_lin, (norm(t_hat) ** 2 - A) / (B - A))),
        "range": (Psi_lin >= 0) & (Psi_lin <= 1),
    },
)

correlate = Stated(
    Attention(Head(query=(N + 1) / N * H.one, key=sign * H.y, value={H.w: sign * H.x}) for sign in (1, -1)),
    {H.w: t_hat},
)


def ramp_heads(query: Term, key: Term) -> list[Head]:
    """They add the test's value to the flag, if the query and the key multiply to the squared length of t_hat."""
    return [
        Head(query=[query, -knot * H.one], key=[key, H.one], value={H.flag: sign * 2 / signal**2 * H.one})
        for sign, knot in ((1, A), (-1, B))
    ]


three_layers = Transformer(
    correlate,
    Stated(Attention(Head(query=H.w, key=H.w, value={H.square: H.one})), {H.square: norm(t_hat) ** 2}),
    Attention(ramp_heads(H.square, H.one)),
)
STEEP = "The last layer's values have the total norm 4/(lam_min B_star)^2, so no constant C serves every signal."

correlation_test = Lemma(
    "bai23/lem-M.1",
    three_layers,
    on=H,
    title="Expressing the linear correlation test by a transformer",
    source=f"{PAPER}, Lemma M.1",
    maps={H.w: t_hat, H.square: norm(t_hat) ** 2, H.flag: Psi_lin},
    layers=3,
    heads=2,
    dimension=2 * d + 4,
    norm=C * (1 + signal**2),
    points=[
        {
            "d": 1,
            "N": 1,
            "Bx": 1,
            "By": 1,
            "x": [[1]],
            "y": [1],
            "x_query": [1],
            "lam_min": 1,
            "B_star": 0.01,
            "C": 1000,
        }
    ],
    errata={"norm": STEEP, "dimension": "The proof takes two blank rows beside those of t_hat, which makes 2d + 5."},
    notes=[
        "C is the constant of the printed order. bai23/lem-M.1/norm shows that these weights miss it for every C.",
        "The paper describes the last layer without its matrices, so those are ours.",
        "The printed output omits the row of the training flag. It is kept, as in format (3).",
    ],
)

steep_norm = 4 / signal**2 + sqrt(2)
unbounded_norm = Lemma(
    "bai23/lem-M.1/norm",
    three_layers,
    on=H,
    title="The norm of the correlation test is not of the printed order",
    source=f"{PAPER}; on the weights in the proof of Lemma M.1",
    given={"faint signal": (1 + C) * signal**2 <= 1},
    norm=exactly(steep_norm),
    claims={"unbounded": steep_norm > C * (1 + signal**2)},
    notes="For every C, the hypothesis holds when lam_min B_star is small enough.",
)

repaired_correlation_test = correlation_test.repaired(
    network=Transformer(correlate, Attention(ramp_heads(H.w, H.w))),
    on=compact,
    maps={H.w: t_hat, H.flag: Psi_lin},
    layers=exactly(2),
    norm=4 + signal**2 + 4 / signal**2,
    notes=[
        "The bound on the norm gains the term 4/(lam_min B_star)^2.",
        "The last layer's scores form the squared length themselves, which saves a layer and a row.",
    ],
)
