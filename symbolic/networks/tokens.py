"""Token layouts: the classes of tokens, what each slot holds, and the bounds that are assumed of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, NamedTuple, NoReturn

from ..kernel.errors import InputError
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import apply, fresh_index, substitute
from ..kernel.logic.terms import (
    ONE,
    ZERO,
    Lambda,
    Operand,
    Shape,
    Symbol,
    Term,
    conjunction,
    fill,
    is_zero,
    member,
    term,
    use,
    variable,
)
from ..kernel.networks.layout import Layout, Slot, State, TokenClass, generic_state
from ..syntax.language import Max, Min, bind, checked_name, forall, index, norm

_RESERVED = frozenset(
    {"all", "index", "position", "kind", "prediction", "layout", "state", "up_to", "ranges", "inputs", "bounds"}
)
_OPTIONS = frozenset({"precision", "literal", "against"})  # data is passed by name beside these


@dataclass(frozen=True)
class SlotKind:
    shape: Shape
    bound: Term | None = None
    shared: bool = False
    value: Any = None
    by_class: Mapping[str, Any] = field(default_factory=dict)


def Vector(
    length: Operand, *, norm_at_most: Operand | None = None, shared: bool = False, value: Any = None, **by_class: Any
) -> SlotKind:
    """A slot of `length` rows. It holds data, unless `value` or a class's name says what it holds."""
    return SlotKind((term(length),), None if norm_at_most is None else term(norm_at_most), shared, value, by_class)


def Rows(
    count: Operand,
    length: Operand,
    *,
    norm_at_most: Operand | None = None,
    shared: bool = False,
    value: Any = None,
    **by_class: Any,
) -> SlotKind:
    """A slot of `count` vectors, `H.slot[1]` to `H.slot[count]`. The bound is on each of them."""
    bound = None if norm_at_most is None else term(norm_at_most)
    return SlotKind((term(count), term(length)), bound, shared, value, by_class)


def Scalar(*, at_most: Operand | None = None, shared: bool = False, value: Any = None, **by_class: Any) -> SlotKind:
    """A slot of one row; `at_most` bounds its absolute value."""
    return SlotKind((), None if at_most is None else term(at_most), shared, value, by_class)


def Constant(value: Any = None, **by_class: Any) -> SlotKind:
    """A row that the input format fixes, such as `Constant(1)` or `Constant(train=1, query=0)`."""
    return SlotKind((), value=_Required if value is None else value, by_class=by_class)


def Position() -> SlotKind:
    """The token's place in the sequence, from 1."""
    return SlotKind((), value=lambda token: token.position)


_Required = object()


def placeholder(slot: Slot) -> Term:
    return variable(slot.name, shape=slot.shape, role="slot")


@dataclass(frozen=True, eq=False)
class Token:
    """One token. Its slots are attributes; the toolkit's own fields start with _, so that they hide none."""

    layout: Layout
    state: State
    kind: TokenClass
    _index: Term
    _among: Term | None = None  # the number of tokens that it was picked from, where the index may miss them

    @property
    def index(self) -> Term:
        return self._own(self._index)

    @property
    def position(self) -> Term:
        return self.layout.position(self.kind, self.index)

    def _own(self, value: Term) -> Term:
        """A value that is defined only where this token exists."""
        is_datum = value.op == "var" and value.args == (self._index,) and value.data.ranges == (self._among,)
        return value if self._among is None or is_datum else member(value, self._index, self._among)

    def __getattr__(self, name: str) -> Term:
        if name.startswith("_"):
            raise AttributeError(name)
        for slot in self.layout.slots:
            if slot.name == name and (self.kind, slot) in self.state:
                return self._own(apply(self.state[self.kind, slot], self._index))
        raise NoSuchName(name, [slot.name for slot in self.layout.slots])


def read_in(token: Token, value: Term) -> Term:
    """`value` with each `H.slot` read as this token's."""
    used = [slot for slot in token.layout.slots if placeholder(slot).data in value.free]
    return substitute(value, {placeholder(slot).data: getattr(token, slot.name) for slot in used})


class NoSuchName(InputError, AttributeError):
    def __init__(self, name: str, known: Sequence[str]) -> None:
        super().__init__(f"the tokens have no '{name}'; they have {', '.join(known)}")


