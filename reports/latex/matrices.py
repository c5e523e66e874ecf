"""A layer's weights, as actions on a token and as block matrices, and their norms."""

from collections.abc import Iterator, Sequence

from attnproof.symbolic.kernel.logic.normal import same
from attnproof.symbolic.kernel.logic.substitution import substitute
from attnproof.symbolic.kernel.logic.terms import ONE, ZERO, Term, add, is_zero, subterms, variable
from attnproof.symbolic.kernel.networks.blocks import Block, Family, Matrix
from attnproof.symbolic.kernel.networks.layout import POSITION, Layout
from attnproof.symbolic.kernel.networks.measures import operator_norm
from attnproof.symbolic.kernel.networks.sublayers import (
    Architecture,
    AttentionWeights,
    HeadWeights,
    PerceptronWeights,
    SubLayer,
)
from attnproof.symbolic.networks.tokens import placeholder
from attnproof.symbolic.syntax.printing import Level
from attnproof.symbolic.syntax.tidy import readable, tidy

from .formulas import EQUALS, KEY_TOKEN, QUERY_TOKEN, fenced
from .lines import AT_RELATION, fits, unbroken
from .opening import along, column
from .page import Page
from .text import escape, listed
from .widths import width

MOST_COLUMNS = 10  # amsmath's limit
_RELATION = {True: "=", False: r"\le"}


def sublayer(page: Page, weights: SubLayer, layout: Layout) -> tuple[str, Iterator[str]]:
    """What it is, in words; and the paragraphs that give its weights."""
    match weights:
        case AttentionWeights(heads, settings):
            paragraphs = (head(page, each, number, layout) for number, each in enumerate(heads, 1))
            return _architecture(page, settings, layout) if heads else "", paragraphs
        case PerceptronWeights():
            return "an MLP", (perceptron(page, each, layout) for each in [weights])
    raise NotImplementedError(type(weights))


def _architecture(page: Page, settings: Architecture, layout: Layout) -> str:
    divisor = layout.tokens if settings.normaliser == "tokens" else settings.normaliser
    kind = settings.activation.title
    masks = ["a causal mask"] * settings.causal + [
        escape(f"{q} tokens blind to {k} tokens") for q, k in sorted(settings.hidden)
    ]
    divided = isinstance(divisor, Term) and divisor is not ONE and not settings.activation.normalises
    shown = substitute(divisor, {POSITION.data: QUERY_TOKEN}) if isinstance(divisor, Term) else ONE
    return f"{kind} attention" + f" divided by {page.inline(shown)}" * divided + f", with {listed(masks)}" * bool(masks)


def ranges(page: Page, families: Sequence[Family]) -> str:
    return listed(page.inline(f"{page.tex(f.index)} \\in [{page.tex(f.size)}]") for f in families)


def _factored(total: Term) -> Term:
    """R - R t as R (1 - t)."""
    if total.op != "add":
        return total
    parts = [(part.args[0], -1) if part.op == "neg" else (part, 1) for part in total.args]
    slots = [[node for node in subterms(part) if node.is_variable and node.data.role == "slot"] for part, _ in parts]
    if any(len(found) > 1 or any(node.shape for node in found) for found in slots):
        return total
    factors = [
        tidy(substitute(part, {s.data: ONE for s in found})) for (part, _), found in zip(parts, slots, strict=True)
    ]
    if not factors[0].free or not all(same(factor, factors[0]) for factor in factors):
        return total
    return factors[0] * add(
        *(sign * (found[0] if found else ONE) for (_, sign), found in zip(parts, slots, strict=True))
    )


def _applied(page: Page, matrix: Matrix, inputs: Sequence[Term], token: Term) -> list[str]:
    page.latex.token = unbroken(page.tex(token))
    parts = [page.tex(_factored(readable(part))) for part in matrix.times(inputs)]
    return parts


def _writes(page: Page, name: str, matrix: Matrix, inputs: Sequence[Term], layout: Layout) -> list[str]:
    parts, written = _applied(page, matrix, inputs, KEY_TOKEN), {row for row, _ in matrix.blocks}
    return [
        f"({name})_{{{unbroken(page.slot(slot))}}}{EQUALS}{parts[row]}"
        for row, slot in enumerate(layout.slots)
        if row in written
    ] or [name + EQUALS + r"\mathbf{0}"]


def _identity(page: Page) -> str:
    return page.notation.letter("I").replace(r"\boldsymbol", r"\mathbf")


def _block(page: Page, block: Block | None, has_rows: bool) -> str:
    if block is None:
        return "0"
    parts, scale = [], tidy(block.scale)
    if scale.shape:
        parts.append(r"\operatorname{diag}" + fenced("(", page.latex.show(scale), ")"))
    elif not is_zero(scale):
        factor = page.latex.within(scale, Level.FOLD if has_rows and scale.op == "add" else 0)
        parts.append({"1": "", "-1": "-"}.get(factor, factor + r"\,") + _identity(page) if has_rows else factor)
    if block.dense is not None:
        dense = tidy(block.dense)
        parts.append(page.latex.show(dense) if has_rows else page.latex.raised(dense, r"\top"))
    return unbroken(" + ".join(parts)) or "0"


