"""What has changed since the lock file was written, judged by meaning."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from attnproof.symbolic.checking.graph import dependents
from attnproof.symbolic.checking.records import ClaimReport, ResultReport, exit_status
from attnproof.symbolic.claims.results import bound_in, with_bound
from attnproof.symbolic.comparison.bounds import Outcome, Relation, compare_bounds, follows
from attnproof.symbolic.comparison.strength import compare_statements
from attnproof.symbolic.kernel.errors import InputError, RuleError
from attnproof.symbolic.kernel.evaluate import Point
from attnproof.symbolic.kernel.logic.normal import same
from attnproof.symbolic.kernel.logic.operators import Sign
from attnproof.symbolic.kernel.logic.substitution import substitute
from attnproof.symbolic.kernel.logic.terms import TRUE, Domain, Symbol, Term, conjunction, use, variable
from attnproof.symbolic.kernel.networks.measures import SIZES
from attnproof.symbolic.kernel.rules import Premise
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.sampling.limits import conjuncts
from attnproof.symbolic.syntax.printing import plain_name, text

from ..display.values import point_json, point_text, printable
from .entries import Entry, Reading, declarations, entry, premise_entry
from .glossary import stored, stored_name

_ANY_BOUND = variable("bound", role="pattern")
_STATUS = {
    Relation.LOOSER: 1, Relation.INCOMPARABLE: 1, Relation.UNDECIDED: 3,
    "weaker verdict": 1, "stronger hypothesis": 1, "new premise": 1, "vanished": 1,
    "fails": 1, "not proved": 3,
}  # fmt: skip


@dataclass
class Change:
    id: str
    claim: str  # empty where the whole result is meant
    subject: str
    relation: str
    old: str = ""
    new: str = ""
    witness: Point | None = None
    dependents: list[str] = field(default_factory=list)

    @property
    def status(self) -> int:
        return _STATUS.get(self.relation, 0)

    def __str__(self) -> str:
        lines = [
            f"{self.id}{' ' * bool(self.claim)}{self.claim}: {self.relation}"
            + f" ({self.subject})" * bool(self.subject)
        ]
        lines += (f"{label}: {value}" for label, value in (("locked", self.old), ("now", self.new)) if value)
        lines += [f"witness: {point_text(self.witness)}"] if self.witness else []
        lines += [f"depends on this: {', '.join(self.dependents)}"] if self.dependents else []
        return printable("\n    ".join(lines))

    def to_json(self) -> dict[str, Any]:
        witness = {} if self.witness is None else {"witness": point_json(self.witness)}
        return vars(self) | {"relation": str(self.relation), "regression": self.status == 1, "witness": None} | witness


@dataclass(repr=False)
class Diff:
    changes: list[Change]
    compared: int

    @property
    def status(self) -> int:
        return exit_status([change.status for change in self.changes])

    def __repr__(self) -> str:
        counts = [sum(change.status == status for change in self.changes) for status in (1, 3, 0)]
        summary = "results: {}; regressions: {}; undecided: {}; other changes: {}".format(self.compared, *counts)
        return "\n".join((*map(str, self.changes), summary))

    def to_json(self) -> dict[str, Any]:
        return {"changes": [change.to_json() for change in self.changes]}


def diff(locked: Mapping[str, Entry], reports: Sequence[ResultReport]) -> Diff:
    current = {report.id: report for report in reports}
    changes = [Change(id, "", "", "vanished") for id in locked if id not in current]
    for id, report in current.items():
        if id in locked:
            changes += result_changes(locked[id], report)
        else:
            changes += (Change(id, "", "", "new result"), *_failures(report, report.claims))
    edges = [(used, (r.id, claim.name)) for r in reports for claim in r.claims for used in claim.uses]
    edges += (
        ((used.partition("::")[0], used.partition("::")[2]), (id, name))
        for id, found in locked.items()
        for name, claim in found["claims"].items()
        for used in claim.get("uses", ())
    )
    for change in changes:
        nodes = [node for node, _ in edges if node[0] == change.id and change.claim in ("", node[1])]
        change.dependents = dependents(edges, nodes) if nodes else []
    return Diff(changes, len(current))


def _failures(report: ResultReport, new: Sequence[ClaimReport]) -> Iterator[Change]:
    """No lock vouches for a claim that is new or no longer declared, so it must pass as it would in `check`."""
    for claim in (claim for claim in new if claim.status):
        yield Change(report.id, claim.name, "", "fails" if claim.status == 1 else "not proved", new=str(claim.verdict))


def result_changes(old: Entry, report: ResultReport) -> list[Change]:
    if old == (new := entry(report)) or (old.get("format") == 1 and _is_as_in_format_1(old, new, report)):
        return []
    try:
        return list(_Comparison(old, new, report).changes())
    except InputError as error:
        subject = f"the locked formulas do not fit the result as it is now: {error}"
        return [Change(report.id, "", subject, Relation.INCOMPARABLE)]
    except RuleError as error:
        return [Change(report.id, "", str(error), Relation.UNDECIDED)]


def _is_as_in_format_1(old: Entry, new: Entry, report: ResultReport) -> bool:
    """That format wrote abbreviations out. Comparing its text spares the parsing of it."""
    kinds, now = declarations(old), declarations(new)
    said = {
        claim.name: (
            claim.verdict,
            list(map(stored, conjuncts([claim.statement]))),
            claim.derived_term is not None and stored(claim.derived_term),
            [(p.kind, stored(p.statement)) for p in claim.premises],
        )
        for claim in report.claims
    }
    locked = {
        name: (
            c["verdict"],
            c["statement"],
            c.get("derived", False),
            [(p["kind"], p["statement"]) for p in c["premises"]],
        )
        for name, c in old["claims"].items()
    }
    hypotheses = {h["statement"] for h in old["hypotheses"]} == {stored(h.formula) for h in report.result.hypotheses}
    return said == locked and hypotheses and all(now.get(name, kind) == kind for name, kind in kinds.items())


class _Comparison:
    """Both sides are read from their text, with one symbol for each name; outputs and sizes are free there."""

    def __init__(self, old: Entry, new: Entry, report: ResultReport) -> None:
        self._report, self._instances = report, report.result.instances
        self._new = Reading(new, {stored_name(symbol): symbol for symbol in report.result.symbols})
        # Format 1 wrote every symbol under its plain name.
        own = {plain_name(s): s for s in report.result.symbols if old.get("format") == 1}
        self._old = Reading(old, own | dict(self._new.symbols))
        before = {stored_name(own[name]) if name in own else name: kind for name, kind in declarations(old).items()}
        self._kinds = before, declarations(new)
        self._locked_domains = dict(self._narrower_symbols())
        self._region = [*self._old.hypotheses, *self._new.hypotheses]

    def _change(self, claim: str, subject: str, relation: str, *shown: Any) -> Change:
        if len(shown) > 1 and shown[0] and shown[0] == shown[1]:  # they read alike, so say what their names stand for
            old, new = (side.entry.get("definitions", {}) for side in (self._old, self._new))
            changed = [name for name in old if name in new and old[name] != new[name]]
            notes = ("".join(f", where {name} = {side[name]}" for name in changed) for side in (old, new))
            shown = (*(shown[0] + note for note in notes), *shown[2:])
        return Change(self._report.id, claim, subject, relation, *shown)

    def _narrower_symbols(self) -> Iterator[tuple[Symbol, Term]]:
        """Where a domain has widened, the symbol in the one that was locked."""
        for name, was in self._kinds[0].items():
            if (now := self._kinds[1].get(name, was)) != was and _is_within(was, now):
                yield self._new.symbols[name], use(self._new.symbols[name]._replace(domain=Domain(was)))

    def changes(self) -> Iterator[Change]:
        yield from (*self._domains(), *self._hypotheses())
        if self._old.entry.get("format") != 1:
            yield from (*self._tokens(), *self._network())
        locked = self._old.entry["claims"]
        yield from (self._change(name, "", "vanished") for name in locked if name not in self._new.entry["claims"])
        for claim in self._report.claims:
            if claim.name in locked:
                yield from self._claim(claim, locked[claim.name])
                yield from _failures(self._report, [claim] * locked[claim.name].get("declared", False))
            else:
                yield from (self._change(claim.name, "", "new claim"), *_failures(self._report, [claim]))

    def _domains(self) -> Iterator[Change]:
        for name, was in self._kinds[0].items():
            if (now := self._kinds[1].get(name, was)) == was:
                continue
            if _is_within(was, now):
                relation = "weaker hypothesis"
            elif was in list(Domain) and now in list(Domain):
                relation = Relation.EQUAL if self._was_implied(name, Domain(now)) else "stronger hypothesis"
            else:
                relation = Relation.INCOMPARABLE
            yield self._change("", f"the domain of {name}", relation, was, now)

    def _was_implied(self, name: str, domain: Domain) -> bool:
        """Whether the locked hypotheses kept the symbol in this domain."""
        alone = Reading(self._old.entry, {})
        value = use(alone.symbols.get(name) or alone.symbols[plain_name(self._new.symbols[name])])
        sign = value > 0 if domain.sign == Sign.POSITIVE else value >= 0 if domain.sign else TRUE
        return value.integer >= domain.integer and follows(sign, list(alone.hypotheses), ()).proved

    def _hypotheses(self) -> Iterator[Change]:
        for formula, name in self._new.hypotheses.items():
            if not (outcome := self._follows(formula, list(self._old.hypotheses))).proved:
                yield self._change("", name, "stronger hypothesis", "", text(formula), outcome.witness)
        own = [p for p in self._report.result.premises if any(p in claim.premises for claim in self._report.claims)]
        for formula, name in self._old.hypotheses.items():
            if (witness := follows(formula, list(self._new.hypotheses), self._instances).witness) is not None:
                yield self._change("", name, "weaker hypothesis", text(formula), "", witness)
                for premise in (p for p in own if not formula.free.isdisjoint(p.statement.free)):
                    yield self._change("", f"the premise '{premise.name}' is taken at more points", Relation.UNDECIDED)

    def _tokens(self) -> Iterator[Change]:
        """A claim on other prompts is another claim. A new slot of constants is the network's own affair."""
        old, new = self._old, self._new
        if [kind.name for kind in old.classes] != [kind.name for kind in new.classes] or not all(
            same(a.size, b.size) for a, b in zip(old.classes, new.classes, strict=True)
        ):
            shown = (", ".join(f"{kind.name} = {text(kind.size)}" for kind in side.classes) for side in (old, new))
            yield self._change("", "the classes of tokens", Relation.INCOMPARABLE, *shown)
            return
        for kind, slot in old.start | new.start:
            was, now = (side.start.get((kind, slot)) for side in (old, new))
            if was is None or now is None:
                (held,) = (value for value in (was, now) if value is not None)
                is_constant = not (held.args[0] if held.op == "fill" else held).free
                is_kept = is_constant or (now is None and all(symbol.domain.integer for symbol in held.free))
            else:
                is_kept = was.shape == now.shape and same(was, now)
            if not is_kept:
                shown = ("" if value is None else text(value) for value in (was, now))
                yield self._change("", f"slot {slot} of the {kind} tokens", Relation.INCOMPARABLE, *shown)

    def _network(self) -> Iterator[Change]:
        old, new = (side.entry.get("network", {"attention": [], "parameters": ""}) for side in (self._old, self._new))
        if "network" in self._old.entry and not set(new["attention"]) <= set(old["attention"]):
            yield self._change(
                "", "the kind of attention", Relation.INCOMPARABLE, *(", ".join(e["attention"]) for e in (old, new))
            )
        for name in new["parameters"].split() if "network" in self._old.entry else ():
            if name in self._kinds[0] and name not in old["parameters"].split():  # one network served all its values
                yield self._change("", f"the weights now depend on {name}", Relation.UNDECIDED)
        for name in old["parameters"].split():
            if name not in self._kinds[1]:
                yield self._change("", f"the result is no longer stated for every {name}", Relation.UNDECIDED)

    def _claim(self, claim: ClaimReport, old: Entry) -> Iterator[Change]:
        name, new = claim.name, self._new.entry["claims"][claim.name]
        if (step := claim.verdict.rank - Verdict(old["verdict"]).rank) != 0:
            relation = "weaker verdict" if step > 0 else "stronger verdict"
            yield self._change(name, "", relation, old["verdict"], new["verdict"])
        locked = old.get("premises", ())
        for premise in claim.premises:
            if not any(_is_premise(each, premise) for each in locked):
                yield self._change(name, f"{premise.kind}: {premise.name}", "new premise")
        for each in (each for each in locked if not any(_is_premise(each, premise) for premise in claim.premises)):
            yield self._change(name, f"{each['kind']}: {each['name']}", "dropped premise")
        if "derived" in old and "derived" in new:
            was, now = self._old.term(old["derived"]), self._new.term(new["derived"])
            if stored(was) != stored(now):
                relation, witness = compare_bounds(was, now, lambda goal: self._follows(goal, self._region))
                yield self._change(name, "derived bound", relation, text(was), text(now), witness)
        yield from self._statement(name, self._old.statement(name), self._new.statement(name))

    def _statement(self, name: str, old: Sequence[Term], new: Sequence[Term]) -> Iterator[Change]:
        texts = [{stored(part): part for part in side} for side in (old, new)]
        if texts[0].keys() == texts[1].keys():
            return
        sizes = frozenset(self._new.symbols[stored_name(size.data)] for size in SIZES.values())
        relation, witness = compare_statements(old, new, self._follows, self._region, sizes)
        changed = [conjunction(part for key, part in a.items() if key not in b) for a, b in (texts, texts[::-1])]
        bounds = [side.args[1] if side.op == "eq" and name in SIZES else bound_in(side) for side in changed]
        if None not in bounds and changed[0].op == changed[1].op:
            forms = [stored(side if name in SIZES else with_bound(side, lambda _: _ANY_BOUND)) for side in changed]
            if name in SIZES or forms[0] == forms[1]:
                yield self._change(
                    name, "claimed bound", relation, *(text(b) for b in bounds if b is not None), witness
                )
                return
        yield self._change(name, "statement", relation, *(text(side) if side.args else "" for side in changed), witness)

    def _follows(self, goal: Term, given: Sequence[Term]) -> Outcome:
        """In the domains that were locked."""
        goal, *given = (substitute(part, self._locked_domains) for part in (goal, *given))
        return follows(goal, given, self._instances)


def _is_within(inner: str, outer: str) -> bool:
    are_numbers = inner in list(Domain) and outer in list(Domain)
    return are_numbers and Domain(outer).integer <= Domain(inner).integer and Domain(outer).sign <= Domain(inner).sign


def _is_premise(locked: Entry, premise: Premise) -> bool:
    """Its name and source may change, and not what it says or of which values."""
    if locked.get("format") == 1:
        return (locked["kind"], locked["statement"]) == (premise.kind, stored(premise.statement))
    now = premise_entry(premise)
    if any(locked.get(field) != now.get(field) for field in ("kind", "symbols", "fixed", "exists")):
        return False
    with suppress(InputError, RuleError):
        if all(locked.get(field) == now.get(field) for field in ("statement", "definitions")):
            return True
        reading = Reading(now, {})
        return same(reading.formula(now["statement"]), Reading(locked, reading.symbols).formula(locked["statement"]))
    return False
