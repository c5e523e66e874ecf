"""Proves small << large by guessing the constant from sample points, and then proving that inequality."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..kernel.errors import InputError, RuleError
from ..kernel.logic.normal import canonical
from ..kernel.logic.terms import ONE, Term, free_symbols, mul, number, subterms, use
from ..kernel.order import OrderProblem
from ..kernel.rules import Proof
from ..sampling.floats import Array, Cloud, Floats
from ..sampling.region import Region, count, join, take
from ..syntax.functions import exp
from ..syntax.language import Max
from .knowledge import Setting
from .refine import easily
from .strategies import Effort, search
from .variables import with_slack

MOST_EXPONENT = 12


class Guess(NamedTuple):
    """The constant is `size` times `form`; `power` is that of the hidden logarithms."""

    size: float
    form: Term
    power: int
    worst: Cloud  # where the ratio is largest, first
    growing: bool  # whether it is clearly larger there than at any moderate point

    def constant(self, slack: float) -> Term:
        return mul(round_up(self.size * slack), self.form)


def round_up(value: float) -> Term:
    """A whole number up to 10; then 1, 2 or 5 times a power of ten."""
    if value <= 10:
        return number(max(math.ceil(value * (1 - 1e-9)), 1))
    unit = 10 ** math.floor(math.log10(value))
    return number(next(step * unit for step in (1, 2, 5, 10) if step * unit >= value * (1 - 1e-9)))


def log_ratio(problem: OrderProblem, cloud: Cloud) -> Array:
    at = Floats(cloud)
    with np.errstate(all="ignore"):
        small, large = (np.broadcast_to(at.value(side), count(cloud)) for side in (problem.small, problem.large))
        trusted = (small > 1e-290) & (large > 1e-290) & np.isfinite(small + large)
        return np.where(trusted, np.log(small) - np.log(large), np.nan)


def _generators(problem: OrderProblem, setting: Setting) -> list[list[Term]]:
    """Terms in the constants that are at least 1: those to try first, then those that grow faster."""
    plain = [
        use(symbol)
        for symbol in free_symbols(problem.small, problem.large, *problem.hypotheses)
        if symbol in problem.constants
    ]
    gaps = [h.args[1] - h.args[0] for h in subterms(*problem.hypotheses) if h.op in ("lt", "gt")]
    inner = [n for n in subterms(problem.small, problem.large) if n.op in ("add", "log")]
    found: dict[Term, Term] = {}
    for value in (*plain, *(n for n in (*gaps, *inner) if n.free and n.free <= problem.constants)):
        size = (
            value
            if value.sign or easily(setting, value >= 0)
            else -value
            if easily(setting, value <= 0)
            else abs(value)
        )
        options = [Max(1, size)] if value in plain else []
        options += [Max(1, 1 / size)] if easily(setting, size > 0) else []
        found |= {canonical(option): option for option in options if not easily(setting, option.args[1] <= 1)}
    bases = list(found.values())
    return [bases, [*bases, *map(exp, bases), *(base**other for base in bases for other in bases)]]


def guess(problem: OrderProblem, setting: Setting) -> Guess | None:
    region = Region(problem.hypotheses, setting.symbols)
    cloud = region.sample(1500, 8)
    if not count(cloud):
        return None
    hidden = problem.hidden(ONE)
    for generators in _generators(problem, setting):
        terms = [*generators, *([hidden] if problem.logs else [])]
        exponents, worst, size = _fit(problem, region, cloud, terms)
        if max(exponents, default=0) < MOST_EXPONENT or not generators:
            break
    form = mul(*(g if e == 1 else g**e for g, e in zip(generators, exponents, strict=False) if e))
    moderate = np.all([np.abs(np.log(np.abs(values) + (values == 0))) < 6 for values in cloud.values()], axis=0)
    usual = np.nanmax(log_ratio(problem, cloud)[moderate], initial=-np.inf) if cloud else size
    return Guess(
        math.exp(min(max(size, -50), 300)), form, exponents[-1] if problem.logs else 0, worst, size > usual + 1
    )


def _fit(problem: OrderProblem, region: Region, cloud: Cloud, terms: Sequence[Term]) -> tuple[list[int], Cloud, float]:
    """Raises one exponent at a time, for as long as that clearly lowers the largest ratios."""
    exponents = np.zeros(len(terms), int)

    def logs(points: Cloud) -> Array:
        at = Floats(points)
        with np.errstate(all="ignore"):
            return np.array([np.log(np.broadcast_to(at.value(g), count(points))) for g in terms]).reshape(
                len(terms), count(points)
            )

    def residue(points: Cloud) -> Array:
        with np.errstate(all="ignore"):
            return log_ratio(problem, points) - exponents @ logs(points)  # type: ignore[no-any-return]

    for _ in range(4):
        start = take(cloud, np.argsort(np.nan_to_num(-residue(cloud), nan=np.inf))[:96])
        worst, values = region.descend(start, lambda points: -residue(points), 24)
        cloud, before = join([cloud, worst]), exponents.sum()
        table, left = logs(cloud), residue(cloud)
        usable = np.isfinite(left) & np.isfinite(table).all(0)
        table, left = table[:, usable], left[usable]
        while len(terms) and len(left) and exponents.max() < MOST_EXPONENT:
            # What is left where no generator is large cannot be helped, so only the excess over it counts.
            level = np.max(left[table.sum(0) <= np.quantile(table.sum(0), 0.3)]) + 1.2
            excess = [np.maximum(left - row - level, 0).sum() for row in table]
            if np.maximum(left - level, 0).sum() - min(excess) < 0.3:
                break
            exponents[best := int(np.argmin(excess))] += 1
            left = left - table[best]
        if exponents.sum() == before:
            break
    return exponents.tolist(), worst, float(-values[0]) if np.isfinite(values[0]) else 0.0


def candidates(problem: OrderProblem, found: Guess, setting: Setting) -> Iterator[tuple[Term, int]]:
    """Generous constants: crude lemmas lose factors, and any constant will do."""
    yield found.constant(1000), found.power
    spare = mul(*_generators(problem, setting)[0])
    powers = [n.args[1] for n in subterms(problem.small, problem.large) if n.op == "pow" and n.args[1].free]
    if fixed := [abs(power) for power in powers if power.free <= problem.constants]:
        yield 1000 * (2 * spare) ** Max(1, *fixed), found.power
    yield mul(found.constant(1e9), spare), found.power + bool(problem.logs)


def prove_bound(setting: Setting, goal: Term, effort: Effort) -> Proof | None:
    """As it stands; then with each bounded variable as a multiple of its bound; then by any other means."""

    def prove(inner: Setting, claim: Term) -> Proof | None:
        return search(inner, claim, [effort._replace(queries=2 * effort.queries)])

    proof = search(setting, goal, [effort._replace(links=0, depth=0)])
    if proof is None and effort.links:
        with suppress(RuleError, InputError):
            proof = with_slack(setting, goal, prove)
        proof = proof or search(setting, goal, [effort])
    return proof
