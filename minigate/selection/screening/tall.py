"""The screen that reads every row of a tall table, a block at a time, as it was given."""

import math

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data, chi_squares
from minigate.selection.settings import Settings
from minigate.selection.significance import log_p
from minigate.stats.sparse import is_sparse

_BLOCK_CELLS = 1 << 18  # So that a block stays in cache.


def all_rows(data: Data, residuals: Array, kept: Array, settings: Settings) -> Array:
    """For each column of X, its best adjusted −ln p against these residuals of all rows.

    It looks for a slope, a bend, an effect of gaps or of a category's levels, and a product with
    any other column or, if that is too much work, with a kept one.
    """
    X, (rows, columns) = data.X, data.X.shape
    if is_sparse(X):
        return np.asarray(log_p(chi_squares(X, residuals), len(residuals)) - math.log(columns))
    glance = np.nan_to_num(X[:: 1 + rows // 2000].astype(float))
    low, centre, high = np.quantile(glance, [0.05, 0.5, 0.95], axis=0, method="nearest")
    # Values are clipped, so in a column that seldom varies, any other value counts as a flag.
    unit = np.where(low < high, high - low, 1e-6 * np.maximum(np.abs(centre), 1e-20))
    kind = np.result_type(X.dtype, np.float32)
    centre, scale = centre.astype(kind), (1 / unit).astype(kind)
    has_room = rows * columns**2 <= settings.tall_pair_work
    partners = slice(None) if has_room else kept
    weights = np.vstack([residuals, np.ones(rows, np.float32)])
    sums, squares = np.zeros((3, len(weights), columns)), np.zeros((3, columns))
    pairs = np.zeros((columns if has_room else len(kept), columns))
    height = max(_BLOCK_CELLS // columns, 256)
    for start in range(0, rows, height):
        block = slice(start, start + height)
        with np.errstate(over="ignore"):
            line = X[block] - centre
            line *= scale
        line = line.clip(-1, 1, out=line).astype(np.float32, copy=False)
        gaps = [np.isnan(line).astype(np.float32)] if np.isnan(np.vdot(line, line)) else []
        line = np.nan_to_num(line, copy=False) if gaps else line
        for at, values in enumerate([line, np.abs(line), *gaps]):
            sums[at] += weights[:, block] @ values
        squares[:2] += np.einsum("ij,ij->j", line, line)
        pairs += _pair_sums(line, residuals[0, block], partners)
    squares[2] = sums[2, -1]
    spread = squares - sums[:, -1] ** 2 / rows + 1e-6
    found = log_p(np.square(sums[:, :-1]).sum(axis=1) / spread, len(residuals)).max(axis=0)
    means, slopes = sums[0, -1] / rows, sums[0, 0]
    pairs -= np.outer(means[partners], slopes) + np.outer(slopes[partners], means)
    by_pair = log_p(pairs**2 * rows / np.outer(spread[0, partners], spread[0]), 1)
    found = np.maximum(found, by_pair.max(axis=0, initial=0) - math.log(len(pairs) + 1))
    for column in np.flatnonzero(data.kinds > 0).tolist():
        codes = np.nan_to_num(X[:, column], nan=data.kinds[column]).astype(np.intp)
        counts = np.bincount(codes)
        by_level = np.array([np.bincount(codes, each) for each in residuals])[:, counts > 0]
        statistic = np.sum(by_level**2 / counts[counts > 0])
        found[column] = np.maximum(found[column], log_p(statistic, by_level.size))
    return np.asarray(found - math.log(columns))


def _pair_sums(values: Array, residual: Array, partners: Array | slice) -> Array:
    """Σ residual·a·b, for each partner a and column b."""
    scaled = values * np.sqrt(np.abs(residual))[:, None]
    # With one sign at a time, the product of all pairs is symmetric, and takes half the work.
    above, below = scaled[residual > 0], scaled[residual < 0]
    return np.asarray(above[:, partners].T @ above - below[:, partners].T @ below)
