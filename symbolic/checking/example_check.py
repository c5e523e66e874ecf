"""A second look at each proved claim: its value at the certified example, with no normal form and no solver."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import count
from typing import Any

from flint import fmpq

from ..kernel.balls import Number, Undecided, extreme
from ..kernel.clock import charge, work_limit
from ..kernel.errors import InternalError
from ..kernel.evaluate import Evaluator, Point, precision
from ..kernel.logic.terms import Term, conjunction
from ..kernel.networks import concrete
from ..kernel.networks.measures import SIZES
from ..kernel.networks.network import LayerWeights, Network, Part, weight_terms, whole_layers
from ..kernel.verdicts import Problem

TRIALS, SECONDS = 3, 10.0
_NUMBERS = (fmpq(1), fmpq(-2), fmpq(1, 3), fmpq(0), fmpq(5), fmpq(-3, 4), fmpq(2))


class Literal(Evaluator):
    """What it cannot tell by arithmetic, it leaves undecided. A "for all" over the reals is tried at a few values."""

    def _identity(self, formula: Term) -> None:
        return None

    def _for_all_reals(self, formula: Term) -> bool | None:
        (bound,) = formula.bound

        def value(shape: tuple[Term, ...], places: Iterator[int]) -> Any:
            if shape:
                return tuple(value(shape[1:], places) for _ in range(self.count(shape[0])))
            number = _NUMBERS[next(places) % len(_NUMBERS)]
            return abs(number) + fmpq(1, 8) if bound.sign else number

        cases = (value(bound.shape, count(trial + formula.height)) for trial in range(TRIALS))
        return False if any(self.bind((bound,), (case,)).truth(formula.args[0]) is False for case in cases) else None


def _distinct_layers(parts: Sequence[Part], at: Evaluator) -> Iterator[tuple[LayerWeights, Evaluator, int]]:
    """Each with the number of times that it runs."""
    for part in parts:
        if isinstance(part, LayerWeights):
            yield part, at, 1
        elif any(part.counter.data in weight.free for weight in weight_terms(part.body)):
            for turn in range(at.count(part.times)):
                charge(20)
                yield from _distinct_layers(part.body, at.bind((part.counter,), (fmpq(turn),)))
        elif turns := at.count(part.times):
            yield from ((layer, scope, times * turns) for layer, scope, times in _distinct_layers(part.body, at))


def _size(name: str, network: Network, at: Evaluator) -> Number:
    """From the matrices entry by entry."""
    if name == "dimension":
        return fmpq(concrete.offsets(network.layout.shapes, at)[-1])
    layers = _distinct_layers(whole_layers(network.parts), at)
    if name == "layers":
        return fmpq(sum(times for _, _, times in layers))

    def of_layer(layer: LayerWeights, scope: Evaluator) -> Number:
        if name == "heads":
            return fmpq(len(list(concrete.each_head(layer, scope))))
        if name == "width":
            return fmpq(max((concrete.offsets(each.units, scope)[-1] for each in layer.sublayers), default=0))
        return concrete.norm_in_full(replace(network, parts=(layer,)), scope)

    return reduce(partial(extreme, "max"), (of_layer(layer, scope) for layer, scope, _ in layers), fmpq(0))


class ExampleCheck:
    """The network runs once, for all the claims of a result."""

    def __init__(self, example: Point, name: str) -> None:
        self._example, self._name, self._has_run = example, name, False
        self._values = dict(example)

    def confirm(self, problem: Problem) -> bool:
        """Whether the claim was seen to hold. That it fails is a bug in the toolkit."""
        with work_limit(SECONDS), precision(256), suppress(Undecided):
            if problem.network is not None:
                self._complete(problem, problem.network)
            at = Literal(self._values)
            truth = at.truth(problem.claim)
            if truth is False and at.truth(conjunction(problem.hypotheses)) is not False:
                raise InternalError(f"{self._name}: {problem.claim!r} was proved, but fails at the example")
            return truth is True
        return False

    def _complete(self, problem: Problem, network: Network) -> None:
        at = Literal(self._example)
        self._values |= {v.data: _size(name, network, at) for name, v in SIZES.items() if v.data in problem.claim.free}
        if problem.about_output and not self._has_run:
            self._has_run = True
            self._values |= concrete.run(network, at)
