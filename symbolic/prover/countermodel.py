"""A point that z3 offers against a goal. It need not respect exp or log, and so shows which lemma is missing."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from ..kernel.logic.normal import canonical
from ..kernel.logic.terms import Symbol, Term
from ..kernel.rules import NotShown
from ..sampling.floats import Array, Floats
from ..sampling.solved import read_model


def read_values(failure: NotShown) -> dict[Term, Fraction]:
    return read_model(failure.model or "", failure.names)


class Model(Floats):
    """Atoms take z3's values. One that z3 did not see takes its true value, as far as the others fix it."""

    def __init__(self, values: Mapping[Term, float]) -> None:
        super().__init__({})
        self.given = values
        self._seen = frozenset[Symbol]().union(*(node.free for node in values))
        self._values.update({node: np.asarray(value) for node, value in values.items()})
        for node, value in values.items():
            if node.op == "log" and node.args[0].is_variable and node.args[0] not in values:
                self._values[node.args[0]] = np.asarray(math.exp(max(min(value, 300), -300)))

    def _lookup(self, node: Term) -> Array:
        return np.asarray(1.0)

    def of(self, node: Term) -> float:
        return float(self.value(canonical(node)))

    def touches(self, formula: Term) -> bool:
        return not self._seen.isdisjoint(formula.free)

    def misreads(self, atom: Term) -> bool:
        """Whether z3's value for an atom is not what its arguments give."""
        if atom not in self.given:
            return False
        value, parts = self.given[atom], [float(self.value(arg)) for arg in atom.args]
        if atom.op in ("max", "min"):
            return not math.isclose(value, (max if atom.op == "max" else min)(parts), rel_tol=1e-12)
        return not 0 <= (value - parts[0]) * (1 if atom.op == "ceil" else -1) < 1

    def breaks(self, formula: Term) -> bool:
        return not self._holds(canonical(formula), True)

    def _holds(self, formula: Term, wanted: bool) -> bool:
        """Whether the formula may have the wanted truth value, given rounding."""
        args = formula.args
        match formula.op:
            case "not":
                return self._holds(args[0], not wanted)
            case "implies":
                return self._holds(~args[0] | args[1], wanted)
            case "and" | "or":
                return (all if wanted == (formula.op == "and") else any)(self._holds(arg, wanted) for arg in args)
        parts = [float(self.value(part)) for part in (args[1].args if args[1].op == "add" else args[1:])]
        gap, noise = sum(parts), 1e-13 * sum(map(abs, parts))
        if math.isnan(gap):
            return False
        if formula.op == "eq":
            return abs(gap) <= noise if wanted else gap != 0
        if wanted:
            return gap >= -noise if formula.op == "le" else gap > 0
        return gap < 0 if formula.op == "le" else gap <= noise
