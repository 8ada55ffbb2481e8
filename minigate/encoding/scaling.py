"""Puts columns of any unit, offset and shape on one scale, and ranks their values."""

import numpy as np
lazy from scipy.special import ndtri

lazy from minigate.autograd import Array
lazy from minigate.stats.ranks import near_zero, rank

CURVE_SIZE = 0.3  # Of the waves that a network gets beside each column.
_LONG_TAIL = 5.0  # In standard deviations.
_TRUE_TO_RANKS = 0.9  # Values that correlate less with their own ranks hide most of their detail.


def describe(block: Array, as_is: bool = False) -> tuple[Array, Array, Array]:
    """For columns given with shape (columns, n): values, twice ranks and order, as in `Problem`.

    With `as_is`, long tails are left as they are.
    """
    n = block.shape[1]
    centred = near_zero(block)
    order, twice_rank, _ = rank(centred)
    centred /= np.maximum(np.abs(centred).max(axis=1, keepdims=True), np.finfo(float).tiny)
    values = _standardise(centred.astype(np.float32))

    ranks = np.multiply(twice_rank, 0.5 / n, dtype=np.float32)
    agreement = np.vecdot(values, _standardise(ranks)) / n
    uneven = (np.abs(values).max(axis=1) > _LONG_TAIL) | (agreement < _TRUE_TO_RANKS)
    if uneven.any() and not as_is:
        normal_scores = ndtri(np.arange(2 * n, dtype=np.float32) / (2 * n))
        values[uneven] = _standardise(normal_scores.take(twice_rank[uneven]))
    return values, twice_rank, order


def _standardise(values: Array) -> Array:
    """Give each column mean 0 and variance 1, in place. A constant column becomes zeros."""
    values -= values.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.vecdot(values, values) / values.shape[1])
    values /= np.maximum(spread, np.finfo(np.float32).tiny)[:, None]
    return values
