"""Terms as text, in the author's order: `text` to read, and `source` in the Python syntax that the parser reads."""

import itertools
import re
from enum import IntEnum

from .kernel.chance import COPY, GAUSS
from .kernel.evaluate import index_limit
from .kernel.substitution import expand, substitute
from .kernel.terms import ONE, Domain, Shape, Symbol, Term, make


class Level(IntEnum):
    """How tightly a printed piece binds."""

    QUANTIFIER = 0
    IMPLICATION = 1
    OR = 2
    AND = 3
    RELATION = 4
    SUM = 5
    FOLD = 6  # a big operator reaches over the factors to its right
    PRODUCT = 7
    POWER = 8
    ATOM = 9


Piece = tuple[str, Level]


def is_negative(node: Term) -> bool:
    return node.op == "neg" or (node.op == "num" and node.data < 0)


def plain_name(symbol: Symbol) -> str:
    """The name under which a symbol is typed in and reported: `B_x` is `Bx`, and an output is `out_query_y`."""
    role, _, kind = symbol.role.partition(":")
    if role == "output":
        return f"out_{kind}_{symbol.name}"
    if role == "size":
        return {"L": "layers", "M": "heads", "D'": "width", "D": "dimension", "theta": "norm"}[symbol.name] + "_"
    return re.sub(r"^([A-Z])_([a-z])$", r"\1\2", symbol.name)


def with_plain_binders(root: Term, outer: frozenset[str] = frozenset()) -> Term:
    """The same term, with each bound variable named by an identifier that nothing else in its reach has."""
    if not root.height:
        return root
    taken, bound = {*outer, *map(plain_name, root.free)}, []
    for old in root.bound:
        stem = old.data.name.rstrip("'")
        stems = [stem] if stem.isidentifier() else "klpq"
        names = (stem + (str(n) if n > 1 else "") for n in itertools.count(1) for stem in stems)
        bound.append(
            make("var", data=old.data._replace(name=next(n for n in names if n not in taken)), shape=old.shape)
        )
        taken.add(bound[-1].data.name)
    renaming = {old.data: new for old, new in zip(root.bound, bound, strict=True) if old is not new}
    inner = outer | {new.data.name for new in bound}
    args = (with_plain_binders(substitute(arg, renaming), inner) for arg in root.args)
    return make(root.op, *args, data=root.data, shape=root.shape, bound=tuple(bound))


def is_gaussian_vector(array: Term) -> bool:
    body = array.args[0]
    plain = body.op == "var" and body.data == GAUSS and body.args[1:] == array.bound
    return plain and array.bound[0].data not in body.args[0].free


def last_axis_is_whole(array: Term) -> bool:
    """Whether an array is a row M[k], or a stack of vectors, so that its last index need not be shown."""
    body, last = array.args[0], array.bound[-1]
    return (
        body.op == "at"
        and body.args[-1] is last
        and body.args[0].shape[-1] is array.shape[-1]
        and len(body.args) + len(array.bound) > 3
        and not any(last.data in arg.free for arg in body.args[:-1])
    )


