"""Two one-layer transformers that write to different rows run side by side in one layer."""

from collections.abc import Callable
from typing import Any

from attnproof import *

Weights = Callable[[Term, Term], Term]  # of head m on token j

D, N = sizes("D N")
H = Tokens(token=N, h=Vector(D))
u = vectors("u", D)


class AnyLayer:
    """A layer with arbitrary matrices. Its MLP adds U relu(W h)."""

    def __init__(self, name: str) -> None:
        self.M, self.width = sizes(f"M_{name} width_{name}")
        self.Q, self.K, self.V = family(f"Q_{name} K_{name} V_{name}", self.M, shape=(D, D))
        self.W, self.U = matrices(f"W_{name}", self.width, D), matrices(f"U_{name}", D, self.width)
        self.layer = Layer(Attention(heads(self.M, self.head)), MLP({H.h: self.U @ relu(self.W @ H.h)}))
        self.adds = define(f"Delta_{name}", lambda h: self.after(h, self.attention(self.weights(h))))
        scoring = Max(largest(self.M, lambda m: norm(self.Q(m))), largest(self.M, lambda m: norm(self.K(m))))
        values = total(self.M, lambda m: norm(self.V(m)))
        self.norm = define(f"theta_{name}", scoring + values + norm(self.W) + norm(self.U))

    def head(self, m: Term) -> Head:
        return Head(query=self.Q(m) @ H.h, key=self.K(m) @ H.h, value={H.h: self.V(m) @ H.h})

    def weights(self, h: Term) -> Weights:
        return lambda m, j: relu(dot(self.Q(m) @ h, self.K(m) @ H.token[j].h))

    def attention(self, weight: Weights) -> Term:
        return total(self.M, lambda m: mean(N, lambda j: weight(m, j) * (self.V(m) @ H.token[j].h)))

    def after(self, h: Term, attention: Term, foreign: Term | None = None) -> Term:
        """What the layer adds to h, where its MLP is also shown a `foreign` attention."""
        hidden = self.W @ (h + attention)
        return attention + self.U @ relu(hidden if foreign is None else hidden + self.W @ foreign)

    def ignores(self, other: "AnyLayer") -> Term:
        return forall(other.M, lambda m: equal(self.W @ other.V(m), zeros(self.width, D)))


first, second = AnyLayer("1"), AnyLayer("2")
separate = {"first MLP": first.ignores(second), "second MLP": second.ignores(first)}
r_1, r_2 = function("r_1", arguments=2), function("r_2", arguments=2)
A_1, A_2 = first.attention(r_1), second.attention(r_2)
apart = u + first.after(u, A_1) + second.after(u, A_2)


def unseen(p: Script, own: AnyLayer, other: AnyLayer, weight: Weights) -> None:
    def seen(m: Term, j: Term) -> Term:
        return weight(m, j) * ((own.W @ other.V(m)) @ H.token[j].h)

    nothing = zeros(own.width)
    p.have(forall(other.M, lambda m: equal(mean(N, lambda j: seen(m, j)), nothing)))
    p.have(equal(total(other.M, lambda m: mean(N, lambda j: seen(m, j))), nothing))
    p.have(equal(own.W @ other.attention(weight), nothing))


@Lemma(
    "attention/mlps-are-undisturbed",
    on=H,
    title="Neither MLP sees the other attention, whatever its weights",
    explicit=True,
    given=separate,
    claims={"joined": equal(u + first.after(u, A_1, foreign=A_2) + second.after(u, A_2, foreign=A_1), apart)},
    instances=[
        {first.W: zeros(first.width, D), second.W: zeros(second.width, D), r_1: lambda m, j: m, r_2: lambda m, j: j}
    ],
).proved_by
def mlps_are_undisturbed(p: Script) -> None:
    unseen(p, first, second, r_2)
    p.have(equal(u + first.after(u, A_1, foreign=A_2) + second.after(u, A_2), apart))
    unseen(p, second, first, r_1)


def example(name: str, own: tuple[int, int]) -> dict[str, Any]:
    """A network that reads the first row and its own, and writes its own."""
    reads = [1, *own]
    square = [[[row * column for column in reads] for row in (0, *own)]]
    weights = {"M": 1, "width": 1, "Q": square, "K": square, "V": square, "W": [reads], "U": [[r] for r in (0, *own)]}
    return {f"{key}_{name}": value for key, value in weights.items()}


@Proposition(
    "attention/parallel-layers-join",
    Parallel(first.layer, second.layer),
    on=H,
    title="Joining parallel transformers",
    explicit=True,
    given=separate,
    maps={H.h: H.h + first.adds(H.h) + second.adds(H.h)},
    layers=exactly(1),
    heads=first.M + second.M,
    width=first.width + second.width,
    norm=first.norm + second.norm,
    points=[{"D": 3, "N": 2, "h": [[1, 2, -3], [2, -1, 1]]} | example("1", own=(1, 0)) | example("2", own=(0, 1))],
).proved_by
def parallel_layers_join(p: Script) -> None:
    def token(i: Term) -> Any:
        h = H.token[i].h
        return mlps_are_undisturbed.at(..., u=h, r_1=first.weights(h), r_2=second.weights(h))

    p.use(token, over=N)
