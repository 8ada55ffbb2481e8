"""How rows depend on each other, and the one maker of folds."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from minigate.autograd import Array

FEWEST_GROUPS = 8  # A column with fewer levels is a category, which the search adjusts for.


def codes_of(labels: Array) -> Array:
    """Codes from 0, in the labels' order."""
    return np.asarray(np.unique(labels, return_inverse=True)[1])


def sums_by(codes: Array, values: Array) -> Array:
    """For each row of `values`, the sum over each code."""
    return np.array([np.bincount(codes, each) for each in values]).reshape(-1, codes.max() + 1)


@dataclass(frozen=True, eq=False)
class Structure:
    """The arrays have an entry for each row. Codes count from 0, and leave none out."""

    places: Array  # In the table as it was given. They order rows that have the same time.
    groups: Array | None = None
    times: Array | None = None  # Codes, from the earliest.
    series: Array | None = None  # Codes, if a few series share the times.
    copies: Array | None = None  # Codes, which copies of one row share.
    identifier: int | None = None  # The column that names the groups, if X has it.
    clock: int | None = None  # The column that holds the times.
    efficiency: float = 1.0  # The effective sample size over the number of rows.
    note: str = ""  # What the rows were taken to be, and why, in words for the user.

    @classmethod
    def independent(cls, rows: int) -> Self:
        return cls(np.arange(rows))

    def __len__(self) -> int:
        return len(self.places)

    @property
    def is_correlated(self) -> bool:
        """Whether rows still depend on each other once copies are merged."""
        return self.groups is not None or self.times is not None

    @property
    def originals(self) -> Array:
        """The rows that repeat no earlier one."""
        if self.copies is None:
            return np.arange(len(self))
        return np.sort(np.unique(self.copies, return_index=True)[1])

    def take(self, rows: Array) -> Self:
        groups, times, series, copies = (
            None if codes is None else codes_of(codes[rows])
            for codes in (self.groups, self.times, self.series, self.copies)
        )
        places = self.places[rows]
        return replace(
            self, places=places, groups=groups, times=times, series=series, copies=copies
        )

    @property
    def in_time(self) -> Array:
        """The rows in the order of any times, with a few series end to end."""
        if self.times is None:
            return np.arange(len(self))
        keys = [self.places, self.times]
        return np.lexsort(keys if self.series is None else [*keys, self.series])

    def for_columns(self, chosen: Array) -> Self:
        """For a table of these columns only."""
        places = {old: new for new, old in enumerate(chosen.tolist())}
        return replace(self, identifier=places.get(self.identifier), clock=places.get(self.clock))

    @cached_property
    def units(self) -> Array | None:
        """Codes for sets of rows that are about independent of each other; None for single rows."""
        if self.groups is not None or self.times is None:
            return self.copies if self.groups is None else self.groups
        periods = self.times.max() + 1
        return np.asarray(self.times * min(math.isqrt(len(self)), periods) // periods)

    @property
    def held_out_efficiency(self) -> float:
        """For a score on held-out rows, each unit adds at least one row."""
        return max(self.efficiency, 0 if self.units is None else (self.units.max() + 1) / len(self))

    def standard_error(self, values: Array) -> Array:
        """Of the mean over the rows, which lie along the last axis."""
        errors = values - values.mean(axis=-1, keepdims=True)
        squares = np.square(errors).sum(axis=-1)
        if self.units is not None:
            sums = sums_by(self.units, np.atleast_2d(errors))
            squares = np.maximum(squares, np.square(sums).sum(axis=1).reshape(squares.shape))
        return np.asarray(np.sqrt(squares) / len(self))

    def folds(
        self,
        count: int,
        strata: Array | None = None,
        rng: np.random.Generator | None = None,
        shuffled: bool = False,
    ) -> Array:
        """Each row's fold. Groups and copies stay together, and a series is cut into periods.

        Independent rows are dealt in the order of `strata`, so that each fold has every class and
        range; with no strata, they are cut into runs. `rng` shuffles those that tie. If `shuffled`,
        chance decides more than ties, so that each call gives quite other folds.
        """
        if self.groups is not None:
            sizes, keys = np.bincount(self.groups), []
            if strata is not None and strata.dtype.kind in "ib":
                keys = [(np.bincount(self.groups, strata) / sizes).round()]
            folds = _dealt(count, sizes, [-sizes] * (not shuffled) + keys, rng)[self.groups]
        elif self.times is not None:
            start = rng.integers(self.times.max() + 1) if rng and shuffled else 0
            folds = _periods(count, self.times, int(start), strata)
            if self.copies is not None:
                folds = folds[np.unique(self.copies, return_index=True)[1]][self.copies]
        else:
            units = np.arange(len(self)) if self.copies is None else self.copies
            sizes = np.bincount(units)
            if strata is None:
                return np.asarray(units // -(-len(sizes) // count))
            keys = [strata if self.copies is None else np.bincount(units, strata) / sizes]
            return np.asarray(_dealt(count, sizes, keys, rng)[units])
        return np.asarray(folds)


def _periods(count: int, times: Array, start: int, strata: Array | None) -> Array:
    """One period for each fold; or several in turn, if one would hold nearly all the rarer rows."""
    length, turns = times.max() + 1, 1
    is_rare = np.ones(len(times), bool)
    if strata is not None and strata.dtype.kind in "ib":
        is_rare = strata != np.bincount(strata).argmax()
    while True:
        folds = (times + start) % length * count * turns // length % count
        rare = np.bincount(folds, is_rare)
        if rare.max() <= 0.9 * rare.sum() or count * turns >= length:
            return np.asarray(folds)
        turns *= 2


def _dealt(count: int, sizes: Array, keys: list[Array], rng: np.random.Generator | None) -> Array:
    """The fold of each set of rows. They are dealt in the order of the keys, last first."""
    order = rng.permutation(len(sizes)) if rng else np.arange(len(sizes))
    order = order[np.lexsort([key[order] for key in keys])] if keys else order
    count, folds = min(count, len(sizes)), np.empty(len(sizes), np.intp)
    # Back and forth, or the first fold would get the lowest of every round.
    folds[order] = np.resize(np.r_[:count, count - 1 : -1 : -1], len(sizes))
    if len(sizes) < 100 * count and np.ptp(sizes):  # Few and uneven, so each goes to the emptiest.
        filled = np.zeros(count)
        for at in order:
            folds[at] = filled.argmin()
            filled[folds[at]] += sizes[at]
    return folds
