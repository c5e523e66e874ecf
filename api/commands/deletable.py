"""Which steps stay for the sake of the text around them, whatever the proof needs."""

import ast
import linecache
import sys
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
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
        self.places: dict[str, set[tuple[object, int]]] = {}  # on each line, the distinct calls that wrote a step

    def run(self) -> None:
        if self._result.proof is not None and isinstance(steps := self._result.proof(self), Iterator):
            deque(steps, maxlen=0)

    def _write(self, kind: Any, goal: Term, **parts: Any) -> Term:
        stack = takewhile(
            lambda each: each[0].f_code is not _Traced.run.__code__, traceback.walk_stack(sys._getframe())
        )
        own = [(frame, line) for frame, line in stack if not is_toolkit(frame.f_globals.get("__name__", ""))]
        lines = [describe(frame.f_code.co_filename, line) for frame, line in own]
        self.callers.update(lines[1:])
        for line, (frame, _) in zip(lines[:1], own, strict=False):
            self.places.setdefault(line, set()).add((frame.f_code, frame.f_lasti))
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
    """Only a step that stands alone, or is given a local name that serves as a hint, is known to be free to go."""
    holder = next(node for node in nodes if call in ast.iter_child_nodes(node))
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef) and call in ast.walk(node)]
    match holder:
        case ast.Expr():
            return False
        case ast.Lambda(args=ast.arguments(args=[script])):  # a proof of one step
            return not ast.unparse(call.func).startswith(f"{script.arg}.")
        case ast.Assign(targets=[ast.Name(id=name)]) if functions:
            shared = (node.names for node in ast.walk(functions[-1]) if isinstance(node, ast.Global | ast.Nonlocal))
            return any(name in names for names in shared) or _is_read_as_a_value(name, functions[-1])
    return True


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
        own = [call for call in calls if getattr(call.func, "attr", "") == step.kind]
        if span & (script.callers | (sources - {step.source})) or len(script.places.get(step.source, ())) > 1:
            yield from ((step.source, place) for place in (None, *step.hints))
        elif any(_is_named_for_more(call, nodes) for call in own or calls[:1]):
            yield step.source, None
