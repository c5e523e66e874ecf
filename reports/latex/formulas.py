"""Terms as LaTeX, in the author's symbols and order, with marks where a line may break."""

import re
from collections.abc import Hashable, Sequence
from fractions import Fraction

from flint import fmpz

from attnproof.symbolic.kernel.evaluate import index_limit
from attnproof.symbolic.kernel.logic.chance import COPY, GAUSS, is_random_symbol
from attnproof.symbolic.kernel.logic.operators import Sign
from attnproof.symbolic.kernel.logic.terms import ONE, ZERO, Domain, Shape, Term, subterms, variable
from attnproof.symbolic.syntax.functions import ELEMENTARY, FORMS
from attnproof.symbolic.syntax.language import index
from attnproof.symbolic.syntax.naming import locals_of
from attnproof.symbolic.syntax.printing import (
    Level,
    Piece,
    Readable,
    is_gaussian_vector,
    is_negative,
    last_axis_is_whole,
    plain_name,
)

from .lines import AT_COMMA, AT_CONNECTIVE, AT_FACTOR, AT_RELATION, AT_SIGN, CLOSE, OPEN, compact, fits, unbroken
from .notation import Notation
from .text import word
from .widths import width

WIDEST_RANGE = 20  # ems; a line may break inside a wider one
_SIZES = ("", "big", "Big", "bigg")
_RELATIONS = {"le": r"\le", "lt": "<", "ge": r"\ge", "gt": ">", "eq": "=", "ne": r"\ne"}
_FENCES = {"abs": "vert", "norm": "Vert", "floor": "floor", "ceil": "ceil"}
QUERY_TOKEN, KEY_TOKEN = index("i"), index("j")
COMMA, EQUALS = f", {AT_COMMA}", f" {AT_RELATION}= "


def fenced(left: str, inner: str, right: str) -> str:
    """The delimiters have a fixed size, so that a line may break between them."""
    inside = [_SIZES.index(size) for size in re.findall(r"\\([bB]igg?)l", inner)]
    is_tall = 3 if re.search(r"\\sum|\\max_|\\operatorname\*", inner) else 2 if r"\frac" in inner else 0
    size = _SIZES[max(is_tall, *inside, left == "(" and OPEN + "(" in inner)]
    opening, closing = (f"\\{size}{side}" * bool(size) for side in "lr")
    return f"{OPEN}{opening}{left}{' ' * left[-1].isalpha()}{inner}{closing}{right}{' ' * right[-1].isalpha()}{CLOSE}"


def script(tex: str) -> str:
    return unbroken(compact(tex))


def numeral(value: int) -> str:
    digits = str(fmpz(value))
    zeros = len(digits) - len(digits.rstrip("0"))
    if zeros < 5:
        return digits
    return f"{digits[:-zeros]} \\cdot " * (digits[:-zeros] != "1") + f"10^{{{zeros}}}"


