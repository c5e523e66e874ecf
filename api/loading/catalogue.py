"""The results that come with the toolkit. An index says where each is, since importing them all takes seconds."""

import importlib
import json
import pkgutil
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from attnproof.reports.display.documents import listing_json
from attnproof.symbolic.claims.results import Result

from ..system.collector import rare_collections
from ..system.sources import package_folder, sources_hash
from .modules import distinct, results_in

INDEX = package_folder("theorems") / "index.json"


def in_order(id: str) -> list[str | int]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", id)]


@cache
def _results_in(module: str) -> list[Result]:
    """Once, since a result that someone has since built on would look like a draft."""
    return results_in(importlib.import_module(module))


@rare_collections()
def _results_of(modules: Iterable[str]) -> dict[str, Result]:
    found = distinct(result for name in modules for result in _results_in(name))
    return {result.id: result for result in sorted(found, key=lambda result: in_order(result.id))}


@cache
def catalogue() -> dict[str, Result]:
    places = importlib.import_module("attnproof.theorems").__path__
    return _results_of(each.name for each in pkgutil.walk_packages(places, "attnproof.theorems."))


def _entries() -> list[dict[str, Any]]:
    return [listing_json(result) | {"module": result.module} for result in catalogue().values()]


def index_text() -> str:
    lines = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in _entries())
    return f'{{"sources": "{sources_hash("theorems")}", "results": [\n{lines}\n]}}\n'


@cache
def index() -> dict[str, dict[str, Any]]:
    """By id. An index that was written for other sources is not believed."""
    written: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        written = json.loads(INDEX.read_text("utf-8"))
    entries = written["results"] if written.get("sources") == sources_hash("theorems") else _entries()
    return {entry["id"]: entry for entry in entries}


def catalogued(ids: Iterable[str]) -> list[Result]:
    """Those of these ids that the catalogue has."""
    wanted = [id for id in ids if id in index()]
    found = _results_of(dict.fromkeys(index()[id]["module"] for id in wanted))
    return [found[id] for id in wanted]
