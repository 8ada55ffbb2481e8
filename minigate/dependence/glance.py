"""The part of a table that is searched for signs of dependence, so that the search costs little."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data
from minigate.stats.mixed import DATE
from minigate.stats.sparse import cells

_ROWS, _RUN = 3000, 100
_COLUMNS = 96
_MOST_SERIALS = 4


def runs_of(rows: int) -> Array:
    """Runs of neighbouring rows, spread over the table. Shuffled groups of two still meet in it."""
    runs = max(_ROWS, 8 * math.isqrt(rows)) // _RUN
    if rows <= runs * _RUN:
        return np.arange(rows)
    starts = np.linspace(0, rows - _RUN, runs).astype(np.intp)
    return np.asarray(starts[:, None] + np.arange(_RUN)).ravel()


@dataclass(frozen=True, eq=False)
class Glance:
    X: Array  # The whole mixed table.
    kinds: Array
    y: Array  # With one or two columns.
    labels: dict[int, Array]  # The codes of identifiers that were set aside, and are zeros in X.
    rows: Array
    columns: Array

    @classmethod
    def at(cls, data: Data, labels: dict[int, Array], wanted: Array) -> Self:
        """At columns from all over the table, its dates and the `wanted` ones."""
        kinds, rows = data.kinds, len(data.y)
        spread = np.linspace(0, len(kinds) - 1, min(len(kinds), _COLUMNS)).astype(np.intp)
        dates = np.flatnonzero(kinds == DATE)[:_MOST_SERIALS]
        columns = np.unique(np.concatenate([spread, dates, wanted]))
        return cls(data.X, kinds, data.y.reshape(rows, -1), labels, runs_of(rows), columns)

    def only(self, rows: Array) -> Glance:
        """At a table of these rows, and the same columns."""
        X, kinds = self._cells(rows, self.columns), self.kinds[self.columns]
        return Glance(X, kinds, self.y[rows], {}, runs_of(len(rows)), np.arange(len(kinds)))

    def _cells(self, rows: Array, columns: Array) -> Array:
        found = cells(self.X, rows, columns)
        for column, codes in self.labels.items():
            found[:, columns == column] = codes[rows, None]
        return found

    def column(self, at: int) -> Array:
        """All rows of one of the glance's columns."""
        return self._cells(np.arange(len(self.y)), self.columns[[at]])[:, 0]

    @cached_property
    def values(self) -> Array:
        """With shape (columns, rows). Gaps are NaN."""
        return np.array(self._cells(self.rows, self.columns).T, float, order="C")

    @cached_property
    def is_date(self) -> Array:
        return np.asarray(self.kinds[self.columns] == DATE)

    @cached_property
    def sorted(self) -> Array:
        return np.sort(self.values, axis=1)

    @cached_property
    def filled(self) -> Array:
        return np.asarray(len(self.rows) - np.isnan(self.sorted).sum(axis=1))

    @cached_property
    def levels(self) -> Array:
        return np.asarray(1 + (self.sorted[:, 1:] > self.sorted[:, :-1]).sum(axis=1))

    @cached_property
    def is_whole(self) -> Array:
        some = self.values[:, :: 1 + len(self.rows) // 50]
        return np.asarray(~(some > np.floor(some)).any(axis=1))

    @cached_property
    def serials(self) -> Array:
        """Columns that may only number the rows: whole numbers or dates that never repeat."""
        is_serial = self.is_whole | self.is_date
        found = np.flatnonzero(is_serial & (self.levels == len(self.rows)))
        return np.asarray(found[np.argsort(np.ptp(self.values[found] / 2, axis=1))][:_MOST_SERIALS])

    @cached_property
    def scores(self) -> Array:
        """The values without their tails, at variance 1. A column that seldom varies is zeros."""
        marks = np.outer(np.maximum(self.filled - 1, 0), [0.05, 0.5, 0.95]).round().astype(np.intp)
        low, middle, high = np.take_along_axis(self.sorted, marks, axis=1).T[:, :, None]
        scores = self.values.clip(low, high) / 2 - middle / 2  # Halves cannot overflow.
        scores /= np.where(low < high, high / 2 - low / 2, 1)
        scores = scores.astype(np.float32)
        scores[np.isnan(scores)] = 0
        scores -= scores.mean(axis=1, keepdims=True)
        return np.asarray(
            scores / np.sqrt(np.vecdot(scores, scores) / len(self.rows) + 1e-12)[:, None]
        )
