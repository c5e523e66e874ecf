"""Theorem K.3: the statistical power of the generalised linear model's estimator."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm import concentration, tasks
from attnproof.theorems.bai23.glm.concentration import FLAT, gradients, iota, part_a, part_b, slope_along, spectrum
from attnproof.theorems.bai23.glm.curvature import E_w, alpha, conditioning, gradient, population_convexity, rise, risk
from attnproof.theorems.bai23.glm.fitting import Lg, g
from attnproof.theorems.bai23.glm.tasks import B, identity_link, in_the_ball, link, loss, only, residual, w, x, y
from attnproof.theorems.bai23.prompts import Bw, N, d
from attnproof.theorems.probability.concentration import deviation
from attnproof.theorems.probability.events import likely
from attnproof.theorems.probability.sub_gaussian import SG, bernstein_width, difference, pointwise, weighted_mean

delta, Kx, Ky, mu_g, mu_x, C_0, C_2 = positive("delta K_x K_y mu_g mu_x C_0 C_2")
o = real("omega")
beta_star = vectors("beta_star", d)
w_GLM, eps_stat = random_variables("w_GLM", shape=d), random_variables("eps_stat")


L_p = define("L_p", lambda w: expectation(lambda q: loss(w, q)))


def score(q: Term) -> Term:
    return residual(beta_star, q) * x(q)


def score_has_mean_zero(p: Script) -> Term:
    def by_coordinates(v: Term) -> Term:
        return total(d, lambda k: v[k] * expectation(lambda q: score(q)[k]))

    return p.have(
        forall(Vectors(d), lambda v: equal(expectation(lambda q: slope_along(beta_star, v, q)), 0)),
        using=lambda v: [equal(by_coordinates(v), 0)],
    )


def the_residual_is_sub_gaussian(p: Script) -> None:
    def value(q: Term) -> Term:
        return g(dot(beta_star, x(q)))

    p.have(SG(value, Ky), using=[at(B["link values"], beta_star)])
    p.use(difference.at(X=value, Y=y, K=Ky, K_2=Ky))


best = {
    "best predictor": forall(d, lambda k: equal(expectation(lambda q: score(q)[k]), 0)),
    "short predictor": norm(beta_star) <= Bw / 4,
}
estimator = {
    "in the ball": forall(Outcomes, lambda o: norm(w_GLM(o)) <= Bw),
    "no descent in the ball": forall(
        Outcomes, lambda o: in_the_ball(lambda w: dot(gradient(o, w_GLM(o)), w - w_GLM(o)) >= 0)
    ),
    "stationary inside": forall(
        Outcomes,
        lambda o: implies(norm(w_GLM(o)) < Bw, forall(Vectors(d), lambda v: equal(dot(gradient(o, w_GLM(o)), v), 0))),
    ),
}
MINIMISERS = (
    "beta_star is given by its first-order condition, and lies within B_w/4 as in Theorem K.2. The sample's "
    "risk may have no minimiser, as on separable data. So w_GLM is its minimiser over the ball, given by its "
    "first-order conditions."
)


def E_r(o: Term) -> Term:
    return (norm(w_GLM(o)) <= Bw / 2) & minimises(w_GLM(o), lambda w: risk(o, w))


def near_the_best(o: Term) -> Term:
    return alpha**2 * norm(w_GLM(o) - beta_star) ** 2 <= norm(gradient(o, beta_star)) ** 2


def small_gradient(o: Term) -> Term:
    return norm(gradient(o, beta_star)) <= alpha * Bw / 4


@Lemma(
    "bai23/thm-K.3/estimator",
    title="On the event E_w, the gradient at the best predictor bounds the estimator's error",
    source=f"{PAPER}, section K.5",
    given=only("increasing link", "derivative")
    | estimator
    | {"short predictor": best["short predictor"], "event": E_w(o)},
    claims={"distance": near_the_best(o), "interior": implies(small_gradient(o), E_r(o))},
    instances=identity_link("g", "G", "g_prime"),
    notes=MINIMISERS,
).proved_by
def estimation(p: Script) -> None:
    """The gradient at the best bounds the error."""

    def above_tangent(v: Term, q: Term) -> Term:
        return loss(w_GLM(o), q) + slope_along(w_GLM(o), v - w_GLM(o), q) <= loss(v, q)

    error, pull = w_GLM(o) - beta_star, gradient(o, beta_star)
    convex = p.use(conditioning, "strongly convex")
    p.have(
        alpha * norm(error) ** 2 <= -dot(pull, error),
        using=[at(convex, w_GLM(o), beta_star), at(estimator["no descent in the ball"], o, beta_star)],
    )
    p.have(
        forall(
            Vectors(d),
            lambda a, b: implies(alpha * norm(a) ** 2 <= -dot(b, a), alpha**2 * norm(a) ** 2 <= norm(b) ** 2),
        ),
        using=lambda a, b: [norm(alpha * a + b) >= 0],
    )
    p.have(near_the_best(o))
    p.have(implies(small_gradient(o), norm(w_GLM(o)) <= Bw / 2))
    each = p.have(forall(Vectors(d), lambda v: forall(N, lambda j: above_tangent(v, independent(o, j)))))
    p.have(
        implies(small_gradient(o), minimises(w_GLM(o), lambda w: risk(o, w))),
        using=lambda v: [at(estimator["stationary inside"], o, v - w_GLM(o)), at(each, v)],
    )


enough_for_c = {
    "second constant": (C_2 >= 5) & (C_2 >= 5 * (48 * Kx * Ky / (alpha * Bw)) ** 2),
    "second sample size": N >= C_2 * d,
}


EXAMPLE = FLAT | tasks.LINEAR | {"K_y": 1, "C_g": 1, "C_2": 10**9, "beta_star": [0.1, 0.1]}
part_c = probability(lambda o: implies(E_w(o), E_r(o))) >= 1 - exp(-N / C_2)


@Lemma(
    "bai23/thm-K.3/radius",
    title="The estimator lies well inside the ball",
    source=f"{PAPER}, section K.5",
    given=B | best | estimator | enough_for_c,
    claims={"bound": part_c},
    points=[{name: value for name, value in EXAMPLE.items() if name != "C_1"}],
    notes=MINIMISERS,
).proved_by
def bounded_solution(p: Script) -> None:
    level = 5 * N / C_2
    reach = 4 * Kx * Ky * bernstein_width(level, N)

    def strays(o: Term) -> Term:
        return norm(gradient(o, beta_star)) >= reach

    score_has_mean_zero(p)
    the_residual_is_sub_gaussian(p)
    p.use(weighted_mean.at(u=x, Y=lambda q: residual(beta_star, q), mu=zeros(d), K=Kx, K_2=2 * Ky, n=N, level=level))
    p.have(reach <= alpha * Bw / 4)
    p.use(lambda o: estimation.at(omega=o), "interior", over=Outcomes, when=E_w)
    p.have(forall(Outcomes, lambda o: strays(o) | implies(E_w(o), E_r(o))))
    likely(p, lambda o: implies(E_w(o), E_r(o)), strays)


statistical_error = forall(
    Outcomes,
    lambda o: in_the_ball(
        lambda w: forall(
            Vectors(d), lambda v: abs(deviation(lambda q: slope_along(w, v, q), N, o)) <= eps_stat(o) * norm(v)
        )
    ),
)


def excess(o: Term, w: Term) -> Term:
    return L_p(w) - L_p(beta_star) <= 4 / (mu_g * mu_x) * (eps_stat(o) ** 2 + norm(gradient(o, w)) ** 2)


def misfit(w: Term, q: Term) -> Term:
    return (g(dot(w, x(q))) - g(dot(beta_star, x(q)))) ** 2


def fits(o: Term, w: Term) -> Term:
    stationary = equal(dot(gradient(o, w), w - beta_star), 0)
    return implies(stationary, expectation(lambda q: misfit(w, q)) <= Lg / (mu_x * mu_g) * eps_stat(o) ** 2)


@Lemma(
    "bai23/thm-K.3/excess",
    title="The excess risk of one predictor in the ball",
    source=f"{PAPER}, section K.6",
    given=only("increasing link", "Lipschitz link", "derivative", "slope", "steep centre", "spread")
    | best
    | {"statistical error": statistical_error, "ball": norm(w) <= Bw},
    claims={"risk": excess(o, w), "fit": fits(o, w)},
    instances=identity_link("g", "G", "g_prime"),
).proved_by
def one_predictor(p: Script) -> None:
    """Strong convexity turns the rise in the loss into a distance."""
    step, up = w - beta_star, expectation(lambda q: rise(w, beta_star, q))
    centred = score_has_mean_zero(p)
    p.use(population_convexity.at(u=w, w=beta_star))
    p.have(up <= eps_stat(o) * norm(step) + dot(gradient(o, w), step), using=[at(statistical_error, o, w, step)])
    square = p.have(
        forall(Reals, lambda r, n, e: implies((mu_g * mu_x * n**2 <= r) & (r <= e * n), r <= e**2 / (mu_g * mu_x)))
    )
    pointwise(
        p,
        lambda q: loss(w, q) - loss(beta_star, q),
        lambda q: rise(w, beta_star, q) + slope_along(beta_star, step, q),
        lambda q: [at(B["increasing link"], dot(w, x(q)), dot(beta_star, x(q)))],
    )
    p.have(L_p(w) - L_p(beta_star) <= up, using=[at(centred, step)])
    inner = p.have(forall(Vectors(d), lambda a, b: dot(a, b) <= norm(a) * norm(b)))
    pull = norm(gradient(o, w))
    p.have(excess(o, w), using=[at(inner, gradient(o, w), step), at(square, up, norm(step), eps_stat(o) + pull)])
    cocoercive = p.use(link, "cocoercive")
    pointwise(
        p,
        lambda q: misfit(w, q),
        lambda q: Lg * rise(w, beta_star, q),
        lambda q: [at(cocoercive, dot(beta_star, x(q)), dot(w, x(q)))],
    )


part_d = forall(Outcomes, lambda o: in_the_ball(lambda w: excess(o, w)))
part_e = forall(Outcomes, lambda o: in_the_ball(lambda w: fits(o, w)))


def gather_the_parts(p: Script) -> None:
    p.use(spectrum)
    p.use(gradients)
    p.use(bounded_solution)
    for part in "risk", "fit":
        p.use(
            lambda o, w: one_predictor.at(omega=o, w=w),
            part,
            over=(Outcomes, Vectors(d)),
            when=lambda o, w: norm(w) <= Bw,
        )


PARTS = [
    tasks.ASSUMPTION,
    MINIMISERS,
    "The constants C_1 and C_2 are ours; the printed C_2 has alpha above the line, where it belongs below. "
    "Part (b) takes the length as the largest inner product with a unit vector. "
    "Part (c) has the exponent -N/C_2, which is printed without its sign; its event also says that w_GLM is "
    "a global minimiser.",
    "In (d) and (e), eps_stat is any bound on the supremum. Part (e) is stated for every w in the ball at which the "
    "sample's risk is stationary towards beta_star. It does not need a realisable law.",
]
statistical_power = Theorem(
    "bai23/thm-K.3",
    title="Statistical power of generalised linear models",
    source=f"{PAPER}, Theorem K.3",
    given=B | best | estimator | concentration.enough_for_a | enough_for_c | {"statistical error": statistical_error},
    implicit={"confidence": delta <= 1},
    claims={"a": part_a, "b": part_b(log(2 + Lg * Kx**2 * Bw / Ky), C_0), "c": part_c, "d": part_d, "e": part_e},
    proof=lambda p: [p.use(repaired_statistical_power, part) for part in "acde"],
    points=[EXAMPLE | {"delta": 1, "C_0": 126}],
    unknown={"b": "The proof does not give this iota for K_x < 1; see bai23/thm-K.3/iota. No counterexample is known."},
    notes=PARTS,
)
repaired_statistical_power: Theorem = statistical_power.repaired(
    claims={"a": part_a, "b": part_b(iota, 126), "c": part_c, "d": part_d, "e": part_e},
    proof=gather_the_parts,
    points=[EXAMPLE | {"delta": 1}],
    notes=[*PARTS, "In (b), iota has K_x in place of its square, and C_0 is 126."],
)

kappa = 1 + (Lg * Kx**2) * (2 * Bw) / (Kx * Ky)  # Proposition F.4's 1 + B^1 D/B^0
entropy_step = Lemma(
    "bai23/thm-K.3/iota",
    title="The logarithm that chaining gives is of the order iota",
    source=f"{PAPER}; the use of Proposition F.4 in section K.4",
    claims={"bound": proof_step(log(kappa) <= C_0 * log(2 + Lg * Kx**2 * Bw / Ky))},
    points=[{"C_0": 10, "L_g": 1, "K_y": 1, "K_x": 0.00001, "B_w": 10**10}],
    errata={
        "bound": "The ratio of the two scales is L_g K_x/K_y, with no square. With B_w = 1/K_x^2, the printed iota is "
        "constant while the entropy grows, so every C_0 fails for a small K_x."
    },
)
repaired_entropy_step = entropy_step.repaired(
    claims={"bound": proof_step(log(kappa) <= 2 * iota)},
    proof=lambda p: p.have(
        log(kappa) <= 2 * iota,
        using=[at(forall(Reals, lambda z: implies(z > 0, log(1 + 2 * z) <= 2 * log(2 + z))), Lg * Kx * Bw / Ky)],
    ),
    notes="iota has K_x in place of its square.",
)
