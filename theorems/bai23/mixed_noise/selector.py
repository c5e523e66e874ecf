"""The ridge selector of Theorem M.2 as section N.1 uses it: a mixture of ridge solutions, and its norm."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.prompts import Bx, By, R, d
from attnproof.theorems.bai23.selection import ridge_selection
from attnproof.theorems.bai23.selection.ridge_candidates import (
    alpha,
    beta,
    eps,
    finite,
    penalties,
    prompt as H,
    solver_values,
)
from attnproof.theorems.bai23.selection.ridge_hull import lipschitz, losses, w_ridge, widening
from attnproof.theorems.bai23.selection.ridge_selection import TWO_PENALTIES, Selector, gamma_prime, given, selector
from attnproof.theorems.bai23.selection.split import gamma
from attnproof.theorems.bai23.selection.weights import in_simplex, mixture, nearly_best, regrets, shares, votes

SOURCE = f"{PAPER}; Theorem M.2, as section N.1 uses it"
fine = 2 * lipschitz * eps <= gamma


def mixes(prediction: Term, p: Term) -> Term:
    near = abs(prediction - dot(mixture(p, w_ridge), H.query.x)) <= gamma / (2 * By)
    return near & in_simplex(p) & nearly_best(p, losses(w_ridge), 2 * gamma)


a, b = vectors("a b", d)
f = real("f")


@Lemma(
    "bai23/thm-N.1/accuracy",
    on=H,
    title="Weights within eps predict alike",
    source=SOURCE,
    given={"accuracy": fine, "near": norm(a - b) <= eps, "prediction": equal(f, dot(a, H.query.x))},
    claims={"bound": abs(f - dot(b, H.query.x)) <= gamma / (2 * By)},
).proved_by
def near_predictions(p: Script) -> None:
    p.have(abs(dot(a - b, H.query.x)) <= eps * Bx)


@ridge_selection.repaired_ridge_selection.variant(
    id="bai23/thm-M.2/votes",
    title="The ridge selector mixes the ridge solutions by votes that the query does not move",
    source=SOURCE,
    given=given | {"fine accuracy": fine},
    layers=None,
    heads=None,
    width=None,
    norm=None,
    claims={
        "votes": lambda out: equal(out.query.L, votes(regrets(selector.losses), gamma)),
        "mixture": lambda out: mixes(out.prediction, shares(out.query.L)),
    },
    points=[TWO_PENALTIES | {"gamma": 3}],
    notes="The network is that of the repaired Theorem M.2. Its slot L ends with the votes.",
).proved_by
def by_votes(p: Script) -> None:
    selector.take_the_guarantee(p)
    p.use(widening.at(p=selector.p, L=losses(w_ridge), gamma_0=gamma_prime, gamma=2 * gamma, distance=0, eps_0=0))
    mixed = mixture(selector.p, lambda k: dot(selector.candidate(k), H.query.x))
    p.use(near_predictions.at(a=selector.w, b=mixture(selector.p, w_ridge), f=mixed))


class NormsAlone(Selector):
    def take_the_guarantee(self, p: Script) -> None:
        """The norm does not depend on the data."""


norm_of_selector = by_votes.at().sizes["norm"]


@Lemma(
    "bai23/thm-M.2/norm",
    title="The norm of the ridge selector, without the hypotheses on the data",
    source=SOURCE,
    given={"order": alpha <= beta, "penalties": penalties, "finite condition numbers": finite},
    claims={"bound": norm_of_selector <= selector.norm_bound()},
).proved_by
def selector_norm(p: Script) -> None:
    NormsAlone(eps, gamma).proof(p)
    once = p.have(forall(Reals, lambda t, a, b: implies((a >= 0) & (a <= b), Min(t, 1) * a <= b)))
    solver = Max(sqrt(4.25), sqrt(2 * R**2), 1) + solver_values
    bound = selector.norm_bound()
    p.have(Min(selector.T, 1) * solver <= bound, using=[at(once, selector.T, solver, bound)])
    p.have(norm_of_selector <= bound, using=[layer <= bound for layer in norm_of_selector.args])
