"""What the terminal and the appendix print, read back with its definitions, means what was checked."""

import re
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st
from support import readers
from support.readers import CONNECTIVES, SAMPLES, array_samples, compared
from support.strategies import array_scalars, points, scalars

import attnproof as ap
from attnproof.reports.display import terminal
from attnproof.reports.display.parts import defined_things, definition
from attnproof.reports.latex import theorems as claims
from attnproof.reports.latex.page import Page
from attnproof.reports.latex.settings import Settings
from attnproof.symbolic.kernel.balls import Undecided
from attnproof.symbolic.kernel.evaluate import Evaluator, index_limit
from attnproof.symbolic.kernel.logic.operators import RELATIONS
from attnproof.symbolic.kernel.logic.terms import Domain, fresh, implies, make, term
from attnproof.symbolic.syntax.language import Space
from attnproof.symbolic.syntax.naming import any_use, is_local
from attnproof.symbolic.syntax.printing import Text

SMOOTH = ("neg", "abs", "relu", "sqrt", "exp", "log")  # floats and exact values round differently at a floor
NAMES = ["j", "a", "c_1", "R", "w", "t", "Bx"]  # of bound variables
d, N = ap.sizes("d N")
c, u, f = ap.family("c", N), ap.vectors("u", d), ap.function("f")
A, B = ap.matrices("A B", d, d)
turn = fresh("t", Domain.NATURAL, role="turn")
NUMBERS = [*ap.real("a R c_1 c_j B_x Bx t j"), ap.positive("a"), turn]
POINT = {
    d.data: 2, N.data: 3, c.symbol: (2, -3, 5), u.data: (1, -2), A.data: ((1, 2), (-1, 3)), B.data: ((2, 0), (1, -1)),
    **{x.data: Fraction(place + 2, 4) for place, x in enumerate(NUMBERS)}, turn.data: 1,
    f.symbol: ap.Lemma("f", claims={"c": f(0) <= 1}, instances=[{f: lambda x: 3 * x + 1}]).instances[0][f.symbol],
}  # fmt: skip


class Writer:
    """Random statements in which many things have one name."""

    def __init__(self, seed):
        self.pick = Random(seed).choice

    def function(self, body, second=""):
        return eval(
            f"lambda {self.pick([n for n in NAMES if n != second])}, {second}: body(*locals().values())", {"body": body}
        )

    def under(self, part, depth, known):
        return self.function(lambda bound: part(depth - 1, [*known, bound]))

    def scalar(self, depth, known):
        indices = [x for x in known if x.data.role == "index" and x.data.domain == Domain.POSITIVE_INTEGER]
        numbers = [x for x in known if not x.shape]
        if depth == 0:
            return self.pick([self.pick(NUMBERS), c(self.pick([1, N, *indices])), self.pick([term(2), *numbers])])

        def inner(more=()):
            return self.scalar(depth - 1, [*known, *more])

        def abbreviation():
            seed = self.pick(range(1000))  # the body is built once for each use
            body = self.function(lambda x: x * Writer(seed).scalar(depth - 1, [x]))
            return ap.define(self.pick(["f", "R", "w"]), body)(inner())

        return self.pick([
            lambda: inner() - inner(),
            lambda: inner() * inner(),
            lambda: f(inner()),
            lambda: ap.define(self.pick(["R", "a", "j"]), inner()),
            abbreviation,
            lambda: ap.sequence("w", inner(), self.function(lambda t, w: inner([t, w]) - w, "w"))(self.pick([2, d])),
            lambda: self.pick([ap.total, ap.largest])(N, self.under(self.scalar, depth, known)),
            lambda: ap.norm(self.matrix(2) @ self.pick([u, *(x for x in known if x.shape)]) + inner()),
            lambda: ap.norm(ap.zeros(self.pick([d, N])) + inner()),
            lambda: ap.norm(ap.vector(self.pick([d, N]), self.under(self.scalar, depth, known))),
        ])()  # fmt: skip

    def matrix(self, depth):
        if depth == 0:
            return self.pick([A, B, ap.outer(u, u), ap.ones(d, d)])
        left, right = self.matrix(depth - 1), self.matrix(self.pick(range(depth)))
        return self.pick([left * right, right * left, left @ right, left.T, left / 2])

    def formula(self, depth, known=()):
        if depth == 0:
            return make(self.pick(["le", "lt", "ge", "gt", "eq"]), self.scalar(2, known), self.scalar(1, known))
        spaces = [N, ap.Vectors(d), *(Space(Domain(name)) for name in SAMPLES)]

        def inner(more=()):
            return self.formula(self.pick(range(depth)), [*known, *more])

        return self.pick([
            lambda: inner() & inner(),
            lambda: inner() | inner(),
            lambda: implies(inner(), inner()),
            lambda: ~inner(),
            lambda: ap.forall(self.pick(spaces), self.under(self.formula, depth, known)),
            lambda: ap.forall(self.pick(spaces), self.under(self.formula, depth, known)),
            lambda: ap.forall(ap.Naturals, self.function(lambda n: implies(n <= d, inner([n])))),
        ])()  # fmt: skip


