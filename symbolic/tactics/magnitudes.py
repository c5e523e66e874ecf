"""Guesses a bound on the length of a term from bounds on its parts. The guess is then proved like any goal."""

from collections.abc import Sequence

from ..kernel.logic.normal import canonical
from ..kernel.logic.substitution import unfold
from ..kernel.logic.terms import Symbol, Term, add, mul
from ..kernel.rules import Proof
from ..prover.algebra import ORDERS, sides
from ..syntax.language import norm


def magnitude(written: Term, facts: Sequence[Proof], index: Symbol) -> Term | None:
    """A bound on `norm(written)` that does not depend on the index."""
    known: dict[Term, Term] = {}
    for fact in facts:
        relation = fact.statement
        while relation.op == "implies":
            relation = relation.args[1]
        if relation.op in ORDERS and index not in sides(relation)[1].free:
            known.setdefault(canonical(sides(relation)[0]), sides(relation)[1])

    def bound(part: Term) -> Term | None:
        node = unfold(part)
        if index not in node.free or canonical(norm(node)) in known:
            return known.get(canonical(norm(node)), norm(node)) if index in node.free else norm(node)
        if node.op == "div" and index not in node.args[1].free:
            above = bound(node.args[0])
            return None if above is None else above / abs(node.args[1])
        whole_power = node.op == "pow" and node.args[1].op == "num" and node.args[1].integer and node.args[1].sign
        if node.op not in ("add", "neg", "mul", "matmul", "abs", "relu", "norm", "max", "min") and not whole_power:
            return None
        parts = [found for arg in (node.args[:1] if whole_power else node.args) if (found := bound(arg)) is not None]
        if len(parts) < len(node.args) - bool(whole_power):
            return None
        return parts[0] ** node.args[1] if whole_power else mul(*parts) if node.op in ("mul", "matmul") else add(*parts)

    return bound(written)