class Printer:
    """Precedence and order, shared by every notation. A subclass supplies the signs."""

    signs: dict[str, str]
    calls: dict[str, str]

    def __call__(self, node: Term) -> str:
        return self.show(with_plain_binders(node))

    def show(self, node: Term) -> str:
        return self.piece(node)[0]

    def piece(self, node: Term) -> Piece:
        method = getattr(self, f"_{node.op}", None)
        if method is not None:
            found: Piece = method(node)
            return found
        if node.op in self.calls:
            return self.calls[node.op] % ", ".join(map(self.show, node.args)), Level.ATOM
        return self.signs[node.op].join(self.within(arg, Level.SUM) for arg in node.args), Level.RELATION

    def bracket(self, inner: str) -> str:
        return f"({inner})"

    def within(self, node: Term, level: int) -> str:
        inner, found = self.piece(node)
        return self.bracket(inner) if found < level else inner

    def _num(self, node: Term) -> Piece:
        value = node.data
        return str(value), Level.SUM if value < 0 else Level.ATOM if value.denominator == 1 else Level.PRODUCT

    def _member(self, node: Term) -> Piece:
        return self.piece(node.args[0])

    def _pi(self, node: Term) -> Piece:
        return self.signs["pi"], Level.ATOM

    def summands(self, node: Term) -> list[str]:
        """The terms of a sum, each but the first with its sign."""

        def signed(arg: Term) -> str:
            if arg.op == "fill" and is_negative(arg.args[0]):
                return f"- {self.within(make('fill', -arg.args[0], shape=arg.shape), Level.FOLD)}"
            return f"- {self.within(-arg, Level.FOLD)}" if is_negative(arg) else f"+ {self.within(arg, Level.FOLD)}"

        return [self.within(node.args[0], Level.SUM), *map(signed, node.args[1:])]

    def _add(self, node: Term) -> Piece:
        return " ".join(self.summands(node)), Level.SUM

    def _neg(self, node: Term) -> Piece:
        return "-" + self.within(node.args[0], Level.FOLD), Level.SUM

    def _mul(self, node: Term) -> Piece:
        *first, last = node.args
        factors, (end, level) = [self.within(arg, Level.PRODUCT) for arg in first], self.piece(last)
        factors.append(self.bracket(end) if level < Level.FOLD else end)
        return self.product(factors), Level.FOLD if level == Level.FOLD else Level.PRODUCT

    def product(self, factors: list[str]) -> str:
        return self.signs["mul"].join(factors)

    def _div(self, node: Term) -> Piece:
        return f"{self.within(node.args[0], Level.PRODUCT)}/{self.within(node.args[1], Level.POWER)}", Level.PRODUCT

    def _pow(self, node: Term) -> Piece:
        return self.signs["pow"].join(self.within(arg, Level.ATOM) for arg in node.args), Level.POWER

    def _and(self, node: Term) -> Piece:
        if not node.args:
            return self.signs["true" if node.op == "and" else "false"], Level.ATOM
        level = Level.AND if node.op == "and" else Level.OR
        return self.signs[node.op].join(self.within(arg, level + 1) for arg in node.args), level

    _or = _and

    def _not(self, node: Term) -> Piece:
        return self.signs["not"] + self.within(node.args[0], Level.ATOM), Level.RELATION


class Source(Printer):
    """Self-contained: abbreviations are written out. On scalars this is also SymPy's syntax."""

    signs = {  # noqa: RUF012
        "le": " <= ", "lt": " < ", "ge": " >= ", "gt": " > ", "eq": " == ", "ne": " != ", "mul": "*", "pow": "**",
        "and": " and ", "or": " or ", "not": "not ", "true": "True", "false": "False", "pi": "pi",
    }  # fmt: skip
    calls = {  # noqa: RUF012
        **{name: f"{name}(%s)" for name in ("sqrt", "exp", "log", "sin", "cos", "floor", "norm", "outer", "transpose")},
        "abs": "Abs(%s)", "max": "Max(%s)", "min": "Min(%s)", "ceil": "ceiling(%s)", "relu": "relu(%s)",
        "matmul": "dot(%s)", "implies": "Implies(%s)", "at": "entry(%s)", "indicator": "indicator(%s)",
    }  # fmt: skip

    def _var(self, node: Term) -> Piece:
        name = plain_name(node.data)
        return f"{name}({', '.join(map(self.show, node.args))})" if node.args else name, Level.ATOM

    def __call__(self, node: Term) -> str:
        return super().__call__(expand(node))

    def _named(self, node: Term) -> Piece:
        return self.piece(expand(node))  # in a shape, which `expand` leaves alone

    def kind(self, domain: Domain, shape: Shape) -> str:
        return f"array({', '.join(map(self.show, shape))})" if shape else str(domain)

    def _fill(self, node: Term) -> Piece:
        return f"fill({', '.join(map(self.show, (*node.args, *node.shape)))})", Level.ATOM

    def _sum(self, node: Term) -> Piece:
        name = {"sum": "Sum", "maximum": "MaxOver", "argmax": "ArgMax", "array": "Array"}[node.op]
        sizes = node.shape if node.op == "array" else node.args[:1]
        ranges = (f"({self.show(index)}, 1, {self.show(size)})" for index, size in zip(node.bound, sizes, strict=True))
        return f"{name}({self.show(node.args[-1])}, {', '.join(ranges)})", Level.ATOM

    _maximum = _argmax = _array = _sum

    def _expect(self, node: Term) -> Piece:
        return f"Expect({self.show(node.bound[0])}, {self.show(node.args[0])})", Level.ATOM

    def _forall(self, node: Term) -> Piece:
        (bound,) = node.bound
        return (
            f"ForAll({self.show(bound)}, {self.kind(bound.data.domain, bound.shape)}, {self.show(node.args[0])})",
            Level.ATOM,
        )

    def _iterate(self, node: Term) -> Piece:
        counter, *states = node.bound
        rules = zip(states, node.args[1:], node.args[1 + len(states) :], strict=False)
        parts = (f"({', '.join(map(self.show, rule))})" for rule in rules)
        heading = map(self.show, (states[node.data], counter, node.args[0]))
        return f"Iterate({', '.join((*heading, *parts))})", Level.ATOM


