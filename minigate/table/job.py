"""The input of one selection, checked: the table, the target, the rows, k and constraints."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.dependence import Given
from minigate.encoding import Data
from minigate.nn.tasks import TASKS, check_task
from minigate.selection import Constraints
from minigate.stats.columns import in_proportion
from minigate.stats.folds import Split
from minigate.stats.sparse import dense
from minigate.stats.structure import Structure

from .constraints import read_constraints
from .features import Table, as_rows, read_features, read_table
from .frames import as_cells, column_labels
from .rows import FEWEST_UNITS, describe_rows, has_labels, read_groups_and_times, require_aligned
from .several import own_target, read_several, target_columns, target_names
from .splits import dealt, read_splits
from .target import Target, read_target

_MOST_CASE_CELLS, _FEWEST_CASES = 20_000_000, 100_000


@dataclass(frozen=True, eq=False)
class Job:
    """Rows that have no target, or no weight, are left out. Counted cases are written out."""

    table: Table
    target: Target
    k: int | None
    constraints: Constraints
    weights: Array | None
    sources: Array  # For each row, its position among those that were given.
    given: int  # How many those were.
    unlabelled: int  # How many had no target.
    groups: Given
    times: Given
    as_given: dict[str, Any] = field(default_factory=dict)  # Any weights, groups and time.
    incomplete: int = 0  # How many were left out for a gap in a column of `keep`.

    @cached_property
    def structure(self) -> Structure:
        """The one description of how the rows depend on each other."""
        if self.table.structure is not None:
            return self.table.structure
        if (np.diff(self.sources) > 0).all():
            return describe_rows(self.table, self.target, self.groups, self.times)
        # The user says that counted cases are evidence, though they are copies of each other.
        _, first, cases = np.unique(self.sources, return_index=True, return_inverse=True)
        given = (g[first] if isinstance(g, np.ndarray) else g for g in (self.groups, self.times))
        target = self.target.rows(first)
        found = describe_rows(self.table.rows(first), target, *given).take(cases)
        return (
            replace(found, copies=None)
            if found.is_correlated
            else Structure.independent(len(cases))
        )

    @property
    def data(self) -> Data:
        table, y, task = self.table, self.target.values, self.target.task
        rest = self.weights, self.structure, self.target.is_label, self.target.sources
        return Data(table.values, table.kinds, y, task, *rest)

    def for_target(self, at: int, columns: Array) -> Job:
        """For one of several targets, on these columns. Its sources are the rows that have it."""
        target, rows = self.target.only(at)
        table = replace(self.table, structure=self.structure).only(columns).rows(rows)
        weights = None if self.weights is None else self.weights[rows]
        counts = len(self.table), len(self.table) - len(rows)
        return Job(table, target, None, Constraints(rows[:0]), weights, rows, *counts, None, None)

    def require_groups(self) -> Array | None:
        """The groups that were given, for a test, which needs more of them than folds do."""
        if not isinstance(self.groups, np.ndarray):
            return None
        if (count := self.groups.max() + 1) < FEWEST_UNITS:
            raise ValueError(
                f"there are too few groups: {count}, where a test needs at least {FEWEST_UNITS}; "
                "with so few, make the group a column of the table, or give the times if each "
                "group is a series"
            )
        return self.groups

    def require_groups_or_series(self) -> None:
        """The gates' test also takes a few groups, if each is a series."""
        if self.structure.series is None:
            self.require_groups()

    def splits(self, cv: Any, rng: np.random.Generator | None) -> list[Split]:
        """A list, so that every candidate sees the same folds. A splitter gets the given groups."""
        if isinstance(cv, Integral) and int(cv) >= 2:
            return dealt(int(cv), self.structure, self.target, rng)
        groups = None if self.groups is False else self.as_given.get("groups", self.groups)
        if np.array_equal(self.sources, np.arange(self.given)):
            return read_splits(cv, self.table.values, self.target, groups)
        # The user's own splits count the given rows. Each unused one borrows a neighbour's target.
        place = np.minimum(
            np.searchsorted(self.sources, np.arange(self.given)), len(self.table) - 1
        )
        target = self.target.rows(place)
        pairs = read_splits(cv, place[:, None], target, groups)
        own = [[np.flatnonzero(np.isin(self.sources, rows)) for rows in pair] for pair in pairs]
        return read_splits(own, self.table.values, self.target, None)


