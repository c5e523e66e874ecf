"""Formulas as short text: the author's abbreviations stay, and sequences and long repeated terms get a name."""

import hashlib
import itertools
import keyword
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.logic.chance import COPY, GAUSS
from attnproof.symbolic.kernel.logic.substitution import meaning, with_args
from attnproof.symbolic.kernel.logic.terms import (
    Domain,
    Lambda,
    Symbol,
    Term,
    free_symbols,
    make,
    subterms,
    use,
    variable,
)
from attnproof.symbolic.syntax.printing import Level, Piece, Source, plain_name, with_plain_binders
from attnproof.symbolic.syntax.statements import RESERVED, declaration

SHORTEST_SHARED = 12  # operators and symbols
_TURN = variable("t", Domain.INTEGER, role="lock")


_BUILT_IN = frozenset({*RESERVED, *keyword.kwlist})


def stored_name(symbol: Symbol) -> str:
    """A symbol called pi is not the constant, and the lock must tell them apart."""
    return name + "__own" if (name := plain_name(symbol)) in _BUILT_IN else name


class Stored(Source):
    def _var(self, node: Term) -> Piece:
        written, level = super()._var(node)
        return stored_name(node.data) + written.removeprefix(plain_name(node.data)), level


stored = Stored()


class Glossary(Stored):
    """Prints the `terms` of one result. `definitions` then holds what their names stand for, inner ones first."""

    def __init__(self, terms: Sequence[Term], declared: Sequence[Symbol]) -> None:
        self._free = frozenset(free_symbols(*terms))
        self._taken = {*_BUILT_IN, *map(stored_name, (*self._free, *declared, COPY, GAUSS))}
        self._uses = Counter([*terms, *(arg for node in subterms(*terms) for arg in node.args)])
        self._short: dict[Term, Term] = {}
        self._names: dict[Lambda, str] = {}
        self.definitions: dict[str, str] = {}

    def __call__(self, node: Term) -> str:
        short = self._shortened(node)
        return self.show(with_plain_binders(short, frozenset(self.definitions)))

    def _shortened(self, node: Term) -> Term:
        if node not in self._short:
            self._short[node] = self._with_names(node)
        return self._short[node]

    def _with_names(self, node: Term) -> Term:
        if node.op == "member" or (node.op == "named" and not node.data.free <= self._free):
            return self._shortened(node.args[0] if node.op == "member" else meaning(node))
        for size in (size for part in (node, *node.bound) for size in part.shape):
            self._shortened(size)
        short = with_args(node, *map(self._shortened, node.args))
        if node.op == "named":
            self._define(node.data, self._shortened(node.data.body), node.data.name)
        elif node.op == "iterate":
            return self._lifted(short, with_args(short, _TURN, *short.args[1:]), {_TURN: short.args[0]})
        elif self._uses[node] > 1 and not node.is_formula and len([*subterms(short)]) >= SHORTEST_SHARED:
            return self._lifted(short, short, {})
        return short

    def _lifted(self, node: Term, body: Term, values: dict[Term, Term]) -> Term:
        """A call that stands for `node`. The variables that are bound around it become parameters."""
        values = {use(s): use(s) for s in free_symbols(body) if s not in self._free} | values
        with suppress(InputError):  # one of them fixes a shape
            function = Lambda(tuple(values), body, "shared")
            call = make("named", *values.values(), data=function)
            self._define(function, body, "_" + hashlib.sha256(stored(body).encode()).hexdigest()[:4])
            return call
        return node

    def _define(self, function: Lambda, body: Term, stem: str) -> None:
        if function in self._names:
            return
        whole = body >= 0 if not body.shape else make("eq", body, body)
        for parameter in reversed(function.parameters):  # so that they are named as bound variables are
            whole = make("forall", whole, bound=(parameter,))
        whole, kinds = with_plain_binders(whole, frozenset(self.definitions)), []
        while whole.op == "forall":
            (own,), (whole,) = whole.bound, whole.args
            kinds.append(f"({self.show(own)}, {self.kind(own.data.domain, own.shape)})")
        written = f"Lambda({', '.join(kinds)}, {self.show(whole.args[0])})" if kinds else self.show(whole.args[0])
        if stem.endswith("_") or stem.startswith("out_"):  # so are sizes, outputs and the token's index
            stem = f"own_{stem}defined" if stem.endswith("_") else f"own_{stem}"
        options = (stem + (f"_{number}" if number > 1 else "") for number in itertools.count(1))
        name = next(n for n in options if n not in self._taken and self.definitions.setdefault(n, written) == written)
        self._names[function] = name

    def _named(self, node: Term) -> Piece:
        if (name := self._names.get(node.data)) is None:
            return super()._named(node)
        return f"{name}({', '.join(map(self.show, node.args))})" if node.args else name, Level.ATOM


def by_kind(symbols: Sequence[Symbol]) -> dict[str, str]:
    """Such as {"positive": "B eps"}. Sizes come before the arrays that they shape."""
    names: dict[str, list[str]] = {}
    for symbol in sorted(symbols, key=lambda s: (bool(s.shape or s.ranges), plain_name(s))):
        names.setdefault(declaration(symbol, stored), []).append(stored_name(symbol))
    return {kind: " ".join(each) for kind, each in names.items()}
