"""Proved statements, and the only rules that make them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NoReturn

from .balls import ball, rational
from .clock import charge
from .errors import InputError, RuleError
from .evaluate import Evaluator, precision
from .logic.calculus import mean_value_statement
from .logic.facts import ARRAY_FACTS, FACTS
from .logic.normal import canonical, coordinatewise, same
from .logic.operators import Sign
from .logic.smt import Query
from .logic.solver import LINEAR_METHODS, METHODS, solve
from .logic.substitution import Bindings, open_binder, reads_within_range, substitute
from .logic.terms import TRUE, ZERO, Domain, Lambda, Symbol, Term, conjunction, equal, implies, make, universal


@dataclass(frozen=True)
class Premise:
    """A statement taken without proof. It passes to every proof that rests on it."""

    name: str
    kind: Literal["cited", "assumed"]
    statement: Term
    source: str
    fixed: frozenset[Symbol] = frozenset()  # it holds at some values of these, and not at all
    exists: frozenset[Symbol] = frozenset()  # those of them that the source provides; they may depend on the others
    unsure: frozenset[Symbol] = frozenset()  # those of which its author has not said whether they are provided
    citation: Term | None = None  # the statement as its author gave it, where this one is under hypotheses


class Proof:
    """`statement` holds wherever all `hypotheses` do, provided that the `premises` are true."""

    __slots__ = ("arguments", "hypotheses", "parents", "premises", "rule", "statement")
    statement: Term
    hypotheses: frozenset[Term]
    premises: frozenset[Premise]
    rule: str
    parents: tuple[Proof, ...]
    arguments: tuple[Any, ...]  # with the parents, they let the rule be applied again

    def __new__(cls, *args: object, **kwargs: object) -> Proof:
        raise TypeError("only the kernel's rules make proofs")

    def __init_subclass__(cls) -> NoReturn:
        raise TypeError("only the kernel's rules make proofs")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a proof cannot be changed")

    def __repr__(self) -> str:
        return f"<proof of {self.statement!r}>"


class NotShown(RuleError):
    """The goal was not confirmed. Where z3 has a `model`, more time would not help."""

    def __init__(self, model: str | None = None, names: Mapping[Term, str] | None = None) -> None:
        super().__init__("the goal does not follow by arithmetic")
        self.model, self.names = model, names or {}


def _conclude(
    rule: str,
    statement: Term,
    parents: Sequence[Proof] = (),
    hypotheses: Iterable[Term] | None = None,
    arguments: tuple[Any, ...] = (),
) -> Proof:
    if not statement.is_formula or any(type(parent) is not Proof for parent in parents):
        raise RuleError("a rule takes proofs and concludes a formula")
    charge(40)
    if hypotheses is None:
        hypotheses = (hypothesis for parent in parents for hypothesis in parent.hypotheses)
    premises = frozenset(arguments if rule == "admit" else ()).union(*(parent.premises for parent in parents))
    proof = object.__new__(Proof)
    fields = (arguments, frozenset(hypotheses), tuple(parents), premises, rule, statement)
    for name, value in zip(Proof.__slots__, fields, strict=True):
        object.__setattr__(proof, name, value)
    return proof


def assume(formula: Term) -> Proof:
    return _conclude("assume", formula, hypotheses=[formula], arguments=(formula,))


def admit(premise: Premise) -> Proof:
    return _conclude("admit", premise.statement, arguments=(premise,))


def discharge(condition: Term, proof: Proof) -> Proof:
    return _conclude(
        "discharge", make("implies", condition, proof.statement), [proof], proof.hypotheses - {condition}, (condition,)
    )


def arithmetic(
    goal: Term,
    facts: Sequence[Proof] = (),
    method: str = "identity",
    seconds: float = 0.1,
    opaque: Collection[Term] = (),
) -> Proof:
    """The goal follows from the facts by normal forms alone, or because z3 finds no point where it fails."""
    facts = tuple(facts)  # read twice: an iterator would lose its hypotheses
    if method == "identity":
        if not _follows_at_once(goal, [fact.statement for fact in facts]):
            raise NotShown
        return _conclude("identity", goal, facts, arguments=(goal,))
    if method not in METHODS:
        raise RuleError(f"unknown method {method}")
    query = Query(goal, (fact.statement for fact in facts), linear=method in LINEAR_METHODS, opaque=opaque)
    answer = solve(query.text, method, seconds, model=method != "linear")
    if answer.status != "unsat":
        raise NotShown(answer.model if answer.status == "sat" else None, query.names)
    return _conclude(
        "arithmetic", goal, facts, arguments=(goal, method, tuple(atom for atom in query.names if atom in opaque))
    )


def _follows_at_once(goal: Term, facts: list[Term]) -> bool:
    known = [part for fact in facts for part in (fact, *(fact.args if fact.op == "and" else ()))]
    if goal in known or (goal.op == "and" and all(_follows_at_once(part, facts) for part in goal.args)):
        return True
    if goal.op == "eq" and (goal.args[0] is goal.args[1] or make("eq", *reversed(goal.args)) in known):
        return True
    if goal.op == "eq" and goal.args[0].shape and same(*goal.args):
        return True
    return (goal.op not in ("forall", "implies") and canonical(goal) is TRUE) or any(same(goal, fact) for fact in known)


def detach(implication: Proof, condition: Proof) -> Proof:
    statement = implication.statement
    if statement.op != "implies" or not same(statement.args[0], condition.statement):
        raise RuleError("the second proof is not the condition of the first")
    return _conclude("detach", statement.args[1], [implication, condition])


def _membership(symbol: Symbol, value: Term | Lambda) -> Term:
    """What must hold for `value` to stand in for `symbol`."""
    if symbol.role == "chance":
        raise RuleError(f"{symbol.name} is one fixed function")
    if isinstance(value, Lambda):
        arrays = [parameter.data for parameter in value.parameters if parameter.shape]
        if arrays and not reads_within_range(value.body, arrays):
            raise RuleError("a function of a vector may read only the coordinates that the vector has")
        if value.parameters:
            return TRUE
        value = value.body
    if symbol.domain.integer and not value.integer:
        raise RuleError(f"{symbol.name} is an integer, and {value!r} is not one by its form")
    if value.sign >= symbol.domain.sign:
        return TRUE
    return value > 0 if symbol.domain.sign == Sign.POSITIVE else value >= 0


def specialise(proof: Proof, value: Term) -> Proof:
    """From "for all x", the case x = value. An equation between vectors is one about all coordinates."""
    statement = proof.statement
    if statement.op == "eq" and statement.args[0].shape:
        statement = coordinatewise(statement)
    if statement.op != "forall" or statement.bound[0].shape != value.shape:
        raise RuleError(f"{statement!r} cannot be taken at {value!r}")
    guard = _membership(statement.bound[0].data, value)
    return _conclude("specialise", implies(guard, open_binder(statement, value)), [proof], arguments=(value,))


def _require_free(proof: Proof, symbols: Collection[Symbol]) -> None:
    for premise in proof.premises:
        if names := sorted(symbol.name for symbol in premise.fixed.intersection(symbols)):
            raise InputError(f"the premise '{premise.name}' fixes {', '.join(names)}, so nothing can take its place")


def generalise(bound: Term, proof: Proof) -> Proof:
    if any(bound.data in hypothesis.free for hypothesis in proof.hypotheses):
        raise RuleError(f"a hypothesis mentions {bound!r}")
    _require_free(proof, [bound.data])
    return _conclude("generalise", universal(bound, proof.statement), [proof], arguments=(bound,))


def instantiate(proof: Proof, bindings: Bindings) -> Proof:
    """Replace free symbols everywhere. A value that may leave its symbol's domain adds a hypothesis."""
    _require_free(proof, bindings)
    guards = {_membership(symbol, value) for symbol, value in bindings.items()} - {TRUE}
    hypotheses = guards | {substitute(hypothesis, bindings) for hypothesis in proof.hypotheses}
    return _conclude(
        "instantiate", substitute(proof.statement, bindings), [proof], hypotheses, (tuple(bindings.items()),)
    )


