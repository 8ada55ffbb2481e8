"""From a table and its target to a `Problem`: which rows, and on what scale."""

from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.nn.survival import martingale_residuals, ranked_times
from minigate.nn.tasks import REGRESSION, SURVIVAL, Task, class_targets, outputs_for
from minigate.selection.scanning.surprise import directions
from minigate.stats.ranks import slices
from minigate.stats.sparse import dense, is_sparse

from .placement import placed
from .problem import Problem, SurvivalProblem
from .rows import choose_rows
from .scaling import describe
from .screening import screen

_FEW_EVENTS = 1000
_PARTS = 32


class Data(NamedTuple):
    """A mixed table (see stats/mixed.py). Classes are coded from 0; survival is time and event."""

    X: Array
    kinds: Array
    y: Array
    task: str
    weights: Array | None = None  # Above 0.

    def only(self, columns: Array) -> "Data":
        return self._replace(X=dense(self.X[:, columns]), kinds=self.kinds[columns])

    def target(self, rows: Array) -> tuple[Task, Array]:
        """What scans explain: normal scores, classes as 0 or 1, or events less those expected."""
        y = self.y[rows]
        if self.task == "survival":
            risks, times = np.zeros((len(y), 1), np.float32), ranked_times(y).astype(np.float32)
            return SURVIVAL, martingale_residuals(risks, times)
        if self.task == "regression":
            return REGRESSION, describe(y[None])[0].T
        task, target = class_targets(y, outputs_for(self.y.max() + 1))
        return task, target.astype(np.float32)

    def parts(self, rows: Array) -> Array:
        return directions(self.target(rows)[1], _PARTS)


def prepare(
    data: Data, max_rows: int, rng: np.random.Generator, wanted: Array | None = None
) -> tuple[Problem, Array]:
    """Return the problem, and the positions in X of its columns.

    Those are all that vary or, of a large sparse table, the `wanted` and the most promising.
    """
    X, kinds, y = data.X, data.kinds, data.y
    strata = _survival_strata(y, max_rows) if data.task == "survival" else y
    columns = np.arange(len(kinds))
    if is_sparse(X):
        columns, leaders = screen(X, data.parts(np.arange(len(y))), max_rows)
        columns = columns if wanted is None else np.union1d(columns, wanted)
        if len(y) > max_rows and len(leaders):  # A sample would leave a rare column too few cells.
            is_filled = (X[:, leaders] != 0).sum(axis=1) > 0
            strata = is_filled + 2 * (strata if data.task != "regression" else 0)
    rows, weights = choose_rows(X, y, strata, data.weights, max_rows, rng)
    task, target = data.target(rows)
    parts = directions(target, _PARTS)
    X = X[:, columns][rows] if is_sparse(X) else X

    shape, varying, filled = (len(columns), len(rows)), np.empty_like(columns), 0
    values, small = np.empty(shape, np.float32), np.min_scalar_type(2 * len(rows))
    ranks, order = np.empty(shape, small), np.empty(shape, small)
    for block in slices(*shape):
        part = dense(X[:, block]) if is_sparse(X) else X[rows, block]
        described = describe(placed(part, kinds[columns[block]], parts, len(kinds))[0].T)
        varies = np.flatnonzero(np.ptp(described[1], axis=1))
        room, filled = slice(filled, filled + len(varies)), filled + len(varies)
        values[room], ranks[room], order[room] = (each[varies] for each in described)
        varying[room] = columns[block][varies]

    if data.task == "classification":
        weights = weights * np.bincount(y[rows], weights)[y[rows]] ** -0.5
    fields = values[:filled], ranks[:filled], order[:filled], target, weights / weights.mean(), task
    unseen = len(kinds) - len(columns)
    if data.task == "survival":
        times = ranked_times(y[rows]).astype(np.float32)
        return SurvivalProblem(*fields, times, unseen=unseen), varying[:filled]
    return Problem(*fields, unseen=unseen), varying[:filled]


def as_numbers(data: Data) -> Array:
    """The whole table with its categories, dates and gaps placed, for a method such as trees."""
    rows = np.random.default_rng(0).permutation(len(data.y))
    return placed(data.X[rows], data.kinds, data.parts(rows), len(data.kinds))[0][np.argsort(rows)]


def _survival_strata(y: Array, most: int) -> Array:
    """Events are favoured only if few would be drawn: that flatters columns tied to censoring."""
    is_event = y[:, 1] > 0
    return np.asarray(is_event & (is_event.mean() * most < _FEW_EVENTS))
