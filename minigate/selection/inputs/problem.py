"""A table and its target, in the form that races and scans work on."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from minigate.autograd import Array
from minigate.nn.correlated import NEAR_COPY
from minigate.nn.survival import explained_risk, martingale_residuals
from minigate.nn.tasks import Task
from minigate.stats.ranks import slices

from .scaling import waves


@dataclass(frozen=True)
class Problem:
    """`values`, `twice_ranks` and `order` are stored column by column: their shape is (d, n)."""

    values: Array  # Mean 0 and variance 1. Columns with long tails are given as normal scores.
    twice_ranks: Array  # As small whole numbers, which saves memory. Ties share their middle rank.
    order: Array  # The rows, from the smallest value to the largest.
    target: Array  # One row for each example: a scaled number, 0 or 1, or a one-hot class.
    weights: Array  # How often each row is drawn, on average once. Rare classes count for more.
    task: Task
    unseen: int = field(default=0, kw_only=True)  # The columns that were screened out.

    @property
    def columns(self) -> int:
        return len(self.values)

    @property
    def tested(self) -> int:
        """How many columns had a chance to look useful by luck."""
        return self.columns + self.unseen

    @property
    def rows(self) -> int:
        return len(self.target)

    @property
    def loss_target(self) -> Array:
        """What the task's loss compares a network's outputs with."""
        return self.target

    def residual(self, outputs: Array) -> Array:
        """What these outputs, for the first rows, leave of the target."""
        return np.asarray(self.target[: len(outputs)] - self.task.predictions(outputs))

    def error(self, outputs: Array) -> float:
        """The same, as a share of the target's variance."""
        whole = self.target[: len(outputs)].var(axis=0).sum()
        return float(self.residual(outputs).var(axis=0).sum() / (whole + 1e-12))

    def share_of_target(self, residual: Array) -> float:
        """The part of the target's variance that this residual holds, from 0 to 1."""
        return min(1.0, float(residual.var(axis=0).sum() / self.target.var(axis=0).sum()))

    def curves(self, columns: Array, frequencies: range) -> Array:
        """cos(jπ·rank), centred, for each column and frequency j. The shape is (columns, j, n)."""
        curves = waves(self.twice_ranks[columns] * np.float32(0.5 / self.rows), frequencies)
        curves -= curves.mean(axis=2, keepdims=True)
        return curves

    def additive_residual(self, columns: Array) -> Array:
        """What a sum of lines and gentle curves in these columns leaves of the target."""
        bends = self.curves(columns, range(2, 2 + self._bends(columns)))
        return unexplained(self.target, bends.reshape(-1, self.rows).T, self.values[columns].T)

    def noise_share(self, columns: Array) -> float:
        """The share of the target in that residual, allowing for what such a sum fits by chance."""
        by_chance = min(len(columns) * (1 + self._bends(columns)) / self.rows, 0.5)
        return min(1.0, self.share_of_target(self.additive_residual(columns)) / (1 - by_chance))

    def _bends(self, columns: Array) -> int:
        return min(3, self.rows // (15 * max(len(columns), 1)))

    def take(self, columns: Array) -> Self:
        """The same target, with these columns only."""
        values, ranks, order = self.values[columns], self.twice_ranks[columns], self.order[columns]
        return replace(self, values=values, twice_ranks=ranks, order=order, unseen=0)

    def overlaps(self, some: Array | slice, others: Array | slice) -> Array:
        """The size of the correlation of each of some columns with each of the others."""
        return np.asarray(np.abs(self.values[some] @ self.values[others].T) / self.rows)

    def without_copies(self, columns: Array, most: int, alike: float = NEAR_COPY) -> Array:
        """The first `most` of these columns that are not near copies of an earlier one."""
        distinct: list[int] = []
        taken = np.empty((min(most, len(columns)), self.rows), np.float32)
        for batch in slices(len(columns), self.rows):
            values = self.values[columns[batch]]
            limit = alike * self.rows
            is_copy: Array = np.asarray(
                (np.abs(values @ taken[: len(distinct)].T) > limit).any(axis=1)
            )
            for at, column in enumerate(columns[batch]):
                if len(distinct) == most:
                    return np.array(distinct, np.intp)
                if not is_copy[at]:
                    is_copy[at:] |= np.abs(values[at:] @ values[at]) > limit
                    taken[len(distinct)] = values[at]
                    distinct.append(column)
        return np.array(distinct, np.intp)

    def with_copies(self, ranking: Array, count: int) -> Array:
        """The ranking, with each column followed by its near copies, as far as `count` places."""
        head = ranking[:0]
        while len(head) < count:
            overlaps = np.abs(self.values @ self.values[ranking[len(head)]])[ranking]
            head = unique(head, ranking[len(head), None], ranking[overlaps > NEAR_COPY * self.rows])
            ranking = unique(head, ranking)
        return ranking


@dataclass(frozen=True)
class SurvivalProblem(Problem):
    """Scans explain `target`, each row's event less its expectation. Networks see `times`."""

    times: Array  # Each row's place in time, and whether it ended in an event.

    @property
    def loss_target(self) -> Array:
        return self.times

    def residual(self, outputs: Array) -> Array:
        return martingale_residuals(outputs, self.times[: len(outputs)])

    def error(self, outputs: Array) -> float:
        # These residuals keep their variance however good the model is, so the likelihood judges.
        return 1 - explained_risk(outputs, self.times[: len(outputs)])


def unique(*lists: Array) -> Array:
    """Each column once, in order of first appearance."""
    joined = np.concatenate(lists)
    return joined[np.sort(np.unique(joined, return_index=True)[1])]


def unexplained(target: Array, *predictors: Array) -> Array:
    """The least-squares residual. Of more than n/2 predictors, only the last n/2 are used."""
    rows = len(target)
    basis = np.hstack([*predictors, np.ones((rows, 1))])[:, -(rows // 2) :]
    gram = basis.T @ basis + 1e-6 * rows * np.eye(basis.shape[1])
    return np.asarray(target - basis @ np.linalg.solve(gram, basis.T @ target), np.float32)
