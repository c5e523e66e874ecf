"""A Monte Carlo experiment that goes with a result. It never changes a verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..kernel.errors import InputError


@dataclass(frozen=True)
class Simulation:
    """`draw(rng, **setting)` returns one batch of independent values. Their mean must lie `within` the range in each
    setting; with `slope`, the slope of its logarithm against that of the named parameter must.

    `control` changes the settings so that the experiment must fail.
    """

    name: str
    draw: Callable[..., Any]
    within: tuple[float, float]
    control: Mapping[str, Any]
    settings: Sequence[Mapping[str, Any]] = field(default_factory=lambda: [{}])
    batches: int = 10
    slope: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.settings, Sequence) or not isinstance(self.seed, int) or self.seed < 0:
            raise InputError(f"simulation '{self.name}' needs a list of settings, and a seed from 0")
        if self.slope is not None and not all(self.slope in setting for setting in self.settings):
            raise InputError(f"simulation '{self.name}' needs {self.slope} in each of its settings")
        if not self.control or not self.settings or self.batches < 1 or not self.within[0] < self.within[1]:
            raise InputError(f"simulation '{self.name}' needs settings, a control, a batch and a range (low, high)")
        if self.slope is not None and len({setting.get(self.slope) for setting in self.settings} - {None}) < 2:
            raise InputError(f"simulation '{self.name}' needs two settings or more that differ in {self.slope}")
