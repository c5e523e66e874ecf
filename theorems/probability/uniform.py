"""Covering a ball, and the excess risk of an empirical minimiser over it."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.probability import WAINWRIGHT, textbook
from attnproof.theorems.probability.concentration import bernstein, deviation, hoeffding
from attnproof.theorems.probability.events import covered, in_the_mean, likely
from attnproof.theorems.probability.measure import X, Y, Z, bounded_mean, monotone, n, same_law

P = sizes("P")
r, eps, b, c, Lip, xi = positive("r eps b c Lip xi")
delta, weight = nonnegative("delta weight")
t = real("t")
size = function("size")
f = random_variables("f", arguments=2)
theta_hat, theta_star = random_variables("theta_hat", shape=P), vectors("theta_star", P)
OfPoint = Callable[[Term], Term]


def seminorm(size: OfPoint, P: Term) -> Term:
    triangle = forall(Vectors(P), lambda u, v: size(u + v) <= size(u) + size(v))
    return triangle & forall(Reals, lambda a: forall(Vectors(P), lambda v: equal(size(a * v), abs(a) * size(v))))


def entropy(P: Operand, radius: Operand, spacing: Operand) -> Term:
    """Bounds the logarithm of the number of points that cover a ball in any norm on P numbers."""
    return P * log(1 + 2 * radius / spacing)


def in_the_ball(body: OfPoint) -> Term:
    return forall(Vectors(P), lambda v: implies(size(v) <= r, body(v)))


def for_pairs(body: Callable[[Term, Term], Term]) -> Term:
    return forall(Vectors(P), lambda u, v: implies((size(u) <= r) & (size(v) <= r), body(u, v)))


ball = {"norm": seminorm(size, P), "chosen point": forall(Outcomes, lambda o: size(theta_hat(o)) <= r)}
LENGTH = [{size: lambda v: 0}]

covering = textbook(
    "probability/covering",
    "A union bound over a net of a ball",
    f"{WAINWRIGHT}, Example 5.8, with the union bound",
    probability(lambda o: Y(o) >= 0) <= exp(entropy(P, r, eps)) * delta,
    ball
    | {
        "each point": in_the_ball(lambda v: probability(lambda o: Z(o, v) >= 0) <= delta),
        "nearby": forall(
            Outcomes,
            lambda o: in_the_ball(lambda v: implies((Y(o) >= 0) & (size(theta_hat(o) - v) <= eps), Z(o, v) >= 0)),
        ),
    },
).variant(instances=LENGTH)


risk = define("L", lambda v: expectation(lambda q: f(q, v)))
empirical = define("L_hat", lambda o, v: mean(n, lambda j: f(independent(o, j), v)))
lipschitz = forall(Outcomes, lambda o: for_pairs(lambda u, v: abs(f(o, u) - f(o, v)) <= Lip * size(u - v)))
smooth = ball | {"Lipschitz": lipschitz}


def optimism(o: Term, v: Term, weight: Operand) -> Term:
    return risk(v) - weight * empirical(o, v)


@Lemma(
    "probability/chosen-point",
    title="The risk at a point that depends on the sample",
    source=f"{WAINWRIGHT}; discretisation in one step",
    given=smooth | {"each point": in_the_ball(lambda v: probability(lambda o: optimism(o, v, weight) >= t) <= delta)},
    claims={
        "bound": probability(lambda o: optimism(o, theta_hat(o), weight) >= t + (1 + weight) * Lip * eps)
        <= exp(entropy(P, r, eps)) * delta
    },
    instances=LENGTH,
).proved_by
def chosen_point(p: Script) -> None:
    """Move the chosen point to the nearest point of a net, and take a union bound."""

    def near(u: Term, v: Term) -> Term:
        return (size(u) <= r) & (size(v) <= r) & (size(u - v) <= eps)

    def for_near(body: Callable[[Term, Term, Term], Term]) -> Term:
        return forall(Vectors(P), lambda u, v: implies(near(u, v), forall(Outcomes, lambda o: body(u, v, o))))

    sampled = p.have(for_near(lambda u, v, o: empirical(o, v) - empirical(o, u) <= Lip * eps))
    p.use(lambda u, v: bounded_mean.at(X=lambda o: f(o, u) - f(o, v), c=Lip * eps), over=Vectors(P), when=near)
    slack = (1 + weight) * Lip * eps
    close = p.have(
        for_near(lambda u, v, o: optimism(o, u, weight) <= optimism(o, v, weight) + slack),
        using=lambda u, v, o: [at(sampled, u, v, o)],
    )
    p.have(
        forall(
            Outcomes,
            lambda o: in_the_ball(
                lambda v: implies(
                    (optimism(o, theta_hat(o), weight) - t - slack >= 0) & (size(theta_hat(o) - v) <= eps),
                    optimism(o, v, weight) - t >= 0,
                )
            ),
        ),
        using=lambda o, v: [at(ball["chosen point"], o), at(close, theta_hat(o), v, o)],
    )
    p.use(
        covering.at(
            Y=lambda o: optimism(o, theta_hat(o), weight) - t - slack, Z=lambda o, v: optimism(o, v, weight) - t
        )
    )


minimising = smooth | {
    "comparator": size(theta_star) <= r,
    "minimiser": forall(Outcomes, lambda o: empirical(o, theta_hat(o)) <= empirical(o, theta_star)),
}


def slow_rate(P: Operand, r: Operand, Lip: Operand, b: Operand, n: Operand, xi: Operand) -> Term:
    """With a net of spacing b / (Lip sqrt(n))."""
    return b * (sqrt(2 * (P * log(1 + 2 * r * Lip * sqrt(n) / b) + log(4 / xi)) / n) + 2 / sqrt(n))


@Lemma(
    "probability/erm",
    title="The excess risk of an empirical minimiser, for a bounded Lipschitz loss",
    source=f"{WAINWRIGHT}; by covering and Hoeffding's inequality",
    given=minimising
    | {
        "range": in_the_ball(lambda v: forall(Outcomes, lambda o: (f(o, v) >= 0) & (f(o, v) <= b))),
        "confidence": xi <= 1,
    },
    claims={
        "bound": probability(lambda o: risk(theta_hat(o)) <= risk(theta_star) + slow_rate(P, r, Lip, b, n, xi))
        >= 1 - xi
    },
    instances=LENGTH,
).proved_by
def bounded_loss(p: Script) -> None:
    """Hoeffding's inequality at each point of a net."""
    spacing = b / (Lip * sqrt(n))
    count = P * log(1 + 2 * r * Lip * sqrt(n) / b)
    width = b * sqrt(2 * (count + log(4 / xi)) / n) / 2
    each = 2 * exp(-2 * n * width**2 / b**2)

    def strays(o: Term, v: Term) -> Term:
        return abs(risk(v) - empirical(o, v)) >= width

    p.have(exp(count) * each <= xi / 2)
    p.use(lambda v: hoeffding.at(X=lambda o: f(o, v), a=0, b=b, t=width), over=Vectors(P), when=lambda v: size(v) <= r)
    one_side = p.use(
        lambda v: monotone.at(X=lambda o: indicator(optimism(o, v, 1) >= width), Y=lambda o: indicator(strays(o, v))),
        over=Vectors(P),
    )
    p.have(
        in_the_ball(lambda v: probability(lambda o: optimism(o, v, 1) >= width) <= each),
        using=lambda v: [at(one_side, v)],
    )
    p.use(chosen_point.at(weight=1, t=width, eps=spacing, delta=each))
    likely(
        p,
        lambda o: risk(theta_hat(o)) <= risk(theta_star) + slow_rate(P, r, Lip, b, n, xi),
        lambda o: optimism(o, theta_hat(o), 1) >= width + 2 * Lip * spacing,
        lambda o: strays(o, theta_star),
    )


