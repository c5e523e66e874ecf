"""Reads claims from text. The text is parsed into a tree and walked; it is never executed."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from flint import arb

from ..kernel.balls import Undecided
from ..kernel.errors import InputError
from ..kernel.evaluate import Evaluator, precision
from ..kernel.logic.operators import OPERATORS
from ..kernel.logic.terms import FALSE, TRUE, Domain, Symbol, Term, conjunction, make, number, use, variable
from .functions import FORMS, exp, log
from .language import Max, Min, pi
from .spelling import Spellings, plain, unescaped

MOST_CHARACTERS, MOST_NESTING, MOST_DIGITS = 10_000, 60, 4_000
_OPERATORS = {ast.Add: "add", ast.Sub: "add", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_COMPARISONS = {ast.LtE: "le", ast.Lt: "lt", ast.GtE: "ge", ast.Gt: "gt", ast.Eq: "eq", ast.NotEq: "ne"}


def _calling(op: str) -> Callable[[Term], Term]:
    return lambda x: make(op, x)


FUNCTIONS: dict[str, tuple[range, Callable[..., Term]]] = {
    **{
        name.lower(): (range(1, 2), _calling(op))
        for op, forms in FORMS.items()
        for name in (op, forms.source)
        if forms.source and OPERATORS[op].arity == 1
    },
    "log": (range(1, 3), lambda x, base=None: log(x) if base is None else make("div", log(x), log(base))),
    "ln": (range(1, 2), log),
    "log2": (range(1, 2), lambda x: log(x) / log(2)),
    "log10": (range(1, 2), lambda x: log(x) / log(10)),
    "cosh": (range(1, 2), lambda x: (exp(x) + exp(-x)) / 2),
    "sinh": (range(1, 2), lambda x: (exp(x) - exp(-x)) / 2),
    "max": (range(1, 1000), Max),
    "min": (range(1, 1000), Min),
    "implies": (range(2, 3), lambda a, b: make("implies", a, b)),
}


class Order(NamedTuple):
    """small <= C * large. With `hides_logs`, up to powers of the logarithms of the variables in `logs`."""

    small: Term
    large: Term
    hides_logs: bool = False
    logs: tuple[Term, ...] = ()


class Parser:
    """A name that `symbols` does not hold is a real variable."""

    most_characters = MOST_CHARACTERS

    def __init__(self, symbols: Mapping[str, Symbol], spellings: Spellings | None = None) -> None:
        self.symbols, self._text, self._depth = dict(symbols), "", 0
        self._spellings = spellings or Spellings()

    def formula(self, text: str) -> Term:
        found = self.claim(text)
        if isinstance(found, Order):
            raise InputError(
                f"'{_short(text)}': an order of growth can be claimed but not assumed; write its constant out"
            )
        return found

    def term(self, text: str) -> Term:
        with self._reading(text) as tree:
            return self._term(tree)

    def claim(self, text: str) -> Term | Order:
        with self._reading(text) as tree:
            match tree:
                case ast.BinOp(small, ast.LShift(), large) | ast.BinOp(large, ast.RShift(), small):
                    return self._order(small, large)
                case ast.Compare(small, [ast.Eq() | ast.LtE()], [ast.Call(ast.Name("O" | "Otilde")) as large]):
                    return self._order(small, large)
            found = self.visit(tree)
            if not found.is_formula:
                raise InputError("this is a term; a claim compares terms, as in a <= b")
            return found

    @contextmanager
    def _reading(self, text: str) -> Iterator[ast.expr]:
        if not isinstance(text, str):
            raise InputError(f"expected text, found {text!r:.40}")
        if len(text) > self.most_characters:
            raise InputError(f"the text has {len(text):,} characters, and the limit is {self.most_characters:,}")
        try:
            self._text, self._depth = plain(text), 0
            self._spellings.note(text)
            if "#" in self._text:
                raise InputError("'#' has no meaning here")
            yield ast.parse(self._text, mode="eval").body
        except SyntaxError as error:
            product = re.search(
                r"(?<![\w.])\d+\.?\d*(?![eE][-+]?\d)\s*[^\W\d]|[\w)]\s+(?!and|or)[\w(]|\)\s*\w", self._text
            )
            cause = "write products with *" if product and "never closed" not in error.msg else error.msg
            cause = f"it is nested more than {MOST_NESTING} deep" if "too many nested" in error.msg else cause
            raise InputError(f"cannot read '{_short(text)}': {cause}") from None
        except (RecursionError, MemoryError):
            raise InputError(f"cannot read '{_short(text)}': it is nested more than {MOST_NESTING} deep") from None
        except ValueError as error:
            raise InputError(f"cannot read '{_short(text)}': {error}") from None

    def _order(self, small: ast.expr, large: ast.expr) -> Order:
        match large:
            case ast.Call(ast.Name("O"), [inner], []):
                return Order(self._term(small), self._term(inner))
            case ast.Call(ast.Name("Otilde"), [inner, *logs], []):
                return Order(self._term(small), self._term(inner), True, tuple(map(self._term, logs)))
        return Order(self._term(small), self._term(large))

    def _term(self, node: ast.expr) -> Term:
        found = self.visit(node)
        if found.is_formula:
            raise InputError("expected a term, found a comparison")
        return found

    def visit(self, node: ast.expr) -> Term:
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise RecursionError
        found = self._visit(node)
        self._depth -= 1
        return found

    def _visit(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(bool() as truth):
                return TRUE if truth else FALSE
            case ast.Constant(int() | float()):
                return self._number(node)
            case ast.Name(name):
                return self.name(unescaped(name))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return -self._term(operand) if isinstance(sign, ast.USub) else self._term(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return ~self.visit(operand)
            case ast.BoolOp(op, values):
                return make("and" if isinstance(op, ast.And) else "or", *map(self.visit, values))
            case ast.Compare(left, ops, rights) if all(type(op) in _COMPARISONS for op in ops):
                sides = list(map(self._term, (left, *rights)))
                return conjunction(
                    make(_COMPARISONS[type(op)], a, b) for op, a, b in zip(ops, sides, sides[1:], strict=False)
                )
            case ast.BinOp(base, ast.Pow(), exponent):
                return _bounded(self._term(base) ** self._term(exponent))
            case ast.BinOp(_, op, _) if type(op) in _OPERATORS:
                return self._chain(node)
            case ast.BinOp(_, ast.LShift() | ast.RShift(), _):
                raise InputError("<< must be the whole claim, as in a << b")
            case ast.Call(ast.Name(name), args, []):
                return self.call(name, args)
        raise InputError(
            f"'{_short(ast.get_source_segment(self._text, node) or '')}' is not part of the language of claims"
        )

    def _number(self, node: ast.expr) -> Term:
        digits = (ast.get_source_segment(self._text, node) or "").replace("_", "")
        found = re.fullmatch(r"[\d.]+(?:[eE]([-+]?\d+))?", digits)
        if found is None:
            raise InputError(f"write {_short(digits)} as a decimal number")
        if re.fullmatch(r"00+", digits):
            raise InputError("write a number without commas")
        if len(digits) + abs(int(found[1] or 0)) > MOST_DIGITS:
            raise InputError(f"a number has at most {MOST_DIGITS:,} digits")
        return number(Fraction(digits))

    def _chain(self, node: ast.expr) -> Term:
        """A long sum or product is not nesting."""
        links: list[tuple[ast.operator, ast.expr]] = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.Div):
            links.append((node.op, node.right))
            node = node.left
        if sum(isinstance(op, ast.Div) for op, _ in links) + self._depth > 2 * MOST_NESTING:
            raise RecursionError
        combine = {ast.Add: Term.__add__, ast.Sub: Term.__sub__, ast.Mult: Term.__mul__, ast.Div: Term.__truediv__}
        return reduce(
            lambda left, link: combine[type(link[0])](left, self._term(link[1])), reversed(links), self._term(node)
        )

    def name(self, name: str) -> Term:
        if name in ("pi", "π") and name not in self.symbols:
            return pi
        if "π" in name and name not in self.symbols and not re.fullmatch(r"π(_\w+|\d+)|\w+_π", name):
            raise InputError(f"'{name}' is one name; write products with *")
        if name in ("inf", "oo", "nan", "infinity") and name not in self.symbols:
            raise InputError(f"'{name}' is not a real number")
        return use(self.symbols.setdefault(name, variable(name, Domain.REAL).data))

    def call(self, name: str, args: list[ast.expr]) -> Term:
        if name.lower() not in FUNCTIONS:
            if name in ("O", "Otilde"):
                raise InputError(f"{name}(...) must be the whole right side of the claim")
            raise InputError(f"'{name}' is not a function (write products with *); those are {' '.join(FUNCTIONS)}")
        counts, build = FUNCTIONS[name.lower()]
        if len(args) not in counts:
            raise InputError(f"{name} cannot take {len(args)} arguments")
        return _bounded(build(*map(self.visit, args)))


def _bounded(node: Term) -> Term:
    """Refuses a number that no one could mean, before anything computes it in full."""
    if node.free or node.op not in ("pow", "exp"):
        return node
    try:
        with precision(64):
            at = Evaluator({})
            size = arb(at.value(node.args[-1])) * (abs(arb(at.value(node.args[0]))).log() if node.op == "pow" else 1)
    except Undecided:
        return node
    if abs(size) > MOST_DIGITS * arb(10).log():
        raise InputError(f"{_short(repr(node))} has more than {MOST_DIGITS:,} digits")
    return node


def _short(text: str) -> str:
    return text if len(text) <= 80 else text[:77] + "..."
