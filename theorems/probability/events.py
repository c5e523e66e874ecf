"""Proof steps about events. An event is a function from an outcome to a formula."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.probability.measure import monotone, split, union

Event = Callable[[Term], Term]
Variable = Callable[[Term], Operand]


def in_the_mean(p: Script, smaller: Variable, larger: Variable) -> Term:
    """E[smaller] <= E[larger], from the same for each outcome."""
    return p.use(monotone.at(X=lambda o: smaller(o), Y=lambda o: larger(o)))


def within_unit_interval(p: Script, event: Event) -> None:
    """0 <= P[event] <= 1."""
    in_the_mean(p, lambda o: 0, lambda o: indicator(event(o)))
    in_the_mean(p, lambda o: indicator(event(o)), lambda o: 1)


def covered(p: Script, event: Event, *cases: Event) -> Term:
    """P[event] <= the sum of P[case], where the event implies one of the cases."""
    return in_the_mean(p, lambda o: indicator(event(o)), lambda o: sum(indicator(case(o)) for case in cases))


def likely(p: Script, event: Event, *failures: Event) -> Term:
    """P[event] >= 1 - the sum of P[failure], where the event holds unless one of the failures does."""
    return in_the_mean(p, lambda o: 1 - sum(indicator(each(o)) for each in failures), lambda o: indicator(event(o)))


def union_bound(p: Script, count: Operand, good: Callable[[Term, Term], Term], each: Operand) -> Term:
    """P[not good(o, j) for some j] <= count * each, where P[not good(o, j)] <= each is known for all j."""

    def flag(o: Term, j: Term) -> Term:
        return indicator(~good(o, j))

    def some_fail(o: Term) -> Term:
        return ~forall(count, lambda j: good(o, j))

    def no_flag(o: Term) -> Term:
        return forall(count, lambda j: flag(o, j) < 1)

    p.use(lambda j: monotone.at(X=lambda o: indicator(flag(o, j) >= 1), Y=lambda o: flag(o, j)), over=count)
    p.use(union.at(n=count, V=lambda o: vector(count, lambda j: flag(o, j)), delta=each))
    p.have(forall(Outcomes, lambda o: implies(no_flag(o), forall(count, lambda j: good(o, j)))))
    covered(p, some_fail, lambda o: ~no_flag(o))
    return p.have(probability(some_fail) <= count * each)


def split_on(p: Script, value: Variable, bad: Event, bound: Variable, rare: Operand, second_moment: Operand) -> Term:
    """E[value] <= E[bound] + sqrt(second_moment * rare), where 0 <= bound, and value <= bound off the bad event."""
    covered(p, lambda o: indicator(bad(o)) >= 1, bad)
    return p.use(
        split.at(X=lambda o: value(o), Y=lambda o: indicator(bad(o)), G=lambda o: bound(o), eta=rare, s=second_moment)
    )
