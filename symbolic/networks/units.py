"""The hidden units of an MLP, found in what it is said to add."""

from ..kernel.errors import InputError
from ..kernel.logic.definedness import conditions
from ..kernel.logic.normal import canonical
from ..kernel.logic.substitution import entry, expand, fresh_indices, with_args
from ..kernel.logic.terms import TRUE, Term, make, variable
from ..kernel.networks.blocks import Family
from .strands import at_any_values, varies


def _is_trivial(formula: Term, known: tuple[Term, ...] = ()) -> bool:
    """Such as that an index up to d is at most d."""
    if formula.op in ("forall", "implies"):
        return _is_trivial(formula.args[-1], (*known, *formula.args[:-1]))
    return formula in known or canonical(formula) is TRUE


class Units:
    """A relu inside `total`, `vector` or `stack` stands for one unit at each value of the indices that it uses."""

    def __init__(self) -> None:
        self._found: dict[tuple[Term, frozenset[Term]], tuple[Term, Term]] = {}

    @property
    def inputs(self) -> list[Term]:
        return [before for before, _ in self._found.values()]

    @property
    def outputs(self) -> list[Term]:
        return [after for _, after in self._found.values()]

    def replaced(self, action: Term) -> Term:
        """The action, as a function of the units' outputs."""
        result = self._visit(expand(action), ())
        if any(symbol.role == "slot" for symbol in result.free):
            raise InputError("an MLP reads a slot only through relu; write u as relu(u) - relu(-u)")
        return result

    def _visit(self, node: Term, around: tuple[Family, ...]) -> Term:
        if not varies(node):
            return node
        if node.op == "relu":
            return self._unit(node.args[0], around)
        sizes = node.shape if node.op == "array" else node.args[:1]
        inner = (*(f for f in around if f.index not in node.bound), *map(Family, node.bound, sizes))
        return with_args(node, *(self._visit(arg, inner) for arg in node.args))

    def _unit(self, before: Term, around: tuple[Family, ...]) -> Term:
        used = [family for family in around if family.index.data in before.free]
        indices, shape = tuple(f.index for f in used), (*(f.size for f in used), *before.shape)
        if len(shape) > 2 or any(f.index.data in size.free for f in around for size in shape):
            raise InputError(f"relu({before!r}): hidden units take at most two indices, with ranges of their own")
        if used:
            own = fresh_indices(len(before.shape), before)
            before = make("array", entry(before, *own), shape=shape, bound=(*indices, *own))
        # Merging must not lose what one spelling needs in order to be defined.
        needs = frozenset(canonical(need.formula) for need in conditions(before) if not _is_trivial(need.formula))
        fresh = variable(f"unit{len(self._found)}", shape=shape, role="hidden")
        _, after = self._found.setdefault((at_any_values(before), needs), (before, fresh))
        return after[indices] if used else after
