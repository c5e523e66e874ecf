"""The lines in the proof of Theorem N.1 that fail, and their repairs."""

from attnproof import *
from attnproof.theorems.bai23.mixed_noise.risk import SOURCE
from attnproof.theorems.bai23.prompts import d
from attnproof.theorems.bai23.selection.norms import square_values
from attnproof.theorems.bai23.selection.split import K, N, Nt, Nv, gamma

C, a, b, share, sigma_max = positive("C a b share sigma_max")
terms = Max(a**6 * share, b**6 * sqrt(gamma**3 / share))
printed_exponents = Lemma(
    "bai23/thm-N.1/exponents",
    title="The value of the two balanced terms",
    source=SOURCE,
    given={"validation size": equal(share, (b / a) ** 4 * gamma)},
    claims={
        "bound": proof_step(terms <= C * a**4 * b**2 * gamma),
        "ratio": equal(terms, (b / a) ** 2 * a**4 * b**2 * gamma),
    },
    points=[{"C": 10, "a": 1, "b": 10, "gamma": 1e-5, "share": 0.1}],
    errata={"bound": "The exponents are swapped. The printed value is too small by a factor (B_w/sigma_max)^(2/3)."},
    notes="a, b and gamma are the cube roots of sigma_max, B_w and log(2K)/N, and share is N_v/N. The two terms are "
    "sigma_max^2 N_v/N and B_w^2 sqrt(log(2K)/N_v). C is any constant.",
)
repaired_exponents = printed_exponents.repaired(
    claims={"bound": proof_step(terms <= a**2 * b**4 * gamma)},
    notes="The value is sigma_max^(2/3) B_w^(4/3) (log(2K)/N)^(1/3).",
)

printed_beta = Lemma(
    "bai23/thm-N.1/beta",
    title="The largest eigenvalue of the training sample",
    source=SOURCE,
    given={"dimension": d <= 10 * N, "split": 2 * Nv <= N},
    claims={"bound": proof_step((1 + sqrt(d / Nt)) ** 2 <= 25)},
    points=[{"d": 2000, "N_t": 100, "N_v": 100}],
    errata={"bound": "With half of the examples held out, the largest eigenvalue can be near 30."},
    notes="The left side is the limit of the largest eigenvalue, and Lemma F.2 gives nothing below it.",
)
repaired_beta = printed_beta.repaired(
    given={"dimension": d <= 10 * N, "split": 6 * Nv <= N},
    claims={"bound": proof_step((1.5 + sqrt(d / Nt)) ** 2 <= 25)},
    proof=lambda p: p.have(sqrt(d / Nt) <= 3.5),
    points=[],
    notes="At most a sixth of the examples are held out, which leaves Lemma F.2 a margin of 1/2.",
)

printed_norm = Lemma(
    "bai23/thm-N.1/norm",
    title="The norm of the layer that computes the validation losses",
    source=SOURCE,
    given={"validation size": Nv**3 <= 8 * N**2 * log(2 * K), "noise": sigma_max >= 1},
    claims={
        "bound": proof_step(square_values <= C * sigma_max * K * d * log(N)),
        "growth": 8 * log(2 * K) * (square_values / K) ** 3 >= N,
    },
    points=[{"C": 100, "sigma_max": 1, "K": 2, "d": 1, "N_t": 10**12, "N_v": 10**8}],
    errata={"bound": "The values grow like K (N/log(2K))^(1/3), which no logarithm bounds."},
    notes="The left side is the total norm of that layer's value matrices in Theorem M.2. C is any constant.",
)
repaired_norm = printed_norm.repaired(
    given={"validation size": gamma * N <= Nv},
    claims={"bound": proof_step(square_values <= 3 * K / gamma)},
    points=[],
    notes="The bound is 3K/gamma. That on the whole network is in the repaired Theorem N.1.",
)
