"""Theorem E.2: a transformer that is pretrained on well-posed tasks does linear regression in context."""

from typing import Any

from attnproof import *
from attnproof.theorems.attention.clipped_class import e
from attnproof.theorems.attention.generalisation import theta_hat, theta_star
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear import near_optimal
from attnproof.theorems.bai23.linear.near_optimal import enough_examples, good, kappa, on_prompt, rate, transfer
from attnproof.theorems.bai23.linear.tasks import READING, Task, clip, constants, sigma
from attnproof.theorems.bai23.pretraining import regression_order
from attnproof.theorems.bai23.pretraining.generalisation import COMPARATOR, repaired_generalisation
from attnproof.theorems.bai23.pretraining.regression_order import SIZES, architecture, class_size, gap, logarithm
from attnproof.theorems.bai23.prompts import By, N, d
from attnproof.theorems.probability.events import covered, in_the_mean
from attnproof.theorems.probability.independence import three_copies

(D, D_hidden, L, n), (c, C, xi) = sizes("D D_hidden L n"), positive("c C xi")
k, order = positive("k"), 6000 * c**2 * regression_order.pretraining_rate(kappa)

# A task r, a sample o from it and a query q make one instance.
S, w_star = random_variables("S", shape=(d, d)), random_variables("w_star", shape=d)
u, w_LS = random_variables("u w_LS", shape=d, arguments=2)
y, y_hat = random_variables("y", arguments=2), random_variables("y_hat", arguments=3)
Z, H = random_variables("Z", arguments=4, shape=D), random_variables("H", arguments=6, shape=D)


def task(r: Term) -> Task:
    return Task(S(r), lambda q: u(r, q), lambda q: y(r, q), w_star(r), lambda o: w_LS(r, o))


def parts(o: Term) -> tuple[Term, Term, Term]:
    return independent(o, 1), independent(o, 2), independent(o, 3)


def output(r: Term, o: Term, q: Term, theta: Term) -> Term:
    return dot(e, H(r, o, q, theta, L + 1, N + 1))


def loss(r: Term, o: Term, q: Term, theta: Term) -> Term:
    return (y(r, q) - clip(output(r, o, q, theta), By)) ** 2 / 2


def test_loss(theta: Term) -> Term:
    return expectation(lambda o: loss(*parts(o), theta))


def row(place: Term) -> Term:
    return vector(D, lambda k: indicator(equal(k, place)))


def token(x: Term, y: Term, flag: int) -> Term:
    """Format (3)."""
    return total(d, lambda k: x[k] * row(k)) + flag * y * row(d + 1) + row(D - 1) + flag * row(D)


def formatted(r: Term, o: Term, q: Term) -> Term:
    def example(j: Term) -> Term:
        return equal(Z(r, o, q, j), token(task(r).x(independent(o, j)), y(r, independent(o, j)), 1))

    return forall(N, example) & equal(Z(r, o, q, N + 1), token(task(r).x(q), y(r, q), 0))


def for_all_tasks(name: str) -> Term:
    return forall(Outcomes, lambda r: task(r).well_posed[name])


K_heads = function("W_K", arguments=3, shape=(D, D))
generalisation = repaired_generalisation.at(
    N=N + 1,
    K=lambda theta, l, m: K_heads(theta, l, m),
    W_1=lambda theta, l: zeros(D_hidden, D),
    W_2=lambda theta, l: zeros(D, D_hidden),
    Z=lambda o, i: Z(*parts(o), i),
    H=lambda o, theta, l, i: H(*parts(o), theta, l, i),
    y=lambda o: y(independent(o, 1), independent(o, 3)),
)
pretraining = {name: formula for name, formula in generalisation.given.items() if name not in ("comparator", "labels")}
tasks = {f"tasks: {name}": for_all_tasks(name) for name in task(c).well_posed}
prompts = {"format": forall(Outcomes, formatted), "label row": equal(e, row(d + 1))}
network = guarantee(lambda r, o, q: on_prompt(task(r), o, q), "error", lambda r, o, q: {"y": y_hat(r, o, q)})
unclipped = forall(Outcomes, lambda r, o, q: ~good(o, task(r)) | equal(output(r, o, q, theta_star), y_hat(r, o, q)))
oracle = define("L_star", expectation(lambda r: task(r).loss(w_star(r))))


def within(excess: Term) -> Term:
    return probability(lambda o: test_loss(theta_hat(o)) - oracle <= excess) >= 1 - xi


