"""Proposition H.1: an MLP computes the proximal map of the l1 norm, of the squared l2 norm, and of a box."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import d, eta

lam, B = nonnegative("lam"), positive("B")
H = Tokens(token=1, w=Vector(d), one=Constant(1))
z = H.token.w
OURS = "The paper prints no matrices, so these are ours. They read the token's constant 1, as an MLP with no bias must."


def l1(v: Term) -> Term:
    return total(d, lambda k: abs(v[k]))


def soft(v: Term, level: Term) -> Term:
    return relu(v - level) - relu(-v - level)


def soft_threshold(tokens: Tokens, level: Term) -> MLP:
    w, one = tokens.w, tokens.one
    return MLP({w: relu(w - level * one) - relu(-w - level * one) - relu(w) + relu(-w)})


def cost(v: Term, penalty: Operand) -> Term:
    return eta * penalty + norm(v - z) ** 2 / 2


def in_box(v: Term) -> Term:
    return forall(d, lambda k: abs(v[k]) <= B)


l1_prox = Proposition(
    "bai23/prop-H.1/1",
    soft_threshold(H, eta * lam),
    on=H,
    title="The proximal map of the l1 norm",
    source=f"{PAPER}, Proposition H.1, item 1",
    maps={H.w: soft(H.w, eta * lam)},
    claims={"prox": lambda out: minimises(out.token.w, lambda v: cost(v, lam * l1(v)))},
    width=4 * d,
    norm=4 + 2 * eta * lam,
    errata={"norm": "The thresholds are a column of d equal entries in W1, so its norm grows like sqrt(d)."},
    notes=OURS,
)
repaired_l1_prox = l1_prox.repaired(norm=4 + sqrt(2 * d) * eta * lam)

l2_prox = Proposition(
    "bai23/prop-H.1/2",
    MLP({H.w: eta * lam / (1 + eta * lam) * (relu(-H.w) - relu(H.w))}),
    on=H,
    title="The proximal map of the squared l2 norm",
    source=f"{PAPER}, Proposition H.1, item 2",
    maps={H.w: H.w / (1 + eta * lam)},
    claims={"prox": lambda out: minimises(out.token.w, lambda v: cost(v, lam / 2 * norm(v) ** 2))},
    width=2 * d,
    norm=2 + 2 * eta * lam,
    notes=OURS,
)

box_prox = Proposition(
    "bai23/prop-H.1/3",
    MLP({H.w: relu(-H.w - B * H.one) - relu(H.w - B * H.one)}),
    on=H,
    title="The projection onto a box",
    source=f"{PAPER}, Proposition H.1, item 3",
    maps={H.w: Max(-B, Min(B, H.w))},
    claims={
        "prox": lambda out: (
            in_box(out.token.w) & forall(Vectors(d), lambda v: implies(in_box(v), cost(out.token.w, 0) <= cost(v, 0)))
        )
    },
    width=2 * d,
    norm=2 + 2 * B,
    errata={"norm": "The bounds are a column of d equal entries in W1, so its norm grows like sqrt(d)."},
    notes=OURS,
)
repaired_box_prox = box_prox.repaired(norm=sqrt(2) * (1 + Max(1, sqrt(d) * B)))
