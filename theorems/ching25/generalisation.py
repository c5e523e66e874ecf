"""The generalisation error of the clipped transformers that have the sizes of either construction."""

from collections.abc import Mapping

from attnproof import *
from attnproof.theorems.attention import clipped_class
from attnproof.theorems.attention.clipped_class import COORDINATES, Lambda, parameter_count, prediction, size
from attnproof.theorems.attention.generalisation import theta_hat, theta_star
from attnproof.theorems.attention.log_factor import largest_scale
from attnproof.theorems.bai23.pretraining.generalisation import lipschitz_prediction, repaired_logarithm
from attnproof.theorems.ching25 import SLIDES, oracle
from attnproof.theorems.ching25.estimator import p
from attnproof.theorems.ching25.exact import exact
from attnproof.theorems.ching25.fnn import fnn
from attnproof.theorems.ching25.oracle import READING, excess_at_most, excess_oracle, generalisation_error, regression
from attnproof.theorems.ching25.parameters import tau
from attnproof.theorems.probability.uniform import OfPoint

B, B_y, C = positive("B B_y C")
D, D_hidden, M, L, Gamma, P, D_poly, N_fnn, L_fnn, k = sizes("D D_hidden M L Gamma P D_poly N_fnn L_fnn k")
scale = define("m_0", largest_scale)
error = define("E_gen", 140 * B_y**2 * P * (20 * L * log(scale) + log(4 * Gamma)) / Gamma)


def in_the_class(body: OfPoint) -> Term:
    return forall(Vectors(P), lambda v: implies(size(v) <= B, body(v)))


training = {
    **clipped_class.clipped_transformers,
    **regression(prediction, in_the_class, B_y),
    "in the class": forall(Outcomes, lambda o: size(theta_hat(o)) <= B),
    "comparator": size(theta_star) <= B,
    "minimiser": oracle.minimises_the_empirical_risk(prediction, theta_star),
}


@Theorem(
    "ching25/oracle/transformers",
    title="The excess risk of a trained transformer with clipped layers",
    source=f"{SLIDES}; the oracle inequality, with the Lipschitz constant of Bai et al. (2023)",
    given=training,
    claims={"bound": excess_at_most(prediction, error)},
    instances=[clipped_class.NO_WEIGHTS],
    notes=[READING, COORDINATES, "B_y is the slides' M_y."],
).proved_by
def transformers(s: Script) -> None:
    """The oracle inequality, with the entropy of the class."""
    tail, a = log(4 * Gamma), B * Lambda / (2 * B_y)

    def collects(entropy: Term, bound: Term) -> Term:
        left = term(200) / 3 * (P * entropy + log(2 * Gamma)) + 12
        return implies((entropy <= bound + tail) & (bound >= 10), left <= 140 * P * (bound + tail))

    s.use(repaired_logarithm)
    logarithm = s.have(forall(Reals, lambda a: implies(a > 0, log(1 + 4 * Gamma * a) <= log(2 + a) + tail)))
    s.have(L * log(scale) >= 1 / 2)
    collected = s.have(forall(Reals, collects))
    s.have(
        generalisation_error(P, B, Lambda, B_y, Gamma) <= error,
        using=[at(logarithm, a), at(collected, log(1 + 4 * Gamma * a), 20 * L * log(scale))],
    )
    s.use(lipschitz_prediction, "bound")
    s.use(lipschitz_prediction, "norm axioms")
    s.use(excess_oracle.at(f=prediction, size=size, r=B, Lip=Lambda, M_y=B_y))


W, a, t = sizes("W a t")


def moderate(depth: Term) -> Term:
    """The norm, the clipping radius and 1/B_y grow at most like a power of Gamma times the depth."""
    return (Gamma >= 2) & (scale <= (Gamma * depth) ** k)


def order(entries: Term, layers_a_step: Term, depth: Term) -> Term:
    constant: Term = define("C_1", 3220 * k * B_y**2 * layers_a_step**2)
    return constant * entries * depth**2 * log(Gamma * depth) / Gamma


