"""The names of one report, in any notation. Two different things never look alike: the later one is marked."""

import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ..kernel.errors import InputError
from ..kernel.logic.normal import canonical
from ..kernel.logic.substitution import expand, substitute, with_args
from ..kernel.logic.terms import ONE, ZERO, Domain, Lambda, Symbol, Term, free_symbols, subterms, use, variable
from ..run import remembered

Look = tuple[str, ...]  # the pieces that a reader sees
ANY_INDEX = "§"  # in a look, the place of a family's index
_TURN = variable("turn", Domain.NATURAL, role="pattern")


def is_local(symbol: Symbol) -> bool:
    """Whether it is a bound variable, a loop's counter or the like, which has a name only within its reach."""
    return symbol.role.partition(":")[0] not in ("", "random", "chance", "size", "slot", "output")


def any_use(symbol: Symbol) -> Term:
    return use(symbol, *[ONE] * len(symbol.ranges))


def with_local_parameters(function: Lambda) -> Lambda:
    """The same function, with parameters that no symbol of an author's can be."""
    own = {p.data: use(p.data._replace(role="bound", origin="parameter")) for p in function.parameters}
    return Lambda(tuple(own.values()), substitute(function.body, own), function.name)


def _rule(node: Term) -> Term:
    """An abbreviation or a sequence, without the place at which it is taken."""
    rule: Term = node.data.body if node.op == "named" else with_args(node, ZERO, *node.args[1:])
    return rule


def locals_of(node: Term) -> list[Term]:
    """The local variables that an abbreviation or a sequence depends on. They are printed with its name."""
    free = node.data.free if node.op == "named" else _rule(node).free
    found = [s for s in free_symbols(_rule(node)) if s in free and is_local(s) and not s.ranges]
    if len(found) > 1:  # in the order of their use, which no renaming changes
        used = [part.data for part in subterms(expand(_rule(node))) if part.op == "var"]
        found.sort(key=[*used, *found].index)
    return list(map(use, found))


def _key(node: Term) -> Hashable:
    return node.op, _rule(node) if node.op == "iterate" else node.data


@remembered
def _depth(node: Term) -> int:
    """How deeply things of its kind nest in one. Two depths are kept apart, so that none is defined by itself."""
    parts = (node.data.body,) if node.op == "named" else map(expand, node.args[1:])
    return max((1 + _depth(part) for part in subterms(*parts) if part.op == node.op), default=0)


def _meaning(node: Term) -> Hashable:
    """The same for two abbreviations or sequences that differ only in form, or in the domains of their arguments."""
    parameters, local = node.data.parameters if node.op == "named" else (), locals_of(node)
    whole = node.data.body if node.op == "named" else with_args(node, _TURN, *node.args[1:])
    for widest in (Domain.REAL, Domain.INTEGER, None):
        standard = {
            v.data: variable(f"p{n}", widest if widest and v.integer else v.data.domain, v.shape, "pattern")
            for n, v in enumerate((*parameters, *local))
        }
        with suppress(InputError):
            return _depth(node), len(parameters), len(local), canonical(substitute(whole, standard))
    return _key(node)


def may_be_index(piece: str) -> bool:
    """A number from 1, or one letter. A printer puts brackets round an index that is a word."""
    return bool(re.fullmatch(rf"{ANY_INDEX}|[1-9]\d*|[^\W\d_]\d*|\\[A-Za-z]+", piece))


def _alike(first: Look, second: Look) -> bool:
    return len(first) == len(second) and all(
        a == b or (ANY_INDEX in (a, b) and may_be_index(a) and may_be_index(b))
        for a, b in zip(first, second, strict=True)
    )


def _any_alike(these: Iterable[Look], those: Collection[Look]) -> bool:
    return any(_alike(a, b) for a in these for b in those)


def printed_things(root: Term, seen: set[Term]) -> Iterator[Term]:
    """The symbols, abbreviations and sequences whose names a term shows, other than in the parts already `seen`."""

    def visit(node: Term) -> Iterator[Term]:
        if node not in seen:
            seen.add(node)
            lengths = node.shape if node.op in ("fill", "array") else node.bound[0].shape if node.bound else ()
            for part in (*node.args[: 1 if node.op == "iterate" else None], *lengths):
                yield from visit(part)
            is_symbol = node.op == "var" and node.data in root.free and not is_local(node.data)
            if is_symbol or node.op in ("pi", "named", "iterate"):
                yield node

    return visit(root)


@dataclass(frozen=True, eq=False)
class Thing:
    """One symbol, abbreviation or sequence. `marks` sets it apart from earlier things."""

    node: Term
    name: str
    marks: int
    looks: Sequence[Look]


