"""A result's claims: the theorem that stands, the steps of its proof, and what does not stand."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from flint import arb, fmpq

from attnproof.symbolic.checking.records import ClaimReport, ResultReport, Step, Witness
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.balls import rational
from attnproof.symbolic.kernel.logic.terms import ONE, Lambda, Term, term, use
from attnproof.symbolic.kernel.networks.measures import SIZES
from attnproof.symbolic.kernel.rules import Premise
from attnproof.symbolic.kernel.verdicts import Verdict, is_output
from attnproof.symbolic.sampling.limits import conjuncts
from attnproof.symbolic.syntax.naming import any_use, with_local_parameters
from attnproof.symbolic.syntax.tidy import readable

from ..display.parts import changed_cells, failing_indices, is_unnamed, quantifiers, witness_point
from ..display.values import hidden_gap, side_value
from .formulas import COMMA, EQUALS, fenced
from .lines import AT_RELATION
from .opening import declarations, definitions
from .page import Page
from .text import escape, listed

STANDS = (Verdict.PROVED, Verdict.CONDITIONAL)
_HEADINGS = {"statement": "A false statement", "construction": "A gap in the proof", "step": "A gap in the proof"}
_SCOPES = {
    "statement": "It is false.",
    "construction": "These weights miss it, though others might not.",
    "step": "This line of the source's proof is false, though the statement might hold.",
}
_SIZE_PHRASES = {
    "layers": "{} layer{}",
    "heads": "{} head{} a layer",
    "width": "{} hidden unit{} in an MLP",
    "dimension": "{} row{} a token",
}
MOST_ENTRIES = 6


def hypotheses(page: Page, result: Result) -> str:
    formulas = dict.fromkeys(h.formula for h in result.hypotheses)
    if not formulas:
        return ""
    *first, last = formulas
    displays = [page.numbered(f, f"H{n}", "." if f is last else ",").strip() for n, f in enumerate((*first, last), 1)]
    rows = (re.sub(r"\\(begin|end)\{\w+\*\}\n?", "", each).strip() for each in displays)
    aligned = (row if "&" in row else f"&{row}" for row in rows)
    body = " \\\\\n".join(re.sub(r"^([^&\n]+?) &", r"&\1 ", row) for row in aligned)
    return f"Suppose that\n\\begin{{align*}}\n{body}\n\\end{{align*}}\n"


def hypotheses_in_words(page: Page, result: Result) -> str:
    own = (h for h in result.hypotheses if not is_unnamed(h) and not (result.tokens and h.name in result.tokens.bounds))
    named = [f"({page.tags[h.formula]})~{escape(h.name)}" for h in own]
    implicit = page.cited(h.formula for h in result.hypotheses if h.implicit)
    return f"In words: {'; '.join(named)}. " * bool(named) + f"The source leaves {implicit} implicit." * bool(implicit)


def statement(page: Page, result: Result, claim: ClaimReport) -> str:
    """It starts with a space or a line break."""
    if claim.name != "map" or result.maps is None:
        return page.math(*(conjuncts([claim.statement]) or [claim.statement]))
    cells = [
        f" In the {escape(listed(kind.name for kind in kinds))} tokens,"
        + page.math(f"{page.slot(slot)} {AT_RELATION}\\mapsto {page.tex(readable(value))}")
        for slot, kinds, value in changed_cells(result)
    ]
    return "".join(cells) + (" No other slot changes." if cells else " No slot changes.")


def conclusions(page: Page, result: Result, claims: Sequence[ClaimReport]) -> Iterator[str]:
    sizes = [claim for claim in claims if claim.name in SIZES]
    short = [c for c in sizes if c.name != "norm" and c.claimed is not None and page.is_short(c.claimed)]
    phrases = [
        _SIZE_PHRASES[c.name].format(
            "at most " * (c.statement.op == "le") + page.inline(c.statement.args[1]), "s" * (c.claimed is not ONE)
        )
        for c in short
    ]
    if rest := [claim.statement for claim in sizes if claim not in short]:
        yield f"The network has {', '.join(phrases)}{' and' * bool(phrases)}{page.math(*rest)}"
    elif phrases:
        yield f"The network has {listed(phrases)}."
    for claim in (claim for claim in claims if claim.name not in SIZES):
        given = page.cited(premise.statement for premise in claim.premises)
        yield f"\\textup{{({escape(claim.name)}{f', given {given}' * bool(given)})}}{statement(page, result, claim)}"
    if any(is_output(symbol) for claim in claims if claim.name != "map" for symbol in claim.statement.free):
        yield r"Here ``out'' marks a slot of the network's output."


def _quantifiers(page: Page, result: Result, premise: Premise) -> str:
    """A result's own premise is taken where its hypotheses hold. One that is lent has that result's in it."""
    fixed, exists, every, moves_definitions = quantifiers(premise)
    guards = page.cited(h.formula for h in result.hypotheses) if premise.citation is None else ""
    named = [
        page.inline(page.notation.of(any_use(s))) if s in result.parameters else declarations(page, [s]) for s in fixed
    ]
    parts = [
        f"with {listed(named)} fixed" * bool(fixed),
        f"for some {declarations(page, exists).removeprefix('a ')}" * bool(exists),
        f"for every choice of {declarations(page, every)}" * bool(every),
        "with the definitions taken at these" * moves_definitions,
        f"under {guards}" * bool(guards),
    ]
    words = ", ".join(filter(None, parts))
    return f" {words[0].upper()}{words[1:]}," if words else ""


def premises(page: Page, result: Result, found: Sequence[Premise]) -> Iterator[str]:
    """One that another result brings is stated in that result's symbols."""
    for number, premise in enumerate(found, 1):
        source = f" ({escape(premise.source)})" * bool(premise.source)
        opening = definitions(page, [premise.statement], " Write") + _quantifiers(page, result, premise)
        shown = page.numbered(premise.statement, f"P{number}")
        yield f"{premise.kind.capitalize()}: {escape(premise.name)}{source}.{opening}{shown}"


