"""Theorem E.3: a transformer that is pretrained on sparse linear models does sparse regression in context."""

from collections.abc import Callable
from functools import reduce
from operator import and_
from typing import Any

from attnproof import *
from attnproof.theorems.attention.clipped_class import NO_WEIGHTS, e, parameter_count
from attnproof.theorems.attention.generalisation import gap_in_coordinates, theta_hat, theta_star
from attnproof.theorems.attention.lipschitz_network import lipschitz_constant
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.lasso.descent import B as B_star
from attnproof.theorems.bai23.lasso.model import delta, sigma, x, y
from attnproof.theorems.bai23.lasso.recovery import s
from attnproof.theorems.bai23.lasso.regression import built, ours, rate
from attnproof.theorems.bai23.lasso.tuning import Bw, Labels, wide_enough
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.pretraining.generalisation import COMPARATOR, pretraining_of, repaired_generalisation
from attnproof.theorems.bai23.pretraining.regression import H, Z, output, parts, row, token
from attnproof.theorems.bai23.pretraining.sparse_tasks import SOURCE, clipped_labels, mean_risk
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.probability.events import covered, in_the_mean
from attnproof.theorems.probability.independence import three_copies
from attnproof.theorems.probability.iterated import in_the_double_mean

B, R, xi, C, k, sigma_min = positive("B R xi C k sigma_min")
D, D_hidden, M, L, n, P = sizes("D D_hidden M L n P")
# A task r, a sample o from it and a query q make one instance.
w_star, tau = random_variables("w_star", shape=d), random_variables("sigma_P")
w_lasso, y_hat = random_variables("w_lasso", shape=d, arguments=2), random_variables("y_hat", arguments=3)
Loss = Callable[[Term, Term, Term, Term], Term]


def labels(r: Term) -> Labels:
    return lambda o, j: y(o, j, w_star(r), tau(r))


def model(r: Term) -> dict[str, Term]:
    return {"w_star": w_star(r), "tau": tau(r)}


def true_loss(r: Term, o: Term, q: Term, theta: Term) -> Term:
    return ours.loss(output(r, o, q, theta), labels(r)(q, 1)) / 2


def clipped_loss(r: Term, o: Term, q: Term, theta: Term) -> Term:
    return ours.loss(output(r, o, q, theta), clip(labels(r)(q, 1), ours.By)) / 2


def on_average(loss: Loss, theta: Term) -> Term:
    return expectation(lambda r, o, q: loss(r, o, q, theta))


def for_all_tasks(name: str) -> Term:
    return forall(Outcomes, lambda r: mean_risk.at(**model(r)).given[name])


small_models = {name: for_all_tasks(name) for name in ("bounded model", "noise level")}
small_models |= {"noise": forall(Outcomes, lambda r: tau(r) > 0)}
tasks = small_models | {"sparse": for_all_tasks("sparse"), "sparsity": s >= 1}
enough_data = {"delta": equal(delta, 1 / (N * (1 + B_star / sigma) ** 2)), "sample size": N >= 12800 * s * ours.ell}
solutions = {"Lasso solution": forall(Outcomes, lambda r, o: ours.solves(w_lasso(r, o), o, labels(r)))}
noise = expectation(lambda r: tau(r) ** 2)


network = guarantee(
    lambda r, o, q: ours.on_prompt(o, q, labels(r)), "prediction", lambda r, o, q: {"y": y_hat(r, o, q)}
)
unclipped = forall(
    Outcomes,
    lambda r, o, q: implies(
        reduce(and_, ours.on_prompt(o, q, labels(r)).given.values()), equal(output(r, o, q, theta_star), y_hat(r, o, q))
    ),
)


SIZES = {"d": 1, "N": 250_000, "s": 1, "sigma": 1, "B_star": 1e-6, "delta": "4000000/1000002000001", "L": 2, "D": 5}
SIZES |= {"P": 1, "e": [0, 1, 0, 0, 0], "theta_star": [0]}


