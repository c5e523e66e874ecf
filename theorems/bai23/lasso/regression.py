"""Theorem C.3: on a sparse linear model, the Lasso network has an excess risk of order sigma^2 s log(d/delta)/N."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.lasso.descent import B, C as steps_constant
from attnproof.theorems.bai23.lasso.model import delta, model, sigma, tau, y
from attnproof.theorems.bai23.lasso.network import any_depth
from attnproof.theorems.bai23.lasso.recovery import s
from attnproof.theorems.bai23.lasso.risk import any_tuning, runs, sparse, y_hat
from attnproof.theorems.bai23.lasso.simulations import excess_rate, excess_risk
from attnproof.theorems.bai23.lasso.tuning import alpha, beta, tuned, wide_enough
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.probability.events import covered

C = positive("C")
ours = tuned(delta)
built = any_depth.at(**ours.parameters).sizes
rate = sigma**2 * s * ours.ell / N
iota = define("iota", 1 + log(20000 * N * (1 + d / N) ** 2 * (1 + B**2 / sigma**2)))


def risk(o: Term) -> Term:
    return expectation(lambda q: ours.loss(y_hat(o, q), y(q, 1)))


def within(excess: Operand) -> Term:
    return probability(lambda o: risk(o) <= tau**2 + excess) >= 1 - delta


depth = 400_000 * (1 + d / N) * (B**2 / sigma**2 + iota)


@Lemma(
    "bai23/thm-C.3/layers",
    title="The depth of the network for sparse linear regression",
    source=f"{PAPER}; the count of layers in Theorem C.3",
    given={"confidence": delta <= 1},
    claims={"bound": built["layers"] <= depth},
).proved_by
def layers(p: Script) -> None:
    inner = log(4 * steps_constant * beta**2 * B**2 / ours.lam**2) + 1
    p.have(iota >= 1)
    p.have(built["layers"] <= depth, using=[d / N * inner <= d / N * iota, d / N * iota >= 0])


READING = (
    "y_hat is the prediction of bai23/thm-C.3/network, and is clipped at B_y as in section L.5. Its weights depend "
    "on d, N, delta, B_star and sigma alone. w_lasso is any solution of the Lasso; one always exists, which is not "
    "derived. The constants are ours, and log(4d/delta) stands for log(d/delta) and for log(d). The printed "
    "proof lets the depth depend on s; ours serves every s >= 1, as the statement asks."
)
sparse_linear_model = model | sparse | {"sample size": N >= 12800 * s * ours.ell} | runs(ours)
EXAMPLE = {"d": 1, "N": 20000, "s": 1, "delta": 1, "sigma": 1, "tau": 1, "B_star": 1, "w_star": [1]}
sparse_regression = Theorem(
    "bai23/thm-C.3",
    title="Near-optimal sparse linear regression",
    source=f"{PAPER}, Theorem C.3",
    given=sparse_linear_model | {"known noise": equal(tau, sigma)},
    implicit={"confidence": delta <= 1},
    claims={"bound": within(C * rate) & (built["layers"] <= C * iota * B**2 / sigma**2 * (1 + d / N))},
    unknown={"bound": "The count of layers tends to 0 with B_star/sigma; see bai23/thm-C.3/weak-signal."},
    points=[EXAMPLE | {"C": 1}],
    notes=[READING, "C is the constant of each O(.), and iota the logarithm that the count of layers hides."],
)


@sparse_regression.repaired(
    given=sparse_linear_model,
    claims={"risk": within(1_400_000 * rate), "depth": built["layers"] <= depth},
    points=[EXAMPLE],
    simulations=[excess_risk, excess_rate],
    notes=[
        READING,
        "The count of layers gains a term that does not shrink with B_star/sigma. The noise may have any level tau "
        "up to sigma. The simulations run the same layers at practical parameters: 31 layers, beta = 2(1 + d/N), "
        "and the penalty sigma sqrt(2 log(d)/N).",
    ],
).proved_by
def repaired_sparse_regression(p: Script) -> None:
    excess = 326 * s * ours.lam**2 / alpha**2 + ours.tail
    p.have((ours.ell >= 1) & (ours.t >= 1))
    p.use(wide_enough.at(t=ours.t))
    p.use(any_tuning.at(**ours._asdict()))
    covered(p, lambda o: risk(o) <= tau**2 + excess, lambda o: risk(o) <= tau**2 + 1_400_000 * rate)
    p.use(layers)


u = sizes("u")

weak_signal = Lemma(
    "bai23/thm-C.3/weak-signal",
    title="For a weak signal, the printed count allows no layer, and no layer is too few",
    source=f"{PAPER}; a counterexample to the count of layers in Theorem C.3",
    given={"examples": equal(N, u**4), "signal": equal(B, sigma / u), "dimension": d <= N, "large": u > 2 * C},
    claims={"no layer": C * u * B**2 / sigma**2 * (1 + d / N) < 1, "too few": B**2 > C * u * sigma**2 / N},
    points=[{"u": 3, "N": 81, "B_star": 1, "sigma": 3, "d": 1, "C": 1}],
    notes="Take s = 1, and fix d and delta. Every constant and logarithm that the theorem hides is at most C u, for "
    "some C. With no layer the prediction is 0, whose excess risk is B_star^2. If the count is read as at least a "
    "constant, this says nothing.",
)
