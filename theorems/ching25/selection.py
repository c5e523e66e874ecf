"""With sine and cosine positions, a head attends from each token to itself alone, and so multiplies its entries."""

from collections.abc import Callable, Mapping
from typing import Any

from attnproof import *
from attnproof.theorems.ching25 import SLIDES
from attnproof.theorems.ching25.parameters import OURS, D, T, n, ramp, same

gamma = positive("gamma")
theta = define("theta", lambda j: j * pi / (2 * T))
apart = define("apart", lambda i, j: T**2 * (1 - cos(theta(i)) * cos(theta(j)) - sin(theta(i)) * sin(theta(j))))
positions = {
    "cos": Scalar(value=lambda j: cos(theta(j.position))),
    "sin": Scalar(value=lambda j: sin(theta(j.position))),
}


def own_head(H: Tokens, a: Term, value: Mapping[Term, Term], gate: Operand = 1) -> Head:
    """For a <= 1, each token gains ramp(a) times its own `value`. The score is a - gate * apart(i, j)."""
    return Head(
        query=[a, T * H.cos, T * H.sin, T * H.one],
        key=[H.one, gate * T * H.cos, gate * T * H.sin, -gate * T * H.one],
        value={slot: T * part for slot, part in value.items()},
    )


def for_pairs(body: Callable[[Term, Term], Term]) -> Term:
    return forall(T, lambda i: forall(T, lambda j: body(i, j)))


def up_to_one(body: Callable[[Term], Term]) -> Term:
    return forall(Reals, lambda a: implies(a <= 1, body(a)))


def either(m: Term, distance: Term) -> Term:
    return (equal(m, 0) & equal(distance, 0)) | ((abs(m) >= 1) & (distance >= 1.17))


separated = for_pairs(lambda i, j: either(i - j, apart(i, j)))


@Lemma(
    "ching25/positions",
    title="The positions tell any two tokens apart",
    source=f"{SLIDES}, the positional encoding",
    claims={"separation": separated},
    notes="The slides give the encoding and no constant. This one is ours.",
).proved_by
def separation(p: Script) -> None:
    gap = p.have(forall(Reals, lambda m: implies((m**2 >= 1) & (m**2 <= T**2), T**2 * (1 - cos(theta(m))) >= 1.17)))
    turn = p.have(forall(Reals, lambda x, y: equal(cos(x - y), cos(x) * cos(y) + sin(x) * sin(y))))
    p.have(
        separated,
        using=lambda i, j: [
            at(turn, theta(i), theta(j)),
            implies(equal(i, j), equal(cos(theta(i - j)), 1)),
            at(gap, i - j),
        ],
    )


v, v_query = family("v", n), real("v_query")


def attended(a: Term, i: Term, v: Callable[[Term], Term], v_query: Term, gate: Operand = 1) -> Term:
    """What `own_head` adds to token i."""
    return (
        total(n, lambda j: ramp(a - gate * apart(i, j)) * T * v(j)) + ramp(a - gate * apart(i, T)) * T * v_query
    ) / T


scores = for_pairs(lambda i, j: up_to_one(lambda a: equal(ramp(a - gamma * apart(i, j)), same(i, j) * ramp(a))))
at_examples = forall(n, lambda i: up_to_one(lambda a: equal(attended(a, i, v, v_query, gamma), ramp(a) * v(i))))
at_query = up_to_one(lambda a: equal(attended(a, T, v, v_query, gamma), ramp(a) * v_query))