def for_task(r: Term) -> dict[str, object]:
    return {"S": S(r), "u": task(r).u, "y": task(r).y, "w_star": w_star(r), "w_LS": task(r).w_LS}


@Lemma(
    "bai23/thm-E.2/comparator",
    title="The test loss of the least squares network",
    source=f"{PAPER}, section O.3",
    given=tasks | constants | enough_examples | {"network": network, "clipping changes nothing": unclipped},
    claims={"bound": test_loss(theta_star) <= oracle + 5 * rate},
    points=[near_optimal.EXAMPLE | {"D": 1, "L": 1, "P": 1, "e": [1], "theta_star": [0]}],
).proved_by
def comparator(p: Script) -> None:

    p.use(lambda r: near_optimal.accuracy.at(**for_task(r), y_hat=lambda o, q: y_hat(r, o, q)), over=Outcomes)
    p.use(lambda r: transfer.at(**for_task(r), y_hat=lambda o, q: output(r, o, q, theta_star)), over=Outcomes)
    in_the_mean(
        p, lambda r: expectation(lambda o, q: loss(r, o, q, theta_star)), lambda r: task(r).loss(w_star(r)) + 5 * rate
    )
    p.use(three_copies.at(W=lambda r, o, q: loss(r, o, q, theta_star), i=1, j=2, k=3))


NO_HEADS: dict[str, Any] = dict.fromkeys(("Q", "W_K", "V"), lambda theta, l, m: zeros(D, D))
POINT = NO_HEADS | SIZES | {"K": 1, "D_hidden": 1, "e": [0, 1, 0, 0, 0], "theta_star": [0]}
NOTES = [
    READING,
    "An instance is made of a task r, a sample and a query. Z is its prompt, H holds the tokens of the clipped "
    "transformers, and y_hat is the prediction of the network of the repaired Corollary C.1, whose derived sizes "
    "fix the class. c bounds the constants in (18). The class is that of bai23/thm-E.1/repaired, without MLPs; "
    "it must hold that network, as the whole class does.",
]
hypotheses = (
    tasks
    | constants
    | near_optimal.canonical
    | enough_examples
    | architecture
    | prompts
    | pretraining
    | {"network": network}
)
pretrained = Theorem(
    "bai23/thm-E.2",
    title="Pretraining transformers for in-context linear regression",
    source=f"{PAPER}, Theorem E.2",
    given=hypotheses,
    claims={
        "bound": within(C * log(4 * c**3 * kappa * N / sigma) ** k * (sqrt((kappa**2 * d**2 + log(1 / xi)) / n) + rate))
    },
    unknown={"bound": "The printed proofs of Corollary C.1 and Theorem E.1 have gaps. No counterexample is known."},
    notes=[*NOTES, "C and k are the constant and the power of the logarithm in the O(.)."],
    points=[{name: value for name, value in POINT.items() if name != "ell"} | {"C": 1, "k": 1}],
)


@pretrained.repaired(
    given=hypotheses
    | logarithm
    | {"comparator": generalisation.given["comparator"], "clipping changes nothing": unclipped},
    claims={"bound": within(order + 5 * rate)},
    points=[POINT],
    notes=[
        *NOTES,
        "The constants are ours. The logarithm ell also holds n, as that of the repaired Theorem E.1 does. "
        "The clipping radius has the term B_x B_w, which the read-out layer can reach and section O.3 leaves out.",
        COMPARATOR,
    ],
).proved_by
def repaired_pretrained(p: Script) -> None:
    """Add the two bounds."""
    p.use(comparator)
    p.use(class_size)
    p.have(
        generalisation.given["labels"],
        using=lambda o: [at(tasks["tasks: labels"], independent(o, 1), independent(o, 3))],
    )
    p.use(generalisation)
    chain = p.have(
        forall(
            Reals,
            lambda a, b, least, s, t: implies(
                (b <= least + 5 * rate) & (s <= t) & (a <= b + s), a - least <= t + 5 * rate
            ),
        )
    )

    def generalises(o: Term) -> Term:
        return test_loss(theta_hat(o)) <= test_loss(theta_star) + gap

    def learns(o: Term) -> Term:
        return test_loss(theta_hat(o)) - oracle <= order + 5 * rate

    p.have(
        forall(Outcomes, lambda o: indicator(generalises(o)) <= indicator(learns(o))),
        using=lambda o: [at(chain, test_loss(theta_hat(o)), test_loss(theta_star), oracle, gap, order)],
    )
    covered(p, generalises, learns)
