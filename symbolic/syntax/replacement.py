"""Putting one subterm in place of another."""

from collections.abc import Mapping

from ..kernel.logic.substitution import unfold, with_args
from ..kernel.logic.terms import Term


def replaced(root: Term, replacements: Mapping[Term, Term]) -> Term:
    """`root` with these subterms replaced, except where a binder would capture something."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node in replacements:
            return replacements[node]
        if node not in done:
            bound = {v.data for v in node.bound}
            if node.op == "named":
                inner = visit(unfold(node))
                done[node] = node if inner is unfold(node) else inner
            elif any(bound & (old.free | new.free) for old, new in replacements.items()):
                safe = {old: new for old, new in replacements.items() if not bound & (old.free | new.free)}
                done[node] = with_args(node, *(replaced(arg, safe) for arg in node.args))
            else:
                done[node] = with_args(node, *map(visit, node.args))
        return done[node]

    return visit(root)
