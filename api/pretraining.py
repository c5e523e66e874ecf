"""`attnproof.sample_size`: the catalogue's generalisation bound, at any network's derived sizes."""

import importlib
import math
from collections.abc import Mapping
from fractions import Fraction

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.evaluate import holds
from attnproof.symbolic.kernel.terms import term
from attnproof.symbolic.language import sizes

from .model import Model
from .parameters import exact_number

_n = sizes("n")


def instances(
    network: Mapping[str, float], excess: float, failure: float = 0.05, radius: float = 100, labels: float = 1
) -> int:
    given = {"excess": excess, "failure": failure, "radius": radius, "labels": labels}
    gap, xi, R, By = (exact_number(name, value) for name, value in given.items())
    if min(gap, xi, R, By) <= 0 or xi >= 1:
        raise InputError("the excess, the radius and the bound on labels are positive, and the failure is in (0, 1)")
    counts = (max(round(network[name]), int(name != "width")) for name in ("layers", "heads", "dimension", "width"))
    norm = Fraction(math.ceil(1000 * network["norm"]) or 1, 1000)
    bound = importlib.import_module("attnproof.theorems.bai23.generalisation").generalisation_gap
    enough = bound(*counts, norm, R, By, _n, xi) <= term(gap)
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
