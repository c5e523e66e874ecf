"""The good events in the proof of Theorem N.1: they are likely, and on them the ridge selector's hypotheses hold."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER, prompts as setting
from attnproof.theorems.bai23.linear import gaussian_design
from attnproof.theorems.bai23.linear.bounded_ridge import any_ridge, delta, sigma, w_star
from attnproof.theorems.bai23.linear.gaussian_design import DESIGN, NOISE, PRIOR, good_events, x, x_query
from attnproof.theorems.bai23.mixed_noise.validation_error import PARTS, label
from attnproof.theorems.bai23.prompts import Bw, By, d
from attnproof.theorems.bai23.selection.split import K, Nt, Nv
from attnproof.theorems.probability.events import covered, union_bound
from attnproof.theorems.probability.gaussians import length_tail
from attnproof.theorems.probability.measure import same_law
from attnproof.theorems.probability.sub_gamma import sum_tail

SOURCE = f"{PAPER}, the good events of section N.1"
alpha = define("alpha", Max(0, 0.5 - sqrt(d / Nt)) ** 2)
# The logarithms are not negative. Their absolute values show that at once, wherever a root is taken.
B_star = define("B_w_star", 1 + sqrt(2 * abs(log(1 / delta)) / d))
t = define("t", sqrt(2 * abs(log(Nt / delta))))
Bx = define("B_x", sqrt(d) + t)

training_events = good_events.variant(
    id="bai23/thm-N.1/training",
    title="The good events of the training sample are likely",
    source=SOURCE,
    given=gaussian_design.enough_examples | {"dimension": d <= 12 * setting.N},
    notes="This is bai23/cor-C.2/events for a somewhat larger d. N counts the training examples.",
)


def covariance(o: Term) -> Term:
    return mean(Nt, lambda j: outer(x(o, j), x(o, j)))


def training(o: Term, B_star: Term = B_star, Bx: Term = Bx) -> dict[str, Term]:
    return {
        "short truth": norm(gaussian(independent(o, PRIOR), d)) <= sqrt(d) * B_star,
        "small noise": norm(gaussian(independent(o, NOISE), Nt)) <= 2 * sqrt(Nt),
        "smallest eigenvalue": eigenvalues_at_least(alpha, covariance(o)),
        "largest eigenvalue": eigenvalues_at_most(25, covariance(o)),
        "short rows": forall(Nt, lambda j: norm(x(o, j)) <= Bx),
    }


def tame(w_star: Term, q: Term) -> Term:
    return (norm(x_query(q)) <= Bx) & (abs(label(w_star, q)) <= (norm(w_star) + sigma) * t)


def all_tame(w_star: Term, r: Term) -> Term:
    return forall(Nv, lambda j: tame(w_star, independent(r, j)))


def fresh_failures(w_star: Term, r: Term, q: Term) -> Term:
    return indicator(~all_tame(w_star, r)) + indicator(~tame(w_star, q))


@Lemma(
    "bai23/thm-N.1/examples",
    title="The validation examples and the query are likely to be bounded",
    source=SOURCE,
    given={"confidence": delta <= 1, "split": Nv <= Nt},
    claims={"bound": expectation(lambda r, q: fresh_failures(w_star, r, q)) <= 6 * delta},
).proved_by
def fresh_events(p: Script) -> None:
    scale = norm(w_star) + sigma

    def long(o: Term) -> Term:
        return norm(gaussian(o, d)) >= Bx

    p.use(length_tail.at(t=t))
    p.use(same_law.at(X=lambda o: indicator(long(o)), n=DESIGN))
    p.use(sum_tail.at(u=w_star, s=sigma, b=scale, t=t, **PARTS))
    cases = [lambda q: long(independent(q, DESIGN)), lambda q: abs(label(w_star, q)) > scale * t]
    covered(p, lambda q: ~tame(w_star, q), *cases)
    p.use(lambda j: same_law.at(X=lambda q: indicator(~tame(w_star, q)), n=j), over=Nv)
    union_bound(p, Nv, lambda r, j: tame(w_star, independent(r, j)), 3 * delta / Nt)


sigma_min, sigma_max, R = positive("sigma_min sigma_max R")
level, w_ridge = family("level", K), family("w_ridge", K, shape=d)
g, e, row = vectors("g", d), vectors("e", Nt), family("x", Nt, shape=d)
truth, rows = positive("B_star B_x")
noise_levels = {
    "noise levels": forall(K, lambda l: (sigma_min <= level(l)) & (level(l) <= sigma_max)),
    "range": (sigma_min <= 1) & (sigma_max >= 1),
}


def drawn(j: Term) -> Term:
    return dot(g / sqrt(d), row(j)) + sigma * e[j]


def solves(l: Term) -> Term:
    def loss(w: Term) -> Term:
        return mean(Nt, lambda j: (dot(w, row(j)) - drawn(j)) ** 2) / 2 + d * level(l) ** 2 / Nt / 2 * norm(w) ** 2

    return minimises(w_ridge(l), loss)


def radii(truth: Term, rows: Term) -> dict[str, Term]:
    return {
        "solution radius": 2 * truth + 400 * sigma_max / sigma_min <= Bw,
        "label radius": truth * rows + 2 * sigma_max * sqrt(Nt) <= By,
    }


Sigma = mean(Nt, lambda j: outer(row(j), row(j)))
short_rows, solutions = forall(Nt, lambda j: norm(row(j)) <= rows), forall(K, solves)
labels, short_solutions = forall(Nt, lambda j: abs(drawn(j)) <= By), forall(K, lambda l: norm(w_ridge(l)) <= Bw / 2)


@Lemma(
    "bai23/thm-N.1/bounds",
    title="On the good events, the labels and all K ridge solutions are bounded",
    source=SOURCE,
    given=noise_levels
    | radii(truth, rows)
    | {
        "noise": sigma <= sigma_max,
        "short truth": norm(g) <= sqrt(d) * truth,
        "small noise": norm(e) <= 2 * sqrt(Nt),
        "smallest eigenvalue": eigenvalues_at_least(alpha, Sigma),
        "largest eigenvalue": eigenvalues_at_most(25, Sigma),
        "short rows": short_rows,
        "ridge solutions": solutions,
    },
    claims={"bound": labels & short_solutions & (norm(g / sqrt(d)) <= truth)},
    points=[
        dict.fromkeys(("d", "K", "N_t", "sigma", "sigma_min", "sigma_max", "B_star", "B_x"), 1)
        | {"B_w": 402, "B_y": 3, "level": [1], "g": [1], "e": [1], "x": [[1]], "w_ridge": [[1]]}
    ],
    notes="The true weights are g/sqrt(d), and the noise is sigma e.",
).proved_by
def bounded_training(p: Script) -> None:
    p.have(sigma**2 * norm(e) ** 2 <= 4 * Nt * sigma**2)
    signs = p.have(forall(K, lambda l: level(l) ** 2 > 0))
    each = p.use(
        lambda l: any_ridge.at(N=Nt, x=row, y=drawn, w_star=g / sqrt(d), w_ridge=w_ridge(l), gamma=level(l) ** 2),
        over=K,
        when=lambda l: (level(l) ** 2 > 0) & solves(l),
    )
    p.have(
        short_solutions,
        using=lambda l: [at(signs, l), at(solutions, l), at(each, l), at(noise_levels["noise levels"], l)],
    )
