"""A bound on a repeat whose weights vary by turn, from the size that its body's result claims."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ..claims.results import Result
from ..kernel import rules
from ..kernel.logic.terms import ZERO, Term
from ..kernel.networks.measures import SIZES, measures
from ..kernel.networks.network import Loop
from ..kernel.rules import Proof
from ..networks.construction import Construction
from ..prover.inference import by_arithmetic, parts, restate
from ..tactics.context import Context
from ..tactics.maxima import at_most
from ..tactics.quantifiers import specialised
from .step_proofs import carried_over


def lent_bounds(
    known: Callable[[], Context],
    construction: Construction | None,
    claim: Term,
    proof_of: Callable[[Result, str], Proof | None],
) -> Iterator[tuple[Proof, tuple[str, str]]]:
    """For each outermost repeat of one result, the claimed bound in every turn; and the claim that was used."""
    if construction is None:
        return
    name = next((name for name, size in SIZES.items() if claim.op == "le" and claim.args[0] is size), "")
    for place, loop in enumerate(construction.network.parts):
        instance = construction.borrowed.get((place, 0))
        if not isinstance(loop, Loop) or instance is None or name not in instance.result.claims:
            continue
        whole, bound = measures(replace(construction.network, parts=(loop,)))[name].value, claim.args[1]
        if whole.op != "maximum" or (theirs := proof_of(instance.result, name)) is None:
            continue
        if theirs.statement.op == "implies":  # it speaks of any size up to the derived one
            derived = theirs.statement.args[0].args[1]
            theirs = rules.instantiate(theirs, {SIZES[name].data: derived})
            theirs = rules.detach(theirs, rules.arithmetic(derived <= derived))
        inside = known().assuming(loop.counter + 1 <= loop.times)
        ours = carried_over(inside, theirs, instance)
        rest, signed = ours and inside.prove(ours.statement.args[1] <= bound), known().prove(bound >= 0)
        if ours and rest and signed:
            yield _over_turns(loop, whole, at_most(ours, rest), signed), (instance.result.id, name)


def _over_turns(loop: Loop, whole: Term, each: Proof, signed: Proof) -> Proof:
    """The maximum is attained in some turn, or is 0 where there is none."""
    some, none = (rules.assume(case) for case in (loop.times >= 1, loop.times <= 0))
    attained, empty = map(rules.detach, parts(rules.fact("maximum", whole)), (some, none))
    within, value = parts(attained)
    general = rules.generalise(loop.counter, rules.discharge(loop.counter + 1 <= loop.times, each))
    there = specialised(general, [within.statement.args[0] - 1], [within])
    while there.statement.op == "implies":
        there = rules.detach(there, by_arithmetic(there.statement.args[0], [within]))
    full = at_most(restate(whole <= value.statement.args[1], value), there)
    idle = at_most(restate(whole <= 0, empty), restate(ZERO <= each.statement.args[1], signed))
    cases = [rules.discharge(some.statement, full), rules.discharge(none.statement, idle)]
    return rules.arithmetic(full.statement, [*cases, rules.fact("whole_number", loop.times)], "linear")
