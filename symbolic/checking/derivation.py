"""The proofs of one result, each made when it is first needed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..claims.results import Result
from ..claims.script import MOST_RESULTS, written_steps
from ..kernel import rules
from ..kernel.clock import note_stop, spent, stops, unmetered, work_limit
from ..kernel.errors import InputError, RuleError
from ..kernel.evaluate import Point, holds
from ..kernel.logic.chance import is_random
from ..kernel.logic.definedness import Condition
from ..kernel.logic.normal import same
from ..kernel.logic.substitution import expand, with_args
from ..kernel.logic.terms import FALSE, Symbol, Term, conjunction, implies, subterms
from ..kernel.networks.measures import measures
from ..kernel.networks.network import Loop, Part
from ..kernel.provided import misuse
from ..kernel.rules import Premise, Proof
from ..prover.inference import restate
from ..prover.strategies import EFFORTS, Effort
from ..run import current
from ..sampling.examples import rare_example
from ..sampling.explorer import Explorer, is_rich
from ..stored.proofs import steps_of
from ..syntax.tidy import printed_size, tidy, with_abbreviations
from ..tactics.context import Context
from ..tactics.doubt import doubting
from ..tactics.maxima import by_largest_part
from ..tactics.propositional import linearly
from ..tactics.scalars import ScalarGoal, is_scalar_formula
from .layer_proofs import LayerProofs, LayerProver
from .lent_sizes import lent_bounds
from .records import Failure, Step
from .step_proofs import SECONDS_PER_STEP, StepProver
from .wellposed import show_hypotheses_defined, without_guards

MOST_PRINTED = 20_000  # operators and symbols in a remaining goal; beyond, the claim itself says more
GLANCE = EFFORTS[0]._replace(queries=12)  # for what only makes a formula shorter


@dataclass
class Attempt:
    """The proofs of a claim's goals; the last is of the claim itself, unless there is a failure."""

    proofs: list[Proof] = field(default_factory=list)
    failure: Failure | None = None
    steps: list[Step] = field(default_factory=list)
    uses: list[tuple[str, str]] = field(default_factory=list)


def derivation_of(result: Result) -> Derivation:
    with unmetered():
        return current().table(Derivation, MOST_RESULTS).kept(result, lambda: Derivation(result))


def _prove(goal: Term, facts: Sequence[Proof], efforts: tuple[Effort, ...] = EFFORTS[1:4]) -> Proof | None:
    """Related results have the same conditions, so a proof is reused wherever its hypotheses are at hand."""
    assumed = {fact.statement for fact in facts if fact.rule == "assume"}
    earlier: list[Proof] = current().table(_prove).kept(goal, list)
    proof: Proof | None = next((proof for proof in earlier if proof.hypotheses <= assumed), None)
    if proof is None:
        with work_limit(SECONDS_PER_STEP):
            proof = Context(facts, efforts=efforts).prove(goal)
        # What took one author's steps must not be at hand for a result that lacks them.
        earlier += [proof] if proof and goal is not FALSE and all(fact.rule == "assume" for fact in facts) else []
    return proof


def _plain(facts: Sequence[Proof]) -> list[Proof]:
    return [fact for fact in facts if is_scalar_formula(fact.statement) and not is_random(fact.statement)]


def _prove_condition(goal: Term, facts: Sequence[Proof]) -> Proof | None:
    def unguarded(leaf: Term, ranges: tuple[Term, ...]) -> Proof | None:
        return _prove(leaf, [*_plain(facts), *map(rules.assume, ranges)], EFFORTS[1:2])

    return without_guards(goal, unguarded, [fact.statement for fact in facts]) or _prove(goal, facts)


def _repeat_counts(parts: Sequence[Part]) -> Iterator[Term]:
    for part in parts:
        yield from (part.times, *_repeat_counts(part.body)) if isinstance(part, Loop) else ()


def explorer_for(result: Result, hypotheses: Sequence[Term], seed: int = 0) -> Explorer:
    network = result.construction.network if result.construction else None
    counts = [n for n in _repeat_counts(network.parts) if all(s.domain.integer for s in n.free)] if network else []
    sizes = [network.layout.dimension, network.layout.tokens, *counts] if network else []
    return Explorer(hypotheses, result.terms(), result.instances, sizes, seed)


