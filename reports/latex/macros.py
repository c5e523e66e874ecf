"""The macros by which a paper quotes a result's bounds. No two bounds share one."""

import re
import zlib
from collections.abc import Mapping, Sequence

from attnproof.symbolic.checking.records import ResultReport
from attnproof.symbolic.kernel.logic.terms import Term
from attnproof.symbolic.kernel.networks.measures import SIZES

from .theorems import STANDS

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_OWN = ("ap", "apWeights", "apLink", "apFigure")  # the templates define the last three


def bounds(report: ResultReport) -> dict[str, Term]:
    """The derived sizes, and the bounds of the other claims that stand."""
    found = {name: value for name, (value, _) in report.sizes.items()}
    for claim in report.claims:
        if claim.name not in SIZES and claim.claimed is not None and claim.verdict in STANDS:
            found[claim.name] = claim.claimed
    return found


def macro_name(*parts: str) -> str:
    """TeX's names hold only letters: `bai23/thm-C.1` and `norm` give `apBaiTwoThreeThmCOneNorm`."""
    words = re.findall(r"[A-Za-z]+|[0-9]", " ".join(parts))
    return "ap" + "".join(_DIGITS[int(word)] if word.isdigit() else word[0].upper() + word[1:] for word in words)


def macro_names(
    reports: Sequence[ResultReport], stems: Mapping[str, str]
) -> tuple[dict[tuple[str, str], str], list[str]]:
    """By result and claim; and the clashes. A name that two would share is given to neither, so a use of it fails."""
    wanted: dict[str, list[tuple[str, str]]] = {}
    for report in reports:
        for name in dict.fromkeys((*report.sizes, *(claim.name for claim in report.claims))):
            wanted.setdefault(macro_name(stems[report.id], name), []).append((report.id, name))
    defined = {(report.id, name) for report in reports for name in bounds(report)}
    names, clashes = {}, []
    for macro, rivals in wanted.items():
        is_shared = len(rivals) > 1 or macro in _OWN
        for id, name in (rival for rival in rivals if rival in defined):
            code = f"{zlib.crc32(f'{id}::{name}'.encode(errors='replace')):08x}"
            names[id, name] = macro + f"X{code.translate(str.maketrans('0123456789', 'ghijklmnop'))}" * is_shared
            clashes += [f"{id}: \\{macro} would name two things, so '{name}' is \\{names[id, name]}"] * is_shared
    return names, clashes
