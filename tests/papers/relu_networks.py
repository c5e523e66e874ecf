"""ReLU attention, gates, masks and MLPs. Each `broken/...` differs from its twin in one subtle way."""

from attnproof import *

d, N, Nv, L = sizes("d N N_v L")
eta, tau, Bx, By, Bw, gamma = positive("eta tau B_x B_y B_w gamma")
R = define("R", Max(Bx * Bw, By, 1))


def twins(make, good, bad):
    return [make("good", *good), make("broken", *bad)]


H = Tokens(
    train=N, query=1, x=Vector(d, norm_at_most=Bx), y=Scalar(at_most=By, query=0),
    w=Vector(d, shared=True, norm_at_most=Bw), one=Constant(1), t=Constant(train=1, query=0),
)  # fmt: skip
gradient = mean(H.train, lambda j: (dot(H.w, j.x) - j.y) * j.x)


def descent(gate):
    return Attention(
        Head(
            query=[s * H.w / 2, -s * H.one / 2, -2 * H.one],
            key=[H.x, H.y, gate * (H.one - H.t)],
            value={H.w: -2 * s * eta * (N + 1) / N * H.x},
        )
        for s in (1, -1)
    )


# The lowest gate that closes; the twin's is one part in a thousand lower.
lowest_gate = twins(
    lambda kind, gate: Proposition(f"{kind}/lowest-gate", descent(gate), on=H, maps={H.w: H.w - eta * gradient}),
    [Bx * Bw / 4],
    [0.999 * Bx * Bw / 4],
)


def shrink(z):
    return Max(z - tau, 0) + Min(z + tau, 0)


# A proximal step, whose threshold comes from the constant slot; the twin thresholds only one side.
proximal = twins(
    lambda kind, low: Proposition(
        f"{kind}/proximal",
        Transformer(
            descent(R), MLP({H.w: relu(H.w - tau * H.one) - relu(-H.w - low * H.one) - relu(H.w) + relu(-H.w)})
        ),
        on=H,
        maps={H.w: shrink(H.w - eta * gradient)},
        layers=exactly(1),
        width=exactly(4 * d),
    ),
    [tau],
    [0],
)

# A column of ones brings sqrt(d) into the norm; the twin's bound is free of d, and fails only for large d.
ones_column = twins(
    lambda kind, bound: Proposition(
        f"{kind}/ones-column", MLP({H.w: relu(H.w - tau * H.one)}), on=H, given=[tau <= 1], norm=bound
    ),
    [2 + tau * sqrt(d)],
    [6],
)

# Three classes, and a gate that keeps the validation tokens; the twin's gate lets the query through.
V = Tokens(
    train=N, validation=Nv, query=1, f=Scalar(at_most=R), y=Scalar(at_most=R, query=0), loss=Scalar(value=0),
    one=Constant(1), t=Constant(train=1, validation=-1, query=0),
)  # fmt: skip
validation = twins(
    lambda kind, gate: Proposition(
        f"{kind}/validation",
        Attention(
            Head(
                query=[s * V.one, -s * V.one, -2 * V.one],
                key=[V.f, V.y, gate],
                value={V.loss: s * (N + Nv + 1) / (2 * Nv) * (V.f - V.y)},
            )
            for s in (1, -1)
        ),
        on=V,
        maps={V.loss: mean(V.validation, lambda j: (j.f - j.y) ** 2) / 2},
    ),
    [R * (V.one + V.t)],
    [R * (V.one + V.t) * 0.49],
)

# A mask for each class; the twin lets the query see the validation tokens.
by_class = twins(
    lambda kind, seen: Proposition(
        f"{kind}/mask-by-class",
        Attention(
            Head(query=V.one, key=V.one, value={V.loss: V.y}),
            normaliser=None,
            mask={V.train: V.validation, V.validation: V.train | V.validation, V.query: seen},
        ),
        on=V,
        maps={
            V.loss: {
                V.train: total(V.validation, lambda j: j.y),
                V.query: total(V.train, lambda j: j.y),
                V.validation: total(V.train | V.validation, lambda j: j.y),
            }
        },
    ),
    [V.train],
    [V.all],
)

# An MLP with biases makes a hat function; the twin's peak is off.
S = Tokens(item=N, z=Scalar(), out=Scalar(value=0))
hat = twins(
    lambda kind, peak: Proposition(
        f"{kind}/hat",
        MLP({S.out: relu(S.z + 1) - 2 * relu(S.z - peak) + relu(S.z - 1) + 3}),
        on=S,
        maps={S.out: 3 + Max(0, 1 - abs(S.z))},
        width=3,
    ),
    [0],
    [0.001],
)

# A loop whose gate needs an invariant: w stays in the ball only because it shrinks.
T = Tokens(item=N, x=Vector(d, norm_at_most=1), w=Vector(d, shared=True, norm_at_most=Bw), one=Constant(1))
w = sequence("v", T.item[1].w, lambda t, v: gamma * v)
decay = twins(
    lambda kind, given: Theorem(
        f"{kind}/invariant",
        Repeat(
            Attention(
                Head(query=T.one, key=T.one, value={T.w: (gamma - 1) * T.w}),
                Head(query=[T.w, -Bw * T.one], key=[T.x, T.one], value={T.w: T.x}),
            ),
            L,
            slots=lambda t: {T.w: w(t)},
            invariant=lambda t: norm(w(t)) <= Bw,
        ),
        on=T,
        given=given,
        maps={T.w: w(L)},
    ),
    [[gamma <= 1]],
    [[gamma <= 1.01]],
)

# Positions: with a causal mask and 1/i, the mean of the positions; the twin is off by one.
P = Tokens(item=N, p=Position(), s=Scalar(value=0), one=Constant(1))


def triangular_numbers(p):
    p.induct(forall(Naturals, lambda n: equal(total(n, lambda j: j), n * (n + 1) / 2)))


positions = twins(
    lambda kind, shift: Proposition(
        f"{kind}/positions",
        Attention(Head(query=P.one, key=P.one, value={P.s: P.p}), mask="causal", normaliser="position"),
        on=P,
        maps={P.s: (P.p + shift) / 2},
        proof=triangular_numbers,
    ),
    [1],
    [0],
)

# ReLU attention as a kernel smoother, with a bound on the prediction.
K = Tokens(train=N, query=1, x=Vector(d, norm_at_most=Bx), y=Scalar(at_most=By, query=0))
kernel = twins(
    lambda kind, bound: Proposition(
        f"{kind}/kernel-bound",
        Attention(Head(query=K.x, key=K.x, value={K.y: K.y}), normaliser=N),
        on=K,
        error=lambda out: abs(out.prediction) <= bound,
    ),
    [Bx**2 * By],
    [0.99 * Bx**2 * By],
)

# Softmax is at best tested.
softmax = [
    Proposition(
        f"{kind}/softmax-average",
        Attention(Head(query=K.x, key=K.x, value={K.y: K.y}), activation="softmax", mask=K.train),
        on=K,
        error=lambda out, bound=bound: abs(out.prediction) <= bound,
    )
    for kind, bound in (("tested", By), ("broken", 0.99 * By))
]
