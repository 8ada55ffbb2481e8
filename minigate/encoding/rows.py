"""Which rows a network or a screen gets, and how much each of them counts."""

from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.stats.columns import sample_rows
from minigate.stats.ranks import slices
from minigate.stats.sparse import cells, is_sparse, owners

_SORTED_BY = 4  # Columns.
_GLANCE = 8  # Columns.
_MANY_REPEATS = 0.1  # A share of the rows. Fewer hardly move a test.
_FEWEST_LEFT = 20  # Rows, however uneven the weights are.


def choose_rows(
    X: Array, y: Array, strata: Array, weights: Array | None, most: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """At most `most` rows, shuffled, and their weights. Rare `strata` keep their rows.

    A row that was pasted in again comes once, with the weight of all its copies.
    """
    rows = np.arange(len(y))
    weights = np.ones(len(y)) if weights is None else weights
    if len(rows) > most:
        rows, weights = _thinned(rows, weights, strata, rng)
        drawn = sample_rows(strata[rows], most, rng)
        rows, weights = rows[drawn], weights[drawn]
    else:  # Sorted first, so that the order in which they came does not matter.
        rows = np.lexsort([*y.reshape(len(y), -1).T, *cells(X, rows, slice(_SORTED_BY)).T[::-1]])
        weights = weights[rows]
    rows, weights = _thinned(*without_repeats(X, y, rows, weights), strata, rng)
    shuffled = rng.permutation(len(rows))
    return rows[shuffled], weights[shuffled]


def without_repeats(X: Array, y: Array, rows: Array, weights: Array) -> tuple[Array, Array]:
    """These rows, with those that were pasted in again merged into the weights."""
    if (originals := pasted_repeats(X, y, rows)) is None:
        return rows, weights
    first = np.unique(originals)
    return rows[first], np.bincount(originals, weights)[first]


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


def pasted_repeats(X: Array, y: Array, rows: Array) -> Array | None:
    """For each row, the first that it repeats, if many were pasted in again.

    Each would count as more evidence. Rows that only happen to be equal do not count as repeats:
    their targets then differ, or chance gives such rows.
    """
    everything, y = np.arange(len(rows)), y.reshape(len(y), -1)
    for columns in (_GLANCE, None):
        keys = _fingerprints(X[:, :columns], rows)
        _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
        if (is_repeat := first[kind] != everything).mean() < _MANY_REPEATS:
            return None
    is_copy = is_repeat & (y[rows] == y[rows[first[kind]]]).all(axis=1)
    by_chance = len(rows) - len(np.unique(_fingerprints(X, rows, shuffled=True)))
    if by_chance > 0.1 * is_copy.sum() or is_copy.sum() < 0.95 * is_repeat.sum():
        return None
    return np.where(is_copy, first[kind], everything)


def _fingerprints(X: Array, rows: Array, shuffled: bool = False) -> Array:
    """A number for each row, which equal rows share. If `shuffled`, each column is, first."""
    rng, keys = np.random.default_rng(0), np.zeros(len(rows), np.uint64)
    if is_sparse(X):
        return _sparse_fingerprints(X[rows], shuffled, rng)
    for block in slices(X.shape[1], len(rows)):
        bits = (X[rows, block].astype(np.float64) + 0.0).view(np.uint64)
        terms = (bits ^ bits >> 32) * (rng.integers(2**63, size=bits.shape[1], dtype=np.uint64) | 1)
        keys += (rng.permuted(terms, axis=0) if shuffled else terms).sum(axis=1)
    return keys


def _sparse_fingerprints(X: Any, shuffled: bool, rng: np.random.Generator) -> Array:
    places = rng.integers(X.shape[0], size=X.nnz) if shuffled else X.indices
    terms = np.nan_to_num(X.data.astype(float)) * rng.random(X.shape[1])[owners(X)]
    return np.bincount(places, terms, X.shape[0])
