"""Terms as text, in the author's order: `text` to read, and `source` in the Python syntax that the parser reads."""

import itertools
import re
from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from enum import IntEnum

from ..kernel.balls import rational
from ..kernel.evaluate import index_limit
from ..kernel.logic.chance import COPY, GAUSS
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import expand, substitute
from ..kernel.logic.terms import ONE, Domain, Shape, Symbol, Term, free_symbols, is_zero, make, print_terms_with
from .functions import FORMS
from .naming import ANY_INDEX, Look, Names, any_use, is_local, locals_of, may_be_index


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
        stem = plain_name(Symbol(old.data.name.rstrip("'")))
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
            return self.call(self.calls[node.op], node.args), Level.ATOM
        return self.signs[node.op].join(self.within(arg, Level.SUM) for arg in node.args), Level.RELATION

    def call(self, form: str, args: Sequence[Term]) -> str:
        return form % ", ".join(map(self.show, args))

    def bracket(self, inner: str) -> str:
        return f"({inner})"

    def within(self, node: Term, level: int) -> str:
        inner, found = self.piece(node)
        return self.bracket(inner) if found < level else inner

    def _num(self, node: Term) -> Piece:
        value = node.data
        digits = str(rational(value))  # Python's own str() refuses a long integer
        return digits, Level.SUM if value < 0 else Level.ATOM if value.denominator == 1 else Level.PRODUCT

    def _member(self, node: Term) -> Piece:
        return self.piece(node.args[0])

    def _pi(self, node: Term) -> Piece:
        return self.signs["pi"], Level.ATOM

    def summands(self, first: Term, *others: Term) -> list[str]:
        """The terms of a sum, each but the first with its sign."""

        def signed(arg: Term) -> str:
            if arg.op == "fill" and is_negative(arg.args[0]):
                return f"- {self.within(make('fill', -arg.args[0], shape=arg.shape), Level.FOLD)}"
            return f"- {self.within(-arg, Level.FOLD)}" if is_negative(arg) else f"+ {self.within(arg, Level.FOLD)}"

        return [self.within(first, Level.SUM), *map(signed, others)]

    def _add(self, node: Term) -> Piece:
        return " ".join(self.summands(*node.args)), Level.SUM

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
        **{op: f"{forms.source}(%s)" for op, forms in FORMS.items() if forms.source},
        **{name: f"{name}(%s)" for name in ("norm", "outer", "transpose")},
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


