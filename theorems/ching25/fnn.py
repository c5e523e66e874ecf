"""The FNN construction: MLPs approximate the weighted monomials, and attention runs gradient descent on them."""

from typing import Any

from attnproof import *
from attnproof.theorems.ching25 import SLIDES, layers, product as products
from attnproof.theorems.ching25.descent import LeastSquares, entrywise, feature_error, kappa, optimisation_error
from attnproof.theorems.ching25.estimator import (
    MONOMIALS,
    TABLE,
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
    length,
    next_factors,
    offset,
    prompt,
    root_kernel,
    tables,
    u,
    weighted,
)
from attnproof.theorems.ching25.layers import READING, final_slots, in_examples, kernel_score, offsets, solver, tokens
from attnproof.theorems.ching25.parameters import OURS, D, M, T, n, provided, tau
from attnproof.theorems.ching25.product import by_entries, delta, multiplication, product, product_error, sign

(lam_max, h), (d, p, L, N) = positive("lam_max h"), sizes("d p L N")
scratch = {
    "z_plus": Vector(D, value=0),
    "z_minus": Vector(D, value=0),
    "w_plus": Scalar(value=0),
    "w_minus": Scalar(value=0),
}
H, G = tokens(scratch, blank=True), tokens(scratch, blank=False)
STEP_ONE = f"{SLIDES}, step 1 of the approximate construction"
table = matrices("E", D, d)

label_layers = Proposition(
    "ching25/fnn/label",
    multiplication(G, G.w, G.y / M, G.w_plus, G.w_minus, scale=M),
    on=G,
    title="L + 2 MLP layers multiply the weight by the label",
    source=STEP_ONE,
    maps={G.w: M * product(G.w / M, G.y / M)},
    notes=OURS,
)
factor_layers = Proposition(
    "ching25/fnn/factor",
    multiplication(G, G.z, factors(table, G.u, G.one), G.z_plus, G.z_minus),
    on=G,
    title="L + 2 MLP layers multiply each feature by a coordinate of the offset",
    source=STEP_ONE,
    maps={G.z: by_entries(product, G.z, factors(table, G.u))},
    notes=OURS,
)


chained = define(  # what stands in for weighted(u, l)
    "Z",
    lambda u, l: sequence(
        "Pi_hat", start=root_kernel(u) * ones(D), step=lambda l, Z: by_entries(product, Z, next_factors(u, l))
    )(l),
)


def weighted_label(u: Term, y: Term) -> Term:
    return M * product(root_kernel(u), y / M)


close_features = forall(D, lambda k: abs(chained(u, p)[k] - weighted(u, p)[k]) <= p * delta)
close_label = forall(
    Reals, lambda y: implies(abs(y) <= M, abs(weighted_label(u, y) - root_kernel(u) * y) <= M * p * delta)
)


@Lemma(
    "ching25/fnn/features",
    title="The errors of p products add up",
    source=STEP_ONE,
    given=tables,
    claims={"features": close_features, "labels": close_label},
    points=[TABLE | {"u": [0.5, 0.25], "M": 1, "N": 2, "L": 1}],
    notes=[OURS, MONOMIALS],
).proved_by
def feature_errors(s: Script) -> None:
    """The error of a product grows factor by factor."""

    def invariant(l: Term) -> Term:
        Z, z = chained(u, l), weighted(u, l)
        return forall(D, lambda k: implies(l <= p, (abs(Z[k]) <= 1) & (abs(Z[k] - z[k]) <= l * delta)))

    adds = s.have(
        forall(
            Reals,
            lambda Z, z, f, Y, y, e, more: provided(
                abs(f) <= 1, abs(Z - z) <= e, abs(Y - Z * f) <= more, equal(z * f, y), then=abs(Y - y) <= e + more
            ),
        )
    )
    small = s.have(abs(root_kernel(u)) <= 1, using=[length(u) >= 0])
    close, bounded, window = s.use(product_error), s.use(clipping, "range"), s.use(clipping, "window")

    def one_more(l: Term, k: Term) -> list[Any]:
        Z, f = chained(u, l)[k], next_factors(u, l)[k]
        step = at(adds, Z, weighted(u, l)[k], f, product(Z, f), weighted(u, l + 1)[k], l * delta, delta)
        return [small, l <= p, at(invariant(l), k), at(bounded, l, k), at(window, l, k), at(close, Z, f), step]

    s.induct(forall(Naturals, invariant), using=one_more)
    s.have(close_features)
    s.have(close_label, using=lambda y: [at(close, root_kernel(u), y / M)])


