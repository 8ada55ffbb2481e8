"""Ranks and bins, which no unit, offset or outlier can change."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from minigate.autograd import Array

from .sparse import is_sparse, owners


class Ranks(NamedTuple):
    """Each has the shape (columns, n)."""

    order: Array  # The rows, from the smallest value to the largest.
    twice_rank: Array  # Twice each row's middle rank, from 1 to 2n − 1.
    begins_run: Array  # Along `order`: whether the value differs from the one before.


def slices(columns: int, rows: int) -> Iterator[slice]:
    """A few columns at a time, so that the work stays in cache and needs little memory."""
    width = max(8, (1 << 17) // rows)
    return (slice(start, start + width) for start in range(0, columns, width))


def odd_rows(X: Any, columns: Array) -> Array:
    """For each of these columns, how many rows differ from its median; if sparse, from zero."""
    if is_sparse(X):
        return np.asarray(np.diff(X.indptr)[columns])
    parts = (X[:, columns[some]] for some in slices(len(columns), len(X)))
    counts = [np.sum(part != np.median(part, axis=0), axis=0) for part in parts]
    return np.concatenate([columns[:0], *counts])


def near_zero(block: Array) -> Array:
    """A copy in which each column's range touches zero, so that no offset can eat its digits.

    The mean would not do: one wild value can make it larger than every other.
    """
    moved = np.array(block, np.float64, order="C")
    moved -= np.clip(0, moved.min(axis=1, keepdims=True), moved.max(axis=1, keepdims=True))
    return moved


def rank(values: Array) -> Ranks:
    """For columns from `near_zero`, with shape (columns, n)."""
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
    return Ranks(order, twice_rank.reshape(values.shape), begins_run)


def binned(block: Array, bins: int, few: int, most: int) -> tuple[Array, Array]:
    """Codes for columns of shape (columns, n), and each one's levels: 0 unless it is discrete.

    A discrete column gets a code for each value, and any other gets bins of equal count. It has
    `few` values, or up to `most` of which at least half occur three times or more.
    """
    order, twice_rank, begins_run = rank(near_zero(block))
    codes, levels = twice_rank * bins // (2 * block.shape[1]), begins_run.sum(axis=1)
    common = (begins_run[:, :-2] & ~begins_run[:, 1:-1] & ~begins_run[:, 2:]).sum(axis=1)
    levels *= _is_discrete(levels, common, few, most)
    discrete = np.flatnonzero(levels)
    codes[discrete[:, None], order[discrete]] = begins_run[discrete].cumsum(axis=1) - 1
    return codes, levels


def binned_sparse(X: Any, bins: int, few: int, most: int) -> tuple[Array, Array, Array]:
    """As `binned`: a code for each stored value, one for each column's zeros, and its levels."""
    n, d = X.shape
    zeros = n - np.diff(X.indptr)
    has_zeros = np.flatnonzero(zeros)
    # One more entry in each column stands for all of its zeros.
    column = np.append(owners(X), has_zeros)
    values = np.append(X.data, np.zeros(len(has_zeros), X.dtype))
    order = np.lexsort([values, column])
    column, values = column[order], values[order]
    begins_run = np.append(True, (np.diff(column) != 0) | (values[1:] != values[:-1]))
    run, owner = begins_run.cumsum() - 1, column[begins_run]
    lengths = np.bincount(run, np.append(np.ones(X.nnz), zeros[has_zeros])[order]).astype(np.intp)

    levels = np.bincount(owner, minlength=d)
    level = np.arange(len(owner)) - (levels.cumsum() - levels)[owner]
    twice_rank = 2 * (lengths.cumsum() - n * owner) - lengths
    levels *= _is_discrete(levels, np.bincount(owner, lengths >= 3, d), few, most)
    codes, zero_codes = np.empty(len(order), np.intp), np.zeros(d, np.intp)
    codes[order] = np.where(levels[owner], level, twice_rank * bins // (2 * n))[run]
    zero_codes[has_zeros] = codes[X.nnz :]
    return codes[: X.nnz], zero_codes, levels


def _is_discrete(levels: Array, common: Array, few: int, most: int) -> Array:
    return np.asarray((levels <= few) | (levels <= np.minimum(2 * common, most)))
