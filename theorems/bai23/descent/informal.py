"""Theorem C.4: the main text's summary of Theorems H.1 and H.2."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convex_descent import L, eps_prox, proximal, repaired_proximal_descent
from attnproof.theorems.bai23.descent.gradient_step import eps
from attnproof.theorems.bai23.prompts import Bx, R, eta

in_context_descent = repaired_proximal_descent.variant(
    id="bai23/thm-C.4",
    network=proximal.network(gate=R / 2).parts[0],
    title="In-context gradient descent, informally",
    source=f"{PAPER}, Theorem C.4",
    layers=exactly(L),
    heads=None,
    width=None,
    norm=None,
    claims={},
    error=lambda out: forall(out.all, lambda i: norm(i.w - proximal.w(L)) <= L * eta * (eps * Bx + eps_prox)),
    notes=[
        "The formal statements are Theorems H.1 and H.2. This is bai23/thm-H.2/repaired without its read-out layer; "
        "with no regulariser it is bai23/thm-H.1/repaired.",
        "The informal statement allows any starting point and names no step size. The formal ones start at 0, and need "
        "the Hessian to be at most 2/eta; with a larger step the errors can grow exponentially.",
        "The L layers are copies of one. The error of a single step is the case L = 1 from 0, and from any point of "
        "the ball it is bai23/prop-I.1/repaired, without the regulariser.",
    ],
)