def exact(value):
    return tuple(map(exact, value)) if np.ndim(value) else Fraction(float(value))


def number_of(formula, at):
    """What the readers should find."""
    if formula.op in RELATIONS:
        return compared(formula.op, *(np.array(at.value(side), float) for side in formula.args))
    if formula.op != "forall":
        value, *others = (number_of(part, at) for part in formula.args)
        for other in others:
            value = CONNECTIVES[formula.op](value, other)
        return value if others else CONNECTIVES["not"](value)
    (bound,), body, limit = formula.bound, formula.args[0], index_limit(formula)
    values = array_samples(*map(at.count, bound.shape)) if bound.shape else SAMPLES[bound.data.domain]
    if limit is not None:
        values, body = range(bound.data.domain == Domain.POSITIVE_INTEGER, at.count(limit) + 1), body.args[1]
    return 1 + sum(number_of(body, at.bind((bound,), (exact(value),))) for value in values)


class InTerminal:
    reader = readers.Terminal

    def __init__(self, whole, ems):
        self.printer = self.show = Text(whole)

    def sign(self, symbol):
        return self.printer.name(symbol) + "()" * self.printer(any_use(symbol)).endswith(")")

    def premise(self, premise, result):
        """The symbols that it names after each of its opening words."""
        *parts, statement = terminal.premise_text(self.printer, result, premise).split(": ", 3)
        words = [re.sub(r"\(.*?\)|^with |^for (some|all) | fixed|, with the def.*", "", part) for part in parts]
        return [[item.split()[0] for item in part.split(", ")] for part in words], statement


class InLatex:
    reader = readers.Latex

    def __init__(self, whole, ems):
        self.page = Page(Settings(width=10 * ems), {}, [whole])
        self.printer = self.page.latex

    def show(self, whole):
        return self.page.display(*(whole.args if whole.op == "and" else [whole]), end="")

    def sign(self, symbol):
        return readers.Latex(self.page.notation.of(any_use(symbol))).name() + "()" * (None in symbol.ranges)

    def premise(self, premise, result):
        words, statement = next(claims.premises(self.page, result, [premise])).split("With $")[1].split("\n", 1)
        parts = re.split("for some|for every choice of", "$" + re.sub(r"for \$.*?\$|\\allowbreak", "", words))
        lists = [",".join(re.sub(r"\\in.*|>.*|\\ge.*", "", x) for x in re.findall(r"\$(.*?)\$", p)) for p in parts]
        signs = [[readers.Latex(re.sub(r"_\{m\}", "", tex)).name() for tex in each.split(",")] for each in lists]
        return signs, statement.replace(r". \tag{P1}", "")


