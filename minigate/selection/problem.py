"""A table and its target, in the form that races and scans work on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from minigate.autograd import Array
from minigate.nn import Loss, cross_entropy, logistic_loss, mse

from .scaling import blocks, describe

_NEAR_COPY = 0.95  # A correlation.


@dataclass(frozen=True)
class Problem:
    """`values`, `ranks` and `order` are stored column by column: their shape is (d, n)."""

    values: Array  # Mean 0 and variance 1. Columns with long tails are given as normal scores.
    ranks: Array  # From 0 to 1. Ties share their middle rank.
    order: Array  # The rows, from the smallest value to the largest.
    target: Array  # One row for each example: a scaled number, 0 or 1, or a one-hot class.
    weights: Array  # How often each row is drawn, on average once. Rare classes count for more.
    is_classification: bool

    @property
    def columns(self) -> int:
        return len(self.values)

    @property
    def rows(self) -> int:
        return len(self.target)

    @property
    def loss(self) -> Loss:
        if not self.is_classification:
            return mse
        return logistic_loss if self.target.shape[1] == 1 else cross_entropy

    def predictions(self, outputs: Array) -> Array:
        """A network's outputs, on the target's scale."""
        if not self.is_classification:
            return outputs
        return np.asarray(expit(outputs) if outputs.shape[1] == 1 else softmax(outputs, axis=1))

    def share_of_target(self, residual: Array) -> float:
        """The part of the target's variance that this residual holds, from 0 to 1."""
        return min(1.0, float(residual.var(axis=0).sum() / self.target.var(axis=0).sum()))

    def curves(self, columns: Array, frequencies: range) -> Array:
        """cos(jπ·rank), centred, for each column and frequency j. The shape is (columns, j, n)."""
        angles = np.pi * np.array(frequencies, np.float32)[:, None]
        curves: Array = np.cos(angles * self.ranks[columns, None])
        curves -= curves.mean(axis=2, keepdims=True)
        return curves

    def additive_residual(self, columns: Array) -> Array:
        """What a sum of lines and gentle curves in these columns leaves of the target."""
        bends = self.curves(columns, range(2, 2 + min(3, self.rows // (15 * len(columns)))))
        return unexplained(self.target, bends.reshape(-1, self.rows).T, self.values[columns].T)

    def without_copies(self, columns: Array, most: int) -> Array:
        """The first `most` of these columns that are not near copies of an earlier one."""
        distinct: list[int] = []
        taken = np.empty((min(most, len(columns)), self.rows), np.float32)
        for batch in blocks(len(columns), self.rows):
            values = self.values[columns[batch]]
            limit = _NEAR_COPY * self.rows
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


def prepare(
    X: Array, y: Array, is_classification: bool, max_rows: int, rng: np.random.Generator
) -> tuple[Problem, Array]:
    """Return the problem, and the positions in X of its columns: those that are not constant."""
    rows = _sample_rows(y, max_rows, rng)
    y, shape = y[rows], (X.shape[1], len(rows))
    values, ranks = np.empty(shape, np.float32), np.empty(shape, np.float32)
    order = np.empty(shape, np.min_scalar_type(len(rows)))
    for block in blocks(*shape):
        values[block], ranks[block], order[block] = describe(X[rows, block].T)
    varying = np.flatnonzero(np.ptp(ranks, axis=1))
    if len(varying) < X.shape[1]:
        values, ranks, order = values[varying], ranks[varying], order[varying]

    if is_classification:
        target = y[:, None] if y.max() == 1 else y[:, None] == np.arange(y.max() + 1)
        weights = np.bincount(y)[y] ** -0.5
    else:
        target, weights = describe(y[None])[0].T, np.ones(len(y))
    target, weights = target.astype(np.float32), weights / weights.mean()
    return Problem(values, ranks, order, target, weights, is_classification), varying


def _sample_rows(y: Array, most: int, rng: np.random.Generator) -> Array:
    """Shuffled rows, so that the order within ties says nothing about the target.

    Past `most` rows, common values of the target give up theirs first, and rare ones survive.
    """
    rows = np.arange(len(y))
    if len(y) > most:
        _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        rows = np.argpartition(rng.exponential(size=len(y)) * counts[codes], most)[:most]
    return rng.permutation(rows)
