"""`attnproof.compare`: the derived sizes of two networks, side by side."""

import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from attnproof.reports.display import plots
from attnproof.reports.display.notebook import table_html
from attnproof.reports.display.terminal import abridged, aligned, definition_lines
from attnproof.reports.display.values import point_json, point_text, printable
from attnproof.symbolic.checking.derivation import derivation_of, explorer_for
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.comparison.bounds import contradicts, follows
from attnproof.symbolic.kernel.balls import Undecided
from attnproof.symbolic.kernel.clock import work_limit
from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.evaluate import Evaluator, Point, holds, precision
from attnproof.symbolic.kernel.logic.chance import is_random
from attnproof.symbolic.kernel.logic.operators import FOLDS
from attnproof.symbolic.kernel.logic.substitution import substitute, with_args
from attnproof.symbolic.kernel.logic.terms import (
    FALSE,
    TRUE,
    Domain,
    Lambda,
    Symbol,
    Term,
    equal,
    free_symbols,
    subterms,
    term,
    use,
    variable,
)
from attnproof.symbolic.kernel.rules import Premise
from attnproof.symbolic.sampling.explorer import Explorer
from attnproof.symbolic.sampling.floats import to_float
from attnproof.symbolic.sampling.limits import conjuncts
from attnproof.symbolic.syntax.language import extents
from attnproof.symbolic.syntax.printing import Text, plain_name, source
from attnproof.symbolic.syntax.tidy import readable

from ..loading.parameters import exact_number, is_about_numbers, known_terms, point_from
from ..loading.targets import Target, resolve_network
from ..models.pretraining import instances
from ..system.files import require_own_figure, write_atomically

SECONDS, SWEPT_POINTS, EXCESS, MOST_TERMS = 1.5, 25, 0.1, 5_000
MOST_ENTRIES = 200  # of a given array, in a comparison of formulas
NO_VALUE, UNCONFIRMED = "not evaluated", " (no point there was found to meet every hypothesis)"


class Size(NamedTuple):
    name: str
    formulas: tuple[Term, Term]
    is_bound: tuple[bool, bool]
    values: tuple[float | None, float | None]
    smaller: str  # in words: which is, and where


@dataclass(repr=False)
class Comparison:
    ids: tuple[str, str]
    at: Point
    sizes: list[Size]
    over: str = ""
    sweep: Sequence[tuple[float, Mapping[str, tuple[float, float]]]] = ()
    winners: Sequence[Mapping[str, str]] = ()  # at each point of the sweep

    def __getitem__(self, name: str) -> Size:
        return {size.name: size for size in self.sizes}[name]

    def _cells(self, size: Size, printers: Sequence[Text]) -> Iterator[str]:
        for text, formula, is_bound, value in zip(printers, size.formulas, size.is_bound, size.values, strict=True):
            yield "at most " * is_bound + (
                abridged(formula, text)
                if value is None
                else f"{value:,.6g}"
                if value % 1 or value > 1e9
                else f"{value:,.0f}"
            )

    def _ranges(self, name: str) -> str:
        runs = groupby(zip(self.sweep, self.winners, strict=True), lambda entry: entry[1][name])
        ends = ((winner, [x for (x, _), _ in run]) for winner, run in runs)
        return "; ".join(f"{winner} for {self.over} from {xs[0]:.3g} to {xs[-1]:.3g}" for winner, xs in ends)

    def __repr__(self) -> str:
        lines = [f"A: {self.ids[0]}", f"B: {self.ids[1]}", *([f"at {point_text(self.at)}"] if self.at else []), ""]
        printers = Text(), Text()
        rows = [[size.name, *self._cells(size, printers), size.smaller] for size in self.sizes]
        if max(len("".join(row)) for row in rows) <= 100:
            lines += aligned([["", "A", "B", "smaller"], *rows])
        else:
            lines += (f"{name}\n  A: {a}\n  B: {b}\n  smaller: {smaller}" for name, a, b, smaller in rows)
        for letter, text in zip("AB", printers, strict=True):
            shown = definition_lines(text)
            lines += ("", f"In {letter}:", *(f"  {line}" for line in shown)) if shown else ()
        if self.sweep:
            lines += (
                "",
                "On a grid, at those of its points that are not shown to break a hypothesis on the parameters:",
                *(f"  {name}: {self._ranges(name)}" for name in self.sweep[0][1]),
            )
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        printers = Text(), Text()
        rows = ([size.name, *self._cells(size, printers), size.smaller] for size in self.sizes)
        return table_html(point_text(self.at), [["", *self.ids, "smaller"], *rows])

    def to_json(self) -> dict[str, Any]:
        sizes = [size._asdict() | {"formulas": list(map(source, size.formulas))} for size in self.sizes]
        sweep = [{self.over + "_" * (self.over == "sizes"): x, "sizes": values} for x, values in self.sweep]
        return {"ids": self.ids, "at": point_json(self.at), "sizes": sizes, "sweep": sweep}

    def plot(self, path: str | os.PathLike[str]) -> None:
        """The sizes that are not 0, against the swept parameter."""
        if not self.sweep:
            raise InputError("a plot needs a range, such as --over eps=1e-8..1e-2, and values for the other parameters")
        if any(not 1e-100 < x < 1e100 or any(v > 1e100 for p in row.values() for v in p if v) for x, row in self.sweep):
            raise InputError("a plot shows values from 1e-100 to 1e100; narrow the range")
        shown = [name for name in self.sweep[0][1] if any(any(values[name]) for _, values in self.sweep)]
        figure, (axes,) = plots.rows([len(shown)], 2.6 * len(shown), 2.8)
        for name, panel in zip(shown, axes, strict=True):
            curves = np.array([values[name] for _, values in self.sweep], float)
            for curve, id, style in zip(curves.T, self.ids, ("-", "--"), strict=True):
                panel.plot([x for x, _ in self.sweep], curve, style, label=plots.label(id))
            panel.set(title=name, xlabel=self.over, xscale="log")
            least, most = np.nanmin(curves), np.nanmax(curves)
            panel.set(**{"yscale": "log"} if 0 < 10 * least < most else {"ylim": (0, 1.1 * most)})
        figure.legend(axes[0].lines, map(plots.label, self.ids), loc="outside lower center", ncols=2, frameon=False)
        content = plots.to_bytes(figure, Path(path).suffix)
        require_own_figure(Path(path))
        write_atomically(Path(path), content)


