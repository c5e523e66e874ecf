"""Proof steps about expectations over several independent outcomes."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.probability import DURRETT
from attnproof.theorems.probability.measure import monotone

X2, Y2 = random_variables("X Y", arguments=2)


@Lemma(
    "probability/monotone-2",
    title="Monotonicity of an expectation over two outcomes",
    source=DURRETT,
    given={"order": forall(Outcomes, lambda o, q: X2(o, q) <= Y2(o, q))},
    claims={"bound": expectation(lambda o, q: X2(o, q)) <= expectation(lambda o, q: Y2(o, q))},
).proved_by
def monotone_in_two(p: Script) -> None:
    p.use(lambda o: monotone.at(X=lambda q: X2(o, q), Y=lambda q: Y2(o, q)), over=Outcomes)
    p.use(monotone.at(X=lambda o: expectation(lambda q: X2(o, q)), Y=lambda o: expectation(lambda q: Y2(o, q))))


def in_the_double_mean(
    p: Script, smaller: Callable[[Term, Term], Operand], larger: Callable[[Term, Term], Operand]
) -> Term:
    return p.use(monotone_in_two.at(X=lambda o, q: smaller(o, q), Y=lambda o, q: larger(o, q)))
