"""A standalone Python script that reproduces a counterexample, for a referee's report."""

import keyword
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from attnproof.symbolic.checking.records import ClaimReport
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.evaluate import Point, index_limit
from attnproof.symbolic.kernel.logic.chance import is_random_symbol
from attnproof.symbolic.kernel.logic.operators import OPERATORS, RELATIONS, Sign
from attnproof.symbolic.kernel.logic.substitution import meaning
from attnproof.symbolic.kernel.logic.terms import Domain, Lambda, Symbol, Term, applied, fill, free_symbols
from attnproof.symbolic.kernel.networks.measures import SIZES
from attnproof.symbolic.kernel.verdicts import is_output
from attnproof.symbolic.syntax.naming import is_local
from attnproof.symbolic.syntax.printing import Level, Piece, Printer, Source, Text, plain_name

from .parts import witness_point
from .templating import render
from .terminal import printer, statement_text
from .values import exact_value, printable

DIGITS, MOST_DIGITS = 700, 6000  # the kernel decides with about 620, or exactly
_UNDEFINED = "_undefined()", Level.ATOM
_MEASURES = {
    "layers": "_F(len(_SCHEDULE))",
    "heads": "_F(max([0, *(_sum((len(_s.heads) for _s in _LAYERS[_k]), 0) for _k in _SCHEDULE)]))",
    "width": "_F(max([0, *(_s.width for _k in _SCHEDULE for _s in _LAYERS[_k])]))",
    "dimension": "_F(len(_TOKENS[0]))",
    "norm": "_max(_F(0), *(_layer_norm(_LAYERS[_k]) for _k in {*_SCHEDULE}))",
}
_BUILTINS = ("len", "max")  # those that the lines above use; the script's own names start with _


class _Python(Printer):
    """Terms and formulas as expressions of the script, in which each symbol has a name of its own."""

    signs = Source.signs
    calls = {op: f"_{op}(%s)" for op in Source.calls} | {"matmul": "_dot(%s)", "at": "_entry(%s)", "pow": "_power(%s)"}

    def __init__(self, given: Point) -> None:
        self._given, self._names = given, dict[Symbol, str]()
        for symbol in sorted(given, key=is_local):
            self.name(symbol)

    def name(self, symbol: Symbol) -> str:
        if symbol not in self._names:
            name = unicodedata.normalize("NFKC", plain_name(symbol)).strip("'_")
            name = name if name.isidentifier() else "k"
            while keyword.iskeyword(name) or name in (*_BUILTINS, *self._names.values()):
                name += "_"
            self._names[symbol] = name
        return self._names[symbol]

    def value(self, value: Any) -> str:
        """What a point gives a symbol."""
        if isinstance(value, Lambda):
            return self._function(value.parameters, self.show(value.body))
        if type(value) is tuple:
            return f"_Array([{', '.join(map(self.value, value))}])"
        return self.show(value) if isinstance(value, Term) else f"_F({exact_value(value)!r})"

    def piece(self, node: Term) -> Piece:
        means = OPERATORS[node.op].means
        return super().piece(node if means is None else means(node, applied))

    def _function(self, parameters: Sequence[Term], body: str) -> str:
        return f"lambda {', '.join(map(self.show, parameters))}: {body}"

    def _num(self, node: Term) -> Piece:
        digits = exact_value(node.data)
        return f"_F({digits if node.integer and len(digits) < 20 else repr(digits)})", Level.ATOM

    def _pi(self, node: Term) -> Piece:
        return "_pi()", Level.ATOM

    def _pow(self, node: Term) -> Piece:
        return self.calls["pow"] % ", ".join(map(self.show, node.args)), Level.ATOM

    def _var(self, node: Term) -> Piece:
        if is_random_symbol(node.data):
            return _UNDEFINED
        name, args = self.name(node.data), ", ".join(map(self.show, node.args))
        return f"_entry({name}, {args})" if args else name, Level.ATOM

    def _named(self, node: Term) -> Piece:
        return self.piece(meaning(node))

    def _expect(self, node: Term) -> Piece:
        """No point gives it a value, so a refutation does not rest on it."""
        return _UNDEFINED

    _argmax = _expect

    def _indicator(self, node: Term) -> Piece:
        return f"_indicator({self.formula(node.args[0])})", Level.ATOM

    def _over(self, body: str, index: str, count: Term) -> str:
        return f"({body} for {index} in _upto({self.show(count)}))"

    def _fill(self, node: Term) -> Piece:
        body, indices = self.show(node.args[0]), map(self.show, node.bound) if node.bound else "__"
        for index, size in reversed(list(zip(indices, node.shape, strict=False))):
            body = "_Array" + self._over(body, index, size)
        return body, Level.ATOM

    _array = _fill

    def _sum(self, node: Term) -> Piece:
        values = self._over(self.show(node.args[1]), self.show(node.bound[0]), node.args[0])
        if node.shape:
            return f"_sum({values}, {self.show(fill(0, node.shape))})", Level.ATOM
        return ("_sum" if node.op == "sum" else "_largest") + values, Level.ATOM

    _maximum = _sum

    def _iterate(self, node: Term) -> Piece:
        width = len(node.bound) - 1
        starts, steps = (", ".join(map(self.show, part)) for part in (node.args[1 : 1 + width], node.args[1 + width :]))
        step = self._function(node.bound, f"[{steps}]")
        return f"_iterate({node.data}, {self.show(node.args[0])}, [{starts}], {step})", Level.ATOM

    def formula(self, node: Term, text: Text | None = None) -> str:
        """With `text`, the script says which comparisons decide it."""
        if node.op in RELATIONS:
            left, right = map(self.show, node.args)
            written = f", {printable(text(node))!r}" if text else ""
            return f"_compare({left}, {self.signs[node.op].strip()!r}, {right}{written})"
        if node.op == "forall":
            return self._quantified(node, text)
        parts = [self.formula(arg, text) for arg in node.args]
        if node.op in ("not", "implies"):
            parts[0] = f"not {parts[0]}"
        tests = ", ".join(f"lambda: {part}" for part in parts)
        return parts[0] if node.op == "not" else f"{'_all' if node.op == 'and' else '_any'}([{tests}])"

    def _quantified(self, node: Term, text: Text | None) -> str:
        bound, body, limit = list(node.bound), node.args[0], index_limit(node)
        while limit is None and body.op == "forall" and index_limit(body) is None and _is_apart(body.bound[0], bound):
            bound, body = [*bound, *body.bound], body.args[0]
        with text.names.scope(*bound) if text else nullcontext():
            name = repr(", ".join(map(text, bound)) if text else "")
            test = self._function(bound, self.formula(body if limit is None else body.args[1], text))
        if limit is not None:
            first = int(bound[0].sign == Sign.POSITIVE)
            return f"_for_each({name}, _upto(_floor({self.show(limit)}), {first}), {test})"
        spaces = ", ".join(f"({str(v.data.domain)!r}, [{', '.join(map(self.show, v.shape))}])" for v in bound)
        named = ", ".join(self.value(self._given[v.data]) if v.data in self._given else "None" for v in bound)
        gap = ""
        if body.op in ("le", "ge"):
            small, large = body.args if body.op == "le" else reversed(body.args)
            gap = f", {self._function(bound, self.show(large - small))}"
        return f"_for_all({name}, [{spaces}], [{named}], {test}{gap})"