def _chain(page: Page, step: Step, tag: str) -> str:
    """The conclusion, and then each link with its reasons."""
    smaller = [hint.fact for hint in step.hints.values() if not hint.points]
    opening = definitions(page, [step.formula, *(link for link, _ in step.links), *smaller])
    said = [f"{opening} We have{page.numbered(step.formula, tag, '.')}".lstrip()]
    for number, (link, words) in enumerate(step.links, 1):
        own = [hint for (place, _), hint in step.hints.items() if place == number]
        lines = [hint.fact for hint in own if not hint.points and hint.fact not in page.tags]
        facts = page.cited(hint.fact for hint in own if hint.fact not in lines)
        reasons = [f"({escape(words)})"] * bool(words) + [f"by {facts}"] * bool(facts)
        start = "Then" if number > 1 else "Indeed" + " there" * (step.formula.op in ("forall", "implies"))
        said.append(
            f"{' '.join((start, *reasons))},{page.math(link)}" + (f" This uses{page.math(*lines)}" if lines else "")
        )
    return " ".join(said)


def steps(page: Page, found: Sequence[Step]) -> Iterator[str]:
    count = 0
    for step in found:
        formula = readable(step.formula) if step.kind == "use" else step.formula
        if step.kind == "invariant" or formula in page.tags or not conjuncts([formula]):
            continue
        count += 1
        if step.kind == "calc":
            yield _chain(page, step, str(count))
            continue
        lines = [readable(h.fact) for h in step.hints.values() if not h.points and h.fact is not step.formula]
        named = (hint.fact for hint in step.hints.values() if hint.points)
        opening, facts = definitions(page, [formula, *lines]), page.cited(named)
        if step.kind == "use":
            id, name = step.origin.rsplit(":", 1)
            reason = f"By claim ``{escape(name)}'' of {page.link(id)},"
        elif step.kind == "induct":
            reason = "By induction" + f" with {facts}" * bool(facts) + ","
        else:
            reason = (
                f"By {facts}," if facts else ("We have", "Next,", "Also,", "Further,")[(count > 1) * (1 + count % 3)]
            )
        shown = page.numbered(formula, str(count), "," if lines else ".")
        page.tags[step.formula] = str(count)
        since = (
            "since in the inductive step"
            if step.kind == "induct"
            else "since there"
            if formula.op in ("forall", "implies")
            else "since"
        )
        yield f"{opening} {reason}{shown}".lstrip() + (since + page.math(*lines) if lines else "")


