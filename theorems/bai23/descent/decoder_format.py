"""Proposition G.1: two decoder layers copy each covariate to the token that holds its label."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import N, d

c = define("c", lambda i: ceil(i / 2))  # the example that token i belongs to
t = define("t", lambda i: i + 1 - 2 * c(i))  # mod(i + 1, 2), which is 1 at a label


def alternating(**slots: SlotKind) -> Tokens:
    """The 2N + 1 tokens of formats (11) and (12), with their last three rows."""
    return Tokens(
        token=2 * N + 1,
        **slots,
        c=Scalar(value=lambda i: c(i.position)),
        one=Constant(1),
        t=Scalar(value=lambda i: t(i.position)),
    )


parity = forall(PositiveIntegers, lambda i: equal(t(i), 0) | equal(t(i), 1))
sum_of_c = forall(PositiveIntegers, lambda i: equal(t(i) * total(i, lambda j: 2 * c(j)), i * t(i) * (c(i) + 1)))
sum_of_squares = forall(
    PositiveIntegers,
    lambda i: equal(t(i) * total(i, lambda j: 3 * c(j) ** 2), i * t(i) * (c(i) + 1) * (2 * c(i) + 1) / 2),
)


@Lemma(
    "bai23/prop-G.1/sums",
    title="Sums of the example's index over the tokens",
    source=f"{PAPER}; the sums in step 1 of the proof of Proposition G.1, corrected",
    claims={"parity": parity, "c": sum_of_c, "squares": sum_of_squares},
).proved_by
def positions(p: Script) -> None:
    p.have(forall(PositiveIntegers, lambda i: equal(c(i + 1), c(i) + t(i))))
    p.induct(forall(PositiveIntegers, lambda i: equal(total(i, lambda j: c(j)), c(i) * (c(i) + t(i)))))
    p.induct(
        forall(
            PositiveIntegers,
            lambda i: equal(total(i, lambda j: 3 * c(j) ** 2), 2 * c(i) ** 3 + 3 * t(i) * c(i) ** 2 + c(i)),
        )
    )


H = alternating(x=Vector(d), y=Scalar(), a=Scalar(value=0), b=Scalar(value=0))
no_covariate = forall(H.token, lambda i: equal(i.t * i.x, zeros(d)))
alternates = {
    "no covariate at a label": no_covariate,
    "no label at a covariate": forall(H.token, lambda i: equal((1 - i.t) * i.y, 0)),
}
EXAMPLE = {"d": 1, "N": 2, "x": [[1], [0], [2], [0], [3]], "y": [0, 1, 0, 1, 0]}


def hat(z: Term, height: Operand = 1) -> Term:
    """At a whole number z this is `height` if z = 0, and otherwise 0."""
    return relu(height * (z + 1)) - 2 * relu(height * z) + relu(height * (z - 1))


def weight(i: Term, j: Term) -> Term:
    """What the three heads of token i give to token j."""
    return 2 * hat(c(i) - c(j), t(i) * c(i)) / i


def source(i: Term) -> Term:
    """The token that holds the covariate of token i's example."""
    return 2 * c(i) - 1


def picks(W: Callable[[Term, Term], Term]) -> Term:
    """Among the covariate tokens, a label attends to its own alone, and a covariate to none."""

    def among_covariates(i: Term, j: Term) -> Term:
        own, other = equal(c(j), c(i)) & equal(W(i, j), t(i)), (c(j) <= c(i) - 1) & equal(W(i, j), 0)
        return equal(t(j), 1) | own | other

    return forall(2 * N + 1, lambda i: forall(i, lambda j: among_covariates(i, j)))


@Lemma(
    "bai23/prop-G.1/weights",
    title="The second layer's attention weights",
    source=f"{PAPER}; step 2 of the proof of Proposition G.1",
    claims={"weights": picks(weight)},
).proved_by
def second_difference(p: Script) -> None:
    p.use(positions, "parity")


W = function("W", arguments=2)


def x(j: Term) -> Term:
    return H.token[j].x


def spike(z: Term) -> Term:
    """The hat of height 1, written with the one kink that selects a term."""
    return 1 - Min(1, abs(z))


def for_entries(body: Callable[[Term, Term], Term]) -> Term:
    return forall(2 * N + 1, lambda i: forall(d, lambda k: body(i, k)))