def fast_rate(P: Operand, r: Operand, Lip: Operand, b: Operand, c: Operand, n: Operand) -> Term:
    """With a net of spacing b / (Lip n), and a bad event of probability 1/n."""
    return ((8 * c + 4 * b / 3) * (P * log(1 + 2 * r * Lip * n / b) + log(2 * n)) + 6 * b) / n


def for_each_outcome(body: Callable[[Term, Term], Term]) -> Term:
    return in_the_ball(lambda v: forall(Outcomes, lambda o: body(o, v)))


level = positive("level")
curved = {
    "range": forall(Outcomes, lambda o: abs(X(o)) <= b),
    "variance": expectation(lambda o: X(o) ** 2) <= c * expectation(X),
}


def far_below(o: Term) -> Term:
    return expectation(X) - 2 * mean(n, lambda j: X(independent(o, j))) >= level


@Lemma(
    "probability/relative-deviation",
    title="A sample mean is rarely below half of the expectation",
    source=f"{WAINWRIGHT}; by Bernstein's inequality",
    given=curved,
    claims={"bound": probability(far_below) <= 2 * exp(-n * level / (8 * c + 4 * b / 3))},
).proved_by
def relative(p: Script) -> None:
    reach = expectation(X) + level
    in_the_mean(p, lambda o: 0, lambda o: X(o) ** 2)
    p.use(bernstein.at(t=reach / 2, K=b, v=c * reach))
    covered(p, far_below, lambda o: abs(deviation(X, n, o)) >= reach / 2)


