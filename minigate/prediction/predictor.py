"""A fitted predictor. It is all that serving needs, so it imports nothing of training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minigate.autograd import Array, Tensor, constant, relu
from minigate.nn.network import MLP, dense
from minigate.nn.tasks import Task
from minigate.stats.columns import Standardiser

from .encoding import Encoder, Numbering

_BLOCK_ROWS = 512


@dataclass(frozen=True)
class Predictor:
    """The mean of some members: each a network, and perhaps a regression that it corrects."""

    number: Numbering
    encode: Encoder
    networks: tuple[MLP, ...]
    baseline: Array  # Added to every output: the best guess that uses no column.
    task: Task
    target_scale: Standardiser | None  # For regression.
    slopes: Array | None = None  # With shape (members, inputs, outputs).
    intercepts: Array | None = None  # With shape (members, 1, outputs).
    least: float | None = None  # No number is predicted below it.

    def __call__(self, X: Array) -> Array:
        """A number or log hazard for each row or, for classes, a chance for each class."""
        starts = range(0, max(len(X), 1), _BLOCK_ROWS)
        means = np.concatenate([self._mean(X[at : at + _BLOCK_ROWS]) for at in starts])
        return for_users(means, self.task, self.target_scale, self.least)

    def _mean(self, X: Array) -> Array:
        if not self.networks:
            return self.task.predictions(np.tile(self.baseline, (len(X), 1)))
        # In float64, so that a row's result hardly depends on the rows that come with it.
        inputs, outputs = self.encode(self.number(X)).astype(np.float64), self.baseline
        if self.slopes is not None:
            linear = inputs @ self._slopes + self.intercepts
            inputs = np.concatenate([inputs[None].repeat(len(linear), 0), np.arcsinh(linear)], 2)
            outputs = outputs + linear
        (weights, biases), *later = self._layers
        sums = dense(constant(inputs), weights, biases)
        for weights, biases in later:
            sums = dense(relu(sums), weights, biases)
        each = self.task.predictions(sums.data + outputs)
        return np.asarray(np.add.reduce(each) / len(each))

    @cached_property
    def _slopes(self) -> Array:
        return np.array(self.slopes, float)

    @cached_property
    def _layers(self) -> list[tuple[Tensor, Tensor]]:
        """Those of all networks, stacked, so that one call serves them all."""
        weights = zip(*([t.data for t in each.weights] for each in self.networks), strict=True)
        biases = zip(*([t.data[None] for t in each.biases] for each in self.networks), strict=True)
        return [
            (constant(np.array(w, float)), constant(np.array(b, float)))
            for w, b in zip(weights, biases, strict=True)
        ]


def for_users(
    predictions: Array, task: Task, target_scale: Standardiser | None, least: float | None
) -> Array:
    """A number or log hazard for each row or, for classes, a chance for each class."""
    if target_scale:
        numbers = target_scale.undo(predictions)
        numbers = numbers[:, 0] if numbers.shape[1] == 1 else numbers
        return numbers if least is None else np.maximum(numbers, least)
    if task.name == "survival":
        return predictions[:, 0]
    if predictions.shape[1] == 1:
        return np.concatenate([1 - predictions, predictions], axis=1)
    return predictions
