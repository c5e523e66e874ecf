"""Independent outcomes: the order of integration, copies, and the mean of a sample."""

from attnproof import *
from attnproof.theorems.probability import DURRETT, textbook
from attnproof.theorems.probability.measure import X, Y, Z, n

W = random_variables("W", arguments=3)
i, j, k = sizes("i j k")


def apart(first: Term, second: Term) -> Term:
    return abs(first - second) >= 1


fubini = textbook(
    "probability/fubini",
    "Fubini's theorem",
    DURRETT,
    equal(expectation(lambda o, q: Z(o, q)), expectation(lambda q, o: Z(o, q))),
)
two_copies = textbook(
    "probability/two-copies",
    "Two independent copies have the product law",
    DURRETT,
    equal(expectation(lambda o: Z(independent(o, i), independent(o, j))), expectation(lambda o, q: Z(o, q))),
    {"distinct": apart(i, j)},
)
three_copies = textbook(
    "probability/three-copies",
    "Three independent copies have the product law",
    DURRETT,
    equal(
        expectation(lambda o: W(independent(o, i), independent(o, j), independent(o, k))),
        expectation(lambda o, q, r: W(o, q, r)),
    ),
    {"distinct": apart(i, j) & apart(i, k) & apart(j, k)},
)


@Lemma(
    "probability/product",
    title="The product of independent variables",
    source=DURRETT,
    given={"distinct": apart(i, j)},
    claims={
        "bound": equal(
            expectation(lambda o: X(independent(o, i)) * Y(independent(o, j))), expectation(X) * expectation(Y)
        )
    },
).proved_by
def product(p: Script) -> None:
    p.use(two_copies.at(Z=lambda o, q: X(o) * Y(q)))


sample_variance = textbook(
    "probability/sample-variance",
    "The variance of a sample mean",
    DURRETT,
    equal(
        expectation(lambda o: (mean(n, lambda j: X(independent(o, j))) - expectation(X)) ** 2),
        (expectation(lambda o: X(o) ** 2) - expectation(X) ** 2) / n,
    ),
)
