"""Values that Gaussian draws never give: bits, signs, one-hot vectors, and the numbers that a statement names."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..kernel.logic.substitution import expand
from ..kernel.logic.terms import Symbol, Term
from .floats import Array, Floats
from .region import by_row

MOST_LANDMARKS = 24


def scalar_parts(terms: Sequence[Term], symbols: frozenset[Symbol]) -> list[Term]:
    """The largest scalar subterms that speak only of these symbols; with none, the constants."""
    seen: set[Term] = set()

    def visit(node: Term) -> Iterator[Term]:
        if node in seen:
            return
        seen.add(node)
        if node.free <= symbols and not node.shape and not node.is_formula and not node.height:
            yield node
        else:
            yield from (part for arg in node.args for part in visit(arg))

    return [part for root in terms for part in visit(expand(root))]


def landmarks(terms: Sequence[Term]) -> list[float]:
    """The magnitudes of the constants in the terms, as far as floats hold them."""
    values = (abs(float(Floats({}).value(part))) for part in scalar_parts(terms, frozenset()))
    return list(dict.fromkeys(value for value in values if 0 < value < np.inf))[:MOST_LANDMARKS]


class Palette:
    """`marks` has, for each point, values at which something may change."""

    def __init__(self, rng: np.random.Generator, marks: Array) -> None:
        self._rng, self._marks = rng, marks

    def scalars(self) -> Array:
        styles = (self._whole, self._marked, self._marked, self._near_a_mark, self._between_marks, self._scaled)
        return self._mixed(styles, ())

    def arrays(self, shape: Sequence[int]) -> Array:
        """In half of the points, the members of the array are copies of two."""
        styles = (
            self._bits, self._signs, self._whole, self._one_hot, self._simplex, self._orthonormal, self._ramp,
            self._zeros, self._constant, self._marked, self._near_a_mark, self._between_marks, self._scaled,
        )  # fmt: skip
        values = self._mixed(styles, tuple(shape))
        rows, members = values.shape[:2]
        if members > 2:
            share = self._rng.choice([0, 1 / members, 0.5, 1 - 1 / members], (rows, 1))
            ranks = np.where(self._rng.random((rows, 1)) < 0.5, np.arange(members), self._rng.permutation(members))
            copied = (ranks + 0.5 < share * members).astype(int)
            sources = np.where(self._rng.random((rows, 1)) < 0.5, copied, np.arange(members))
            values = values[np.arange(rows)[:, None], sources]
        return values

    def _mixed(self, styles: Sequence[Callable[[Array, tuple[int, ...]], Array]], shape: tuple[int, ...]) -> Array:
        values = np.zeros((len(self._marks), *shape))
        chosen = self._rng.integers(len(styles), size=len(values))
        for place in np.unique(chosen) if values.size else ():
            marks = self._marks[chosen == place]
            values[chosen == place] = styles[place](marks, (len(marks), *shape))
        return values

    def _bits(self, marks: Array, shape: tuple[int, ...]) -> Array:
        return self._rng.random(shape) < by_row(self._rng.choice([0.5, 0.5, 0.1, 0.9, 1], shape[0]), np.empty(shape))

    def _signs(self, marks: Array, shape: tuple[int, ...]) -> Array:
        return 2.0 * self._bits(marks, shape) - 1

    def _whole(self, marks: Array, shape: tuple[int, ...]) -> Array:
        ends = self._rng.choice([(-1, 1), (0, 2), (1, 3), (-3, 3), (0, 9), (-20, 20), (0, 255)], shape[0])
        low, high = (by_row(end, np.empty(shape)) for end in ends.T)
        return self._rng.integers(low, high + 1, shape)

    def _one_hot(self, marks: Array, shape: tuple[int, ...]) -> Array:
        return self._rng.multinomial(1, np.full(shape[-1], 1 / shape[-1]), shape[:-1])

    def _simplex(self, marks: Array, shape: tuple[int, ...]) -> Array:
        return self._rng.multinomial(20, np.full(shape[-1], 1 / shape[-1]), shape[:-1]) / 20

    def _orthonormal(self, marks: Array, shape: tuple[int, ...]) -> Array:
        """The identity, or a permutation with or without signs."""
        if len(shape) < 3:
            return self._one_hot(marks, shape) * self._signs(marks, shape)
        order = np.argsort(self._rng.random((*shape[:-2], shape[-1])) * self._rng.integers(2, size=(*shape[:-2], 1)))
        ones = order[..., None, :] == np.arange(shape[-2])[:, None] % shape[-1]
        return np.asarray(ones * self._signs(marks, shape))

    def _ramp(self, marks: Array, shape: tuple[int, ...]) -> Array:
        places = np.arange(1.0, shape[1] + 1)
        lines = np.array([places, places - 1, places[::-1], places / shape[1], (-1) ** places])
        return by_row(self._rng.choice(lines, shape[0]), np.empty(shape)) + np.zeros(shape)

    def _zeros(self, marks: Array, shape: tuple[int, ...]) -> Array:
        return np.zeros(shape)

    def _constant(self, marks: Array, shape: tuple[int, ...]) -> Array:
        return self._marked(marks, (shape[0], *[1] * (len(shape) - 1))) + np.zeros(shape)

    def _marked(self, marks: Array, shape: tuple[int, ...]) -> Array:
        """Each entry is one of two marks."""
        pair = np.take_along_axis(marks, self._rng.integers(marks.shape[1], size=(shape[0], 2)), 1)
        pair = pair * self._rng.choice([1, 1, -1], pair.shape)
        first, second = (by_row(mark, np.empty(shape)) for mark in pair.T)
        return np.where(self._rng.random(shape) < 0.5, first, second)

    def _near_a_mark(self, marks: Array, shape: tuple[int, ...]) -> Array:
        distance = self._rng.choice([-1, 1], shape) * 10.0 ** -self._rng.choice([0, 0, 0, 1, 2, 3, 6], shape)
        centre = self._constant(marks, shape)
        return np.asarray(
            np.where(by_row(self._rng.random(shape[0]) < 0.5, centre), centre + distance, centre * (1 + distance))
        )

    def _between_marks(self, marks: Array, shape: tuple[int, ...]) -> Array:
        share = self._rng.random(shape)
        return np.asarray(share * self._constant(marks, shape) + (1 - share) * self._constant(marks, shape))

    def _scaled(self, marks: Array, shape: tuple[int, ...]) -> Array:
        """Of any magnitude, and perhaps all of one sign."""
        values = self._rng.normal(size=shape)
        scale = 10.0 ** np.round(self._rng.normal(size=shape[0]) * self._rng.choice([1, 3, 3, 10, 40], shape[0]))
        sign = by_row(self._rng.integers(-1, 2, shape[0]), values)
        return np.asarray(by_row(scale, values) * np.where(sign, sign * np.abs(values), values))