@Lemma(
    "ching25/selection",
    title="A score selects j = i",
    source=separation.source,
    given={"gate": gamma >= 0.86},
    claims={"scores": scores, "examples": at_examples, "query": at_query},
    notes=OURS,
).proved_by
def selection(p: Script) -> None:
    """The scores vanish at all positions but one, so one term of the sum is left."""

    def picked(i: Term) -> Term:
        return total(n, lambda j: same(i, j) * v(j))

    def weighted(i: Term, a: Term) -> Term:
        return total(n, lambda j: ramp(a - gamma * apart(i, j)) * v(j))

    p.have(forall(n, lambda i: equal(picked(i), v(i)))), p.have(equal(picked(T), 0))
    p.use(separation)
    p.have(scores, using=lambda i, j, a: [at(separated, i, j)])
    terms = p.have(
        forall(
            T,
            lambda i: up_to_one(
                lambda a: forall(n, lambda j: equal(ramp(a - gamma * apart(i, j)) * v(j), same(i, j) * ramp(a) * v(j)))
            ),
        ),
        using=lambda i, a, j: [j <= T, at(scores, i, j, a)],
    )
    summed = p.have(
        forall(T, lambda i: up_to_one(lambda a: equal(weighted(i, a), ramp(a) * picked(i)))),
        using=lambda i, a: [at(terms, i, a)],
    )
    p.have(at_examples, using=lambda i, a: [i <= T, at(summed, i, a), at(scores, i, T, a)])
    p.have(at_query, using=lambda a: [at(summed, T, a)])


H = Tokens(train=n, query=1, a=Scalar(at_most=1), v=Vector(D), o=Vector(D, value=0), **positions, one=Constant(1))


def in_each_coordinate(p: Script, value: Callable[[Any], Term], H: Tokens, gate: Operand = 1) -> tuple[Term, Term]:
    """The selection of a vector `value`, in the examples and in the query."""

    def lemma(k: Term) -> Any:
        return selection.at(gamma=gate, v=lambda j: value(H.train[j])[k], v_query=value(H.query)[k])

    return p.use(lemma, "examples", over=D), p.use(lemma, "query", over=D)


@Proposition(
    "ching25/gate",
    Attention(own_head(H, H.a, {H.o: H.v}, gamma)),
    on=H,
    title="A token multiplies a vector by one of its own entries, with any gate from 0.86 T^2",
    source=separation.source,
    given={"gate": gamma >= 0.86},
    maps={H.o: ramp(H.a) * H.v},
    heads=exactly(1),
    norm=1 + (1 + Max(gamma, 1)) * T,
    notes=[OURS, "The gate is gamma T^2. A second head, with -a and -v, completes the product a v."],
).proved_by
def own_product(p: Script) -> None:
    def gain(i: Token, k: Term) -> Term:
        return equal(attended(i.a, i.position, lambda j: H.train[j].v[k], H.query.v[k], gamma), ramp(i.a) * i.v[k])

    examples, query = in_each_coordinate(p, lambda j: j.v, H, gamma)
    p.have(
        forall(H.train, lambda i: forall(D, lambda k: gain(i, k))),
        using=lambda i, k: [H.train[i].a <= 1, at(examples, k, i, H.train[i].a)],
    )
    p.have(forall(D, lambda k: gain(H.query[1], k)), using=lambda k: [at(query, k, H.query.a)])


def with_gate(id: str, gate: float, network: Any, **changes: Any) -> Proposition:
    title = f"A token multiplies its own entries, with the gate {gate} T^2"
    return Proposition(
        id, network, on=H, title=title, source=separation.source, maps={H.o: ramp(H.a) * H.v}, notes=OURS, **changes
    )


full_gate = with_gate("ching25/gate/1", 1, own_product.at(gamma=1))
low_gate = with_gate("ching25/gate/0.86", 0.86, own_product.at(gamma=0.86))
too_low_gate = with_gate(
    "ching25/gate/0.81",
    0.81,
    Attention(own_head(H, H.a, {H.o: H.v}, 0.81)),
    points=[{"n": 1, "D": 1, "a": [1], "a_query": 0, "v": [[0]], "v_query": [1]}],
    errata={
        "map": "A control of ours, not a claim of the slides. Neighbours leak through a gate below "
        "1/(1 - cos(pi/(2T))), which is 0.854 T^2 at T = 2, and 8 T^2/pi^2 = 0.8106 T^2 only in the limit."
    },
)
