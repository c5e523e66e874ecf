"""The author's part of a proof: intermediate facts, inductions, and the use of other results. All are checked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .derived import both, cut, restate
from .instances import Instance
from .kernel import rules
from .kernel.clock import crowding, time_limit
from .kernel.errors import InputError, RuleError
from .kernel.rules import NotShown, Proof
from .kernel.substitution import substitute
from .kernel.terms import ONE, Operand, Sign, Term, implies, term
from .kernel.verdicts import speaks_of_network
from .language import Ranged, Space, as_formula, forall, parameter_names
from .location import here
from .records import Failure, Step
from .tactics.context import Context, Hints, Trail
from .tactics.quantifiers import at_points, specialised

if TYPE_CHECKING:
    from .results import Result

    Used = Result | Instance

SECONDS_PER_STEP = 20.0
SECONDS_AFTER_FAILURE = 5.0  # what follows a failed step mostly needs it, and the author is waiting


@dataclass(frozen=True)
class At:
    fact: Term
    points: tuple[Term, ...]


def at(fact: Term, *points: Operand) -> At:
    """A "for all" fact at these points, for `using=`."""
    return At(fact, tuple(map(term, points)))


Using = Sequence[At | Term] | Callable[..., Sequence[At | Term]]


def _guided(context: Context, using: Using) -> Context:
    return Context(context.facts, context.trail, guided=bool(using))


def by_induction(context: Context, goal: Term, hints: Hints | None = None) -> Proof | None:
    n, body = context.opened(goal)
    principle = rules.induct(n, body)
    first, following = principle.statement.args[0].args
    base = context.prove(first, hints, (term(1 if n.sign == Sign.POSITIVE else 0),))
    step = base and context.prove(following, hints)
    return restate(goal, rules.detach(principle, both([base, step]))) if base and step else None


def carried_over(context: Context, proof: Proof, instance: Instance) -> Proof | None:
    """Another result's proof at these values, with each of its hypotheses proved here."""
    ours = rules.instantiate(proof, instance.bindings)
    own = {hypothesis for fact in context.facts for hypothesis in fact.hypotheses}
    for hypothesis in sorted(ours.hypotheses - own, key=lambda formula: formula.key):
        support = context.prove(hypothesis)
        if support is None:
            return None
        context.facts += [] if support in context.facts else [support]  # the next equation of the layer needs it too
        ours = cut(ours, hypothesis, support)
    return ours


def _usable_claim(result: Result, claim: str | None) -> str:
    names = list(result.claims)
    name = names[0] if claim is None and len(names) == 1 else claim
    if name is None or name not in names:
        raise InputError(f"say which claim of {result.id} to use; it has {', '.join(names)}")
    if speaks_of_network(result.claims[name].formula):
        raise InputError(f"'{name}' is about the network of {result.id}; make that result a part of this network")
    return name


