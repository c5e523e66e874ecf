"""The layers that both constructions share: the offsets, the kernel, gradient descent and the read-out."""

from collections.abc import Callable, Mapping
from typing import Any

from attnproof import *
from attnproof.theorems.ching25 import SLIDES
from attnproof.theorems.ching25.descent import LeastSquares, c, lam_max
from attnproof.theorems.ching25.estimator import KERNEL, MONOMIALS, all_monomials, clip, d, h, length, offset
from attnproof.theorems.ching25.parameters import OURS, D, M, T, n, tau

READING = [
    OURS,
    KERNEL,
    MONOMIALS,
    "The layers are those of Bai et al. (2023), with skip connections and attention to all T = n + 1 tokens, "
    "divided by T. As displayed, the slides' MLP has no skip connection, and no token can read the query.",
    "The eigenvalue bounds, which the slides have with high probability, are hypotheses. The error is against the "
    "intercept of the weighted least squares solution. The prediction is not clipped.",
    "The offsets are clipped to [-1, 1], and h^(-d) is in the gradient layers. Neither changes the estimator.",
]
TWO_EXAMPLES = (
    {"d": 1, "p": 1, "n": 2, "h": 1, "M": 1, "tau": 2, "lam_min": "1/16", "lam_max": "1/4", "beta_star": [0.5, -1]}
    | {"x": [[0.5], [-0.5]], "y": [1, 0], "x_query": [0]}
    | all_monomials(1, 1)
)


def tokens(more: Mapping[str, SlotKind], *, blank: bool) -> Tokens:
    """The prompt, whose working slots are blank; or the same layout with any data in them."""
    value = 0 if blank else None
    return Tokens(
        train=n,
        query=1,
        x=Vector(d),
        y=Scalar(at_most=M if blank else None, query=0),
        u=Vector(d, value=value),
        r=Scalar(value=value),
        z=Vector(D, value=value),
        w=Scalar(value=value),
        beta=Vector(D, value=value, shared=True),
        q=Constant(train=0, query=1),
        **more,
        one=Constant(1),
    )


def in_examples(H: Tokens, value: Callable[[Term], Term]) -> dict[Any, Any]:
    """A function of the offset in each example, and 0 in the query."""
    return {H.train: lambda j: value(offset(j.index)), H.query: 0}


def offset_slots(H: Tokens) -> dict[Term, Any]:
    return {H.x: H.x - H.query.x, H.u: in_examples(H, clip), H.r: in_examples(H, length)}


def offsets(H: Tokens) -> Stated:
    """Each token subtracts the query's x, and takes its clipped offset and that offset's length."""
    u = -H.x / h
    layer = Layer(
        Attention(Head(query=H.one, key=H.q, value={H.x: -T * H.x})),
        MLP({H.u: clip(u, relu, H.one), H.r: dot(ones(d), relu(u) + relu(-u))}),
    )
    return Stated(layer, offset_slots(H))


def kernel_score(token: Any) -> Term:
    """Its ReLU is the root of the kernel. That is 0 in the query, which so drops out of every later sum."""
    score: Term = token.one - token.r - token.q
    return score


def gradient_layer(H: Tokens, scale: Term) -> Attention:
    return Attention(
        Head(query=[sign * H.beta, -sign * H.one], key=[H.z, H.w], value={H.beta: -sign * T * scale / lam_max * H.z})
        for sign in (1, -1)
    )


def solver(H: Tokens, problem: LeastSquares) -> Transformer:
    """tau gradient steps, and a layer that moves the intercept to y."""
    return Transformer(
        Repeat(gradient_layer(H, problem.scale), tau, slots=lambda t: {H.beta: problem.beta(t)}),
        MLP({H.y: relu(H.beta[1]) - relu(-H.beta[1])}),
    )


def final_slots(H: Tokens, problem: LeastSquares) -> dict[Term, Any]:
    return {
        H.y: H.y + problem.beta(tau)[1],
        **offset_slots(H),
        H.z: {H.train: lambda j: problem.z(j.index)},
        H.w: {H.train: lambda j: problem.w(j.index)},
        H.beta: problem.beta(tau),
    }


bandwidth_norm = define("B_h", 2 / h + 2 * T / (n * h**d * lam_max))  # the part of either norm that grows as h falls

pairs = Tokens(train=n, query=1, z=Vector(D, query=0), w=Scalar(query=0), beta=Vector(D, shared=True), one=Constant(1))
gradient_step = Proposition(
    "ching25/gradient-step",
    gradient_layer(pairs, c),
    on=pairs,
    title="Two heads take one step of gradient descent",
    source=f"{SLIDES}, step 2 of the construction",
    maps={pairs.beta: LeastSquares(lambda j: pairs.train[j].z, lambda j: pairs.train[j].w, c).step(pairs.beta)},
    layers=exactly(1),
    heads=exactly(2),
    norm=1 + 2 * T * c / lam_max,
    notes=[OURS, "The slides' loss has c = 1/n."],
)
