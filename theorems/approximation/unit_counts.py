"""How many units a sum of ReLUs has, and what they weigh."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.approximation import smooth_functions
from attnproof.theorems.approximation.smooth_functions import C_k, M, b, c, constant_for, count_of_units, l1, w

C_Bach, C_ell, R, eps, rho, S = positive("C_Bach C_ell R eps rho S")
C_1, C_3 = define("C_1", constant_for(1)), define("C_3", constant_for(3))


def units(k: Operand, C_ell: Term, eps: Term) -> Term:
    """How many are drawn, for a function of k variables."""
    weight = C_Bach * C_ell
    return define("M", smooth_functions.units_for(k, weight, eps, smooth_functions.cells_for(weight, eps)))


def at_least_two(p: Script, C_k: Term) -> Term:
    return p.have(C_k >= 2)


@Lemma(
    "approximation/order-of-units",
    title="The number of units, from a bound on the relative accuracy",
    explicit=True,
    given={"small error": C_ell / eps >= 2, "ratio": C_ell / eps <= rho, "square": rho**2 <= S},
    claims={"bound": (M >= 1) & (M + 5 <= (C_k + 2) * S * log(1 + rho))},
    notes="The 5 leaves room for a network's other heads.",
).proved_by
def order_of_units(p: Script) -> None:

    def in_scalars(C: Term, m: Term, r: Term, x: Term, y: Term) -> Term:
        known = (C >= 2) & (r >= 2) & (r**2 <= S) & (x >= 1) & (x <= y) & (m <= C * r**2 * x)
        return implies(known, m + 5 <= (C + 2) * S * y)

    ratio = C_ell / eps
    arithmetic = p.have(forall(Reals, in_scalars))
    p.have(log(1 + ratio) >= 1)
    p.have(log(1 + ratio) <= log(1 + rho))
    p.have((ratio >= 2) & (ratio**2 <= S))
    at_least_two(p, C_k)
    p.use(count_of_units.at(...))
    p.have(M + 5 <= (C_k + 2) * S * log(1 + rho), using=[at(arithmetic, C_k, M, ratio, log(1 + ratio), log(1 + rho))])


short = forall(Outcomes, lambda o: forall(M, lambda m: l1(w(independent(o, m)) / R) + abs(b(independent(o, m))) <= 1))
light = forall(Outcomes, lambda o: total(M, lambda m: abs(c(o, m))) <= C_k * C_ell)


@smooth_functions.relus_approximate_smooth_functions.variant(
    id="approximation/units-are-normalised",
    title="The drawn units are in normalised form",
    claims={"unit weights": short, "total weight": light},
).proved_by
def units_are_normalised(p: Script) -> None:
    p.use(count_of_units.at(...))
    p.use(smooth_functions.smooth_functions_are_integrals.at(...), "weights")


def five_more_heads(p: Script, heads: Callable[[Term], Term]) -> Term:
    """For a network with heads(m) heads on m units."""
    return p.have(forall((PositiveIntegers, Reals), lambda m, most: implies(m + 5 <= most, heads(m) <= most)))