def _is_apart(variable: Term, others: Sequence[Term]) -> bool:
    """Whether it can be given its value together with the others."""
    return all(other.data not in variable.free for other in others)


def _domains(python: _Python, point: Point) -> Iterator[tuple[str, str]]:
    for symbol in (symbol for symbol in point if symbol.domain != Domain.REAL and not is_local(symbol)):
        name = python.name(symbol)
        yield repr(f"{name} is {symbol.domain.replace('_', ' ')}"), f"_is_in({name}, {str(symbol.domain)!r})"


def _measured(python: _Python, statement: Term, weights: Any) -> Iterator[str]:
    """The network's output and sizes, where the claim speaks of them."""
    symbols = free_symbols(statement)
    yield from ["_OUTPUT = _output()"] * any(map(is_output, symbols))
    for symbol in filter(is_output, symbols):
        columns = next(group.columns for group in weights.groups if group.name == symbol.role.partition(":")[2])
        slot = next(slot for slot in weights.slots if slot.name == symbol.name)
        part = f"_shaped(_h[{slot.rows.start}:{slot.rows.stop}], {slot.shape})"
        yield f"{python.name(symbol)} = _Array({part} for _h in _OUTPUT[{columns.start}:{columns.stop}])"
    yield from (f"{python.name(size.data)} = {_MEASURES[name]}" for name, size in SIZES.items() if size.data in symbols)


def _sparse(matrix: Any) -> str:
    entries = {place: str(value) for place, value in sorted(matrix.entries.items())}
    return f"_matrix({matrix.shape[0]}, {matrix.shape[1]}, {entries})"


def _sublayer(each: Any) -> str:
    function = f"_{each.activation.function}" if each.activation.function else "lambda s: s"
    if each.summed and not each.heads:
        return f"_Mlp({function}, {', '.join(map(_sparse, each.summed))})"
    heads = "".join("\n        (" + ",\n         ".join(map(_sparse, h[:3])) + f", {h.merged})," for h in each.heads)
    divisors = each.divisor if isinstance(each.divisor, Sequence) else [each.divisor]
    settings = (None if each.activation.normalises else list(map(str, divisors)), each.causal, sorted(each.hidden))
    return f"_Attention({function}, {', '.join(map(repr, settings))}, [{heads}\n    ])"


def script(result: Result, claim: ClaimReport, weights: Any = None, tokens: Sequence[Sequence[Any]] = ()) -> str:
    """`weights` and the input `tokens` are those at the witness, where the claim is about a network."""
    assert claim.witness is not None
    point, text, network = witness_point(claim.witness), printer(result), None
    python = _Python(point)
    if weights is not None:
        network = {
            "layers": [f"[{', '.join(map(_sublayer, layer.sublayers))}]" for layer in weights.layers],
            "schedule": list(weights.order()),
            "classes": [number for number, group in enumerate(weights.groups) for _ in group.columns],
            "tokens": [list(map(str, token)) for token in tokens],
        }
    assignments = [f"{python.name(s)} = {python.value(value)}" for s, value in point.items() if not is_local(s)]
    hypotheses = [
        *_domains(python, point),
        *((repr(printable(h.name)), python.formula(h.formula)) for h in result.hypotheses),
    ]
    test = python.formula(claim.statement, text)
    longest = max(map(len, re.findall(r"\d+|$", " ".join((*assignments, *dict(hypotheses).values(), test)))))
    return render(
        "witness.py.j2",
        network=network,
        assignments=assignments,
        hypotheses=hypotheses,
        measured=list(_measured(python, claim.statement, weights)),
        claim=test,
        digits=min(DIGITS + 2 * longest, MOST_DIGITS),
        heading=repr(printable(f"{result.id}, claim '{claim.name}' (scope: {claim.scope})")),
        statement=repr(statement_text(text, result, claim)),
    )
