"""What the lock holds of one result: all that its claims say, and on what. Formulas are parsed, never run."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from attnproof.symbolic.checking.records import ClaimReport, ResultReport
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.logic.chance import COPY, GAUSS
from attnproof.symbolic.kernel.logic.substitution import apply
from attnproof.symbolic.kernel.logic.terms import ONE, Lambda, Symbol, Term, conjunction, free_symbols, make
from attnproof.symbolic.kernel.networks.layout import Layout, Slot, State, TokenClass, cell_symbol, generic_state
from attnproof.symbolic.kernel.networks.measures import SIZES
from attnproof.symbolic.kernel.networks.network import layers_of, weight_terms
from attnproof.symbolic.kernel.networks.outline import for_each_token
from attnproof.symbolic.kernel.networks.sublayers import AttentionWeights
from attnproof.symbolic.kernel.rules import Premise
from attnproof.symbolic.run import remembered
from attnproof.symbolic.sampling.limits import conjuncts
from attnproof.symbolic.syntax.language import extents, index
from attnproof.symbolic.syntax.printing import text
from attnproof.symbolic.syntax.statements import StatementParser

from .glossary import Glossary, by_kind, stored, stored_name

Entry = dict[str, Any]
TOKEN = index("i_")  # in the text of a slot's content: the token's index in its class


def _present(**fields: Any) -> Entry:
    return {name: value for name, value in fields.items() if value}


def _cells(state: State) -> dict[tuple[TokenClass, Slot], Term]:
    return {(kind, slot): apply(content, ONE if kind.single else TOKEN) for (kind, slot), content in state.items()}


def entry(report: ResultReport) -> Entry:
    result = report.result
    start = _cells(result.tokens.state) if result.tokens else {}
    for name, times in Counter(stored_name(cell_symbol(*cell, "output")) for cell in start).items():
        if times > 1:
            raise InputError(f"{result.id}: a lock would call two outputs {name}; rename a class or a slot")
    changed = {cell: v for cell, v in _cells(result.maps or {}).items() if v is not start[cell]}
    claims = sorted(report.claims, key=lambda claim: claim.name)
    terms = [*(h.formula for h in result.hypotheses), *start.values(), *changed.values()]
    terms += (claim.statement for claim in claims if claim.name != "map")
    terms += (claim.derived_term for claim in claims if claim.derived_term is not None)
    write = Glossary(terms, result.symbols)
    hypotheses = [
        _present(name=h.name * (h.name != text(h.formula)), statement=write(h.formula), implicit=h.implicit)
        for h in sorted(result.hypotheses, key=lambda h: (h.name, stored(h.formula)))
    ]
    parts = _present(
        tokens=result.tokens and _tokens(result.tokens.layout, start, write),
        network=_network(result),
        hypotheses=[each if len(each) > 1 else each["statement"] for each in hypotheses],
        claims={claim.name: _claim(claim, changed, write) for claim in claims},
    )
    return _present(symbols=by_kind(result.symbols), definitions=write.definitions) | parts


def _by_slot(cells: Mapping[tuple[TokenClass, Slot], Term], write: Callable[[Term], str]) -> Entry:
    """Classes that hold the same are listed together."""
    found: dict[str, dict[str, list[str]]] = {}
    for (kind, slot), value in cells.items():
        found.setdefault(slot.name, {}).setdefault(write(value), []).append(kind.name)
    return {slot: {" ".join(kinds): value for value, kinds in values.items()} for slot, values in found.items()}


def _tokens(layout: Layout, start: Mapping[tuple[TokenClass, Slot], Term], write: Glossary) -> Entry:
    return {"classes": {kind.name: stored(kind.size) for kind in layout.classes}, "slots": _by_slot(start, write)}


def _network(result: Result) -> Entry:
    if result.construction is None:
        return {}
    parts = result.construction.network.parts
    attention = (each for layer in layers_of(parts) for each in layer.sublayers if isinstance(each, AttentionWeights))
    kinds = {a.activation.name + " causal" * a.causal for each in attention if each.heads for a in [each.architecture]}
    mentioned = [symbol for symbol in free_symbols(*weight_terms(parts)) if symbol in result.symbols]
    return {"attention": sorted(kinds), "parameters": " ".join(map(stored_name, mentioned))}


def _claim(claim: ClaimReport, changed: Mapping[tuple[TokenClass, Slot], Term], write: Glossary) -> Entry:
    said = {"maps": _by_slot(changed, write)} if claim.name == "map" else {"statement": write(claim.statement)}
    return {"verdict": str(claim.verdict), **said} | _present(
        derived=claim.derived_term is not None and write(claim.derived_term),
        declared=not claim.status and claim.verdict not in ("proved", "conditional"),
        premises=list(map(premise_entry, claim.premises)),
        uses=sorted(f"{id}::{name}" for id, name in claim.uses),
    )


@remembered
def premise_entry(premise: Premise) -> Entry:
    """It has symbols of its own, since it may come from another result."""
    symbols = free_symbols(premise.statement)
    symbols += free_symbols(*(size for symbol in symbols for size in extents(symbol)))
    own = [s for s in dict.fromkeys(symbols) if s.role != "chance"]
    write = Glossary([premise.statement], own)
    statement = write(premise.statement)
    return {"name": premise.name, "kind": premise.kind} | _present(
        source=premise.source,
        symbols=by_kind(own),
        fixed=" ".join(sorted(map(stored_name, premise.fixed))),
        exists=" ".join(sorted(map(stored_name, premise.exists))),
        definitions=write.definitions,
        statement=statement,
    )


def declarations(found: Entry) -> dict[str, str]:
    return {name: kind for kind, names in found.get("symbols", {}).items() for name in names.split()}


class Reading:
    """An entry's formulas as terms. A name in `symbols` means that symbol, so that two readings can be compared."""

    def __init__(self, found: Entry, symbols: Mapping[str, Symbol]) -> None:
        self.entry = found
        outside = {name: symbol for name, symbol in symbols.items() if name not in found.get("definitions", {})}
        self._parser = StatementParser({stored_name(s): s for s in (COPY, GAUSS, TOKEN.data)} | outside)
        for name, declared in (*declarations(found).items(), *_SIZE_KINDS.items()):
            if name not in self._parser.symbols:
                self._parser.symbols[name] = self._parser.declare(name, declared)
        for name, written in found.get("definitions", {}).items():
            self._parser.define(name, written)
        self.classes = [
            TokenClass(n, self.term(size)) for n, size in found.get("tokens", {}).get("classes", {}).items()
        ]
        self.start = dict(self._cells(found.get("tokens", {}).get("slots", {})))
        self._outputs: dict[tuple[str, str], Lambda] = {}
        slots = tuple({slot: Slot(slot, value.shape) for (_, slot), value in self.start.items()}.values())
        for (kind, slot), content in (
            generic_state(Layout(slots, tuple(self.classes)), "output").items() if slots else ()
        ):
            name = stored_name(content.body.data)
            symbol = self._parser.symbols.setdefault(
                name, Symbol(name, shape=slot.shape, ranges=(kind.size,), origin="output")
            )
            self._outputs[kind.name, slot.name] = Lambda((TOKEN,), make("var", TOKEN, data=symbol, shape=symbol.shape))

    @property
    def symbols(self) -> Mapping[str, Symbol]:
        return self._parser.symbols

    def term(self, written: str) -> Term:
        return self._parser.term(written)

    def formula(self, written: str) -> Term:
        return self._parser.formula(written)

    def _cells(self, slots: Entry) -> Iterator[tuple[tuple[str, str], Term]]:
        for slot, values in slots.items():
            yield from (((kind, slot), self.term(v)) for kinds, v in values.items() for kind in kinds.split())

    @cached_property
    def hypotheses(self) -> dict[Term, str]:
        """With their names."""
        listed = (each if isinstance(each, dict) else {"statement": each} for each in self.entry.get("hypotheses", ()))
        return {(formula := self.formula(h["statement"])): h.get("name") or text(formula) for h in listed}

    def statement(self, name: str) -> Sequence[Term]:
        """Its conjuncts."""
        claim = self.entry["claims"][name]
        if "maps" not in claim:
            written = claim["statement"]
            return conjuncts([conjunction(map(self.formula, [written] if isinstance(written, str) else written))])
        final, kinds = self.start | dict(self._cells(claim["maps"])), {kind.name: kind for kind in self.classes}
        return [
            for_each_token(kinds[cell[0]], out, Lambda((TOKEN,), final[cell])) for cell, out in self._outputs.items()
        ]


_SIZE_KINDS = {stored_name(size.data): str(size.data.domain) for size in SIZES.values()}
