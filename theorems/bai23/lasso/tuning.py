"""The parameters that section L.5 gives the Lasso network."""

from collections.abc import Callable
from typing import Any, NamedTuple

from attnproof import *
from attnproof.theorems.attention.proximal_maps import l1
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.lasso.descent import B
from attnproof.theorems.bai23.lasso.model import delta, ell, sigma, t, x
from attnproof.theorems.bai23.lasso.network import T, any_depth, steps
from attnproof.theorems.bai23.linear.tasks import clip
from attnproof.theorems.bai23.prompts import N, d

Labels = Callable[[Term, Operand], Term]
alpha, beta = term(1) / 8, define("beta", 8 * (1 + d / N))
nu = define("nu", 32 * sigma**2 / 25)  # so that lambda^2/nu = 50 ell/N, the tolerance of Proposition L.2
Bw = define("B_w", 2 * B + sqrt(nu / alpha))


def data(o: Term, y: Labels) -> dict[str, Any]:
    return {"x": lambda j: x(o, j), "y": lambda j: y(o, j)}


class Tuning(NamedTuple):
    """ell sets the penalty, t is how many standard deviations the data may stray, and T counts the steps."""

    ell: Term
    t: Term
    T: Term

    @property
    def lam(self) -> Term:
        return define("lambda_N", 8 * sigma * sqrt(self.ell / N))

    @property
    def Bx(self) -> Term:
        return define("B_x", sqrt(d) + self.t)

    @property
    def By(self) -> Term:
        return define("B_y", (B + sigma) * self.t)

    @property
    def steps(self) -> Term:
        return steps(alpha, beta, nu, self.lam)

    @property
    def rare(self) -> Term:
        """The chance that an example passes B_x or B_y."""
        return 5 * exp(-(self.t**2) / 2)

    @property
    def tail(self) -> Term:
        """What such a query adds to the risk."""
        return sqrt(200 * self.By**4 * self.rare)

    @property
    def parameters(self) -> dict[str, Term]:
        return {"lam": self.lam, "beta": beta, "Bx": self.Bx, "By": self.By, "Bw": Bw, "T": self.T}

    def on_prompt(self, o: Term, q: Term, y: Labels) -> Any:
        return any_depth.at(**self.parameters, **data(o, y), x_query=x(q, 1))

    def solves(self, w: Term, o: Term, y: Labels) -> Term:
        return minimises(w, lambda v: mean(N, lambda j: (dot(v, x(o, j)) - y(o, j)) ** 2) / 2 + self.lam * l1(v))

    def loss(self, prediction: Term, label: Term) -> Term:
        return (clip(prediction, self.By) - label) ** 2


def margin(delta: Term) -> Term:
    return 100 * N * (1 + B / sigma) ** 2 / delta


def tuned(delta: Term) -> Tuning:
    """For the confidence 1 - delta. It does not depend on the sparsity."""
    # Both logarithms pass 1 where delta <= 1. The maxima make each parameter positive by its form.
    free = Tuning(define("ell", Max(1, log(4 * d / delta))), define("t", sqrt(8 * Max(1, log(margin(delta))))), T)
    return free._replace(T=define("T", Max(1, ceil(free.steps))))


tuning = Tuning(ell, t, T)


@Lemma(
    "bai23/thm-C.3/radii",
    title="Large examples cost little",
    source=f"{PAPER}; the choice of delta_1 in section L.5",
    given={"confidence": delta <= 1, "width": t**2 >= 8 * log(margin(delta))},
    claims={"bound": (N * tuning.rare <= delta / 4) & (tuning.tail <= sigma**2 / N)},
    points=[{"N": 1, "delta": 1, "sigma": 1, "B_star": 1, "t": 7}],
).proved_by
def wide_enough(p: Script) -> None:
    small = exp(-(t**2) / 8)
    p.have((small <= 1) & (t**2 * small <= 3))
