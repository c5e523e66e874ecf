"""Keeps the outline of a long network shallow.

Where the author states nothing, each layer nests the tokens' contents one level deeper. A normal form takes their
place, or a mere symbol once that is too large. Either is only a proposal: the kernel asks for a proof of every stage.
"""

import sys
from collections.abc import Hashable
from contextlib import suppress

from ..kernel.clock import work_limit
from ..kernel.errors import RuleError
from ..kernel.logic import polynomials
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.substitution import with_args
from ..kernel.logic.terms import Lambda, Term, subterms, use
from ..kernel.networks.layout import State, cell_symbol

MOST_AS_DERIVED = 24  # parts in a row; a shorter network keeps its terms as the layers give them
MOST_LEVELS, MOST_NESTED_SUMS, MOST_OPERANDS, SECONDS_PER_FORM = 100, 6, 5000, 2
FRAMES_PER_LAYER, MOST_FRAMES = 24, 8000  # more might overrun the C stack
_UNSTATED = "unstated"


def allow_nesting(layers: int) -> None:
    """The author's own terms may nest once for each layer, as `eta = eta / 2` in a loop does. Our walks recurse."""
    if layers > MOST_AS_DERIVED:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), min(1000 + FRAMES_PER_LAYER * layers, MOST_FRAMES)))


def shortened(after: State, before: State, start: State, origin: Hashable) -> State:
    """`after`, but for the contents that were already deeper than at the `start`, and that have grown deeper again."""
    found = dict(after)
    for cell, (parameters, body, _) in after.items():
        if is_unstated(body) or _levels(body) > _levels(before[cell].body) > _levels(start[cell].body):
            symbol = cell_symbol(*cell, _UNSTATED)._replace(origin=origin)
            form = None if is_unstated(body) else _small_form(body)
            found[cell] = Lambda(parameters, use(symbol, *parameters) if form is None else form)
    return found


def is_unstated(node: Term) -> bool:
    """Whether it holds contents that were given up."""
    return any(symbol.role.startswith(_UNSTATED) for symbol in node.free)


def _small_form(node: Term) -> Term | None:
    with work_limit(SECONDS_PER_FORM), suppress(RuleError):
        form = canonical(node)
        form = with_args(form, _reduced(form.args[0])) if form.op == "array" else form if form.shape else _reduced(form)
        operands = sum(len(part.args) for part in subterms(form))
        if _levels(form) <= MOST_LEVELS and form.height <= MOST_NESTED_SUMS and operands <= MOST_OPERANDS:
            return form
    return None


def _reduced(scalar: Term) -> Term:
    """A mean of a mean is (N + 1)/(N + 1)**2 of a sum, and a normal form would let such powers pile up."""
    whole = normal(scalar)
    for reciprocal in (atom for atom in polynomials.atoms(whole) if atom.op == "div" and atom.sign):
        highest = max(dict(monomial).get(reciprocal, 0) for monomial in whole) if whole else 0
        for power in range(highest, 0, -1):
            if not (part := {monomial: c for monomial, c in whole.items() if dict(monomial).get(reciprocal) == power}):
                continue
            coefficient, shared, factors = polynomials.factorise(polynomials.divide_monomial(part, ((reciprocal, 1),)))
            others = [factor for factor, exponent in factors for _ in range(exponent)]
            if (denominator := normal(reciprocal.args[1])) in others:
                others.remove(denominator)
                whole = polynomials.plus(
                    polynomials.minus(whole, part), polynomials.times({shared: coefficient}, *others)
                )
    return polynomials.to_term(whole)


def _levels(node: Term) -> int:
    levels: dict[Term, int] = {}
    for part in subterms(node):
        levels[part] = 1 + max((levels[arg] for arg in part.args), default=0)
    return levels[node]
