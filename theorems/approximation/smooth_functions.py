"""A smooth function on a cube is close to a short sum of ReLUs."""

from attnproof import *
from attnproof.theorems.approximation.random_features import k, random_features_suffice
from attnproof.theorems.convex.definitions import Map
from attnproof.theorems.probability import WAINWRIGHT, textbook
from attnproof.theorems.probability.concentration import deviation
from attnproof.theorems.probability.events import covered
from attnproof.theorems.sums.ranges import up_to

BACH = 'Bach, "Breaking the Curse of Dimensionality with Convex Neural Networks", Proposition 5, scaled to a cube'
R, eps, C_ell, C_Bach = positive("R eps C_ell C_Bach")
g, derivatives = function("g L")
sign, b = random_variables("alpha b")
w: Function = random_variables("w", shape=k)
A = define("A", C_Bach * C_ell)


def l1(u: Term) -> Term:
    return total(k, lambda c: abs(u[c]))


def sup(u: Term) -> Term:
    return largest(k, lambda c: abs(u[c]))


def on_the_cube(body: Map) -> Term:
    return forall(Vectors(k), lambda z: implies(sup(z) <= R, body(z)))


def unit(sign: Term, w: Term, b: Term, z: Term) -> Term:
    return sign * relu(dot(w, z) / R + b)


def feature(o: Term, z: Term) -> Term:
    return unit(sign(o), w(o), b(o), z)


def is_small(sign: Term, w: Term, b: Term) -> Term:
    return (abs(sign) <= 1) & (l1(w) + abs(b) <= 1)


smooth = {
    "values": on_the_cube(lambda z: abs(g(z)) <= derivatives(0)),
    "smooth": up_to(ceil((k - 1) / 2) + 2, lambda i: derivatives(i) * R**i <= C_ell),
}
unit_weights = forall(Outcomes, lambda o: is_small(sign(o), w(o), b(o)))
integral = on_the_cube(lambda z: equal(g(z), A * expectation(lambda o: feature(o, z))))
CONSTANT = {g: lambda z: C_ell / 2, derivatives: lambda i: C_ell * relu(1 - i)}
SMOOTHNESS = (
    "L(i) bounds the derivatives of order i. Terms cannot be differentiated, "
    "so for i >= 1 only the citation ties L to g. "
    "C_Bach is the constant of the cited theorem, and depends on k alone."
)

smooth_functions_are_integrals = Lemma(
    "approximation/smooth-functions-are-integrals",
    title="Expressing sufficiently smooth functions by relu random features",
    explicit=True,
    given=smooth,
    premises=[
        cited(
            "Smooth functions are integrals of ReLUs",
            unit_weights & integral,
            BACH,
            fixed=[sign, w, b, C_Bach, g, derivatives, k, R, C_ell],
        )
    ],
    claims={"weights": unit_weights, "integral": integral},
    instances=[CONSTANT],
    notes=[
        SMOOTHNESS,
        "The measure is A times the law of the weights (w, b), with the signed density alpha; "
        "these three name what the cited theorem provides. "
        "The weights lie in the l1 ball.",
    ],
)

sign_0, b_0 = real("alpha b")
w_0 = vectors("w", k)


def one(z: Term) -> Term:
    return unit(sign_0, w_0, b_0, z)


bounded = on_the_cube(lambda z: abs(one(z)) <= 1)
lipschitz = forall(
    Vectors(k), lambda y, z: implies((sup(y) <= R) & (sup(z) <= R), abs(one(y) - one(z)) <= sup(y - z) / R)
)


@Lemma(
    "approximation/one-unit-is-lipschitz",
    title="One ReLU is bounded and Lipschitz on the cube",
    explicit=True,
    given={"weights": is_small(sign_0, w_0, b_0)},
    claims={"bounded": bounded, "Lipschitz": lipschitz},
).proved_by
def one_unit_is_lipschitz(p: Script) -> None:
    hoelder = p.have(forall(Vectors(k), lambda v: abs(dot(w_0, v)) <= l1(w_0) * sup(v)))
    gate = p.have(forall(Reals, lambda s, t: abs(sign_0 * relu(s) - sign_0 * relu(t)) <= abs(s - t)))
    p.have(bounded, using=lambda z: [at(hoelder, z)])
    p.have(
        lipschitz,
        using=lambda y, z: [
            at(hoelder, y - z),
            l1(w_0) * sup(y - z) <= sup(y - z),
            at(gate, dot(w_0, y) / R + b_0, dot(w_0, z) / R + b_0),
        ],
    )


def centre(T: Term, j: Term) -> Term:
    """Of the j-th among T^k equal cells: the digits of j - 1 in base T are its places along the axes."""
    return vector(k, lambda c: R * ((2 * (floor(T * (j - 1) / T**c) - T * floor((j - 1) / T**c)) + 1) / T - 1))


