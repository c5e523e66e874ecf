"""Theorems H.1 and H.2 and Corollary I.1: L layers run (proximal) gradient descent on any approximable convex loss."""

from collections.abc import Callable
from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convex_analysis import accumulation, proximal_map
from attnproof.theorems.bai23.descent.gradient_step import C, M, a, approximable, b, c, e, eps, f, gradient_layer, slope
from attnproof.theorems.bai23.descent.ridge import Sigma, read_out
from attnproof.theorems.bai23.prompts import Bw, Bx, R, d, eta, prompt as H
from attnproof.theorems.convex.definitions import Map, hessian_between, no_penalty, unchanged
from attnproof.theorems.convex.proximal_map import regulariser

h, prox = function("h"), function("prox", shape=d)
hessian, w_star = function("A", arguments=2, shape=(d, d)), vectors("w_star", d)
L = sizes("L")
loss: Function = function("ell", arguments=2)
risk = define("L_0", lambda w: mean(H.train, lambda j: loss(dot(w, j.x), j.y)))
gradient = define("grad", lambda w: mean(H.train, lambda j: slope(dot(w, j.x), j.y) * j.x))
inexact = define("estimate", lambda w: mean(H.train, lambda j: f(dot(w, j.x), j.y) * j.x))
convex_loss = forall(Reals, lambda s, z, t: loss(s, t) + slope(s, t) * (z - s) <= loss(z, t))

square_loss = {
    M: 2,
    a: lambda m: (3 - 2 * m) / 2,
    b: lambda m: (2 * m - 3) / 2,
    c: lambda m: 6 - 4 * m,
    e: lambda m: 0,
    loss: lambda s, t: (s - t) ** 2 / 2 + eps * s,
    slope: lambda s, t: s - t + eps,
    hessian: lambda u, v: Sigma,
}


def on_the_ball(body: Map) -> Term:
    return forall(Vectors(d), lambda u: implies(norm(u) <= Bw, body(u)))


@Lemma(
    "bai23/thm-H.1/gradient",
    on=H,
    title="The heads' estimate of the gradient, anywhere on the ball",
    source=f"{PAPER}; the error bound of Proposition I.1, as the proof of Theorem H.1 uses it",
    given={"accuracy": approximable["accuracy"]},
    claims={"error": on_the_ball(lambda u: norm(inexact(u) - gradient(u)) <= eps * Bx)},
    instances=[square_loss],
).proved_by
def close_gradient(p: Script) -> None:
    def miss(u: Term, j: Token) -> Term:
        return (f(dot(u, j.x), j.y) - slope(dot(u, j.x), j.y)) * j.x

    p.have(on_the_ball(lambda u: norm(mean(H.train, lambda j: miss(u, j))) <= eps * Bx))


class Descent:
    """Gradient descent on `objective` with the regulariser `h`, beside what L copies of `layer` compute."""

    def __init__(
        self, objective: Map, grad: Map, h: Map, prox: Map, computed: Map, layer: Callable[[Term], Any]
    ) -> None:
        self.general = {"f": objective, "grad": grad, "h": h, "prox": prox, "step": lambda t, u: computed(u)}
        self.w = sequence("w_GD", start=zeros(d), step=lambda t, w: prox(w - eta * grad(w)))
        self.w_hat = sequence("w_hat", start=zeros(d), step=lambda t, w: computed(w))
        self.layer, self.computed = layer, computed
        self.given = {
            "convex loss": convex_loss,
            **approximable,
            **hessian_between(0, 2 / eta, grad, hessian, Bw),
            "minimiser": minimises(w_star, lambda v: objective(v) + h(v)),
        }

    def network(self, gate: Term) -> Transformer:
        slots, bounded = (lambda t: {H.w: self.w_hat(t)}), (lambda t: norm(self.w_hat(t)) <= Bw)
        return Transformer(Repeat(self.layer(gate), L, slots=slots, invariant=bounded), read_out)

    def claims(self, parameters: Term, prediction: Term) -> dict[str, Any]:
        return {
            "1": lambda out: forall(out.all, lambda i: norm(i.w - self.w(L)) <= parameters),
            "2": lambda out: abs(out.prediction - dot(self.w(L), H.query.x)) <= prediction,
        }

    def errors_add_up(self, p: Script, each_step: Term) -> None:
        lemma = accumulation.at(**self.general, R=Bw, L_f=2 / eta, eps=each_step, L=L)
        p.use(lemma, "gap")
        p.use(lemma, "bound")

    def proof(self, p: Script) -> None:
        p.use(close_gradient)
        self.errors_add_up(p, eps * eta * Bx)


def relus(*terms: tuple[Any, ...]) -> dict[str, Any]:
    return {"M": len(terms), **{name: [each[place] for each in terms] for place, name in enumerate("cabe")}}