def _winner(a: float | None, b: float | None) -> str:
    if a is None or b is None:
        return NO_VALUE
    return "A" if a < b else "B" if b < a else "neither"


def _by_value(a: float, b: float) -> str:
    ratio = f", by a factor of {max(a, b) / min(a, b):,.3g}" if min(a, b) and _winner(a, b) != "neither" else ""
    return _winner(a, b) + ratio


def _value(formula: Term, point: Point) -> float | None:
    """None too where a norm is the largest over more layers, or a sum over more heads, than is quick to go through."""
    with precision(128), suppress(Undecided):
        at, folds = Evaluator(point), (node for node in subterms(formula) if node.op in FOLDS)
        if all(at.value(node.args[0]) <= MOST_TERMS for node in folds if node.args[0].free <= point.keys()):
            return value if math.isfinite(value := to_float(at.value(formula))) and abs(value) < 1e300 else None
    return None


def _rounded(node: Term) -> Term:
    """With each count that the values fix written as its number."""
    if node.integer and not node.free and (value := _value(node, {})) is not None and abs(value) < 2**53:
        return term(int(value))
    return node if node.op == "named" else with_args(node, *map(_rounded, node.args))


def _common(a: Symbol, b: Symbol) -> Term | None:
    """The one number that two parameters of one name are, in both their domains."""
    if a.shape or a.ranges or b.shape or b.ranges:
        return None
    return variable(a.name, Domain.of(a.domain.integer or b.domain.integer, max(a.domain.sign, b.domain.sign)))


def _providers(result: Result, symbol: Symbol) -> set[Premise]:
    """A constant that one premise says to exist is not another's."""
    return {premise for premise in result.premises if symbol in premise.exists}


