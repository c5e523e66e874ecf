"""A chain such as a <= b = c < d, with a reason on each link."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

from ..kernel.errors import InputError
from ..kernel.logic.terms import Term, equal, make, term, variable
from ..kernel.rules import Proof
from ..prover.inference import Rule, by_arithmetic, chained
from .named_facts import At

_RELATIONS = {"<=": "le", "≤": "le", "<": "lt", ">=": "ge", "≥": "ge", ">": "gt", "=": "eq", "==": "eq"}
_DIRECTIONS = (("lt", "le", "eq"), ("gt", "ge", "eq"))  # each from the strongest word of a conclusion down


class Link(NamedTuple):
    formula: Term
    using: Sequence[At | Term]
    words: str


def links_of(chain: Any) -> list[Link]:
    """From the first term, and a tuple (relation, term, *reasons) for each link."""
    if not isinstance(chain, list | tuple) or len(chain) < 2 or not all(map(_is_link, chain[1:])):
        raise InputError('a chain is a term and its links, as in p.calc(a, ("<=", b, reason), ("=", c))')
    left, links = term(chain[0]), []
    for relation, value, *reasons in chain[1:]:
        op, right = _RELATIONS[relation], term(value)
        formula = equal(left, right) if op == "eq" else make(op, left, right)
        listed = [each for reason in reasons for each in (reason if isinstance(reason, list | tuple) else [reason])]
        words = "; ".join(each for each in listed if isinstance(each, str))
        links.append(Link(formula, [each for each in listed if not isinstance(each, str)], words))
        left = formula.args[1]
    return links


def _is_link(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 1 and isinstance(value[0], str) and value[0] in _RELATIONS


def _joined(ops: set[str]) -> str:
    for direction in _DIRECTIONS:
        if ops <= set(direction):
            return next(op for op in direction if op in ops)
    raise InputError("a chain goes one way: it cannot have both < or <= and > or >=")


def conclusion(links: Sequence[Link]) -> Term:
    return make(_joined({link.formula.op for link in links}), links[0].formula.args[0], links[-1].formula.args[1])


_a, _b, _c = (variable(name, role="rule") for name in "abc")
_transitivity = {
    (first, second): Rule(
        (_a, _b, _c),
        (make(first, _a, _b), make(second, _b, _c)),
        lambda *given, op=_joined({first, second}): by_arithmetic(make(op, _a, _c), given),  # noqa: B008
    )
    for direction in _DIRECTIONS
    for first, second in product(direction, direction)
}


def end_to_end(proofs: Sequence[Proof]) -> Proof:
    """The conclusion, from the proofs of the links."""

    def join(first: Proof, second: Proof) -> Proof:
        (a, b), c = first.statement.args, second.statement.args[1]
        if a.shape:
            return chained(first, second)
        return _transitivity[first.statement.op, second.statement.op]((a, b, c), first, second)

    return reduce(join, proofs)