@Lemma(
    "bai23/prop-G.1/copy",
    on=H,
    title="Such weights copy each covariate to its label",
    source=f"{PAPER}; step 2 of the proof of Proposition G.1",
    given=alternates | {"weights": picks(W)},
    claims={"copy": forall(2 * N + 1, lambda i: equal(x(i) + total(i, lambda j: W(i, j) * x(j)), x(source(i))))},
    points=[EXAMPLE | {"W": weight}],
).proved_by
def copying(p: Script) -> None:
    """The scores vanish at all positions but one, so one term of the sum is left."""

    def select(i: Term, place: Term, k: Term) -> Term:
        return total(i, lambda j: spike(j - place) * x(j)[k])

    own = p.have(for_entries(lambda i, k: equal(select(i, i, k), x(i)[k])))
    other = p.have(for_entries(lambda i, k: equal(select(i, source(i), k), x(source(i))[k])))
    p.use(positions, "parity")
    weights = p.have(
        forall(
            2 * N + 1,
            lambda i: forall(i, lambda j: equal(t(j), 1) | equal(spike(j - i) + W(i, j), spike(j - source(i)))),
        )
    )
    terms = p.have(
        for_entries(
            lambda i, k: forall(i, lambda j: equal((spike(j - i) + W(i, j)) * x(j)[k], spike(j - source(i)) * x(j)[k]))
        ),
        using=lambda i, k, j: [at(weights, i, j), at(no_covariate, j, k)],
    )
    sums = p.have(
        for_entries(
            lambda i, k: equal(select(i, i, k) + total(i, lambda j: W(i, j) * x(j)[k]), select(i, source(i), k))
        ),
        using=lambda i, k: [at(terms, i, k)],
    )
    p.have(
        for_entries(lambda i, k: equal(x(i)[k] + total(i, lambda j: W(i, j) * x(j)[k]), x(source(i))[k])),
        using=lambda i, k: [at(fact, i, k) for fact in (sums, own, other)],
    )


def masked(*heads: Head) -> Attention:
    return Attention(*heads, mask="causal", normaliser="position")


def shifted(m: int, size: int) -> Head:
    return Head(query=[H.a, H.b], key=[H.one, -(H.c + m * H.one)], value={H.x: size * H.x})


averages = masked(Head(query=H.t, key=H.c, value={H.a: 3 * H.c}), Head(query=H.t, key=H.c, value={H.b: 2 * H.one}))
copy = Layer(masked(shifted(0, -4), shifted(1, 2), shifted(-1, 2)), MLP({H.a: -relu(H.a), H.b: -relu(H.b)}))
k = sizes("k")
READING = (
    "The construction needs two free rows, a and b, so D = d + 6. The first layer's values are printed one row too "
    "low, and the third key of the second layer is named like the second; both are read as intended. "
    "The paper prints what its MLPs do but not their matrices, so those are ours."
)

conversion = Proposition(
    "bai23/prop-G.1",
    Transformer(Layer(averages, MLP({H.a: -relu(H.t) / 2})), copy),
    on=H,
    title="Input format conversion",
    source=f"{PAPER}, Proposition G.1",
    given=alternates,
    maps={H.x: lambda i: x(source(i.index))},
    layers=exactly(2),
    heads=3,
    width=2,
    norm=12,
    claims={
        "sum of c": proof_step(equal(total(2 * k, lambda j: 2 * c(j)), 2 * k**2)),
        "sum of squares": proof_step(equal(total(2 * k, lambda j: 3 * c(j) ** 2), 2 * k**3 + k)),
    },
    points=[EXAMPLE | {"k": 1}],
    errata={
        "map": "The first MLP rests on the two wrong sums, so the second layer mixes a covariate with its neighbour.",
        "sum of c": "The sum is 2k(k + 1). The printed value is that for floor(j/2).",
        "sum of squares": "The sum is k(k + 1)(2k + 1). The printed value is that for floor(j/2).",
    },
    notes=READING,
)

corrected = MLP({H.a: relu(H.t) - 3 * relu(H.b) / 2, H.b: -relu(H.t)})


@conversion.repaired(
    network=Transformer(Stated(Layer(averages, corrected), {H.a: H.t * H.c**2, H.b: H.t * H.c}), copy),
    claims=None,
    points=[EXAMPLE],
    notes=["Only the first MLP changes. The statement and its sizes stand.", READING],
).proved_by
def repaired_conversion(p: Script) -> None:
    p.use(second_difference)
    p.use(copying.at(W=weight))
    for claim in ("c", "squares"):
        p.use(positions, claim)
