"""A chain such as a <= b = c < d, with a reason on each link."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..kernel.errors import InputError
from ..kernel.logic.terms import Term, equal, make, term
from .hints import Named, named

_RELATIONS = {"<=": "le", "≤": "le", "<": "lt", ">=": "ge", "≥": "ge", ">": "gt", "=": "eq", "==": "eq"}
DIRECTIONS = (("lt", "le", "eq"), ("gt", "ge", "eq"))  # each from the strongest word of a conclusion down


class Link(NamedTuple):
    formula: Term
    using: Named
    words: str


def links_of(chain: Any, resolve: Callable[[Term], Term]) -> tuple[Link, ...]:
    """From the first term, and a tuple (relation, term, *reasons) for each link."""
    if not isinstance(chain, list | tuple) or len(chain) < 2 or not all(map(_is_link, chain[1:])):
        raise InputError('a chain is a term and its links, as in p.calc(a, ("<=", b, reason), ("=", c))')
    left, links = term(chain[0]), []
    for relation, value, *reasons in chain[1:]:
        op, right = _RELATIONS[relation], term(value)
        formula = equal(left, right) if op == "eq" else make(op, left, right)
        if resolve(formula) is not formula:
            raise InputError("a chain is about one token: write H.query.x, or H.train[k].x with over=N")
        listed = [each for reason in reasons for each in (reason if isinstance(reason, list | tuple) else [reason])]
        words = "; ".join(each for each in listed if isinstance(each, str))
        links.append(Link(formula, named([each for each in listed if not isinstance(each, str)], (), resolve), words))
        left = formula.args[1]
    return tuple(links)


def _is_link(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) > 1 and isinstance(value[0], str) and value[0] in _RELATIONS


def joined(ops: set[str]) -> str:
    for direction in DIRECTIONS:
        if ops <= set(direction):
            return next(op for op in direction if op in ops)
    raise InputError("a chain goes one way: it cannot have both < or <= and > or >=")


def conclusion(links: Sequence[Link]) -> Term:
    return make(joined({link.formula.op for link in links}), links[0].formula.args[0], links[-1].formula.args[1])
