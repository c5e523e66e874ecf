"""The piecewise linear interpolant of a function on equal pieces, as a sum of ReLUs."""

from dataclasses import dataclass

from attnproof import *
from attnproof.theorems.convex.definitions import Map
from attnproof.theorems.sums.ranges import up_to

g = function("g")
L2 = positive("L_2")


def curvature_at_most(bound: Term, radius: Term, g: Map = g) -> Term:
    """|g''| <= bound on [-radius, radius], through the distance of g from its chords."""
    return forall(
        Reals,
        lambda u, s, v: implies(
            (-radius <= u) & (u <= s) & (s <= v) & (v <= radius),
            abs((v - s) * g(u) + (s - u) * g(v) - (v - u) * g(s)) <= bound / 2 * (s - u) * (v - s) * (v - u),
        ),
    )


@dataclass(frozen=True)
class Interpolant:
    """Of g, at the knots -radius + m spacing."""

    radius: Term
    spacing: Term

    def knot(self, m: Operand) -> Term:
        return m * self.spacing - self.radius

    def slope(self, m: Operand) -> Term:
        return (g(self.knot(m + 1)) - g(self.knot(m))) / self.spacing

    def jump(self, m: Term) -> Term:
        return self.slope(m) - self.slope(m - 1)

    def chord(self, m: Operand, s: Operand) -> Term:
        return g(self.knot(m)) + self.slope(m) * (s - self.knot(m))

    def value(self, kinks: Operand, s: Term) -> Term:
        return self.chord(0, s) + total(kinks, lambda m: self.jump(m) * relu(s - self.knot(m)))


M = sizes("M")
B, h = positive("B h")
line = Interpolant(B, h)
curved = curvature_at_most(L2, B)


def close_between(first: Term, last: Term, value: Map) -> Term:
    return forall(Reals, lambda s: implies((first <= s) & (s <= last), abs(value(s) - g(s)) <= L2 * h**2 / 8))


def close_up_to(n: Term) -> Term:
    return close_between(-B, line.knot(n + 1), lambda s: line.value(n, s))


def is_last_chord(n: Term) -> Term:
    return forall(Reals, lambda s: implies(s >= line.knot(n), equal(line.value(n, s), line.chord(n, s))))


accurate = close_between(-B, B, lambda s: line.value(M, s))
light = total(M, lambda m: abs(line.jump(m))) <= 2 * B * L2


@Lemma(
    "approximation/interpolation-error",
    title="Linear interpolation with M kinks is accurate to order 1/M^2",
    explicit=True,
    given={"equal pieces": equal((M + 1) * h, 2 * B), "second derivative": curved},
    claims={"error": accurate, "weight": light},
    instances=[{g: lambda s: L2 * s**2 / 2, h: 2 * B / (M + 1)}, {g: lambda s: s, h: 2 * B / (M + 1)}],
).proved_by
def interpolation_error(p: Script) -> None:
    """By induction on the pieces: beyond its last kink, the sum of ReLUs is the last chord."""
    last = p.induct(forall(Naturals, is_last_chord), using=lambda n, s: [at(is_last_chord(n), s)])
    piece = p.have(up_to(M, lambda n: close_between(line.knot(n), line.knot(n + 1), lambda s: line.chord(n, s))))
    whole = p.induct(
        up_to(M, close_up_to),
        using=lambda n, s: [
            at(implies(n <= M, close_up_to(n)), s),
            at(piece, n + 1, s),
            at(last, n + 1, s),
            implies(s <= line.knot(n + 1), equal(line.value(n + 1, s), line.value(n, s))),
        ],
    )
    p.have(accurate, using=lambda s: [at(whole, M, s)])
    p.have(
        forall(M, lambda m: abs(line.jump(m)) <= L2 * h),
        using=lambda m: [at(curved, line.knot(m - 1), line.knot(m), line.knot(m + 1))],
    )
