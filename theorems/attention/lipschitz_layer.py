"""A whole layer with its clipping is Lipschitz in its weights and in its input."""

from attnproof import *
from attnproof.theorems.attention import lipschitz_attention
from attnproof.theorems.attention.arbitrary_weights import apart, change, clip, h, h_hat, theta, theta_hat, within
from attnproof.theorems.attention.lipschitz_attention import R_bar, attended, by_input, with_other_input
from attnproof.theorems.attention.lipschitz_mlp import TOKEN_BY_TOKEN, delta, mlp_is_lipschitz

(B, R), D = positive("B R"), sizes("D")


def B_Theta(B: Term, R: Term) -> Term:
    return define("B_Theta", B * R * (1 + B * R**2 + B**3 * R**2))


def B_H(B: Term, R: Term) -> Term:
    return define("B_H", (1 + B**2) * (1 + B**3 * R**2))


inside = forall(Vectors(D), lambda u: norm(clip(u)) <= R)
nearest = forall(Vectors(D), lambda u, v: implies(norm(v) <= R, dot(u - clip(u), v - clip(u)) <= 0))
nonexpansive = forall(Vectors(D), lambda u, v: norm(clip(u) - clip(v)) <= norm(u - v))


@Lemma(
    "attention/clipping-is-nonexpansive",
    title="Clipping is the projection onto the ball, and does not expand",
    explicit=True,
    claims={"inside": inside, "projection": nearest, "nonexpansive": nonexpansive},
).proved_by
def clipping_is_nonexpansive(p: Script) -> None:
    p.have(nearest)
    obtuse = p.have(
        forall(
            Vectors(D),
            lambda u, v, x, y: implies((dot(u - x, y - x) <= 0) & (dot(v - y, x - y) <= 0), norm(x - y) <= norm(u - v)),
        ),
        using=lambda u, v, x, y: [norm(u - v - x + y) >= 0],
    )
    against = p.have(
        forall(Vectors(D), lambda u, v: dot(u - clip(u), clip(v) - clip(u)) <= 0),
        using=lambda u, v: [at(nearest, u, clip(v))],
    )
    p.have(nonexpansive, using=lambda u, v: [at(against, u, v), at(against, v, u), at(obtuse, u, v, clip(u), clip(v))])


radius, reach = positive("radius"), nonnegative("reach")
after_attention = apart(reach, lambda i: clip(theta.mlp(h(i))), lambda i: clip(theta_hat.mlp(h_hat(i))))


@Lemma(
    "attention/clipped-mlp-moves-little",
    title="How far a clipped MLP moves with its weights and its input",
    explicit=True,
    given={
        "weights": theta.mlp_norm <= B,
        "other weights": theta_hat.mlp_norm <= B,
        "input": within(radius, h),
        "distance": apart(delta, h, h_hat),
        "both changes": B * radius * change.mlp_norm + (1 + B**2) * delta <= reach,
    },
    claims={"bound": after_attention},
).proved_by
def clipped_mlp_moves_little(p: Script) -> None:
    first = p.use(mlp_is_lipschitz.at(..., R=radius), "weights")
    second = p.use(mlp_is_lipschitz.at(..., W_1=theta_hat.W_1, W_2=theta_hat.W_2), "input")
    p.use(clipping_is_nonexpansive.at(...), "nonexpansive")
    chain = p.have(
        forall(Vectors(D), lambda u, v, w: norm(clip(u) - clip(w)) <= norm(u - v) + norm(v - w)),
        using=lambda u, v, w: [norm(u - w) <= norm(u - v) + norm(v - w)],
    )
    p.have(
        after_attention,
        using=lambda i: [
            at(first, i),
            at(second, i),
            at(chain, theta.mlp(h(i)), theta_hat.mlp(h(i)), theta_hat.mlp(h_hat(i))),
        ],
    )


def output(i: Term) -> Term:
    return clip(theta.mlp(attended(i)))


in_weights = apart(
    B_Theta(B, R) * change.layer_norm, output, lambda i: clip(theta_hat.mlp(lipschitz_attention.with_other_weights(i)))
)


def in_input(constant: Term) -> Term:
    return apart(constant * delta, output, lambda i: clip(theta.mlp(with_other_input(i))))


def attention_then_mlp(p: Script) -> None:
    p.use(lipschitz_attention.attention_is_lipschitz.at(...), "size")
    p.use(lipschitz_attention.attention_is_lipschitz.at(...), "weights")
    p.use(
        clipped_mlp_moves_little.at(
            ...,
            h=attended,
            h_hat=lipschitz_attention.with_other_weights,
            radius=R_bar,
            delta=lipschitz_attention.by_weights,
            reach=B_Theta(B, R) * change.layer_norm,
        )
    )


def sparse(rows: int, columns: int, entries: dict[tuple[int, int], Operand]) -> list[list[Operand]]:
    return [[entries.get((r + 1, c + 1), 0) for c in range(columns)] for r in range(rows)]


STEEP = {
    "Q": [sparse(4, 4, {(1, 1): 400, (2, 2): 400})],
    "K": [sparse(4, 4, {(1, 2): 400, (2, 1): 400})],
    "V": [sparse(4, 4, {(3, 1): 200})],
    "W_1": sparse(1, 4, {(1, 3): 200}),
    "W_2": sparse(4, 1, {(4, 1): 200}),
}
NUDGED = (
    STEEP
    | {f"{name}_hat": value for name, value in STEEP.items()}
    | {"D": 4, "D_hidden": 1, "M": 1, "N": 1, "B": 1000, "R": 1}
    | {"h": [[0.9, 0, 0, 0]], "h_hat": [[0.9, 1e-14, 0, 0]], "delta": 1e-14}
)


@Corollary(
    "attention/layer-is-lipschitz",
    title="A clipped layer is Lipschitz",
    explicit=True,
    given={
        "weights": theta.layer_norm <= B,
        "other weights": theta_hat.layer_norm <= B,
        "input": within(R, h),
        "other input": within(R, h_hat),
        "distance": apart(delta, h, h_hat),
    },
    claims={"weights": in_weights, "input": in_input(B_H(B, R))},
    points=[NUDGED],
    notes=TOKEN_BY_TOKEN,
).proved_by
def layer_is_lipschitz(p: Script) -> None:
    attention_then_mlp(p)
    p.use(lipschitz_attention.attention_is_lipschitz.at(...), "input")
    same_mlp = {"W_1_hat": theta.W_1, "W_2_hat": theta.W_2}
    p.use(
        clipped_mlp_moves_little.at(
            ..., **same_mlp, h=attended, h_hat=with_other_input, radius=R_bar, delta=by_input, reach=B_H(B, R) * delta
        )
    )
