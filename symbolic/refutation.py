"""The search for a point that breaks a claim, or where one of its terms is undefined."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from .derivation import Derivation
from .kernel.balls import Undecided
from .kernel.clock import time_limit
from .kernel.definedness import Condition
from .kernel.evaluate import Point
from .kernel.terms import Term
from .kernel.verdicts import Problem, speaks_of_network
from .printing import plain_name
from .records import Failure, Sampling
from .search.explorer import Explorer
from .wellposed import undefined_point

Search = Callable[[Problem, Explorer], Point | None]
SECONDS_PER_SEARCH = 30.0


def undefined_at(derivation: Derivation, needs: Sequence[Condition], search: Search) -> tuple[Condition, Point] | None:
    """A condition that speaks of the network is first tried without its guard, and then by running the network."""

    def without_guards(formula: Term) -> Term:
        return (
            without_guards(formula.args[1])
            if formula.op == "implies" and speaks_of_network(formula.args[0])
            else formula
        )

    unguarded: dict[Condition, Condition] = {}
    for need in needs:
        if not speaks_of_network((inner := need.under(without_guards)).formula):
            unguarded.setdefault(inner, need)
    if found := undefined_point(derivation.hypotheses, derivation.usable, list(unguarded), derivation.explorer):
        return unguarded[found[0]], found[1]
    for need in [need for need in needs if speaks_of_network(need.formula)][:4]:
        if (point := counterexample(derivation, derivation.result.problem(need.formula), search)[0]) is not None:
            return need, point
    return None


def counterexample(
    derivation: Derivation, problem: Problem, search: Search, failure: Failure | None = None
) -> tuple[Point | None, Sampling]:
    """`failure` is where the attempt at a proof stopped."""
    explorer = derivation.points
    point: Point | None = None
    with time_limit(SECONDS_PER_SEARCH), suppress(Undecided):
        point = next(filter(problem.is_refuted_by, derivation.result.points), None)
        if point is None and (problem.about_output or problem.about_sizes):
            point = search(problem, explorer)
        elif point is None:
            point = explorer.counterexample(problem.claim, problem.is_refuted_by)
    sizes = ({plain_name(symbol): size for symbol, size in each.items()} for each in explorer.sizes_tried if each)
    return point, Sampling(tuple(sizes), explorer.draws, explorer.seed)
