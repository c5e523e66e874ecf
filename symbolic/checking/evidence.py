"""From a result to its report: gather the evidence for each claim, and let the kernel judge it."""

import math
from collections.abc import Sequence

from ..claims.results import Claim, Result
from ..kernel.clock import work_limit
from ..kernel.logic.terms import conjunction
from ..kernel.verdicts import Evidence, Verdict, judge
from ..syntax.printing import text
from .derivation import Attempt, Derivation, derivation_of
from .example_check import ExampleCheck
from .explain import explain
from .records import ClaimReport, Failure, ResultReport, Witness
from .refutation import Search, counterexample, undefined_at

FEWEST_DRAWS = 30  # a search that found fewer admissible points has tested nothing
_SETTLED = (Verdict.PROVED, Verdict.REFUTED, Verdict.ILL_POSED)  # no more time would change these


def check_result(result: Result, search: Search, thorough: bool = False) -> ResultReport:
    """`search` proposes counterexamples to claims about a network; with `thorough`, also to those that are proved."""
    derivation = derivation_of(result)
    with derivation.watching_the_clock():
        report = _report(derivation, search, thorough)
    is_settled = all(claim.verdict in _SETTLED for claim in report.claims) and not report.failed_steps
    report.stopped = derivation.was_stopped and not is_settled
    return report


def _report(derivation: Derivation, search: Search, thorough: bool) -> ResultReport:
    result = derivation.result
    claims = [check_claim(derivation, claim, search, thorough) for claim in result.claims.values()]
    refuted = {
        premise: point
        for premise, point in derivation.refuted_premises.items()
        if not result.problem(premise.statement).speaks_of(derivation.provided)
    }
    for premise, point in refuted.items():
        verdict, _ = judge(result.problem(premise.statement), evidence := Evidence(witness=point))
        witness = explain(premise.statement, point, point)
        claims.append(
            ClaimReport(premise.name, verdict, premise.statement, scope="step", witness=witness, evidence=evidence)
        )
    for premise in (p for p in result.premises if p.name in result.errata and p not in refuted):
        claims.append(ClaimReport(premise.name, Verdict.UNKNOWN, premise.statement))
    for claim in claims:
        claim.erratum, claim.declared_unknown = result.errata.get(claim.name), result.unknown.get(claim.name)
        if claim.name in derivation.sizes:
            claim.derived_term, exact = derivation.sizes[claim.name]
            claim.derived_is_bound = not exact
    _confirm_at_example(derivation, claims)
    gates, updates = tuple(derivation.layers_met.gates), tuple(derivation.layers_met.updates)
    return ResultReport(
        result,
        claims,
        derivation.sizes,
        gates,
        derivation.example,
        updates=updates,
        failed_steps=derivation.failed_steps,
    )


def _confirm_at_example(derivation: Derivation, claims: Sequence[ClaimReport]) -> None:
    result, example = derivation.result, derivation.example
    second_look = ExampleCheck(example or {}, result.id)
    for claim in (claim for claim in claims if claim.verdict == Verdict.PROVED):
        claim.seen_at_example = second_look.confirm(result.problem(claim.statement))


def check_claim(
    derivation: Derivation, claim: Claim, search: Search, thorough: bool, seconds: float = math.inf
) -> ClaimReport:
    """`seconds` limits the attempt at a proof."""
    result, problem = derivation.result, derivation.result.problem(claim.formula)
    defined, open_conditions = derivation.open_conditions(claim.formula)
    evidence = Evidence(defined, result.construction.outline if result.construction else (), derivation.example)
    attempt, sampling = Attempt(), None
    may_search = not problem.speaks_of(derivation.provided)  # a point would choose what only a source can
    if derivation.contradiction is not None:
        evidence.proofs.append(derivation.contradiction)
        attempt.failure = Failure(conjunction(derivation.usable), result.location, note="no point meets the hypotheses")
    elif open_conditions:
        evidence.undefined = undefined_at(derivation, open_conditions, search) if may_search else None
        if evidence.undefined is None and may_search:
            evidence.witness = counterexample(derivation, problem, search)[0]  # it may fail where it is defined
        need = evidence.undefined[0] if evidence.undefined else open_conditions[0]
        attempt.failure = Failure(
            need.formula, result.location, note=f"this is needed for {text(need.subject)} to be defined"
        )
    else:
        searched = may_search and claim.name in result.errata  # it is quicker to refute than to fail to prove
        if searched:
            evidence.witness, sampling = counterexample(derivation, problem, search)
        # Where the proof stops explains a witness that the search found; the author's own needs no explaining.
        if evidence.witness is None or (problem.about_output and evidence.witness not in result.points):
            with work_limit(seconds):
                attempt = derivation.attempt(claim.name)
            evidence.proofs += attempt.proofs
        so_far = Verdict.UNKNOWN if searched else judge(problem, evidence)[0]
        if may_search and not searched and (thorough or so_far != Verdict.PROVED):
            briefly = so_far in (Verdict.PROVED, Verdict.CONDITIONAL)
            evidence.witness, sampling = counterexample(derivation, problem, search, attempt.failure, briefly=briefly)
        evidence.draws = sampling.draws if sampling and sampling.draws >= FEWEST_DRAWS else 0
        if evidence.example is None and attempt.failure is None:
            note = (
                "no point that meets the hypotheses was found; give instances= of unknown functions, "
                "and an upper limit to each 'for all' over integers"
            )
            attempt = Attempt(failure=Failure(conjunction(derivation.usable), result.location, note=note))

    verdict, used = judge(problem, evidence)
    premises = tuple(sorted((derivation.as_stated.get(p, p) for p in used), key=lambda p: (p.name, p.source)))
    report = ClaimReport(claim.name, verdict, claim.formula, claim.claimed, premises=premises, failure=attempt.failure)
    report.evidence = evidence
    if verdict in (Verdict.PROVED, Verdict.CONDITIONAL):
        report.steps, report.uses = tuple(attempt.steps), tuple(dict.fromkeys(attempt.uses))
    elif verdict == Verdict.TESTED:
        report.sampling = sampling
    elif verdict == Verdict.REFUTED and evidence.witness is not None:
        about_network = problem.about_output or problem.about_sizes
        report.scope = "step" if claim.is_step else "construction" if about_network else "statement"
        report.witness = explain(claim.formula, evidence.witness, problem.completed(evidence.witness))
        report.failure = attempt.failure if attempt.failure and attempt.failure.layer else None
    elif verdict == Verdict.ILL_POSED and evidence.undefined is not None:
        report.witness = Witness(evidence.undefined[1])
    return report
