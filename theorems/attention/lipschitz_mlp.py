"""An MLP layer is Lipschitz in its weights and in its input."""

from attnproof import *
from attnproof.theorems.attention.arbitrary_weights import apart, change, h, h_hat, theta, theta_hat, within

(B, R), (D, D_hidden) = positive("B R"), sizes("D D_hidden")
delta = nonnegative("delta")
TOKEN_BY_TOKEN = "A bound on a sequence is stated for each token, and delta is any bound on the distance of two inputs."

in_weights = apart(B * R * change.mlp_norm, lambda i: theta.mlp(h(i)), lambda i: theta_hat.mlp(h(i)))
in_input = apart((1 + B**2) * delta, lambda i: theta.mlp(h(i)), lambda i: theta.mlp(h_hat(i)))


@Lemma(
    "attention/mlp-is-lipschitz",
    title="An MLP layer is Lipschitz",
    explicit=True,
    given={
        "weights": theta.mlp_norm <= B,
        "other weights": theta_hat.mlp_norm <= B,
        "input": within(R, h),
        "other input": within(R, h_hat),
        "distance": apart(delta, h, h_hat),
    },
    claims={"weights": in_weights, "input": in_input},
    notes=TOKEN_BY_TOKEN,
).proved_by
def mlp_is_lipschitz(p: Script) -> None:
    """ReLU does not expand, so each matrix costs its operator norm."""
    W1, W2, W1_hat, W2_hat = theta.W_1, theta.W_2, theta_hat.W_1, theta_hat.W_2
    contracts = p.have(forall(Vectors(D_hidden), lambda u, v: norm(relu(u) - relu(v)) <= norm(u - v)))
    shrinks = p.have(forall(Vectors(D_hidden), lambda u: norm(relu(u)) <= norm(u)))
    p.have(forall(Vectors(D), lambda u: norm(W1 @ u) <= B * norm(u)))
    second = p.have(forall(Vectors(D_hidden), lambda u: norm(W2 @ u) <= B * norm(u)))
    second_hat = p.have(forall(Vectors(D_hidden), lambda u: norm(W2_hat @ u) <= B * norm(u)))
    p.have(forall(Vectors(D), lambda u: norm(change.W_1 @ u) <= norm(change.W_1) * norm(u)))
    moves = p.have(
        forall(Vectors(D), lambda u: norm(theta.mlp(u) - theta_hat.mlp(u)) <= B * change.mlp_norm * norm(u)),
        using=lambda u: [
            at(shrinks, W1 @ u),
            norm(change.W_2 @ relu(W1 @ u)) <= norm(change.W_2) * B * norm(u),
            at(contracts, W1 @ u, W1_hat @ u),
            at(second_hat, relu(W1 @ u) - relu(W1_hat @ u)),
        ],
    )
    p.have(in_weights, using=lambda i: [at(moves, h(i)), at(within(R, h), i)])
    stretches = p.have(
        forall(Vectors(D), lambda u, v: norm(theta.mlp(u) - theta.mlp(v)) <= (1 + B**2) * norm(u - v)),
        using=lambda u, v: [at(contracts, W1 @ u, W1 @ v), at(second, relu(W1 @ u) - relu(W1 @ v))],
    )
    p.have(in_input, using=lambda i: [at(stretches, h(i), h_hat(i))])
