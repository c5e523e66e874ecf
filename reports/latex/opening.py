"""The opening of a fragment: its parameters, its abbreviations and its tokens."""

from collections.abc import Iterable, Iterator, Sequence

from attnproof.symbolic.checking.records import ResultReport
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.logic.chance import COPY, GAUSS
from attnproof.symbolic.kernel.logic.operators import COORDINATEWISE
from attnproof.symbolic.kernel.logic.substitution import expand
from attnproof.symbolic.kernel.logic.terms import Symbol, Term, free_symbols, subterms, use
from attnproof.symbolic.syntax.language import index
from attnproof.symbolic.syntax.naming import any_use

from ..display.parts import definition, in_order_of_declaration, providers
from .formulas import COMMA, EQUALS, QUERY_TOKEN, fenced
from .lines import fits, unbroken
from .page import Page
from .text import escape, listed, word


def parameters(page: Page, report: ResultReport) -> Iterator[str]:
    provided = providers(report)
    if chosen := [symbol for symbol in report.result.parameters if symbol not in provided]:
        yield f"Fix {declarations(page, chosen)}."
    for premise in dict.fromkeys(provided.values()):
        own = declarations(page, (symbol for symbol in provided if provided[symbol] is premise))
        yield f"Take {own} as the premise ``{escape(premise.name)}'' provides."


def declarations(page: Page, symbols: Iterable[Symbol]) -> str:
    """Each symbol with its domain."""
    groups: dict[str, list[str]] = {}
    for symbol in in_order_of_declaration(symbols):
        name, kind = _declared(page, symbol)
        groups.setdefault(kind, []).append(name)
    phrases = []
    for kind, names in groups.items():
        many, (before, _, after) = len(names) > 1, kind.partition("|")
        if before in ("function", "random variable"):
            values = f" with values in {page.inline(after.partition(' ')[2])}" * bool(after)
            phrases.append(f"{before + 's' if many else 'a ' + before} {page.inline(COMMA.join(names))}{values}")
        else:
            phrases.append(page.inline(f"{COMMA.join(names)} {before}") + f" for {after}" * bool(after))
    return listed(phrases)


def _declared(page: Page, symbol: Symbol) -> tuple[str, str]:
    space = page.latex.membership(symbol.domain, symbol.shape)
    if None in symbol.ranges:
        kind = "random variable" if symbol.role == "random" else "function"
        return page.notation.of(any_use(symbol)), f"{kind}|{space * bool(symbol.shape)}"
    letters = sorted("mkl", key=lambda name: bool(page.notation.holders([(name,)])))
    counts = {index(letters[n % 3] + "'" * n): count for n, count in enumerate(symbol.ranges) if count is not None}
    with page.notation.scope(*counts):
        ranges = (f"{page.tex(i)} \\in [{page.tex(n)}]" for i, n in counts.items())
        return page.tex(use(symbol, *counts)), f"{space}|{listed(map(page.inline, ranges))}"


def definitions(page: Page, terms: Sequence[Term], opening: str = "Write") -> str:
    """Of the names in these terms that are new."""
    equations = [page.equation(*pair) for node in page.newly_defined(*terms) for pair in definition(node)]
    return opening + page.math(*equations) if equations else ""


def conventions(page: Page, terms: Sequence[Term]) -> Iterator[str]:
    symbols = free_symbols(*terms)
    if COPY in symbols or GAUSS in symbols or "expect" in page.ops:
        yield "A random variable is a function of an outcome, and different outcomes are independent."
    if COPY in symbols:
        yield "An outcome $o$ gives independent copies $o^{(1)}, o^{(2)}, \\ldots$ of itself."
    if GAUSS in symbols:
        yield r"The $n$ coordinates $\mathsf{g}_k(o)$ of $\boldsymbol{\mathsf{g}}_n(o)$ are independent"
        yield "and standard normal."
    entrywise = COORDINATEWISE - {"add", "neg", "mul", "div", "relu"}
    if any(node.op in entrywise and node.shape[1:] for node in subterms(*map(expand, terms))):
        yield "A function of a matrix acts on each entry."


def column(page: Page, name: str, entries: Sequence[str]) -> str:
    """A short column stands upright. A long or wide one is written along the line, where it can break."""
    upright = len(entries) <= 6 and all(fits(name + entry, 0.7 * page.room) for entry in entries)
    if len(entries) == 1:
        return name + EQUALS + entries[0]
    if upright:
        return (
            name
            + EQUALS
            + r"\begin{bmatrix} "
            + r" \\ ".join(f"{{{unbroken(e)}}}" for e in entries)
            + r" \end{bmatrix}"
        )
    return name + EQUALS + along(entries)


def along(entries: Sequence[str]) -> str:
    return fenced("[", COMMA.replace(",", ";").join(entries), "]")


def tokens(page: Page, result: Result) -> str:
    assert result.tokens is not None
    layout, state = result.tokens.layout, result.tokens.state
    counts = (
        f"one {escape(kind.name)} token" if kind.single else f"{page.inline(kind.size)} {escape(kind.name)} tokens"
        for kind in layout.classes
    )
    slots = (page.inline(page.slot(slot)) for slot in layout.slots)
    columns = (
        page.notation.letter("h", page.tex(QUERY_TOKEN) * (not kind.single), word(kind.name))
        + EQUALS
        + along([page.tex(state[kind, s].body) for s in layout.slots])
        for kind in layout.classes
    )
    return (
        f"The input has {listed(counts)}. "
        f"A token's {page.inline(page.derived(layout.dimension))} rows are the slots {listed(slots)}:"
        + page.display(*columns)
    )