class _Pair:
    """Two results, each at its own values: what one works out by `defaults` is not the other's."""

    def __init__(self, results: Sequence[Result], values: Mapping[str, Any]) -> None:
        self.results = results
        self.symbols = {plain_name(s): s for result in reversed(results) for s in result.parameters}
        spelt = {s.name: plain_name(s) for result in results for s in result.parameters}  # B_x and Bx are one name
        if len(given := {spelt.get(name, name): value for name, value in values.items()}) < len(values):
            raise InputError("a parameter is given twice")
        shares = [{n: v for n, v in given.items() if n in map(plain_name, r.parameters)} for r in results]
        for name in given.keys() - shares[0].keys() - shares[1].keys():
            raise InputError(f"neither result has a parameter '{name}'; they have {' '.join(self.symbols)}")
        self.points = list(map(point_from, results, shares))
        for result, point in zip(results, self.points, strict=True):
            for need in result.problem(TRUE).conditions:
                if need.formula.free <= point.keys() and holds(need.formula | need.weakest, point) is False:
                    raise InputError(f"the network of {result.id} needs {need.formula!r}, which these values break")
        self.shown = self._shown()
        self.sizes = [derivation_of(result).sizes for result in results]
        self._bindings = list(map(known_terms, self.points))
        first, second = (
            {plain_name(s): s for s in r.parameters if s not in p} for r, p in zip(results, self.points, strict=True)
        )
        for name in first.keys() & second.keys():
            if _providers(results[0], first[name]) != _providers(results[1], second[name]) and not second[name].ranges:
                self._bindings[1][second[name]] = use(second[name]._replace(name=f"{name}_in_B"))
            elif first[name] != second[name] and (common := _common(first[name], second[name])) is not None:
                self._bindings[0][first[name]] = self._bindings[1][second[name]] = common
            elif first[name] != second[name] and not second[name].ranges:  # arrays of two shapes are two arrays
                self._bindings[1][second[name]] = use(second[name]._replace(name=f"{name}_in_B"))

    def _shown(self) -> Point:
        """The numbers that hold for every result that has their parameter."""
        held: dict[str, list[Any]] = {}
        for result, point in zip(self.results, self.points, strict=True):
            for symbol in result.parameters:
                held.setdefault(plain_name(symbol), []).append(point.get(symbol))
        agreed = (name for name, (first, *others) in held.items() if first is not None and others in ([], [first]))
        return {self.symbols[name]: held[name][0] for name in agreed if type(held[name][0]) is not tuple}

    def formulas(self, name: str) -> tuple[Term, Term]:
        return self.sizes[0][name][0], self.sizes[1][name][0]

    def values(self, name: str) -> tuple[float | None, float | None]:
        a, b = map(_value, self.formulas(name), self.points)
        return a, b

    def size(self, name: str) -> Size:
        formulas, bounds, (a, b) = (
            self.formulas(name),
            (not self.sizes[0][name][1], not self.sizes[1][name][1]),
            self.values(name),
        )
        if self.is_empty:
            return Size(name, formulas, bounds, (a, b), "neither: no point meets the hypotheses of both")
        if a is not None and b is not None:
            words = _by_value(a, b) if a != b else self._closely(formulas)
            return Size(name, formulas, bounds, (a, b), words + " (as a bound)" * any(bounds))
        if all(formula.free <= point.keys() for formula, point in zip(formulas, self.points, strict=True)):
            return Size(name, formulas, bounds, (a, b), NO_VALUE)
        left, right = map(substitute, formulas, self._bindings)
        words = self._in_words(left, right) + " (as a bound)" * any(bounds)
        return Size(name, (readable(_rounded(left)), readable(_rounded(right))), bounds, (a, b), words)

    def winners(self, row: Mapping[str, Any]) -> dict[str, str]:
        found, (a, b) = {name: _winner(*values) for name, values in row.items()}, row["pretraining"]
        found |= {name: self._closely(self.formulas(name)) for name in self.sizes[0] if found[name] == "neither"}
        return found | {"pretraining": _by_instances(a, b, list(map(found.get, self.sizes[0])))}

    def _closely(self, formulas: Sequence[Term]) -> str:
        """Which is smaller, of two that are one float."""
        with precision(4096), suppress(Undecided):
            a, b = (Evaluator(point).value(f) for f, point in zip(formulas, self.points, strict=True))
            return "A" if a < b else "B" if b < a else "neither"
        return NO_VALUE

    @cached_property
    def _hypotheses(self) -> list[Term]:
        """Those on the parameters that are left open."""
        found: list[Term] = []
        for result, point, bindings in zip(self.results, self.points, self._bindings, strict=True):
            parts = conjuncts([hypothesis.formula for hypothesis in result.hypotheses])
            own = (
                h for h in parts if h.free <= set(result.parameters) and not h.free <= point.keys() and not is_random(h)
            )
            found += (substitute(h, bindings) for h in own)
        return list(dict.fromkeys(found))

    @cached_property
    def is_empty(self) -> bool:
        left = self._hypotheses
        return contradicts(left) or (
            bool(left) and not self._share_a_point and follows(FALSE, left, [], SECONDS).proved
        )

    def _entries(self, arrays: Collection[Symbol]) -> list[Term] | None:
        """Equations for those of these arrays that are given. None if one has a value for only one of the results."""
        found: list[Term] = []
        for point, bindings in zip(self.points, self._bindings, strict=True):
            for symbol, table in point.items():
                new = bindings.get(symbol)
                if type(table) is not tuple or (new.data if isinstance(new, Term) else symbol) not in arrays:
                    continue
                holders = (p for r, p in zip(self.results, self.points, strict=True) if symbol in r.parameters)
                if any(other.get(symbol) != table for other in holders) or np.size(table) > MOST_ENTRIES:
                    return None
                for place, value in np.ndenumerate(np.array(table, object)):
                    indices, count = [term(n + 1) for n in place], len(symbol.ranges)
                    whole = use(symbol, *indices[:count])
                    found.append(substitute(equal(whole[*indices[count:]] if whole.shape else whole, value), bindings))
        return found

    def _in_words(self, left: Term, right: Term) -> str:
        """From whether A <= B and whether B <= A. A witness against one is a point where the other is smaller."""
        own = left.free | right.free
        hypotheses = [h for h in self._hypotheses if is_about_numbers(h) or h.free <= own]
        free = own.union(*(h.free for h in hypotheses))
        if (entries := self._entries(free)) is None:
            return "not decided"
        hypotheses += entries
        given = {**self.points[1], **self.points[0]}
        shaping = free_symbols(*(size for symbol in free for size in extents(symbol)))
        hypotheses += (
            equal(use(s), term(given[s])) for s in shaping if s in given
        )  # arrays keep their declared shapes
        instances = [{s: v for s, v in each.items() if s in free} for r in self.results for each in r.instances]
        outcomes = [follows(goal, hypotheses, instances, SECONDS) for goal in (left <= right, right <= left)]
        if any(outcome.proved for outcome in outcomes) and not self._share_a_point:  # it may hold for want of points
            outcomes = [follows(goal, [], instances, SECONDS) for goal in (left <= right, right <= left)]
            if not any(outcome.proved for outcome in outcomes):
                return "not decided" + UNCONFIRMED
        if all(outcome.proved for outcome in outcomes):
            return "neither: they are equal (proved)"
        parts = []
        for name, ours, other in zip("AB", outcomes, reversed(outcomes), strict=True):
            if ours.proved:
                parts.append(f"{name} is never larger (proved)")
            elif other.witness is not None:
                functions = (value for s, value in other.witness.items() if s in own and isinstance(value, Lambda))
                shown = own.union(*(function.free for function in functions))
                point = {symbol: value for symbol, value in other.witness.items() if symbol in shown}
                parts.append(
                    f"{name} at {point_text(point) or 'these values'}" + UNCONFIRMED * (not self._admit(point))
                )
        return "; ".join(parts) or "not decided"

    @cached_property
    def _share_a_point(self) -> bool:
        numeric = [h for h in self._hypotheses if is_about_numbers(h)]
        sides = zip(self.results, self._bindings, strict=True)
        numbers = [substitute(use(s), b) for r, b in sides for s in r.parameters if not s.shape and not s.ranges]
        with work_limit(4 * SECONDS):
            return any(map(self._admit, Explorer(numeric, numbers).points((2, 3), 3)))
        return False

    def _admit(self, point: Point) -> bool:
        """Whether each result has data, and other values, that meet all its hypotheses at this point."""
        for result, given, bindings in zip(self.results, self.points, self._bindings, strict=True):
            names = {s: value.data if isinstance(value := bindings.get(s), Term) else s for s in result.parameters}
            known = {s: point[name] for s, name in names.items() if name in point} | given
            if not _extends(result, known):
                return False
        return True


