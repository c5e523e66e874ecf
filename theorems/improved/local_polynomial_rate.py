"""The slides' rate, for transformers that have only the depth of Chebyshev doubling."""

from dataclasses import replace

from attnproof import *
from attnproof.theorems.attention.clipped_class import NO_WEIGHTS
from attnproof.theorems.ching25.approximation import repaired_exact_error, runs, setting
from attnproof.theorems.ching25.balance import bandwidth, best_bandwidth
from attnproof.theorems.ching25.descent import kappa, lam_max, lam_min
from attnproof.theorems.ching25.estimator import fit, p
from attnproof.theorems.ching25.generalisation import D_poly, exact_sizes, generalisation
from attnproof.theorems.ching25.oracle import Gamma
from attnproof.theorems.ching25.parameters import T, n, provided, tau
from attnproof.theorems.ching25.rate import READING, by_attention, member
from attnproof.theorems.improved.least_squares_doubling import J, cube_root, degree, doublings, largest_rate
from attnproof.theorems.improved.local_polynomial import local_polynomial, share

SOURCE = "The rate of Ching, Popescu and Smith (2025), for improved/local-polynomial"
reached = 4 * sqrt(kappa) * log(n)
shallow, small_share = 2**J <= reached, share**3 <= 6 * n * reached**2 / lam_max


@Lemma(
    "improved/local-polynomial/balance",
    title="The depth and the norm, at the slides' bandwidth and number of steps",
    source=SOURCE,
    given=best_bandwidth | {"order": lam_min <= lam_max, "examples": n >= 3, "steps": tau <= 2 * kappa * log(n) + 1},
    claims={"doublings": shallow, "share": small_share},
    points=[{"n": 4, "d": 1, "alpha": 0.5, "h": 0.5, "tau": 3, "lam_min": 1, "lam_max": 1}],
    notes="So with tau = ceil(2 kappa log n), the depth is of order log kappa + log log n, and the norm of order n.",
).proved_by
def sizes_at_the_rate(s: Script) -> None:

    def needed(x: Term, k: Term, l: Term) -> Term:
        return provided(k >= 1, l >= 1, x <= 2 * l + 1, then=Max(sqrt(k) / 2 * (x + log(2)), 1) <= 2 * sqrt(k) * l)

    def product(x: Term, y: Term, m: Term) -> Term:
        return provided(x >= 0, y >= 0, x <= 2 * n, y <= m, then=3 * x * y / lam_max <= 6 * n * m / lam_max)

    least = s.have(forall(Reals, needed))
    rounded = s.have(forall(Reals, lambda m, j: provided(m >= 1, j <= log(m) / log(2) + 1, then=2**j <= 2 * m)))
    squared = s.have(forall(Reals, lambda j, m: implies(2**j <= m, 4**j <= m**2)))
    monotone = s.have(forall(Reals, product))
    cube_root(s, T * fit.scale * largest_rate)
    s.have(shallow, using=[at(least, tau / kappa, kappa, log(n)), at(rounded, Max(degree, 1), J)])
    s.have(4**J <= reached**2, using=[at(squared, J, reached)])
    s.have(T * fit.scale <= 2 * n, using=[s.use(bandwidth, "balance"), fit.scale <= 1])
    s.have(small_share, using=[at(monotone, T * fit.scale, 4**J, reached**2)])


@repaired_exact_error.variant(
    id="improved/local-polynomial/approximation",
    title="The approximation error of Chebyshev doubling",
    source=SOURCE,
    given=setting | {"network": runs(local_polynomial)},
).proved_by
def approximation(s: Script) -> None:
    for claim in ("bound", "order", "rate"):
        s.use(repaired_exact_error, claim)


# The other sizes are proved to be those of ching25/exact, whose terms do not mention J.
depth, built = J + 1, {**exact_sizes, "layers": local_polynomial.at(D=D_poly).sizes["layers"]}
ID = "improved/local-polynomial/generalisation"
shallow_class = generalisation(ID, "doubling", built, depth, p + 3, depth**2 * log(Gamma * depth))[1].variant(
    id=ID, source=SOURCE
)

by_doubling = replace(
    by_attention,
    approximation=approximation.at(**member),
    generalisation=shallow_class,
    built=built,
    depth=depth,
    layers_a_step=p + 3,
)


def both_errors(s: Script) -> None:
    s.use(doublings, "count")
    by_doubling.both_errors(s)


rate = Theorem(
    "improved/local-polynomial/rate",
    title="The minimax rate, with Chebyshev doubling",
    source=SOURCE,
    **by_doubling.repair(),
    proof=both_errors,
    instances=[NO_WEIGHTS],
    notes=[
        *(note for note in READING if "FNN" not in note),
        "This is ching25/rate-exact/repaired, with J + 1 in place of tau as the depth. So the constant a, which "
        "C_rate holds to the third power, can be of order log kappa, where it was at least 2 kappa. For the "
        "construction's depth and norm, see improved/local-polynomial/balance.",
    ],
)