@dataclass(frozen=True, eq=False)
class TokenSet:
    """The first tokens of some classes, each up to a count. A set of one token also gives that token's slots."""

    layout: Layout
    state: State
    _counts: Mapping[TokenClass, Term]
    _is_all: bool = False  # then it means all the tokens of any other prompt too
    _ends: tuple[Token, ...] = ()  # those that it was cut at: it is defined only where they exist

    def _defined(self, count: Term) -> Term:
        return reduce(lambda value, token: token._own(value), self._ends, count)

    def ranges(self) -> list[tuple[Term, Callable[[Term], Token]]]:
        """An empty set has one empty range, so that a sum over it has a shape."""
        counts = self._counts or {self.layout.classes[0]: ZERO}
        return [(self._defined(n), partial(Token, self.layout, self.state, kind)) for kind, n in counts.items()]

    def up_to(self, token: Token | TokenSet) -> TokenSet:
        """Those that a causal mask lets `token` see."""
        last = token._only("up_to") if isinstance(token, TokenSet) else token
        if not isinstance(last, Token) or last.layout.classes != self.layout.classes:
            raise InputError("up_to takes one of these tokens, such as H.train[k] or the j of `lambda j: ...`")
        order = self.layout.classes.index
        seen = {kind: count for kind, count in self._counts.items() if order(kind) <= order(last.kind)}
        if (count := seen.get(last.kind)) is not None:
            seen[last.kind] = last._index if count in (last.kind.size, last._index) else Min(count, last._index)
        return TokenSet(self.layout, self.state, seen, _ends=(*self._ends, *[last] * (last._among is not None)))

    def __or__(self, other: TokenSet) -> TokenSet:
        if not isinstance(other, TokenSet):
            raise InputError("| joins sets of tokens, such as H.train | H.query or H.up_to(i) | H.query")
        if (other.layout, other.state) != (self.layout, self.state):
            raise InputError("| cannot join input tokens with output tokens, or those of two prompts; add two sums")
        counts = dict(self._counts)
        for kind, count in other._counts.items():
            both = dict.fromkeys((counts.get(kind, count), count))
            counts[kind] = kind.size if kind.size in both else Max(*both)
        return TokenSet(self.layout, self.state, counts, self._is_all or other._is_all, self._ends + other._ends)

    def __getitem__(self, index: Operand) -> Token:
        if len(self._counts) != 1:
            raise InputError("pick a class before an index, as in H.train[1]")
        ((kind, count),), place = self._counts.items(), term(index)
        if place.shape or place.is_formula or (place.op == "num" and not (place.integer and place.data >= 1)):
            raise InputError(f"there is no token {place!r}: tokens are counted 1, 2, 3, ...")
        is_within = place in (ONE, count) or (place.op == count.op == "num" and place.data <= count.data)
        among = self._defined(count)
        return Token(self.layout, self.state, kind, place, None if is_within and among is kind.size else among)

    def __iter__(self) -> NoReturn:
        raise InputError("tokens cannot be looped over; use total(), mean() or forall()")

    def _only(self, name: str) -> Token:
        if list(self._counts.values()) != [ONE]:
            raise NoSuchName(
                name, ["a slot only for each token: use total(), mean() or forall() with `lambda j: j.slot`"]
            )
        return self[1]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._only(name), name)


def classes_of(tokens: Any, layout: Layout) -> list[TokenClass]:
    """The whole classes that a set names, among those of `layout`."""
    if not isinstance(tokens, TokenSet):
        raise InputError(f"expected a class of tokens such as H.train, found {tokens!r}")
    if tokens._ends or any(count is not kind.size for kind, count in tokens._counts.items()):
        raise InputError("masks and maps take whole classes of tokens; give a part of one a class of its own")
    if tokens._is_all:
        return list(layout.classes)
    by_name = {kind.name: kind for kind in layout.classes}
    for kind in tokens._counts:
        if kind.name not in by_name:
            raise NoSuchName(kind.name, list(by_name))
    return [by_name[kind.name] for kind in tokens._counts]


def for_each_class(given: Mapping[Any, Any], layout: Layout) -> dict[TokenClass, Any]:
    """A dict with sets of tokens as its keys, class by class."""
    pairs = [(kind, value) for tokens, value in given.items() for kind in classes_of(tokens, layout)]
    for kind, times in Counter(kind for kind, _ in pairs).items():
        if times > 1:
            raise InputError(f"the {kind.name} tokens are under two keys of one dict; name each class once")
    return dict(pairs)


