"""An attention layer is Lipschitz in its weights and in its input."""

from collections.abc import Callable
from typing import Any

from attnproof import *
from attnproof.theorems.attention import arbitrary_weights
from attnproof.theorems.attention.arbitrary_weights import Indexed, Weights, apart, h, h_hat, theta, theta_hat, within
from attnproof.theorems.attention.lipschitz_mlp import delta

(B, R), (D, M, N) = positive("B R"), sizes("D M N")
q, k, v, q_hat, k_hat, v_hat = function("q k v q_hat k_hat v_hat", arguments=2, shape=D)
a, a_hat, gap = nonnegative("a a_hat gap")
c, c_hat, e = family("c c_hat e", M)
ByHead = Callable[[Term, Term], Term]


def for_each(body: ByHead) -> Term:
    return forall(M, lambda m: forall(N, lambda j: body(m, j)))


def near(u: Term, u_hat: Term) -> Term:
    return (norm(u) <= a) & (norm(u_hat) <= a_hat) & (norm(u - u_hat) <= gap)


def gates(s: Term, t: Term) -> Term:
    return (abs(s - t) <= (a + a_hat) * gap) & (abs(s + t) <= a**2 + a_hat**2)


def weights_on(m: Term, i: Term, j: Term) -> tuple[Term, Term]:
    """What token i gives to token j in head m, before and after the move."""
    return relu(dot(q(m, i), k(m, j))), relu(dot(q_hat(m, i), k_hat(m, j)))


def miss(m: Term, i: Term, j: Term) -> Term:
    before, after = weights_on(m, i, j)
    return before * v(m, j) - after * v_hat(m, j)


def bound(c: Term, e: Term) -> Term:
    return (a + a_hat) * gap * c / 2 + (a**2 + a_hat**2) * e / 2


def short(q: ByHead, k: ByHead, v: ByHead, scores: Term, values: Indexed) -> Term:
    return for_each(lambda m, j: (norm(q(m, j)) <= scores) & (norm(k(m, j)) <= scores) & (norm(v(m, j)) <= values(m)))


lengths = {
    "lengths": short(q, k, v, a, c),
    "other lengths": short(q_hat, k_hat, v_hat, a_hat, c_hat),
    "distances": short(
        lambda m, j: q(m, j) - q_hat(m, j),
        lambda m, j: k(m, j) - k_hat(m, j),
        lambda m, j: v(m, j) - v_hat(m, j),
        gap,
        e,
    ),
}
close = within(
    bound(total(M, c) + total(M, c_hat), total(M, e)), lambda i: total(M, lambda m: mean(N, lambda j: miss(m, i, j)))
)


@Lemma(
    "attention/heads-move-little",
    title="How far the heads' sum moves with its queries, keys and values",
    explicit=True,
    given=lengths,
    claims={"bound": close},
    instances=[dict.fromkeys((q, k, v, q_hat, k_hat, v_hat), lambda m, j: zeros(D))],
).proved_by
def heads_move_little(p: Script) -> None:
    """Each difference of products is split evenly between its factors, and the heads are summed."""
    product = p.have(forall(Reals, lambda s, t, x, y: implies((abs(s) <= x) & (abs(t) <= y), abs(s) * abs(t) <= x * y)))
    inner = p.have(
        forall(
            Vectors(D),
            lambda u, w: forall(Reals, lambda x, y: implies((norm(u) <= x) & (norm(w) <= y), abs(dot(u, w)) <= x * y)),
        )
    )
    scores = p.have(
        forall(
            Vectors(D), lambda x, y, u, w: implies(near(x, u) & near(y, w), gates(relu(dot(x, y)), relu(dot(u, w))))
        ),
        using=lambda x, y, u, w: [
            at(inner, u, w, a_hat, a_hat),
            at(inner, x - u, y, gap, a),
            at(inner, u, y - w, a_hat, gap),
        ],
    )
    triangle = p.have(forall(Vectors(D), lambda u, w: norm(u + w) <= norm(u) + norm(w)))
    gated = p.have(
        forall(
            Vectors(D),
            lambda u, w: forall(
                Reals,
                lambda s, t, x, y: implies(
                    gates(s, t) & (norm(u) + norm(w) <= x) & (norm(u - w) <= y), norm(s * u - t * w) <= bound(x, y)
                ),
            ),
        ),
        using=lambda u, w, s, t, x, y: [
            at(triangle, u, w),
            at(triangle, (s - t) / 2 * (u + w), (s + t) / 2 * (u - w)),
            at(product, s - t, norm(u + w), (a + a_hat) * gap, x),
            at(product, s + t, norm(u - w), a**2 + a_hat**2, y),
        ],
    )
    p.have(
        forall(N, lambda i: for_each(lambda m, j: norm(miss(m, i, j)) <= bound(c(m) + c_hat(m), e(m)))),
        using=lambda i, m, j: [
            *(at(fact, m, token) for fact in lengths.values() for token in (i, j)),
            at(scores, q(m, i), k(m, j), q_hat(m, i), k_hat(m, j)),
            at(gated, v(m, j), v_hat(m, j), *weights_on(m, i, j), c(m) + c_hat(m), e(m)),
        ],
    )
    head = p.have(
        forall(N, lambda i: forall(M, lambda m: norm(mean(N, lambda j: miss(m, i, j))) <= bound(c(m) + c_hat(m), e(m))))
    )
    p.have(close, using=lambda i: [at(head, i)])