feature_hat = define("z_hat", lambda j: chained(offset(j), p))
label_hat = define("w_hat", lambda j: weighted_label(offset(j), prompt.train[j].y))
computed = LeastSquares(feature_hat, label_hat, fit.scale, "_hat")
relative_error = define("eps", p * delta * sqrt(D / (h**d * lam_max)))
fnn_error = define("E_fnn", optimisation_error(tau) + feature_error(tau, relative_error))


def sums_in_the_norm(s: Script) -> None:
    """Those of the knots, the slopes and the tables."""
    s.use(products.zigzag_identity, "signs")
    signs = s.have(total(N, lambda k: sign(k) ** 2) <= N, using=[forall(N, lambda k: sign(k) ** 2 <= 1)])
    s.have(signs & forall(L, lambda m: N ** (2 * (m - 1)) >= 1))

    def rows(l: Term, k: Term) -> Term:
        return total(d, lambda a: E(l)[k, a])

    def squares(l: Term, k: Term) -> Term:
        return total(d, lambda a: E(l)[k, a] ** 2)

    each = s.have(
        forall(
            p, lambda l: forall(D, lambda k: forall(d, lambda a: (E(l)[k, a] >= 0) & (E(l)[k, a] ** 2 <= E(l)[k, a])))
        )
    )
    row = s.have(
        forall(p, lambda l: forall(D, lambda k: (squares(l, k) <= 1) & (rows(l, k) ** 2 <= 1))),
        using=lambda l, k: [at(each, l, k)],
    )
    s.have(
        forall(p, lambda l: (total(D, lambda k: squares(l, k)) <= D) & (total(D, lambda k: rows(l, k) ** 2) <= D)),
        using=lambda l: [at(row, l)],
    )


kernel_layer = Stated(
    MLP({H.z: relu(kernel_score(H)) * ones(D), H.w: M * relu(kernel_score(H))}),
    {H.z: in_examples(H, lambda u: chained(u, 0)), H.w: in_examples(H, lambda u: M * root_kernel(u))},
)


@Theorem(
    "ching25/fnn",
    Transformer(
        offsets(H),
        kernel_layer,
        label_layers,
        Repeat(
            lambda l: factor_layers.at(E=E(l + 1)), p, slots=lambda l: {H.z: in_examples(H, lambda u: chained(u, l))}
        ),
        solver(H, computed),
    ),
    on=H,
    title="Local polynomial regression, with approximate monomials by MLPs",
    source=f"{SLIDES}, the approximate (FNN) construction",
    given=tables | fit.good_event | {"small errors": 9 * kappa * relative_error <= 1},
    maps=final_slots(H, computed),
    layers=exactly((p + 1) * (L + 2) + tau + 3),
    heads=exactly(2),
    width=exactly(Max(4 * d, 2 * (N + 1) * D)),
    dimension=exactly(2 * d + 4 * D + 7),
    norm=T + 3 + 5 * sqrt(D) + 3 * sqrt(d) + 3 * sqrt(N * D) + 4 * (N * sqrt(N) + M) + 2 / M + layers.bandwidth_norm,
    error=lambda out: abs(out.prediction - estimator) <= fnn_error,
    points=[layers.TWO_EXAMPLES | {"N": 2, "L": 3}],
    defaults=all_monomials,
    notes=[
        *READING,
        "Each product is wrong by at most delta = N^(-2L)/4, where the slides have O(N^(-L)). "
        "The hypothesis of small errors is ours. For N >= 2 it holds once L is of order log(1/h).",
    ],
).proved_by
def fnn(s: Script) -> None:
    sums_in_the_norm(s)
    for_each_label(s, constant_feature, "labels", fit.bounded_labels)
    for_each_label(s, feature_errors, "labels", forall(n, lambda j: abs(label_hat(j) - label(j)) <= M * p * delta))
    s.use(lambda j: feature_errors.at(u=offset(j)), "features", over=n)
    errors = {"xi": lambda j: feature_hat(j) - feature(j), "omega": lambda j: label_hat(j) - label(j)}
    s.use(entrywise.at(z=feature, w=label, c=fit.scale, e=p * delta, eps=relative_error, **errors))
