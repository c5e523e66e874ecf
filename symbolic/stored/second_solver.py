"""cvc5's opinion on queries that z3 found to have no solution. It has a process of its own, since it can hang."""

import faulthandler
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence

OUTCOMES = ("confirmed", "undecided", "contradicted", "not asked")
SECONDS = 1.0


def second_opinions(queries: Sequence[str]) -> Iterator[str]:
    """One of the outcomes for each."""
    done = 0
    while done < len(queries):
        asked = json.dumps(list(queries[done:]))
        child = subprocess.run(
            [sys.executable, "-P", __file__], input=asked, capture_output=True, text=True, check=False
        )
        answers = [line for line in child.stdout.splitlines() if line in OUTCOMES]
        answers += ["undecided"] * (done + len(answers) < len(queries))  # the one at which it was ended
        done += len(answers)
        yield from answers


def _asked(query: str) -> str:
    import cvc5

    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
    solver.setOption("tlimit-per", str(int(1000 * SECONDS)))
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, f"(set-logic QF_NRA)\n{query}", "query")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, symbols)
    answer = solver.checkSat()
    return "confirmed" if answer.isUnsat() else "contradicted" if answer.isSat() else "undecided"


if __name__ == "__main__":
    import cvc5  # noqa: F401

    for each in json.load(sys.stdin):
        faulthandler.dump_traceback_later(2 * SECONDS, exit=True)  # its own limit does not reach every procedure
        print(_asked(each), flush=True)
