"""Steps towards Theorem E.3: the risk over all samples and tasks, and the cost of clipping the labels."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.lasso import regression
from attnproof.theorems.bai23.lasso.descent import B
from attnproof.theorems.bai23.lasso.model import delta, model, one_example, sigma, t, tau, typical, y
from attnproof.theorems.bai23.lasso.regression import EXAMPLE, ours, rate, risk, sparse_linear_model
from attnproof.theorems.bai23.lasso.risk import any_prediction, y_hat
from attnproof.theorems.bai23.lasso.tuning import tuning
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.prompts import N
from attnproof.theorems.probability.events import in_the_mean, split_on
from attnproof.theorems.probability.measure import jensen

SOURCE = f"{PAPER}; a step of ours towards Theorem E.3"
small_delta = {"small delta": delta * N * (1 + B / sigma) ** 2 <= 1}


@Lemma(
    "bai23/thm-E.3/one-task",
    title="The risk of the Lasso network, over all samples",
    source=SOURCE,
    given=sparse_linear_model | small_delta,
    claims={"bound": expectation(risk) <= tau**2 + 1_401_000 * rate},
    points=[EXAMPLE | {"N": 250_000, "delta": 1e-6}],
).proved_by
def mean_risk(p: Script) -> None:
    """A bad sample costs little."""
    By, usual = ours.By, tau**2 + 1_400_000 * rate

    def fine(o: Term) -> Term:
        return risk(o) <= usual

    def each(o: Term) -> Callable[[Term], Term]:
        return lambda q: ours.loss(y_hat(o, q), y(q, 1))

    p.have(delta <= 1)
    p.have(
        By**2 * delta <= 32 * rate,
        using=[
            By**2 * delta <= sigma**2 / N * ours.t**2,
            sigma**2 / N * ours.t**2 <= 32 * sigma**2 / N * ours.ell,
            sigma**2 / N * ours.ell <= rate,
        ],
    )
    fourth = p.use(lambda o: any_prediction.at(t=ours.t, y_hat=lambda q: y_hat(o, q)), over=Outcomes)
    square = p.use(lambda o: jensen.at(X=each(o)), over=Outcomes)
    root = p.have(forall(Reals, lambda r, m, b: implies((r**2 <= m) & (m <= 200 * b**4), r <= 15 * b**2)))
    p.have(
        forall(Outcomes, lambda o: risk(o) <= 15 * By**2),
        using=lambda o: [at(fourth, o), at(square, o), at(root, risk(o), expectation(lambda q: each(o)(q) ** 2), By)],
    )
    cases = p.have(forall(Reals, lambda r, u, b: implies((u >= 0) & (r <= b), r <= u + b * (1 - indicator(r <= u)))))
    p.have(
        forall(Outcomes, lambda o: risk(o) <= usual + 15 * By**2 * (1 - indicator(fine(o)))),
        using=lambda o: [at(cases, risk(o), usual, 15 * By**2)],
    )
    in_the_mean(p, risk, lambda o: usual + 15 * By**2 * (1 - indicator(fine(o))))
    p.use(regression.repaired_sparse_regression, "risk")
    scaled = p.have(forall(Reals, lambda c, b: implies(c >= 1 - delta, b**2 * (1 - c) <= b**2 * delta)))
    p.have(expectation(risk) <= tau**2 + 1_401_000 * rate, using=[at(scaled, probability(fine), By)])


prediction = random_variables("y_hat")


def true_loss(q: Term) -> Term:
    return tuning.loss(prediction(q), y(q, 1))


def clipped_loss(q: Term) -> Term:
    return tuning.loss(prediction(q), clip(y(q, 1), tuning.By))


@Lemma(
    "bai23/thm-E.3/labels",
    title="Clipping the label changes the loss little",
    source=SOURCE,
    given=model | {"width": t >= 1},
    claims={
        "bound": (expectation(clipped_loss) <= expectation(true_loss))
        & (expectation(true_loss) <= expectation(clipped_loss) + tuning.tail)
    },
).proved_by
def clipped_labels(p: Script) -> None:
    By = tuning.By
    in_the_mean(p, clipped_loss, true_loss)
    p.use(one_example.at(i=1))
    p.use(any_prediction)
    split_on(p, true_loss, lambda q: ~typical(q, 1), clipped_loss, tuning.rare, 200 * By**4)
