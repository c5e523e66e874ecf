"""Section L.5: the risk of the Lasso network on a sparse linear model."""

from collections.abc import Callable
from typing import Any

from attnproof import *
from attnproof.theorems.attention.proximal_maps import soft
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.lasso import model as lasso_model
from attnproof.theorems.bai23.lasso.descent import B
from attnproof.theorems.bai23.lasso.model import DESIGN, e, label_moments, model, one_example, quiet, typical, v, x, y
from attnproof.theorems.bai23.lasso.network import T, last_iterate
from attnproof.theorems.bai23.lasso.recovery import s, sparse_model, w_star
from attnproof.theorems.bai23.lasso.restricted_convexity import standard, standard_design
from attnproof.theorems.bai23.lasso.tuning import Tuning, alpha, beta, data, nu, tuning
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.probability.events import in_the_mean, likely, split_on, union_bound
from attnproof.theorems.probability.gaussians import energy, largest_singular_value
from attnproof.theorems.probability.measure import same_law

delta, ell, sigma, t, tau = positive("delta ell sigma t tau")
prediction = random_variables("y_hat")
Bx, By, lam = tuning.Bx, tuning.By, tuning.lam


def loss(prediction: Term, q: Term) -> Term:
    return tuning.loss(prediction, y(q, 1))


@Lemma(
    "bai23/thm-C.3/fourth-moment",
    title="The fourth moment of a clipped prediction's error",
    source=f"{PAPER}; Part II of the proof of Theorem C.3",
    given=model | {"width": t >= 1},
    claims={"bound": expectation(lambda q: loss(prediction(q), q) ** 2) <= 200 * By**4},
    notes="The paper prints B_y^2 for B_y^4, an evident typo.",
).proved_by
def any_prediction(p: Script) -> None:
    """The rare event is paid for with fourth moments."""

    def signal(q: Term) -> Term:
        return dot(w_star, x(q, 1))

    def larger(q: Term) -> Term:
        return 8 * By**4 + 64 * signal(q) ** 4 + 64 * (tau * e(q, 1)) ** 4

    split = p.have(forall(Reals, lambda a, b: (a + b) ** 4 <= 8 * a**4 + 8 * b**4))
    clipped = p.have(forall(Reals, lambda a: clip(a, By) ** 4 <= By**4))
    p.have(
        forall(Outcomes, lambda q: loss(prediction(q), q) ** 2 <= larger(q)),
        using=lambda q: [
            at(split, clip(prediction(q), By), -y(q, 1)),
            at(split, signal(q), tau * e(q, 1)),
            at(clipped, prediction(q)),
        ],
    )
    in_the_mean(p, lambda q: loss(prediction(q), q) ** 2, larger)
    p.use(label_moments.at(v=w_star))
    p.have(
        norm(w_star) ** 4 + tau**4 <= By**4,
        using=[norm(w_star) ** 4 <= B**4, tau**4 <= sigma**4, (B + sigma) ** 4 <= By**4],
    )


linear = forall(Outcomes, lambda q: implies(norm(x(q, 1)) <= Bx, equal(prediction(q), dot(v, x(q, 1)))))
rare = tuning.rare


@Lemma(
    "bai23/thm-C.3/query",
    title="The risk of a prediction that is linear on short queries",
    source=f"{PAPER}; Parts I and II of the proof of Theorem C.3",
    given=model | {"width": t >= 1, "linear": linear},
    claims={"bound": expectation(lambda q: loss(prediction(q), q)) <= tau**2 + norm(v - w_star) ** 2 + tuning.tail},
).proved_by
def linear_prediction(p: Script) -> None:

    p.use(one_example.at(i=1))
    p.use(any_prediction)
    split_on(
        p,
        lambda q: loss(prediction(q), q),
        lambda q: ~typical(q, 1),
        lambda q: y(q, 1, w_star - v) ** 2,
        rare,
        200 * By**4,
    )
    p.use(label_moments.at(v=w_star - v))


def smooth(o: Term) -> Term:
    return forall(Vectors(d), lambda v: energy(o, N, v) <= N * beta * norm(v) ** 2)


def bounded(o: Term) -> Term:
    return forall(N, lambda j: typical(o, j))


def good(o: Term) -> Term:
    """The event E_0."""
    return standard(independent(o, DESIGN), ell) & smooth(independent(o, DESIGN)) & quiet(o, lam) & bounded(o)


confidence = {"confidence": delta <= 1, "logarithm": ell >= log(4 * d / delta), "rare rows": N * rare <= delta / 4}


