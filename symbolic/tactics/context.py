"""Automatic proof from a list of facts: quantifiers, vector lemmas and gates, down to goals in scalars."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import tee

from ..kernel import rules
from ..kernel.errors import InputError, RuleError
from ..kernel.evaluate import index_limit
from ..kernel.logic import polynomials as P
from ..kernel.logic.chance import is_random
from ..kernel.logic.normal import canonical, cleared, coordinatewise, normal
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import entry, expand, fresh_index, fresh_indices, substitute, unfold, with_args
from ..kernel.logic.terms import ZERO, Domain, Term, equal, free_symbols, make, subterms, variable
from ..kernel.rules import NotShown, Proof
from ..prover.inference import both, by_arithmetic, chained, flipped, parts, restate, rewritten
from ..prover.strategies import EFFORTS, Effort
from ..syntax.language import norm
from . import inequalities
from .doubt import is_false
from .generalisation import in_general
from .gram import by_multipliers, is_parametric
from .magnitudes import magnitude
from .matching import are_alike, required
from .propositional import by_logic, linearly
from .quantifiers import arguments_in, closed_subterms, is_array_equation, is_universal, matching, specialised
from .relevant import (
    bounds_on,
    bounds_through,
    from_squares,
    in_squares,
    lengths_in,
    rewritings,
    symmetrised,
    triangles_among,
    unconditional,
)
from .scalars import ScalarGoal, is_scalar_formula
from .termwise import counts, kinks, term_at

Hints = Callable[["Context", Sequence[Term]], Iterable[Proof]]
MISSES_BEFORE_DOUBT = 3  # most goals that hold need no more than the second stage of lemmas
_ANY_INDEX = variable("any", Domain.POSITIVE_INTEGER, role="pattern")


@dataclass
class Trail:
    """What a proof attempt met on its way, for reports and error messages."""

    closed_gates: list[tuple[Term, Proof]] = field(default_factory=list)  # the score, and its sign
    open_gates: list[Term] = field(default_factory=list)
    obtained: Term | None = None  # the left side of the last equation, with its gates closed
    remaining: Term | None = None


class Context:
    """`guided` says that the author has named the instances to use."""

    def __init__(
        self,
        facts: Iterable[Proof],
        trail: Trail | None = None,
        efforts: tuple[Effort, ...] = EFFORTS[1:4],
        *,
        guided: bool = False,
        splits_sums: bool = True,
    ) -> None:
        self.facts = list({part.statement: part for fact in facts for part in parts(fact)}.values())
        self.trail, self.efforts, self.guided, self.splits_sums = trail or Trail(), efforts, guided, splits_sums

    def knowing(self, facts: Iterable[Proof]) -> Context:
        return Context((*self.facts, *facts), self.trail, self.efforts, guided=self.guided)

    def assuming(self, condition: Term) -> Context:
        return self.knowing([rules.assume(condition)])

    def opened(self, binder: Term) -> tuple[Term, Term]:
        return inequalities.opened(binder, *(h for fact in self.facts for h in (fact.statement, *fact.hypotheses)))

    def prove(self, goal: Term, hints: Hints | None = None, fixed: Sequence[Term] = ()) -> Proof | None:
        """`hints` is asked for more facts once the goal's variables are `fixed`."""
        try:
            proof = self._known(goal) or self._prove(goal, hints, fixed)
            return proof and restate(goal, proof)
        except RuleError:
            self.trail.remaining = goal
            return None

    def at_a_glance(self, goal: Term) -> Proof | None:
        """By linear arithmetic, or with the first instances of the facts and the least effort."""
        with suppress(RuleError):
            stage = next(self._stages(goal))
            return linearly(goal, [f for f in stage.facts if is_scalar_formula(f.statement)]) or stage.prove(EFFORTS[0])
        return None

    def _known(self, goal: Term) -> Proof | None:
        same = [fact for fact in self.facts if fact.statement is goal]
        with suppress(NotShown):
            return same[0] if same else rules.arithmetic(goal)
        symbols = required(goal)
        same = [fact for fact in self.facts if symbols <= fact.statement.free and are_alike(fact.statement, goal)]
        return min(same, key=lambda fact: len(fact.premises)) if same else None

    def _prove(self, goal: Term, hints: Hints | None, fixed: Sequence[Term]) -> Proof | None:
        if goal.op == "forall":
            if (proof := by_logic(goal, self.facts)) is not None:
                return proof
            x, body = self.opened(goal)
            proof = self.prove(body, hints, (*fixed, x))
            return proof and rules.generalise(x, proof)
        if goal.op == "implies":
            proof = self.assuming(goal.args[0]).prove(goal.args[1], hints, fixed)
            return proof and rules.discharge(goal.args[0], proof)
        if goal.op == "and":
            shown = []
            for part in goal.args:
                if (proof := self.prove(part, hints, fixed)) is None:
                    return None
                shown.append(proof)
            return both(shown)
        named = [part for fact in (hints(self, fixed) if hints else ()) for part in parts(fact)]
        context = self.knowing(named) if hints else self
        if (proof := by_logic(goal, context.facts) or context._from_named_facts(goal)) is not None:
            return proof
        if named and is_scalar_formula(goal) and (proof := in_general(goal, named, self.facts)) is not None:
            return proof
        return context._equation(goal) if goal.op == "eq" else context._inequality(goal)

    def _from_named_facts(self, goal: Term) -> Proof | None:
        """The author's instances often give the goal at once."""
        if not self.guided or not is_scalar_formula(goal):
            return None
        named = [fact for fact in self.facts if is_scalar_formula(fact.statement)]
        if goal.op != "eq" or not any(node.op == "relu" for node in subterms(expand(goal))):
            return linearly(goal, named)
        return linearly(goal, named) or ScalarGoal(goal, named, lengths_in(goal, named)).prove(EFFORTS[0])

    def _equation(self, goal: Term) -> Proof | None:
        """Close the gates on both sides, then compare what is left."""
        indices = fresh_indices(len(goal.args[0].shape), goal)
        residue = cleared(normal(entry(goal.args[0], *indices) - entry(goal.args[1], *indices)))
        surviving = _gates_in(residue)
        if surviving:  # a gate that both sides hold is meant to stay open
            shared = set.intersection(*(_gates_in(normal(entry(side, *indices))) for side in goal.args))
            surviving = surviving - shared or surviving
        left, right = (self._close_gates(side, surviving) if surviving else None for side in goal.args)
        closed = equal(
            *(side if p is None else p.statement.args[1] for side, p in zip(goal.args, (left, right), strict=True))
        )
        proof = self._known(closed)
        if proof is None and goal.args[0].shape:
            proof = self._by_rewriting(closed) or self._by_coordinates(closed)
        elif proof is None:
            proof = self._by_rewriting(closed) or self._inequality(closed)
        self.trail.obtained = closed.args[0]  # the outermost equation sets it last
        if proof is None:
            self.trail.remaining = closed
            return None
        proof = restate(closed, proof)
        proof = chained(left, proof) if left else proof
        return chained(proof, rules.arithmetic(equal(closed.args[1], goal.args[1]), [right])) if right else proof

    def _by_coordinates(self, goal: Term) -> Proof | None:
        trail = Trail(self.trail.closed_gates, self.trail.open_gates)
        return Context(self.facts, trail, self.efforts).prove(coordinatewise(goal))

    def _by_rewriting(self, goal: Term) -> Proof | None:
        """With equations between vectors or matrices that are among the facts."""
        if not any(is_array_equation(node) for fact in self.facts for node in subterms(fact.statement)):
            return None
        for fact in (fact for fact in self._instances(goal) if is_array_equation(fact.statement)):
            for equation in (fact, flipped(fact), *symmetrised(fact)):
                with suppress(RuleError):
                    step = rewritten(expand(goal), rules.arithmetic(expand(equation.statement), [equation]))
                    if (proof := self._known(step.statement.args[0])) is not None:
                        return rules.detach(step, proof)
        return None

    def _close_gates(self, written: Term, surviving: set[Term]) -> Proof | None:
        """An equation that replaces each relu whose argument has a provable sign."""
        node = unfold(written)
        sealed = node.op == "indicator" or (node.bound and node.op != "sum")
        if sealed or not any(part.op == "relu" for part in subterms(expand(node))):
            return None
        proof: Proof | None = None
        if node.op == "sum":
            j, body = self.opened(node)
            inner = self.assuming(j <= node.args[0])._close_gates(body, surviving)
            proof = inner and inequalities.summed(j, node.args[0], inner, self._scalar_facts())
        else:
            args = list(node.args)
            for place, arg in enumerate(node.args):
                if (inner := self._close_gates(arg, surviving)) is not None:
                    hole = variable("hole", shape=arg.shape, role="gate")
                    step = rules.rewrite(inner, hole, with_args(node, *args[:place], hole, *args[place + 1 :]))
                    args[place], proof = inner.statement.args[1], chained(proof, step) if proof else step
            if node.op == "relu" and not node.shape and (gate := self._gate(args[0], surviving, changed=bool(proof))):
                proof = chained(proof, gate) if proof else gate
        return proof and restate(equal(written, proof.statement.args[1]), proof)

    def _gate(self, score: Term, surviving: set[Term], changed: bool) -> Proof | None:
        patterns = {blurred(node) for node in P.atoms(normal(abs(score))) if node.op == "abs"}
        if not patterns or not (changed or patterns & surviving):
            return None
        quiet = Context(self.facts, Trail(), self.efforts)
        for sign in (score <= 0, score >= 0):
            if (shown := quiet._inequality(sign)) is not None:
                self.trail.closed_gates.append((score, shown))
                return inequalities.relu_of_signed(score, restate(sign, shown))
        self.trail.open_gates.append(score)
        return None

    def _scalar_facts(self) -> list[Proof]:
        return [fact for fact in self.facts if is_scalar_formula(fact.statement) and not fact.premises]

    def _instances(self, goal: Term, more: Sequence[Proof] = ()) -> list[Proof]:
        """The facts without quantifiers, and the universal ones wherever they match."""
        everything = [*self.facts, *(part for fact in more for part in parts(fact))]
        found = {fact.statement: fact for fact in everything if not is_universal(fact.statement)}
        general = [fact for fact in everything if is_universal(fact.statement) or is_array_equation(fact.statement)]
        focus = closed_subterms(goal)
        for _ in range(2):
            available, known = arguments_in(closed_subterms(goal, *found)), list(found.values())
            for fact in general:
                new = (part for instance in matching(fact, available, focus, known) for part in parts(instance))
                found |= {part.statement: part for part in new if part.statement not in found}
            if len(found) == len(known):
                break
        return list(found.values())

    def _inequality(self, goal: Term) -> Proof | None:
        """With more and more lemmas; and with the facts that rest on premises only if need be."""
        plain = [fact for fact in self.facts if not fact.premises]
        attempts = self._attempts(goal)
        if len(plain) < len(self.facts) and not is_random(goal):
            without = Context(plain, self.trail, self.efforts, guided=self.guided, splits_sums=self.splits_sums)
            attempts = _in_turn(without._attempts(goal), attempts)
        for misses, proof in enumerate(attempts if is_scalar_formula(goal) else (), 1):
            if proof is not None:
                return proof
            if misses == MISSES_BEFORE_DOUBT + 2 * self.guided and is_false(goal, self.facts):
                break
        self.trail.remaining = goal
        return None

    def _attempts(self, goal: Term) -> Iterator[Proof | None]:
        """From the cheapest way to the dearest."""
        if self.guided:  # the author has named the instances, and those found by matching would only be in the way
            named = [fact for fact in self.facts if not is_universal(fact.statement)]
            yield self._by_multipliers(goal, named)
            yield ScalarGoal(goal, named, lengths_in(goal, named)).prove(EFFORTS[0])
        stages, *again = tee(self._stages(goal), len(self.efforts))
        for place, stage in enumerate(stages):
            if place == 0:
                yield self._by_multipliers(goal, stage.facts)
            yield stage.prove(self.efforts[0])
            if place == 1 and not self.splits_sums:
                return
        yield self._by_terms(goal) if self.splits_sums else None
        for effort, stages in zip(self.efforts[1:], again, strict=True):
            yield from (stage.prove(effort) for stage in stages)

    def _by_multipliers(self, goal: Term, facts: Sequence[Proof]) -> Proof | None:
        """An inequality between lengths is tried in their squares too."""
        if goal.op not in ("le", "ge") or is_parametric(goal):
            return None
        parametric = [fact for fact in facts if is_parametric(fact.statement)]

        def prove(sign: Term) -> Proof | None:
            return ScalarGoal(sign, parametric).prove(EFFORTS[0])

        with suppress(RuleError):
            plain, lengths = list(unconditional(facts)), lengths_in(goal, facts)
            plain += rewritings(goal, plain)
            triangles = triangles_among(lengths_in(goal, []), lengths)
            if proof := by_multipliers(goal, [*plain, *triangles], lengths, prove):
                return proof
            if (squared := in_squares(goal)) is not None:
                proof = by_multipliers(squared, plain, lengths, prove)
                return proof and from_squares(goal, proof)
        return None

    def _ranges(self, goal: Term) -> list[tuple[Term, Term]]:
        """A fresh index for each range that the goal's sums run over."""
        around = (formula for fact in self.facts for formula in (fact.statement, *fact.hypotheses))
        index = fresh_index(
            goal, *around, *(bound for node in subterms(expand(goal)) for bound in node.bound), name="j"
        )
        found = counts(goal.args[0] - goal.args[1]) if goal.op in ("le", "ge", "eq") else []
        return [(index, count) for count in found if count.sign == Sign.POSITIVE]

    def _by_terms(self, goal: Term) -> Proof | None:
        if goal.op == "le" and (size := unfold(goal.args[0])).op == "abs":
            upper = self._by_terms(size.args[0] <= goal.args[1])
            lower = upper and self._by_terms(-size.args[0] <= goal.args[1])
            return by_arithmetic(goal, [upper, lower]) if upper and lower else None
        if (squared := in_squares(goal)) is not None:
            proof = self._by_terms(squared)
            return proof and from_squares(goal, proof)
        for index, count in self._ranges(goal):
            each = with_args(goal, *(term_at(side, count, index, spread=True) for side in goal.args))
            if (proof := self._within(index <= count).prove(each)) is not None:
                return restate(goal, inequalities.summed(index, count, proof, self._scalar_facts()))
        return None

    def _within(self, *conditions: Term) -> Context:
        """For one term of a sum. It is not split again, which keeps a failure cheap."""
        return Context((*self.facts, *map(rules.assume, conditions)), efforts=EFFORTS[:1], splits_sums=False)

    def _selections(self, goal: Term) -> Iterator[Proof]:
        """A sum whose terms vanish except at one index is that term, as when a head picks out one position."""
        for index, count in self._ranges(goal):
            body = term_at(goal.args[0] - goal.args[1], count, index, spread=False)
            for root in dict.fromkeys(kinks(body, index)):
                elsewhere = inequalities.apart(index, root)
                if (zero := self._within(index <= count, elsewhere).prove(equal(body, 0))) is not None:
                    with suppress(InputError):  # the root is no coordinate by its form
                        yield inequalities.single_term(index, count, root, zero)
                    break

    def _stages(self, goal: Term) -> Iterator[ScalarGoal]:
        nodes = closed_subterms(goal)
        attained = [rules.fact("maximum", node) for node in nodes if node.op == "maximum"]
        facts = self._instances(goal, attained)
        facts += self._sum_facts(goal, facts)
        lengths = lengths_in(goal, facts)
        yield ScalarGoal(goal, facts, lengths)
        own = [*bounds_on(nodes, self._scalar_facts()), *bounds_through(goal, lengths), *rewritings(goal, facts)]
        own += (*self._bounds_on_sums(nodes), *(self._selections(goal) if self.splits_sums else ()))
        if own:
            facts = [*self._instances(goal, [*attained, *own]), *self._sum_facts(goal, [*facts, *own])]
            lengths = lengths_in(goal, facts)
            yield ScalarGoal(goal, facts, lengths)
        if lengths:
            links = [rules.fact("norm_squared", length.args[0]) for length in lengths]
            yield ScalarGoal(goal, [*facts, *links], lengths)
            # Last, squared lengths are expanded into inner products.
            yield ScalarGoal(
                goal,
                [
                    *facts,
                    *(
                        rules.arithmetic(length**2 >= 0, [link], "cad")
                        for length, link in zip(lengths, links, strict=True)
                    ),
                ],
            )
            yield ScalarGoal(
                goal,
                [
                    *facts,
                    *links,
                    *bounds_on(closed_subterms(*(fact.statement for fact in facts)), self._scalar_facts()),
                ],
            )

    def _bounds_on_sums(self, nodes: Sequence[Term]) -> Iterator[Proof]:
        """A sum is at most its number of terms times a bound on one term."""
        for node in (node for node in nodes if node.op == "sum" and len(node.shape) < 2):
            j, body = self.opened(node)
            inner = Context(self.assuming(j <= node.args[0]).facts, efforts=self.efforts[:1])
            bound = magnitude(body, inner._instances(norm(body) >= 0), j.data)
            if bound is not None and (each := inner.prove(norm(body) <= bound)) is not None:
                with suppress(RuleError):
                    yield inequalities.summed(j, node.args[0], each, self._scalar_facts())
                    yield inequalities.norm_of_sum(node, self._scalar_facts())

    def _sum_facts(self, goal: Term, facts: Sequence[Proof]) -> list[Proof]:
        """Each bound that holds for every index, summed; and sums of terms that are never negative."""
        sums = [node for node in closed_subterms(goal, *(fact.statement for fact in facts)) if node.op == "sum"]
        if not any(node.op == "sum" for node in subterms(canonical(goal))):
            return []
        counts, found = {canonical(node.args[0]) for node in sums}, []
        for fact in self.facts:
            count = index_limit(fact.statement) if fact.statement.op == "forall" else None
            if count is not None and canonical(count) in counts and fact.statement.bound[0].sign == Sign.POSITIVE:
                j, _ = self.opened(fact.statement)
                for part in parts(specialised(fact, [j], [rules.assume(j <= count)])):
                    if part.statement.op in ("le", "lt", "ge", "gt", "eq") and not part.statement.args[0].shape:
                        with suppress(RuleError):
                            found.append(inequalities.summed(j, count, part, self._scalar_facts()))
        for node in sums:
            if not node.shape and node.args[1].sign and not canonical(node).sign:
                j, body = self.opened(node)
                with suppress(RuleError):
                    found.append(
                        inequalities.summed(
                            j, node.args[0], by_arithmetic(make("ge", body, ZERO)), self._scalar_facts()
                        )
                    )
        return found


def _in_turn(preferred: Iterator[Proof | None], others: Iterator[Proof | None]) -> Iterator[Proof | None]:
    yield from (attempt or next(others, None) for attempt in preferred)
    yield from others


def _gates_in(polynomial: P.Polynomial) -> set[Term]:
    return {blurred(node) for node in subterms(*P.atoms(polynomial)) if node.op == "abs"}


def blurred(node: Term) -> Term:
    """A term with its indices blurred, so that it compares equal inside and outside a sum."""
    indices = (s for s in free_symbols(node) if s.role in ("index", "bound") and s.domain == Domain.POSITIVE_INTEGER)
    return canonical(substitute(node, dict.fromkeys(indices, _ANY_INDEX)))
