"""A certificate: one result's claims with their evidence, which the kernel can judge again without any search."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..kernel.clock import work_limit
from ..kernel.errors import InputError, InternalError, OutOfTime, RuleError, SolverError
from ..kernel.networks.activations import ACTIVATIONS, Activation
from ..kernel.networks.network import LayerWeights
from ..kernel.networks.sublayers import HeadWeights, PerceptronWeights
from ..kernel.rules import Premise, Proof
from ..kernel.verdicts import Evidence, Problem, Verdict, judge
from ..networks.long_outlines import MOST_FRAMES, allow_nesting
from .kinds import KERNEL, Kind, NotData, record, require
from .proofs import PROOF, steps_of
from .tables import Entry, Writer, read
from .well_formed import require_plain_premise, require_well_formed

FORMAT, VERSION = "attnproof-certificate", 1
SECONDS = 600.0  # of work, for one certificate
OPEN = (Verdict.TESTED, Verdict.UNKNOWN)


def _known_activation(name: str, *fields: Any) -> Activation:
    require(ACTIVATIONS.get(name) == Activation(name, *fields), "an activation that the toolkit does not have")
    return ACTIVATIONS[name]


def _without_source(cls: type) -> Kind:
    """Where the author's files are is their own affair."""
    whole = record(cls)
    return whole._replace(parts=lambda weights: whole.parts(replace(weights, source="")))


_KINDS = KERNEL.plus(
    PROOF,
    record(Evidence),
    record(Activation, _known_activation),
    *map(_without_source, (LayerWeights, HeadWeights, PerceptronWeights)),
)


class Certified(NamedTuple):
    """An open claim has no evidence."""

    name: str
    verdict: Verdict
    problem: Problem
    evidence: Evidence | None


class Replayed(NamedTuple):
    name: str
    verdict: Verdict
    problem: Problem
    premises: frozenset[Premise] = frozenset()
    witness: Any = None


class Rejected(Exception):
    """Says why."""


def _flat(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


def checksum(document: dict[str, Any]) -> str:
    """Of the content, so spaces and line ends do not count."""
    return hashlib.sha256(_flat({key: v for key, v in document.items() if key != "sha256"}).encode()).hexdigest()


def _needed(verdict: Verdict, evidence: Evidence) -> Evidence:
    return Evidence(witness=evidence.witness) if verdict == Verdict.REFUTED else replace(evidence, draws=0)


def to_text(id: str, claims: Sequence[Certified]) -> str:
    allow_nesting(MOST_FRAMES)
    add, listed = Writer(_KINDS), []
    for name, verdict, problem, found in claims:
        listed.append({"name": name, "verdict": str(verdict), "problem": add(problem)})
        if found is not None and verdict not in OPEN:
            evidence = _needed(verdict, found)
            for step in steps_of(*evidence.proofs):  # a proof may be too deep to recurse through
                add(step)
            listed[-1]["evidence"] = add(evidence)
    head = {"format": FORMAT, "version": VERSION, "id": id, "claims": listed}
    head["sha256"] = checksum(head | {"entries": add.entries})
    return json.dumps(head).removesuffix("}") + ', "entries": [\n' + ",\n".join(map(_flat, add.entries)) + "\n]}\n"


def replayed(text: str) -> tuple[str, list[Replayed]]:
    """The id, and each claim as the kernel now judges it."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Rejected(f"it is cut short, or is not JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise Rejected("it is not a certificate of attnproof")
    if (version := document.get("version")) != VERSION:
        raise Rejected(f"it has format version {version}, and this attnproof reads version {VERSION}")
    allow_nesting(MOST_FRAMES)
    place = ["the file"]
    try:
        require(document.get("sha256") == checksum(document), "it was changed after it was written")
        require(type(document["id"]) is str and document["claims"], "it has no id or no claim")
        with work_limit(SECONDS):
            values = read(_counted(document["entries"], place), _KINDS)
            return document["id"], [_judged(claim, values, place) for claim in document["claims"]]
    except (SolverError, OutOfTime):
        raise
    except (NotData, RuleError, InputError, InternalError) as error:
        raise Rejected(f"{place[0]}: {error}") from None
    except Exception:  # the entries are anyone's, and are only checked by being used
        raise Rejected(f"{place[0]} is malformed") from None
    raise Rejected(f"it needs more than {SECONDS:.0f} s of work")


def _counted(entries: Sequence[Entry], place: list[str]) -> Iterator[Entry]:
    for number, entry in enumerate(entries):
        place[0] = f"entry {number}"
        yield entry


def _judged(claim: dict[str, Any], values: Sequence[Any], place: list[str]) -> Replayed:
    name, stated, problem = claim["name"], Verdict(claim["verdict"]), values[claim["problem"]]
    place[0] = f"claim '{name}'"
    require(type(name) is str, "it has no name")
    require_well_formed(problem)
    if stated in OPEN:
        return Replayed(name, stated, problem)
    evidence = values[claim["evidence"]]
    require(type(evidence) is Evidence and all(type(p) is Proof for p in evidence.proofs), "it has no evidence")
    verdict, premises = judge(problem, evidence)
    require(verdict == stated, f"its evidence gives {verdict}, not {stated}")
    for premise in premises:
        require_plain_premise(premise)
    undefined = evidence.undefined[1] if evidence.undefined and verdict == Verdict.ILL_POSED else None
    return Replayed(name, verdict, problem, premises, evidence.witness if verdict == Verdict.REFUTED else undefined)
