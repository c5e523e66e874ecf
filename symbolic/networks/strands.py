"""The entries of a linear action that reads or writes single coordinates, or sums over them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..kernel.errors import InputError
from ..kernel.logic.normal import canonical
from ..kernel.logic.substitution import entry, open_binder, substitute, unfold
from ..kernel.logic.terms import ONE, Domain, Symbol, Term, fill, free_symbols, make, mul, use
from ..kernel.networks.blocks import Family, Strand

ROLES = ("slot", "hidden")


def varies(node: Term) -> bool:
    return any(symbol.role in ROLES for symbol in node.free)


def at_any_values(node: Term) -> Term:
    """A normal form that owes nothing to the parameters' signs, since `.at` may give them values of either sign."""
    for symbol in (symbol for symbol in free_symbols(node) if symbol.domain.sign and not symbol.domain.integer):
        with suppress(InputError):  # it makes a size or an index, where `.at` asks for a positive value too
            node = substitute(node, {symbol: use(symbol._replace(domain=Domain.REAL, origin=symbol))})
    return canonical(node)


def not_linear(action: Term) -> InputError:
    return InputError(f"{action!r} is not linear in the token, so no matrix has this action")


def _loop(size: Term, outer: Sequence[Family]) -> Family:
    return Family(use(Symbol(f"r{len(outer) + 1}", Domain.POSITIVE_INTEGER, role="bound", origin="strand")), size)


def strands_of(action: Term, place: tuple[Term, ...] = ()) -> Iterator[tuple[Symbol, Strand]]:
    """What multiplies each slot, when the action is written at `place`. The constant part is left out."""
    axes: tuple[Family, ...] = ()
    for size in action.shape:
        axes += (_loop(size, axes),)
    indices = tuple(axis.index for axis in axes)

    def visit(written: Term, loops: tuple[Family, ...], factor: Term) -> Iterator[tuple[Symbol, Strand]]:
        node = unfold(written)
        moving = [arg for arg in node.args if varies(arg)]
        if not varies(node):
            return
        if node.is_variable:
            yield node.data, Strand(loops, (*place, *indices), (), factor)
        elif node.op == "add":
            yield from (found for arg in moving for found in visit(arg, loops, factor))
        elif len(moving) != 1:
            raise not_linear(action)
        elif node.op in ("neg", "mul"):
            others = [-ONE] if node.op == "neg" else [arg for arg in node.args if not varies(arg)]
            yield from visit(moving[0], loops, mul(factor, *others))
        elif node.op == "div" and varies(node.args[0]):
            yield from visit(moving[0], loops, factor / node.args[1])
        elif node.op == "sum" and varies(node.args[1]):
            loop = _loop(node.args[0], loops)
            yield from visit(open_binder(node, loop.index), (*loops, loop), factor)
        elif node.op == "at" and unfold(node.args[0]).is_variable and varies(node.args[0]):
            yield unfold(node.args[0]).data, Strand(loops, (*place, *indices), node.args[1:], factor)
        elif node.op == "matmul":
            yield from visit(entry(node), loops, factor)
        elif node.op == "at" and (inner := entry(*node.args)) is not node:
            within = all(Family(i, size) in loops for i, size in zip(node.args[1:], node.args[0].shape, strict=True))
            in_range = ONE if within else make("at", fill(1, node.args[0].shape), *node.args[1:])  # 1, or undefined
            yield from visit(inner, loops, mul(factor, in_range))
        else:
            raise not_linear(action)

    return visit(entry(action, *indices), axes, ONE)