class Readable(Printer):
    """For people: abbreviations and sequences go by the names that they have throughout one report."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self._done: dict[Hashable, Piece] = {}

    def __call__(self, node: Term) -> str:
        return self.zero(node) or self.show(node)

    def piece(self, node: Term) -> Piece:
        names = self.names
        names.meet(node)
        with nullcontext() if names.is_scoped else names.scope():
            free = [s for s in node.free if is_local(s) or s in names.locals]
            if not all(symbol in names.locals for symbol in free):
                for symbol in filter(is_local, free_symbols(node)):
                    names.thing(any_use(symbol))
            key = node, self.setting(), *((names.locals[s].name, names.locals[s].marks) for s in free)
            if key not in self._done:
                with names.scope(*node.bound) if node.bound and node.op != "iterate" else nullcontext():
                    self._done[key] = super().piece(node)
        return self._done[key]

    def setting(self) -> Hashable:
        """What else a piece depends on."""
        return None

    def zero(self, node: Term) -> str:
        """A zero array needs no size where it stands alone, or is one side of an equation."""
        return self.signs["zeros"] if node.shape and is_zero(node) else ""

    def _eq(self, node: Term) -> Piece:
        return self.signs["eq"].join(self.zero(arg) or self.within(arg, Level.SUM) for arg in node.args), Level.RELATION

    def sides(self, head: Term, value: Term) -> tuple[str, str]:
        """The two sides of a definition, such as `f(u)` and its value."""
        parameters = (arg for arg in head.args if arg.is_variable and is_local(arg.data) and head.op != "iterate")
        with self.names.scope(*parameters, reach=(head, value)):
            return self(head), self(value)


_SPACES = {
    Domain.REAL: "in Reals", Domain.NONNEGATIVE: ">= 0", Domain.POSITIVE: "> 0", Domain.INTEGER: "in Integers",
    Domain.NATURAL: "in Naturals", Domain.POSITIVE_INTEGER: "in PositiveIntegers",
}  # fmt: skip


class TextNames(Names):
    """A mark is a prime, and on a local variable a number."""

    def __init__(self) -> None:
        super().__init__()
        own = (*Text.calls, "ones", "zeros", "gaussian")
        self.reserved |= {(name, "(") for name in own if name not in ("abs", "norm", "matmul", "implies", "at")}

    def spelt(self, node: Term, name: str, marks: int) -> str:
        role, _, kind = node.data.role.partition(":") if node.op == "var" else ("", "", "")
        if role == "size":
            return plain_name(node.data).rstrip("_") + "'" * marks
        if role == "output" or (role == "slot" and marks):
            return ".".join(filter(None, (role, kind, name))) + "'" * (marks - (role == "slot"))
        if node.op == "var" and is_local(node.data):
            stem, _, end = name.rpartition("_")  # c_1 could be a member of a family
            return (stem + end if may_be_index(end) else name) + str(marks + 1) * bool(marks)
        return (plain_name(Symbol(name)) if node.op == "var" else name) + "'" * marks

    def looks(self, node: Term, name: str, marks: int) -> list[Look]:
        pieces = tuple(self.spelt(node, name, marks).split("_"))
        is_called = bool(node.args or (node.op == "named" and locals_of(node)))
        return [(*pieces, "(")] * is_called + [pieces] * (node.op == "var" or not is_called)

    def of(self, node: Term) -> str:
        thing = self.thing(node)
        return self.spelt(thing.node, thing.name, thing.marks)


class Text(Readable):
    signs = Source.signs | {"pow": "^", "eq": " = ", "true": "true", "false": "false", "zeros": "0"}
    calls = Source.calls | {op: forms.text for op, forms in FORMS.items() if forms.text} | {"norm": "‖%s‖"}
    names: TextNames

    def __init__(self, *first: Term) -> None:
        """What the terms in `first` mention is named before anything that is printed later."""
        super().__init__(TextNames())
        self.names.meet(*first)
        self.printed: list[Term] = []

    def __call__(self, node: Term) -> str:
        self.printed.append(node)
        return super().__call__(node)

    def name(self, symbol: Symbol) -> str:
        return self.names.of(any_use(symbol))

    def space(self, symbol: Symbol) -> str:
        """Where its values lie, such as `> 0` or `in Vectors(d)`."""
        if symbol.shape:
            return f"in {'Matrices' if symbol.shape[1:] else 'Vectors'}({self._listed(*symbol.shape)})"
        return _SPACES[symbol.domain]

    def _listed(self, *nodes: Term) -> str:
        return ", ".join(map(self.show, nodes))

    def _var(self, node: Term) -> Piece:
        symbol = node.data
        if symbol == COPY:
            return f"{self.within(node.args[0], Level.ATOM)}.{self._index(node.args[1])}", Level.ATOM
        if symbol == GAUSS:
            return f"gaussian({self.show(node.args[0])})[{self.show(node.args[1])}]", Level.ATOM
        name = self.names.of(node)
        if not node.args or (symbol.role.startswith("output:") and symbol.ranges == (ONE,)):
            return name, Level.ATOM
        is_family = symbol.ranges[0] is not None and len(node.args) == 1
        looks = [(name, ANY_INDEX), (name, ANY_INDEX, "(")]
        if is_family and "_" not in name and not self.names.holders(looks):
            self.names.reserved.update(looks)
            return f"{name}_{self._index(node.args[0])}", Level.ATOM
        return f"{name}({self._listed(*node.args)})", Level.ATOM

    def _index(self, node: Term) -> str:
        return index if may_be_index(index := self.show(node)) else self.bracket(index)

    def _named(self, node: Term) -> Piece:
        groups = (node.args[: 1 if node.op == "iterate" else None], locals_of(node))
        arguments = "; ".join(self._listed(*group) for group in groups if group)
        return self.names.of(node) + f"({arguments})" * bool(arguments), Level.ATOM

    _iterate = _named

    def _add(self, node: Term) -> Piece:
        """Beside a vector, a number is added to each coordinate."""
        if not node.shape or all(arg.op == "fill" for arg in node.args):
            return super()._add(node)
        scalars = [arg.args[0] if arg.op == "fill" else arg for arg in node.args]
        return " ".join(self.summands(*scalars)), Level.SUM

    def _mul(self, node: Term) -> Piece:
        """`A*B@C` would be read as `(A*B)@C`."""
        if sum(bool(arg.shape) for arg in node.args) < 2:
            return super()._mul(node)
        factors = [self.within(arg, Level.POWER if arg.shape else Level.PRODUCT) for arg in node.args]
        return self.product(factors), Level.PRODUCT

    def _fill(self, node: Term) -> Piece:
        value, array = node.args[0], f"{'zeros' if is_zero(node) else 'ones'}({self._listed(*node.shape)})"
        if value is ONE or is_zero(node):
            return array, Level.ATOM
        return self.product([self.within(value, Level.PRODUCT), array]), Level.PRODUCT

    def _matmul(self, node: Term) -> Piece:
        if not node.shape:
            return f"⟨{self._listed(*node.args)}⟩", Level.ATOM
        return "@".join(self.within(arg, Level.POWER) for arg in node.args), Level.PRODUCT

    def _transpose(self, node: Term) -> Piece:
        return self.within(node.args[0], Level.ATOM) + "ᵀ", Level.POWER

    def indexed(self, whole: Term, *indices: Term) -> str:
        return self.within(whole, Level.ATOM) + f"[{self._listed(*indices)}]" * bool(indices)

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
        if is_gaussian_vector(node):
            return f"gaussian({self._listed(node.args[0].args[0], *node.shape)})", Level.ATOM
        ranges = [f"{self.show(k)}≤{self.show(size)}" for k, size in zip(node.bound, node.shape, strict=True)]
        if last_axis_is_whole(node):
            body, ranges = self.indexed(*node.args[0].args[:-1]), ranges[:-1]
        else:
            body = self.show(node.args[0])
        return f"({body} for {', '.join(ranges)})" if ranges else body, Level.ATOM

    def _expect(self, node: Term) -> Piece:
        letter, body = ("P", node.args[0].args[0]) if node.args[0].op == "indicator" else ("E", node.args[0])
        return f"{letter}_{self.show(node.bound[0])}[{self.show(body)}]", Level.ATOM

    def _implies(self, node: Term) -> Piece:
        return (
            f"{self.within(node.args[0], Level.OR)} ⇒ {self.within(node.args[1], Level.QUANTIFIER)}",
            Level.QUANTIFIER,
        )

    def _forall(self, node: Term) -> Piece:
        """A variable with no range is real, and one with only a limit is counted from 1."""
        (bound,), body = node.bound, node.args[0]
        space = f" {self.space(bound.data)}" * bool(bound.shape or bound.data.domain != Domain.REAL)
        if (limit := index_limit(node)) is not None:
            space, body = (" <= " if bound.sign == Sign.POSITIVE else " in 0..") + self.show(limit), body.args[1]
        return f"for all {self.show(bound)}{space}: {self.show(body)}", Level.QUANTIFIER


def text(node: Term) -> str:
    """One term by itself. Terms that are read together share one `Text`."""
    return Text()(node)


source = Source()


print_terms_with(text)
