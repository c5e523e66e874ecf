"""Four independent parts of one outcome."""

from attnproof import *
from attnproof.theorems.probability import DURRETT, textbook

W = random_variables("W", arguments=4)


def quarters(o: Term) -> list[Term]:
    return [independent(o, part) for part in (1, 2, 3, 4)]


four_copies = textbook(
    "probability/four-copies",
    "Four independent copies have the product law",
    DURRETT,
    equal(expectation(lambda o: W(*quarters(o))), expectation(lambda a, o, r, q: W(a, o, r, q))),
)
