"""The search for a point that breaks a claim, or where one of its terms is undefined."""

from collections.abc import Callable, Sequence
from functools import partial

from ..kernel.clock import work_limit
from ..kernel.evaluate import Point
from ..kernel.logic.definedness import Condition
from ..kernel.logic.terms import Term, conjunction
from ..kernel.verdicts import Problem, is_undefined_at, speaks_of_network
from ..sampling.hunt import SECONDS, Hunt
from ..sampling.samples import guessing
from ..syntax.printing import plain_name
from .derivation import Derivation
from .lifting import leads
from .records import Failure, Sampling
from .wellposed import undefined_point

Search = Callable[[Problem, Hunt], Point | None]
SECONDS_PER_POINT = 30.0  # for the author's own


def undefined_at(derivation: Derivation, needs: Sequence[Condition], search: Search) -> tuple[Condition, Point] | None:
    """The claims of a result share most of their conditions, so each list of them is searched once."""
    known = derivation.undefined_at
    direct = tuple(need for need in needs if not speaks_of_network(need.formula))
    for group in (direct, tuple(need for need in needs if need not in direct)):
        if group and group not in known:
            known[group] = _undefined_at(derivation, group, search)
        if group and known[group] is not None:
            return known[group]
    return None


def _without_guards(formula: Term) -> Term:
    guarded = formula.op == "implies" and speaks_of_network(formula.args[0])
    return _without_guards(formula.args[1]) if guarded else formula


def _undefined_at(derivation: Derivation, needs: Sequence[Condition], search: Search) -> tuple[Condition, Point] | None:
    """A condition that speaks of the network is first tried without its guard, and then by running the network."""
    result, hypotheses, usable = derivation.result, derivation.hypotheses, derivation.usable

    def broken(point: Point) -> Condition | None:
        for need in needs:
            with guessing():
                whole = result.problem(need.formula).completed(point) if speaks_of_network(need.formula) else point
                if is_undefined_at(hypotheses, frozenset(usable), need, whole):
                    return need
        return None

    unguarded = dict.fromkeys(need.under(_without_guards) for need in needs)
    plain = [need for need in unguarded if not speaks_of_network(need.formula)]
    with work_limit(SECONDS):
        found = undefined_point(hypotheses, usable, plain, derivation.explorer)
        for point in (*(found[1:] if found else ()), *result.points):
            if (need := broken(point)) is not None:
                return need, point
    formulas = [need.formula | need.weakest if need.weakest.args else need.formula for need in needs]
    problem = Problem(tuple(usable), conjunction(formulas), result.problem(formulas[0]).network)
    explorer = derivation.points if len(usable) == len(hypotheses) else derivation.explorer(usable)
    hunt = Hunt(explorer, problem, lambda p: broken(p) is not None, partial(leads, formulas[:4], usable), SECONDS / 2)
    if (witness := search(problem, hunt)) is not None and (need := broken(witness)) is not None:
        return need, witness
    return None


def counterexample(
    derivation: Derivation, problem: Problem, search: Search, failure: Failure | None = None, *, briefly: bool = False
) -> tuple[Point | None, Sampling]:
    """`failure` is where the attempt at a proof stopped. A claim that has a proof is searched only `briefly`."""
    explorer = derivation.points
    with work_limit(SECONDS_PER_POINT):
        if (own := next(filter(problem.is_refuted_by, derivation.result.points), None)) is not None:
            return own, Sampling((), 0, explorer.seed)
    goals = [*([failure.goal] if failure else []), problem.with_sizes(problem.claim)]
    hunt = Hunt(explorer, problem, problem.is_refuted_by, None if briefly else partial(leads, goals, derivation.usable))
    point, covered = search(problem, hunt), hunt.coverage
    sizes = ({plain_name(symbol): size for symbol, size in each.items()} for each in covered.sizes if each)
    return point, Sampling(tuple(sizes), covered.draws, explorer.seed, cut_short=not covered.finished)
