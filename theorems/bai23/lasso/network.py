"""The deterministic part of Theorem C.3: one network, whatever the sparsity, ends near the sparse vector."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.lasso import descent
from attnproof.theorems.bai23.lasso.descent import EXAMPLE, C, F, eps_N, error, error_bound, gap, w_PGD
from attnproof.theorems.bai23.lasso.fewer_layers import Bw as radius, iterates_stay_in_the_ball
from attnproof.theorems.bai23.lasso.fitting import beta, lam as penalty, proximal_descent, w
from attnproof.theorems.bai23.lasso.recovery import alpha, lam, nu, s, w_lasso, w_star
from attnproof.theorems.bai23.prompts import Bw, R, d, examples as H, prompt

B = positive("B_star")
T = sizes("T")

any_depth = Lemma(
    "bai23/thm-C.3/network",
    proximal_descent(T),
    on=prompt,
    title="The Lasso network predicts with an iterate that does not see the query",
    source=f"{PAPER}; the network of Theorem C.2, as section L.5 uses it",
    given={"bounded iterates": forall(T, lambda t: norm(w(t)) <= Bw)},
    layers=exactly(T + 1),
    heads=2,
    width=4 * d,
    norm=5 + sqrt(2) * R + (8 + sqrt(2 * d) * penalty) / beta,
    claims={"prediction": lambda out: equal(out.prediction, dot(w(T), prompt.query.x))},
    notes="The paper gives the size of the MLP but not its matrices, so those are ours.",
)


def steps(alpha: Operand, beta: Term, nu: Term, lam: Term) -> Term:
    """Enough for Theorem L.1 at the accuracy nu eps_N/4, for every s >= 1."""
    return C * (beta * B**2 / nu + beta / alpha * (log(4 * C * beta**2 * B**2 / lam**2) + 1))


@Lemma(
    "bai23/thm-C.3/iterate",
    on=H,
    title="The last iterate is near the sparse vector",
    source=f"{PAPER}; Part I of the proof of Theorem C.3",
    given=descent.well_conditioned | {"sparsity": s >= 1, "enough steps": T >= steps(alpha, beta, nu, lam)},
    claims={
        "bound": (norm(w_PGD(T) - w_star) ** 2 <= 326 * s * lam**2 / alpha**2)
        & forall(T, lambda t: norm(w_PGD(t)) <= radius)
    },
    points=[EXAMPLE | {"y": [0, 0], "w_star": [0, 0], "w_lasso": [0, 0], "beta": 1, "B_star": 1e-4, "T": 1}],
    notes="The number of steps does not depend on s. Proposition L.1 is not used: it asks for nu >= 1, "
    "and Theorem C.3 takes nu of the order of sigma^2.",
).proved_by
def last_iterate(p: Script) -> None:
    w_hat, eps, unit = w_PGD(T), nu * eps_N / 4, s * lam**2 / alpha**2
    apart = norm(w_hat - w_lasso)
    iterates_stay_in_the_ball(p)
    p.use(descent.sharper_convergence.at(T=T, eps=eps))
    p.use(error_bound.at(w=w_hat))
    arithmetic = p.have(
        forall(
            Reals, lambda g, D: implies((g <= eps) & implies(g <= nu / 100, D <= 8 * g / alpha + F), D <= 159 * unit)
        )
    )
    p.have(apart**2 <= 159 * unit, using=[at(arithmetic, gap(w_hat), apart**2)])
    p.have(norm(w_hat - w_star) ** 2 <= 2 * apart**2 + 2 * error**2, using=[norm(w_hat - 2 * w_lasso + w_star) >= 0])
