"""Runs a plan, stage by stage."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .operations import Operations, Tokens
from .plan import Direct, Rectify, Update
from .pointwise import Pointwise
from .recurrence import Recurrence

MOST_PASSES = 4


class Executor(Operations):
    def run(self, tokens: Tokens, only: int | None = None) -> Tokens:
        """With `only`, the last step is taken for that class alone."""
        for stage in self.stages:
            recurrence = self.kept(id(stage), partial(Recurrence.of, stage, self))
            batch = max(len(part) for group in tokens for part in group)
            if recurrence is not None and recurrence.pays(batch):
                tokens = recurrence.run(tokens, batch)
                continue
            memo: dict[Any, Any] = {}
            for turn in range(stage.times):
                for step in stage.steps:
                    last = stage is self.stages[-1] and turn == stage.times - 1 and step is stage.steps[-1]
                    wanted = [update for update in step if not last or only is None or update.group in (None, only)]
                    tokens = self.added(tokens, [(update, self._change(update, tokens, memo)) for update in wanted])
        return tokens

    def _pointwise(self, update: Update) -> Callable[[Any], Any] | None:
        found = Pointwise.of(update)
        return found.change().on(self.arrays) if found and found.passes <= MOST_PASSES else None

    def _change(self, update: Update, tokens: Tokens, memo: dict[Any, Any]) -> Any:
        own, total = tokens[update.group or 0], None
        if (pointwise := self.kept(("pointwise", id(update)), partial(self._pointwise, update))) is not None:
            return pointwise(self.features(own, update.written))
        for term in update.terms:
            if isinstance(term, Direct):
                mixed = self.features(own, term.value)
            elif isinstance(term, Rectify):
                mixed = self.arrays.join(
                    [
                        self.arrays.activated(term.activation, self.times(term.first, self.features(own, term.read))),
                        self.one,
                    ]
                )
            else:
                queries = self.times(term.score, self.features(own, term.query))
                mixed = self.attend(term, update.group or 0, queries, *self.keys_and_values(term, tokens, memo))
            part = self.times(term.write, mixed)
            total = part if total is None else total + part
        if update.divisors:
            columns = self.weights.groups[update.group or 0].columns
            divisors = update.divisors[columns.start : columns.stop]
            return total / self.kept(id(update), lambda: self.arrays.convert(np.array(divisors)[:, None]))
        return total
