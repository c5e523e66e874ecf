"""Doubling the degree of a Chebyshev polynomial, F -> 2 F^2 - r^2, while solving a linear system with it.

F = f - k P is the polynomial of a covariance matrix Sigma, and P = M Sigma. The estimate of the solution is
n z / level, and its error is F / level times the solution.
"""

from collections.abc import Callable
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

from attnproof import *
from attnproof.theorems.convex.definitions import Map, unchanged
from attnproof.theorems.matrices.symmetric_maps import agree, q, scales_by_at_most, symmetric
from attnproof.theorems.sums.ranges import up_to

d = sizes("d")
w_star = vectors("w_star", d)


class Scalars(NamedTuple):
    r: Term  # bounds F on the spectrum
    f: Term
    k: Term
    n: Term

    @property
    def level(self) -> Term:
        """The value of F where the ridge loss is flat, at Sigma = -lam."""
        return (1 + self.r**2) / 2

    @property
    def map_rate(self) -> Term:
        return self.k / (2 * self.f)

    @property
    def label_rate(self) -> Term:
        return self.k / (self.level + self.f)

    def doubled(self) -> "Scalars":
        r, f, k, n = self
        return Scalars(r**2, 2 * f**2 - r**2, 4 * f * k, 2 * (self.level + f) * n)

    def ordered(self) -> Term:
        return (self.r > 0) & (self.r <= self.f) & (self.f <= self.level) & (self.k >= 0) & (self.n >= 0)

    def rates_at_most(self, bound: Term) -> Term:
        rates = (self.map_rate, self.label_rate, self.n / self.level)
        return reduce(and_, ((rate >= 0) & (rate <= bound) for rate in rates))

    def within(self, bound: Term) -> Term:
        return (self.k <= bound * self.f) & (self.n <= bound * self.level)


class State(NamedTuple):
    P: Map
    M: Map
    z: Term


def polynomial(s: Scalars, state: State) -> Map:
    return lambda v: s.f * v - s.k * state.P(v)


def updates(s: Scalars, old: State, new: State) -> dict[str, Term]:
    (P, M, z), (d,) = old, old.z.shape
    return {
        "P": forall(Vectors(d), lambda v: agree(new.P(v), P(v) - s.map_rate * P(P(v)))),
        "M": forall(Vectors(d), lambda v: agree(new.M(v), M(v) - s.map_rate * P(M(v)))),
        "z": forall(Vectors(d), lambda v: equal(dot(v, new.z), dot(v - s.label_rate * P(v), z))),
    }


def invariants(s: Scalars, state: State, solution: Term = w_star) -> dict[str, Term]:
    F, (d,) = polynomial(s, state), solution.shape
    return {
        "symmetric": symmetric(state.P, d),
        "small": scales_by_at_most(s.r, F, d),
        "bounded": scales_by_at_most(term(1), state.M, d),
        "solved": forall(Vectors(d), lambda v: equal(s.n * dot(v, state.z), dot(s.level * v - F(v), solution))),
    }


def all_of(formulas: dict[str, Term]) -> Term:
    return reduce(and_, formulas.values())


s = Scalars(*positive("r f"), *nonnegative("k n"))
old = State(function("P", shape=d), function("M", shape=d), vectors("z", d))
new = State(function("P_next", shape=d), function("M_next", shape=d), vectors("z_next", d))
before, step, after = invariants(s, old), updates(s, old, new), invariants(s.doubled(), new)


SOURCE = "Standard; the scaled Newton-Schulz iteration"


@Lemma(
    "matrices/doubling-keeps-invariants",
    title="One doubling of a Chebyshev polynomial",
    source=SOURCE,
    explicit=True,
    given={"order": s.r <= s.f, **before, **{f"next {name}": formula for name, formula in step.items()}},
    claims={"invariants": all_of(after)},
    instances=[
        {
            old.P: lambda v: zeros(d),
            new.P: lambda v: zeros(d),
            old.M: unchanged,
            new.M: unchanged,
            s.f: s.r,
            s.n: 1,
            old.z: (s.level - s.r) * w_star,
            new.z: (s.level - s.r) * w_star,
        }
    ],
).proved_by
def doubling_keeps_invariants(p: Script) -> None:
    """The new polynomial is 2 F^2 - r^2, which is symmetric and at most r^2 on the spectrum."""
    P, M, F, doubled = old.P, old.M, polynomial(s, old), polynomial(s.doubled(), new)

    def squared(v: Term) -> Term:
        return 2 * F(F(v)) - s.r**2 * v

    def halved(v: Term) -> Term:
        return M(v) - s.map_rate * P(M(v))

    swaps = before["symmetric"]
    p.have(after["symmetric"], using=lambda u, v: [at(step["P"], v, u), at(step["P"], u, v)])
    same = p.have(
        forall(Vectors(d), lambda v: agree(doubled(v), squared(v))),
        using=lambda v, z: [at(step["P"], v, z), *(at(swaps, z, u) for u in (v, P(v), F(v)))],
    )
    p.have(after["small"], using=lambda v: [at(same, v, doubled(v) + squared(v)), at(swaps, v, F(v))])
    p.have(after["bounded"], using=lambda v: [at(step["M"], v, new.M(v) + halved(v))])
    p.have(after["solved"], using=lambda v: [at(step["P"], v, w_star)])


