"""Quantifier-free goals as SMT-LIB over the reals. Whatever z3 cannot read is a free variable, which is sound."""

import itertools
from collections.abc import Collection, Iterable, Iterator

from ..errors import TooLarge
from ..memo import kept
from . import polynomials as P
from .normal import canonical, cleared, normal
from .operators import RELATIONS, Sign
from .terms import Term, make

MOST_DEGREE = 120
MOST_ROOT = 12
_OPERATORS = {"le": "<=", "lt": "<", "eq": "=", "not": "not", "implies": "=>", "add": "+", "mul": "*"}


@kept
def _number(node: Term) -> str:
    value = node.data
    if max(abs(value.numerator), value.denominator).bit_length() > 14_000:
        raise TooLarge("a number is too long for the solver")
    magnitude = f"{abs(value.numerator)}.0"
    if value.denominator != 1:
        magnitude = f"(/ {magnitude} {value.denominator}.0)"
    return f"(- {magnitude})" if value < 0 else magnitude


def _repeat(name: str, count: int) -> str:
    if count > MOST_DEGREE:
        raise TooLarge("the degree is too high for the solver")
    return name if count == 1 else f"(* {' '.join([name] * count)})"


def _relations(formula: Term) -> Iterator[Term]:
    if formula.op in RELATIONS:
        yield from [formula] * (not formula.args[0].shape)
    elif formula.op != "forall":
        yield from (relation for part in formula.args for relation in _relations(part))


@kept
def _uncleared(relation: Term) -> P.Polynomial:
    """The gap between its sides, if it has a denominator or factor that its normal form drops."""
    gap = P.minus(*map(normal, relation.args))
    return gap if cleared(gap) != gap else {}


class Query:
    """Asks for a point where the facts hold and the goal fails. With `linear`, each product is a variable too.

    The `opaque` atoms are left without their meaning, which only makes the question harder to refuse.
    """

    def __init__(
        self, goal: Term, facts: Iterable[Term], *, linear: bool = False, opaque: Collection[Term] = ()
    ) -> None:
        self.linear, self._opaque = linear, opaque
        self.names: dict[Term, str] = {}
        self._lines: list[str] = []
        self._texts: dict[Term, str] = {}
        facts = list(facts)
        for fact in dict.fromkeys(map(canonical, facts)):
            self._assert(self._encode(fact))
        self._assert(f"(not {self._encode(canonical(goal))})")
        self._add_congruence()
        for relation in dict.fromkeys(r for formula in (*facts, goal) if linear for r in _relations(formula)):
            self._add_uncleared(relation)

    @property
    def text(self) -> str:
        return "\n".join(self._lines) + "\n"

    def _assert(self, formula: str) -> None:
        self._lines.append(f"(assert {formula})")

    def _encode(self, node: Term) -> str:
        if (known := self._texts.get(node)) is None:
            known = self._texts[node] = self.names.get(node) or self._written(node)
        return known

    def _written(self, node: Term) -> str:
        if node.op == "num":
            return _number(node)
        if node.op in ("and", "or"):
            parts = ["true" if node.op == "and" else "false", *map(self._encode, node.args)]
            return f"({node.op} {' '.join(parts)})" if node.args else parts[0]
        if node.op == "mul" and self.linear:
            first, *rest = node.args
            if first.op == "num":
                return f"(* {self._encode(first)} {self._product(tuple(rest))})"
            return self._product(node.args)
        if node.op in _OPERATORS:
            return f"({_OPERATORS[node.op]} {' '.join(map(self._encode, node.args))})"
        if node.op == "pow" and node.args[1].integer and node.args[1].op == "num" and not self.linear:
            exponent = int(node.args[1].data)
            if exponent > 0:
                return _repeat(self._encode(node.args[0]), exponent)
        return self._declare(node)

    def _product(self, factors: tuple[Term, ...]) -> str:
        whole = factors[0] if len(factors) == 1 else make("mul", *factors)
        return self.names.get(whole) or self._declare(whole)

    def _declare(self, node: Term) -> str:
        name = self.names[node] = f"v{len(self.names)}"
        self._lines.append(f"(declare-const {name} {'Bool' if node.is_formula else 'Real'})")
        if not node.is_formula:
            if node.sign:
                least = "1.0" if node.integer and node.sign == Sign.POSITIVE else "0.0"
                self._assert(f"({'>' if node.sign == Sign.POSITIVE and not node.integer else '>='} {name} {least})")
            meaning = "" if node in self._opaque else self._meaning(node, name)
            if meaning:
                self._assert(meaning)
        return name

    def _meaning(self, node: Term, name: str) -> str:
        """What pins down an atom that is algebraic."""
        if node.op in ("abs", "max", "min"):
            parts = list(map(self._encode, node.args))
            if node.op == "abs":
                parts.append(f"(- {parts[0]})")
            bounds = (f"({'<=' if node.op == 'min' else '>='} {name} {part})" for part in parts)
            return f"(and {' '.join(bounds)} (or {' '.join(f'(= {name} {part})' for part in parts)}))"
        if node.op == "indicator":
            return f"(= {name} (ite {self._encode(node.args[0])} 1.0 0.0))"
        if node.op in ("floor", "ceil"):
            inner = self._encode(node.args[0])
            low, high = (name, inner) if node.op == "floor" else (inner, name)
            return f"(and (<= {low} {high}) (< {high} (+ {low} 1.0)))"
        if self.linear:
            return ""
        if node.op == "div":
            inner = self._encode(node.args[1])
            return f"(or (= (* {name} {inner}) 1.0) (and (= {inner} 0.0) (= {name} 0.0)))"
        if node.op == "pow" and node.args[1].op == "num":
            exponent = node.args[1].data
            if exponent < 0:  # of an atom that is positive by form
                return f"(= (* {name} {_repeat(self._encode(node.args[0]), int(-exponent))}) 1.0)"
            if exponent.denominator <= MOST_ROOT:
                inner, raised = self._encode(node.args[0]), _repeat(name, exponent.denominator)
                exact = f"(= {raised} {inner})"
                return exact if node.args[0].sign else f"(or {exact} (and (< {inner} 0.0) (= {name} 0.0)))"
        return ""

    def _add_uncleared(self, relation: Term) -> None:
        """A canonical relation is multiplied by its own denominators, which would hide that two of them add up."""
        if gap := _uncleared(relation):
            op = {"le": "<=", "lt": "<", "ge": ">=", "gt": ">", "eq": "=", "ne": "distinct"}[relation.op]
            self._assert(f"(= {self._encode(canonical(relation))} ({op} {self._encode(P.to_term(gap))} 0.0))")

    def _add_congruence(self) -> None:
        """A named function takes equal values at equal scalar arguments."""
        calls = [n for n in self.names if n.op == "var" and n.args and not any(arg.shape for arg in n.args)]
        for a, b in itertools.islice(((a, b) for a, b in itertools.combinations(calls, 2) if a.data == b.data), 200):
            pairs = (f"(= {self._encode(x)} {self._encode(y)})" for x, y in zip(a.args, b.args, strict=True))
            self._assert(f"(=> (and true {' '.join(pairs)}) (= {self.names[a]} {self.names[b]}))")
