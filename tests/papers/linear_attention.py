"""Constructions in the styles that the literature uses. Each `broken/...` differs from its twin in one subtle way."""

from attnproof import *

d, N, L, K = sizes("d N L K")
eta, gamma, beta, lam = positive("eta gamma beta lam")
H = Tokens(train=N, query=1, x=Vector(d), y=Scalar(query=0))
Sigma = mean(H.train, lambda j: outer(j.x, j.x))


def linear(*members, **settings):
    return Attention(*members, **{"activation": "linear", "normaliser": N, "mask": H.train} | settings)


def twins(make, good, bad):
    return [make("good", *good), make("broken", *bad)]


# A nonzero starting point in the value matrix; the twin lets the query token attend to itself.
w0 = vectors("w0", d)
warm_start = twins(
    lambda kind, mask: Proposition(
        f"{kind}/warm-start",
        linear(Head(query=H.x, key=H.x, value={H.y: eta * (dot(w0, H.x) - H.y)}), mask=mask),
        on=H,
        maps={H.y: H.y + eta * dot(mean(H.train, lambda j: (dot(w0, j.x) - j.y) * j.x), H.x)},
        norm=1 + eta * sqrt(1 + norm(w0) ** 2),
    ),
    [H.train],
    [None],
)

# The inputs are transformed too; the twin has the two matrices in the wrong order.
A, B = matrices("A B", d, d)
transformed = twins(
    lambda kind, expected: Proposition(
        f"{kind}/transformed-inputs",
        linear(Head(key_query={H.x: A @ H.x}, value={H.x: B @ H.x, H.y: -H.y})),
        on=H,
        maps={H.x: H.x + expected @ H.x, H.y: H.y - dot(mean(H.train, lambda j: j.y * j.x), A @ H.x)},
    ),
    [B @ Sigma @ A],
    [A @ Sigma @ B],
)

# The claim needs a symmetric preconditioner; the twin forgets to say so.
P = family("P", L, shape=(d, d))
gradient = define("grad", lambda w: mean(H.train, lambda j: (dot(w, j.x) - j.y) * j.x))
w = sequence("w", zeros(d), lambda t, w: w - P(t + 1) @ gradient(w))
symmetric = twins(
    lambda kind, given: Theorem(
        f"{kind}/symmetric",
        Repeat(
            lambda t: linear(Head(key_query={H.x: -P(t + 1) @ H.x}, value={H.y: H.y})),
            L,
            slots=lambda t: {H.y: H.y - dot(w(t), H.x)},
        ),
        on=H,
        given=given,
        claims={"prediction": lambda out: equal(out.query.y, -dot(w(L), H.query.x))},
    ),
    [[forall(L, lambda l: equal(P(l), P(l).T))]],
    [[]],
)

# A step size for each layer; the twin reads the schedule backwards.
rate = family("rate", L)
v = sequence("v", zeros(d), lambda t, v: v - rate(t + 1) * gradient(v))
schedule = twins(
    lambda kind, size: Theorem(
        f"{kind}/schedule",
        Repeat(
            lambda t: linear(Head(query=H.x, key=H.x, value={H.y: -size(t) * H.y})),
            L,
            slots=lambda t: {H.y: H.y - dot(v(t), H.x)},
        ),
        on=H,
        maps={H.y: H.y - dot(v(L), H.x)},
    ),
    [lambda t: rate(t + 1)],
    [lambda t: rate(1)],
)

# Heavy ball, with two sequences defined together; the twin applies the momentum to w alone.
G = Tokens(
    train=N, query=1, x=Vector(d), y=Scalar(query=0), w=Vector(d, value=0), m=Vector(d, value=0), one=Constant(1)
)
u, m = sequence(
    "u m", (zeros(d), zeros(d)), lambda t, u, m: (u + beta * m - eta * gradient(u), beta * m - eta * gradient(u))
)
momentum = twins(
    lambda kind, kept: Theorem(
        f"{kind}/momentum",
        Repeat(
            linear(
                Head(query=[G.w, -G.one], key=[G.x, G.y], value={G.w: -eta * G.x, G.m: -eta * G.x}),
                Head(query=G.one, key=G.one, value={G.w: beta * G.m, G.m: kept * G.m}),
                mask=G.train,
            ),
            L,
            slots=lambda t: {G.w: u(t), G.m: m(t)},
        ),
        on=G,
        maps={G.w: u(L), G.m: m(L)},
        dimension=exactly(3 * d + 2),
    ),
    [beta - 1],
    [beta],
)