def rewrite(equation: Proof, hole: Term, context: Term) -> Proof:
    """From a = b: context[a] = context[b], or for a formula, context[b] implies context[a]."""
    if equation.statement.op != "eq" or not hole.is_variable or hole.data.domain != Domain.REAL:
        raise RuleError("rewriting needs an equation and a real variable")
    if hole.shape and not reads_within_range(context, [hole.data]):
        raise RuleError("equal vectors may differ in coordinates past their length")
    before, after = (substitute(context, {hole.data: side}) for side in equation.statement.args)
    statement = make("implies", after, before) if context.is_formula else equal(before, after)
    return _conclude("rewrite", statement, [equation], arguments=(hole, context))


def induct(n: Term, claim: Term) -> Proof:
    """The induction principle for `claim` over the values of `n`."""
    if not n.is_variable or not n.integer or not n.sign:
        raise RuleError("induction runs over the natural numbers or the positive integers")
    first = substitute(claim, {n.data: ZERO + (1 if n.sign == Sign.POSITIVE else 0)})
    step = universal(n, make("implies", claim, substitute(claim, {n.data: n + 1})))
    return _conclude("induct", make("implies", make("and", first, step), universal(n, claim)), arguments=(n, claim))


def fact(name: str, *terms: Term) -> Proof:
    if name not in ARRAY_FACTS and any(part.shape for part in terms):
        raise RuleError(f"{name} is a fact about scalars")
    return _conclude("fact", FACTS[name](*terms), arguments=(name, *terms))


def mean_value(function: Term, x: Term, start: Term, end: Term) -> Proof:
    return _conclude("mean_value", mean_value_statement(function, x, start, end), arguments=(function, x, start, end))


def enclose(formula: Term, box: Mapping[Term, tuple[Fraction, Fraction]], most_cells: int = 1) -> Proof:
    """The formula holds on the whole box, by ball arithmetic on at most `most_cells` pieces of it."""
    if not all(x.is_variable and not x.shape and low <= high for x, (low, high) in box.items()):
        raise RuleError("a box gives an interval for each variable")
    cells = [{x.data: (rational(low), rational(high)) for x, (low, high) in box.items()}]
    with precision(96 if box else 2048):
        for _ in range(most_cells):
            charge(50)
            cell = cells.pop()
            point = {x: low if low == high else ball(low).union(ball(high)) for x, (low, high) in cell.items()}
            truth = Evaluator(point).truth(formula)
            if truth is None and cell:
                widest = max(cell, key=lambda x: (cell[x][1] - cell[x][0]) / (1 + abs(cell[x][0] + cell[x][1])))
                low, high = cell[widest]
                cells += ({**cell, widest: half} for half in ((low, (low + high) / 2), ((low + high) / 2, high)))
            elif not truth:
                break
            if not cells:
                inside = conjunction(side for x, (low, high) in box.items() for side in (x >= low, x <= high))
                arguments = (formula, tuple(box.items()), most_cells)
                return _conclude("enclose", implies(inside, formula), arguments=arguments)
    raise NotShown
