"""Corollary H.1: the layers of Theorem H.3 come near a stationary point of a two-layer network's risk."""

from attnproof import *
from attnproof.theorems.bai23 import PAPER, two_layer_network
from attnproof.theorems.bai23.descent.inexact_descent import repaired_projected_descent
from attnproof.theorems.bai23.prompts import eta
from attnproof.theorems.bai23.two_layer_network import (
    H,
    descent as descending,
    f4,
    gradient,
    only,
    pred,
    proj,
    risk,
    small_problem,
    u,
    v,
    z,
)
from attnproof.theorems.bai23.two_layer_network.descent import descent, direction, printed, projection, w0
from attnproof.theorems.bai23.two_layer_network.gradient_error import label_radius, w
from attnproof.theorems.bai23.two_layer_network.step import HEADS, printed_setting
from attnproof.theorems.convex.definitions import Map

(K, M, P, L), (eps, Delta) = sizes("K M P L"), positive("eps Delta")
f, grad = function("f"), function("grad_f", shape=P)


def below_parabola(f: Map, grad: Map, beta: Term, y: Term, z: Term) -> Term:
    return f(y) <= f(z) + dot(grad(z), y - z) + beta / 2 * norm(y - z) ** 2


def hypotheses(f: Map, grad: Map, project: Map, start: Term, beta: Term) -> dict[str, Term]:
    """On the domain, which is the range of `project`, f is beta-smooth and at least f(start) - Delta."""
    # The projected points have names of their own, as the risk of a whole MLP is a very long term.
    return {
        "smooth": forall(
            Vectors(P),
            lambda a, b, y, z: implies(
                equal(y, project(a)) & equal(z, project(b)), below_parabola(f, grad, beta, y, z)
            ),
        ),
        "gap": forall(Vectors(P), lambda a, y: implies(equal(y, project(a)), f(start) - Delta <= f(y))),
        "depth": 8 * Delta <= eta * eps**2 * L,
    }


def squared_step(w: Map, t: Term) -> Term:
    return norm((w(t) - w(t + 1)) / eta) ** 2


def mean_step(w: Map) -> Term:
    return mean(L, lambda l: squared_step(w, l - 1))


any_w = descending.projected(projection, direction, w0)
any_risk = hypotheses(f, grad, projection, w0, 1 / eta)


def miss(l: Term) -> Term:
    return direction(any_w(l - 1)) - grad(any_w(l - 1))


@Lemma(
    "bai23/cor-H.1/steps",
    title="Inexact projected gradient descent takes short steps on average",
    source=f"{PAPER}; Lemma H.3(a) as repaired, in the form that Corollary H.1 needs",
    given={
        "projection": forall(Vectors(P), lambda y, z: dot(z - projection(z), projection(y) - projection(z)) <= 0),
        "start": equal(projection(w0), w0),
        "small errors": forall(L, lambda l: norm(miss(l)) <= eps / 4),
        **any_risk,
    },
    claims={"steps": mean_step(any_w) <= eps**2},
    points=[
        {"P": 2, "L": 4, "eta": 1, "eps": 1, "Delta": 0.5, "w_0": [1, 0]}
        | {
            "f": lambda w: norm(w) ** 2 / 2,
            "grad_f": lambda w: w,
            "direction": lambda w: 0.8 * w,
            "projection": lambda w: w,
        }
    ],
).proved_by
def settles(p: Script) -> None:
    """The layers run inexact projected descent, whose steps are small on average."""

    def moved(t: Term, y: Term) -> Term:
        return y - eta * (grad(y) + miss(t + 1))

    def theirs(t: Term) -> Term:
        return projection(unprojected(t))

    unprojected = sequence("z_hat", start=w0, step=lambda t, z: moved(t, projection(z)))
    same = p.induct(
        forall(Naturals, lambda t: equal(theirs(t), any_w(t))),
        using=lambda t: [equal(projection(moved(t, theirs(t))), projection(moved(t, any_w(t))))],
    )
    p.have(
        forall(Naturals, lambda t: equal(squared_step(theirs, t), squared_step(any_w, t))),
        using=lambda t: [at(same, t), equal(theirs(t) - theirs(t + 1), any_w(t) - any_w(t + 1))],
    )
    p.have(equal(mean_step(theirs), mean_step(any_w)))
    p.have(
        forall(Vectors(P), lambda y, z: below_parabola(f, grad, 1 / eta, projection(y), projection(z))),
        using=lambda y, z: [at(any_risk["smooth"], y, z, projection(y), projection(z))],
    )
    p.have(equal(f(projection(w0)), f(w0)))
    values = {"f": f, "grad": grad, "P": projection, "e": miss, "z_0": w0, "f_inf": f(w0) - Delta}
    average = p.use(repaired_projected_descent.at(d=P, L_f=1 / eta, eps=eps / 4, **values), "a")
    p.have(mean_step(any_w) <= eps**2, using=[average])


