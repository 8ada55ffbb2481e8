"""Regression trees on binned columns. Many grow at once, level by level, in whole arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from minigate.autograd import Array

BINS = 16
_DEEPEST = 12


@dataclass(frozen=True)
class Trees:
    """The nodes of several trees. Node t is the root of tree t, and a leaf is its own child."""

    column: Array
    last_left: Array  # The highest bin that goes left.
    left: Array  # The right child is the next node.
    value: Array
    gain: Array  # The fall in squared error. It is 0 in a leaf.
    depth: int

    def children(self, nodes: Array, codes: Array, rows: Array) -> Array:
        """Where these rows go from these nodes."""
        bins = codes.take(rows * codes.shape[1] + self.column.take(nodes))
        return np.asarray(self.left.take(nodes) + (bins > self.last_left.take(nodes)))


def grow(
    codes: Array, rows: Array, targets: Array, tried: int, least: int, rng: np.random.Generator
) -> Trees:
    """`rows` and `targets` have a line for each tree. `codes` is the table, in bins below BINS.

    Each node takes the best split among `tried` columns that leaves `least` rows on each side.
    """
    columns, count = codes.shape[1], len(rows)
    # A node tries a run of shuffled columns, so one slice of a row holds all that it needs.
    shuffled = np.resize(rng.permutation(columns), columns + tried - 1)
    runs = sliding_window_view(codes.take(shuffled, axis=1), tried, axis=1)
    node, rows, targets = np.arange(count).repeat(rows.shape[1]), rows.ravel(), targets.ravel()

    levels, made = [], 0
    for depth in range(_DEEPEST + 1):
        sizes = np.bincount(node, minlength=count)
        value = np.bincount(node, targets, count) / sizes
        errors = targets - value.take(node)
        is_open = (sizes >= 2 * least) & (np.bincount(node, errors**2, count) > 1e-20)
        is_open &= depth < _DEEPEST
        start, gain, best = rng.integers(columns, size=count), np.zeros(count), np.zeros(count, int)
        if is_open.any():
            live = is_open.take(node)
            bins, place = runs[rows[live], start.take(node[live])], is_open.cumsum() - 1
            gain[is_open], best[is_open] = _best_splits(
                bins, place.take(node[live]), errors[live], sizes[is_open], least
            )
        splits = gain > 0
        column, last_left = shuffled[start + best % tried], np.where(splits, best // tried, BINS)
        child = 2 * (splits.cumsum() - 1)
        left = made + np.where(splits, count + child, np.arange(count))
        levels.append((column, last_left, left, value, gain))

        live = splits.take(node)
        node, rows, targets = node[live], rows[live], targets[live]
        node = child.take(node) + (codes[rows, column.take(node)] > last_left.take(node))
        made, count = made + count, 2 * int(splits.sum())
        if not count:
            break
    column, last_left, left, value, gain = map(np.concatenate, zip(*levels, strict=True))
    return Trees(column, last_left, left, value, gain, depth)


def _best_splits(
    bins: Array, node: Array, errors: Array, sizes: Array, least: int
) -> tuple[Array, Array]:
    """For each node, the largest fall in squared error, and where: bin × columns + column."""
    tried, cells = bins.shape[1], len(sizes) * bins.shape[1]
    keys = np.multiply(bins, cells, dtype=np.intp)
    keys += np.arange(tried)
    keys += (node * tried)[:, None]
    counts, sums = (
        np.bincount(keys.ravel(), weights, BINS * cells).astype(np.float32).reshape(BINS, -1, tried)
        for weights in (None, errors.repeat(tried))
    )
    for at in range(1, BINS):  # Much faster than cumsum, which goes one element at a time.
        counts[at] += counts[at - 1]
        sums[at] += sums[at - 1]
    # The errors of a node add up to zero, so the left side's sum decides the whole gain.
    counts *= sizes.astype(np.float32)[:, None] - counts
    sums *= sums
    sums *= counts >= (least * (sizes - least)).astype(np.float32)[:, None]
    sums /= np.maximum(counts, 1, out=counts)
    each, column = np.arange(len(sizes)), sums.max(axis=0).argmax(axis=1)
    gains = sums[:, each, column]
    # Empty bins tie. The middle of the gap suits new rows best.
    tied = gains == gains.max(axis=0)
    middle = (tied.cumsum(axis=0) >= (tied.sum(axis=0) + 1) // 2).argmax(axis=0)
    return gains.max(axis=0) * sizes, middle * tried + column
