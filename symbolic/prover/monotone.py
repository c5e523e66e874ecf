"""The derivative-sign rule: a goal that holds at one value of a variable, and only improves away from it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..kernel import rules
from ..kernel.errors import InputError, RuleError
from ..kernel.logic.calculus import derivative
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import expand, renamed, substitute
from ..kernel.logic.terms import ONE, ZERO, Domain, Term, free_symbols, subterms, use, variable
from ..kernel.rules import Proof
from ..sampling.limits import solve_for
from ..sampling.region import count
from .algebra import factors, is_transcendental, like, sides
from .chains import Prove
from .inference import both, by_arithmetic, by_cases, restate
from .knowledge import ROUNDING, Cautious, Setting
from .refine import easily


class Route(NamedTuple):
    """`gap` is the goal's larger side less its smaller one, with `x` in the place of `moving`."""

    moving: Term
    anchor: Term
    x: Term
    gap: Term


def routes(setting: Setting, goal: Term) -> list[Route]:
    """The routes that the sample points allow, the most promising first."""
    small, large = sides(expand(goal))
    inside = frozenset().union(*(node.free for node in subterms(small, large) if is_transcendental(node)))
    found = []
    for symbol in free_symbols(small, large):
        moving = use(symbol)
        domain = Domain.POSITIVE if symbol.domain.sign == Sign.POSITIVE else Domain.REAL
        x = renamed(variable(symbol.name, domain, role="between"), setting.symbols)
        try:
            gap = substitute(large - small, {symbol: x})
            slope = derivative(gap, x)
        except (RuleError, InputError):
            continue
        for anchor in _anchors(setting, goal, moving, slope, x):
            route = Route(moving, anchor, x, gap)
            if _looks_right(setting, goal, route, slope):
                closes = not normal(substitute(gap, {x.data: anchor}))
                simpler = sum(map(is_transcendental, subterms(canonical(slope))))
                found.append(((not closes, not anchor.free, symbol not in inside, simpler), route))
    return [route for _, route in sorted(found, key=lambda pair: pair[0])]


def _anchors(setting: Setting, goal: Term, moving: Term, slope: Term, x: Term) -> Iterator[Term]:
    bounds = [limit.bound for fact in setting.facts if (limit := solve_for(fact.statement, moving)) is not None]
    try:
        turning = [limit.bound for f, _ in factors(slope)[1] if x.data in f.free and (limit := solve_for(f >= 0, x))]
    except RuleError:
        turning = []
    others = [use(symbol) for symbol in free_symbols(goal) if symbol != moving.data]
    candidates = (ZERO, ONE, *bounds, *turning, *others, ONE / 2)
    usable = (anchor for anchor in candidates if moving.data not in anchor.free)
    return iter({canonical(anchor): anchor for anchor in usable}.values())


def _between(setting: Setting, route: Route) -> np.ndarray:
    share = np.random.default_rng(1).uniform(0.02, 0.98, count(setting.cloud))
    return setting.values(route.anchor) * (1 - share) + setting.values(route.moving) * share


def _looks_right(setting: Setting, goal: Term, route: Route, slope: Term) -> bool:
    start, end = setting.values(route.anchor), setting.values(route.moving)
    if not len(start) or (route.x.sign and (start <= 0).any()):
        return False
    at_anchor = Cautious(setting.cloud | {route.moving.data: start})
    if np.isnan(at_anchor.margin(goal)).mean() > 0.3 or at_anchor.breaks(goal):
        return False
    with np.errstate(all="ignore"):
        rising = Cautious(setting.cloud | {route.x.data: _between(setting, route)}).margin(slope >= 0) * np.sign(
            end - start
        )
    return not (rising < -ROUNDING).any() and np.isnan(rising).mean() < 0.3


def follow(setting: Setting, goal: Term, route: Route, prove: Prove) -> Proof | None:
    at_anchor = prove(
        setting, like(goal, *(substitute(side, {route.moving.data: route.anchor}) for side in sides(expand(goal))))
    )
    if at_anchor is None:
        return None
    above, below = route.anchor <= route.moving, route.moving <= route.anchor
    for direction, condition in ((1, above), (-1, below)):
        if easily(setting, condition) is not None:
            return _one_way(setting, goal, route, direction, at_anchor, prove)
    rising = _one_way(setting.assuming(above), goal, route, 1, at_anchor, prove)
    falling = rising and _one_way(setting.assuming(below), goal, route, -1, at_anchor, prove)
    return by_cases(above, rising, falling, below) if rising and falling else None


def _one_way(
    setting: Setting, goal: Term, route: Route, direction: int, at_anchor: Proof, prove: Prove
) -> Proof | None:
    ends = (route.anchor, route.moving)[::direction]
    theorem = rules.mean_value(direction * route.gap, route.x, *ends)
    shown = []
    for need in theorem.statement.args[0].args:
        if need.op == "forall":
            interval, claim = need.args[0].args
            inner = prove(setting.assuming(interval, {route.x.data: _between(setting, route)}), claim)
            proof = inner and _close(setting, route.x, interval, inner)
        else:
            proof = easily(setting, need)
        if proof is None:
            return None
        shown.append(restate(need, proof))
    return by_arithmetic(goal, [rules.detach(theorem, both(shown)), at_anchor])


def _close(setting: Setting, x: Term, interval: Term, proof: Proof) -> Proof:
    return rules.generalise(x, rules.discharge(interval, proof))
