"""From the action of a linear map on a token to its block matrix."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, Self

from ..kernel.errors import InputError
from ..kernel.logic.substitution import entry, expand, fresh_indices, substitute, unfold
from ..kernel.logic.terms import ONE, ZERO, Shape, Symbol, Term, add, fill, is_zero, make, mul, subterms
from ..kernel.networks.blocks import Block, Family, Matrix, placed
from ..syntax.language import outer
from .strands import at_any_values, not_linear, strands_of, varies

Blocks = dict[Symbol | None, Block]  # the key None holds the constant part, as a column
Write = tuple[tuple[Term, ...], Term]  # where in a slot, and what is added there


def _sum(a: Block, b: Block) -> Block:
    dense = [part.dense for part in (a, b) if part.dense is not None]
    return Block(a.scale + b.scale, add(*dense) if dense else None, a.strands + b.strands)


def _merged(parts: Sequence[Blocks]) -> Blocks:
    keys = dict.fromkeys(key for part in parts for key in part)
    return {key: reduce(_sum, (part[key] for part in parts if key in part)) for key in keys}


def _times(left: Term, block: Block, *, divide: bool = False) -> Block:
    """A scalar times a block, or a constant vector times a block with one row."""
    if not left.shape:
        return block.scaled(lambda part: part / left if divide else left * part)
    return Block(dense=block.scale * left if block.dense is None else outer(left, block.dense))


def _by_coordinates(factor: Term, block: Block) -> Block:
    """A constant vector, multiplied coordinate by coordinate into a block whose rows are a vector."""
    dense = block.dense
    if dense is not None:
        dense = dense * (outer(factor, fill(1, dense.shape[1:])) if dense.shape[1:] else factor)
    return Block(ZERO if block.scale is ZERO else block.scale * factor, dense)


def _contract(left: Term, block: Block) -> Block:
    """A constant vector or matrix, applied to a block whose rows are a vector."""
    scale = outer(fill(1, left.shape[:1]), block.scale) if block.scale.shape and left.shape[1:] else block.scale
    parts = [] if scale is ZERO else [scale * left]
    total = add(*parts, *([] if block.dense is None else [left @ block.dense]))
    return Block(dense=total) if total.shape else Block(total)


def _by_entries(action: Term, place: tuple[Term, ...], shape: Shape) -> Blocks:
    strands = list(strands_of(action, place))
    found: list[Blocks] = [{symbol: Block(strands=(strand,))} for symbol, strand in strands]
    constant = substitute(action, {symbol: fill(0, symbol.shape) for symbol, _ in strands})
    own = fresh_indices(len(action.shape), action, *place)
    if at_any_values(entry(constant, *own)) is ZERO:
        return _merged(found)
    in_range = make("at", fill(1, shape[: len(place)]), *place) if place else ONE  # 1, where the place exists
    whole = placed(in_range * entry(constant, *own), (*place, *own), shape, list(map(Family, own, action.shape)))
    return _merged([*found, {None: Block(dense=whole) if shape else Block(whole)}])


def _is_indexed(action: Term) -> bool:
    moving = filter(varies, subterms(expand(action)))
    return any(node.op in ("at", "array", "sum") or len(node.shape) > 1 for node in moving)


def blocks_of(action: Term) -> Blocks:
    """The block that multiplies each slot or hidden unit."""

    def visit(written: Term) -> Blocks:
        if not varies(written):
            return {} if is_zero(written) else {None: Block(dense=written) if written.shape else Block(written)}
        node = unfold(written)
        moving = [place for place, arg in enumerate(node.args) if varies(arg)]
        if node.is_variable:
            return {node.data: Block(ONE)}
        if node.op == "add":
            return _merged([visit(arg) for arg in node.args])
        if _is_indexed(node):
            return _by_entries(node, (), node.shape)
        if node.op == "fill":
            return {key: _times(fill(1, node.shape), block) for key, block in visit(node.args[0]).items()}
        if len(moving) == 1:
            inner, others = node.args[moving[0]], [arg for arg in node.args if not varies(arg)]
            if node.op in ("neg", "mul") or (node.op == "div" and moving == [0]):
                factor = -ONE if node.op == "neg" else mul(*others)
                if not factor.shape or (node.op == "mul" and not inner.shape and len(factor.shape) == 1):
                    found = visit(inner).items()
                    return {key: _times(factor, b, divide=node.op == "div") for key, b in found}
                if factor.shape == inner.shape:
                    factor = 1 / factor if node.op == "div" else factor
                    return {key: _by_coordinates(factor, block) for key, block in visit(inner).items()}
            elif node.op == "matmul":
                left = others[0] if moving == [1] or len(others[0].shape) == 1 else others[0].T
                return {key: _contract(left, block) for key, block in visit(inner).items()}
        raise not_linear(written)

    return visit(action)


class Action(NamedTuple):
    """One part of a matrix's output: the sum of these writes."""

    shape: Shape
    writes: tuple[Write, ...]

    @classmethod
    def of(cls, whole: Term) -> Self:
        if whole.is_formula:
            raise InputError(f"{whole!r} is a formula, and an action is a scalar, a vector or a matrix")
        return cls(whole.shape, (((), whole),))


def affine(actions: Sequence[Action], columns: Sequence[Term]) -> tuple[Matrix, tuple[Term, ...] | None]:
    """The matrix and the bias with these actions, on the variables `columns`."""
    places = {column.data: place for place, column in enumerate(columns)}
    blocks, bias = {}, []
    for row, (shape, writes) in enumerate(actions):
        found = _merged([_by_entries(value, place, shape) if place else blocks_of(value) for place, value in writes])
        constant = found.pop(None, Block())
        bias.append(fill(constant.scale, shape) if constant.dense is None else constant.dense)
        for symbol, block in found.items():
            if symbol not in places:
                assert symbol is not None
                raise InputError(f"'{symbol.name}' is not a slot of these tokens, or has another length there")
            blocks[row, places[symbol]] = block
    matrix = Matrix(tuple(a.shape for a in actions), tuple(c.shape for c in columns), blocks)
    return matrix, None if all(map(is_zero, bias)) else tuple(bias)


def linear(actions: Sequence[Action], columns: Sequence[Term]) -> Matrix:
    matrix, bias = affine(actions, columns)
    if bias is not None:
        constant = next(part for part in bias if not is_zero(part))
        raise InputError(f"the constant {constant!r} is not linear in the token; multiply it by a slot that holds 1")
    return matrix