class View:
    """A sequence of tokens in some state. Its classes and slots are attributes."""

    def __init__(self, layout: Layout, state: State) -> None:
        self.layout, self.state = layout, state

    @property
    def all(self) -> TokenSet:
        return TokenSet(self.layout, self.state, {kind: kind.size for kind in self.layout.classes}, True)

    def up_to(self, token: Token | TokenSet) -> TokenSet:
        return self.all.up_to(token)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "layout":
            raise AttributeError(name)
        for kind in self.layout.classes:
            if kind.name == name:
                return TokenSet(self.layout, self.state, {kind: kind.size})
        for slot in self.layout.slots:
            if slot.name == name:
                return self._slot(slot)
        raise NoSuchName(name, [*(kind.name for kind in self.layout.classes), *(s.name for s in self.layout.slots)])

    def _slot(self, slot: Slot) -> Term:
        return placeholder(slot)

    def last(self) -> Token:
        return Token(self.layout, self.state, self.layout.classes[-1], self.layout.classes[-1].size)


class Output(View):
    """What the network returns; `prediction` is what is read from its last token."""

    def __init__(self, layout: Layout, read_out: Term | None) -> None:
        super().__init__(layout, generic_state(layout, "output"))
        self._read_out = read_out

    @property
    def prediction(self) -> Term:
        if self._read_out is None:
            raise InputError("the tokens have no scalar slot y, so say what is read out, as in prediction=H.slot")
        return read_in(self.last(), self._read_out)

    def _slot(self, slot: Slot) -> Term:
        raise InputError(f"say which token: out.query.{slot.name}, or forall(out.all, lambda i: ... i.{slot.name} ...)")


class Datum(NamedTuple):
    """The origin of a slot's data, so that no parameter is taken for it. Shared data has no class."""

    slot: str
    tokens: str


class Input(NamedTuple):
    """A slot that holds data in some classes."""

    symbol: Symbol
    slot: Slot
    classes: tuple[TokenClass, ...]


def _datum(symbol: Symbol, token: Token) -> Term:
    return use(symbol, token.index) if symbol.ranges else use(symbol)


def _bounded(content: Lambda, count: Term, bound: Term) -> Term:
    def within(value: Term) -> Term:
        return forall(value.shape[0], lambda k: within(value[k])) if value.shape[1:] else norm(value) <= bound

    varies = content.parameters[0].data in content.body.free
    return forall(count, lambda j: within(apply(content, j))) if varies else within(content.body)


