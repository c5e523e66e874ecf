"""The first layers of Theorem M.2: K runs of gradient descent on the training split, one for each ridge penalty."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.convex_analysis import convergence
from attnproof.theorems.bai23.prompts import Bw, Bx, By, R, d
from attnproof.theorems.bai23.selection.split import K, N, Nt, Nv, tokens

alpha, beta = nonnegative("alpha beta")
eps = positive("eps")
PROOF = f"{PAPER}, the proof of Theorem M.2"


def split_prompt(w: SlotKind) -> Tokens:
    return tokens(x=Vector(d, norm_at_most=Bx), y=Scalar(at_most=By, query=0), w=w, f=Vector(K, value=0))


prompt, H = split_prompt(Rows(K, d, value=0)), split_prompt(Rows(K, d, shared=True, norm_at_most=Bw))
loss = define("L", lambda w, lam: mean(H.train, lambda j: (dot(w, j.x) - j.y) ** 2) / 2 + lam / 2 * norm(w) ** 2)
gradient = define("grad", lambda w, lam: mean(H.train, lambda j: (dot(w, j.x) - j.y) * j.x) + lam * w)
Sigma = define("Sigma", mean(H.train, lambda j: outer(j.x, j.x)))
well_conditioned = {
    "order": alpha <= beta,
    "smallest eigenvalue": eigenvalues_at_least(alpha, Sigma),
    "largest eigenvalue": eigenvalues_at_most(beta, Sigma),
}


def descent(lam: Term, t: Operand) -> Term:
    iterate: Term = sequence("w_GD", start=zeros(d), step=lambda t, w: w - gradient(w, lam) / (beta + lam))(t)
    return iterate


mu, kappa, steps, w_star = nonnegative("mu"), positive("kappa"), naturals("T"), vectors("w_star", d)
bounded = forall(Naturals, lambda t: norm(descent(mu, t)) <= Bw)
accurate = norm(descent(mu, steps) - w_star) <= eps


@Lemma(
    "bai23/thm-M.2/descent",
    on=prompt,
    title="Gradient descent on the training split, for one penalty",
    source=PROOF,
    given=well_conditioned
    | {
        "finite condition number": alpha + mu > 0,
        "condition number": (beta + mu) / (alpha + mu) <= kappa,
        "steps": 2 * kappa * log(Bw / (2 * eps)) <= steps,
        "ridge solution": minimises(w_star, lambda w: loss(w, mu)),
        "bounded solution": norm(w_star) <= Bw / 2,
    },
    claims={"bounded": bounded, "accurate": accurate},
).proved_by
def one_candidate(p: Script) -> None:
    own = (beta + mu) / (alpha + mu)
    ridge = {"L": lambda w: loss(w, mu), "grad": lambda w: gradient(w, mu), "alpha": alpha + mu, "beta": beta + mu}
    p.use(convergence.at(**ridge, w_0=zeros(d), w_star=w_star), "distance")
    p.have(forall(Naturals, lambda t: norm(descent(mu, t) - w_star) <= exp(-t / (2 * own)) * norm(w_star)))


lam, eta = family("lam eta", K)


def solver(k: Term, examples: Term = Nt) -> list[Head]:
    """The three heads of Theorem C.1, on the k-th row of w."""
    return [
        *(
            Head(
                query=[s * H.w[k] / 2, -s * H.one / 2, -2 * H.one],
                key=[H.x, H.y, R * (H.one - H.t)],
                value={H.w[k]: -2 * s * eta(k) * (N + 1) / examples * H.x},
            )
            for s in (1, -1)
        ),
        Head(query=H.one, key=H.one, value={H.w[k]: -eta(k) * lam(k) * H.w[k]}),
    ]


W = matrices("W", K, d)
within_the_gate = Lemma(
    "bai23/thm-M.2/predictions",
    on=prompt,
    title="Bounded candidates make bounded predictions",
    source=PROOF,
    given={"bounded candidates": forall(K, lambda k: norm(W[k]) <= Bw)},
    claims={"predictions": forall(K, lambda k: abs(dot(W[k], H.x)) <= R)},
)

parallel_step = Lemma(
    "bai23/thm-M.2/step",
    Attention(heads(K, solver)),
    on=H,
    title="One step of gradient descent for each of K penalties",
    source=PROOF,
    maps={H.w: stack(K, lambda k: H.w[k] - eta(k) * gradient(H.w[k], lam(k)))},
    proof=lambda p: p.use(within_the_gate.at(W=H.query.w)),
)

read_outs = Attention(heads(K, lambda k: [Head(query=H.x, key=s * H.w[k], value={H.f[k]: s * H.one}) for s in (1, -1)]))

penalties, finite = forall(K, lambda k: lam(k) >= 0), forall(K, lambda k: alpha + lam(k) > 0)


def step_size(k: Term) -> Term:
    return 1 / (beta + lam(k))


def gradient_value(k: Term) -> Term:
    return abs(2 * step_size(k) * (N + 1) / Nt)


def decay_value(k: Term) -> Term:
    return abs(step_size(k) * lam(k))


solver_values = 2 * total(K, gradient_value) + total(K, decay_value)
all_values = 8 * N / Nt * total(K, step_size) + 3 * N * K / Nv  # bounds the value matrices of any one layer


solver_norms = Lemma(
    "bai23/thm-M.2/norms",
    title="The norms of the K solvers' value matrices",
    source=PROOF,
    given={"order": alpha <= beta, "penalties": penalties, "finite condition numbers": finite},
    claims={"values": (solver_values <= all_values) & (all_values >= 3 * N * K / Nv)},
)
