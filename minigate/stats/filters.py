"""Pearson's correlation and the analysis of variance, from one pass over the table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import fdtrc

from minigate.autograd import Array

from .columns import EPSILON, TINY, Standardiser, indicators, sums_of_squares
from .ranks import slices
from .sparse import dense, is_sparse, with_values

_TILE = 1 << 20  # Cells that stay in cache.


@dataclass(frozen=True)
class Scores:
    """A filter's verdict on each column. A constant column has score 0, p = 1 and no merit."""

    scores: Array
    merit: Array  # What columns are ranked by. It still tells them apart when p underflows.
    pvalues: Callable[[], Array]  # On request, as they can cost more than the scores.


def pearson(X: Array, y: Array, is_classification: bool) -> Scores:
    """|r|. Of many classes, the one that correlates best with the column is taken."""
    classes = int(y.max()) + 1 if is_classification else 0
    if classes > 2:
        counts = np.bincount(y)[:, None]
        sums, total = _centred_sums(X, partial(_one_hot, y, classes))
        sums /= np.sqrt(counts * (1 - counts / len(y)))
        size = np.minimum(np.abs(sums).max(axis=0) / np.sqrt(total + TINY), 1)
    else:
        size, total = _correlations(X, y)
        size = np.abs(size)
    tail = partial(_pearson_pvalues, size, len(y) - 2, classes if classes > 2 else 1)
    return Scores(size, np.where(total > 0, size, -np.inf), tail)


def correlations(X: Array, y: Array) -> Array:
    """r, with its sign."""
    return _correlations(X, y)[0]


def _correlations(X: Array, y: Array) -> tuple[Array, Array]:
    target = Standardiser.learn(y[:, None])[1].T
    sums, total = _centred_sums(X, lambda rows: target[:, rows])
    return np.clip(sums[0] / np.sqrt(total * len(y) + TINY), -1, 1), total


def _pearson_pvalues(size: Array, freedom: int, tests: int) -> Array:
    f = freedom * size**2 / np.maximum((1 - size) * (1 + size), EPSILON**2)
    return np.asarray(np.minimum(_f_tail(f, 1, freedom) * tests, 1))


def anova(X: Array, y: Array) -> Scores:
    """F: the variance between the classes' means over that within them."""
    counts = np.bincount(y)[:, None]
    sums, total = _centred_sums(X, partial(_one_hot, y, len(counts)))
    between = (sums**2 / counts).sum(axis=0)
    within = (total - between) / (total + TINY)
    if (tight := (within < 1e-4) & (total > 0)).any():  # The subtraction has lost its digits.
        columns = Standardiser.learn(dense(X[:, tight]))[1]
        means = np.zeros((len(counts), columns.shape[1]))
        np.add.at(means, y, columns)
        within[tight] = sums_of_squares(columns - (means / counts)[y]) / len(y)
    freedom = len(counts) - 1, len(y) - len(counts)
    f = between / (total + TINY) / np.maximum(within, EPSILON**2) * freedom[1] / freedom[0]
    return Scores(f, np.where(total > 0, f, -np.inf), partial(_f_tail, f, *freedom))


def several_inputs(inputs: Array, y: Array, classes: int, is_anova: bool) -> tuple[float, float]:
    """The score and p-value of one column that takes several inputs, such as a category.

    For Pearson that is their multiple correlation, less what so many inputs fit by chance.
    For ANOVA it is Pillai's F. With one input, both p-values are the usual ones.
    """
    n, scaled = len(y), Standardiser.learn(inputs)[1]
    variances, axes = np.linalg.eigh(scaled.T @ scaled)
    is_real = variances > 1e-9 * n
    count, whiten = int(is_real.sum()), axes[:, is_real] / np.sqrt(variances[is_real])
    if not 0 < count < n - 1:
        return 0.0, 1.0
    targets = Standardiser.learn(indicators(y).T if classes else y[:, None])[1]
    shares = np.minimum(sums_of_squares(whiten.T @ (scaled.T @ targets)) / n, 1)
    if is_anova:
        roots = min(count, classes - 1)
        share = (shares @ (1 - np.bincount(y) / n) if classes > 2 else shares[0]) / roots
        above, below, tests = count * (classes - 1), roots * (n - 1 - max(count, classes - 1)), 1
    else:
        share, above, below, tests = shares.max(), count, n - 1 - count, len(shares)
    f = share / max(1 - share, EPSILON**2) * below / above
    score = f if is_anova else np.sqrt(max(0, 1 - (1 - share) * (n - 1) / below))
    return float(score), float(min(tests * fdtrc(above, below, f), 1))


