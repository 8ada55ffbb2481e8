"""Which rows a network or a screen gets, and how much each of them counts."""

import numpy as np

from minigate.autograd import Array
from minigate.stats.columns import sample_rows
from minigate.stats.sparse import cells

from .data import Data

_SORTED_BY = 4  # Columns.
_FEWEST_LEFT = 20  # Rows, however uneven the weights are.


def choose_rows(
    data: Data, strata: Array, most: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """At most `most` rows, shuffled, and their weights. Rare `strata` keep their rows."""
    rows, weights = without_copies(data)
    if len(rows) > most:
        rows, weights = _thinned(rows, weights, strata, rng)
        drawn = sample_rows(strata[rows], most, rng)
    else:  # Sorted first, so that the order in which they came does not matter.
        y, first = data.y[rows].reshape(len(rows), -1), cells(data.X, rows, slice(_SORTED_BY))
        drawn = np.lexsort([*y.T, *first.T[::-1]])
    rows, weights = _thinned(rows[drawn], weights[drawn], strata, rng)
    shuffled = rng.permutation(len(rows))
    return rows[shuffled], weights[shuffled]


def without_copies(data: Data) -> tuple[Array, Array]:
    """All rows, and their weights. A row with copies comes once, with their mean weight."""
    weights = np.ones(len(data.y)) if data.weights is None else data.weights
    if data.structure is None or (copies := data.structure.copies) is None:
        return np.arange(len(weights)), weights
    rows = data.structure.originals
    return rows, (np.bincount(copies, weights) / np.bincount(copies))[copies[rows]]


def _thinned(
    rows: Array, weights: Array, strata: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Light rows stay by lot, and then weigh more. So tests that ignore weights are nearly right.

    About as many rows stay as the weighted ones are worth (Kish's effective sample size), or more.
    """
    weights = weights / weights.max()
    if weights.min() == 1:
        return rows, weights
    floor = min(weights @ weights / weights.sum() / 2, np.sort(weights)[-_FEWEST_LEFT:][0])
    stays = rng.random(len(weights)) * floor < weights
    if strata.dtype.kind in "ib":  # No class may vanish.
        stays[np.unique(strata[rows], return_index=True)[1]] = True
    return rows[stays], np.maximum(weights, floor)[stays]
