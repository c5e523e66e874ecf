"""The lemmas that tie exp, log, powers and integers to the polynomial core, offered in levels.

Each level is asked only for the lemmas that z3's current model breaks, so that queries stay small.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq_mat

from ..kernel import rules
from ..kernel.balls import Undecided, ball, rational
from ..kernel.errors import RuleError
from ..kernel.evaluate import Evaluator, precision
from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.terms import ONE, ZERO, Symbol, Term, make, mul, number
from ..kernel.rules import Proof
from ..run import remembered
from ..sampling.exact import nearby
from ..sampling.floats import Array, Floats
from . import powers
from .algebra import atoms_in, is_transcendental, relations_in, sides, summands
from .countermodel import Model
from .inference import by_arithmetic
from .knowledge import Setting
from .powers import Power

MOST_POWERS = 24
MOST_RELATION_DEGREE = 16
Level = Callable[[Model], Iterator[Proof]]


class Lemmas:
    def __init__(
        self,
        formulas: Sequence[Term],
        logarithm: Callable[[Term], Power | None],
        setting: Setting,
        written: Sequence[Term] = (),
    ) -> None:
        """`written` are positive terms that the author took the logarithm of, which hint at the comparisons to make."""
        self._formulas, self._logarithm, self._written = formulas, logarithm, written
        self._atoms = atoms_in(*formulas)
        self._setting = setting

    def levels(self) -> list[Level]:
        return [
            lambda model: self._broken(model, self._structure),
            lambda model: self._constants(model, 5),
            lambda model: self._instances(model, "exp_monotone", self._steady),
            self._integers,
            lambda model: self._instances(model, "exp_tangent", self._closest[:8]),
            lambda model: self._instances(model, "exp_tangent", [pq for pq in self._closest if self._all[0] in pq]),
            lambda model: self._instances(model, "exp_monotone", self._closest[::2]),
            lambda model: self._instances(model, "exp_tangent", self._closest),
            lambda model: self._bound(model, ("exp_taylor_2", "exp_pade_1", "exp_taylor_3"), self._all),
            lambda model: self._broken(model, self._trigonometry),
            lambda model: self._bound(model, ("log_pade_2", "exp_pade_2", "log_pade_3", "exp_taylor_4"), self._all),
            lambda model: self._constants(model, 13),
            self._at_numbers,
        ]

    def _broken(self, model: Model, proofs: Sequence[Proof]) -> Iterator[Proof]:
        return (proof for proof in proofs if model.breaks(proof.statement))

    @cached_property
    def _basic(self) -> list[Power]:
        """1, and each exponential, logarithm and power."""
        found: list[Power | None] = [powers.exponential(ZERO)]
        logged = {symbol for node in self._atoms if node.op == "log" for symbol in node.free}
        for node in self._atoms:
            if node.op == "log":
                found.append(self._logarithm(node.args[0]))
            elif node.op == "exp" or (
                node.op == "pow" and (is_transcendental(node) or _is_root_of_logged(node, logged))
            ):
                found.append(self._logarithm(node))
        # The exponents bring logarithms of their own.
        inner = atoms_in(*(p.exponent for p in found if p is not None))
        found += (self._logarithm(node.args[0]) for node in inner if node.op == "log")
        if any(p is not None and normal(p.exponent).get(()) for p in found):
            found.append(powers.exponential(ONE))
        return _distinct(found)

    @cached_property
    def _all(self) -> list[Power]:
        """Also the products of these that the formulas hold."""
        if len(self._basic) < 2 and not self._written:
            return self._basic
        known = {canonical(p.value) for p in self._basic}
        ratios = (*self._written, *(node.args[0] for node in self._atoms if node.op == "log"))
        products = [*self._written, *(1 / ratio for ratio in ratios if len(ratio.free) > 1)]
        for relation in (r for formula in self._formulas for r in relations_in(formula)):
            small, large = sides(relation)
            for monomial, coefficient in P.ordered(P.minus(normal(large), normal(small))):
                kept = tuple((node, e) for node, e in monomial if node in known)
                if kept:
                    products.append(P.monomial_term(kept, abs(coefficient) if kept == monomial else Fraction(1)))
            products += _logarithms_together(P.minus(normal(large), normal(small)))
            products += _balances(P.minus(normal(large), normal(small)))
            products += (side for side in (small, large) if side.op == "num" and side.data > 0)
        return _distinct([*self._basic, *map(self._logarithm, dict.fromkeys(products))])

    @cached_property
    def _exponents(self) -> Array:
        return np.array([self._setting.values(p.exponent) for p in self._all])

    @cached_property
    def _closest(self) -> list[tuple[Power, Power]]:
        """Every pair, each way round. A lemma helps only if it is tight where the goal is, so those come first."""
        if len(self._all) < 2:
            return []
        margins = np.broadcast_to(self._setting.floats.margin(self._formulas[0]), self._exponents.shape[1:])
        tight = self._exponents[:, np.argsort(np.nan_to_num(margins, nan=2), kind="stable")[:40]]
        with np.errstate(all="ignore"):
            apart = np.nan_to_num(np.abs(tight[:, None] - tight[None]), nan=1e3, posinf=1e3).sum(-1)
        pairs = sorted(itertools.combinations(range(len(self._all)), 2), key=lambda pair: apart[pair])
        varying = (pair for i, j in pairs if (pair := (self._all[i], self._all[j]))[0].value.free | pair[1].value.free)
        return [each for p, q in varying for each in ((p, q), (q, p))]

    @cached_property
    def _steady(self) -> list[tuple[Power, Power]]:
        """The pairs that keep their order over the whole region; last, those that follow from two others."""
        if len(self._all) < 2:
            return []
        with np.errstate(all="ignore"):
            values = self._exponents
            above = (values[:, None] - values[None] > 1e-9 * (np.abs(values[:, None]) + np.abs(values[None]))).any(-1)
        below = ~above & ~np.eye(len(values), dtype=bool)
        strictly = (below & ~below.T).astype(int)
        pairs = zip(*np.nonzero(below), strict=True)
        ranked = sorted(pairs, key=lambda pair: (strictly @ strictly)[pair])
        return [(self._all[i], self._all[j]) for i, j in ranked if self._all[i].value.free | self._all[j].value.free]

    @cached_property
    def _structure(self) -> list[Proof]:
        found = list(self._dependencies())
        seen = atoms_in(*self._formulas, *(p.exponent for p in self._basic))
        for node in seen:  # grows as the parts of sums bring new logarithms
            if node.op == "log" and len(found) < 60:
                new = list(self._logarithm_facts(node))
                found += new
                seen += (atom for atom in atoms_in(*(proof.statement for proof in new)) if atom not in seen)
            elif node.op == "pow" and node.args[1].op != "num" and self._logarithm(node) is None:
                found += (rules.fact(name, *node.args) for name in ("power", "power_of_zero"))
        return found

    def _dependencies(self) -> Iterator[Proof]:
        """Where exponents are linearly dependent, the powers multiply alike."""
        varying = [p for p in self._basic if normal(p.exponent)]
        rng = random.Random(0)
        rows = []
        for _ in range(len(varying) + 2):
            values: dict[Term, Fraction] = {}
            rows.append([rational(_at_random(canonical(p.exponent), values, rng)) for p in varying])
        if not varying:
            return
        null, dimension = fmpq_mat(rows).numer_denom()[0].nullspace()
        for column in range(dimension):
            weights = [int(null[i, column]) for i in range(len(varying))]
            weights = [w // math.gcd(*weights) for w in weights]
            # Numbers cost the solver nothing, so only the other degrees are limited.
            if (
                max(abs(w) // (50 if not p.value.free else 1) for p, w in zip(varying, weights, strict=True))
                <= MOST_RELATION_DEGREE
            ):
                left, right = (
                    powers.product([(p, s * w) for p, w in zip(varying, weights, strict=True) if s * w > 0])
                    for s in (1, -1)
                )
                yield powers.instance("exp_monotone", left, right)

    def _logarithm_facts(self, node: Term) -> Iterator[Proof]:
        """The logarithm of a product is a sum; that of a sum or an extreme is close to its largest part's."""
        argument = node.args[0]
        whole = self._logarithm(argument)
        if whole is None:
            return
        if canonical(whole.exponent) is not node:
            yield powers.as_logarithm(whole)
            return
        pieces = argument.args if argument.op in ("max", "min") else summands(argument) if argument.op == "add" else ()
        shown = [p for piece in pieces if (p := self._logarithm(piece)) is not None] if len(pieces) <= 8 else []
        if not shown:
            return
        complete = len(shown) == len(pieces)
        plain = [powers.instance("exp_monotone", p, whole) for p in shown]
        if not complete:
            yield from plain
            return
        ceilings = shown
        if argument.op == "add":
            ceilings = [powers.times(p, powers.product(powers.of_number(Fraction(len(shown))))) for p in shown]
        order = "ge" if argument.op == "min" else "le"
        # Stated in logarithms alone, so that a query need not hold the values at all.
        bounds = make("and", *(make(order, p.exponent, node) for p in shown))
        reached = make("or", *(make(order, node, p.exponent) for p in ceilings))
        try:
            yield _in_logarithms(bounds & reached, whole, shown, ceilings)
        except RuleError:
            yield from plain

    def _constants(self, model: Model, digits: int) -> Iterator[Proof]:
        bounds = (enclosure(node, digits) for node in model.given if not node.free and is_transcendental(node))
        return self._broken(model, [proof for proof in bounds if proof is not None])

    def _integers(self, model: Model) -> Iterator[Proof]:
        whole = [node for node in self._atoms if node.integer]
        gaps = [
            r.args[0] - r.args[1] for f in self._formulas for r in relations_in(f) if all(a.integer for a in r.args)
        ]
        for n in (*gaps, *(a - b for a, b in itertools.combinations(whole, 2)), *whole):
            value = model.of(n)
            if math.isfinite(value) and 1e-9 < value % 1 < 1 - 1e-9 and abs(value) < (40 if n in whole else 1):
                yield rules.fact("whole_number", n - math.floor(value))

    @cached_property
    def _trigonometry(self) -> list[Proof]:
        angles = list(dict.fromkeys(node.args[0] for node in self._atoms if node.op in ("sin", "cos")))
        found = [rules.fact(name, angle) for angle in angles for name in ("circle", "sin_taylor", "cos_taylor")]
        for a, b in itertools.combinations_with_replacement(angles, 2):
            if canonical(a + b) in (*angles, ZERO):
                found += (rules.fact(name, a, b) for name in ("sin_of_sum", "cos_of_sum"))
        return found

    def _bound(self, model: Model, names: Sequence[str], among: Sequence[Power]) -> Iterator[Proof]:
        varying = [p for p in among if p.value.free]
        mirrored = [powers.raised(p, -1) for p in varying]
        for name in names:
            symmetric = name in ("exp_pade_1", "exp_pade_2", "log_pade_3")
            yield from self._instances(model, name, [(p,) for p in (varying if symmetric else (*varying, *mirrored))])

    def _instances(self, model: Model, name: str, tuples: Sequence[tuple[Power, ...]]) -> Iterator[Proof]:
        if not tuples:
            return
        slots = ((powers.a, powers.x), (powers.b, powers.y))
        values = {p: (model.of(p.value), model.of(p.exponent)) for p in dict.fromkeys(itertools.chain(*tuples))}
        cloud = {
            variable.data: np.array([values[row[place]][part] for row in tuples])
            for place in range(len(tuples[0]))
            for part, variable in enumerate(slots[place])
        }
        for row in np.flatnonzero(Floats(cloud).margin(powers.template(name, len(tuples[0]))) < 1e-13).tolist():
            proof = powers.instance(name, *tuples[row])
            if model.breaks(proof.statement):
                yield proof

    def _at_numbers(self, model: Model) -> Iterator[Proof]:
        """Tangents and bounds at numbers near the model, where it is furthest from the true curve."""
        errors = []
        for p in self._basic:
            value, exponent = model.of(p.value), model.of(p.exponent)
            if p.value.free and value > 1e-300 and math.isfinite(value + exponent):
                errors.append((abs(math.log(value) - exponent), p, value, exponent))
        for error, p, value, exponent in sorted(errors, key=lambda e: -e[0])[:2]:
            if error < 1e-12:
                return
            below = exponent > math.log(value)  # the model lies under the curve, where a tangent cuts it off
            target = value if below or abs(exponent) > 600 else math.sqrt(value) * math.exp(exponent / 2)
            for grid in (1, 10, 100, 10**4, 10**8):
                point = powers.opaque_number(nearby(target, grid))
                truth = Model({**model.given, canonical(point.exponent): math.log(point.value.data)})
                pair = (p, point) if below else (point, p)
                cuts = [*self._instances(truth, "exp_monotone", [pair]), *self._instances(truth, "exp_tangent", [pair])]
                if cuts:
                    yield cuts[-1] if below else cuts[0]
                    break


