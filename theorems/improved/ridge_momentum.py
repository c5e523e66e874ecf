"""Theorem C.1's guarantee at a depth of order sqrt(kappa), by Chebyshev's momentum method."""

from attnproof import *
from attnproof.theorems.bai23.descent.ridge import beta, gradient, lam, read_out, ridge, w_ridge
from attnproof.theorems.bai23.prompts import Bw, R, d
from attnproof.theorems.improved import ridge_spectrum
from attnproof.theorems.improved.heads import training_mean
from attnproof.theorems.improved.layout import tokens
from attnproof.theorems.improved.ridge_spectrum import degree, q, shifted, slope, the_spectrum_fits
from attnproof.theorems.improved.solvers import chebyshev_iteration
from attnproof.theorems.matrices.chebyshev import momentum_iterates, relaxation
from attnproof.theorems.matrices.symmetric_maps import agree

SOURCE = "Chebyshev's semi-iterative method, under the hypotheses of Theorem C.1"
H = tokens(w=Vector(d, shared=True, norm_at_most=Bw), m=Vector(d, shared=True))
rate, mu = nonnegative("eta mu")
move, decay = mu * H.m - rate * gradient(H.w), rate * lam


@Lemma(
    "improved/ridge-momentum/layer",
    Attention(
        training_mean([H.w, -H.one], [H.x, H.y], {H.w: -rate * H.x, H.m: -rate * H.x}, gate=(R, 1)),
        Head(query=H.one, key=H.one, value={H.w: mu * H.m - decay * H.w, H.m: (mu - 1) * H.m - decay * H.w}),
    ),
    on=H,
    title="One step of gradient descent with momentum on the ridge loss",
    source=SOURCE,
    given={"momentum": mu <= 1},
    maps={H.w: H.w + move, H.m: move},
    heads=3,
    norm=2 + R + 6 * rate + 2 * decay,
).proved_by
def momentum_step(p: Script) -> None:
    p.have(sqrt(2 * decay**2 + mu**2 + (1 - mu) ** 2) <= 1 + 2 * decay)


T = define("T", ceil(degree))
eta = define("eta", 2 * slope / (1 + q**2))
omega = relaxation(q)
w, m = momentum_iterates(gradient, eta, omega)


@ridge.variant(
    id="improved/ridge-momentum",
    network=Transformer(
        Repeat(
            lambda t: momentum_step.at(eta=omega(t) * eta, mu=omega(t) - 1),
            T,
            slots=lambda t: {H.w: w(t), H.m: m(t)},
            invariant=lambda t: norm(w(t)) <= Bw,
        ),
        Stated(read_out.network, {H.y: H.y + dot(w(T), H.x)}),
    ),
    on=tokens(w=Vector(d, value=0), m=Vector(d, value=0)),
    title="In-context ridge regression by Chebyshev momentum",
    source=SOURCE,
    layers=exactly(T + 1),
    heads=3,
    width=0,
    dimension=exactly(3 * d + 3),
    norm=2 + R + 8 * (3 + lam) / (beta + lam),
    notes=[
        "The method is classical, and the weights are ours. They differ by layer, and each network serves one N.",
        "The rate q = exp(-2/sqrt(kappa)) is that of an interval a little wider than the spectrum. It is "
        "never 0, so alpha = beta is no special case.",
    ],
).proved_by
def ridge_momentum(p: Script) -> None:
    ridge_spectrum.high_degree_suffices(p, T)
    stationary = the_spectrum_fits(p)
    p.have(
        forall(Vectors(d), lambda u: agree(shifted(u - w_ridge), (1 + q**2) / 2 * (u - eta * gradient(u) - w_ridge))),
        using=lambda u, z: [at(stationary, z)],
    )
    iteration = chebyshev_iteration.at(Z=shifted, q=q, eta=eta, grad=gradient, w_star=w_ridge)
    p.use(iteration, "weights")
    p.use(iteration, "near")
    p.use(iteration, "error")
