"""Proofs of the hints that an author names for one step."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from ..claims.hints import At, Named
from ..kernel.errors import InputError, RuleError
from ..kernel.logic.terms import Term
from ..kernel.rules import NotShown, Proof
from ..tactics.context import Context, Hints
from ..tactics.quantifiers import specialised

Place = tuple[int, int]  # of a hint: the link of its chain or 0, and its number in the list from 1


@dataclass
class NamedFacts:
    """The hints that one attempt at a step has met."""

    failed: Collection[Term]  # the steps that were not shown
    skipped: Collection[Place] = ()
    met: dict[Place, At] = field(default_factory=dict)
    missed: dict[Place, Term | None] = field(default_factory=dict)  # None once a hint has held in some case

    def guided(self, context: Context, using: Named, link: int = 0) -> Context:
        return Context(context.facts, context.trail, guided=using != Named() and (link, 0) not in self.skipped)

    def hints(self, using: Named, link: int = 0, hidden: Sequence[Proof] = ()) -> Hints:
        """A hint may rest on the `hidden` facts, which the step itself does not see."""

        def proofs(context: Context, fixed: Sequence[Term]) -> Iterator[Proof]:
            context = Context((*hidden, *context.facts), context.trail, guided=context.guided) if hidden else context
            for number, hint in enumerate(using.at(fixed), 1):
                if (link, number) not in self.skipped and (proof := self._shown(context, hint, (link, number))):
                    context = context.knowing([proof])
                    yield proof

        return proofs

    def _shown(self, context: Context, hint: At, place: Place) -> Proof | None:
        if hint.fact in self.failed:
            raise NotShown  # the search would only fail again
        proof = context.prove(hint.fact)
        self.missed[place] = self.missed.get(place, hint.fact) if proof is None else None
        self.met[place] = hint
        try:
            return specialised(proof, hint.points, context.facts) if proof and hint.points is not None else proof
        except RuleError as error:
            raise InputError(str(error)) from None
