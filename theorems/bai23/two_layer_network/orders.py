"""Proposition I.2 and Theorem H.3: the heads and the norm, when Proposition F.1 supplies the four approximants."""

from typing import Any

from attnproof import *
from attnproof.theorems.approximation.smooth_functions import cells_for
from attnproof.theorems.approximation.unit_counts import C_3, at_least_two, units
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import eta
from attnproof.theorems.bai23.tools.approximation import FROM_BACH, few_units, unit_count
from attnproof.theorems.bai23.two_layer_network import Cr, Cw, K, R, eps, share
from attnproof.theorems.bai23.two_layer_network.descent import repaired_neural_descent
from attnproof.theorems.bai23.two_layer_network.stationary import repaired_stationary_point
from attnproof.theorems.bai23.two_layer_network.step import NORM, repaired_neural_step

C_Bach, C_ell = positive("C_Bach C_ell")
C_big = define("C_big", 4 * (C_3 + 2) * R * C_ell)
given = {"small error": eps < R, "smoothness": C_ell >= 1}
M = units(3, C_ell, share(eps))


def M_eps(C_r: Term, eps: Term = eps) -> Term:
    return K**4 * C_r**2 / eps**2 * log(1 + K * C_r / eps)


def heads_of(network: Result, M: Term) -> Term:
    return network.at(M=M).sizes["heads"]


READING = [
    FROM_BACH,
    "The four functions are read as functions of three variables, and are smooth by Definition F.1 with the constant "
    "C_ell, on the cube of radius R, or max(R, B_y) for f_4. C_ell is an upper bound, so it is taken to be at least 1.",
    "The paper's C_r may be any constant that depends on the activation and on R. Here it is C_big, which is ours.",
]


@Lemma(
    "bai23/prop-I.2/units",
    title="Each approximant has at most M_eps units",
    source=f"{PAPER}; the use of Proposition F.1 in the proof of Proposition I.2",
    given=given,
    claims={"bound": (M >= 1) & (M <= M_eps(C_big))},
    notes=READING,
).proved_by
def each_approximant(p: Script) -> None:
    """The logarithms compare."""

    def product(c: Term, r: Term, m: Term, x: Term, y: Term) -> Term:
        known = (c >= 2) & (y >= 0) & (x <= 2 * y) & (m + 5 <= (c + 2) * (4 * K**2 * r * C_ell / eps) ** 2 * x)
        return implies(known, m <= K**4 * (4 * (c + 2) * r * C_ell) ** 2 / eps**2 * y)

    rho, x = C_ell / share(eps), K * C_big / eps
    logs = p.have(
        forall(
            Reals,
            lambda r, x: implies(
                (r >= 2) & (x >= 0) & (1 + r <= (1 + x) ** 2), (log(1 + r) <= 2 * log(1 + x)) & (log(1 + x) >= 0)
            ),
        )
    )
    arithmetic = p.have(forall(Reals, product))
    at_least_two(p, C_3)
    p.have((rho >= 2) & (x >= 0) & (1 + rho <= (1 + x) ** 2))
    p.have((log(1 + rho) <= 2 * log(1 + x)) & (log(1 + x) >= 0), using=[at(logs, rho, x)])
    p.use(few_units.at(k=3, eps=share(eps), rho=rho, S=rho**2))
    p.have(M <= M_eps(C_big), using=[at(arithmetic, C_3, R, M, log(1 + rho), log(1 + x))])


MANY_NEURONS = {"K": 10**9, "eps": 0.5, "C_ell": 1, "C_Bach": 1, "B_x": 1, "B_y": 1, "B_v": 1, "B_a": 1}


def few_heads(network: Result, error: Term) -> dict[str, Any]:
    """The claim and its proof, where the approximants share this error."""
    count, most = units(3, C_ell, share(error)), M_eps(C_big, error)
    bound = heads_of(network, count) <= 4 * K**2 * most

    def count_the_groups(p: Script) -> None:
        groups = p.have(
            forall(
                (PositiveIntegers, Reals), lambda m, most: implies(m <= most, heads_of(network, m) <= 4 * K**2 * most)
            )
        )
        p.use(each_approximant.at(eps=error))
        p.have(bound, using=[at(groups, count, most)])

    return {"claims": {"bound": bound}, "proof": count_the_groups}


