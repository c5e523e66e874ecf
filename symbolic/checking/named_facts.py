"""What an author names for one step: facts at points, and smaller steps on the way."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from ..kernel.errors import InputError, RuleError
from ..kernel.logic.terms import Operand, Term, term
from ..kernel.rules import NotShown, Proof
from ..syntax.language import parameter_names
from ..tactics.context import Context, Hints
from ..tactics.quantifiers import specialised


@dataclass(frozen=True)
class At:
    fact: Term
    points: tuple[Term, ...]


def at(fact: Term, *points: Operand) -> At:
    """A "for all" fact at these points, for `using=`."""
    return At(fact, tuple(map(term, points)))


Using = Sequence[At | Term] | Callable[..., Sequence[At | Term]]
Place = tuple[int, int]  # of a hint: the link of its chain or 0, and its number in the list from 1


@dataclass
class NamedFacts:
    """The hints that one attempt at a step has met."""

    resolve: Callable[[Term], Term]
    failed: Collection[Term]  # the steps that were not shown
    skipped: Collection[Place] = ()
    met: dict[Place, At] = field(default_factory=dict)  # a smaller step has no points
    missed: dict[Place, Term | None] = field(default_factory=dict)  # None once a hint has held in some case

    def prove(self, context: Context, goal: Term, using: Using, link: int = 0) -> Proof | None:
        return self.guided(context, using, link).prove(goal, self.hints(using, link))

    def guided(self, context: Context, using: Using, link: int = 0) -> Context:
        has_none = not using or (link, 0) in self.skipped
        return Context(context.facts, context.trail, guided=not has_none)

    def hints(self, using: Using, link: int = 0, hidden: Sequence[Proof] = ()) -> Hints:
        """A hint may rest on the `hidden` facts, which the step itself does not see."""

        def proofs(context: Context, fixed: Sequence[Term]) -> Iterator[Proof]:
            if callable(using) and len(parameter_names(using)) > len(fixed):
                raise InputError(
                    f"using= takes {len(parameter_names(using))} variables, but the formula has {len(fixed)}"
                )
            listed = using(*fixed[: len(parameter_names(using))]) if callable(using) else using
            if not isinstance(listed, list | tuple):
                raise InputError(f"expected a list of facts, such as [at(fact, x)], found {listed!r}")
            context = Context((*hidden, *context.facts), context.trail, guided=context.guided) if hidden else context
            for number, hint in enumerate(listed, 1):
                if (link, number) not in self.skipped and (proof := self._shown(context, hint, (link, number))):
                    context = context.knowing([proof])
                    yield proof

        return proofs

    def _shown(self, context: Context, hint: At | Term, place: Place) -> Proof | None:
        formula = self.resolve(hint.fact if isinstance(hint, At) else hint)
        if formula in self.failed:
            raise NotShown  # the search would only fail again
        proof = context.prove(formula)
        self.missed[place] = self.missed.get(place, formula) if proof is None else None
        self.met[place] = At(formula, hint.points if isinstance(hint, At) else ())
        try:
            return specialised(proof, hint.points, context.facts) if proof and isinstance(hint, At) else proof
        except RuleError as error:
            raise InputError(str(error)) from None
