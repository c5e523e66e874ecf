"""Results and their reports as JSON."""

from typing import Any

from attnproof.symbolic.checking.records import ClaimReport, Failure, ResultReport
from attnproof.symbolic.claims.results import Result
from attnproof.symbolic.kernel.rules import Premise
from attnproof.symbolic.syntax.printing import plain_name, source

from .values import exact_value, point_json


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and value != ""}


def _source(node: Any) -> str | None:
    return None if node is None else source(node)


def premise_json(premise: Premise) -> dict[str, str]:
    return {
        "name": premise.name,
        "kind": premise.kind,
        "statement": source(premise.statement),
        "source": premise.source,
    }


def listing_json(result: Result) -> dict[str, Any]:
    return {
        "id": result.id,
        "kind": result.kind,
        "title": result.title,
        "source": result.source,
        "parameters": list(map(plain_name, result.parameters)),
    }


def _failure_json(failure: Failure) -> dict[str, Any]:
    gates = [
        {"head": g.head, "query": g.query, "key": g.key, "unmet": source(g.score <= 0), "at": g.source}
        for g in failure.gates
    ]
    return _present(
        remaining=source(failure.goal),
        at=failure.source,
        layer=failure.layer,
        heads=list(failure.heads) or None,
        slot=failure.slot,
        tokens=failure.tokens,
        expected=_source(failure.expected),
        obtained=_source(failure.obtained),
        gates=gates or None,
        note=failure.note,
    )


def claim_json(claim: ClaimReport) -> dict[str, Any]:
    found = {"name": claim.name, "verdict": str(claim.verdict), "premises": list(map(premise_json, claim.premises))}
    witness, violation = claim.witness, None
    if witness is not None and witness.relation is not None:
        sides = {"left": exact_value(witness.left), "right": exact_value(witness.right)}
        violation = _present(
            relation=source(witness.relation), **sides, where=dict(witness.where) or None, replayed=witness.replayed
        )
    sampling = claim.sampling and {
        "sizes": list(map(dict, claim.sampling.sizes)),
        "draws": claim.sampling.draws,
        "seed": claim.sampling.seed,
        "cut_short": claim.sampling.cut_short,
    }
    return found | _present(
        statement=source(claim.statement),
        claimed=_source(claim.claimed),
        derived=_source(claim.derived_term),
        derived_is_upper_bound=claim.derived_is_bound or None,
        scope=claim.scope,
        witness=witness and point_json(witness.point),
        violation=violation,
        failure=claim.failure and _failure_json(claim.failure),
        sampling=sampling,
        uses=[{"id": id, "claim": name} for id, name in claim.uses] or None,
        erratum=claim.erratum,
        declared_unknown=claim.declared_unknown,
        seen_at_example=claim.seen_at_example or None,
        largest_share_of_bound=claim.closest,
    )


def report_json(report: ResultReport) -> dict[str, Any]:
    result = report.result
    return listing_json(result) | {
        "verdict": str(report.verdict),
        "hypotheses": [
            {"name": h.name, "statement": source(h.formula), "implicit": h.implicit} for h in result.hypotheses
        ],
        "claims": list(map(claim_json, report.claims)),
        "failed_steps": list(map(_failure_json, report.failed_steps)),
        "stopped_by_clock": report.stopped,
        "sizes": {name: source(value) for name, (value, _) in report.sizes.items()},
        "example": None if report.example is None else point_json(report.example),
        "cross_checks": [vars(measurement) for measurement in report.measurements],
        "simulations": list(map(vars, report.simulations)),
        "notes": result.notes,
        "idea": result.idea,
    }
