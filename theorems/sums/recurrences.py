"""Sums with a closed form, and errors that pass from one step to the next."""

from attnproof import *
from attnproof.theorems.sums.ranges import up_to

T, q, delta = sizes("T"), positive("q"), nonnegative("delta")
e: Function = function("e")

telescopes = forall(Naturals, lambda n: equal(total(n, lambda k: e(k) - e(k - 1)), e(n) - e(0)))
differences_telescope = Lemma(
    "sums/differences-telescope",
    title="A sum of differences telescopes",
    explicit=True,
    claims={"sum": telescopes},
    proof=lambda p: p.induct(telescopes),
)

closed = forall(Naturals, lambda n: equal((1 - q) * total(n, lambda k: q ** (k - 1)), 1 - q**n))
geometric_sum = Lemma(
    "sums/geometric-sum",
    title="A geometric sum",
    explicit=True,
    claims={"sum": closed},
    proof=lambda p: p.induct(closed),
)

limit = delta / (1 - q)
settles = up_to(T, lambda t: e(t) <= q**t * (e(0) - limit) + limit)
contracts = forall(T, lambda t: e(t) <= q * e(t - 1) + delta)


@Lemma(
    "sums/contracting-errors-settle",
    title="An error that shrinks by q and gains delta in each step settles at delta/(1 - q)",
    explicit=True,
    given={"rate": q < 1, "step": contracts},
    claims={"bound": settles},
    instances=[{e: lambda t: q**t}],
).proved_by
def contracting_errors_settle(p: Script) -> None:
    """The distance to the fixed point shrinks by q in each step."""
    p.induct(settles)
