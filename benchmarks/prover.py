"""Scores the prover beside z3, cvc5 and SymPy on files of labelled claims, at 2 s a claim each, in one run.

python benchmarks/prover.py [FILE.jsonl ...]

The outside tools get the benefit of the doubt: definedness is not asked of them, and an order claim counts as proved
if they prove it with the constant 10**6 times (1 + c + 1/c)**2 for each constant c.
"""

import json
import multiprocessing
import sys
import time
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import cvc5.pythonic
import sympy
import z3

from attnproof.commands.claim_files import read_questions
from attnproof.commands.prove import Question
from attnproof.symbolic.kernel.logic.terms import Term, free_symbols, mul, use
from attnproof.symbolic.kernel.order import OrderProblem
from attnproof.symbolic.kernel.verdicts import Problem
from attnproof.symbolic.syntax.sympy_terms import to_sympy

SECONDS = 2
RELATIONS = {"le": "__le__", "lt": "__lt__", "ge": "__ge__", "gt": "__gt__", "eq": "__eq__", "ne": "__ne__"}


def as_inequality(question: Question) -> Problem:
    problem = question.problem
    if not isinstance(problem, OrderProblem):
        return problem
    return problem.inequality(mul(10**6, *((1 + use(c) + 1 / use(c)) ** 2 for c in problem.constants)), 0)


class Translation:
    """z3 and cvc5 share one Python interface. cvc5 knows exp; for z3 it is an unknown positive function."""

    def __init__(self, api: Any) -> None:
        self.api, self.facts, self.exact = api, list[Any](), True

    def exp(self, x: Any) -> Any:
        if self.api is not z3:
            return self.api.Exponential(x)
        self.exact, value = False, z3.Function("exp", z3.RealSort(), z3.RealSort())(x)
        self.facts.append(value > 0)
        return value

    def defined_by(self, condition: Callable[[Any], Any], whole: bool = False) -> Any:
        name = f"fresh{len(self.facts)}_{id(condition)}"
        value = self.api.ToReal(self.api.Int(name)) if whole else self.api.Real(name)
        self.facts.append(condition(value))
        return value

    def power(self, base: Any, exponent: Term) -> Any:
        if exponent.op != "num" or exponent.data.denominator > 12:
            return self.exp(self(exponent) * self.defined_by(lambda y: self.exp(y) == base))
        p, q = exponent.data.as_integer_ratio()
        root = (
            base if q == 1 else self.defined_by(lambda y: self.api.And(y >= 0, self.api.Product(1, *[y] * q) == base))
        )
        raised = reduce(lambda a, b: a * b, [root] * abs(p), self.api.RealVal(1))
        return raised if p >= 0 else 1 / raised

    def __call__(self, node: Term) -> Any:
        api, args = self.api, list(map(self, node.args))
        match node.op:
            case "num":
                return api.Q(*node.data.as_integer_ratio())
            case "var":
                return api.ToReal(api.Int(node.data.name)) if node.integer else api.Real(node.data.name)
            case "add" | "mul" | "div":
                return reduce(lambda a, b: a + b if node.op == "add" else a * b if node.op == "mul" else a / b, args)
            case "neg" | "abs":
                return -args[0] if node.op == "neg" else api.If(args[0] >= 0, args[0], -args[0])
            case "max" | "min":
                return reduce(lambda a, b: api.If(a >= b if node.op == "max" else a <= b, a, b), args)
            case "pow" | "sqrt":
                return self.power(args[0], node.args[1] if node.op == "pow" else mul(0.5))
            case "exp" | "log":
                return self.exp(args[0]) if node.op == "exp" else self.defined_by(lambda y: self.exp(y) == args[0])
            case "floor" | "ceil":
                sign = 1 if node.op == "floor" else -1
                return self.defined_by(lambda n: api.And(sign * (args[0] - n) >= 0, sign * (args[0] - n) < 1), True)
            case "and":
                return api.And(*args)
        return getattr(args[0], RELATIONS[node.op])(args[1])


def by_solver(api: Any, question: Question) -> bool | None:
    problem, translate, solver = as_inequality(question), Translation(api), api.Solver()
    symbols = map(use, free_symbols(problem.claim, *problem.hypotheses))
    signs = [x > 0 if x.sign == 2 else x >= 0 for x in symbols if x.sign]
    formulas = [*map(translate, (*signs, *problem.hypotheses)), api.Not(translate(problem.claim))]
    solver.add(*formulas, *translate.facts)
    answer = str(solver.check())
    refuted = answer == "sat" and translate.exact and problem is question.problem
    return True if answer == "unsat" else False if refuted else None


def by_sympy(question: Question) -> bool | None:
    problem = as_inequality(question)
    kinds = ({"real": True}, {"nonnegative": True}, {"positive": True})
    symbols = free_symbols(problem.claim, *problem.hypotheses)
    known = {sympy.Symbol(s.name): sympy.Symbol(s.name, **kinds[s.domain.sign]) for s in symbols}

    def relation(formula: Term) -> Any:
        left, right = (to_sympy(side).subs(known) for side in formula.args)
        return sympy.Rel(sympy.simplify(left - right), 0, formula.op)

    answer = sympy.ask(relation(problem.claim), sympy.And(*map(relation, problem.hypotheses)))
    return True if answer else None


def with_deadline(decide: Callable[[Question], bool | None], question: Question) -> bool | None:
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def work() -> None:
        try:
            sender.send(decide(question))
        except Exception:  # a tool that cannot take the claim has not decided it
            sender.send(None)

    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    answer: bool | None = receiver.recv() if receiver.poll(SECONDS) else None
    process.kill()
    process.join()
    return answer


OUTSIDE: dict[str, Callable[[Question], bool | None]] = {
    "SymPy": by_sympy,
    "cvc5": lambda question: by_solver(cvc5.pythonic, question),
    "z3": lambda question: by_solver(z3, question),
}


def score(path: Path) -> None:
    truths = [json.loads(line)["truth"] for line in path.read_text().splitlines()]
    questions, start = read_questions(path), time.perf_counter()
    verdicts = [question.answer(SECONDS).verdict for question in questions]
    seconds = time.perf_counter() - start
    right = [verdict == ("proved" if truth else "refuted") for verdict, truth in zip(verdicts, truths, strict=True)]
    wrong = sum(verdict != "unknown" for verdict in verdicts) - sum(right)
    theirs = [{n for n, q in enumerate(questions) if with_deadline(tool, q) is truths[n]} for tool in OUTSIDE.values()]
    together = len(set().union(*theirs))
    missed = " ".join(question.id for question, ok in zip(questions, right, strict=True) if not ok)
    counts = (len(questions), *map(len, theirs), together, sum(right), wrong)
    print(
        f"| {path.stem} | {' | '.join(map(str, counts))} | {sum(right) / together:.1f}x | {seconds:.0f} s | {missed} |",
        flush=True,
    )


if __name__ == "__main__":
    print(
        f"| file | claims | {' | '.join(OUTSIDE)} | together | attnproof | wrong | ratio | time | undecided |\n"
        + "|---" * 11
        + "|"
    )
    for name in sys.argv[1:] or sorted(map(str, (Path(__file__).parent / "claims").glob("*.jsonl"))):
        score(Path(name))
