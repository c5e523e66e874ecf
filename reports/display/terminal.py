"""Reports as lines of plain text. A line's verdict only chooses its colour, so an author's text is never markup."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from attnproof.symbolic.checking.records import ClaimReport, Failure, ResultReport, Witness
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.logic.terms import Symbol, Term, mul
from attnproof.symbolic.kernel.networks.layout import Layout, State
from attnproof.symbolic.kernel.rules import Premise
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.networks.tokens import placeholder
from attnproof.symbolic.syntax.location import is_catalogue
from attnproof.symbolic.syntax.naming import any_use, printed_things
from attnproof.symbolic.syntax.printing import Text

from .parts import (
    changed_cells,
    defined_things,
    definition,
    failing_indices,
    gate_place,
    is_unnamed,
    providers,
    quantifiers,
    witness_point,
)
from .values import hidden_gap, point_text, printable, side_value

MOST_CHARACTERS = 800
STOPPED = "the clock stopped part of this check, so another run may get further"
COLOURS = {
    Verdict.PROVED: "green", Verdict.CONDITIONAL: "cyan", Verdict.TESTED: "yellow", Verdict.UNKNOWN: "yellow",
    Verdict.ILL_POSED: "magenta", Verdict.REFUTED: "red",
}  # fmt: skip
SCOPES = {
    "statement": "the statement is false",
    "construction": "a gap in the proof: these weights miss the claim, and others might not",
    "step": "a gap in the proof: this step is false",
}


class Line(NamedTuple):
    text: str
    verdict: Verdict | None = None


def plain(lines: Iterable[Line]) -> str:
    return "\n".join(printable(line.text) for line in lines)


def _indented(lines: Iterable[str], depth: int) -> Iterator[Line]:
    return (Line(" " * depth + line) for line in lines)


def printer(result: Result) -> Text:
    """For everything that is said of one result. Its own symbols keep their names."""
    text = Text(*map(any_use, result.symbols), *(claim.formula for claim in result.claims.values()))
    text.names.meet(*result.terms())
    return text


def statement_text(text: Text, result: Result, claim: ClaimReport) -> str:
    if claim.name != "map" or result.maps is None:
        return text(claim.statement)
    cells = (
        f"{text(placeholder(slot))} -> {text(value)} ({', '.join(k.name for k in kinds)})"
        for slot, kinds, value in changed_cells(result)
    )
    return "; ".join((*cells, "other slots unchanged"))


def failure_lines(text: Text, failure: Failure) -> Iterator[str]:
    heads = f"head{'s' * (len(failure.heads) > 1)} {', '.join(map(str, failure.heads))}" if failure.heads else ""
    place = [
        failure.layer,
        heads,
        failure.slot and f"slot {failure.slot}",
        failure.tokens and f"{failure.tokens} tokens",
    ]
    yield ": ".join(filter(None, (failure.source, ", ".join(filter(None, place)), failure.note)))
    if failure.expected is None or failure.obtained is None:
        yield f"  remaining goal: {text(failure.goal)}"
        return
    with text.names.scope():
        sides = [f"  expected: {text(failure.expected)}", f"  obtained: {text(failure.obtained)}"]
        gates = [f"  open gate at {gate_place(gate)}: not shown that {text(gate.score)} <= 0" for gate in failure.gates]
    yield from (*sides, *dict.fromkeys(gates))


def witness_lines(text: Text, witness: Witness) -> list[str]:
    with text.names.scope():
        lines = [f"witness: {point_text(witness_point(witness), text=text)}"]
        if witness.relation is not None:
            where = "".join(f" at {text(index)} = {value}" for index, value in failing_indices(witness))
            left, right = side_value(witness.left), side_value(witness.right)
            sides = f"{text(witness.relation.args[0])} is {left}{where}, against {right}"
            if (gap := hidden_gap(witness.left, witness.right)) is not None:
                sides += f", a difference of {side_value(gap)}"
            lines.append(f"  there, {sides}" + f"; confirmed by {witness.replayed}" * bool(witness.replayed))
    return lines


def _kind(text: Text, symbol: Symbol) -> str:
    """What a symbol that is not a scalar is."""
    values = f" {text.space(symbol)}" * bool(symbol.shape)
    if None in symbol.ranges:
        return ("random variable" if symbol.role == "random" else "function") + f" with values{values}" * bool(values)
    counts = [text(count) for count in symbol.ranges if count is not None]
    return (f"family of {' by '.join(counts)}" if counts else "array") + values


def _declared(text: Text, symbols: Sequence[Symbol]) -> str:
    return ", ".join(f"{text.name(s)} {f'({_kind(text, s)})' if s.ranges else text.space(s)}" for s in symbols)


def premise_text(text: Text, result: Result, premise: Premise) -> str:
    """A result's own premise is taken where its hypotheses hold. One that is lent has that result's in it."""
    is_own = bool(result.hypotheses) and premise.citation is None
    return quantified_text(text, premise, result.parameters, under_hypotheses=is_own)


def quantified_text(text: Text, premise: Premise, declared: Collection[Symbol], under_hypotheses: bool) -> str:
    fixed, exists, every, moves_definitions = quantifiers(premise)
    with text.names.scope():
        named = [text.name(s) if s in declared else _declared(text, [s]) for s in fixed]
        parts = [
            f"with {', '.join(named)} fixed" * bool(fixed),
            f"for some {_declared(text, exists)}" * bool(exists),
            f"for all {_declared(text, every)}" * bool(every) + ", with the definitions at these" * moves_definitions,
            "under the hypotheses" * under_hypotheses,
        ]
        return ": ".join((*filter(None, parts), text(premise.statement)))


def claim_notes(text: Text, result: Result, claim: ClaimReport, only_named: Collection[Premise] = ()) -> Iterator[str]:
    """Why a claim is not simply proved."""
    if claim.scope:
        yield f"scope {claim.scope} ({SCOPES[claim.scope]})"
    if claim.erratum is not None:
        yield (
            f"known erratum: {claim.erratum}"
            if claim.status == 0
            else f"declared as an erratum, but it {'was not shown to fail' if claim.is_open else 'no longer fails'}: "
            f"{claim.erratum}"
        )
    if claim.declared_unknown is not None and claim.is_open:
        yield f"declared open: {claim.declared_unknown}"
    for p in (premise for premise in claim.premises if premise not in only_named):
        yield f"premise ({p.kind}) {p.name}: {premise_text(text, result, p)}" + f" [{p.source}]" * bool(p.source)
    for kind in sorted({premise.kind for premise in only_named}):
        yield f"premises ({kind}), through other results: {'; '.join(p.name for p in only_named if p.kind == kind)}"
    yield from failure_lines(text, claim.failure) if claim.failure else ()
    yield from witness_lines(text, claim.witness) if claim.witness else ()
    if sampling := claim.sampling:
        sizes, cut = (
            _sizes_tried(sampling.sizes),
            "; the search reached its limit before it was done" * sampling.cut_short,
        )
        yield f"no proof, and no violation from {sampling.draws} draws (seed {sampling.seed}{sizes}){cut}"


def _sizes_tried(tried: Sequence[Mapping[str, int]]) -> str:
    """Of many, those at which some size is largest. The JSON report has them all."""
    shown = tried if len(tried) <= 8 else [max(tried, key=itemgetter(name)) for name in tried[0]]
    listed = "; ".join(dict.fromkeys(" ".join(f"{name}={value}" for name, value in each.items()) for each in shown))
    return (
        f", sizes {listed}" * bool(tried) if shown is tried else f", {len(tried)} choices of sizes, among them {listed}"
    )


def abridged(size: Term, text: Text) -> str:
    """A derived norm can run to pages."""
    whole = text(size)
    return whole if len(whole) <= MOST_CHARACTERS else f"{whole[: MOST_CHARACTERS // 4]} ... (in full with --json)"


def derived_text(text: Text, claim: ClaimReport) -> str:
    return (
        "" if claim.derived_term is None else "at most " * claim.derived_is_bound + abridged(claim.derived_term, text)
    )


def failed_step_lines(text: Text, report: ResultReport, shown: Collection[ClaimReport] | None = None) -> Iterator[str]:
    """Those that the claims which are `shown`, by default all, do not give as their reason."""
    given = [claim.failure for claim in (report.claims if shown is None else shown)]
    return (line for failure in report.failed_steps if failure not in given for line in failure_lines(text, failure))


def claim_failure_lines(report: ResultReport, claim: ClaimReport) -> list[str]:
    """All that is said of one claim by itself."""
    text = printer(report.result)
    notes = [*claim_notes(text, report.result, claim), *failed_step_lines(text, report, [claim])]
    return notes + [f"where {line}" for line in definition_lines(text, only_alike=True)]


def definition_lines(text: Text, *terms: Term, only_alike: bool = False) -> list[str]:
    """Of the names in these terms and in all that has been printed; or of those that two things share."""
    names, shown = text.names, (*terms, *text.printed)
    if only_alike:
        seen = set[Term]()
        nodes = (node for term in shown for node in printed_things(term, seen) if node.op in ("named", "iterate"))
        shown = tuple(node for node in nodes if names.shares_its_name(names.thing(node)))
    things = [thing for thing in defined_things(names, *shown) if not only_alike or names.shares_its_name(thing)]
    return [" = ".join(text.sides(*pair)) for thing in things for pair in definition(thing.node)]


def _claim_lines(text: Text, report: ResultReport, full: bool) -> Iterator[Line]:
    width = max(len(claim.name) for claim in report.claims)
    for claim in report.claims:
        yield Line(
            f"  {claim.name:<{width}}  {claim.verdict:<11}  {statement_text(text, report.result, claim)}", claim.verdict
        )
        more = (
            [f"derived: {derived_text(text, claim)}"]
            if claim.derived_term is not None and (full or claim.verdict != Verdict.PROVED)
            else []
        )
        only_named = [] if full else [p for p in claim.premises if p not in report.result.premises]
        more += claim_notes(text, report.result, claim, only_named)
        if full:
            more += (f"step at {step.source}: {text(step.formula)}" for step in claim.steps)
            more += [f"uses {', '.join(f'{id} ({name})' for id, name in claim.uses)}"] if claim.uses else []
            more += [f"the cross-checks reached {claim.closest:.3g} of the bound"] if claim.closest is not None else []
        yield from _indented(more, 6)
    yield from _indented(failed_step_lines(text, report), 2)
    yield from _indented([STOPPED] * report.stopped, 2)


def _heading(report: ResultReport) -> Line:
    return Line(
        f"{report.id}  {report.verdict}" + f"  {report.result.title}" * bool(report.result.title), report.verdict
    )


def summary_lines(report: ResultReport) -> Iterator[Line]:
    yield _heading(report)
    text = printer(report.result)
    yield from _claim_lines(text, report, full=False)
    yield from (Line(f"  where {line}") for line in definition_lines(text, only_alike=True))
    if report.measurements:
        kinds = {measurement.path.split(", ", 1)[1]: measurement for measurement in report.measurements}
        short = [m for m in report.measurements if m.short_of_precision]
        kinds = {kind: m for kind, m in kinds.items() if not any(each.path.endswith(kind) for each in short)}
        if kinds:
            yield Line(f"  cross-checked at {counted(report.measurements[0].points, 'point')} in {' and '.join(kinds)}")
        yield from (Line(f"  {m.path} loses {m.deviation:.1e} to rounding: a matter of precision") for m in short)
    yield from (Line(f"  simulation: {simulated}") for simulated in report.simulations)


def layout_lines(text: Text, layout: Layout, state: State) -> Iterator[str]:
    rows = [["slot", "rows", *(f"{kind.name} ({text(kind.size)})" for kind in layout.classes)]]
    rows += ([s.name, text(mul(*s.shape)), *(text(state[k, s].body) for k in layout.classes)] for s in layout.slots)
    return aligned(rows)


def aligned(rows: Sequence[Sequence[str]], right: bool = False) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(width) if right and n else cell.ljust(width)
            for n, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  ".join(cells).rstrip()


def import_line(result: Result) -> str:
    variables = vars(sys.modules[result.module]) if is_catalogue(result.module) else {}
    return next((f"from {result.module} import {name}" for name, value in variables.items() if value is result), "")


def parameter_lines(text: Text, symbols: Iterable[Symbol]) -> list[str]:
    kinds: dict[str, list[str]] = {}
    for symbol in symbols:
        kind = _kind(text, symbol) if symbol.ranges or symbol.shape else symbol.domain.replace("_", " ")
        kinds.setdefault(kind, []).append(text.name(symbol))
    return [f"{' '.join(names)}: {kind}" for kind, names in kinds.items()]


def setting(text: Text, report: ResultReport) -> dict[str, list[str]]:
    """What the claims are to be read in, by title. It defines the names of all that has been printed so far."""
    result, provided = report.result, providers(report)
    hypotheses = [
        f"{h.name}: " * (not is_unnamed(h)) + text(h.formula) + " (implicit)" * h.implicit for h in result.hypotheses
    ]
    return {
        "For all": parameter_lines(text, (symbol for symbol in result.parameters if symbol not in provided)),
        "For some, as a premise provides": parameter_lines(text, provided),
        "Where": definition_lines(text, *result.terms()),
        "Tokens": list(layout_lines(text, result.tokens.layout, result.tokens.state)) if result.tokens else [],
        "Hypotheses": hypotheses,
    }


def detail_lines(report: ResultReport) -> Iterator[Line]:
    result, text = report.result, printer(report.result)
    defined_things(text.names, *result.terms())  # so that what is only in a definition is named before it is printed
    yield _heading(report)
    yield from _indented(filter(None, (result.source, result.location, import_line(result), *result.notes)), 2)
    yield from _indented([f"Idea: {result.idea}"] * bool(result.idea), 2)
    claims = list(_claim_lines(text, report, full=True))
    closing = {
        "Derived sizes": [
            f"{name}: {'at most ' * (not exact)}{abridged(value, text)}"
            for name, (value, exact) in report.sizes.items()
        ],
        "Gates": [f"{gate_place(gate)}: {text(gate.sign)}" for gate in report.gates if gate.sign is not None],
        "A point that meets the hypotheses": [point_text(report.example, text=text)] if report.example else [],
        "Cross-checks": [
            f"{m.path}: {m.points} points, largest relative deviation {m.deviation:.1e}"
            + ", a matter of precision" * m.short_of_precision
            for m in report.measurements
        ],
        "Simulations": list(map(repr, report.simulations)),
    }
    for title, lines in (*setting(text, report).items(), ("Claims", None), *closing.items()):
        body = claims if lines is None else list(_indented(lines, 2))
        yield from (Line(""), Line(title), *body) if body else ()


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def tally(values: Iterable[object]) -> str:
    return ", ".join(f"{number} {value}" for value, number in Counter(values).items())


def count_lines(reports: Sequence[ResultReport]) -> Iterator[Line]:
    claims = [claim for report in reports for claim in report.claims]

    verdicts = sorted((claim.verdict for claim in claims), key=lambda verdict: verdict.rank)
    yield Line(f"{counted(len(reports), 'result')}, {counted(len(claims), 'claim')}: {tally(verdicts)}")
    if scopes := [claim.scope for claim in claims if claim.scope]:
        declared = sum(claim.erratum is not None and claim.status == 0 for claim in claims)
        yield Line(f"refuted, by scope: {tally(scopes)}; {declared} declared as errata")
    if premises := {premise for claim in claims for premise in claim.premises}:
        yield Line(f"premises: {tally(sorted(premise.kind for premise in premises))}")
    if failed := [report.id for report in reports if report.failed_steps]:
        yield Line(f"proof steps that were not shown, in: {', '.join(failed)}")
    unexpected = [f"{report.id} ({claim.name})" for report in reports for claim in report.claims if claim.status]
    unexpected += (f"{report.id} ({each.name})" for report in reports for each in report.simulations if not each.ok)
    if unexpected:
        yield Line(f"not as declared: {', '.join(unexpected)}")
