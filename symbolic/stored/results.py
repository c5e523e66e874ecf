"""A result as data: all that checking it reads, with its proof as written steps, and the results that it uses."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..claims.hints import At, Case, Named
from ..claims.links import Link
from ..claims.results import Claim, Guarantee, Result
from ..claims.script import Scope, Transcript, Written, written_steps
from ..networks.construction import Construction
from ..networks.instances import Hypothesis, Instance
from ..networks.tokens import Input, Tokens
from .kinds import KERNEL, Kind, record

# A checker gets these fields of a result and no others. The rest are the author's own objects and words.
READ = (
    "id", "location", "tokens", "hypotheses", "guarantees", "premises", "claims", "construction", "maps", "read_out",
    "instances", "points", "errata", "unknown", "restates",
)  # fmt: skip


def _by_fields(cls: type, fields: Callable[[Any], Mapping[str, Any]]) -> Kind:
    return Kind(cls.__name__, cls, lambda value: sorted(fields(value).items()), partial(_with_fields, cls))


def _of_result(result: Result) -> dict[str, Any]:
    read = {name: getattr(result, name) for name in READ}
    return read | {"proof": result.proof and Transcript(written_steps(result))}


def _with_fields(cls: type, *pairs: tuple[str, Any]) -> Any:
    made: object = object.__new__(cls)
    vars(made).update(pairs)
    return made


RESULTS = KERNEL.plus(
    _by_fields(Result, _of_result),
    _by_fields(Tokens, vars),
    _by_fields(Construction, lambda construction: vars(construction) | {"ends": (None, None)}),
    *map(record, (Claim, Guarantee, Hypothesis, Input, Instance, At, Case, Named, Link, Scope, Written, Transcript)),
)
