"""Part I of the proof of Theorem N.1: the risk of the selected predictor, for a fixed task and training sample."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.bounded_ridge import sigma, w_star
from attnproof.theorems.bai23.linear.gaussian_design import x_query
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.mixed_noise import validation_error
from attnproof.theorems.bai23.mixed_noise.validation_error import PARTS, Delta, eta, label, relative_error, risk, w_hat
from attnproof.theorems.bai23.selection.split import K, Nv, gamma
from attnproof.theorems.bai23.selection.weights import in_simplex, mixture, nearly_best
from attnproof.theorems.probability.events import in_the_mean
from attnproof.theorems.probability.iterated import in_the_double_mean
from attnproof.theorems.probability.sub_gamma import sum_variance

SOURCE = f"{PAPER}, part I of the proof of Theorem N.1"
k, D = sizes("k"), nonnegative("Delta")
p_any, L = vectors("p L", K)
in_range = {"level": k <= K}
relatively_close = forall(K, lambda l: abs(L[l] / risk(w_hat(l)) - 1) <= D)


def oracle_bound(D: Term) -> Term:
    return (1 + 4 * D) * risk(w_hat(k)) + 2 * gamma


@Lemma(
    "bai23/thm-N.1/oracle",
    title="The risk of a mixture that is selected by relatively accurate losses",
    source=SOURCE,
    given=in_range
    | {
        "simplex": in_simplex(p_any),
        "support": nearly_best(p_any, L, gamma),
        "relative error": relatively_close,
        "small error": D <= 0.5,
    },
    claims={"bound": risk(mixture(p_any, w_hat)) <= oracle_bound(D)},
    points=[
        {"d": 1, "K": 1, "k": 1, "sigma": 1, "gamma": 1, "Delta": 0, "w_star": [0], "w_hat": [[1]], "p": [1], "L": [1]}
    ],
    notes="The paper's absolute error brings in the longest candidate, and with it sigma_min. A relative one does not.",
).proved_by
def relative_oracle(p: Script) -> None:
    mixed = mixture(p_any, w_hat)

    def tangent(l: Term) -> Term:
        return risk(mixed) + dot(mixed - w_star, w_hat(l) - mixed)

    p.have(forall(K, lambda l: tangent(l) <= risk(w_hat(l))), using=lambda l: [norm(w_hat(l) - mixed) >= 0])
    p.have(forall(K, lambda l: p_any[l] * tangent(l) <= p_any[l] * oracle_bound(D)))


R, tau, M = positive("R tau M")


def clipping_cost(y: Term, bad: Term) -> Term:
    return 2 * R * tau + (R**2 + M) * bad + y**4 / M


def close(a: Term, b: Term, y: Term, kept: Term, bad: Term) -> Term:
    return (kept >= 0) & (bad >= 0) & (((abs(a - b) <= tau) & (abs(y) <= R) & (kept >= 1)) | (bad >= 1))


def clipped_loss(a: Term, y: Term) -> Term:
    return (clip(a, R) - y) ** 2 / 2


def unclipped_loss(b: Term, y: Term, kept: Term, bad: Term) -> Term:
    return kept * (b - y) ** 2 / 2 + clipping_cost(y, bad)


y_hat, target, Y, keep, bad = random_variables("y_hat target Y kept bad", arguments=2)
tracks = forall(Outcomes, lambda r, q: close(y_hat(r, q), target(r, q), Y(r, q), keep(r, q), bad(r, q)))


def left(r: Term, q: Term) -> Term:
    return clipped_loss(y_hat(r, q), Y(r, q))


def right(r: Term, q: Term) -> Term:
    return unclipped_loss(target(r, q), Y(r, q), keep(r, q), bad(r, q))


@Lemma(
    "bai23/thm-N.1/clipping",
    title="The loss of a clipped prediction, on and off the good event",
    source=f"{PAPER}, the proof of Theorem N.1",
    given={"near the target": tracks},
    claims={"bound": expectation(left) <= expectation(right)},
    notes="Off the good event the label is paid for by its fourth power. M is free.",
).proved_by
def clipping(p: Script) -> None:
    """Good or bad."""
    near = p.have(
        forall(
            Reals,
            lambda a, b, y: implies(
                (abs(a - b) <= tau) & (abs(y) <= R), (clip(a, R) - y) ** 2 <= (b - y) ** 2 + 4 * R * tau
            ),
        )
    )
    far = p.have(
        forall(Reals, lambda c, y: implies(abs(c) <= R, (c - y) ** 2 / 2 <= R**2 + M + y**4 / M)),
        using=lambda c, y: [(c - y) ** 2 / 2 <= R**2 + y**2],
    )
    cases = p.have(
        forall(
            Reals,
            lambda a, b, y, kept, bad: implies(
                close(a, b, y, kept, bad), clipped_loss(a, y) <= unclipped_loss(b, y, kept, bad)
            ),
        ),
        using=lambda a, b, y, kept, bad: [
            at(near, a, b, y),
            at(far, clip(a, R), y),
            kept * (b - y) ** 2 >= 0,
            implies(kept >= 1, kept * (b - y) ** 2 >= (b - y) ** 2),
            (R**2 + M) * bad >= 0,
            implies(bad >= 1, (R**2 + M) * bad >= R**2 + M),
        ],
    )
    p.have(
        forall(Outcomes, lambda r, q: left(r, q) <= right(r, q)),
        using=lambda r, q: [at(cases, y_hat(r, q), target(r, q), Y(r, q), keep(r, q), bad(r, q))],
    )
    in_the_double_mean(p, left, right)


weights = random_variables("p", shape=K)


def losses(r: Term) -> Term:
    return vector(K, lambda l: validation_error.sampled(r, w_hat(l)))


def selected(r: Term) -> Term:
    return mixture(weights(r), w_hat)


def valid(r: Term) -> Term:
    return in_simplex(weights(r)) & nearly_best(weights(r), losses(r), gamma)


def works(r: Term, q: Term) -> Term:
    return (abs(y_hat(r, q) - dot(selected(r), x_query(q))) <= tau) & (abs(label(w_star, q)) <= R) & valid(r)


mostly_works = forall(Outcomes, lambda r, q: (bad(r, q) >= 0) & ((bad(r, q) >= 1) | works(r, q)))


def loss(r: Term, q: Term) -> Term:
    return clipped_loss(y_hat(r, q), label(w_star, q))


def kept(r: Term) -> Term:
    return indicator(risk(selected(r)) <= oracle_bound(Delta(r)))


def off(r: Term, q: Term) -> Term:
    return bad(r, q) + indicator(Delta(r) > 0.5)


miss = 2 * K * exp(-Nv / 25)
after_training = oracle_bound(eta) + expectation(lambda r, q: clipping_cost(label(w_star, q), bad(r, q) + miss))


@Lemma(
    "bai23/thm-N.1/selection",
    title="The risk of the selected predictor, given the task and the training sample",
    source=SOURCE,
    given=in_range | {"selection": mostly_works},
    claims={"bound": expectation(loss) <= after_training},
    notes="The outcome r is the validation sample, and q is the query. bad counts the good events that fail.",
).proved_by
def selected_risk(p: Script) -> None:
    """Integrate the bound for one prompt over the query and the validation sample."""

    def accurate(r: Term) -> Term:
        return valid(r) & (Delta(r) <= 0.5)

    def prediction(r: Term, q: Term) -> Term:
        return dot(selected(r), x_query(q))

    def residual(r: Term) -> Term:
        return expectation(lambda q: (prediction(r, q) - label(w_star, q)) ** 2)

    p.have(forall(Outcomes, lambda r: Delta(r) >= 0))
    chosen = p.use(
        lambda r: relative_oracle.at(p=weights(r), L=losses(r), Delta=Delta(r)), over=Outcomes, when=accurate
    )
    chosen = p.have(forall(Outcomes, lambda r: implies(accurate(r), kept(r) >= 1)), using=lambda r: [at(chosen, r)])
    p.use(clipping.at(target=prediction, Y=lambda r, q: label(w_star, q), kept=lambda r, q: kept(r), bad=off))
    p.use(lambda r: sum_variance.at(u=w_star - selected(r), s=sigma, **PARTS), over=Outcomes)
    capped = p.have(forall(Reals, lambda a, b, e: implies((b >= 0) & equal(e, 2 * a), indicator(a <= b) * e / 2 <= b)))
    p.have(
        forall(Outcomes, lambda r: kept(r) * residual(r) / 2 <= oracle_bound(Delta(r))),
        using=lambda r: [at(capped, risk(selected(r)), oracle_bound(Delta(r)), residual(r))],
    )
    in_the_mean(p, lambda r: kept(r) * residual(r) / 2, lambda r: oracle_bound(Delta(r)))
    p.use(relative_error, "mean")
    p.use(relative_error, "tail")
    scaled = p.have(forall(Reals, lambda a, b, c: implies((a <= b) & (c >= 0), c * a <= c * b)))
    p.have(
        expectation(loss) <= after_training, using=[at(scaled, expectation(lambda r: Delta(r)), eta, risk(w_hat(k)))]
    )
