"""Ways to take a goal apart as one does by hand: piece by piece, bound by bound, or term by term.

The sample points choose among the ways, so that each part tried is likely to be true.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce

import numpy as np

from ..kernel import rules
from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.operators import Sign
from ..kernel.logic.polynomials import Polynomial
from ..kernel.logic.substitution import expand, substitute, with_args
from ..kernel.logic.terms import ZERO, Symbol, Term, equal, make, number, subterms, variable
from ..kernel.rules import Proof
from ..syntax.replacement import replaced
from .algebra import ORDERS, factors, is_strict, like, sides
from .inference import Rule, added, by_arithmetic, restate
from .knowledge import Setting
from .powers import a, b, x, y
from .refine import easily

Prove = Callable[[Setting, Term], Proof | None]
PIECEWISE = ("abs", "relu", "max", "min")


def pieces(node: Term) -> tuple[Term, ...]:
    return {"abs": (node.args[0], -node.args[0]), "relu": (node.args[0], ZERO)}.get(node.op, node.args)


def by_pieces(setting: Setting, goal: Term, prove: Prove) -> Proof | None:
    """A maximum equals one of its pieces, so it is enough that the goal holds for each."""
    written, hole = expand(goal), variable("piece", role="hole")
    for node in reversed(list(subterms(written))):
        if node.op in PIECEWISE:
            context = replaced(written, {node: hole})
            cases = [substitute(context, {hole.data: piece}) for piece in pieces(node)]
            if all(map(setting.plausible, cases)):
                branches = []
                for piece, case in zip(pieces(node), cases, strict=True):
                    if (proof := prove(setting, case)) is None:
                        return None
                    equation = equal(node, piece)
                    shown = rules.detach(rules.rewrite(rules.assume(equation), hole, context), proof)
                    branches.append(rules.discharge(equation, shown))
                return by_arithmetic(goal, branches)
    return None


def _linear_in(gap: Polynomial, atom: Term) -> tuple[Polynomial, Polynomial] | None:
    """(slope, rest) with gap = slope * atom + rest."""
    rest = {monomial: c for monomial, c in gap.items() if atom not in dict(monomial)}
    slope = P.divide_monomial(P.minus(gap, rest), ((atom, 1),))
    return None if not slope or atom in subterms(P.to_term(slope), P.to_term(rest)) else (slope, rest)


def _bounds(setting: Setting, atom: Term, upper: bool) -> Iterator[tuple[Term, list[Proof]]]:
    """Terms that bound the atom on one side, each with the facts that show it."""
    if atom.op == ("min" if upper else "max"):
        yield from ((part, []) for part in atom.args)
    elif atom.op in ("ceil", "floor"):
        yield atom.args[0] + (1 if atom.op == "ceil" else -1) * int(upper == (atom.op == "ceil")), []
    for fact in setting.facts:
        if fact.statement.op in (*ORDERS, "eq") and atom.free <= fact.statement.free:
            small, large = sides(fact.statement)
            found = _linear_in(normal(large - small), atom)
            for direction in (1, -1) if found and fact.statement.op == "eq" else (1,) if found else ():
                assert found is not None
                slope = P.to_term(P.scale(found[0], -direction if upper else direction))
                if slope.sign == Sign.POSITIVE:
                    yield P.to_term(P.scale(found[1], direction if upper else -direction)) / slope, [fact]


# With gap = a * x + b: it is at least its value at a bound y, where (x - y) and a have one sign.
_substitution = {
    (strict, upper): Rule(
        (a, b, x, y),
        (a * y + b > 0 if strict else a * y + b >= 0, a <= 0 if upper else a >= 0, x <= y if upper else x >= y),
        lambda *given, strict=strict: by_arithmetic(a * x + b > 0 if strict else a * x + b >= 0, given),
    )
    for strict in (False, True)
    for upper in (False, True)
}


def by_bound(setting: Setting, goal: Term, prove: Prove) -> Proof | None:
    """Replace an atom in which the goal is linear by a known bound on it."""
    small, large = sides(goal)
    gap, options = normal(large - small), []
    for atom in P.atoms(gap):
        if (found := _linear_in(gap, atom)) is None:
            continue
        slope, rest = map(P.to_term, found)
        for upper in (True, False):
            sign = slope <= 0 if upper else slope >= 0
            for bound, facts in _bounds(setting, atom, upper) if setting.plausible(sign) else ():
                weaker = like(goal, ZERO, slope * bound + rest)
                if setting.plausible(weaker) and ("chained", canonical(weaker)) not in setting.cache:
                    size = len(list(subterms(canonical(weaker)))) + 5 * len(canonical(weaker).free)
                    options.append((size, atom, slope, rest, bound, facts, upper, sign, weaker))
    setting.cache["chained", canonical(goal)] = True
    try:
        for _, atom, slope, rest, bound, facts, upper, sign, weaker in sorted(options, key=lambda option: option[0])[
            :2
        ]:
            if (signed := easily(setting, sign)) and (proof := prove(setting, weaker)):
                order = by_arithmetic(atom <= bound if upper else atom >= bound, facts)
                return restate(
                    goal, _substitution[is_strict(goal), upper]((slope, rest, atom, bound), proof, signed, order)
                )
    finally:
        setting.cache.pop(("chained", canonical(goal)), None)
    return None


def by_separation(setting: Setting, goal: Term, prove: Prove) -> Proof | None:
    """A sum of groups of terms with no variable in common: each is at least a number, and those add up."""
    small, large = sides(goal)
    gap = normal(large - small)
    groups: list[tuple[frozenset[Symbol], Polynomial]] = []
    for monomial, coefficient in P.ordered(gap):
        symbols = P.monomial_term(monomial).free
        touching = [group for group in groups if group[0] & symbols]
        groups = [group for group in groups if not group[0] & symbols]
        groups.append(
            (symbols.union(*(s for s, _ in touching)), P.plus({monomial: coefficient}, *(p for _, p in touching)))
        )
    parts = [P.to_term(polynomial) for symbols, polynomial in groups if symbols]
    if len(parts) < 2 or not len(setting.values(parts[0])):
        return None
    constant = P.to_term(P.plus(*(polynomial for symbols, polynomial in groups if not symbols)))
    lowest = [float(np.nanmin(setting.values(part))) for part in parts]
    if not all(map(math.isfinite, lowest)):
        return None
    for grid in (1, 4, 100):
        floors = [number(Fraction(math.floor(low * grid + 1e-6), grid)) for low in lowest]
        total = like(goal, ZERO, reduce(Term.__add__, floors, constant))
        if setting.plausible(total):
            proof = prove(setting, make("and", total, *map(Term.__le__, floors, parts)))
            return proof and restate(goal, added([rules.arithmetic(part, [proof]) for part in proof.statement.args]))
    return None


def by_terms(setting: Setting, goal: Term, prove: Prove) -> Proof | None:
    """With room to spare, a sum of n terms is bounded by giving each an nth of the bound."""
    small, large = sides(expand(goal))
    sums = [node for node in _factors_of(small) if node.op == "add"]
    for total in sorted(sums, key=lambda node: -len(_terms_of(node)))[:2] if not is_strict(goal) else ():
        parts = [_with_factor(small, total, part) <= large / len(_terms_of(total)) for part in _terms_of(total)]
        if all(map(setting.plausible, parts)):
            proof = prove(setting, make("and", *parts))
            return proof and restate(goal, added([rules.arithmetic(part, [proof]) for part in parts]))
    return None


def _terms_of(node: Term) -> list[Term]:
    return [term for part in node.args for term in _terms_of(part)] if node.op == "add" else [node]


def _factors_of(node: Term) -> list[Term]:
    inner = node.args if node.op == "mul" else node.args[:1] if node.op == "div" else ()
    return [factor for part in inner for factor in _factors_of(part)] or [node]


def _with_factor(node: Term, old: Term, new: Term) -> Term:
    if node is old:
        return new
    place = next(place for place, arg in enumerate(node.args) if old in _factors_of(arg))
    return with_args(node, *node.args[:place], _with_factor(node.args[place], old, new), *node.args[place + 1 :])


_products = {
    strict: Rule((a, b), conditions, lambda *given, goal=goal: by_arithmetic(goal, given))
    for strict, conditions, goal in ((False, (a >= 0, b >= 0), a * b >= 0), (True, (a > 0, b > 0), a * b > 0))
}


def by_factors(setting: Setting, goal: Term, prove: Prove) -> Proof | None:
    """Each factor of the gap has one sign."""
    small, large = sides(goal)
    coefficient, found = factors(large - small)
    strict, wanted = is_strict(goal), []
    for factor, exponent in found:
        negative = exponent % 2 and not setting.plausible(factor >= 0)
        signed = canonical(-factor) if negative else factor if exponent % 2 else factor**2
        coefficient *= -1 if negative else 1
        sign = signed > 0 if strict or exponent < 0 else signed >= 0
        if not setting.plausible(sign) or canonical(sign) is canonical(goal):
            return None
        wanted.append((sign, signed, exponent if exponent % 2 else exponent // 2))
    if coefficient < 0 or not wanted:
        return None
    signs, powers = [], []
    for sign, signed, exponent in wanted:
        if (proof := easily(setting, sign) or prove(setting, sign)) is None:
            return None
        signs += [proof] if exponent < 0 else []
        powers += [by_arithmetic(like(goal, ZERO, signed if exponent > 0 else 1 / signed), [proof])] * abs(exponent)
    whole = reduce(lambda p, q: _products[strict]([sides(p.statement)[1], sides(q.statement)[1]], p, q), powers)
    return by_arithmetic(goal, [whole, *signs])