class Script:
    """What a result's `proof` function receives. Each fact shown is there for later steps and for the claims."""

    def __init__(self, result: Result, context: Context, proof_of: Callable[[Result, str], Proof | None]) -> None:
        self._result, self._proof_of = result, proof_of
        self.context = context
        self.steps: list[Step] = []
        self.failures: list[Failure] = []
        self.failed_hints: list[Failure] = []
        self._facts, self._lines = list[Term](), list[Term]()  # the hints of the step in hand
        self._missed: dict[int, Term | None] = {}  # by their places; None once a hint has held in some case

    @property
    def seconds(self) -> float:
        return crowding() * (SECONDS_AFTER_FAILURE if self.failures else SECONDS_PER_STEP)

    def have(self, formula: Term, using: Using = ()) -> Term:
        """Show a formula. `using` lists facts at points and smaller steps; it may be a function of the formula's
        leading variables."""
        goal = self._formula(formula)
        return self._record("have", goal, lambda context: _guided(context, using).prove(goal, self._hints(using)))

    def induct(self, formula: Term, using: Using = ()) -> Term:
        """Show `forall(Naturals, ...)`, or over any other range of integers, by induction."""
        goal = self._formula(formula)
        if goal.op != "forall" or not goal.bound[0].integer or not goal.bound[0].sign:
            raise InputError("induction needs a formula such as forall(Naturals, lambda t: ...)")
        return self._record(
            "induct", goal, lambda context: by_induction(_guided(context, using), goal, self._hints(using))
        )

    def use(
        self, other: Used | Callable[..., Used], claim: str | None = None, *, over: Any = None, when: Any = None
    ) -> Term:
        """Take a claim of another result, as in `p.use(lemma.at(alpha=2 * a), "1")`. Its hypotheses are shown here.

        With `over`, `other` is a function, and the claim is taken for all its arguments, as in `forall`. With
        `when`, a formula or a function like `other`, it is taken only where that holds.
        """
        if isinstance(other, str):
            raise InputError(f"use takes the result itself; `attnproof show {other}` prints how to import it")
        if callable(other) != (over is not None):
            raise InputError("a function and over= go together, as in p.use(lambda k: lemma.at(a=a(k)), over=K)")
        if isinstance(over, Ranged):
            raise InputError("over= takes a count or a space; for tokens write over=N, and H.train[k] in the function")
        if callable(other) and not isinstance(over, Space | tuple) and term(over) is ONE:  # it has no bound variable
            return self.use(other(ONE), claim, when=when(ONE) if callable(when) else when)
        taken: list[tuple[Result, str]] = []

        def instance_at(*values: Term) -> Instance:
            found = other(*values) if callable(other) else other
            if not isinstance(found, Instance) and not hasattr(found, "claims"):
                raise InputError(f"use takes a result, or result.at(...), not {found!r}")
            return (found if isinstance(found, Instance) else Instance(found, {})).on(self._result.tokens)

        def statement(*values: Term) -> Term:
            instance = instance_at(*values)
            taken.append((instance.result, _usable_claim(instance.result, claim)))
            claimed = substitute(instance.result.claims[taken[0][1]].formula, instance.bindings)
            return claimed if when is None else implies(condition(*values), claimed)

        def condition(*values: Term) -> Term:
            return self._formula(when(*values) if callable(when) else when)

        def shown(context: Context, goal: Term, values: tuple[Term, ...]) -> Proof | None:
            if len(values) == (len(parameter_names(other)) if callable(other) else 0):
                within = context if when is None else context.assuming(condition(*values))
                within = within.knowing(at_points(within.facts, values))
                ours = proof and carried_over(within, proof, instance_at(*values))
                return ours if when is None else ours and restate(goal, rules.discharge(condition(*values), ours))
            x, body = context.opened(goal)
            if isinstance(over, Space | tuple):
                inner = shown(context, body, (*values, x))
            else:
                inner = shown(context.assuming(body.args[0]), body.args[1], (x,))
                inner = inner and rules.discharge(body.args[0], inner)
            return inner and restate(goal, rules.generalise(x, inner))

        if callable(other):
            statement.__wrapped__ = other  # type: ignore[attr-defined]
        goal = forall(over, statement) if callable(other) else statement()
        result, name = taken[0]
        proof = self._proof_of(result, name)
        note = "" if proof else f"claim '{name}' of {result.id} is not proved, so it cannot be used"
        return self._record("use", goal, lambda context: shown(context, goal, ()), f"{result.id}:{name}", note)

    def _formula(self, formula: Any) -> Term:
        tokens = self._result.tokens
        return tokens.about_every_token(as_formula(formula)) if tokens else as_formula(formula)

    def _hints(self, using: Using) -> Hints:
        def hints(context: Context, fixed: Sequence[Term]) -> Iterator[Proof]:
            if callable(using) and len(parameter_names(using)) > len(fixed):
                raise InputError(
                    f"using= takes {len(parameter_names(using))} variables, but the formula has {len(fixed)}"
                )
            self._facts, self._lines = [], []
            listed = using(*fixed[: len(parameter_names(using))]) if callable(using) else using
            for place, hint in enumerate(listed):
                formula = self._formula(hint.fact if isinstance(hint, At) else hint)
                if any(step.formula is formula and step.proof is None for step in self.steps):
                    raise NotShown  # it rests on a step that failed, and the search would only fail again
                proof = context.prove(formula)
                self._missed[place] = self._missed.get(place, formula) if proof is None else None
                if proof is not None:
                    try:
                        proof = specialised(proof, hint.points, context.facts) if isinstance(hint, At) else proof
                    except RuleError as error:
                        raise InputError(str(error)) from None
                    context = context.knowing([proof])
                    self._facts += [self._formula(hint.fact)] if isinstance(hint, At) else []
                    self._lines += [] if isinstance(hint, At) else [proof.statement]
                    yield proof

        return hints

    def _record(
        self, kind: Any, goal: Term, attempt: Callable[[Context], Proof | None], origin: str = "", note: str = ""
    ) -> Term:
        context, proof = Context(self.context.facts, Trail()), None
        self._facts, self._lines, self._missed = [], [], {}
        with time_limit(self.seconds):
            proof = attempt(context)
        self.steps.append(
            Step(kind, goal, here(), proof, origin, len(self.steps), tuple(self._facts), tuple(self._lines))
        )
        missed = (hint for hint in self._missed.values() if hint is not None)
        self.failed_hints += (Failure(hint, here(), note="this part of using= was not shown") for hint in missed)
        if proof is None:
            remaining = goal if context.trail.remaining is None else context.trail.remaining
            self.failures.append(Failure(remaining, here(), note=note or "this step of the proof was not shown"))
        else:
            self.context = self.context.knowing([proof])
        return goal