DEEP = {"depth": L > 1}
HALF_BALL, QUARTER_BALL = ({"bounded solution": norm(w_star) <= Bw / part} for part in (2, 4))
ONE_EXAMPLE = {"d": 1, "N": 1, "By": 1, "x_query": [1]}
READING = (
    "The Hessian's bounds are stated for its mean over a segment, and the lower one follows from convexity. "
    "Part 1 is stated for the last gradient layer; an earlier one is the same network with a smaller L. "
    "The iterates start at 0, and eps is positive. "
    "The heads are counted over all layers, and the other slots' contents are not claimed. "
    "That the last layer has exactly 2 heads and predicts with the last iterate is bai23/thm-H.1/read-out. "
    "The sum of ReLUs is normalised as in Proposition I.1, which any sum of Definition H.1 can be by rescaling."
)
LEAVES_THE_BALL = "An iterate leaves the ball, and outside it the sum of ReLUs may be anything."
HIGH_GATE = "The layer has the K of Proposition I.1, whose norm grows like sqrt(2) R."
REPAIR = (
    "The minimiser is within B_w/4, the errors of all steps sum to at most B_w/2, and K holds R/2 in place of R. "
    "L may be 1, so part 1 covers the first layer too."
)

plain = Descent(risk, gradient, no_penalty, unchanged, lambda u: u - eta * inexact(u), gradient_layer)
convex_descent = Theorem(
    "bai23/thm-H.1",
    plain.network(gate=R),
    on=H,
    title="Convex in-context gradient descent",
    source=f"{PAPER}, Theorem H.1",
    given=DEEP | plain.given | HALF_BALL | {"small error": eps <= Bw / (2 * L)},
    layers=exactly(L + 1),
    heads=Max(M, 2),
    width=0,
    norm=2 + R + 2 * eta * C,
    claims=plain.claims(eps * (L * eta * Bx), eps * (L * eta * Bx**2)),
    instances=[square_loss],
    points=[
        ONE_EXAMPLE
        | relus((2, 0.5, -0.5, 0), (-2, -0.5, 0.5, 0), (-0.01, 0, 0, 1), (300, "1/3", 0, "-2/3"))
        | {"x": [[1]], "y": [1], "Bx": 1, "Bw": 2, "eta": 2, "L": 2, "eps": 0.01, "C": 305, "w_star": [1]}
        | {"ell": lambda s, t: (s - t) ** 2 / 2, "slope": lambda s, t: s - t, "A": lambda u, v: Sigma}
    ],
    errata={"1": LEAVES_THE_BALL, "2": LEAVES_THE_BALL, "norm": HIGH_GATE},
    notes=READING,
)
repaired_convex_descent = convex_descent.repaired(
    network=plain.network(gate=R / 2),
    given=plain.given | QUARTER_BALL | {"small error": eps * eta * Bx * L <= Bw / 2},
    proof=plain.proof,
    notes=REPAIR,
)

lam = nonnegative("lam")
decayed = Descent(
    lambda w: risk(w) + lam / 2 * norm(w) ** 2,
    lambda w: gradient(w) + lam * w,
    no_penalty,
    unchanged,
    lambda u: u - eta * (inexact(u) + lam * u),
    lambda gate: Attention(gradient_layer(gate).heads, Head(query=H.one, key=H.one, value={H.w: -eta * lam * H.w})),
)
regularised_descent = Corollary(
    "bai23/cor-I.1",
    decayed.network(gate=R),
    on=H,
    title="Convex in-context gradient descent with l2 regularisation",
    source=f"{PAPER}, Corollary I.1",
    given=DEEP | decayed.given | HALF_BALL | {"small error": eps < Bx * Bw},
    layers=exactly(L + 1),
    heads=M + 1,
    width=0,
    norm=2 + R + (2 * C + lam) * eta,
    claims=decayed.claims(eps * (2 * L * eta * Bx), eps * (2 * L * eta * Bx**2)),
    instances=[square_loss | {hessian: lambda u, v: Sigma + lam * identity(d)}],
    points=[
        ONE_EXAMPLE
        | relus((0.02, 0.5, -0.5, 0), (-0.02, -0.5, 0.5, 0), (-0.9, 0, 0, 1), (200, 0.5, 0, -0.5))
        | {"x": [[1]], "y": [0], "Bx": 1, "Bw": 1, "eta": 1, "lam": 0.01, "L": 3, "eps": 0.9, "C": 201, "w_star": [0]}
        | {"ell": lambda s, t: (s - t) ** 2 / 200, "slope": lambda s, t: (s - t) / 100, "A": lambda u, v: Sigma / 50}
    ],
    errata={"1": LEAVES_THE_BALL, "2": LEAVES_THE_BALL, "norm": HIGH_GATE},
    notes=READING,
)
repaired_regularised_descent = regularised_descent.repaired(
    network=decayed.network(gate=R / 2),
    given=decayed.given | QUARTER_BALL | {"small error": eps * eta * Bx * L <= Bw / 2},
    proof=decayed.proof,
    notes=REPAIR,
)

