"""What every probability measure obeys."""

from attnproof import *
from attnproof.theorems.probability import DURRETT, textbook

X, Y, G = random_variables("X Y G")
Z = random_variables("Z", arguments=2)
n, t = sizes("n"), positive("t")
V = random_variables("V", shape=n)
delta, c = real("delta c")
s, eta = nonnegative("s eta")

monotone = textbook(
    "probability/monotone",
    "Monotonicity of the expectation",
    DURRETT,
    expectation(X) <= expectation(Y),
    {"order": forall(Outcomes, lambda o: X(o) <= Y(o))},
)
cauchy_schwarz = textbook(
    "probability/cauchy-schwarz",
    "The Cauchy-Schwarz inequality",
    DURRETT,
    expectation(lambda o: X(o) * Y(o)) ** 2 <= expectation(lambda o: X(o) ** 2) * expectation(lambda o: Y(o) ** 2),
)
same_law = textbook(
    "probability/same-law",
    "Independent copies have one law",
    DURRETT,
    equal(expectation(lambda o: X(independent(o, n))), expectation(X)),
)
union = textbook(
    "probability/union",
    "The union bound",
    DURRETT,
    probability(lambda o: ~forall(n, lambda j: V(o)[j] < 1)) <= n * delta,
    {"each": forall(n, lambda j: probability(lambda o: V(o)[j] >= 1) <= delta)},
)


@Lemma(
    "probability/markov",
    title="Markov's inequality",
    source=DURRETT,
    given={"sign": forall(Outcomes, lambda o: X(o) >= 0)},
    claims={"bound": probability(lambda o: X(o) >= t) <= expectation(X) / t},
).proved_by
def markov(p: Script) -> None:
    p.use(monotone.at(X=lambda o: t * indicator(X(o) >= t), Y=X))


jensen = Lemma(
    "probability/jensen",
    title="Jensen's inequality for the square",
    source=DURRETT,
    claims={"bound": expectation(X) ** 2 <= expectation(lambda o: X(o) ** 2)},
    proof=lambda p: p.use(cauchy_schwarz.at(Y=lambda o: 1)),
)


@Lemma(
    "probability/bounded-mean",
    title="The expectation of a bounded variable",
    source=DURRETT,
    given={"range": forall(Outcomes, lambda o: abs(X(o)) <= c)},
    claims={"bound": abs(expectation(X)) <= c},
).proved_by
def bounded_mean(p: Script) -> None:
    p.use(monotone.at(Y=lambda o: c))
    p.use(monotone.at(X=lambda o: -c, Y=X))


@Lemma(
    "probability/split",
    title="An expectation split on a rare event",
    source=f"{DURRETT}, by the Cauchy-Schwarz inequality",
    given={
        "off the event": forall(Outcomes, lambda o: implies(Y(o) < 1, X(o) <= G(o))),
        "sign": forall(Outcomes, lambda o: G(o) >= 0),
        "rare": probability(lambda o: Y(o) >= 1) <= eta,
        "second moment": expectation(lambda o: X(o) ** 2) <= s,
    },
    claims={"bound": expectation(X) <= expectation(G) + sqrt(s * eta)},
).proved_by
def split(p: Script) -> None:
    def bad(o: Term) -> Term:
        return indicator(Y(o) >= 1)

    p.use(monotone.at(Y=lambda o: G(o) + X(o) * bad(o)))
    p.use(cauchy_schwarz.at(Y=bad))
    p.use(monotone.at(X=lambda o: bad(o) ** 2, Y=bad))
    p.use(monotone.at(X=lambda o: 0, Y=lambda o: bad(o) ** 2))
