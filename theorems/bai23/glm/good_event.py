"""The good event in the proof of Theorem K.2: it is rarely missed, and on it the network is near the estimator."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm import statistics
from attnproof.theorems.bai23.glm.concentration import C_1, enough_for_a, spectrum
from attnproof.theorems.bai23.glm.curvature import E_w, alpha, beta, conditioning, mean_hessian
from attnproof.theorems.bai23.glm.fitting import Lg, g
from attnproof.theorems.bai23.glm.network import approximant, learner
from attnproof.theorems.bai23.glm.statistics import EXAMPLE, E_r, best, beta_star, enough_for_c, estimator, w_GLM
from attnproof.theorems.bai23.glm.tasks import B, Kx, Ky, identity_link, mu_g, only, spread, squared_length, x, y
from attnproof.theorems.bai23.prompts import Bw, N, d
from attnproof.theorems.probability.events import Event, covered, in_the_mean, union_bound
from attnproof.theorems.probability.measure import same_law
from attnproof.theorems.probability.sub_gaussian import SG, length, light_tail

C_2 = positive("C_2")
delta, level = 1 / N**8, define("iota_N", log(6 * N**9))
Bx, By, eps = define("B_x", Kx * sqrt(d * level)), define("B_y", Ky * sqrt(level)), define("eps", Lg * Kx * Bw / N)
parameters = {"alpha": alpha, "beta": beta, "B_x": Bx, "B_y": By, "eps": eps}
y_tilde, w_hat = random_variables("y_tilde", arguments=2), random_variables("w_hat", shape=d, arguments=2)

enough_examples = enough_for_a | enough_for_c | {"rare failures": (N >= 8 * C_1 * log(N)) & (N >= 8 * C_2 * log(N))}
law = B | best | estimator | enough_examples
near_the_link = approximant(g, Lg, alpha, Bx, Bw, eps)


def regression(q: Term) -> Term:
    return g(dot(beta_star, x(q)))


def typical(q: Term) -> Term:
    return (norm(x(q)) <= Bx) & (abs(y(q)) <= By) & (abs(regression(q)) <= By)


def E_b(o: Term) -> Term:
    return forall(N, lambda j: typical(independent(o, j)))


def good(o: Term) -> Term:
    return E_w(o) & E_r(o) & E_b(o)


def exceeds(square: Callable[[Term], Term]) -> Event:
    return lambda q: square(q) > level


@Lemma(
    "bai23/thm-K.2/typical",
    title="An example rarely breaks the bounds of the input format",
    source=f"{PAPER}; the event E_b in the proof of Theorem K.2",
    given=only("covariates", "labels", "link values") | {"short predictor": best["short predictor"]},
    claims={"bound": probability(lambda q: ~typical(q)) <= delta / N},
    instances=identity_link("g"),
).proved_by
def tails(p: Script) -> None:
    squares = (squared_length, lambda q: y(q) ** 2 / Ky**2, lambda q: regression(q) ** 2 / Ky**2)
    p.have(equal(2 * exp(-level), delta / (3 * N)))
    p.use(length.at(u=x, K=Kx))
    p.have(SG(regression, Ky), using=[at(B["link values"], beta_star)])
    for square in squares:
        p.use(light_tail.at(X=square, t=level), "tail")
    covered(p, lambda q: ~typical(q), *(exceeds(square) for square in squares))


HUGE = EXAMPLE | {"N": 10**12}


@Lemma(
    "bai23/thm-K.2/good-event",
    title="The sample is rarely ill-conditioned or out of bounds",
    source=f"{PAPER}; the event E_0 in the proof of Theorem K.2",
    given=law,
    claims={"bound": probability(good) >= 1 - 4 * delta},
    points=[HUGE],
).proved_by
def rarely_missed(p: Script) -> None:

    def interior(o: Term) -> Term:
        return implies(E_w(o), E_r(o))

    p.use(spectrum)
    p.use(statistics.bounded_solution)
    p.use(tails)
    for C in C_1, C_2:
        p.have(exp(-N / C) <= delta)
    p.use(lambda j: same_law.at(X=lambda q: indicator(~typical(q)), n=j), over=N)
    union_bound(p, N, lambda o, j: typical(independent(o, j)), delta / N)
    in_the_mean(
        p, lambda o: indicator(E_w(o)) + indicator(interior(o)) - 1 - indicator(~E_b(o)), lambda o: indicator(good(o))
    )


def on_prompt(o: Term, q: Term) -> Any:
    return learner.at(
        **parameters,
        x=lambda j: x(independent(o, j)),
        y=lambda j: y(independent(o, j)),
        x_query=x(q),
        w_star=w_GLM(o),
        A=lambda u, w: mean_hessian(o, u, w),
    )


network = guarantee(on_prompt, "error", lambda o, q: {"y": y_tilde(o, q), "w": w_hat(o, q)})


def accurate(o: Term, q: Term) -> Term:
    prediction = abs(y_tilde(o, q) - g(dot(x(q), w_GLM(o)))) <= eps
    return prediction & (norm(w_hat(o, q) - w_GLM(o)) <= eps / (Lg * Bx))


follows = forall(Outcomes, lambda o, q: ~good(o) | ~typical(q) | accurate(o, q))
EXACT = {"M": 2, "a": [1, -1], "c": [1, -1], "e": [0, 0], "B_g": 100, "eps_g": Fraction(1, 10**20)}


@Lemma(
    "bai23/thm-K.2/accuracy",
    title="On the good event, the network is near the estimator",
    source=f"{PAPER}; the use of Theorem K.1 in the proof of Theorem K.2",
    given=B | near_the_link | {"network": network},
    claims={"bound": follows},
    points=[{name: value for name, value in (HUGE | EXACT).items() if name not in ("C_1", "C_2")}],
).proved_by
def accuracy(p: Script) -> None:
    def within_format(o: Term) -> Term:
        covariates = forall(N, lambda j: norm(x(independent(o, j))) <= Bx)
        return covariates & forall(N, lambda j: abs(y(independent(o, j))) <= By)

    p.use(spread)
    p.have(mu_g <= Lg, using=[at(B["slope"], 0)])
    p.have(alpha < beta)
    p.have((Bx > 0) & (By > 0) & (eps <= Lg * Bw * Bx))
    p.use(lambda o: conditioning.at(omega=o), "condition (30)", over=Outcomes, when=E_w)
    p.have(forall(Outcomes, lambda o: implies(E_b(o), within_format(o))))
