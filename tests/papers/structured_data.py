"""Constructions that lean on equations in their hypotheses, on positions, or on diagonal weights."""

from attnproof import *

d, N, k = sizes("d N k")
H = Tokens(train=N, query=1, x=Vector(d), y=Scalar(query=0))
A, (a, w_star) = matrices("A", d, d), vectors("a w_star", d)
Sigma, b = mean(H.train, lambda j: outer(j.x, j.x)), mean(H.train, lambda j: j.y * j.x)


def linear(query, value=H.y):
    return Attention(Head(query=query, key=H.x, value={H.y: value}), activation="linear", normaliser=N, mask=H.train)


def twins(name, make, good, bad):
    return [Proposition(f"good/{name}", **make(good)), Proposition(f"broken/{name}", **make(bad))]


noiseless = twins(
    "noiseless",
    lambda M: {
        "network": linear(A @ H.x),
        "on": H,
        "given": [d >= 2, forall(H.train, lambda j: equal(j.y, dot(w_star, j.x)))],
        "error": lambda out: equal(out.prediction, dot(Sigma @ w_star, M @ H.query.x)),
    },
    A,
    A.T,
)

on_the_sphere = twins(
    "sphere",
    lambda factor: {
        "network": linear(H.x),
        "on": H,
        "given": [d >= 2, equal(norm(H.x), 1), abs(H.y) <= 1],
        "error": lambda out: abs(out.prediction) <= factor,
    },
    1,
    0.9,
)

symmetric = twins(
    "symmetric-twice",
    lambda given: {"network": linear(A @ (A @ H.x)), "on": H, "given": given, "maps": {H.y: H.y + dot(A @ b, A @ H.x)}},
    [equal(A, A.T)],
    [],
)

diagonal = twins(
    "diagonal",
    lambda slack: {
        "network": linear(a * H.x),
        "on": H,
        "maps": {H.y: H.y + dot(a * b, H.x)},
        "given": [forall(d, lambda k: abs(a[k]) <= 2)],
        "norm": 1 + slack,
    },
    2,
    1.9,
)

diagonal_between_matrices = twins(
    "diagonal-and-matrix",
    lambda target: {"network": linear(A @ (a * (A @ H.x + H.x))), "on": H, "maps": {H.y: H.y + dot(b, target)}},
    A @ (a * (A @ H.x) + a * H.x),
    a * (A @ (A @ H.x + H.x)),
)

P = Tokens(item=N, x=Vector(d), z=Vector(d, value=0), one=Constant(1), p=Position())


def look_back(steps):
    """Three ReLUs of the distance make a hat, which is 1 at one position and 0 at every other."""
    hat = ((-1, 1), (0, -2), (1, 1))
    return Attention(
        (Head(query=[P.one, (steps - s) * P.one - P.p], key=[P.p, P.one], value={P.z: c * P.x}) for s, c in hat),
        normaliser=None,
    )


previous_token = twins(
    "previous-token",
    lambda steps: {
        "network": look_back(steps),
        "on": P,
        "error": lambda out: (
            equal(out.item[1].z, zeros(d)) & forall(N - 1, lambda i: equal(out.item[i + 1].z, P.item[i].x))
        ),
    },
    1,
    2,
)

M = Tokens(example=N, x=Vector(d), m=Vector(d, value=0), one=Constant(1))
late_failure = twins(
    "running-mean",
    lambda cap: {
        "network": Attention(Head(query=M.one, key=M.one, value={M.m: M.x}), mask="causal", normaliser="position"),
        "on": M,
        "maps": {M.m: lambda i: total(M.up_to(i), lambda j: j.x) / cap(i.position)},
    },
    lambda position: position,
    lambda position: Min(position, 12),
)

softmax = Proposition(
    "tested/nadaraya-watson",
    Attention(Head(query=H.x, key=H.x, value={H.y: H.y}), activation="softmax", mask=H.train),
    on=H,
    maps={
        H.y: lambda i: (
            i.y + total(H.train, lambda j: exp(dot(i.x, j.x)) * j.y) / total(H.train, lambda j: exp(dot(i.x, j.x)))
        )
    },
)
