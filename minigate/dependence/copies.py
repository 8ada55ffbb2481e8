"""Rows that are copies of each other: pasted in again, oversampled, or rounded and jittered."""

from typing import Any

import numpy as np
lazy from scipy.sparse import coo_array, csgraph

from minigate.autograd import Array
from minigate.nn.correlated import NEAR_COPY
from minigate.stats.ranks import slices
from minigate.stats.sparse import cells, is_sparse, owners
from minigate.stats.structure import codes_of

from .glance import Glance

_STRAYS = 0.1  # The share of the matches that may be chance, or may have another target.
_NEAR_COLUMNS = 5, 24  # With fewer, rows are near each other by chance. More add nothing.
_BITS, _HASHES = 12, 3
_NEAR_TARGET = 0.3  # Standard deviations.
_FEWEST_PAIRS, _FEWEST_LEFT = 3, 20
_SEARCHED = 20_000  # Rows, in the first look at a taller table.


def find_copies(glance: Glance) -> Array | None:
    """Codes that copies share, if there are any. A column that numbers the rows may differ."""
    exact = _exact_pairs(glance)
    near = _near_pairs(glance, np.delete(np.arange(len(glance.y)), exact[1]))
    if not (pairs := np.hstack([exact, near])).size:
        return None
    return _components(pairs, len(glance.y))


def _components(pairs: Array, rows: int) -> Array:
    graph = coo_array((np.ones(pairs.shape[1]), (pairs[0], pairs[1])), shape=(rows, rows))
    return codes_of(csgraph.connected_components(graph, directed=False)[1])


def _exact_pairs(glance: Glance) -> Array:
    """Originals and their repeats. Rows that only happen to be equal are none.

    Their targets then differ, or the table has such rows even when each column is shuffled.
    """
    X, y, none = glance.X, glance.y, np.zeros((2, 0), np.intp)
    serials = [at for at in glance.serials if len(np.unique(glance.column(at))) == len(y)]
    varied = np.argsort(-glance.levels, kind="stable")
    varied = glance.columns[varied[~np.isin(varied, serials)]]
    columns = np.append(varied, np.delete(np.arange(X.shape[1]), glance.columns))
    if not (pairs := _equal_rows(X, columns, shuffled=False)).size:
        return none
    is_copy = (y[pairs[0]] == y[pairs[1]]).all(axis=1)
    # With no continuous column, a match or two is luck that one shuffle would often miss.
    is_few = is_copy.sum() < _FEWEST_PAIRS and glance.levels.max() <= max(len(glance.rows) / 5, 10)
    if is_few or is_copy.mean() < 1 - _STRAYS / 2:
        return none
    by_chance = _equal_rows(X, columns, shuffled=True).shape[1]
    return none if by_chance > _STRAYS * is_copy.sum() else pairs[:, is_copy]


def _equal_rows(X: Array, columns: Array, shuffled: bool) -> Array:
    """Each row that repeats an earlier one, below that one. Most differ in a column or two."""
    rng, rows = np.random.default_rng(0), np.arange(X.shape[0])
    keys = np.zeros(len(rows), np.uint64)
    if is_sparse(X):
        keys, columns = _sparse_keys(X[:, columns], shuffled, rng), columns[:0]
    start = 0
    while start < len(columns) and len(rows):
        some, start = columns[start : 3 * start + 1], 3 * start + 1
        for block in slices(len(some), len(rows)):
            part = X[
                rng.integers(len(X), size=(len(rows), len(some[block])))
                if shuffled
                else rows[:, None],
                some[block],
            ]
            bits = (part.astype(np.float64) + 0.0).view(np.uint64)
            factors = rng.integers(2**63, size=bits.shape[1], dtype=np.uint64) | 1
            keys += (bits ^ bits >> 32) @ factors
        rising = np.sort(keys)
        if (is_tie := rising[1:] == rising[:-1]).mean() < 0.2:  # Then few rows need more columns.
            is_open = np.isin(keys, rising[1:][is_tie])
            rows, keys = rows[is_open], keys[is_open]
    _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    pairs = np.array([rows[first[kind]], rows])
    return pairs[:, pairs[0] != pairs[1]]


