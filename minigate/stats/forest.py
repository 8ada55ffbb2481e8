"""A randomised forest, grown only to tell which columns it leans on."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.work import Workers, seeds

from .columns import TINY, Standardiser, sample_rows
from .folds import splits_of
from .ranks import binned, slices
from .structure import Structure, sums_by
from .trees import BINS, Trees, grow

_MOST_ROWS = 50_000
_MOST_ROWS_PER_TREE = 4000
_FINE = 16  # Fine bins in each of a tree's bins.
_BATCH_CELLS = 1 << 19
_BATCHES_HELD = 64  # Whose results wait in memory at once.
_LEAST_LEAF = 5


@dataclass(frozen=True)
class Importances:
    permutation: Array  # The rise in held-out squared error, as a share of the target's variance.
    certainty: Array  # That rise over its standard error.
    impurity: Array  # The share of all training gains.


class _Ground(NamedTuple):
    fine: Array
    y: Array
    is_classification: bool
    structure: Structure
    size: int  # The rows that each tree grows on.
    tried: int  # The columns that each split chooses from.


def importances(
    X: Array,
    y: Array,
    is_classification: bool,
    structure: Structure,
    trees: int,
    rng: np.random.Generator,
    workers: Workers,
) -> Importances:
    """Each tree grows on half of the rows, and is then tested on others."""
    sampled = sample_rows(y, _MOST_ROWS, rng)
    fine, y, structure = _fine_bins(X, sampled), y[sampled], structure.take(sampled)
    (n, columns), size = fine.shape, min((len(y) + 1) // 2, _MOST_ROWS_PER_TREE)
    if not is_classification:
        y = Standardiser.learn(y[:, None])[1][:, 0]
    tried = min(math.ceil(columns / 3), math.ceil(4 * math.sqrt(columns)))
    batch = max(1, _BATCH_CELLS // (size * tried))
    counts = np.diff([*range(0, trees, batch), trees])
    batches = list(zip(counts, seeds(rng, len(counts)), strict=True))

    rises, gains = np.zeros(n * columns, np.float32), np.zeros(columns)
    with workers.sharing(_Ground(fine, y, is_classification, structure, size, tried)) as runner:
        for start in range(0, len(batches), _BATCHES_HELD):
            for gain, rise in runner.map("", _grove, batches[start : start + _BATCHES_HELD]):
                gains += gain
                np.add.at(rises, *rise)
                runner.step("batches of trees")

    # All trees see the same rows, so rows or their units are the evidence, and not trees.
    by_row = rises.reshape(n, columns)
    total = by_row.sum(axis=0, dtype=float)
    by_row = by_row if structure.units is None else sums_by(structure.units, by_row.T).T
    spread = np.sqrt(np.einsum("ij,ij->j", by_row, by_row), dtype=float)
    tested = trees * (min(n, 2 * size) - size)
    return Importances(total / tested, total / (spread + TINY), gains / (gains.sum() + TINY))


def _grove(ground: _Ground, batch: tuple[int, int]) -> tuple[Array, tuple[Array, Array]]:
    """Grow so many trees from this seed. Returns each column's gains, and `_rises`."""
    fine, y, is_classification, structure, size, tried = ground
    columns, count, rng = fine.shape[1], batch[0], np.random.default_rng(batch[1])
    # Moving the edges of the bins gives the forest more thresholds than any one tree has.
    codes = (fine + rng.integers(_FINE, size=columns, dtype=np.uint8)) // np.uint8(_FINE)
    drawn = np.array([_drawn(structure, size, rng) for _ in range(count)])
    targets = _class_values(y, drawn, rng) if is_classification else y[drawn]
    least = min(max(size // 20, 1), _LEAST_LEAF)
    grown = grow(codes, drawn[:, :size], targets[:, :size], tried, least, rng)
    gains = np.bincount(grown.column, grown.gain, columns)
    return gains, _rises(grown, codes, drawn[:, size:], targets[:, size:])


def _drawn(structure: Structure, size: int, rng: np.random.Generator) -> Array:
    """So many rows to grow a tree on, and then those to test it on."""
    n = len(structure)
    if structure.units is None or not structure.units.any():
        return rng.choice(n, min(n, 2 * size), replace=False)
    halves = splits_of(structure.folds(2, np.zeros(n), rng, shuffled=True))[rng.integers(2)]
    pairs = zip(halves, (size, min(n - size, size)), strict=True)
    return np.hstack([np.resize(rng.permutation(half), count) for half, count in pairs])


def _fine_bins(X: Array, rows: Array) -> Array:
    fine = np.empty((len(rows), X.shape[1]), np.uint8)
    for block in slices(*fine.shape[::-1]):
        codes, levels = binned(X[rows, block].T, (BINS - 1) * _FINE, BINS, BINS)
        # A few levels each keep a bin of their own, wherever the edges move.
        fine[:, block] = (codes * np.where(levels, _FINE, 1)[:, None]).T
    return fine


def _class_values(y: Array, drawn: Array, rng: np.random.Generator) -> Array:
    """Each tree gives each class a random value. On average, its gains are then those of Gini."""
    shares = np.bincount(y) / len(y)
    values = rng.standard_normal((len(drawn), len(shares)))
    values -= (values @ shares)[:, None]
    values /= np.sqrt(values**2 @ shares)[:, None]
    return np.take_along_axis(values, y[drawn], axis=1)


def _rises(trees: Trees, codes: Array, held: Array, targets: Array) -> tuple[Array, Array]:
    """Swap each column on a held-out row's path for another row's value, and go down again.

    Returns cells of the table, as flat positions, and how much the squared error rose for each.
    """
    rows, donors, targets = held.ravel(), np.roll(held, 1, axis=1).ravel(), targets.ravel()
    nodes, seen = np.arange(len(held)).repeat(held.shape[1]), np.full((0, held.size), -1)
    who = at = swapped = np.zeros(0, np.intp)  # For each detour: its row, its node, its column.
    for _ in range(trees.depth):
        column, onward = trees.column.take(nodes), trees.children(nodes, codes, rows)
        source = np.where(trees.column.take(at) == swapped, donors.take(who), rows.take(who))
        at = trees.children(at, codes, source)
        # A detour begins where the swapped value first leads another way.
        other = trees.children(nodes, codes, donors)
        leaves = (other != onward) & (seen != column).all(axis=0)
        seen, new = np.vstack([seen, np.where(leaves, column, -1)]), np.flatnonzero(leaves)
        who, at, swapped = (
            np.append(who, new),
            np.append(at, other[new]),
            np.append(swapped, column[new]),
        )
        nodes = onward
    before = (targets - trees.value.take(nodes)) ** 2
    rise = (targets.take(who) - trees.value.take(at)) ** 2 - before.take(who)
    return rows.take(who) * codes.shape[1] + swapped, rise.astype(np.float32)
