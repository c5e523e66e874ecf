"""Clipped transformers as a ball in P coordinates, in which the prediction is Lipschitz."""

from collections.abc import Callable
from typing import Any

from attnproof import *
from attnproof.theorems.attention import lipschitz_network
from attnproof.theorems.attention.arbitrary_weights import B, D, D_hidden, M, R, Weights, clip
from attnproof.theorems.attention.lipschitz_network import ByLayer, entering, lipschitz_constant, runs
from attnproof.theorems.probability.uniform import seminorm

L, P, N = sizes("L P N")
B_y, e = positive("B_y"), vectors("e", D)
Q, K, V = function("Q K V", arguments=3, shape=(D, D))  # of the coordinates theta, the layer and the head
W_1, W_2 = function("W_1", arguments=2, shape=(D_hidden, D)), function("W_2", arguments=2, shape=(D, D_hidden))
prompt = random_variables("Z", arguments=2, shape=D)
states = random_variables("H", arguments=4, shape=D)  # H(o, theta, l, i) is token i at the input of layer l

COORDINATES = (
    "The weights are any linear functions of P coordinates theta. One coordinate for each entry gives the whole "
    "class, with P = L(3MD^2 + 2DD'); without MLPs, P = 3LMD^2. Fewer heads or units are zeros. N counts the query "
    "too, and the prediction is read along any vector e of length at most 1."
)


def parameter_count(L: Operand, M: Operand, D: Operand, width: Operand) -> Operand:
    return L * (3 * M * D**2 + 2 * D * width)


def weights(theta: Term, l: Term) -> Weights:
    return Weights(
        lambda m: Q(theta, l, m), lambda m: K(theta, l, m), lambda m: V(theta, l, m), W_1(theta, l), W_2(theta, l)
    )


def is_linear(matrix: Callable[..., Term], *place: Term) -> Term:
    def combines(a: Term, u: Term, v: Term) -> Term:
        return equal(matrix(a * u + v, *place), a * matrix(u, *place) + matrix(v, *place))

    return forall(Reals, lambda a: forall(Vectors(P), lambda u, v: combines(a, u, v)))


size = define("size", lambda theta: largest(L, lambda l: weights(theta, l).layer_norm))
distance = define("dist", lambda u, v: largest(L, lambda l: weights(u, l).minus(weights(v, l)).layer_norm))
linear = {
    "linear heads": forall(
        L, lambda l: forall(M, lambda m: is_linear(Q, l, m) & is_linear(K, l, m) & is_linear(V, l, m))
    ),
    "linear MLPs": forall(L, lambda l: is_linear(W_1, l) & is_linear(W_2, l)),
}
of_the_difference = forall(Vectors(P), lambda u, v: distance(u, v) <= size(u - v))
NO_WEIGHTS = {
    **dict.fromkeys((Q, K, V), lambda theta, l, m: zeros(D, D)),
    W_1: lambda theta, l: zeros(D_hidden, D),
    W_2: lambda theta, l: zeros(D, D_hidden),
}
is_a_norm = seminorm(size, P) & of_the_difference

clip_y = define("clip_y", lambda s: Max(Min(s, B_y), -B_y))
Lambda = define("Lambda", lipschitz_constant(B, R, L))
reading = forall(Vectors(D), lambda a, b: abs(clip_y(dot(e, a)) - clip_y(dot(e, b))) <= norm(a - b))
read_out = {"read-out": norm(e) <= 1}


read_out_is_nonexpansive = Lemma(
    "attention/read-out-is-nonexpansive",
    title="The clipped read-out does not expand",
    explicit=True,
    given=read_out,
    claims={"bound": reading},
)


def tokens(o: Term, theta: Term) -> ByLayer:
    return lambda l, i: states(o, theta, l, i)


def runs_on(o: Term, theta: Term) -> Term:
    def layer(l: Term, i: Term) -> Term:
        return weights(theta, l).mlp(weights(theta, l).attention(entering(tokens(o, theta), l), i))

    start = forall(N, lambda i: equal(states(o, theta, 1, i), clip(prompt(o, i))))
    return start & runs(tokens(o, theta), layer).args[1]


def last(o: Term, theta: Term) -> Term:
    return states(o, theta, L + 1, N)


prediction = define("y_hat", lambda o, theta: clip_y(dot(e, last(o, theta))))
every_run = forall(Outcomes, lambda o: forall(Vectors(P), lambda theta: runs_on(o, theta)))
clipped_transformers = linear | read_out | {"runs": every_run}


def by_name(o: Term, theta: Term, suffix: str = "") -> dict[str, Any]:
    values = {
        "Q": lambda l, m: Q(theta, l, m),
        "K": lambda l, m: K(theta, l, m),
        "V": lambda l, m: V(theta, l, m),
        "W_1": lambda l: W_1(theta, l),
        "W_2": lambda l: W_2(theta, l),
        "h": tokens(o, theta),
    }
    return {name + suffix: value for name, value in values.items()}


def in_the_class(u: Term, v: Term) -> Term:
    return (size(u) <= B) & (size(v) <= B)


def for_pairs(body: Callable[[Term, Term, Term], Term]) -> Term:
    return forall(Outcomes, lambda o: forall(Vectors(P), lambda u, v: implies(in_the_class(u, v), body(o, u, v))))


lipschitz = for_pairs(lambda o, u, v: abs(prediction(o, u) - prediction(o, v)) <= Lambda * size(u - v))


@Lemma(
    "attention/prediction-is-lipschitz",
    title="The clipped prediction is Lipschitz in the coordinates of the weights",
    explicit=True,
    given=clipped_transformers,
    claims={"norm axioms": is_a_norm, "bound": lipschitz},
    premises=[assumed("A maximum of sums of operator norms of linear maps is a seminorm", is_a_norm)],
    instances=[NO_WEIGHTS],
    notes=[COORDINATES, "The kernel has no upper bounds on operator norms, and so no triangle inequality for them."],
).proved_by
def prediction_is_lipschitz(p: Script) -> None:
    p.use(read_out_is_nonexpansive.at(...))
    p.use(
        lambda o, u, v: lipschitz_network.network_is_lipschitz.at(
            ..., x=lambda i: prompt(o, i), **by_name(o, u), **by_name(o, v, "_hat")
        ),
        over=(Outcomes, Vectors(P), Vectors(P)),
        when=lambda o, u, v: in_the_class(u, v) & runs_on(o, u) & runs_on(o, v),
    )
    p.have(lipschitz, using=lambda o, u, v: [at(reading, last(o, u), last(o, v)), at(of_the_difference, u, v)])
