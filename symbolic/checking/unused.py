"""Which hints and steps a proof can do without. Each is left out in turn, and what rested on it is proved again."""

import copy
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..kernel.clock import work_limit
from ..kernel.logic.terms import Term
from ..kernel.rules import Proof
from ..tactics.context import Context
from .derivation import Derivation
from .named_facts import Place
from .records import Step

Line = tuple[str, Place | None]  # a step or a hint as the author wrote it, however often it runs
SLACK, ALLOWANCE = 1.25, 15_000  # without the part, a proof may take this many times the work, and this much more


class Spare(NamedTuple):
    """A step of a proof, or one of its hints, and whether the proof holds without it."""

    step: Step
    hint: Place | None
    is_needed: bool

    @property
    def line(self) -> Line:
        return self.step.source, self.hint


def spare_parts(derivation: Derivation, claims: Sequence[str], staying: Collection[Line]) -> Iterator[Spare]:
    """For a proof whose steps were all shown. All that are not needed can be left out together."""
    quick = _Trimmer(derivation, claims, staying, retries_all=False)
    parts = list(quick.parts())
    # A fact can lead the search to a proof that does not rest on it.
    return iter(parts) if quick.still_holds() else _Trimmer(derivation, claims, staying, retries_all=True).parts()


def _asks_no_more(new: Proof, old: Proof) -> bool:
    return new.premises <= old.premises and new.hypotheses <= old.hypotheses


def _provides(step: Step) -> bool:
    """Without it, a constant that is only said to exist would be any constant."""
    return step.kind == "use" and step.proof is not None and any(premise.exists for premise in step.proof.premises)


class _Trimmer:
    def __init__(
        self, derivation: Derivation, claims: Sequence[str], staying: Collection[Line], retries_all: bool
    ) -> None:
        self._derivation, self._script, self._claims = derivation, derivation.script, claims
        self._staying, self._retries_all = staying, retries_all
        self._hints_of = [written.hints for written in self._script.written]
        self._kept = {step.number: step for step in self._script.steps}
        self._shown = {step.proof: step.number for step in self._script.steps}
        self._proofs = {step.number: step.proof for step in self._script.steps}
        self._skipped: dict[int, frozenset[Place]] = dict.fromkeys(self._kept, frozenset())

    def parts(self) -> Iterator[Spare]:
        ends: Sequence[Proof] = self._ends(self._derivation) or ()
        for step in reversed(self._script.steps):
            stays = (step.source, None) in self._staying or self._is_named(step) or _provides(step)
            if stays or (others := self._without(step, ends)) is None:
                yield from (Spare(step, None, True), *self._hints(step))
            else:
                ends = others
                yield Spare(step, None, False)

    def still_holds(self) -> bool:
        """Whether the proof goes through as the author would now write it."""
        dropped = [step for step in self._script.steps if step.number not in self._kept]
        more = sum(step.work for step in dropped)
        later = (step for n, step in self._kept.items() if dropped and n > dropped[0].number)
        if not all(self._again(step, self._skipped[step.number], more=more + step.work) for step in later):
            return False
        return not dropped or self._claims_from(self._facts(len(self._script.steps)), -1, more) is not None

    def _is_named(self, step: Step) -> bool:
        hints = ((n, place, fact) for n in self._kept for place, fact in self._hints_of[n].items())
        return any(
            n > step.number and fact is step.formula and place not in self._skipped[n] for n, place, fact in hints
        )

    def _facts(self, before: float, without: int = -1) -> list[Proof]:
        earlier = (step.proof for n, step in self._kept.items() if n < before and n != without and step.proof)
        return [*self._script.given.facts, *earlier]

    def _again(self, step: Step, skipped: frozenset[Place], without: int = -1, more: float = 0) -> Proof | None:
        """It must not need a premise or a hypothesis that it did without: a result that uses this one may lack it."""
        proof = None
        with work_limit((SLACK * step.work + ALLOWANCE + more) / 1e6):
            proof = self._script.again(step, self._facts(step.number, without), skipped)
        return proof if proof and step.proof and _asks_no_more(proof, step.proof) else None

    def _hints(self, step: Step) -> Iterator[Spare]:
        lemmas = {earlier.formula: earlier.work for earlier in self._script.steps[: step.number]}
        hints = self._hints_of[step.number]
        for link in dict.fromkeys(link for link, _ in hints):
            own = [place for place in hints if place[0] == link]
            for group in ([(link, 0), *own], *([place] for place in reversed(own))):
                left = set(own) - self._skipped[step.number] - set(group)
                skipped = self._skipped[step.number].union(group, [] if left else [(link, 0)])
                saved = sum(lemmas.get(hints[place], 0) for place in group if place in hints)
                is_new = skipped != self._skipped[step.number] and (left or len(group) > 1)
                may_go = all((step.source, place) not in self._staying for place in group)
                if is_new and may_go and (proof := self._again(step, skipped, more=min(saved, step.work))):
                    self._skipped[step.number], self._proofs[step.number] = skipped, proof
        return (Spare(step, place, place not in self._skipped[step.number]) for place in hints)

    def _without(self, step: Step, ends: Sequence[Proof]) -> Sequence[Proof] | None:
        """Drops the step if it can, and gives the proofs that the claims then have."""
        redone = {}
        for later in (s for n, s in self._kept.items() if n > step.number and self._rests_on(step, self._proofs[n])):
            redone[later.number] = self._again(later, self._skipped[later.number], step.number, step.work)
            if redone[later.number] is None:
                return None
        found: Sequence[Proof] | None = ends
        if any(self._rests_on(step, end) for end in ends) or self._bounds_a_size(step.formula):
            found = self._claims_from(self._facts(len(self._script.steps), step.number), step.number, step.work)
        if found is not None:
            del self._kept[step.number]
            self._proofs |= redone
        return found

    def _bounds_a_size(self, formula: Term) -> bool:
        return self._derivation.result.construction is not None and not formula.height

    def _claims_from(self, facts: Sequence[Proof], without: int, more: float) -> Sequence[Proof] | None:
        script, other = copy.copy(self._script), Derivation(self._derivation.result)
        script.context, script.steps = Context(facts), [s for n, s in self._kept.items() if n != without]
        vars(other).update(script=script, points=self._derivation.points, example=self._derivation.example)
        found, before = None, self._derivation
        with work_limit((SLACK * before.work_on_claims + ALLOWANCE + more) / 1e6):
            found = self._ends(other)
        earlier = self._ends(before) or ()
        fits = found is not None and len(found) == len(earlier) and all(map(_asks_no_more, found, earlier))
        return found if fits else None

    def _ends(self, derivation: Derivation) -> list[Proof] | None:
        """The proofs of the claims, and that every claim is defined."""
        found: list[Proof] = []
        for name, claim in derivation.result.claims.items():
            defined, left = derivation.open_conditions(claim.formula)
            if len(left) > len(self._derivation.open_conditions(claim.formula)[1]):
                return None
            if name in self._claims and ((attempt := derivation.attempt(name)).failure or derivation.failed_steps):
                return None
            found += (*defined, *(attempt.proofs if name in self._claims else ()))
        return found

    def _rests_on(self, step: Step, proof: Proof | None) -> bool:
        """Directly, and not through another step."""
        if self._retries_all:
            return True
        pending, seen = [] if proof is None else [proof], set[Proof]()
        while pending:
            if (each := pending.pop()) is step.proof:
                return True
            if each not in seen and (each is proof or self._shown.get(each) not in self._kept):
                seen.add(each)
                pending += each.parents
        return False
