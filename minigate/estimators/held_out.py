"""What some sets of columns score on the held-out rows of one fold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data
from minigate.prediction import MOST_ROWS, SetPredictor
from minigate.stats.blocks import Blocks
from minigate.stats.folds import Split
from minigate.stats.mixed import Expansion
from minigate.stats.sparse import is_sparse
from minigate.stats.structure import Structure
from minigate.table import Job, Table

from .built_in_models import as_estimator
from .own_model import EstimatorJudge, Scorer
from .scoring import Metric
from .several_scores import pooled_r_squared

_ALWAYS_COLUMNS = 1024
_MOST_CELLS = 20_000_000
_LEAST_ROWS = 300  # The model's own records take as much room for a column as so many rows.


def can_score_all(table: Table) -> bool:
    """Whether a model on all columns is small enough to be fitted as a baseline."""
    rows, columns = table.shape
    if is_sparse(table.values):
        return max(rows, _LEAST_ROWS) * columns <= _MOST_CELLS
    return columns <= max(_ALWAYS_COLUMNS, _MOST_CELLS / np.clip(rows, _LEAST_ROWS, MOST_ROWS))


def score_sets(
    job: Job, split: Split, sets: Sequence[Array], metric: Metric, seed: int, estimator: Any = None
) -> Array:
    """The score of each set. Equal sets get equal scores, in whatever order their columns come."""
    keys = [tuple(np.sort(each).tolist()) for each in sets]
    # The largest goes first, since it is the one that may be refused.
    distinct = sorted(set(keys), key=lambda key: (-len(key), key))
    columns = [np.array(key, np.intp) for key in distinct]
    scorer = metric.scorer
    if metric.each:
        scores = _target_by_target(job, split, columns, metric, seed, estimator)
    elif job.target.parts:
        scores = pooled_r_squared(job, split, columns, _inner(job, split), seed)
    elif estimator is None:
        scores = _with_built_in_model(job, split, columns, scorer, seed)
    else:
        scores = [_with_own_model(job, split, each, scorer, estimator) for each in columns]
    return np.array([scores[distinct.index(key)] for key in keys])


def _target_by_target(
    job: Job, split: Split, sets: list[Array], metric: Metric, seed: int, estimator: Any
) -> list[float]:
    """The mean over the targets that this fold can score."""
    union, scores = np.unique(np.concatenate(sets)), []
    places = [np.searchsorted(union, each) for each in sets]
    for at, own in enumerate(metric.each):
        one = job.for_target(at, union)
        train, held = (np.flatnonzero(np.isin(one.sources, rows)) for rows in split)
        if all(len(np.unique(one.target.values[rows])) > 1 for rows in (train, held)):
            scores.append(score_sets(one, (train, held), places, own, seed, estimator))
    if not scores:
        raise ValueError("in one fold, no target varies among the held-out rows; use fewer folds")
    return list(np.mean(scores, axis=0))


def _with_own_model(job: Job, split: Split, columns: Array, scorer: Scorer, model: Any) -> float:
    part = job.table.only(columns).dense()
    # A gap that only a held-out row has must be filled too.
    inputs = Expansion.learn(part.values[split[0]], part.kinds, part.gappy)(part.values)
    each, y = Blocks.single(inputs.shape[1]), job.target.for_models
    judge = EstimatorJudge(model, scorer, inputs, each, y, [split], job.weights)
    return float(judge.score(np.arange(len(each)))[0])


def _with_built_in_model(
    job: Job, split: Split, sets: list[Array], scorer: Scorer, seed: int
) -> list[float]:
    (train, held), union, target = split, np.unique(np.concatenate(sets)), job.target
    part, places = job.table.only(union).dense(), [np.searchsorted(union, each) for each in sets]
    y, classes = target.for_models[train], None
    if target.is_classification:
        classes, y = np.unique(y, return_inverse=True)
    weights = None if job.weights is None else job.weights[train]
    # The model gets the training rows alone, so no held-out target can shape an encoding.
    data = Data(part.values[train], part.kinds, y, target.task, weights, _inner(job, split))
    predictor, X = SetPredictor(data, places, np.random.default_rng(seed)), part.values[held]
    options = {} if job.weights is None else {"sample_weight": job.weights[held]}

    def score(at: int, known: Array) -> float:
        own = X[:, places[at]]

        def predict(rows: Array) -> Array:
            if rows is own:
                return known
            # A user's scorer may ask about other rows. The other columns are masked anyway.
            whole = np.tile(X[:1].astype(float), (len(rows), 1))
            whole[:, places[at]] = rows
            return predictor(whole)[at]

        model = as_estimator(predict, target.task, classes)
        return float(scorer(model, own, target.for_models[held], **options))

    return [score(at, known) for at, known in enumerate(predictor(X))]


def _inner(job: Job, split: Split) -> Structure:
    """How the model should split its training rows: as the held-out ones were split off."""
    structure, groups, (train, held) = job.structure, job.structure.groups, split
    if groups is not None and np.isin(groups[held], groups[train]).mean() > 0.5:
        return Structure(train)
    return replace(structure.take(train), identifier=None, clock=None)