def _is_data_of(slot: Term, other: Term) -> bool:
    is_pair = slot.op == other.op == "var" and slot.data.role == "slot"
    return is_pair and getattr(other.data.origin, "slot", None) == slot.data.name == other.data.name


class Names(ABC):
    def __init__(self) -> None:
        self.things: list[Thing] = []
        self.locals: dict[Symbol, Thing] = {}
        self.reserved: set[Look] = set()  # the notation's own signs
        self.is_scoped = False
        self._known: dict[Hashable, Thing] = {}
        self._seen: set[Term] = set()

    @abstractmethod
    def looks(self, node: Term, name: str, marks: int) -> list[Look]:
        """Each way in which this thing would be shown."""

    def holders(self, looks: Sequence[Look], among: Iterable[Thing] | None = None) -> list[Thing]:
        """The things that have one of these looks."""
        things = (*(self.things if among is None else among), *self.locals.values())
        return [thing for thing in things if _any_alike(looks, thing.looks)]

    def meet(self, *terms: Term) -> None:
        """Names what these terms show: first the toolkit's signs, which cannot change, and then symbols."""

        def rank(node: Term) -> int:
            return 0 if node.op == "pi" else {"size": 0, "slot": 3}.get(node.data.role, 1) if node.op == "var" else 2

        hidden = (s for term in terms if term not in self._seen for s in free_symbols(term) if not is_local(s))
        behind_names = [any_use(symbol) for symbol in hidden if symbol not in self.locals]
        for node in sorted((*(n for term in terms for n in printed_things(term, self._seen)), *behind_names), key=rank):
            self.thing(node)

    def thing(self, node: Term) -> Thing:
        if node.op == "var" and (node.data in self.locals or is_local(node.data)):
            return self.locals.get(node.data) or self._bind(node)
        if (key := _key(node)) not in self._known:
            self._known[key] = self._held(node)
        return self._known[key]

    def _held(self, node: Term) -> Thing:
        name = "pi" if node.op == "pi" else (node.bound[1 + node.data] if node.bound else node).data.name
        if node.op in ("named", "iterate"):
            name = name.rstrip("'")
            is_lost = not name.isidentifier()  # a normal form keeps no names
            rivals = [t for t in self.things if t.node.op == node.op and (is_lost or t.name == name)]
            meaning = _meaning(node) if rivals else None
            if known := next((thing for thing in rivals if _meaning(thing.node) == meaning), None):
                return known
            name = "s" if is_lost else name
        # A slot goes by the name of its own data.
        data = [thing for thing in self.things if _is_data_of(node, thing.node) or _is_data_of(thing.node, node)]
        options = ((name, marks) for marks in itertools.count(data[0].marks if data else 0))
        self.things.append(self._first_free(node, options, [thing for thing in self.things if thing not in data]))
        return self.things[-1]

    def _bind(self, node: Term, among: Sequence[Thing] | None = None) -> Thing:
        stem = node.data.name.strip("'_")
        stems = [stem] if stem.isidentifier() else "klpq"
        options = ((stem, marks) for marks in itertools.count() for stem in stems)
        self.locals[node.data] = self._first_free(node, options, among)
        return self.locals[node.data]

    def _first_free(self, node: Term, options: Iterable[tuple[str, int]], among: Sequence[Thing] | None) -> Thing:
        things = (Thing(node, name, marks, self.looks(node, name, marks)) for name, marks in options)
        return next(t for t in things if not _any_alike(t.looks, self.reserved) and not self.holders(t.looks, among))

    @contextmanager
    def scope(self, *variables: Term, reach: Sequence[Term] | None = None) -> Iterator[None]:
        """These variables, and the local ones that are met inside, keep their names until it ends.

        A definition gives its terms as `reach`. It sees no outer variable, and its parameters may hide a namesake
        that those terms do not mention.
        """
        before, among = (dict(self.locals), self.is_scoped), None
        if reach is not None:
            self.locals = {}
            shown = [node for term in reach for node in printed_things(term, set())]
            used = set(map(self.thing, (*shown, *(any_use(s) for s in free_symbols(*reach) if not is_local(s)))))
            among = [t for t in self.things if t in used or all(t.name != each.data.name for each in variables)]
        self.is_scoped = True
        try:
            for each in variables:
                self.locals.pop(each.data, None)
                self._bind(each, among)
            yield
        finally:
            self.locals, self.is_scoped = before

    def shares_its_name(self, thing: Thing) -> bool:
        unmarked = self.looks(thing.node, thing.name, 0)
        return bool(thing.marks) or any(t.marks and self.looks(t.node, t.name, 0) == unmarked for t in self.things)