def printed_and_repaired(id: str, source: str, network: Result, groups: Term | int) -> list[Result]:
    printed = Lemma(
        id,
        title="The order of the heads for a two-layer network",
        source=f"{PAPER}, {source}",
        given=given,
        claims={"bound": proof_step(heads_of(network, M) <= groups * M_eps(C_big))},
        points=[MANY_NEURONS],
        errata={
            "bound": "The heads grow like K^6, so for every C_r a large K breaks the bound: "
            "see bai23/thm-H.3/least-heads."
        },
        notes=[f"The network is {network.id}.", *READING],
    )
    repaired = printed.repaired(
        **few_heads(network, eps),
        notes=["The order in eps is as printed. Whether other weights meet that in K is not settled.", *READING],
    )
    return [printed, repaired]


one_step = printed_and_repaired("bai23/prop-I.2/heads", "Proposition I.2", repaired_neural_step, 1)
all_steps = printed_and_repaired("bai23/thm-H.3/heads", "Theorem H.3", repaired_neural_descent, 4 * K)

to_a_stationary_point = Lemma(
    "bai23/cor-H.1/heads",
    title="The order of the heads that reach a stationary point",
    source=f"{PAPER}, Corollary H.1",
    given=given,
    **few_heads(repaired_stationary_point, eps / 4),
    notes=["The network is bai23/cor-H.1/repaired. The printed order holds for a fixed K, and hides K^6.", *READING],
)

C_low = define("C_low", 12 * C_Bach * R * C_ell)
at_least = heads_of(repaired_neural_descent, M) >= 4 * K**2 * M_eps(C_low)


@Lemma(
    "bai23/thm-H.3/least-heads",
    title="The construction has heads of the order K^2 M_eps",
    source=f"{PAPER}; a counterexample to the heads of Theorem H.3 for each C_r",
    claims={"bound": at_least},
    notes=["C_low is free of K, and the logarithms in M_eps for two constants agree as K grows.", FROM_BACH],
).proved_by
def many_heads(p: Script) -> None:
    """No fewer units."""

    def in_scalars(m: Term, r: Term, x: Term, y: Term) -> Term:
        known = (r > 0) & (y >= 0) & (x >= y) & (m >= 18 * A**2 * x * (4 * K**2 * r / eps) ** 2)
        return implies(known, heads_of(repaired_neural_descent, m) >= 4 * K**6 * (12 * A * r) ** 2 / eps**2 * y)

    A = C_Bach * C_ell
    T, x = cells_for(A, share(eps)), K * C_low / eps
    arithmetic = p.have(forall((PositiveIntegers, Reals, Reals, Reals), in_scalars))
    cubes = p.have(
        forall(
            Reals,
            lambda t, x: implies((t >= 1) & (x >= 0) & (x <= t), (log(1 + x) >= 0) & (log(4 * t**3) >= log(1 + x))),
        )
    )
    p.have((log(1 + x) >= 0) & (log(4 * T**3) >= log(1 + x)), using=[at(cubes, T, x)])
    p.use(unit_count.at(k=3, eps=share(eps)))
    p.have(at_least, using=[at(arithmetic, M, R, log(4 * T**3), log(1 + x))])


printed_norm = 3 * R + Cw + 4 * K**4 * eta * C_big


@Lemma(
    "bai23/prop-I.2/norm",
    title="The printed norm of one step, with a larger constant",
    source=f"{PAPER}, Proposition I.2",
    given={"weight of Proposition F.1": Cr <= C_3 * C_ell},
    claims={"bound": NORM <= printed_norm},
    notes=[
        "The left side is the bound on the norm that bai23/prop-I.2/repaired proves, and its C_r is the approximants' "
        "weight. The printed bound holds with the larger constant C_big in its place.",
        *READING[1:],
    ],
).proved_by
def small_norm(p: Script) -> None:

    at_least_two(p, C_3)
