"""The network in a proof, layer by layer: its weights, why its gates close, and what it sums to."""

from collections.abc import Iterator, Sequence
from typing import Any

from attnproof.symbolic.checking.records import Gate, ResultReport, Update
from attnproof.symbolic.kernel.logic.terms import ONE, Lambda, Term, use
from attnproof.symbolic.kernel.networks.layout import Slot
from attnproof.symbolic.kernel.networks.network import LayerWeights, Loop, Network, Part, layers_of
from attnproof.symbolic.networks.construction import Construction
from attnproof.symbolic.networks.instances import Instance
from attnproof.symbolic.networks.tokens import placeholder
from attnproof.symbolic.syntax.naming import with_local_parameters
from attnproof.symbolic.syntax.tidy import printed_size, readable

from . import matrices
from .formulas import EQUALS, KEY_TOKEN, QUERY_TOKEN, fenced
from .lines import AT_RELATION, unbroken
from .opening import definitions
from .page import Page
from .text import escape, listed

MOST_NODES = 130  # a longer line of a sum helps no reader; the lines before and after it are kept


def paragraphs(page: Page, report: ResultReport, shown: frozenset[str]) -> Iterator[str]:
    """`shown` holds the results whose own fragments give their weights."""
    construction = report.result.construction
    assert construction is not None
    page.slots = list(_slots(construction.network))
    Q, K, V = map(page.notation.letter, "QKV")
    query, key = (page.notation.letter("h", unbroken(page.tex(token))) for token in (QUERY_TOKEN, KEY_TOKEN))
    yield (
        f"Attention adds to ${query}$ the values ${V}{key}$, weighted by the "
        f"activation of $\\langle {Q}{query}, {K}{key}\\rangle$ "
        "and summed over heads and tokens. Rows that are not shown are zero, and block columns follow the slots."
    )
    yield from _parts(page, report, construction, construction.network.parts, (), shown)


def _slots(network: Network) -> Iterator[Term]:
    written = {row for layer in layers_of(network.parts) for row in layer.written}
    for row, slot in enumerate(network.layout.slots):
        first, *others = {network.start[kind, slot].body for kind in network.layout.classes}
        yield first if first is ONE and not others and row not in written else placeholder(slot)


def _parts(
    page: Page,
    report: ResultReport,
    construction: Construction,
    parts: Sequence[Part],
    outer: tuple[int, ...],
    shown: frozenset[str],
) -> Iterator[str]:
    for place, part in enumerate(parts):
        path, lent = (*outer, place), construction.borrowed.get((*outer, place))
        title = f"\\emph{{Stage {'.'.join(str(step + 1) for step in path)}.}} "
        if lent is not None and lent.result.id in shown:
            if construction.borrowed.get((*outer, place - 1)) is not lent:
                yield title + _borrowed(page, lent, len(lent.result.construction.network.parts))
        elif isinstance(part, Loop):
            with page.notation.scope(part.counter):
                yield title + _loop(page, part)
                if path in construction.invariants:
                    invariant = construction.invariants[path][0]
                    yield definitions(page, [invariant]) + " Every turn keeps the invariant" + page.math(invariant)
                yield from _parts(page, report, construction, part.body, path, shown)
        else:
            yield from _layer(page, report, part, path, title)


def _loop(page: Page, loop: Loop) -> str:
    stages = "The next stage runs" if len(loop.body) == 1 else f"The next {len(loop.body)} stages run"
    opening, is_short = definitions(page, [loop.times]), page.is_short(loop.times)
    count = page.inline(loop.times) if is_short else "a number of"
    ending = "." if is_short else ", in all" + page.display(loop.times)
    return f"{opening} {stages} {count} times, for turns {page.inline(loop.counter)} from 0{ending}".lstrip(" ")


