"""Categories, dates and gaps, for methods that see no target while they encode.

A mixed table is a matrix and its `kinds`: for each column NUMBER, DATE, or a category's count of
levels. A category holds codes from 0, a date holds days since 1970, and a gap is NaN.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

lazy from minigate.autograd import Array

lazy from .blocks import Blocks
lazy from .sparse import is_sparse, with_values

NUMBER, DATE = 0, -1
_MOST_LEVELS, _FEW_LEVELS = 100, 10
_ROWS_PER_LEVEL = 5
MAX_FLAG_CELLS = 250_000_000  # 2 GB, of which a cross-validated fit holds several copies.
ROWS_FOR_FLAGS = MAX_FLAG_CELLS // _MOST_LEVELS  # With no more, one column is never refused.


def commonest_first(codes: Array) -> Array:
    """The levels that occur."""
    counts = np.bincount(codes[codes >= 0].astype(np.intp), minlength=1)
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]


@dataclass(frozen=True)
class Expansion:
    """A linear model's inputs: a flag for each level but the commonest, and one for a gap.

    A gap takes its column's mean. Beside the flag, that value has no effect on a linear fit.
    """

    blocks: Blocks  # One for each column.
    levels: dict[int, Array]  # Of each category, those that have a flag of their own.
    pooled: dict[int, Array]  # The rare ones, which share one more flag.
    means: dict[int, float]  # Of each column of numbers that has gaps.

    @classmethod
    def learn(cls, X: Array, kinds: Array, gappy: Array) -> Self:
        sizes, levels, pooled, means = np.ones(len(kinds), np.intp), {}, {}, {}
        most = min(max(len(X) // _ROWS_PER_LEVEL, _FEW_LEVELS), _MOST_LEVELS)
        for column in np.flatnonzero(kinds > 0).tolist():
            order = commonest_first(X[:, column])
            levels[column], pooled[column] = order[1:most], order[most:]
            sizes[column] = max(1, min(len(order) - 1, most))
        for column in gappy[kinds[gappy] <= 0].tolist():
            known = X[~np.isnan(X[:, column]), column].astype(float)
            # Taken from the first value, so that a constant column stays exactly constant.
            means[column] = float(known[0] + np.mean(known - known[0])) if len(known) else 0.0
            sizes[column] = 2
        return cls(Blocks(sizes), levels, pooled, means)

    def __call__(self, X: Array) -> Array:
        if not (self.levels or self.means):
            return X
        if len(X) * (added := int(self.blocks.sizes.sum()) - len(self.blocks)) > MAX_FLAG_CELLS:
            raise ValueError(
                f"this method makes a flag of each level of a category, which would add {added:,} "
                f"columns to {len(X):,} rows, and the limit is {MAX_FLAG_CELLS:,} cells; narrow X "
                "first with GateSelector, or FilterSelector(statistic='mutual_info')"
            )
        starts = self.blocks.starts
        inputs = X.repeat(self.blocks.sizes, axis=1).astype(float, copy=False)
        for column, levels in self.levels.items():
            flags = inputs[:, starts[column] :][:, : self.blocks.sizes[column]]
            flags[:, -1] = np.isin(X[:, column], self.pooled[column])
            flags[:, : len(levels)] = X[:, column, None] == levels
        for column, mean in self.means.items():
            gaps = np.isnan(X[:, column])
            inputs[gaps, starts[column]], inputs[:, starts[column] + 1] = mean, gaps
        return inputs


def countable(X: Any, kinds: Array, gappy: Array) -> Any:
    """For tables of counts. Rare levels are pooled, and gaps lie below every value."""
    if not (len(gappy) or (kinds > 0).any()):
        return X
    if is_sparse(X):
        return with_values(X, np.where(np.isnan(X.data), -np.inf, X.data))
    X = X.astype(float)
    for column in np.flatnonzero(kinds > 0):
        codes = X[:, column].astype(np.intp)
        order, place = commonest_first(codes), np.zeros(kinds[column])
        place[order] = np.arange(len(order))
        most = np.clip(np.sum(np.bincount(codes) >= 3) + 1, _FEW_LEVELS, _MOST_LEVELS)
        X[:, column] = np.minimum(place[codes], most - 1)
    for column in gappy:
        gaps = np.isnan(X[:, column])
        X[~gaps, column] = np.unique(X[~gaps, column], return_inverse=True)[1]
        X[gaps, column] = -1
    return X
