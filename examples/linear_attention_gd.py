"""Linear self-attention runs gradient descent on least squares, with the weight vector in no slot.

After von Oswald et al., "Transformers Learn In-Context by Gradient Descent" (2023), Proposition 1.
"""

from attnproof import *

d, N, L = sizes("d N L")
eta = positive("eta")

H = Tokens(train=N, query=1, x=Vector(d), y=Scalar(query=0))
layer = Attention(Head(query=H.x, key=H.x, value={H.y: -eta * H.y}), activation="linear", normaliser=N, mask=H.train)

gradient = define("grad", lambda w: mean(H.train, lambda j: (dot(w, j.x) - j.y) * j.x))
w = sequence("w", start=zeros(d), step=lambda t, w: w - eta * gradient(w))

one_step = Proposition(
    "gd/one-step", layer, on=H, maps={H.y: H.y - dot(w(1), H.x)}, heads=exactly(1), norm=1 + eta
)  # fmt: skip

# Every token holds its own residual, so the query holds minus the prediction.
many_steps = Theorem(
    "gd/many-steps",
    Repeat(layer, L, slots=lambda t: {H.y: H.y - dot(w(t), H.x)}),
    on=H,
    prediction=-H.y,
    claims={"prediction": lambda out: equal(out.prediction, dot(w(L), H.query.x))},
    layers=exactly(L),
)