class Tokens(View):
    """The input: `Tokens(train=N, query=1, x=Vector(d), y=Scalar(query=0), ...)`, classes and slots in order."""

    def __init__(self, /, **parts: SlotKind | Operand) -> None:
        for name in map(checked_name, parts):
            if name in _RESERVED or hasattr(Tokens, name):
                raise InputError(f"'{name}' is taken; call the slot or class something else")
        kinds = {name: part for name, part in parts.items() if isinstance(part, SlotKind)}
        classes = tuple(TokenClass(name, term(part)) for name, part in parts.items() if not isinstance(part, SlotKind))
        if not kinds or not classes:
            raise InputError("tokens need at least one class, such as train=N, and one slot, such as x=Vector(d)")
        for kind in classes:
            if not kind.size.integer or kind.size.sign != Sign.POSITIVE:
                raise InputError(f"the number of {kind.name} tokens must be a positive integer, such as sizes('N')")
        for name, spec in kinds.items():
            if not all(size.integer and size.sign == Sign.POSITIVE for size in spec.shape):
                raise InputError(f"the length of slot {name} must be a positive integer, such as sizes('d')")
        self.inputs: list[Input] = []
        self._contents: dict[tuple[TokenClass, Slot], Lambda] = {}
        super().__init__(Layout(tuple(Slot(name, kind.shape) for name, kind in kinds.items()), classes), self._contents)
        self.bounds: dict[str, Term] = {}
        for slot in self.layout.slots:
            self._fill(slot, kinds[slot.name])

    def _fill(self, slot: Slot, spec: SlotKind) -> None:
        classes = self.layout.classes
        for name in spec.by_class.keys() - {kind.name for kind in classes}:
            raise InputError(f"slot {slot.name}: '{name}' is neither an option nor a class of tokens")
        if not isinstance(spec.shared, bool):
            raise InputError(f"slot {slot.name}: shared= is True or False; if a class is called 'shared', rename it")
        names = {kind.name for kind in classes}
        if "value" in names and spec.value not in (None, _Required) and names - spec.by_class.keys() - {"value"}:
            raise InputError(f"slot {slot.name}: value= means every class, and one is called 'value'; rename that one")
        values = {kind: spec.by_class.get(kind.name, spec.value) for kind in classes}
        free = tuple(kind for kind in classes if values[kind] is None)
        if free and slot.name in _OPTIONS:
            raise InputError(f"'{slot.name}' is an option of a model's methods; call this slot of data something else")
        groups = [free] if spec.shared and free else [(kind,) for kind in free]
        for group in groups:
            name = slot.name if group is groups[0] else f"{slot.name}_{group[0].name}"
            ranges = () if spec.shared or group[0].single else (group[0].size,)
            symbol = Symbol(
                name, shape=slot.shape, ranges=ranges, origin=Datum(slot.name, "" if spec.shared else group[0].name)
            )
            self.inputs.append(Input(symbol, slot, group))
            values |= dict.fromkeys(group, partial(_datum, symbol))
        for kind, value in values.items():
            if value is _Required:
                raise InputError(f"slot {slot.name}: no constant is given for the {kind.name} tokens")
            self._contents[kind, slot] = self.content(kind, slot, value)
            if kind not in free and any(each.symbol in self._contents[kind, slot].free for each in self.inputs):
                raise InputError(
                    f"slot {slot.name} is fixed by the input format, so it cannot depend on the data; "
                    "let a first layer write it"
                )
        if spec.bound is not None:
            zero_is_within = bool(free or spec.bound.sign)  # a bound that data meets is not negative
            cells = ((self._contents[kind, slot], kind.size) for kind in classes)
            bounds = [_bounded(*cell, spec.bound) for cell in cells if not (zero_is_within and is_zero(cell[0].body))]
            self.bounds |= {f"bounded {slot.name}": conjunction(dict.fromkeys(bounds))} if bounds else {}

    def content(self, kind: TokenClass, slot: Slot, value: Any) -> Lambda:
        """A slot's content from a term, in which `H.slot` is the token's own, or from a function of the token."""

        def at(i: Term) -> list[Term]:
            token = Token(self.layout, self.state, kind, ONE if kind.single else i)
            found = read_in(token, self._adopted(term(value(token) if callable(value) else value)))
            found = fill(0, slot.shape) if found is ZERO else found
            if found.shape != slot.shape or found.is_formula:
                raise InputError(f"{found!r} does not have the shape of slot {slot.name}")
            return [found]

        parameters, (body,) = bind([index("i")], at)
        return Lambda(parameters, body)

    def _adopted(self, written: Term) -> Term:
        """With the data of other tokens read here, where these have the same class and slot."""
        kinds, slots = {kind.name: kind for kind in self.layout.classes}, {s.name: s for s in self.layout.slots}
        own, found = {each.symbol for each in self.inputs}, dict[Symbol, Term | Lambda]()
        for symbol in written.free - own:
            if not isinstance(origin := symbol.origin, Datum) or (kind := kinds.get(origin.tokens)) is None:
                continue
            content = self._contents.get((kind, slots[origin.slot])) if origin.slot in slots else None
            if content and content.body.shape == symbol.shape and symbol.ranges == (kind.size,) * (not kind.single):
                found[symbol] = content if symbol.ranges else apply(content, ONE)
        return substitute(written, found)

    def slot_of(self, key: Any) -> Slot:
        for slot in self.layout.slots:
            if key is placeholder(slot):
                return slot
        raise InputError(f"{key!r} is not a slot of these tokens; write the key as H.slot")

    def updated(self, state: State, changes: Mapping[Term, Any]) -> State:
        """`state` with some slots replaced. A value may be a dict from sets of tokens to values."""
        if not isinstance(changes, Mapping):
            raise InputError("expected a dict from slots to their new values, such as {H.w: H.w - step}")
        result = dict(state)
        for key, value in changes.items():
            slot = self.slot_of(key)
            parts = for_each_class(value if isinstance(value, Mapping) else {self.all: value}, self.layout)
            result |= {(kind, slot): self.content(kind, slot, part) for kind, part in parts.items()}
        return result

    def about_every_token(self, formula: Term) -> Term:
        """A formula that mentions `H.slot` speaks of that slot in every token."""
        formula = self._adopted(formula)
        if not any(symbol.role == "slot" for symbol in formula.free):
            return formula
        cases = []
        for kind in self.layout.classes:
            anyone = Token(self.layout, self.state, kind, fresh_index(formula))
            varies = anyone.index.data in read_in(anyone, formula).free
            tokens = TokenSet(self.layout, self.state, {kind: kind.size if varies else ONE})
            cases.append(forall(tokens, lambda i: read_in(i, formula)))
        return conjunction(dict.fromkeys(cases))
