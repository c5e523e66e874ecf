"""Files of claims for the prover, one JSON object a line."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.logic.terms import Domain
from attnproof.symbolic.kernel.order import OrderProblem
from attnproof.symbolic.syntax.parser import Parser

from ..system.files import read_text
from .prove import Question, question


def read_questions(path: Path) -> list[Question]:
    """Every line is read before any is answered, so that a bad one costs nothing."""
    found = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            found += [_from_json(line, number)] if line.strip() else []
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not found:
        raise InputError(f"{path} holds no claim")
    return found


_FIELDS = ("id", "kind", "vars", "given", "claim", "constants", "logs", "hints")
_LABELS = (
    "label",
    "note",
    "notes",
    "comment",
    "source",
    "title",
    "truth",
    "witness",
    "witness_path",
    "expected",
    "category",
    "topic",
)
_SYNONYMS = {
    **dict.fromkeys(
        ("hypotheses", "assumptions", "conditions", "constraints", "premises", "where", "assume", "hyps"), "given"
    ),
    **dict.fromkeys(("variables", "domains", "positive", "nonnegative", "integer", "positive_integer"), "vars"),
    **dict.fromkeys(("naturals", "reals", "sizes"), "vars"),
}


def _meant(name: str, value: Any) -> str | None:
    """The field that this one looks like, by its name or by what it holds. To ignore it would change the claim."""
    word = name.strip().lower()
    if word in _FIELDS or word in _LABELS:
        return word if word in _FIELDS else None
    known = {field: field for field in _FIELDS[2:]} | _SYNONYMS
    near = difflib.get_close_matches(word, known, 1, 0.74) or [f for f in known if word[2:] and f.startswith(word)]
    if near or not value:
        return known[near[0]] if near else None
    texts = list(_texts(value))
    if any(map(_domain, texts)) and not _are_tags(value):
        return "vars"
    pieces = (piece for text in texts for piece in (text, *re.split(r"[,;\n]|&&?", text)))
    return "given" if any(map(_is_comparison, pieces)) else None


def _are_tags(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ():
        yield from _texts(item)


def _is_comparison(item: str) -> bool:
    try:
        return bool(Parser({}).formula(item).free)
    except InputError:  # a sentence has words, and a formula with a slip has few
        return bool(re.search("[<>=≤≥≠]", item)) and len(re.findall(r"[^\W\d]{3,}(?![\w(])", item)) < 2


def _domain(written: Any) -> Domain | None:
    spelt = re.sub(r"[\s-]+", "_", str(written).strip().lower()).replace("non_", "non")
    return Domain(spelt) if spelt in list(Domain) else None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise InputError("a field is given twice")
    return dict(pairs)


def _from_json(line: str, number: int) -> Question:
    try:
        record = json.loads(line.strip().lstrip("\ufeff"), object_pairs_hook=_unique)
    except (ValueError, RecursionError) as error:
        raise InputError(f"expected one JSON object on each line ({getattr(error, 'msg', error)})") from None
    if not isinstance(record, Mapping) or "claim" not in record:
        raise InputError('expected an object with a "claim"')
    for name in (name for name in record if name not in _FIELDS):
        if meant := _meant(name, record[name]):
            raise InputError(f'the field "{name}" should be "{meant}"; or if it is only a remark, call it "note"')
    fields = {name: value for name, value in record.items() if value is not None}
    if not isinstance(fields.get("vars", {}), Mapping):
        raise InputError('"vars" maps each name to its domain')
    declared = []
    for name, domain in fields.get("vars", {}).items():
        if (found_domain := _domain(domain)) is None:
            raise InputError(f"the domain of {name} is one of {', '.join(Domain)}, not {domain!r}")
        declared.append((found_domain, name))
    lists = (fields.get(name, ()) for name in ("constants", "logs", "hints"))
    found = question(
        str(fields.get("id", f"line {number}")), record["claim"], fields.get("given", ()), declared, *lists
    )
    kind = "order" if isinstance(found.problem, OrderProblem) else "inequality"
    if str(fields.get("kind", kind)).strip().lower() != kind:
        raise InputError(f'the claim is of the kind "{kind}", not {json.dumps(fields["kind"])}')
    return found