@Lemma(
    "bai23/thm-E.3/comparator",
    title="The test loss of the Lasso network",
    source=SOURCE,
    given=tasks | enough_data | solutions | {"network": network, "clipping changes nothing": unclipped},
    claims={"bound": on_average(true_loss, theta_star) <= noise / 2 + 700_500 * rate},
    points=[SIZES],
).proved_by
def comparator(p: Script) -> None:

    def bound(r: Term) -> Term:
        return (tau(r) ** 2 + 1_401_000 * rate) / 2

    def on_task(r: Term) -> Any:
        return mean_risk.at(**model(r), w_lasso=lambda o: w_lasso(r, o), y_hat=lambda o, q: output(r, o, q, theta_star))

    p.have(
        forall(Outcomes, lambda r: on_task(r).given["network"]),
        using=lambda r, o, q: [at(network.formula, r, o, q), at(unclipped, r, o, q)],
    )
    p.use(on_task, over=Outcomes)
    in_the_mean(p, lambda r: expectation(lambda o, q: true_loss(r, o, q, theta_star)), bound)


theta = vectors("theta", P)


def on_instances(theta: Term) -> Term:
    """The test loss of Theorem E.1, for the clipped labels."""
    return expectation(lambda o: clipped_loss(*parts(o), theta))


def near(theta: Term) -> Term:
    true = on_average(true_loss, theta)
    return (on_instances(theta) <= true) & (true <= on_instances(theta) + sigma**2 / N)


@Lemma(
    "bai23/thm-E.3/losses",
    title="The test losses with and without clipped labels",
    source=SOURCE,
    given=small_models | {"confidence": delta <= 1},
    claims={"bound": near(theta)},
).proved_by
def two_losses(p: Script) -> None:
    """Query by query."""

    def true(r: Term, o: Term) -> Term:
        return expectation(lambda q: true_loss(r, o, q, theta))

    def clipped(r: Term, o: Term) -> Term:
        return expectation(lambda q: clipped_loss(r, o, q, theta))

    p.have(ours.t >= 1)
    p.use(wide_enough.at(t=ours.t))
    each = p.use(
        lambda r, o: clipped_labels.at(**model(r), t=ours.t, y_hat=lambda q: output(r, o, q, theta)), over=Outcomes
    )
    p.have(forall(Outcomes, lambda r, o: clipped(r, o) <= true(r, o)), using=lambda r, o: [at(each, r, o)])
    p.have(
        forall(Outcomes, lambda r, o: true(r, o) <= clipped(r, o) + sigma**2 / N), using=lambda r, o: [at(each, r, o)]
    )
    in_the_double_mean(p, clipped, true)
    in_the_double_mean(p, true, lambda r, o: clipped(r, o) + sigma**2 / N)
    p.use(three_copies.at(W=lambda r, o, q: clipped_loss(r, o, q, theta), i=1, j=2, k=3))


def trained_on(label: Callable[[Term], Term]) -> Any:
    return repaired_generalisation.at(
        N=N + 1,
        B_y=ours.By,
        Z=lambda o, i: Z(*parts(o), i),
        H=lambda o, theta, l, i: H(*parts(o), theta, l, i),
        y=lambda o: label(labels(independent(o, 1))(independent(o, 3), 1)),
    )


def formatted(r: Term, o: Term, q: Term) -> Term:
    examples = forall(N, lambda j: equal(Z(r, o, q, j), token(x(o, j), labels(r)(o, j), 1)))
    return examples & equal(Z(r, o, q, N + 1), token(x(q, 1), labels(r)(q, 1), 0))


prompts = {"format": forall(Outcomes, formatted), "label row": equal(e, row(d + 1))}
generalisation = trained_on(lambda y: clip(y, ours.By))
gap = gap_in_coordinates(P, L, B, R, ours.By, n, xi)
architecture = {
    "layers": equal(L, built["layers"]),
    "heads": equal(M, built["heads"]),
    "width": equal(D_hidden, built["width"]),
    "dimension": equal(D, built["dimension"]),
    "norm": built["norm"] <= B,
    "clipping": (1 + ours.Bx) * (1 + Bw) + ours.By + 1 <= R,
}


def within(excess: Term, baseline: Term) -> Term:
    return probability(lambda o: on_average(true_loss, theta_hat(o)) - baseline <= excess) >= 1 - xi