def _borrowed(page: Page, lent: Instance[Any], stages: int) -> str:
    """The names on the left are the other result's, so these are not equations."""
    values = {
        symbol: with_local_parameters(value if isinstance(value, Lambda) else Lambda((), value))
        for symbol, value in lent.chosen.items()
        if symbol in lent.result.parameters and (symbol.ranges or value is not use(symbol))
    }
    opening, choices = definitions(page, [value.body for value in values.values()]), []
    for symbol, (parameters, body, _) in values.items():
        with page.notation.scope(*parameters):
            arguments, is_function = tuple(unbroken(page.tex(p)) for p in parameters), None in symbol.ranges
            name = page.notation.written(symbol.name, bool(symbol.shape), () if is_function else arguments)
            name += fenced("(", ", ".join(arguments), ")") * is_function
            choices.append(f"{name} {AT_RELATION}\\gets {page.tex(body)}")
    which = "This stage is" if stages == 1 else f"The {stages} stages from here are"
    opening = f"{opening} {which} the network of {page.link(lent.result.id)}"
    return opening.strip() + (", with its symbols set to" + page.math(*choices) if choices else ".")


def _layer(page: Page, report: ResultReport, layer: LayerWeights, path: tuple[int, ...], title: str) -> Iterator[str]:
    assert report.result.construction is not None
    layout = report.result.construction.network.layout
    described = [matrices.sublayer(page, each, layout) for each in layer.sublayers]
    kinds = [words for words, _ in described if words]
    opening = "The same layer ends with " if layer.completes else "The layer is "
    yield f"{title}{opening + ', and then '.join(kinds) if kinds else 'The layer does nothing'}."
    yield from (paragraph for _, paragraphs in described for paragraph in paragraphs)
    yield from _gates(page, [gate for gate in report.gates if gate.path == path and gate.sign is not None])
    yield from _updates(page, [update for update in report.updates if update.path == path])


def _gates(page: Page, gates: Sequence[Gate]) -> Iterator[str]:
    groups: dict[tuple[bool, str, bool], list[Gate]] = {}
    for gate in gates:
        assert gate.sign is not None
        groups.setdefault((gate.head is None, gate.key, gate.sign.op == "le"), []).append(gate)
    for (in_mlp, key, is_closed), alike in groups.items():
        signs = list(dict.fromkeys(readable(gate.sign) for gate in alike if gate.sign is not None))
        numbers = list(dict.fromkeys(str(gate.head) for gate in alike))
        many = len(signs) > 1
        subject = (
            f"{'These inputs' if many else 'This input'} of the MLP"
            if in_mlp
            else f"On {escape(key)} keys, the score{'s' * many} of head{'s' * (len(numbers) > 1)} {listed(numbers)}"
        )
        reasons = [page.cited(h for gate in alike for h in gate.because)]
        reasons += ["the Cauchy--Schwarz inequality"] * any(gate.by_cauchy_schwarz for gate in alike)
        because = f", by {' with '.join(filter(None, reasons))}" * any(reasons)
        effect = f"so {page.inline(page.latex.relu)} " + ("gives 0 there." if is_closed else "changes nothing there.")
        yield (
            f"{definitions(page, signs)} {subject} {'are' if many else 'is'} never "
            f"{'positive' if is_closed else 'negative'}{because}:{page.display(*signs, end=',')}{effect}"
        ).strip()


def _updates(page: Page, updates: Sequence[Update]) -> Iterator[str]:
    groups: dict[tuple[str, tuple[Term, ...]], list[str]] = {}
    for update in updates:
        *first, last = dict.fromkeys(map(readable, update.chain))
        chain = (*(line for line in first if printed_size(line) <= MOST_NODES), last)
        groups.setdefault((update.slot, chain), []).append(escape(update.tokens))
    for (slot, chain), classes in groups.items():
        name = page.slot(Slot(slot, chain[0].shape))
        opening = definitions(page, chain)
        with page.notation.scope():
            formula = f"{name} {AT_RELATION}\\mapsto " + EQUALS.join(map(page.tex, chain))
        yield f"{opening} In the {listed(classes)} tokens, the layer therefore maps{page.display(formula)}".strip()
