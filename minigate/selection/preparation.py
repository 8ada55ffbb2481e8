"""From a table and its target to a `Problem`: which rows, and on what scale."""

from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.nn.survival import martingale_residuals, ranked_times
from minigate.nn.tasks import REGRESSION, SURVIVAL, Task, class_targets, outputs_for
from minigate.stats.ranks import blocks

from .placement import placed
from .problem import Problem, SurvivalProblem
from .rows import choose_rows
from .scaling import describe
from .surprise import directions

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
        return self._replace(X=self.X[:, columns], kinds=self.kinds[columns])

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


def prepare(data: Data, max_rows: int, rng: np.random.Generator) -> tuple[Problem, Array]:
    """Return the problem, and the positions in X of its columns: those that are not constant."""
    X, kinds, y = data.X, data.kinds, data.y
    strata = _survival_strata(y, max_rows) if data.task == "survival" else y
    rows, weights = choose_rows(X, y, strata, data.weights, max_rows, rng)
    task, target = data.target(rows)
    parts = directions(target, _PARTS)

    shape, varying, filled = (X.shape[1], len(rows)), np.empty(X.shape[1], np.intp), 0
    values, ranks = np.empty(shape, np.float32), np.empty(shape, np.float32)
    order = np.empty(shape, np.min_scalar_type(len(rows)))
    for block in blocks(*shape):
        described = describe(placed(X[rows, block], kinds[block], parts, len(kinds))[0].T)
        varies = np.flatnonzero(np.ptp(described[1], axis=1))
        room, filled = slice(filled, filled + len(varies)), filled + len(varies)
        values[room], ranks[room], order[room] = (each[varies] for each in described)
        varying[room] = block.start + varies

    if data.task == "classification":
        weights = weights * np.bincount(y[rows], weights)[y[rows]] ** -0.5
    fields = values[:filled], ranks[:filled], order[:filled], target, weights / weights.mean(), task
    if data.task == "survival":
        return SurvivalProblem(*fields, ranked_times(y[rows]).astype(np.float32)), varying[:filled]
    return Problem(*fields), varying[:filled]


def as_numbers(data: Data) -> Array:
    """The whole table with its categories, dates and gaps placed, for a method such as trees."""
    rows = np.random.default_rng(0).permutation(len(data.y))
    return placed(data.X[rows], data.kinds, data.parts(rows), len(data.kinds))[0][np.argsort(rows)]


def _survival_strata(y: Array, most: int) -> Array:
    """Events are favoured only if few would be drawn: that flatters columns tied to censoring."""
    is_event = y[:, 1] > 0
    return np.asarray(is_event & (is_event.mean() * most < _FEW_EVENTS))