def _in_logarithms(goal: Term, whole: Power, pieces: Sequence[Power], ceilings: Sequence[Power]) -> Proof:
    facts = [powers.instance("exp_monotone", p, whole) for p in dict.fromkeys((*pieces, *ceilings))]
    facts += (p.proof for p in pieces)
    return by_arithmetic(goal, facts, 0.03)


def _logarithms_together(gap: P.Polynomial) -> Iterator[Term]:
    """x/y, where the gap holds c * (log x - log y); and so on."""
    groups: dict[P.Monomial, dict[Term, Fraction]] = {}
    for monomial, coefficient in P.ordered(gap):
        logs = [node for node, e in monomial if node.op == "log" and e == 1]
        if len(logs) == 1:
            groups.setdefault(tuple(f for f in monomial if f[0] is not logs[0]), {})[logs[0].args[0]] = coefficient
    for group in groups.values():
        least = min(map(abs, group.values()))
        if len(group) > 1 and all((c / least).denominator == 1 and abs(c / least) <= 4 for c in group.values()):
            yield mul(*(base ** (c / least) for base, c in group.items()))


def _balances(gap: P.Polynomial) -> Iterator[Term]:
    """a/b and 2a/b, where the gap holds a * log(u) - b * u or the like: that is where the two terms are in balance."""
    cofactors = [
        (node, P.monomial_term(tuple(f for f in monomial if f[0] is not node), abs(coefficient)), coefficient > 0)
        for monomial, coefficient in P.ordered(gap)
        for node, exponent in monomial
        if exponent == 1
    ]
    for log, above, sign in (each for each in cofactors if each[0].op == "log" and each[0].free):
        for node, below, other_sign in cofactors:
            alike = node is log.args[0] or (node.op == log.args[0].op == "log" and node.free == log.free)
            if alike and sign != other_sign and canonical(above / below).free:
                yield from (above / below, 2 * above / below)


