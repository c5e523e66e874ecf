"""Which steps stay for the sake of the text around them, whatever the proof needs."""

import ast
import linecache
import sys
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from attnproof.symbolic.checking.unused import Line
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.claims.script import Script
from attnproof.symbolic.kernel.logic.terms import Term
from attnproof.symbolic.syntax.location import describe, is_toolkit


class _Traced(Script):
    """Notes the lines through which each step was reached."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.callers: set[str] = set()

    def run(self) -> None:
        if self._result.proof is not None and isinstance(steps := self._result.proof(self), Iterator):
            deque(steps, maxlen=0)

    def _write(self, kind: Any, goal: Term, **parts: Any) -> Term:
        lines = []
        for frame, line in traceback.walk_stack(sys._getframe()):
            if frame.f_code is _Traced.run.__code__:
                break
            lines += [describe(frame.f_code.co_filename, line)] * (not is_toolkit(frame.f_globals.get("__name__", "")))
        self.callers.update(lines[1:])
        return super()._write(kind, goal, **parts)


@lru_cache(maxsize=16)
def _nodes(source: str) -> list[ast.AST]:
    with suppress(SyntaxError):
        return list(ast.walk(ast.parse(source)))
    return []


def _is_read_as_a_value(name: str, scope: ast.AST) -> bool:
    """Other than as a hint, which is listed with its step."""
    hints = [node.value for node in ast.walk(scope) if isinstance(node, ast.keyword) and node.arg in ("using", "only")]
    lists = [hint.body if isinstance(hint, ast.Lambda) else hint for hint in hints]
    items = [item for each in lists if isinstance(each, ast.List) for item in each.elts]
    facts = [item.args[0] if isinstance(item, ast.Call) and ast.unparse(item.func) == "at" else item for item in items]
    reads = (node for node in ast.walk(scope) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
    return any(node.id == name and node not in facts for node in reads)


def _is_named_for_more(call: ast.Call, nodes: list[ast.AST]) -> bool:
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef) and call in ast.walk(node)]
    for node in ast.walk(functions[-1]) if functions else ():
        if isinstance(node, ast.Assign | ast.NamedExpr | ast.Return) and call in ast.walk(node):
            names = (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
            if isinstance(node, ast.Return) or any(_is_read_as_a_value(name, functions[-1]) for name in names):
                return True
    return False


def entangled(result: Result) -> Iterator[Line]:
    """A step with another inside it, as in `using=[p.use(lemma)]`; and one whose formula the code goes on to use."""
    (script := _Traced(result)).run()
    sources = {step.source for step in script.written}
    for step in script.written:
        file, _, line = step.source.rpartition(":")
        linecache.checkcache(file)
        nodes = _nodes("".join(linecache.getlines(file)))
        calls = [node for node in nodes if isinstance(node, ast.Call) and str(node.func.end_lineno) == line]
        span = {f"{file}:{n}" for call in calls for n in range(call.lineno, (call.end_lineno or 0) + 1)}
        on_its_line = [other for other in script.written if other.source == step.source and other.kind != step.kind]
        if span & (script.callers | (sources - {step.source})) or on_its_line:
            yield from ((step.source, place) for place in (None, *step.hints))
        elif calls and _is_named_for_more(calls[0], nodes):
            yield step.source, None
