"""The input of one selection, checked: the table, the target, the weights, k and constraints."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data
from minigate.selection import Constraints
from minigate.stats.folds import Split

from .constraints import read_constraints
from .features import Table, as_rows, read_table
from .splits import read_splits
from .target import Target, read_target


@dataclass(frozen=True, eq=False)
class Job:
    """Rows that have no target, or no weight, are left out of all but `is_used`."""

    table: Table
    target: Target
    k: int | None
    constraints: Constraints
    weights: Array | None
    is_used: Array  # For each row that was given.
    unlabelled: int  # How many had no target.

    @property
    def data(self) -> Data:
        table, target = self.table, self.target
        return Data(table.values, table.kinds, target.values, target.task, self.weights)

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None

    def groups(self, labels: Any) -> Array | None:
        """The used rows' labels, as codes from 0."""
        if labels is None:
            return None
        if np.shape(labels) != self.is_used.shape:
            rows = len(self.is_used)
            raise ValueError(f"X has {rows} rows, but groups has shape {np.shape(labels)}")
        return np.unique(np.asarray(labels).astype(str)[self.is_used], return_inverse=True)[1]

    def splits(self, cv: Any, groups: Any, rng: np.random.Generator | None) -> list[Split]:
        codes, is_used = self.groups(groups), self.is_used
        if isinstance(cv, Integral):
            return read_splits(cv, self.table.values, self.target, codes, rng)
        if is_used.all():
            return read_splits(cv, self.table.values, self.target, groups, rng)
        # The user's own splits count all rows. Each unused one borrows a neighbour's target.
        place = np.maximum(is_used.cumsum() - 1, 0)
        target = Target(self.target.task, self.target.values[place], self.target.classes)
        pairs = read_splits(cv, place[:, None], target, groups, rng)
        own = [[place[rows[is_used[rows]]] for rows in pair] for pair in pairs]
        return read_splits(own, self.table.values, self.target, None, None)


def read_job(
    X: Any,
    y: Any,
    task: str,
    k: object = None,
    keep: Any = None,
    feature_groups: Any = None,
    sample_weight: Any = None,
    find_gaps: bool = True,
    takes_sparse: bool = True,
) -> Job:
    X = as_rows(X)
    constraints = read_constraints(X, keep, feature_groups)
    table = read_table(X, constraints.keep.tolist(), find_gaps)
    table = table if takes_sparse else table.dense()
    rows, columns = table.shape
    weights = None if sample_weight is None else read_weights(sample_weight, rows)
    is_wanted = np.ones(rows, bool) if weights is None else weights > 0
    target = read_target(y, rows, task, is_wanted)
    is_used, unlabelled = is_wanted, 0
    if target.is_used is not None:
        is_used, table = target.is_used, table.rows(target.is_used)
        weights = None if weights is None else weights[is_used]
        unlabelled = int(np.sum(is_wanted & ~is_used))
    count = None if k is None else count_to_keep(k, columns)
    if count is not None:
        count = max(count, len(constraints.keep))
    return Job(table, target, count, constraints, weights, is_used, unlabelled)


def count_to_keep(k: object, columns: int) -> int:
    """k as a count. A float is a share of the columns, and keeps at least one."""
    if isinstance(k, Integral) and not isinstance(k, bool):
        if not 0 <= int(k) <= columns:
            raise ValueError(
                f"k is {k}, but must be from 0 to the number of columns (n_features={columns})"
            )
        return int(k)
    if isinstance(k, Real) and not isinstance(k, bool) and 0 < float(k) <= 1:
        return max(1, round(float(k) * columns))
    raise ValueError(
        f"k must be how many columns to keep, as a whole number or a share up to 1.0, not {k!r}"
    )


def read_weights(given: Any, rows: int) -> Array:
    try:
        weights = np.asarray(given, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers ({error})") from None
    weights = weights if weights.ndim else np.full(rows, weights)
    if weights.shape != (rows,):
        raise ValueError(f"X has {rows} rows, but sample_weight has shape {weights.shape}")
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0))):
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {row} has {weights[row]}"
        )
    if not weights.any():
        raise ValueError("sample_weight is zero in every row")
    return weights
