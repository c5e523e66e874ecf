"""Statements that a result takes without proof, and the things that they only say to exist."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ..kernel.errors import InputError
from ..kernel.logic.terms import Term
from ..kernel.provided import restricted_by
from ..kernel.rules import Premise
from ..syntax.language import Function, as_formula, extents, symbol_of

Symbols = Sequence[Term | Function]


def cited(name: str, statement: Term, source: str, fixed: Symbols = (), exists: Symbols | None = None) -> Premise:
    """A fact from an outside source. It says that the symbols in `exists` exist, and they may depend on `fixed`."""
    if not str(source or "").strip():
        raise InputError(f"the cited premise '{name}' needs its source")
    return _premise(name, "cited", statement, source, fixed, exists)


def assumed(
    name: str, statement: Term, source: str = "", fixed: Symbols = (), exists: Symbols | None = None
) -> Premise:
    """A step of the paper that the kernel cannot check."""
    return _premise(name, "assumed", statement, source, fixed, exists)


def _premise(
    name: str, kind: Literal["cited", "assumed"], statement: Term, source: str, fixed: Symbols, exists: Symbols | None
) -> Premise:
    """Without `exists`, `fixed` starts with the thing that exists, and may hold more such things."""
    held = list(map(symbol_of, (*fixed, *(exists or ()))))
    provided = [s for s in held[:1] if not s.shape and not s.ranges] if exists is None else map(symbol_of, exists)
    unsure = [symbol for symbol in held if exists is None and not symbol.domain.integer]
    sizes = (size.free for symbol in held for size in extents(symbol))  # a family at another count is another family
    return Premise(
        str(name),
        kind,
        as_formula(statement),
        str(source or ""),
        frozenset(held).union(*sizes),
        frozenset(provided),
        frozenset(unsure),
    )


def under(premise: Premise, hypotheses: Sequence[Term]) -> Premise:
    """What its author's own hypotheses restrict is given to the source. The rest may be what the source provides."""
    free = premise.unsure - restricted_by(hypotheses, premise.fixed) if premise.unsure else frozenset()
    return replace(premise, exists=premise.exists | free, unsure=frozenset())
