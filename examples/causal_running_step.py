"""A causal ReLU decoder takes a gradient step on every prefix at once, then clips it with an MLP.

Token i sees tokens 1..i and divides by i, so its slot w becomes one step from 0 on the first i examples.
"""

from attnproof import *

d, N = sizes("d N")
eta, Bx, By, c = positive("eta B_x B_y c")

H = Tokens(example=N, x=Vector(d, norm_at_most=Bx), y=Scalar(at_most=By), w=Vector(d, value=0), one=Scalar(value=1))

# relu(y) - relu(-y) = y, so two ReLU heads make one linear head.
step = Attention(
    (Head(query=H.one, key=sign * H.y, value={H.w: sign * eta * H.x}) for sign in (1, -1)),
    mask="causal",
    normaliser="position",
)
clip = MLP({H.w: relu(-H.w - c) - relu(H.w - c)})


def first_step(i: Token) -> Term:
    return mean(H.up_to(i), lambda j: eta * j.y * j.x)


running_step = Proposition(
    "causal/running-step",
    step,
    on=H,
    maps={H.w: first_step},
    claims={"bounded": lambda out: forall(out.example, lambda i: norm(i.w) <= eta * Bx * By)},
    heads=2,
)

clipped_step = Proposition(
    "causal/clipped-step",
    Layer(step, clip),
    on=H,
    maps={H.w: lambda i: Max(-c, Min(c, first_step(i)))},
    layers=1,
    width=2 * d,
)
