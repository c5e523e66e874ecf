"""Chebyshev's recurrence, and the momentum method whose errors follow it."""

from typing import Any

from attnproof import *
from attnproof.theorems.convex.definitions import Map
from attnproof.theorems.matrices.symmetric_maps import Z, agree, q, scales_by_at_most, symmetric

d, eta = sizes("d"), positive("eta")
w_star = vectors("w_star", d)
self_adjoint = symmetric(Z)
contraction = {"symmetric": self_adjoint, "norm": scales_by_at_most(q, Z)}

# Along an eigenvector with the eigenvalue q cos(x), E is q^t cos(t x) E(0), and U is q^(t - 1) sin(t x)/sin(x) E(0).
E, U = sequence("E U", start=(-w_star, zeros(d)), step=lambda t, E, U: (Z(Z(U) + E) - q**2 * U, Z(U) + E))
first_step = agree(E(1), Z(E(0)))
recurrence = forall(Naturals, lambda t: agree(E(t + 2), 2 * Z(E(t + 1)) - q**2 * E(t)))
small = forall(Naturals, lambda t: norm(E(t)) ** 2 <= (q**t) ** 2 * norm(w_star) ** 2)


def energy(t: Operand) -> Term:
    return norm(E(t)) ** 2 + q**2 * norm(U(t)) ** 2 - norm(Z(U(t))) ** 2


@Lemma(
    "matrices/chebyshev-polynomials-are-small",
    title="The Chebyshev polynomials of a symmetric map are small on its spectrum",
    explicit=True,
    given=contraction,
    claims={"recurrence": first_step & recurrence, "bound": small},
    instances=[{Z: lambda v: q * v}],
).proved_by
def chebyshev_polynomials_are_small(p: Script) -> None:
    p.have(first_step, using=lambda z: [at(self_adjoint, u, v) for u, v in ((z, U(1)), (z, E(0)), (Z(z), U(0)))])
    p.have(recurrence, using=lambda t, z: [at(self_adjoint, z, v) for v in (U(t + 2), E(t + 1), U(t))])
    p.induct(forall(Naturals, lambda t: energy(t) <= (q**t) ** 2 * norm(w_star) ** 2))


def scale(ratio: Term, t: Operand) -> Term:
    """The factor between E and the error of the iterate."""
    return (1 + (ratio**t) ** 2) / 2


def relaxation(ratio: Term) -> Any:
    """The first step is halved, which makes omega(0) = 1."""
    return define("omega", lambda t: Min(t + 1, 2) / 2 * (1 + ratio**2) * scale(ratio, t) / scale(ratio, t + 1))


def momentum_iterates(gradient: Map, rate: Term, omega: Map, d: Operand = d) -> Any:
    def step(t: Term, w: Term, m: Term) -> tuple[Term, Term]:
        move = (omega(t) - 1) * m - omega(t) * rate * gradient(w)
        return w + move, move

    return sequence("w m", start=(zeros(d), zeros(d)), step=step)


grad: Function = function("grad", shape=d)
omega = relaxation(q)
w, m = momentum_iterates(grad, eta, omega)
descends = forall(Vectors(d), lambda u: agree(Z(u - w_star), (1 + q**2) / 2 * (u - eta * grad(u) - w_star)))
near = forall(Naturals, lambda t: norm(w(t) - w_star) <= norm(w_star))
converges = forall(Naturals, lambda t: norm(w(t) - w_star) <= 2 * q**t * norm(w_star))
moderate = forall(Naturals, lambda t: (omega(t) >= 1) & (omega(t) <= 2))


@Lemma(
    "matrices/chebyshev-iteration-rate",
    title="Chebyshev's method on a quadratic stays as near as it starts, and converges like q^t",
    explicit=True,
    given={**contraction, "rate": q <= 1, "gradient step": descends},
    claims={"near": near, "error": converges, "weights": moderate},
    instances=[{Z: lambda v: q * v, grad: lambda v: (1 - 2 * q / (1 + q**2)) / eta * (v - w_star)}],
).proved_by
def chebyshev_iteration_rate(p: Script) -> None:
    """The scaled errors follow Chebyshev's recurrence, whose solutions are small."""

    def c(t: Operand) -> Term:
        return scale(q, t)

    def error(t: Operand) -> Term:
        return c(t) * (w(t) - w_star)

    def follows(t: Operand) -> Term:
        return agree(error(t), E(t))

    def stepped(t: Term) -> Term:
        return (1 + q**2) * c(t) * (w(t) - eta * grad(w(t)) - w_star)

    p.use(chebyshev_polynomials_are_small.at(...), "recurrence")
    p.use(chebyshev_polynomials_are_small.at(...), "bound")
    applied = p.have(
        forall(Naturals, lambda t: implies(follows(t), agree(2 * Z(E(t)), stepped(t)))),
        using=lambda t, z: [at(descends, w(t), z), at(follows(t), Z(z))],
    )
    p.have(follows(1), using=lambda z: [follows(0), at(first_step, z), at(applied, 0, z)])
    same = p.induct(
        forall(Naturals, lambda t: follows(t) & follows(t + 1)),
        using=lambda t, z: [at(applied, t + 1, z), at(recurrence, t, z), at(follows(t), z)],
    )
    bounded = p.have(
        forall(Naturals, lambda t: norm(error(t)) ** 2 <= (q**t) ** 2 * norm(w_star) ** 2),
        using=lambda t: [at(same, t), at(follows(t), error(t) + E(t)), at(small, t)],
    )
    divided = p.have(
        forall(
            Reals,
            lambda r, e, n: implies(
                (r >= 0) & (n >= 0) & (((1 + r**2) / 2) ** 2 * e**2 <= r**2 * n**2), (e <= n) & (e <= 2 * r * n)
            ),
        )
    )
    for claim in (near, converges):
        p.have(claim, using=lambda t: [at(bounded, t), at(divided, q**t, norm(w(t) - w_star), norm(w_star))])
