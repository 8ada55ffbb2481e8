"""Which rows a network or a screen gets, and how much each of them counts."""

import math

import numpy as np

from minigate.autograd import Array
from minigate.stats.columns import effective_rows, sample_rows
from minigate.stats.sparse import cells
from minigate.stats.structure import Structure

from .data import Data

_SORTED_BY = 4  # Columns.
_MANY_COPIES = 0.1  # Of the rows. So many act as weights. Fewer are accidents, and count once.
_FEWEST_OF_A_CLASS = 500  # Rows, in an evenly spaced sample.
_FEWEST_LEFT = 20  # Rows, after the light ones are thinned.
_LEAST_WORTH = 100  # Rows, however uneven the weights are; or a tenth of the rows if that is less.


def choose_rows(
    data: Data, strata: Array, most: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """At most `most` rows, shuffled, and their weights. Rare `strata` keep their rows."""
    rows, weights = without_copies(data)
    if len(rows) > most:
        rows, weights = _thinned(rows, weights, strata, rng)
        drawn = _evenly_spaced(data.structure_of(rows), strata[rows], most)
        drawn = sample_rows(strata[rows], most, rng) if drawn is None else drawn
    else:  # Sorted first, so that the order in which they came does not matter.
        y, first = data.y[rows].reshape(len(rows), -1), cells(data.X, rows, slice(_SORTED_BY))
        drawn = np.lexsort([*y.T[:_SORTED_BY], *first.T[::-1]])
    rows, weights = _thinned(rows[drawn], weights[drawn], strata, rng)
    shuffled = rng.permutation(len(rows))
    return rows[shuffled], weights[shuffled]


def _evenly_spaced(structure: Structure, strata: Array, most: int) -> Array | None:
    """Rows of a series, unless that would lose a rare class. Random ones would blur its seasons."""
    if structure.times is None or structure.groups is not None:
        return None
    step = -(-len(structure) // most)
    while step > 3 and math.gcd(step, 24 * 7) > 1:  # So that it meets every hour and weekday.
        step += 1
    if (
        strata.dtype.kind in "ib"
        and np.unique_counts(strata).counts.min() < step * _FEWEST_OF_A_CLASS
    ):
        return None
    return structure.in_time[::step]


def without_copies(data: Data) -> tuple[Array, Array]:
    """All rows, and their weights. A row with copies comes once."""
    rows, weights = np.arange(len(data.y)), data.weights
    if data.structure is not None and (copies := data.structure.copies) is not None:
        rows, weights = data.structure.originals, np.bincount(copies, weights).astype(float)
        if len(rows) > (1 - _MANY_COPIES) * len(copies):
            weights /= np.bincount(copies)
        weights = weights[copies[rows]]
    return rows, np.ones(len(rows)) if weights is None else trimmed(weights)


def trimmed(weights: Array) -> Array:
    """With the largest cut down, if a few rows would otherwise be all the evidence."""
    while effective_rows(weights) < min(_LEAST_WORTH, len(weights) / 10):
        weights = np.minimum(weights, weights.max() / 2)
    return weights


def _thinned(
    rows: Array, weights: Array, strata: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Light rows stay by lot, and then weigh more. So tests that ignore weights are nearly right.

    About as many rows stay as the weighted ones are worth, or more.
    """
    if (weights := weights / weights.max()).min() == 1:
        return rows, weights
    floor = min(weights @ weights / weights.sum() / 2, np.sort(weights)[-_FEWEST_LEFT:][0])
    stays = rng.random(len(weights)) * floor < weights
    if strata.dtype.kind in "ib":  # No class may vanish.
        stays[np.unique(strata[rows], return_index=True)[1]] = True
    return rows[stays], np.maximum(weights, floor)[stays]
