"""What every predictor learns from: a sample of the rows as numbers, and their target."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minigate.autograd import Array, constant
from minigate.encoding import Data, choose_rows
from minigate.nn import MLP, AdamW
from minigate.nn.survival import ranked_times
from minigate.nn.tasks import REGRESSION, SURVIVAL, Task, class_targets, outputs_for
from minigate.stats.columns import Standardiser
from minigate.stats.structure import Structure

from .encoding import Numbering

MOST_ROWS = 30_000
RATE = 0.01
_FOLDS = 6
_BATCH = 128
_ROWS_AT_FULL_DECAY = 1000


@dataclass(frozen=True)
class Lesson:
    """A baseline is added to a model's outputs. It is the best guess that uses no column."""

    number: Numbering
    X: Array
    task: Task
    target: Array
    target_scale: Standardiser | None  # For regression.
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
            scale, target = Standardiser.learn(seen[:, None])
            task, baselines = REGRESSION, [np.average(target, axis=0, weights=weights)] * 3
        return cls(number, X, task, target, scale, structure, folds, weights, draws, *baselines)

    def new_network(self, inputs: int, rng: np.random.Generator) -> tuple[MLP, AdamW]:
        network = MLP(inputs, (64, 32), len(self.baseline), rng, first_scale=0.3)
        network.weights[-1].data *= 0.1  # Start close to the baseline: on noise, it is the best.
        decay = min(2, _ROWS_AT_FULL_DECAY / len(self.target))
        return network, AdamW(network.parameters(), RATE, decay, (0.9, 0.99), np.float32)

    def batches(self, held: Array, steps: int, rng: np.random.Generator) -> Array:
        """The rows of each step. None is among those that `held` marks."""
        draws, rows = self.draws * ~held, len(self.target)
        return rng.choice(rows, (steps, min(_BATCH, rows)), p=draws / draws.sum())

    def held_out_loss(self, outputs: Array, target: Array) -> float:
        outputs = outputs + self.held_out_baseline.astype(np.float32)
        return self.task.loss(constant(outputs), constant(target)).item()


def logits(counts: Array) -> Array:
    return np.asarray(np.diff(np.log(counts)) if len(counts) == 2 else np.log(counts))


def for_users(predictions: Array, task: Task, target_scale: Standardiser | None) -> Array:
    """A number or log hazard for each row or, for classes, a chance for each class."""
    if target_scale:
        return target_scale.undo(predictions)[:, 0]
    if task.name == "survival":
        return predictions[:, 0]
    return np.hstack([1 - predictions, predictions]) if predictions.shape[1] == 1 else predictions
