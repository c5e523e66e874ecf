"""Section H.3: a two-layer neural network, its risk, its domain, and the sums of ReLUs behind its gradient."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add, and_
from typing import Any

from attnproof import *
from attnproof.theorems.bai23.prompts import Bx, By, d, tokens

K, M, D, P = sizes("K M D P")
Bv, Ba, eps = positive("B_v B_a eps")
Cr, Cw = nonnegative("C_r C_w")
R = define("R", Max(Bv * Bx, Ba**2, By * Ba, Bx, 1))
H = tokens(w=Vector(P, shared=True))

# The weights are one vector, so that the projection may be any MLP on it. E(k) and e(k) select those of neuron k.
E, e = family("E", K, shape=(d, P)), family("e", K, shape=P)
r, slope = function("r slope")  # the activation and its derivative


def v(w: Term, k: Term) -> Term:
    return E(k) @ w


def u(w: Term, k: Term) -> Term:
    return dot(e(k), w)


def z(w: Term, k: Term, x: Term) -> Term:
    return dot(v(w, k), x)


def for_pairs(body: Callable[[Term, Term], Term]) -> Term:
    return forall(K, lambda k: forall(K, lambda l: body(k, l)))


def bounded_at(w: Term, k: Term) -> Term:
    return (norm(v(w, k)) <= Bv) & (abs(u(w, k)) <= Ba)


def bounded(w: Term) -> Term:
    return forall(K, lambda k: bounded_at(w, k))


selectors = {
    "selectors": forall(K, lambda k: (norm(E(k)) <= 1) & (norm(e(k)) <= 1)),
    "products of selectors": for_pairs(lambda k, l: norm(outer(e(k), e(l))) <= 1),
}

pred = define("pred", lambda x, w: total(K, lambda l: u(w, l) * r(z(w, l, x))))
grad_pred = define(
    "grad_pred", lambda x, w: total(K, lambda k: u(w, k) * slope(z(w, k, x)) * (E(k).T @ x) + r(z(w, k, x)) * e(k))
)
risk = define("L_hat", lambda w: mean(H.train, lambda j: (pred(j.x, w) - j.y) ** 2) / 2)
gradient = define("grad", lambda w: mean(H.train, lambda j: (pred(j.x, w) - j.y) * grad_pred(j.x, w)))


class Approximant:
    """The sum over m of c(m) relu(<a(m), [z; 1]>), which stands in for `target`."""

    def __init__(self, number: int, arguments: int, target: Callable[..., Term]) -> None:
        self.name, self.arguments, self.target = f"f_{number}", arguments, target
        self.c = family(f"c_{number}", M)
        self.a = [family(f"a_{number}{place}", M) for place in range(1, arguments + 2)]
        self.total_weight = total(M, lambda m: abs(self.c(m))) <= Cr

    def length(self, m: Term) -> Term:
        return reduce(add, (abs(a(m)) for a in self.a))

    def score(self, m: Term, *z: Operand) -> Term:
        *slopes, offset = self.a
        return reduce(add, [*(a(m) * each for a, each in zip(slopes, z, strict=True)), offset(m)])

    def __call__(self, *z: Operand) -> Term:
        return total(M, lambda m: self.c(m) * relu(self.score(m, *z)))

    def with_names(self, body: Callable[..., Term]) -> Callable[..., Term]:
        return (lambda z1, z2: body(z1, z2)) if self.arguments == 2 else lambda z1, z2, z3: body(z1, z2, z3)

    def is_near(self, g: Callable[..., Term], radius: Term, error: Term) -> Term:
        """g is within `error` of the target on the cube of this radius."""

        def near(*z: Term) -> Term:
            return implies(reduce(and_, (abs(each) <= radius for each in z)), abs(g(*z) - self.target(*z)) <= error)

        return forall(Reals, self.with_names(near))

    def head(self, m: Term, arguments: Sequence[tuple[Term, Term]], slot: Term, value: Term, *mask: Term) -> Head:
        """Unit m. Each argument is the inner product of a part of the query and a part of the key."""
        queries, keys = zip(*arguments, (H.one, H.one), strict=True)
        return Head(
            query=[*(a(m) * part for a, part in zip(self.a, queries, strict=True)), *[-H.one] * len(mask)],
            key=[*keys, *mask],
            value={slot: self.c(m) * value},
        )


APPROXIMANTS = f1, f2, f3, f4 = (
    Approximant(1, 3, lambda z1, z2, z3: z1 * r(z2) * slope(z3)),
    Approximant(2, 2, lambda z1, z2: z1 * slope(z2)),
    Approximant(3, 2, lambda z1, z2: r(z1) * r(z2)),
    Approximant(4, 2, lambda z1, z2: z1 * r(z2)),
)
unit_weights = {"unit weights": forall(M, lambda m: reduce(and_, (f.length(m) <= 1 for f in APPROXIMANTS)))}
total_weights = {f"total weight of {f.name}": f.total_weight for f in APPROXIMANTS}


def accuracy(error: Term, last_radius: Term, g: Sequence[Callable[..., Term]] = APPROXIMANTS) -> dict[str, Term]:
    radii = (R, R, R, last_radius)
    return {
        f"accuracy of {f.name}": f.is_near(own, radius, error)
        for f, own, radius in zip(APPROXIMANTS, g, radii, strict=True)
    }


def share(error: Term) -> Term:
    """The error that is allowed to each approximant."""
    return error / (4 * K**2 * R)


W1, W2, offsets = matrices("W_1", D, P), matrices("W_2", P, D), vectors("offsets", D)


def perceptron(z: Term, one: Operand = 1) -> Term:
    return W2 @ relu(W1 @ z + offsets * one)


# The domain is the range of the MLP, and the first hypothesis says that the MLP projects onto it.
proj = define("Proj", lambda z: z + perceptron(z))
domain = {
    "projection": forall(Vectors(P), lambda y, z: dot(z - proj(z), proj(y) - proj(z)) <= 0),
    "bounded domain": forall(K, lambda k: forall(Vectors(P), lambda z: bounded_at(proj(z), k))),
    "norm of the MLP": sqrt(norm(W1) ** 2 + norm(offsets) ** 2) + norm(W2) <= Cw,
}
setting = {"room for the queries": P >= d + 1, **selectors, **unit_weights, **total_weights, **domain}


def coordinates(K: int, d: int) -> dict[str, Any]:
    """Values for the paper's layout, w = (v_1, u_1, ..., v_K, u_K)."""
    rows = [[int(n == place) for n in range(K * (d + 1))] for place in range(K * (d + 1))]
    return {"P": len(rows), "E": [rows[k * (d + 1) :][:d] for k in range(K)], "e": rows[d :: d + 1]}


