"""Stops the search for a proof of a goal that fails at a point. It saves time, and no verdict rests on it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from ..kernel.balls import Undecided
from ..kernel.errors import InputError
from ..kernel.evaluate import holds
from ..kernel.logic.substitution import substitute
from ..kernel.logic.terms import ONE, Term, conjunction, implies
from ..kernel.rules import Proof
from ..sampling.explorer import SMALL_SIZES, Explorer

_explorer: ContextVar[Explorer | None] = ContextVar("explorer", default=None)


@contextmanager
def doubting(explorer: Explorer) -> Iterator[None]:
    token = _explorer.set(explorer)
    try:
        yield
    finally:
        _explorer.reset(token)


def is_false(goal: Term, facts: Sequence[Proof]) -> bool:
    """Whether the goal fails at a point that meets all that the facts assume. Every index is taken as 1."""
    if (explorer := _explorer.get()) is None:
        return False
    assumed = {hypothesis for fact in facts for hypothesis in fact.hypotheses} - set(explorer.hypotheses)
    assumed |= {premise.statement for fact in facts for premise in fact.premises}
    whole = implies(conjunction(sorted(assumed, key=lambda formula: formula.key)), goal)
    local = whole.free - explorer.symbols
    if not all(symbol.domain.integer for symbol in local):  # fresh samples would cost more than they save
        return False
    case = substitute(whole, dict.fromkeys(local, ONE))
    with suppress(Undecided, InputError):
        found = explorer.counterexample(
            case, lambda point: explorer.admits(point) and holds(case, point) is False, SMALL_SIZES[:2], 0, 0
        )
        return found is not None
    return False
