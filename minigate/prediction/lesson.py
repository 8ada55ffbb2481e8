"""What every predictor learns from: a sample of the rows as numbers, and their target."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minigate.autograd import Array, constant
from minigate.encoding import Data, choose_rows
from minigate.nn.survival import ranked_times
from minigate.nn.tasks import REGRESSION, SURVIVAL, Task, class_targets, outputs_for
from minigate.stats.columns import Standardiser
from minigate.stats.structure import Structure

from .encoding import Numbering

MOST_ROWS = 30_000
_FOLDS = 6


@dataclass(frozen=True)
class Lesson:
    """A baseline is added to a model's outputs. It is the best guess that uses no column."""

    number: Numbering
    X: Array
    task: Task
    target: Array
    target_scale: Standardiser | None  # For regression.
    least: float | None  # 0 for a number that is never negative.
    structure: Structure
    folds: Array  # For each row. A model holds one out, to tell when to stop.
    weights: Array
    draws: Array  # How often each row is drawn into a batch.
    baseline: Array  # For new rows.
    batch_baseline: Array
    held_out_baseline: Array

    @classmethod
    def learn(cls, data: Data, most_rows: int, rng: np.random.Generator) -> Self:
        y, scale = data.y, None
        strata = y if data.task == "classification" else np.zeros(len(y))
        rows, weights = choose_rows(data, strata, most_rows, rng)
        seen, structure, draws = y[rows], data.structure_of(rows), weights
        if structure.identifier is not None or structure.clock is not None:
            # It was kept for rows like those seen, so such are held out.
            structure = Structure(rows)
        X, parts = data.X[rows].astype(np.float64), data.components(rows)
        number, X = Numbering.learn(X, data.kinds, parts, structure)
        folds = structure.folds(_FOLDS, seen.reshape(len(seen), -1)[:, -1])
        if data.task == "classification":
            counts, sampled = np.bincount(y, data.weights), np.bincount(seen, weights)
            task, target = class_targets(seen, outputs_for(len(counts)))
            # Rare classes are drawn more often. That moves only the baseline, which is put back.
            draws = weights * sampled[seen] ** -0.5
            baselines = [logits(each) for each in (counts, sampled**0.5, np.bincount(seen))]
        elif data.task == "survival":
            task, target, baselines = SURVIVAL, ranked_times(seen), [np.zeros(1)] * 3
        else:
            scale, target = Standardiser.learn(seen.reshape(len(seen), -1))
            task, baselines = REGRESSION, [np.average(target, axis=0, weights=weights)] * 3
        least = 0.0 if scale and y.min() >= 0 else None
        learned = number, X, task, target, scale, least
        return cls(*learned, structure, folds, weights, draws, *baselines)

    def held_out_loss(self, outputs: Array, target: Array) -> float:
        outputs = outputs + self.held_out_baseline.astype(np.float32)
        return self.task.loss(constant(outputs), constant(target)).item()


def logits(counts: Array) -> Array:
    return np.asarray(np.diff(np.log(counts)) if len(counts) == 2 else np.log(counts))
