"""The order of the generalisation bound in Theorem E.3."""

from attnproof import *
from attnproof.theorems.attention.clipped_class import parameter_count
from attnproof.theorems.bai23.lasso.descent import B as B_star
from attnproof.theorems.bai23.lasso.model import sigma
from attnproof.theorems.bai23.lasso.regression import depth, iota
from attnproof.theorems.bai23.linear.near_optimal import c
from attnproof.theorems.bai23.pretraining.regression_order import gap, order, small_class
from attnproof.theorems.bai23.pretraining.sparse_tasks import SOURCE
from attnproof.theorems.bai23.prompts import N, d

(B, R, xi, m), (L, n, P) = positive("B R xi m"), sizes("L n P")
kappa = define("kappa", 25_000 * (1 + d / N) * (1 + B_star**2 / sigma**2))


@Lemma(
    "bai23/thm-E.3/order",
    title="The order of the generalisation bound for the class of the Lasso network",
    source=SOURCE,
    given={name: small_class[name] for name in ("labels", "confidence")}
    | {
        "depth": L <= depth,
        "coordinates": P <= parameter_count(L, 2, 2 * d + 3, 4 * d),
        "scale": (c >= 1) & (m >= 4 * c**2) & (log(m) >= iota),
        "radii": (B <= 7 * m**2) & (R <= 7 * m**2),
    },
    claims={"bound": gap <= 6000 * c**2 * sqrt((kappa**2 * d**2 * log(m * n) ** 3 + log(4 / xi)) / n)},
    points=[dict.fromkeys(("c", "B_y", "L", "P", "d", "N", "B", "R", "xi", "n", "B_star", "sigma"), 1) | {"m": 10**6}],
    notes="The depth is that of bai23/thm-C.3/layers. m is any number that passes the bounds shown, so it can be taken "
    "polynomial in the parameters. For canonical ones, c is a logarithm and kappa has the order (1 + d/N)/sigma^2.",
).proved_by
def sparse_order(p: Script) -> None:
    p.use(order.at(s=m, kappa=kappa, ell=log(m * n)))
