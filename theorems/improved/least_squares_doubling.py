"""Chebyshev doubling on a weighted least squares loss, to the error that tau gradient steps are proved to reach."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.ching25 import descent
from attnproof.theorems.ching25.descent import B, Indexed, beta_star, kappa, optimisation, true, well_posed
from attnproof.theorems.ching25.parameters import D, n, provided, same, tau
from attnproof.theorems.improved.ridge_spectrum import rate_bounds, stationarity
from attnproof.theorems.improved.solvers import doubling, doubling_weights, spectral_radius
from attnproof.theorems.matrices.doubling import SOURCE, schedule
from attnproof.theorems.sums.ranges import up_to

lam_max, lam_min = positive("lam_max lam_min")
THIRD = term(1) / 3
rho = define("rho", exp(-2 / sqrt(kappa)))
first, slope = define("f_0", (1 + rho**2) / 2), define("k_0", (1 - rho) ** 2 / (2 * lam_min))
degree = define("n_0", sqrt(kappa) / 2 * (tau / kappa + log(2)))  # the least that the polynomial must have
J = define("J", ceil(log(Max(degree, 1)) / log(2)))
scalars = schedule(rho, first, slope)
last = scalars(J)
largest_rate = define("a_max", 3 * 4**J / lam_max)

ordered = forall(Naturals, lambda t: scalars(t).ordered())
divisors = forall(Naturals, lambda t: (scalars(t).f > 0) & (scalars(t).level + scalars(t).f > 0))
moderate = up_to(J, lambda t: scalars(t).rates_at_most(largest_rate))
decayed = 2 * last.r <= exp(-tau / kappa)


def cube_root(s: Script, value: Term) -> Term:
    cube = s.have(forall(Reals, lambda a: implies(a > 0, equal((a**THIRD) ** 3, a))))
    s.have(equal((value**THIRD) ** 3, value), using=[at(cube, value)])
    return value**THIRD


@Lemma(
    "improved/local-polynomial/weights",
    title="J doublings gain as much as tau gradient steps",
    source=SOURCE,
    given={"order": lam_min <= lam_max},
    claims={"count": J >= 0, "order": ordered, "divisors": divisors, "growth": moderate, "decay": decayed},
).proved_by
def doublings(s: Script) -> None:
    s.have((slope > 0) & (rho <= first))
    s.have(slope / rho <= 3 / lam_max, using=[s.use(rate_bounds.at(kappa=kappa), "growth")])
    enough = s.have(forall(Reals, lambda n, k: implies(k >= log(Max(n, 1)) / log(2), (k >= 0) & (2**k >= n))))
    s.have((J >= 0) & (2**J >= degree), using=[at(enough, degree, J)])
    weights = doubling_weights.at(q=rho, f_0=first, c=slope, K=J, sigma=cube_root(s, largest_rate))
    order = s.use(weights, "order")
    s.have(divisors, using=lambda t: [at(order, t)])
    growth = s.use(weights, "growth")
    s.have(moderate, using=lambda t: [at(growth, t)])
    power = s.have(forall(Reals, lambda x, n, a: implies(x * n >= a + log(2), 2 * exp(-x) ** n <= exp(-a))))
    s.have(decayed, using=[s.use(weights, "decay"), at(power, 2 / sqrt(kappa), 2**J, tau / kappa)])


class Doubling:
    """After t doublings, example j holds G(t) z(j) beside its feature, and <v(t), z(j)> is added to its label."""

    def __init__(self, problem: descent.LeastSquares) -> None:
        self.problem = problem
        self.A, self.b = problem.A, define("b", problem.total(lambda j: problem.w(j) * problem.z(j)))
        self.G, self.v = sequence("G v", start=(zeros(D, D), zeros(D)), step=self._advance)
        self.beta = define("beta_hat", last.n / last.level * self.moment(J))

    def _advance(self, t: Term, G: Term, v: Term) -> tuple[Term, Term]:
        P, moment = self.A + G @ self.A, self.b + self.A @ v
        return G - scalars(t).map_rate * (P + P @ G), v - scalars(t).label_rate * (moment + G.T @ moment)

    def moment(self, t: Operand) -> Term:
        return self.b + self.A @ self.v(t)

    def change(self, t: Operand, j: Term) -> Term:
        return self.G(t) @ self.problem.z(j)

    def label(self, t: Operand, j: Term) -> Term:
        return self.problem.w(j) + dot(self.v(t), self.problem.z(j))

    def by_attention(self, t: Term) -> Term:
        """A doubling, as sums over the examples with one score."""
        z, change, label = self.problem.z, self.change, self.label

        def follows(slot: Callable[[Operand, Term], Term], rate: Term, value: Indexed) -> Term:
            def gain(i: Term) -> Term:
                return self.problem.total(lambda j: dot(z(i) + change(t, i), z(j)) * value(j))

            return forall(n, lambda i: equal(slot(t, i) - rate * gain(i), slot(t + 1, i)))

        features = follows(change, scalars(t).map_rate, lambda j: z(j) + change(t, j))
        return features & follows(label, scalars(t).label_rate, lambda j: label(t, j))


solver = Doubling(true)
accurate = abs(solver.beta[1] - beta_star[1]) <= descent.optimisation_error(tau)


@Lemma(
    "improved/local-polynomial/solver",
    title="Chebyshev doubling on a weighted least squares loss",
    source=SOURCE,
    given=well_posed,
    claims={"attention": up_to(J, solver.by_attention), "intercept": accurate},
).proved_by
def least_squares(s: Script) -> None:
    """Doubling reaches the intercept."""

    def M(t: Term, u: Term) -> Term:
        return u + solver.G(floor(t)) @ u  # the lemma takes functions of a real t

    s.have((slope > 0) & equal(slope * lam_min, (1 - rho) ** 2 / 2))
    s.have(slope * lam_max <= (1 + rho) ** 2 / 2, using=[s.use(rate_bounds.at(kappa=kappa), "spectrum")])
    s.use(spectral_radius.at(d=D, Z=lambda u: first * u - slope * (true.A @ u), q=rho))
    stationary = s.use(stationarity.at(d=D, L=true.loss, grad=true.gradient, w_star=beta_star, eta=1 / lam_max))
    s.use(doublings, "count")
    s.use(doublings, "order")
    s.have(
        forall(Vectors(D), lambda u: equal(slope * dot(u, solver.b), slope * dot(true.A @ u, beta_star))),
        using=lambda u: [at(stationary, u)],
    )
    functions = {"P": lambda t, u: M(t, true.A @ u), "M": M, "z": lambda t: solver.moment(floor(t))}
    near = s.use(doubling.at(d=D, q=rho, f_0=first, c=slope, K=J, w_star=beta_star, **functions), "error")
    unit = vector(D, lambda k: same(k, 1))
    entry = s.have(forall(Vectors(D), lambda u: equal(dot(unit, u), u[1])))
    root = s.have(forall(Vectors(D), lambda u: implies(equal(dot(u, u), 1), equal(norm(u), 1))))
    s.have(equal(norm(unit), 1), using=[equal(dot(unit, unit), 1), at(root, unit)])
    product = s.have(
        forall(
            Reals,
            lambda e, r, x, l, m: provided(
                e <= 2 * r * l * m, 2 * r <= x, x >= 0, equal(l, 1), m >= 0, m <= B, then=e <= B * x
            ),
        )
    )
    miss = abs(solver.beta[1] - beta_star[1])
    s.have(
        miss <= 2 * last.r * norm(unit) * norm(beta_star),
        using=[at(near, unit), at(entry, solver.beta), at(entry, beta_star)],
    )
    s.have(
        accurate,
        using=[
            s.use(doublings, "decay"),
            s.use(optimisation, "solution"),
            at(product, miss, last.r, exp(-tau / kappa), norm(unit), norm(beta_star)),
        ],
    )