@Lemma(
    "ching25/oracle/depth",
    title="The generalisation error is quadratic in the depth",
    source=f"{SLIDES}; the step from the sizes to the covering numbers",
    given={"layers": L <= a * t, "coordinates": P <= L * W},
    claims={"bound": implies(moderate(t), error <= order(W, a, t))},
).proved_by
def squared_depth(s: Script) -> None:
    """The depth enters twice."""

    s.have(P * L <= W * a**2 * t**2, using=[L**2 <= a**2 * t**2])


CLASS = (
    "The class is that of Bai et al. (2023), with every token clipped to the radius R after each layer. The slides "
    "cite its covering numbers and do not clip; without clipping, their logarithm can grow exponentially in the depth. "
    "The layers, heads, dimension and width are at most those derived for the construction, with D_poly monomials. "
    "The bound on the covering number is stated through the excess risk that it gives, and B_y is the slides' M_y."
)
SMALLEST = dict.fromkeys(("L", "M", "D", "D_hidden", "P", "N", "B", "R", "B_y", "Gamma", "d", "p", "D_poly", "tau"), 1)


def generalisation(
    id: str, name: str, built: Mapping[str, Term], depth: Term, layers_a_step: Term, rate: Term, **point: int
) -> list[Theorem]:
    """As printed, and repaired. The construction has at most layers_a_step * depth layers."""
    entries = define("W", parameter_count(1, built["heads"], built["dimension"], built["width"]))
    ours = {"layers": L, "heads": M, "dimension": D, "width": D_hidden}
    given = training | {part: value <= built[part] for part, value in ours.items()}
    example = SMALLEST | point | {"e": [1], "theta_star": [0]}

    def count_the_weights(s: Script) -> None:
        s.have(P <= L * entries)
        s.have(L <= layers_a_step * depth)
        s.use(squared_depth.at(W=entries, a=layers_a_step, t=depth))
        s.use(transformers)
        s.have(in_order, using=[error <= order(entries, layers_a_step, depth)])

    in_order = implies(moderate(depth), excess_at_most(prediction, order(entries, layers_a_step, depth)))
    printed = Theorem(
        id,
        title=f"The generalisation error of the {name} construction",
        source=f"{SLIDES}, generalisation error and covering numbers",
        given=given | {"coordinates": P <= parameter_count(L, M, D, D_hidden)},
        claims={"bound": excess_at_most(prediction, C * rate / Gamma)},
        instances=[clipped_class.NO_WEIGHTS],
        points=[example | {"C": 1}],
        unknown={
            "bound": "The covering argument gives a term depth^2 log(B R), which the slides omit. The norm B of the "
            "construction grows with n, so no constant C absorbs that term for every Gamma."
        },
        notes=[READING, COORDINATES, CLASS, "C is the constant of the O(.)."],
    )
    repaired = printed.repaired(
        claims={"bound": excess_at_most(prediction, error), "order": in_order},
        proof=count_the_weights,
        points=[example | {"k": 1}],
        notes=[
            READING,
            COORDINATES,
            CLASS,
            "The bound keeps the norm and the clipping radius, in m_0. The slides' order follows once m_0 is at most "
            "a power of Gamma times the depth, as it is for B and R polynomial in n and Gamma at least a "
            "power of n. W, the number of entries in a layer, is linear in the width.",
        ],
    )
    return [printed, repaired]


exact_sizes = exact.at(D=D_poly).sizes
with_exact_features = generalisation(
    "ching25/generalisation-exact", "exact", exact_sizes, tau, p + 4, tau**2 * log(Gamma * tau)
)

fnn_sizes, depth = fnn.at(D=D_poly, N=N_fnn, L=L_fnn).sizes, tau + L_fnn
fnn_rate = N_fnn**2 * depth**2 * log(Gamma * N_fnn * depth)
with_approximate_features = generalisation(
    "ching25/generalisation-fnn", "FNN", fnn_sizes, depth, 2 * p + 4, fnn_rate, N_fnn=2, L_fnn=1
)