@Lemma(
    "bai23/thm-C.3/events",
    title="The good event of the sparse linear model is likely",
    source=f"{PAPER}; the end of the proof of Theorem C.3",
    given=model | confidence | {"sample size": N >= 64 * ell},
    claims={"bound": probability(good) >= 1 - delta},
    points=[{"d": 1, "N": 128, "ell": 2, "delta": 1, "t": 5, "sigma": 1, "tau": 1, "B_star": 1, "w_star": [1]}],
    notes="The paper bounds the chances of the events where it means those of their complements.",
).proved_by
def good_event(p: Script) -> None:
    """A union bound over four events."""

    def not_curved(o: Term) -> Term:
        return ~standard(o, ell)

    def unflagged(o: Term) -> Term:
        return forall(N, lambda j: indicator(~typical(o, j)) < 1)

    p.have(exp(-N / 32) <= delta / 16)
    p.use(standard_design)
    p.use(largest_singular_value.at(n=N, r=N * beta, t=sqrt(N)))
    p.use(same_law.at(X=lambda o: indicator(not_curved(o)) + indicator(~smooth(o)), n=DESIGN))
    p.use(lasso_model.small_noise.at(lam=lam, delta=delta / 2))
    p.use(lambda j: one_example.at(i=j), over=N)
    p.have(forall(Outcomes, lambda o: implies(unflagged(o), bounded(o))), using=lambda o, j: [at(unflagged(o), j)])
    union_bound(p, N, lambda o, j: typical(o, j), rare)
    likely(
        p,
        good,
        lambda o: not_curved(independent(o, DESIGN)),
        lambda o: ~smooth(independent(o, DESIGN)),
        lambda o: ~quiet(o, lam),
        lambda o: ~bounded(o),
    )


y_hat, w_lasso = random_variables("y_hat", arguments=2), random_variables("w_lasso", shape=d)


def w_PGD(o: Term) -> Callable[[Term], Term]:
    def gradient(w: Term) -> Term:
        return mean(N, lambda j: (dot(w, x(o, j)) - y(o, j)) * x(o, j))

    return sequence("w_PGD", start=zeros(d), step=lambda t, w: soft(w - gradient(w) / beta, lam / beta))


def runs(tuning: Tuning) -> dict[str, Any]:
    return {
        "Lasso solution": forall(Outcomes, lambda o: tuning.solves(w_lasso(o), o, y)),
        "network": guarantee(lambda o, q: tuning.on_prompt(o, q, y), "prediction", lambda o, q: {"y": y_hat(o, q)}),
    }


network = runs(tuning)
excess = 326 * s * lam**2 / alpha**2 + tuning.tail


def risk(o: Term) -> Term:
    return expectation(lambda q: loss(y_hat(o, q), q))


sparse = {"sparse": sparse_model["sparse"], "sparsity": s >= 1}


@Lemma(
    "bai23/thm-C.3/risk",
    title="The risk of the Lasso network, for any tuning",
    source=f"{PAPER}; the proof of Theorem C.3",
    given=model
    | confidence
    | sparse
    | {"width": t >= 1, "sample size": N >= 12800 * s * ell, "enough steps": T >= tuning.steps}
    | network,
    claims={"bound": probability(lambda o: risk(o) <= tau**2 + excess) >= 1 - delta},
    points=[
        {
            "d": 1,
            "N": 25600,
            "s": 1,
            "ell": 2,
            "delta": 1,
            "t": 6,
            "sigma": 1,
            "tau": 1,
            "B_star": 1,
            "w_star": [1],
            "T": 10**8,
        }
    ],
).proved_by
def any_tuning(p: Script) -> None:

    def in_bounds(o: Term) -> Term:
        return forall(N, lambda j: norm(x(o, j)) <= Bx) & forall(N, lambda j: abs(y(o, j)) <= By)

    p.have(forall(Outcomes, lambda o: implies(bounded(o), in_bounds(o))), using=lambda o, j: [at(bounded(o), j)])
    p.use(
        lambda o: last_iterate.at(**data(o, y), alpha=alpha, beta=beta, lam=lam, nu=nu, w_lasso=w_lasso(o)),
        over=Outcomes,
        when=good,
    )
    p.use(lambda o: linear_prediction.at(v=w_PGD(o)(T), y_hat=lambda q: y_hat(o, q)), over=Outcomes, when=good)
    p.use(good_event)
    in_the_mean(p, lambda o: indicator(good(o)), lambda o: indicator(risk(o) <= tau**2 + excess))
