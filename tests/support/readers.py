"""Reads printed statements as a mathematician would, with no knowledge of the printers, and gives their values.

A formula has a number as its value, not a truth, so that any change in its structure shows.
"""

import re
from contextlib import suppress

import numpy as np

RELATIONS = {"le": 1, "lt": 2, "ge": 3, "gt": 4, "eq": 5}
SAMPLES = {
    "real": [-1.5, 0.5], "positive": [0.25, 2.0], "nonnegative": [0.0, 0.75], "nonnegative_integer": [0.0, 2.0],
    "positive_integer": [1.0, 3.0],
}  # fmt: skip
CONNECTIVES = {
    "and": lambda a, b: a + b, "or": lambda a, b: a * b, "implies": lambda a, b: 2 * a - 3 * b, "not": lambda a: 7 - a,
}  # fmt: skip


def compared(op, left, right):
    return np.sum(right - 2 * left) + RELATIONS[op]


def array_samples(*shape):
    return [np.arange(np.prod(shape)).reshape([int(size) for size in shape]) - 0.5]


def combined(how, *parts):
    return lambda at: how(*(part(at) for part in parts))


def upto(first, count):
    return lambda at: np.arange(first, count(at) + 1)


def ranging(fold, name, values, body):
    return lambda at: fold([body(at | {name: value}) for value in values(at)])


def for_all(name, values, body):
    return ranging(lambda parts: 1 + sum(parts), name, values, body)


class Reader:
    """Each method returns a function from the values of the signs to a value. A subclass knows one notation."""

    def __init__(self, tokens, functions):
        self.tokens, self.functions = ["", *tokens[::-1]], functions

    def take(self, *expected):
        for token in expected:
            assert self.tokens.pop() == token

    def has(self, *tokens):
        return self.tokens[-1] in tokens and self.tokens.pop()

    def whole(self):
        """Formulas in a list all hold."""
        value = self.formula()
        while self.has(","):
            value = combined(CONNECTIVES["and"], value, self.formula())
        assert self.tokens == [""], self.tokens[::-1]
        return value

    def formula(self):
        if self.has(self.FOR_ALL):
            ranges, body = self.quantifiers(), self.formula()
            for name, values in reversed(ranges):
                body = for_all(name, values, body)
            return body
        value = self.joined("or", lambda: self.joined("and", self.relation))
        return combined(CONNECTIVES["implies"], value, self.formula()) if self.has(self.IMPLIES) else value

    def joined(self, word, part):
        value = part()
        while self.has(word):
            value = combined(CONNECTIVES[word], value, part())
        return value

    def relation(self):
        if self.has(self.NOT):
            return combined(CONNECTIVES["not"], self.atom())
        left = self.sum()
        sign = self.has(*self.RELATIONS)
        return combined(lambda a, b: compared(self.RELATIONS[sign], a, b), left, self.sum()) if sign else left

    def sum(self):
        terms = [(-1 if self.has("-") else 1, self.product())]
        while sign := self.has("+", "-"):
            terms.append((1 if sign == "+" else -1, self.product()))
        return lambda at: sum(sign * term(at) for sign, term in terms)

    def group(self, opening="{", closing="}"):
        self.take(opening)
        parts = [self.formula()]
        while self.has(",", ";"):
            parts.append(self.formula())
        self.take(closing)
        return parts

    def one_reading(self, sign, family, *indices):
        """`c_1` may be a name, or a member of a family. It must not be both."""

        def value(at):
            readings = [at[sign]] if sign in at and not callable(at[sign]) else []
            with suppress(KeyError):
                readings += [at[family](*(index(at) for index in indices))] if callable(at[family]) else []
            assert len(readings) == 1, f"{sign} has {len(readings)} readings"
            return readings[0]

        return value

    @classmethod
    def defined(cls, equations, at):
        """The values of the signs, with those that the equations define."""
        at, heads = dict(at), [cls(head).head() for head, _ in equations]
        functions = {name for name, value in at.items() if callable(value)} | {name for name, own, _ in heads if own}
        rules = {}
        for (name, parameters, turn), (_, value) in zip(heads, equations, strict=True):
            assert name not in at and (name, turn is None or turn == "0") not in rules, f"{name} is two things"
            rules[name, turn is None or turn == "0"] = parameters, turn, cls(value, functions).whole()

        def meaning(name, *values):
            parameters, turn, body = rules[name, True]
            now = {}
            if turn is not None:
                count, *values = values
                parameters, turn, body = rules[name, count == 0]
                now = {turn: count - 1}
            return body(at | now | dict(zip(parameters, values, strict=True)))

        for name in dict.fromkeys(name for name, _ in rules):
            is_constant = rules[name, True][:2] == ([], None)
            at[name] = meaning(name) if is_constant else lambda *values, name=name: meaning(name, *values)
        return at, functions