class Latex(Readable):
    """`room` is the widest that a fraction or a root may be; a wider one is written so that it can break."""

    signs = {  # noqa: RUF012
        **{op: f" {AT_RELATION}{sign} " for op, sign in _RELATIONS.items()},
        **{op: f" {AT_CONNECTIVE}\\text{{ {op} }} " for op in ("and", "or")},
        "not": r"\neg ", "true": r"\text{true}", "false": r"\text{false}", "pi": r"\pi ",
        "zeros": r"\mathbf{0}",
    }  # fmt: skip
    calls = {op: FORMS[op].latex for op in ELEMENTARY}  # noqa: RUF012

    def __init__(self, notation: Notation, room: float, relu: str = r"\sigma") -> None:
        super().__init__(notation)
        self.notation, self.room, self.relu = notation, room, relu
        self.token = "i"  # the sign of the token whose slots are read

    def setting(self) -> Hashable:
        return self.token

    def bracket(self, inner: str) -> str:
        return fenced("(", inner, ")")

    def _listed(self, *nodes: Term) -> str:
        return COMMA.join(map(self.show, nodes))

    def _scripts(self, *nodes: Term) -> tuple[str, ...]:
        return tuple(script(self.show(node)) for node in nodes)

    def _indices(self, *nodes: Term) -> tuple[str, ...]:
        """An index that is a word has brackets, or it would be read as a part of the name."""
        words = r"\\(mathrm|text)\{[^{}]*\}|0"
        return tuple(f"({tex})" if re.fullmatch(words, tex) else tex for tex in self._scripts(*nodes))

    def _size(self, shape: Shape) -> str:
        return r" \times ".join(script(self.within(size, Level.PRODUCT if shape[1:] else 0)) for size in shape)

    def _fits(self, tex: str) -> bool:
        return width(script(tex)) <= self.room

    def _num(self, node: Term) -> Piece:
        value: Fraction = abs(node.data)
        top, bottom = numeral(value.numerator), numeral(value.denominator)
        level = Level.SUM if node.data < 0 else Level.ATOM if bottom == "1" and top.isdigit() else Level.PRODUCT
        return "-" * (node.data < 0) + (top if bottom == "1" else f"\\tfrac{{{top}}}{{{bottom}}}"), level

    def _add(self, node: Term) -> Piece:
        return f" {AT_SIGN}".join(self.summands(*node.args)), Level.SUM

    def _mul(self, node: Term) -> Piece:
        *first, last = node.args
        tex, before = "", ""
        for place, arg in enumerate(node.args):
            factor = self.within(arg, Level.PRODUCT if place < len(first) else Level.FOLD)
            if arg.shape and any(earlier.shape for earlier in node.args[:place]):
                factor = self.within(arg, Level.POWER)
                is_product = place > 1 or self.piece(node.args[0])[1] == Level.PRODUCT
                tex = (self.bracket(tex) if is_product else tex) + f" {AT_SIGN}\\odot "
            elif place:
                start = script(factor)
                is_digit = (
                    start[0].isdigit() or start.startswith(r"\tfrac") or (before.isdigit() and "frac" in start[:5])
                )
                plain = not re.search(r"mathrm|\\text", before + start[:12]) and start[0] != "("
                tex += f" {AT_SIGN}\\cdot " if is_digit else AT_FACTOR + (" " if plain else r"\,")
            tex, before = tex + factor, script(factor)
        return tex, Level.FOLD if self.piece(last)[1] == Level.FOLD else Level.PRODUCT

    def _div(self, node: Term) -> Piece:
        top, bottom = map(self.show, node.args)
        if node.args[1].shape:
            return f" {AT_SIGN}\\oslash ".join(self.within(arg, Level.POWER) for arg in node.args), Level.FOLD
        if not self._fits(bottom):
            return (
                f"{self.within(node.args[0], Level.PRODUCT)}{AT_FACTOR}\\,{self.bracket(bottom)}^{{-1}}",
                Level.PRODUCT,
            )
        if self._fits(top) and r"\sum" not in top:
            return f"\\frac{{{script(top)}}}{{{script(bottom)}}}", Level.PRODUCT
        level = Level.FOLD if self.piece(node.args[0])[1] == Level.FOLD and r"\frac" not in top[:8] else Level.PRODUCT
        rest = (
            self.bracket(top)
            if top.startswith((r"\frac", r"\tfrac", *"0123456789"))
            else self.within(node.args[0], level)
        )
        return f"\\frac{{1}}{{{script(bottom)}}}{AT_FACTOR} {rest}", level

    def raised(self, base: Term, exponent: str) -> str:
        tex = self.within(base, Level.ATOM)
        if base.op in (*ELEMENTARY, "sqrt", "expect") or re.search(r"\^\{[^{}]*\}$", tex):
            tex = self.bracket(tex)
        return f"{tex.rstrip()}^{{{exponent}}}"

    def _pow(self, node: Term) -> Piece:
        exponent = node.args[1]
        is_ratio = exponent.op == "num" and not exponent.integer
        return self.raised(node.args[0], str(exponent.data) if is_ratio else script(self.show(exponent))), Level.POWER

    def _sqrt(self, node: Term) -> Piece:
        inner = self.show(node.args[0])
        if width(unbroken(inner)) + 1 <= self.room:
            return f"\\sqrt{{{unbroken(inner)}}}", Level.ATOM
        return self.bracket(inner) + "^{1/2}", Level.POWER

    def _abs(self, node: Term) -> Piece:
        return fenced(f"\\l{_FENCES[node.op]}", self.show(node.args[0]), f"\\r{_FENCES[node.op]}"), Level.ATOM

    _norm = _floor = _ceil = _abs

    def call(self, form: str, args: Sequence[Term]) -> str:
        return form + self.bracket(self._listed(*args))

    def _relu(self, node: Term) -> Piece:
        return self.call(self.relu, node.args), Level.ATOM

    def _max(self, node: Term) -> Piece:
        name = r"\mathbf{1}" if node.op == "indicator" else f"\\{node.op}"
        return name + fenced(r"\{", self._listed(*node.args), r"\}"), Level.ATOM

    _min = _indicator = _max

    def _var(self, node: Term) -> Piece:
        symbol = node.data
        role, _, kind = symbol.role.partition(":")
        if role == "size":
            return r"\apWeights " if symbol.name == "theta" else f"\\text{{{plain_name(symbol)[:-1]}}}", Level.ATOM
        if role == "slot":
            return self.notation.of(node, (self.token,)), Level.ATOM
        if role == "output":
            place = (word(kind), *(self._scripts(*node.args) if symbol.ranges != (ONE,) else ()))
            slot = variable(symbol.name, shape=symbol.shape, role="slot")
            return self.notation.of(slot, place, r"\mathrm{out}"), Level.POWER
        if symbol == COPY:
            return self.raised(node.args[0], f"({script(self.show(node.args[1]))})"), Level.POWER
        if symbol == GAUSS:
            return (
                f"\\mathsf{{g}}_{{{script(self.show(node.args[1]))}}}{self.bracket(self.show(node.args[0]))}",
                Level.ATOM,
            )
        if None in symbol.ranges:
            return self.notation.of(node).rstrip() + self.bracket(self._listed(*node.args)), Level.ATOM
        return self.notation.of(node, self._indices(*node.args)), Level.ATOM

    def _named(self, node: Term) -> Piece:
        name = self.notation.of(node, self._indices(*locals_of(node)))
        return name.rstrip() + self.bracket(self._listed(*node.args)) if node.args else name, Level.ATOM

    def _iterate(self, node: Term) -> Piece:
        turn = f"({script(self.show(node.args[0]))})"
        return self.notation.of(node, self._indices(*locals_of(node)), turn), Level.POWER

    def _fill(self, node: Term) -> Piece:
        value = node.args[0]
        array = f"\\mathbf{{{int(value is not ZERO)}}}_{{{self._size(node.shape)}}}"
        if value in (ZERO, ONE):
            return array, Level.ATOM
        return f"{self.within(value, Level.PRODUCT)}\\,{array}", Level.SUM if is_negative(value) else Level.PRODUCT

    def _matmul(self, node: Term) -> Piece:
        if not node.shape:
            return fenced(r"\langle", self._listed(*node.args), r"\rangle"), Level.ATOM
        left, right = node.args if len(node.args[0].shape) == 2 else (node.args[1].T, node.args[0])
        return f"{self.within(left, Level.POWER)}{AT_FACTOR}\\,{self.within(right, Level.POWER)}", Level.PRODUCT

    def _transpose(self, node: Term) -> Piece:
        return self.raised(node.args[0], r"\top"), Level.POWER

    def _outer(self, node: Term) -> Piece:
        left, right = self.within(node.args[0], Level.POWER), self.raised(node.args[1], r"\top")
        return f"{left}{AT_FACTOR}\\,{right}", Level.PRODUCT

    def indexed(self, whole: Term, *indices: Term) -> str:
        tex = self.within(whole, Level.POWER if whole.op in ("iterate", "var") else Level.ATOM)
        return tex.rstrip() + fenced("[", self._listed(*indices), "]") if indices else tex

    def _at(self, node: Term) -> Piece:
        return self.indexed(*node.args), Level.ATOM

    def _range(self, bound: Term, count: Term) -> str:
        return f"{self.show(bound)} \\in [{script(self.show(count))}]"

    def _sum(self, node: Term) -> Piece:
        (bound,), (count, body) = node.bound, node.args
        head = f"\\sum_{{{script(self.show(bound))}=1}}^{{{script(self.show(count))}}}"
        if node.op != "sum":
            head = (
                r"\max" if node.op == "maximum" else r"\operatorname*{arg\,max}"
            ) + f"_{{{self._range(bound, count)}}}"
        return f"{head} {self.within(body, Level.FOLD)}", Level.FOLD

    _maximum = _argmax = _sum

    def _array(self, node: Term) -> Piece:
        body, ranges = node.args[0], list(zip(node.bound, node.shape, strict=True))
        if is_gaussian_vector(node):
            return (
                f"\\boldsymbol{{\\mathsf{{g}}}}_{{{self._size(node.shape)}}}{self.bracket(self.show(body.args[0]))}",
                Level.ATOM,
            )
        tex, ranges = (
            (self.indexed(*body.args[:-1]), ranges[:-1]) if last_axis_is_whole(node) else (self.show(body), ranges)
        )
        below = ",".join(self._range(*each) for each in ranges)
        return f"{self.bracket(tex)}_{{{below}}}" if ranges else tex, Level.ATOM

    def _expect(self, node: Term) -> Piece:
        outcomes, body = [node.bound[0]], node.args[0]
        while body.op == "expect":
            outcomes, body = [*outcomes, body.bound[0]], body.args[0]
        letter, body = ("P", body.args[0]) if body.op == "indicator" else ("E", body)
        below = ",".join(self._scripts(*outcomes))
        return f"\\mathbb{{{letter}}}_{{{below}}}" + fenced("[", self.show(body), "]"), Level.ATOM

    def _implies(self, node: Term) -> Piece:
        condition, consequence = self.within(node.args[0], Level.OR), self.show(node.args[1])
        return f"{condition} {AT_CONNECTIVE}\\Rightarrow {consequence}", Level.QUANTIFIER

    def _forall(self, node: Term) -> Piece:
        groups: list[tuple[list[str], str]] = []
        while node.op == "forall":
            (bound,), limit = node.bound, index_limit(node)
            space = "" if _is_outcome(bound, node) else self.membership(bound.data.domain, bound.shape)
            if limit is not None:
                last = script(written := self.show(limit))
                last = last if fits(last, WIDEST_RANGE) else f"{OPEN}{compact(written)}{CLOSE}"
                space = f"\\in [{last}]" if bound.sign == Sign.POSITIVE else f"\\in \\{{0, \\ldots, {last}\\}}"
            if not groups or groups[-1][1] != space:
                groups.append(([], space))
            groups[-1][0].append(self.show(bound).strip())
            node = node.args[0] if limit is None else node.args[0].args[1]
        heads = f",\\ {AT_COMMA}".join(f"\\forall {', '.join(names)} {space}" for names, space in groups)
        return f"{heads}\\colon\\ {AT_CONNECTIVE}{self.show(node)}", Level.QUANTIFIER

    def membership(self, domain: Domain, shape: Shape) -> str:
        if shape:
            return f"\\in \\mathbb{{R}}^{{{self._size(shape)}}}"
        if domain.integer:
            return (r"\in \mathbb{Z}", r"\in \mathbb{Z}_{\ge 0}", r"\in \mathbb{Z}_{\ge 1}")[domain.sign]
        return (r"\in \mathbb{R}", r"\ge 0", "> 0")[domain.sign]


def _is_outcome(bound: Term, scope: Term) -> bool:
    calls = (node for node in subterms(scope) if node.op == "var" and is_random_symbol(node.data))
    return not bound.shape and not bound.integer and any(call.args[0] is bound for call in calls)
