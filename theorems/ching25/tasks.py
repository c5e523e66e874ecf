"""A random regression task, and what the kernel's window makes of its examples."""

from attnproof import *
from attnproof.theorems.ching25 import bias_variance, estimator
from attnproof.theorems.ching25.balance import L_H, alpha
from attnproof.theorems.ching25.bias_variance import SOURCE, Window, squared_error, statistical_error, taylor
from attnproof.theorems.ching25.estimator import MONOMIALS, TABLE, clipping, length, monomials, tables, u, weighted
from attnproof.theorems.ching25.parameters import D, M, provided

(error, sigma, h), (d, p) = positive("error sigma h"), sizes("d p")
x, x_query = random_variables("x x_query", shape=d)
Y, m_t = random_variables("Y m_t", arguments=2)  # in the task t, the label of the example q and its mean

MODEL = (
    "A sample s holds a task t, which is a regression function with a query, and n examples that are independent "
    "given the task. m is the regression function at the query, and y is the query's label. Bounds that hold almost "
    "surely are asked of every outcome."
)
SMOOTHNESS = (
    "Smoothness is the hypothesis that, within the kernel's window, the regression function is within L_H h^alpha of "
    "a polynomial beta_m in the features, whose constant term is m. Taylor's theorem gives this on a Hoelder ball of "
    "order alpha, if the features are all monomials of a degree p >= ceil(alpha) - 1."
)
DESIGN = (
    "The noise is taken to be uncorrelated with the weighted features and with the prediction, as it is when its "
    "conditional mean is 0; the slides say only that it is bounded. In place of their eigenvalue bounds with high "
    "probability, the expected design matrix has its eigenvalues in [2 lam_min, lam_max/2] at every query. That holds "
    "for a density on a cube that is bounded above and below, once h is at most half a side."
)


def offset(t: Term, q: Term) -> Term:
    return (x_query(t) - x(q)) / h


def weight(t: Term, q: Term) -> Term:
    return estimator.root_kernel(offset(t, q))


def remainder(t: Term, q: Term) -> Term:
    return m_t(t, q) - dot(taylor(t), monomials(offset(t, q)))


bias = L_H * h**alpha
local = Window(
    z=define("z", lambda t, q: weight(t, q) * monomials(offset(t, q))),
    w=define("w", lambda t, q: weight(t, q) * Y(t, q)),
    nu=define("nu", lambda t, q: weight(t, q) * (Y(t, q) - m_t(t, q))),
    volume=h**d,
    bias=bias,
)
bounded_labels = forall(Outcomes, lambda t, q: abs(Y(t, q)) <= M)
regular = {
    "noise": forall(Outcomes, lambda t, q: abs(Y(t, q) - m_t(t, q)) <= sigma),
    "smoothness": forall(Outcomes, lambda t, q: implies(length(offset(t, q)) <= 1, abs(remainder(t, q)) <= bias)),
}


@Lemma(
    "ching25/estimator/features",
    title="The weighted monomials are short",
    source=SOURCE,
    given=tables,
    claims={"bound": norm(weighted(u, p)) ** 2 <= D},
    points=[TABLE | {"u": [0.5, 0.25]}],
    notes=["This lemma is ours.", MONOMIALS],
).proved_by
def short_features(s: Script) -> None:
    """Each factor is at most one."""

    def invariant(l: Term) -> Term:
        return forall(D, lambda k: implies(l <= p, weighted(u, l)[k] ** 2 <= 1))

    times = s.have(forall(Reals, lambda z, f, y: provided(z**2 <= 1, abs(f) <= 1, equal(z * f, y), then=y**2 <= 1)))
    small = s.have(estimator.root_kernel(u) ** 2 <= 1, using=[length(u) >= 0])
    bounded, window = s.use(clipping, "range"), s.use(clipping, "window")
    turns = s.induct(
        forall(Naturals, invariant),
        using=lambda l, k: [
            small,
            l <= p,
            *(at(invariant(l), k), at(bounded, l, k), at(window, l, k)),
            at(times, weighted(u, l)[k], estimator.next_factors(u, l)[k], weighted(u, l + 1)[k]),
        ],
    )
    s.have(forall(D, lambda k: weighted(u, p)[k] ** 2 <= 1), using=lambda k: [at(turns, p, k)])
    s.have(total(D, lambda k: weighted(u, p)[k] ** 2) <= D)


model = tables | regular | local.design | local.target


@Lemma(
    "ching25/estimator/local-polynomial",
    title="The risk of a clipped predictor that is near the local polynomial on the good event",
    source=SOURCE,
    given=model | {"accurate": local.accurate(error)},
    claims={"bound": squared_error <= 2 * error**2 + statistical_error(bias, h**d)},
    points=[TABLE | dict.fromkeys(("n", "h", "alpha", "L_H", "sigma", "M", "error", "lam_min", "lam_max"), 1)],
    notes=["This lemma and its constants are ours.", MODEL, SMOOTHNESS, DESIGN, MONOMIALS],
).proved_by
def local_risk(s: Script) -> None:
    """The kernel vanishes outside."""

    def scaled(bound: Term) -> Term:
        return s.use(lambda t, q: estimator.constant_feature.at(u=offset(t, q), M=bound), over=Outcomes)

    s.use(lambda t, q: short_features.at(u=offset(t, q)), over=Outcomes)
    noise, rest = scaled(sigma), scaled(bias)
    s.have(local.bounds["noise"], using=lambda t, q: [at(regular["noise"], t, q), at(noise, t, q, Y(t, q) - m_t(t, q))])
    s.have(local.bounds["bias"], using=lambda t, q: [at(regular["smoothness"], t, q), at(rest, t, q, remainder(t, q))])
    s.use(bias_variance.near_the_estimator.at(z=local.z, w=local.w, nu=local.nu, V=h**d, b=bias))
