"""Matplotlib figures as bytes that do not change from run to run."""

import io
from collections.abc import Sequence
from typing import Any

from attnproof.symbolic.kernel.errors import InputError

from .templating import MARK

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_METADATA = {
    ".pdf": {"Creator": MARK, "CreationDate": None},
    ".svg": {"Creator": MARK, "Date": None},
    ".png": {"Software": MARK},
}


def label(text: str) -> str:
    """A dollar sign would start mathematics."""
    return text.replace("$", r"\$")


def rows(counts: Sequence[int], width: float, height: float) -> tuple[Any, list[list[Any]]]:
    """A figure with so many panels in each row. An empty row takes no room."""
    from matplotlib.figure import Figure

    used = sum(map(bool, counts))
    figure = Figure((width, height * used), layout="constrained")
    parts = iter(figure.subfigures(used, squeeze=False)[:, 0])
    grid = [list(next(parts).subplots(1, count, squeeze=False)[0]) if count else [] for count in counts]
    for axes in (axes for row in grid for axes in row):
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    return figure, grid


def to_bytes(figure: Any, suffix: str) -> bytes:
    from matplotlib import rc_context

    if suffix.lower() not in _METADATA:
        raise InputError(f"a plot is a {', '.join(_METADATA)} file, not '{suffix}'")
    content = io.BytesIO()
    with rc_context({"svg.hashsalt": MARK, "pdf.fonttype": 42}):
        figure.savefig(content, format=suffix.lower()[1:], dpi=150, metadata=_METADATA[suffix.lower()])
    return content.getvalue()