class Text(Printer):
    signs = Source.signs | {"pow": "^", "eq": " = ", "true": "true", "false": "false"}
    calls = Source.calls | {"abs": "|%s|", "norm": "‖%s‖", "max": "max(%s)", "min": "min(%s)", "ceil": "ceil(%s)"}

    def _var(self, node: Term) -> Piece:
        symbol = node.data
        role, _, kind = symbol.role.partition(":")
        if role == "size":
            return plain_name(symbol).rstrip("_"), Level.ATOM
        if symbol == COPY:
            return f"{self.show(node.args[0])}.{self.within(node.args[1], Level.ATOM)}", Level.ATOM
        if symbol == GAUSS:
            return f"gaussian({self.show(node.args[0])})[{self.show(node.args[1])}]", Level.ATOM
        name = f"output.{kind}.{symbol.name}" if role == "output" else plain_name(symbol)
        if not node.args or (role == "output" and symbol.ranges == (ONE,)):
            return name, Level.ATOM
        if symbol.ranges[0] is not None and len(node.args) == 1 and "_" not in name:
            return f"{name}_{self.within(node.args[0], Level.ATOM)}", Level.ATOM
        return f"{name}({', '.join(map(self.show, node.args))})", Level.ATOM

    def _named(self, node: Term) -> Piece:
        return node.data.name + (f"({', '.join(map(self.show, node.args))})" if node.args else ""), Level.ATOM

    def _fill(self, node: Term) -> Piece:
        value = node.args[0]
        return ("ones", Level.ATOM) if value is ONE else self.piece(value)

    def _matmul(self, node: Term) -> Piece:
        if not node.shape:
            return f"⟨{self.show(node.args[0])}, {self.show(node.args[1])}⟩", Level.ATOM
        return "@".join(self.within(arg, Level.POWER) for arg in node.args), Level.PRODUCT

    def _transpose(self, node: Term) -> Piece:
        return self.within(node.args[0], Level.ATOM) + "ᵀ", Level.POWER

    def indexed(self, whole: Term, *indices: Term) -> str:
        return self.within(whole, Level.ATOM) + f"[{', '.join(map(self.show, indices))}]" * bool(indices)

    def _at(self, node: Term) -> Piece:
        return self.indexed(*node.args), Level.ATOM

    def _sum(self, node: Term) -> Piece:
        name = {"sum": "Σ", "maximum": "max", "argmax": "argmax"}[node.op]
        return (
            f"{name}[{self.show(node.bound[0])}≤{self.show(node.args[0])}] {self.within(node.args[1], Level.FOLD)}",
            Level.FOLD,
        )

    _maximum = _argmax = _sum

    def _array(self, node: Term) -> Piece:
        body, bound = self.show(node.args[0]), node.bound
        if is_gaussian_vector(node):
            return f"gaussian({self.show(node.args[0].args[0])})", Level.ATOM
        if last_axis_is_whole(node):
            body, bound = self.indexed(*node.args[0].args[:-1]), bound[:-1]
        return f"({body} for {', '.join(map(self.show, bound))})" if bound else body, Level.ATOM

    def _iterate(self, node: Term) -> Piece:
        return f"{self.show(node.bound[1 + node.data])}({self.show(node.args[0])})", Level.ATOM

    def _expect(self, node: Term) -> Piece:
        letter, body = ("P", node.args[0].args[0]) if node.args[0].op == "indicator" else ("E", node.args[0])
        return f"{letter}_{self.show(node.bound[0])}[{self.show(body)}]", Level.ATOM

    def _implies(self, node: Term) -> Piece:
        return (
            f"{self.within(node.args[0], Level.OR)} ⇒ {self.within(node.args[1], Level.QUANTIFIER)}",
            Level.QUANTIFIER,
        )

    def _forall(self, node: Term) -> Piece:
        (bound,), body = node.bound, node.args[0]
        if (limit := index_limit(node)) is not None:
            return f"for all {self.show(bound)} <= {self.show(limit)}: {self.show(body.args[1])}", Level.QUANTIFIER
        return f"for all {self.show(bound)}: {self.show(body)}", Level.QUANTIFIER


text, source = Text(), Source()