logs = define("logs", C * log(2 + d * N / sigma_min) ** k)
printed_rate = sqrt((d**2 * (1 + d / N) ** 2 / sigma_min**4 + log(1 / xi)) / n) + noise * s * log(d / sigma_min) / N
printed_sizes = {
    "smallest noise": forall(Outcomes, lambda r: sigma_min <= tau(r)),
    "layers": equal(L, ceil(logs * (1 + d / N) / sigma_min**2)),
    "heads": equal(M, 2),
    "width": equal(D_hidden, 2 * d),
    "norm": equal(B, ceil(logs * (sqrt(d) + d / N))),
    "whole class": equal(P, parameter_count(L, M, D, D_hidden)),
}
POINT = {matrix.symbol.name: zero for matrix, zero in NO_WEIGHTS.items()} | SIZES
POINT |= {"M": 2, "D_hidden": 4, "B": 1000, "R": 1000, "n": 1, "xi": 1}
READING = (
    "An instance is made of a task r, a sample and a query. Z is its prompt, and H holds the tokens of the clipped "
    "transformers. sigma is the largest noise level. The paper prints no proof, and leaves B_y open: it is that of "
    "Theorem C.3, at the delta shown."
)
pretrained_sparse = Theorem(
    "bai23/thm-E.3",
    title="Pretraining transformers for in-context sparse linear regression",
    source=f"{PAPER}, Theorem E.3",
    given=tasks | enough_data | printed_sizes | prompts | pretraining_of(trained_on(lambda y: y)),
    claims={"bound": within(logs * printed_rate, noise)},
    unknown={
        "bound": "The network of Theorem C.3 has one penalty, which must cover the largest noise level, and 4d hidden "
        "units. Theorem E.1 needs bounded labels. No counterexample is known."
    },
    points=[POINT | {"D_hidden": 2, "B": 2, "C": 0.1, "k": 1, "sigma_min": 1, "P": 340, "theta_star": [0] * 340}],
    notes=[READING, "C and k are the constant and the power of the logarithm in each O(.)."],
)


@pretrained_sparse.repaired(
    given=tasks
    | enough_data
    | solutions
    | architecture
    | prompts
    | pretraining_of(generalisation)
    | {"network": network, "comparator": generalisation.given["comparator"], "clipping changes nothing": unclipped},
    claims={"bound": within(gap + 710_000 * rate, noise / 2)},
    points=[POINT],
    notes=[
        READING,
        "The largest noise level replaces the mean one in the rate, and the smallest one in the depth. The baseline is "
        "half the mean variance, since the loss has the factor 1/2; the printed one is twice as large.",
        "Pretraining clips the query's label at B_y, since Theorem E.1 needs it bounded. The test loss does not.",
        "The class has the derived sizes of the network y_hat of the repaired Theorem C.3, with 4d hidden units. It "
        "must hold that network, as the whole class does. The order of the first term is in bai23/thm-E.3/order.",
        COMPARATOR,
    ],
).proved_by
def repaired_pretrained_sparse(p: Script) -> None:
    spread = 2 * B * lipschitz_constant(B, R, L) * sqrt(n) / ours.By
    signs = p.have(forall(Reals, lambda a: implies(a >= 0, P * log(1 + a) + log(4 / xi) >= 0)))
    p.have(P * log(1 + spread) + log(4 / xi) >= 0, using=[spread >= 0, at(signs, spread)])  # so the gap is defined

    def generalises(o: Term) -> Term:
        return on_instances(theta_hat(o)) <= on_instances(theta_star) + gap

    def learns(o: Term) -> Term:
        return on_average(true_loss, theta_hat(o)) - noise / 2 <= gap + 710_000 * rate

    p.have(delta <= 1)
    p.have(sigma**2 / N <= rate)
    p.use(comparator)
    both = p.use(lambda v: two_losses.at(theta=v), over=Vectors(P))
    p.use(generalisation)
    p.have(
        forall(Outcomes, lambda o: ~generalises(o) | learns(o)),
        using=lambda o: [at(both, theta_hat(o)), at(both, theta_star)],
    )
    covered(p, generalises, learns)
