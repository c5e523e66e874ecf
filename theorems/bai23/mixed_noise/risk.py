"""The proof of Theorem N.1, up to the choice of the parameters."""

from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear import gaussian_design
from attnproof.theorems.bai23.linear.bounded_ridge import delta, sigma
from attnproof.theorems.bai23.linear.gaussian_design import NOISE, PRIOR, label_moment, w_star, x, x_query, y_query
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.mixed_noise import events, held_out as validating
from attnproof.theorems.bai23.mixed_noise.events import B_star, Bx, all_tame, alpha, level, radii, t, training
from attnproof.theorems.bai23.mixed_noise.fixed_task import M, in_range, k, miss, selected_risk
from attnproof.theorems.bai23.mixed_noise.held_out import bayes_risk, held_out, penalty, training_loss, x_val, y, y_val
from attnproof.theorems.bai23.mixed_noise.selector import by_votes
from attnproof.theorems.bai23.mixed_noise.validation_error import eta, label
from attnproof.theorems.bai23.prompts import Bw, By, d
from attnproof.theorems.bai23.selection.ridge_candidates import eps
from attnproof.theorems.bai23.selection.split import K, N, Nt, Nv, gamma
from attnproof.theorems.bai23.selection.weights import in_simplex, mixture, nearly_best, shares
from attnproof.theorems.probability.events import covered, in_the_mean

R, sigma_max = positive("R sigma_max")
SOURCE = f"{PAPER}, section N.1"
w_ridge, u = random_variables("w_ridge", shape=d, arguments=2), random_variables("u", shape=K, arguments=2)
y_hat = random_variables("y_hat", arguments=3)


def ridge(l: Term) -> Term:
    return penalty(level(l))


def solves(o: Term, l: Term, lam: Term) -> Term:
    return minimises(w_ridge(o, l), lambda w: training_loss(o, w, lam))


def solutions(o: Term) -> Term:
    return forall(K, lambda l: solves(o, l, ridge(l)))


model = events.noise_levels | in_range | {"noise": equal(sigma, level(k))}
estimators = {"ridge solutions": forall(Outcomes, solutions)} | validating.bayes_estimator


def selector(**parameters: Any) -> Any:
    return lambda **data: by_votes.at(lam=ridge, alpha=alpha, beta=25, **parameters, **data)


def runs(**parameters: Any) -> Any:
    def on_prompt(o: Term, r: Term, q: Term) -> Any:
        sample = {"x": lambda j: x(o, j), "y": lambda j: y(o, j), "w_ridge": lambda l: w_ridge(o, l)}
        held = {"x_val": lambda j: x_val(r, j), "y_val": lambda j: y_val(o, r, j)}
        return selector(**parameters)(**sample, **held, x_query=x_query(q))

    # The votes never read the query.
    return guarantee(on_prompt, "mixture", lambda o, r, q: {"y": y_hat(o, r, q), "L": u(o, r)}, partial=["L"])


network = runs(B_x=Bx)


def failures(o: Term, r: Term, q: Term) -> Term:
    return sum((indicator(~event) for event in training(o).values()), events.fresh_failures(w_star(o), r, q))


def well_trained(o: Term) -> Term:
    first, *others = training(o).values()
    for event in others:
        first &= event
    return first


def works(o: Term, r: Term, q: Term) -> Term:
    p = shares(u(o, r))
    losses = vector(K, lambda l: mean(Nv, lambda j: (dot(w_ridge(o, l), x_val(r, j)) - y_val(o, r, j)) ** 2 / 2))
    near = abs(y_hat(o, r, q) - dot(mixture(p, lambda l: w_ridge(o, l)), x_query(q))) <= gamma / (2 * By)
    return near & (abs(y_query(o, q)) <= R) & in_simplex(p) & nearly_best(p, losses, 2 * gamma)


mostly_works = forall(Outcomes, lambda o, r, q: (failures(o, r, q) >= 1) | works(o, r, q))
parameters = radii(B_star, Bx) | {
    "confidence": delta <= 1,
    "clipping radius": ((B_star + sigma_max) * t <= R) & (R <= By),
    "accuracy": (2 * (Bx * Bw + By) * Bx * eps <= gamma) & (eps < Bw / 2),
}


def meet_the_hypotheses(p: Script) -> None:
    """On the good events, the prompt meets the network's hypotheses."""

    def sample(o: Term) -> dict[str, Any]:
        g, e = gaussian(independent(o, PRIOR), d), gaussian(independent(o, NOISE), Nt)
        return {"g": g, "e": e, "x": lambda j: x(o, j), "w_ridge": lambda l: w_ridge(o, l)}

    def short(o: Term) -> Term:
        return norm(w_star(o)) <= B_star

    def held_out_bounded(o: Term, r: Term) -> Term:
        return forall(Nv, lambda j: norm(x_val(r, j)) <= Bx) & forall(Nv, lambda j: abs(y_val(o, r, j)) <= By)

    p.have(alpha <= 25)
    p.have(forall(K, lambda l: ridge(l) >= 0))
    p.have(forall(K, lambda l: alpha + ridge(l) > 0))
    p.use(lambda o: events.bounded_training.at(**sample(o), B_star=B_star, B_x=Bx), over=Outcomes, when=well_trained)
    small = p.have(forall(Reals, lambda a, b: implies((a <= B_star) & (b <= (a + sigma) * t), b <= R)))
    p.have(
        forall(Outcomes, lambda o, r: implies(short(o) & all_tame(w_star(o), r), held_out_bounded(o, r))),
        using=lambda o, r, j: [at(all_tame(w_star(o), r), j), at(small, norm(w_star(o)), abs(y_val(o, r, j)))],
    )
    p.have(mostly_works, using=lambda o, r, q: [at(small, norm(w_star(o)), abs(y_query(o, q)))])


