"""The last part of Theorem M.2: from the selected iterates to the ridge solutions that they estimate."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import Bw, Bx, By, d
from attnproof.theorems.bai23.selection.ridge_candidates import PROOF, eps, prompt as H
from attnproof.theorems.bai23.selection.split import K, gamma
from attnproof.theorems.bai23.selection.weights import Indexed, L, in_simplex, mixture, nearly_best

EXAMPLE: dict[str, Any] = {
    "d": 1, "K": 2, "N_t": 1, "N_v": 1, "x": [[1]], "y": [1], "x_val": [[1]], "y_val": [0.7], "x_query": [1],
    "w_ridge": [[1], [0.5]], "Bx": 1, "By": 1, "Bw": 2, "eps": 0.5, "gamma": 0.1,
}  # fmt: skip
w_ridge = family("w_ridge", K, shape=d)
validation_loss = define("L_val", lambda w: mean(H.val, lambda j: (dot(w, j.x) - j.y) ** 2 / 2))
lipschitz = define("G", (Bx * Bw + By) * Bx)


def losses(candidate: Indexed) -> Term:
    return vector(K, lambda k: validation_loss(candidate(k)))


def near_the_hull(p: Term, candidate: Indexed, tolerance: Term) -> Term:
    """The same weights give a point of the hull of the nearly best ridge solutions."""
    close = norm(mixture(p, candidate) - mixture(p, w_ridge)) <= eps
    return close & in_simplex(p) & nearly_best(p, losses(w_ridge), tolerance)


p_any, w_any = vectors("p", K), family("w_hat", K, shape=d)


@Lemma(
    "bai23/thm-M.2/hull",
    on=H,
    title="Selecting among estimates is selecting among what they estimate",
    source=f"{PAPER}, the last part of Theorem M.2, with its footnote",
    given={
        "simplex": in_simplex(p_any),
        "support": nearly_best(p_any, losses(w_any), gamma),
        "accurate": forall(K, lambda k: norm(w_any(k) - w_ridge(k)) <= eps),
        "bounded estimates": forall(K, lambda k: norm(w_any(k)) <= Bw),
        "bounded solutions": forall(K, lambda k: norm(w_ridge(k)) <= Bw / 2),
    },
    claims={"hull": near_the_hull(p_any, w_any, 2 * lipschitz * eps + gamma)},
    points=[EXAMPLE | {"p": [0, 1], "w_hat": EXAMPLE["w_ridge"]}],
).proved_by
def transfer(p: Script) -> None:
    """Losses move little."""

    def gap(k: Term, j: Token) -> Term:
        return (dot(w_any(k), j.x) - j.y) ** 2 / 2 - (dot(w_ridge(k), j.x) - j.y) ** 2 / 2

    each = p.have(
        forall(K, lambda k: forall(H.val, lambda j: (gap(k, j) <= lipschitz * eps) & (-gap(k, j) <= lipschitz * eps)))
    )
    close = p.have(
        forall(K, lambda k: abs(validation_loss(w_any(k)) - validation_loss(w_ridge(k))) <= lipschitz * eps),
        using=lambda k: [at(each, k)],
    )
    p.have(
        nearly_best(p_any, losses(w_ridge), 2 * lipschitz * eps + gamma),
        using=lambda k, l: [at(nearly_best(p_any, losses(w_any), gamma), k, l), at(close, k), at(close, l)],
    )

    def miss(k: Term) -> Term:
        return p_any[k] * (w_any(k) - w_ridge(k))

    p.have(forall(K, lambda k: norm(miss(k)) <= p_any[k] * eps))
    p.have(norm(total(K, miss)) <= total(K, lambda k: norm(miss(k))))


mixed_predictions = Lemma(
    "bai23/thm-M.2/linearity",
    on=H,
    title="Mixing linear predictors is mixing their weights",
    source=PROOF,
    claims={
        "prediction": equal(mixture(p_any, lambda k: dot(w_any(k), H.query.x)), dot(mixture(p_any, w_any), H.query.x))
    },
)

narrow, fine, distance = nonnegative("gamma_0 eps_0 distance")
widening = Lemma(
    "bai23/thm-D.1/tolerance",
    title="What holds for one accuracy and tolerance holds for larger ones",
    source=f"{PAPER}, from Theorem M.2 to Theorem D.1",
    given={
        "distance": distance <= fine,
        "support": nearly_best(p_any, L, narrow),
        "larger accuracy": fine <= eps,
        "larger tolerance": narrow <= gamma,
    },
    claims={"wider": (distance <= eps) & nearly_best(p_any, L, gamma)},
)
