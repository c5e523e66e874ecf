"""Finitely many random features are uniformly close to their integral."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.convex.definitions import Map
from attnproof.theorems.probability.concentration import deviation, hoeffding
from attnproof.theorems.probability.events import covered, in_the_mean, union_bound
from attnproof.theorems.probability.measure import monotone

k, n, K = sizes("k n K")
A, B, L, eps, r, t = positive("A B L eps r t")
outside: Function = function("outside")  # the space is where `outside` is not positive
phi, e, dist = function("phi e dist", arguments=2)
centre: Function = function("x_hat", shape=k)


def inside(x: Term) -> Term:
    return outside(x) <= 0


def in_the_space(body: Map) -> Term:
    return forall(Vectors(k), lambda x: implies(inside(x), body(x)))


def net(radius: Term) -> dict[str, Term]:
    return {
        "centres": forall(n, lambda j: inside(centre(j))),
        "covering": in_the_space(lambda x: largest(n, lambda j: -dist(x, centre(j))) >= -radius),
    }


def lipschitz(f: Callable[[Term, Term], Term], constant: Term) -> Term:
    return forall(
        Outcomes,
        lambda o: forall(
            Vectors(k), lambda x, y: implies(inside(x) & inside(y), abs(f(o, x) - f(o, y)) <= constant * dist(x, y))
        ),
    )


def if_small(body: Callable[[Term], Term]) -> Term:
    return forall(Outcomes, lambda o: implies(small(o), body(o)))


def small(o: Term) -> Term:
    return forall(n, lambda j: abs(e(o, centre(j))) < t)


on_a_net = net(r) | {"Lipschitz": lipschitz(e, L)}
everywhere = if_small(lambda o: in_the_space(lambda x: abs(e(o, x)) <= t + L * r))


ONE_POINT = {
    outside: lambda x: 0,
    dist: lambda x, y: 0,
    centre: lambda j: zeros(k),
    e: lambda o, x: 0,
    phi: lambda o, x: B / 2,
}


@Lemma(
    "approximation/small-on-a-net",
    title="A Lipschitz function that is small on a net is small everywhere",
    explicit=True,
    given=on_a_net,
    claims={"bound": everywhere},
    instances=[ONE_POINT],
).proved_by
def small_on_a_net(p: Script) -> None:
    p.have(everywhere, using=lambda o, x: [abs(e(o, x)) <= t - L * largest(n, lambda j: -dist(x, centre(j)))])


Y, c = random_variables("Y"), real("c")


@Lemma(
    "approximation/deviation-is-bounded",
    title="The deviation of a bounded variable's sample mean",
    explicit=True,
    given={"bounded": forall(Outcomes, lambda o: abs(Y(o)) <= c)},
    claims={"bound": forall(Outcomes, lambda o: abs(deviation(Y, K, o)) <= 2 * c)},
).proved_by
def deviation_is_bounded(p: Script) -> None:
    in_the_mean(p, Y, lambda o: c)
    in_the_mean(p, lambda o: -c, Y)


features = net(eps / (3 * A * L)) | {
    "bounded": forall(Outcomes, lambda o: in_the_space(lambda x: abs(phi(o, x)) <= B)),
    "Lipschitz": lipschitz(phi, L),
}


def miss(o: Term, x: Term) -> Term:
    return deviation(lambda q: phi(q, x), K, o)


def fails(o: Term) -> Term:
    return ~in_the_space(lambda x: A * abs(miss(o, x)) <= eps)


READING = (
    "The signed measure is its total variation A times a probability law, and phi includes its sign. "
    "The space is any part of R^k, with any distance, and n is the size of a net."
)


@Lemma(
    "approximation/random-features-suffice",
    title="Finitely many random features are uniformly close to their integral",
    explicit=True,
    given=features | {"count": K >= 18 * A**2 * B**2 * log(4 * n) / eps**2},
    claims={"error": probability(fails) <= term(1) / 2},
    instances=[ONE_POINT],
    notes=READING,
).proved_by
def random_features_suffice(p: Script) -> None:
    """Hoeffding's inequality at each point of a net, a union bound, and Lipschitz continuity off the net."""
    t = eps / (3 * A)

    def good(o: Term, j: Term) -> Term:
        return abs(miss(o, centre(j))) < t

    p.use(lambda j: hoeffding.at(X=lambda o: phi(o, centre(j)), n=K, a=-B, b=B, t=t), over=n)
    p.use(
        lambda j: monotone.at(X=lambda o: indicator(~good(o, j)), Y=lambda o: indicator(abs(miss(o, centre(j))) >= t)),
        over=n,
    )
    union_bound(p, n, good, 1 / (2 * n))
    moves = p.use(
        lambda x, y: deviation_is_bounded.at(..., Y=lambda o: phi(o, x) - phi(o, y), c=L * dist(x, y)),
        over=Vectors(k),
        when=lambda x, y: inside(x) & inside(y),
    )
    p.have(lipschitz(miss, 2 * L), using=lambda o, x, y: [at(moves, x, y, o)])
    p.use(small_on_a_net.at(..., e=miss, L=2 * L, r=eps / (3 * A * L), t=t))
    covered(p, fails, lambda o: ~forall(n, lambda j: good(o, j)))
