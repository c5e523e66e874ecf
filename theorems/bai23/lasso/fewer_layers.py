"""Theorem L.2: on a well-conditioned Lasso, the transformer of Theorem C.2 needs far fewer layers."""

from attnproof import *
from attnproof.theorems.attention.proximal_maps import l1
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.ridge import Sigma, read_out
from attnproof.theorems.bai23.lasso import descent
from attnproof.theorems.bai23.lasso.descent import EXAMPLE, READING, C, eps_N, error, gap, kappa, w_PGD
from attnproof.theorems.bai23.lasso.fitting import beta, eps, lasso_step
from attnproof.theorems.bai23.lasso.recovery import alpha, lam, mu, nu, s, w_lasso
from attnproof.theorems.bai23.prompts import Bx, By, d, energy, examples as data, prompt as H

B, any_C = positive("B_star C")
Bw = define("B_w", 2 * B + sqrt(nu / alpha))
R = define("R", Max(Bx * Bw, By, 1))
kappa_s = define("kappa_s", beta * B**2 / nu**2)


def printed_depth(C: Operand, r: Operand = 1) -> Term:
    """Before rounding, and with nu multiplied by r while lambda stays the same."""
    return C * (kappa_s / r**2 + kappa * (log(C * kappa_s / (r**2 * eps)) + r * nu * (eps_N / r) ** 2 / eps))


L = define("L", ceil(printed_depth(C)))
T = define("T", Max(1, ceil(descent.enough_steps)))


def network(steps: Term) -> Transformer:
    return Transformer(
        Repeat(
            lasso_step.at(eta=1 / beta, lam=lam, Bw=Bw),
            steps,
            slots=lambda t: {H.w: w_PGD(t)},
            invariant=lambda t: norm(w_PGD(t)) <= Bw,
        ),
        read_out.at(Bw=Bw),
    )


def iterates_stay_in_the_ball(p: Script) -> None:
    p.use(descent.solution)
    p.have(error <= sqrt(nu / alpha) / 2)
    p.have(norm(w_lasso) <= Bw / 2)
    p.use(descent.iterates, "bounded")


PROMPT = EXAMPLE | {"beta": 1, "B_star": 1, "Bx": 2, "By": 1, "x_query": [1, 0]}
claims = {
    "bounded solution": norm(w_lasso) <= Bw / 2,
    "prediction": lambda out: equal(out.prediction, dot(out.query.w, H.query.x)),
}
sharper_lasso = Theorem(
    "bai23/thm-L.2",
    network(Max(0, L - 1)),
    on=H,
    title="In-context Lasso with transformers with sharper convergence",
    source=f"{PAPER}, Theorem L.2",
    given=descent.well_conditioned,
    layers=exactly(L),
    heads=2,
    width=2 * d,
    norm=3 + R + (8 + 2 * lam) / beta,
    error=lambda out: gap(out.query.w) <= eps,
    claims={"depth": L >= 0} | claims,
    proof=iterates_stay_in_the_ball,
    points=[PROMPT | {"nu": 10**4, "eps": 0.01}, PROMPT | {"eps": 13570}],
    errata={
        "depth": "The formula is negative for large nu. In kappa_s it has nu^2, where Theorem L.1 has nu.",
        "layers": "No network has a negative number of layers.",
        "error": "Where the formula leaves no layer for a step, the output stays at 0.",
        "width": "The proof takes its MLP from Proposition H.1, which has 4d hidden units.",
        "norm": "The MLP adds at least 4 to the norm, and its thresholds add a term that grows like sqrt(d).",
    },
    notes=[
        "The universal constant is taken to be 5000. No other would do: see bai23/thm-L.2/depth.",
        "The network is that of Theorem C.2, so the MLP's matrices are ours.",
        READING,
    ],
)


@sharper_lasso.repaired(
    network=network(T),
    layers=exactly(T + 1),
    width=4 * d,
    norm=5 + sqrt(2) * R + (8 + sqrt(2 * d) * lam) / beta,
    claims=claims,
    points=[PROMPT | {"eps": 10**5}],
    notes=[
        "The number of steps is that of Theorem L.1, and at least 1. The width and norm are those of the repair of "
        "Theorem C.2; whether other weights meet the printed ones is not settled.",
        READING,
    ],
).proved_by
def repaired_sharper_lasso(p: Script) -> None:
    iterates_stay_in_the_ball(p)
    p.use(descent.sharper_convergence.at(T=T))


r = define("r", exp((abs(printed_depth(any_C)) + 1) / any_C))
strongly_convex = eigenvalues_at_least(alpha, Sigma)
still_curved = forall(Vectors(d), lambda v: alpha * norm(v) ** 2 - mu / r * l1(v) ** 2 <= energy(v))


@Lemma(
    "bai23/thm-L.2/depth",
    on=data,
    title="No universal constant makes the depth of Theorem L.2 positive",
    source=f"{PAPER}; a counterexample to Theorem L.2 for each C",
    given=descent.well_conditioned | {"smallest eigenvalue": strongly_convex},
    claims={
        "still well conditioned": still_curved & (32 * s * mu / r <= alpha),
        "negative": ceil(printed_depth(any_C, r)) < 0,
    },
    points=[EXAMPLE | {"beta": 1, "B_star": 1, "C": 1, "eps": 1}],
    notes="Take a problem that meets Assumption C and whose design has eigenvalues of at least alpha. Multiply nu by r "
    "and divide rho by r. Then lambda is the same, the two conditions on rho still hold, and the depth is negative.",
).proved_by
def no_constant_is_enough(p: Script) -> None:
    p.have(r >= 1)
