"""The templates of generated files, and the mark by which the toolkit knows its own."""

import re
import zlib
from collections.abc import Sequence
from typing import Any

import jinja2

MARK = "Written by attnproof"
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("attnproof.reports"), undefined=jinja2.StrictUndefined, trim_blocks=True,
    keep_trailing_newline=True, block_start_string="<%", block_end_string="%>", variable_start_string="<<",
    variable_end_string=">>", comment_start_string="<#", comment_end_string="#>",
)  # fmt: skip


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(mark=f"{MARK}, which will overwrite any change.", **values)


def file_stems(names: Sequence[str]) -> dict[str, str]:
    """Names that TeX takes, and that stay apart where a file system ignores case."""
    plain = {name: re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:120] or "result" for name in names}
    lowered = ["appendix", "macros", *(stem.lower() for stem in plain.values())]
    return {
        name: stem if lowered.count(stem.lower()) == 1 else f"{stem}-{zlib.crc32(name.encode()):08x}"
        for name, stem in plain.items()
    }
