"""With a matrix of its own in each layer, linear attention runs preconditioned gradient descent.

After Ahn, Cheng, Daneshmand and Sra, "Transformers learn to implement preconditioned gradient descent for in-context
learning" (2023), Lemma 1. The matrices need not commute with each other or with the data's covariance.
"""

from attnproof import *

d, N, L = sizes("d N L")
A = family("A", L, shape=(d, d))
B = positive("B")

H = Tokens(train=N, query=1, x=Vector(d), y=Scalar(query=0))


def layer(t: Term) -> Attention:
    """Token i scores token j with -<A x_j, x_i>. Turns count from 0, and a family's members from 1."""
    head = Head(key_query={H.x: -A(t + 1).T @ H.x}, value={H.y: H.y})
    return Attention(head, activation="linear", normaliser=N, mask=H.train)


gradient = define("grad", lambda w: mean(H.train, lambda j: (dot(w, j.x) - j.y) * j.x))
w = sequence("w", start=zeros(d), step=lambda t, w: w - A(t + 1) @ gradient(w))

preconditioned = Theorem(
    "gd/preconditioned",
    Repeat(layer, L, slots=lambda t: {H.y: H.y - dot(w(t), H.x)}),
    on=H,
    given=[forall(L, lambda l: norm(A(l)) <= B)],
    prediction=-H.y,
    claims={"prediction": lambda out: equal(out.prediction, dot(w(L), H.query.x))},
    layers=exactly(L),
    norm=B + 1,
)
