"""What is known at one point of a proof: proved facts, and sample points that show what is worth trying."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from ..kernel import rules
from ..kernel.clock import charge
from ..kernel.errors import RuleError
from ..kernel.logic.substitution import unfold
from ..kernel.logic.terms import Symbol, Term, free_symbols
from ..kernel.rules import Proof
from ..sampling.floats import TINY, Array, Cloud, Floats
from ..sampling.region import Region, count, take
from .inference import parts
from .powers import Power

Found = TypeVar("Found")
SAMPLES = 400
ROUNDING = 1e-9
_SPREADS = (0.5, 1.5, 4, 10)


class Setting:
    def __init__(self, facts: Iterable[Proof], symbols: Sequence[Symbol], cloud: Cloud | None = None) -> None:
        self.facts = tuple({part.statement: part for fact in facts for part in parts(fact)}.values())
        self.symbols = list(dict.fromkeys((*symbols, *free_symbols(*(fact.statement for fact in self.facts)))))
        self.cache: dict[Any, Any] = {}
        self._cloud = cloud
        self._floats: Cautious | None = None

    @property
    def cloud(self) -> Cloud:
        if self._cloud is None:
            self._cloud = Region([fact.statement for fact in self.facts], self.symbols, spreads=_SPREADS).sample(
                SAMPLES, 12, 0.3
            )
        return self._cloud

    @property
    def floats(self) -> Cautious:
        if self._floats is None:
            self._floats = Cautious(self.cloud)
        return self._floats

    def remembered(self, key: Hashable, find: Callable[[], Found | None]) -> Found | None:
        """While it is being found the answer is None, which stops a lemma from asking for itself."""
        if key not in self.cache:
            self.cache[key] = None
            try:
                with suppress(RuleError):
                    self.cache[key] = find()
            except BaseException:  # cut short, so there is no answer to keep
                del self.cache[key]
                raise
        found: Found | None = self.cache[key]
        return found

    def values(self, node: Term) -> Array:
        return np.broadcast_to(self.floats.value(node), count(self.cloud))

    def plausible(self, formula: Term) -> bool:
        """False when sample points break the formula by more than rounding could."""
        return not self.floats.breaks(formula)

    def knowing(self, facts: Iterable[Proof]) -> Setting:
        """The same region, described by other facts."""
        setting = Setting(facts, self.symbols, self._cloud)
        setting._floats, setting.cache = self._floats, _successes(self.cache)
        return setting

    def assuming(self, condition: Term, extra: Cloud | None = None) -> Setting:
        """A part of the region. `extra` gives sample values for new variables."""
        if ("assuming", condition) not in self.cache:
            self.cache["assuming", condition] = self._part(condition, extra or {})
        part: Setting = self.cache["assuming", condition]
        return part

    def _part(self, condition: Term, extra: Cloud) -> Setting:
        cloud = self.cloud | extra
        inside = take(cloud, np.broadcast_to(Floats(cloud).margin(condition) >= 0, count(cloud)))
        setting = Setting((*self.facts, rules.assume(condition)), list(cloud), inside if count(inside) >= 40 else None)
        setting.cache = _successes(self.cache)
        return setting


class Cautious(Floats):
    """Measures slack against what rounding could have done, so that cancellation is not taken for a violation."""

    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self._scales: dict[Term, Array] = {}

    def _scale(self, node: Term) -> Array:
        if node not in self._scales:
            self._scales[node] = self._rounding(unfold(node))
            charge(25)
        return self._scales[node]

    def _rounding(self, node: Term) -> Array:
        size, parts = np.abs(self._value(node)), [self._scale(arg) for arg in node.args]
        if node.op in ("add", "neg", "abs", "relu", "max", "min", "mul"):
            return reduce(np.multiply if node.op == "mul" else np.add, parts)
        if node.op in ("div", "pow", "sqrt", "log"):
            place = int(node.op == "div")
            loss = parts[place] / (np.abs(self._value(node.args[place])) + TINY)
            if node.op == "div":
                return parts[0] / np.abs(self._value(node.args[1])) * loss
            return size + loss if node.op == "log" else np.fmax(size * loss * (1 + sum(parts[1:])), 0)
        return size * (1 + parts[0]) + (node.op != "exp") * parts[0] if parts else size

    def breaks(self, formula: Term) -> bool:
        margin = self.margin(formula)
        ties = np.mean(np.abs(margin) < 1e-200) if formula.op in ("lt", "gt") and margin.size else 0
        return bool((margin < -ROUNDING).any() or ties > 0.1)


def _successes(cache: dict[Any, Any]) -> dict[Any, Any]:
    return {key: value for key, value in cache.items() if isinstance(value, Proof | Power)}