def as_read(value):
    return (lambda x: 3 * x + 1) if value is POINT[f.symbol] else np.array(value, float)


def read_back(output, whole, point, printed=None):
    """The reader is told the value of each sign, and nothing else."""
    with output.printer.names.scope(*(any_use(symbol) for symbol in whole.free if is_local(symbol))):
        printed, at = printed or output.show(whole), {}
        for symbol in sorted(point, key=lambda symbol: symbol.name):
            if symbol in whole.free or symbol in (d.data, N.data):
                sign = output.sign(symbol)
                assert sign not in at, f"{sign} is two symbols"
                table = as_read(point[symbol])
                at[sign] = (
                    (lambda j, table=table: table[int(j) - 1]) if any(r is not None for r in symbol.ranges) else table
                )
    things = defined_things(output.printer.names, whole)
    equations = [output.printer.sides(*pair) for thing in things for pair in definition(thing.node)]
    print(printed, *equations, sep="\n")
    with np.errstate(all="ignore"):
        at, functions = output.reader.defined(equations, at)
        return output.reader(printed, functions).whole()(at)


both_outputs = pytest.mark.parametrize("Output", [InTerminal, InLatex])


@both_outputs
@settings(max_examples=200)
@given(whole=scalars(10, SMOOTH) | array_scalars(3), point=points(), ems=st.sampled_from([8, 14, 40]))
def test_a_printed_term_has_its_value(Output, whole, point, ems):
    try:
        expected = float(Evaluator(point).value(whole))
    except (Undecided, OverflowError):
        assume(False)
    found = read_back(Output(whole, ems), whole, point)
    assume(np.isfinite(found))
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-6)


@both_outputs
def test_a_printed_statement_has_its_meaning(Output):
    for seed in range(200):
        whole = Writer(seed).formula(seed % 4)
        found = read_back(Output(whole, (14, 40)[seed % 2]), whole, POINT)
        assert found == pytest.approx(number_of(whole, Evaluator(POINT)), rel=1e-6, abs=1e-6), seed


@both_outputs
def test_a_printed_premise_has_its_quantifiers(Output):
    C, delta, x = ap.positive("C e x")
    for seed in range(40):
        statement = implies(Writer(seed).formula(1), x * delta <= C)
        if turn.data in statement.free:
            continue
        premise = ap.assumed("p", statement, fixed=[delta], exists=[C])
        output = Output(statement, 40)
        signs, printed = output.premise(premise, ap.Lemma("l", claims={"c": x > 0}))
        every = statement.free - premise.fixed | ({N.data} if c.symbol in statement.free else set())
        expected = [{output.sign(s).removesuffix("()") for s in part} for part in ([delta.data], [C.data], every)]
        assert list(map(set, signs)) == expected, seed
        point = POINT | {C.data: 5, delta.data: 7, x.data: 11}
        found = read_back(output, statement, point, printed)
        assert found == pytest.approx(number_of(statement, Evaluator(point)), rel=1e-6, abs=1e-6), seed


def test_the_readers_see_a_lost_bracket_domain_or_mark():
    at = {"a": 2.0, "b": 3.0, "c_1": 4.0, "c": lambda j: j}
    for reader, first, second in (
        (readers.Latex, "a (b + 1)", "a b + 1"),
        (readers.Latex, r"\forall u > 0\colon u < a", r"\forall u \in \mathbb{R}\colon u < a"),
        (readers.Terminal, "for all u in Naturals: u < a", "for all u: u < a"),
        (readers.Terminal, "(a < b ⇒ a < 1) and b < 1", "a < b ⇒ a < 1 and b < 1"),
    ):
        assert reader(first).whole()(at) != reader(second).whole()(at)
    for reader in (readers.Terminal("c_1"), readers.Latex("c_{1}")):
        with pytest.raises(AssertionError, match="2 readings"):
            reader.whole()(at)
