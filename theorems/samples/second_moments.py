"""The second moments of a sub-Gaussian sample."""

from attnproof import *
from attnproof.theorems.probability.concentration import unlike_terms
from attnproof.theorems.probability.events import covered, likely
from attnproof.theorems.probability.measure import monotone
from attnproof.theorems.probability.uniform import covering

N, d = sizes("N d")
K = positive("K")
x = random_variables("x", shape=(N, d))  # row j has the law of x_j
top = random_variables("v_top", shape=d)
v = vectors("v", d)
form = define("Q", lambda o, v: mean(N, lambda j: dot(v, x(independent(o, j))[j]) ** 2))


def square(o: Term, j: Term, v: Term) -> Term:
    return dot(v, x(o)[j]) ** 2


def sub_gaussian(v: Term) -> Term:
    return forall(N, lambda j: expectation(lambda o: exp(square(o, j, v) / K**2)) <= 2)


def large(o: Term, v: Term) -> Term:
    return form(o, v) - 4 * K**2 >= 0


@Lemma(
    "samples/second-moment-in-a-direction",
    title="The second moment of a sub-Gaussian sample in one direction",
    explicit=True,
    given={"sub-Gaussian": sub_gaussian(v)},
    claims={"bound": probability(lambda o: large(o, v)) <= 2 * exp(-N)},
).proved_by
def second_moment_in_a_direction(p: Script) -> None:
    def expected(j: Term) -> Term:
        return expectation(lambda o: square(o, j, v))

    p.use(
        lambda j: monotone.at(X=lambda o: square(o, j, v), Y=lambda o: K**2 * (exp(square(o, j, v) / K**2) - 1)), over=N
    )
    p.have(mean(N, expected) <= K**2)
    p.use(unlike_terms.at(n=N, V=lambda o: vector(N, lambda j: square(o, j, v)), K=K**2, t=N))
    covered(p, lambda o: large(o, v), lambda o: abs(form(o, v) - mean(N, expected)) >= 3 * K**2)


attained = forall((Outcomes, Vectors(d)), lambda o, v: form(o, v) <= form(o, top(o)) * norm(v) ** 2)


def small(o: Term) -> Term:
    return forall(Vectors(d), lambda v: form(o, v) <= 8 * K**2 * norm(v) ** 2)


@Lemma(
    "samples/second-moments-are-bounded",
    title="The second moments of a sub-Gaussian sample",
    explicit=True,
    given={
        "sub-Gaussian": forall(Vectors(d), lambda v: implies(norm(v) <= 1, sub_gaussian(v))),
        "enough data": N >= 4 * d,
    },
    implicit={"top direction": forall(Outcomes, lambda o: norm(top(o)) <= 1), "attained norm": attained},
    claims={"bound": probability(small) >= 1 - exp(-N / 4)},
).proved_by
def second_moments_are_bounded(p: Script) -> None:
    """A tail bound in each direction of a net of spacing 1/4."""

    def huge(o: Term) -> Term:
        return form(o, top(o)) - 8 * K**2 >= 0

    parts = p.have(
        forall(
            (Outcomes, Vectors(d), Vectors(d)), lambda o, u, v: 3 * form(o, u) <= 4 * form(o, v) + 12 * form(o, u - v)
        )
    )
    p.have(
        forall(
            (Outcomes, Vectors(d)),
            lambda o, v: implies(norm(v) <= 1, implies(huge(o) & (norm(top(o) - v) <= term(1) / 4), large(o, v))),
        ),
        using=lambda o, v: [at(parts, o, top(o), v), at(attained, o, top(o) - v)],
    )
    p.have(forall(Outcomes, lambda o: implies(~huge(o), small(o))))
    likely(p, small, huge)
    p.use(lambda v: second_moment_in_a_direction.at(..., v=v), over=Vectors(d), when=lambda v: norm(v) <= 1)
    p.use(
        covering.at(
            P=d,
            size=lambda v: norm(v),
            theta_hat=top,
            r=1,
            eps=term(1) / 4,
            delta=2 * exp(-N),
            Y=lambda o: form(o, top(o)) - 8 * K**2,
            Z=lambda o, v: form(o, v) - 4 * K**2,
        )
    )