POINT: dict[str, Any] = dict.fromkeys(
    ("d", "K", "k", "N_t", "N_v", "sigma", "sigma_min", "sigma_max", "delta", "gamma", "R"), 1
)
POINT = POINT | {"level": [1], "B_w": 402, "B_y": 3, "eps": 0.001}


def risk(R: Term, y_hat: Any = y_hat, sigma: Term = sigma) -> Term:
    return expectation(lambda o, r, q: (clip(y_hat(o, r, q), R) - label(w_star(o), q, sigma)) ** 2 / 2)


def off_the_events(R: Term, M: Term, delta: Term) -> Term:
    return (R**2 + M) * 12 * delta + (72 + 24 * sigma**4) / M


def excess(R: Term, M: Term, delta: Term) -> Term:
    selection = 2 * eta * (1 + sigma**2) + 5 * gamma + (R**2 + M) * miss
    return 16 * (sigma**2 + 1) * Nv / N + selection + off_the_events(R, M, delta)


enough_examples = {
    "confidence": delta <= 1,
    "dimension": d <= 12 * Nt,
    "sample size": Nt >= 8 * log(1 / delta),
    "split": Nv <= Nt,
}


def penalty_of_failure(o: Term, r: Term, q: Term) -> Term:
    return (R**2 + M) * failures(o, r, q) + y_query(o, q) ** 4 / M


rare = expectation(penalty_of_failure) <= off_the_events(R, M, delta)


@Lemma(
    "bai23/thm-N.1/rare",
    title="What the bad events cost",
    source=f"{PAPER}, part II of the proof of Theorem N.1",
    given=enough_examples,
    claims={"bound": rare},
).proved_by
def bad_events(p: Script) -> None:
    truth, rows = gaussian_design.B_star, sqrt(d) + sqrt(2 * log(Nt / delta))

    def same_event(name: str) -> None:
        p.have(forall(Outcomes, lambda o: implies(training(o, truth, rows)[name], training(o)[name])))
        covered(p, lambda o: ~training(o)[name], lambda o: ~training(o, truth, rows)[name])

    same_event("short truth")
    same_event("short rows")
    p.use(events.training_events.at(N=Nt))
    in_the_mean(p, lambda q: 0, lambda q: indicator(~(norm(x_query(q)) <= rows)))
    p.use(lambda o: events.fresh_events.at(w_star=w_star(o)), over=Outcomes)
    in_the_mean(p, lambda o: expectation(lambda r, q: events.fresh_failures(w_star(o), r, q)), lambda o: 6 * delta)
    p.use(label_moment)


@Lemma(
    "bai23/thm-N.1/risk",
    title="The risk of the ridge selector at one noise level, for any split",
    source=SOURCE,
    given=model | parameters | enough_examples | estimators | {"network": network},
    claims={"bound": risk(R) <= bayes_risk + excess(R, M, delta)},
    points=[POINT | {"M": 1}],
).proved_by
def any_parameters(p: Script) -> None:
    """Integrate the training sample."""

    def given_training(o: Term) -> Term:
        return expectation(lambda r, q: (clip(y_hat(o, r, q), R) - y_query(o, q)) ** 2 / 2)

    def own_risk(o: Term) -> Term:
        return (norm(w_ridge(o, k) - w_star(o)) ** 2 + sigma**2) / 2

    def costs(o: Term, r: Term, q: Term) -> Term:
        return R * gamma / By + (R**2 + M) * miss + penalty_of_failure(o, r, q)

    def bound(o: Term) -> Term:
        return (1 + 4 * eta) * own_risk(o) + 4 * gamma + expectation(lambda r, q: costs(o, r, q))

    def fixed(o: Term) -> Any:
        sample = {"w_star": w_star(o), "w_hat": lambda l: w_ridge(o, l), "p": lambda r: shares(u(o, r))}
        outputs = {"y_hat": lambda r, q: y_hat(o, r, q), "bad": lambda r, q: failures(o, r, q)}
        return selected_risk.at(**sample, **outputs, gamma=2 * gamma, tau=gamma / (2 * By))

    meet_the_hypotheses(p)
    p.use(fixed, over=Outcomes)
    in_the_mean(p, given_training, bound)

    p.use(bad_events)
    for claim in held_out.claims:
        p.use(held_out.at(w_train=lambda o: w_ridge(o, k)), claim)