class Derivation:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.hypotheses, self.was_stopped = [hypothesis.formula for hypothesis in result.hypotheses], False
        with self.watching_the_clock():
            self.defined, self.usable, self.undefined = show_hypotheses_defined(self.hypotheses, _prove_condition)
        self._facts = list(map(rules.assume, self.usable))
        self._attempts: dict[str, Attempt] = {}
        self._conditions: dict[Term, Proof | None] = {}
        self._bare: dict[tuple[Term, tuple[Term, ...]], Proof | None] = {}
        self._running, self.work_on_claims = False, 0
        self.as_stated: dict[Premise, Premise] = {}
        self.undefined_at: dict[tuple[Condition, ...], tuple[Condition, Point] | None] = {}

    @contextmanager
    def watching_the_clock(self) -> Iterator[None]:
        before = stops()
        try:
            yield
        finally:
            self.was_stopped |= stops() > before

    def share_with(self, mutant: Result) -> None:
        """A mutant with the same hypotheses has the same sample points, and its proof shows the same steps."""
        if mutant.hypotheses == self.result.hypotheses:
            vars(derivation_of(mutant)).update(script=self.script, points=self.points, as_stated=self.as_stated)

    def explorer(self, hypotheses: Sequence[Term]) -> Explorer:
        return explorer_for(self.result, hypotheses)

    @cached_property
    def points(self) -> Explorer:
        return self.explorer(self.hypotheses)

    @cached_property
    def refuted_premises(self) -> dict[Premise, Point]:
        found = {}
        held = frozenset[Symbol]().union(*(premise.exists for premise in self.result.premises))
        for premise in (premise for premise in self.result.premises if not premise.fixed):
            if (problem := self.result.problem(premise.statement)).speaks_of(held):
                continue
            point = self.points.counterexample(premise.statement, problem.is_refuted_by)
            if point is None and self.example is not None and problem.is_refuted_by(self.example):
                point = self.example
            if point is not None:
                found[premise] = point
        return found

    @cached_property
    def example(self) -> Point | None:
        """A point that meets the hypotheses. A premise that fails there is refuted."""
        own = next(filter(self.points.admits, self.result.points), None)
        if own is not None and (is_rich(own) or self.points.example is None):
            return own
        return rare_example(self.points) if self.points.example is None else self.points.example

    @cached_property
    def contradiction(self) -> Proof | None:
        if self.example is not None:  # it meets all but the hypotheses about chance
            scalar = [fact for fact in self._facts if is_scalar_formula(fact.statement)]
            return linearly(FALSE, scalar) if any(map(is_random, self.hypotheses)) else None
        return _prove(FALSE, self._facts, EFFORTS[1:3])

    def open_conditions(self, formula: Term) -> tuple[list[Proof], list[Condition]]:
        """Proofs that the hypotheses, the weights and this formula are defined, and what is left to show."""
        problem = self.result.problem(formula)
        proofs, left = list(self.defined), list(self.undefined)
        for need in problem.conditions:
            goal = problem.with_sizes(need.formula)
            if goal not in self._conditions:
                self._conditions[goal] = next(filter(None, self._ways_to_define(goal)), None)
            proof = self._conditions[goal]
            (left.append(need) if proof is None else proofs.append(proof))
        return proofs, left

    def _ways_to_define(self, goal: Term) -> Iterator[Proof | None]:
        if (lemma := self.result.restates) is not None:
            theirs = derivation_of(lemma)
            with unmetered():
                shown = [p for claim in lemma.claims.values() for p in theirs.open_conditions(claim.formula)[0]]
            yield from (p for p in shown if p.statement is goal and p.hypotheses <= set(self.usable) and not p.premises)
        yield without_guards(goal, self._unguarded, self.hypotheses)
        yield _prove(goal, self._facts)
        if self.result.proof or self.result.premises:  # as that an iterate is not 0
            yield _prove(goal, self.script.context.facts)

    def _unguarded(self, goal: Term, ranges: tuple[Term, ...]) -> Proof | None:
        if (goal, ranges) not in self._bare:
            ways = self._ways(goal, _plain(self._facts), list(map(rules.assume, ranges)))
            self._bare[goal, ranges] = next(filter(None, ways), None)
        return self._bare[goal, ranges]

    def _ways(self, goal: Term, facts: list[Proof], ranges: list[Proof]) -> Iterator[Proof | None]:
        """A condition that takes effort is often a step of the author's proof."""
        scripted = self.result.proof is not None
        if scripted and not self.result.errata:  # then the proof is run in any case
            shown = (step.proof for step in self.script.steps if step.proof and not step.proof.premises)
            yield next((restate(goal, p) for p in _plain(list(shown)) if same(p.statement, goal)), None)
        yield _prove(goal, [*facts, *ranges], EFFORTS[:1])
        if scripted and (proof := Context([*self.script.context.facts, *ranges]).at_a_glance(goal)) is not None:
            yield None if proof.premises else proof
        yield _prove(goal, [*facts, *ranges], EFFORTS[1:2])
        yield _prove(goal, [*self.script.context.facts, *ranges], EFFORTS[1:2]) if scripted else None

    @cached_property
    def script(self) -> StepProver:
        if self._running:
            raise InputError(f"the proof of {self.result.id} depends on itself")
        region = conjunction(self.usable)
        premises = [premise for premise in self.result.premises if premise not in self.refuted_premises]
        facts = list(self._facts)
        for premise in premises:  # each is taken only where the hypotheses hold
            guarded = replace(premise, statement=implies(region, premise.statement), citation=premise.statement)
            self.as_stated[guarded], admitted = premise, rules.admit(guarded)
            facts.append(rules.detach(admitted, rules.arithmetic(region, self._facts)) if self.usable else admitted)
        script = StepProver(Context(facts), _proof_of)
        self._running = True
        try:
            with unmetered(), doubting(self.points):
                for step in written_steps(self.result):
                    script.take(step)
        finally:
            self._running = False
        return script

    @cached_property
    def _layers(self) -> LayerProver:
        assert self.result.construction is not None
        prover = LayerProver(self.result.construction, self.script.context, _layers_of)
        with work_limit(3 * self.script.seconds), doubting(self.points):
            prover.run()
        return prover

    @property
    def layers(self) -> LayerProofs:
        return self._layers.found

    @property
    def layers_met(self) -> LayerProofs:
        """The proofs made so far; a claim that was refuted without an attempt at a proof meets none."""
        return self.layers if "_layers" in vars(self) else LayerProofs()

    @property
    def failed_steps(self) -> tuple[Failure, ...]:
        """Of the author's proof, whatever the claims needed of it; and the invariants that they needed."""
        steps = [*self.script.failures, *self.script.failed_hints]
        return (*steps, *self.layers_met.failed_invariants)

    @cached_property
    def provided(self) -> frozenset[Symbol]:
        """What the premises at hand only say to exist. No point may choose it."""
        used = (premise for fact in self.script.context.facts for premise in fact.premises)
        built = self.result.construction
        lenders = {*(instance.result for instance in built.borrowed.values()), *built.inlined} if built else set()
        # A lemma that could not be used would have brought its premises.
        steps = zip(self.script.written, self.script.steps, strict=True)
        lenders |= {written.lemma.result for written, step in steps if written.lemma and not step.proof}
        lent = (derivation_of(result).provided for result in lenders)
        return frozenset[Symbol]().union(*(premise.exists for premise in (*self.result.premises, *used)), *lent)

    def attempt(self, name: str) -> Attempt:
        if name not in self._attempts:
            before = spent()
            self._attempts[name] = self._attempt(self.result.claims[name].formula)
            self.work_on_claims += spent() - before
        return self._attempts[name]

    def _attempt(self, formula: Term) -> Attempt:
        problem, attempt = self.result.problem(formula), Attempt()
        outline = self.result.construction.outline if self.result.construction else ()
        goal, proof = problem.goals(outline)[-1], None
        if problem.about_sizes and not problem.about_output:  # most such claims need none of the author's steps
            facts = [*self._facts, *self._steps_on_sizes(goal)]
            with work_limit(SECONDS_PER_STEP), doubting(self.points), suppress(RuleError):
                lent = dict(lent_bounds(lambda: self.script.context, self.result.construction, formula, _proof_of))
                proof = by_largest_part(Context([*facts, *lent], efforts=EFFORTS[1:2]), goal)
        if proof is not None:
            behind = set(steps_of(proof))
            uses = list(dict.fromkeys(use for fact, use in lent.items() if fact in behind))
            return Attempt([proof], steps=[step for step in self.script.steps if step.proof in behind], uses=uses)
        context, steps = self.script.context, list(self.script.steps)
        if problem.about_output:
            attempt = Attempt(list(self.layers.proofs.values()), uses=list(self.layers.uses))
            context, steps = self._layers.after(), [*steps, *self.layers.steps]
            if not self.layers.complete:
                attempt.failure = self.layers.failure or Failure(goal, self.result.location, note="the time ran out")
                return attempt
        certain = [fact for fact in context.facts if not any(map(is_random, fact.hypotheses))]
        for facts in [certain] * (len(certain) < len(context.facts) and not is_random(goal)) + [context.facts]:
            with work_limit(self.script.seconds), doubting(self.points):
                if problem.about_sizes and not problem.about_output and self.script.steps:
                    with suppress(RuleError):
                        proof = proof or by_largest_part(Context(facts, efforts=EFFORTS[1:2]), goal)
                proof = proof or (context := Context(facts)).prove(goal)
        if proof is None:
            remaining = goal if context.trail.remaining is None else context.trail.remaining
            remaining = remaining if printed_size(remaining) <= MOST_PRINTED else formula
            attempt.failure = next(iter(self.script.failures), Failure(tidy(remaining), self.result.location))
            return attempt
        for network, name in ((each.result, each.claim) for each in self.result.guarantees):
            undefined = derivation_of(network).open_conditions(network.claims[name].formula)[1]
            if undefined or (theirs := _proof_of(network, name)) is None or theirs.premises:
                note = f"claim '{name}' of {network.id} is not proved, so it guarantees nothing"
                return Attempt(failure=Failure(goal, self.result.location, note=note))
            attempt.uses.append((network.id, name))
        attempt.proofs.append(proof)
        if clash := misuse(self.hypotheses, {premise for each in attempt.proofs for premise in each.premises}):
            note = (
                f"the premise '{clash[1].name}' only says that some {clash[0].name} exists, so no hypothesis or other "
                f"premise can restrict it; give each constant its own symbol, or list what exists in exists="
            )
            return Attempt(failure=Failure(goal, self.result.location, note=note))
        behind = set(steps_of(*attempt.proofs))
        attempt.steps = [step for step in steps if step.proof in behind]
        attempt.uses += (tuple(step.origin.rsplit(":", 1)) for step in attempt.steps if step.origin)  # type: ignore[misc]
        return attempt

    def _steps_on_sizes(self, goal: Term) -> Iterator[Proof]:
        """The author's steps that speak of the parameters alone, and bound a root, sum or maximum in the goal."""

        def shapes(formula: Term) -> set[str]:
            return {node.op for node in subterms(expand(formula))} & {"sqrt", "sum", "maximum", "norm"}

        for step in self.script.steps if shapes(goal) else ():
            if step.proof is not None and step.formula.free <= goal.free and shapes(step.formula) & shapes(goal):
                yield step.proof

    @cached_property
    def sizes(self) -> dict[str, tuple[Term, bool]]:
        """The derived sizes, without the parts of a maximum or minimum that the hypotheses rule out."""
        if self.result.construction is None:
            return {}
        found, terms = measures(self.result.construction.network).items(), self.result.terms()
        return {name: (tidy(self._resolved(with_abbreviations(value, terms))), exact) for name, (value, exact) in found}

    def _is_plain(self, formula: Term) -> bool:
        if self.example is not None and holds(formula, self.example) is False:
            return False
        facts = [f for f in self._facts if is_scalar_formula(f.statement) and f.statement.free & formula.free]
        return ScalarGoal(formula, facts).prove(GLANCE) is not None

    def _resolved(self, node: Term) -> Term:
        if node.op in ("named", "var") or node.bound or not node.args:
            return node
        args = list(map(self._resolved, node.args))
        if node.op == "abs" and self._is_plain(args[0] >= 0):
            return args[0]
        if node.op in ("max", "min"):
            args = [piece for arg in args for piece in (arg.args if arg.op == node.op else (arg,))]
            for place in reversed(range(len(args))):
                others = args[:place] + args[place + 1 :]
                if any(self._is_plain(args[place] <= o if node.op == "max" else args[place] >= o) for o in others):
                    args = others
            return args[0] if len(args) == 1 else with_args(node, *args)
        return tidy(with_args(node, *args))


def _layers_of(result: Result) -> LayerProofs:
    with unmetered(), (theirs := derivation_of(result)).watching_the_clock():
        found = theirs.layers
    if theirs.was_stopped and not found.complete:
        note_stop()  # for the result that needs it
    return found


def _proof_of(result: Result, name: str) -> Proof | None:
    with unmetered(), (theirs := derivation_of(result)).watching_the_clock():
        attempt = theirs.attempt(name)
    if theirs.was_stopped and attempt.failure:
        note_stop()
    return None if attempt.failure else attempt.proofs[-1]
