"""From a selection's evidence and its table to a summary."""

from collections.abc import Sequence

import numpy as np

from minigate.autograd import Array
from minigate.nn.survival import martingale_residuals
from minigate.selection import Evidence
from minigate.stats.columns import TINY, Standardiser, indicators
from minigate.stats.filters import correlations, pearson, several_inputs
from minigate.stats.mixed import ROWS_FOR_FLAGS
from minigate.table import Job, Table, Target

from .notes import leakage_notes, leaking, row_notes, set_aside_notes
from .summary import ColumnEvidence, Summary


class Findings:
    """What a summary is made from. Most of it is worked out only if someone asks."""

    def __init__(
        self, job: Job, ranking: Array, k: int, evidence: Evidence, about: Sequence[str] = ()
    ):
        kept = ranking[:k]
        self._names, self._kept, self._evidence = job.table.names, kept.tolist(), evidence
        self._correlations = _correlations(job, kept)
        parts = () if job.target.task == "reconstruction" else job.target.parts
        self.targets = tuple(each.name for each in parts) if job.target.parts else None
        self._notes = (
            *about,
            *[job.structure.note] * bool(job.structure.note),
            *row_notes(job),
            *set_aside_notes(job.table.set_aside),
            *leakage_notes(leaking(job, ranking)),
        )

    def summary(self) -> Summary:
        names, (findings, pairs) = self._names, self._evidence.findings(self._kept)
        columns = (
            ColumnEvidence(
                names[column],
                column,
                each.drop,
                float(correlation),
                each.role,
                tuple(names[partner] for partner in each.partners),
                tuple(names[other] for other in each.stand_ins),
                tuple(each.stand_ins.values()),
                each.drop_error,
                each.p_value,
                each.q_value,
                tuple((self.targets or names)[at] for at in each.serves),
            )
            for column, correlation, each in zip(
                self._kept, self._correlations, findings, strict=True
            )
        )
        interactions = tuple((names[a], names[b]) for a, b in pairs)
        left_out = tuple(names[at] for at in self._evidence.left_out)
        return Summary(tuple(columns), self._notes, interactions, left_out, self.targets)


def _correlations(job: Job, kept: Array) -> Array:
    """Of several targets, with the one for which it is largest in size."""
    if job.target.task == "reconstruction":
        return np.full(len(kept), np.nan)
    table = job.table.only(kept)
    if not job.target.parts:
        return _plain_correlations(table, job.target, job.weights)
    found = []
    for target, rows in map(job.target.only, range(len(job.target.parts))):
        weights = None if job.weights is None else job.weights[rows]
        found.append(_plain_correlations(table.rows(rows), target, weights))
    return np.array(found)[np.abs(found).argmax(axis=0), np.arange(len(kept))]


def _plain_correlations(table: Table, target: Target, weights: Array | None) -> Array:
    """On the rows with no gap. For survival, with having the event sooner than expected."""
    table = table.dense() if len(table.gappy) else table
    if len(table) > ROWS_FOR_FLAGS and (table.kinds > 0).any():
        rows = np.random.default_rng(0).choice(len(table), ROWS_FOR_FLAGS, replace=False)
        table, target = table.rows(rows), target.rows(rows)
        weights = None if weights is None else weights[rows]
    X, y, classes = table.values, target.values, 0
    if not X.shape[1]:
        return np.zeros(0)
    if target.task == "survival":
        y = martingale_residuals(np.zeros((len(y), 1)), y)[:, 0]
    if target.classes is not None:
        classes = len(target.classes)
    if weights is not None:
        columns = (table.only(np.array([at])).dense() for at in np.arange(X.shape[1]))
        return np.array([_weighted_correlation(each, y, classes, weights) for each in columns])

    def plain(X: Array, y: Array) -> Array:
        if classes > 2 and len(levels := np.unique(y)) > 1:
            return pearson(X, np.searchsorted(levels, y), is_classification=True).scores
        return correlations(X, y)

    found = plain(X, y)
    for column in table.gappy:
        known = ~np.isnan(X[:, column])
        found[column] = plain(X[known, column, None], y[known])[0] if known.any() else 0
    for column in np.flatnonzero(table.kinds > 0):
        category = table.only(np.array([column]))
        inputs = category.expansion()(category.values)
        found[column] = several_inputs(inputs, y, classes, is_anova=False)[0]
    return found


def _weighted_correlation(column: Table, y: Array, classes: int, weights: Array) -> float:
    """The same figure as without weights."""
    X, is_category = column.values, column.kinds[0] > 0
    if not (known := ~np.isnan(X[:, 0])).any():
        return 0.0
    X, weights = column.expansion()(X) if is_category else X[known], weights[known]
    targets, shares = indicators(y).T if classes else y[:, None], weights / weights.sum()
    scaled = (Standardiser.learn(each)[1] for each in (X, targets[known]))
    X, targets = ((each - shares @ each) * np.sqrt(shares)[:, None] for each in scaled)
    slopes = np.linalg.lstsq(X, targets / (np.linalg.norm(targets, axis=0) + TINY))[0]
    size = np.linalg.norm(X @ slopes, axis=0).max()
    if is_category:  # Less what so many levels fit by chance.
        chance = min(X.shape[1] * (shares @ shares), 0.999)
        return float(np.sqrt(max(size**2 - chance, 0) / (1 - chance)))
    return float(size if classes > 2 else size * np.sign(slopes[0, 0]))
