"""Derivatives, and the statement of the mean value theorem for a term."""

from ..errors import RuleError
from .definedness import conditions
from .operators import OPERATORS
from .substitution import expand, substitute, unfold
from .terms import ONE, ZERO, Domain, Term, add, applied, conjunction, implies, subterms, term, universal


def derivative(function: Term, x: Term) -> Term:
    """Right wherever each base, logarithm's argument and denominator that depends on `x` is defined and not 0."""
    f = unfold(function)
    if x.data not in f.free:
        return ZERO
    if f is x:
        return ONE
    if (slope := OPERATORS[f.op].slope) is None or f.shape:
        raise RuleError(f"{f.op} has no derivative in the table")
    inner = ((place, derivative(arg, x)) for place, arg in enumerate(f.args))
    return add(*(_chained(term(slope(f, applied, place)), each) for place, each in inner if each is not ZERO))


def _chained(outer: Term, inner: Term) -> Term:
    return inner / outer.args[1] if outer.op == "div" and outer.args[0] is ONE else outer * inner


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
