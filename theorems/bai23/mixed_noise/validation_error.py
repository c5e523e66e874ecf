"""Lemma N.2: how far the validation losses of K fixed predictors stray from their risks.

An outcome q is one example of a fixed task, and an outcome r is a validation sample of such examples.
"""

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.linear.bounded_ridge import sigma, w_star
from attnproof.theorems.bai23.linear.gaussian_design import DESIGN, NOISE, x_query
from attnproof.theorems.bai23.prompts import Bw, d
from attnproof.theorems.bai23.selection.split import K, Nv
from attnproof.theorems.probability.events import covered, in_the_mean
from attnproof.theorems.probability.sub_gamma import chi_square, maximal

w_hat = family("w_hat", K, shape=d)
PARTS = {"i": DESIGN, "j": NOISE}


def label(w_star: Term, q: Term, sigma: Term = sigma) -> Term:
    return dot(w_star, x_query(q)) + sigma * gaussian(independent(q, NOISE))


def square_loss(w: Term, q: Term) -> Term:
    return (dot(w, x_query(q)) - label(w_star, q)) ** 2 / 2


risk = define("L_val", lambda w: (norm(w_star - w) ** 2 + sigma**2) / 2)
sampled = define("L_val_hat", lambda r, w: mean(Nv, lambda j: square_loss(w, independent(r, j))))


def relative(r: Term, l: Term) -> Term:
    return sampled(r, w_hat(l)) / risk(w_hat(l)) - 1


Delta = define("Delta", lambda r: largest(K, lambda l: abs(relative(r, l))))
eta = define("eta", 2 * sqrt(log(2 * K) / Nv) + 2 * log(2 * K) / Nv)


@Lemma(
    "bai23/lem-N.2/relative",
    title="The validation losses have a small relative error",
    source=f"{PAPER}; a sharper form of Lemma N.2",
    claims={
        "mean": expectation(lambda r: Delta(r)) <= eta,
        "tail": probability(lambda r: Delta(r) > 0.5) <= 2 * K * exp(-Nv / 25),
    },
    notes="A validation loss is the risk times a chi-square variable over N_v, however long the predictor is.",
).proved_by
def relative_error(p: Script) -> None:
    p.use(lambda l: chi_square.at(u=w_star - w_hat(l), s=sigma, n=Nv, **PARTS), over=K)
    p.use(maximal.at(V=lambda r: vector(K, lambda l: relative(r, l)), v=2 / Nv, c=2 / Nv, t=Nv / 25))
    covered(p, lambda r: Delta(r) > 0.5, lambda r: Delta(r) > 0.48)


def error(r: Term, l: Term) -> Term:
    return abs(sampled(r, w_hat(l)) - risk(w_hat(l)))


def worst_error(r: Term) -> Term:
    return largest(K, lambda l: error(r, l))


short = forall(K, lambda l: norm(w_hat(l)) <= Bw)


@Lemma(
    "bai23/lem-N.2",
    title="The largest error of K validation losses",
    source=f"{PAPER}, Lemma N.2",
    given={"short predictors": short, "short truth": norm(w_star) <= Bw, "small noise": sigma <= Bw},
    claims={"bound": expectation(worst_error) <= 5 * Bw**2 * (log(2 * K) / Nv + sqrt(log(2 * K) / Nv))},
    notes="The task and the training sample are fixed, and the hypotheses are what the proof takes from the event "
    "E_train. The constant C is 5. The proof's tail bound has the wrong scale; see bai23/lem-N.2/scale.",
).proved_by
def validation_error(p: Script) -> None:
    p.have(forall(K, lambda l: risk(w_hat(l)) <= 2.5 * Bw**2))
    in_the_mean(p, worst_error, lambda r: 2.5 * Bw**2 * Delta(r))
    p.use(relative_error, "mean")


t, c = positive("t c")


def exponent(scale: Term) -> Term:
    return Min(t**2 / scale**2, t / scale)


printed_scale = Lemma(
    "bai23/lem-N.2/scale",
    title="The scale in the tail of a validation loss",
    source=f"{PAPER}, the proof of Lemma N.2",
    claims={
        "bound": proof_step(c * exponent(Bw) <= exponent(5 * Bw**2)),
        "ratio": implies(equal(t, Bw**2) & (Bw >= 1), equal(exponent(Bw), 25 * Bw * exponent(5 * Bw**2))),
    },
    points=[{"c": 0.01, "t": 10**8, "B_w": 10**4}],
    errata={"bound": "A squared residual has the scale B_w^2, so the exponents can differ by a factor of 25 B_w."},
    notes="The right side is the exponent of Bernstein's inequality for squared residuals of variance 5 B_w^2, up to "
    "a constant. The left side is the printed one, with any constant c.",
)
repaired_scale = printed_scale.repaired(
    claims={"bound": proof_step(exponent(Bw**2) / 25 <= exponent(5 * Bw**2))},
    points=[],
    notes="The exponent is min(t^2/B_w^4, t/B_w^2).",
)
