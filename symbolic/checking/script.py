"""The author's part of a proof: intermediate facts, chains, inductions, and the use of other results."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from ..claims.results import Result
from ..kernel import rules
from ..kernel.clock import spent, work_limit
from ..kernel.errors import InputError
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import substitute
from ..kernel.logic.terms import ONE, Term, implies, term
from ..kernel.rules import Proof
from ..kernel.verdicts import speaks_of_network
from ..networks.instances import Instance
from ..prover.inference import both, cut, restate
from ..syntax.language import Ranged, Space, as_formula, forall, parameter_names
from ..syntax.location import here, is_toolkit
from ..tactics.context import Context, Hints, Trail
from ..tactics.quantifiers import at_points
from .calculation import conclusion, end_to_end, links_of
from .named_facts import NamedFacts, Place, Using
from .records import Failure, Step

Used = Result | Instance[Result]
Way = Callable[[Context, NamedFacts], Proof | None]  # to prove one step
Values = tuple[Term, ...]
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


def _usable_claim(result: Result, claim: str | None) -> str:
    names = list(result.claims)
    name = names[0] if claim is None and len(names) == 1 else claim
    if name is None or name not in names:
        raise InputError(f"say which claim of {result.id} to use; it has {', '.join(names)}")
    if speaks_of_network(result.claims[name].formula):
        raise InputError(f"'{name}' is about the network of {result.id}; make that result a part of this network")
    return name


class _Scope:
    """The `over=` and `when=` of a step whose subject may be a function of the variables."""

    def __init__(self, subject: Any, over: Any, when: Any, resolve: Callable[[Any], Term]) -> None:
        if callable(subject) != (over is not None):
            raise InputError("a function and over= go together, as in p.use(lambda k: lemma.at(a=a(k)), over=K)")
        if isinstance(over, Ranged):
            raise InputError("over= takes a count or a space; for tokens write over=N, and H.train[k] in the function")
        if callable(subject) and not isinstance(over, Space | tuple) and term(over) is ONE:  # it binds no variable
            subject, over, when = subject(ONE), None, when(ONE) if callable(when) else when
        self._subject, self._over, self._when, self._resolve = subject, over, when, resolve

    def subject(self, values: Values) -> Any:
        return self._subject if self._over is None else self._subject(*values)

    def _condition(self, values: Values) -> Term:
        return self._resolve(self._when(*values) if callable(self._when) else self._when)

    def statement(self, body: Callable[[Values], Term]) -> Term:
        def at(*values: Term) -> Term:
            return body(values) if self._when is None else implies(self._condition(values), body(values))

        if self._over is None:
            return at()
        at.__wrapped__ = self._subject  # type: ignore[attr-defined]
        return forall(self._over, at)

    def prove(
        self, context: Context, goal: Term, body: Callable[[Context, Values], Proof | None], values: Values = ()
    ) -> Proof | None:
        if self._over is None or len(values) == len(parameter_names(self._subject)):
            if self._when is None:
                return (proof := body(context, values)) and restate(goal, proof)
            proof = body(context.assuming(self._condition(values)), values)
            return proof and restate(goal, rules.discharge(self._condition(values), proof))
        x, inside = context.opened(goal)
        if isinstance(self._over, Space | tuple) and not _is_limit(x, inside, self._when):
            proof = self.prove(context, inside, body, (*values, x))
        else:
            proof = self.prove(context.assuming(inside.args[0]), inside.args[1], body, (*values, x))
            proof = proof and rules.discharge(inside.args[0], proof)
        return proof and restate(goal, rules.generalise(x, proof))


def _is_limit(x: Term, formula: Term, when: Any) -> bool:
    """Whether `forall` has taken an upper limit on x out of the condition, and put it before the next variable."""
    return when is not None and x.integer and formula.op == "implies" and formula.args[1].op == "forall"


class Script:
    """What a result's `proof` function receives. Each fact shown is there for later steps and for the claims."""

    def __init__(self, result: Result, context: Context, proof_of: Callable[[Result, str], Proof | None]) -> None:
        self._result, self._proof_of = result, proof_of
        self.given = self.context = context
        self.steps: list[Step] = []
        self.failures: list[Failure] = []
        self.failed_hints: list[Failure] = []
        self._ways: list[Way] = []

    @property
    def seconds(self) -> float:
        return SECONDS_AFTER_FAILURE if self.failures else SECONDS_PER_STEP

    def have(self, formula: Term, using: Using = (), *, only: Using | None = None) -> Term:
        """Show a formula. `using` lists facts at points and smaller steps; it may be a function of the formula's
        leading variables. `only` is the same, and hides every other fact from the step."""
        goal = self._formula(formula)
        return self._record("have", goal, _way(lambda context, hints: context.prove(goal, hints), using, only))

    def induct(self, formula: Term, using: Using = (), *, only: Using | None = None) -> Term:
        """Show `forall(Naturals, ...)`, or over any other range of integers, by induction."""
        goal = self._formula(formula)
        if goal.op != "forall" or not goal.bound[0].integer or not goal.bound[0].sign:
            raise InputError("induction needs a formula such as forall(Naturals, lambda t: ...)")
        return self._record(
            "induct", goal, _way(lambda context, hints: by_induction(context, goal, hints), using, only)
        )

    def calc(self, *chain: Any, over: Any = None, when: Any = None) -> Term:
        """Show a chain link by link, and keep its two ends: `p.calc(a, ("<=", b, at(fact, x)), ("=", c, "why"))`.

        With `over`, give one function that returns the chain as a list. `over` and `when` are as in `use`.
        """
        scope = _Scope(chain[0] if len(chain) == 1 else chain, over, when, self._formula)
        goal = scope.statement(lambda values: conclusion(links_of(scope.subject(values))))
        shown, stuck = list[tuple[Term, str]](), list[str]()

        def way(context: Context, named: NamedFacts) -> Proof | None:
            def link_by_link(inner: Context, values: Values) -> Proof | None:
                links, proofs = links_of(scope.subject(values)), []
                shown[:] = [(link.formula, link.words) for link in links]
                for number, (formula, using, _) in enumerate(links, 1):
                    if self._formula(formula) is not formula:
                        raise InputError("a chain is about one token: write H.query.x, or H.train[k].x with over=N")
                    stuck[:] = [f"link {number} of this chain was not shown"]
                    if (proof := named.prove(inner, formula, using, number)) is None:
                        return None
                    proofs.append(proof)
                stuck.clear()
                return end_to_end(proofs)

            return scope.prove(context, goal, link_by_link)

        return self._record("calc", goal, way, notes=stuck, links=shown)

    def use(
        self, other: Used | Callable[..., Used], claim: str | None = None, *, over: Any = None, when: Any = None
    ) -> Term:
        """Take a claim of another result, as in `p.use(lemma.at(alpha=2 * a), "1")`. Its hypotheses are shown here.

        With `over`, `other` is a function, and the claim is taken for all its arguments, as in `forall`. With
        `when`, a formula or a function like `other`, it is taken only where that holds.
        """
        if isinstance(other, str):
            raise InputError(f'use takes the result itself, such as find_result("{other}")')
        scope, taken = _Scope(other, over, when, self._formula), list[tuple[Result, str]]()

        def instance_at(values: Values) -> Instance[Result]:
            if not isinstance(found := scope.subject(values), Instance | Result):
                raise InputError(f"use takes a result, or result.at(...), not {found!r}")
            return (found if isinstance(found, Instance) else found.at()).on(self._result.tokens)

        def claimed(values: Values) -> Term:
            instance = instance_at(values)
            taken.append((instance.result, _usable_claim(instance.result, claim)))
            return substitute(instance.result.claims[taken[0][1]].formula, instance.bindings)

        def carried(context: Context, values: Values) -> Proof | None:
            within = context.knowing(at_points(context.facts, values))
            return proof and carried_over(within, proof, instance_at(values))

        goal, (result, name) = scope.statement(claimed), taken[0]
        proof = self._proof_of(result, name)
        notes = [] if proof else [f"claim '{name}' of {result.id} is not proved, so it cannot be used"]
        return self._record(
            "use", goal, lambda context, _: scope.prove(context, goal, carried), f"{result.id}:{name}", notes
        )

    def again(self, step: Step, facts: Sequence[Proof], skipped: Collection[Place]) -> Proof | None:
        """Another attempt at a step, from these facts and without these hints. It leaves no trace."""
        named = NamedFacts(self._formula, (), skipped)
        proof = self._ways[step.number](Context(facts), named)
        return None if any(hint is not None for hint in named.missed.values()) else proof

    def _place(self) -> str:
        is_ours = is_toolkit(getattr(self._result.proof, "__module__", None) or "")  # as `restated` writes one
        return self._result.location if is_ours else here()

    def _formula(self, formula: Any) -> Term:
        tokens = self._result.tokens
        return tokens.about_every_token(as_formula(formula)) if tokens else as_formula(formula)

    def _record(
        self,
        kind: Any,
        goal: Term,
        way: Way,
        origin: str = "",
        notes: Sequence[str] = (),
        links: Sequence[tuple[Term, str]] = (),
    ) -> Term:
        """`way` may fill `notes` and `links` as it runs."""
        context, proof, source = Context(self.context.facts, Trail()), None, self._place()
        named = NamedFacts(self._formula, {step.formula for step in self.steps if step.proof is None})
        before = spent()
        with work_limit(self.seconds):
            proof = way(context, named)
        hints = {place: (hint.fact, hint.points) for place, hint in named.met.items() if named.missed[place] is None}
        self.steps.append(
            Step(kind, goal, source, proof, origin, len(self.steps), hints, tuple(links), spent() - before)
        )
        self._ways.append(way)
        missed = (hint for hint in named.missed.values() if hint is not None)
        self.failed_hints += (Failure(hint, source, note="this part of using= was not shown") for hint in missed)
        if proof is None:
            remaining = goal if context.trail.remaining is None else context.trail.remaining
            self.failures.append(
                Failure(remaining, source, note=next(iter(notes), "this step of the proof was not shown"))
            )
        else:
            self.context = self.context.knowing([proof])
        return goal


def _way(prove: Callable[[Context, Hints], Proof | None], using: Using, only: Using | None) -> Way:
    if only is None:
        return lambda context, named: prove(named.guided(context, using), named.hints(using))
    if using:
        raise InputError("give using= or only=, not both")
    return lambda context, named: prove(Context((), context.trail, guided=True), named.hints(only, 0, context.facts))
