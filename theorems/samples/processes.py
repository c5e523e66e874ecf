"""The supremum of a process with sub-Gaussian or sub-exponential increments, by chaining."""

from attnproof import *
from attnproof.theorems.probability import chaining as dudleys
from attnproof.theorems.probability.chaining import Unary, X, cell, centre, convex, increasing, is_covered, metric, rho
from attnproof.theorems.probability.events import likely
from attnproof.theorems.probability.gaussians import length_moments
from attnproof.theorems.probability.measure import markov

D, A, B_0, B_1, delta, ell = positive("D A B_0 B_1 delta ell")
N, d = sizes("N d")
SEPARABLE = "The process is separable: its suprema are those over a countable set."

k = nonnegative("k")
phi = define("phi", lambda x: N * x**2 / (1 + k * x))


def gauge_of_a_mean(k: Operand) -> Unary:
    """For k = 0, that of the sub-Gaussian case; for k = 1, that of the sub-exponential case."""
    gauge_of_a_sample_mean: Unary = define("psi_N", lambda x: exp(N * x**2 / (1 + k * x)) - 1)
    return gauge_of_a_sample_mean


def radius(ell: Term, k: Operand) -> Term:
    return sqrt(ell / N) + k * ell / N


psi_N = gauge_of_a_mean(k)
inverse = forall(Reals, lambda c: implies(c >= 1, psi_N(c * radius(ell, k)) >= exp(c * ell) - 1))
exp_is_convex = forall(Reals, lambda a, b, c: implies(2 * c <= a + b, 2 * exp(c) <= exp(a) + exp(b)))


@Lemma(
    "samples/gauge-of-a-sample-mean",
    title="The Orlicz function of a sample mean",
    explicit=True,
    claims={
        "increasing": increasing(psi_N),
        "convex": convex(psi_N),
        "products": dudleys.supermultiplicative(psi_N),
        "inverse": inverse,
    },
).proved_by
def gauge_of_a_sample_mean(p: Script) -> None:

    p.have(exp_is_convex)
    for shape in (increasing, dudleys.supermultiplicative):
        p.have(shape(psi_N))
    p.have(convex(psi_N), using=lambda x, y: [at(exp_is_convex, phi(x), phi(y), phi((x + y) / 2))])
    p.have(inverse)


kappa = define("kappa", 1 + B_1 * D / B_0)
entropy = define("ell", d * log(2 * A * kappa) + log(1 / delta))
covering = forall(Reals, lambda r, a: implies((r > 0) & (r <= 2 * D), is_covered(a, r, r, (2 * A * D / r) ** d)))
index_set = metric(rho, D) | {"(a)": covering, "confidence": delta <= 1}
UNIT = {"A": 1, "D": 1, "d": 1, "N": 1, "B_0": 1, "B_1": 1, "delta": 0.5}


def the_entropy_is_positive(p: Script) -> None:
    p.have(A >= 1, using=[at(covering, 2 * D, 0)])
    p.have(log(2 * A * kappa) >= log(2))
    p.have(log(1 / delta) >= 0)
    p.have(entropy >= d * log(2) + log(1 / delta))
    p.have(entropy > 0)


def truncated(a: Term, b: Term) -> Term:
    return Min(B_1 * rho(a, b), 2 * B_0)


def bounded(o: Term, X: dudleys.Binary, bound: Term) -> Term:
    return forall(Reals, lambda a: abs(X(o, a)) <= bound)


s = define("s", radius(3 * entropy, k))
scale = define("r", lambda w: D * exp(-w) / kappa)


