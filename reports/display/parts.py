"""Pieces of a result that every kind of report shows."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from attnproof.symbolic.checking.records import Gate, ResultReport, Witness
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.evaluate import Point
from attnproof.symbolic.kernel.logic.normal import same
from attnproof.symbolic.kernel.logic.substitution import renamed, substitute, with_args
from attnproof.symbolic.kernel.logic.terms import ZERO, Symbol, Term, add, free_symbols, make, use
from attnproof.symbolic.kernel.networks.layout import Slot, TokenClass
from attnproof.symbolic.kernel.rules import Premise
from attnproof.symbolic.networks.instances import Hypothesis
from attnproof.symbolic.syntax.language import extents, index
from attnproof.symbolic.syntax.naming import Names, Thing, any_use, is_local, printed_things, with_local_parameters
from attnproof.symbolic.syntax.printing import text


def changed_cells(result: Result) -> list[tuple[Slot, list[TokenClass], Term]]:
    """What `maps` says, with the classes that change alike together."""
    assert result.tokens is not None and result.maps is not None
    found: dict[tuple[Slot, Term], list[TokenClass]] = {}
    for slot in result.tokens.layout.slots:
        for kind in result.tokens.layout.classes:
            if not same((value := result.maps[kind, slot].body), result.tokens.state[kind, slot].body):
                found.setdefault((slot, add(*value.args) if value.op == "add" else value), []).append(kind)
    return [(slot, kinds, value) for (slot, value), kinds in found.items()]


def defined_things(names: Names, *terms: Term) -> list[Thing]:
    """The abbreviations and sequences that these terms show, and those that define them; inner ones first."""
    seen, opened, found = set[Term](), set[Thing](), list[Thing]()

    def visit(root: Term) -> None:
        for node in printed_things(root, seen):
            if node.op in ("named", "iterate") and (thing := names.thing(node)) not in opened:
                opened.add(thing)
                for _, value in definition(thing.node):
                    visit(value)
                found.append(thing)

    names.meet(*terms)
    for term in terms:
        visit(term)
    return found


def definition(node: Term) -> list[tuple[Term, Term]]:
    """An abbreviation with its meaning, or a sequence with its start and its step."""
    if node.op == "named":
        parameters, body, _ = with_local_parameters(node.data)
        return [(with_args(node, *parameters), body)]
    counter, *states = node.bound
    t = renamed(
        make("var", data=counter.data._replace(name=counter.data.name.rstrip("'"), role="turn")),
        with_args(node, ZERO, *node.args[1:]).free,
    )

    def at(count: Term, place: int = node.data) -> Term:
        return make("iterate", count, *node.args[1:], data=place, bound=node.bound)

    now = {counter.data: t} | {state.data: at(t, place) for place, state in enumerate(states)}
    return [(at(ZERO), node.args[1 + node.data]), (at(t + 1), substitute(node.args[1 + len(states) + node.data], now))]


def in_order_of_declaration(symbols: Iterable[Symbol]) -> list[Symbol]:
    """Sizes come before the arrays that have them."""
    by_name = free_symbols(*map(any_use, wanted := set(symbols)))
    ranked = sorted(by_name, key=lambda s: (None in s.ranges, bool(s.ranges or s.shape), not s.domain.integer))
    return [symbol for symbol in ranked if symbol in wanted]


class Quantifiers(NamedTuple):
    """A premise says: at the `fixed` values, `exists` have values at which it holds for all values of `every`."""

    fixed: list[Symbol]
    exists: list[Symbol]
    every: list[Symbol]
    moves_definitions: bool  # whether an abbreviation or a sequence in it depends on one of `every`


def quantifiers(premise: Premise) -> Quantifiers:
    free = {symbol for symbol in premise.statement.free if symbol.role != "chance"}
    every = free.union(*(size.free for symbol in free for size in extents(symbol))) - premise.fixed
    defined = (node for node in printed_things(premise.statement, set()) if node.op in ("named", "iterate"))
    moves = any(value.free & every for node in defined for _, value in definition(node))
    fixed, exists, ordered = map(in_order_of_declaration, (premise.fixed - premise.exists, premise.exists, every))
    return Quantifiers(fixed, exists, ordered, moves)


def providers(report: ResultReport) -> dict[Symbol, Premise]:
    """The parameters that a reader may not choose, each with the premise that says that it exists."""
    premises = (*report.result.premises, *(premise for claim in report.claims for premise in claim.premises))
    return {s: premise for s in report.result.parameters for premise in reversed(premises) if s in premise.exists}


def is_unnamed(hypothesis: Hypothesis) -> bool:
    """Whether it is called by its text, perhaps with a number to set it apart."""
    return bool(re.fullmatch(re.escape(text(hypothesis.formula)) + r"( \(\d+\))?", hypothesis.name))


def witness_point(witness: Witness) -> Point:
    """The parameters, and then each variable of a "for all" whose value the witness gives, outer ones first."""
    point = {s.origin if isinstance(s.origin, Symbol) else s: value for s, value in witness.point.items()}
    order = sorted(point, key=lambda symbol: symbol.name if is_local(symbol) else "")
    return {symbol: point[symbol] for symbol in order}


def failing_indices(witness: Witness) -> list[tuple[Term, int]]:
    """The variables of the quantifiers round the relation that fails, with their values."""
    assert witness.relation is not None
    own = {symbol.name: use(symbol) for symbol in free_symbols(witness.relation) if is_local(symbol)}
    return [(own.get(name, index(name)), value) for name, value in witness.where.items()]


def gate_place(gate: Gate) -> str:
    if gate.head is None:
        return f"{gate.layer}, the MLP, {gate.query} tokens"
    return f"{gate.layer}, head {gate.head}, {gate.query} attending to {gate.key}"