class Terminal(Reader):
    FOR_ALL, IMPLIES, NOT = "for all", "⇒", "not"
    RELATIONS = {"<=": "le", "<": "lt", ">=": "ge", ">": "gt", "=": "eq"}  # noqa: RUF012
    SPACES = {  # noqa: RUF012
        "Reals": "real", ">": "positive", ">=": "nonnegative", "Naturals": "nonnegative_integer",
        "PositiveIntegers": "positive_integer",
    }  # fmt: skip
    CALLS = {  # noqa: RUF012
        "exp": np.exp, "log": np.log, "sqrt": np.sqrt, "relu": lambda x: np.maximum(x, 0), "max": max, "min": min,
        "ones": lambda *shape: np.ones(np.int_(shape)), "zeros": lambda *shape: np.zeros(np.int_(shape)),
    }  # fmt: skip

    def __init__(self, written, functions=()):
        super().__init__(re.findall(r"for all|[<>]=|\.\.|\d+|[A-Za-z][A-Za-z0-9_']*|\S", written), functions)

    def head(self):
        name, inside = self.tokens.pop(), self.tokens[-2:1:-1]
        turn = inside[0] if inside[:1] == ["0"] or "+" in inside else None
        return name + "()" * bool(inside), [each for each in inside[bool(turn) :] if each[0].isalpha()], turn

    def quantifiers(self):
        name, values = self.tokens.pop(), lambda at: SAMPLES["real"]
        self.has("in")
        if self.has("<="):
            values = upto(1, self.sum())
        elif self.has("0"):
            self.take("..")
            values = upto(0, self.sum())
        elif self.has("Vectors", "Matrices"):
            values = combined(array_samples, *self.group("(", ")"))
        elif space := self.has(*self.SPACES):
            self.has("0")
            values = combined(lambda: SAMPLES[self.SPACES[space]])
        self.take(":")
        return [(name, values)]

    def product(self):
        value = self.power()
        while sign := self.has("*", "/", "@"):
            value = combined({"*": np.multiply, "/": np.divide, "@": np.matmul}[sign], value, self.power())
        return value

    def power(self):
        base = self.atom()
        while self.tokens[-1] == "[":
            base = combined(lambda array, *at: array[tuple(np.int_(at) - 1)], base, *self.group("[", "]"))
        if self.has("ᵀ"):
            return combined(np.transpose, base)
        return combined(np.power, base, self.atom()) if self.has("^") else base

    def range(self):
        name = self.tokens.pop()
        self.take("≤")
        return name, upto(1, self.sum())

    def atom(self):
        token = self.tokens.pop()
        if token == "(":
            inner = self.formula()
            inner = ranging(np.array, *self.range(), inner) if self.has("for") else inner
            self.take(")")
            return inner
        if token in ("|", "‖", "⟨"):
            self.tokens.append(token)
            how = {"|": np.abs, "‖": lambda x: np.linalg.norm(x, 2), "⟨": np.dot}[token]
            return combined(how, *self.group(token, "⟩" if token == "⟨" else token))
        if token.isdigit():
            return lambda at: np.float64(token)
        if token in ("Σ", "max") and self.has("["):
            name, values = self.range()
            self.take("]")
            return ranging(sum if token == "Σ" else max, name, values, self.product())
        if self.tokens[-1] == "(":
            args, calls = self.group("(", ")"), self.CALLS | {"outer": np.outer}
            return lambda at: (calls.get(token) or at[token[:-1] if token[-1] == "_" else token + "()"])(
                *(a(at) for a in args)
            )
        family, _, index = token.partition("_")
        return self.one_reading(token, family, Terminal(index).atom()) if index else lambda at: at[token]


