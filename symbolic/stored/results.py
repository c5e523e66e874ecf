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

# The author's own objects and words, which no check reads. A field that is not named here is part of the data.
_NOT_READ = frozenset({
    "_arguments", "network", "defaults", "simulations", "_output", "_identity", "title", "source", "notes", "_idea",
    "explicit", "module", "file", "serves", "repairs", "_inherited", "symbols",
})  # fmt: skip


def _by_fields(cls: type, fields: Callable[[Any], Mapping[str, Any]]) -> Kind:
    return Kind(cls.__name__, cls, lambda value: sorted(fields(value).items()), partial(_with_fields, cls))


def _of_result(result: Result) -> dict[str, Any]:
    read = {name: value for name, value in vars(result).items() if name not in _NOT_READ}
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
