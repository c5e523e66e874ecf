"""The exact local polynomial transformer, with Chebyshev doubling in place of its gradient descent."""

from collections.abc import Mapping
from typing import Any

from attnproof import *
from attnproof.theorems.ching25.estimator import E, d, feature, fit, h, label, p, weighted
from attnproof.theorems.ching25.exact import H, descent_on_exact_features, exact, factor_layer, kernel_layer
from attnproof.theorems.ching25.layers import READING, in_examples, offset_slots, offsets
from attnproof.theorems.ching25.parameters import D, T, n, provided
from attnproof.theorems.improved import least_squares_doubling
from attnproof.theorems.improved.least_squares_doubling import THIRD, J, doublings, largest_rate, last, scalars
from attnproof.theorems.sums.ranges import up_to

SOURCE = "The Newton-Schulz iteration with Chebyshev's scaling, under the hypotheses of ching25/exact"
a, b = real("a b")
S = positive("S")  # ReLU is homogeneous, so a large rate can be shared between Q, K and V

# The slots of H, with any data. The query's features are 0, so no head needs a gate to leave it out.
F = Tokens(
    train=n,
    query=1,
    x=Vector(d),
    y=Scalar(),
    u=Vector(d),
    r=Scalar(),
    z=Vector(D, query=0),
    w=Scalar(),
    beta=Vector(D),
    **dict.fromkeys(("q", "cos", "sin", "one"), Scalar()),
)


def sum_of_products(query: Term, key: Term, value: Mapping[Term, Term], share: Term) -> Attention:
    """Adds the sum over all tokens of score times value, as z = relu(z) - relu(-z)."""
    return Attention(
        Head(
            query=sign * share * query,
            key=share * key,
            value={slot: sign * T / share**2 * added for slot, added in value.items()},
        )
        for sign in (1, -1)
    )


def fits(rate: Term, share: Term) -> Term:
    return (rate >= 0) & (T * rate <= share**3)


doubling_layer = Lemma(
    "improved/local-polynomial/layer",
    sum_of_products(F.z + F.beta, F.z, {F.beta: -a * (F.z + F.beta), F.w: -b * F.w}, S),
    on=F,
    title="One layer multiplies two polynomials of the design matrix",
    source=SOURCE,
    given={"rates": fits(a, S) & fits(b, S)},
    maps={
        F.beta: F.beta - a * total(F.train, lambda j: dot(F.z + F.beta, j.z) * (j.z + j.beta)),
        F.w: F.w - b * total(F.train, lambda j: dot(F.z + F.beta, j.z) * j.w),
    },
    heads=exactly(2),
    norm=5 * S,
)

solver = least_squares_doubling.Doubling(fit)
share = define("S", (T * fit.scale * largest_rate) ** THIRD)


def rates(t: Term) -> dict[str, Term]:
    return {"a": fit.scale * scalars(t).map_rate, "b": fit.scale * scalars(t).label_rate}


read_out = fit.scale * last.n / last.level


def doubled(t: Operand) -> dict[Term, Any]:
    return {H.w: {H.train: lambda j: solver.label(t, j.index)}, H.beta: {H.train: lambda j: solver.change(t, j.index)}}


def the_rates_fit(s: Script) -> None:
    s.use(doublings, "count")
    s.use(doublings, "divisors")
    growth = s.use(doublings, "growth")
    least_squares_doubling.cube_root(s, T * fit.scale * largest_rate)
    scaled = s.have(
        forall(Reals, lambda r, m, c, S: provided(r >= 0, r <= m, c > 0, equal(S**3, T * c * m), then=fits(c * r, S)))
    )

    def hint(rate: Term) -> Any:
        return at(scaled, rate, largest_rate, fit.scale, share)

    s.have(
        up_to(J, lambda t: fits(rates(t)["a"], share) & fits(rates(t)["b"], share)),
        using=lambda t: [at(growth, t), hint(scalars(t).map_rate), hint(scalars(t).label_rate)],
    )
    s.have(fits(read_out, share), using=[at(growth, J), hint(last.n / last.level)])


@exact.variant(
    id="improved/local-polynomial",
    network=Transformer(
        offsets(H),
        kernel_layer,
        Repeat(
            lambda l: factor_layer.at(E=E(l + 1)), p, slots=lambda l: {H.z: in_examples(H, lambda u: weighted(u, l))}
        ),
        Repeat(lambda t: doubling_layer.at(**rates(t), S=share), J, slots=doubled, invariant=solver.by_attention),
        sum_of_products(H.one, H.z[1], {H.y: read_out * H.w}, share),
    ),
    title="Local polynomial regression by Chebyshev doubling",
    source=SOURCE,
    maps={H.y: H.y + solver.beta[1], **offset_slots(H), H.z: {H.train: lambda j: feature(j.index)}, **doubled(J)},
    layers=exactly(p + J + 3),
    norm=2 * (d + 1) * T + 3 + sqrt(D) + 2 / h + 5 * share,
    notes=[
        "The method is classical, and the weights are ours. The tokens and the first p + 2 layers are those of "
        "ching25/exact. Here tau only sets the error, which is that proved for tau gradient steps.",
        "In example i, the slot beta holds a polynomial of A applied to z(i), and a linear function of z(i) is added "
        "to the label w.",
        "The term S of the norm grows like (kappa/h^d)^(1/3), up to a logarithm, where that of ching25/exact grows "
        "like 1/h^d and not with kappa.",
        *READING[1:],
        "The scores of the features subtract numbers of size T^2, so floats lose about T^2 machine epsilons.",
    ],
).proved_by
def local_polynomial(s: Script) -> None:
    the_rates_fit(s)
    descent_on_exact_features(s)
    for claim in ("attention", "intercept"):
        s.use(least_squares_doubling.least_squares.at(z=feature, w=label, c=fit.scale), claim)