def box(limits: Sequence[Any]) -> dict[str, Any]:
    """Values for the MLP that clips each coordinate to [-limit, limit]."""
    places = range(len(limits))
    rows = [[sign * (n == place) for n in places] for sign in (1, -1) for place in places]
    columns = [[-row[n] for row in rows] for n in places]
    return {"D": len(rows), "W_1": rows, "W_2": columns, "offsets": [-limit for limit in limits] * 2}


def approximants(*sums: Sequence[tuple[Any, Sequence[Any], Any]]) -> dict[str, Any]:
    """Values for f_1 to f_4, from the `units` of `sum_of_relus`. The shorter sums are padded with zeros."""
    count = max(map(len, sums))
    values = {"M": count, "C_r": max(sum(abs(c) for c, _, _ in units) for units in sums)}
    for f, units in zip(APPROXIMANTS, sums, strict=True):
        columns = zip(*((c, *slopes, offset) for c, slopes, offset in units), strict=True)
        for weights, column in zip((f.c, *f.a), columns, strict=True):
            values[weights.symbol.name] = [*column, *[0] * (count - len(units))]
    return values


# A small problem on which every hypothesis can be certified: r = 1, and only u_1 is free to move.
DATA = {"d": 1, "N": 2, "x": [[1], [0.5]], "x_query": [1], "y": [2, 2], "B_x": 1, "B_y": 2, "B_v": 1, "B_a": 1}
FLAT = {"r": lambda z: 1, "slope": lambda z: 0}
UNITS = approximants(
    [(2**-9, (0.25, 0.25, 0.25), 0.25), (2 - 2**-9, (0, 0, 0), -1)],
    [(2**-9, (0.5, 0.25), 0.25), (2 - 2**-9, (0, 0), -1)],
    [(1, (0, 0), 1), (1, (0, 0), -1)],
    [(1, (1, 0), 0), (-1, (-1, 0), 0)],
)
WEIGHTS = {"K": 2, "w": [1, -1, 0.5, 1]} | coordinates(2, 1)


def only(names: str, point: dict[str, Any]) -> dict[str, Any]:
    return {name: point[name] for name in names.split()}


def small_problem(K: int) -> dict[str, Any]:
    limits = [0, 1, *[0] * (2 * K - 2)]
    return DATA | FLAT | UNITS | coordinates(K, 1) | box(limits) | {"K": K, "C_w": 4, "eps": 0.5}
