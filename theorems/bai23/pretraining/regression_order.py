"""Section O.3: the order of the generalisation bound for the least squares network, and the remark on it."""

from attnproof import *
from attnproof.theorems.attention.clipped_class import Lambda, parameter_count
from attnproof.theorems.attention.generalisation import gap_in_coordinates
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear import near_optimal
from attnproof.theorems.bai23.linear.near_optimal import built, canonical, kappa, rate, token_bound, weight
from attnproof.theorems.bai23.linear.tasks import sigma
from attnproof.theorems.bai23.pretraining.generalisation import polynomial_growth
from attnproof.theorems.bai23.prompts import By, N, d

(B, R, c, xi, C, ell), (D, M, L, n, P) = positive("B R c xi C ell"), sizes("D M L n P")
SIZES = dict.fromkeys(("d", "B_x", "B_y", "B_star", "xi", "n", "P"), 1) | {"c": 30, "sigma": 30, "N": 900, "ell": 20}
SIZES |= {"lam_min": 80, "lam_max": 80, "L": 7, "M": 3, "D": 5, "B": 100, "R": 100}
logarithm = {"logarithm": ell >= log(4 * c**3 * kappa * N * n / sigma)}


def pretraining_rate(kappa: Term) -> Term:
    return sqrt((kappa**2 * d**2 * ell**3 + log(4 / xi)) / n)


gap = gap_in_coordinates(P, L, B, R, By, n, xi)
architecture = {
    "layers": equal(L, built["layers"]),
    "heads": equal(M, built["heads"]),
    "dimension": equal(D, built["dimension"]),
    "norm": (built["norm"] <= B) & (B <= weight),
    "clipping": (token_bound <= R) & (R <= weight),
    "attention only": P <= parameter_count(L, M, D, 0),
}

s, kappa_ = positive("s kappa")
small_class = {
    "scale": kappa_ >= 1,
    "constant": (c >= 1) & (s >= 4 * c**2),
    "labels": (1 / c <= By) & (By <= c),
    "depth": L <= 16 * kappa_ * log(s) + 2,
    "coordinates": P <= 225 * L * d**2,
    "radii": (B <= 7 * s**2) & (R <= 7 * s**2),
    "confidence": xi <= 1,
    "logarithm": ell >= log(s * n),
}


@Lemma(
    "bai23/thm-E.2/order",
    title="The order of the generalisation bound, for a class of depth kappa log(s)",
    source=f"{PAPER}, section O.3",
    given=small_class,
    claims={"bound": gap <= 6000 * c**2 * pretraining_rate(kappa_)},
    points=[dict.fromkeys(("kappa", "c", "B_y", "L", "P", "d", "B", "R", "xi", "n"), 1) | {"s": 4, "ell": 2}],
).proved_by
def order(p: Script) -> None:
    """Each logarithm in the bound is at most a multiple of one."""
    m = s**4
    entropy, size = log(1 + 2 * B * (2 * By * Lambda) * sqrt(n) / (2 * By**2)), kappa_**2 * d**2 * ell**3
    product = p.have(
        forall(Reals, lambda a, b, u, v: implies((a >= 0) & (a <= b) & (u <= v) & (v >= 0), a * u <= b * v))
    )
    p.have((s >= 4) & (7 * s**2 + 2 <= m) & (1 / By <= m))
    p.have((log(s) >= 1) & (log(s) <= ell))
    p.have((log(4 / xi) >= 0) & (P * entropy >= 0))
    p.use(polynomial_growth.at(m=m))
    outer = p.have(
        forall(
            Reals,
            lambda a, b: implies(
                (a > 0) & (b > 0) & (b <= m**2), log(1 + 2 * a * b * sqrt(n)) <= 12 * ell + Max(log(a), 0)
            ),
        )
    )
    p.have(entropy <= 48 * L * ell, using=[at(outer, Lambda, B / By)])
    p.have(P * entropy <= 10800 * L**2 * d**2 * ell, using=[at(product, P, 225 * L * d**2, entropy, 48 * L * ell)])
    p.have(L**2 * d**2 * ell <= 324 * size)
    p.have(size >= 1, using=[ell >= 1])
    roots = p.have(
        forall(
            Reals,
            lambda a, b: implies(
                (a >= 0) & (a <= 3_500_000 * b) & (b >= 1),
                2 * By**2 * (sqrt(2 * a / n) + 2 / sqrt(n)) <= 6000 * c**2 * sqrt(b / n),
            ),
        )
    )
    p.have(
        gap <= 6000 * c**2 * sqrt((size + log(4 / xi)) / n),
        using=[at(roots, P * entropy + log(4 / xi), size + log(4 / xi))],
    )


@Lemma(
    "bai23/thm-E.2/class",
    title="The generalisation bound for the class of the least squares network",
    source=f"{PAPER}, section O.3",
    given=canonical | architecture | logarithm | {"confidence": xi <= 1},
    claims={"bound": gap <= 6000 * c**2 * pretraining_rate(kappa)},
    points=[SIZES],
).proved_by
def class_size(p: Script) -> None:
    scale = 4 * c**3 * kappa * N / sigma
    for claim in "depth", "head count":
        p.use(near_optimal.canonical_sizes, claim)
    p.have(kappa >= 1)
    p.have(scale >= 4 * c**2 * kappa * d)
    p.have(weight <= 7 * scale**2)
    p.have(P <= 225 * L * d**2)
    p.use(order.at(s=scale, kappa=kappa))


threshold = kappa_**2 * N / sigma**2
generalisation_term = sqrt(kappa_**2 * d**2 / n)
remark = Lemma(
    "bai23/thm-E.2/remark",
    title="How many instances give the rate of least squares",
    source=f"{PAPER}; the remark after Theorem E.2",
    given={"instances": n >= threshold},
    claims={
        "bound": proof_step(generalisation_term <= C * rate),
        "ratio": implies(equal(n, threshold), equal(generalisation_term, sqrt(N) / sigma * rate)),
    },
    points=[{"C": 10, "kappa": 10, "d": 5, "sigma": 1, "N": 10_000, "n": 1_000_000}],
    errata={"bound": "At the printed n the first term is sqrt(N)/sigma times the second, which no logarithm hides."},
    notes="The claim compares the two terms of the theorem's bound, with any constant C.",
)
repaired_remark = remark.repaired(
    given={"instances": n >= kappa_**2 * N**2 / sigma**4},
    claims={"bound": generalisation_term <= rate},
    notes="The number of instances is kappa^2 N^2/sigma^4.",
)
