"""The risks of the two read-outs in Theorem K.2, from the errors of the network's score."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.glm import errors, statistics
from attnproof.theorems.bai23.glm.concentration import slope_along
from attnproof.theorems.bai23.glm.errors import FLAG, V, W, bad, noise, numerical, statistical, usually_accurate
from attnproof.theorems.bai23.glm.fitting import Lg, g
from attnproof.theorems.bai23.glm.good_event import By, eps, level, regression, w_hat, y_tilde
from attnproof.theorems.bai23.glm.statistics import L_p, best, beta_star, score_has_mean_zero, w_GLM
from attnproof.theorems.bai23.glm.tasks import B, Ky, divergence, identity_link, link, loss, only, x
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.prompts import N, d
from attnproof.theorems.probability.iterated import in_the_double_mean
from attnproof.theorems.probability.sub_gaussian import SG, light_tail, pointwise


def bregman(o: Term, q: Term) -> Term:
    """For logistic regression, the Kullback-Leibler divergence of the fitted law of the label from the true one."""
    return divergence(dot(beta_star, x(q)), dot(w_hat(o, q), x(q)))


C_loss, C_square = (
    define("C_loss", 2 * Lg * (V + W) + W + 4 * Ky**2),
    define("C_square", 2 * Lg**2 * (V + W) + 108 * Ky**2),
)
small_loss = expectation(lambda o, q: loss(w_hat(o, q), q)) <= L_p(beta_star) + C_loss * d / N
small_divergence = expectation(bregman) <= 2 * Lg * (V + W) * d / N


@Lemma(
    "bai23/thm-K.2/loss",
    title="The loss of the linear read-out",
    source=f"{PAPER}; the proof of Theorem K.2(1)",
    given=only("increasing link", "Lipschitz link", "labels", "link values")
    | best
    | {"statistical error": errors.small_statistical_error, "numerical error": errors.small_numerical_error},
    claims={"divergence": small_divergence, "risk": small_loss},
    instances=identity_link("g", "G"),
).proved_by
def linear_read_out(p: Script) -> None:
    """The loss lies below a parabola around the best predictor."""

    def squares(o: Term, q: Term) -> Term:
        return statistical(o, q) ** 2 + numerical(o, q) ** 2

    def first_order(o: Term, q: Term) -> Term:
        return slope_along(beta_star, w_GLM(o) - beta_star, q)

    def above(o: Term, q: Term) -> Term:
        return bregman(o, q) + first_order(o, q) + 4 * Ky**2 * noise(q) / N + N * numerical(o, q) ** 2

    in_the_double_mean(p, bregman, lambda o, q: 2 * Lg * squares(o, q))

    in_the_double_mean(p, lambda o, q: loss(w_hat(o, q), q), lambda o, q: loss(beta_star, q) + above(o, q))
    centred = score_has_mean_zero(p)
    pointwise(
        p,
        lambda o: expectation(lambda q: first_order(o, q)),
        lambda o: 0,
        lambda o: [at(centred, w_GLM(o) - beta_star)],
    )
    statistics.the_residual_is_sub_gaussian(p)
    p.use(light_tail.at(X=noise), "mean")


y_hat = define("y_hat", lambda o, q: clip(y_tilde(o, q), By))


def miss(o: Term, q: Term) -> Term:
    return (y_hat(o, q) - regression(q)) ** 2


small_miss = expectation(miss) <= C_square * d / N


@Lemma(
    "bai23/thm-K.2/prediction",
    title="The squared error of the clipped prediction",
    source=f"{PAPER}; the proof of Theorem K.2(2)",
    given=only("increasing link", "Lipschitz link", "link values")
    | usually_accurate
    | {"short predictor": best["short predictor"], "statistical error": errors.small_statistical_error},
    claims={"bound": small_miss},
    instances=identity_link("g", "G"),
    notes=FLAG,
).proved_by
def prediction(p: Script) -> None:
    """Clipping limits the damage."""

    def value(q: Term) -> Term:
        return regression(q) ** 2 / Ky**2

    def rarely(o: Term, q: Term) -> Term:
        return level * bad(o, q) + 2 * exp(value(q)) / N**4 + N**4 * bad(o, q)

    def usually(o: Term, q: Term) -> Term:
        return 2 * eps**2 + 2 * Lg**2 * statistical(o, q) ** 2

    rare, flag = p.use(errors.rare_event), usually_accurate["flag"]
    p.have(SG(regression, Ky), using=[at(B["link values"], beta_star)])
    lipschitz = p.use(link, "squares")
    inside = p.have(
        forall(
            Reals,
            lambda s, m, t, r: implies(
                (abs(m) <= r) & (abs(s - t) <= eps), (clip(s, r) - m) ** 2 <= 2 * eps**2 + 2 * (t - m) ** 2
            ),
        )
    )
    near = p.have(
        forall(Outcomes, lambda o, q: (bad(o, q) >= 1) | (miss(o, q) <= usually(o, q))),
        using=lambda o, q: [
            at(flag, o, q),
            at(lipschitz, dot(beta_star, x(q)), dot(w_GLM(o), x(q))),
            at(inside, y_tilde(o, q), regression(q), g(dot(x(q), w_GLM(o))), By),
        ],
    )
    p.have(
        forall(Outcomes, lambda o, q: miss(o, q) <= usually(o, q) + 2 * Ky**2 * rarely(o, q)),
        using=lambda o, q: [at(near, o, q), at(flag, o, q), at(rare, value(q), bad(o, q))],
    )
    in_the_double_mean(p, miss, lambda o, q: usually(o, q) + 2 * Ky**2 * rarely(o, q))
