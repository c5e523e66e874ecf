"""A result at other values of its symbols: its hypotheses, sizes and network there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Generic, NamedTuple, Protocol, TypeVar

from ..kernel.errors import InputError
from ..kernel.evaluate import index_limit
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import Bindings, open_binder, substitute
from ..kernel.logic.terms import ONE, Domain, Lambda, Symbol, Term, conjunction, fresh, member, use
from ..kernel.networks.layout import Layout, Slot, State, TokenClass
from ..kernel.networks.measures import measures
from ..kernel.networks.network import Loop, Network, Part
from ..kernel.networks.outline import Stage, substitute_state
from ..syntax.printing import plain_name
from .tokens import Datum, Tokens


class Hypothesis(NamedTuple):
    name: str
    formula: Term
    implicit: bool = False  # not printed by the source, but needed for its terms to be defined


class Lender(Protocol):
    """What an instance needs of its result."""

    id: str
    tokens: Tokens | None
    hypotheses: list[Hypothesis]

    @property
    def symbols(self) -> list[Symbol]: ...

    @property
    def weights(self) -> Network | None: ...


Own = TypeVar("Own", bound=Lender, covariant=True)


@dataclass(frozen=True)
class Instance(Generic[Own]):
    """A result with some of its symbols given values."""

    result: Own
    chosen: Bindings
    keeps_families: bool = False  # a lemma may be used on the first members of a family

    @cached_property
    def bindings(self) -> Bindings:
        """An array or a family that was left out follows its sizes."""
        found: dict[Symbol, Term | Lambda] = dict(self.chosen)
        for old in (s for s in self.result.symbols if s not in found and None not in s.ranges) if found else ():
            new = old._replace(shape=tuple(substitute(size, self.chosen) for size in old.shape))
            if isinstance(old.origin, Datum) or not self.keeps_families:
                counts = tuple(substitute(count, self.chosen) for count in old.ranges if count is not None)
                new = new._replace(ranges=() if isinstance(old.origin, Datum) and counts == (ONE,) else counts)
            found |= {old: _standing_for(new, old)} if new != old else {}
        return found

    @property
    def domains(self) -> dict[str, Term]:
        """What the values need in order to be in their symbols' domains, where their form does not show it."""
        return {
            f"domain of {plain_name(symbol)}": value > 0 if symbol.domain.sign == Sign.POSITIVE else value >= 0
            for symbol, value in self.chosen.items()
            if isinstance(value, Term) and value.sign < symbol.domain.sign
        }

    @property
    def given(self) -> dict[str, Term]:
        """The hypotheses at these values, by name."""
        pairs = [(each.name, _of_one(substitute(each.formula, self.bindings))) for each in self.result.hypotheses]
        return dict(distinctly_named([*pairs, *self.domains.items()]))

    @property
    def sizes(self) -> dict[str, Term]:
        """The derived layers, heads, width, dimension and norm at these values. The norm may be an upper bound."""
        if (network := self.result.weights) is None:
            raise InputError(f"{self.result.id} has no network")
        if self.domains:  # the result's own sizes were simplified with signs that these values may not have
            parts = tuple(substitute_part(part, self.bindings) for part in network.parts)
            there = Network(self.layout, self.state(network.start, self.bindings), parts)
            parameters = frozenset(self.result.symbols).union(*(value.free for value in self.chosen.values()))
            counts = [n for n in dict.fromkeys(_counts(parts)) if not n.sign and n.free <= parameters]
            found = {name: measure.value for name, measure in measures(there).items()}
            # The depth is a sum of these counts. The others are largest values, and a negative count has none.
            defined = {name: reduce(lambda v, n: member(v, n + 1, n + 1), counts, found[name]) for name in found}
            return defined | {"layers": found["layers"]}
        return {name: substitute(measure.value, self.bindings) for name, measure in measures(network).items()}

    @cached_property
    def layout(self) -> Layout:
        assert self.result.tokens is not None
        own = self.result.tokens.layout
        return Layout(
            tuple(Slot(name, tuple(substitute(size, self.chosen) for size in shape)) for name, shape in own.slots),
            tuple(TokenClass(name, substitute(size, self.chosen)) for name, size in own.classes),
        )

    def state(self, state: State, bindings: Bindings) -> State:
        assert self.result.tokens is not None
        moved = substitute_state(state, bindings)
        return {
            new: moved[old] for old, new in zip(self.result.tokens.layout.cells(), self.layout.cells(), strict=True)
        }

    def stage(self, stage: Stage, bindings: Bindings) -> Stage:
        return Stage(self.state(stage.state, bindings), tuple(self.stage(inner, bindings) for inner in stage.body))

    def on(self, tokens: Tokens | None) -> Instance[Own]:
        """A symbol that was left out is taken at the tokens' data of its slot or name, if they have any."""
        data = {each.symbol.name: each.symbol for each in tokens.inputs} if tokens else {}
        origins = {symbol.origin: symbol for symbol in data.values()}
        found: dict[Symbol, Term | Lambda] = {}
        for own in (symbol for symbol in self.result.symbols if symbol.name in data or symbol.origin in origins):
            ours = origins.get(own.origin) or data[own.name]
            shape = tuple(substitute(size, self.chosen) for size in own.shape)
            fits = (ours.shape, len(ours.ranges), ours.domain) == (shape, len(own.ranges), own.domain)
            if fits and None not in own.ranges and (ours != own or own in self.bindings):
                found[own] = _standing_for(ours, own)
        return Instance(self.result, {**found, **self.chosen}, keeps_families=True)


def _counts(parts: Sequence[Part]) -> Iterator[Term]:
    for part in parts:
        if isinstance(part, Loop):
            yield from (part.times, *_counts(part.body))
        else:
            yield from (family.size for head in part.heads for family in head.families)


def _of_one(formula: Term) -> Term:
    """With "for all j <= 1" taken at 1, as it is written for a class of one token."""
    if formula.op == "and":
        return conjunction(map(_of_one, formula.args))
    is_single = formula.op == "forall" and index_limit(formula) is ONE and formula.bound[0].sign == Sign.POSITIVE
    return open_binder(formula, ONE).args[1] if is_single else formula


def _standing_for(new: Symbol, old: Symbol) -> Term | Lambda:
    """The data of a single token has no index."""
    indices = tuple(fresh("j", Domain.POSITIVE_INTEGER, role="index") for _ in old.ranges)
    return Lambda(indices, use(new, *indices[: len(new.ranges)])) if indices else use(new)


def distinctly_named(pairs: list[tuple[str, Term]]) -> list[tuple[str, Term]]:
    """Where two different formulas have one name, the later gains a number."""
    holders: dict[str, Term] = {}
    found = []
    for name, formula in pairs:
        options = (name if number == 1 else f"{name} ({number})" for number in range(1, len(pairs) + 1))
        found.append((next(each for each in options if holders.setdefault(each, formula) is formula), formula))
    return found


def substitute_part(part: Part, bindings: Bindings) -> Part:
    """The same layer or loop at other values of its parameters."""
    change = partial(substitute, bindings=bindings)
    if isinstance(part, Loop):
        return Loop(tuple(substitute_part(inner, bindings) for inner in part.body), change(part.times), part.counter)
    return replace(part, sublayers=tuple(each.changed(change) for each in part.sublayers))
