"""A region whose draws reach thin hypotheses and extreme values."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ..kernel.clock import charge
from ..kernel.evaluate import index_limit
from ..kernel.logic.terms import Symbol, Term
from .floats import Array, Cloud, Floats
from .linear import affine_limits
from .palette import MOST_LANDMARKS, Palette, scalar_parts
from .region import Region, by_row, choose, count, is_met

REDRAWS, REPAIRS = 16, 8


class WideRegion(Region):
    """`landmarks` are numbers near which a claim may turn false."""

    def __init__(
        self,
        hypotheses: Sequence[Term],
        symbols: Sequence[Symbol],
        sizes: Mapping[Symbol, int],
        seed: int = 0,
        spreads: Sequence[float] = (0.5, 1.5, 4, 12, 60, 250),
        landmarks: Sequence[float] = (),
    ) -> None:
        super().__init__(hypotheses, symbols, sizes, seed, spreads)
        self.rng = np.random.default_rng([seed, *(abs(size) for size in sizes.values())])
        self.limits += affine_limits(self.hypotheses, self.limits)
        marks = np.array([1.0, *landmarks])
        self._landmarks = np.unique(np.concatenate([[0], marks, 1 / marks, np.sqrt(marks), 2 * marks]))

    def sample(self, wanted: int, repairs: int = 25, enough: float = 0.5) -> Cloud:
        """What breaks a hypothesis is drawn again, member by member: whole points would seldom meet them all."""
        cloud = self.settle(self._draw(wanted))
        for _ in range(REDRAWS):
            charge(200)
            admissible, faults = self._faults(cloud)
            if admissible.mean() > enough:
                break
            cloud = choose(admissible, cloud, self.settle(self._redrawn(cloud, faults)))
        return self._repaired(cloud, min(repairs, REPAIRS), enough / 2)

    @cached_property
    def _bounds(self) -> list[Term]:
        """What the hypotheses compare the data with."""
        scalars = frozenset((*self._scalars, *self.sizes))
        return scalar_parts(self.hypotheses, scalars)[:MOST_LANDMARKS]

    def _from_palette(self, cloud: Cloud) -> Cloud:
        rows, at = count(cloud), Floats(cloud)
        marks = self.rng.choice(self._landmarks, (rows, max(len(self._bounds), 4)))
        bounds = [np.broadcast_to(at.value(bound), rows) for bound in self._bounds]
        palette = Palette(self.rng, np.nan_to_num(np.column_stack([marks, *bounds]), posinf=1, neginf=1))
        drawn = dict(cloud)
        with np.errstate(all="ignore"):
            for symbol in self.symbols:
                shape = cloud[symbol].shape[1:]
                drawn[symbol] = palette.arrays(shape) if shape else self._in_domain(symbol, palette.scalars())
        return drawn

    def _draw(self, rows: int) -> Cloud:
        plain = super()._draw(rows)
        special, share = self._from_palette(plain), self.rng.choice([0.2, 0.7, 1], rows)
        for symbol, values in plain.items():
            chosen = self.rng.random(rows) < share * (1 if values.ndim > 1 else 0.5)
            plain[symbol] = np.where(by_row(chosen, values), special[symbol], values)
        return plain

    def _mutate(self, cloud: Cloud) -> Cloud:
        """Half of the time, some members or entries jump to other values, which keeps discrete data discrete."""
        if self.rng.random() < 0.5:
            return super()._mutate(cloud)
        charge(200)
        rows, changed, special = count(cloud), dict(cloud), self._from_palette(cloud)
        for symbol in self.symbols:
            values = cloud[symbol]
            borrowed = values[self.rng.permutation(rows)]
            other = np.where(by_row(self.rng.random(rows) < 0.5, values), special[symbol], borrowed)
            places = values.shape[: self.rng.choice([2, values.ndim])]
            share = self.rng.choice([1.5 * rows / max(math.prod(places), 1), 1], rows)
            moving = self.rng.random(rows) < 1.2 / len(self.symbols)
            picked = self.rng.random(places) < by_row(share * moving, np.empty(places))
            changed[symbol] = np.where(by_row(picked, values), other, values)
        return changed

    def _faults(self, cloud: Cloud) -> tuple[Array, dict[Symbol, Array]]:
        """The admissible rows; and for each symbol, the chance with which to draw each of its members again."""
        rows, at = count(cloud), Floats(cloud)
        admissible = np.ones(rows, bool)
        faults = {symbol: np.zeros(cloud[symbol].shape[:2]) for symbol in self.symbols}
        for hypothesis in self.hypotheses:
            failing = np.broadcast_to(~is_met(hypothesis, at.margin(hypothesis)), rows)
            if not failing.any():
                continue
            admissible &= ~failing
            limit = index_limit(hypothesis) if hypothesis.op == "forall" else None
            members = None if limit is None else ~is_met(hypothesis, at.member_margins(hypothesis, limit))
            own = [symbol for symbol in self.symbols if symbol in hypothesis.free]
            arrays = sum(cloud[symbol].ndim > 1 for symbol in own)
            for symbol in own:
                if members is not None and faults[symbol].shape[1:] == members.shape[1:]:
                    chance = members * (1 if arrays == 1 and hypothesis.height == 1 else 0.7)
                else:
                    share = 0.1 if arrays and cloud[symbol].ndim == 1 else 0.5
                    chance = by_row(failing & (self.rng.random(rows) < share), faults[symbol])
                faults[symbol] = np.maximum(faults[symbol], chance)
        return admissible, faults

    def _redrawn(self, cloud: Cloud, faults: dict[Symbol, Array]) -> Cloud:
        """A faulty member is drawn anew, or copied from a sound one of any point."""
        special, changed = self._from_palette(cloud), dict(cloud)
        for symbol, chance in faults.items():
            values, other = cloud[symbol], special[symbol]
            if values.ndim > 1 and len(sound := values[chance == 0]):
                copies = sound[self.rng.integers(len(sound), size=chance.shape)]
                partly = (chance < 1).any(1) | (self.rng.random(len(chance)) < 0.5)
                copied = (self.rng.random(chance.shape) < 0.8) & partly[:, None]
                other = np.where(by_row(copied, values), copies, other)
            changed[symbol] = np.where(by_row(self.rng.random(chance.shape) < chance, values), other, values)
        return changed