ON_THE_BOUNDARY = "The minimum may be on the boundary, and then no point of the domain need have a small gradient."
stationary_point = Corollary(
    "bai23/cor-H.1",
    descending.neural_descent,
    on=descending.neural_descent.tokens,
    title="A transformer finds a stationary point of a non-convex risk",
    source=f"{PAPER}, Corollary H.1",
    given={"more than one step": L > 1} | printed_setting | hypotheses(risk, gradient, proj, printed.start, 2 / eta),
    claims={
        "prediction": lambda out: out.prediction - pred(H.query.x, out.query.w) <= eps,
        "stationary": lambda out: norm(gradient(out.query.w)) <= eps,
        "some point is stationary": ~forall(
            Vectors(P), lambda a, y: implies(equal(y, proj(a)), norm(gradient(y)) ** 2 > eps**2)
        ),
    },
    layers=exactly(L),
    points=[
        small_problem(1)
        | {"eta": 2, "L": 10, "Delta": 2, "eps": 0.9}
        | {"c_4": [2, -2], "a_41": [0.5, -0.5], "a_43": [-0.02, 0.02], "C_r": 4}
    ],
    defaults=two_layer_network.coordinates,
    errata={
        "prediction": "No layer writes a prediction.",
        "stationary": ON_THE_BOUNDARY,
        "some point is stationary": ON_THE_BOUNDARY,
    },
    notes=[
        "The network and its hypotheses are those of Theorem H.3. For the order of the heads, see bai23/cor-H.1/heads. "
        "The depth is any L of at least 8 Delta/(eta eps^2); the constant is ours.",
        "The bound on the Hessian is stated as the upper parabola that it gives, and the infimum is over the domain.",
        "The last claim follows from the corollary for any network and depth, as the iterates lie in the domain.",
    ],
)

read_out = Attention(
    heads(K, lambda k: heads(M, lambda m: f4.head(m, [(u(H.w, k), H.one), (H.x, v(H.w, k))], H.y, H.one)))
)


def predicted(x: Term, w: Term) -> Term:
    return total(K, lambda k: f4(u(w, k), z(w, k, x)))


near = two_layer_network.accuracy(two_layer_network.share(eps / 4), label_radius)


@Lemma(
    "bai23/cor-H.1/prediction",
    on=H,
    title="The read-out's error",
    source=f"{PAPER}; the prediction of Corollary H.1",
    given={"bounded weights": two_layer_network.bounded(w), "accuracy of f_4": near["accuracy of f_4"]},
    claims={"error": abs(predicted(H.query.x, w) - pred(H.query.x, w)) <= eps},
    points=[two_layer_network.DATA | two_layer_network.WEIGHTS | only("M r eps c_4 a_41 a_42 a_43", small_problem(2))],
).proved_by
def prediction_error(p: Script) -> None:

    def arguments(k: Term) -> tuple[Term, Term]:
        return u(w, k), z(w, k, H.query.x)

    def off(k: Term) -> Term:
        return f4(*arguments(k)) - f4.target(*arguments(k))

    p.have(
        forall(K, lambda k: abs(off(k)) <= eps / K),
        using=lambda k: [
            at(two_layer_network.bounded(w), k),
            *(abs(each) <= label_radius for each in arguments(k)),
            at(near["accuracy of f_4"], *arguments(k)),
        ],
    )
    p.have(abs(total(K, off)) <= eps)


@stationary_point.repaired(
    network=Transformer(descent.network, Stated(read_out, {H.y: H.y + predicted(H.x, descent.w(L))})),
    on=H,
    given=two_layer_network.setting
    | near
    | hypotheses(risk, gradient, proj, w, 1 / eta)
    | {"bounded start": two_layer_network.bounded(w), "start in the domain": equal(proj(w), w)},
    claims={
        "prediction": lambda out: abs(out.prediction - pred(H.query.x, out.query.w)) <= eps,
        "stationary": lambda out: equal(out.query.w, descent.w(L)) & (mean_step(descent.w) <= eps**2),
    },
    layers=exactly(L + 1),
    heads=HEADS.value,
    points=[small_problem(1) | {"eta": 1, "L": 2, "Delta": 1, "eps": 2, "w": [0, 0.5]}],
    notes=[
        "The layers are those of the repaired Theorem H.3 at the accuracy eps/4, from any start in the domain, "
        "and the Hessian is at most 1/eta. A last layer, which is ours, predicts with f_4.",
        "In place of the last gradient, the step divided by eta is at most eps in the mean square over the layers. "
        "So it is that small at some layer, which the network does not pick out.",
    ],
).proved_by
def repaired_stationary_point(p: Script) -> None:
    stays = descent.stays_bounded(p)
    p.have(two_layer_network.bounded(descent.w(L)))
    descent.stays_close(p, stays, eps / 4)
    p.use(settles.at(f=risk, grad_f=gradient, projection=proj, direction=descent.inexact, w_0=w))
    p.use(prediction_error.at(w=descent.w(L)))