def _extends(result: Result, known: Point) -> bool:
    parts = conjuncts([hypothesis.formula for hypothesis in result.hypotheses])
    left = [h for h in parts if not (h.free <= known.keys() and holds(h, known))]
    numbers = {s: value for s, value in known.items() if not s.shape and not s.ranges}
    if not left or any(is_random(h) or not h.free.isdisjoint(known.keys() - numbers.keys()) for h in left):
        return not left
    with work_limit(SECONDS):
        fixed = (equal(use(symbol), term(value)) for symbol, value in numbers.items())
        return explorer_for(result, [*fixed, *left]).example is not None
    return False


def _sweep(
    results: Sequence[Result], values: Mapping[str, Any], name: str, *ends: Any
) -> Iterator[tuple[Fraction, _Pair]]:
    """The pair at each point of the grid that the hypotheses allow."""
    low, high = (exact_number(name, end) for end in ends)
    symbols = _Pair(results, values).symbols
    swept = [s for result in results for s in result.parameters if name in (s.name, plain_name(s))]
    if not swept or not 1e-300 < low < high < 1e300:
        raise InputError(f"the range must name one of {' '.join(symbols)}, and rise within 1e-300..1e300")
    others = {key: value for key, value in values.items() if key not in (name, swept[0].name, plain_name(swept[0]))}
    grid, is_whole = np.geomspace(float(low), float(high), SWEPT_POINTS), any(s.domain.integer for s in swept)
    digits = 3 + max(math.ceil(math.log10(high / (high - low))) - 1, 0)
    rounded = dict.fromkeys(Fraction(round(x) if is_whole else f"{x:.{digits}e}") for x in grid)
    for x in dict.fromkeys(min(max(x, low), high) for x in rounded if not is_whole or low <= x <= high):
        try:
            pair = _Pair(results, others | {name: x})
        except InputError:
            continue
        needed = (
            (s, point)
            for size in pair.sizes[0]
            for f, point in zip(pair.formulas(size), pair.points, strict=True)
            for s in free_symbols(f)
        )
        if missing := sorted({plain_name(symbol) for symbol, point in needed if symbol not in point}):
            raise InputError(f"a range of {name} needs values for {' '.join(missing)}")
        yield from [(x, pair)] * (not pair.is_empty)


