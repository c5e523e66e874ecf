"""What the local polynomial results share."""

from functools import reduce

from attnproof import *

n, D, tau = sizes("n D tau")
M = positive("M")
T = define("T", n + 1)
OURS = "The slides give no weights. These weights, counts and constants are ours."


def ramp(x: Term) -> Term:
    """relu(x), for statements. Written as a maximum, it is not a gate that the prover would try to close."""
    return Max(x, 0)


def same(i: Operand, j: Operand) -> Term:
    """For whole numbers: 1 if they are equal, and 0 if not."""
    return ramp(1 - abs(term(i) - j))


def provided(*conditions: Term, then: Term) -> Term:
    """An implication with its conditions kept apart, so that `at` can drop each one that is already known."""
    return reduce(lambda rest, condition: implies(condition, rest), reversed(conditions), then)