def near_a_centre(T: Term, z: Term, radius: Term) -> Term:
    return largest(T**k, lambda j: -sup(z - centre(T, j))) >= -radius


cells = sizes("T")
cells_cover_the_cube = textbook(
    "approximation/cells-cover-the-cube",
    "Covering a cube by equal cells",
    WAINWRIGHT,
    forall(cells**k, lambda j: sup(centre(cells, j)) <= R) & on_the_cube(lambda z: near_a_centre(cells, z, R / cells)),
).variant(instances=[{k: 1, cells: 2}], explicit=True)  # a search over T^k cells is slow, so the tests do it


def cells_for(A: Term, eps: Term) -> Term:
    return ceil(3 * A / eps)


def units_for(k: Operand, A: Term, eps: Term, T: Term) -> Term:
    return ceil(18 * A**2 * log(4 * T**k) / eps**2)


def constant_for(k: Operand) -> Term:
    return 18 * C_Bach**2 * (2 + k + 2 * k * log(3 * C_Bach + 1)) + 2


T = define("T", cells_for(A, eps))
M = define("M", units_for(k, A, eps, T))
C_k = define("C_k", constant_for(k))


def c(o: Term, m: Term) -> Term:
    return A * sign(independent(o, m)) / M


def f(o: Term, z: Term) -> Term:
    return total(M, lambda m: c(o, m) * relu(dot(w(independent(o, m)) / R, z) + b(independent(o, m))))


def share(o: Term, m: Term) -> Term:
    return abs(c(o, m)) * (l1(w(independent(o, m)) / R) + abs(b(independent(o, m))))


def is_close(o: Term) -> Term:
    return on_the_cube(lambda z: abs(f(o, z) - g(z)) <= eps)


claims = {
    "error": probability(lambda o: ~is_close(o)) <= term(1) / 2,
    "count": implies(eps < C_ell, M <= C_k * C_ell**2 * log(1 + C_ell / eps) / eps**2),
    "weight": forall(Outcomes, lambda o: total(M, lambda m: share(o, m)) <= C_k * C_ell),
    "no units": implies(eps >= C_ell, on_the_cube(lambda z: abs(g(z)) <= eps)),
}


@Lemma(
    "approximation/count-of-units",
    title="The number of units that random features need on the cube",
    explicit=True,
    claims={"bound": claims["count"] & (M >= 1) & (A <= C_k * C_ell)},
).proved_by
def count_of_units(p: Script) -> None:
    r, base = C_ell / eps, 3 * C_Bach + 1

    p.have(M >= 1)
    p.have(log(base) >= 0)
    p.have(A <= C_k * C_ell)
    p.have(log(4 * T**k) <= log(4) + k * (log(base) + log(1 + r)))


def add_up_the_weights(p: Script) -> None:
    p.use(smooth_functions_are_integrals.at(...), "weights")
    p.have(forall(Outcomes, lambda o: forall(M, lambda m: share(o, m) <= A / M)))
    p.have(claims["weight"])


def is_typical(o: Term) -> Term:
    return on_the_cube(lambda z: A * abs(deviation(lambda q: feature(q, z), M, o)) <= eps)


@Proposition(
    "approximation/relus-approximate-smooth-functions",
    title="Approximating smooth k-variable functions",
    explicit=True,
    given=smooth | {"radius": R >= 1},
    claims=claims,
    instances=[CONSTANT],
    notes=[
        SMOOTHNESS,
        "The M units are drawn from the measure of the integral. At least half of all draws work, so one exists. "
        "Where eps is at least C_ell, the empty sum serves. The value of C_k is ours.",
    ],
).proved_by
def relus_approximate_smooth_functions(p: Script) -> None:
    p.use(count_of_units.at(...))
    add_up_the_weights(p)
    for name in one_unit_is_lipschitz.claims:
        p.use(lambda o: one_unit_is_lipschitz.at(..., alpha=sign(o), w=w(o), b=b(o)), name, over=Outcomes)
    covering = p.use(cells_cover_the_cube.at(..., T=T)).args[1]
    p.have(on_the_cube(lambda z: near_a_centre(T, z, eps * R / (3 * A))), using=lambda z: [at(covering, z)])
    space = {"outside": lambda z: sup(z) - R, "dist": lambda y, z: sup(y - z), "x_hat": lambda j: centre(T, j)}
    p.use(random_features_suffice.at(..., **space, phi=feature, n=T**k, K=M, A=A, B=1, L=1 / R))
    p.use(smooth_functions_are_integrals.at(...), "integral")
    p.have(
        forall(Outcomes, lambda o: implies(is_typical(o), is_close(o))),
        using=lambda o, z: [at(is_typical(o), z), at(integral, z)],
    )
    covered(p, lambda o: ~is_close(o), lambda o: ~is_typical(o))
