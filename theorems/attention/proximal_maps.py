"""An MLP computes the proximal map of the l1 norm, of the squared l2 norm, and of a box."""

from attnproof import *

d, eta = sizes("d"), positive("eta")
lam, B = nonnegative("lam"), positive("B")
H = Tokens(token=1, w=Vector(d), one=Constant(1))
z = H.token.w


def l1(v: Term) -> Term:
    return total(v.shape[0], lambda k: abs(v[k]))


def soft(v: Term, level: Term) -> Term:
    return relu(v - level) - relu(-v - level)


def soft_threshold(tokens: Tokens, level: Term) -> MLP:
    w, one = tokens.w, tokens.one
    return MLP({w: relu(w - level * one) - relu(-w - level * one) - relu(w) + relu(-w)})


def cost(v: Term, penalty: Operand) -> Term:
    return eta * penalty + norm(v - z) ** 2 / 2


def in_box(v: Term) -> Term:
    return forall(d, lambda k: abs(v[k]) <= B)


mlp_soft_thresholds = Proposition(
    "attention/mlp-soft-thresholds",
    soft_threshold(H, eta * lam),
    on=H,
    title="The proximal map of the l1 norm",
    explicit=True,
    maps={H.w: soft(H.w, eta * lam)},
    claims={"prox": lambda out: minimises(out.token.w, lambda v: cost(v, lam * l1(v)))},
    width=4 * d,
    norm=4 + sqrt(2 * d) * eta * lam,
)

mlp_shrinks = Proposition(
    "attention/mlp-shrinks",
    MLP({H.w: eta * lam / (1 + eta * lam) * (relu(-H.w) - relu(H.w))}),
    on=H,
    title="The proximal map of the squared l2 norm",
    explicit=True,
    maps={H.w: H.w / (1 + eta * lam)},
    claims={"prox": lambda out: minimises(out.token.w, lambda v: cost(v, lam / 2 * norm(v) ** 2))},
    width=2 * d,
    norm=2 + 2 * eta * lam,
)

mlp_projects_on_a_box = Proposition(
    "attention/mlp-projects-on-a-box",
    MLP({H.w: relu(-H.w - B * H.one) - relu(H.w - B * H.one)}),
    on=H,
    title="The projection onto a box",
    explicit=True,
    maps={H.w: Max(-B, Min(B, H.w))},
    claims={
        "prox": lambda out: (
            in_box(out.token.w) & forall(Vectors(d), lambda v: implies(in_box(v), cost(out.token.w, 0) <= cost(v, 0)))
        )
    },
    width=2 * d,
    norm=sqrt(2) * (1 + Max(1, sqrt(d) * B)),
)
