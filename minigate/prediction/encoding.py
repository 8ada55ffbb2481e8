"""The network's inputs: learned from training rows, and then made for any row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

lazy from minigate.autograd import Array
lazy from minigate.encoding.placement import CALENDAR, Place, calendar, placed
lazy from minigate.encoding.scaling import CURVE_SIZE, describe
lazy from minigate.stats.columns import Standardiser
lazy from minigate.stats.mixed import DATE, NUMBER
lazy from minigate.stats.structure import Structure

CURVES = 7
ROWS_FOR_CURVES = 10  # For each column.
_MOST_CURVES = 128  # In one set.
_KNOTS = 257
_ANGLES = np.pi * np.arange(2, 2 + CURVES, dtype=np.float32)


@dataclass(frozen=True)
class Numbering:
    """A mixed table as finite numbers. A date also gives its month, weekday and hour."""

    dates: Array
    gappy: Array  # Each of these columns also gives a flag.
    places: dict[int, Place]
    centres: Array  # For gaps in columns that had none.

    @classmethod
    def learn(
        cls, X: Array, kinds: Array, parts: Array, structure: Structure
    ) -> tuple[Self, Array]:
        """Also returns these rows as numbers, none of which has seen its own target."""
        dates, gappy = np.flatnonzero(kinds == DATE), np.flatnonzero(np.isnan(X).any(axis=0))
        added = [*CALENDAR.values()] * len(dates) + [NUMBER] * len(gappy)
        kinds = np.array([*np.maximum(kinds, NUMBER), *added], np.intp)
        numbers, places = placed(_widened(X, dates, gappy), kinds, parts, 1, structure)
        return cls(dates, gappy, places, np.median(numbers, axis=0)), numbers

    def __call__(self, X: Array) -> Array:
        numbers = _widened(X, self.dates, self.gappy)
        for column, place in self.places.items():
            numbers[:, column] = place(numbers[:, column])
        return np.where(np.isnan(numbers), self.centres, numbers)

    @property
    def owners(self) -> Array:
        """For each of the numbers, the column that it comes from."""
        added = np.append(self.dates.repeat(len(CALENDAR)), self.gappy)
        return np.append(np.arange(len(self.centres) - len(added)), added)


def _widened(X: Array, dates: Array, gappy: Array) -> Array:
    parts = [calendar(X[:, column].astype(float), part) for column in dates for part in CALENDAR]
    return np.concatenate(
        [X, *(each[:, None] for each in parts), np.isnan(X[:, gappy])], 1, dtype=float
    )


@dataclass(frozen=True)
class Encoder:
    """Gives each column as the value that the search saw, as a straight line, and as curves."""

    standardise: Standardiser
    knots: Array  # Quantiles of each column. This and the next two have shape (columns, knots).
    values: Array
    ranks: Array
    curves: int

    @classmethod
    def learn(cls, X: Array, curves: int) -> Self:
        values, ranks, order = describe(X.T)
        ranks = np.multiply(ranks, 0.5 / len(X), dtype=np.float32)
        rows = order[:, np.linspace(0, len(X) - 1, _KNOTS).astype(np.intp)]
        knots, values, ranks = (np.take_along_axis(each, rows, 1) for each in (X.T, values, ranks))
        return cls(Standardiser.learn(X)[0], knots, values, ranks, curves)

    def __call__(self, X: Array) -> Array:
        """The network's inputs, row by row."""
        inputs = np.zeros((*X.shape, 2 + self.curves), np.float32)
        inputs[:, :, 0], inputs[:, self.long_tailed, 1] = self.lines(X)
        if self.curves:
            inputs[:, :, 2:] = self.waves(X, range(X.shape[1]))
        return inputs.reshape(len(X), X.shape[1] * inputs.shape[2])

    @property
    def width(self) -> int:
        return len(self.knots) * (2 + self.curves)

    @cached_property
    def long_tailed(self) -> Array:
        """The columns whose values are not a straight line."""
        is_line = np.isclose(self.standardise(self.knots.T).T, self.values, atol=1e-3)
        return np.flatnonzero(~is_line.all(axis=1))

    @cached_property
    def _limits(self) -> tuple[Array, Array, Array, Array]:
        """Of all lines; and of those beside a long tail."""
        low, high = self.standardise(self.knots[:, [0, -1]].T)
        # A line carries on for one range beyond the training rows, and no further.
        return 2 * low - high, 2 * high - low, low[self.long_tailed], high[self.long_tailed]

    @cached_property
    def _tables(self) -> list[tuple[Array, ...]]:
        """Each column's knots, values and ranks, as `interp` takes them without converting."""
        return [
            *zip(
                *(each.astype(float) for each in (self.knots, self.values, self.ranks)), strict=True
            )
        ]

    def lines(self, X: Array) -> tuple[Array, Array]:
        """The value of each column, and the straight line of each long-tailed one."""
        lines, tailed, (low, high, least, most) = (
            self.standardise(X),
            self.long_tailed,
            self._limits,
        )
        values = np.minimum(np.maximum(lines, low), high)
        for at in tailed.tolist():
            values[:, at] = np.interp(X[:, at], *self._tables[at][:2])
        # Beside a long tail the line is kept quiet, since a few rows decide its weight.
        return values, CURVE_SIZE * np.minimum(np.maximum(lines[:, tailed], least), most)

    def waves(self, X: Array, columns: Sequence[int]) -> Array:
        """The curves of these columns, with shape (rows, columns, curves)."""
        ranks = np.empty((len(X), len(columns), 1), np.float32)
        for place, at in enumerate(columns):
            knots, _, own = self._tables[at]
            ranks[:, place, 0] = np.interp(X[:, at], knots, own)
        return np.asarray(CURVE_SIZE * np.cos(ranks * _ANGLES[: self.curves]))


