"""Which formulas speak of chance. The kernel knows only that an expectation is linear; the rest must be cited."""

from ..memo import kept
from .substitution import expand
from .terms import Symbol, Term, subterms

# Both take an outcome and an index. Premises speak of these very functions, so nothing may be put in their place.
COPY = Symbol("copy", ranges=(None, None), role="chance")
GAUSS = Symbol("gauss", ranges=(None, None), role="chance")


def is_random_symbol(symbol: Symbol) -> bool:
    return symbol.role in ("chance", "random")


@kept
def is_random(node: Term) -> bool:
    """No point gives such a term a value."""
    return any(map(is_random_symbol, node.free)) or any(part.op == "expect" for part in subterms(expand(node)))