def side_by_side(a, b):
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return a * b
    assert np.ndim(b) == 2 or np.ndim(a) == 2, "two vectors side by side mean nothing"
    return np.outer(a, b) if np.ndim(a) == 1 else a @ b


class Latex(Reader):
    FOR_ALL, IMPLIES, NOT = r"\forall", r"\Rightarrow", r"\neg"
    RELATIONS = {r"\le": "le", "<": "lt", r"\ge": "ge", ">": "gt", "=": "eq"}  # noqa: RUF012
    CALLS = {r"\exp": np.exp, r"\log": np.log, r"\sigma": lambda x: np.maximum(x, 0)}  # noqa: RUF012
    FENCES = {  # noqa: RUF012
        "(": (")", lambda x: x), "{": ("}", lambda x: x), r"\lvert": (r"\rvert", np.abs),
        r"\lVert": (r"\rVert", lambda x: np.linalg.norm(x, 2)), r"\langle": (r"\rangle", np.dot),
    }  # fmt: skip
    ENDS = ("+", "-", ",", "]", "", r"\}", r"\colon", r"\times", "and", "or", IMPLIES, *RELATIONS)

    def __init__(self, tex, functions=()):
        bare = re.sub(r"\\(begin|end)\{\w+\*\}|\\\\|\\[bB]igg?[lr]|\\q?quad|\\[, ]|\{\}|&|[\ue000-\ue006]", " ", tex)
        bare = re.sub(r"\^\{\[(\d+)\]", lambda found: "^{" + "'" * int(found[1]), re.sub(r"\\prime ?", "'", bare))
        bare = re.sub(r"\{(\w|\\boldsymbol\{\w\})(\^\{'+\})\}_", r"\1\2_", bare)
        bare = re.sub(r"\\text\{ (and|or) \}", r" \1 ", bare)
        super().__init__(re.findall(r"\\boldsymbol\{\w\}|\\[A-Za-z]+|\\.|and|or|\d+|'+|\S", bare), functions)

    def braced(self):
        """The tokens of the next group, unread."""
        tokens = [self.tokens.pop()]
        while tokens.count("{") > tokens.count("}"):
            tokens.append(self.tokens.pop())
        return tokens[1:-1]

    def sign(self):
        """The letter with its primes, its subscripts, and the turn of a sequence."""
        letter, below, turn = self.tokens.pop(), [], []
        while self.tokens[-1] in ("_", "^"):
            before = list(self.tokens)
            script, inside = self.tokens.pop(), self.braced()
            if script == "_":
                below = inside
                continue
            primes = inside.pop(0) if inside[0][0] == "'" else ""
            closes = [n for n in range(1, len(inside) + 1) if inside[:n].count("(") == inside[:n].count(")")]
            if inside and (inside[0], closes[0]) != ("(", len(inside)):
                self.tokens = before
                break
            letter, turn = letter + primes, inside[1:-1]
        return letter, below, turn

    def name(self):
        letter, below, _ = self.sign()
        return letter + f"_{''.join(below)}" * bool(below)

    def head(self):
        letter, below, turn = self.sign()
        own = [Latex(" ".join(part)).name() for part in _between_commas(below) + _between_commas(self.tokens[-2:1:-1])]
        kind = "^" if turn else "()" if self.tokens[-1] == "(" else ""
        return letter + kind, own, Latex(" ".join(turn)).name() if turn else None

    def inner(self, tokens):
        return Latex(" ".join(["{", *tokens, "}"]), self.functions).group() if tokens else []

    def quantifiers(self):
        names = [self.name()]
        while self.has(","):
            names.append(self.name())
        ranges = [(name, values) for values in [self.space()] for name in names]
        if self.has(r"\colon"):
            return ranges
        self.take(",", self.FOR_ALL)
        return ranges + self.quantifiers()

    def space(self):
        if sign := self.has(">", r"\ge"):
            self.take("0")
            return lambda at: SAMPLES["positive" if sign == ">" else "nonnegative"]
        self.take(r"\in")
        if self.tokens[-1] == "[":
            return upto(1, *self.group("[", "]"))
        if self.has(r"\{"):
            self.take("0", ",", r"\ldots", ",")
            values = upto(0, self.sum())
            self.take(r"\}")
            return values
        self.take(r"\mathbb")
        if self.braced() == ["Z"]:
            self.take("_")
            domain = {"0": "nonnegative_integer", "1": "positive_integer"}[self.braced()[-1]]
            return lambda at: SAMPLES[domain]
        return combined(array_samples, *self.shape()) if self.has("^") else lambda at: SAMPLES["real"]

    def shape(self):
        return self.inner(["," if token == r"\times" else token for token in self.braced()])

    def product(self):
        value = self.power()
        while self.tokens[-1] not in (*self.ENDS, *(end for end, _ in self.FENCES.values())):
            combine = np.multiply if self.has(r"\odot") else side_by_side
            self.has(r"\cdot")
            value = combined(combine, value, self.power())
        return value

    def power(self):
        base = self.atom()
        if not self.has("^"):
            return base
        if self.tokens[-2] == r"\top":
            self.take("{", r"\top", "}")
            return lambda at: np.atleast_2d(base(at)) if np.ndim(base(at)) == 1 else base(at).T
        return combined(lambda a, b: np.float64(a) ** b, base, *self.group())

    def symbol(self):
        letter, below, turn = self.sign()
        args = self.inner(turn) + self.inner(below)
        if turn or (self.tokens[-1] == "(" and letter + "()" in self.functions):
            args += [] if turn else self.group("(", ")")
            return lambda at: at[letter + ("^" if turn else "()")](*(arg(at) for arg in args))
        return self.one_reading(f"{letter}_{''.join(below)}", letter, *args) if below else lambda at: at[letter]

    def atom(self):
        token = self.tokens[-1]
        if token in self.FENCES:
            inner = combined(self.FENCES[token][1], *self.group(token, self.FENCES[token][0]))
            return ranging(np.array, *self.range(), inner) if self.has("_") else inner
        if token.isalpha() or token.startswith(r"\boldsymbol"):
            return self.symbol()
        self.tokens.pop()
        if token.isdigit():
            bottom = int(self.tokens.pop()) if self.has("/") else 1
            return lambda at: np.float64(token) / bottom
        if token in (r"\frac", r"\tfrac"):
            return combined(np.divide, *self.group(), *self.group())
        if token == r"\sqrt":
            return combined(np.sqrt, *self.group())
        if token == r"\mathbf":
            (entry,), shape = self.group(), self.shape() if self.has("_") else []
            return combined(lambda value, *sizes: np.full(np.int_(sizes), value), entry, *shape)
        if token in self.CALLS:
            return combined(self.CALLS[token], *self.group("(", ")"))
        if not self.has("_"):
            return combined({r"\max": max, r"\min": min}[token], *self.group(r"\{", r"\}"))
        if token != r"\sum":
            return ranging(max, *self.range(), self.product())
        self.take("{")
        name = self.name()
        self.take("=", "1", "}", "^")
        return ranging(sum, name, upto(1, *self.group()), self.product())

    def range(self):
        self.take("{")
        name, values = self.name(), self.space()
        self.take("}")
        return name, values


def _between_commas(tokens):
    return [part.split() for part in " ".join(tokens).split(",") if part]
