"""What the language ensures of every problem, and a file might not. Otherwise a statement could print as another."""

from collections.abc import Iterator, Sequence

from ..kernel.logic.chance import COPY, GAUSS
from ..kernel.logic.normal import same
from ..kernel.logic.substitution import expand
from ..kernel.logic.terms import ONE, ZERO, Domain, Shape, Symbol, Term, subterms
from ..kernel.networks.activations import RELU
from ..kernel.networks.blocks import Block, Family, Matrix
from ..kernel.networks.layout import POSITION, Layout, cell_symbol
from ..kernel.networks.measures import SIZES
from ..kernel.networks.network import LayerWeights, Loop, Network, Part, whole_layers
from ..kernel.networks.sublayers import AttentionWeights, HeadWeights, PerceptronWeights
from ..kernel.rules import Premise
from ..kernel.verdicts import Problem
from .kinds import require


def _agree(these: Sequence[Shape], those: Sequence[Shape]) -> bool:
    pairs = list(zip(these, those, strict=False))
    return len(these) == len(those) and all(len(a) == len(b) and all(map(same, a, b)) for a, b in pairs)


def _plain(term: Term, *local: Symbol) -> None:
    """Each of its symbols is a parameter or data, or is one of the `local` ones; and has its own shape."""
    for symbol in term.free:
        require(symbol.role in ("", "random") or symbol in (COPY, GAUSS, *local), f"{symbol.name} is not declared")
    for node in subterms(expand(term)):
        for each in (*node.bound, *[node] * (node.op == "var")):
            require(_agree([each.shape], [each.data.shape]), f"{each.data.name} has two shapes")


def require_well_formed(problem: Problem) -> None:
    require(type(problem) is Problem and type(problem.hypotheses) is tuple, "it states nothing")
    require(all(type(part) is Term and part.is_formula for part in (*problem.hypotheses, problem.claim)), "no formula")
    outputs = list(_network(problem.network)) if problem.network is not None else []
    _plain(problem.claim, *outputs, *(size.data for size in SIZES.values()))
    for hypothesis in problem.hypotheses:
        _plain(hypothesis)


def require_plain_premise(premise: Premise) -> None:
    whole = premise.statement
    is_cited = premise.citation in (None, whole) or (whole.op == "implies" and whole.args[1] is premise.citation)
    require(is_cited and premise.exists <= premise.fixed, "a premise that differs from its citation")
    require(premise.kind in ("cited", "assumed"), "a premise of no known kind")
    _plain(whole)


def _network(network: Network) -> Iterator[Symbol]:
    """Gives the symbols of its output."""
    require(type(network) is Network and type(layout := network.layout) is Layout, "its network is none")
    for group in (layout.slots, layout.classes):
        require(0 < len(group) == len({each.name for each in group}), "two slots or classes of one name")
    for size in (*(kind.size for kind in layout.classes), *(size for shape in layout.shapes for size in shape)):
        require(size.integer and size.sign == ONE.sign, "a size of the tokens may be 0")
        _plain(size)
    for kind, slot in layout.cells():
        (index,), body, _ = network.start[kind, slot]
        require(_agree([body.shape], [slot.shape]) and _is_index(index), f"slot {slot.name} holds the wrong shape")
        _plain(body, index.data)
        yield cell_symbol(kind, slot, "output")
    _parts(whole_layers(network.parts), layout.shapes, (POSITION.data,))


def _is_index(index: Term) -> bool:
    return index.is_variable and index.data.domain == Domain.POSITIVE_INTEGER and index.data.role in ("index", "bound")


def _parts(parts: Sequence[Part], slots: Sequence[Shape], local: tuple[Symbol, ...]) -> None:
    for part in parts:
        if isinstance(part, Loop):
            require(part.counter.is_variable and part.counter.data.role == "turn", "a loop without its own counter")
            _plain(part.times, *local[1:])
            _parts(part.body, slots, (*local, part.counter.data))
            continue
        kinds = list(map(type, part.sublayers))
        is_layer = kinds == [kind for kind in (AttentionWeights, PerceptronWeights) if kind in kinds]
        require(type(part) is LayerWeights and is_layer, "a layer is attention and then an MLP")
        for each in part.sublayers:
            for head in each.heads:
                _head(head, slots)
            if isinstance(each, PerceptronWeights):
                _mlp(each, slots)
            elif isinstance(each, AttentionWeights):
                divisor = each.architecture.normaliser
                require(divisor == "tokens" or type(divisor) is Term, "attention is divided by no term")
        for families, weight in part.terms():
            _plain(weight, *local, *(family.index.data for family in families))


def _head(head: HeadWeights, slots: Sequence[Shape]) -> None:
    _matrix(head.Q, head.K.rows, slots)
    _matrix(head.K, head.Q.rows, slots)
    _matrix(head.V, slots, slots)
    _families(head.families)
    identity = {(row, row): Block(ONE) for row in range(len(slots))}
    require(not head.merged or head.K.blocks == identity, "the key of a merged head is not the identity")


def _mlp(mlp: PerceptronWeights, slots: Sequence[Shape]) -> None:
    require(mlp.activation is RELU, "an MLP has another activation than ReLU")
    _matrix(mlp.W1, mlp.W2.columns, slots)
    _matrix(mlp.W2, slots, mlp.W1.rows)
    for bias, rows in ((mlp.b1, mlp.W1.rows), (mlp.b2, slots)):
        require(bias is None or _agree([part.shape for part in bias], rows), "a bias has the wrong shape")


def _families(families: Sequence[Family]) -> None:
    is_counted = all(_is_index(index) and size.integer for index, size in families)
    require(is_counted and len({index for index, _ in families}) == len(families), "a family without its own index")


def _matrix(matrix: Matrix, rows: Sequence[Shape], columns: Sequence[Shape]) -> None:
    require(_agree(matrix.rows, rows) and _agree(matrix.columns, columns), "a matrix has the wrong shape")
    for (r, c), (scale, dense, strands) in matrix.blocks.items():
        require(min(r, c) >= 0, "a block is outside its matrix")
        row, column = rows[r], columns[c]
        fits = scale is ZERO or (_agree([row], [column]) and (not scale.shape or _agree([scale.shape], [row])))
        fits = fits and (dense is None or (max(len(row), len(column)) < 2 and _agree([dense.shape], [row + column])))
        fits = fits and all((len(s.row), len(s.column), s.value.shape) == (len(row), len(column), ()) for s in strands)
        require(fits, "a block has the wrong shape")
        for strand in strands:
            _families(strand.loops)
