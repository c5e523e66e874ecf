"""The author's part of a proof, taken down as data. Nothing is proved here, and nothing later runs their code."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..kernel.clock import unmetered
from ..kernel.errors import InputError
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import open_binder, substitute
from ..kernel.logic.terms import ONE, ZERO, Term, implies, term
from ..kernel.verdicts import speaks_of_network
from ..networks.instances import Instance
from ..run import current
from ..syntax.language import Ranged, Space, as_formula, forall, parameter_names
from ..syntax.location import here, is_toolkit
from .hints import Named, Using, Values, leading, named
from .links import Link, conclusion, links_of
from .results import Result

Used = Result | Instance[Result]
MOST_RESULTS = 2000  # whose steps and proofs a run keeps


class Scope(NamedTuple):
    """The variables that a step is taken for, each with its upper limit if it has one; and its `when=`."""

    variables: tuple[tuple[Term, Term | None], ...] = ()
    condition: Term | None = None

    @property
    def values(self) -> Values:
        return tuple(variable for variable, _ in self.variables)


@dataclass(frozen=True)
class Written:
    """One step."""

    kind: Literal["have", "calc", "induct", "use"]
    formula: Term
    source: str
    using: Named = Named()  # noqa: RUF009
    hides_facts: bool = False  # other than those that it names
    scope: Scope = Scope()  # noqa: RUF009
    links: tuple[Link, ...] = ()
    lemma: Instance[Result] | None = None
    claim: str = ""  # of the lemma

    @property
    def hints(self) -> dict[tuple[int, int], Term]:
        """By the link of the chain, or 0, and the number in the list. The prover may not have needed to look."""
        lists = enumerate((self.using, *(link.using for link in self.links)))
        cases = ((link, hints) for link, using in lists for _, hints in using.cases if not isinstance(hints, str))
        return {(link, number): hint.fact for link, hints in cases for number, hint in enumerate(hints, 1)}


class Transcript(NamedTuple):
    """Stands for the proof function of a result that came from another process."""

    steps: tuple[Written, ...]

    def __call__(self, script: Script) -> None:
        script.written += self.steps


def written_steps(result: Result) -> tuple[Written, ...]:
    """The proof function runs once."""

    def run() -> tuple[Written, ...]:
        script = Script(result)
        with unmetered():
            if result.proof is not None and isinstance(steps := result.proof(script), Iterator):
                deque(steps, maxlen=0)  # a generator has yet to run
        return tuple(script.written)

    return current().table(Script, MOST_RESULTS).kept(result, run)


def results_behind(*results: Result) -> set[Result]:
    """These, and all that their proofs and networks use, directly or not."""
    found, pending = set[Result](), list(results)
    while pending:
        if (result := pending.pop()) not in found:
            found.add(result)
            built = result.construction
            pending += (step.lemma.result for step in written_steps(result) if step.lemma)
            pending += (*(each.result for each in built.borrowed.values()), *built.inlined) if built else ()
            pending += (*(each.result for each in result.guarantees), *filter(None, [result.restates]))
    return found


def _usable_claim(result: Result, claim: str | None) -> str:
    names = list(result.claims)
    name = names[0] if claim is None and len(names) == 1 else claim
    if name is None or name not in names:
        raise InputError(f"say which claim of {result.id} to use; it has {', '.join(names)}")
    if speaks_of_network(result.claims[name].formula):
        raise InputError(f"'{name}' is about the network of {result.id}; make that result a part of this network")
    return name


class _Subject:
    """What a step is about. With `over=`, it and `when=` may be functions of the variables."""

    def __init__(self, subject: Any, over: Any, when: Any, resolve: Callable[[Any], Term]) -> None:
        if callable(subject) != (over is not None):
            raise InputError("a function and over= go together, as in p.use(lambda k: lemma.at(a=a(k)), over=K)")
        if isinstance(over, Ranged):
            raise InputError("over= takes a count or a space; for tokens write over=N, and H.train[k] in the function")
        if callable(subject) and not isinstance(over, Space | tuple) and term(over) is ONE:  # it binds no variable
            subject, over, when = subject(ONE), None, when(ONE) if callable(when) else when
        self._subject, self._over, self._when, self._resolve = subject, over, when, resolve

    def _condition(self, values: Values) -> Term | None:
        if self._when is None:
            return None
        return self._resolve(self._when(*values) if callable(self._when) else self._when)

    def stated(self, read: Callable[[Any], Any], says: Callable[[Any], Term]) -> tuple[Term, Scope, Any]:
        """The step's formula, its scope, and the subject as `read` takes it there."""

        def under(values: Values, found: Any) -> Term:
            return says(found) if (condition := self._condition(values)) is None else implies(condition, says(found))

        if self._over is None:
            return under((), found := read(self._subject)), Scope((), self._condition(())), found

        def at(*values: Term) -> Term:
            return under(values, read(self._subject(*values)))

        at.__wrapped__ = self._subject  # type: ignore[attr-defined]
        whole = rest = forall(self._over, at)
        scope = Scope()
        for _ in parameter_names(self._subject):
            x, rest = leading(rest, scope.values)
            limit, rest = rest.args if self._has_limit(x, rest) else (None, rest)
            scope = Scope((*scope.variables, (x, limit)))
        return whole, Scope(scope.variables, self._condition(scope.values)), read(self._subject(*scope.values))

    def _has_limit(self, x: Term, formula: Term) -> bool:
        """A count gives one. So does `forall`, where it takes one out of the condition and before the next variable."""
        is_moved = self._when is not None and x.integer and formula.op == "implies" and formula.args[1].op == "forall"
        return is_moved or not isinstance(self._over, Space | tuple)


