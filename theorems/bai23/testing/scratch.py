"""Format (3) with named slots in its free rows."""

from attnproof import *
from attnproof.theorems.bai23.prompts import Bx, By, N, d


def with_scratch(**free: SlotKind) -> Tokens:
    return Tokens(
        train=N,
        query=1,
        x=Vector(d, norm_at_most=Bx),
        y=Scalar(at_most=By, query=0),
        **free,
        one=Constant(1),
        t=Constant(train=1, query=0),
    )
