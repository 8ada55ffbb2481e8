"""Chi-square and mutual information, from each column's table of counts against the target."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import chdtrc, xlogy

from minigate.autograd import Array

from .filters import Scores
from .ranks import binned, binned_sparse, slices
from .sparse import is_sparse, owners

_ROWS_PER_CELL = 4
_FINEST = 128
_LEVELS = 10, 100  # What counts as discrete; see `binned`.


def chi_square(X: Array, y: Array) -> Scores:
    """Pearson's test of independence, with no continuity correction."""
    bins = max(2, round(min(len(y) ** (1 / 3) / 1.5, len(y) / (5 * (y.max() + 1)))))
    statistic, freedom = np.zeros((2, X.shape[1]))
    for columns, counts, _ in _tables(X, y, bins):
        expected = counts.sum(2, keepdims=True) * counts.sum(1, keepdims=True) / len(y)
        gaps = (counts - expected) ** 2 / np.where(expected > 0, expected, 1)
        statistic[columns], freedom[columns] = gaps.sum(axis=(1, 2)), _freedom(counts)
    # A column with more levels scores higher by chance, so the ranking allows for that.
    return Scores(statistic, _as_normal(statistic, freedom), partial(_tail, statistic, freedom, 1))


def mutual_information(X: Array, y: Array, is_classification: bool) -> Scores:
    """In nats. Exact where both sides are discrete.

    A continuous side is cut into bins of equal count, at several widths. Each estimate has its bias
    taken off, and the one that is highest less its own chance error is kept.
    """
    n, is_discrete = len(y), True
    if not is_classification:
        bins = _power_of_two(np.sqrt(n / _ROWS_PER_CELL))
        (y,), (levels,) = binned(y[None], bins, *_LEVELS)
        is_discrete = bool(levels)
    if is_discrete:
        bins = _power_of_two(n / _ROWS_PER_CELL / (y.max() + 1))
    x_log_x = xlogy(np.arange(n + 1), np.arange(n + 1))

    nats, fair, statistic, freedom = np.zeros((4, X.shape[1]))
    widths = bins.bit_length() - 2
    for columns, counts, discrete in _tables(X, y, bins, 0 if is_discrete else bins):
        is_exact, best = discrete and is_discrete, np.full(len(columns), -np.inf)
        for _ in range(1 if is_exact else widths):
            across, down = counts.sum(axis=2), counts.sum(axis=1)
            joint = x_log_x[counts].sum(axis=(1, 2)) - x_log_x[across].sum(axis=1)
            g = 2 * np.maximum(joint + (x_log_x[n] - x_log_x[down].sum(axis=1)), 0)
            cells = _freedom(counts)
            chance = cells * _williams(across, down, cells)
            estimate = g if is_exact else np.maximum(g - chance, 0)
            better = (assured := g - chance - np.sqrt(2 * cells)) > best
            best[better], chosen = assured[better], columns[better]
            nats[chosen], freedom[chosen] = estimate[better] / (2 * n), cells[better]
            fair[chosen] = np.maximum(g - chance, 0)[better] / (2 * n)
            statistic[chosen] = (g * cells / np.maximum(chance, 1))[better]
            counts = counts if discrete else counts[:, ::2] + counts[:, 1::2]
            counts = counts if is_discrete else counts[:, :, ::2] + counts[:, :, 1::2]
    nats[freedom == 0] = 0
    # Columns rank without their bias, or one of many levels would win by that alone. Among the
    # many that are then cut off at 0, the stronger dependence comes first.
    merit = np.where(fair * freedom > 0, fair, np.minimum(_as_normal(statistic, freedom), 0))
    return Scores(nats, merit, partial(_tail, statistic, freedom, widths))


def _power_of_two(most: float) -> int:
    return int(np.clip(2 ** np.floor(np.log2(most)), 4, _FINEST))


def _tables(X: Array, y: Array, bins: int, y_bins: int = 0) -> Iterator[tuple[Array, Array, bool]]:
    """Groups of columns: their positions, their tables of counts, and whether they are discrete."""
    width = max(int(y.max()) + 1, y_bins)
    if is_sparse(X):
        yield from _sparse_tables(X, y, bins, width)
        return
    for block in slices(X.shape[1], len(y)):
        codes, levels = binned(X[:, block].T, bins, *_LEVELS)
        for discrete in (False, True):
            if len(group := np.flatnonzero((levels > 0) == discrete)):
                height = levels[group].max() if discrete else bins
                cells = (codes[group] + height * np.arange(len(group))[:, None]) * width + y
                counts = np.bincount(cells.ravel(), minlength=len(group) * height * width)
                yield block.start + group, counts.reshape(-1, height, width), discrete


def _sparse_tables(X: Any, y: Array, bins: int, width: int) -> Iterator[tuple[Array, Array, bool]]:
    """The same tables from the stored values alone. The zeros take what is left of each class."""
    for block in slices(X.shape[1], max(bins, _LEVELS[1]) * width // 16):
        part = X[:, block]
        codes, zero_codes, levels = binned_sparse(part, bins, *_LEVELS)
        height, each = max(bins, levels.max()), np.arange(len(levels))
        cells = (codes + height * owners(part)) * width + y[part.indices]
        counts = np.bincount(cells, minlength=len(each) * height * width).reshape(-1, height, width)
        counts[each, zero_codes] += np.bincount(y, minlength=width) - counts.sum(axis=1)
        for discrete in (False, True):
            if len(group := np.flatnonzero((levels > 0) == discrete)):
                yield (
                    block.start + group,
                    counts[group, : levels.max() if discrete else bins],
                    discrete,
                )


def _freedom(counts: Array) -> Array:
    return np.asarray((counts.any(axis=2).sum(axis=1) - 1) * (counts.any(axis=1).sum(axis=1) - 1))


def _williams(across: Array, down: Array, freedom: Array) -> Array:
    """How much larger the G statistic runs than chi-square when counts are small (Williams)."""
    n = across[0].sum()
    left, right = (
        n * ((side > 0) / np.maximum(side, 1)).sum(axis=1) - 1 for side in (across, down)
    )
    # The formula overshoots for nearly empty cells, where the true factor peaks at about 1.15.
    return np.asarray(np.minimum(1 + left * right / (6 * n * np.maximum(freedom, 1)), 1.15))


def _as_normal(statistic: Array, freedom: Array) -> Array:
    """The z-score with the same tail (Wilson and Hilferty), which cannot underflow as p does."""
    variance = 2 / (9 * np.maximum(freedom, 1))
    z = (np.cbrt(statistic / np.maximum(freedom, 1)) - 1 + variance) / np.sqrt(variance)
    return np.asarray(np.where(freedom > 0, z, -np.inf))


def _tail(statistic: Array, freedom: Array, tests: int) -> Array:
    return np.where(
        freedom > 0, np.minimum(tests * chdtrc(np.maximum(freedom, 1), statistic), 1), 1
    )