bounded = for_each_outcome(lambda o, v: abs(f(o, v)) <= b)


@Lemma(
    "probability/erm-fast",
    title="The risk of an empirical minimiser, where the mean of the loss bounds its variance",
    source=f"{WAINWRIGHT}; by covering and Bernstein's inequality",
    given=minimising
    | {"range": bounded, "variance": in_the_ball(lambda v: expectation(lambda o: f(o, v) ** 2) <= c * risk(v))},
    claims={"bound": expectation(lambda o: risk(theta_hat(o))) <= 2 * risk(theta_star) + fast_rate(P, r, Lip, b, c, n)},
    instances=LENGTH,
).proved_by
def curved_loss(p: Script) -> None:
    """Bernstein's inequality at each point of a net."""
    count = P * log(1 + 2 * r * Lip * n / b)
    width = (8 * c + 4 * b / 3) * (count + log(2 * n)) / n
    each = 2 * exp(-n * width / (8 * c + 4 * b / 3))

    def inside(v: Term) -> Term:
        return size(v) <= r

    def bad(o: Term) -> Term:
        return optimism(o, theta_hat(o), 2) >= width + 3 * b / n

    p.have(width > 0)
    p.use(lambda v: relative.at(X=lambda o: f(o, v), level=width), over=Vectors(P), when=inside)
    p.use(chosen_point.at(weight=2, t=width, eps=b / (Lip * n), delta=each))
    sampled = p.have(for_each_outcome(lambda o, v: empirical(o, v) >= -b))
    p.use(lambda v: bounded_mean.at(X=lambda o: f(o, v), c=b), over=Vectors(P), when=inside)
    p.have(
        forall(Outcomes, lambda o: optimism(o, theta_hat(o), 2) <= 3 * b),
        using=lambda o: [at(ball["chosen point"], o), at(sampled, theta_hat(o), o)],
    )
    either = p.have(forall(Reals, lambda x, y: implies((x <= 3 * b) & (y >= 0), x <= y + 3 * b * indicator(x >= y))))

    def above(o: Term) -> Term:
        return 2 * empirical(o, theta_star) + width + 3 * b / n + 3 * b * indicator(bad(o))

    p.have(
        forall(Outcomes, lambda o: risk(theta_hat(o)) <= above(o)),
        using=lambda o: [at(either, optimism(o, theta_hat(o), 2), width + 3 * b / n)],
    )
    in_the_mean(p, lambda o: risk(theta_hat(o)), above)
    p.use(lambda j: same_law.at(X=lambda o: f(o, theta_star), n=j), over=n)
    p.have(equal(mean(n, lambda j: expectation(lambda o: f(independent(o, j), theta_star))), risk(theta_star)))
