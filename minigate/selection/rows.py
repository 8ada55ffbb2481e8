"""Which rows a network or a scan gets, and how much each of them counts."""

import numpy as np

from minigate.autograd import Array
from minigate.stats.columns import sample_rows
from minigate.stats.ranks import blocks

_SORTED_BY = 4  # Columns.
_GLANCE = 8  # Columns.
_MANY_REPEATS = 0.1  # A share of the rows. Fewer hardly move a test.
_FEWEST_LEFT = 20  # Rows, however uneven the weights are.


def choose_rows(
    X: Array, y: Array, strata: Array, weights: Array | None, most: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """At most `most` rows, shuffled, and their weights. Rare `strata` keep their rows."""
    rows, table = np.arange(len(y)), y.reshape(len(y), -1)
    if weights is not None and weights.sum() <= most and not np.any(weights % 1):
        rows, weights = rows.repeat(weights.astype(np.intp)), None
    if len(rows) <= most:  # So that the order in which they came does not matter.
        rows = rows[np.lexsort([*table[rows].T, *X[rows, :_SORTED_BY].T[::-1]])]
    if weights is not None:
        stays, weights = _thinned(weights[rows], strata[rows], rng)
        rows, weights = rows[stays], weights[stays]
    drawn = sample_rows(strata[rows], most, rng)
    rows, weights = rows[drawn], np.ones(len(drawn)) if weights is None else weights[drawn]

    originals = pasted_repeats(X, y, rows)
    if originals is None:
        return rows, weights
    first = np.unique(originals)
    stays, weights = _thinned(np.bincount(originals, weights)[first], strata[rows[first]], rng)
    return rows[first][stays], weights[stays]


def _thinned(weights: Array, strata: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Light rows stay by lot, and then weigh more. So tests that ignore weights are nearly right.

    About as many rows stay as the weighted ones are worth (Kish's effective sample size), or more.
    """
    weights = weights / weights.max()
    floor = min(weights @ weights / weights.sum() / 2, np.sort(weights)[-_FEWEST_LEFT:][0])
    stays = rng.random(len(weights)) * floor < weights
    if strata.dtype.kind in "ib":  # No class may vanish.
        stays[np.unique(strata, return_index=True)[1]] = True
    return stays, np.maximum(weights, floor)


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
    for block in blocks(X.shape[1], len(rows)):
        bits = (X[rows, block].astype(np.float64) + 0.0).view(np.uint64)
        terms = (bits ^ bits >> 32) * (rng.integers(2**63, size=bits.shape[1], dtype=np.uint64) | 1)
        keys += (rng.permuted(terms, axis=0) if shuffled else terms).sum(axis=1)
    return keys
