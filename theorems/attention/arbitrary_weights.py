"""A layer of ReLU attention and an MLP as a term in arbitrary weights, with its norm and its clipping."""

from collections.abc import Callable
from typing import NamedTuple

from attnproof import *

N = sizes("N")
D, D_hidden, M = sizes("D D_hidden M")
B, R = positive("B R")
Indexed = Callable[[Term], Term]


class Weights(NamedTuple):
    """One layer: M heads, and an MLP."""

    Q: Indexed
    K: Indexed
    V: Indexed
    W_1: Term
    W_2: Term

    def attention(self, h: Indexed, i: Term) -> Term:
        Q, K, V = self.Q, self.K, self.V
        return h(i) + total(M, lambda m: mean(N, lambda j: relu(dot(Q(m) @ h(i), K(m) @ h(j))) * (V(m) @ h(j))))

    def mlp(self, u: Term) -> Term:
        return u + self.W_2 @ relu(self.W_1 @ u)

    def clipped_layer(self, h: Indexed, i: Term) -> Term:
        return clip(self.mlp(self.attention(h, i)))

    def minus(self, other: "Weights") -> "Weights":
        return Weights(
            lambda m: self.Q(m) - other.Q(m),
            lambda m: self.K(m) - other.K(m),
            lambda m: self.V(m) - other.V(m),
            self.W_1 - other.W_1,
            self.W_2 - other.W_2,
        )

    @property
    def score_norm(self) -> Term:
        return largest(M, lambda m: Max(norm(self.Q(m)), norm(self.K(m))))

    @property
    def value_norm(self) -> Term:
        return total(M, lambda m: norm(self.V(m)))

    @property
    def attention_norm(self) -> Term:
        return self.score_norm + self.value_norm

    @property
    def mlp_norm(self) -> Term:
        return norm(self.W_1) + norm(self.W_2)

    @property
    def layer_norm(self) -> Term:
        return self.attention_norm + self.mlp_norm


def unknown_weights(suffix: str) -> Weights:
    Q, K, V = family(f"Q{suffix} K{suffix} V{suffix}", M, shape=(D, D))
    return Weights(Q, K, V, matrices(f"W_1{suffix}", D_hidden, D), matrices(f"W_2{suffix}", D, D_hidden))


clip = define("clip", lambda u: R / Max(R, norm(u)) * u)
theta, theta_hat = unknown_weights(""), unknown_weights("_hat")
change = theta.minus(theta_hat)
h, h_hat = family("h h_hat", N, shape=D)


def within(radius: Operand, tokens: Indexed) -> Term:
    """The norm of a sequence is the largest length of a token."""
    return forall(N, lambda i: norm(tokens(i)) <= radius)


def apart(distance: Operand, tokens: Indexed, others: Indexed) -> Term:
    return within(distance, lambda i: tokens(i) - others(i))