R_bar = define("R_bar", R + B**3 * R**3)
attended = define("Attn", lambda i: theta.attention(h, i))
with_other_weights = define("Attn_theta", lambda i: theta_hat.attention(h, i))
with_other_input = define("Attn_H", lambda i: theta.attention(h_hat, i))
by_weights, by_input = B**2 * R**3 * arbitrary_weights.change.attention_norm, (1 + B**3 * R**2) * delta
in_weights, in_input = apart(by_weights, attended, with_other_weights), apart(by_input, attended, with_other_input)
bounded = within(R_bar, attended)


def read(weights: Weights, tokens: Indexed, radius: Term) -> tuple[ByHead, ByHead, ByHead, Term, Indexed]:
    """The queries, keys and values of a layer, and the bounds on their lengths."""
    return (
        lambda m, j: weights.Q(m) @ tokens(j),
        lambda m, j: weights.K(m) @ tokens(j),
        lambda m, j: weights.V(m) @ tokens(j),
        weights.score_norm * radius,
        lambda m: norm(weights.V(m)) * radius,
    )


projections_are_short = Lemma(
    "attention/projections-are-short",
    title="The lengths of the queries, keys and values",
    explicit=True,
    given={"input": within(delta, h)},
    claims={"bound": short(*read(theta, h, delta))},
)


def measured(p: Script, names: str, weights: Weights, tokens: Indexed, radius: Term) -> dict[str, Any]:
    p.use(projections_are_short.at(..., Q=weights.Q, K=weights.K, V=weights.V, h=tokens, delta=radius))
    return dict(zip(names.split(), read(weights, tokens, radius), strict=True))


@Lemma(
    "attention/attention-is-lipschitz",
    title="An attention layer is Lipschitz",
    explicit=True,
    given={
        "weights": theta.attention_norm <= B,
        "other weights": theta_hat.attention_norm <= B,
        "input": within(R, h),
        "other input": within(R, h_hat),
        "distance": apart(delta, h, h_hat),
    },
    claims={"weights": in_weights, "input": in_input, "size": bounded},
).proved_by
def attention_is_lipschitz(p: Script) -> None:
    b, s = (theta.score_norm), (theta.value_norm)
    first, second = measured(p, "q k v a c", theta, h, R), "q_hat k_hat v_hat a_hat c_hat"

    def against(other: dict[str, Any], weights: Weights, tokens: Indexed, radius: Term) -> Term:
        difference = measured(p, "q k v gap e", weights, tokens, radius)
        return p.use(heads_move_little.at(..., **first, **other, gap=difference["gap"], e=difference["e"]))

    against(measured(p, second, theta_hat, h, R), arbitrary_weights.change, h, R)
    p.have(3 * b**2 * s <= B**3)
    against(measured(p, second, theta, h_hat, R), theta, lambda j: h(j) - h_hat(j), delta)
    against(measured(p, second, theta, lambda j: zeros(D), term(0)), theta, h, R)
