"""Whether one statement says as much as another.

Two proved statements entail each other, so entailment tells nothing. They are taken apart into clauses, and each old
clause needs a new one about the same quantity, on at least the same values, with a bound that is no worse.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, permutations
from typing import NamedTuple

from ..kernel.errors import InputError, RuleError
from ..kernel.evaluate import Point
from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import canonical, normal, same
from ..kernel.logic.operators import RELATIONS
from ..kernel.logic.substitution import expand, open_binder, substitute, with_args
from ..kernel.logic.terms import Domain, Symbol, Term, equal, fresh, make, subterms, variable
from ..sampling.limits import conjuncts
from .bounds import Outcome, Relation, relation

Follows = Callable[[Term, Sequence[Term]], Outcome]  # a goal, and what it may rest on
_NEGATED = {"le": "gt", "lt": "ge", "ge": "lt", "gt": "le", "eq": "ne", "ne": "eq"}
_ARITHMETIC = ("num", "add", "mul", "div")
SHOWN, OPEN = Outcome(True), Outcome(False)
LOST = Outcome(False, {})  # by its form: there is no point to show


class Clause(NamedTuple):
    """For all `variables` that meet the `conditions`, the `core` holds."""

    variables: tuple[Term, ...]
    conditions: tuple[Term, ...]
    core: Term


def clauses(formula: Term, variables: tuple[Term, ...] = (), conditions: tuple[Term, ...] = ()) -> Iterator[Clause]:
    if formula.op == "and":
        yield from (clause for part in formula.args for clause in clauses(part, variables, conditions))
    elif formula.op == "implies":
        yield from clauses(formula.args[1], variables, (*conditions, formula.args[0]))
    elif formula.op == "forall":
        (bound,) = formula.bound
        own = fresh(bound.data.name, bound.data.domain, bound.shape)
        yield from clauses(open_binder(formula, own), (*variables, own), conditions)
    else:
        parts = (formula, *conditions)
        used = (v for v in variables if any(v.data in part.free for part in parts))
        yield Clause(tuple(used), conditions, _without_negation(formula))


def _without_negation(core: Term) -> Term:
    inner = core.args[0] if core.op == "not" else core
    is_scalar_relation = inner.op in RELATIONS and not inner.args[0].shape
    return make(_NEGATED[inner.op], *inner.args) if inner is not core and is_scalar_relation else core


def _alike(a: Term, b: Term) -> bool:
    """Up to the names of bound variables. Unlike `same`, this tells two true formulas apart."""

    def anonymous(node: Term, depth: int = 0) -> Term:
        if not node.height:
            return node
        names = {
            v.data: variable(f"v{n}", v.data.domain, v.shape, "anonymous") for n, v in enumerate(node.bound, depth)
        }
        args = (anonymous(substitute(arg, names), depth + len(names)) for arg in node.args)
        return make(node.op, *args, data=node.data, shape=node.shape, bound=tuple(names.values()))

    return a is b or anonymous(expand(a)) is anonymous(expand(b))


def _same(a: Term, b: Term) -> bool:
    with suppress(RuleError):
        return a is b or (a.shape == b.shape and same(a, b))
    return _alike(a, b)


def _best(outcomes: Iterator[Outcome]) -> Outcome:
    """Shown if any is. Otherwise open if any is, and else the loss that has a point to show."""
    missed = []
    for outcome in outcomes:
        if outcome.proved:
            return outcome
        missed.append(outcome)
    return min(missed, key=lambda each: (each.witness is not None, not each.witness), default=LOST)


def _every(outcomes: Iterator[Outcome]) -> Outcome:
    missed = [outcome for outcome in outcomes if not outcome.proved]
    return min(missed, key=lambda each: (each.witness is None, not each.witness), default=SHOWN)


class _Judge:
    def __init__(self, follows: Follows, hypotheses: Sequence[Term], sizes: frozenset[Symbol]) -> None:
        self._from, self._hypotheses, self._sizes = follows, hypotheses, sizes

    def _follows(self, goal: Term, conditions: Sequence[Term]) -> Outcome:
        return self._from(goal, [*self._hypotheses, *conditions])

    def _is_no_restriction(self, condition: Term, theirs: Clause) -> Outcome:
        """One on what the clause speaks of may hold only because the clause does, and then it assumes the clause."""
        found = self._follows(condition, theirs.conditions)
        is_on_subject = any(not symbol.domain.integer for symbol in condition.free & theirs.core.free)
        if found.proved and is_on_subject and not self._from(condition, theirs.conditions).proved:
            return LOST if self._from(theirs.core, [*theirs.conditions, condition]).proved else OPEN
        return found

    def covers(self, ours: Sequence[Clause], theirs: Sequence[Clause]) -> Outcome:
        """Whether each of their clauses has one of ours that says as much."""
        return _every(self._clause(ours, clause) for clause in theirs)

    def _clause(self, ours: Sequence[Clause], theirs: Clause) -> Outcome:
        placed = [each for clause in ours for each in _placed(clause, theirs)]
        whole = make("and", theirs.core, *theirs.conditions)
        if any(_alike(make("and", each.core, *each.conditions), whole) for each in placed):
            return SHOWN
        return _best(self._with_content(each, theirs, self._under_conditions(each, theirs)) for each in placed)

    def _with_content(self, ours: Clause, theirs: Clause, found: Outcome) -> Outcome:
        """A clause that holds with no hypothesis at all cannot stand in for one that needs them."""

        def is_idle(clause: Clause) -> bool:
            return self._from(clause.core, clause.conditions).proved

        return OPEN if found.proved and not _is_output(ours.core) and is_idle(ours) and not is_idle(theirs) else found

    def _under_conditions(self, ours: Clause, theirs: Clause) -> Outcome:
        if any(_same(ours.core, part) for each in ours.conditions for part in conjuncts([each])):
            return OPEN  # it assumes what it says
        core = self._core(ours.core, theirs.core, theirs.conditions)
        if core.witness is not None:
            return core
        return _every(iter([core, *(self._is_no_restriction(condition, theirs) for condition in ours.conditions)]))

    def _core(self, ours: Term, theirs: Term, conditions: Sequence[Term]) -> Outcome:
        if _alike(ours, theirs):
            return SHOWN
        if ours.op == "or":
            return _every(self._case(case, theirs, conditions) for case in ours.args)
        if theirs.op == "or":
            return _best(self._case(ours, case, conditions) for case in theirs.args)
        if ours.op not in RELATIONS or theirs.op not in RELATIONS:
            return LOST if ours.op != theirs.op else OPEN
        if ours.args[0].shape != theirs.args[0].shape:
            return LOST
        if theirs.op in ("eq", "ne"):
            return self._equation(ours, theirs, conditions) if ours.op == theirs.op else LOST
        if ours.op == "eq":
            return _best(
                self._inequality(make("le", *sides), theirs, conditions) for sides in (ours.args, ours.args[::-1])
            )
        return LOST if ours.op == "ne" else self._inequality(ours, theirs, conditions)

    def _case(self, ours: Term, theirs: Term, conditions: Sequence[Term]) -> Outcome:
        return self.covers(list(clauses(ours)), list(clauses(theirs, (), tuple(conditions))))

    def _equation(self, ours: Term, theirs: Term, conditions: Sequence[Term]) -> Outcome:
        left, right = theirs.args
        if _same(left, right):  # an identity says something only as it is written
            return SHOWN if _alike(with_args(ours, *ours.args[::-1]), theirs) else LOST if _alike(*ours.args) else OPEN
        for own, other in (ours.args, ours.args[::-1]):
            if _same(own - other, left - right):
                return SHOWN
            if own is left and left.is_variable and left.data in self._sizes:  # an exact size is its own bound
                return self._follows(other <= right, conditions)
            if _same(own, left) and _is_output(left) and not _is_output(other) and not _is_output(right):
                return self._follows(equal(other, right), conditions)
        return LOST

    def _move(
        self, inner: Term, outer: Term, is_strict: bool, old: Term, theirs: Term, conditions: Sequence[Term]
    ) -> Outcome:
        """Whether the side `old` has moved inward. The hypotheses may pin what is bounded, as the claim itself does."""
        move = inner < outer if is_strict else inner <= outer
        found = self._follows(move, conditions)
        if not found.proved or _same(inner, outer) or self._from(move, ()).proved:
            return found
        is_a_toss_up = old is _sides(theirs)[0] and len(set(map(_weight, theirs.args))) == 1
        is_pinned = old is _quantity(theirs) or (is_a_toss_up and self._follows(outer <= inner, conditions).proved)
        return OPEN if is_pinned else found

    def _inequality(self, ours: Term, theirs: Term, conditions: Sequence[Term]) -> Outcome:
        (small, large), (old_small, old_large) = _sides(ours), _sides(theirs)
        needs_room = theirs.op in ("lt", "gt") and ours.op in ("le", "ge")
        keeps_small, keeps_large = _same(small, old_small), _same(large, old_large)
        if _alike(small, large) and not _alike(old_small, old_large):
            return LOST
        if _same(small, large) and not _same(old_small, old_large):
            return OPEN
        if keeps_small and keeps_large and _same(small, large):  # an identity says something only as it is written
            return SHOWN if _alike(small, old_small) and _alike(large, old_large) and not needs_room else OPEN
        if (keeps_small and keeps_large) or _is_rearranged((small, large), (old_small, old_large)):
            return LOST if needs_room else SHOWN
        if keeps_small or keeps_large:
            inner, outer = (large, old_large) if keeps_small else (old_small, small)
            inward = self._move(inner, outer, needs_room, old_large if keeps_small else old_small, theirs, conditions)
            return OPEN if inward.proved and not _shares_subject(ours, theirs) else inward
        if not _shares_subject(ours, theirs):
            return LOST
        moves = (large, old_large, needs_room, old_large), (old_small, small, False, old_small)
        if all(self._move(*move, theirs, conditions).proved for move in moves):
            return SHOWN
        # One side's loss may be the other's gain, which shows a loss and never a gain.
        return self._follows(large - small <= old_large - old_small, conditions)._replace(proved=False)


def _sides(inequality: Term) -> tuple[Term, Term]:
    left, right = inequality.args
    return (left, right) if inequality.op in ("le", "lt") else (right, left)


def _is_output(side: Term) -> bool:
    return any(symbol.origin == "output" for symbol in side.free)


def _quantity(inequality: Term) -> Term:
    """The side that is bounded: the one with outputs, or else with data, or else the left one unless it is a number."""
    return max(inequality.args, key=_weight)


def _weight(side: Term) -> tuple[bool, ...]:
    return (
        _is_output(side),
        any(s.shape or s.ranges for s in side.free),
        any(node.op not in _ARITHMETIC for node in subterms(side)),
    )


def _shares_subject(ours: Term, theirs: Term) -> bool:
    """A true bound can be put in place of what it bounds, and the other way round. Neither makes a claim stronger."""
    quantity = _quantity(theirs)
    for side, old, other in zip(_sides(ours), _sides(theirs), reversed(_sides(theirs)), strict=True):
        if _same(side, old):
            continue
        if (side.free - old.free) & other.free:
            return False
        if old is quantity and (side.free != old.free or _sequences(side) != _sequences(old) or not _keeps(side, old)):
            return False
    return True


def _keeps(side: Term, old: Term) -> bool:
    """Whether `old` still stands in `side`, as x does in abs(x) and in 2*x + y."""
    with suppress(RuleError):
        if normal(old).keys() - {()} <= normal(side).keys():
            return True
    return any(_same(part, old) for part in subterms(expand(side)) if part.free <= old.free and not part.is_formula)


def _sequences(side: Term) -> set[Term]:
    anywhen = variable("t", Domain.INTEGER, role="anonymous")
    return {
        canonical(with_args(node, anywhen, *node.args[1:])) for node in subterms(expand(side)) if node.op == "iterate"
    }


def _is_rearranged(ours: tuple[Term, Term], theirs: tuple[Term, Term]) -> bool:
    """With terms moved across, or with both sides multiplied by one positive number."""
    with suppress(RuleError):
        new, old = ([normal(side) for side in sides] for sides in (ours, theirs))
        if old[0] == old[1] or not {*old[0], *old[1]} <= {*new[0], *new[1], ()}:  # what cancels was part of the claim
            return False
        if same(ours[1] - ours[0], theirs[1] - theirs[0]):
            return True
        if new[1] and old[1] and (ratio := P.ordered(new[1])[0][1] / P.ordered(old[1])[0][1]) > 0:
            return new == [P.scale(side, ratio) for side in old] and all(old)
    return False


def _placed(ours: Clause, theirs: Clause) -> Iterator[Clause]:
    """Our clause in their variables, in each way in which our spaces hold theirs."""
    for values in islice(permutations(theirs.variables, len(ours.variables)), 120):
        bindings: dict[Symbol, Term] = {}
        for own, value in zip(ours.variables, values, strict=True):
            shape = tuple(substitute(size, bindings) for size in own.shape)
            if shape == value.shape and own.sign <= value.sign and own.integer <= value.integer:
                bindings[own.data] = value
        with suppress(InputError):
            if len(bindings) == len(values):
                yield Clause(
                    values, tuple(substitute(c, bindings) for c in ours.conditions), substitute(ours.core, bindings)
                )


def compare_statements(
    old: Sequence[Term], new: Sequence[Term], follows: Follows, hypotheses: Sequence[Term], sizes: frozenset[Symbol]
) -> tuple[Relation, Point | None]:
    """The witness is a point where a new bound is the worse. `sizes` are the symbols for a network's sizes."""
    judge = _Judge(follows, hypotheses, sizes)
    before, after = ([clause for part in side for clause in clauses(part)] for side in (old, new))
    return relation(judge.covers(after, before), judge.covers(before, after))
