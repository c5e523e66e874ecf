"""Gradients of terms with respect to a scalar or a vector. A proof that uses one checks it like any other term."""

from ..kernel.errors import RuleError
from ..kernel.logic.calculus import derivative
from ..kernel.logic.operators import OPERATORS
from ..kernel.logic.substitution import fresh_index, open_binder, substitute, unfold
from ..kernel.logic.terms import ONE, Term, add, fill, make, mul, variable
from ..run import remembered


@remembered
def gradient(function: Term, x: Term) -> Term:
    """Raises RuleError where the function is not built from smooth scalar functions and linear maps."""
    return _pull_back(function, ONE, x)


def _pull_back(written: Term, weight: Term, x: Term) -> Term:
    """The gradient of <weight, term>, with the weight held fixed."""
    node = unfold(written)
    if x.data not in node.free:
        return fill(0, x.shape)
    if node is x:
        return weight
    args = node.args
    match node.op:
        case "add":
            return add(*(_pull_back(arg, weight, x) for arg in args))
        case "neg":
            return _pull_back(args[0], -weight, x)
        case "mul" | "div" if len(node.shape) < 2:
            return add(*(_through_factor(node, place, weight, x) for place in range(len(args))))
        case "matmul" if not node.shape:
            return _pull_back(args[0], weight * args[1], x) + _pull_back(args[1], weight * args[0], x)
        case "matmul" if len(args[0].shape) == 2 and len(node.shape) == 1 and x.data not in args[0].free:
            return _pull_back(args[1], weight @ args[0], x)
        case "pow" if (inner := unfold(args[0])).op == "norm" and args[1] is ONE + 1:
            return _pull_back(inner.args[0], 2 * weight * inner.args[0], x)
        case "sum":
            j = fresh_index(node, weight, x, name=node.bound[0].data.name)
            return make("sum", args[0], _pull_back(open_binder(node, j), weight, x), bound=(j,))
        case op if OPERATORS[op].slope and not any(x.data in arg.free for arg in args[1:]):
            u = variable("u", role="gradient")
            slope = derivative(make(node.op, u, *args[1:]), u)
            if not node.shape or node.op == "pow":
                slope = substitute(slope, {u.data: args[0]}) if not node.shape else args[1] * args[0] ** (args[1] - 1)
                return _pull_back(args[0], weight * slope, x)
    raise RuleError(f"no gradient is known for {written!r}")


def _through_factor(node: Term, place: int, weight: Term, x: Term) -> Term:
    factor = node.args[place]
    if x.data not in factor.free:
        return fill(0, x.shape)
    if node.op == "div":
        others = 1 / node.args[1] if place == 0 else -node / factor
    else:
        others = mul(*node.args[:place], *node.args[place + 1 :])
    return _pull_back(factor, weight @ others if node.shape and not factor.shape else weight * others, x)
