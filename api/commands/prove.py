"""`attnproof.prove`, and files of claims."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attnproof.reports.display.decisions import Answer
from attnproof.reports.display.templating import file_stems
from attnproof.reports.display.terminal import Line, tally
from attnproof.symbolic.checking.decide import decide
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.logic.substitution import expand
from attnproof.symbolic.kernel.logic.terms import Domain, Symbol, Term, free_symbols, subterms, use
from attnproof.symbolic.kernel.order import OrderProblem
from attnproof.symbolic.kernel.verdicts import Problem
from attnproof.symbolic.prover.hints import Hint, read_hint
from attnproof.symbolic.syntax.parser import Order, Parser
from attnproof.symbolic.syntax.printing import text
from attnproof.symbolic.syntax.spelling import Spellings, name_of

from ..system.files import write_all

Names = str | Iterable[str | Term]
DEFAULT_SECONDS = 10.0
MOST_HYPOTHESES = 500


@dataclass(frozen=True)
class Question:
    id: str
    written: str
    problem: Problem | OrderProblem
    hints: Sequence[Hint]

    def answer(self, timeout: float) -> Answer:
        if not isinstance(timeout, int | float) or not 0 < timeout < math.inf:
            raise InputError(f"the time limit must be a positive number of seconds, not {timeout!r}")
        return Answer(self.id, self.written, decide(self.problem, timeout, self.hints))


def _names(names: Names, spellings: Spellings) -> list[str]:
    if not isinstance(names, str | list | tuple | set | frozenset):
        raise InputError(f"expected names such as 'x y', found {names!r}")
    found = [
        name
        for part in ([names] if isinstance(names, str) else names)
        for name in re.split(r"[\s,]+", str(part))
        if name
    ]
    for name in found:
        if not name_of(name).isidentifier():
            raise InputError(f"'{name}' cannot be the name of a variable")
        spellings.note(name)
    return list(map(name_of, found))


def _listed(items: Any) -> list[Any]:
    found = list(items) if isinstance(items, list | tuple) else [items]
    if len(found) > MOST_HYPOTHESES:
        raise InputError(f"a claim has at most {MOST_HYPOTHESES} hypotheses or hints")
    return [item for item in found if not isinstance(item, str) or item.strip()]


def _domains(declared: Iterable[tuple[Domain, Names]], spellings: Spellings) -> dict[str, Symbol]:
    """A name in two lists is in both domains: positive and integer is a positive integer."""
    found: dict[str, Symbol] = {}
    for domain, names in declared:
        for name in _names(names, spellings):
            both = (domain, found[name].domain if name in found else domain)
            found[name] = Symbol(name, Domain.of(any(each.integer for each in both), max(each.sign for each in both)))
    return found


def question(
    id: str,
    claim: str | Term,
    given: Any,
    declared: Iterable[tuple[Domain, Names]],
    constants: Names,
    logs: Names,
    hints: Any,
) -> Question:
    terms = [part for part in (claim, *_listed(given)) if isinstance(part, Term)]
    if any(node.shape or node.bound or (node.op == "var" and node.args) for node in subterms(*map(expand, terms))):
        raise InputError("prove() takes claims in scalars; state one about vectors or sums as a Lemma, and check it")
    spellings = Spellings()
    symbols = _domains(declared, spellings)
    constant_names, log_names = (_names(names, spellings) for names in (constants, logs))
    for symbol in free_symbols(*terms):
        if symbols.setdefault(symbol.name, symbol) != symbol:
            raise InputError(f"'{symbol.name}' is declared in two ways")
    parser = Parser(symbols, spellings)
    stated = claim if isinstance(claim, Term) else parser.claim(claim)
    hypotheses = tuple(part if isinstance(part, Term) else parser.formula(part) for part in _listed(given))
    if not all(part.is_formula for part in terms):
        raise InputError("a claim or hypothesis compares terms, as in a <= b")
    known = set(parser.symbols)
    for name in (*constant_names, *log_names):
        if name not in known:
            raise InputError(f"'{name}' is not a variable of the claim")
    problem: Problem | OrderProblem
    if isinstance(stated, Order):
        hidden = tuple(dict.fromkeys((*stated.logs, *(use(parser.symbols[name]) for name in log_names))))
        if stated.hides_logs and not hidden:
            raise InputError("name the variables whose logarithms Õ hides, as in Otilde(d/N, d, N)")
        problem = OrderProblem(
            hypotheses, stated.small, stated.large, frozenset(parser.symbols[n] for n in constant_names), hidden
        )
    elif log_names:
        raise InputError("only an order claim, such as a << b, can hide logarithms")
    else:
        problem = Problem(hypotheses, stated)
    return Question(
        id, text(claim) if isinstance(claim, Term) else claim, problem, [read_hint(h, parser) for h in _listed(hints)]
    )


def prove(
    claim: str | Term,
    given: str | Term | Sequence[str | Term] = (),
    *,
    positive: Names = (),
    nonnegative: Names = (),
    integer: Names = (),
    positive_integer: Names = (),
    constants: Names = (),
    logs: Names = (),
    hints: str | Sequence[str | Term] = (),
    timeout: float = DEFAULT_SECONDS,
) -> Answer:
    """Decide an inequality, or an order claim `a << b`, for all values that meet `given`. Other variables are real."""
    declared = zip(
        (Domain.POSITIVE, Domain.NONNEGATIVE, Domain.INTEGER, Domain.POSITIVE_INTEGER),
        (positive, nonnegative, integer, positive_integer),
        strict=True,
    )
    return question("claim", claim, given, declared, constants, logs, hints).answer(timeout)


def write_queries(answers: Sequence[Answer], folder: Path) -> None:
    names = [f"{number}-{answer.id}" for number, answer in enumerate(answers, 1)]
    stems = file_stems(names)
    files = {
        f"{stems[name]}-{n}.smt2": query
        for name, a in zip(names, answers, strict=True)
        for n, query in enumerate(a.smtlib(), 1)
    }
    write_all(folder, files)


def answer_lines(answers: Sequence[Answer], steps: bool) -> Iterator[Line]:
    for answer in answers:
        yield Line(f"{answer.id}  {answer.verdict}  {answer.claim}", answer.verdict)
        yield from (Line(f"    {line}") for line in (*answer.details(), *(answer.steps() if steps else ())))
    if len(answers) > 1:
        verdicts = sorted((answer.verdict for answer in answers), key=lambda verdict: verdict.rank)
        yield Line(f"{len(answers)} claims: {tally(verdicts)}")