D = sizes("D")
eps_prox, R_prox, C_prox = nonnegative("eps_prox R_prox C_prox")
W1, W2, offsets = matrices("W_1", D, d), matrices("W_2", d, D), vectors("offsets", D)


def perceptron(z: Term, one: Operand = 1) -> Term:
    return W2 @ relu(W1 @ z + offsets * one)


proximal = Descent(
    risk,
    gradient,
    h,
    prox,
    lambda u: u - eta * inexact(u) + perceptron(u - eta * inexact(u)),
    lambda gate: Layer(gradient_layer(gate), MLP({H.w: perceptron(H.w, H.one)})),
)
close_prox = forall(
    Vectors(d), lambda z: implies(norm(z) <= R_prox, norm(z + perceptron(z) - prox(z)) <= eta * eps_prox)
)
approximable_prox = {
    **regulariser,
    "accuracy of the MLP": close_prox,
    "norm of the MLP": sqrt(norm(W1) ** 2 + norm(offsets) ** 2) + norm(W2) <= C_prox,
}


def reach(slack: Term) -> dict[str, Term]:
    return {"range of the MLP": on_the_ball(lambda u: norm(u - eta * gradient(u)) <= R_prox - slack)}


proximal_descent = Theorem(
    "bai23/thm-H.2",
    proximal.network(gate=R),
    on=H,
    title="Convex in-context proximal gradient descent",
    source=f"{PAPER}, Theorem H.2",
    given=DEEP
    | proximal.given
    | approximable_prox
    | reach(eta * eps)
    | HALF_BALL
    | {"small error": eps + eps_prox <= Bw / (2 * L)},
    layers=exactly(L + 1),
    heads=Max(M, 2),
    width=D,
    norm=3 + R + 2 * eta * C + C_prox,
    claims=proximal.claims((eps + eps_prox) * (L * eta * Bx), (eps + eps_prox) * (2 * L * eta * Bx**2)),
    instances=[
        square_loss | {h: no_penalty, prox: unchanged, W2: zeros(d, D), R_prox: 9 * (Bw + eta * (R + eps) * (1 + Bx))}
    ],
    points=[
        ONE_EXAMPLE
        | relus((0, 0, 0, 0))
        | {
            "x": [[0.1]],
            "x_query": [0.1],
            "y": [0],
            "Bx": 0.1,
            "Bw": 2,
            "eta": 1,
            "L": 2,
            "eps": 0.001,
            "C": 0,
            "w_star": [1],
        }
        | {"ell": lambda s, t: 0, "slope": lambda s, t: 0, "A": lambda u, v: zeros(d, d)}
        | {"D": 1, "W_1": [[0]], "W_2": [[0]], "offsets": [0], "eps_prox": 0.031, "R_prox": 2.001, "C_prox": 0}
        | {"h": lambda v: norm(v - 1) ** 2 / 198, "prox": lambda v: (99 * v + 1) / 100}
    ],
    errata=dict.fromkeys("12", "The MLP's error does not scale with B_x.") | {"norm": HIGH_GATE},
    notes=[
        READING,
        "The Hessian is that of the loss without its regulariser. The MLP may read the token's constant 1; "
        "in C_prox, the norm of its first matrix is then bounded by the root of the squared norms of its two parts.",
        "The regulariser takes finite values, so it is not the indicator of a set. The MLP's range covers the steps "
        "from the l2 ball, where the paper prints the sup norm.",
    ],
)


@proximal_descent.repaired(
    network=proximal.network(gate=R / 2),
    given=proximal.given
    | approximable_prox
    | reach(eta * eps * Bx)
    | QUARTER_BALL
    | {"small error": L * eta * (eps * Bx + eps_prox) <= Bw / 2},
    claims=proximal.claims(L * eta * (eps * Bx + eps_prox), L * eta * (eps * Bx + eps_prox) * Bx),
    notes=[REPAIR, "Each step's error is eta (eps B_x + eps_prox), and the MLP's range has the margin eta eps B_x."],
).proved_by
def repaired_proximal_descent(p: Script) -> None:
    close, contracts = p.use(close_gradient), p.use(proximal_map, "nonexpansive")
    each_step = eta * (eps * Bx + eps_prox)
    p.have(
        on_the_ball(lambda u: norm(proximal.computed(u) - prox(u - eta * gradient(u))) <= each_step),
        using=lambda u: [
            at(close, u),
            at(reach(eta * eps * Bx)["range of the MLP"], u),
            norm(eta * (inexact(u) - gradient(u))) <= eta * eps * Bx,
            norm(u - eta * inexact(u)) <= R_prox,
            at(close_prox, u - eta * inexact(u)),
            at(contracts, u - eta * inexact(u), u - eta * gradient(u)),
        ],
    )
    proximal.errors_add_up(p, each_step)
