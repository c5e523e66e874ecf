"""The logarithm of the Lipschitz constant, which Theorem E.1 calls iota."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.pretraining.arbitrary_weights import B, R
from attnproof.theorems.bai23.pretraining.clipped_class import B_y, Lambda
from attnproof.theorems.bai23.pretraining.lipschitz_layer import B_H, B_Theta, printed_B_H
from attnproof.theorems.bai23.pretraining.lipschitz_network import L

iota = define("iota", log(2 + Max(B, R, B_y)))
m = positive("m")


@Lemma(
    "bai23/thm-E.1/growth",
    title="The logarithm of the Lipschitz constant is linear in the depth",
    source=f"{PAPER}; the last step in the proof of Theorem E.1",
    given={"scale": m >= 2 + Max(B, R)},
    claims={"bound": log(Lambda) <= 9 * L * log(m)},
).proved_by
def polynomial_growth(p: Script) -> None:
    """Each layer costs seven powers."""
    k = m - 1
    p.have((B**2 <= k**2) & (B * R <= k**2) & (R**2 <= k**2))
    p.have(B_H(B, R) <= m**7, using=[1 + B**2 <= m**2, 1 + B**3 * R**2 <= m**5])
    p.have(B_Theta(B, R) <= m**7, using=[1 + B * R**2 + B**3 * R**2 <= m**5])
    each = p.have(
        forall(
            Reals,
            lambda a, b: implies(
                (a > 0) & (b > 0) & (a <= m**7) & (b <= m**7), log(L * a ** (L - 1) * b) <= 9 * L * log(m)
            ),
        ),
        using=lambda a, b: [log(m) >= 1 / 2],
    )
    p.have(log(Lambda) <= 9 * L * log(m), using=[at(each, B_H(B, R), B_Theta(B, R))])


largest_scale = 2 + Max(B, R, 1 / (2 * B_y))


logarithm = Lemma(
    "bai23/thm-E.1/iota",
    title="The logarithmic factor of the generalisation bound",
    source=f"{PAPER}; the last step in the proof of Theorem E.1",
    claims={"bound": proof_step(log(2 + B * L * printed_B_H ** (L - 1) * B_Theta(B, R) / (2 * B_y)) <= 20 * L * iota)},
    points=[{"B": 2, "R": 2, "B_y": 1e-30, "L": 1}],
    errata={"bound": "The proof's logarithm grows with 1/B_y, and the theorem's iota has B_y in its place."},
    notes="The ratio of the loss's two bounds is 1/(2 B_y), and iota is that of the theorem.",
)


@logarithm.repaired(
    claims={"bound": proof_step(log(2 + B * Lambda / (2 * B_y)) <= 20 * L * log(largest_scale))},
    notes="B_y becomes 1/(2 B_y) in iota, and B_H is that of the repaired Corollary O.1.",
).proved_by
def repaired_logarithm(p: Script) -> None:
    """Each factor is a power."""
    m = largest_scale
    p.use(polynomial_growth.at(m=m))
    rest = p.have(
        forall(
            Reals,
            lambda a, m: implies(
                (a > 0) & (m >= 2 + B) & (m >= 1 / (2 * B_y)), log(2 + B * a / (2 * B_y)) <= 2 * log(m) + Max(log(a), 0)
            ),
        ),
        using=lambda a, m: [2 + B * a / (2 * B_y) <= m**2 * Max(a, 1)],
    )
    p.have(log(2 + B * Lambda / (2 * B_y)) <= 20 * L * log(m), using=[at(rest, Lambda, m)])
