"""Theorem K.1's guarantee with heads of order eps^(-1/2): one head for each kink of the link's interpolant."""

from attnproof import *
from attnproof.theorems.approximation.interpolation import Interpolant, curvature_at_most
from attnproof.theorems.bai23.descent.convex_descent import on_the_ball
from attnproof.theorems.bai23.descent.gradient_step import gradient_head
from attnproof.theorems.bai23.descent.ridge import Sigma
from attnproof.theorems.bai23.glm.fitting import B, G, g, generalised_linear, given, gradient, kappa, lipschitz, risk
from attnproof.theorems.bai23.prompts import Bw, Bx, d, prompt as H
from attnproof.theorems.convex.definitions import Map
from attnproof.theorems.improved.heads import training_mean
from attnproof.theorems.improved.solvers import interpolation, stable_descent

hessian, w_star = function("A", arguments=2, shape=(d, d)), vectors("w_star", d)
L2, Lg, alpha, beta, eps, tolerance = positive("L_2 L_g alpha beta eps eps_g")
target = define("eps_0", Min(eps, Lg * Bw * Bx))
eps_g = define("eps_g", target / (2 + 2 * Lg * Bx**2 / alpha))
T = define("T", ceil(kappa * log(Lg * Bw * Bx / target)))
M = define("M", ceil(B * sqrt(L2 / (2 * eps_g))))
line = Interpolant(B, define("h", Min(2 * B / (M + 1), B)))  # the first is the least; Min keeps it whole in a gate
slope, intercept = define("a", line.slope(0)), define("b", line.chord(0, 0))
reach = define("A", abs(g(-B)) + 2 * Lg * B)  # bounds the first piece on [-B, B]

f = define("f", lambda s: line.value(M, s))
inexact = define("estimate", lambda w: mean(H.train, lambda j: (f(dot(w, j.x)) - j.y) * j.x))
w = sequence("w_hat", start=zeros(d), step=lambda t, w: w - inexact(w) / beta)

step = Attention(
    heads(M, lambda m: gradient_head(line.jump(m), 1, 0, -line.knot(m), B, rate=1 / beta)),
    training_mean([slope * H.w, intercept * H.one, -H.one], [H.x, H.one, H.y], {H.w: -H.x / beta}, gate=(reach, 1)),
)
link = Attention(
    heads(M, lambda m: Head(query=[H.x, -line.knot(m) * H.one], key=[H.w, H.one], value={H.y: line.jump(m) * H.one})),
    (
        Head(query=[sign * slope * H.x, sign * intercept * H.one], key=[H.w, H.one], value={H.y: sign * H.one})
        for sign in (1, -1)
    ),
)


approximant: Function = function("f")


def within_tolerance(f: Map, bound: Term) -> Term:
    return forall(Reals, lambda s: implies(abs(s) <= B, abs(f(s) - g(s)) <= bound))


def miss(u: Term, j: Token) -> Term:
    return (approximant(dot(u, j.x)) - g(dot(u, j.x))) * j.x


averaged = on_the_ball(lambda u: norm(mean(H.train, lambda j: miss(u, j))) <= tolerance * Bx)


@Lemma(
    "improved/glm-interpolated/gradient",
    on=H,
    title="An accurate link gives an accurate gradient",
    source="Elementary",
    given={"approximant": within_tolerance(approximant, tolerance)},
    claims={"error": averaged},
    instances=[{g: lambda s: s, approximant: lambda s: s + tolerance}],
).proved_by
def gradient_error(p: Script) -> None:
    p.have(averaged)


u, radius = vectors("u", d), positive("r")
score, best = dot(u, H.query.x), dot(H.query.x, w_star)
predicts = abs(approximant(score) - g(best)) <= eps


@gradient_error.variant(
    id="improved/glm-interpolated/prediction",
    title="An accurate link and an accurate iterate give an accurate prediction",
    given={
        "approximant": within_tolerance(approximant, tolerance),
        "Lipschitz link": lipschitz,
        "iterate": (norm(u) <= Bw) & (norm(u - w_star) <= radius),
        "budget": tolerance + Lg * Bx * radius <= eps,
    },
    claims={"error": predicts},
).proved_by
def prediction_error(p: Script) -> None:
    p.have(abs(score) <= B)


ON_THE_APPROXIMANT = ("unit weights", "total weight", "approximant", "approximation error")


@generalised_linear.variant(
    id="improved/glm-interpolated",
    network=Transformer(
        Repeat(step, T, slots=lambda t: {H.w: w(t)}), Stated(link, {H.w: w(T), H.y: H.y + f(dot(w(T), H.x))})
    ),
    title="Generalised linear models, with an interpolated link",
    source="Linear interpolation, under the hypotheses of Theorem K.1",
    given={name: formula for name, formula in given.items() if name not in ON_THE_APPROXIMANT}
    | {"bounded solution": norm(w_star) <= Bw / 2, "second derivative": curvature_at_most(L2, B)},
    layers=exactly(T + 1),
    heads=M + 2,
    width=0,
    dimension=exactly(2 * d + 3),
    norm=2 + 2 * B + 2 * reach + 2 * (1 + B * L2) * (1 + 2 / beta),
    # This L_2 makes M = 2, which keeps the sampled networks small.
    instances=[{g: lambda s: s, G: lambda s: s**2 / 2, hessian: lambda u, v: Sigma, L2: 5 * eps_g / B**2}],
    errata=None,
    notes=[
        "The method is classical, and the weights are ours. They hold values of g, so build takes g as a function.",
        "The hypotheses are the printed ones. L_2 bounds the link's second derivative on [-B, B], as the paper's C_g "
        "does, and is stated through chords. The Hessian's bounds are stated for its mean over a segment.",
        "Strong convexity keeps the errors of the steps from adding up, so the heads need no logarithm, half the "
        "layers suffice, and the minimiser may be anywhere within B_w/2.",
    ],
).proved_by
def glm_interpolated(p: Script) -> None:
    p.have(equal((M + 1) * line.spacing, 2 * B))
    pieces = interpolation.at(B=B, h=line.spacing, M=M)
    p.use(pieces, "weight")
    p.use(pieces, "error")
    close = p.have(on_the_ball(lambda u: abs(dot(u, H.query.x)) <= B))
    p.use(gradient_error.at(f=f, eps_g=eps_g))
    descent = stable_descent.at(f=risk, grad=gradient, estimate=inexact, alpha=alpha, L_f=beta, R=Bw, delta=eps_g * Bx)
    stays, nears = p.use(descent, "bounded"), p.use(descent, "error")
    p.have(forall(Naturals, lambda t: abs(dot(w(t), H.query.x)) <= B), using=lambda t: [at(stays, t), at(close, w(t))])
    distance = eps_g * Bx / alpha + target / (2 * Lg * Bx)
    p.have(norm(w(T) - w_star) <= distance, using=[at(nears, T)])
    p.have(norm(w(T)) <= Bw, using=[at(stays, T)])
    p.use(prediction_error.at(f=f, eps_g=eps_g, u=w(T), r=distance))
