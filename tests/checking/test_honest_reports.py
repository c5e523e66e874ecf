"""What is said of a claim, a premise or a simulation holds in the unusual cases too."""

import numpy as np
import pytest

import attnproof
from attnproof import *


def test_a_strict_inequality_that_is_always_a_tie_does_not_pass_as_tested():
    assert attnproof.check(Lemma("r", claims={"c": sin(pi * sizes("N")) > 0})).verdict in ("refuted", "unknown")


def test_a_symbol_that_a_lent_premise_fixes_is_declared(cli, write):
    file = write(
        "paper.py",
        """
        from attnproof import *
        p, C = positive("p C")
        known = cited("k", (C * p >= 1) & (C >= 1), "a book", exists=[C], fixed=[p])
        lemma = Lemma("l", premises=[known], claims={"c": C >= 1})
        result = Lemma("r", claims={"c": C + 1 >= 2}, proof=lambda s: s.use(lemma.at(C=C)))
        """,
    )
    shown = cli("show", f"{file}::r")
    assert shown.status == 0 and "with p > 0 fixed" in shown.out


def simulation(draw=lambda rng, mu: rng.normal(mu, 1, 500), control=None, batches=2):
    return Simulation("s", draw, (-0.2, 0.2), control or {"mu": 1}, [{"mu": 0}], batches)


@pytest.mark.parametrize("changes", [{"control": {"nu": 1}}, {"batches": 2.5}])
def test_a_simulation_that_cannot_run_is_bad_input(changes):
    with pytest.raises(InputError):
        simulate(simulation(**changes), jobs=1)


def test_masked_draws_are_not_counted_as_if_they_were_there():
    with pytest.raises(InputError):
        simulate(simulation(lambda rng, mu: np.ma.masked_greater(rng.normal(mu, 1, 500), 0)), jobs=1)


def test_a_named_lock_is_tested_where_no_theorem_file_is_left(cli, pytester, write):
    own = write("gone.py", "from attnproof import *\nLemma('gone', claims={'c': positive('a') > 0})")
    lock = pytester.path / "own.lock"
    assert cli("lock", own, "--file", lock).status == 0
    own.unlink()
    pytester.makepyfile(test_other="def test_one(): assert True")
    pytester.runpytest_subprocess(pytester.path, f"--attnproof-lock={lock}").assert_outcomes(passed=1, failed=1)