def schedule(ratio: Term, first: Term, slope: Term) -> Callable[[Operand], Scalars]:
    parts = sequence(
        "r f k n", start=(ratio, first, slope, slope), step=lambda t, r, f, k, n: Scalars(r, f, k, n).doubled()
    )
    return lambda t: Scalars(*(part(t) for part in parts))


K = naturals("K")
f0, c = positive("f_0 c")
scalars = schedule(q, f0, c)
P, M = function("P M", arguments=2, shape=d)
z: Function = function("z", shape=d)


def state(t: Operand) -> State:
    return State(lambda v: P(t, v), lambda v: M(t, v), z(t))


def holds(t: Operand) -> dict[str, Term]:
    return invariants(scalars(t), state(t))


def follows(t: Term) -> Term:
    return all_of(updates(scalars(t), state(t), state(t + 1)))


sigma = positive("sigma")
ordered = forall(Naturals, lambda t: scalars(t).ordered())
moderate = up_to(K, lambda t: scalars(t).rates_at_most(sigma**3))
decaying = forall(Naturals, lambda t: scalars(t).r <= q ** (2**t))


@Lemma(
    "matrices/doubling-scalars-are-moderate",
    title="The scalars of Chebyshev doubling",
    source=SOURCE,
    explicit=True,
    given={"order": (q <= f0) & (f0 <= (1 + q**2) / 2), "scale": 4**K * c / q <= sigma**3},
    claims={"order": ordered, "growth": moderate, "decay": scalars(K).r <= q ** (2**K)},
).proved_by
def doubling_scalars_are_moderate(p: Script) -> None:
    p.induct(ordered)
    p.induct(decaying)
    p.induct(forall(Naturals, lambda t: scalars(t).within(4**t * c / q)))


last = scalars(K)
in_order, steps = up_to(K, lambda t: scalars(t).ordered()), up_to(K, follows)
bounded = up_to(K, lambda t: forall(Vectors(d), lambda v: norm(M(t, v)) <= norm(v)))
accurate = forall(
    Vectors(d),
    lambda v: abs(last.n / last.level * dot(v, z(K)) - dot(v, w_star)) <= 2 * last.r * norm(v) * norm(w_star),
)


@Lemma(
    "matrices/doubling-solves-the-system",
    title="Chebyshev doubling solves the linear system",
    source=SOURCE,
    explicit=True,
    given={"order": in_order, **holds(0), "steps": steps},
    claims={"bounded": bounded, "error": accurate},
    instances=[{P: lambda t, v: zeros(d), M: lambda t, v: v, f0: q, z: lambda t: (1 - q) ** 2 / (2 * c) * w_star}],
).proved_by
def doubling_solves_the_system(p: Script) -> None:
    """Every step keeps the invariants, and the last one bounds the error."""

    def step_at(t: Term) -> Any:
        P_next, M_next, z_next = state(t + 1)
        return doubling_keeps_invariants.at(
            ..., **scalars(t)._asdict(), **state(t)._asdict(), P_next=P_next, M_next=M_next, z_next=z_next
        )

    kept = p.use(step_at, over=Naturals, when=lambda t: scalars(t).ordered() & follows(t) & all_of(holds(t)))
    always = p.induct(
        up_to(K, lambda t: all_of(holds(t))),
        using=lambda t: [t <= K, at(implies(t <= K, all_of(holds(t)))), at(in_order, t), at(steps, t), at(kept, t)],
    )
    p.have(bounded, using=lambda t, v: [at(always, t)])
    F = polynomial(last, state(K))
    p.have(
        accurate,
        using=lambda v: [
            at(always, K),
            norm(F(v)) <= last.r * norm(v),
            abs(dot(F(v), w_star)) <= norm(F(v)) * norm(w_star),
        ],
    )
