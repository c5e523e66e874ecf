"""The logarithm of the Lipschitz constant of a clipped transformer."""

from attnproof import *
from attnproof.theorems.attention.arbitrary_weights import B, R
from attnproof.theorems.attention.clipped_class import B_y, Lambda
from attnproof.theorems.attention.lipschitz_layer import B_H, B_Theta
from attnproof.theorems.attention.lipschitz_network import L

m = positive("m")


@Lemma(
    "attention/log-lipschitz-is-linear-in-depth",
    title="The logarithm of the Lipschitz constant is linear in the depth",
    explicit=True,
    given={"scale": m >= 2 + Max(B, R)},
    claims={"bound": log(Lambda) <= 9 * L * log(m)},
).proved_by
def log_lipschitz_is_linear_in_depth(p: Script) -> None:
    k = m - 1
    p.have((B**2 <= k**2) & (B * R <= k**2) & (R**2 <= k**2))
    p.have(B_H(B, R) <= m**7, using=[1 + B**3 * R**2 <= m**5])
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


@Lemma(
    "attention/log-of-the-covering-ratio",
    title="The logarithmic factor of the generalisation bound",
    explicit=True,
    claims={"bound": log(2 + B * Lambda / (2 * B_y)) <= 20 * L * log(largest_scale)},
).proved_by
def log_of_the_covering_ratio(p: Script) -> None:
    m = largest_scale
    p.use(log_lipschitz_is_linear_in_depth.at(..., m=m))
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
