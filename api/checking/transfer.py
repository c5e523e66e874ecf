"""Results and what was found about them as text, for the cache and for other processes."""

import json
from collections.abc import Sequence
from typing import Any

from attnproof.symbolic.checking import records
from attnproof.symbolic.kernel.logic.terms import Mark
from attnproof.symbolic.stored.kinds import NotData, record
from attnproof.symbolic.stored.results import RESULTS
from attnproof.symbolic.stored.tables import Writer, read

UNFIT = (NotData, RecursionError)
KINDS = RESULTS.plus(
    *map(record, (records.Step, records.Gate, records.Update, records.Failure, records.Witness, records.Sampling)),
    *map(record, (records.Measurement, records.ClaimReport)),
)


def to_text(value: object, shared: Sequence[Mark] = ()) -> str:
    add = Writer(KINDS, shared)
    return json.dumps([add([value]), add.entries], separators=(",", ":"))


def from_text(text: str, shared: Sequence[Mark] = ()) -> Any:
    place, entries = json.loads(text)
    return read(entries, KINDS, shared)[place][0]
