"""The exact construction: attention builds the weighted monomials, and then runs gradient descent on them."""

from typing import Any

from attnproof import *
from attnproof.theorems.ching25 import SLIDES, layers
from attnproof.theorems.ching25.descent import optimisation, optimisation_error
from attnproof.theorems.ching25.estimator import (
    E,
    all_monomials,
    clipping,
    constant_feature,
    estimator,
    factors,
    feature,
    fit,
    for_each_label,
    label,
    offset,
    tables,
    weighted,
)
from attnproof.theorems.ching25.layers import READING, final_slots, in_examples, kernel_score, offsets, solver, tokens
from attnproof.theorems.ching25.parameters import OURS, D, T, n, provided, ramp, tau
from attnproof.theorems.ching25.selection import attended, in_each_coordinate, own_head, positions, selection

d, p = sizes("d p")
H, G = tokens(positions, blank=True), tokens(positions, blank=False)
STEP_ONE = f"{SLIDES}, step 1 of the exact construction"


@Proposition(
    "ching25/exact/kernel",
    Layer(Attention(own_head(G, kernel_score(G), {G.w: G.y})), MLP({G.z: relu(kernel_score(G)) * ones(D)})),
    on=G,
    title="One layer writes the root of the kernel, and the weighted label",
    source=STEP_ONE,
    given={"length": G.r >= 0},
    maps={G.z: G.z + ramp(kernel_score(G)), G.w: G.w + ramp(kernel_score(G)) * G.y},
    notes=OURS,
).proved_by
def kernel_layer(s: Script) -> None:

    def gain(i: Token) -> Term:
        score = kernel_score(i)
        return equal(attended(score, i.position, lambda j: G.train[j].y, G.query.y), ramp(score) * i.y)

    lemma = selection.at(gamma=1, v=lambda j: G.train[j].y, v_query=0)
    examples, query = s.use(lemma, "examples"), s.use(lemma, "query")
    s.have(
        forall(G.train, gain),
        using=lambda i: [kernel_score(G.train[i]) <= 1, at(examples, i, kernel_score(G.train[i]))],
    )
    s.have(gain(G.query[1]), using=[at(query, kernel_score(G.query))])


table = matrices("E", D, d)
clipped = forall(d, lambda a: abs(G.u[a]) <= 1)


@Proposition(
    "ching25/exact/factor",
    Attention(
        heads(d, lambda a: own_head(G, (G.one - G.u[a]) / 2, {G.z: -2 * vector(D, lambda k: table[k, a]) * G.z}))
    ),
    on=G,
    title="One layer multiplies each feature by a coordinate of the offset",
    source=STEP_ONE,
    given={"clipped offset": clipped},
    maps={G.z: G.z * factors(table, G.u)},
    heads=exactly(d),
    notes=[OURS, "Head a subtracts (1 - u[a]) z[k] from each feature k that marks the coordinate a."],
).proved_by
def factor_layer(s: Script) -> None:
    """One head multiplies each coordinate by its factor."""

    def score(i: Token, a: Term) -> Term:
        half: Term = (1 - i.u[a]) / 2
        return half

    def gain(i: Token, k: Term, a: Term) -> Term:
        return attended(score(i, a), i.position, lambda j: G.train[j].z[k], G.query.z[k])

    def each_head(i: Token, k: Term) -> Term:
        return forall(d, lambda a: equal(2 * table[k, a] * gain(i, k, a), table[k, a] * (1 - i.u[a]) * i.z[k]))

    def all_heads(i: Token, k: Term) -> Term:
        return equal(i.z[k] - 2 * total(d, lambda a: table[k, a] * gain(i, k, a)), i.z[k] * factors(table, i.u)[k])

    examples, query = in_each_coordinate(s, lambda j: j.z, G)
    opened = s.have(
        forall(
            Reals,
            lambda u, g, z, c: provided(
                abs(u) <= 1, equal(g, ramp((1 - u) / 2) * z), then=equal(2 * c * g, c * (1 - u) * z)
            ),
        )
    )

    def hints(i: Token, k: Term, a: Term, selected: Any) -> list[Any]:
        return [abs(i.u[a]) <= 1, score(i, a) <= 1, selected, at(opened, i.u[a], gain(i, k, a), i.z[k], table[k, a])]

    last = G.query[1]
    each = s.have(
        forall(G.train, lambda i: forall(D, lambda k: each_head(i, k))),
        using=lambda i, k, a: hints(G.train[i], k, a, at(examples, k, i, score(G.train[i], a))),
    )
    s.have(forall(G.train, lambda i: forall(D, lambda k: all_heads(i, k))), using=lambda i, k: [at(each, i, k)])
    each = s.have(
        forall(D, lambda k: each_head(last, k)), using=lambda k, a: hints(last, k, a, at(query, k, score(last, a)))
    )
    s.have(forall(D, lambda k: all_heads(last, k)), using=lambda k: [at(each, k)])


def descent_on_exact_features(s: Script) -> None:
    def largest_mark(l: Term, a: Term) -> Term:
        return largest(D, lambda k: 2 * T * abs(E(l)[k, a]))

    each = s.have(forall(p, lambda l: forall(d, lambda a: largest_mark(l, a) <= 2 * T)))
    s.have(forall(p, lambda l: total(d, lambda a: largest_mark(l, a)) <= 2 * d * T), using=lambda l: [at(each, l)])
    s.use(lambda j: clipping.at(u=offset(j)), "window", over=n)
    for_each_label(s, constant_feature, "labels", fit.bounded_labels)
    s.use(optimisation.at(z=feature, w=label, c=fit.scale), "intercept")


exact = Theorem(
    "ching25/exact",
    Transformer(
        offsets(H),
        kernel_layer,
        Repeat(
            lambda l: factor_layer.at(E=E(l + 1)), p, slots=lambda l: {H.z: in_examples(H, lambda u: weighted(u, l))}
        ),
        solver(H, fit),
    ),
    on=H,
    title="Local polynomial regression, with exact monomials by attention",
    source=f"{SLIDES}, the exact construction",
    given=tables | fit.good_event,
    maps=final_slots(H, fit),
    layers=exactly(p + tau + 3),
    heads=exactly(Max(d, 2)),
    width=exactly(4 * d),
    dimension=exactly(2 * d + 2 * D + 7),
    norm=2 * (d + 1) * T + 3 + sqrt(D) + layers.bandwidth_norm,
    error=lambda out: abs(out.prediction - estimator) <= optimisation_error(tau),
    proof=descent_on_exact_features,
    points=[layers.TWO_EXAMPLES],
    defaults=all_monomials,
    notes=[*READING, "The scores subtract numbers of size T^2, so floats lose about T^2 machine epsilons."],
)
