"""A fitted predictor. It is all that serving needs, so it imports nothing of training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minigate.autograd import Array, constant, relu
from minigate.nn.network import MLP
from minigate.nn.tasks import Task
from minigate.stats.columns import Standardiser

from .encoding import Encoder, Numbering

_BLOCK_ROWS = 2048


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
        means = np.concatenate(
            [self._mean(X[at : at + _BLOCK_ROWS].astype(float)) for at in starts]
        )
        return for_users(means, self.task, self.target_scale, self.least)

    def _mean(self, X: Array) -> Array:
        if not self.networks:
            return self.task.predictions(np.tile(self.baseline, (len(X), 1)))
        # In float64, so that a row's result hardly depends on the rows that come with it.
        inputs, outputs = self.encode(self.number(X)).astype(np.float64), self.baseline
        (weights, biases), *later = self._layers
        sums = constant(inputs) @ weights[:, : inputs.shape[1]] + biases
        if self.slopes is not None:
            linear = inputs @ self.slopes + self.intercepts
            sums += constant(np.arcsinh(linear)) @ weights[:, inputs.shape[1] :]
            outputs = outputs + linear
        for weights, biases in later:
            sums = relu(sums) @ weights + biases
        return np.asarray(
            self.task.predictions(sums.data + outputs).sum(axis=0) / len(self.networks)
        )

    @cached_property
    def _layers(self) -> list[tuple[Array, Array]]:
        """Those of all networks, stacked, so that one call serves them all."""
        each = [zip(one.weights, one.biases, strict=True) for one in self.networks]
        return [
            (
                np.array([w.data for w, _ in layer], float),
                np.array([[b.data] for _, b in layer], float),
            )
            for layer in zip(*each, strict=True)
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
