"""The proximal map of a convex function."""

from attnproof import *
from attnproof.theorems.convex.definitions import below_chords, for_shares, is_prox, limiting_share

d, eta = sizes("d"), positive("eta")
h: Function = function("h")
prox: Function = function("prox", shape=d)
regulariser = {"convex regulariser": below_chords(h), "prox": is_prox(prox, h, eta)}

shrink = nonnegative("mu")
weight_decay = {h: lambda v: shrink / 2 * norm(v) ** 2, prox: lambda v: v / (1 + eta * shrink)}


def slope(z: Term, v: Term) -> Term:
    return eta * (h(v) - h(prox(z))) + dot(prox(z) - z, v - prox(z))


variational = forall(Vectors(d), lambda z, v: slope(z, v) >= 0)
nonexpansive = forall(Vectors(d), lambda y, z: norm(prox(y) - prox(z)) <= norm(y - z))


@Lemma(
    "convex/prox-is-nonexpansive",
    title="The proximal map of a convex function",
    explicit=True,
    given=regulariser,
    claims={"variational": variational, "nonexpansive": nonexpansive},
    instances=[weight_decay],
).proved_by
def prox_is_nonexpansive(p: Script) -> None:
    def curvature(z: Term, v: Term) -> Term:
        return norm(v - prox(z)) ** 2 / 2

    along = p.have(
        forall(Vectors(d), lambda z, v: for_shares(lambda s: slope(z, v) + s * curvature(z, v) >= 0)),
        using=lambda z, v, s: [at(regulariser["convex regulariser"], prox(z), v, s)],
    )
    p.have(variational, using=lambda z, v: [at(along, z, v, limiting_share(slope(z, v), curvature(z, v)))])
    p.have(nonexpansive, using=lambda y, z: [at(variational, y, prox(z)), norm(y - z - prox(y) + prox(z)) >= 0])