class Script:
    """What a result's `proof` function receives. Each fact shown is there for later steps and for the claims."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self.written: list[Written] = []

    def have(self, formula: Term, using: Using = (), *, only: Using | None = None) -> Term:
        """Show a formula. `using` lists facts at points and smaller steps; it may be a function of the formula's
        leading variables. `only` is the same, and hides every other fact from the step."""
        goal = self._formula(formula)
        return self._write("have", goal, **self._hints(using, only, [(goal, ())]))

    def induct(self, formula: Term, using: Using = (), *, only: Using | None = None) -> Term:
        """Show `forall(Naturals, ...)`, or over any other range of integers, by induction."""
        goal = self._formula(formula)
        if goal.op != "forall" or not (n := goal.bound[0]).integer or not n.sign:
            raise InputError("induction needs a formula such as forall(Naturals, lambda t: ...)")
        first = ONE if n.sign == Sign.POSITIVE else ZERO
        cases = [(open_binder(goal, first), (first,)), (open_binder(goal, n + 1), (n,))]
        return self._write("induct", goal, **self._hints(using, only, cases))

    def calc(self, *chain: Any, over: Any = None, when: Any = None) -> Term:
        """Show a chain link by link, and keep its two ends: `p.calc(a, ("<=", b, at(fact, x)), ("=", c, "why"))`.

        With `over`, give one function that returns the chain as a list. `over` and `when` are as in `use`.
        """
        subject = _Subject(chain[0] if len(chain) == 1 else chain, over, when, self._formula)
        goal, scope, links = subject.stated(lambda listed: links_of(listed, self._formula), conclusion)
        return self._write("calc", goal, scope=scope, links=links)

    def use(
        self, other: Used | Callable[..., Used], claim: str | None = None, *, over: Any = None, when: Any = None
    ) -> Term:
        """Take a claim of another result, as in `p.use(lemma.at(alpha=2 * a), "1")`. Its hypotheses are shown here.

        With `over`, `other` is a function, and the claim is taken for all its arguments, as in `forall`. With
        `when`, a formula or a function like `other`, it is taken only where that holds.
        """
        if isinstance(other, str):
            raise InputError(f'use takes the result itself, such as find_result("{other}")')

        def instance(found: Any) -> Instance[Result]:
            if not isinstance(found, Instance | Result):
                raise InputError(f"use takes a result, or result.at(...), not {found!r}")
            return (found if isinstance(found, Instance) else found.at()).on(self._result.tokens)

        def claimed(lemma: Instance[Result]) -> Term:
            return substitute(lemma.result.claims[_usable_claim(lemma.result, claim)].formula, lemma.bindings)

        goal, scope, lemma = _Subject(other, over, when, self._formula).stated(instance, claimed)
        return self._write("use", goal, scope=scope, lemma=lemma, claim=_usable_claim(lemma.result, claim))

    def _formula(self, formula: Any) -> Term:
        tokens = self._result.tokens
        return tokens.about_every_token(as_formula(formula)) if tokens else as_formula(formula)

    def _hints(self, using: Using, only: Using | None, goals: list[Any]) -> dict[str, Any]:
        if only is not None and using:
            raise InputError("give using= or only=, not both")
        return {"using": named(using if only is None else only, goals, self._formula), "hides_facts": only is not None}

    def _write(self, kind: Any, goal: Term, **parts: Any) -> Term:
        is_ours = is_toolkit(getattr(self._result.proof, "__module__", None) or "")  # as `restated` writes one
        self.written.append(Written(kind, goal, self._result.location if is_ours else here(), **parts))
        return goal
