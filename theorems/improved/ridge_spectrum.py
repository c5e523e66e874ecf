"""Theorem C.1's problem, with its Hessian shifted and scaled for Chebyshev's polynomials."""

from attnproof import *
from attnproof.theorems.bai23.descent.ridge import Sigma, alpha, beta, eps, gradient, kappa, lam, loss, w_ridge
from attnproof.theorems.bai23.prompts import Bw, Bx, d, eta
from attnproof.theorems.convex.definitions import below_parabolas
from attnproof.theorems.convex.gradient_descent import quadratic
from attnproof.theorems.improved.solvers import spectral_radius
from attnproof.theorems.matrices.symmetric_maps import agree

L, grad, w_star = function("L"), function("grad", shape=d), vectors("w_star", d)
# A little above the best rate, (sqrt(kappa) - 1)/(sqrt(kappa) + 1), and never 0.
q = define("q", exp(-2 / sqrt(kappa)))
slope = define("c", (1 - q) ** 2 / (2 * (alpha + lam)))
degree = define("n_0", sqrt(kappa) / 2 * log(Bx * Bw / eps))  # the least that the polynomial must have


def shifted(v: Term) -> Term:
    """Its eigenvalues lie in [-q, q], and the eigenvalue alpha of Sigma goes to q."""
    return (1 + q**2) / 2 * v - slope * (Sigma @ v + lam * v)


smooth, optimal = below_parabolas(L, grad, 1 / eta), minimises(w_star, L)
downhill = w_star - eta * grad(w_star)


@Lemma(
    "improved/ridge-momentum/stationary",
    title="The gradient of a smooth function vanishes at a minimiser",
    source="Standard",
    given={"smooth": smooth, "minimiser": optimal},
    claims={"stationary": agree(grad(w_star), zeros(d))},
    instances=[quadratic],
).proved_by
def stationarity(p: Script) -> None:
    p.have(norm(grad(w_star)) <= 0, using=[at(smooth, w_star, downhill)])


k = positive("kappa")
rate = exp(-2 / sqrt(k))
steepness = (1 - rate) ** 2 * k / 2  # slope (beta + lam)

rate_bounds = Lemma(
    "improved/ridge-momentum/rate",
    title="The rate exp(-2/sqrt(kappa)) serves the condition number kappa",
    source="Elementary",
    given={"condition number": k >= 1},
    claims={
        "spectrum": steepness <= (1 + rate) ** 2 / 2,
        "step": steepness <= 1 + rate**2,
        "growth": steepness <= 3 * rate,
    },
)


def the_spectrum_fits(p: Script) -> Term:
    """Returns the normal equations."""
    p.have(slope * (beta + lam) <= (1 + q) ** 2 / 2, using=[p.use(rate_bounds.at(kappa=kappa), "spectrum")])
    p.use(spectral_radius.at(Z=shifted, q=q))
    return p.use(stationarity.at(L=loss, grad=gradient, w_star=w_ridge, eta=1 / (beta + lam)))


def high_degree_suffices(p: Script, n: Term) -> Term:
    return p.have(q**n <= eps / (Bx * Bw), using=[n >= degree])
