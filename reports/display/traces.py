"""The tokens of one prompt, slot by slot, after each layer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from attnproof.symbolic.kernel.evaluate import Point

from .notebook import table_html
from .terminal import aligned
from .values import point_json, point_text

MOST_SHOWN = 12  # tokens in a table, and rows of one slot


@dataclass(repr=False)
class Trace:
    id: str
    point: Point
    slots: Mapping[str, range]
    classes: Mapping[str, range]
    layers: Mapping[int, Any]  # arrays (D, tokens), by the number of layers run; 0 is the input
    depth: int
    notes: Sequence[str]

    def _tables(self) -> Iterator[tuple[str, list[list[str]]]]:
        tokens = {
            column: f"{name} {n}" if len(columns) > 1 else name
            for name, columns in self.classes.items()
            for n, column in enumerate(columns, 1)
        }
        shown = _ends(list(tokens))
        for layer, H in self.layers.items():
            rows, before = [["", *("..." if c is None else tokens[c] for c in shown)]], self.layers.get(layer - 1)
            for name, places in self.slots.items():
                for row in _ends(list(places)):
                    if row is None:
                        rows.append(["..."] * len(rows[0]))
                        continue
                    changed = before is not None and bool((before[row] != H[row]).any())
                    label = (f"{name}[{row - places.start + 1}]" if len(places) > 1 else name) + " *" * changed
                    rows.append([label, *("..." if c is None else f"{float(H[row, c]) + 0.0:.6g}" for c in shown)])
            yield f"after layer {layer} of {self.depth}" if layer else "input", rows

    def __repr__(self) -> str:
        tables = ("\n".join((title, *aligned(rows, right=True))) for title, rows in self._tables())
        return "\n\n".join(
            (
                f"{self.id} at {point_text(self.point, exact=False)}",
                *tables,
                "\n".join(("* changed by this layer", *self.notes)),
            )
        )

    def _repr_html_(self) -> str:
        return "".join(table_html(title, rows) for title, rows in self._tables())

    def to_json(self) -> dict[str, Any]:
        layers = [
            {"layer": layer, "slots": {name: H[rows.start : rows.stop].tolist() for name, rows in self.slots.items()}}
            for layer, H in self.layers.items()
        ]
        classes = {name: [columns.start, columns.stop] for name, columns in self.classes.items()}
        return {
            "id": self.id,
            "at": point_json(self.point),
            "classes": classes,
            "layers": layers,
            "notes": list(self.notes),
        }


def _ends(items: list[int]) -> list[int | None]:
    return list(items) if len(items) <= MOST_SHOWN else [*items[: MOST_SHOWN - 4], None, *items[-3:]]