@dataclass(frozen=True)
class Inputs:
    """The value of each number, then the lines of long-tailed ones, and then some curves."""

    encode: Encoder
    curved: Array  # The number that each curve belongs to.
    orders: Array  # Which of its curves that is.

    @classmethod
    def learn(cls, X: Array, sets: list[Array]) -> tuple[Self, list[list[Array]]]:
        """Also returns the inputs of each set: without curves and, if it has room, with them."""
        encode = Encoder.learn(X, CURVES)
        levels = 1 + np.count_nonzero(np.diff(encode.knots), axis=1)
        most, allowed = (levels - 2).clip(0, CURVES), np.zeros((len(sets), X.shape[1]), np.intp)
        for row, numbers in zip(allowed, sets, strict=True):
            count = max(int(np.count_nonzero(most[numbers])), 1)
            if len(X) >= ROWS_FOR_CURVES * count:
                row[numbers] = most[numbers].clip(0, _MOST_CURVES // count)
        curved, orders = np.nonzero(np.arange(CURVES) < allowed.max(axis=0)[:, None])
        straight, choices = np.append(np.arange(X.shape[1]), encode.long_tailed), []
        for row, numbers in zip(allowed, sets, strict=True):
            lines = np.flatnonzero(np.isin(straight, numbers))
            curves = len(straight) + np.flatnonzero(orders < row[curved])
            choices.append([lines, *[np.append(lines, curves)] * bool(len(curves))])
        return cls(encode, curved, orders), choices

    def __call__(self, X: Array) -> Array:
        """With shape (inputs, rows)."""
        numbers, places = np.unique(self.curved, return_inverse=True)
        parts = (
            *self.encode.lines(X),
            self.encode.waves(X, numbers.tolist())[:, places, self.orders],
        )
        return np.ascontiguousarray(np.vstack([each.T for each in parts], dtype=np.float32))

    def without_curves(self) -> Inputs:
        return Inputs(replace(self.encode, curves=0), self.curved[:0], self.orders[:0])

    @property
    def places(self) -> Array:
        """Where each of these is among the encoder's own inputs."""
        starts = np.arange(0, self.encode.width, 2 + self.encode.curves)
        return np.r_[
            starts, starts[self.encode.long_tailed] + 1, starts[self.curved] + 2 + self.orders
        ]
