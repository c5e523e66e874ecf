"""A relation between sums over one range, from the relation between their terms."""

from collections.abc import Iterator

from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import normal, same
from ..kernel.logic.substitution import entry, open_binder, unfold, with_args
from ..kernel.logic.terms import ZERO, Term, number, subterms


def _as_sum(written: Term) -> Term:
    node = unfold(written)
    if node.op == "pow" and node.args[1] is number(2) and (length := unfold(node.args[0])).op == "norm":
        return entry(length.args[0] @ length.args[0]) if len(length.args[0].shape) == 1 else node
    if node.op == "at" and unfold(node.args[0]).op not in ("var", "iterate"):
        return _as_sum(entry(*node.args))
    return entry(node) if node.op == "matmul" else node


def _linear_places(node: Term) -> range:
    return range(*{"sum": (1, 2), "div": (1,)}.get(node.op, (len(node.args) * (node.op in ("add", "neg", "mul")),)))


def counts(written: Term) -> list[Term]:
    """The ranges of the sums and inner products that can be taken outside this scalar."""
    node = _as_sum(written)
    inner = [count for place in _linear_places(node) for count in counts(node.args[place])]
    if node.op == "sum":
        inner = [node.args[0], *(count for count in inner if node.bound[0].data not in count.free)]
    return list(dict.fromkeys(inner))


def term_at(written: Term, count: Term, index: Term, *, spread: bool) -> Term:
    """The term at `index` of a sum up to `count`. What is in no such sum is spread over the terms, or left out."""
    node = _as_sum(written)
    if node.op == "sum" and same(node.args[0], count):
        return open_binder(node, index)
    holding = [place for place in _linear_places(node) if any(same(n, count) for n in counts(node.args[place]))]
    if not holding:
        return written / count if spread else ZERO
    places = range(len(node.args)) if node.op == "add" else holding[:1]
    args = (term_at(arg, count, index, spread=spread) if n in places else arg for n, arg in enumerate(node.args))
    return with_args(node, *args)


def kinks(body: Term, index: Term) -> Iterator[Term]:
    """The whole numbers at which a piecewise function of the index changes its slope."""
    for node in subterms(*P.atoms(normal(body))):
        if node.op == "abs" and abs(slope := normal(node.args[0]).get(((index, 1),), 0)) == 1:
            root = P.to_term(normal(index - node.args[0] / slope))
            if root.integer and index.data not in root.free:
                yield root
