"""`attnproof.sample_size`: the catalogue's generalisation bound, at any network's derived sizes."""

import math
from collections.abc import Mapping
from fractions import Fraction

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.evaluate import holds
from attnproof.symbolic.kernel.logic.substitution import substitute
from attnproof.symbolic.kernel.logic.terms import Term, subterms, term
from attnproof.symbolic.syntax.language import sizes

from ..loading.parameters import exact_number
from ..loading.targets import find_result
from .model import Model

_n = sizes("n")


def _gap(L: int, M: int, D: int, width: int, **values: Fraction) -> Term:
    """The bound on the excess loss, read from the claim that is proved."""
    printed, repaired = find_result("bai23/thm-E.1"), find_result("bai23/thm-E.1/repaired")
    count = printed.at(L=L, M=M, D=D, D_hidden=width).given["whole class"].args[1]
    named = (node for node in subterms(repaired.claims["bound"].formula) if node.op == "named")
    bound = next(node for node in named if node.data.name == "gap")
    return substitute(bound, repaired.at(P=count, L=L, **values).chosen)


def instances(
    network: Mapping[str, float], excess: float, failure: float = 0.05, radius: float = 100, labels: float = 1
) -> int:
    given = {"excess": excess, "failure": failure, "radius": radius, "labels": labels}
    gap, xi, R, By = (exact_number(name, value) for name, value in given.items())
    if min(gap, xi, R, By) <= 0 or xi >= 1:
        raise InputError("the excess, the radius and the bound on labels are positive, and the failure is in (0, 1)")
    if not all(0 <= size < math.inf for size in network.values()):
        raise InputError("a size of this network is negative, or beyond floats")
    counts = (max(round(network[name]), int(name != "width")) for name in ("layers", "heads", "dimension", "width"))
    norm = Fraction(math.ceil(1000 * network["norm"]) or 1, 1000)
    enough = _gap(*counts, B=norm, R=R, B_y=By, xi=xi) <= term(gap)
    low, high = 0, 1
    while not holds(enough, {_n.data: high}):
        low, high = high, 16 * high
    while high - low > max(1, high // 10_000):
        middle = (low + high) // 2
        low, high = (low, middle) if holds(enough, {_n.data: middle}) else (middle, high)
    return high


def sample_size(model: Model, excess: float, failure: float = 0.05, *, radius: float = 100, labels: float = 1) -> int:
    """With so many instances, except with probability `failure`, minimising the training loss over all networks of
    this model's sizes gives a loss within `excess` of the best. It is conditional, as `bai23/thm-E.1/repaired` is."""
    if not isinstance(model, Model):
        raise InputError("sample_size takes a model from build()")
    return instances(model.sizes, excess, failure, radius, labels)
