"""Sections B.2 and H: the parameters and the input format that the paper's results share."""

from attnproof import *

d, N = sizes("d N")
Bx, By, Bw, eta = positive("B_x B_y B_w eta")
R = define("R", Max(Bx * Bw, By, 1))


def tokens(w: SlotKind) -> Tokens:
    """Format (3), with D = 2d + 3 and the iterate in the free rows."""
    return Tokens(
        train=N,
        query=1,
        x=Vector(d, norm_at_most=Bx),
        y=Scalar(at_most=By, query=0),
        w=w,
        one=Constant(1),
        t=Constant(train=1, query=0),
    )


prompt = tokens(w=Vector(d, value=0))
with_iterate = tokens(w=Vector(d, shared=True, norm_at_most=Bw))

examples = Tokens(train=N, x=Vector(d), y=Scalar())
energy = define("Q", lambda v: mean(examples.train, lambda j: dot(v, j.x) ** 2))
