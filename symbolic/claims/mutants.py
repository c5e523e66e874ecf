"""Broken twins of a result: each differs from it in one sign, head, gate, constant or hypothesis."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial, singledispatch
from typing import Any, NamedTuple

from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.terms import ONE
from ..kernel.networks.blocks import Matrix
from ..kernel.networks.layout import token
from ..kernel.networks.network import LayerWeights, Loop, Network, Part
from ..kernel.networks.sublayers import AttentionWeights, PerceptronWeights, SubLayer
from ..syntax.functions import ceil
from ..syntax.printing import text
from .results import Result, bound_in, with_bound

NUDGE = Fraction(11, 10)
LOWERINGS = (Fraction(1, 2), Fraction(1, 100))


class Mutant(NamedTuple):
    kind: str  # "sign", "head", "gate", "constant" or "hypothesis"
    description: str
    make: Callable[[], Result]
    claim: str = ""  # the one claim that it changes, if it changes no other


def mutants(result: Result) -> list[Mutant]:
    found: list[Mutant] = []
    if result.construction is not None:
        network = result.construction.network
        for path, part in _parts(network.parts, ()):
            place = "layer " + ".".join(str(step + 1) for step in path)
            for kind, description, changed in (
                _loops(part) if isinstance(part, Loop) else _layers(part, network, result)
            ):

                def make(path: tuple[int, ...] = path, changed: Part = changed) -> Result:
                    return result.mutated(lambda at, old: changed if at == path else old)

                found.append(Mutant(kind, f"{place}: {description}", make))
    for name, claim in result.claims.items():
        if (
            claim.claimed is not None
            and bound_in(claim.formula) is not None
            and name not in ("layers", "heads", "width", "dimension")
        ):
            tighter = replace(
                claim, formula=with_bound(claim.formula, lambda bound: bound / NUDGE), claimed=claim.claimed / NUDGE
            )
            claims = result.claims | {name: tighter}
            found.append(
                Mutant(
                    "constant",
                    f"the bound in '{name}' divided by {NUDGE}",
                    partial(result.mutated, claims=claims),
                    name,
                )
            )
    for hypothesis in result.hypotheses:
        others = [other for other in result.hypotheses if other is not hypothesis]
        found.append(Mutant("hypothesis", f"without '{hypothesis.name}'", partial(result.mutated, hypotheses=others)))
    return found


def _parts(parts: Sequence[Part], outer: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Part]]:
    for place, part in enumerate(parts):
        yield (*outer, place), part
        yield from _parts(part.body, (*outer, place)) if isinstance(part, Loop) else ()


def _loops(loop: Loop) -> Iterator[tuple[str, str, Part]]:
    for times in (loop.times - 1, ceil(loop.times / 4)):
        yield "constant", f"repeated {text(times)} times", replace(loop, times=times)


def _scaled(matrix: Matrix, places: Sequence[tuple[int, int]], factor: int | Fraction) -> Matrix:
    scaled = {place: matrix.blocks[place].scaled(lambda part: factor * part) for place in places}
    return replace(matrix, blocks={**matrix.blocks, **scaled})


def _blocks(name: str, matrix: Matrix, columns: Sequence[str]) -> Iterator[tuple[str, str, Matrix]]:
    for (row, column), block in matrix.blocks.items():
        if block.dense is not None or block.strands or block.scale.shape or normal(block.scale):
            where = f"{name}, part {row + 1}, on {columns[column]}"
            yield "sign", f"{where}: sign flipped", _scaled(matrix, [(row, column)], -1)
            yield "constant", f"{where}: times {NUDGE}", _scaled(matrix, [(row, column)], NUDGE)


def _gates(name: str, matrix: Matrix, network: Network, result: Result) -> Iterator[tuple[str, str, Matrix]]:
    """A gate is a part of a query or key that reads no data, and tells the classes of tokens apart."""
    assert result.tokens is not None
    data = {each.slot for each in result.tokens.inputs}
    values = [matrix.times(token(network.layout, network.start, kind, ONE)) for kind in network.layout.classes]
    for row in range(len(matrix.rows)):
        places = [place for place in matrix.blocks if place[0] == row]
        if len({canonical(value[row]) for value in values}) > 1 and not any(
            network.layout.slots[c] in data for _, c in places
        ):
            yield from (
                ("gate", f"{name}, part {row + 1}: gate times {f}", _scaled(matrix, places, f)) for f in LOWERINGS
            )


def _layers(layer: LayerWeights, network: Network, result: Result) -> Iterator[tuple[str, str, Part]]:
    for place, each in enumerate(layer.sublayers):
        for kind, description, changed in _twins(each, network, result):
            yield (
                kind,
                description,
                replace(layer, sublayers=(*layer.sublayers[:place], changed, *layer.sublayers[place + 1 :])),
            )


@singledispatch
def _twins(sublayer: SubLayer, network: Network, result: Result) -> Iterator[tuple[str, str, SubLayer]]:
    raise NotImplementedError


@_twins.register
def _of_attention(layer: AttentionWeights, network: Network, result: Result) -> Iterator[tuple[str, str, SubLayer]]:
    slots = [slot.name for slot in network.layout.slots]
    for number, head in enumerate(layer.heads):

        def with_heads(*heads: Any, number: int = number) -> AttentionWeights:
            return replace(layer, heads=(*layer.heads[:number], *heads, *layer.heads[number + 1 :]))

        yield "head", f"head {number + 1} dropped", with_heads()
        for name in ("Q", "V") if head.merged else ("Q", "K", "V"):
            matrix = getattr(head, name)
            changes = (*_blocks(name, matrix, slots), *(_gates(name, matrix, network, result) if name != "V" else ()))
            for kind, description, changed in changes:
                yield kind, f"head {number + 1}, {description}", with_heads(replace(head, **{name: changed}))  # type: ignore[arg-type]


@_twins.register
def _of_mlp(mlp: PerceptronWeights, network: Network, result: Result) -> Iterator[tuple[str, str, SubLayer]]:
    slots, units = [slot.name for slot in network.layout.slots], [f"unit {n + 1}" for n in range(len(mlp.units))]
    for name, columns in (("W1", slots), ("W2", units)):
        for kind, description, changed in _blocks(name, getattr(mlp, name), columns):
            yield kind, description, replace(mlp, **{name: changed})  # type: ignore[arg-type]
    for name in ("b1", "b2"):
        for kind, factor in (("sign", -1), ("constant", NUDGE)) if getattr(mlp, name) is not None else ():
            scaled: Any = {name: tuple(factor * part for part in getattr(mlp, name))}
            yield kind, f"{name} times {factor}", replace(mlp, **scaled)
