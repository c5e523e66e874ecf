"""cvc5's opinion on a query that z3 found to have no solution."""

import hashlib
from functools import lru_cache

OUTCOMES = ("confirmed", "undecided", "contradicted", "not asked")
MILLISECONDS = 2000


@lru_cache(maxsize=50_000)
def second_opinion(query: str, is_installed: bool) -> tuple[int, str]:
    """A hash of the query, and one of the outcomes."""
    name = int.from_bytes(hashlib.blake2b(query.encode(), digest_size=8).digest())
    return name, _asked(query) if is_installed else "not asked"


def _asked(query: str) -> str:
    import cvc5

    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
    solver.setOption("tlimit-per", str(MILLISECONDS))
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, f"(set-logic QF_NRA)\n{query}", "query")
    try:
        while not (command := parser.nextCommand()).isNull():
            command.invoke(solver, symbols)
        answer = solver.checkSat()
    except RuntimeError:
        return "undecided"
    return "confirmed" if answer.isUnsat() else "contradicted" if answer.isSat() else "undecided"
