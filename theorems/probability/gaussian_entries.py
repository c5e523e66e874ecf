"""The entries of standard normal vectors and matrices."""

from attnproof import *
from attnproof.theorems.probability import DURRETT, WAINWRIGHT, textbook
from attnproof.theorems.probability.gaussians import d, n, t

f = function("f")


def by_rows(o: Term, rows: Term, columns: Term) -> Term:
    return stack(rows, lambda j: gaussian(independent(o, j), columns))


coordinate_tail = textbook(
    "probability/gaussian-coordinate",
    "The tails of each coordinate of a standard normal vector",
    WAINWRIGHT,
    forall(d, lambda k: probability(lambda o: abs(gaussian(o, d)[k]) >= t) <= 2 * exp(-(t**2) / 2)),
)
transposed = textbook(
    "probability/gaussian-transpose",
    "A matrix of independent normal entries has one law, whether drawn by rows or by columns",
    f"{DURRETT}; independent variables have the product law",
    equal(expectation(lambda o: f(by_rows(o, n, d))), expectation(lambda o: f(by_rows(o, d, n).T))),
)