def read_job(
    X: Any,
    y: Any,
    task: Any,
    k: object = None,
    keep: Any = None,
    feature_groups: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    weights_are_counts: bool = False,
    find_gaps: bool = True,
    takes_sparse: bool = True,
    takes_gaps_in_keep: bool = True,
    takes_several: bool = False,
) -> Job:
    X = as_rows(X)
    constraints = read_constraints(X, keep, feature_groups)
    table = read_table(X, constraints.keep.tolist(), find_gaps)
    table = table if takes_sparse and task != "reconstruction" else table.dense()
    rows, columns = table.shape
    options = {"sample_weight": sample_weight, "groups": groups, "time": time}
    as_given = {name: each for name, each in options.items() if each is not None}
    require_aligned(X, y=y, **as_given)
    weights = None if sample_weight is None else read_weights(sample_weight, rows)
    is_wanted = np.ones(rows, bool) if weights is None else weights > 0
    has_gap = np.zeros(rows, bool) if takes_gaps_in_keep else _gaps_in(table, constraints.keep)
    is_wanted &= ~has_gap
    target = _read_y(y, table, task, is_wanted, takes_several)
    is_used = is_wanted if target.is_used is None else target.is_used
    sources, unlabelled = np.flatnonzero(is_used), int(np.sum(is_wanted & ~is_used))
    if weights is not None and weights_are_counts:
        cases = _cases(weights[sources], columns)
        sources, target = sources[cases], target.rows(cases)
        # The cells of an aggregated table are alike, and yet no groups.
        weights, groups = None, False if groups is None and not has_labels(table) else groups
    if target.is_used is not None or len(sources) != rows:
        table, weights = table.rows(sources), None if weights is None else weights[sources]
    groups, time = read_groups_and_times(groups, time, rows, sources)
    count = None if k is None else count_to_keep(k, columns)
    if count is not None:
        count = max(count, len(constraints.keep))
    return Job(
        table, target, count, constraints, weights, sources,
        given=rows, unlabelled=unlabelled, groups=groups, times=time, as_given=as_given,
        incomplete=int(has_gap.sum()),
    )  # fmt: skip


def _read_y(y: Any, table: Table, task: Any, is_wanted: Array, takes_several: bool) -> Target:
    if not takes_several:
        if isinstance(y, Target):
            raise ValueError("this method takes one target; only the gates take several")
    elif isinstance(y, Target):
        return replace(y.rows(is_wanted), is_used=None if is_wanted.all() else is_wanted)
    elif task == "reconstruction":  # Any y is ignored, since a pipeline passes it on.
        if is_wanted.all():
            return own_target(table)
        return replace(own_target(table.rows(np.flatnonzero(is_wanted))), is_used=is_wanted)
    elif task != "survival" and (columns := target_columns(y)):
        return read_several(columns, target_names(y, len(columns)), len(table), task, is_wanted)
    else:
        check_task(task, (*TASKS, "reconstruction"))
    return read_target(y, len(table), task, is_wanted)


def read_complete(X: Any, y: Any, task: str, groups: Any = None, time: Any = None) -> Job:
    """For a method that takes only numbers, with no gaps."""
    matrix, constraints = read_features(X), read_constraints(X, None, None)
    table = X if isinstance(X, Table) else Table(matrix, column_labels(X))
    require_aligned(X, y=y, groups=groups, time=time)
    rows, target = np.arange(len(matrix)), read_target(y, len(matrix), task)
    groups, time = read_groups_and_times(groups, time, len(rows), rows)
    return Job(table, target, None, constraints, None, rows, len(rows), 0, groups, time)


def _gaps_in(table: Table, keep: Array) -> Array:
    """The rows that cannot be adjusted for `keep`. In them, its proxies would seem to matter."""
    values = dense(table.values[:, keep])
    blank = [at in table.readings and "" in table.readings[at].labels[:1] for at in keep.tolist()]
    gaps = np.isnan(values) | ((values == 0) & np.array(blank, bool))  # A category's first level.
    if (has_gap := gaps.any(axis=1)).mean() > 0.5:
        raise ValueError(
            f"with fdr, rows that have a gap in a column of keep are left out, and that is most of "
            f"them: {table.names[keep[gaps.sum(axis=0).argmax()]]!r} has the most gaps"
        )
    return np.asarray(has_gap)


def _cases(counts: Array, columns: int) -> Array:
    """Each row as often as it counts. If they would fill the memory, a fair sample of the cases."""
    for row in np.flatnonzero(counts % 1):
        raise ValueError(f"weights that are counts must be whole numbers, not {counts[row]}")
    most = max(_MOST_CASE_CELLS // max(columns, 20), _FEWEST_CASES, 2 * len(counts))
    drawn = in_proportion(counts, int(min(most, counts.sum())))
    return np.sort(np.append(drawn, np.delete(np.arange(len(counts)), drawn)))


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
        weights = as_cells(given).astype(float)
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