def _sparse_keys(X: Any, shuffled: bool, rng: np.random.Generator) -> Array:
    places = rng.integers(X.shape[0], size=X.nnz) if shuffled else X.indices
    terms = np.nan_to_num(X.data.astype(float)) * rng.random(X.shape[1])[owners(X)]
    return np.bincount(places, terms, X.shape[0])


def _near_pairs(glance: Glance, rows: Array) -> Array:
    """Among these rows, pairs that are close in the continuous columns, and far from all others."""
    is_continuous = (glance.levels > len(glance.rows) / 5) & (glance.kinds[glance.columns] == 0)
    is_continuous[glance.serials] = False
    at = np.flatnonzero(is_continuous & (glance.filled == len(glance.rows)))[: _NEAR_COLUMNS[1]]
    none = np.zeros((2, 0), np.intp)
    if len(at) < _NEAR_COLUMNS[0]:
        return none
    low, middle, high = glance.sorted[at][:, np.arange(1, 4) * len(glance.rows) // 4].T

    def among(rows: Array) -> Array:
        with np.errstate(all="ignore"):
            scores = (cells(glance.X, rows, glance.columns[at]) - middle) / (high - low)
        pairs = rows[_isolated_pairs(np.nan_to_num(scores.clip(-4, 4).astype(np.float32)))]
        y = glance.y
        reach = (
            0
            if y.dtype.kind == "i"
            else _NEAR_TARGET * np.ptp(np.quantile(y[glance.rows], [0.3, 0.7], axis=0), axis=0)
        )
        is_copy = (np.abs(y[pairs[0]] - y[pairs[1]]) <= reach).all(axis=1)
        return pairs[:, is_copy] if is_copy.sum() >= (1 - _STRAYS) * len(is_copy) else none

    if len(rows) > 2 * _SEARCHED and not among(_alike_rows(glance, rows, int(at[0]))).size:
        return none
    return among(rows)


def _alike_rows(glance: Glance, rows: Array, at: int) -> Array:
    """A sample that keeps copies together: the top of one column, and all of any rare class."""
    bound = glance.sorted[at, -1 - len(glance.rows) * _SEARCHED // len(rows)]
    is_drawn, y = glance.column(at) >= bound, glance.y[:, 0]
    if y.dtype.kind == "i":
        is_drawn |= (np.bincount(y) < _SEARCHED / 4)[y]
    return np.asarray(rows[is_drawn[rows]])


def _isolated_pairs(scores: Array) -> Array:
    """Close neighbours in the table or in a hashed order, if there is a gap beyond them.

    In a cloud or along a series, twice the distance would join many more rows.
    """
    rng, found, (rows, columns) = np.random.default_rng(0), [], scores.shape
    planes = scores @ rng.standard_normal((_HASHES, columns, _BITS + 1), np.float32)
    keys = (planes[..., 1:] > 0) @ 2.0 ** np.arange(_BITS) + planes[..., 0] / 1000
    for order in np.arange(rows), *np.argsort(keys):
        steps = np.diff(scores[order], axis=0)
        distances = np.vecdot(steps, steps) / columns  # About 1 for any two rows.
        at = np.flatnonzero(distances < 4 * (1 - NEAR_COPY))
        found.append((np.array([order[at], order[at + 1]]), distances[at]))
    pairs, distances = (np.hstack(each) for each in zip(*found, strict=True))
    for limit in (1 - NEAR_COPY) / 4.0 ** np.arange(6):
        near, wider = np.sum(distances <= limit), np.sum(distances <= 4 * limit)
        if near >= _FEWEST_PAIRS * _HASHES and wider <= (1 + _STRAYS) * near:
            sizes = np.bincount(_components(pairs[:, distances <= 4 * limit], rows))
            if len(sizes) >= _FEWEST_LEFT and sizes.max() <= rows / 10:
                return np.asarray(pairs[:, distances <= 4 * limit])
    return np.asarray(pairs[:, :0])
