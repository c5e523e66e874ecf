"""The appendix's figures, drawn with LaTeX's own picture environment, in points."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attnproof.symbolic.checking.records import ClaimReport, ResultReport
from attnproof.symbolic.kernel.networks.measures import head_count
from attnproof.symbolic.kernel.networks.network import LayerWeights, Loop, Part
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.syntax.tidy import readable

from .lines import breakable
from .page import Page
from .text import escape
from .widths import width

COLOURS = {
    Verdict.PROVED: "0.00,0.45,0.70", Verdict.CONDITIONAL: "0.34,0.71,0.91", Verdict.TESTED: "0.94,0.80,0.20",
    Verdict.UNKNOWN: "0.60,0.60,0.60", Verdict.ILL_POSED: "0.80,0.47,0.65", Verdict.REFUTED: "0.84,0.37,0.00",
}  # fmt: skip
ROW, MOST_ROWS = 11, 44


def _put(x: float, y: float, what: str) -> str:
    return f"\\put({x:.1f},{y:.1f}){{{what}}}"


def _line(x: float, y: float, right: float = 0, up: float = 0) -> str:
    return _put(x, y, f"\\line(1,0){{{right:.1f}}}" if right else f"\\line(0,1){{{up:.1f}}}")


def _text(x: float, y: float, text: str, align: str = "l") -> str:
    return _put(x, y, f"\\makebox(0,0)[{align}]{{\\scriptsize {text}}}")


def _picture(wide: float, tall: float, parts: Sequence[str], caption: str) -> str:
    drawing = "\n".join((f"\\begin{{picture}}({wide:.0f},{tall:.0f})", *parts, "\\end{picture}"))
    return f"\\apFigure{{{drawing}}}{{{caption}}}"


def swatch(verdict: Verdict) -> str:
    return f"\\textcolor[rgb]{{{COLOURS[verdict]}}}{{\\rule{{6pt}}{{6pt}}}}"


def dependencies(graph: Any, root: str, verdicts: Mapping[str, Verdict], wide: float) -> str:
    """Each result has a line that runs down to those that use it."""
    import networkx

    own = graph.subgraph({root, *networkx.ancestors(graph, root)})
    if len(own) > MOST_ROWS:
        own = graph.subgraph([root, *sorted(graph.predecessors(root))[: MOST_ROWS - 1]])
    order = list(networkx.lexicographical_topological_sort(own))
    height = {id: ROW * (len(order) - place - 0.5) for place, id in enumerate(order)}
    free_from: list[float] = []  # for each lane, the height below which it is free
    lanes = {}
    for id in order[:-1]:
        lanes[id] = next((n for n, top in enumerate(free_from) if top > height[id]), len(free_from))
        free_from[lanes[id] : lanes[id] + 1] = [min(height[user] for user in own.successors(id))]
    step = min(6.0, 0.3 * wide / max(len(free_from), 1))
    left, parts = step * len(free_from) + 6, list[str]()
    for id in order:
        y, used = height[id], [left - 6 - step * lanes[other] for other in sorted(own.predecessors(id))]
        parts += (_put(x, y + 1.5, "\\circle*{2.5}") for x in used)
        parts += [_put(min(used), y + 1.5, f"\\vector(1,0){{{left - min(used) + 3:.1f}}}")] if used else []
        if id in lanes:
            x, bottom = left - 6 - step * lanes[id], min(height[user] for user in own.successors(id)) + 1.5
            parts += (_line(x, y - 2, right=left + 3 - x), _line(x, bottom, up=y - 2 - bottom))
        mark = swatch(verdicts[id]) if id in verdicts else "\\framebox(5,5){}"
        parts += (_put(left + 4, y - 3, mark), _text(left + 14, y, f"\\texttt{{{escape(id[:42])}}}"))
    return _picture(min(wide, left + 200), ROW * len(order), parts, "What the last result rests on.")


def _rows(page: Page, parts: Sequence[Part], repeats: str = "") -> Iterator[tuple[str, str, set[int], set[int]]]:
    """For each sub-layer: its name, how often it runs, and the slots that it reads and writes."""

    def short(count: Any) -> str:
        tex = breakable(page.tex(readable(count)))
        return tex if width(tex, small=True) <= 4.5 else r"\cdots"

    for part in parts:
        if isinstance(part, Loop):
            yield from _rows(page, part.body, f"{repeats}\\times {short(part.times)}")
            continue
        for each in (each for each in part.sublayers if each.heads or each.summed):
            count = short(head_count(LayerWeights((each,))))
            yield f"${count}$ head{'s' * (count != '1')}" if each.heads else "MLP", repeats, each.read(), each.written()


def layer_diagram(page: Page, report: ResultReport, wide: float) -> str:
    assert report.result.construction is not None
    network = report.result.construction.network
    rows, slots = list(_rows(page, network.parts))[:28], network.layout.slots
    left, step = 62, min(22.0, (wide - 115) / len(slots))
    right, tall = left + step * len(slots), 16 * len(rows) + 12
    parts = []
    for place, slot in enumerate(slots):
        x, name = left + step * (place + 0.5), page.inline(page.slot(slot))
        parts.append(_put(x, tall + 2, f"\\makebox(0,0)[bl]{{\\rotatebox{{60}}{{\\scriptsize {name}}}}}"))
        parts += (_line(x, tall - 16 * n - 7.3, up=7.3 if n == 0 else 5.6) for n in range(len(rows) + 1))
    for number, (name, repeats, reads, writes) in enumerate(rows):
        y = tall - 16 * number - 12.5
        parts += (_put(left, y - 5, f"\\framebox({right - left:.1f},10){{}}"), _text(left - 4, y, name, "r"))
        parts += [_text(right + 4, y, f"${repeats}$")] if repeats else []
        parts += (_put(left + step * (s + 0.5), y, "\\circle{7}") for s in sorted(reads))
        parts += (_put(left + step * (s + 0.5), y, "\\circle*{4}") for s in sorted(writes))
    return _picture(
        right + 50,
        tall + 28,
        parts,
        r"The layers, from the top. Each reads the slots marked $\circ$ and adds to those marked $\bullet$.",
    )


def error_plot(claim: ClaimReport, wide: float) -> str:
    """Each cross-check's measured value beside its bound, on a logarithmic axis."""
    pairs = sorted(claim.measured, key=lambda pair: pair[::-1])[:12]
    high = math.floor(math.log10(max(bound for _, bound in pairs))) + 1
    low = max(math.floor(math.log10(min(value or bound / 10 for value, bound in pairs))), high - 12)
    length, parts = min(wide - 30, 260), [_line(15, 14, right=min(wide - 30, 260))]

    def position(value: float) -> float:
        return 15 + length * (max(math.log10(value or 10.0**low), low) - low) / (high - low)

    for power in range(low, high + 1, math.ceil((high - low) / 6)):
        parts += (_line(position(10.0**power), 12, up=2), _text(position(10.0**power), 5, f"$10^{{{power}}}$", ""))
    for number, (value, bound) in enumerate(pairs):
        y, start, stop = 22 + 8 * number, position(value), position(bound)
        parts += [_line(start, y, right=stop - start)] if stop - start > 0.1 else []
        parts.append(_put(start, y, f"\\textcolor[rgb]{{{COLOURS[Verdict.PROVED]}}}{{\\circle*{{4}}}}"))
        parts.append(
            _put(stop - 0.7, y - 3, f"\\textcolor[rgb]{{{COLOURS[Verdict.REFUTED]}}}{{\\rule{{1.4pt}}{{6pt}}}}")
        )
    caption = (
        f"Claim ``{escape(claim.name)}'' on {len(pairs)} admissible input{'s' * (len(pairs) > 1)}: what the weights "
        "give at 50 digits (dot), beside the bound (bar). A dot at the left end is at or below it."
    )
    return _picture(length + 30, 22 + 8 * len(pairs), parts, caption)
