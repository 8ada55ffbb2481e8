"""Trains a few networks on the kept columns. Each is stopped early by held-out rows of its own."""

from dataclasses import dataclass, replace

import numpy as np

from minigate.autograd import Array, constant
from minigate.encoding import Data
from minigate.nn import MLP, EarlyStopping, descend
from minigate.nn.tasks import Task
from minigate.stats.columns import Standardiser

from .encoding import CURVES, ROWS_FOR_CURVES, Encoder, Numbering
from .lesson import MOST_ROWS, RATE, Lesson, for_users

_NETWORKS = 3
_STEPS = 800  # The most for each network.
_STEPS_PER_CHECK = 10
_PATIENCE = 15  # Checks.


@dataclass(frozen=True)
class Predictor:
    number: Numbering
    encode: Encoder
    networks: tuple[MLP, ...]
    baseline: Array  # Added to every output: the best guess that uses no column.
    task: Task
    target_scale: Standardiser | None  # For regression.

    def __call__(self, X: Array) -> Array:
        """A number or log hazard for each row or, for classes, a chance for each class."""
        blocks = np.array_split(X, 1 + len(X) // 8192)
        means = np.concatenate([self._mean(block.astype(np.float64)) for block in blocks])
        return for_users(means, self.task, self.target_scale)

    def _mean(self, X: Array) -> Array:
        # In float64, so that a row's result hardly depends on the rows that come with it.
        inputs = constant(self.encode(self.number(X)).astype(np.float64))
        outputs = [network(inputs).data for network in self.networks] or [np.zeros((len(X), 1))]
        return np.asarray(np.mean([self.task.predictions(o + self.baseline) for o in outputs], 0))


def refit(data: Data, rng: np.random.Generator, effort: float = 1) -> Predictor:
    """Learn to predict the target from all columns."""
    most_rows, steps = max(3000, round(MOST_ROWS * effort)), max(200, round(_STEPS * effort))
    lesson = Lesson.learn(data, most_rows, rng)
    X, folds = lesson.X, lesson.folds
    ending = lesson.baseline, lesson.task, lesson.target_scale
    if not X.shape[1]:
        return Predictor(lesson.number, Encoder.learn(X, 0), (), *ending)

    def fit(inputs: Array, fold: int) -> tuple[MLP, float]:
        return _train(inputs, lesson, folds == fold, steps, rng)

    # Curves help with sharp effects and blur smooth ones, so the first fold tries both ways.
    encoders = [Encoder.learn(X, curves=0)]
    if len(X) >= ROWS_FOR_CURVES * X.shape[1]:
        encoders.append(replace(encoders[0], curves=CURVES))
    inputs = [encode(X) for encode in encoders]
    first, *later = np.unique(folds)[:_NETWORKS].tolist()
    tried, losses = zip(*(fit(each, first) for each in inputs), strict=True)
    best = int(np.argmin(losses))
    others = (fit(inputs[best], fold)[0] for fold in later)
    return Predictor(lesson.number, encoders[best], (tried[best], *others), *ending)


def _train(
    inputs: Array, lesson: Lesson, held: Array, steps: int, rng: np.random.Generator
) -> tuple[MLP, float]:
    """The network in its best state, and its loss on the held rows."""
    target = lesson.target.astype(np.float32)
    network, optimizer = lesson.new_network(inputs.shape[1], rng)
    stopping = EarlyStopping(network.parameters(), _PATIENCE, min_epochs=0)

    def held_out_loss() -> float:
        return lesson.held_out_loss(network(constant(inputs[held])).data, target[held])

    for step, rows in enumerate(lesson.batches(held, steps, rng)):
        if not step % _STEPS_PER_CHECK and stopping.update(-held_out_loss()):
            break
        optimizer.rate = RATE * (1 - step / steps)
        outputs = network(constant(inputs[rows])) + lesson.batch_baseline.astype(np.float32)
        descend(lesson.task.loss(outputs, constant(target[rows])), [optimizer])
    stopping.restore()
    return network, held_out_loss()
