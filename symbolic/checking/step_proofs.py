"""Proofs of the steps that an author has written: facts, chains, inductions, and the use of other results."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import reduce
from itertools import product

from ..claims.links import DIRECTIONS, joined
from ..claims.results import Result
from ..claims.script import Written
from ..kernel import rules
from ..kernel.clock import spent, work_limit
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import open_binder
from ..kernel.logic.terms import Term, make, term, variable
from ..kernel.rules import Proof
from ..networks.instances import Instance
from ..networks.layers import located
from ..prover.inference import Rule, both, by_arithmetic, chained, cut, restate
from ..tactics.context import Context, Hints, Trail
from ..tactics.quantifiers import at_points
from .named_facts import NamedFacts, Place
from .records import Failure, Step

SECONDS_PER_STEP = 20.0
SECONDS_AFTER_FAILURE = 5.0  # what follows a failed step mostly needs it, and the author is waiting


def by_induction(context: Context, goal: Term, hints: Hints | None = None) -> Proof | None:
    n, body = context.opened(goal)
    principle = rules.induct(n, body)
    first, following = principle.statement.args[0].args
    base = context.prove(first, hints, (term(1 if n.sign == Sign.POSITIVE else 0),))
    step = base and context.prove(following, hints)
    return restate(goal, rules.detach(principle, both([base, step]))) if base and step else None


def carried_over(context: Context, proof: Proof, instance: Instance[Result]) -> Proof | None:
    """Another result's proof at these values, with each of its hypotheses proved here."""
    changed = {
        s: v for s, v in instance.bindings.items() if not (isinstance(v, Term) and v.is_variable and v.data == s)
    }
    ours = rules.instantiate(proof, changed)  # a premise lets a symbol that it fixes stand for itself
    own = {hypothesis for fact in context.facts for hypothesis in fact.hypotheses}
    for hypothesis in sorted(ours.hypotheses - own, key=lambda formula: formula.key):
        support = context.prove(hypothesis)
        if support is None:
            return None
        context.facts += [] if support in context.facts else [support]  # the next equation of the layer needs it too
        ours = cut(ours, hypothesis, support)
    return ours


_a, _b, _c = (variable(name, role="rule") for name in "abc")
_transitivity = {
    (first, second): Rule(
        (_a, _b, _c),
        (make(first, _a, _b), make(second, _b, _c)),
        lambda *given, op=joined({first, second}): by_arithmetic(make(op, _a, _c), given),  # noqa: B008
    )
    for direction in DIRECTIONS
    for first, second in product(direction, direction)
}


def _end_to_end(first: Proof, second: Proof) -> Proof:
    (a, b), c = first.statement.args, second.statement.args[1]
    if a.shape:
        return chained(first, second)
    return _transitivity[first.statement.op, second.statement.op]((a, b, c), first, second)


def _in_scope(step: Written, context: Context, body: Callable[[Context], Proof | None]) -> Proof | None:
    layers = [*step.scope.variables, (None, step.scope.condition)]
    proof = body(context.knowing(rules.assume(condition) for _, condition in layers if condition is not None))
    for x, condition in reversed(layers):
        proof = proof and (proof if condition is None else rules.discharge(condition, proof))
        if proof is not None and x is not None:
            proof = rules.generalise(x, restate(_body_at(step, x), proof))
    return proof and restate(step.formula, proof)


def _body_at(step: Written, last: Term) -> Term:
    """What the step's formula says under this variable of its scope."""
    rest = step.formula
    for x, limit in step.scope.variables:
        rest = open_binder(rest, x)
        if x is last:
            break
        rest = rest if limit is None else rest.args[1]
    return rest


class StepProver:
    """Each step that is shown is a fact for the later ones."""

    def __init__(self, context: Context, proof_of: Callable[[Result, str], Proof | None]) -> None:
        self._proof_of = proof_of
        self.given = self.context = context
        self.steps: list[Step] = []
        self.failures: list[Failure] = []
        self.failed_hints: list[Failure] = []
        self.written: list[Written] = []
        self._stuck = ""  # why the last attempt failed, where more can be said than that it did

    @property
    def seconds(self) -> float:
        return SECONDS_AFTER_FAILURE if self.failures else SECONDS_PER_STEP

    def take(self, step: Written) -> None:
        context, proof, self._stuck = Context(self.context.facts, Trail()), None, ""
        named = NamedFacts({each.formula for each in self.steps if each.proof is None})
        if step.lemma is not None:
            self._proof_of(step.lemma.result, step.claim)  # under its own limits
        before = spent()
        with work_limit(self.seconds), located(step.source):
            proof = self._prove(step, context, named)
        hints = {place: hint for place, hint in named.met.items() if named.missed[place] is None}
        origin = f"{step.lemma.result.id}:{step.claim}" if step.lemma else ""
        links, work = tuple((link.formula, link.words) for link in step.links), spent() - before
        self.steps.append(
            Step(step.kind, step.formula, step.source, proof, origin, len(self.steps), hints, links, work)
        )
        self.written.append(step)
        missed = (hint for hint in named.missed.values() if hint is not None)
        self.failed_hints += (Failure(hint, step.source, note="this part of using= was not shown") for hint in missed)
        if proof is None:
            remaining = step.formula if context.trail.remaining is None else context.trail.remaining
            note = self._stuck or "this step of the proof was not shown"
            self.failures.append(Failure(remaining, step.source, note=note))
        else:
            self.context = self.context.knowing([proof])

    def again(self, step: Step, facts: Sequence[Proof], skipped: Collection[Place]) -> Proof | None:
        """Another attempt at a step, from these facts and without these hints. It leaves no trace."""
        named = NamedFacts((), skipped)
        proof = self._prove(self.written[step.number], Context(facts), named)
        return None if any(hint is not None for hint in named.missed.values()) else proof

    def _prove(self, step: Written, context: Context, named: NamedFacts) -> Proof | None:
        if step.lemma is not None:
            return self._use(step, step.lemma, context)
        if step.links:
            return _in_scope(step, context, lambda inner: self._chain(step, inner, named))
        hints = named.hints(step.using, hidden=context.facts if step.hides_facts else ())
        context = Context((), context.trail, guided=True) if step.hides_facts else named.guided(context, step.using)
        return (
            by_induction(context, step.formula, hints) if step.kind == "induct" else context.prove(step.formula, hints)
        )

    def _use(self, step: Written, lemma: Instance[Result], context: Context) -> Proof | None:
        if (theirs := self._proof_of(lemma.result, step.claim)) is None:
            self._stuck = f"claim '{step.claim}' of {lemma.result.id} is not proved, so it cannot be used"
            return None
        return _in_scope(
            step,
            context,
            lambda inner: carried_over(inner.knowing(at_points(inner.facts, step.scope.values)), theirs, lemma),
        )

    def _chain(self, step: Written, context: Context, named: NamedFacts) -> Proof | None:
        proofs = []
        for number, (formula, using, _) in enumerate(step.links, 1):
            self._stuck = f"link {number} of this chain was not shown"
            if (proof := named.guided(context, using, number).prove(formula, named.hints(using, number))) is None:
                return None
            proofs.append(proof)
        self._stuck = ""
        return reduce(_end_to_end, proofs)
