"""The scan for columns that matter only as a product."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from minigate.autograd import Array

from .surprise import TINY, is_tame, score_test, surprise

TILE_WORK = 2e6  # What one round of NumPy calls costs, counted in multiplications.
_PASS_WORK = 40  # The same for one cell outside a matrix product.
TILE = 96
_RECHECKED = 100
_FEWEST_ROWS = 1000


def products(features: Array, known: int, parts: Array, factors: int, work: float) -> Array:
    """For each feature, the surprise of its best product of `factors` features.

    Products are tried from the first features on, until `work` multiplications are spent.
    Those among the first `known` features alone are skipped.
    """
    best = np.full(len(features), -np.inf)
    for part in parts:
        budget = work / len(parts)
        rows = max(_FEWEST_ROWS, int(budget / max(math.comb(len(features), factors), 1)))
        sampled, weights = _sample(features, part, rows)
        found, tests = _largest(sampled, known, weights, factors, budget)
        if not tests:
            continue
        terms = features[found].prod(axis=1)
        # A product's long tail would swell its own divisor, and hide a real effect.
        terms = np.tanh(terms / (terms.std(axis=1, keepdims=True) + TINY))
        terms -= terms.mean(axis=1, keepdims=True)
        statistic = _chi_squares(terms, part)
        np.maximum.at(best, found, surprise(statistic, 1, tests * len(parts))[:, None])
    return best


def _chi_squares(terms: Array, part: Array) -> Array:
    sums, squares = terms @ part, terms**2
    lengths = squares.sum(axis=1)
    if not is_tame(part):
        return score_test(sums, squares @ part**2, lengths)
    # In a short table a strong term's own effect would be taken for noise, so it is fitted first.
    errors = np.square(part - terms * (sums / (lengths + TINY))[:, None]) + 1e-3
    t_squared = score_test(sums, np.vecdot(squares, errors), lengths * errors.mean(axis=1))
    return np.asarray((len(part) - 3) * np.log1p(t_squared / len(part)))


def _sample(features: Array, part: Array, rows: int) -> tuple[Array, Array]:
    """Trade rows for products. Rows drawn in proportion to |part| keep Σ part·product in scale."""
    if len(part) < 1.5 * rows:
        return features, part
    ends = np.cumsum(np.abs(part), dtype=np.float64)
    drawn = np.searchsorted(ends, (np.arange(rows) + 0.5) * ends[-1] / rows)
    return features.take(drawn, axis=1), np.sign(part[drawn])


def _largest(
    features: Array, known: int, part: Array, factors: int, work: float
) -> tuple[Array, int]:
    """The sets of features with the largest |Σ part·product|, and how many were tried."""
    count, rows = features.shape
    found, sizes, tests = [np.empty((0, factors), np.intp)], [np.empty(0)], 0
    for anchors, lefts in _tiles(count, factors):
        first_right = max(lefts[0] + 1, known)
        if work <= 0 or known >= count:
            break
        weights = part * features[list(anchors)].prod(axis=0)
        sums = np.abs((features[lefts] * weights) @ features[first_right:].T)
        overlap = np.arange(first_right, lefts[-1] + 1)
        sums[:, : len(overlap)] *= lefts[:, None] < overlap  # Each set once, and no squares.
        tile = np.empty((len(lefts), factors), np.intp)
        tile[:, :-2], tile[:, -2], tile[:, -1] = anchors, lefts, first_right + sums.argmax(axis=1)
        found.append(tile)
        sizes.append(sums.max(axis=1))
        tests += sums.size
        work -= (sums.size + _PASS_WORK * len(lefts)) * rows + TILE_WORK
    return np.concatenate(found)[np.argsort(-np.concatenate(sizes))[:_RECHECKED]], tests


def _tiles(count: int, factors: int) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Fix all factors but two. One matrix product pairs a run of features with all later ones."""
    for anchors in combinations(range(count - 2), factors - 2):
        for first in range(anchors[-1] + 1 if anchors else 0, count - 1, TILE):
            yield anchors, np.arange(first, min(first + TILE, count - 1))