# Per-token state: a Newton-Schulz step on M = alpha * Sigma, kept as M x_i. The twin divides by N + 1.
S = Tokens(train=N, query=1, x=Vector(d), z=Vector(d, value=0), one=Constant(1))
C = mean(S.train, lambda j: outer(j.x, j.x))
newton = twins(
    lambda kind, normaliser: Proposition(
        f"{kind}/newton",
        Transformer(
            Stated(linear(Head(query=S.x, key=S.x, value={S.z: eta * S.x}), mask=S.train), {S.z: eta * C @ S.x}),
            Layer(linear(Head(query=S.z, key=S.x, value={S.z: -S.z}), mask=S.train, normaliser=normaliser)),
        ),
        on=S,
        maps={S.z: eta * C @ S.x - eta**2 * C @ C @ C @ S.x},
        layers=exactly(2),
    ),
    [N],
    ["tokens"],
)

# Two layers with nothing stated between them.
b = mean(H.train, lambda j: j.y * j.x)
two_steps = twins(
    lambda kind, second: Proposition(
        f"{kind}/two-steps",
        [linear(Head(query=H.x, key=H.x, value={H.y: -size * H.y})) for size in (eta, second)],
        on=H,
        claims={"prediction": lambda out: equal(-out.query.y, dot(eta * b + gamma * (b - eta * Sigma @ b), H.query.x))},
    ),
    [gamma],
    [eta],
)

# Temporal-difference learning, with two feature slots; the twin discounts the wrong one.
T = Tokens(step=N, query=1, phi=Vector(d), following=Vector(d, query=0), r=Scalar(query=0))
theta = sequence(
    "theta",
    zeros(d),
    lambda t, theta: (
        theta + eta * mean(T.step, lambda j: (j.r + gamma * dot(theta, j.following) - dot(theta, j.phi)) * j.phi)
    ),
)
temporal_difference = twins(
    lambda kind, query: Theorem(
        f"{kind}/temporal-difference",
        Repeat(
            linear(Head(query=query, key=T.phi, value={T.r: eta * T.r}), mask=T.step),
            L,
            slots=lambda t: {T.r: T.r + dot(theta(t), gamma * T.following - T.phi)},
        ),
        on=T,
        prediction=-T.r,
        claims={"value": lambda out: equal(out.prediction, dot(theta(L), T.query.phi))},
    ),
    [gamma * T.following - T.phi],
    [T.following - gamma * T.phi],
)

# No normaliser, and a causal mask, which includes the token itself; the twin claims that it does not.
R = Tokens(item=N, x=Vector(d), y=Scalar(), s=Scalar(value=0))
prefix_sums = twins(
    lambda kind, own: Proposition(
        f"{kind}/prefix-sums",
        Attention(Head(query=R.x, key=R.x, value={R.s: R.y}), activation="linear", normaliser=None, mask="causal"),
        on=R,
        maps={R.s: lambda i: total(R.up_to(i), lambda j: j.y * dot(j.x, i.x)) - own * i.y * norm(i.x) ** 2},
    ),
    [0],
    [1],
)

# A symbolic number of heads, each with its own matrix.
W = family("W", K, shape=(d, d))
many_heads = twins(
    lambda kind, matrix: Proposition(
        f"{kind}/many-heads",
        linear(heads(K, lambda k: Head(query=W(k) @ H.x, key=H.x, value={H.y: H.y}))),
        on=H,
        maps={H.y: H.y + dot(mean(H.train, lambda j: j.y * j.x), total(K, matrix) @ H.x)},
        heads=exactly(K),
    ),
    [lambda k: W(k)],
    [lambda k: W(k).T],
)