def the_truncated_metric_has_few_cells(p: Script, grows: Term) -> None:
    def cells(w: Term) -> Term:
        return (2 * A * D / scale(w)) ** d

    def covers(w: Term, a: Term) -> Term:
        j = ceil(cell(scale(w), a))
        return (j >= 1) & (j <= psi_N((1 + w) * s)) & (truncated(a, centre(scale(w), j)) <= 2 * B_0 * exp(-w))

    for axiom in metric(truncated, 2 * B_0).values():
        p.have(axiom)
    few = p.have(
        forall(Reals, lambda w: implies(w >= 0, cells(w) <= psi_N((1 + w) * s))),
        using=lambda w: [2 * cells(w) <= exp((1 + w) * 3 * entropy), exp((1 + w) * 3 * entropy) >= 2, at(grows, 1 + w)],
    )
    fine = p.have(forall(Reals, lambda w: implies(w >= 0, (scale(w) > 0) & (scale(w) <= D) & ((1 + w) * s >= 0))))
    near = p.have(forall(Reals, lambda w, x: implies(x <= scale(w), B_1 * x <= B_0 * exp(-w))))
    p.have(
        forall(Reals, lambda w, a: implies(w >= 0, ((1 + w) * s >= 0) & covers(w, a))),
        using=lambda w, a: [
            at(fine, w),
            at(covering, scale(w), a),
            at(few, w),
            at(near, w, rho(a, centre(scale(w), ceil(cell(scale(w), a))))),
        ],
    )


@Lemma(
    "samples/supremum-of-a-process",
    title="Chaining with increments that are bounded in two ways",
    explicit=True,
    given=index_set
    | {
        "one point": expectation(lambda o: psi_N(abs(X(o, 0)) / B_0)) <= 1,
        "increments": dudleys.increments(X, psi_N, truncated),
        "separable": dudleys.separable(X),
    },
    claims={"bound": probability(lambda o: bounded(o, X, 147 * B_0 * radius(entropy, k))) >= 1 - delta},
    instances=dudleys.ONE_POINT,
    points=[UNIT | {"k": 1}],
).proved_by
def supremum_of_a_process(p: Script) -> None:
    """One chain in the truncated metric bounds the increments, and Markov's inequality one point."""
    integral = 2 * B_0 * expectation(lambda o: (1 + norm(gaussian(o, 2)) ** 2 / 2) * s)

    def steady(o: Term) -> Term:
        return dudleys.varies_little(o, X, 8 * (integral + 2 * B_0 * s))

    def anchor(o: Term) -> Term:
        return abs(X(o, 0)) / B_0

    def strays(o: Term) -> Term:
        return psi_N(anchor(o)) >= psi_N(s)

    def small(o: Term) -> Term:
        return bounded(o, X, 147 * B_0 * radius(entropy, k))

    the_entropy_is_positive(p)
    p.have(s > 0)
    p.have(s <= 3 * radius(entropy, k))
    for claim in ("increasing", "convex", "products"):
        p.use(gauge_of_a_sample_mean.at(..., ell=1), claim)
    grows = p.use(gauge_of_a_sample_mean.at(..., ell=3 * entropy), "inverse")
    p.have(psi_N(s) >= 2 / delta, using=[at(grows, 1), exp(3 * entropy) >= 4 / delta])
    p.have(1 / psi_N(s) <= delta / 2)
    the_truncated_metric_has_few_cells(p, grows)
    nets = {"cell": lambda w, a: cell(scale(w), a), "centre": lambda w, j: centre(scale(w), j)}
    p.use(dudleys.chaining.at(psi=psi_N, rho=truncated, D=2 * B_0, t=2 * B_0 * s, H=lambda w: (1 + w) * s, **nets))
    p.have(probability(lambda o: ~steady(o)) <= 1 / psi_N(s))

    sign = p.have(forall(Reals, lambda x: implies(x >= 0, psi_N(x) >= 0)))
    p.have(forall(Outcomes, lambda o: psi_N(anchor(o)) >= 0), using=lambda o: [at(sign, anchor(o))])
    p.use(markov.at(X=lambda o: psi_N(anchor(o)), t=psi_N(s)))
    p.have(
        forall(Outcomes, lambda o: implies(~strays(o), abs(X(o, 0)) <= B_0 * s)),
        using=lambda o: [at(increasing(psi_N), s, anchor(o) - s)],
    )

    p.use(length_moments.at(d=2))
    p.have(forall(Outcomes, lambda o: implies(steady(o) & ~strays(o), small(o))))
    likely(p, small, lambda o: ~steady(o), strays)
