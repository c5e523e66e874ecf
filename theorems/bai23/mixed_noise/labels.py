"""What clipping the query's label changes in the noisy linear model, whose labels are not bounded."""

from collections.abc import Callable
from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.bounded_ridge import delta, sigma
from attnproof.theorems.bai23.linear.gaussian_design import y_query
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.mixed_noise import risk as risks
from attnproof.theorems.bai23.mixed_noise.events import B_star, R, sigma_max, t
from attnproof.theorems.bai23.mixed_noise.fixed_task import M, clipped_loss
from attnproof.theorems.bai23.mixed_noise.risk import bad_events, enough_examples, failures, off_the_events, risk, y_hat
from attnproof.theorems.probability.events import in_the_mean
from attnproof.theorems.probability.iterated import monotone_in_two


def true(o: Term, r: Term, q: Term) -> Term:
    return clipped_loss(y_hat(o, r, q), y_query(o, q))


def clipped(o: Term, r: Term, q: Term) -> Term:
    return clipped_loss(y_hat(o, r, q), clip(y_query(o, q), R))


@Lemma(
    "bai23/thm-E.4/labels",
    title="The risk of any predictor, with and without clipping the label",
    source=f"{PAPER}; needed for Theorem E.4",
    given=enough_examples | {"noise": sigma <= sigma_max, "clipping radius": (B_star + sigma_max) * t <= R},
    claims={
        "bound": (expectation(clipped) <= risk(R)) & (risk(R) <= expectation(clipped) + off_the_events(R, M, delta))
    },
).proved_by
def clipped_labels(p: Script) -> None:
    """A large label is a failure."""

    def in_the_triple_mean(smaller: Callable[..., Term], larger: Callable[..., Term]) -> None:
        def given(o: Term) -> Any:
            return monotone_in_two.at(X=lambda r, q: smaller(o, r, q), Y=lambda r, q: larger(o, r, q))

        p.use(given, over=Outcomes)
        in_the_mean(
            p, lambda o: expectation(lambda r, q: smaller(o, r, q)), lambda o: expectation(lambda r, q: larger(o, r, q))
        )

    def upper(o: Term, r: Term, q: Term) -> Term:
        return clipped(o, r, q) + risks.penalty_of_failure(o, r, q)

    bounded = p.have(forall(Outcomes, lambda o, r, q: (abs(y_query(o, q)) <= R) | (failures(o, r, q) >= 1)))
    p.have(
        forall(Outcomes, lambda o, r, q: (clipped(o, r, q) <= true(o, r, q)) & (true(o, r, q) <= upper(o, r, q))),
        using=lambda o, r, q: [at(bounded, o, r, q), abs(clip(y_hat(o, r, q), R)) <= R],
    )
    in_the_triple_mean(clipped, true)
    in_the_triple_mean(true, upper)
    p.use(bad_events)
