"""The class of transformers in Theorem E.4, and the order of its generalisation bound."""

from attnproof import *
from attnproof.theorems.attention.clipped_class import Lambda, parameter_count
from attnproof.theorems.attention.generalisation import gap_in_coordinates
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.mixed_noise.events import noise_levels, sigma_max, sigma_min
from attnproof.theorems.bai23.mixed_noise.tuning import POINT, Bw, Bx, By, balanced, built, large_sample, radius, scale
from attnproof.theorems.bai23.pretraining.regression_order import order
from attnproof.theorems.bai23.prompts import d
from attnproof.theorems.bai23.selection.split import K, N

(B, R, xi, ell), (D, D_hidden, M, L, n, P) = positive("B R xi ell"), sizes("D D_hidden M L n P")
SOURCE = f"{PAPER}; Theorem E.4, from Theorems E.1 and N.1"
gap = gap_in_coordinates(P, L, B, R, radius, n, xi)
entropy_of_class = P * log(1 + 2 * B * (2 * radius * Lambda) * sqrt(n) / (2 * radius**2))
real_root = {"real root": 2 * (entropy_of_class + log(4 / xi)) / n >= 0}
m = define("m", 4 * K * scale**2)
architecture = {
    "layers": (built["layers"] <= L) & (L <= 13_500 * log(scale) / sigma_min**2 + 5),
    "heads": equal(M, 3 * K + 1),
    "width": equal(D_hidden, K**2 + K + 1),
    "dimension of the tokens": equal(D, built["dimension"]),
    "norm": (built["norm"] <= B) & (B <= 7 * m**2),
    "clipping": (10 * K**2 * Max(Bx * Bw, By, 1) ** 2 <= R) & (R <= 7 * m**2),
    "coordinates": P <= parameter_count(L, M, D, D_hidden),
}
EXAMPLE = POINT | {"level": [10**4], "sigma_max": 10**4}  # a large penalty keeps the example shallow
EXAMPLE |= {"L": 90, "M": 4, "D_hidden": 3, "D": 8, "B": 10**9, "R": 10**17, "P": 1, "n": 1, "xi": 1}
kappa, root = 1000 / sigma_min**2, 2 * K * d * ceil(sqrt(K))
squared_rate = (kappa**2 * root**2 * ell**3 + log(4 / xi)) / n


s = positive("s")
depth = Lemma(
    "bai23/thm-E.4/depth",
    title="The depth of the class of the ridge selector",
    source=SOURCE,
    given={"scale": s >= 1000, "range": sigma_min <= 1, "layers": L <= 13_500 * log(s) / sigma_min**2 + 5},
    claims={"bound": L <= 16 * kappa * log(4 * K * s**2) + 2},
    proof=lambda p: p.have((log(s) >= 1) & (log(4 * K * s**2) >= log(s))),
    points=[{"s": 1000, "sigma_min": 1, "L": 1, "K": 1}],
)


coordinates = Lemma(
    "bai23/thm-E.4/coordinates",
    title="The number of entries in the class of the ridge selector",
    source=SOURCE,
    given={name: architecture[name] for name in ("heads", "width", "dimension of the tokens", "coordinates")},
    claims={"bound": (P <= 225 * L * root**2) & (root**2 <= 16 * K**3 * d**2)},
    points=[{"K": 1, "d": 1, "L": 1, "M": 4, "D_hidden": 3, "D": 8, "P": 1}],
)


@Lemma(
    "bai23/thm-E.4/order",
    title="The order of the generalisation bound for the class of the ridge selector",
    source=SOURCE,
    given=balanced | noise_levels | architecture | {"confidence": xi <= 1, "logarithm": ell >= log(m * n)},
    implicit=real_root | {"real rate": squared_rate >= 0},
    claims={
        "bound": gap <= 6000 * radius**2 * sqrt(squared_rate),
        "size": (root**2 <= 16 * K**3 * d**2) & (radius**2 <= 96 * sigma_max**2 * log(N) ** 2),
    },
    points=[EXAMPLE | {"ell": 50}],
    notes="So the bound has the order sigma_max^2 sqrt((K^3 d^2/sigma_min^4 + log(1/xi))/n), up to logarithms.",
).proved_by
def selection_order(p: Script) -> None:
    p.use(large_sample)
    p.have(
        m >= 4 * radius**2,
        using=[
            96 * sigma_max**2 * N <= (N * sigma_max) ** 2,
            (N * sigma_max) ** 2 <= scale**2,
            scale**2 <= K * scale**2,
        ],
    )
    inverse = p.have(forall(Reals, lambda r: implies(r >= 1, 1 / r <= r)))
    p.have(1 / radius <= radius, using=[at(inverse, radius)])
    p.use(depth.at(s=scale))
    p.use(coordinates)
    p.use(order.at(kappa=kappa, c=radius, B_y=radius, s=m, d=root))


C = positive("C")
entropy = (1 / sigma_min**2) ** 2 * (M * D**2 + D * D_hidden)
selector_sizes = {name: architecture[name] for name in ("heads", "width", "dimension of the tokens")}
printed_count = Lemma(
    "bai23/thm-E.4/parameters",
    title="The size of the class in the bound",
    source=f"{PAPER}, Theorem E.4",
    given=selector_sizes,
    claims={
        "bound": proof_step(entropy <= C * (K**2 * d + K * d**2) / sigma_min**2),
        "growth": entropy >= K**3 * d**2 / sigma_min**4,
    },
    proof=lambda p: p.have(M * D**2 >= K**3 * d**2, using=[D**2 >= K**2 * d**2]),
    points=[{"C": 1000, "K": 10, "d": 20, "sigma_min": 0.1, "M": 31, "D_hidden": 111, "D": 244}],
    errata={"bound": "Theorem E.1 squares the depth, and K ridge solutions need tokens of dimension Kd."},
    notes="The left side is L^2 (M D^2 + D D') of Theorem E.1, for the ridge selector with L = 1/sigma_min^2. C is any "
    "constant.",
)
repaired_count = printed_count.repaired(
    claims={"bound": proof_step(entropy <= 816 * K**3 * d**2 / sigma_min**4)},
    proof=None,
    points=[{"K": 1, "d": 1, "sigma_min": 1, "M": 4, "D_hidden": 3, "D": 8}],
    notes="The order is K^3 d^2/sigma_min^4.",
)
