"""The final results: a transformer that minimises the empirical risk has the minimax rate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from attnproof import *
from attnproof.theorems.attention import clipped_class
from attnproof.theorems.attention.clipped_class import NO_WEIGHTS, W_1, W_2, K, Q, V, e, parameter_count, prediction
from attnproof.theorems.attention.generalisation import theta_hat, theta_star
from attnproof.theorems.ching25 import SLIDES, balance, generalisation as pretraining
from attnproof.theorems.ching25.approximation import repaired_exact_error, repaired_fnn_error
from attnproof.theorems.ching25.balance import enough_steps, enough_tasks, minimax, products, tasks, tasks_constant
from attnproof.theorems.ching25.descent import kappa
from attnproof.theorems.ching25.estimator import d, p
from attnproof.theorems.ching25.generalisation import CLASS, SMALLEST, depth, fnn_sizes, moderate, scale
from attnproof.theorems.ching25.oracle import C, Gamma, bayes_risk, risk
from attnproof.theorems.ching25.parameters import n, provided, tau
from attnproof.theorems.ching25.rate_simulations import minimax_slope
from attnproof.theorems.ching25.tasks import DESIGN, MODEL, SMOOTHNESS

B, R, B_y, a, alpha, c = positive("B R B_y a alpha c")
D_poly, L_fnn, N_fnn, k, t = sizes("D_poly L_fnn N_fnn k t")
slope = 2 + c + 1 / (2 * B_y)
linear_scale = {
    "examples": n >= 3,
    "norm": B <= c * n,
    "clipping radius": R <= c * n,
    "exponent": k >= 2 * log(slope) + 1 + d / (2 * alpha),
    "tasks": enough_tasks,
}


@Lemma(
    "ching25/balance/scale",
    title="The norm and the clipping radius are at most a power of the number of tasks",
    source=tasks.source,
    given=linear_scale,
    claims={"bound": moderate(t)},
    points=[dict.fromkeys(("d", "alpha", "c", "B", "R", "B_y", "t"), 1) | {"n": 3, "k": 5, "Gamma": 9}],
    notes="This lemma is ours.",
).proved_by
def polynomial_scale(s: Script) -> None:
    """Tasks are a power of n."""

    def collected(m: Term, x: Term, y: Term, l: Term, r: Term) -> Term:
        return provided(x >= 0.5, y >= 0, l >= 0, m <= l + r * x, k >= 2 * l + r, then=m <= k * (x + y))

    power = 1 + d / (2 * alpha)
    scalars = s.have(forall(Reals, collected))
    s.have(Gamma * minimax > 1)
    s.have(Gamma >= 2)
    s.have(log(scale) <= log(slope) + power * log(Gamma), using=[scale <= slope * n])
    s.have(scale <= (Gamma * t) ** k, using=[at(scalars, log(scale), log(Gamma), log(t), log(slope), power)])


learned = expectation(lambda o: risk(prediction, theta_hat(o)))
# The class has its own D, M, N and L, so the construction's take other names, and its arrays other shapes.
E = family("E", p, (D_poly, d))
taylor, solution = random_variables("beta_m beta_star", shape=D_poly)
member = {"D": D_poly, "M": B_y, "y_hat": lambda s: dot(e, clipped_class.last(s, theta_star))}
member |= {"E": lambda l: E(l), "beta_m": lambda t: taylor(t), "beta_star": lambda s: solution(s)}
EXAMPLE = (
    SMALLEST
    | {"Q": NO_WEIGHTS[Q], "K": NO_WEIGHTS[K], "V": NO_WEIGHTS[V], "W_1": NO_WEIGHTS[W_1], "W_2": NO_WEIGHTS[W_2]}
    | {"D_poly": 1, "E": [[[0]]], "e": [1], "theta_star": [0], "n": 4, "alpha": 0.5, "h": 0.5, "tau": 3, "Gamma": 9}
    | dict.fromkeys(("L_H", "sigma", "lam_min", "lam_max"), 1)
)
READING = [
    MODEL,
    SMOOTHNESS,
    DESIGN,
    clipped_class.COORDINATES,
    CLASS,
    "theta_star stands for the construction. The hypothesis 'network' says that this member of the class predicts as "
    "the construction is proved to, so B must admit its norm, and R its tokens on the good event. That such a member "
    "exists is not checked. R_m is the risk of the regression function, so that Var(eps) = 2 R_m.",
    "For the FNN construction, L = O(log n) is read as N_fnn >= 2 and L_fnn >= L_star, which is of that order.",
]
UNSUPPORTED = (
    "tau has no upper bound, and the generalisation error grows like its square. The proof also doubles Var(eps); "
    "see ching25/rate-exact/oracle. With the 1/2 in the loss, Var(eps) is twice the least risk, so the statement "
    "would give no rate for the excess risk."
)
REPAIR = (
    "The bound is on the excess risk. The depth is at most a log n, and the norm and the clipping radius are at most "
    "c n; the construction's norm is of that order, by ching25/balance/norm. The constant in Gamma is 1, n is at "
    "least 3, and k is any integer that is large enough. C_rate does not depend on n or Gamma, and is ours."
)


trained, best, variance, gap = real("R_hat R_star Var E_gen")
r, C_1, C_2 = positive("r_n C_1 C_2")
doubling = Lemma(
    "ching25/rate-exact/oracle",
    title="From the oracle inequality and the two errors to the rate",
    source=f"{SLIDES}; the step to the final results",
    given={
        "oracle": trained <= 2 * best + gap,
        "approximation": best <= C_1 * r + variance,
        "generalisation": gap <= C_2 * r,
    },
    claims={"bound": proof_step(trained <= C * r + variance)},
    points=[{"R_hat": 2, "R_star": 1, "Var": 1, "E_gen": 0, "r_n": 0.001, "C_1": 1, "C_2": 1, "C": 100}],
    errata={"bound": "The oracle inequality doubles Var(eps) too, so for every C a small r_n breaks the step."},
    notes="The risk of the construction is taken as the slides bound it. Their loss has a factor 1/2, which that bound "
    "drops and which would cancel the 2; but the conclusion is then Var(eps)/2 above the least risk.",
)
R_m = real("R_m")
for_the_excess = doubling.repaired(
    given={
        "oracle": trained - R_m <= 2 * (best - R_m) + gap,
        "approximation": best - R_m <= C_1 * r,
        "generalisation": gap <= C_2 * r,
    },
    claims={"bound": proof_step(trained - R_m <= (2 * C_1 + C_2) * r)},
    notes="The oracle inequality is that for the excess risk, ching25/oracle/excess.",
)


@dataclass(frozen=True)
class Pretraining:
    """A construction, and the class of transformers that has its sizes."""

    approximation: Any  # the repaired theorem, at `member`
    constant: Term  # of its rate
    generalisation: Theorem
    built: Mapping[str, Term]
    depth: Term
    layers_a_step: Term
    enough: Mapping[str, Term]

    @property
    def given(self) -> dict[str, Term]:
        own = {name: value for name, value in self.approximation.given.items() if name != "small errors"}
        training = {f"class: {name}": value for name, value in self.generalisation.at().given.items()}
        return own | training | dict(self.enough) | {"tasks": enough_tasks}

    @property
    def entries(self) -> Term:
        entries: Term = define("W", parameter_count(1, *(self.built[name] for name in ("heads", "dimension", "width"))))
        return entries

    @property
    def multiple(self) -> Term:
        """Of depth^2 log(Gamma depth)/Gamma, in the generalisation error."""
        multiple: Term = define("C_gen", 3220 * k * B_y**2 * self.layers_a_step**2 * self.entries)
        return multiple

    def both_errors(self, s: Script) -> None:
        s.use(self.approximation, "rate")
        s.use(polynomial_scale.at(t=self.depth))
        s.use(self.generalisation, "order")
        s.use(tasks.at(depth=self.depth, C=self.multiple))

    def printed(self, id: str, name: str, **point: int) -> Theorem:
        return Theorem(
            id,
            title=f"The minimax rate, with the {name} construction",
            source=f"{SLIDES}, the final results",
            given=self.given,
            claims={"bound": learned <= C * minimax + 2 * bayes_risk},
            instances=[NO_WEIGHTS],
            points=[EXAMPLE | point | {"C": 1}],
            unknown={"bound": UNSUPPORTED},
            notes=[*READING, "C is the constant of the O(.), and that in Gamma is 1."],
        )

    def repair(self, **point: int) -> dict[str, Any]:
        constant = define("C_rate", 2 * self.constant + tasks_constant(self.multiple))
        return {
            "given": self.given | linear_scale | {"depth": self.depth <= a * log(n)},
            "claims": {"bound": learned - bayes_risk <= constant * minimax},
            "points": [EXAMPLE | point | {"a": 4, "c": 1, "k": 5}],
        }


by_attention = Pretraining(
    repaired_exact_error.at(**member),
    constant=balance.estimation_constant(D_poly, B_y) + B_y**2 * kappa,
    generalisation=pretraining.with_exact_features[1],
    built=pretraining.exact_sizes,
    depth=tau,
    layers_a_step=p + 4,
    enough={"steps": enough_steps},
)
exact_rate = by_attention.printed("ching25/rate-exact", "exact")
repaired_exact_rate = exact_rate.repaired(
    **by_attention.repair(), proof=by_attention.both_errors, notes=[*READING, REPAIR]
)

by_mlps = Pretraining(
    repaired_fnn_error.at(**member, N=N_fnn, L=L_fnn),
    constant=balance.estimation_constant(D_poly, B_y) + 4 * B_y**2 * kappa,
    generalisation=pretraining.with_approximate_features[1],
    built=fnn_sizes,
    depth=depth,
    layers_a_step=2 * p + 4,
    enough={"steps": enough_steps, "products": balance.deep_enough(N_fnn, L_fnn, D_poly)},
)


SIMULATED = (
    "The simulation runs the construction, and trains nothing. It has d = p = 1, alpha = 3/2, N = 2, L = ceil(L_star), "
    "kappa = 40 and tau = ceil(2 kappa log n), with a uniform design and the query at its centre. Its control has the "
    "bandwidth n^(-1/2)."
)
fnn_rate = by_mlps.printed("ching25/rate-fnn", "FNN", N_fnn=2, L_fnn=2)


@fnn_rate.repaired(
    **by_mlps.repair(N_fnn=2, L_fnn=2), simulations=[minimax_slope], notes=[*READING, REPAIR, SIMULATED]
).proved_by
def repaired_fnn_rate(s: Script) -> None:
    s.use(products.at(D=D_poly, M=B_y, N=N_fnn, L=L_fnn), "small")
    by_mlps.both_errors(s)
