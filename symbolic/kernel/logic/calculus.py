"""Derivatives, and the statement of the mean value theorem for a term."""

from ..errors import RuleError
from .definedness import conditions
from .substitution import expand, substitute, unfold
from .terms import ONE, ZERO, Domain, Term, add, conjunction, implies, make, mul, subterms, universal


def derivative(function: Term, x: Term) -> Term:
    """Right wherever each base, logarithm's argument and denominator that depends on `x` is defined and not 0."""
    f = unfold(function)
    if x.data not in f.free:
        return ZERO
    if f is x:
        return ONE
    if f.op not in ("add", "neg", "mul", "div", "pow", "sqrt", "exp", "log", "sin", "cos") or f.shape:
        raise RuleError(f"{f.op} has no derivative in the table")
    u, slopes = f.args[0], [derivative(arg, x) for arg in f.args]
    match f.op:
        case "add":
            return add(*slopes)
        case "neg":
            return -slopes[0]
        case "mul":
            return add(*(mul(*f.args[:i], s, *f.args[i + 1 :]) for i, s in enumerate(slopes) if s is not ZERO))
        case "div":
            return slopes[0] / f.args[1] - (ZERO if slopes[1] is ZERO else u * slopes[1] / f.args[1] ** 2)
        case "pow" if f.args[1].op == "num":
            return f.args[1] * u ** (f.args[1] - 1) * slopes[0]
        case "pow":
            return f * add(
                ZERO if slopes[0] is ZERO else f.args[1] * slopes[0] / u,
                ZERO if slopes[1] is ZERO else slopes[1] * make("log", u),
            )
        case "sqrt":
            return slopes[0] / (2 * f)
        case "exp":
            return f * slopes[0]
        case "log":
            return slopes[0] / u
        case "sin":
            return make("cos", u) * slopes[0]
    return -make("sin", u) * slopes[0]


def _is_root(node: Term) -> bool:
    return node.op == "sqrt" or (node.op == "pow" and not (node.args[1].op == "num" and node.args[1].integer))


def mean_value_statement(function: Term, x: Term, start: Term, end: Term) -> Term:
    """If f is continuous on [start, end], and f' exists and is >= 0 inside, then f(start) <= f(end)."""
    if not x.is_variable or x.shape or x.data.domain.integer or x.data in start.free | end.free:
        raise RuleError("the variable must be a real one that the end points do not mention")
    f = expand(function)
    slope = derivative(f, x)
    roots = [node for node in subterms(f) if _is_root(node) and x.data in node.free]
    continuous = [need.formula for need in conditions(f) if x.data in need.subject.free]
    continuous += [(node.args[0] > 0) | (node.args[1] > 0) for node in roots if node.op == "pow"]
    smooth = [node.args[0] > 0 for node in roots]
    inside = {Domain.POSITIVE: [start > 0], Domain.NONNEGATIVE: [start >= 0]}.get(x.data.domain, [])
    return implies(
        conjunction((
            *inside,
            start <= end,
            universal(x, implies((start <= x) & (x <= end), conjunction(continuous))),
            universal(x, implies((start < x) & (x < end), conjunction((*smooth, slope >= 0)))),
        )),
        substitute(f, {x.data: start}) <= substitute(f, {x.data: end}),
    )  # fmt: skip
