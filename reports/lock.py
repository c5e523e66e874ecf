"""The lock file: what each claim said and how it fared. It is JSON, and its formulas are parsed, never run."""

import json
import re
from collections.abc import Iterable
from typing import Any

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.terms import free_symbols
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.printing import plain_name, source
from attnproof.symbolic.records import ClaimReport, ResultReport
from attnproof.symbolic.search.limits import conjuncts
from attnproof.symbolic.statements import declaration

from .documents import premise_json

FORMAT, VERSION = "attnproof-lock", 1
Entry = dict[str, Any]


def entry(report: ResultReport) -> Entry:
    result = report.result
    terms = [*(h.formula for h in result.hypotheses), *(claim.statement for claim in report.claims)]
    terms += (claim.derived_term for claim in report.claims if claim.derived_term is not None)
    terms += (size for symbol in free_symbols(*terms) for size in (*symbol.shape, *symbol.ranges) if size is not None)
    symbols = sorted(free_symbols(*terms), key=lambda symbol: (bool(symbol.shape or symbol.ranges), plain_name(symbol)))
    hypotheses = sorted(result.hypotheses, key=lambda hypothesis: (hypothesis.name, source(hypothesis.formula)))
    return {
        "symbols": {plain_name(symbol): declaration(symbol) for symbol in symbols},
        "hypotheses": [{"name": h.name, "statement": source(h.formula), "implicit": h.implicit} for h in hypotheses],
        "claims": {claim.name: _claim(claim) for claim in sorted(report.claims, key=lambda claim: claim.name)},
    }


def _claim(claim: ClaimReport) -> Entry:
    return {
        "verdict": str(claim.verdict),
        "statement": list(map(source, conjuncts([claim.statement]))),
        "derived": None if claim.derived_term is None else source(claim.derived_term),
        "premises": list(map(premise_json, claim.premises)),
        "uses": sorted(map(list, claim.uses)),
    }


def to_text(reports: Iterable[ResultReport]) -> str:
    results = {report.id: entry(report) for report in sorted(reports, key=lambda report: report.id)}
    return json.dumps({"format": FORMAT, "version": VERSION, "results": results}, indent=2, ensure_ascii=False) + "\n"


_SHAPE = {
    "symbols": {str: str},
    "hypotheses": [{"name": str, "statement": str, "implicit": bool}],
    "claims": {
        str: {
            "verdict": str, "statement": [str], "derived": str | None, "uses": [[str]],
            "premises": [{"name": str, "kind": str, "statement": str, "source": str}],
        }
    },
}  # fmt: skip


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        wanted = dict.fromkeys(value, shape[str]) if str in shape and isinstance(value, dict) else shape
        return isinstance(value, dict) and all(key in value and _fits(value[key], part) for key, part in wanted.items())
    return isinstance(value, shape)


def version_in(text: str) -> int:
    """Found even in a file that is damaged."""
    found = re.search(r'"version":\s*(\d{1,9})', text)
    return int(found[1]) if found else 0


def from_text(text: str, name: str) -> dict[str, Entry]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        merge = "; it still holds a merge conflict" if "<<<<<<<" in text else ""
        raise InputError(f"{name} is not a lock file: {error}{merge}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{name} is not a lock file of attnproof")
    if document.get("version") != VERSION:
        raise InputError(
            f"{name} has format version {document.get('version')}, and this attnproof reads {VERSION}; upgrade it"
        )
    results = document.get("results")
    if not isinstance(results, dict):
        raise InputError(f"{name} is damaged: it lists no results")
    for id, found in results.items():
        if not _fits(found, _SHAPE) or any(claim["verdict"] not in list(Verdict) for claim in found["claims"].values()):
            raise InputError(f"{name} is damaged: the entry for {id} is not as attnproof writes it")
    return results
