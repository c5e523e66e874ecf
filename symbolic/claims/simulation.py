"""A Monte Carlo experiment that goes with a result. It never changes a verdict."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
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
        dicts = isinstance(self.settings, Sequence) and all(
            isinstance(s, Mapping) for s in (*self.settings, self.control)
        )
        if not dicts or not all(isinstance(number, Integral) and number >= 0 for number in (self.seed, self.batches)):
            raise InputError(
                f"simulation '{self.name}' needs dicts as settings and control, and whole batches and seed"
            )
        for setting in (*self.settings, *({**setting, **self.control} for setting in self.settings)):
            try:
                inspect.signature(self.draw, follow_wrapped=False).bind(None, **setting)
            except TypeError as error:
                raise InputError(
                    f"simulation '{self.name}' cannot call draw(rng, **{dict(setting)}): {error}"
                ) from None
            except ValueError:  # it does not say what it takes
                break
        if self.slope is not None and not all(self.slope in setting for setting in self.settings):
            raise InputError(f"simulation '{self.name}' needs {self.slope} in each of its settings")
        if not self.control or not self.settings or self.batches < 1 or not self.within[0] < self.within[1]:
            raise InputError(f"simulation '{self.name}' needs settings, a control, a batch and a range (low, high)")
        if self.slope is not None and len({setting.get(self.slope) for setting in self.settings} - {None}) < 2:
            raise InputError(f"simulation '{self.name}' needs two settings or more that differ in {self.slope}")