def _is_root_of_logged(root: Term, logged: set[Symbol]) -> bool:
    return bool(root.free) and root.free <= logged and len(normal(root.args[0])) == 1


def _distinct(found: Sequence[Power | None]) -> list[Power]:
    return list({canonical(p.value): p for p in found if p is not None}.values())[:MOST_POWERS]


def _at_random(node: Term, values: dict[Term, Fraction], rng: random.Random) -> Fraction:
    """The exact value of a rational function of the atoms, at random values of them."""
    if node.op == "num":
        return Fraction(node.data)
    if node.op in ("add", "mul", "div") or (node.op == "pow" and node.args[1].op == "num" and node.args[1].integer):
        first, *rest = (_at_random(arg, values, rng) for arg in node.args)
        if node.op in ("add", "mul"):
            return sum(rest, first) if node.op == "add" else math.prod(rest, start=first)
        return first / rest[0] if node.op == "div" else first ** int(rest[0])
    return values.setdefault(node, Fraction(rng.randrange(1, 10**6), 1009))


@remembered
def enclosure(constant: Term, digits: int) -> Proof | None:
    """Rational bounds on a term without variables."""
    with suppress(Undecided, RuleError):
        with precision(256):
            middle = ball(Evaluator({}).value(constant)).mid()
        if 1e-300 < abs(middle) < 1e300:
            unit = Fraction(10) ** (math.floor(math.log10(abs(float(middle)))) - digits)
            steps = math.floor(P.to_fraction(middle.fmpq()) / unit)
            return rules.enclose((constant > number(steps * unit)) & (constant < number((steps + 1) * unit)), {})
    return None
