"""Corollary C.1: the transformer of Theorem C.1 has the excess risk of least squares."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.descent.ridge import ridge
from attnproof.theorems.bai23.linear.least_squares import best, clipped_loss, repaired_least_squares
from attnproof.theorems.bai23.linear.simulations import excess_rate, excess_risk
from attnproof.theorems.bai23.linear.tasks import READING, Task, assumption_A, clip, radius, task
from attnproof.theorems.bai23.prompts import Bx, By, N, d
from attnproof.theorems.probability.covariance import enough_for_covariance
from attnproof.theorems.probability.iterated import in_the_double_mean

B_star, K, lam_max, lam_min, sigma, C, R = positive("B_star K lam_max lam_min sigma C R")
A, y_hat = assumption_A, random_variables("y_hat", arguments=2)
rate = d * sigma**2 / N
delta = define("delta", Min(rate / By**2, 1))
Bw = define("B_w", 2 * radius(delta))
eps = define("eps", Min(By * delta, Bx * Bw / 4))
enough_examples = {"sample size": N >= enough_for_covariance(K, delta / 20)}


def parameters(eps: Term) -> dict[str, Any]:
    return {"lam": 0, "alpha": lam_min / 2, "beta": 2 * lam_max, "Bw": Bw, "eps": eps}


def on_prompt(task: Task, o: Term, q: Term, eps: Term = eps) -> Any:
    """Theorem C.1 on the sample o and the query q."""
    return ridge.at(
        **parameters(eps),
        x=lambda j: task.x(independent(o, j)),
        y=lambda j: task.y(independent(o, j)),
        x_query=task.x(q),
        w_ridge=task.w_LS(o),
    )


def runs(eps: Term) -> Any:
    return guarantee(lambda o, q: on_prompt(task, o, q, eps), "error", lambda o, q: {"y": y_hat(o, q)})


def network_loss(o: Term, q: Term) -> Term:
    return (clip(y_hat(o, q), By) - task.y(q)) ** 2


def linear(o: Term, q: Term) -> Term:
    return dot(task.w_LS(o), task.x(q))


def good(o: Term, task: Task = task) -> Term:
    return task.E_cov(o) & task.E_w(o, delta)


def spectrum(o: Term) -> Term:
    Sigma = mean(N, lambda j: outer(task.x(independent(o, j)), task.x(independent(o, j))))
    return eigenvalues_at_least(lam_min / 2, Sigma) & eigenvalues_at_most(2 * lam_max, Sigma)


def solved(o: Term) -> Term:
    return minimises(task.w_LS(o), lambda v: mean(N, lambda j: task.residual(v, independent(o, j)) ** 2) / 2)


def bounded(o: Term) -> Term:
    covariates = forall(N, lambda j: norm(task.x(independent(o, j))) <= Bx)
    return covariates & forall(N, lambda j: abs(task.y(independent(o, j))) <= By)


def near_least_squares(task: Task, o: Term, q: Term, prediction: Term) -> Term:
    return ~good(o, task) | (abs(prediction - dot(task.w_LS(o), task.x(q))) <= By * delta)


network = runs(eps)
accurate = forall(Outcomes, lambda o, q: near_least_squares(task, o, q, y_hat(o, q)))
EXAMPLE = dict.fromkeys(("d", "K", "B_x", "B_y", "B_star", "lam_min", "lam_max"), 1) | {"sigma": 30, "N": 900}
ONE_TASK = [EXAMPLE | {"S": [[1]], "w_star": [0]}]


@Lemma(
    "bai23/cor-C.1/accuracy",
    title="On the good event, the network is near least squares",
    source=f"{PAPER}, inequality (27)",
    given=A | enough_examples | {"network": network},
    claims={"bound": accurate & (probability(lambda o: good(o)) >= 1 - delta / 10)},
    points=ONE_TASK,
).proved_by
def accuracy(p: Script) -> None:
    p.use(repaired_least_squares.at(R=By, delta=delta), "b")
    p.have(forall(Outcomes, lambda o: implies(task.E_cov(o), spectrum(o))))
    p.have(
        forall(Outcomes, solved),
        using=lambda o, v: [
            at(A["least squares"], o, v - task.w_LS(o)),
            task.sample_variance(o, v - task.w_LS(o)) >= 0,
        ],
    )
    p.have(
        forall(Outcomes, bounded),
        using=lambda o, j: [at(A[name], independent(o, j)) for name in ("covariates", "labels")],
    )


L_star, least_squares_risk = nonnegative("L_star risk")
split = Lemma(
    "bai23/cor-C.1/split",
    title="From the risk of least squares to that of the transformer",
    source=f"{PAPER}; step (i) in the proof of Corollary C.1",
    given={"least squares": least_squares_risk <= 2 * L_star + rate},
    claims={"bound": proof_step(2 * rate + 2 * least_squares_risk <= 2 * L_star + C * rate)},
    points=[{"C": 100, "d": 1, "sigma": 1, "N": 1000, "L_star": 0.5, "risk": 1}],
    errata={
        "bound": "Splitting the square doubles the risk of least squares, so for every C a large N breaks the step."
    },
    notes="L_star is L_P(w_star), which has the factor 1/2. The point is that of independent signs x and y.",
)


def clipping_gap(a: Term, b: Term, t: Term) -> Term:
    more = (clip(a, R) - t) ** 2 - (clip(b, R) - t) ** 2
    return implies(abs(t) <= R, (more <= 4 * R * abs(a - b)) & (more <= 4 * R**2))


repaired_split = split.repaired(
    given={},
    claims={"bound": proof_step(forall(Reals, clipping_gap))},
    proof=None,
    notes="Clipped losses differ by at most 4 R times the predictions. This asks for an accuracy of d sigma^2/(N B_y).",
)


@Lemma(
    "bai23/cor-C.1/transfer",
    title="The risk of a predictor that is near least squares on the good event",
    source=f"{PAPER}, section J.3",
    given=A | enough_examples | {"near least squares": accurate},
    claims={"bound": expectation(network_loss) <= 2 * best + 9 * rate},
    points=ONE_TASK,
).proved_by
def transfer(p: Script) -> None:
    """Compare with least squares."""

    def excess(o: Term, q: Term) -> Term:
        return network_loss(o, q) - 2 * clipped_loss(task.w_LS(o), q, By)

    for part in "ab":
        p.use(repaired_least_squares.at(R=By, delta=delta), part)
    gap = p.use(repaired_split.at(R=By))
    cases = p.have(
        forall(
            Reals,
            lambda s, gap, i: implies(
                (s <= 4 * By * gap) & (s <= 4 * By**2) & (i >= 0) & ((gap <= By * delta) | (i >= 1)),
                s <= 4 * By**2 * (delta + i),
            ),
        )
    )

    def bound(o: Term, q: Term) -> Term:
        return 2 * clipped_loss(task.w_LS(o), q, By) + 4 * By**2 * (delta + 1 - indicator(good(o)))

    p.have(
        forall(Outcomes, lambda o, q: network_loss(o, q) <= bound(o, q)),
        using=lambda o, q: [
            at(gap, y_hat(o, q), linear(o, q), task.y(q)),
            at(cases, excess(o, q), abs(y_hat(o, q) - linear(o, q)), 1 - indicator(good(o))),
        ],
    )
    in_the_double_mean(p, network_loss, bound)


CLIPPED = (
    "y_hat is the prediction of the network of Theorem C.1, and is clipped at B_y as in section J.3. "
    "The infimum is attained at w_star, by bai23/prop-J.1/fixed-predictor."
)
near_optimal = Corollary(
    "bai23/cor-C.1",
    title="Near-optimal linear regression",
    source=f"{PAPER}, Corollary C.1",
    given=A | enough_examples | {"network": runs(sqrt(rate))},
    claims={"risk": expectation(network_loss) <= 2 * best + C * rate},
    unknown={
        "risk": "The proof doubles the risk of least squares; see bai23/cor-C.1/split. No counterexample is known."
    },
    notes=[READING, CLIPPED, "C is the constant of the O(.). The network has the accuracy sqrt(d sigma^2/N) of (26)."],
)


@near_optimal.repaired(
    given=A | enough_examples | {"network": network},
    claims={"risk": expectation(network_loss) <= 2 * best + 9 * rate},
    points=ONE_TASK,
    simulations=[excess_risk, excess_rate],
    notes=[
        READING,
        CLIPPED,
        "The network has the accuracy d sigma^2/(N B_y), in place of (26). The constants are ours. "
        "The depth is in bai23/cor-C.1/sizes.",
    ],
).proved_by
def repaired_near_optimal(p: Script) -> None:
    p.use(accuracy)
    p.use(transfer)


c = positive("c")
kappa = define("kappa", lam_max / lam_min)
built = ridge.at(**parameters(eps)).sizes
canonical = {
    "constant": c >= 1,
    "order": lam_min <= lam_max,
    "B_x": Bx <= c * sqrt(d),
    "B_y": (1 / c <= By) & (By <= c),
    "B_star": B_star <= c,
    "sigma": sigma <= c,
    "lam_max": lam_max >= 1 / c,
    "enough examples": d <= N,
}
depth = 16 * kappa * log(4 * c**3 * kappa * N / sigma) + 2
token_bound = define("R_clip", Bx + By + Bw + Bx * Bw + 2)  # on the length of a token in any layer
weight = 100 * c**3 * sqrt(kappa * d)


@Lemma(
    "bai23/cor-C.1/sizes",
    title="The size of the least squares network, for canonical parameters",
    source=f"{PAPER}, inequalities (28)",
    given=canonical,
    claims={
        "depth": built["layers"] <= depth,
        "head count": built["heads"] <= 3,
        "weights": built["norm"] <= weight,
        "tokens": token_bound <= weight,
    },
    points=[dict.fromkeys(("c", "d", "N", "B_x", "B_y", "B_star", "sigma", "lam_min", "lam_max"), 1)],
    notes="The network is that of the repaired corollary, and c bounds the constants in (18). The depth has kappa "
    "in the logarithm, as (28) has; the corollary's O(kappa log(N/sigma)) leaves it out.",
).proved_by
def canonical_sizes(p: Script) -> None:
    scale = 4 * c**3 * kappa * N / sigma
    radius_R, root = Max(Bx * Bw, By, 1), c**3 * sqrt(kappa * d)
    p.have(built["norm"] <= 4 * radius_R + 4 / lam_max)
    p.have((kappa >= 1) & (1 / lam_min <= c * kappa))
    p.have(rate / delta <= c**2)
    p.have(Bw <= 20 * c**2 * sqrt(kappa))
    p.have(Bx * Bw <= 20 * c**3 * sqrt(kappa * d))
    p.have(10 * c**6 * sqrt(kappa * d) / rate <= scale**2)
    p.have((c <= root) & (Bx <= root) & (Bw <= 20 * root))
    p.have(built["norm"] <= weight, using=[1 / lam_max <= c])