def discoveries(pvalues: Array, false_share: float) -> Array:
    """The most columns of which at most this share is expected to be false (Benjamini-Hochberg)."""
    ordered = np.sort(pvalues)
    passing = ordered[ordered <= false_share * np.arange(1, len(ordered) + 1) / len(ordered)]
    return np.asarray(pvalues <= passing.max(initial=-1))


def _f_tail(f: Array, above: int, below: int) -> Array:
    return np.asarray(fdtrc(above, below, f)) if below else np.ones_like(f)


def _one_hot(y: Array, classes: int, rows: slice) -> Array:
    return np.asarray(y[rows] == np.arange(classes)[:, None], float)


def _centred_sums(X: Array, weights_of: Callable[[slice], Array]) -> tuple[Array, Array]:
    """With x less its mean: Σ weight·x for each row of weights, and Σ x².

    Each column's sums may be in a unit of its own. A value that is not finite makes them NaN.
    """
    with np.errstate(all="ignore"):
        sums, squares, raw_squares = _sums(X, weights_of)
        # Centring afterwards saves a copy of X, but fails for large offsets and extreme sizes.
        is_hard = ~((squares > 1e-3 * raw_squares + 1e-200) & (squares < 1e200))
        if is_sparse(X):
            is_hard &= np.diff(X.indptr) > 0  # type: ignore[attr-defined]
        hard = np.flatnonzero(is_hard)
        for some in (hard[block] for block in slices(len(hard), X.shape[0])):
            scaled = Standardiser.learn(dense(X[:, some]))[1]
            sums[:, some], squares[some], _ = _sums(scaled, weights_of)
    return sums, squares


def _sums(X: Array, weights_of: Callable[[slice], Array]) -> tuple[Array, Array, Array]:
    """Tile by tile, along the way that X lies in memory, so that it is fetched only once."""
    if is_sparse(X):
        return _sparse_sums(X, weights_of(slice(None)))
    (n, d), count = X.shape, len(weights_of(slice(1)))
    width = max(1, _TILE // n) if X.flags.f_contiguous else d
    height = max(1, _TILE // max(min(width, d), count))
    sums, totals, weight_totals = np.zeros((count, d)), np.zeros(d), np.zeros((count, 1))
    squares = np.zeros(d)
    for top in range(0, n, height):
        weights = weights_of(slice(top, top + height))
        weight_totals += weights.sum(axis=1, keepdims=True)
        for left in range(0, d, width):
            columns = slice(left, left + width)
            tile = X[top : top + height, columns].astype(float, copy=False)
            # For so few rows of weights, a matrix product costs more than one product for each.
            sums[:, columns] += weights @ tile if count > 3 else [row @ tile for row in weights]
            totals[columns] += np.ones(len(tile)) @ tile
            squares[columns] += sums_of_squares(tile)
    return sums - weight_totals * (totals / n), squares - totals**2 / n, squares


def _sparse_sums(X: Any, weights: Array) -> tuple[Array, Array, Array]:
    ones = np.ones(X.shape[0])
    totals, squares = ones @ X, ones @ with_values(X, np.square(X.data, dtype=float))
    centred = weights - weights.mean(axis=1, keepdims=True)
    return centred @ X, squares - totals**2 / len(ones), squares
