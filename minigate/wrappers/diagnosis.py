"""Each column's correlation beside its p-value, and what the two together advise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from minigate.autograd import Array
from minigate.stats.blocks import Blocks
from minigate.stats.columns import Standardiser
from minigate.stats.filters import correlations
from minigate.stats.folds import Split
from minigate.stats.least_squares import least_squares
from minigate.stats.pruning import strongest_first

from .judges import LinearJudge

_INFLATED = 5.0  # A variance inflation that can hide a useful column.
_ALIKE = 0.3  # The least correlation between partners.


@dataclass(frozen=True)
class Findings:
    """Each has an entry for each column."""

    correlations: Array
    pvalues: Array
    readings: Array
    keep: Array
    partners: Array  # −1 for none.


def examine(
    X: Array,
    y: Array,
    threshold: float,
    alpha: float,
    splits: Callable[[], Sequence[Split]],
    groups: Array | None,
) -> Findings:
    order, r = strongest_first(X, y[None]), correlations(X, y)
    fit, back = least_squares(X[:, order], y, True, groups), 1 + np.argsort(order)
    p, (scale, scaled) = fit.pvalues[back], Standardiser.learn(X)
    strong, significant, dependent = np.abs(r) > threshold, p < alpha, np.isnan(p) & scale.varies

    doubtful = ~significant & (strong | dependent | (fit.vif[back] > _INFLATED))
    keep, partners = significant, np.full(len(r), -1)
    if doubtful.any():
        judge = LinearJudge(scaled, Blocks.single(len(r)), y, False, splits())
        keep = _settle(judge, doubtful, significant)
    # A weak column counts as collinear only if its likeness to others hid its worth.
    collinear = doubtful & (strong | dependent | keep)
    for column in np.flatnonzero(collinear):
        likeness = np.abs(scaled[:, column] @ scaled) / len(y) * (keep != keep[column])
        partners[column] = likeness.argmax() if likeness.max() > _ALIKE else -1
    kinds = [significant & strong, significant, collinear]
    readings = np.select(kinds, ["useful", "suppressor", "collinear"], "no linear evidence")
    return Findings(r, p, readings, keep, partners)


def _settle(judge: LinearJudge, doubtful: Array, significant: Array) -> Array:
    """Drop doubtful columns, the least missed first, while the rest cover for them."""
    judge.fit(np.flatnonzero(doubtful | significant))
    while doubtful[judge.columns].any():
        scores = judge.without_each()
        least_missed = np.where(doubtful[judge.columns], scores.mean(axis=0), -np.inf).argmax()
        losses = judge.scores - scores[:, least_missed]
        if losses.mean() > judge.luck(losses):
            break
        judge.drop(np.array([least_missed]))
    return np.isin(np.arange(len(doubtful)), judge.columns)