def _matrices(page: Page, named: Sequence[tuple[str, Matrix]]) -> Iterator[tuple[str, float]]:
    """Those that have plain blocks and fit the line, each with its width."""
    for name, matrix in named:
        cells = [
            [_block(page, matrix.blocks.get((r, c)), bool(shape)) for c in range(len(matrix.columns))]
            for r, shape in enumerate(matrix.rows)
        ]
        widths = [max(width(cell, small=True) for cell in each) + 1 for each in zip(*cells, strict=True)]
        if not any(matrix.strands()) and 0 < max(len(widths), len(cells)) <= MOST_COLUMNS:
            body = r" \\ ".join("{}" + " & ".join(row) for row in cells)
            yield f"{name} = \\begin{{bmatrix}} {body} \\end{{bmatrix}}", sum(widths) + width(name) + 2.6


def _side_by_side(page: Page, boxes: Sequence[tuple[str, float]]) -> str:
    rows: list[tuple[str, float]] = []
    for tex, size in boxes:
        if rows and rows[-1][1] + size + 1.5 <= 0.95 * page.room:
            rows[-1] = rows[-1][0] + r", \quad " + tex, rows[-1][1] + size + 1.5
        else:
            rows.append((tex, size))
    return "\n\\begin{gather*}\n" + ", \\\\\n".join(tex for tex, _ in rows) + ".\n\\end{gather*}\n"


def _in_blocks(page: Page, named: Sequence[tuple[str, Matrix]]) -> str:
    boxes = [box for box in _matrices(page, named) if box[1] <= 0.95 * page.room]
    return "In blocks," + _side_by_side(page, boxes) if boxes else ""


def _actions(page: Page, columns: Sequence[tuple[str, list[str]]], writes: Sequence[str]) -> str:
    shown = [column(page, name, entries) for name, entries in columns]
    if any("bmatrix" not in each for each in shown if len(columns[0][1]) > 1) or len(columns[0][1]) == 1:
        flat = (name + EQUALS + (entries[0] if len(entries) == 1 else along(entries)) for name, entries in columns)
        return page.display(*flat, *writes)
    boxes = [
        (unbroken(tex), width(name) + 3 + max(width(unbroken(e), small=True) for e in entries))
        for tex, (name, entries) in zip(shown, columns, strict=True)
    ]
    if all(fits(each, 0.9 * page.room) for each in writes):
        return _side_by_side(page, [*boxes, *((unbroken(each), width(unbroken(each))) for each in writes)])
    return _side_by_side(page, boxes) + "The value is" + page.display(*writes)


def _norms(page: Page, named: Sequence[tuple[str, Matrix]]) -> str:
    measured = ((name, operator_norm(matrix)) for name, matrix in named)
    relations = (
        f"\\lVert {name}\\rVert {AT_RELATION}{_RELATION[exact]} {page.tex(page.derived(value))}"
        for name, (value, exact) in measured
    )
    return "Hence" + page.math(*relations)


def _token(page: Page, token: Term) -> str:
    return page.notation.letter("h", unbroken(page.tex(token)))


def head(page: Page, weights: HeadWeights, number: int, layout: Layout) -> str:
    with page.notation.scope(QUERY_TOKEN, KEY_TOKEN, *(family.index for family in weights.families)):
        return _head(page, weights, number, layout)


def _head(page: Page, weights: HeadWeights, number: int, layout: Layout) -> str:
    slots = page.slots
    Q, K, V = map(page.notation.letter, "QKV")
    named = [(Q, weights.Q), *([] if weights.merged else [(K, weights.K)]), (V, weights.V)]
    columns = [
        (name + _token(page, token), _applied(page, matrix, slots, token))
        for (name, matrix), token in zip(named[:-1], (QUERY_TOKEN, KEY_TOKEN), strict=False)
    ]
    opening = f"For each {ranges(page, weights.families)}, head {number}" if weights.families else f"Head {number}"
    merged = f" (its {page.inline(K)} is the identity)" * weights.merged
    writes = _writes(page, V + _token(page, KEY_TOKEN), weights.V, slots, layout)
    return f"{opening}{merged} acts by{_actions(page, columns, writes)}{_in_blocks(page, named)}{_norms(page, named)}"


def perceptron(page: Page, mlp: PerceptronWeights, layout: Layout) -> str:
    with page.notation.scope(QUERY_TOKEN):
        page.latex.token = unbroken(page.tex(QUERY_TOKEN))
        return _perceptron(page, mlp, layout)


def _perceptron(page: Page, mlp: PerceptronWeights, layout: Layout) -> str:
    slots, token = page.slots, _token(page, QUERY_TOKEN)
    units = [variable(f"unit_{place}", shape=shape, role="hidden") for place, shape in enumerate(mlp.W1.rows, 1)]
    inputs = [
        readable(part + bias) for part, bias in zip(mlp.W1.times(slots), mlp.b1 or [ZERO] * len(units), strict=True)
    ]
    outputs = [
        readable(part + bias) for part, bias in zip(mlp.W2.times(units), mlp.b2 or [ZERO] * len(slots), strict=True)
    ]
    hidden = (
        page.tex(unit) + EQUALS + page.latex.relu + fenced("(", page.tex(u), ")")
        for unit, u in zip(units, inputs, strict=True)
    )
    added = (
        f"{page.tex(slot)} {AT_RELATION}\\mapsto {page.tex(slot + change)}"
        for slot, change in zip(map(placeholder, layout.slots), outputs, strict=True)
        if not is_zero(change)
    )
    named = [(page.notation.letter("W_1"), mlp.W1), (page.notation.letter("W_2"), mlp.W2)]
    computes = "The MLP computes" + page.display(*hidden, end=",") + "and maps" if units else "The MLP maps"
    return (
        computes
        + page.math(*(list(added) or [f"{token} \\mapsto {token}"]))
        + " "
        + _in_blocks(page, named)
        + _norms(page, named)
    )
