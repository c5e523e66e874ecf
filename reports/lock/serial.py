"""The lock file as text. It is JSON, in which each premise and each long part that recurs stands once."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attnproof.symbolic.kernel.errors import InputError
from attnproof.symbolic.kernel.verdicts import Verdict

from .entries import Entry

FORMAT, VERSION = "attnproof-lock", 2
SHORTEST_SHARED, WIDEST_LINE = 32, 240  # characters


def _key(value: Any, length: int) -> str:
    return hashlib.sha256(_flat(value).encode()).hexdigest()[:length]


def _flat(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _laid_out(value: Any, depth: int = 0) -> str:
    """Inside a result, items share a line as far as they fit."""
    if not isinstance(value, dict | list) or not value or (depth > 1 and len(_flat(value)) <= WIDEST_LINE):
        return _flat(value)
    pairs = ((f"{_flat(k)}: ", v) for k, v in value.items()) if isinstance(value, dict) else (("", v) for v in value)
    lines: list[str] = []
    for item in (label + _laid_out(inner, depth + 1) for label, inner in pairs):
        fits = depth > 2 and lines and len(lines[-1] + item) <= WIDEST_LINE and "{" not in item
        lines += [f"{lines.pop()}, {item}" if fits else " " * (depth + 1) + item]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n" + ",\n".join(lines) + f"\n{' ' * depth}{closing}"


def _fields(entry: Entry) -> Iterator[tuple[Any, Any]]:
    """The parts of an entry that may stand in `shared`, each as a holder and a key. None is an author's free text."""
    yield from ((entry, key) for key in ("symbols", "definitions", "tokens", "network", "hypotheses") if key in entry)
    for claim in entry.get("claims", {}).values():
        yield from ((claim, key) for key in ("statement", "derived", "maps", "uses", "premises") if key in claim)


def _items(entry: Entry) -> Iterator[tuple[Any, Any]]:
    """So may the items of its longest fields."""
    for holder in (entry.get("definitions", {}), entry.get("hypotheses", [])):
        yield from ((holder, key) for key in (holder if isinstance(holder, dict) else range(len(holder))))


def _share(places: Sequence[tuple[Any, Any]], shared: dict[str, Any]) -> None:
    uses = Counter(_flat(holder[key]) for holder, key in places)
    for holder, key in places:
        if uses[written := _flat(value := holder[key])] > 1 and len(written) >= SHORTEST_SHARED:
            labels = (_key(value, length) for length in range(5, 65))
            holder[key] = "@" + next(label for label in labels if shared.setdefault(label, value) == value)


def to_text(entries: Mapping[str, Entry]) -> str:
    results, premises = json.loads(_flat(dict(sorted(entries.items())))), dict[str, Entry]()
    for claim in (claim for entry in results.values() for claim in entry["claims"].values() if "premises" in claim):
        keys = [f"{premise['name'][:16].strip()} {_key(premise, 8)}" for premise in claim["premises"]]
        premises |= dict(zip(keys, claim["premises"], strict=True))
        claim["premises"] = keys
    shared: dict[str, Any] = {}
    for places in (_items, _fields):
        _share([place for entry in (*results.values(), *premises.values()) for place in places(entry)], shared)
    tables = {"results": results, "premises": dict(sorted(premises.items())), "shared": dict(sorted(shared.items()))}
    return _laid_out({"format": FORMAT, "version": VERSION, **tables}) + "\n"


class _Optional(str):
    """A field that is left out when it is empty."""


_CELLS = {str: {str: str}}
_FORMULAS: dict[str, Any] = {_Optional("symbols"): {str: str}, _Optional("definitions"): {str: str}}
_PREMISE: dict[str, Any] = {
    "name": str,
    "kind": str,
    "statement": str,
    **_FORMULAS,
    _Optional("fixed"): str,
    _Optional("exists"): str,
}
_PREMISE |= {_Optional("source"): str, _Optional("format"): int}
_CLAIM: dict[str, Any] = {
    _Optional("derived"): str,
    _Optional("uses"): [str],
    _Optional("premises"): [_PREMISE],
    "verdict": str,
}
_CLAIM |= {_Optional("declared"): bool}
_ENTRY: dict[str, Any] = {
    **_FORMULAS,
    _Optional("format"): int,
    _Optional("tokens"): {"classes": {str: str}, "slots": _CELLS},
    _Optional("network"): {"attention": [str], "parameters": str},
    _Optional("hypotheses"): [(str, {"statement": str, _Optional("name"): str, _Optional("implicit"): bool})],
    "claims": {str: ({"statement": (str, [str]), **_CLAIM}, {"maps": _CELLS, **_CLAIM})},
}


def _fits(value: Any, shape: Any) -> bool:
    """A tuple lists the shapes that will do."""
    if isinstance(shape, tuple):
        return any(_fits(value, option) for option in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if not isinstance(shape, dict):
        return isinstance(value, shape)
    if not isinstance(value, dict):
        return False
    wanted = dict.fromkeys(value, shape[str]) if str in shape else shape
    has_all = all(key in value or isinstance(key, _Optional) for key in wanted)
    return has_all and all(key in wanted and _fits(part, wanted[key]) for key, part in value.items())


def _from_format_1(entry: Entry) -> Entry:
    """It keeps the mark `format`, since it says nothing of the tokens, nor of its premises' symbols."""
    kinds: dict[str, list[str]] = {}
    for name, kind in entry["symbols"].items():
        kinds.setdefault(kind, []).append(name)
    claims = {
        name: {"verdict": claim["verdict"], "statement": claim["statement"]}
        | ({"derived": claim["derived"]} if claim["derived"] else {})
        | {"premises": [{**premise, "format": 1} for premise in claim["premises"]]}
        | {"uses": ["::".join(used) for used in claim["uses"]]}
        for name, claim in entry["claims"].items()
    }
    symbols = {kind: " ".join(names) for kind, names in kinds.items()}
    return {"format": 1, "symbols": symbols, "hypotheses": entry["hypotheses"], "claims": claims}


def _unpacked(entry: Entry, document: Entry) -> Entry:
    for holder, key in (place for places in (_fields, _items) for place in places(entry)):
        if isinstance(holder[key], str) and holder[key].startswith("@"):
            holder[key] = document["shared"][holder[key][1:]]
    for claim in (claim for claim in entry.get("claims", {}).values() if "premises" in claim):
        claim["premises"] = [_unpacked(document["premises"][key], document) for key in claim["premises"]]
    return entry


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
    if (version := document.get("version")) not in (1, VERSION):
        raise InputError(f"{name} has format version {version}, and this attnproof reads up to {VERSION}; upgrade it")
    if not isinstance(document.get("results"), dict):
        raise InputError(f"{name} is damaged: it lists no results")
    entries = {}
    for id, written in document["results"].items():
        try:
            found = entries[id] = _from_format_1(written) if version == 1 else _unpacked(written, document)
            is_whole = _fits(found, _ENTRY) and all(c["verdict"] in list(Verdict) for c in found["claims"].values())
        except (KeyError, TypeError, AttributeError, RecursionError):
            is_whole = False
        if not is_whole:
            raise InputError(f"{name} is damaged: the entry for {id} is not as attnproof writes it")
    return entries
