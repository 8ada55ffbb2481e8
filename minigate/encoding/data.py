"""A mixed table with its target, and that target as numbers."""

from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.nn.survival import martingale_residuals, ranked_times
from minigate.nn.tasks import REGRESSION, SURVIVAL, Task, class_targets, outputs_for
from minigate.stats.sparse import dense
from minigate.stats.structure import Structure

from .placement import placed
from .scaling import describe
from .targets import scaled

_MOST_COMPONENTS = 32
_FEW_EVENTS = 1000
_MOST_EXACT = 400  # Columns. An eigendecomposition of more would be slow.


class Data(NamedTuple):
    """A mixed table (see stats/mixed.py). Classes are coded from 0; survival is time and event."""

    X: Array
    kinds: Array
    y: Array
    task: str
    weights: Array | None = None  # Above 0.
    structure: Structure | None = None  # None for independent rows.
    is_label: Array | None = None  # If y has several targets, whether each is of classes.
    sources: Array | None = None  # For reconstruction, the column of X that each target is.

    def structure_of(self, rows: Array) -> Structure:
        return Structure(rows) if self.structure is None else self.structure.take(rows)

    def only(self, columns: Array) -> Data:
        structure = None if self.structure is None else self.structure.for_columns(columns)
        X, kinds = dense(self.X[:, columns]), self.kinds[columns]
        return self._replace(X=X, kinds=kinds, structure=structure)

    def target(self, rows: Array) -> tuple[Task, Array]:
        """A scaled number, classes as 0 or 1, or each row's event less its expectation."""
        y = self.y[rows]
        if self.is_label is not None:
            return REGRESSION, scaled(y, self.is_label)[0].T
        if self.task == "survival":
            risks, times = np.zeros((len(y), 1), np.float32), ranked_times(y).astype(np.float32)
            return SURVIVAL, martingale_residuals(risks, times)
        if self.task == "regression":
            return REGRESSION, describe(y[None])[0].T
        task, target = class_targets(y, outputs_for(self.y.max() + 1))
        return task, target.astype(np.float32)

    def strata(self, most: int) -> Array:
        """What a sample of `most` rows favours the rare values of."""
        if self.is_label is not None:
            return np.zeros(len(self.y)) if self.task == "reconstruction" else rarest_label(self)
        if self.task != "survival":
            return self.y
        # Events are favoured only if few would be drawn: that flatters columns tied to censoring.
        is_event = self.y[:, 1] > 0
        return np.asarray(is_event & (is_event.mean() * most < _FEW_EVENTS))

    def components(self, rows: Array) -> Array:
        return components(self.target(rows)[1])

    def as_numbers(self) -> Array:
        """The whole table with its categories, dates and gaps placed, for a method like trees."""
        rows = np.random.default_rng(0).permutation(len(self.y))
        parts, structure = self.components(rows), self.structure_of(rows)
        numbers = placed(self.X[rows], self.kinds, parts, len(self.kinds), structure)[0]
        return np.asarray(numbers[np.argsort(rows)])


def rarest_label(data: Data) -> Array:
    """Of several targets, each row's rarest class or measurement, as a code."""
    assert data.is_label is not None
    least = np.full(len(data.y), len(data.y))
    for column, is_label in zip(data.y.T, data.is_label, strict=True):
        known = np.flatnonzero(~np.isnan(column))
        codes = (column[known] * is_label).astype(np.intp)
        least[known] = np.minimum(least[known], np.bincount(codes)[codes])
    return np.asarray(np.log2(least).astype(np.intp))


def components(target: Array, most: int = _MOST_COMPONENTS) -> Array:
    """The target's leading principal components, each a row with mean 0 and variance 1."""
    return np.ascontiguousarray(principal_scores(target, most, whiten=True).T, np.float32)


def principal_scores(target: Array, most: int, whiten: bool = False) -> Array:
    """The same as columns, each with its own variance unless it is whitened."""
    if target.shape[1] > _MOST_EXACT:  # Subspace iteration finds the leading axes.
        centred = (target - target.mean(axis=0)).astype(np.float32, copy=False)
        scores = np.random.default_rng(0).standard_normal((len(target), 2 * most), np.float32)
        for _ in range(4):
            scores = centred @ np.linalg.qr(centred.T @ scores).Q
        target = scores
    centred = target - target.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    strong = np.flatnonzero(variances > max(1e-4 * variances.max(initial=0), 1e-10))[::-1][:most]
    return np.asarray(centred @ (axes[:, strong] / (np.sqrt(variances[strong]) if whiten else 1)))
