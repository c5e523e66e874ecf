"""Section G.3: a decoder runs gradient descent at each covariate token, on the examples before it."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent import convex_descent
from attnproof.theorems.bai23.descent.convex_analysis import accumulation
from attnproof.theorems.bai23.descent.convex_descent import QUARTER_BALL, Descent, loss, on_the_ball, square_loss
from attnproof.theorems.bai23.descent.decoder_format import alternating, t
from attnproof.theorems.bai23.descent.gradient_step import C, M, a, approximable, b, c, e, eps, f, gradient_head, slope
from attnproof.theorems.bai23.prompts import Bw, Bx, By, N, R, d, eta
from attnproof.theorems.convex.definitions import Map, no_penalty, unchanged

hessian = function("A", arguments=2, shape=(d, d))
L, n = sizes("L n")
u = vectors("u", d)
g = function("g", shape=d)
H = alternating(x=Vector(d, norm_at_most=Bx), y=Scalar(at_most=By), w=Vector(d, value=0))


def x(j: Term) -> Term:
    return H.token[j].x


def y(j: Term) -> Term:
    return H.token[j].y


def split(g: Callable[[Term], Term], n: Term) -> Term:
    return total(n, lambda k: g(2 * k)) + total(n + 1, lambda k: g(2 * k - 1))


@Lemma(
    "bai23/sec-G.3/split",
    title="A sum over the tokens, split by parity",
    source=f"{PAPER}; a step that Section G.3 leaves to the reader",
    claims={"split": equal(total(2 * n + 1, lambda j: g(j)), split(g, n))},
    instances=[{g: lambda j: zeros(d)}],
).proved_by
def even_and_odd(p: Script) -> None:
    entries = p.induct(
        forall(Naturals, lambda n: forall(d, lambda r: equal(total(2 * n + 1, lambda j: g(j))[r], split(g, n)[r])))
    )
    p.have(equal(total(2 * n + 1, lambda j: g(j)), split(g, n)), using=lambda: [at(entries, n)])


risk = define("L_n", lambda w: mean(n, lambda k: loss(dot(w, x(2 * k)), y(2 * k))))
gradient = define("grad", lambda w: mean(n, lambda k: slope(dot(w, x(2 * k)), y(2 * k)) * x(2 * k)))
inexact = define("estimate", lambda w: mean(n, lambda k: f(dot(w, x(2 * k)), y(2 * k)) * x(2 * k)))


def score(m: Term, w: Term, j: Term) -> Term:
    return a(m) * dot(w, x(j)) + b(m) * y(j) + e(m)


def pull(w: Term, j: Term) -> Term:
    """What token j gives to a token that holds w."""
    return total(M, lambda m: c(m) * relu(score(m, w, j) - R * (1 - t(j))) * x(j))


gathered = define("gathered", lambda i, w: total(i, lambda j: pull(w, j)))


def step(i: Term, w: Term) -> Term:
    return w - 2 * eta / Max(i - 1, 1) * gathered(i, w)


def accurate(moved: Term, grad: Term) -> Term:
    return norm(moved - (u - eta * grad)) <= eps * eta * Bx


@Lemma(
    "bai23/sec-G.3/heads",
    on=H,
    title="A covariate token attends to the examples before it",
    source=f"{PAPER}; Proposition I.1 on format (12)",
    given={"prefix": n <= N, "on the ball": norm(u) <= Bw, **approximable},
    claims={"error": accurate(step(2 * n + 1, u), gradient(u))},
    instances=[square_loss],
).proved_by
def examples_only(p: Script) -> None:
    """The gate closes on the tokens that hold a covariate alone."""
    averaged = p.have(
        forall(
            Vectors(d),
            lambda v, w, z, grad: implies(
                equal(v, w) & equal(w, n * z) & (norm(z - grad) <= eps * Bx),
                accurate(u - 2 * eta / Max(2 * n, 1) * v, grad),
            ),
        ),
        using=lambda v, w, z, grad: [equal(2 * eta / Max(2 * n, 1) * v, eta * z)],
    )
    p.have(forall(2 * N + 1, lambda j: abs(dot(u, x(j))) <= R))
    p.have(forall(2 * N + 1, lambda j: forall(M, lambda m: score(m, u, j) <= R)))
    by_parity = split(lambda j: pull(u, j), n)
    p.have(equal(by_parity, n * inexact(u)))
    p.use(even_and_odd.at(g=lambda j: pull(u, j)))
    close = p.use(convex_descent.close_gradient.at(N=n, x=lambda k: x(2 * k), y=lambda k: y(2 * k), x_query=zeros(d)))
    p.have(
        accurate(step(2 * n + 1, u), gradient(u)),
        using=[at(close, u), at(averaged, gathered(2 * n + 1, u), by_parity, inexact(u), gradient(u))],
    )


def decoder(*members: Head | list[Head], normaliser: Map = lambda i: Max(i - 1, 1)) -> Attention:
    return Attention(*members, mask="causal", normaliser=normaliser)


position = 2 * H.c - H.one + H.t
query = x(2 * n + 1)


class Decoder:
    """The heads of Proposition I.1, with `scale` in place of (N + 1)/N in V.

    Token i divides its sums by `normaliser(i)`. `count(i, 1)` is the same divisor for i > 1, as a head computes it.
    """

    def __init__(self, normaliser: Map, count: Callable[[Term, Operand], Term], scale: Operand) -> None:
        self.normaliser, self.count, self.scale = normaliser, count, scale
        self.descent = Descent(risk, gradient, no_penalty, unchanged, lambda w: self.step(2 * n + 1, w), self.layer)

    def step(self, i: Term, w: Term) -> Term:
        return w - self.scale * eta / self.normaliser(i) * gathered(i, w)

    def iterate(self, i: Term, turn: Term) -> Term:
        return sequence("w_hat", start=zeros(d), step=lambda t, w: self.step(i, w))(turn)

    def layer(self, gate: Term) -> Attention:
        rate = self.scale * eta * N / (N + 1)
        units = heads(M, lambda m: gradient_head(c(m), a(m), b(m), e(m), gate, rate=rate))
        return decoder(units, normaliser=self.normaliser)

    def network(self) -> Transformer:
        read_out = [
            Head(
                query=[sign * H.w, -position, H.one],
                key=[H.x, R * H.one, R * position],
                value={H.y: sign * self.count(position, H.one)},
            )
            for sign in (1, -1)
        ]
        return Transformer(
            Repeat(self.layer(gate=R / 2), L, slots=lambda turn: {H.w: lambda i: self.iterate(i.index, turn)}),
            decoder(read_out, normaliser=self.normaliser),
        )

    def errors_add_up(self, p: Script) -> None:
        def from_earlier_tokens(w: Term) -> Term:
            return total(2 * n, lambda j: relu(dot(w, x(j)) - R * (2 * n + 1 - j)) * self.count(j, 1))

        w_hat = self.iterate(2 * n + 1, L)
        lemma = accumulation.at(**self.descent.general, R=Bw, L_f=2 / eta, eps=eps * eta * Bx, L=L)
        p.use(lemma, "gap")
        p.use(lemma, "bound")
        p.have(equal(from_earlier_tokens(w_hat), 0) & equal(from_earlier_tokens(-w_hat), 0))


shifted = Decoder(lambda i: Max(i - 1, 1), lambda i, one: i - one, scale=2)
descent = shifted.descent
w_GD = descent.w(L)


def steps_are_accurate(p: Script) -> Term:
    return p.use(lambda v: examples_only.at(u=v), over=Vectors(d), when=lambda v: norm(v) <= Bw)


claims = {
    "1": lambda out: norm(out.token[2 * n + 1].w - w_GD) <= eps * (L * eta * Bx),
    "2": lambda out: abs(out.token[2 * n + 1].y - dot(w_GD, query)) <= eps * (L * eta * Bx**2),
}


@Proposition(
    "bai23/sec-G.3",
    shifted.network(),
    on=H,
    title="Gradient descent at every token of a decoder",
    source=f"{PAPER}, Section G.3",
    given={"prefix": n <= N, "no label at the query": equal(y(2 * n + 1), 0)}
    | descent.given
    | QUARTER_BALL
    | {"small error": eps * eta * Bx * L <= Bw / 2},
    layers=exactly(L + 1),
    heads=Max(M, 2),
    norm=Max(2 + R + 2 * eta * C, 6 + 3 * R),
    claims=claims,
    instances=[square_loss | {hessian: lambda u, v: mean(n, lambda k: outer(x(2 * k), x(2 * k)))}],
    defaults=lambda N: {"n": N},
    notes=[
        "The paper gives a remark and no weights, so these are ours. The hypotheses and error bounds are those of the "
        "repaired Theorem H.1, for the first n examples. The weights do not depend on n.",
        "The input has format (12) and d free rows. Example k is read from token 2k, and the query from token 2n + 1.",
        "The read-out of Theorem H.1 averages the iterates of all tokens, which here differ. Ours gates out the "
        "earlier tokens by their position, which raises the norm.",
        "The normaliser is 1/max(i - 1, 1); for 1/i see bai23/sec-G.3/last-token. "
        "The remark on the paper's other constructions is not covered.",
    ],
).proved_by
def every_token(p: Script) -> None:
    steps_are_accurate(p)
    shifted.errors_add_up(p)


unshifted = Decoder(lambda i: i, lambda i, one: i, scale=(2 * n + 1) / n)


@every_token.variant(
    id="bai23/sec-G.3/last-token",
    network=unshifted.network(),
    title="Gradient descent at the last token of a decoder",
    norm=Max(2 + R + 3 * eta * C, 6 + 3 * R),
    notes=[
        "The normaliser is the 1/i of Definition G.1. The paper gives a remark and no weights, so these are ours; the "
        "input, the hypotheses and the read-out are as in bai23/sec-G.3.",
        "V holds (2n + 1)/n, so the weights serve the one token 2n + 1. The paper's claim is the case n = N.",
    ],
).proved_by
def last_token(p: Script) -> None:

    def near(rate: Term, v: Term, z: Term, goal: Term) -> Term:
        return norm(v - rate * z - goal) <= eps * eta * Bx

    theirs, ours = 2 * eta / Max(2 * n, 1), unshifted.scale * eta / (2 * n + 1)
    same = p.have(
        forall(Vectors(d), lambda v, z, goal: implies(near(theirs, v, z, goal), near(ours, v, z, goal))),
        using=lambda v, z, goal: [equal(theirs * z, ours * z)],
    )
    close = steps_are_accurate(p)
    p.have(
        on_the_ball(lambda v: near(ours, v, gathered(2 * n + 1, v), v - eta * gradient(v))),
        using=lambda v: [at(close, v), at(same, v, gathered(2 * n + 1, v), v - eta * gradient(v))],
    )
    unshifted.errors_add_up(p)