def _value(page: Page, value: Any) -> str:
    if type(value) is tuple:
        shown = [*(_value(page, item) for item in value[:MOST_ENTRIES]), *[r"\ldots"] * (len(value) > MOST_ENTRIES)]
        return fenced("(", COMMA.join(shown), ")")
    if isinstance(value, Fraction):
        digits = str(rational(value)).replace("0", "")
        value = arb(rational(value)) if len(digits) > 24 else value
    if isinstance(value, fmpq):
        value = arb(value) if value.height_bits() > 40 else Fraction(int(value.p), int(value.q))
    if isinstance(value, arb):
        written = re.sub(r"(\.\d*?)0+(?=e|$)", r"\1", side_value(value)).replace(".e", "e").rstrip(".")
        return re.sub(r"e\+?(-?\d+)", r" \\cdot 10^{\1}", written)
    return page.tex(term(value))


def _point(page: Page, witness: Witness) -> Iterator[str]:
    for symbol, value in witness_point(witness).items():
        if isinstance(value, Lambda):
            parameters, body, _ = with_local_parameters(value)
            yield page.equation(use(symbol, *parameters), body)
        else:
            yield page.notation.of(any_use(symbol)) + EQUALS + _value(page, value)


def _sides(page: Page, witness: Witness) -> str:
    where = listed(page.inline(f"{page.tex(index)} = {value}") for index, value in failing_indices(witness))
    left, right = (page.inline(_value(page, side)) for side in (witness.left, witness.right))
    gap = hidden_gap(witness.left, witness.right)
    return (
        f"every hypothesis holds, but{f' for {where}' * bool(where)} "
        f"the left side is {left} and the right side is {right}"
        + ("." if gap is None else f", a difference of {page.inline(_value(page, gap))}.")
    )


def failure(page: Page, report: ResultReport, claim: ClaimReport, repair: ResultReport | None) -> tuple[str, str]:
    """A heading and its paragraph, for a claim that does not stand."""
    result, witness = report.result, claim.witness
    parts = [
        definitions(page, [claim.statement]),
        f"The claim ``{escape(claim.name)}'' says:{statement(page, result, claim)}",
        _SCOPES.get(claim.scope or "", ""),
    ]
    reason = (claim.erratum or claim.declared_unknown or "").strip()
    parts.append(page.notation.prose(reason + "." * (reason[-1:] not in ".!?")))
    if witness is not None:
        bodies = [with_local_parameters(value).body for value in witness.point.values() if isinstance(value, Lambda)]
        parts.append(definitions(page, bodies))
        with page.notation.scope():
            point = list(_point(page, witness))
            parts.append("At the point" + page.display(*point, end="") if point else "Here")
            if witness.relation is None:
                parts.append("a term has no value." if claim.verdict == Verdict.ILL_POSED else "the claim fails.")
            else:
                parts.append(_sides(page, witness))
    if claim.failure is not None and claim.verdict == Verdict.ILL_POSED:
        parts += (
            definitions(page, [claim.failure.goal]),
            "The terms are defined only where" + page.math(claim.failure.goal),
        )
    if claim.sampling is not None:
        parts.append(f"No violation was found in {claim.sampling.draws} draws with seed {claim.sampling.seed}.")
        parts.append("The search reached its limit before it was done." * claim.sampling.cut_short)
    if repair is not None:
        parts.append(f"The repair in {page.link(repair.id)} is {repair.verdict}.")
    heading = _HEADINGS.get(claim.scope or "") or {Verdict.ILL_POSED: "An ill-posed claim"}.get(
        claim.verdict, "Not proved"
    )
    return heading, " ".join(filter(None, parts))


def terms_of(report: ResultReport) -> list[Term]:
    """All that the statement mentions."""
    return [*report.result.terms(), *(value for value, _ in report.sizes.values())]
