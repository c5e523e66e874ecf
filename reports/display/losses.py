"""The measured losses of an experiment, as a table, CSV and a plot."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import plots
from .terminal import aligned


class Loss(NamedTuple):
    """The mean squared error, or for classification the share of mistakes."""

    panel: str
    task: str
    method: str
    kind: str
    examples: int
    loss: float
    standard_error: float


HEADER = ",".join((*Loss._fields, "preset", "device"))
_MARKERS, _LINES = (
    {"trained": "o", "constructed": "*", "baseline": "s"},
    {"trained": "-", "constructed": "", "baseline": "--"},
)


@dataclass(repr=False)
class Experiment:
    name: str
    preset: str
    device: str
    losses: Sequence[Loss]

    def final(self, panel: str | None = None) -> list[Loss]:
        """With all the examples of a prompt."""
        return list({row[:3]: row for row in self.losses if panel in (None, row.panel)}.values())

    def __repr__(self) -> str:
        rows = ([*row[:4], f"{row.loss:.4g} ± {row.standard_error:.2g}"] for row in self.final())
        return "\n".join((*aligned([["panel", "task", "method", "kind", "loss"], *rows]), self.device))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"losses": [row._asdict() for row in self.losses]}

    def to_csv(self) -> str:
        content = io.StringIO()
        csv.writer(content).writerows([HEADER.split(","), *((*row, self.preset, self.device) for row in self.losses)])
        return content.getvalue()

    def to_pdf(self) -> bytes:
        panels = {row.panel: list(dict.fromkeys(r.task for r in self.final(row.panel))) for row in self.losses}
        has_curves = len(self.final()) < len(self.losses)
        single, pairs = ([panel for panel, tasks in panels.items() if len(tasks) == count] for count in (1, 2))
        figure, grid = plots.rows([len(single), len(pairs) + 2 * has_curves], width=12, height=3.4)
        for panel, axes in zip(single, grid[0], strict=True):
            _ranked(axes, self.final(panel))
        for panel, axes in zip(pairs, grid[1][-len(pairs) :], strict=True):
            _against(axes, self.final(panel), *panels[panel])
            for task, own in zip(panels[panel] * has_curves, grid[1], strict=False):
                _curves(own, [row for row in self.losses if row.task == task], self.final(panel))
        key = "circles: trained; stars: constructed; squares: baselines; bars: one standard error"
        figure.supxlabel(plots.label(f"{self.name}, preset {self.preset}; {self.device}\n{key}"), fontsize=8)
        return plots.to_bytes(figure, ".pdf")


def _unit(task: str) -> str:
    return f"{task}: {'error rate' if task == 'classification' else 'squared error'}"


def _style(row: Loss, all_rows: Sequence[Loss]) -> dict[str, Any]:
    place = list(dict.fromkeys(each.method for each in all_rows)).index(row.method)
    size = 10 if row.kind == "constructed" else 5
    return {
        "color": plots.COLOURS[place % len(plots.COLOURS)],
        "marker": _MARKERS[row.kind],
        "ms": size,
        "label": row.method,
    }


def _limit(rows: Sequence[Loss]) -> float:
    """Least squares blows up near N = d, and would flatten every other curve."""
    return 1.15 * max(row.loss for row in rows if row.kind == "trained" or row.loss < 2.5) or 1


def _ranked(axes: Any, rows: Sequence[Loss]) -> None:
    top = _limit(rows)
    for place, row in enumerate(rows):
        colour = plots.COLOURS[list(_MARKERS).index(row.kind)]
        style = _style(row, rows) | {"color": colour} | ({"marker": ">"} if row.loss > top else {})
        axes.errorbar(min(row.loss, top), place, xerr=row.standard_error * (row.loss <= top), clip_on=False, **style)
    axes.set_yticks(range(len(rows)), [row.method for row in rows], fontsize=7)
    axes.set(xlim=(0, top), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel(_unit(rows[0].task).replace(": ", ":\n"), fontsize=8)


def _against(axes: Any, rows: Sequence[Loss], first: str, second: str) -> None:
    across, up = ({row.method: row for row in rows if row.task == task} for task in (first, second))
    for method, row in up.items():
        if (other := across.get(method)) is None:
            axes.axhline(row.loss, ls=":", color=_style(row, rows)["color"], label=method)
        else:
            axes.errorbar(other.loss, row.loss, row.standard_error, other.standard_error, ls="", **_style(row, rows))
    if max(row.loss for row in across.values()) > 2:  # a method for the other task can be far off
        axes.set_xscale("symlog", linthresh=0.1)
    axes.set_xlabel(_unit(first), fontsize=8)
    axes.set_ylabel(_unit(second), fontsize=8)
    axes.legend(fontsize=7, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))


def _curves(axes: Any, rows: Sequence[Loss], final: Sequence[Loss]) -> None:
    for last in {row.method: row for row in rows}.values():
        *_, examples, loss, error = zip(*(row for row in rows if row.method == last.method), strict=True)
        style = _style(last, final) | ({} if last.kind == "constructed" else {"marker": ""})
        axes.errorbar(examples, loss, error, ls=_LINES[last.kind], elinewidth=0.6, **style)
    axes.set_ylim(0, _limit(rows))
    axes.set_xlabel("examples", fontsize=8)
    axes.set_ylabel(_unit(rows[0].task), fontsize=8)
