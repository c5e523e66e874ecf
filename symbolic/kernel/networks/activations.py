"""How attention turns the scores of one query into weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from ..logic.terms import Term, make


@dataclass(frozen=True)
class Activation:
    name: str  # in theorem files and stored weights
    title: str  # in reports
    function: str | None  # the operator that it applies to each score
    normalises: bool = False  # it divides by the sum of the weights, which a shift of all scores leaves the same
    is_homogeneous: bool = False  # a positive factor passes through it, so heads with one score can be merged
    is_provable: bool = True

    def __call__(self, score: Term) -> Term:
        return score if self.function is None else make(self.function, score)


RELU = Activation("relu", "ReLU", "relu", is_homogeneous=True)
LINEAR = Activation("linear", "linear", None, is_homogeneous=True)
SOFTMAX = Activation("softmax", "softmax", "exp", normalises=True, is_provable=False)
ACTIVATIONS: Mapping[str, Activation] = MappingProxyType({each.name: each for each in (RELU, LINEAR, SOFTMAX)})
