"""Proposition I.1: one attention layer takes one step of gradient descent on any approximable loss."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import Bx, N, R, eta, with_iterate as H

M = sizes("M")
eps, C = positive("eps"), nonnegative("C")
a, b, c, e = family("a b c e", M)
slope: Function = function("slope", arguments=2)  # the loss's derivative in its first argument

f = define("f", lambda s, t: total(M, lambda m: c(m) * relu(a(m) * s + b(m) * t + e(m))))
approximable = {
    "unit weights": forall(M, lambda m: abs(a(m)) + abs(b(m)) + abs(e(m)) <= 1),
    "total weight": total(M, lambda m: abs(c(m))) <= C,
    "accuracy": forall(Reals, lambda s, t: implies((abs(s) <= R) & (abs(t) <= R), abs(f(s, t) - slope(s, t)) <= eps)),
}


def gradient_head(
    c: Operand, a: Operand, b: Operand, e: Operand, gate: Term, rate: Term = eta, iterate: Term = H.w
) -> Head:
    """Adds -rate/N times the sum over the training tokens of c relu(a <w, x_j> + b y_j + e) x_j to w."""
    return Head(
        query=[a * iterate, b * H.one, e * H.one, -2 * H.one],
        key=[H.x, H.y, H.one, gate * (H.one - H.t)],
        value={iterate: -(N + 1) * rate * c / N * H.x},
    )


def gradient_layer(gate: Term) -> Attention:
    return Attention(heads(M, lambda m: gradient_head(c(m), a(m), b(m), e(m), gate)))


gradient = mean(H.train, lambda j: slope(dot(H.w, j.x), j.y) * j.x)
approximate_gradient = mean(H.train, lambda j: f(dot(H.w, j.x), j.y) * j.x)
miss = define("delta", lambda x, y: (f(dot(H.train[1].w, x), y) - slope(dot(H.train[1].w, x), y)) * x)


@Proposition(
    "bai23/prop-I.1",
    gradient_layer(gate=R),
    on=H,
    title="Approximating a single GD step by a single attention layer",
    source=f"{PAPER}, Proposition I.1",
    given=approximable,
    maps={H.w: H.w - eta * approximate_gradient},
    error=lambda out: forall(out.all, lambda i: norm(i.w - (H.w - eta * gradient)) <= eps * (eta * Bx)),
    layers=exactly(1),
    heads=exactly(M),
    norm=2 + R + 2 * eta * C,
    instances=[{slope: lambda s, t: f(s, t)}, {slope: lambda s, t: f(s, t) - eps}],
    errata={"norm": "On the rows (1, t), K is [[1, 0], [R, -R]], whose norm grows like sqrt(2) R and passes 2 + R."},
    notes=[
        "The approximant is in the normalised form that the proof uses; its offset d_m is called e_m here.",
        "The proof's displays write the mask as -2R t_j, an evident typo; the matrices are taken as printed.",
    ],
).proved_by
def gradient_step(p: Script) -> None:
    p.have(norm(mean(H.train, lambda j: miss(j.x, j.y))) <= eps * Bx)


repaired_gradient_step = gradient_step.repaired(
    network=gradient_layer(gate=R / 2),
    notes="A mask of height R is enough, so K holds R/2 in place of R. The statement is unchanged.",
)