def _row(pair: _Pair) -> dict[str, Any]:
    values = {name: pair.values(name) for name in pair.sizes[0]}
    return values | {
        "pretraining": (None, None) if any(None in each for each in values.values()) else _instances(values)
    }


def _instances(values: Mapping[str, Any]) -> tuple[float | None, ...]:
    """A smaller depth may come with a larger norm; this weighs the one against the other."""
    counts = (instances({name: pair[side] for name, pair in values.items()}, EXCESS) for side in (0, 1))
    return tuple(float(count) if count < 1e300 else None for count in counts)


def _by_instances(a: float | None, b: float | None, others: Sequence[str | None]) -> str:
    """This count comes from floats, so a narrow gap shows nothing."""
    is_close = a is not None and b is not None and math.isclose(a, b, rel_tol=1e-12)
    return "too close to tell" if is_close and set(others) != {"neither"} else _winner(a, b)


def _pretraining(sizes: Sequence[Size]) -> Iterator[Size]:
    a, b = _instances({size.name: size.values for size in sizes})
    if a is not None and b is not None:
        words = _by_instances(a, b, [size.smaller.partition(" (")[0] for size in sizes])
        words = _by_value(a, b) if words in ("A", "B") else words
        yield Size("pretraining", (term(int(a)), term(int(b))), (False, False), (a, b), words)


def compare(first: Target, second: Target, /, over: tuple[str, Any, Any] | None = None, **values: Any) -> Comparison:
    """Parameters of one name are one parameter. `over` is a name with the two ends of its range."""
    return compare_at(first, second, values, over)


def compare_at(
    first: Target, second: Target, values: Mapping[str, Any], over: tuple[str, Any, Any] | None
) -> Comparison:
    results = resolve_network(first), resolve_network(second)
    pair, swept = _Pair(results, values), list(_sweep(results, values, *over)) if over else []
    if over and not swept:
        raise InputError(f"no value of {over[0]} in this range meets the hypotheses of both results")
    pair = (
        swept[0][1]
        if over and plain_name(Symbol(over[0])) not in (plain_name(Symbol(name)) for name in values)
        else pair
    )
    sizes = list(map(pair.size, pair.sizes[0]))
    if all(None not in size.values for size in sizes) and not pair.is_empty:
        sizes += list(_pretraining(sizes))
    sweep = [(float(x), _row(each)) for x, each in swept]
    winners = [each.winners(row) for (_, each), (_, row) in zip(swept, sweep, strict=True)]
    return Comparison((results[0].id, results[1].id), pair.shown, sizes, over[0] if over else "", sweep, winners)
