"""Reads back any statement that `printing.source` wrote: vectors, sums, sequences and quantifiers too."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ..kernel.errors import InputError
from ..kernel.logic.substitution import apply
from ..kernel.logic.terms import Domain, Lambda, Shape, Symbol, Term, fill, make, universal, use
from .parser import FUNCTIONS, Parser
from .printing import Source, source
from .spelling import unescaped

_OPERATIONS = {"norm": "norm", "outer": "outer", "transpose": "transpose", "dot": "matmul", "entry": "at"}
_FOLDS = {"Sum": "sum", "MaxOver": "maximum", "ArgMax": "argmax"}
RESERVED = frozenset({*_OPERATIONS, *_FOLDS, *FUNCTIONS, "Abs", "Max", "Min", "Implies", "pi", "O", "Otilde"})
RESERVED |= {"fill", "Array", "indicator", "Expect", "ForAll", "Iterate", "Lambda"}


def declaration(symbol: Symbol, printer: Source = source) -> str:
    """Such as `positive`, `array(d)`, or for a family or function `function(array(d), N, any)`."""
    kind = printer.kind(symbol.domain, symbol.shape)
    arguments = ("any" if limit is None else printer(limit) for limit in symbol.ranges)
    return f"function({', '.join((kind, *arguments))})" if symbol.ranges else kind


def _triples(nodes: Sequence[ast.expr]) -> list[list[ast.expr]]:
    found = [node.elts for node in nodes if isinstance(node, ast.Tuple) and len(node.elts) == 3]
    if len(found) < len(nodes):
        raise InputError("expected three items in brackets")
    return found


class StatementParser(Parser):
    most_characters = 1_000_000

    def __init__(self, symbols: Mapping[str, Symbol]) -> None:
        super().__init__(symbols)
        self._definitions: dict[str, Lambda] = {}

    def define(self, name: str, written: str) -> None:
        """From a term, or from `Lambda((w, array(d)), ..., term)`. A name that starts with _ is no author's."""
        with self._reading(written) as tree:
            is_function = isinstance(tree, ast.Call) and getattr(tree.func, "id", "") == "Lambda"
            *pairs, body = tree.args if isinstance(tree, ast.Call) and is_function and tree.args else [tree]
            heads = [pair.elts for pair in pairs if isinstance(pair, ast.Tuple) and len(pair.elts) == 2]
            if len(heads) < len(pairs):
                raise InputError("expected a parameter and its kind in brackets")
            with self._binding([own for own, _ in heads], [self._kind(kind) for _, kind in heads]) as parameters:
                self._definitions[name] = Lambda(parameters, self._term(body), name)

    def _defined(self, name: str, *args: Term) -> Term:
        function = self._definitions[name]
        return apply(function, *args) if name.startswith("_") else make("named", *args, data=function)

    def declare(self, name: str, written: str) -> Symbol:
        with self._reading(written) as tree:
            match tree:
                case ast.Call(ast.Name("function"), [kind, *arguments]):
                    ranges = tuple(None if getattr(a, "id", "") == "any" else self._term(a) for a in arguments)
                    return Symbol(name, *self._kind(kind), ranges)
            return Symbol(name, *self._kind(tree))

    def _kind(self, node: ast.expr) -> tuple[Domain, Shape]:
        match node:
            case ast.Call(ast.Name("array"), sizes):
                return Domain.REAL, tuple(map(self._term, sizes))
            case ast.Name(domain):
                return Domain(domain), ()
        raise InputError("expected a domain or array(...)")

    def name(self, name: str) -> Term:
        if name in self._definitions and name not in self.symbols:
            return self._defined(name)
        if name not in self.symbols and name != "pi":
            raise InputError(f"'{name}' is not declared")
        return super().name(name)

    @contextmanager
    def _binding(self, names: Sequence[ast.expr], kinds: Sequence[tuple[Domain, Shape]]) -> Iterator[tuple[Term, ...]]:
        before = dict(self.symbols)
        labels = [unescaped(getattr(node, "id", "")) for node in names]
        for label, (domain, shape) in zip(labels, kinds, strict=True):
            self.symbols[label] = Symbol(label, domain, shape, role="index" if domain.integer else "bound")
        try:
            yield tuple(use(self.symbols[label]) for label in labels)
        finally:
            self.symbols = before

    def call(self, name: str, args: list[ast.expr]) -> Term:
        name, index = unescaped(name), (Domain.POSITIVE_INTEGER, ())
        if name in self.symbols and self.symbols[name].ranges:
            return use(self.symbols[name], *map(self._term, args))
        if name in self._definitions:
            return self._defined(name, *map(self._term, args))
        match name, args:
            case operation, _ if operation in _OPERATIONS:
                return make(_OPERATIONS[operation], *map(self._term, args))
            case "fill", [value, *sizes]:
                return fill(self._term(value), tuple(map(self._term, sizes)))
            case fold, [body, ast.Tuple([j, _, count])] if fold in _FOLDS:
                size = self._term(count)
                with self._binding([j], [index]) as bound:
                    return make(_FOLDS[fold], size, self._term(body), bound=bound)
            case "Array", [body, *ranges]:
                triples = _triples(ranges)
                shape = tuple(self._term(size) for _, _, size in triples)
                with self._binding([j for j, _, _ in triples], [index] * len(triples)) as bound:
                    return make("array", self._term(body), shape=shape, bound=bound)
            case "indicator", [event]:
                return make("indicator", self.visit(event))
            case "Expect", [outcome, body]:
                with self._binding([outcome], [(Domain.REAL, ())]) as bound:
                    return make("expect", self._term(body), bound=bound)
            case "ForAll", [x, kind, body]:
                with self._binding([x], [self._kind(kind)]) as bound:
                    return universal(bound[0], self.visit(body))
            case "Iterate", [which, counter, count, *rules]:
                triples = _triples(rules)
                outside = [self._term(count), *(self._term(start) for _, start, _ in triples)]
                kinds = [(Domain.NATURAL, ()), *((Domain.REAL, start.shape) for start in outside[1:])]
                with self._binding([counter, *(state for state, _, _ in triples)], kinds) as bound:
                    steps = [self._term(step) for _, _, step in triples]
                    return make("iterate", *outside, *steps, data=bound.index(self._term(which)) - 1, bound=bound)
        return super().call(name, args)
