"""Format (3) of the paper, with other slots in its free rows."""

from attnproof import *
from attnproof.theorems.bai23.prompts import Bx, By, N, d


def tokens(**free_rows: SlotKind) -> Tokens:
    data = {"x": Vector(d, norm_at_most=Bx), "y": Scalar(at_most=By, query=0)}
    return Tokens(train=N, query=1, **data, **free_rows, one=Constant(1), t=Constant(train=1, query=0))
