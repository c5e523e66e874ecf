"""The tests of the kernel notice each fault of `faults.py`, and no rule, guard or fact is without one."""

import ast
import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from support.faults import FAULTS, Fault

from attnproof.symbolic import kernel
from attnproof.symbolic.kernel.logic.facts import FACTS

KERNEL = Path(kernel.__file__).parent


def path_of(file):
    return next(KERNEL.rglob(f"{file}.py"))


@cache
def source_of(file):
    return path_of(file).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def plant():
    if not hasattr(os, "fork"):
        pytest.skip("each fault needs a fork")
    command = [sys.executable, str(Path(__file__).parents[1] / "support" / "planting.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def outcome(fault):
            source = source_of(fault.file)
            assert source.count(fault.old) == 1, f"{fault.file}.py has changed: bring this fault up to date"
            test = re.fullmatch(r"(\w+)::(\w+)(?:\[(.+)])?", fault.test).groups()
            module = ".".join((kernel.__name__, *path_of(fault.file).relative_to(KERNEL).with_suffix("").parts))
            request = [module, source.replace(fault.old, fault.new), *test]
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        yield outcome


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: f"{fault.file}: {fault.old} -> {fault.new}")
def test_a_planted_fault_is_caught(plant, fault):
    found = plant(fault)
    assert found == "caught", f"{fault.test}: {found}"


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("proof.hypotheses - {condition}", "survived"),
        ("1 / 0", "crashed"),
        ("exec('assert False')", "crashed"),
        ("exec('from .errors import TooLarge; raise TooLarge')", "crashed"),  # every case is passed over
    ],
)
def test_only_a_failed_assertion_of_a_test_is_a_catch(plant, new, expected):
    fault = Fault("rules", "test_rules::test_discharge", "proof.hypotheses - {condition}", new)
    assert plant(fault).startswith(expected)


def planted_lines(file):
    source, lines = source_of(file), set()
    for fault in (fault for fault in FAULTS if fault.file == file and fault.old in source):
        first = source[: source.index(fault.old)].count("\n") + 1
        lines.update(range(first, first + fault.old.count("\n") + 1))
    return lines


def test_every_rule_has_a_fault():
    rules = [node for node in ast.parse(source_of("rules")).body if type(node) is ast.FunctionDef]
    planted = planted_lines("rules")
    assert [rule.name for rule in rules if planted.isdisjoint(range(rule.lineno, rule.end_lineno + 1))] == []


@pytest.mark.parametrize("file", ["rules", "calculus", "facts", "verdicts", "order", "outline"])
def test_every_refusal_has_a_fault(file):
    planted, bare = planted_lines(file), []
    for parent in ast.walk(ast.parse(source_of(file))):
        for node in (node for node in ast.iter_child_nodes(parent) if type(node) is ast.Raise):
            guard = range(parent.lineno, parent.test.end_lineno + 1) if type(parent) is ast.If else ()
            if planted.isdisjoint((*guard, node.lineno)):
                bare.append(ast.unparse(node))
    assert bare == []


def test_every_fact_has_a_fault():
    assert {fault.test.partition("[")[2][:-1] for fault in FAULTS if fault.file == "facts"} >= set(FACTS)
