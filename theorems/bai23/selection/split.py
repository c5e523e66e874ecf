"""Section D.1: the input format with a split into training and validation tokens."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23.prompts import d

K, Nt, Nv = sizes("K N_t N_v")
N = define("N", Nt + Nv)
R, gamma = positive("R gamma")

LAYOUT = (
    "The training tokens come first, which attention cannot notice. "
    "The slot w stands for the rows that the paper writes as a star."
)


def tokens(**slots: SlotKind) -> Tokens:
    """K predictions f, their losses L, and the chosen prediction f_hat. `slots` replaces some of these."""
    usual = {
        "x": Vector(d),
        "y": Scalar(query=0),
        "w": Rows(K, d),
        "f": Vector(K),
        "L": Vector(K, value=0),
        "f_hat": Scalar(value=0),
        "one": Constant(1),
        "t": Constant(train=1, val=-1, query=0),
    }
    return Tokens(train=Nt, val=Nv, query=1, **(usual | slots))


H = tokens()
starred = tokens(f_hat=Scalar())
with_losses = tokens(L=Vector(K, shared=True), f_hat=Scalar())


def within_R(f: Term) -> Term:
    return forall(K, lambda k: abs(f[k]) <= R)


bounded_predictions = {"bounded predictions": within_R(H.f)}
bounded_data = {**bounded_predictions, "bounded labels": abs(H.y) <= R}
large_R = {"large R": R >= 1}


def in_each_token(train: int = 1, val: int = 1, y: float = 0, **slots: Any) -> dict[str, Any]:
    """A point at which all tokens hold these slots, of which f is one, and all labels are y."""
    count = len(slots["f"])
    point: dict[str, Any] = {"d": 1, "K": count, "N_t": train, "N_v": val, "y": [y] * train, "y_val": [y] * val}
    for slot, value in {"x": [0], "w": [[0]] * count, **slots}.items():
        point |= {slot: [value] * train, f"{slot}_val": [value] * val, f"{slot}_query": value}
    return point
