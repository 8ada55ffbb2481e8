"""Puts columns of any unit, offset and shape on one scale, and ranks their values."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from minigate.autograd import Array

CURVE_SIZE = 0.3  # Of the waves that a network gets beside each column.
_LONG_TAIL = 5.0  # In standard deviations.
_TRUE_TO_RANKS = 0.9  # Values that correlate less with their own ranks hide most of their detail.


def blocks(columns: int, rows: int) -> Iterator[slice]:
    """A few columns at a time, so that the work stays in cache and needs little memory."""
    width = max(8, (1 << 17) // rows)
    return (slice(start, start + width) for start in range(0, columns, width))


def describe(block: Array) -> tuple[Array, Array, Array]:
    """For columns given with shape (columns, n): their values, ranks and order, as in `Problem`."""
    n = block.shape[1]
    # Move each column's range onto zero before digits are dropped, or an offset would eat them.
    # A mean would not do: one wild value can make it larger than every other.
    centred = np.array(block, np.float64, order="C")
    low, high = centred.min(axis=1, keepdims=True), centred.max(axis=1, keepdims=True)
    offset = np.clip(0, low, high)
    centred -= offset
    order, twice_rank = _rank(centred)
    centred /= np.maximum(np.maximum(high - offset, offset - low), np.finfo(float).tiny)
    values = _standardise(centred.astype(np.float32))

    ranks = np.multiply(twice_rank, 0.5 / n, dtype=np.float32)
    agreement = np.vecdot(values, _standardise(ranks.copy())) / n
    uneven = (np.abs(values).max(axis=1) > _LONG_TAIL) | (agreement < _TRUE_TO_RANKS)
    if uneven.any():
        normal_scores = ndtri(np.arange(2 * n, dtype=np.float32) / (2 * n))
        values[uneven] = _standardise(normal_scores.take(twice_rank[uneven]))
    return values, ranks, order


def waves(ranks: Array, frequencies: range) -> Array:
    """cos(jπ·rank) for each frequency j, on a new axis before the last."""
    angles = np.pi * np.array(frequencies, np.float32)[:, None]
    return np.asarray(np.cos(angles * ranks[..., None, :]))


def _rank(values: Array) -> tuple[Array, Array]:
    """For each column: its rows in rising order, and twice each row's middle rank (1 to 2n-1)."""
    n = values.shape[1]
    row_bits = (1 << n.bit_length()) - 1
    # Floats read as integers keep their order, once the negative ones are flipped. With the row
    # number in the last bits, one plain sort gives a stable order, at twice the speed of argsort.
    keys = (values + 0.0).view(np.int64)  # Adding zero turns -0.0 into 0.0.
    keys ^= (keys >> 63) & np.iinfo(np.int64).max
    keys &= ~row_bits
    keys |= np.arange(n)
    keys.sort()
    order = keys & row_bits
    keys -= order

    begins_run = np.ones(values.shape, bool)
    np.not_equal(keys[:, 1:], keys[:, :-1], out=begins_run[:, 1:])
    starts = np.flatnonzero(begins_run)
    lengths = np.diff(starts, append=values.size)
    twice_rank = np.empty(values.size, np.intp)
    places = order + n * np.arange(len(values))[:, None]
    twice_rank[places.ravel()] = np.repeat(2 * (starts % n) + lengths, lengths)
    return order, twice_rank.reshape(values.shape)


def _standardise(values: Array) -> Array:
    """Give each column mean 0 and variance 1, in place. A constant column becomes zeros."""
    values -= values.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.vecdot(values, values) / values.shape[1])
    values /= np.maximum(spread, np.finfo(np.float32).tiny)[:, None]
    return values
