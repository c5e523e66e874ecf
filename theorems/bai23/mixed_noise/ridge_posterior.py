"""Section N.2: completing the square shows that the posterior is centred at the ridge solution."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.bounded_ridge import residuals, sigma, solves_ridge
from attnproof.theorems.bai23.prompts import N, d, energy, examples as H

w_hat = vectors("w_hat", d)
Sigma_hat = define("Sigma_hat", lambda w: total(H.train, lambda j: dot(w, j.x) * j.x) + d * sigma**2 * w)
moment = total(H.train, lambda j: j.y * j.x)
unexplained = total(H.train, lambda j: j.y**2) - dot(w_hat, moment)


def spread(w: Term) -> Term:
    return dot(w - w_hat, Sigma_hat(w - w_hat))


square = forall(
    Vectors(d),
    lambda w: equal(
        -d * norm(w) ** 2 / 2 - residuals(w) / (2 * sigma**2),
        -spread(w) / (2 * sigma**2) - unexplained / (2 * sigma**2),
    ),
)


@Lemma(
    "bai23/sec-N.2/square",
    on=H,
    title="The posterior is centred at the ridge solution",
    source=f"{PAPER}, section N.2",
    given={"ridge estimator": equal(Sigma_hat(w_hat), moment)},
    claims={"square": square, "ridge": solves_ridge(w_hat, d * sigma**2 / N)},
    points=[{"d": 1, "N": 1, "sigma": 1, "x": [[1]], "y": [2], "w_hat": [1]}],
    notes="The estimator is given by its linear system, in place of the inverse. The Gaussian integral is not taken.",
).proved_by
def completed_square(p: Script) -> None:
    normal = p.have(forall(Vectors(d), lambda v: equal(dot(v, Sigma_hat(w_hat)), dot(v, moment))))
    p.have(square, using=lambda w: [at(normal, w)])
    p.have(solves_ridge(w_hat, d * sigma**2 / N), using=lambda w: [energy(w - w_hat) >= 0, norm(w - w_hat) >= 0])
