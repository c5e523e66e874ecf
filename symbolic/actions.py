"""From the action of a linear map on a token to its block matrix."""

from collections.abc import Sequence
from functools import reduce

from .kernel.errors import InputError
from .kernel.network import Block, Matrix
from .kernel.substitution import unfold
from .kernel.terms import ONE, ZERO, Symbol, Term, add, fill, is_zero, mul
from .language import outer

Blocks = dict[Symbol | None, Block]  # the key None holds the constant part, as a column


def _sum(a: Block, b: Block) -> Block:
    dense = [part.dense for part in (a, b) if part.dense is not None]
    return Block(a.scale + b.scale, add(*dense) if dense else None)


def _merged(parts: Sequence[Blocks]) -> Blocks:
    keys = dict.fromkeys(key for part in parts for key in part)
    return {key: reduce(_sum, (part[key] for part in parts if key in part)) for key in keys}


def _times(left: Term, block: Block, *, divide: bool = False) -> Block:
    """A scalar times a block, or a constant vector times a block with one row."""
    if not left.shape:

        def scaled(part: Term) -> Term:
            return part if part is ZERO else part / left if divide else left * part

        return Block(scaled(block.scale), None if block.dense is None else scaled(block.dense))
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


def blocks_of(action: Term, roles: tuple[str, ...]) -> Blocks:
    """The block that multiplies each variable with one of these roles."""

    def varies(node: Term) -> bool:
        return any(symbol.role in roles for symbol in node.free)

    def visit(written: Term) -> Blocks:
        if not varies(written):
            return {} if is_zero(written) else {None: Block(dense=written) if written.shape else Block(written)}
        node = unfold(written)
        moving = [place for place, arg in enumerate(node.args) if varies(arg)]
        if node.is_variable:
            return {node.data: Block(ONE)}
        if node.op == "add":
            return _merged([visit(arg) for arg in node.args])
        if node.op == "fill":
            return {key: _times(fill(1, node.shape), block) for key, block in visit(node.args[0]).items()}
        if len(moving) == 1 and len(node.args[moving[0]].shape) < 2:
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
        raise InputError(f"{written!r} is not linear in the token, so no matrix has this action")

    return visit(action)


def affine(actions: Sequence[Term], columns: Sequence[Term]) -> tuple[Matrix, tuple[Term, ...] | None]:
    """The matrix and the bias with these actions, on the variables `columns`."""
    places = {column.data: place for place, column in enumerate(columns)}
    blocks, bias = {}, []
    for row, action in enumerate(actions):
        if action.is_formula or len(action.shape) > 1:
            raise InputError(f"{action!r} must be a scalar or a vector")
        found = blocks_of(action, ("slot", "hidden"))
        constant = found.pop(None, Block())
        bias.append(fill(constant.scale, action.shape) if constant.dense is None else constant.dense)
        for symbol, block in found.items():
            if symbol not in places:
                assert symbol is not None
                raise InputError(f"'{symbol.name}' is not a slot of these tokens, or has another length there")
            blocks[row, places[symbol]] = block
    matrix = Matrix(tuple(a.shape for a in actions), tuple(c.shape for c in columns), blocks)
    return matrix, None if all(map(is_zero, bias)) else tuple(bias)


def linear(actions: Sequence[Term], columns: Sequence[Term]) -> Matrix:
    matrix, bias = affine(actions, columns)
    if bias is not None:
        constant = next(part for part in bias if not is_zero(part))
        raise InputError(f"the constant {constant!r} is not linear in the token; multiply it by a slot that holds 1")
    return matrix
