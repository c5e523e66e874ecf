"""What an author names for one step: facts at points, and smaller steps on the way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..kernel.errors import InputError
from ..kernel.logic.substitution import open_binder, renamed, substitute
from ..kernel.logic.terms import Operand, Symbol, Term, term
from ..syntax.language import parameter_names

Values = tuple[Term, ...]


@dataclass(frozen=True)
class At:
    fact: Term
    points: Values | None = None  # None for a smaller step


def at(fact: Term, *points: Operand) -> At:
    """A "for all" fact at these points, for `using=`."""
    return At(fact, tuple(map(term, points)))


Using = Iterable[At | Term] | Callable[..., Iterable[At | Term]]


class Case(NamedTuple):
    """The hints at these values of the goal's leading variables; or why the author's function has none there."""

    values: Values
    hints: tuple[At, ...] | str


class Named(NamedTuple):
    """The author's function, taken at each place where the prover may ask for it."""

    arity: int = 0
    cases: tuple[Case, ...] = ()

    def at(self, fixed: Sequence[Term]) -> Sequence[At]:
        if self.arity > len(fixed):
            raise InputError(f"using= takes {self.arity} variables, but the formula has {len(fixed)}")
        for values, hints in self.cases:
            if (renaming := _renaming(values, fixed)) is None:
                continue
            if isinstance(hints, str):
                raise InputError(hints)
            return [
                At(substitute(h.fact, renaming), h.points and tuple(substitute(x, renaming) for x in h.points))
                for h in hints
            ]
        return ()


def _renaming(values: Values, fixed: Sequence[Term]) -> dict[Symbol, Term] | None:
    found: dict[Symbol, Term] = {}
    for old, new in zip(values, fixed, strict=False):
        if old.is_variable and new.is_variable and old.data.domain == new.data.domain:
            if tuple(substitute(size, found) for size in old.shape) != new.shape:
                return None
            found[old.data] = new
        elif old is not new:
            return None
    return found


def leading(binder: Term, earlier: Values) -> tuple[Term, Term]:
    """The variable of a "for all", apart from the earlier ones, and its body."""
    bound, taken = binder.bound[0], binder.free.union(*(value.free for value in earlier))
    variable = renamed(bound, taken) if bound.data in taken else bound
    return variable, open_binder(binder, variable)


def _places(goal: Term, fixed: Values, arity: int) -> Iterator[Values]:
    if len(fixed) >= arity:
        yield fixed[:arity]
    elif goal.op == "forall":
        variable, body = leading(goal, fixed)
        yield from _places(body, (*fixed, variable), arity)
    elif goal.op in ("and", "implies"):
        yield from (place for part in goal.args[goal.op == "implies" :] for place in _places(part, fixed, arity))


def named(using: Using, goals: Sequence[tuple[Term, Values]], resolve: Callable[[Term], Term]) -> Named:
    """Each goal comes with the values that are already fixed for it."""

    def hints(listed: object) -> tuple[At, ...]:
        if isinstance(listed, Term | str) or not isinstance(listed, Iterable):
            raise InputError(f"expected a list of facts, such as [at(fact, x)], found {listed!r}")
        return tuple(At(resolve(h.fact), h.points) if isinstance(h, At) else At(resolve(h)) for h in listed)

    if not callable(using):
        return Named(0, (Case((), listed),) if (listed := hints(using)) else ())
    arity, cases = len(parameter_names(using)), []
    for values in dict.fromkeys(place for goal, fixed in goals for place in _places(goal, fixed, arity)):
        try:
            cases.append(Case(values, hints(using(*values))))
        except InputError as error:  # such as token 0, in a base case that needs no hint
            cases.append(Case(values, str(error)))
    return Named(arity, tuple(cases))
